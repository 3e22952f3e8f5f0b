//! The outline: the blocks nested by loop and divergent region, with their figures. Also the plain list of blocks.

use super::findings::severity_mark;
use super::refusals;
use crate::analysis::Analysed;
use crate::app::{Action, App, Choice, Item, List, Scene, SceneLine, Side};
use crate::check::Severity;
use crate::mir::{BlockIdx, LineIdx};
use crate::model::{BlockFigures, OutlineEntry, OutlineItem, block_figures, outline};
use crate::target::RegisterFile;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::view::{Pane, Text, Tone, block_name, enclosure_name, glyphs, shorten};

const MOST_NAME_WIDTH: usize = 44;
const MOST_INDENTED_DEPTH: usize = 10;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Outline => ask_for_outline(app),
        Action::PickBlock => pick_block(app),
        _ => Response::NotMine,
    }
}

/// The right side's line at the cursor's height.
fn cursor_line(app: &App) -> LineIdx {
    let viewport = app.viewport();
    let Some(scene) = viewport.scene() else { return LineIdx::FIRST };
    let up_to_cursor = scene.rows.iter().take(viewport.cursor_row().index() + 1);
    up_to_cursor.filter_map(|(_, row)| row.new).last().unwrap_or(LineIdx::FIRST)
}

fn pick_block(app: &mut App) -> Response {
    let Some(scene) = app.viewport().scene() else { return refusals::no_mir(app) };
    let blocks = block_starts(&scene.right);
    if blocks.is_empty() {
        app.say(Tone::Dim, "this stage has no named block");
        return Response::Done;
    }
    let cursor = cursor_line(app);
    let selected = blocks.iter().rposition(|(line, _)| *line <= cursor).unwrap_or(0);
    let mut items = Vec::new();
    for (line, name) in blocks {
        let header = scene.right.line(line).map_or("", |header| header.text());
        let text = Text::new(Tone::Code(scene.right.stage().form), header);
        items.push(
            Item::new(text, Choice::Line(SceneLine { pane: Pane::Right, line })).named(names_to_type(&name, header)),
        );
    }
    Response::open(Picker::new(List::new("blocks", items).starting_on(selected)))
}

fn block_starts(side: &Side) -> Vec<(LineIdx, String)> {
    let Some(function) = side.function() else { return side.labels.clone() };
    function.block_indices().map(|block| (function.header_line(block), block_name(function, block))).collect()
}

/// A whole word outranks any other match, so `3` and `bb.3` go to `bb.3.exit`, and not to `bb.13`.
fn names_to_type(name: &str, header: &str) -> String {
    let Some(rest) = name.strip_prefix("bb.") else { return format!("{} {name}", name.trim_start_matches('%')) };
    let (number, own_name) = rest.split_once('.').unwrap_or((rest, ""));
    format!("{number} bb.{number} %bb.{number} {own_name} {header}")
}

fn ask_for_outline(app: &mut App) -> Response {
    let Some(scene) = app.viewport().shared_scene() else { return refusals::no_mir(app) };
    let Some(stage) = scene.right.analysed.clone() else {
        app.say(Tone::Dim, "only MIR has an outline; {pick-block} lists the blocks");
        return Response::Done;
    };
    let sightings = app.sightings_in(Pane::Right);
    let findings: Vec<_> = sightings.iter().filter_map(|seen| Some((seen.fault.line?, seen.fault.severity))).collect();
    let cursor = cursor_line(app);
    app.work_out_list(move |_| outline_list(&scene, &stage, &findings, cursor));
    Response::Done
}

struct OutlineRow {
    name: String,
    figures: BlockFigures,
    findings: Vec<Severity>,
}

fn outline_list(scene: &Scene, stage: &Analysed, findings: &[(LineIdx, Severity)], cursor: LineIdx) -> List {
    let function = &*stage.function;
    let before = scene.left.as_ref().and_then(Side::function).zip(scene.diff.as_deref());
    let left_hidden = scene.left.as_ref().map_or(&[][..], |left| &left.hidden_lines);
    let figures = block_figures(stage, before, [left_hidden, &scene.right.hidden_lines]);
    let entries = outline(stage);
    let mut rows = Vec::new();
    for entry in &entries {
        let own = BlockFigures::total(entry.blocks.iter().map(|&block| &figures[block]));
        let is_inside = |line: LineIdx| {
            function.block_on_line(line).is_some_and(|block| entry.blocks.binary_search(&block).is_ok())
        };
        let findings = findings.iter().filter(|(line, _)| is_inside(*line)).map(|&(_, severity)| severity).collect();
        rows.push(OutlineRow { name: indented_name(stage, entry), figures: own, findings });
    }
    let table = Table::new(&rows, stage.pressures().peak.used_files());
    let cursor_block = function.block_on_line(cursor);
    let mut items = Vec::new();
    let mut selected = 0;
    for (entry, row) in entries.iter().zip(&rows) {
        let line = function.header_line(entry.blocks[0]);
        let item = Item::new(table.row(entry, row), Choice::Line(SceneLine { pane: Pane::Right, line }));
        let OutlineItem::Block(block) = entry.item else {
            items.push(item.named(row.name.clone()));
            continue;
        };
        if Some(block) == cursor_block {
            selected = items.len();
        }
        let names = names_to_type(&block_name(function, block), function.body.lines[line].text());
        items.push(item.named(names).with_note(neighbours(stage, block)));
    }
    List::new("outline", items).under(vec![table.heads()]).starting_on(selected)
}

fn indented_name(stage: &Analysed, entry: &OutlineEntry) -> String {
    let name = match &entry.item {
        OutlineItem::Block(block) => block_name(&stage.function, *block),
        OutlineItem::Enclosure(enclosure) => enclosure_name(enclosure),
    };
    let indent = "│ ".repeat(entry.depth.min(MOST_INDENTED_DEPTH));
    let room = MOST_NAME_WIDTH - indent.chars().count();
    indent + &shorten(&name, room)
}

/// `from bb.0, bb.3; to bb.2`.
fn neighbours(stage: &Analysed, block: BlockIdx) -> String {
    let function = &*stage.function;
    let block = function.block(block);
    let mut clauses = Vec::new();
    for (word, others) in [("from", &block.predecessors), ("to", &block.successors)] {
        let names: Vec<String> = others.iter().map(|&other| format!("bb.{}", function.block(other).number)).collect();
        if !names.is_empty() {
            clauses.push(format!("{word} {}", names.join(", ")));
        }
    }
    clauses.join("; ")
}

struct Table {
    name_width: usize,
    changes_width: usize,
    files: Vec<&'static RegisterFile>,
}

impl Table {
    fn new(rows: &[OutlineRow], files: Vec<&'static RegisterFile>) -> Self {
        let mut table = Self { name_width: "block".len(), changes_width: "changes".len(), files };
        for row in rows {
            table.name_width = table.name_width.max(row.name.chars().count());
            table.changes_width = table.changes_width.max(row.figures.changes.to_string().chars().count());
        }
        table
    }

    fn heads(&self) -> Text {
        let Self { name_width, changes_width, .. } = *self;
        let files: String = self.files.iter().map(|file| format!("{:>5}", file.key)).collect();
        Text::new(Tone::Dim, format!("  {:name_width$} instrs  {:changes_width$}{files}  findings", "block", "changes"))
    }

    fn row(&self, entry: &OutlineEntry, row: &OutlineRow) -> Text {
        let Self { name_width, changes_width, .. } = *self;
        let name_tone = if matches!(entry.item, OutlineItem::Block(_)) { Tone::Plain } else { Tone::Note };
        let mut peaks = String::new();
        for file in &self.files {
            let peak = row.figures.peak_of(file).map(|count| count.to_string());
            peaks += &format!("{:>5}", peak.unwrap_or_default());
        }
        let mut text = severity_mark(row.findings.iter().copied().max())
            .and(name_tone, format!("{:name_width$}", row.name))
            .and(Tone::Dim, format!(" {:6}  ", row.figures.instr_count))
            .and(Tone::Warning, format!("{:changes_width$}", row.figures.changes))
            .and(Tone::Note, format!("{peaks}  "));
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            let count = row.findings.iter().filter(|&&own| own == severity).count();
            if count > 0 {
                text = text.and(severity.into(), format!("{}{count} ", glyphs::severity(severity)));
            }
        }
        text
    }
}
