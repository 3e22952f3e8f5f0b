//! The list of functions.

use super::findings::severity_mark;
use crate::app::{Action, App, Choice, Item, List};
use crate::trace::Timeline;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::view::{Tone, counted};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::PickFunction => Response::open(Picker::new(list(app))),
        _ => Response::NotMine,
    }
}

fn list(app: &App) -> List {
    let mut items = Vec::new();
    let mut selected = 0;
    for timeline in &app.session().run().functions {
        if timeline.stages.is_empty() {
            continue;
        }
        if timeline.name == app.position().function() {
            selected = items.len();
        }
        items.push(item(app, timeline));
    }
    List::new("functions", items).starting_on(selected)
}

fn item(app: &App, timeline: &Timeline) -> Item {
    // The input counts among the changed stages.
    let changes = counted(timeline.changed_stages().count() - 1, "change");
    let text = severity_mark(app.session().reviews().gravest_in(timeline))
        .and(Tone::Plain, timeline.display_name())
        .and(Tone::Dim, format!("  {changes}"));
    let both_names = match timeline.demangled() {
        Some(demangled) => format!("{demangled} {}", timeline.name),
        None => timeline.name.clone(),
    };
    Item::new(text, Choice::Function(timeline.name.clone())).named(both_names)
}
