//! Makes a lane strip fit its column, by writing each run of lanes that are alike as one cell and a count.
//!
//! ```text
//! ●│││││││││││││││││█             32 lanes, of which the last 13 are undefined
//! ●│¹⁷█
//! ```

use crate::analysis::Cell;

use super::glyphs;

/// A blank could not carry a count.
const UNDEFINED_IN_A_RUN: char = '_';
const LEAST_COUNTED_RUN: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StripPiece {
    /// `None` for the sign that lanes are left out.
    pub cell: Option<Cell>,
    pub text: String,
}

impl StripPiece {
    fn of_run(run: &[Cell]) -> Self {
        let glyph = if run[0] == Cell::Undefined { UNDEFINED_IN_A_RUN } else { glyphs::cell(run[0]) };
        let text = if run.len() < LEAST_COUNTED_RUN {
            glyph.to_string().repeat(run.len())
        } else {
            format!("{glyph}{}", glyphs::raised(run.len()))
        };
        Self { cell: Some(run[0]), text }
    }

    fn ellipsis() -> Self {
        Self { cell: None, text: "…".into() }
    }

    fn is_access(&self) -> bool {
        !matches!(self.cell, None | Some(Cell::Live | Cell::Dead | Cell::Undefined))
    }
}

/// No wider than `width`, which is at least 4 wherever a register may have more lanes than that.
pub fn lane_strip(cells: &[Cell], width: usize) -> Vec<StripPiece> {
    let defined_count = cells.iter().rposition(|&cell| cell != Cell::Undefined).map_or(0, |last| last + 1);
    let cells = &cells[..defined_count];
    if cells.len() <= width {
        return cells.iter().map(|&cell| StripPiece { cell: Some(cell), text: glyphs::cell(cell).into() }).collect();
    }
    let mut pieces: Vec<StripPiece> = cells.chunk_by(|own, next| own == next).map(StripPiece::of_run).collect();
    // Where even the runs are too many, the ends go, and what the instruction itself does stays longest.
    let mut is_cut_at_start = false;
    let mut is_cut_at_end = false;
    while !pieces.is_empty() && strip_width(&pieces) + usize::from(is_cut_at_start) + usize::from(is_cut_at_end) > width
    {
        let ends_in_access = pieces.last().is_some_and(StripPiece::is_access);
        if ends_in_access && !pieces[0].is_access() {
            pieces.remove(0);
            is_cut_at_start = true;
        } else {
            pieces.pop();
            is_cut_at_end = true;
        }
    }
    if is_cut_at_start && !pieces.is_empty() {
        pieces.insert(0, StripPiece::ellipsis());
    }
    if is_cut_at_end {
        pieces.push(StripPiece::ellipsis());
    }
    pieces
}

fn strip_width(pieces: &[StripPiece]) -> usize {
    pieces.iter().map(|piece| piece.text.chars().count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strip(lanes: &str, width: usize) -> String {
        let cell =
            |glyph| glyphs::CELLS.iter().map(|&(cell, _)| cell).find(|&cell| glyphs::cell(cell) == glyph).unwrap();
        lane_strip(&lanes.chars().map(cell).collect::<Vec<_>>(), width).into_iter().map(|piece| piece.text).collect()
    }

    #[test]
    fn runs_are_counted_only_where_the_lanes_do_not_fit() {
        assert_eq!(strip("● █         ", 4), "● █");
        assert_eq!(strip("●│││││││││││█   ", 8), "●│¹¹█");
        assert_eq!(strip("││       █", 8), "││_⁷█");
    }

    #[test]
    fn what_the_instruction_does_outlasts_the_rest() {
        assert_eq!(strip("│·│·│·│·█·│·│", 6), "…·│·█…");
    }
}
