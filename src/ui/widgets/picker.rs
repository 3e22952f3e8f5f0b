//! A list to pick from, which typing filters.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::PopupFrame;
use super::field::Field;
use crate::app::{App, Item, List};
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::lines::wrap;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom};
use crate::ui::theme::Role;
use crate::view::Text;

const LEAST_WIDTH: usize = 48;
const MARKER_WIDTH: usize = 2;
const MOST_NOTE_ROWS: usize = 4;
const LEAST_HEIGHT_FOR_NOTES: u16 = 13;
/// The size is taken from no more items than this, since it is worked out for each frame.
const MOST_MEASURED: usize = 2000;

type ItemSource = fn(&App) -> Vec<Item>;

pub struct Picker {
    title: String,
    heads: Vec<Text>,
    items: Vec<Item>,
    /// For items whose text changes while the list is open.
    source: Option<ItemSource>,
    filter: Field,
    /// Positions in `items`, the best match first.
    matches: Vec<usize>,
    /// A position in `matches`.
    selected: usize,
    layout: PickerLayout,
}

#[derive(Default)]
struct PickerLayout {
    frame: PopupFrame,
    heads: Rect,
    list: Rect,
    note: Rect,
    note_width: usize,
    /// The position in `matches` of the list's first row.
    first_row: usize,
}

/// Picking.
impl Picker {
    pub fn new(list: List) -> Self {
        Self {
            title: list.title,
            heads: list.heads,
            matches: (0..list.items.len()).collect(),
            items: list.items,
            source: None,
            filter: Field::new("> ", String::new()),
            selected: list.selected,
            layout: PickerLayout::default(),
        }
    }

    /// Takes its items anew for each frame, as long as there are as many.
    pub fn updated_from(self, source: ItemSource) -> Self {
        Self { source: Some(source), ..self }
    }

    fn selected_item(&self) -> Option<&Item> {
        Some(&self.items[*self.matches.get(self.selected)?])
    }

    fn accept(&self, app: &mut App) -> Next {
        let Some(item) = self.selected_item() else { return Next::Stay };
        app.choose(item.choice.clone());
        Next::Close
    }

    fn refilter(&mut self) {
        let typed = self.filter.text();
        let pattern = Pattern::new(typed, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let mut matcher = Matcher::default();
        let mut buffer = Vec::new();
        let mut ranked = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            let name = item.name.clone().unwrap_or_else(|| item.text.plain());
            if let Some(score) = pattern.score(Utf32Str::new(&name, &mut buffer), &mut matcher) {
                let is_whole_word = name.split(' ').any(|word| word == typed);
                ranked.push((MatchQuality { is_whole_word, score }, position));
            }
        }
        ranked.sort_by_key(|&(quality, _)| Reverse(quality));
        self.matches = ranked.into_iter().map(|(_, position)| position).collect();
        self.selected = 0;
    }
}

/// A whole word outranks any score, so that a pass can be picked though its name is the start of another's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MatchQuality {
    is_whole_word: bool,
    score: u32,
}

/// Showing.
impl Picker {
    fn content_width(&self, room: Rect) -> usize {
        let texts = self.items.iter().take(MOST_MEASURED).map(|item| &item.text).chain(&self.heads);
        let widest = texts.map(Text::char_count).max().unwrap_or(0);
        (MARKER_WIDTH + widest).max(LEAST_WIDTH).min(PopupFrame::most_width(room))
    }

    /// Enough for the longest note and a blank row above it, so that the frame stays put as the selection moves.
    fn note_rows(&self, room: Rect, width: usize) -> usize {
        const LOST_TO_WRAPPING: usize = 8;
        let mut most = 0;
        for item in self.items.iter().take(MOST_MEASURED) {
            let rows: usize = item.note.lines().map(|line| line.len().div_ceil(width - LOST_TO_WRAPPING)).sum();
            most = most.max(rows);
        }
        if most == 0 || room.height < LEAST_HEIGHT_FOR_NOTES { 0 } else { most.min(MOST_NOTE_ROWS) + 1 }
    }

    /// Each row of the list, with its position in `matches`.
    fn rows(&self) -> impl Iterator<Item = (usize, Rect)> + use<> {
        (self.layout.first_row..self.matches.len()).zip(self.layout.list.rows())
    }

    fn draw_note(&self, item: &Item, buffer: &mut Buffer, painter: &Painter) {
        let mut rows = vec![Line::default()];
        for line in item.note.lines() {
            let line = Line::from(painter.span(Role::Dim, line.replace('\t', " ")));
            rows.extend(wrap(&line, self.layout.note_width, 2));
        }
        Paragraph::new(rows).render(self.layout.note, buffer);
    }
}

fn marked(marker: &str, text: &Text, painter: &Painter) -> Line<'static> {
    let mut line = Line::from(painter.span(Role::Title, marker));
    line.extend(painter.line(text).spans);
    line
}

impl Popup for Picker {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        match press.in_field() {
            Some(Typed::Cancel) => return Next::Close,
            Some(Typed::Accept) => return self.accept(app),
            Some(Typed::Move(rows)) => self.scroll(rows),
            Some(Typed::Edit(request)) => {
                let has_changed = self.filter.edit(request);
                if has_changed {
                    self.refilter();
                }
            }
            None => {}
        }
        Next::Stay
    }

    fn scroll(&mut self, rows: isize) {
        self.selected = self.selected.saturating_add_signed(rows).min(self.matches.len().saturating_sub(1));
    }

    fn click(&mut self, position: Position, app: &mut App) -> Next {
        let Some((clicked, _)) = self.rows().find(|(_, area)| area.contains(position)) else { return Next::Close };
        self.selected = clicked;
        self.accept(app)
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        vec![
            Hint::fixed("type", "to filter"),
            Hint::fixed("↑↓", "move"),
            Hint::fixed("Enter", "go"),
            Hint::fixed("Esc", "close"),
        ]
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, _painter: &Painter) {
        if let Some(source) = self.source {
            let items = source(app);
            if items.len() == self.items.len() {
                self.items = items;
            }
        }
        let width = self.content_width(room.body);
        let note_rows = self.note_rows(room.body, width);
        let height = 1 + self.heads.len() + self.items.len().max(1) + note_rows;
        let mut frame = PopupFrame::around(room.body, &self.title, width, height);
        frame.set_footer(format!(" {}/{} ", (self.selected + 1).min(self.matches.len()), self.matches.len()));
        let heights = [
            Constraint::Length(1),
            Constraint::Length(self.heads.len() as u16),
            Constraint::Fill(1),
            Constraint::Length(note_rows as u16),
        ];
        let [filter, heads, list, note] = Layout::vertical(heights).areas(frame.inner());
        self.filter.lay_out(filter);
        let list_height = usize::from(list.height);
        let last_first_row = self.matches.len().saturating_sub(list_height);
        let first_row = self.selected.saturating_sub(list_height / 2).min(last_first_row);
        self.layout = PickerLayout { frame, heads, list, note, note_width: width, first_row };
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.layout.frame.draw(buffer, painter);
        let heads: Vec<Line> = self.heads.iter().map(|head| marked("  ", head, painter)).collect();
        Paragraph::new(heads).render(self.layout.heads, buffer);
        for (position, area) in self.rows() {
            let text = &self.items[self.matches[position]].text;
            if position == self.selected {
                marked("▸ ", text, painter).render(area, buffer);
                buffer.set_style(area, painter.style(Role::Selection));
            } else {
                marked("  ", text, painter).render(area, buffer);
            }
        }
        match self.selected_item() {
            Some(item) => self.draw_note(item, buffer, painter),
            None => painter.span(Role::Dim, "  nothing matches").render(self.layout.list, buffer),
        }
        self.filter.draw(buffer, painter);
    }

    fn caret(&self) -> Option<Position> {
        Some(self.filter.caret())
    }
}
