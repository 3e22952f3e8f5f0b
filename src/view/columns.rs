//! The widths of the gutter's columns. They follow from all of a scene, so that they hold while the cursor moves.

use super::{ExecExtent, Pane};
use crate::analysis::Analysed;
use crate::target::RegisterFile;

/// For a finding or the cursor, and for the change.
const SIGNS_WIDTH: usize = 2;
/// Room for `│³▼│⁴`.
const NARROW_STRIP: usize = 6;
/// Up to this many lanes, a strip is not worth compressing while there is room.
const USUAL_STRIP: usize = 8;
/// Room for `│●·¹⁷█·¹²`, as a tuple needs that is filled lane by lane.
const STRIP_FOR_TUPLES: usize = 9;
/// Room for `0x…89abcdef` and a mark, and for all 64 bits and a mark.
const NARROW_VALUES: usize = 12;
const WIDE_VALUES: usize = 19;

/// How many lanes the registers of a stage have.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaneExtent {
    widest: usize,
    /// Of those that some instruction names a part of. The others have few runs of lanes, however wide they are.
    widest_with_index: usize,
}

impl LaneExtent {
    pub fn of(stage: &Analysed) -> Self {
        let function = &*stage.function;
        let mut extent = Self { widest: 1, widest_with_index: 0 };
        for operand in function.instrs().flat_map(|instr| instr.regs()) {
            // The def of a virtual register tells its width, and uses are many more.
            if operand.is_implicit() || operand.reg.is_virtual() && !operand.is_def() && !operand.has_index() {
                continue;
            }
            let lanes = function.strip_part(operand).map_or(0, |part| part.lane_count().into());
            extent = extent.max(Self { widest: lanes, widest_with_index: if operand.has_index() { lanes } else { 0 } });
        }
        extent
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            widest: self.widest.max(other.widest),
            widest_with_index: self.widest_with_index.max(other.widest_with_index),
        }
    }

    fn full_width(self) -> usize {
        self.widest.min(USUAL_STRIP).max(self.widest_with_index)
    }

    fn compressed_width(self) -> usize {
        self.widest.min(if self.widest_with_index > USUAL_STRIP { STRIP_FOR_TUPLES } else { NARROW_STRIP })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PressureColumn {
    pub file: &'static RegisterFile,
    pub digits: usize,
}

/// What the user has asked of the gutter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GutterWishes {
    /// `None` leaves it to the room that there is.
    pub pressure: Option<bool>,
    /// The number of lanes of each pin.
    pub pins: Vec<usize>,
    pub values: bool,
}

/// What the stages of a scene have to show in the gutter.
#[derive(Clone, Debug, Default)]
pub struct GutterContent {
    pub longest_blamed_pass: usize,
    pub exec: ExecExtent,
    pub pressure: Vec<PressureColumn>,
    pub has_waits: bool,
    pub lanes: LaneExtent,
    pub branch_columns: usize,
}

/// Each width is without the space that follows the column. At 0, the column is left out.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// In the right pane only.
    pub blame: usize,
    pub rails: usize,
    pub mask: usize,
    pub dependence: usize,
    pub waits: usize,
    pub pressure: Vec<PressureColumn>,
    pub lanes: usize,
    pub pins: Vec<usize>,
    pub branches: usize,
    /// With the mark for a difference.
    pub values: usize,
}

impl Columns {
    /// All that there is to show in a pane of this width. A column that is blank or constant is left out even so.
    pub(super) fn roomy(content: &GutterContent, wishes: &GutterWishes, pane_width: usize) -> Self {
        const LEAST_PANE_WIDTH_FOR_PRESSURE: usize = 100;
        const MOST_RAILS: usize = 8;
        const MOST_SHORT_MASK: usize = 18;
        let exec = &content.exec;
        let mask = if exec.is_entry_throughout() {
            0
        } else if exec.whole_label <= pane_width / 5 {
            exec.whole_label
        } else {
            exec.short_label.min(MOST_SHORT_MASK)
        };
        let shows_pressure = wishes.pressure.unwrap_or(pane_width >= LEAST_PANE_WIDTH_FOR_PRESSURE);
        Self {
            blame: content.longest_blamed_pass.min(pane_width / 3),
            rails: exec.rails.min(MOST_RAILS),
            mask,
            dependence: usize::from(exec.dependence_varies()),
            waits: usize::from(content.has_waits),
            pressure: if shows_pressure { content.pressure.clone() } else { Vec::new() },
            lanes: content.lanes.full_width(),
            // IR has no lanes.
            pins: if content.lanes.widest > 0 { wishes.pins.clone() } else { Vec::new() },
            branches: content.branch_columns,
            values: if wishes.values && content.lanes.widest > 0 { WIDE_VALUES } else { 0 },
        }
    }

    /// The rails show the outer terms of a mask, and the inspector has the pressure.
    pub(super) fn without_extras(mut self, content: &GutterContent, wishes: &GutterWishes) -> Self {
        self.mask = self.mask.min(content.exec.short_label);
        if wishes.pressure.is_none() {
            self.pressure.clear();
        }
        self
    }

    pub(super) fn with_compressed_lanes(mut self, content: &GutterContent) -> Self {
        self.lanes = content.lanes.compressed_width();
        for pin in &mut self.pins {
            *pin = STRIP_FOR_TUPLES.min(*pin);
        }
        self.values = self.values.min(NARROW_VALUES);
        self
    }

    pub(super) fn squeezed(mut self) -> Self {
        self.blame = self.blame.min(16);
        self.rails = self.rails.min(4);
        self.mask = self.mask.min("&~s[10:11]".len());
        self.branches = self.branches.min(1);
        self
    }

    /// For a terminal so small that the gutter would leave the code no room at all.
    pub(super) fn within(mut self, most_width: usize) -> Self {
        let sacrifices: [fn(&mut Self); 9] = [
            |columns| columns.pressure.clear(),
            |columns| columns.values = columns.values.min(NARROW_VALUES),
            |columns| columns.branches = 0,
            |columns| columns.waits = 0,
            |columns| columns.lanes = 0,
            |columns| columns.mask = 0,
            |columns| columns.blame = 0,
            |columns| columns.pins.clear(),
            |columns| columns.values = 0,
        ];
        for sacrifice in sacrifices {
            if self.width(Pane::Right) > most_width {
                sacrifice(&mut self);
            }
        }
        self
    }

    /// Of all that stands before the code.
    pub fn width(&self, pane: Pane) -> usize {
        let mut spaced = vec![self.rails, self.mask, self.dependence, self.waits, self.lanes, self.values];
        spaced.extend(self.pressure.iter().map(|column| column.digits));
        spaced.extend(&self.pins);
        if pane == Pane::Right {
            spaced.push(self.blame);
        }
        spaced.retain(|&width| width > 0);
        spaced.iter().sum::<usize>() + spaced.len() + self.branches + SIGNS_WIDTH
    }
}
