//! Regenerates the test's CHECK lines: asks first, then shows what changed, and can take that back.

use ratatui::buffer::Buffer;
use tui_input::InputRequest;

use crate::app::{Action, App, CheckUpdate, Effect, Job, Message, Queue};
use crate::lit::{Update, Updated};
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::widgets::{Page, wrap_for_page};
use crate::view::{Text, Tone, counted};

const MOST_SHOWN_CHANGES: usize = 2000;
const MOST_SHOWN_MESSAGES: usize = 20;

pub fn act(action: Action, app: &mut App) -> Response {
    if action != Action::UpdateChecks {
        return Response::NotMine;
    }
    match Update::plan(app.session().request(), app.session().info()) {
        Ok(update) => {
            let is_asking = matches!(app.check_update, CheckUpdate::None);
            Response::open(UpdateChecks { update, is_asking, hints: &[], page: Page::default() })
        }
        Err(error) => {
            app.say(Tone::Warning, format!("{error:#}"));
            Response::Done
        }
    }
}

struct UpdateChecks {
    update: Update,
    /// Otherwise it shows how the last update went.
    is_asking: bool,
    hints: &'static [(&'static str, &'static str)],
    page: Page,
}

impl UpdateChecks {
    fn start(&mut self, app: &mut App) {
        let update = self.update.clone();
        let earlier = match std::mem::replace(&mut app.check_update, CheckUpdate::Running) {
            CheckUpdate::Done(updated) => Some(*updated),
            _ => None,
        };
        app.emit(Effect::Work(Job::new(Queue::Llc, "update checks", move |_, _| {
            Message::ChecksUpdated(match update.run(earlier) {
                Ok(updated) => CheckUpdate::Done(Box::new(updated)),
                Err(error) => CheckUpdate::Failed(format!("{error:#}")),
            })
        })));
        self.is_asking = false;
    }

    fn question(&self) -> Vec<Text> {
        let mut texts = vec![
            Text::new(Tone::Plain, self.update.command()),
            Text::default(),
            Text::new(Tone::Warning, "This runs the test's RUN lines in a shell, unguarded, and rewrites the file."),
        ];
        if !self.update.is_named_by_test {
            texts.push(Text::new(Tone::Warning, "No NOTE line names a script, so CHECK lines written by hand may go."));
        }
        texts
    }
}

fn undo(app: &mut App) -> Next {
    let CheckUpdate::Done(updated) = &app.check_update else { return Next::Stay };
    match updated.undo() {
        Ok(()) => {
            app.check_update = CheckUpdate::None;
            app.say(Tone::Good, "the file is as it was before the update");
        }
        Err(error) => app.say(Tone::Error, format!("{error:#}")),
    }
    Next::Close
}

fn report(updated: &Updated) -> Vec<Text> {
    let mut texts = Vec::new();
    if let Some(end) = updated.failure {
        texts.push(Text::new(Tone::Error, format!("The script {end}.")));
    }
    let messages: Vec<&str> = updated.messages.lines().collect();
    for line in &messages[messages.len().saturating_sub(MOST_SHOWN_MESSAGES)..] {
        texts.push(Text::new(Tone::Dim, *line));
    }
    let added = updated.changes.iter().filter(|line| line.is_added).count();
    texts.push(if updated.has_changed_file() {
        Text::new(Tone::Plain, format!("{} added, {} removed", counted(added, "line"), updated.changes.len() - added))
    } else {
        Text::new(Tone::Plain, "The file is unchanged.")
    });
    for line in updated.changes.iter().take(MOST_SHOWN_CHANGES) {
        let (tone, sign) = if line.is_added { (Tone::Good, '+') } else { (Tone::Error, '-') };
        texts.push(Text::new(Tone::Dim, format!("{:5} ", line.number)).and(tone, format!("{sign} {}", line.text)));
    }
    if updated.changes.len() > MOST_SHOWN_CHANGES {
        texts.push(Text::new(Tone::Dim, format!("and {} more", updated.changes.len() - MOST_SHOWN_CHANGES)));
    }
    texts
}

impl Popup for UpdateChecks {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        let is_running = matches!(app.check_update, CheckUpdate::Running);
        let Some(Typed::Edit(InputRequest::InsertChar(key))) = press.on_page() else { return self.page.press(press) };
        match key {
            'y' if self.is_asking => self.start(app),
            'n' if self.is_asking => return Next::Close,
            'r' if !is_running => self.is_asking = true,
            'u' if !self.is_asking => return undo(app),
            _ => {}
        }
        Next::Stay
    }

    fn scroll(&mut self, rows: isize) {
        self.page.scroll(rows);
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        self.hints.iter().map(|&(key, text)| Hint::fixed(key, text)).collect()
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter) {
        const AGAIN: (&str, &str) = ("r", "run it again");
        let (texts, hints) = match &app.check_update {
            _ if self.is_asking => (self.question(), &[("y", "run it"), ("Esc", "leave the file alone")][..]),
            CheckUpdate::None | CheckUpdate::Running => {
                (vec![Text::new(Tone::Dim, "running…")], &[("Esc", "close")][..])
            }
            CheckUpdate::Failed(error) => (vec![Text::new(Tone::Error, error)], &[AGAIN, ("Esc", "close")][..]),
            CheckUpdate::Done(updated) if updated.has_changed_file() => {
                (report(updated), &[("u", "undo"), AGAIN, ("↑↓", "scroll"), ("Esc", "keep it")][..])
            }
            CheckUpdate::Done(updated) => (report(updated), &[AGAIN, ("Esc", "close")][..]),
        };
        self.hints = hints;
        let lines = texts.iter().flat_map(|text| wrap_for_page(text, room.body, painter)).collect();
        self.page.lay_out(room.body, "update the CHECK lines", lines);
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}
