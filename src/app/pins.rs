//! Pinned values, which are followed through the whole pipeline.

use std::sync::Arc;

use super::{Job, Message, Queue, Side};
use crate::model::{Anchor, HeldValue, Trail};
use crate::target::RegPart;
use crate::trace::Timeline;

/// The themes have this many colours for pins.
const MOST_PINS: usize = 4;

struct Pin {
    name: String,
    colour: usize,
    anchor: Anchor,
    part: RegPart,
    /// With the timeline that it leads through.
    trail: Option<(Arc<Timeline>, Trail)>,
}

impl Pin {
    fn value_on(&self, side: &Side) -> HeldValue {
        let mut value = HeldValue::in_register(self.part);
        if let Some((timeline, trail)) = &self.trail
            && side.is_stage_of(timeline)
        {
            let there = &trail[side.marked_at()];
            value.holders = there.holders.clone();
            value.tenancy = there.tenancy.clone();
        } else if self.anchor.stage().key != side.timeline.stages[side.marked_at()].key {
            // Until the trail comes, the value is known only where it was pinned.
            value.holders.clear();
        }
        value
    }

    fn is_traced_through(&self, timeline: &Arc<Timeline>) -> bool {
        self.trail.as_ref().is_some_and(|(traced, _)| Arc::ptr_eq(traced, timeline))
    }
}

/// A pin as it stands on one side of the scene.
pub struct ShownPin {
    pub name: String,
    pub colour: usize,
    /// As it was pinned.
    pub part: RegPart,
    pub value: HeldValue,
}

pub struct TracedPins {
    timeline: Arc<Timeline>,
    trails: Vec<TracedPin>,
}

/// Pins come and go while they are traced, so a trail finds its pin by colour and part.
struct TracedPin {
    colour: usize,
    part: RegPart,
    trail: Trail,
}

/// The oldest first.
#[derive(Default)]
pub struct Pins(Vec<Pin>);

impl Pins {
    pub fn shown_on(&self, side: &Side) -> Vec<ShownPin> {
        let show = |pin: &Pin| ShownPin {
            name: pin.name.clone(),
            colour: pin.colour,
            part: pin.part,
            value: pin.value_on(side),
        };
        self.0.iter().map(show).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn lane_counts(&self) -> Vec<usize> {
        self.0.iter().map(|pin| pin.part.lane_count().into()).collect()
    }

    /// The oldest gives way when the colours run out.
    pub(super) fn add(&mut self, name: String, anchor: Anchor, part: RegPart) {
        if self.0.len() == MOST_PINS {
            self.0.remove(0);
        }
        let is_free = |colour: usize| self.0.iter().all(|pin| pin.colour != colour);
        let colour = (0..MOST_PINS).find(|&colour| is_free(colour)).unwrap_or(0);
        self.0.push(Pin { name, colour, anchor, part, trail: None });
    }

    /// Removes the pin whose value is in `part` on this side, and says whether there was one.
    pub(super) fn remove_held_by(&mut self, side: &Side, part: RegPart) -> bool {
        let Some(position) = self.0.iter().position(|pin| pin.value_on(side).is_held_by(part)) else { return false };
        self.0.remove(position);
        true
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Follows those pins through `timeline` that are new, or were traced through an earlier run.
    pub(super) fn trace(&self, timeline: &Arc<Timeline>) -> Option<Job> {
        let mut untraced = Vec::new();
        for pin in &self.0 {
            // A reload may show another function for a while, in which the value does not exist.
            if pin.anchor.timeline.name == timeline.name && !pin.is_traced_through(timeline) {
                let traced = TracedPin { colour: pin.colour, part: pin.part, trail: Trail::new() };
                untraced.push((pin.anchor.clone(), traced));
            }
        }
        if untraced.is_empty() {
            return None;
        }
        let timeline = timeline.clone();
        Some(Job::new(Queue::Query, "pins", move |reviewer, _| {
            let mut trails = Vec::new();
            for (anchor, mut traced) in untraced {
                traced.trail = anchor.trail_in(&reviewer.model, &timeline, traced.part);
                trails.push(traced);
            }
            Message::PinsTraced(TracedPins { timeline, trails })
        }))
    }

    pub(super) fn receive(&mut self, traced: TracedPins) {
        for TracedPin { colour, part, trail } in traced.trails {
            if let Some(pin) = self.0.iter_mut().find(|pin| pin.colour == colour && pin.part == part) {
                pin.trail = Some((traced.timeline.clone(), trail));
            }
        }
    }
}
