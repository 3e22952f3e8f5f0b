//! The values that the code in view computes: on which inputs, for which thread, and in which round of a loop.

mod runs;

use std::sync::Arc;

pub use runs::{RunStep, Runs};

use super::latest::{Latest, Ticket};
use super::side::StageRef;
use super::{App, Job, Message, Queue, SceneLine};
use crate::diff::Numbering;
use crate::mir::InstrIdx;
use crate::simulate::{Given, Recording, StepIdx, Verdicts};
use crate::view::{NumberFormat, Pane};
use runs::{Inputs, RunsRequest};

#[derive(Default)]
pub struct Debugger {
    /// Those of the command line.
    given: Arc<Given>,
    /// Those that the user has set since.
    typed: Option<Arc<Given>>,
    thread: Option<usize>,
    asked: Option<RunsRequest>,
    tickets: Latest,
    runs: Option<Runs>,
    /// The step that the user last went to, and where the other run is then.
    now: Option<RunStep>,
    meanwhile: Option<RunStep>,
    /// The round that the user last went to. It holds across passes.
    round: Option<usize>,
    format: NumberFormat,
}

/// One execution of an instruction, as the screen shows it.
#[derive(Clone, Copy)]
pub struct ShownStep<'a> {
    pub at: RunStep,
    pub recording: &'a Recording,
    /// The instruction did not run in the round of its loop that is shown.
    pub is_from_other_round: bool,
}

impl<'a> ShownStep<'a> {
    /// Every step at which its instruction runs.
    pub fn rounds(&self) -> &'a [StepIdx] {
        self.recording.rounds(self.recording.instr_of(self.at.step))
    }
}

impl Debugger {
    pub(super) fn new(given: Given) -> Self {
        Self { given: Arc::new(given), ..Self::default() }
    }

    /// `None` unless they are those of the scene in view.
    pub fn runs(&self) -> Option<&Runs> {
        self.runs.as_ref()
    }

    pub fn format(&self) -> NumberFormat {
        self.format
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.tickets.is_awaited()
    }

    pub(super) fn typed_inputs(&self) -> Option<Arc<Given>> {
        self.typed.clone()
    }

    /// The one that the user picked, else the witness's, else the first that is active on entry.
    pub fn thread(&self) -> usize {
        let Some(runs) = &self.runs else { return 0 };
        let Some(recording) = runs.recording(Pane::Right).or(runs.recording(Pane::Left)) else { return 0 };
        let first_active = || recording.exec_on_entry().trailing_zeros() as usize;
        self.thread.or(runs.inputs.thread).unwrap_or_else(first_active) % recording.threads
    }

    /// `None` for an instruction that never ran.
    pub fn shown_step(&self, pane: Pane, instr: InstrIdx) -> Option<ShownStep<'_>> {
        let (runs, now) = (self.runs.as_ref()?, self.now?);
        let recording = runs.recording(pane)?;
        if pane != now.pane
            && let Some(beside) = runs.partner(pane, instr).and_then(|partner| self.shown_step(now.pane, partner))
            && let Some(at) = runs.counterpart(beside.at)
        {
            return Some(ShownStep { at, recording, ..beside });
        }
        let own_now = if pane == now.pane { now.step } else { self.meanwhile.map_or(StepIdx::new(0), |at| at.step) };
        let step = recording.step_near(instr, own_now)?;
        let is_from_other_round = recording.rounds(instr).len() > 1 && !recording.are_in_one_round(step, own_now);
        Some(ShownStep { at: RunStep { pane, step }, recording, is_from_other_round })
    }

    fn set_now(&mut self, now: RunStep) {
        self.now = Some(now);
        self.meanwhile = self.runs.as_ref().and_then(|runs| runs.meanwhile(now));
    }

    /// Keeps the user's round. Without one, it goes to where the cursor's instruction first differs.
    fn open_runs(&mut self, runs: Runs, pane: Pane, cursor: Option<InstrIdx>) {
        let rounds = match (runs.recording(pane), cursor) {
            (Some(recording), Some(at)) => recording.rounds(at),
            _ => &[],
        };
        let in_round = |round: usize| Some(RunStep { pane, step: *rounds.get(round).or(rounds.last())? });
        let now = match self.round {
            Some(round) => in_round(round),
            None => cursor.and_then(|at| runs.first_difference(pane, at)).or(in_round(0)),
        };
        let start =
            RunStep { pane: if runs.recording(pane).is_some() { pane } else { pane.other() }, step: StepIdx::new(0) };
        self.runs = Some(runs);
        self.set_now(now.unwrap_or(start));
    }
}

impl App {
    pub fn debugger(&self) -> &Debugger {
        &self.debugger
    }

    /// The run of the cursor's pane.
    pub fn cursor_recording(&self) -> Option<&Recording> {
        self.debugger.runs()?.recording(self.viewport.cursor().pane)
    }

    /// Those of the function in view. `None` until its stages have been run, and if they are not.
    pub fn verdicts(&self) -> Option<&Verdicts> {
        self.session.reviews().verdicts_of(self.timeline()?)
    }

    /// That of the instruction under the cursor.
    pub fn cursor_step(&self) -> Option<ShownStep<'_>> {
        self.debugger.shown_step(self.viewport.cursor().pane, self.viewport.marked_instr()?.1)
    }

    /// Puts the cursor on a step's instruction, and shows the values of its round.
    pub fn go_to_step(&mut self, now: RunStep) {
        let Some(recording) = self.debugger.runs().and_then(|runs| runs.recording(now.pane)) else { return };
        let at = recording.instr_of(now.step);
        let line = self.viewport.scene().and_then(|scene| scene.side(now.pane)?.line_showing(at));
        self.debugger.round = if recording.rounds(at).len() > 1 { Some(recording.round_of(now.step)) } else { None };
        self.debugger.set_now(now);
        if let Some(line) = line {
            self.move_cursor(|viewport| viewport.reveal(SceneLine { pane: now.pane, line }));
        }
    }

    /// The same, but it remembers the way back.
    pub fn jump_to_step(&mut self, now: RunStep) {
        self.position.depart(self.cursor_anchor());
        self.go_to_step(now);
    }

    pub fn pick_thread(&mut self, thread: usize) {
        self.debugger.thread = Some(thread);
    }

    pub fn set_number_format(&mut self, format: NumberFormat) {
        self.debugger.format = format;
    }

    /// They hold for the verdicts and the findings too. `None` goes back to those of the command line.
    pub fn set_inputs(&mut self, given: Option<Given>) {
        self.debugger.typed = given.map(Arc::new);
        self.debugger.thread = None;
        self.debugger.round = None;
        self.switches.values = true;
        self.review_run();
    }

    /// The user's own if there are any. Else those that show a difference, and else some on which the function ends.
    pub fn inputs(&self) -> Inputs {
        let own = |given: &Arc<Given>| Inputs { given: given.clone(), witness_of: None, thread: None };
        let Debugger { given, typed, .. } = &self.debugger;
        if typed.is_some() || **given != Given::default() {
            return own(typed.as_ref().unwrap_or(given));
        }
        let Some(timeline) = self.timeline() else { return own(given) };
        let Some(verdicts) = self.session.reviews().verdicts_of(timeline) else { return own(given) };
        let here = verdicts.witnesses().find(|&(stage, _)| stage == self.position.stage());
        match here.or(verdicts.witnesses().next()) {
            Some((stage, witness)) => Inputs {
                given: Arc::new(witness.input.clone()),
                witness_of: Some(timeline.stages[stage].label()),
                thread: witness.thread,
            },
            None => own(&Arc::new(Given { seed: verdicts.fit_seed, ..Given::default() })),
        }
    }

    /// Asks for new runs if the last ones are no longer those of the scene in view.
    pub(super) fn refresh_runs(&mut self) {
        let wanted = self.wanted_runs();
        if wanted == self.debugger.asked {
            return;
        }
        self.debugger.runs = None;
        self.debugger.asked.clone_from(&wanted);
        let Some(request) = wanted else {
            self.debugger.tickets.cancel();
            return;
        };
        let ticket = self.debugger.tickets.issue();
        let Some(scene) = self.viewport.scene() else { return };
        // What runs for the assembly is its MIR, which the scene's diff does not pair.
        let shows_assembly = scene.sides().any(|side| side.marked_at() != side.at);
        let diff = if shows_assembly { None } else { scene.diff.clone() };
        let numbering = if scene.left_is_foreign { Numbering::Separate } else { Numbering::Shared };
        self.start(Some(Job::new(Queue::Record, "runs", move |reviewer, _| {
            let diff = diff.or_else(|| {
                Some(reviewer.model.diff(request.left.as_ref()?.stage(), request.right.stage(), numbering))
            });
            Message::Runs(ticket, Box::new(Runs::record(&reviewer.model, request, diff.as_deref())))
        })));
    }

    fn wanted_runs(&self) -> Option<RunsRequest> {
        if !self.switches.values {
            return None;
        }
        let scene = self.viewport.scene()?;
        let stage_in = |pane: Pane| {
            let side = scene.side(pane)?;
            Some(StageRef::new(self.timeline_shown_in(pane).unwrap_or(&side.timeline), side.marked_at()))
        };
        let right = stage_in(Pane::Right)?;
        Some(RunsRequest {
            left: stage_in(Pane::Left),
            is_complete: right.timeline.complete,
            right,
            inputs: self.inputs(),
        })
    }

    pub(super) fn receive_runs(&mut self, ticket: Ticket, runs: Runs) {
        if self.debugger.tickets.accept(ticket) {
            let cursor = self.viewport.marked_instr().map(|(_, at)| at);
            self.debugger.open_runs(runs, self.viewport.cursor().pane, cursor);
        }
    }
}
