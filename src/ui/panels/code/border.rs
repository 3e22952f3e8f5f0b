//! A pane's border, which names its stage above and tells the position below.

use ratatui::text::Line;
use ratatui::widgets::Block;

use super::PaneView;
use crate::app::{Left, Scene, Side};
use crate::trace::{Form, StageIdx};
use crate::ui::theme::Role;
use crate::view::{Pane, shorten};

pub fn around(view: &PaneView) -> Block<'static> {
    let border = view.painter.border(if view.has_cursor() { Role::BorderFocus } else { Role::Border });
    match view.main_side().pane {
        Pane::Left => {
            let name = shorten(&left_name(view).unwrap_or_default(), view.width.saturating_sub(2));
            border.title(view.painter.span(Role::Title, format!(" {name} ")))
        }
        Pane::Right => border.title(right_title(view)).title_bottom(position(view).right_aligned()),
    }
}

fn stage_name(side: &Side) -> String {
    let label = side.stage().label();
    // The input and the assembly are not named for a pass.
    if side.at == StageIdx::FIRST || side.stage().form == Form::Asm { label } else { format!("after {label}") }
}

fn left_name(view: &PaneView) -> Option<String> {
    let left = view.scene.left.as_ref()?;
    if view.scene.left_is_foreign {
        Some(format!("{}: {}", view.app.session().baseline_name(), stage_name(left)))
    } else if let Left::Fixed(_) = view.app.position().left() {
        Some(format!("fixed: {}", stage_name(left)))
    } else {
        Some("before".into())
    }
}

fn right_title(view: &PaneView) -> Line<'static> {
    let PaneView { scene, painter, .. } = view;
    let mut name = format!(" {}", stage_name(&scene.right));
    // One pane has no second title to say what the old lines are from.
    if scene.unified
        && view.app.position().left() != Left::Previous
        && let Some(left) = left_name(view)
    {
        name += &format!(", against {left}");
    }
    let mut title = Line::from(painter.span(Role::Title, name));
    if let Some(diff) = &scene.diff
        && !scene.hunks.is_empty()
    {
        title.extend(painter.summary(diff.summary));
    } else if would_show_changes(scene) {
        title.push_span(painter.span(Role::Dim, " no change"));
    }
    let pass = &scene.right.stage().pass;
    let long_name = format!("  {}", pass.title);
    if pass.title != pass.name && title.width() + long_name.len() + 2 <= view.width {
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

/// Where the cursor is, and how many changes lie out of sight.
fn position(view: &PaneView) -> Line<'static> {
    let viewport = view.app.viewport();
    let hunks = &view.scene.hunks;
    let visible = viewport.visible_rows();
    let above = hunks.partition_point(|&row| row < visible.start);
    let below = hunks.len() - hunks.partition_point(|&row| row < visible.end);
    let mut changes = String::new();
    if above + below > 0 {
        changes += " changes ";
    }
    if above > 0 {
        changes += &format!("↑{above} ");
    }
    if below > 0 {
        changes += &format!("↓{below} ");
    }
    let place = format!(" {}/{} ", viewport.cursor_row().index() + 1, view.scene.rows.len());
    Line::from(vec![view.painter.span(Role::Changed, changes), view.painter.span(Role::Dim, place)])
}
