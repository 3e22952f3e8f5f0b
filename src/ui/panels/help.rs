//! The help page: the marks that are on the screen, then the keys, then the other marks.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::code::marks_on_screen;
use crate::app::{Action, App};
use crate::ui::legend::{self, Legend, Topic};
use crate::ui::lines::blank;
use crate::ui::painter::Painter;
use crate::ui::panel::Response;
use crate::ui::theme::Role;
use crate::ui::widgets::{PopupFrame, Reader};
use crate::view::glyphs;

const COLUMN_WIDTH: usize = 62;
const MARK_WIDTH: usize = 13;

pub fn act(action: Action, _app: &mut App) -> Response {
    match action {
        Action::Help => Response::open(Reader::new("help", page)),
        _ => Response::NotMine,
    }
}

fn page(room: Rect, app: &App, painter: &Painter) -> Lines {
    let target = TargetTraits::of(app);
    let mut drawn = marks_on_screen(app, painter);
    let verdicts = app.verdicts();
    let judged = verdicts.iter().flat_map(|verdicts| &verdicts.stages);
    drawn.push((Topic::Verdicts, judged.flat_map(|judged| &judged.verdict).map(glyphs::verdict).collect()));
    let is_on_screen = |legend: &Legend| drawn.iter().any(|(topic, text)| *topic == legend.topic && legend.is_in(text));
    let mut legends = legend::all();
    legends.retain(|legend| target.has_marks(legend.topic));
    let (on_screen, others): (Vec<Legend>, Vec<Legend>) = legends.into_iter().partition(is_on_screen);

    let mut sections = Vec::new();
    if !on_screen.is_empty() {
        sections.push(section(painter, "On this screen", on_screen.iter().map(|legend| legend_row(painter, legend))));
    }
    sections.extend(key_sections(painter, target));
    sections.extend(mark_sections(painter, &others));
    let column_count = (PopupFrame::most_width(room) / COLUMN_WIDTH).max(1);
    side_by_side(&into_columns(sections, column_count))
}

/// What the function's target has. Until that is known, it may have anything.
#[derive(Clone, Copy)]
struct TargetTraits {
    has_exec: bool,
    counts_pressure: bool,
    can_run: bool,
}

impl TargetTraits {
    fn of(app: &App) -> Self {
        let in_view = app.viewport().scene().and_then(|scene| scene.sides().find_map(|side| side.function()));
        let hinted = app.timeline().and_then(|timeline| timeline.hint.architecture);
        let Some(architecture) = in_view.map(|function| function.target.architecture).or(hinted) else {
            return Self { has_exec: true, counts_pressure: true, can_run: true };
        };
        let counts_pressure = !architecture.registers.files().is_empty();
        Self {
            has_exec: !architecture.waves.is_empty(),
            counts_pressure,
            can_run: architecture.semantics.is_modelled(),
        }
    }

    fn has_marks(self, topic: Topic) -> bool {
        match topic {
            Topic::Exec | Topic::Waits => self.has_exec,
            Topic::Pressure => self.counts_pressure,
            Topic::Values | Topic::Verdicts => self.can_run,
            _ => true,
        }
    }

    fn has_use_for(self, action: Action) -> bool {
        match action {
            Action::Partner | Action::Explain => self.has_exec,
            Action::Threads | Action::NextThread | Action::PreviousThread => self.can_run && self.has_exec,
            _ if action.is_about_runs() => self.can_run,
            Action::Peak | Action::Pressure | Action::FlagSource => self.counts_pressure,
            _ => true,
        }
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

fn key_sections(painter: &Painter, target: TargetTraits) -> Vec<Lines> {
    let mut sections = Vec::new();
    for group in Action::ALL.chunk_by(|own, next| own.group == next.group) {
        let mut rows = Vec::new();
        for described in group.iter().filter(|described| target.has_use_for(described.action)) {
            let keys: Vec<String> = painter.keymap.keys(described.action).collect();
            rows.push(row(painter, &keys.join(" "), Role::Key, described.help));
        }
        if !rows.is_empty() {
            sections.push(section(painter, group[0].group, rows));
        }
    }
    sections
}

fn legend_row(painter: &Painter, legend: &Legend) -> Line<'static> {
    // Among the other marks on the screen, `live` and `read` would not say what they are about.
    let subject = if legend.topic == Topic::Lanes { "lanes: " } else { "" };
    row(painter, &legend.mark, legend.role, &format!("{subject}{}", legend.meaning))
}

fn mark_sections(painter: &Painter, legends: &[Legend]) -> Vec<Lines> {
    let title_of = |legend: &Legend| match legend.topic {
        Topic::Exec => "Exec",
        Topic::Lanes => "Lanes, one cell each",
        Topic::Changes => "Changes",
        Topic::Values | Topic::Verdicts => "Values and verdicts",
        _ => "Other marks",
    };
    let groups = legends.chunk_by(|own, next| title_of(own) == title_of(next));
    groups
        .map(|group| section(painter, title_of(&group[0]), group.iter().map(|own| legend_row(painter, own))))
        .collect()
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
