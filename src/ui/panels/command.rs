//! llc's command: showing it, copying it, and running it with other flags.

use ratatui::buffer::Buffer;
use tui_input::InputRequest;

use crate::app::{Action, App, Effect};
use crate::llc::{Args, shell_words};
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::widgets::{Page, Prompt, refuse, wrap_for_page};
use crate::view::{Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Command if app.session().info().commands.is_empty() => app.say(Tone::Dim, "llc was not run"),
        Action::Command => return Response::open(Command::default()),
        Action::Verify => rerun_with_verifier(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

fn rerun_with_verifier(app: &mut App) {
    if app.session().info().args.has("verify-machineinstrs") {
        app.say(Tone::Dim, "llc runs with -verify-machineinstrs already");
        return;
    }
    app.say(Tone::Dim, "rerunning with -verify-machineinstrs");
    app.rerun(|request| request.verify = true);
}

#[derive(Default)]
struct Command {
    page: Page,
}

impl Popup for Command {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        if press.action == Some(Action::Copy) {
            return copy(app);
        }
        match press.on_page() {
            Some(Typed::Edit(InputRequest::InsertChar('y'))) => copy(app),
            Some(Typed::Edit(InputRequest::InsertChar('e'))) => {
                let flags = shell_words(app.session().info().args.words());
                Next::Replace(Box::new(Prompt::editing("llc ", flags, rerun_with_flags)))
            }
            _ => self.page.press(press),
        }
    }

    fn scroll(&mut self, rows: isize) {
        self.page.scroll(rows);
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        vec![Hint::fixed("y", "copy"), Hint::fixed("e", "edit the flags"), Hint::fixed("Esc", "close")]
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter) {
        let mut lines = Vec::new();
        for command in &app.session().info().commands {
            lines.extend(wrap_for_page(&Text::new(Tone::Plain, command), room.body, painter));
        }
        self.page.lay_out(room.body, "llc command", lines);
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}

fn copy(app: &mut App) -> Next {
    app.emit(Effect::Copy(app.session().info().commands.join("\n")));
    app.say(Tone::Good, "copied the command");
    Next::Close
}

fn rerun_with_flags(flags: &str, app: &mut App) -> Next {
    let Some(words) = shlex::split(flags) else { return refuse(app, "the flags have an open quote") };
    app.rerun(|request| {
        request.args = Args::parse(words);
        request.args_replace_run_line = true;
        // The prompt showed the verifier's flag with the rest, so the user has kept it or taken it out.
        request.verify = false;
    });
    Next::Close
}
