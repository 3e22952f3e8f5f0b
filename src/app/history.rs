//! What each pass did to the instruction or block under the cursor.

use super::overlay::{Choice, Item, Text};
use super::{App, Tone};
use crate::model::{HistoryKind, Place};
use crate::trace::Form;
use crate::view::folded;

impl App {
    pub(super) fn history(&mut self) {
        let Some(here) = self.here() else { return };
        if self.cursor_side().is_some_and(|side| side.analysed.is_some() && side.instr(self.cursor.line).is_none()) {
            return self.block_history();
        }
        self.answer(move |reviewer| {
            let (timeline, mut items) = (&here.timeline, Vec::new());
            let steps = reviewer.model.history(timeline, here.place);
            let width = steps.iter().map(|step| timeline.stages[step.stage].label().len()).max().unwrap_or(0);
            let mut selected = 0;
            for step in &steps {
                selected = if step.stage <= here.place.stage { items.len() } else { selected };
                let (stage, mut start) = (
                    &timeline.stages[step.place.stage],
                    format!("{:width$}  {:19}", timeline.stages[step.stage].label(), step.describe()),
                );
                for &line in
                    if step.expansion.is_empty() { std::slice::from_ref(&step.place.line) } else { &step.expansion }
                {
                    let own = &stage.body.lines[line];
                    let text: String = if stage.form == Form::Mir {
                        folded(own, stage.hint.amdgpu != Some(false))
                    } else {
                        own.text().trim().into()
                    };
                    let place = Place {
                        stage: step.stage,
                        line: if step.what == HistoryKind::Deleted {
                            reviewer.model.follow(timeline, step.place, step.stage)
                        } else {
                            line
                        },
                    };
                    let text = Text::new(Tone::Note, start.clone())
                        .and(if step.what == HistoryKind::Deleted { Tone::Dim } else { Tone::Code(stage.form) }, text);
                    items.push(Item {
                        note: own.text().trim().into(),
                        ..Item::new(text, Choice::Place(timeline.name.clone(), place))
                    });
                    start = " ".repeat(start.len());
                }
            }
            move |app: &mut App| app.pick("history", items, selected)
        });
    }

    pub(super) fn block_history(&mut self) {
        let block = self
            .cursor_side()
            .and_then(|side| side.analysed.as_ref())
            .and_then(|stage| Some(stage.function.block(stage.function.block_on_line(self.cursor.line)?)));
        let Some((here, (header, number))) =
            self.here().zip(block.map(|block| (block.lines.start as usize, block.number)))
        else {
            return self.say(Tone::Dim, "the cursor is in no machine block");
        };
        self.answer(move |reviewer| {
            let timeline = &here.timeline;
            let steps = reviewer.model.block_history(timeline, Place { line: header, ..here.place });
            let width = steps.iter().map(|step| timeline.stages[step.0.stage].label().len()).max().unwrap_or(0);
            let selected = steps.iter().rposition(|step| step.0.stage <= here.place.stage).unwrap_or(0);
            let item = |(place, what, summary): (Place, HistoryKind, crate::diff::Summary)| {
                let text = Text::new(
                    Tone::Note,
                    format!("{:width$}  {:9}", timeline.stages[place.stage].label(), what.name()),
                )
                .and(Tone::Plain, summary.to_string());
                Item::new(text, Choice::Place(timeline.name.clone(), place))
            };
            let items = steps.into_iter().map(item).collect();
            move |app: &mut App| app.pick(format!("history of bb.{number}"), items, selected)
        });
    }
}
