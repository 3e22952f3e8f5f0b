//! The command of llc or the compiler: showing it, copying it, and running it with other flags.

use ratatui::buffer::Buffer;
use ratatui::text::Line;
use tui_input::InputRequest;

use crate::app::{Action, App, Effect};
use crate::llc::{Args, shell_words};
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::theme::Role;
use crate::ui::widgets::{Page, Prompt, refuse, wrap_for_page};
use crate::view::{Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Command if commands(app).is_empty() => app.say(Tone::Dim, "llc was not run"),
        Action::Command => return Response::open(Command::of(app)),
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

struct Command {
    page: Page,
    has_compile_command: bool,
    has_llc_flags: bool,
}

impl Command {
    fn of(app: &App) -> Self {
        let has_llc_flags = app.session().info().own_back_end().is_none();
        Self { page: Page::default(), has_compile_command: compile_command(app).is_some(), has_llc_flags }
    }
}

/// That of the latest attempt, so that one which failed can be put right.
fn compile_command(app: &App) -> Option<String> {
    let command = &app.session().latest_attempt().info.build.as_ref()?.command;
    if command.is_empty() { None } else { Some(shell_words(command)) }
}

fn commands(app: &App) -> Vec<String> {
    compile_command(app).into_iter().chain(app.session().info().commands.iter().cloned()).collect()
}

impl Popup for Command {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        if press.action == Some(Action::Copy) {
            return copy(app);
        }
        match press.on_page() {
            Some(Typed::Edit(InputRequest::InsertChar('y'))) => copy(app),
            Some(Typed::Edit(InputRequest::InsertChar('e'))) if self.has_compile_command => {
                let command = compile_command(app).unwrap_or_default();
                Next::Replace(Box::new(Prompt::editing("$ ", command, rerun_with_command)))
            }
            Some(Typed::Edit(InputRequest::InsertChar('e' | 'f'))) if self.has_llc_flags => {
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
        let mut hints = vec![Hint::fixed("y", "copy")];
        hints.push(Hint::fixed(
            "e",
            if self.has_compile_command { "edit the compile command" } else { "edit the flags" },
        ));
        if self.has_compile_command && self.has_llc_flags {
            hints.push(Hint::fixed("f", "edit llc's flags"));
        }
        hints.push(Hint::fixed("Esc", "close"));
        hints
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter) {
        let info = app.session().info();
        let mut lines = Vec::new();
        if let Some(command) = compile_command(app) {
            lines.extend(wrap_for_page(&Text::new(Tone::Plain, command), room.body, painter));
        }
        if self.has_compile_command && !info.commands.is_empty() {
            lines.extend([Line::default(), painter.span(Role::Dim, "The stages come from:").into()]);
        }
        for command in &info.commands {
            lines.extend(wrap_for_page(&Text::new(Tone::Plain, command), room.body, painter));
        }
        self.page.lay_out(room.body, if self.has_compile_command { "compile command" } else { "llc command" }, lines);
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}

fn copy(app: &mut App) -> Next {
    app.emit(Effect::Copy(compile_command(app).unwrap_or_else(|| commands(app).join("\n"))));
    app.say(Tone::Good, "copied the command");
    Next::Close
}

fn rerun_with_command(command: &str, app: &mut App) -> Next {
    let Some(words) = shlex::split(command) else { return refuse(app, "the command has an open quote") };
    app.rerun(|request| request.set_compile_command(words));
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
