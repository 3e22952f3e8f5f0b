//! The help page: every key and every glyph.

use ratatui::buffer::Buffer;
use ratatui::text::Line;

use crate::app::{Action, App};
use crate::ui::hints::Hint;
use crate::ui::keys::Press;
use crate::ui::lines::blank;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::theme::Role;
use crate::ui::widgets::{Page, PopupFrame};
use crate::view::{ExecGutter, glyphs};

const COLUMN_WIDTH: usize = 62;
const MARK_WIDTH: usize = 13;

struct Legend {
    mark: &'static str,
    role: Role,
    meaning: &'static str,
}

impl Legend {
    const fn new(mark: &'static str, role: Role, meaning: &'static str) -> Self {
        Self { mark, role, meaning }
    }
}

const MASKS: [Legend; 7] = [
    Legend::new("entry", Role::ExecEntry, "the mask that the function was entered with"),
    Legend::new("entry & %2", Role::ExecPartial, "narrowed by %2; `&%2` for short, `~` for else"),
    Legend::new("& loop3", Role::ExecPartial, "the threads still in the loop at bb.3"),
    Legend::new("& live", Role::ExecPartial, "less the threads that were killed or demoted"),
    Legend::new("all 0x7 wqm", Role::ExecWhole, "every thread, a constant, whole quads"),
    Legend::new("none", Role::ExecNone, "no thread"),
    Legend::new("?", Role::ExecUnknown, "not known"),
];
const SIGNS: [(char, &str); 7] = [
    ('+', "added"),
    ('-', "removed"),
    ('~', "changed; the operands are marked"),
    ('↕', "moved"),
    ('^', "only flags changed"),
    ('#', "only renumbered"),
    ('·', "in a summary: other lines, such as live-ins"),
];
const OTHERS: [Legend; 7] = [
    Legend::new("✗ ▲ i", Role::Error, "an error, a warning, a note"),
    Legend::new("→", Role::Error, "an instruction that plays a part in a finding"),
    Legend::new("╭ │ ╰", Role::Border, "a branch; ┆ goes back, closing a loop"),
    Legend::new("s v a", Role::Pressure, "live SGPRs, VGPRs and AGPRs after the line"),
    Legend::new("▂ ▄ ▇", Role::Pressure, "a stage's peak pressure"),
    Legend::new("≠", Role::Warning, "differs from the previous or other run"),
    Legend::new("=", Role::Note, "the stage that is fixed on the left"),
];

pub fn act(action: Action, _app: &mut App) -> Response {
    match action {
        Action::Help => Response::open(Help::default()),
        _ => Response::NotMine,
    }
}

#[derive(Default)]
struct Help {
    page: Page,
}

impl Popup for Help {
    fn press(&mut self, press: Press, _app: &mut App) -> Next {
        self.page.press(press)
    }

    fn scroll(&mut self, rows: isize) {
        self.page.scroll(rows);
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        Page::hints()
    }

    fn lay_out(&mut self, room: PopupRoom, _app: &App, painter: &Painter) {
        let mut sections = key_sections(painter);
        sections.extend(mark_sections(painter));
        let column_count = (PopupFrame::most_width(room.body) / COLUMN_WIDTH).max(1);
        self.page.lay_out(room.body, "help", side_by_side(&into_columns(sections, column_count)));
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}

type Lines = Vec<Line<'static>>;

fn row(painter: &Painter, mark: &str, role: Role, meaning: &str) -> Line<'static> {
    Line::from(vec![painter.span(role, format!("  {mark:MARK_WIDTH$} ")), painter.span(Role::Text, meaning)])
}

fn section(painter: &Painter, title: &str, rows: impl IntoIterator<Item = Line<'static>>) -> Lines {
    let mut lines = vec![Line::from(painter.span(Role::Title, title))];
    lines.extend(rows);
    lines.push(Line::default());
    lines
}

fn key_sections(painter: &Painter) -> Vec<Lines> {
    let mut sections = Vec::new();
    for group in Action::ALL.chunk_by(|a, b| a.group == b.group) {
        let mut rows = Vec::new();
        for described in group {
            let keys: Vec<String> = painter.keymap.keys(described.action).collect();
            rows.push(row(painter, &keys.join(" "), Role::Key, described.help));
        }
        sections.push(section(painter, group[0].group, rows));
    }
    sections
}

fn mark_sections(painter: &Painter) -> Vec<Lines> {
    let legend_row = |legend: Legend| row(painter, legend.mark, legend.role, legend.meaning);
    let mut exec = Vec::from(MASKS.map(legend_row));
    exec.extend(ExecGutter::LEGEND.map(|(glyph, meaning)| row(painter, &glyph.to_string(), Role::Rail, meaning)));
    let lanes = glyphs::CELLS
        .map(|(cell, meaning)| row(painter, &format!("[{}]", glyphs::cell(cell)), Role::of_cell(cell), meaning));
    let changes = SIGNS.map(|(sign, meaning)| row(painter, &sign.to_string(), Role::of_sign(sign), meaning));
    vec![
        section(painter, "Exec", exec),
        section(painter, "Lanes, one cell each", lanes),
        section(painter, "Changes", changes),
        section(painter, "Other marks", OTHERS.map(legend_row)),
    ]
}

/// No section is split. Each goes to the column in which its middle would fall if all were equally long.
fn into_columns(sections: Vec<Lines>, count: usize) -> Vec<Lines> {
    let total: usize = sections.iter().map(Vec::len).sum();
    let mut columns = vec![Lines::new(); count];
    let mut placed = 0;
    for section in sections {
        let middle = placed + section.len() / 2;
        placed += section.len();
        columns[middle * count / total].extend(section);
    }
    columns
}

fn side_by_side(columns: &[Lines]) -> Lines {
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let mut lines = vec![Line::default(); height];
    for column in columns {
        for (position, line) in lines.iter_mut().enumerate() {
            let own = column.get(position).cloned().unwrap_or_default();
            let padding = blank(COLUMN_WIDTH.saturating_sub(own.width()));
            line.extend(own.spans);
            line.push_span(padding);
        }
    }
    lines
}
