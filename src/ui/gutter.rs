//! The columns to the left of the code: blame, exec, pressure, lane strips and branch rails.

use std::ops::Range;

use ratatui::text::Span;

use super::painter::{Painter, pin_role, shorten};
use super::theme::Role;
use crate::analysis::Cell;
use crate::analysis::exec::Kind;
use crate::app::{App, Pane, Pin, Scene, Side};
use crate::model::Holder;
use crate::target::RegRange;
use crate::view::{ExecGutter, glyphs};

const LEAST_WIDTH_FOR_PRESSURE: usize = 100;
/// Most registers are no wider, so that the code stays put as the cursor moves.
const USUAL_LANES: usize = 4;

/// The widths of a pane's columns. 0 leaves one out.
pub struct Gutter<'a> {
    app: &'a App,
    scene: &'a Scene,
    painter: &'a Painter,
    blame: usize,
    rails: usize,
    label: usize,
    /// For each bank.
    pressure: [usize; 3],
    strip: usize,
    /// The register under the cursor.
    subject: Option<RegRange>,
    /// For each pane, the pins with where they are.
    pins: [Vec<(&'a Pin, Vec<Holder>)>; 2],
    branches: usize,
}

pub fn exec_role(kind: Kind) -> Role {
    match kind {
        Kind::Entry => Role::ExecEntry,
        Kind::Partial => Role::ExecPartial,
        Kind::None => Role::ExecNone,
        Kind::Unknown => Role::ExecUnknown,
        Kind::All | Kind::Constant(_) | Kind::Wqm | Kind::Other => Role::ExecWhole,
    }
}

pub fn cell_role(cell: Cell) -> Role {
    match cell {
        Cell::Written => Role::LaneWritten,
        Cell::Read | Cell::LastRead => Role::LaneRead,
        Cell::Live => Role::LaneLive,
        Cell::WrittenDead | Cell::Dead => Role::LaneDead,
        Cell::ReadUndefined | Cell::Undefined => Role::LaneUndefined,
    }
}

impl<'a> Gutter<'a> {
    /// For a pane of this width that shows these sides.
    pub fn new(app: &'a App, scene: &'a Scene, painter: &'a Painter, panes: &[Pane], width: usize) -> Self {
        let sides = || panes.iter().filter_map(|&pane| scene.side(pane)).filter(|side| side.analysed.is_some());
        let most = |measure: fn(&Side) -> usize| sides().map(measure).max().unwrap_or(0);
        let is_roomy = width >= 70;
        let label = match most(|side| side.longest_label) {
            0 => 0,
            longest if longest <= width / 5 => longest.max(5),
            _ => most(|side| side.longest_term).clamp(5, 18),
        };
        let shows_pressure = label > 0 && (width >= LEAST_WIDTH_FOR_PRESSURE) != app.switches.flip_pressure;
        let peaks = sides().filter_map(|side| side.analysed.as_ref()).map(|stage| stage.pressures().peak);
        let peaks =
            peaks.fold([0; 3], |most, peak| [most[0].max(peak.sgpr), most[1].max(peak.vgpr), most[2].max(peak.agpr)]);
        let pressure = [0, 1, 2].map(|bank| {
            if shows_pressure && (bank < 2 || peaks[bank] > 0) { peaks[bank].to_string().len() + 1 } else { 0 }
        });
        let subject = app
            .cursor_side()
            .zip(app.cursor_register())
            .and_then(|(side, (_, _, reg))| side.analysed.as_ref()?.function.strip_range(reg));
        // Two long strips would leave no room for the code.
        let subject =
            subject.filter(|range| panes.contains(&app.cursor.pane) || usize::from(range.lane_count()) <= USUAL_LANES);
        let least = if label == 0 {
            1
        } else if is_roomy {
            USUAL_LANES
        } else {
            2
        };
        let pins = |pane: Pane| {
            scene
                .side(pane)
                .into_iter()
                .flat_map(|side| app.pins.iter().map(move |pin| (pin, pin.holders(side))))
                .collect()
        };
        let mut this =
            Self {
                app,
                scene,
                painter,
                blame: if scene.blame.is_some() && panes.contains(&Pane::Right) {
                    scene
                        .right
                        .timeline
                        .changed_stages()
                        .take_while(|&stage| stage <= scene.right.at)
                        .map(|stage| scene.right.timeline.stages[stage].label().len())
                        .max()
                        .unwrap_or(0)
                        .min(width / 3)
                } else {
                    0
                },
                rails: if label > 0 {
                    (most(|side| side.deepest as usize) + 1).min(if is_roomy { 8 } else { 4 })
                } else {
                    0
                },
                label,
                pressure,
                strip: sides().next().map_or(0, |_| subject.map_or(0, |range| range.lane_count().into()).max(least)),
                subject,
                pins: [Pane::Left, Pane::Right].map(pins),
                branches: most(|side| side.edges.iter().map(|edge| edge.column + 1).max().unwrap_or(0))
                    .min(if is_roomy { 3 } else { 1 }),
            };
        let is_pinned = |range: RegRange| {
            this.pins[app.cursor.pane as usize].iter().flat_map(|pin| &pin.1).any(|holder| holder.range == range)
        };
        if this.subject.is_some_and(|range| is_pinned(range) && usize::from(range.lane_count()) > USUAL_LANES) {
            (this.subject, this.strip) = (None, least);
        }
        this
    }

    /// Each column's name, with where it starts.
    pub fn heads(&self) -> Vec<(usize, Span<'static>)> {
        let spaced = |width: usize| if width > 0 { width + 1 } else { 0 };
        let exec = spaced(self.blame);
        let pressure = exec + if self.label > 0 { self.rails + self.label + 4 } else { 0 };
        let mut heads =
            vec![(exec + self.rails, self.painter.span(Role::Dim, if self.label > 0 { " exec " } else { "" }))];
        let mut x = pressure;
        for (name, width) in ["s", "v", "a"].into_iter().zip(self.pressure).filter(|(_, width)| *width > 0) {
            heads.push((x, self.painter.span(Role::Pressure, format!("{name:>0$} ", width - 1))));
            x += width;
        }
        heads.extend(self.subject.map(|range| {
            (x.saturating_sub(1), self.painter.span(Role::LaneLive, format!(" {} ", range.short_name())))
        }));
        heads
    }

    pub fn spans(&self, pane: Pane, row: usize, line: Option<usize>, visible: &Range<usize>) -> Vec<Span<'static>> {
        let (painter, mut spans) = (self.painter, Vec::new());
        let Some(side) = self.scene.side(pane) else { return spans };
        if self.blame > 0 {
            let stage =
                line.filter(|_| pane == Pane::Right).and_then(|line| self.scene.blame.as_ref()?.get(line).copied());
            let label =
                stage.map(|stage| shorten(&side.timeline.stages[stage].label(), self.blame)).unwrap_or_default();
            spans.push(painter.span(
                if stage == Some(side.at) { Role::Changed } else { Role::Dim },
                format!("{label:0$} ", self.blame),
            ));
        }
        if self.label > 0 {
            self.exec(side, line, &mut spans);
        }
        let pressure = line.and_then(|line| side.instr(line)).map(|(stage, at)| stage.pressures().after(at));
        for (bank, width) in self.pressure.into_iter().enumerate().filter(|(_, width)| *width > 0) {
            let count = pressure
                .map(|pressure| [pressure.sgpr, pressure.vgpr, pressure.agpr][bank].to_string())
                .unwrap_or_default();
            spans.push(painter.span(Role::Pressure, format!("{count:>0$} ", width - 1)));
        }
        if self.strip > 0 {
            let strip = |cells: Vec<Cell>, width: usize, role: &dyn Fn(Cell) -> Role| {
                let padding = Span::raw(" ".repeat(width.saturating_sub(cells.len()) + 1));
                cells
                    .into_iter()
                    .map(|cell| painter.span(role(cell), glyphs::cell(cell)))
                    .chain([padding])
                    .collect::<Vec<_>>()
            };
            spans.extend(strip(
                self.subject.zip(line).map(|(range, line)| side.cells(line, range)).unwrap_or_default(),
                self.strip,
                &cell_role,
            ));
            for (pin, holders) in &self.pins[pane as usize] {
                let role = |cell: Cell| {
                    if matches!(cell, Cell::Dead | Cell::WrittenDead) { Role::LaneDead } else { pin_role(pin.colour) }
                };
                spans.extend(strip(
                    line.map(|line| pin.cells(side, holders, line)).unwrap_or_default(),
                    pin.lane_count(),
                    &role,
                ));
            }
        }
        if self.branches > 0 {
            self.branch_rails(if self.scene.unified { &self.scene.right } else { side }, row, visible, &mut spans);
        }
        spans
    }

    fn exec(&self, side: &Side, line: Option<usize>, spans: &mut Vec<Span<'static>>) {
        let Some(gutter) = line.and_then(|line| ExecGutter::of(side.analysed.as_ref()?, line)) else {
            return spans.push(Span::raw(" ".repeat(self.rails + self.label + 4)));
        };
        // Deeper than there is room for, the innermost rails are the ones to keep.
        let rails: String =
            gutter.rails.chars().skip(gutter.rails.chars().count().saturating_sub(self.rails)).collect();
        let label = shorten(&gutter.label(self.label), self.label);
        spans.push(self.painter.span(Role::Rail, format!("{rails:0$} ", self.rails)));
        spans.push(self.painter.span(exec_role(gutter.kind), format!("{label:0$}", self.label)));
        spans.push(self.painter.span(Role::Dim, format!(" {} ", gutter.dependence)));
    }

    fn branch_rails(&self, side: &Side, row: usize, visible: &Range<usize>, spans: &mut Vec<Span<'static>>) {
        let cursor = self.app.cursor_row();
        let mut columns = vec![Span::raw(" "); self.branches];
        for edge in side.edges.iter().filter(|edge| {
            edge.column < self.branches && (edge.from.min(edge.to)..=edge.from.max(edge.to)).contains(&row)
        }) {
            let glyph = match row {
                _ if row == edge.from.min(edge.to) => "╭",
                _ if row == edge.from.max(edge.to) => "╰",
                _ if edge.to < edge.from => "┆",
                _ => "│",
            };
            let is_lit = visible.contains(&cursor) && (edge.from == cursor || edge.to == cursor);
            columns[self.branches - 1 - edge.column] =
                self.painter.span(if is_lit { Role::BorderFocus } else { Role::Border }, glyph);
        }
        spans.extend(columns);
    }
}
