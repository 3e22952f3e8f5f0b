//! Chooses the layout of a scene from its content: the gutter's columns, how brief the lines are, and one pane or two.
//!
//! The code is why the user came, so the rest gives way to it, in this order:
//!
//! 1. columns that are blank or constant, always;
//! 2. pressure, and the outer terms of a mask;
//! 3. runs of lanes that are alike;
//! 4. classes, and then the operands that did not change;
//! 5. the second pane.
//!
//! What still does not fit is wrapped. So the choice may rest on a sample of the lines, and nothing is lost by it.

use super::wrap::least_wrapping_width;
use super::{Brevity, CodeText, Columns, GutterContent, GutterWishes, Importance, Pane};

const BORDERS: usize = 2;
const LEAST_WIDTH_FOR_TWO_PANES: usize = 100;
/// Less than this says too little of a line, even if its opcode and its change are there.
const LEAST_READABLE_WIDTH: usize = 40;
/// One pane may take from the other until that has only this much of the width.
const LEAST_PERCENT_OF_A_PANE: usize = 40;
/// One call with 30 operands should wrap, and not cost all other lines their layout.
const PERCENT_OF_CHANGES_THAT_FIT: usize = 95;
const PERCENT_OF_CONTEXT_THAT_FITS: usize = 90;

/// What the code has of the screen. Unlike the viewport's height, it does not vary with the banner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// With the borders.
    pub width: usize,
    pub rows: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LayoutWishes {
    pub exact: bool,
    /// `None` leaves it to the content.
    pub unified: Option<bool>,
    pub gutter: GutterWishes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftSide {
    Absent,
    /// Its lines have nothing to do with those beside them, as IR has with the code that was selected from it.
    Unaligned,
    Aligned,
}

/// The room that one line would take.
pub struct Demand {
    pane: Pane,
    is_context: bool,
    usual: usize,
    brief: usize,
    least: usize,
    /// In a narrower pane it would be in pieces even when it is wrapped.
    least_wrapped: usize,
}

impl Demand {
    pub fn of(text: &CodeText, pane: Pane, wishes: &LayoutWishes) -> Self {
        let [usual_brevity, utmost_brevity] = wishes.brevities();
        let [usual, _] = text.widths(usual_brevity);
        let [brief, mut least] = text.widths(utmost_brevity);
        let is_context = text.importance == Importance::Context;
        if is_context && wishes.exact {
            least = 0;
        }
        let least_wrapped = least_wrapping_width(&text.whole(utmost_brevity)).max(least * 2 / 3);
        Self { pane, is_context, usual, brief, least: least.max(brief.min(LEAST_READABLE_WIDTH)), least_wrapped }
    }
}

impl LayoutWishes {
    fn brevities(&self) -> [Brevity; 2] {
        if self.exact { [Brevity::Exact; 2] } else { [Brevity::Folded, Brevity::Brief] }
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub room: Room,
    pub columns: Columns,
    pub brevity: Brevity,
    /// With its borders. `None` if there is one pane.
    pub left_width: Option<usize>,
    /// Whether there would be one pane if the user had not said.
    pub is_unified_by_content: bool,
}

/// One way to set the lines, and which of their widths it must have room for.
struct Candidate {
    columns: Columns,
    brevity: Brevity,
    width_of: fn(&Demand) -> usize,
}

impl Layout {
    /// One pane without a gutter.
    pub fn bare(room: Room) -> Self {
        let columns = Columns::default();
        Self { room, columns, brevity: Brevity::Exact, left_width: None, is_unified_by_content: true }
    }

    pub fn choose(
        room: Room,
        wishes: &LayoutWishes,
        content: &GutterContent,
        demands: Vec<Demand>,
        left: LeftSide,
    ) -> Self {
        let demands = &without_hopeless(demands, room);
        let for_two = candidates(content, wishes, (room.width / 2).saturating_sub(BORDERS));
        let fitting = for_two.iter().find_map(|candidate| Some((candidate, candidate.left_width(room, demands)?)));
        let is_unified_by_content =
            left != LeftSide::Aligned || room.width < LEAST_WIDTH_FOR_TWO_PANES || fitting.is_none();
        let layout = |candidate: &Candidate, left_width: Option<usize>| {
            let narrowest = left_width.map_or(room.width, |left| left.min(room.width - left));
            let columns = candidate.columns.clone().within(narrowest * 2 / 3);
            Self { room, columns, brevity: candidate.brevity, left_width, is_unified_by_content }
        };
        if left != LeftSide::Absent && !wishes.unified.unwrap_or(is_unified_by_content) {
            let (candidate, left_width) = fitting.unwrap_or((&for_two[for_two.len() - 1], room.width / 2));
            return layout(candidate, Some(left_width));
        }
        let for_one = candidates(content, wishes, room.width.saturating_sub(BORDERS));
        let fitting = for_one
            .iter()
            .find(|candidate| candidate.pane_width(None, demands, PERCENT_OF_CHANGES_THAT_FIT) <= room.width);
        layout(fitting.unwrap_or(&for_one[for_one.len() - 1]), None)
    }

    /// With its borders. In one pane, the lines of both sides stand in the right one.
    pub fn pane_width(&self, pane: Pane) -> usize {
        match (self.left_width, pane) {
            (None, _) => self.room.width,
            (Some(left), Pane::Left) => left,
            (Some(left), Pane::Right) => self.room.width - left,
        }
    }

    pub fn code_width(&self, pane: Pane) -> usize {
        let gutter = self.columns.width(if self.left_width.is_none() { Pane::Right } else { pane });
        self.pane_width(pane).saturating_sub(BORDERS + gutter).max(1)
    }
}

/// A few lines that are far too long for any layout, such as returns of many registers, have no say in it.
fn without_hopeless(mut demands: Vec<Demand>, room: Room) -> Vec<Demand> {
    let is_hopeless = |demand: &Demand| demand.brief > room.width * 5 / 4;
    if demands.iter().filter(|demand| is_hopeless(demand)).count() <= demands.len() / 4 {
        // One whose change needs little room still asks for that much.
        for demand in demands.iter_mut().filter(|demand| is_hopeless(demand)) {
            demand.least = if demand.least > room.width { 0 } else { demand.least };
            demand.least_wrapped = 0;
            demand.usual = demand.least;
            demand.brief = demand.least;
        }
    }
    demands
}

/// From the one that shows most.
fn candidates(content: &GutterContent, wishes: &LayoutWishes, pane_width: usize) -> [Candidate; 6] {
    let [usual, brief] = wishes.brevities();
    let roomy = Columns::roomy(content, &wishes.gutter, pane_width);
    let plain = roomy.clone().without_extras(content, &wishes.gutter);
    let compressed = plain.clone().with_compressed_lanes(content);
    [
        Candidate { columns: roomy, brevity: usual, width_of: |demand| demand.usual },
        Candidate { columns: plain, brevity: usual, width_of: |demand| demand.usual },
        Candidate { columns: compressed.clone(), brevity: usual, width_of: |demand| demand.usual },
        Candidate { columns: compressed.clone(), brevity: brief, width_of: |demand| demand.brief },
        Candidate { columns: compressed.clone(), brevity: brief, width_of: |demand| demand.least },
        Candidate { columns: compressed.squeezed(), brevity: brief, width_of: |demand| demand.least },
    ]
}

impl Candidate {
    /// What a pane needs, with its borders. `None` stands for one pane that holds both sides.
    fn pane_width(&self, pane: Option<Pane>, demands: &[Demand], percent_of_changes: usize) -> usize {
        let mut changes = Vec::new();
        let mut context = Vec::new();
        let mut code = 0;
        for demand in demands.iter().filter(|demand| pane.is_none_or(|pane| pane == demand.pane)) {
            if demand.is_context {
                context.push((self.width_of)(demand));
            } else {
                changes.push((self.width_of)(demand));
                code = code.max(demand.least_wrapped);
            }
        }
        code = code.max(percentile(changes, percent_of_changes));
        code = code.max(percentile(context, PERCENT_OF_CONTEXT_THAT_FITS));
        BORDERS + self.columns.width(pane.unwrap_or(Pane::Right)) + code
    }

    /// As near to half of the room as lets both panes fit. `None` if they cannot.
    fn left_width(&self, room: Room, demands: &[Demand]) -> Option<usize> {
        let least = room.width * LEAST_PERCENT_OF_A_PANE / 100;
        for percent in [100, PERCENT_OF_CHANGES_THAT_FIT] {
            let left = self.pane_width(Some(Pane::Left), demands, percent).max(least);
            let right = self.pane_width(Some(Pane::Right), demands, percent).max(least);
            if left + right <= room.width {
                return Some((room.width / 2).clamp(left, room.width - right));
            }
        }
        None
    }
}

/// The least width that this share of the lines has room in.
pub fn percentile(mut widths: Vec<usize>, percent: usize) -> usize {
    widths.sort_unstable();
    match (widths.len() * percent).div_ceil(100) {
        0 => 0,
        count => widths[count - 1],
    }
}
