//! Findings in the UI: going to them, listing them, and telling which came and went.

use std::sync::Arc;

use super::overlay::{Choice, Item, Text};
use super::{App, Pane, Side, Tone};
use crate::check::{Fault, Finding, Severity};
use crate::model::Place;
use crate::review::Review;
use crate::trace::Timeline;
use crate::view::{counted, glyphs};

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        [Self::Note, Self::Warning, Self::Error][severity as usize]
    }
}

fn place(finding: &Finding) -> Place {
    Place { stage: finding.stage, line: finding.fault.line.unwrap_or(0) }
}

impl App {
    pub fn reviewed(&mut self, reviews: Vec<Arc<Review>>) {
        self.reviews.extend(reviews.into_iter().map(|review| (review.timeline.name.clone(), review)));
        self.tell_changed_findings();
        self.open();
    }

    /// The study of a timeline, or of an earlier snapshot of it. One of an earlier run would give wrong marks.
    pub fn review(&self, timeline: &Timeline) -> Option<&Review> {
        let review = self.reviews.get(&timeline.name)?;
        let reviewed = &review.timeline.stages[..review.digests.len()];
        let is_same = std::ptr::eq(&*review.timeline, timeline)
            || timeline
                .stages
                .get(..reviewed.len())
                .is_some_and(|own| own.iter().zip(reviewed).all(|(a, b)| a.key == b.key));
        is_same.then_some(review)
    }

    /// How many functions are checked to their end.
    pub fn checked_count(&self) -> usize {
        self.loaded
            .run
            .functions
            .iter()
            .filter(|timeline| self.reviews.get(&timeline.name).is_some_and(|review| review.covers(timeline)))
            .count()
    }

    pub fn all_findings(&self) -> impl Iterator<Item = (&Timeline, &Finding)> + Clone {
        let has_findings = |timeline: &&Arc<Timeline>| {
            self.reviews.get(&timeline.name).is_some_and(|review| !review.findings.is_empty())
        };
        let reviews = self
            .loaded
            .run
            .functions
            .iter()
            .filter(has_findings)
            .filter_map(|timeline| Some((&**timeline, self.review(timeline)?)));
        reviews.flat_map(|(timeline, review)| review.findings.iter().map(move |finding| (timeline, finding)))
    }

    /// The findings that show on one side of the scene, each as it stands there.
    pub fn faults_on<'a>(&'a self, pane: Pane, side: &Side) -> Vec<(&'a Finding, &'a Fault)> {
        let is_foreign = pane == Pane::Left && self.scene.as_ref().is_some_and(|scene| scene.left_is_foreign);
        let timeline = self.timeline().filter(|timeline| {
            !is_foreign && timeline.stages.get(side.at).is_some_and(|stage| stage.key == side.stage().key)
        });
        let (review, shown) = (timeline.and_then(|timeline| self.review(timeline)), side.timeline.last_change(side.at));
        let findings =
            review.into_iter().flat_map(|review| &review.findings).filter(|finding| finding.stage <= side.at);
        findings
            .flat_map(|finding| {
                finding
                    .sightings
                    .iter()
                    .filter(move |sighting| sighting.0 == shown)
                    .map(move |sighting| (finding, &sighting.1))
            })
            .collect()
    }

    /// Says whether there is one to open at. Another function is opened only for an error.
    ///
    /// Many tests are written with faults that their pass does not mind, and there the pass is of more interest.
    pub(super) fn open_at_finding(&mut self) -> bool {
        let is_wanted = |(timeline, finding): &(&Timeline, &Finding)| match finding.fault.severity {
            _ if finding.stage == 0
                && finding.fault.rule.source() != "llc"
                && (timeline.changed_stages().nth(1).is_some() || !timeline.complete) =>
            {
                false
            }
            Severity::Note => finding.fault.rule.source() == "llc",
            Severity::Warning => timeline.name == self.function,
            Severity::Error => timeline.name == self.function || self.start.request.focus.is_none(),
        };
        let best = self.all_findings().filter(is_wanted).min_by_key(|(timeline, finding)| {
            (finding.fault.severity != Severity::Error, timeline.name != self.function)
        });
        let Some((function, place)) = best.map(|(timeline, finding)| (timeline.name.clone(), place(finding))) else {
            return false;
        };
        if (&function, place.stage) != (&self.function, self.stage)
            || !self.is_busy() && (self.cursor.pane, self.cursor.line) != (Pane::Right, place.line) && place.line > 0
        {
            self.jump(&function, place);
        }
        true
    }

    pub(super) fn next_finding(&mut self) {
        let least = if self.all_findings().any(|(_, finding)| finding.fault.severity > Severity::Note) {
            Severity::Warning
        } else {
            Severity::Note
        };
        let order = |name: &str| self.loaded.run.functions.iter().position(|timeline| timeline.name == name);
        let wanted = self.all_findings().filter(|(_, finding)| finding.fault.severity >= least);
        let places: Vec<_> =
            wanted.map(|(timeline, finding)| (order(&timeline.name), finding.stage, place(finding).line)).collect();
        let here = (order(&self.function), self.stage, self.cursor.line);
        let next = places.iter().filter(|&&place| place > here).min().or(places.iter().min());
        match next.and_then(|&(function, stage, line)| {
            Some((self.loaded.run.functions[function?].name.clone(), Place { stage, line }))
        }) {
            Some((function, place)) => self.jump(&function, place),
            None => self.say_no_findings(),
        }
    }

    fn say_no_findings(&mut self) {
        match self.loaded.done && self.checked_count() == self.loaded.run.functions.len() {
            true => self.say(Tone::Good, "no findings"),
            false => self.say(Tone::Dim, "no findings so far; still checking"),
        }
    }

    pub(super) fn list_findings(&mut self) {
        let item = |(timeline, finding): (&Timeline, &Finding)| {
            let (fault, function) = (&finding.fault, timeline.display_name());
            let text = Text::new(
                fault.severity.into(),
                format!("{} {} ", glyphs::severity(fault.severity), fault.rule.name()),
            );
            let text = text
                .and(Tone::Dim, format!("@{function} {}  ", timeline.stages[finding.stage].label()))
                .and(Tone::Plain, &fault.message);
            Item {
                note: format!("{}. {}", fault.message, finding.course(timeline)),
                ..Item::new(text, Choice::Place(timeline.name.clone(), place(finding)))
            }
        };
        let items: Vec<Item> = self.all_findings().map(item).collect();
        if items.is_empty() { self.say_no_findings() } else { self.pick("findings", items, 0) }
    }

    /// `None` until every function is checked.
    pub(super) fn finding_names(&self) -> Option<Vec<String>> {
        let name = |(timeline, finding): (&Timeline, &Finding)| {
            format!(
                "{} at {} in @{}",
                finding.fault.rule.name(),
                timeline.stages[finding.stage].label(),
                timeline.display_name()
            )
        };
        let is_known =
            self.loaded.done && self.incoming.is_none() && self.checked_count() == self.loaded.run.functions.len();
        is_known.then(|| {
            self.all_findings().filter(|(_, finding)| finding.fault.severity > Severity::Note).map(name).collect()
        })
    }

    fn tell_changed_findings(&mut self) {
        let Some(mut came) =
            self.baseline.findings.as_ref().filter(|_| self.broken.is_none()).and_then(|_| self.finding_names())
        else {
            return;
        };
        let mut went = self.baseline.findings.take().unwrap_or_default();
        went.retain(|name| came.iter().position(|other| other == name).map(|at| came.remove(at)).is_none());
        let part = |names: &[String], verb: &str| {
            (!names.is_empty()).then(|| {
                format!("{} {verb}: {}", counted(names.len(), "finding"), names[..names.len().min(3)].join(", "))
            })
        };
        match [part(&came, "came"), part(&went, "went")].into_iter().flatten().collect::<Vec<_>>().join("; ") {
            text if text.is_empty() => self.say(Tone::Dim, "reloaded"),
            text => self.say(if came.is_empty() { Tone::Good } else { Tone::Warning }, format!("reloaded. {text}")),
        }
    }
}
