//! Makes stages of dumps, and decides which pass gets the blame for each change.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Recorder;
use crate::mir::{Body, Line};
use crate::text::Fingerprint;
use crate::trace::banner::When;
use crate::trace::diagnostic::is_verifier;
use crate::trace::splitter::Dump;
use crate::trace::{Form, Pass};

pub(super) const OUTLINED_NAME: &str = "OUTLINED_FUNCTION";
const OUTLINED_CALLEE: &str = "@OUTLINED_FUNCTION";
const OUTLINER_TITLE: &str = "Machine Outliner";

/// A dump whose timeline has been found.
struct PrintedFunction {
    position: usize,
    form: Form,
    body: Arc<Body>,
    differs_from_last_stage: bool,
}

impl Recorder {
    pub(super) fn record_dump(&mut self, when: When, pass: Arc<Pass>, dump: Dump) {
        self.learn_pass(&pass);
        // A module pass among the machine passes prints the IR, which it does not change:
        // *** IR Dump After Machine Outliner (machine-outliner) ***
        // define void @f() {
        if dump.form == Form::Ir && self.is_past_ir(&dump.function) {
            if when == When::After && is_outliner(&pass) {
                self.unseen_pass = Some(pass);
            }
            return;
        }
        if when == When::Before && self.scope.watches_outliner {
            return self.record_outlining(dump);
        }
        let Some(printed) = self.find_timeline(dump) else { return };
        let running_pass = self.running_passes.remove(&printed.position);

        let timeline = self.timeline(printed.position);
        let is_input = !timeline.compiled && timeline.stages.iter().all(|stage| stage.form == printed.form);
        // llc 14 verifies a function, and prints it, before the first pass:
        // # *** IR Dump After Verify generated machine code (machineverifier) ***:
        let precedes_passes = !timeline.compiled && printed.form == Form::Mir && is_bookkeeping(&pass);
        let when = if precedes_passes { When::Start } else { when };
        match when {
            When::Start if is_input => self.replace_input(&printed),
            When::Start => self.record_rereading(&printed),
            When::Before if is_input => {
                self.replace_input(&printed);
                self.note_running(printed.position, pass);
            }
            When::Before => self.record_dump_before(pass, running_pass, &printed),
            When::After => self.record_dump_after(pass, &printed),
        }
        self.note_printed(printed.position);
    }

    /// Takes `*** IR Dump After Machine Sinking (machine-sink) on f omitted because no change ***`.
    pub(super) fn record_unchanged(&mut self, pass: Arc<Pass>, function: &str) {
        self.learn_pass(&pass);
        let Some(&position) = self.positions.get(function) else { return };
        if self.scope.skip_mir || self.timeline(position).complete || is_bookkeeping(&pass) {
            return;
        }
        let last = self.timeline(position).stages.last().map(|stage| (stage.form, stage.body.clone()));
        let Some((form, body)) = last else { return self.note_printed(position) };
        let pass = self.with_llcs_name(position, self.named_as_listed(position, pass), form, &body);
        self.timeline_mut(position).push_unchanged(pass);
        self.note_printed(position);
    }

    /// Takes the blocks that a loop pass printed. It names no function, so it is taken to work on the last one:
    ///
    /// ```text
    /// *** IR Dump After Loop Strength Reduction (loop-reduce) ***
    /// ; Loop:
    /// loop:
    ///   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    /// ```
    pub(super) fn record_excerpt(&mut self, when: When, pass: Arc<Pass>, lines: &[Line]) {
        if self.scope.skip_ir || self.unseen_pass.is_some() {
            return;
        }
        let Some(position) = self.latest_function else { return };
        let Some(last) = self.timeline(position).stages.last() else { return };
        if last.form != Form::Ir {
            return;
        }
        if !holds_all(&last.body, lines) {
            // The whole function shows only in the next dump.
            if when == When::After {
                self.unseen_pass = Some(pass);
            }
            return;
        }

        let last_pass = last.pass.clone();
        let finished_pass = if when == When::After {
            self.running_passes.remove(&position);
            pass
        } else {
            match self.running_passes.insert(position, pass.clone()) {
                Some(earlier) if earlier.name != pass.name => earlier,
                _ => return,
            }
        };
        // The pass prints each loop, and all those are one stage.
        if finished_pass.name != last_pass.name {
            self.timeline_mut(position).push_unchanged(finished_pass);
        }
    }

    /// Takes a dump before a pass, if it is the first to show the outliner's work.
    fn record_outlining(&mut self, dump: Dump) {
        let is_known = self.positions.contains_key(&dump.function) || dump.function.starts_with(OUTLINED_NAME);
        if dump.form == Form::Mir
            && is_known
            && let Some(printed) = self.find_timeline(dump)
            && printed.differs_from_last_stage
            && self.was_outlined(&printed)
        {
            self.push_stage(outliner(), &printed);
            self.note_printed(printed.position);
        }
    }

    fn is_past_ir(&self, function: &str) -> bool {
        let Some(&position) = self.positions.get(function) else { return false };
        self.timeline(position).stages.last().is_some_and(|stage| stage.form != Form::Ir)
    }

    /// `None` if the dump is not wanted.
    fn find_timeline(&mut self, dump: Dump) -> Option<PrintedFunction> {
        let is_skipped = if dump.form == Form::Ir { self.scope.skip_ir } else { self.scope.skip_mir };
        if is_skipped {
            return None;
        }
        let position = self.open_timeline(&dump.function)?;
        let body = self.shared_body(position, dump.body);
        let differs_from_last_stage = !self.timeline(position).ends_with(&body);
        Some(PrintedFunction { position, form: dump.form, body, differs_from_last_stage })
    }

    fn push_stage(&mut self, pass: Arc<Pass>, printed: &PrintedFunction) {
        let pass = self.with_llcs_name(printed.position, pass, printed.form, &printed.body);
        self.timeline_mut(printed.position).push(pass, printed.form, printed.body.clone());
    }

    fn note_running(&mut self, position: usize, pass: Arc<Pass>) {
        if !self.scope.skip_mir {
            self.running_passes.insert(position, pass);
        }
    }

    fn note_printed(&mut self, position: usize) {
        self.timeline_mut(position).compiled = true;
        self.latest_function = Some(position);
        self.place_diagnostics_at_new_stage(position);
    }

    /// The file's own text gives way to llc's reading of it.
    fn replace_input(&mut self, printed: &PrintedFunction) {
        self.timeline_mut(printed.position).stages.clear();
        self.push_stage(Pass::input(), printed);
    }

    /// Takes the first dump of a run that goes on from another. Printing and reading alone may have changed it.
    fn record_rereading(&mut self, printed: &PrintedFunction) {
        if printed.differs_from_last_stage
            && let Some(pass) = self.scope.resumed_as.clone()
        {
            self.push_stage(pass, printed);
        }
    }

    /// The dump before a pass shows what the pass that was running until then has left:
    ///
    /// ```text
    /// # *** IR Dump Before Machine Sinking (machine-sink) ***:
    /// # *** IR Dump Before Peephole Optimizations (peephole-opt) ***:     the stage of machine-sink
    /// ```
    fn record_dump_before(&mut self, pass: Arc<Pass>, running_pass: Option<Arc<Pass>>, printed: &PrintedFunction) {
        // Instruction selection starts from a machine function without blocks.
        if printed.form == Form::Mir && printed.body.code_start() == printed.body.lines.len() {
            self.running_passes.insert(printed.position, pass);
            return;
        }
        if self.timeline(printed.position).stages.is_empty() {
            self.push_stage(Pass::input(), printed);
        } else if let Some(running_pass) = running_pass
            && !is_bookkeeping(&running_pass)
        {
            self.push_stage(running_pass, printed);
        } else if printed.differs_from_last_stage {
            let left_out = || Pass::new("(earlier passes)", "passes that the log leaves out");
            self.push_stage(self.unseen_pass.clone().unwrap_or_else(left_out), printed);
        }
        self.note_running(printed.position, pass);
    }

    /// Takes the dump under `# *** IR Dump After Machine Sinking (machine-sink) ***:`.
    fn record_dump_after(&mut self, pass: Arc<Pass>, printed: &PrintedFunction) {
        if is_bookkeeping(&pass) && self.scope.resumed_as.is_some() {
            return;
        }
        if printed.differs_from_last_stage {
            if printed.form == Form::Ir {
                self.blame_unseen_pass(&pass, printed);
            } else if !is_outliner(&pass) && self.was_outlined(printed) {
                self.push_stage(outliner(), printed);
            }
        }
        // A printer or verifier gets a stage only for a change that nothing else accounts for.
        if is_bookkeeping(&pass) && self.timeline(printed.position).ends_with(&printed.body) {
            return;
        }
        let pass = self.named_as_listed(printed.position, pass);
        self.push_stage(pass, printed);
    }

    /// Gives a loop pass the change that first shows in the dump after `next_pass`.
    fn blame_unseen_pass(&mut self, next_pass: &Pass, printed: &PrintedFunction) {
        let Some(unseen) = self.unseen_pass.take() else { return };
        // Its earlier runs on this function, which changed nothing, are the same stage.
        self.timeline_mut(printed.position).stages.raw.pop_if(|last| !last.changed && last.pass.name == unseen.name);
        let title = format!("{}, as seen after {}", unseen.title, next_pass.name);
        self.push_stage(Pass::new(&unseen.name, &title), printed);
    }

    /// The outliner prints no machine function. Its work shows in the next dump, as a new function or as a new
    /// `BL @OUTLINED_FUNCTION_0`.
    fn was_outlined(&self, printed: &PrintedFunction) -> bool {
        let timeline = self.timeline(printed.position);
        match timeline.stages.last() {
            Some(last) if last.form == Form::Mir => {
                // Counting is left to the few runs that have such functions.
                let outliner_ran = self.scope.watches_outliner
                    || self.unseen_pass.is_some()
                    || self.passes_by_title.contains_key(OUTLINER_TITLE);
                outliner_ran && outlined_calls(&printed.body) > outlined_calls(&last.body)
            }
            _ => timeline.name.starts_with(OUTLINED_NAME),
        }
    }

    /// `SIFoldOperandsPass` under the name that llc takes, `si-fold-operands`.
    pub(super) fn named_as_listed(&self, position: usize, pass: Arc<Pass>) -> Arc<Pass> {
        let letters = |name: &str| name.trim_end_matches("Pass").replace('-', "").to_ascii_lowercase();
        let listed = &self.scope.listed;
        if let Some(name) = listed.iter().find(|name| letters(name) == letters(&pass.name)) {
            return Pass::new(name, &pass.title);
        }
        // Where the names differ more, the order tells, if each entry of the list is one pass.
        let timeline = self.timeline(position);
        if timeline.source.is_some()
            && listed.iter().all(|name| !name.contains(['<', '(']))
            && let Some(passes_so_far) = timeline.stages.len().checked_sub(1)
            && let Some(name) = listed.get(passes_so_far)
        {
            return Pass::new(name, &pass.title);
        }
        pass
    }
}

/// Whether the pass only prints, verifies or frees the function.
fn is_bookkeeping(pass: &Pass) -> bool {
    const PRINTERS: [&str; 6] = [
        "machineinstr-printer",
        "MIR Printing Pass",
        "mir-printer",
        "PrintMIRPass",
        "PrintMIRPreparePass",
        "FreeMachineFunctionPass",
    ];
    is_verifier(&pass.name) || PRINTERS.contains(&pass.name.as_str())
}

fn holds_all(body: &Body, lines: &[Line]) -> bool {
    let known: FxHashSet<Fingerprint> = body.lines.iter().map(Line::key).collect();
    lines.iter().all(|line| known.contains(&line.key()))
}

fn is_outliner(pass: &Pass) -> bool {
    pass.name.contains("outliner")
}

pub(super) fn outliner() -> Arc<Pass> {
    Pass::new("machine-outliner", OUTLINER_TITLE)
}

pub(super) fn outlined_calls(body: &Body) -> usize {
    body.lines.iter().filter(|line| line.text().contains(OUTLINED_CALLEE)).count()
}
