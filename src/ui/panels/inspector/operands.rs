//! What the inspector says of the operand under the cursor, and of the packed operands on its line.

use crate::app::App;
use crate::target::Showing;
use crate::ui::lines::Part;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;

pub fn parts(app: &App, painter: &Painter) -> Vec<Part> {
    let Some((stage, at)) = app.viewport().cursor_instr() else { return Vec::new() };
    let function = &*stage.function;
    let cursor = app.viewport().cursor_operand().map(|(position, _)| position);
    let mut parts = Vec::new();
    for (position, (operand, decoded)) in
        function.instr(at).decoded(function.text(at), function.target).iter().enumerate()
    {
        let is_register = operand.reg().is_some();
        let is_telling = !decoded.meaning.is_empty() && decoded.showing != Showing::LeftOut;
        let rank = if Some(position) == cursor {
            if is_register { 2 } else { 0 }
        } else if is_telling {
            3
        } else {
            continue;
        };
        let mut spans = match decoded.name {
            Some(name) => vec![painter.span(Role::Dim, name)],
            None if is_register => continue,
            None => vec![painter.span(Role::Dim, format!("source {position}"))],
        };
        if !is_register {
            spans.push(painter.span(Role::Text, format!(" {}", operand.span.of(function.text(at)))));
        }
        if !decoded.meaning.is_empty() {
            spans.extend([painter.span(Role::Dim, " is "), painter.span(Role::Note, &decoded.meaning)]);
        }
        parts.push(Part::new(rank, spans));
    }
    parts
}
