//! The lists of functions, passes and RUN lines.

use std::sync::Arc;

use super::overlay::{Choice, Item, Text};
use super::{App, Overlay, Tone};
use crate::check::Severity;
use crate::trace::Timeline;
use crate::view::{counted, glyphs};

const RUN_TITLE: &str = "RUN lines";

impl App {
    /// The gravest of the findings that first appear at a stage, or anywhere in the function.
    pub fn gravest(&self, timeline: &Timeline, stage: Option<usize>) -> Option<Severity> {
        let findings = self
            .reviews
            .get(&timeline.name)?
            .findings
            .iter()
            .filter(|finding| stage.is_none_or(|stage| finding.stage == stage));
        findings.map(|finding| finding.fault.severity).max().filter(|_| self.review(timeline).is_some())
    }

    fn marked(&self, timeline: &Timeline, stage: Option<usize>) -> Text {
        self.gravest(timeline, stage).map_or(Text::new(Tone::Plain, "  "), |severity| {
            Text::new(severity.into(), format!("{} ", glyphs::severity(severity)))
        })
    }

    pub(super) fn pick_function(&mut self) {
        let timelines: Vec<&Arc<Timeline>> =
            self.loaded.run.functions.iter().filter(|timeline| !timeline.stages.is_empty()).collect();
        let item = |timeline: &&Arc<Timeline>| {
            let changes = counted(timeline.changed_stages().count() - 1, "change");
            let text = self
                .marked(timeline, None)
                .and(Tone::Plain, timeline.display_name())
                .and(Tone::Dim, format!("  {changes}"));
            let name = timeline.demangled().map_or(timeline.name.clone(), |plain| format!("{plain} {}", timeline.name));
            Item { name: Some(name), ..Item::new(text, Choice::Function(timeline.name.clone())) }
        };
        let selected = timelines.iter().position(|timeline| timeline.name == self.function).unwrap_or(0);
        self.pick("functions", timelines.iter().map(item).collect(), selected);
    }

    pub(super) fn pick_pass(&mut self) {
        let Some(timeline) = self.timeline() else { return };
        let review = self.review(timeline);
        let width = timeline.changed_stages().map(|stage| timeline.stages[stage].label().len()).max().unwrap_or(0);
        let item = |(at, stage): (usize, &crate::trace::Stage)| {
            let summary = review.and_then(|review| review.digests.get(at)?.summary).unwrap_or_default();
            let text = match stage.changed {
                true => {
                    self.marked(timeline, Some(at)).and(Tone::Plain, format!("{:width$}  {summary}", stage.label()))
                }
                false => self.marked(timeline, Some(at)).and(Tone::Dim, format!("{:width$}  unchanged", stage.label())),
            };
            Item { name: Some(stage.label()), note: stage.pass.title.clone(), ..Item::new(text, Choice::Stage(at)) }
        };
        let mut items: Vec<Item> = timeline.stages.iter().enumerate().map(item).collect();
        items.extend(
            self.loaded
                .info
                .stops_early
                .then(|| Item::new(Text::new(Tone::Note, "  go on to assembly (asm)"), Choice::GoOn)),
        );
        self.pick("passes", items, self.stage);
    }

    fn run_items(&self) -> Vec<Item> {
        let item = |(position, line): (usize, &crate::llc::RunLine)| {
            let outcome = self.outcomes.get(&position);
            let tone = outcome
                .and_then(|outcome| outcome.passes())
                .map_or(Tone::Dim, |passes| if passes { Tone::Good } else { Tone::Error });
            let blocked = line.blocked.as_ref().map(|reason| format!("not run: it {reason}"));
            let text = Text::new(tone, format!("{} ", outcome.map_or('…', |outcome| outcome.glyph())))
                .and(Tone::Plain, format!("{} ", position + 1));
            let text =
                text.and(Tone::Warning, line.blocked.as_ref().map(|reason| format!("({reason}) ")).unwrap_or_default());
            let note = format!(
                "{}\n{}",
                outcome.map(|outcome| outcome.describe()).or(blocked).unwrap_or_else(|| "not run yet".into()),
                line.text
            );
            Item { note, ..Item::new(text.and(Tone::Plain, line.args.words().join(" ")), Choice::Run(position)) }
        };
        self.loaded.info.run_lines.iter().enumerate().map(item).collect()
    }

    pub(super) fn pick_run(&mut self) {
        let Some(current) = self.loaded.info.run_line else {
            return self.say(Tone::Dim, "this file has no RUN line that calls llc");
        };
        self.pick(RUN_TITLE, self.run_items(), current);
        self.ask_outcomes(
            (0..self.loaded.info.run_lines.len())
                .rev()
                .filter(|&position| position != current && !self.outcomes.contains_key(&position))
                .collect(),
        );
    }

    pub(super) fn update_run_picker(&mut self) {
        let items = self.run_items();
        if let Some(Overlay::Picker(picker)) = &mut self.overlay
            && picker.title == RUN_TITLE
            && picker.items.len() == items.len()
        {
            picker.items = items;
        }
    }
}
