//! Writes the pass in view as a test.

use std::path::PathBuf;

use super::refusals;
use crate::app::{Action, App, Effect, Job, Message, Queue, Remark};
use crate::lit::{self, Replay};
use crate::ui::panel::{Next, Response};
use crate::ui::widgets::{Prompt, refuse};
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Export => ask_for_path(app),
        _ => Response::NotMine,
    }
}

fn ask_for_path(app: &mut App) -> Response {
    let Some(timeline) = app.timeline() else { return refusals::no_mir(app) };
    let pass = timeline.stages[app.position().stage()].label();
    let suggestion = format!("{}-{}.mir", fit_for_file_name(&timeline.name), fit_for_file_name(&pass));
    Response::open(Prompt::suggesting("write the test to: ", suggestion, export))
}

fn fit_for_file_name(name: &str) -> String {
    const MOST_CHARS: usize = 40;
    let plain = |symbol: char| if symbol.is_ascii_alphanumeric() || symbol == '_' { symbol } else { '-' };
    name.chars().take(MOST_CHARS).map(plain).collect()
}

fn export(answer: &str, app: &mut App) -> Next {
    if answer.is_empty() {
        return Next::Close;
    }
    let Some(timeline) = app.timeline().cloned() else { return Next::Close };
    let (path, force) = match answer.strip_suffix("--force") {
        Some(path) => (PathBuf::from(path.trim_end()), true),
        None => (PathBuf::from(answer), false),
    };
    // The export would refuse these too, but only after the prompt has closed.
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if let Some(folder) = folder
        && !folder.is_dir()
    {
        return refuse(app, format!("there is no folder {}", folder.display()));
    }
    if let Err(error) = lit::check_destination(app.session().request(), &path, force) {
        return refuse(app, error.to_string());
    }
    let request = app.session().request().clone();
    let loaded = app.session().shown().clone();
    let stage = app.position().stage();
    let job = Job::new(Queue::Llc, "export", move |reviewer, _| {
        let remark = match lit::export(&request, &loaded, &reviewer.model, (&timeline, stage), &path, force) {
            Ok(exported) if exported.replay == Replay::Same => Remark::new(Tone::Good, exported.message),
            Ok(exported) => Remark::new(Tone::Warning, exported.message),
            Err(error) => Remark::new(Tone::Error, format!("{error:#}")),
        };
        Message::Remark(remark)
    });
    app.emit(Effect::Work(job));
    app.say(Tone::Dim, "writing the test and replaying it…");
    Next::Close
}
