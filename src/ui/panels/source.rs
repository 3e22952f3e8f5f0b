//! The source around the line that the cursor's instruction comes from.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::{Action, App, Choice, Item, List, Side};
use crate::load::SourceFile;
use crate::mir::SourcePosition;
use crate::target::Name;
use crate::ui::lines::{Part, fit, padded};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response, is_low};
use crate::ui::theme::Role;
use crate::ui::widgets::Picker;
use crate::view::{Text, Tone};

const LEAST_SCREEN_HEIGHT: u16 = 16;
const NO_LINE: &str = "this line has no place in the source";

#[derive(Default)]
pub struct Source {
    title: Line<'static>,
    rows: Vec<SourceRow>,
}

struct SourceRow {
    area: Rect,
    position: SourcePosition,
    line: Line<'static>,
    is_current: bool,
}

impl Panel for Source {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        match action {
            Action::Source => app.toggle_source(),
            Action::MarkSourceLine => match app.source_position() {
                Some(position) => app.mark_source_line(position),
                None => app.say(Tone::Dim, format!("{NO_LINE}; {{pick-source-line}} picks one")),
            },
            Action::InlinedAt => {
                if !app.step_out_of_inlined() {
                    app.say(Tone::Dim, "this line was not inlined");
                }
            }
            Action::PickSourceLine => return pick_line(app),
            _ => return Response::NotMine,
        }
        Response::Done
    }

    fn dock(&mut self, screen: Rect, app: &App, _painter: &Painter) -> Dock {
        // On a low screen, the values take its place.
        if !app.shows_source() || screen.height < LEAST_SCREEN_HEIGHT || (app.switches.values && is_low(screen)) {
            return Dock::Hidden;
        }
        // A title, and as many lines above the one of interest as below it.
        Dock::Bottom(2 + 2 * ((screen.height - LEAST_SCREEN_HEIGHT) / 10).min(4))
    }

    fn lay_out(&mut self, area: Rect, app: &mut App, painter: &Painter) {
        self.title = title(app, painter, area.width.saturating_sub(4).into());
        self.rows.clear();
        let Some(centre) = app.nearest_source_position() else { return };
        let Some(file) = app.source_file(centre) else { return };
        let height = u32::from(area.height.saturating_sub(1));
        let first_of_last_page = (file.lines.len() as u32 + 1).saturating_sub(height);
        let first = centre.line.saturating_sub(height / 2).min(first_of_last_page).max(1);
        for (number, area) in (first..).zip(padded(area).rows().skip(1)) {
            let Some(text) = file.line(number) else { break };
            let is_current = number == centre.line && app.source_position().is_some();
            let position =
                SourcePosition { line: number, column: if is_current { centre.column } else { 0 }, ..centre };
            let line = source_line(app, painter, position, text, is_current);
            self.rows.push(SourceRow { area, position, line, is_current });
        }
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, _app: &App, painter: &Painter) {
        painter.span(Role::Border, "─".repeat(area.width.into())).render(area, buffer);
        self.title.clone().render(padded(area), buffer);
        for row in &self.rows {
            if row.is_current {
                buffer.set_style(row.area, painter.style(Role::Cursor));
            }
            row.line.clone().render(row.area, buffer);
        }
    }

    fn click(&mut self, position: Position, app: &mut App) {
        if let Some(row) = self.rows.iter().find(|row| row.area.contains(position)) {
            app.mark_source_line(row.position);
        }
    }
}

fn title(app: &App, painter: &Painter, width: usize) -> Line<'static> {
    let mut parts: Vec<Part> = Vec::new();
    match app.source_position() {
        Some(position) => {
            parts.push(painter.part(0, Role::Title, name_within(position, width / 2)));
            if app.source_file(position).is_some_and(|file| file.path.is_none()) {
                parts.push(painter.part(0, Role::Warning, "the file was not found"));
            }
            let depth = app.source_depth();
            let advice = match app.cursor_location().positions().nth(depth + 1) {
                Some(call) => format!("inlined at {} ({{inlined-at}} goes there)", call.in_short()),
                None if depth > 0 => "an inlined call ({inlined-at} goes into it)".into(),
                None => String::new(),
            };
            parts.push(painter.part(1, Role::Dim, painter.keymap.expand(&advice)));
        }
        None => {
            parts.extend(app.nearest_source_position().map(|nearest| painter.part(1, Role::Dim, nearest.file.text())));
            parts.push(painter.part(0, Role::Dim, NO_LINE));
        }
    }
    let mut title = Line::from(" ");
    title.extend(fit(parts, 2, width).spans);
    title.push_span(" ");
    title
}

fn name_within(position: SourcePosition, width: usize) -> String {
    let whole = position.to_string();
    if whole.len() <= width { whole } else { position.in_short() }
}

/// The character at the position's column is underlined.
fn source_line(app: &App, painter: &Painter, position: SourcePosition, text: &str, is_current: bool) -> Line<'static> {
    let is_marked = app.marked_source_line().is_some_and(|marked| marked.is_on_line_of(position));
    let role = if is_current { Role::Text } else { Role::Dim };
    let mut spans = vec![
        painter.span(Role::Title, if is_current { "▸" } else { " " }),
        painter.span(Role::Note, if is_marked { "»" } else { " " }),
        painter.span(Role::Dim, format!("{:4} ", position.line)),
    ];
    let piece = |text: &str| painter.span(role, text.replace('\t', "    "));
    // A column counts bytes, from 1.
    if position.column > 0
        && let Some((before, rest)) = text.split_at_checked(position.column as usize - 1)
    {
        let (pointed_at, after) = rest.split_at(rest.ceil_char_boundary(1));
        let pointed_at: Span = piece(pointed_at).patch_style(painter.style(Role::CursorOperand));
        spans.extend([piece(before), pointed_at, piece(after)]);
    } else {
        spans.push(piece(text));
    }
    Line::from(spans)
}

/// Lists the lines of the file in view, each with the number of its instructions at this stage.
fn pick_line(app: &mut App) -> Response {
    let Some(side) = app.viewport().cursor_side() else { return Response::Done };
    let Some(start) = app.nearest_source_position() else {
        app.say(Tone::Dim, "no line near this one has a place in the source; -g gives those");
        return Response::Done;
    };
    let file = app.source_file(start).unwrap_or_default();
    let items = line_items(&file, start.file, &instruction_counts(side, start.file));
    let selected = items.iter().position(|item| item.choice == Choice::SourceLine(start.without_column()));
    let heads = vec![Text::new(Tone::Dim, " line  instructions")];
    Response::open(Picker::new(List::new(start.file.text(), items).under(heads).starting_on(selected.unwrap_or(0))))
}

/// By line.
fn instruction_counts(side: &Side, file: Name) -> FxHashMap<u32, usize> {
    let mut counts = FxHashMap::default();
    for line in side.stage().body.lines.indices().filter(|line| side.hidden_lines.binary_search(line).is_err()) {
        // A line of a function that calls itself can stand twice in one location.
        let numbers: FxHashSet<u32> =
            side.location(line).positions().filter(|own| own.file == file).map(|own| own.line).collect();
        for number in numbers {
            *counts.entry(number).or_default() += 1;
        }
    }
    counts
}

/// Of a file that was not found, only the lines that have instructions.
fn line_items(file: &SourceFile, name: Name, counts: &FxHashMap<u32, usize>) -> Vec<Item> {
    let mut numbers: Vec<u32> = (1..=file.lines.len() as u32).chain(counts.keys().copied()).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut items = Vec::new();
    for number in numbers {
        let code = file.line(number).unwrap_or_default().replace('\t', "    ");
        let (count, tone) = match counts.get(&number) {
            Some(count) => (count.to_string(), Tone::Plain),
            None => (String::new(), Tone::Dim),
        };
        let text =
            Text::new(Tone::Dim, format!("{number:5} ")).and(Tone::Note, format!("{count:>4}  ")).and(tone, &code);
        let choice = Choice::SourceLine(SourcePosition { file: name, line: number, column: 0 });
        items.push(Item::new(text, choice).named(format!("{number} {code}")));
    }
    items
}
