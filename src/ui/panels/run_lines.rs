//! The list of RUN lines, with what lit would say of each.

use crate::app::{Action, App, Choice, Item, List};
use crate::lit::Outcome;
use crate::llc::RunLine;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::view::{Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::PickRun => open_list(app),
        _ => Response::NotMine,
    }
}

/// The other lines are run only now, and their outcomes come in while the list is open.
fn open_list(app: &mut App) -> Response {
    let session = app.session();
    let Some(in_use) = session.info().run_line else {
        app.say(Tone::Dim, "this file has no RUN line that calls llc");
        return Response::Done;
    };
    let mut unjudged: Vec<usize> = (0..session.info().run_lines.len()).collect();
    unjudged.retain(|&position| position != in_use && session.outcome_of(position).is_none());
    app.judge_run_lines(unjudged);
    Response::open(Picker::new(List::new("RUN lines", items(app)).starting_on(in_use)).updated_from(items))
}

fn items(app: &App) -> Vec<Item> {
    let lines = app.session().info().run_lines.iter().enumerate();
    lines.map(|(position, line)| item(position, line, app.session().outcome_of(position))).collect()
}

fn item(position: usize, line: &RunLine, outcome: Option<&Outcome>) -> Item {
    let tone = match outcome.and_then(Outcome::passes) {
        Some(true) => Tone::Good,
        Some(false) => Tone::Error,
        None => Tone::Dim,
    };
    let glyph = outcome.map_or('…', Outcome::glyph);
    let mut text = Text::new(tone, format!("{glyph} ")).and(Tone::Plain, format!("{} ", position + 1));
    if let Some(reason) = &line.blocked {
        text = text.and(Tone::Warning, format!("({reason}) "));
    }
    text = text.and(Tone::Plain, line.args.words().join(" "));
    let verdict = match (outcome, &line.blocked) {
        (Some(outcome), _) => outcome.describe(),
        (None, Some(reason)) => format!("not run: it {reason}"),
        (None, None) => "not run yet".into(),
    };
    Item::new(text, Choice::RunLine(position)).with_note(format!("{verdict}\n{}", line.text))
}
