//! The passes of the function in view: a list beside the code, or on a smaller screen a strip above it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::painter::{Painter, shorten};
use super::theme::Role;
use crate::app::{App, Left};
use crate::diff::Summary;
use crate::trace::Timeline;
use crate::view::glyphs;

/// Where a click on an entry goes.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Stage(usize),
    GoOn,
}

enum Entry {
    Stage(usize),
    /// The first of some unchanged stages, and how many there are.
    Unchanged(usize, usize),
    GoOn,
}

/// The marker, and the plot with its number.
const FIXED_WIDTH: usize = 2 + 6;

fn entries(app: &App, timeline: &Timeline) -> Vec<Entry> {
    let mut entries = Vec::new();
    for stage in 0..timeline.stages.len() {
        // The few passes that a test names are all of interest.
        let is_listed = stage == app.stage || timeline.stages.len() <= 4 || app.is_listed(timeline, stage);
        match entries.last_mut() {
            _ if is_listed => entries.push(Entry::Stage(stage)),
            Some(Entry::Unchanged(_, count)) => *count += 1,
            _ => entries.push(Entry::Unchanged(stage, 1)),
        }
    }
    entries.extend((app.loaded.info.stops_early && app.loaded.done && !app.loaded.info.failed).then_some(Entry::GoOn));
    entries
}

pub fn summary(painter: &Painter, summary: Summary) -> Vec<Span<'static>> {
    summary.terms().map(|(sign, count)| painter.span(sign_role(sign), format!(" {sign}{count}"))).collect()
}

pub fn sign_role(sign: char) -> Role {
    match sign {
        '+' => Role::Added,
        '-' => Role::Removed,
        '~' => Role::Changed,
        '↕' => Role::Moved,
        _ => Role::Dim,
    }
}

/// A stage's name with its marks, and its size of change.
fn parts(app: &App, painter: &Painter, timeline: &Timeline, stage: usize, most: usize) -> [Line<'static>; 2] {
    let own = &timeline.stages[stage];
    let mut name =
        Line::from(painter.span(if own.changed { Role::Text } else { Role::Dim }, shorten(&own.label(), most)));
    name.extend(
        app.gravest(timeline, Some(stage))
            .map(|severity| painter.toned(severity.into(), format!(" {}", glyphs::severity(severity)))),
    );
    name.extend(app.pairing().filter(|pairing| pairing.differs[stage]).map(|_| painter.span(Role::Warning, " ≠")));
    name.extend((app.left == Left::Fixed(stage)).then(|| painter.span(Role::Note, " =")));
    let digest = app.review(timeline).and_then(|review| review.digests.get(stage));
    [name, summary(painter, digest.and_then(|digest| digest.summary).unwrap_or_default()).into()]
}

pub fn width(app: &App, screen: u16) -> u16 {
    const USUAL_SUMMARY: usize = 10;
    let longest = app
        .timeline()
        .and_then(|timeline| timeline.changed_stages().map(|stage| timeline.stages[stage].label().len()).max());
    let wanted = longest.unwrap_or(0).max(12) + FIXED_WIDTH + 2;
    (wanted + USUAL_SUMMARY).min(usize::from(screen / 5).max(wanted)).min(usize::from(screen / 3)) as u16
}

pub fn draw(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) -> Vec<(Rect, Stop)> {
    let frame = painter.frame(false).title(painter.span(Role::Dim, " passes "));
    let (inner, Some(timeline)) = (frame.inner(area), app.timeline()) else {
        frame.render(area, buffer);
        return Vec::new();
    };
    let peaks = || app.review(timeline).into_iter().flat_map(|review| &review.digests).map(|digest| digest.peak);
    // A function of scalar code has no VGPRs to plot.
    let by_vgprs = peaks().flatten().any(|peak| peak.vgpr > 0);
    let peaks: Vec<Option<u32>> =
        peaks().map(|peak| peak.map(|peak| if by_vgprs { peak.vgpr } else { peak.sgpr })).collect();
    let most = peaks.iter().flatten().max().copied().unwrap_or(0);
    let title = Line::from(painter.span(
        Role::Dim,
        if most == 0 {
            ""
        } else if by_vgprs {
            " vgpr "
        } else {
            " sgpr "
        },
    ));
    frame.title(title.right_aligned()).render(area, buffer);
    let (room, digits) = (usize::from(inner.width).saturating_sub(FIXED_WIDTH - 1), most.to_string().len());
    let mut rows: Vec<(Line, Line, Stop)> = Vec::new();
    for entry in entries(app, timeline) {
        match entry {
            Entry::Unchanged(first, count) => rows.push((
                painter.span(Role::Faded, format!("  · {count} unchanged")).into(),
                Line::default(),
                Stop::Stage(first),
            )),
            Entry::GoOn => rows.push((
                painter.span(Role::Dim, painter.keymap.expand("  {go-on}: on to assembly")).into(),
                Line::default(),
                Stop::GoOn,
            )),
            Entry::Stage(stage) => {
                let [mut name, mut summary] = parts(app, painter, timeline, stage, room);
                name.spans.insert(0, painter.span(Role::Title, if stage == app.stage { "▸ " } else { "  " }));
                let peak = peaks.get(stage).copied().flatten().filter(|_| most > 0);
                let plot = painter.span(
                    Role::Pressure,
                    peak.map_or(" ".repeat(digits + 3), |peak| {
                        format!(" {} {peak:digits$}", glyphs::level(peak, most))
                    }),
                );
                if name.width() + summary.width() + plot.width() > usize::from(inner.width) {
                    rows.push((std::mem::take(&mut name), plot.clone().into(), Stop::Stage(stage)));
                    summary.push_span(" ".repeat(plot.width()));
                } else {
                    summary.push_span(plot);
                }
                rows.push((name, summary, Stop::Stage(stage)));
            }
        }
    }
    let is_current = |row: &(Line, Line, Stop)| matches!(row.2, Stop::Stage(stage) if stage == app.stage);
    let height = usize::from(inner.height);
    let first =
        rows.iter().position(is_current).unwrap_or(0).saturating_sub(height / 2).min(rows.len().saturating_sub(height));
    let draw_row = |(row, area): ((Line, Line, Stop), Rect)| {
        let selected = is_current(&row);
        row.0.render(area, buffer);
        row.1.right_aligned().render(area, buffer);
        if selected {
            buffer.set_style(area, painter.style(Role::Selection));
        }
        (area, row.2)
    };
    rows.into_iter().skip(first).zip(inner.rows()).map(draw_row).collect()
}

/// The current pass, and as many of its neighbours as fit.
pub fn draw_strip(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) -> Vec<(Rect, Stop)> {
    const MORE_WIDTH: usize = 5;
    let Some(timeline) = app.timeline() else { return Vec::new() };
    let item = |entry: Entry| match entry {
        Entry::Unchanged(..) => None,
        Entry::GoOn => {
            Some((Line::from(painter.span(Role::Dim, painter.keymap.expand(" {go-on}: on to assembly "))), Stop::GoOn))
        }
        Entry::Stage(stage) => {
            let [name, summary] = parts(app, painter, timeline, stage, usize::from(area.width / 2));
            let marker = painter.span(Role::Title, if stage == app.stage { "▸" } else { " " });
            Some((
                [marker].into_iter().chain(name.spans).chain(summary.spans).chain([Span::raw(" ")]).collect(),
                Stop::Stage(stage),
            ))
        }
    };
    let items: Vec<(Line, Stop)> = entries(app, timeline).into_iter().filter_map(item).collect();
    let current = items.iter().position(|item| matches!(item.1, Stop::Stage(stage) if stage == app.stage)).unwrap_or(0);
    let fits = |range: &std::ops::Range<usize>| {
        let more = MORE_WIDTH * (usize::from(range.start > 0) + usize::from(range.end < items.len()));
        range.end <= items.len()
            && items[range.clone()].iter().map(|item| item.0.width() + 1).sum::<usize>() + more
                <= usize::from(area.width)
    };
    let mut shown = current..current + 1;
    loop {
        let (earlier, later) =
            (shown.start.checked_sub(1).map(|start| start..shown.end), Some(shown.start..shown.end + 1));
        let wider = if current - shown.start < shown.end - current { [earlier, later] } else { [later, earlier] };
        let Some(wider) = wider.into_iter().flatten().find(fits) else { break };
        shown = wider;
    }
    let (mut x, mut stops) = (area.x, Vec::new());
    if shown.start > 0 {
        x = buffer.set_span(x, area.y, &painter.span(Role::Dim, format!("←{} ", shown.start)), area.width).0;
    }
    for at in shown.clone() {
        let own = Rect::new(x, area.y, items[at].0.width() as u16, 1).intersection(area);
        (&items[at].0).render(own, buffer);
        if at == current {
            buffer.set_style(own, painter.style(Role::Selection));
        }
        stops.push((own, items[at].1));
        x = own.right() + 1;
    }
    if shown.end < items.len() {
        Line::from(painter.span(Role::Dim, format!("{}→", items.len() - shown.end)))
            .right_aligned()
            .render(area, buffer);
    }
    stops
}
