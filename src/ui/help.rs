//! The help page: every key and every glyph.

use ratatui::text::Line;

use super::gutter::cell_role;
use super::painter::Painter;
use super::pass_list::sign_role;
use super::theme::Role;
use crate::app::Action;
use crate::view::{ExecGutter, glyphs};

const COLUMN_WIDTH: usize = 62;
const KEYS_WIDTH: usize = 13;

const MASKS: [(&str, Role, &str); 7] = [
    ("entry", Role::ExecEntry, "the mask that the function was entered with"),
    ("entry & %2", Role::ExecPartial, "narrowed by %2; `&%2` for short, `~` for else"),
    ("& loop3", Role::ExecPartial, "the threads still in the loop at bb.3"),
    ("& live", Role::ExecPartial, "less the threads that were killed or demoted"),
    ("all 0x7 wqm", Role::ExecWhole, "every thread, a constant, whole quads"),
    ("none", Role::ExecNone, "no thread"),
    ("?", Role::ExecUnknown, "not known"),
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
const OTHERS: [(&str, Role, &str); 7] = [
    ("✗ ▲ i", Role::Error, "an error, a warning, a note"),
    ("→", Role::Error, "an instruction that plays a part in a finding"),
    ("╭ │ ╰", Role::Border, "a branch; ┆ goes back, closing a loop"),
    ("s v a", Role::Pressure, "live SGPRs, VGPRs and AGPRs after the line"),
    ("▂ ▄ ▇", Role::Pressure, "a stage's peak pressure"),
    ("≠", Role::Warning, "differs from the previous or other run"),
    ("=", Role::Note, "the stage that is fixed on the left"),
];

/// In as many columns as fit.
pub fn lines(painter: &Painter, width: usize) -> Vec<Line<'static>> {
    let row = |key: String, role: Role, text: &str| {
        Line::from(vec![painter.span(role, format!("  {key:KEYS_WIDTH$} ")), painter.span(Role::Text, text)])
    };
    let section = |title: &str, rows: Vec<Line<'static>>| {
        [Line::from(painter.span(Role::Title, title))]
            .into_iter()
            .chain(rows)
            .chain([Line::default()])
            .collect::<Vec<_>>()
    };
    let keys = Action::ALL.chunk_by(|a, b| a.group == b.group).map(|group| {
        section(
            group[0].group,
            group
                .iter()
                .map(|own| row(painter.keymap.keys(own.action).collect::<Vec<_>>().join(" "), Role::Key, own.help))
                .collect(),
        )
    });
    let listed = |rows: &[(&str, Role, &str)]| {
        rows.iter().map(|(key, role, text)| row((*key).into(), *role, text)).collect::<Vec<_>>()
    };
    let marks = [
        section(
            "Exec",
            listed(&MASKS)
                .into_iter()
                .chain(ExecGutter::LEGEND.map(|(glyph, text)| row(glyph.into(), Role::Rail, text)))
                .collect(),
        ),
        section(
            "Lanes, one cell each",
            glyphs::CELLS.map(|(cell, text)| row(format!("[{}]", glyphs::cell(cell)), cell_role(cell), text)).into(),
        ),
        section("Changes", SIGNS.map(|(sign, text)| row(sign.into(), sign_role(sign), text)).into()),
        section("Other marks", listed(&OTHERS)),
    ];
    let sections: Vec<Vec<Line>> = keys.chain(marks).collect();
    let (count, total) = ((width / COLUMN_WIDTH).max(1), sections.iter().map(Vec::len).sum::<usize>());
    let (mut columns, mut placed) = (vec![Vec::new(); count], 0);
    for section in sections {
        let column = (placed + section.len() / 2) * count / total;
        placed += section.len();
        columns[column].extend(section);
    }
    let joined = |at: usize| {
        let cells = columns.iter().map(|column| column.get(at).cloned().unwrap_or_default());
        let padded = |cell: Line<'static>| {
            let padding = " ".repeat(COLUMN_WIDTH.saturating_sub(cell.width()));
            cell.spans.into_iter().chain([padding.into()])
        };
        cells.flat_map(padded).collect()
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(joined).collect()
}
