//! The faint rows that stand in the place of code: a fold, and the old place of a line that moved.

use ratatui::text::Span;

use super::PaneView;
use crate::app::SceneLine;
use crate::diff::Row;
use crate::mir::indices;
use crate::ui::theme::Role;
use crate::view::{Fold, Pane, Quiet, RowIdx, counted, shorten};

/// `⋯ 18 unchanged lines, into bb.4`. As in a hunk's header, the block is that of the code which follows.
pub fn for_fold(view: &PaneView, fold: &Fold) -> Span<'static> {
    let FoldExtent { count, first_block, last_block } = FoldExtent::of(view, fold);
    let mut text = match fold.quiet {
        Quiet::Unchanged => format!("⋯ {}", counted(count, "unchanged line")),
        Quiet::Renumbered => format!("⋯ {}, at most renumbered", counted(count, "line")),
        Quiet::Assigned => format!("⋯ {} that only got registers", counted(count, "line")),
    };
    if let Some(block) = last_block
        && first_block.as_ref() != Some(&block)
    {
        text += &format!(", into {block}");
    }
    view.painter.span(Role::Faded, text)
}

struct FoldExtent {
    count: usize,
    /// That of the line above the fold.
    first_block: Option<String>,
    last_block: Option<String>,
}

impl FoldExtent {
    fn of(view: &PaneView, fold: &Fold) -> Self {
        let main = view.main_side();
        let line_on = |row: RowIdx| main.pane.line_in(view.scene.rows.get(row)?);
        let first = indices(fold.rows.clone()).find_map(line_on);
        let last = indices(fold.rows.clone()).rev().find_map(line_on);
        // In one pane, a line that only got its registers has two rows.
        let count = match fold.quiet {
            Quiet::Assigned => indices(fold.rows.clone()).filter_map(line_on).count(),
            Quiet::Unchanged | Quiet::Renumbered => fold.row_count(),
        };
        Self {
            count,
            first_block: first.and_then(|line| main.side.block_name(line.previous()?)),
            last_block: last.and_then(|line| main.side.block_name(line)),
        }
    }
}

/// `(the V_ADD_U32 of %5 moved down, to bb.2)`. It has no operands, so that it cannot be read as an instruction.
pub fn for_move(view: &PaneView, index: RowIdx, row: &Row) -> Option<Span<'static>> {
    let scene = view.scene;
    let old = SceneLine { pane: Pane::Left, line: row.old? };
    let new = scene.counterpart(old)?;
    let left = scene.left.as_ref()?;
    let subject = match left.instr(old.line) {
        Some((stage, at)) => {
            let opcode = stage.function.instr(at).opcode_span.of(stage.function.text(at));
            let result = left
                .registers(old.line)
                .into_iter()
                .find(|operand| operand.is_def && !operand.is_implicit && !operand.reg.is_slot());
            match result.and_then(|operand| Some(operand.name_for(operand.part?))) {
                Some(name) => format!("{opcode} of {name}"),
                None => opcode.to_owned(),
            }
        }
        None => left.line(old.line)?.text().split_whitespace().next()?.trim_end_matches(':').to_owned(),
    };
    let way = if scene.row_of(new)? < index { "up" } else { "down" };
    let new_block = scene.right.block_name(new.line).filter(|block| left.block_name(old.line).as_ref() != Some(block));
    let place = match new_block {
        Some(block) if left.instr(old.line).is_some() => format!(", to {block}"),
        _ => String::new(),
    };
    let ending = format!(" moved {way}{place})");
    let room = scene.layout.code_width(Pane::Right).saturating_sub(ending.len() + 2);
    Some(view.painter.span(Role::Faded, format!(" ({}{ending}", shorten(&subject, room.max(8)))))
}
