//! While values are shown: the register under the cursor across the threads, exec, and where in which run this is.

mod keys;
mod threads;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::app::{Action, App, Runs, ShownStep};
use crate::simulate::{End, Product, Reading, hex};
use crate::ui::lines::{Part, fit, padded};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::theme::Role;
use crate::view::{NumberFormat, Pane, across_threads, in_thread, shorten};

const GAP: usize = 3;
const ROWS: usize = 3;
const LEAST_SCREEN_HEIGHT: u16 = 16;
const MOST_LISTED_THREADS: usize = 8;

#[derive(Default)]
pub struct Values {
    rows: Vec<Line<'static>>,
}

impl Panel for Values {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        keys::act(action, app)
    }

    fn dock(&mut self, screen: Rect, app: &App, painter: &Painter) -> Dock {
        if !app.switches.values || screen.height < LEAST_SCREEN_HEIGHT {
            return Dock::Hidden;
        }
        let width = usize::from(padded(screen).width);
        self.rows = rows(app, painter, width).into_iter().map(|parts| fit(parts, GAP, width)).collect();
        Dock::Bottom(ROWS as u16)
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, _app: &App, _painter: &Painter) {
        Paragraph::new(self.rows.clone()).render(padded(area), buffer);
    }
}

/// A value that the user looks at, in this run and in the other.
struct Subject {
    name: String,
    reading: Reading,
    in_other_run: Option<Reading>,
}

impl Subject {
    /// The register under the cursor, else what its instruction gave.
    fn at_cursor(app: &App) -> Option<Self> {
        let (runs, shown) = (app.debugger().runs()?, app.cursor_step()?);
        let other = runs.counterpart(shown.at).and_then(|other| Some((runs.recording(other.pane)?, other.step)));
        if let Some(operand) = app.viewport().cursor_register()
            && let Some(reading) = shown.recording.register(shown.at.step, operand.position)
        {
            // Operands change their places when a pass changes the opcode, but the result stays the first.
            let in_other_run = other.and_then(|(recording, step)| {
                let opcode = recording.function().instr(recording.instr_of(step)).opcode;
                let own = shown.recording.function().instr(shown.recording.instr_of(shown.at.step)).opcode;
                let is_same_operand = opcode.name == own.name || operand.position == 0 && operand.is_def;
                if is_same_operand { recording.register(step, operand.position) } else { None }
            });
            let name = operand.part.map_or(operand.name().into(), |part| operand.name_for(part));
            return Some(Self { name, reading, in_other_run });
        }
        let Product::Value(reading) = shown.recording.product(shown.at.step) else { return None };
        let in_other_run = match other.map(|(recording, step)| recording.product(step)) {
            Some(Product::Value(reading)) => Some(reading),
            _ => None,
        };
        Some(Self { name: "its value".into(), reading, in_other_run })
    }
}

/// What the other pane's run is called, seen from this one.
fn other_run_name(pane: Pane) -> &'static str {
    match pane {
        Pane::Left => "after",
        Pane::Right => "before",
    }
}

fn rows(app: &App, painter: &Painter, width: usize) -> [Vec<Part>; ROWS] {
    let only = |text: &str| vec![painter.part(0, Role::Dim, text)];
    let Some(runs) = app.debugger().runs() else { return [only("running…"), Vec::new(), Vec::new()] };
    let run = run_parts(app, runs, painter, width);
    match app.cursor_step() {
        Some(shown) => [value_parts(app, shown, painter, width), exec_parts(app, shown, painter), run],
        None => [only(&painter.keymap.expand(&keys::why_no_step(app))), Vec::new(), run],
    }
}

fn value_parts(app: &App, shown: ShownStep, painter: &Painter, width: usize) -> Vec<Part> {
    let (thread, format) = (app.debugger().thread(), app.debugger().format());
    let labelled = |rank: u8, label: String, role: Role, text: String| {
        Part::new(rank, vec![painter.span(Role::Dim, label + " "), painter.span(role, text)])
    };
    let in_short = |reading: &Reading| {
        let in_own = || format!("{} in thread {thread}", in_thread(reading, thread, format, width / 3));
        across_threads(reading, format, width / 3).unwrap_or_else(in_own)
    };
    let mut parts = Vec::new();
    if let Some(Subject { name, reading, in_other_run }) = Subject::at_cursor(app) {
        let spans = vec![painter.span(Role::Title, name + " = "), painter.span(Role::Text, in_short(&reading))];
        parts.push(Part::new(0, spans));
        if let Some(other) = in_other_run.filter(|other| other.threads_differing_from(&reading) != 0) {
            let count = (other.threads_differing_from(&reading) & other.threads).count_ones();
            let label = format!("≠ {}:", other_run_name(shown.at.pane));
            parts.push(labelled(1, label, Role::Error, in_short(&other)));
            if count < reading.threads.count_ones() {
                parts.push(painter.part(3, Role::Dim, format!("differs in {count} of the threads")));
            }
        }
        if across_threads(&reading, format, width).is_none() {
            parts.push(painter.part(2, Role::Dim, painter.keymap.expand("{threads} lists all")));
            for own in reading.each_thread().filter(|&own| own != thread).take(MOST_LISTED_THREADS) {
                parts.push(labelled(5, format!("{own}:"), Role::Text, in_thread(&reading, own, format, width / 3)));
            }
        }
    }
    if let Some((space, address)) = shown.recording.address(shown.at.step) {
        let format = NumberFormat::Hex;
        let place =
            across_threads(&address, format, width).unwrap_or_else(|| in_thread(&address, thread, format, width));
        let label = if address.is_of_cpu { "address".into() } else { format!("{} address", space.name()) };
        parts.push(labelled(2, label, Role::Text, place));
    }
    parts
}

/// Thread 0 is on the right, as in the mask's number.
fn exec_parts(app: &App, shown: ShownStep, painter: &Painter) -> Vec<Part> {
    let Some([before, after]) = shown.recording.exec_around(shown.at.step) else { return Vec::new() };
    let mut spans = vec![painter.span(Role::Dim, "exec")];
    for thread in (0..shown.recording.threads).rev() {
        if thread % 8 == 7 {
            spans.push(Span::raw(" "));
        }
        let bit = if before >> thread & 1 == 1 {
            painter.span(Role::ExecPartial, "1")
        } else {
            painter.span(Role::Faded, "0")
        };
        let style = if thread == app.debugger().thread() { bit.style.underlined().bold() } else { bit.style };
        spans.push(bit.style(style));
    }
    let mut parts = vec![Part::new(0, spans)];
    if after != before {
        parts.push(painter.part(1, Role::ExecPartial, format!("then {}", hex(after))));
    }
    parts
}

fn run_parts(app: &App, runs: &Runs, painter: &Painter, width: usize) -> Vec<Part> {
    let Some(recording) = runs.recording(app.viewport().cursor().pane) else { return Vec::new() };
    let mut parts = Vec::new();
    if recording.threads > 1 {
        parts.push(painter.part(1, Role::Note, format!("thread {}", app.debugger().thread())));
    }
    if let Some(ShownStep { at, .. }) = app.cursor_step() {
        let rounds = recording.rounds(recording.instr_of(at.step)).len();
        if rounds > 1 {
            parts.push(painter.part(0, Role::Note, format!("round {} of {rounds}", recording.round_of(at.step) + 1)));
        }
        parts.push(painter.part(4, Role::Dim, format!("step {} of {}", at.step.index() + 1, recording.step_count())));
        if recording.is_guess(at.step) {
            parts.push(painter.part(0, Role::Warning, "the path here rests on a value that is not known"));
        }
    }
    if recording.end != End::Returned {
        parts.push(painter.part(0, Role::Warning, format!("the run {}", recording.end)));
    }
    parts.push(painter.part(
        2,
        Role::Dim,
        format!("inputs {}", shorten(&runs.inputs.given.to_string(), width * 3 / 5)),
    ));
    if let Some(pass) = &runs.inputs.witness_of {
        parts.push(painter.part(3, Role::Dim, format!("(the witness for {pass})")));
    }
    parts
}
