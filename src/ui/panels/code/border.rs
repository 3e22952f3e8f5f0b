//! A pane's border. Above, it names the stage and says where the cursor is. Below, it tells what lies out of sight.

use ratatui::text::Line;
use ratatui::widgets::Block;

use super::PaneView;
use crate::app::{Left, Scene, SceneLine, Side};
use crate::mir::indices;
use crate::trace::{Form, StageIdx};
use crate::ui::lines::{Part, fit};
use crate::ui::theme::Role;
use crate::view::{Bearings, Pane, RowIdx, bearings, shorten};

/// A space on either side, and a stroke of the border.
const AROUND_PLACE: usize = 3;
const LEAST_TITLE_WIDTH: usize = 16;
/// A pass's long name is shown only if it leaves this much for the cursor's place.
const USUAL_PLACE_WIDTH: usize = 36;

pub fn around(view: &PaneView) -> Block<'static> {
    let mut border = view.painter.border(if view.has_cursor() { Role::BorderFocus } else { Role::Border });
    let mut title = title_within(view, view.width);
    let beside = |title: &Line| cursor_place(view, view.width.saturating_sub(title.width() + AROUND_PLACE));
    let mut place = beside(&title);
    // The pass list has the stage's name and summary too, and nothing else says where the cursor is.
    let mut title_width = title.width();
    while place.as_ref().is_some_and(|place| !place.is_complete) && title_width > LEAST_TITLE_WIDTH {
        title_width -= 2;
        title = title_within(view, title_width);
        place = beside(&title);
    }
    if let Some(Bearings { text: place, .. }) = place {
        border = border.title(Line::from(view.painter.span(Role::Note, format!(" {place} "))).right_aligned());
    }
    if view.shows(Pane::Right) {
        border = border.title_bottom(footer(view).right_aligned());
    }
    border.title(title)
}

fn title_within(view: &PaneView, width: usize) -> Line<'static> {
    if view.main_side().pane == Pane::Right {
        return right_title(view, width);
    }
    let name = shorten(&left_name(view).unwrap_or_default(), width.saturating_sub(2));
    Line::from(view.painter.span(Role::Title, format!(" {name} ")))
}

fn cursor_place(view: &PaneView, width: usize) -> Option<Bearings> {
    let viewport = view.app.viewport();
    let at = if view.has_cursor() {
        viewport.cursor()
    } else {
        // Beside an added or removed line, this side is where its last line above is.
        let pane = view.main_side().pane;
        let mut rows_upwards = indices(RowIdx::new(0)..viewport.cursor_row() + 1).rev();
        SceneLine { pane, line: rows_upwards.find_map(|row| pane.line_in(view.scene.rows.get(row)?))? }
    };
    let side = view.scene.side(at.pane)?;
    match &side.analysed {
        Some(stage) => Some(bearings(stage, at.line, width)),
        None => {
            let name = side.block_name(at.line)?;
            Some(Bearings { text: shorten(&name, width), is_complete: width >= name.len().min(LEAST_TITLE_WIDTH) })
        }
    }
}

fn stage_name(side: &Side) -> String {
    let label = side.stage().label();
    // The input and the assembly are not named for a pass.
    if side.at == StageIdx::FIRST || side.stage().form == Form::Asm { label } else { format!("after {label}") }
}

fn baseline_name(view: &PaneView) -> String {
    let session = view.app.session();
    session.run_names().map_or(session.baseline_name().into(), |names| names.other)
}

fn left_name(view: &PaneView) -> Option<String> {
    let left = view.scene.left.as_ref()?;
    if view.scene.left_is_foreign {
        Some(format!("{}: {}", baseline_name(view), stage_name(left)))
    } else if let Left::Fixed(_) = view.app.position().left() {
        Some(format!("fixed: {}", stage_name(left)))
    } else {
        Some("before".into())
    }
}

fn right_name(view: &PaneView) -> String {
    let scene = view.scene;
    let mut name = stage_name(&scene.right);
    if let Some(names) = view.app.session().run_names() {
        name = format!("{}: {name}", names.own);
    }
    // One pane has no second title to say what the old lines are from.
    if scene.is_unified() && scene.left.is_some() {
        if scene.left_is_foreign {
            name += &format!(", against {}", baseline_name(view));
        } else if let (Left::Fixed(_), Some(left)) = (view.app.position().left(), left_name(view)) {
            name += &format!(", against {left}");
        }
    }
    name
}

fn right_title(view: &PaneView, width: usize) -> Line<'static> {
    let PaneView { scene, painter, .. } = view;
    let name = shorten(&right_name(view), width.saturating_sub(2));
    let mut parts = vec![painter.part(0, Role::Title, format!(" {name}"))];
    if let Some(diff) = &scene.diff
        && !scene.hunks.is_empty()
    {
        parts.push(Part::new(1, painter.summary(diff.summary)));
    } else if would_show_changes(scene) {
        parts.push(painter.part(1, Role::Dim, " no change"));
    }
    let mut title = fit(parts, 0, width.saturating_sub(1));
    let pass = &scene.right.stage().pass;
    let long_name = format!("  {}", pass.title);
    if pass.title != pass.name && title.width() + long_name.len() + USUAL_PLACE_WIDTH <= width {
        title.push_span(painter.span(Role::Dim, long_name));
    }
    title.push_span(" ");
    title
}

/// The input, and a stage in another language than the one before, have no changed rows though all is new.
fn would_show_changes(scene: &Scene) -> bool {
    let right = scene.right.stage();
    !right.changed || scene.left.as_ref().is_some_and(|left| left.stage().form == right.form)
}

/// What the gutter would say on every line, what is hidden, and where the cursor is.
fn footer(view: &PaneView) -> Line<'static> {
    let PaneView { scene, painter, .. } = view;
    let mut parts = Vec::new();
    if scene.right.analysed.is_some() && scene.gutter_content.exec.is_entry_throughout() {
        parts.push(painter.part(3, Role::ExecEntry, " exec is entry throughout "));
    }
    let hidden_count = scene.sides().map(|side| side.hidden_lines.len()).max().unwrap_or(0);
    if hidden_count > 0 {
        parts.push(painter.part(2, Role::Dim, format!(" {hidden_count} debug hidden ")));
    }
    parts.push(painter.part(1, Role::Changed, changes_out_of_sight(view)));
    let cursor_row = view.app.viewport().cursor_row();
    parts.push(painter.part(0, Role::Dim, format!(" {}/{} ", cursor_row.index() + 1, scene.rows.len())));
    // The names of the columns are on the left.
    fit(parts, 0, view.width.saturating_sub((view.columns().width(Pane::Right) + 8).min(view.width / 2)))
}

fn changes_out_of_sight(view: &PaneView) -> String {
    let hunks = &view.scene.hunks;
    let visible = view.app.viewport().visible_rows();
    let (Some(first), Some(last)) = (visible.first(), visible.last()) else { return String::new() };
    let above = hunks.partition_point(|&row| row < first.index);
    let below = hunks.len() - hunks.partition_point(|&row| row <= last.index);
    match (above, below) {
        (0, 0) => String::new(),
        (_, 0) => format!(" changes ↑{above} "),
        (0, _) => format!(" changes ↓{below} "),
        _ => format!(" changes ↑{above} ↓{below} "),
    }
}
