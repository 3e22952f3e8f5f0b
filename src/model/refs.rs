//! Every def and use of a register, with its aliases, or of a subregister index.

use std::ops::Range;

use color_eyre::eyre::{Result, bail};
use smallvec::SmallVec;

use crate::diff::words;
use crate::mir::{Function, Instr, OperandKind};
use crate::target::{LaneMask, LaneRange, Op, Reg, RegRange};
use crate::trace::{Form, Stage, assembly};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// Without its `$`. Where registers are not modelled, only this word is found.
    name: String,
    subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    /// A virtual register or a slot.
    Lanes(Reg, LaneMask),
    Physical(RegRange),
    Index(LaneMask),
    Word,
}

#[derive(Debug)]
pub struct Reference {
    pub line: usize,
    pub block: Option<u32>,
    pub hits: Hits,
}

#[derive(Debug, Default)]
pub struct Hits {
    pub ranges: SmallVec<[Range<usize>; 2]>,
    written: bool,
    read: bool,
}

impl Hits {
    fn add(&mut self, range: Range<usize>, written: bool, read: bool) {
        self.ranges.push(range);
        (self.written, self.read) = (self.written | written, self.read | read);
    }

    pub fn role(&self) -> &'static str {
        match (self.written, self.read) {
            (true, true) => "both",
            (true, false) => "def",
            _ => "use",
        }
    }
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let name = text.trim().trim_start_matches('$');
        let index = |name: &str| {
            LaneRange::from_index(name.trim_start_matches("%subreg").trim_start_matches('.')).map(LaneRange::mask)
        };
        let slot = |prefix: &str| Some(Reg::slot(name.strip_prefix(prefix)?.parse().ok()?, prefix.contains("fixed")));
        let subject = if let Some(lanes) = index(name) {
            Subject::Index(lanes)
        } else if let Some(slot) = slot("%stack.").or_else(|| slot("%fixed-stack.")) {
            Subject::Lanes(slot, LaneMask::ALL)
        } else if let Some(name) = name.strip_prefix('%').filter(|name| !name.is_empty()) {
            match name.split_once('.') {
                None => Subject::Lanes(Reg::virtual_named(name), LaneMask::ALL),
                Some((name, part)) => {
                    index(part).map_or(Subject::Word, |lanes| Subject::Lanes(Reg::virtual_named(name), lanes))
                }
            }
        } else {
            let lower = name.to_ascii_lowercase();
            RegRange::assembly(&lower).or_else(|| RegRange::amdgpu(&lower)).map_or(Subject::Word, Subject::Physical)
        };
        if subject == Subject::Word && words(name).map(|word| word.1).ne([name]) {
            bail!("`{text}` is no register; write it as %3, %3.sub1, s13, s[12:15], $vgpr0, exec, sub1 or %stack.0");
        }
        Ok(Self { name: name.into(), subject })
    }

    /// Whether it names a register whose aliases are known.
    pub fn has_aliases(&self) -> bool {
        self.subject != Subject::Word
    }

    /// The lanes that it names, if it names one register.
    pub fn range(&self, function: &Function) -> Option<RegRange> {
        match self.subject {
            Subject::Lanes(reg, LaneMask::ALL) => Some(function.whole(reg)),
            Subject::Lanes(reg, lanes) => {
                Some(RegRange { reg, lanes: LaneRange::lanes(lanes.lanes().next()?, lanes.count() as u8) })
            }
            Subject::Physical(range) => Some(range),
            Subject::Index(_) | Subject::Word => None,
        }
    }

    /// `function` is that of a MIR stage.
    pub fn references(&self, stage: &Stage, function: Option<&Function>) -> Vec<Reference> {
        let mut block = Some(0).filter(|_| stage.form == Form::Asm);
        let reference = |line: usize| {
            block = match function {
                Some(function) => function.block_on_line(line).map(|block| function.block(block).number),
                None => block.map(|current| assembly::block_number(stage.body.lines[line].text()).unwrap_or(current)),
            };
            Reference { line, block, hits: self.hits(stage, function, line) }
        };
        (0..stage.body.lines.len()).map(reference).filter(|reference| !reference.hits.ranges.is_empty()).collect()
    }

    pub fn hits(&self, stage: &Stage, function: Option<&Function>, line: usize) -> Hits {
        let (text, mut hits) = (stage.body.lines[line].text(), Hits::default());
        match (function, stage.form) {
            (Some(function), _) => {
                if let Some(at) = function.instr_on_line(line) {
                    self.in_instr(function, function.instr(at), text, &mut hits);
                }
            }
            (None, Form::Asm) => self.in_assembly(text, stage.hint.amdgpu != Some(false), &mut hits),
            (None, _) => {
                let defines = |range: &Range<usize>| text[range.end..].starts_with(" = ");
                words(text)
                    .filter(|word| word.1 == self.name)
                    .for_each(|(range, _)| hits.add(range.clone(), defines(&range), !defines(&range)));
            }
        }
        hits
    }

    fn in_instr(&self, function: &Function, instr: &Instr, text: &str, hits: &mut Hits) {
        let stores = matches!(instr.op, Op::Spill { store: true, .. } | Op::Scratch { store: true });
        let amdgpu = function.target.is_amdgpu();
        for operand in &instr.operands {
            match (&operand.kind, self.subject) {
                (OperandKind::Reg(reg), subject) => {
                    let (range, name) = (function.range(reg), reg.name.of(text).trim_start_matches('$'));
                    let found = match subject {
                        Subject::Lanes(wanted, lanes) => range.is_some_and(|range| range.touches(wanted, lanes)),
                        Subject::Physical(wanted) if amdgpu => range.is_some_and(|range| range.overlaps(wanted)),
                        Subject::Index(lanes) if amdgpu => {
                            reg.has_index && reg.lanes.is_some_and(|own| own.mask().overlaps(lanes))
                        }
                        _ => name == self.name || name.split_once('.').is_some_and(|(_, index)| index == self.name),
                    };
                    if found {
                        hits.add(reg.name.range(), reg.is_def(), !reg.is_def());
                    }
                }
                (OperandKind::SubregIndex(index), Subject::Index(lanes)) if index.mask().overlaps(lanes) => {
                    hits.add(operand.span.range(), true, false)
                }
                (OperandKind::Slot(slot), Subject::Lanes(wanted, _)) if *slot == wanted => {
                    hits.add(operand.span.range(), stores, !stores)
                }
                _ => {}
            }
        }
        if hits.ranges.is_empty()
            && instr.memory_slot.is_some_and(|(slot, _)| self.subject == Subject::Lanes(slot, LaneMask::ALL))
        {
            hits.add(instr.memory.range(), stores, !stores);
        }
    }

    fn in_assembly(&self, text: &str, amdgpu: bool, hits: &mut Hits) {
        for operand in assembly::operands(text) {
            let name = &text[operand.range.clone()];
            match self.subject {
                Subject::Physical(wanted)
                    if amdgpu && RegRange::assembly(name).is_some_and(|range| range.overlaps(wanted)) =>
                {
                    hits.add(operand.range, operand.written, operand.read);
                }
                // Which operand another target's assembler writes is not known, so it counts as both.
                _ if name == self.name => hits.add(operand.range, operand.written || !amdgpu, operand.read || !amdgpu),
                _ => {}
            }
        }
        if matches!(self.subject, Subject::Physical(wanted) if wanted.reg.is_exec()) && assembly::writes_exec(text) {
            words(text).take(1).for_each(|(mnemonic, _)| hits.add(mnemonic, true, true));
        }
    }
}
