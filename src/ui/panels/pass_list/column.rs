//! The passes as a list beside the code, with a plot of their peak pressure.

use index_vec::IndexSlice;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::entries::{Entry, entries, go_on_text, longest_changed_label, marked_name, summary_at};
use super::{Label, PassListLayout};
use crate::analysis::Pressure;
use crate::app::{App, Choice};
use crate::model::Digest;
use crate::target::RegisterFile;
use crate::trace::{StageIdx, Timeline};
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::glyphs;

const MARKER_WIDTH: usize = 2;
/// With a count of three digits.
const PLOT_WIDTH: usize = 6;
const BORDERS_WIDTH: usize = 2;
const LEAST_NAME_WIDTH: usize = 12;
/// With the verdict.
const USUAL_SUMMARY_WIDTH: usize = 14;
/// Two names that start and end alike can still be told apart.
const LEAST_SHORTENED_NAME: usize = 16;

/// It depends on the names alone, since the code's layout depends on it and the summaries come in late.
pub fn width(app: &App, screen_width: u16) -> u16 {
    const LEAST_LIMIT: u16 = 36;
    let name_width = app.timeline().map_or(0, |timeline| longest_changed_label(timeline)).max(LEAST_NAME_WIDTH);
    let wanted = MARKER_WIDTH + name_width + USUAL_SUMMARY_WIDTH + PLOT_WIDTH + BORDERS_WIDTH;
    let limit = (screen_width * 2 / 9).max(LEAST_LIMIT).min(screen_width / 2);
    wanted.min(limit.into()) as u16
}

pub(super) fn lay_out(area: Rect, app: &App, painter: &Painter) -> PassListLayout {
    let mut border = painter.border(Role::Border).title(painter.span(Role::Dim, " passes "));
    let Some(timeline) = app.timeline() else { return PassListLayout { border: Some(border), labels: Vec::new() } };
    let plot =
        Plot::new(app.session().reviews().of(timeline).map(|review| review.digests.as_slice()).unwrap_or_default());
    if let Some(file) = plot.file {
        border = border.title(Line::from(painter.span(Role::Dim, format!(" {} ", file.key))).right_aligned());
    }
    let listed = entries(app, timeline).iter().filter(|entry| matches!(entry, Entry::Stage(_))).count();
    if listed < timeline.stages.len() {
        border = border
            .title_bottom(painter.span(Role::Faded, format!(" and {} unchanged ", timeline.stages.len() - listed)));
    }
    let inner = border.inner(area);
    let rows = Rows { app, painter, timeline, plot, width: inner.width.into() }.all();

    let height = usize::from(inner.height);
    let current = rows.iter().position(|row| row.is_current).unwrap_or(0);
    let first = current.saturating_sub(height / 2).min(rows.len().saturating_sub(height));
    let labels = rows.into_iter().skip(first).zip(inner.rows()).map(|(row, area)| Label { area, ..row }).collect();
    PassListLayout { border: Some(border), labels }
}

struct Plot<'a> {
    digests: &'a IndexSlice<StageIdx, [Digest]>,
    /// `None` if there is nothing to plot.
    file: Option<&'static RegisterFile>,
    highest: u32,
}

impl<'a> Plot<'a> {
    /// Of the most important file that the function uses.
    fn new(digests: &'a IndexSlice<StageIdx, [Digest]>) -> Self {
        let peaks = || digests.iter().filter_map(|digest| digest.peak);
        let file =
            peaks().flat_map(Pressure::used_files).filter(|file| !file.is_rare).min_by_key(|file| file.scarcity_rank);
        let highest = file.and_then(|file| peaks().map(|peak| peak.of(file)).max()).unwrap_or(0);
        Self { digests, file, highest }
    }

    fn count_at(&self, stage: StageIdx) -> Option<u32> {
        Some(self.digests.get(stage)?.peak?.of(self.file?))
    }

    fn span(&self, stage: StageIdx, painter: &Painter) -> Span<'static> {
        let digits = self.highest.to_string().len();
        let text = match self.count_at(stage) {
            Some(count) => format!(" {} {count:digits$}", glyphs::level(count, self.highest)),
            None if self.file.is_none() => String::new(),
            None => " ".repeat(3 + digits),
        };
        painter.span(Role::Pressure, text)
    }
}

struct Rows<'a> {
    app: &'a App,
    painter: &'a Painter,
    timeline: &'a Timeline,
    plot: Plot<'a>,
    width: usize,
}

impl Rows<'_> {
    /// They have no areas yet.
    fn all(&self) -> Vec<Label> {
        let mut rows = Vec::new();
        for entry in entries(self.app, self.timeline) {
            match entry {
                Entry::Stage(stage) => rows.push(self.of_stage(stage)),
                Entry::GoOn => {
                    let left = self.painter.span(Role::Dim, format!("  {}", go_on_text(self.painter))).into();
                    rows.push(Label { left, on_click: Some(Choice::GoOn), ..Label::default() });
                }
            }
        }
        rows
    }

    /// Where the row is too short, the name gives way first, and then the last terms of the summary.
    fn of_stage(&self, stage: StageIdx) -> Label {
        let is_current = stage == self.app.position().stage();
        let plot = self.plot.span(stage, self.painter);
        let name_within = |most| marked_name(self.app, self.painter, self.timeline, stage, most);
        let label_width = self.timeline.stages[stage].label().chars().count();
        let marks_width = name_within(label_width).width().saturating_sub(label_width);
        let room = self.width.saturating_sub(MARKER_WIDTH + marks_width + plot.width());

        let mut summary = Line::from(self.painter.summary(summary_at(self.app, self.timeline, stage)));
        let most_for_summary = room.saturating_sub(label_width.min(LEAST_SHORTENED_NAME));
        if summary.width() > most_for_summary {
            while !summary.spans.is_empty() && summary.width() >= most_for_summary {
                summary.spans.pop();
            }
            summary.push_span(self.painter.span(Role::Dim, "…"));
        }
        let mut name = name_within(room.saturating_sub(summary.width()));
        name.spans.insert(0, self.painter.span(Role::Title, if is_current { "▸ " } else { "  " }));
        summary.push_span(plot);
        Label { left: name, right: summary, is_current, on_click: Some(Choice::Stage(stage)), ..Label::default() }
    }
}
