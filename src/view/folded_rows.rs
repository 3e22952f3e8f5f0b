//! The long runs of rows that each stand as one line, until the user opens them.

use std::ops::Range;

use super::RowIdx;

/// Rows that stay in view on either side of a change.
const CONTEXT: usize = 3;
/// Where the screen would otherwise be left half empty.
const WIDE_CONTEXT: usize = 8;
/// A shorter run would save too little to be worth a key.
const LEAST_FOLDED: usize = 4;
/// Assigning registers is the allocator's work, so a screenful of it stays in view at either end.
const ASSIGNMENT_CONTEXT: usize = 24;

/// Why a row may be folded away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quiet {
    Unchanged,
    Renumbered,
    /// Physical registers took the place of virtual ones, and nothing else changed but flags.
    Assigned,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub rows: Range<RowIdx>,
    /// The most that happened to any of its rows.
    pub quiet: Quiet,
}

impl Fold {
    pub fn row_count(&self) -> usize {
        self.rows.end.index() - self.rows.start.index()
    }
}

/// In order.
#[derive(Clone, Debug, Default)]
pub struct FoldedRows(Vec<Fold>);

impl FoldedRows {
    /// `rows` has `None` for each row that must be seen.
    pub fn new(rows: &[Option<Quiet>], screen_rows: usize) -> Self {
        let wide = Self::with_context(rows, WIDE_CONTEXT);
        let saved: usize = wide.0.iter().map(|fold| fold.row_count() - 1).sum();
        if rows.len() - saved <= screen_rows { wide } else { Self::with_context(rows, CONTEXT) }
    }

    fn with_context(rows: &[Option<Quiet>], context: usize) -> Self {
        let mut folds = Vec::new();
        let mut start = 0;
        for run in rows.chunk_by(|own, next| own.is_some() == next.is_some()) {
            let end = start + run.len();
            if run[0].is_some() {
                fold_run(rows, start..end, context, &mut folds);
            }
            start = end;
        }
        Self(folds)
    }

    pub fn all(&self) -> &[Fold] {
        &self.0
    }

    pub fn around(&self, row: RowIdx) -> Option<&Fold> {
        let fold = self.0.get(self.0.partition_point(|fold| fold.rows.end <= row))?;
        if fold.rows.start <= row { Some(fold) } else { None }
    }

    /// Opens a row, with some context.
    pub fn open_around(&mut self, row: RowIdx) {
        if self.around(row).is_some() {
            self.open(RowIdx::new(row.index().saturating_sub(CONTEXT))..row + CONTEXT + 1);
        }
    }

    pub fn open(&mut self, opened: Range<RowIdx>) {
        for fold in std::mem::take(&mut self.0) {
            let above = fold.rows.start..fold.rows.end.min(opened.start);
            let below = fold.rows.start.max(opened.end)..fold.rows.end;
            for rows in [above, below] {
                if rows.start + LEAST_FOLDED <= rows.end {
                    self.0.push(Fold { rows, quiet: fold.quiet });
                }
            }
        }
    }
}

fn fold_run(rows: &[Option<Quiet>], run: Range<usize>, context: usize, folds: &mut Vec<Fold>) {
    let mut add = |range: Range<usize>| {
        if range.start + LEAST_FOLDED > range.end {
            return;
        }
        let held = &rows[range.clone()];
        let quiet = [Quiet::Assigned, Quiet::Renumbered].into_iter().find(|&quiet| held.contains(&Some(quiet)));
        let rows = RowIdx::new(range.start)..RowIdx::new(range.end);
        folds.push(Fold { rows, quiet: quiet.unwrap_or(Quiet::Unchanged) });
    };
    // The ends of the function are next to no change.
    let without_context = |range: Range<usize>| {
        let start = if range.start == 0 { 0 } else { range.start + context };
        let end = if range.end == rows.len() { range.end } else { range.end.saturating_sub(context) };
        start..end
    };
    let assigned: Vec<usize> = run.clone().filter(|&row| rows[row] == Some(Quiet::Assigned)).collect();
    // Each gap between two rows that stay in view is folded, if it is long enough.
    let mut gap_start = run.start;
    for (position, &row) in assigned.iter().enumerate() {
        let is_near_an_end = position < ASSIGNMENT_CONTEXT || position + ASSIGNMENT_CONTEXT >= assigned.len();
        if is_near_an_end || assigned.len() < 3 * ASSIGNMENT_CONTEXT {
            add(without_context(gap_start..row));
            gap_start = row + 1;
        }
    }
    add(without_context(gap_start..run.end));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(runs: &[(Option<Quiet>, usize)]) -> FoldedRows {
        FoldedRows::new(&runs.iter().flat_map(|&(quiet, count)| vec![quiet; count]).collect::<Vec<_>>(), 20)
    }

    fn ranges(folds: &FoldedRows) -> Vec<(usize, usize)> {
        folds.all().iter().map(|fold| (fold.rows.start.index(), fold.rows.end.index())).collect()
    }

    #[test]
    fn changes_keep_their_context_and_short_runs_stay_open() {
        let same = Some(Quiet::Unchanged);
        let mut folds = folded(&[(same, 10), (None, 1), (same, 9), (None, 1), (same, 30)]);
        assert_eq!(ranges(&folds), [(0, 7), (24, 51)]);
        folds.open_around(RowIdx::new(29));
        assert_eq!(ranges(&folds), [(0, 7), (33, 51)]);
    }

    #[test]
    fn a_screen_with_room_to_spare_gets_more_context() {
        let same = Some(Quiet::Unchanged);
        assert_eq!(ranges(&folded(&[(same, 50), (None, 1), (same, 50)])), [(0, 42), (59, 101)]);
    }

    #[test]
    fn only_the_middle_of_a_long_assignment_is_folded() {
        assert_eq!(ranges(&folded(&[(Some(Quiet::Assigned), 60)])), []);
        let folds = folded(&[(Some(Quiet::Assigned), 200)]);
        assert_eq!((ranges(&folds), folds.all()[0].quiet), (vec![(27, 173)], Quiet::Assigned));
    }
}
