//! What a scene's layout and its folds are chosen from.

use super::{Scene, SceneLine, SceneRequest};
use crate::diff::{Change, Row};
use crate::model::is_only_assigned;
use crate::trace::Form;
use crate::view::{
    Brevity, Demand, FoldedRows, GutterContent, Layout, LeftSide, Pane, PressureColumn, Quiet, percentile,
    symbols_width,
};

// Setting every line of a large function would take longer than the rest of a step.
const MOST_CHANGES_MEASURED: usize = 160;
const MOST_CONTEXT_MEASURED: usize = 80;
const PERCENT_OF_USUAL_LINES: usize = 95;

impl Scene {
    pub(super) fn choose_layout(&mut self, request: &SceneRequest) {
        let left = match &self.left {
            None => LeftSide::Absent,
            Some(left) if (left.stage().form == Form::Ir) != (self.right.stage().form == Form::Ir) => {
                LeftSide::Unaligned
            }
            Some(_) => LeftSide::Aligned,
        };
        let mut demands = Vec::new();
        let mut whole_widths = Vec::new();
        for row in self.sample_of_rows() {
            for pane in [Pane::Left, Pane::Right] {
                let Some(set) = self.set_line(&row, pane) else { continue };
                if self.is_code(set.at) && (pane == Pane::Right || left == LeftSide::Aligned) {
                    demands.push(Demand::of(&set.text, pane, &request.wishes));
                    whole_widths.push(symbols_width(&set.text.whole(Brevity::ShortNames)));
                }
            }
        }
        self.usual_line_width = percentile(whole_widths, PERCENT_OF_USUAL_LINES);
        self.gutter_content = self.measure_gutter();
        self.layout = Layout::choose(request.room, &request.wishes, &self.gutter_content, demands, left);
    }

    /// Evenly spread over the function. In a small one, these are all rows.
    fn sample_of_rows(&self) -> Vec<Row> {
        let (changes, context): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().map(|(_, row)| row).partition(|row| row.is_change());
        let mut sample = Vec::new();
        for (rows, most) in [(changes, MOST_CHANGES_MEASURED), (context, MOST_CONTEXT_MEASURED)] {
            let step = rows.len().div_ceil(most).max(1);
            sample.extend(rows.into_iter().step_by(step).copied());
        }
        sample
    }

    fn measure_gutter(&self) -> GutterContent {
        let mut content = GutterContent::default();
        for side in self.sides() {
            content.exec = content.exec.max(side.exec_extent);
            content.lanes = content.lanes.max(side.lane_extent);
            content.has_waits |= side.waits().is_some();
            for rail in &side.branch_rails {
                content.branch_columns = content.branch_columns.max(rail.column + 1);
            }
        }
        let stages: Vec<_> = self.sides().filter_map(|side| side.marked_stage()).collect();
        for file in stages.first().map_or(&[][..], |stage| stage.function.target.registers().files()) {
            let peak = stages.iter().map(|stage| stage.pressures().peak.of(file)).max().unwrap_or(0);
            if peak > 0 || !file.is_rare {
                content.pressure.push(PressureColumn { file, digits: peak.to_string().len() });
            }
        }
        if let Some(blame) = &self.blame {
            let mut blamed = blame.raw.clone();
            blamed.sort_unstable();
            blamed.dedup();
            let lengths = blamed.into_iter().map(|stage| self.right.timeline.stages[stage].label().len());
            content.longest_blamed_pass = lengths.max().unwrap_or(0);
        }
        content
    }

    /// Nothing is folded in a function that has room on the screen, or in which no row stands out from the rest.
    pub(super) fn fold_quiet_rows(&self) -> FoldedRows {
        if self.rows.len() <= self.layout.room.rows {
            return FoldedRows::default();
        }
        let quiet: Vec<Option<Quiet>> = self.rows.iter().map(|(_, row)| self.why_quiet(row)).collect();
        if !quiet.iter().any(|quiet| matches!(quiet, None | Some(Quiet::Assigned))) {
            return FoldedRows::default();
        }
        FoldedRows::new(&quiet, self.layout.room.rows)
    }

    fn why_quiet(&self, row: &Row) -> Option<Quiet> {
        match row.change {
            _ if row.moved => None,
            Change::Kept | Change::Translated => Some(Quiet::Unchanged),
            Change::Renumbered => Some(Quiet::Renumbered),
            Change::Changed if self.has_only_assignment(row) == Some(true) => Some(Quiet::Assigned),
            Change::Changed | Change::Flags | Change::Added | Change::Removed => None,
        }
    }

    fn has_only_assignment(&self, row: &Row) -> Option<bool> {
        let new_line = match row.new {
            Some(line) => line,
            None => self.counterpart(SceneLine { pane: Pane::Left, line: row.old? })?.line,
        };
        let old_line = self.diff.as_ref()?.old_of(new_line)?;
        let old = self.left.as_ref()?;
        let architecture = self.right.function()?.target.architecture;
        let before = old.line(old_line)?.instr(old.function()?.target.architecture)?;
        Some(is_only_assigned(before, self.right.line(new_line)?.instr(architecture)?))
    }
}
