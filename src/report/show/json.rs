//! Stages as JSON records.
//!
//! The live sets after all the instructions of a large function would not fit in memory. So blocks, instructions and
//! live sets are not built as values: each is a type that computes its part while it is being written.

use std::collections::BTreeMap;
use std::io::{self, Write};

use index_vec::IndexVec;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::analysis::exec::Kind;
use crate::analysis::{Analysed, Pressure};
use crate::mir::{BlockIdx, Body, Function, InstrIdx, LineIdx};
use crate::model::{Location, Model};
use crate::report::Output;
use crate::report::location::LocationFields;
use crate::target::{LaneMask, Reg, RegPart};
use crate::trace::{Form, StageIdx, Timeline};

/// `stages` must be in order.
pub fn write(out: &mut Output<impl Write>, model: &Model, timeline: &Timeline, stages: &[StageIdx]) -> io::Result<()> {
    let mut ids_by_stage = model.ids(timeline);
    for &position in stages {
        let stage = &timeline.stages[position];
        let last_change = timeline.last_change(position);
        let (_, ids) = ids_by_stage.find(|&(changed, _)| changed == last_change).unwrap_or_default();
        let analysed = model.analysed(stage);
        let code = match &analysed {
            Some(analysed) => Code::Blocks(Blocks { timeline, stage: position, analysed, ids: &ids }),
            None => Code::Text(whole_text(&stage.body)),
        };
        out.record(timeline, position, Fields { changed: stage.changed, form: stage.form, code })?;
    }
    Ok(())
}

fn whole_text(body: &Body) -> String {
    let mut text = String::new();
    for line in &body.lines {
        text.push_str(line.text());
        text.push('\n');
    }
    text
}

#[derive(Serialize)]
struct Fields<'a> {
    changed: bool,
    form: Form,
    #[serde(flatten)]
    code: Code<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Code<'a> {
    Blocks(Blocks<'a>),
    /// IR or assembly.
    Text(String),
}

#[derive(Clone, Copy)]
struct Blocks<'a> {
    timeline: &'a Timeline,
    stage: StageIdx,
    analysed: &'a Analysed,
    /// For each line.
    ids: &'a IndexVec<LineIdx, u32>,
}

#[derive(Serialize)]
struct Block<'a> {
    number: u32,
    successors: Vec<u32>,
    instructions: Instructions<'a>,
}

struct Instructions<'a> {
    blocks: Blocks<'a>,
    block: BlockIdx,
}

#[derive(Serialize)]
struct Instruction<'a> {
    id: u32,
    opcode: Option<&'a str>,
    text: &'a str,
    exec: Option<ExecMask>,
    live: &'a LiveLanes,
    slots: &'a LiveLanes,
    pressure: Option<Pressure>,
    #[serde(flatten)]
    location: LocationFields,
    /// Only a wait has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    waits_for: Option<Vec<u32>>,
}

#[derive(Serialize)]
struct ExecMask {
    kind: &'static str,
    depth: u32,
    value: Option<u64>,
    label: String,
}

/// What is live at one point.
#[derive(Default)]
struct LiveSet {
    registers: LiveLanes,
    spill_slots: LiveLanes,
}

/// Written as `{"%5": [0, 2]}`.
#[derive(Default)]
struct LiveLanes(BTreeMap<Reg, LaneMask>);

impl Serialize for Blocks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let function = &*self.analysed.function;
        let mut sequence = serializer.serialize_seq(None)?;
        for block in function.block_indices() {
            let successors = function.block(block).successors.iter().map(|&next| function.block(next).number);
            sequence.serialize_element(&Block {
                number: function.block(block).number,
                successors: successors.collect(),
                instructions: Instructions { blocks: *self, block },
            })?;
        }
        sequence.end()
    }
}

impl Serialize for Instructions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { blocks: Blocks { timeline, stage, analysed, ids }, block } = *self;
        let function = &*analysed.function;
        let liveness = analysed.liveness();
        let mut live = LiveSet::default();
        for (reg, lanes) in liveness.live_into(block) {
            live.set(reg, lanes);
        }
        let mut sequence = serializer.serialize_seq(None)?;
        for instr in function.instrs_of(block) {
            for (reg, lanes) in liveness.changes(instr) {
                live.set(reg, lanes);
            }
            sequence.serialize_element(&Instruction {
                id: ids[function.line_of(instr)],
                opcode: opcode_name(function, instr),
                text: function.text(instr),
                exec: exec_before(analysed, instr),
                live: &live.registers,
                slots: &live.spill_slots,
                pressure: pressure_after(analysed, instr),
                location: LocationFields::of(&Location::of(timeline, stage, Some(function), function.line_of(instr))),
                waits_for: awaited_ids(analysed, instr, ids),
            })?;
        }
        sequence.end()
    }
}

impl LiveSet {
    fn set(&mut self, reg: Reg, lanes: LaneMask) {
        let LiveLanes(lanes_of) = if reg.is_slot() { &mut self.spill_slots } else { &mut self.registers };
        if lanes.any() {
            lanes_of.insert(reg, lanes);
        } else {
            lanes_of.remove(&reg);
        }
    }
}

impl Serialize for LiveLanes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let numbers = |lanes: LaneMask| lanes.lanes().collect::<Vec<u8>>();
        let mut entries = Vec::new();
        // A CPU's units go by the smallest register that has them: `"$eax": [0, 1, 2]`.
        let mut units = Vec::new();
        for (&reg, &lanes) in &self.0 {
            if RegPart::new(reg, lanes).has_uneven_lanes() {
                units.push(reg);
            } else {
                entries.push((reg.to_string(), numbers(lanes)));
            }
        }
        for register in RegPart::covering(&units) {
            let lanes = register.gather(|unit| self.0.get(&unit).copied().unwrap_or_default());
            entries.push((register.short_name(), numbers(lanes)));
        }
        serializer.collect_map(entries)
    }
}

/// `None` for a line that was not understood.
fn opcode_name(function: &Function, instr: InstrIdx) -> Option<&str> {
    let name = function.instr(instr).opcode.name;
    if name.is_empty() { None } else { Some(name) }
}

fn exec_before(analysed: &Analysed, instr: InstrIdx) -> Option<ExecMask> {
    let exec = analysed.exec()?;
    let mark = exec.before(instr);
    let value = match mark.kind {
        Kind::Constant(value) => Some(value),
        _ => None,
    };
    Some(ExecMask { kind: mark.kind.name(), depth: exec.depth(mark), value, label: exec.label(analysed, mark) })
}

/// `None` unless the instruction is a wait.
fn awaited_ids(analysed: &Analysed, instr: InstrIdx, ids: &IndexVec<LineIdx, u32>) -> Option<Vec<u32>> {
    let wait = analysed.waits()?.wait(instr)?;
    Some(wait.awaited.iter().map(|&operation| ids[analysed.function.line_of(operation)]).collect())
}

fn pressure_after(analysed: &Analysed, instr: InstrIdx) -> Option<Pressure> {
    if analysed.function.target.registers().are_modelled() { Some(analysed.pressures().after(instr)) } else { None }
}
