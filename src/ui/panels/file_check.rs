//! FileCheck's verdict. For a failure, the CHECK line beside the output that it was tried on.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::editor::open_editor;
use crate::app::{Action, App, Session};
use crate::lit::Outcome;
use crate::llc::Mismatch;
use crate::load::RunInfo;
use crate::mir::LineIdx;
use crate::model::{Place, function_of_check, line_like};
use crate::trace::{Form, Timeline};
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::lines::wrap;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::theme::Role;
use crate::ui::widgets::{Page, PopupFrame};
use crate::view::{Text, Tone};

const TITLE: &str = "FileCheck";
/// Lines that are shown above the one of interest.
const CONTEXT: usize = 3;
const LEAST_WIDTH_FOR_SIDE_BY_SIDE: u16 = 120;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::FileCheck => return Response::open(FileCheck { scroll: 0, layout: Shown::Verdict(Page::default()) }),
        Action::FailingCheck => go_to_failure(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// The function that the failing CHECK line is about, if the test tells.
pub fn failing_function(session: &Session) -> Option<&Arc<Timeline>> {
    let Outcome::Failed(mismatch, _) = session.outcome()? else { return None };
    function_of_check(session.run(), &session.info().source.as_ref()?.text, mismatch.check_line?)
}

/// To FileCheck's likeliest match, in the latest stage that has it. Else to the start of the function's last stage.
fn go_to_failure(app: &mut App) {
    let Some(Outcome::Failed(mismatch, output)) = app.session().outcome() else {
        app.say(Tone::Dim, "no CHECK line fails");
        return;
    };
    let Some(timeline) = failing_function(app.session()).filter(|timeline| !timeline.stages.is_empty()).cloned() else {
        app.say(Tone::Dim, "the test does not tell which function the failing line is about");
        return;
    };
    let mut place = Place { stage: timeline.last_change(timeline.stages.last_idx()), line: LineIdx::FIRST };
    if let Some(number) = mismatch.near_line.or(mismatch.input_line)
        && let Some(text) = output.lines().nth(number.saturating_sub(1))
    {
        let mut latest_first = timeline.changed_stages().rev();
        let found =
            latest_first.find_map(|stage| Some(Place { stage, line: line_like(&timeline.stages[stage], text)? }));
        // Unless the run went on past the RUN line's passes, only its last stage is what FileCheck saw.
        if let Some(found) = found
            && (found.stage == place.stage || app.session().request().full)
        {
            place = found;
        }
    }
    app.jump(&timeline.name, place);
}

struct FileCheck {
    /// How far the user has scrolled llc's output down.
    scroll: usize,
    layout: Shown,
}

/// It changes while the popup is open, as saves mend or break the test.
enum Shown {
    Verdict(Page),
    Mismatch { frame: PopupFrame, sections: [Section; 3] },
}

struct Section {
    area: Rect,
    lines: Vec<Line<'static>>,
}

impl Popup for FileCheck {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        if press.action == Some(Action::Edit) {
            let check_line = match app.session().outcome() {
                Some(Outcome::Failed(mismatch, _)) => mismatch.check_line,
                _ => None,
            };
            app.begin(Action::Edit);
            open_editor(app, check_line);
            return Next::Stay;
        }
        if press.action == Some(Action::FailingCheck) {
            app.begin(Action::FailingCheck);
            go_to_failure(app);
            return Next::Close;
        }
        match press.on_page() {
            Some(Typed::Accept | Typed::Cancel) => return Next::Close,
            Some(Typed::Move(rows)) => self.scroll(rows),
            Some(Typed::Edit(_)) | None => {}
        }
        Next::Stay
    }

    fn scroll(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows);
    }

    fn hints(&self, painter: &Painter) -> Vec<Hint> {
        vec![
            Hint::fixed("↑↓", "scroll the output"),
            Hint::bound(painter, &[Action::Edit], "edit the CHECK line"),
            Hint::bound(painter, &[Action::FailingCheck], "go to its function"),
            Hint::fixed("Esc", "close"),
        ]
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter) {
        let Some(Outcome::Failed(mismatch, output)) = app.session().outcome() else {
            self.layout = Shown::Verdict(verdict_page(room.body, app.session(), painter));
            return;
        };
        let frame = PopupFrame::around(room.body, TITLE, room.body.width.into(), room.body.height.into());
        let [message_area, test_area, output_area] = split(frame.inner());
        let function = failing_function(app.session()).map(|timeline| format!("@{}: ", timeline.display_name()));
        let message =
            Line::from(painter.span(Role::Error, format!("✗ {}{}", function.unwrap_or_default(), mismatch.message)));
        let start = output_start(mismatch, output_area.height.into());
        self.scroll = self.scroll.min(output.lines().count().saturating_sub(start));
        let sections = [
            Section { area: message_area, lines: wrap(&message, message_area.width.into(), 2) },
            test_section(test_area, mismatch, app.session().info(), painter),
            output_section(output_area, mismatch, output, start + self.scroll, painter),
        ];
        self.layout = Shown::Mismatch { frame, sections };
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        match &self.layout {
            Shown::Verdict(page) => page.draw(buffer, painter),
            Shown::Mismatch { frame, sections } => {
                frame.draw(buffer, painter);
                for section in sections {
                    Paragraph::new(section.lines.clone()).render(section.area, buffer);
                }
            }
        }
    }
}

fn verdict_page(room: Rect, session: &Session, painter: &Painter) -> Page {
    let verdict = match session.outcome() {
        Some(outcome) if outcome.passes() == Some(true) => painter.toned(Tone::Good, outcome.describe()),
        Some(outcome) => painter.toned(Tone::Plain, outcome.describe()),
        None if session.awaits_outcome() => painter.toned(Tone::Plain, "still running"),
        None => painter.toned(Tone::Plain, "no RUN line was run, so there is no verdict"),
    };
    let mut page = Page::default();
    page.lay_out(room, TITLE, wrap(&verdict.into(), PopupFrame::most_width(room), 0));
    page
}

/// The areas of the message, the test and the output.
fn split(inner: Rect) -> [Rect; 3] {
    let [message, body] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(inner);
    let halves = if inner.width >= LEAST_WIDTH_FOR_SIDE_BY_SIDE {
        Layout::horizontal([Constraint::Fill(1); 2]).spacing(2)
    } else {
        Layout::vertical([Constraint::Fill(2), Constraint::Fill(3)])
    };
    let [test, output] = halves.areas(body);
    [message, test, output]
}

fn numbered(marker: Text, number: usize, tone: Tone, text: &str) -> Text {
    marker.and(Tone::Dim, format!("{number:5} ")).and(tone, text.trim())
}

fn test_section(area: Rect, mismatch: &Mismatch, info: &RunInfo, painter: &Painter) -> Section {
    const WRAPPED_INDENT: usize = 9;
    let height = usize::from(area.height);
    let first = mismatch.check_line.unwrap_or(1).saturating_sub(CONTEXT.min(height / 3)).max(1);
    let mut lines = vec![Line::from(painter.span(Role::Title, "the test"))];
    for number in first..first + height {
        let Some(text) = info.file_line(number) else { break };
        if Some(number) == mismatch.check_line {
            let failing = painter.line(&numbered(Text::new(Tone::Error, "✗"), number, Tone::Error, &text));
            lines.extend(wrap(&failing, area.width.into(), WRAPPED_INDENT));
        } else {
            lines.push(painter.line(&numbered(Text::new(Tone::Error, " "), number, Tone::Dim, &text)));
        }
    }
    Section { area, lines }
}

/// The line, from 1, at which the output opens: where the scan began, or the likeliest match if both do not fit.
fn output_start(mismatch: &Mismatch, height: usize) -> usize {
    let scan_start = mismatch.input_line.unwrap_or(1);
    let of_interest = match mismatch.near_line {
        Some(near) if near.abs_diff(scan_start) + 2 * CONTEXT > height => near,
        _ => scan_start,
    };
    of_interest.saturating_sub(CONTEXT).max(1)
}

fn output_section(area: Rect, mismatch: &Mismatch, output: &str, first: usize, painter: &Painter) -> Section {
    let form = if output.starts_with("---") { Form::Mir } else { Form::Asm };
    let title = vec![
        painter.span(Role::Title, "llc's output"),
        painter.span(Role::Dim, "  ▸ scanned from here   ? the likeliest match"),
    ];
    let mut lines = vec![Line::from(title)];
    for (number, text) in (1..first + usize::from(area.height)).zip(output.lines()) {
        // The line at which the scan began stays in view above the rest.
        if number >= first || Some(number) == mismatch.input_line {
            lines.push(painter.line(&numbered(output_marker(mismatch, number), number, Tone::Code(form), text)));
        }
    }
    Section { area, lines }
}

fn output_marker(mismatch: &Mismatch, number: usize) -> Text {
    if Some(number) == mismatch.near_line {
        Text::new(Tone::Warning, "?")
    } else if Some(number) == mismatch.input_line {
        Text::new(Tone::Note, "▸")
    } else {
        Text::new(Tone::Plain, " ")
    }
}
