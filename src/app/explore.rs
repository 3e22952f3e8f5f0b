//! Questions about the instruction under the cursor: its values, its mask and its branches.

use super::overlay::{Choice, Item, Question, Text};
use super::{App, Pane, Queue, Side, Tone};
use crate::analysis::exec::{Kind, Role};
use crate::mir::InstrIdx;
use crate::model::Query;
use crate::target::{Bank, Op, RegRange};
use crate::view::{counted, folded};

/// What the inspector says of the cursor's instruction from other stages.
#[derive(Default)]
pub struct Detail {
    /// The cursor that it is for.
    number: u64,
    pub file_line: Option<usize>,
    /// What the register under the cursor was called before.
    pub came_from: Option<String>,
}

impl Side {
    /// A line as the lists show it.
    pub(super) fn listed(&self, line: usize) -> String {
        match (self.line(line), &self.analysed) {
            (Some(line), Some(stage)) => folded(line, stage.function.target.is_amdgpu()),
            (line, _) => line.map(|line| line.text().trim().into()).unwrap_or_default(),
        }
    }

    pub(super) fn item(&self, pane: Pane, line: usize, start: Text) -> Item {
        let block = self
            .instr(line)
            .map(|(stage, at)| format!("bb.{}", stage.function.block_number_of(at)))
            .unwrap_or_default();
        let text = start.and(Tone::Dim, format!("{block:7}")).and(Tone::Code(self.stage().form), self.listed(line));
        Item {
            note: self.line(line).map(|line| line.text().trim().into()).unwrap_or_default(),
            ..Item::new(text, Choice::Line(pane, line))
        }
    }
}

impl App {
    pub(super) fn ask_detail(&mut self) {
        self.detail = Detail { number: self.detail.number + 1, ..Detail::default() };
        let Some(here) =
            self.here().filter(|_| self.cursor_side().is_some_and(|side| side.instr(self.cursor.line).is_some()))
        else {
            return;
        };
        let (number, register) =
            (self.detail.number, self.cursor_register().map(|(position, _, reg)| (position, reg.reg)));
        if here.timeline.source.is_none() && register.is_none_or(|(_, reg)| reg.is_virtual()) {
            return;
        }
        self.work(Queue::Query, "detail", move |reviewer, _| {
            let file_line = reviewer.model.file_line(&here.timeline, here.place);
            let came_from =
                register.and_then(|(position, _)| reviewer.model.earlier_name(&here.timeline, here.place, position));
            move |app: &mut App| {
                if app.detail.number == number {
                    app.detail = Detail { number, file_line, came_from };
                }
            }
        });
    }

    /// Goes to the one instruction, or lists several.
    fn go_or_pick(&mut self, title: String, instrs: Vec<InstrIdx>, none: &str) {
        let Some((side, stage)) = self.cursor_side().and_then(|side| Some((side, side.analysed.as_ref()?))) else {
            return;
        };
        let lines: Vec<usize> = instrs.into_iter().map(|at| stage.function.line_of(at)).collect();
        match lines[..] {
            [] => self.say(Tone::Dim, none),
            [line] => self.leap(self.cursor.pane, line),
            _ => self.pick(
                title,
                lines.into_iter().map(|line| side.item(self.cursor.pane, line, Text::default())).collect(),
                0,
            ),
        }
    }

    pub(super) fn cursor_range(&self) -> Option<(RegRange, String)> {
        let ((stage, at), (_, _, operand)) = (self.cursor_side()?.instr(self.cursor.line)?, self.cursor_register()?);
        let range = stage.function.range(operand)?;
        Some((
            range,
            if range.reg.is_unit() { range.short_name() } else { operand.name.of(stage.function.text(at)).into() },
        ))
    }

    pub(super) fn go_to_defs_or_uses(&mut self, defs: bool) {
        let Some(((range, name), (stage, at))) =
            self.cursor_range().zip(self.cursor_side().and_then(|side| side.instr(self.cursor.line)))
        else {
            return self.say(Tone::Dim, "the cursor is on no register that mirdbg follows");
        };
        match defs {
            true => self.go_or_pick(
                format!("defs of {name} that reach here"),
                stage.reaching_defs(at, range),
                &format!("nothing in this function writes {name} before here"),
            ),
            false => self.go_or_pick(
                format!("next uses of {name}"),
                stage.next_uses(at, range),
                &format!("nothing reads {name} after here"),
            ),
        }
    }

    pub(super) fn ask_refs(&mut self) {
        let operand = self.cursor_register().zip(self.cursor_side().and_then(|side| side.line(self.cursor.line)));
        let name = self
            .cursor_range()
            .map(|found| found.1)
            .or(operand.map(|((_, _, reg), line)| reg.name.of(line.text()).into()));
        self.ask(Question::Refs, name.unwrap_or_default());
    }

    pub(super) fn list_refs(&mut self, name: &str) {
        let query = match Query::parse(name) {
            Ok(query) => query,
            Err(error) => return self.say(Tone::Warning, error.to_string()),
        };
        let Some(side) = self.cursor_side() else { return };
        let references = query.references(side.stage(), side.analysed.as_ref().map(|stage| &*stage.function));
        let selected = references.iter().position(|reference| reference.line >= self.cursor.line).unwrap_or(0);
        let items: Vec<Item> = references
            .iter()
            .map(|found| {
                side.item(self.cursor.pane, found.line, Text::new(Tone::Note, format!("{:5}", found.hits.role())))
            })
            .collect();
        if items.is_empty() {
            self.say(Tone::Dim, format!("no instruction names `{name}` at this stage"))
        } else {
            self.pick(format!("defs and uses of {name}"), items, selected)
        }
    }

    pub(super) fn follow_branch(&mut self) {
        let Some((side, function)) =
            self.cursor_side().and_then(|side| Some((side, &*side.analysed.as_ref()?.function)))
        else {
            return;
        };
        let Some(block) = function.block_on_line(self.cursor.line) else { return };
        let targets: Vec<_> = match side.instr(self.cursor.line) {
            Some((_, at)) => function
                .instr(at)
                .operands
                .iter()
                .filter_map(|operand| function.block_numbered(operand.block()?))
                .collect(),
            None if side.line(self.cursor.line).is_some_and(|line| line.text().starts_with("successors:")) => {
                function.block(block).successors.to_vec()
            }
            None => function.block(block).predecessors.to_vec(),
        };
        let headers: Vec<usize> = targets.into_iter().map(|block| function.block(block).lines.start as usize).collect();
        match headers[..] {
            [] => self.say(Tone::Dim, "this line names no block"),
            [line] => self.leap(self.cursor.pane, line),
            _ => self.pick(
                "blocks",
                headers.into_iter().map(|line| side.item(self.cursor.pane, line, Text::default())).collect(),
                0,
            ),
        }
    }

    pub(super) fn go_to_partner(&mut self) {
        let partner = self
            .cursor_side()
            .and_then(|side| side.instr(self.cursor.line))
            .and_then(|(stage, at)| stage.exec()?.partner(at));
        self.go_or_pick(String::new(), partner.into_iter().collect(), "no save or restore of exec goes with this line");
    }

    pub(super) fn explain_mask(&mut self) {
        let Some((side, (stage, at))) = self.cursor_side().and_then(|side| Some((side, side.instr(self.cursor.line)?)))
        else {
            return;
        };
        let Some(exec) = stage.exec() else { return self.say(Tone::Dim, "this target has no exec mask") };
        let mark = exec.before(at);
        let part = |at: InstrIdx| match exec.role(at) {
            Some(Role::Save) => "saves",
            Some(Role::Narrow) => "narrows",
            Some(Role::Else) => "else",
            Some(Role::LoopExit) => "loop exit",
            Some(Role::Restore) => "restores",
            Some(Role::Set(_)) => "sets",
            None if stage.function.op(at) == Op::ThreadTest => "compares",
            None => "condition",
        };
        // Each condition comes with the compare that made it.
        let conditions = |at: InstrIdx| {
            let masks = stage
                .function
                .instr(at)
                .sources()
                .filter_map(|operand| stage.function.range(operand.reg()?))
                .filter(|range| !range.reg.is_exec());
            masks
                .flat_map(move |range| stage.reaching_defs(at, range))
                .filter(|&def| stage.function.op(def) == Op::ThreadTest)
                .chain([at])
        };
        let mut formers: Vec<InstrIdx> = exec.formed_by(mark).into_iter().flat_map(conditions).collect();
        formers.dedup();
        let items: Vec<Item> = formers
            .into_iter()
            .map(|at| {
                side.item(
                    self.cursor.pane,
                    stage.function.line_of(at),
                    Text::new(Tone::Note, format!("{:10}", part(at))),
                )
            })
            .collect();
        match mark.kind {
            Kind::Entry => self.say(Tone::Dim, "exec is provably the mask that the function was entered with"),
            _ if items.is_empty() => {
                self.say(Tone::Dim, "exec differs between the paths to here, and no one instruction formed it")
            }
            _ => self.pick(format!("what formed {}", exec.label(stage, mark)), items, 0),
        }
    }

    /// Each press goes to the peak of the next bank that has one.
    pub(super) fn go_to_peak(&mut self) {
        let Some((side, stage)) = self.cursor_side().and_then(|side| Some((side, side.analysed.as_deref()?))) else {
            return;
        };
        let (function, pressures) = (&*stage.function, stage.pressures());
        let peaks: Vec<_> = [(Bank::Vgpr, "VGPR"), (Bank::Sgpr, "SGPR"), (Bank::Agpr, "AGPR")]
            .into_iter()
            .filter_map(|(bank, name)| Some((bank, name, pressures.peak_at(bank)?)))
            .collect();
        let next = peaks
            .iter()
            .rposition(|peak| function.line_of(peak.2) == self.cursor.line)
            .map_or(0, |at| (at + 1) % peaks.len());
        let Some(&(bank, name, at)) = peaks.get(next) else {
            return self.say(Tone::Dim, "no SGPR, VGPR or AGPR is live at this stage");
        };
        let mut live = stage.liveness().all_live_after(function, at);
        live.retain(|(reg, _)| matches!(function.bank(*reg), Some(Bank::Sgpr | Bank::Vgpr | Bank::Agpr)));
        live.sort_by_key(|(reg, _)| function.bank(*reg) != Some(bank));
        let after = InstrIdx((at.0 + 1).min(function.block(function.block_of(at)).instrs.end - 1));
        let item = |(reg, lanes): (crate::target::Reg, crate::target::LaneMask)| {
            let def = stage.origins(after, reg, lanes).writes.last().map(|&def| function.line_of(def));
            let start = Text::new(Tone::Plain, format!("{:9}", reg.to_string()))
                .and(Tone::Note, format!("{:3}  ", lanes.count()));
            def.map_or_else(
                || {
                    Item::new(
                        start.clone().and(Tone::Dim, "live on entry"),
                        Choice::Line(self.cursor.pane, function.line_of(at)),
                    )
                },
                |def| side.item(self.cursor.pane, def, start.clone()),
            )
        };
        let (items, title) = (
            live.into_iter().map(item).collect(),
            format!("live at the peak of {}", counted(pressures.peak.of(bank) as usize, name)),
        );
        self.leap(self.cursor.pane, function.line_of(at));
        self.pick_under(title, vec![Text::new(Tone::Dim, "register lanes def")], items, 0);
    }
}
