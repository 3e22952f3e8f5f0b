//! Which line of the source an instruction comes from.

use crate::mir::{Function, LineIdx, SourcePosition};
use crate::trace::{StageIdx, Timeline};

/// An instruction's own position, then each that it was inlined at. LLVM gives line 0 to code that has no one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location(Vec<SourcePosition>);

impl Location {
    /// `function` is that of the stage, if it is MIR.
    pub fn of(timeline: &Timeline, stage: StageIdx, function: Option<&Function>, line: LineIdx) -> Self {
        let stage = &timeline.stages[timeline.last_change(stage)];
        if stage.pass.is_as_written()
            && let (Some(module), Some(line)) = (&timeline.module, stage.body.lines.get(line))
        {
            return Self(module.source_positions(line.text()));
        }
        let instr = function.and_then(|function| Some(function.instr(function.instr_on_line(line)?)));
        match instr.and_then(|instr| instr.location.as_ref()) {
            Some(location) => Self(location.positions.clone()),
            None => Self::default(),
        }
    }

    pub fn own(&self) -> Option<SourcePosition> {
        let first = *self.0.first()?;
        if first.line > 0 { Some(first) } else { None }
    }

    pub fn inlined_at(&self) -> impl Iterator<Item = SourcePosition> {
        self.0.iter().skip(1).copied().filter(|position| position.line > 0)
    }

    /// All that have a line, the innermost first.
    pub fn positions(&self) -> impl Iterator<Item = SourcePosition> {
        self.own().into_iter().chain(self.inlined_at())
    }

    /// Whether it comes from this line, or from what was inlined there.
    pub fn involves(&self, line: SourcePosition) -> bool {
        self.positions().any(|position| position.is_on_line_of(line))
    }

    /// `a.h:1:40, inlined at src/a.c:6:10`. `None` if it has no line.
    pub fn in_words(&self) -> Option<String> {
        self.worded(|position| position.to_string(), usize::MAX)
    }

    /// The same without folders. Of more than `most_calls` calls, only the outermost is named.
    pub fn in_short(&self, most_calls: usize) -> Option<String> {
        self.worded(SourcePosition::in_short, most_calls)
    }

    fn worded(&self, name: fn(SourcePosition) -> String, most_calls: usize) -> Option<String> {
        let own = self.own().map(name);
        let calls: Vec<String> = self.inlined_at().map(name).collect();
        let calls = match &calls[..] {
            [] => return own,
            [.., outermost] if calls.len() > most_calls => format!("… {outermost}"),
            _ => calls.join(", at "),
        };
        Some(format!("{}, inlined at {calls}", own.as_deref().unwrap_or("no one line")))
    }
}
