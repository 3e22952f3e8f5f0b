//! `mirdbg show`: stages, with exec and lane marks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::output::{CYAN, DIM};
use super::{Output, Selection};
use crate::analysis::exec::Kind;
use crate::analysis::{Analysed, Pressure};
use crate::mir::{BlockIdx, InstrIdx};
use crate::model::Model;
use crate::target::{LaneMask, Reg, RegRange};
use crate::trace::{Form, Stage};
use crate::view::{ExecGutter, glyphs};

pub fn show(out: &mut Output<impl Write>, model: &Model, selection: &Selection) -> io::Result<()> {
    for (timeline, stages) in selection.stages() {
        let mut all_ids = model.ids(timeline);
        for at in stages {
            let (stage, analysed) = (&timeline.stages[at], model.analysed(&timeline.stages[at]));
            if !out.json {
                out.heading(timeline, at, out.paint(DIM, &stage.pass.title))?;
                text(out, stage, analysed.as_deref())?;
                continue;
            }
            let ids = all_ids
                .find(|(changed, _)| *changed == timeline.last_change(at))
                .map(|found| found.1)
                .unwrap_or_default();
            let text =
                analysed.is_none().then(|| stage.body.lines.iter().flat_map(|line| [line.text(), "\n"]).collect());
            let blocks = analysed.as_deref().map(|stage| Blocks { stage, ids: &ids });
            out.record(Some((timeline, at)), Fields { changed: stage.changed, form: stage.form, blocks, text })?;
        }
    }
    Ok(())
}

fn text(out: &mut Output<impl Write>, stage: &Stage, analysed: Option<&Analysed>) -> io::Result<()> {
    const WIDEST_LABEL: usize = 28;
    let lines = &stage.body.lines;
    let gutters: Vec<_> = (0..lines.len()).map(|line| ExecGutter::of(analysed?, line)).collect();
    let rails = gutters.iter().flatten().map(|gutter| gutter.rails.chars().count()).max();
    let labels = gutters.iter().flatten().map(|gutter| gutter.label(WIDEST_LABEL).len()).max().unwrap_or(0);
    for (at, (line, gutter)) in lines.iter().zip(gutters).enumerate() {
        let (own_rails, label, dependence) = gutter
            .map_or((String::new(), String::new(), ' '), |g| (g.rails.clone(), g.label(WIDEST_LABEL), g.dependence));
        let gutter = rails
            .map(|rails| out.paint(CYAN, format!("{own_rails:rails$} {label:labels$} {dependence} ")))
            .unwrap_or_default();
        let indent = if analysed.is_some_and(|stage| stage.function.block_on_line(at).is_some())
            && !line.text().starts_with("bb.")
        {
            "  "
        } else {
            ""
        };
        let lanes =
            analysed.and_then(|stage| Some(lane_marks(stage, stage.function.instr_on_line(at)?))).unwrap_or_default();
        out.line(format!("{gutter}{indent}{}{}", line.text(), out.paint(DIM, lanes)))?;
    }
    out.line("")
}

/// The lane strip of each register that the instruction names.
fn lane_marks(stage: &Analysed, at: InstrIdx) -> String {
    let function = &*stage.function;
    let mut ranges: Vec<RegRange> = Vec::new();
    for range in function.instr(at).regs().filter(|reg| !reg.reg.is_exec()).filter_map(|reg| function.strip_range(reg))
    {
        ranges.extend((!ranges.contains(&range)).then_some(range));
    }
    let strip = |&range: &RegRange| {
        format!(" {}[{}]", range.short_name(), stage.cells(at, range).into_iter().map(glyphs::cell).collect::<String>())
    };
    if ranges.is_empty() { String::new() } else { format!("   ;{}", ranges.iter().map(strip).collect::<String>()) }
}

#[derive(Serialize)]
struct Fields<'a> {
    changed: bool,
    form: Form,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Blocks<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

/// Written as it is computed: the live sets of a large function would not fit in memory.
#[derive(Clone, Copy)]
struct Blocks<'a> {
    stage: &'a Analysed,
    ids: &'a [u32],
}

struct Instructions<'a>(Blocks<'a>, BlockIdx);

type LiveSet = RefCell<BTreeMap<Reg, LaneMask>>;

/// The registers of a live set, or else its spill slots.
struct Live<'a> {
    set: &'a LiveSet,
    slots: bool,
}

#[derive(Serialize)]
struct Block<'a> {
    number: u32,
    successors: Vec<u32>,
    instructions: Instructions<'a>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    id: u32,
    opcode: Option<&'a str>,
    text: &'a str,
    exec: Option<Exec>,
    live: Live<'a>,
    slots: Live<'a>,
    pressure: Option<Pressure>,
}

#[derive(Serialize)]
struct Exec {
    kind: &'static str,
    depth: u32,
    value: Option<u64>,
    label: String,
}

impl Serialize for Blocks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let function = &*self.stage.function;
        serializer.collect_seq(function.block_indices().map(|block| Block {
            number: function.block(block).number,
            successors: function.block(block).successors.iter().map(|&next| function.block(next).number).collect(),
            instructions: Instructions(*self, block),
        }))
    }
}

impl Serialize for Instructions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Blocks { stage, ids }, block) = *self;
        let (function, liveness) = (&*stage.function, stage.liveness());
        let set: LiveSet = RefCell::new(liveness.live_into(block).collect());
        serializer.collect_seq(function.instrs_of(block).map(|at| {
            for (reg, lanes) in liveness.changes(at) {
                if lanes.any() {
                    set.borrow_mut().insert(reg, lanes)
                } else {
                    set.borrow_mut().remove(&reg)
                };
            }
            let exec = stage.exec().map(|exec| {
                let mark = exec.before(at);
                let value = if let Kind::Constant(value) = mark.kind { Some(value) } else { None };
                Exec { kind: mark.kind.name(), depth: exec.depth(mark), value, label: exec.label(stage, mark) }
            });
            Instruction {
                id: ids[function.line_of(at)],
                opcode: Some(function.instr(at).opcode.name).filter(|name| !name.is_empty()),
                text: function.text(at),
                pressure: exec.is_some().then(|| stage.pressures().after(at)),
                exec,
                live: Live { set: &set, slots: false },
                slots: Live { set: &set, slots: true },
            }
        }))
    }
}

impl Serialize for Live<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let set = self.set.borrow();
        let wanted = set.iter().filter(|(reg, _)| reg.is_slot() == self.slots);
        serializer.collect_map(wanted.map(|(reg, lanes)| (reg.to_string(), lanes.lanes().collect::<Vec<_>>())))
    }
}
