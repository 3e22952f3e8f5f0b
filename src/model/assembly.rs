//! Says which machine instruction each line of assembly was printed for.
//!
//! llc prints the instructions in their order, most as one line. So the two are walked together from label to label,
//! and names and registers are needed only to get past a pseudo that prints as several lines, or as none.

use smallvec::SmallVec;

use crate::diff::{Translation, best_alignment};
use crate::mir::{BlockIdx, Body, Function, InstrIdx, LineIdx};
use crate::target::{Architecture, Effects, Reg, RegPart};
use crate::trace::assembly::{block_number, mnemonic, opens_inline_assembly, operand_names};

/// How many instructions and lines are aligned at a time. Only the first half is trusted.
const WINDOW: usize = 64;

/// What an instruction and a line can be compared by.
#[derive(Default)]
struct Comparable {
    /// An instruction's own, or all those of a piece of inline assembly.
    lines: SmallVec<[LineIdx; 1]>,
    /// The opcode or mnemonic, in lower case and with letters and digits only.
    name: String,
    /// The first unit of each register that it names.
    registers: SmallVec<[Reg; 4]>,
    implicit_registers: SmallVec<[Reg; 2]>,
    is_inline_assembly: bool,
}

impl Comparable {
    fn new(line: LineIdx, name: &str) -> Self {
        let name = name.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
        Self { lines: SmallVec::from([line]), name, ..Self::default() }
    }

    fn of_instr(function: &Function, at: InstrIdx) -> Self {
        let instr = function.instr(at);
        let mut comparable = Self::new(function.line_of(at), instr.opcode.name);
        comparable.is_inline_assembly = instr.opcode.has(Effects::INLINE_ASSEMBLY);
        for operand in instr.regs() {
            let key = operand.physical().and_then(|part| register_key(function.target.architecture, part));
            if operand.is_implicit() {
                comparable.implicit_registers.extend(key);
            } else {
                comparable.registers.extend(key);
            }
        }
        comparable
    }

    /// `None` unless the line is an instruction.
    fn of_line(line: LineIdx, text: &str, architecture: &Architecture) -> Option<Self> {
        let mut comparable = Self::new(line, mnemonic(text, architecture)?);
        for name in operand_names(text, architecture) {
            let named = architecture.registers.named_in_assembly(&text[name.range]);
            comparable.registers.extend(named.and_then(|part| register_key(architecture, part)));
        }
        Some(comparable)
    }

    /// `addl` for `ADD32rr` and `lw` for `PseudoLW`. An alias, as `mov` is for `ORRWrs`, has no such name.
    fn is_named_like(&self, line: &Self) -> bool {
        let stem = if line.name.len() > 3 { &line.name[..line.name.len() - 1] } else { &line.name };
        self.name.contains(stem)
    }

    fn has_registers_of(&self, line: &Self) -> bool {
        line.registers.iter().all(|own| self.registers.contains(own) || self.implicit_registers.contains(own))
    }

    fn has_same_registers(&self, line: &Self) -> bool {
        self.has_registers_of(line) && self.registers.iter().all(|own| line.registers.contains(own))
    }

    /// How well an instruction fits a line. At 0 it cannot be its source.
    fn fit(&self, line: &Self) -> u32 {
        if self.is_inline_assembly || line.is_inline_assembly {
            return if self.is_inline_assembly == line.is_inline_assembly { BEST_FIT } else { 0 };
        }
        let by_registers = if line.registers.is_empty() {
            u32::from(self.registers.is_empty())
        } else {
            2 * u32::from(self.has_registers_of(line)) + u32::from(self.has_same_registers(line))
        };
        1 + 3 * u32::from(self.is_named_like(line)) + by_registers
    }
}

const BEST_FIT: u32 = 7;
/// By its name, or by having the very same registers.
const SURE_FIT: u32 = 4;

/// The same for `$eax` and `%rax`. `None` for `$wzr` and its like, which an alias leaves out.
fn register_key(architecture: &Architecture, part: RegPart) -> Option<Reg> {
    if architecture.registers.is_constant(part.reg) {
        return None;
    }
    Some(if part.has_uneven_lanes() { architecture.registers.register_of(part.reg).reg } else { part.reg })
}

/// The lines from one block's label to the next label.
struct Section {
    block: BlockIdx,
    /// `None` for the first block, whose label may be left out.
    label: Option<LineIdx>,
    lines: Vec<Comparable>,
}

fn sections(function: &Function, assembly: &Body) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section { block: BlockIdx::ENTRY, label: None, lines: Vec::new() };
    let mut inline: Option<Comparable> = None;
    for (index, line) in assembly.lines.iter_enumerated() {
        let comparable = Comparable::of_line(index, line.text(), function.target.architecture);
        match (opens_inline_assembly(line.text()), &mut inline) {
            (Some(true), _) => inline = Some(Comparable { is_inline_assembly: true, ..Comparable::default() }),
            (Some(false), _) => current.lines.extend(inline.take()),
            (None, Some(inline)) => inline.lines.extend(comparable.map(|_| index)),
            (None, None) => match block_number(line.text()).and_then(|number| function.block_numbered(number)) {
                Some(block) if block > current.block => {
                    sections.push(std::mem::replace(
                        &mut current,
                        Section { block, label: Some(index), lines: Vec::new() },
                    ));
                }
                // A prologue that the printer adds may come before the first label.
                Some(block) if block == current.block && current.lines.is_empty() => current.label = Some(index),
                _ => current.lines.extend(comparable),
            },
        }
    }
    sections.push(current);
    sections
}

/// In the order of both.
pub(super) fn pair_with_assembly(function: &Function, assembly: &Body) -> Vec<Translation> {
    let mut translations = Vec::new();
    if function.entry().is_none() {
        return translations;
    }
    let sections = sections(function, assembly);
    for (position, section) in sections.iter().enumerate() {
        let header = function.header_line(section.block);
        translations.extend(section.label.map(|new| Translation { old: header, new, is_guess: false }));
        let end = sections.get(position + 1).map_or(function.block_count(), |next| next.block.index());
        let mut instrs = Vec::new();
        for at in (section.block.index()..end).flat_map(|block| function.instrs_of(BlockIdx::new(block))) {
            if !function.instr(at).opcode.has(Effects::EMITS_NO_CODE) {
                instrs.push(Comparable::of_instr(function, at));
            }
        }
        for (line, source) in section.lines.iter().zip(sources(&instrs, &section.lines)) {
            let Some(LineSource { instr, is_guess }) = source else { continue };
            translations.extend(line.lines.iter().map(|&new| Translation {
                old: instrs[instr].lines[0],
                new,
                is_guess,
            }));
        }
    }
    translations
}

/// An instruction and a line, by their positions within one section.
#[derive(Clone, Copy)]
struct Pair {
    instr: usize,
    line: usize,
}

impl Pair {
    const START: Self = Self { instr: 0, line: 0 };

    /// The instruction and the line that follow these.
    fn next(self) -> Self {
        Self { instr: self.instr + 1, line: self.line + 1 }
    }
}

/// The instruction that a line was printed for.
#[derive(Clone, Copy)]
struct LineSource {
    instr: usize,
    is_guess: bool,
}

/// Pairs one to one, in order.
fn align(instrs: &[Comparable], lines: &[Comparable]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let mut start = Pair::START;
    while start.instr < instrs.len() && start.line < lines.len() {
        if instrs[start.instr].fit(&lines[start.line]) == BEST_FIT {
            pairs.push(start);
            start = start.next();
            continue;
        }
        let instr_count = WINDOW.min(instrs.len() - start.instr);
        let line_count = WINDOW.min(lines.len() - start.line);
        let fit_in_window = |instr: usize, line: usize| instrs[start.instr + instr].fit(&lines[start.line + line]);
        let mut found = best_alignment(instr_count, line_count, fit_in_window);
        if instr_count == WINDOW || line_count == WINDOW {
            found.truncate(found.len().div_ceil(2));
        }
        let mut last = start;
        for (instr, line) in found {
            last = Pair { instr: start.instr + instr, line: start.line + line };
            pairs.push(last);
        }
        start = last.next();
    }
    pairs
}

/// One for each line.
fn sources(instrs: &[Comparable], lines: &[Comparable]) -> Vec<Option<LineSource>> {
    let pairs = align(instrs, lines);
    let past_the_end = Pair { instr: instrs.len(), line: lines.len() };
    let mut sources = vec![None; lines.len()];
    // Between two sure pairs, order settles it if there are as many lines as instructions, or only one instruction.
    let mut start = Pair::START;
    let mut unsure = Vec::new();
    for pair in pairs.iter().copied().chain([past_the_end]) {
        let is_within = pair.line < lines.len();
        if is_within && instrs[pair.instr].fit(&lines[pair.line]) < SURE_FIT {
            unsure.push(pair);
            continue;
        }
        let instr_count = pair.instr - start.instr;
        let line_count = pair.line - start.line;
        let is_settled = instr_count == line_count || instr_count == 1;
        for Pair { instr, line } in unsure.drain(..) {
            sources[line] = Some(LineSource { instr, is_guess: !is_settled });
        }
        if is_within {
            sources[pair.line] = Some(LineSource { instr: pair.instr, is_guess: false });
        }
        start = pair.next();
    }
    let mut before = None;
    for after in pairs.into_iter().map(Some).chain([None]) {
        give_lines_between(before, after, instrs, lines, &mut sources);
        before = after;
    }
    sources
}

/// The lines that are left between two pairs are the rest of what one of the two instructions became.
fn give_lines_between(
    before: Option<Pair>,
    after: Option<Pair>,
    instrs: &[Comparable],
    lines: &[Comparable],
    sources: &mut [Option<LineSource>],
) {
    let left_over = before.map_or(0, |pair| pair.line + 1)..after.map_or(lines.len(), |pair| pair.line);
    // An instruction that fits its own line in all respects is hardly a pseudo.
    let is_pseudo = |pair: &Pair| instrs[pair.instr].fit(&lines[pair.line]) < BEST_FIT;
    let total_fit = |pair: &Pair| left_over.clone().map(|line| instrs[pair.instr].fit(&lines[line])).sum::<u32>();
    let neighbours = [after, before].into_iter().flatten();
    let Some(owner) = neighbours.clone().max_by_key(|pair| (is_pseudo(pair), total_fit(pair))) else { return };
    let pseudo_count = neighbours.filter(is_pseudo).count();
    for line in left_over {
        // The printer itself adds some lines before the first instruction, such as a kernel's preloading stub.
        if instrs[owner.instr].fit(&lines[line]) > 0 && (pseudo_count > 0 || before.is_some()) {
            sources[line] = Some(LineSource { instr: owner.instr, is_guess: pseudo_count != 1 });
        }
    }
}
