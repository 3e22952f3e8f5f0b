//! The run that the one in view is set against: the other run of `compare`, or else the build before the last change.

use std::sync::Arc;

use super::scene::Landing;
use super::{App, Effect, Left, Queue, Tone};
use crate::load::Loaded;
use crate::model::Pairing;
use crate::report;
use crate::trace::Timeline;

#[derive(Default)]
pub struct Baseline {
    pub loaded: Option<Loaded>,
    /// The latest load came from a changed file, and not from changed settings.
    pub(super) is_rebuild: bool,
    /// For the function in view: its timeline, the baseline's, and how they pair.
    paired: Option<(Arc<Timeline>, Arc<Timeline>, Pairing)>,
    /// The findings before the reload, until those after it are known.
    pub(super) findings: Option<Vec<String>>,
}

impl App {
    pub(super) fn remember_build(&mut self) {
        self.baseline.is_rebuild = true;
        if self.loaded.done && self.incoming.is_none() && !self.loaded.is_broken() {
            self.baseline.findings = self.finding_names();
            if self.start.other.is_none() {
                self.baseline.loaded = Some(self.loaded.clone());
            }
        }
    }

    pub(super) fn forget_build(&mut self) {
        if self.start.other.is_none() {
            self.baseline = Baseline::default();
            self.left = if self.left == Left::Baseline { Left::Previous } else { self.left };
        }
    }

    pub(super) fn other_snapshot(&mut self, loaded: Loaded) {
        match &loaded.error {
            Some(error) if self.baseline.loaded.is_none() => {
                self.effects.push(Effect::Quit(Some(format!("the other run: {error}"))))
            }
            Some(error) => self.say(Tone::Error, format!("the other run: {error}")),
            None if loaded.done => {
                loaded.run.all_diagnostics().take(1).filter(|_| loaded.info.failed).for_each(|diagnostic| {
                    self.say(Tone::Error, format!("the other run fails: {}", diagnostic.message))
                });
                self.baseline.loaded = Some(loaded);
                self.pair_with_baseline();
            }
            None => {}
        }
    }

    pub fn pairing(&self) -> Option<&Pairing> {
        let (own, _, pairing) = self.baseline.paired.as_ref()?;
        self.timeline().is_some_and(|timeline| Arc::ptr_eq(own, timeline)).then_some(pairing)
    }

    pub(super) fn baseline_stage(&self) -> Option<(Arc<Timeline>, usize)> {
        let (own, theirs, pairing) = self.baseline.paired.as_ref().filter(|paired| paired.0.name == self.function)?;
        Some((theirs.clone(), *pairing.other.get(own.find_stage(&self.timeline()?.stages[self.stage].label())?)?))
    }

    pub(super) fn pair_with_baseline(&mut self) {
        let Some(baseline) = self.baseline.loaded.as_ref().filter(|_| self.loaded.done && self.incoming.is_none())
        else {
            return;
        };
        let strictness = report::strictness(&self.loaded.info, &baseline.info);
        // A comparison opens at the first function that differs.
        let searches = self.opening && self.start.other.is_some() && self.start.request.focus.is_none();
        let own = self.timeline().into_iter().chain(self.loaded.run.functions.iter().filter(|_| searches));
        let pairs: Vec<_> =
            own.filter_map(|own| Some((own.clone(), baseline.run.function(&own.name)?.clone()))).collect();
        self.work(Queue::Query, "pairing", move |reviewer, _| {
            let mut all =
                pairs.into_iter().map(|(own, theirs)| (reviewer.model.pairing(&own, &theirs, strictness), own, theirs));
            let first = all.next();
            let found = if first.as_ref().is_some_and(|first| first.0.parting.is_some()) {
                first
            } else {
                all.find(|pair| pair.0.parting.is_some()).or(first)
            };
            move |app: &mut App| app.paired(found.map(|(pairing, own, theirs)| (own, theirs, pairing)))
        });
    }

    fn paired(&mut self, paired: Option<(Arc<Timeline>, Arc<Timeline>, Pairing)>) {
        self.baseline.paired = paired;
        let parting =
            self.baseline.paired.as_ref().and_then(|(own, _, pairing)| Some((own.name.clone(), pairing.parting?.this)));
        if self.opening && self.start.other.is_some() {
            self.left = Left::Baseline;
            match parting.filter(|_| self.start.pass.is_none()) {
                Some((function, stage)) => {
                    self.opening = false;
                    self.go_to_function(&function);
                    self.stage = stage;
                    self.show(Landing::FirstChange);
                }
                None if self.start.pass.is_none() => self.say(Tone::Good, "no difference between the two runs"),
                None => {}
            }
        }
        self.refresh();
    }

    pub(super) fn toggle_baseline(&mut self) {
        let Some(pairing) = self.pairing().filter(|_| self.left != Left::Baseline) else {
            if std::mem::replace(&mut self.left, Left::Previous) != Left::Baseline {
                self.say(
                    Tone::Dim,
                    "there is no other run of this function yet; save the file or rebuild llc to get one",
                );
            }
            return;
        };
        let (differs_here, parting) = (pairing.differs[self.stage], pairing.parting);
        self.left = Left::Baseline;
        match parting {
            Some(parting) => {
                self.stage = if differs_here { self.stage } else { parting.this };
                self.show(Landing::FirstChange);
            }
            None => self.say(Tone::Good, "every pass gives the same as in the other run"),
        }
    }
}
