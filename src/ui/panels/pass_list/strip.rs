//! The passes on one line above the code: the current one, and as many of its neighbours as fit.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::entries::{Entry, entries, go_on_text, marked_name, summary_at};
use super::{Label, PassListLayout};
use crate::app::{App, Choice};
use crate::trace::Timeline;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;

/// The room for `←12 ` or `12→`, which tell how many passes did not fit.
const MORE_WIDTH: usize = 5;

pub(super) fn lay_out(area: Rect, app: &App, painter: &Painter) -> PassListLayout {
    let Some(timeline) = app.timeline() else { return PassListLayout::default() };
    let all = labels(app, painter, timeline, usize::from(area.width / 2));
    let shown = fitting_range(&all, area.width.into());
    let later_count = all.len() - shown.end;

    let mut labels = Vec::new();
    let mut x = area.x;
    if shown.start > 0 {
        let left = Line::from(painter.span(Role::Dim, format!("←{} ", shown.start)));
        x += left.width() as u16;
        labels.push(Label { area, left, ..Label::default() });
    }
    for label in all.into_iter().take(shown.end).skip(shown.start) {
        let own = Rect::new(x, area.y, label.left.width() as u16, 1).intersection(area);
        x = own.right() + 1;
        labels.push(Label { area: own, ..label });
    }
    if later_count > 0 {
        let right = Line::from(painter.span(Role::Dim, format!("{later_count}→")));
        labels.push(Label { area, right, ..Label::default() });
    }
    PassListLayout { border: None, labels }
}

/// They have no areas yet.
fn labels(app: &App, painter: &Painter, timeline: &Timeline, name_width: usize) -> Vec<Label> {
    let mut labels = Vec::new();
    for entry in entries(app, timeline) {
        match entry {
            Entry::Stage(stage) => {
                let is_current = stage == app.position().stage();
                let mut left = Line::from(painter.span(Role::Title, if is_current { "▸" } else { " " }));
                left.extend(marked_name(app, painter, timeline, stage, name_width).spans);
                left.extend(painter.summary(summary_at(app, timeline, stage)));
                left.push_span(" ");
                labels.push(Label { left, is_current, on_click: Some(Choice::Stage(stage)), ..Label::default() });
            }
            Entry::GoOn => {
                let left = Line::from(painter.span(Role::Dim, format!(" {} ", go_on_text(painter))));
                labels.push(Label { left, on_click: Some(Choice::GoOn), ..Label::default() });
            }
        }
    }
    labels
}

/// Grows outwards from the current pass, on each side in turn.
fn fitting_range(labels: &[Label], width: usize) -> Range<usize> {
    let current = labels.iter().position(|label| label.is_current).unwrap_or(0);
    let mut shown = current..current + 1;
    loop {
        let can_add_earlier = shown.start > 0 && width_of(labels, shown.start - 1..shown.end) <= width;
        let can_add_later = shown.end < labels.len() && width_of(labels, shown.start..shown.end + 1) <= width;
        let has_fewer_earlier = current - shown.start < shown.end - current;
        if can_add_earlier && (has_fewer_earlier || !can_add_later) {
            shown.start -= 1;
        } else if can_add_later {
            shown.end += 1;
        } else {
            return shown;
        }
    }
}

fn width_of(labels: &[Label], shown: Range<usize>) -> usize {
    let mut width: usize = labels[shown.clone()].iter().map(|label| label.left.width() + 1).sum();
    if shown.start > 0 {
        width += MORE_WIDTH;
    }
    if shown.end < labels.len() {
        width += MORE_WIDTH;
    }
    width
}
