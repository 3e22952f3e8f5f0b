//! Pinned values, which are followed through the whole pipeline, and their lane chart.

use std::sync::Arc;

use super::overlay::{Question, Text};
use super::scene::Anchor;
use super::{App, Queue, Side, Tone};
use crate::analysis::Cell;
use crate::model::{Holder, Query, Trail};
use crate::target::RegRange;
use crate::trace::Timeline;
use crate::view::glyphs;

/// The themes have this many colours for pins.
const MOST_PINS: usize = 4;

pub struct Pin {
    pub name: String,
    pub colour: usize,
    anchor: Anchor,
    range: RegRange,
    trail: Option<(Arc<Timeline>, Trail)>,
}

impl Pin {
    /// Where the value is on one side of the scene.
    pub fn holders(&self, side: &Side) -> Vec<Holder> {
        let is_same = |timeline: &Timeline, stage: usize| {
            timeline.stages.get(stage).is_some_and(|stage| stage.key == side.stage().key)
        };
        match &self.trail {
            Some((timeline, trail)) if is_same(timeline, side.at) => trail[side.at].clone(),
            _ if is_same(&self.anchor.timeline, self.anchor.place.stage) => {
                vec![Holder { range: self.range, pinned: 0 }]
            }
            _ => Vec::new(),
        }
    }

    /// The state of each pinned lane at a line, in whichever register holds it there.
    pub fn cells(&self, side: &Side, holders: &[Holder], line: usize) -> Vec<Cell> {
        let rank = |cell: Cell| {
            [
                Cell::Undefined,
                Cell::Dead,
                Cell::Live,
                Cell::LastRead,
                Cell::Read,
                Cell::ReadUndefined,
                Cell::WrittenDead,
                Cell::Written,
            ]
            .iter()
            .position(|&other| other == cell)
        };
        let mut cells = vec![Cell::Undefined; self.range.lane_count().into()];
        for holder in holders {
            let own = side.cells(line, holder.range);
            cells
                .iter_mut()
                .skip(holder.pinned.into())
                .zip(own)
                .for_each(|(cell, own)| *cell = std::cmp::max_by_key(*cell, own, |&cell| rank(cell)));
        }
        cells
    }

    pub fn lane_count(&self) -> usize {
        self.range.lane_count().into()
    }
}

impl Side {
    /// The lane strip of a register at any line. Between instructions it shows what is live there.
    pub fn cells(&self, line: usize, range: RegRange) -> Vec<Cell> {
        let Some(stage) = &self.analysed else { return Vec::new() };
        let function = &*stage.function;
        let passing = |live: bool| if live { Cell::Live } else { Cell::Undefined };
        match (function.instr_on_line(line), function.block_on_line(line)) {
            (Some(at), _) => stage.cells(at, range).into_vec(),
            (None, Some(block)) => match function.instrs_of(block).take_while(|&at| function.line_of(at) < line).last()
            {
                Some(at) => (0..range.lane_count())
                    .map(|n| range.lane(n))
                    .map(|(reg, lanes)| passing(stage.liveness().live_after(function, at, reg).overlaps(lanes)))
                    .collect(),
                None => stage.live_on_entry(block, range).map(passing).collect(),
            },
            (None, None) => Vec::new(),
        }
    }
}

impl App {
    pub(super) fn toggle_pin(&mut self) {
        let Some((range, name)) = self.cursor_range() else {
            return self.say(Tone::Dim, "the cursor is on no register that mirdbg follows");
        };
        let holds = |pin: &Pin| {
            self.cursor_side().is_some_and(|side| pin.holders(side).iter().any(|holder| holder.range == range))
        };
        match (self.pins.iter().position(holds), self.here()) {
            (Some(at), _) => _ = self.pins.remove(at),
            (None, Some(anchor)) => self.pin(anchor, range, name),
            (None, None) => {}
        }
    }

    pub(super) fn ask_pin(&mut self) {
        self.ask(Question::Pin, self.cursor_range().map(|found| found.1).unwrap_or_default());
    }

    pub(super) fn pin_named(&mut self, name: &str) {
        let found = Query::parse(name).ok().zip(self.cursor_side()).and_then(|(query, side)| {
            let function = &*side.analysed.as_ref()?.function;
            let references = query.references(side.stage(), Some(function));
            let nearest = references.iter().min_by_key(|reference| reference.line.abs_diff(self.cursor.line))?;
            Some((nearest.line, query.range(function)?))
        });
        match found.zip(self.here()) {
            Some(((line, range), mut anchor)) => {
                anchor.place.line = line;
                self.pin(anchor, range, name.into());
            }
            None => self.say(Tone::Warning, format!("no instruction of this stage names the register `{name}`")),
        }
    }

    fn pin(&mut self, anchor: Anchor, range: RegRange, name: String) {
        if self.pins.len() == MOST_PINS {
            self.pins.remove(0);
        }
        let colour = (0..MOST_PINS).find(|colour| self.pins.iter().all(|pin| pin.colour != *colour)).unwrap_or(0);
        self.pins.push(Pin { name, colour, anchor, range, trail: None });
        self.retrace_pins();
    }

    pub(super) fn retrace_pins(&mut self) {
        let Some(timeline) = self.timeline().filter(|_| !self.pins.is_empty()).cloned() else { return };
        let is_stale = |pin: &&Pin| pin.trail.as_ref().is_none_or(|(traced, _)| !Arc::ptr_eq(traced, &timeline));
        let pins: Vec<_> =
            self.pins.iter().filter(is_stale).map(|pin| (pin.colour, pin.anchor.clone(), pin.range)).collect();
        self.work(Queue::Query, "pins", move |reviewer, _| {
            let trace = |(colour, anchor, range): (usize, Anchor, RegRange)| {
                let place = anchor.within(&reviewer.model, &timeline, 0);
                let now = reviewer.model.renamed_range(
                    &anchor.timeline.stages[anchor.place.stage],
                    anchor.place.line,
                    &timeline.stages[place.stage],
                    place.line,
                    range,
                );
                (colour, range, reviewer.model.trail(&timeline, place, now))
            };
            let trails: Vec<_> = pins.into_iter().map(trace).collect();
            move |app: &mut App| {
                for (colour, range, trail) in trails {
                    app.pins
                        .iter_mut()
                        .filter(|pin| (pin.colour, pin.range) == (colour, range))
                        .take(1)
                        .for_each(|pin| pin.trail = Some((timeline.clone(), trail.clone())));
                }
            }
        });
    }

    /// Lanes across, and down the instructions that touch them. Without pins, for the register under the cursor.
    pub(super) fn chart(&mut self) {
        let Some((side, stage)) = self.cursor_side().and_then(|side| Some((side, side.analysed.as_ref()?))) else {
            return;
        };
        let function = &*stage.function;
        let whole = self.cursor_register().and_then(|(_, _, reg)| function.strip_range(reg)).zip(self.here());
        let own = whole.map(|(range, anchor)| Pin { name: range.short_name(), colour: 0, anchor, range, trail: None });
        let pins: Vec<(&Pin, Vec<Holder>)> = if self.pins.is_empty() { own.as_slice() } else { &self.pins }
            .iter()
            .map(|pin| (pin, pin.holders(side)))
            .collect();
        let regs = pins.iter().flat_map(|pin| &pin.1).flat_map(|holder| holder.range.parts()).map(|part| part.0);
        let lines: std::collections::BTreeSet<usize> = regs
            .flat_map(|reg| stage.liveness().instrs_touching(function, reg))
            .map(|at| function.line_of(at))
            .collect();
        let row = |cell: &dyn Fn(&Pin, &[Holder]) -> String| {
            pins.iter().fold(Text::default(), |text, (pin, holders)| {
                text.and(
                    Tone::Pin(pin.colour),
                    format!("{:1$}  ", cell(pin, holders), pin.lane_count().max(pin.name.len())),
                )
            })
        };
        let digits = |digit: fn(usize) -> char| {
            row(&|pin, _| (usize::from(pin.range.lanes.first_lane())..).take(pin.lane_count()).map(digit).collect())
        };
        let tens = digits(|lane| if lane % 10 == 0 && lane > 0 { (b'0' + (lane / 10) as u8) as char } else { ' ' });
        let heads = [
            Some(row(&|pin, _| pin.name.clone())),
            pins.iter().any(|pin| pin.0.lane_count() > 10).then_some(tens),
            Some(digits(|lane| (b'0' + (lane % 10) as u8) as char)),
        ];
        let touches = |&line: &usize| {
            pins.iter().any(|(pin, holders)| {
                pin.cells(side, holders, line)
                    .iter()
                    .any(|cell| !matches!(cell, Cell::Live | Cell::Dead | Cell::Undefined))
            })
        };
        let lines: Vec<usize> = lines.into_iter().filter(touches).collect();
        let items: Vec<_> = lines
            .iter()
            .map(|&line| {
                side.item(
                    self.cursor.pane,
                    line,
                    row(&|pin, holders| pin.cells(side, holders, line).into_iter().map(glyphs::cell).collect()),
                )
            })
            .collect();
        match items.is_empty() {
            true => {
                self.say(Tone::Dim, "there is nothing to chart: put the cursor on a register, or pin one with {pin}")
            }
            false => self.pick_under(
                "lane chart",
                heads.into_iter().flatten().collect(),
                items,
                lines.iter().rposition(|&line| line <= self.cursor.line).unwrap_or(0),
            ),
        }
    }
}
