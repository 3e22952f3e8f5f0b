//! The passes as a list beside the code, with a plot of their peak pressure.

use index_vec::IndexSlice;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::entries::{Entry, entries, go_on_text, longest_changed_label, marked_name};
use super::{Label, PassListLayout};
use crate::analysis::Pressure;
use crate::app::{App, Choice};
use crate::model::Digest;
use crate::target::RegisterFile;
use crate::trace::{StageIdx, Timeline};
use crate::ui::lines::blank;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::glyphs;

const MARKER_WIDTH: usize = 2;
/// With a count of three digits.
const PLOT_WIDTH: usize = 6;
const BORDERS_WIDTH: usize = 2;
const LEAST_NAME_WIDTH: usize = 12;
const USUAL_SUMMARY_WIDTH: usize = 10;

/// The summaries get room only up to a fifth of the screen, and the names up to a third.
pub fn width(app: &App, screen_width: u16) -> u16 {
    let screen_width = usize::from(screen_width);
    let name_width = app.timeline().map_or(0, |timeline| longest_changed_label(timeline)).max(LEAST_NAME_WIDTH);
    let needed = MARKER_WIDTH + name_width + PLOT_WIDTH + BORDERS_WIDTH;
    let with_summary = (needed + USUAL_SUMMARY_WIDTH).min(screen_width / 5);
    with_summary.max(needed).min(screen_width / 3) as u16
}

pub(super) fn lay_out(area: Rect, app: &App, painter: &Painter) -> PassListLayout {
    let mut border = painter.border(Role::Border).title(painter.span(Role::Dim, " passes "));
    let Some(timeline) = app.timeline() else { return PassListLayout { border: Some(border), labels: Vec::new() } };
    let plot =
        Plot::new(app.session().reviews().of(timeline).map(|review| review.digests.as_slice()).unwrap_or_default());
    if let Some(file) = plot.file {
        border = border.title(Line::from(painter.span(Role::Dim, format!(" {} ", file.key))).right_aligned());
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
                Entry::Stage(stage) => rows.extend(self.of_stage(stage)),
                Entry::Unchanged { first, count } => {
                    rows.push(self.plain(Role::Faded, &format!("· {count} unchanged"), Choice::Stage(first)));
                }
                Entry::GoOn => rows.push(self.plain(Role::Dim, &go_on_text(self.painter), Choice::GoOn)),
            }
        }
        rows
    }

    fn plain(&self, role: Role, text: &str, choice: Choice) -> Label {
        Label { left: self.painter.span(role, format!("  {text}")).into(), on_click: Some(choice), ..Label::default() }
    }

    /// The summary takes a second row if it does not fit beside the name.
    fn of_stage(&self, stage: StageIdx) -> Vec<Label> {
        let is_current = stage == self.app.position().stage();
        let row =
            |left, right| Label { left, right, is_current, on_click: Some(Choice::Stage(stage)), ..Label::default() };

        // Most counts have two digits, which leaves a column more for the name.
        let name_width = self.width.saturating_sub(MARKER_WIDTH + PLOT_WIDTH - 1);
        let mut name = marked_name(self.app, self.painter, self.timeline, stage, name_width);
        name.spans.insert(0, self.painter.span(Role::Title, if is_current { "▸ " } else { "  " }));
        let mut summary =
            Line::from(self.painter.summary(self.app.session().reviews().summary_at(self.timeline, stage)));
        let plot = self.plot.span(stage, self.painter);
        if name.width() + summary.width() + plot.width() <= self.width {
            summary.push_span(plot);
            return vec![row(name, summary)];
        }
        summary.push_span(blank(plot.width()));
        vec![row(name, plot.into()), row(Line::default(), summary)]
    }
}
