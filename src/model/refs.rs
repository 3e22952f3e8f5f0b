//! Every def and use of a register, with its aliases, or of a subregister index.

use std::ops::Range;

use color_eyre::eyre::{Result, bail};
use smallvec::SmallVec;

use crate::diff::words;
use crate::mir::{Function, Instr, LineIdx, MemoryFlags, OperandKind, RegOperand};
use crate::target::{Architecture, LaneMask, Reg, RegPart, SubregIndex};
use crate::trace::{Form, Stage, assembly};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// Without its `$`.
    name: String,
    /// What the name means on each target. A query is made before its stage is known.
    meanings: Vec<(&'static Architecture, Meaning)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    /// A virtual register or a slot.
    Whole(Reg),
    Physical(RegPart),
    Index(SubregIndex),
    /// `%3.sub1`
    Subregister(Reg, SubregIndex),
    /// The target does not model it, so only the word itself is found.
    Word,
}

#[derive(Debug)]
pub struct Reference {
    pub line: LineIdx,
    pub block: Option<u32>,
    pub hits: Hits,
}

/// Where a line names what was asked for.
#[derive(Debug, Default)]
pub struct Hits {
    pub ranges: SmallVec<[Range<usize>; 2]>,
    is_written: bool,
    is_read: bool,
}

impl Hits {
    fn add(&mut self, range: Range<usize>, is_written: bool, is_read: bool) {
        self.ranges.push(range);
        self.is_written |= is_written;
        self.is_read |= is_read;
    }

    fn add_def_or_use(&mut self, range: Range<usize>, is_def: bool) {
        self.add(range, is_def, !is_def);
    }

    pub fn role(&self) -> &'static str {
        match (self.is_written, self.is_read) {
            (true, true) => "both",
            (true, false) => "def",
            _ => "use",
        }
    }
}

impl Meaning {
    fn of(name: &str, architecture: &Architecture) -> Self {
        let registers = architecture.registers;
        // sub1, .sub1 or %subreg.sub1
        if let Some(index) = registers.subreg_index(name.trim_start_matches("%subreg").trim_start_matches('.')) {
            return Self::Index(index);
        }
        // %eax
        if name.starts_with('%')
            && let Some(part) = registers.named_in_assembly(name)
        {
            return Self::Physical(part);
        }
        let Some(name) = name.strip_prefix('%') else {
            // s13, s[12:15], vgpr0 or { v0.16b, v1.16b }
            let members: Vec<&str> = name.split(['{', ',', '}']).map(str::trim).filter(|own| !own.is_empty()).collect();
            if name.starts_with('{')
                && let Some(tuple) = tuple_of(&members, architecture)
            {
                return Self::Physical(tuple);
            }
            let name = name.to_ascii_lowercase();
            return registers.named_in_assembly(&name).or(registers.physical(&name)).map_or(Self::Word, Self::Physical);
        };
        match name.split_once('.') {
            None if name.is_empty() => Self::Word,
            None => Self::Whole(Reg::virtual_named(name)),
            Some((name, rest)) => match (name, rest.parse(), registers.subreg_index(rest)) {
                ("stack", Ok(number), _) => Self::Whole(Reg::slot(number)),
                ("fixed-stack", Ok(number), _) => Self::Whole(Reg::fixed_slot(number)),
                (_, _, Some(index)) => Self::Subregister(Reg::virtual_named(name), index),
                _ => Self::Word,
            },
        }
    }
}

fn tuple_of(members: &[&str], architecture: &Architecture) -> Option<RegPart> {
    let named = members.iter().map(|member| architecture.registers.named_in_assembly(member));
    let names = named.map(|part| Some(part?.short_name().replace('$', ""))).collect::<Option<Vec<String>>>()?;
    architecture.registers.physical(&names.join("_"))
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let name = text.trim().trim_start_matches('$');
        let architectures = Architecture::all().chain([Architecture::other()]);
        let meanings = architectures.map(|architecture| (architecture, Meaning::of(name, architecture))).collect();
        let query = Self { name: name.into(), meanings };
        let is_one_word = words(name).map(|(_, word)| word).eq([name]);
        if query.meanings.iter().all(|&(_, meaning)| meaning == Meaning::Word) && !is_one_word {
            bail!(
                "`{text}` is no register; write it as %3, %3.sub1, s13, s[12:15], $vgpr0, $eax, exec, sub1 or %stack.0"
            );
        }
        Ok(query)
    }

    fn meaning_on(&self, architecture: &Architecture) -> Meaning {
        self.meanings.iter().find(|(own, _)| *own == architecture).map_or(Meaning::Word, |&(_, meaning)| meaning)
    }

    /// Whether it names a register whose aliases are known on this target.
    pub fn has_aliases(&self, architecture: &Architecture) -> bool {
        self.meaning_on(architecture) != Meaning::Word
    }

    /// What it names, if that is one register.
    pub fn part(&self, function: &Function) -> Option<RegPart> {
        match self.meaning_on(function.target.architecture) {
            Meaning::Whole(reg) => Some(function.whole(reg)),
            Meaning::Subregister(reg, index) => {
                let lanes = function.lanes_of(reg, index)?;
                Some(RegPart::new(reg, lanes.lanes().fold(LaneMask::NONE, |whole, lane| whole | LaneMask::lane(lane))))
            }
            Meaning::Physical(part) => Some(part),
            Meaning::Index(_) | Meaning::Word => None,
        }
    }

    /// `function` is that of a MIR stage.
    pub fn references(&self, stage: &Stage, function: Option<&Function>) -> Vec<Reference> {
        let mut references = Vec::new();
        let mut assembly_block = 0;
        for (line, text) in stage.body.lines.iter_enumerated() {
            let block = match (function, stage.form) {
                (Some(function), _) => function.block_on_line(line).map(|block| function.block(block).number),
                (None, Form::Asm) => {
                    assembly_block = assembly::block_number(text.text()).unwrap_or(assembly_block);
                    Some(assembly_block)
                }
                (None, _) => None,
            };
            let hits = self.hits(stage, function, line);
            if !hits.ranges.is_empty() {
                references.push(Reference { line, block, hits });
            }
        }
        references
    }

    pub fn hits(&self, stage: &Stage, function: Option<&Function>, line: LineIdx) -> Hits {
        let text = stage.body.lines[line].text();
        match (function, stage.form) {
            (Some(function), _) => match function.instr_on_line(line) {
                Some(at) => self.in_instr(function, function.instr(at), text),
                None => Hits::default(),
            },
            (None, Form::Asm) => self.in_assembly(text, stage.hint.likely_architecture()),
            (None, _) => self.in_ir(text),
        }
    }

    fn in_instr(&self, function: &Function, instr: &Instr, text: &str) -> Hits {
        let meaning = self.meaning_on(function.target.architecture);
        let mut hits = Hits::default();
        for operand in &instr.operands {
            match (&operand.kind, meaning) {
                (OperandKind::Reg(reg), _) if self.names(function, reg, text, meaning) => {
                    hits.add_def_or_use(reg.name.range(), reg.is_def());
                }
                // %2 = REG_SEQUENCE %0, %subreg.sub0, …
                (OperandKind::SubregIndex(index), Meaning::Index(wanted)) if index.overlaps(wanted) => {
                    hits.add_def_or_use(operand.span.range(), true);
                }
                _ => {}
            }
        }
        if let Meaning::Whole(slot) = meaning
            && slot.is_slot()
            && let Some(range) = instr.span_of_slot(slot, text)
        {
            // A folded spill may do both: ADD32mr %stack.0, … :: (store (s32) into %stack.0), (load (s32) from %stack.0)
            let own = || instr.memory_operands.iter().filter(|memory| memory.pointer.slot() == Some(slot));
            let is_stored =
                instr.op.may_store_to_slot() || own().any(|memory| memory.flags.contains(MemoryFlags::STORE));
            hits.add(range, is_stored, !is_stored || own().any(|memory| memory.flags.contains(MemoryFlags::LOAD)));
        }
        hits
    }

    fn names(&self, function: &Function, operand: &RegOperand, text: &str, meaning: Meaning) -> bool {
        match meaning {
            Meaning::Whole(reg) => operand.reg == reg,
            Meaning::Subregister(reg, index) => {
                let lanes = function.lanes_of(reg, index).unwrap_or(LaneMask::ALL);
                function.part(operand).is_some_and(|part| part.touches(reg, lanes))
            }
            Meaning::Physical(wanted) => operand.physical().is_some_and(|part| part.overlaps(wanted)),
            Meaning::Index(wanted) => operand.index().is_some_and(|index| index.overlaps(wanted)),
            Meaning::Word => {
                let name = operand.name.of(text).trim_start_matches('$');
                name == self.name || name.split_once('.').is_some_and(|(_, index)| index == self.name)
            }
        }
    }

    fn in_assembly(&self, text: &str, architecture: &Architecture) -> Hits {
        let wanted = match self.meaning_on(architecture) {
            Meaning::Physical(part) => Some(part),
            _ => None,
        };
        let mut hits = Hits::default();
        for operand in assembly::operand_names(text, architecture) {
            let name = &text[operand.range.clone()];
            let named = architecture.registers.named_in_assembly(name);
            if name == self.name || named.zip(wanted).is_some_and(|(named, wanted)| named.overlaps(wanted)) {
                hits.add(operand.range, operand.is_written, operand.is_read);
            }
        }
        // s_and_saveexec_b64 s[4:5], vcc
        for (range, unnamed) in assembly::unnamed_registers(text, architecture) {
            let has_wanted = |names: &str| {
                let mut parts = names.split_whitespace().filter_map(|name| architecture.registers.physical(name));
                parts.any(|part| wanted.is_some_and(|wanted| part.overlaps(wanted)))
            };
            let (is_written, is_read) = (has_wanted(unnamed.written), has_wanted(unnamed.read));
            if is_written || is_read {
                hits.add(range, is_written, is_read);
            }
        }
        hits
    }

    fn in_ir(&self, text: &str) -> Hits {
        let mut hits = Hits::default();
        for (range, _) in words(text).filter(|&(_, word)| word == self.name) {
            let is_def = text[range.end..].starts_with(" = ");
            hits.add_def_or_use(range, is_def);
        }
        hits
    }
}
