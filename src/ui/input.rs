//! Reads the terminal, and holds keys back until the code that they act on is there. So typing ahead is safe.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};

use crossterm::event::{self, Event, KeyEventKind};

use super::screen::Screen;
use super::{Key, Keymap};
use crate::app::{Action, App};

pub struct Input {
    pub event: Event,
    /// For a key that may start an editor. The reading thread waits until this is dropped, so as not to take the
    /// editor's keys.
    _holds_reader: Option<Sender<()>>,
}

impl Input {
    pub fn new(event: Event) -> Self {
        Self { event, _holds_reader: None }
    }

    pub fn key(&self) -> Option<Key> {
        self.event.as_key_event().map(Key::from)
    }

    fn action(&self, keymap: &Keymap) -> Option<Action> {
        keymap.action(self.key()?)
    }
}

/// Returns only when the terminal is gone.
pub fn read(keymap: &Keymap, report: impl Fn(Input)) {
    while let Ok(event) = event::read() {
        for input in as_typed(Input::new(event), keymap) {
            if input.action(keymap) == Some(Action::Edit) {
                let (hold, released) = mpsc::channel();
                report(Input { _holds_reader: Some(hold), ..input });
                _ = released.recv();
            } else {
                report(input);
            }
        }
    }
}

/// Esc and a key that arrive in one read look like that key with Alt. Unless that is bound, they are two keys.
pub fn as_typed(input: Input, keymap: &Keymap) -> Vec<Input> {
    if input.action(keymap).is_none()
        && let Some(keys) = input.key().and_then(Key::as_escaped)
    {
        return keys.map(|key| Input::new(key.into())).into();
    }
    vec![input]
}

#[derive(Default)]
pub struct TypeAhead {
    waiting: VecDeque<Input>,
}

impl TypeAhead {
    pub fn push(&mut self, input: Input) {
        self.waiting.push_back(input);
    }

    /// Hands the oldest input to the screen, if its time has come. The caller keeps it until its effects are done.
    pub fn deliver_next(&mut self, screen: &mut Screen, app: &mut App, keymap: &Keymap) -> Option<Input> {
        let action = self.waiting.front()?.action(keymap);
        if !screen.has_popup() && must_wait(action, app) {
            return None;
        }
        let input = self.waiting.pop_front()?;
        match input.event {
            Event::Key(key) if key.kind != KeyEventKind::Release => screen.press(keymap.press(key.into()), app),
            Event::Mouse(mouse) => screen.mouse(mouse, app),
            _ => {}
        }
        Some(input)
    }
}

fn must_wait(action: Option<Action>, app: &App) -> bool {
    match action {
        Some(Action::Quit | Action::Suspend) => false,
        // Steps may overtake each other, but any key might be meant for a list or a match that is about to come.
        Some(action) if !action.needs_scene() => app.awaits_answer(),
        _ => app.is_busy(),
    }
}
