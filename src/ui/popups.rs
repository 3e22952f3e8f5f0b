//! Draws the overlay.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph, Widget};
use tui_input::Input;

use super::help;
use super::painter::{Painter, shorten, wrap};
use super::theme::Role;
use crate::app::{App, Overlay, Picker, Text, Tone};
use crate::lit::Outcome;
use crate::trace::Form;

const MOST_NOTE_ROWS: usize = 4;

#[derive(Default)]
pub struct Drawn {
    /// Each row of a list, with how far it is from the selected one.
    pub choices: Vec<(Rect, isize)>,
    pub caret: Option<Position>,
}

struct Popup<'a> {
    area: Rect,
    buffer: &'a mut Buffer,
    painter: &'a Painter,
}

/// A question is asked on the `bottom` line, and all else is shown within `area`.
pub fn draw(area: Rect, bottom: Rect, buffer: &mut Buffer, app: &mut App, painter: &Painter) -> Drawn {
    let Some(mut overlay) = app.overlay.take() else { return Drawn::default() };
    let (mut popup, mut drawn) = (Popup { area, buffer, painter }, Drawn::default());
    let width = usize::from(area.width).saturating_sub(4);
    let wrapped = |texts: &[Text]| texts.iter().flat_map(|text| wrap(&painter.line(text), width.min(120), 2)).collect();
    match &mut overlay {
        Overlay::Prompt(question, input, _) => {
            drawn.caret = Some(popup.field(bottom.inner(Margin::new(1, 0)), question.label(), input))
        }
        Overlay::Picker(picker) => drawn = popup.picker(picker),
        Overlay::Page { title, lines, scroll } => popup.page(title, wrapped(lines), scroll),
        Overlay::Help { scroll } => popup.page("help", help::lines(painter, width), scroll),
        Overlay::Command => popup.page(
            "llc command",
            wrapped(
                &app.loaded.info.commands.iter().map(|command| Text::new(Tone::Plain, command)).collect::<Vec<_>>(),
            ),
            &mut 0,
        ),
        Overlay::FileCheck { scroll } => popup.file_check(app, scroll),
    }
    app.overlay = Some(overlay);
    drawn
}

impl Popup<'_> {
    /// Draws a frame around this much room, or as much as there is, and gives the room.
    fn frame(&mut self, title: &str, footer: String, (width, height): (usize, usize)) -> Rect {
        let length = |inner: usize, border: usize| Constraint::Length((inner + border).min(u16::MAX.into()) as u16);
        let area = self.area.centered(length(width.max(title.len()), 4), length(height, 2));
        let frame = self.painter.frame(true).style(self.painter.style(Role::Popup)).title(
            self.painter.span(Role::Title, format!(" {} ", shorten(title, usize::from(area.width).saturating_sub(4)))),
        );
        Clear.render(area, self.buffer);
        frame.title_bottom(Line::from(self.painter.span(Role::Dim, footer)).right_aligned()).render(area, self.buffer);
        area.inner(Margin::new(2, 1))
    }

    fn field(&mut self, area: Rect, label: &str, input: &Input) -> Position {
        let [start, rest] =
            Layout::horizontal([Constraint::Length(label.len() as u16), Constraint::Fill(1)]).areas(area);
        let scroll = input.visual_scroll(usize::from(rest.width).saturating_sub(1));
        self.painter.span(Role::Key, label).render(start, self.buffer);
        Paragraph::new(input.value()).scroll((0, scroll as u16)).render(rest, self.buffer);
        Position::new(rest.x + input.visual_cursor().saturating_sub(scroll) as u16, rest.y)
    }

    fn page(&mut self, title: &str, lines: Vec<Line<'static>>, scroll: &mut usize) {
        let height = lines.len().min(usize::from(self.area.height) - 2);
        *scroll = (*scroll).min(lines.len() - height);
        let footer = if height < lines.len() {
            format!(" {}-{} of {} ", *scroll + 1, *scroll + height, lines.len())
        } else {
            String::new()
        };
        let inner = self.frame(title, footer, (lines.iter().map(Line::width).max().unwrap_or(0), height));
        Paragraph::new(lines[*scroll..].to_vec()).render(inner, self.buffer);
    }

    fn picker(&mut self, picker: &Picker) -> Drawn {
        let painter = self.painter;
        let measured = picker.items.iter().take(2000);
        let widest = measured
            .clone()
            .map(|item| item.text.0.iter().map(|part| part.1.chars().count()).sum::<usize>())
            .max()
            .unwrap_or(0);
        let width = (widest + 2).max(48).min(usize::from(self.area.width) - 4);
        let note_rows = measured
            .map(|item| item.note.lines().map(|line| line.len().div_ceil(width - 8)).sum::<usize>())
            .max()
            .unwrap_or(0)
            .min(MOST_NOTE_ROWS);
        let note_rows = if note_rows > 0 && self.area.height > 12 { note_rows + 1 } else { 0 };
        let footer = format!(" {}/{} ", (picker.selected + 1).min(picker.shown.len()), picker.shown.len());
        let inner =
            self.frame(&picker.title, footer, (width, 1 + picker.heads.len() + picker.items.len().max(1) + note_rows));
        let heights = [
            Constraint::Length(1),
            Constraint::Length(picker.heads.len() as u16),
            Constraint::Fill(1),
            Constraint::Length(note_rows as u16),
        ];
        let [field, heads, list, note] = Layout::vertical(heights).areas(inner);
        let marked = |marker: &str, text: &Text| -> Line {
            [painter.span(Role::Title, marker)].into_iter().chain(painter.line(text).spans).collect()
        };
        Paragraph::new(picker.heads.iter().map(|head| marked("  ", head)).collect::<Vec<_>>())
            .render(heads, self.buffer);
        let height = usize::from(list.height);
        let first = picker.selected.saturating_sub(height / 2).min(picker.shown.len().saturating_sub(height));
        let mut choices = Vec::new();
        for (at, row) in (first..picker.shown.len()).zip(list.rows()) {
            marked(if at == picker.selected { "▸ " } else { "  " }, &picker.items[picker.shown[at]].text)
                .render(row, self.buffer);
            if at == picker.selected {
                self.buffer.set_style(row, painter.style(Role::Selection));
            }
            choices.push((row, at as isize - picker.selected as isize));
        }
        match picker.shown.get(picker.selected) {
            Some(&item) => {
                let rows = picker.items[item]
                    .note
                    .lines()
                    .flat_map(|line| wrap(&painter.span(Role::Dim, line.replace('\t', " ")).into(), width, 2));
                Paragraph::new([Line::default()].into_iter().chain(rows).collect::<Vec<_>>()).render(note, self.buffer);
            }
            None => painter.span(Role::Dim, "  nothing matches").render(list, self.buffer),
        }
        Drawn { choices, caret: Some(self.field(field, "> ", &picker.filter)) }
    }

    /// The CHECK line that failed, beside the output that it was tried on. Above it, on a narrow screen.
    fn file_check(&mut self, app: &App, scroll: &mut usize) {
        const CONTEXT: usize = 3;
        let painter = self.painter;
        let Some(Outcome::Failed(mismatch, output)) = app.outcome() else {
            let waiting =
                if app.awaits_outcome() { "still running" } else { "no RUN line was run, so there is no verdict" };
            let tone = if app.outcome().and_then(Outcome::passes) == Some(true) { Tone::Good } else { Tone::Plain };
            return self.page(
                "FileCheck",
                wrap(
                    &painter.toned(tone, app.outcome().map_or(waiting.into(), Outcome::describe)).into(),
                    usize::from(self.area.width) - 4,
                    0,
                ),
                &mut 0,
            );
        };
        let inner = self.frame("FileCheck", String::new(), (self.area.width.into(), self.area.height.into()));
        let [message, body] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(inner);
        Paragraph::new(wrap(
            &painter.span(Role::Error, format!("✗ {}", mismatch.message)).into(),
            inner.width.into(),
            2,
        ))
        .render(message, self.buffer);
        let halves = if inner.width >= 120 {
            Layout::horizontal([Constraint::Fill(1); 2]).spacing(2)
        } else {
            Layout::vertical([Constraint::Fill(2), Constraint::Fill(3)])
        };
        let [checks, result] = halves.areas(body);
        let numbered = |number: usize, marker: (Tone, &str), tone: Tone, text: &str| {
            painter.line(&Text::new(marker.0, marker.1).and(Tone::Dim, format!("{number:5} ")).and(tone, text.trim()))
        };
        let failing = mismatch.check_line.unwrap_or(1);
        let check = |number: usize| {
            let (marker, tone) =
                if Some(number) == mismatch.check_line { ("✗", Tone::Error) } else { (" ", Tone::Dim) };
            let line = numbered(number, (Tone::Error, marker), tone, &app.loaded.info.file_line(number)?);
            Some(if tone == Tone::Error { wrap(&line, checks.width.into(), 9) } else { vec![line] })
        };
        let lines = (failing.saturating_sub(CONTEXT.min(usize::from(checks.height) / 3)).max(1)..)
            .map_while(check)
            .flatten()
            .take(checks.height.into());
        Paragraph::new([painter.span(Role::Title, "the test").into()].into_iter().chain(lines).collect::<Vec<Line>>())
            .render(checks, self.buffer);
        let start = mismatch.input_line.unwrap_or(1);
        let start = mismatch
            .near_line
            .filter(|near| near.abs_diff(start) + 2 * CONTEXT > result.height.into())
            .unwrap_or(start)
            .saturating_sub(CONTEXT)
            .max(1);
        *scroll = (*scroll).min(output.lines().count().saturating_sub(start));
        let marker = |number: usize| match Some(number) {
            near if near == mismatch.near_line => (Tone::Warning, "?"),
            from if from == mismatch.input_line => (Tone::Note, "▸"),
            _ => (Tone::Plain, " "),
        };
        let form = if output.starts_with("---") { Form::Mir } else { Form::Asm };
        let lines = (1..)
            .zip(output.lines())
            .skip(start - 1 + *scroll)
            .take(result.height.into())
            .map(|(number, text)| numbered(number, marker(number), Tone::Code(form), text));
        let title = Line::from(vec![
            painter.span(Role::Title, "llc's output"),
            painter.span(Role::Dim, "  ▸ scanned from here   ? the likeliest match"),
        ]);
        let scanned = mismatch
            .input_line
            .filter(|&from| from < start + *scroll)
            .and_then(|from| Some(numbered(from, marker(from), Tone::Code(form), output.lines().nth(from - 1)?)));
        Paragraph::new([title].into_iter().chain(scanned).chain(lines).collect::<Vec<_>>()).render(result, self.buffer);
    }
}
