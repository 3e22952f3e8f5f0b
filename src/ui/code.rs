//! The panes of code.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};
use unicode_width::UnicodeWidthChar;

use super::gutter::Gutter;
use super::painter::{Painter, pin_role, shorten};
use super::pass_list::{sign_role, summary};
use super::theme::Role;
use crate::app::{App, Left, Pane, Scene, Side};
use crate::check::Fault;
use crate::diff::{Change, Mark, Row, changed_words};
use crate::trace::Form;
use crate::view::{Piece, fold, glyphs};

/// A row on the screen.
pub struct Spot {
    pub area: Rect,
    pub pane: Pane,
    pub row: usize,
    /// For each column of code, from `code_x` on, the byte of the exact text that it shows.
    offsets: Vec<usize>,
    code_x: u16,
}

impl Spot {
    pub fn offset_at(&self, x: u16) -> Option<usize> {
        self.offsets.get(usize::from(x.checked_sub(self.code_x)?)).copied()
    }
}

struct View<'a> {
    app: &'a App,
    scene: &'a Scene,
    painter: &'a Painter,
    /// For each pane.
    faults: [Vec<&'a Fault>; 2],
}

pub fn draw(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) -> Vec<Spot> {
    let Some(scene) = app.scene.as_ref().filter(|scene| !scene.rows.is_empty()) else {
        let frame = painter.frame(true);
        let [middle] =
            Layout::vertical([Constraint::Length(3)]).flex(ratatui::layout::Flex::Center).areas(frame.inner(area));
        frame.render(area, buffer);
        Paragraph::new(painter.span(Role::Dim, why_empty(app)))
            .centered()
            .wrap(Wrap { trim: true })
            .render(middle, buffer);
        return Vec::new();
    };
    let faults = |pane: Pane| {
        scene
            .side(pane)
            .map(|side| app.faults_on(pane, side).into_iter().map(|found| found.1).collect())
            .unwrap_or_default()
    };
    let view = View { app, scene, painter, faults: [Pane::Left, Pane::Right].map(faults) };
    if scene.unified || scene.left.is_none() {
        return view.pane(area, buffer, &[Pane::Right, Pane::Left]);
    }
    let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
    view.pane(left, buffer, &[Pane::Left]).into_iter().chain(view.pane(right, buffer, &[Pane::Right])).collect()
}

fn why_empty(app: &App) -> String {
    match () {
        () if app.is_busy() || !app.loaded.done => format!("Reading {}…", app.start.request.input.name()),
        () if app.scene.is_some() => "This function has no code at this stage.".into(),
        () if app.loaded.info.failed => "llc failed before it reached any function.".into(),
        () => "This file defines no function.".into(),
    }
}

impl View<'_> {
    /// On each row, shows the first of `panes` that has a line there.
    fn pane(&self, area: Rect, buffer: &mut Buffer, panes: &[Pane]) -> Vec<Spot> {
        let (app, painter) = (self.app, self.painter);
        let frame = painter.frame(panes.contains(&app.cursor.pane));
        let inner = frame.inner(area);
        let visible = app.top..(app.top + usize::from(inner.height)).min(self.scene.rows.len());
        frame
            .title(self.title(panes[0], usize::from(inner.width)))
            .title_bottom(self.position(panes[0], &visible).right_aligned())
            .render(area, buffer);
        let gutter = Gutter::new(app, self.scene, painter, panes, inner.width.into());
        for (x, head) in gutter.heads().into_iter().filter(|(x, head)| x + head.width() < usize::from(inner.width) / 2)
        {
            buffer.set_span(inner.x + x as u16, inner.bottom(), &head, inner.width);
        }
        let draw_row = |(row, area): (usize, Rect)| {
            let own = &self.scene.rows[row];
            let (pane, line) =
                panes.iter().find_map(|&pane| Some((pane, Some(pane.line_in(own)?)))).unwrap_or((panes[0], None));
            let mut start = Line::from(gutter.spans(pane, row, line, &visible));
            let is_cursor = row == app.cursor_row() && panes.contains(&app.cursor.pane);
            start.extend(self.signs(pane, own, line, is_cursor));
            let code_x = area.x + (start.width() as u16).min(area.width);
            start.render(area, buffer);
            let code = Rect { x: code_x, width: area.right() - code_x, ..area };
            let tint = match own.change {
                _ if is_cursor => Some(Role::Cursor),
                Change::Added if line.is_some() => Some(Role::AddedLine),
                Change::Removed if line.is_some() => Some(Role::RemovedLine),
                _ => None,
            };
            tint.into_iter()
                .for_each(|tint| buffer.set_style(if is_cursor { area } else { code }, painter.style(tint)));
            let offsets = line
                .zip(self.scene.side(pane))
                .map(|(line, side)| self.code(code, buffer, (pane, side, line), own, is_cursor))
                .unwrap_or_default();
            Spot { area, pane, row, offsets, code_x }
        };
        visible.clone().zip(inner.rows()).map(draw_row).collect()
    }

    fn title(&self, pane: Pane, width: usize) -> Line<'static> {
        let (app, scene, painter) = (self.app, self.scene, self.painter);
        let other = if app.start.other.is_some() { "other run" } else { "previous build" };
        let named = |side: &Side| {
            if side.at == 0 || side.stage().form == Form::Asm {
                side.stage().label()
            } else {
                format!("after {}", side.stage().label())
            }
        };
        let left = scene.left.as_ref().map(|left| match app.left {
            _ if scene.left_is_foreign => format!("{other}: {}", named(left)),
            Left::Fixed(_) => format!("fixed: {}", named(left)),
            _ => "before".into(),
        });
        if pane == Pane::Left {
            return painter
                .span(Role::Title, format!(" {} ", shorten(&left.unwrap_or_default(), width.saturating_sub(2))))
                .into();
        }
        let against = left
            .filter(|_| scene.unified && app.left != Left::Previous)
            .map(|left| format!(", against {left}"))
            .unwrap_or_default();
        let mut title = Line::from(painter.span(Role::Title, format!(" {}{against}", named(&scene.right))));
        match &scene.diff {
            Some(diff) if !scene.hunks.is_empty() => title.extend(summary(painter, diff.summary)),
            _ if scene.left.as_ref().is_some_and(|left| left.stage().form == scene.right.stage().form)
                || !scene.right.stage().changed =>
            {
                title.push_span(painter.span(Role::Dim, " no change"))
            }
            _ => {}
        }
        let long = &scene.right.stage().pass.title;
        title.extend(
            (title.width() + long.len() + 4 <= width && *long != scene.right.stage().pass.name)
                .then(|| painter.span(Role::Dim, format!("  {long}"))),
        );
        title.push_span(" ");
        title
    }

    /// Where the view is, and how many changes lie outside it.
    fn position(&self, pane: Pane, visible: &Range<usize>) -> Line<'static> {
        let hunks = &self.scene.hunks;
        let (above, below) = (
            hunks.partition_point(|&row| row < visible.start),
            hunks.len() - hunks.partition_point(|&row| row < visible.end),
        );
        let outside = [('↑', above), ('↓', below)]
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(arrow, count)| format!("{arrow}{count} "));
        let outside: String = outside.collect();
        let changes = if outside.is_empty() { outside } else { format!(" changes {outside}") };
        let place = format!(" {}/{} ", self.app.cursor_row() + 1, self.scene.rows.len());
        if pane == Pane::Left {
            Line::default()
        } else {
            vec![self.painter.span(Role::Changed, changes), self.painter.span(Role::Dim, place)].into()
        }
    }

    /// The finding's mark or the cursor, and the sign of the change.
    fn signs(&self, pane: Pane, row: &Row, line: Option<usize>, is_cursor: bool) -> [Span<'static>; 2] {
        let faults = || self.faults[pane as usize].iter().filter(|_| line.is_some());
        let own = faults()
            .filter(|fault| fault.line == line)
            .map(|fault| fault.severity)
            .max()
            .map(|severity| (severity, glyphs::severity(severity)));
        let related = || {
            faults()
                .find(|fault| fault.related.iter().any(|related| Some(related.0) == line))
                .map(|fault| (fault.severity, '→'))
        };
        let cursor = self.painter.span(Role::Title, if is_cursor { "▸" } else { " " });
        let sign = match glyphs::change(row) {
            _ if line.is_none() => ' ',
            '~' | '^' | '#' if self.scene.unified && pane == Pane::Left => '-',
            sign => sign,
        };
        [
            own.or_else(related).map_or(cursor, |(severity, glyph)| self.painter.toned(severity.into(), glyph)),
            self.painter.span(sign_role(sign), sign),
        ]
    }

    fn marks(&self, pane: Pane, side: &Side, line: usize, row: &Row) -> Vec<Mark> {
        let differs = matches!(row.change, Change::Changed | Change::Flags | Change::Renumbered);
        let other = self
            .scene
            .counterpart(pane, line)
            .filter(|_| differs)
            .and_then(|other| self.scene.side(pane.other())?.line(other));
        let Some((own, other)) = side.line(line).zip(other) else { return Vec::new() };
        let [old, new] = if pane == Pane::Left {
            changed_words(own.text(), other.text())
        } else {
            changed_words(other.text(), own.text())
        };
        if pane == Pane::Left { old } else { new }
    }

    /// A style for each byte of the line's exact text, and the parts that must not be folded.
    fn styles(
        &self,
        (pane, side, line): (Pane, &Side, usize),
        text: &str,
        row: &Row,
        is_cursor: bool,
    ) -> (Vec<Style>, Vec<Mark>) {
        let (app, painter) = (self.app, self.painter);
        let (mut styles, mut kept) = (painter.syntax(side.stage().form, text), self.marks(pane, side, line, row));
        let mut paint =
            |range: Range<usize>, style: Style| styles[range].iter_mut().for_each(|own| *own = own.patch(style));
        if let Some((stage, at)) = side.instr(line) {
            let holders: Vec<_> = app
                .pins
                .iter()
                .flat_map(|pin| pin.holders(side).into_iter().map(|holder| (pin.colour, holder.range)))
                .collect();
            for (operand, range) in
                stage.function.instr(at).regs().filter_map(|operand| Some((operand, stage.function.range(operand)?)))
            {
                if operand.is_def() && stage.liveness().is_dead_def(&stage.function, at, range) {
                    paint(operand.name.range(), painter.style(Role::Faded));
                } else if let Some((colour, _)) = holders.iter().find(|(_, held)| held.overlaps(range)) {
                    paint(operand.name.range(), painter.style(pin_role(*colour)).bold());
                }
            }
        }
        for mark in &kept {
            let is_slight = mark.is_flag || row.change == Change::Renumbered;
            paint(
                mark.range.clone(),
                painter.style(if is_slight {
                    Role::FlagOperand
                } else if pane == Pane::Left {
                    Role::RemovedOperand
                } else {
                    Role::ChangedOperand
                }),
            );
        }
        let blamed = self.faults[pane as usize]
            .iter()
            .filter(|fault| fault.line == Some(line))
            .filter_map(|fault| fault.operand.clone());
        let blamed = blamed.map(|range| (range, painter.style(Role::Error).underlined()));
        let cursor = app
            .cursor_register()
            .filter(|_| is_cursor)
            .map(|(_, _, reg)| (reg.name.range(), painter.style(Role::CursorOperand)));
        let matches = app
            .search
            .iter()
            .flat_map(|search| search.ranges(side, line))
            .map(|range| (range, painter.style(Role::Match)));
        for (range, style) in blamed.chain(matches).chain(cursor) {
            paint(range.clone(), style);
            kept.push(Mark { range, is_flag: false });
        }
        (styles, kept)
    }

    /// Draws one line, and gives the byte that each column shows.
    fn code(
        &self,
        area: Rect,
        buffer: &mut Buffer,
        (pane, side, line): (Pane, &Side, usize),
        row: &Row,
        is_cursor: bool,
    ) -> Vec<usize> {
        const TAB: usize = 4;
        let Some(own) = side.line(line) else { return Vec::new() };
        let (text, function) = (own.text(), side.analysed.as_ref().map(|stage| &*stage.function));
        let (styles, kept) = self.styles((pane, side, line), text, row, is_cursor);
        let in_block = function.filter(|function| function.block_on_line(line).is_some());
        let pieces = match in_block.filter(|_| !self.app.switches.exact) {
            Some(function) => fold(own, function.target.is_amdgpu(), &kept),
            None => vec![Piece { source: 0..text.len(), text: text.into() }],
        };
        let in_bundle = side.instr(line).is_some_and(|(stage, at)| stage.function.bundle_head(at) != at);
        let indent = usize::from(in_block.is_some() && !text.starts_with("bb.")) + 2 * usize::from(in_bundle);
        let is_aside = function.is_some() && (in_block.is_none() || text.starts_with(';')) && !row.is_change();
        let chars = pieces.iter().flat_map(|piece| {
            let is_verbatim = piece.text.len() == piece.source.len();
            piece
                .text
                .char_indices()
                .map(move |(at, c)| (c, (piece.source.start + if is_verbatim { at } else { 1 }).min(text.len() - 1)))
        });
        let chars = chars.flat_map(|(c, offset)| {
            std::iter::repeat_n((if c == '\t' { ' ' } else { c }, offset), if c == '\t' { TAB } else { 1 })
        });
        let mut offsets = Vec::new();
        let (skipped, mut x) =
            (self.app.indent.saturating_sub(indent), area.x + indent.saturating_sub(self.app.indent) as u16);
        offsets.resize(usize::from(x - area.x), 0);
        for (c, offset) in chars.skip(skipped).filter(|(c, _)| c.width().is_some_and(|width| width > 0)) {
            let width = c.width().unwrap_or(1) as u16;
            if x + width > area.right() {
                _ = (area.width > 0)
                    .then(|| buffer[(area.right() - 1, area.y)].set_char('…').set_style(self.painter.style(Role::Dim)));
                break;
            }
            buffer[(x, area.y)].set_char(c).set_style(if is_aside {
                styles[offset].patch(self.painter.style(Role::Dim))
            } else {
                styles[offset]
            });
            offsets.extend(std::iter::repeat_n(offset, width.into()));
            x += width;
        }
        offsets
    }
}
