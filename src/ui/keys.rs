//! Keys, their names, and what they do in a popup.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::InputRequest;

use crate::app::Action;

/// How far a page key moves in a popup.
const POPUP_PAGE: isize = 10;

struct KeyName<T> {
    in_config: &'static str,
    on_screen: &'static str,
    meaning: T,
}

impl<T> KeyName<T> {
    const fn new(in_config: &'static str, on_screen: &'static str, meaning: T) -> Self {
        Self { in_config, on_screen, meaning }
    }
}

const NAMES: [KeyName<KeyCode>; 16] = [
    KeyName::new("left", "←", KeyCode::Left),
    KeyName::new("right", "→", KeyCode::Right),
    KeyName::new("up", "↑", KeyCode::Up),
    KeyName::new("down", "↓", KeyCode::Down),
    KeyName::new("pageup", "PgUp", KeyCode::PageUp),
    KeyName::new("pagedown", "PgDn", KeyCode::PageDown),
    KeyName::new("home", "Home", KeyCode::Home),
    KeyName::new("end", "End", KeyCode::End),
    KeyName::new("enter", "Enter", KeyCode::Enter),
    KeyName::new("tab", "Tab", KeyCode::Tab),
    KeyName::new("backtab", "Shift-Tab", KeyCode::BackTab),
    KeyName::new("esc", "Esc", KeyCode::Esc),
    KeyName::new("backspace", "Bksp", KeyCode::Backspace),
    KeyName::new("delete", "Del", KeyCode::Delete),
    KeyName::new("insert", "Ins", KeyCode::Insert),
    KeyName::new("space", "Space", KeyCode::Char(' ')),
];
const MODIFIERS: [KeyName<KeyModifiers>; 3] = [
    KeyName::new("ctrl-", "Ctrl-", KeyModifiers::CONTROL),
    KeyName::new("alt-", "Alt-", KeyModifiers::ALT),
    KeyName::new("shift-", "Shift-", KeyModifiers::SHIFT),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    pub const INTERRUPT: Self = Self { code: KeyCode::Char('c'), modifiers: KeyModifiers::CONTROL };

    /// A character says by itself whether Shift was held.
    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        match code {
            KeyCode::Char(c) if modifiers.contains(KeyModifiers::SHIFT) => {
                Self { code: KeyCode::Char(c.to_ascii_uppercase()), modifiers: modifiers - KeyModifiers::SHIFT }
            }
            KeyCode::BackTab => Self { code, modifiers: modifiers - KeyModifiers::SHIFT },
            _ => Self { code, modifiers },
        }
    }

    /// An Esc that is quickly followed by a key arrives as that key with Alt. This gives the two back.
    pub fn as_escaped(self) -> Option<[Self; 2]> {
        if !self.modifiers.contains(KeyModifiers::ALT) {
            return None;
        }
        let escape = Self::new(KeyCode::Esc, KeyModifiers::NONE);
        Some([escape, Self { modifiers: self.modifiers - KeyModifiers::ALT, ..self }])
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl From<Key> for Event {
    fn from(key: Key) -> Self {
        Self::Key(KeyEvent::new(key.code, key.modifiers))
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rest = text;
        let mut modifiers = KeyModifiers::NONE;
        while let Some(prefix) = MODIFIERS.iter().find(|name| rest.to_ascii_lowercase().starts_with(name.in_config)) {
            rest = &rest[prefix.in_config.len()..];
            modifiers |= prefix.meaning;
        }
        let Some(code) = code_named(rest) else {
            return Err(format!(
                "`{text}` is no key; write a character, f1 to f12 or one of {}, after any of ctrl-, alt- and shift-",
                NAMES.map(|name| name.in_config).join(", ")
            ));
        };
        let key = Self::new(code, modifiers);
        if key == Self::INTERRUPT {
            return Err("ctrl-c always quits, and cannot be bound".into());
        }
        Ok(key)
    }
}

fn code_named(text: &str) -> Option<KeyCode> {
    if let Some(name) = NAMES.iter().find(|name| name.in_config.eq_ignore_ascii_case(text)) {
        return Some(name.meaning);
    }
    if let Ok(symbol) = text.parse() {
        return Some(KeyCode::Char(symbol));
    }
    match text.strip_prefix(['f', 'F'])?.parse() {
        Ok(number @ 1..=12) => Some(KeyCode::F(number)),
        _ => None,
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for modifier in &MODIFIERS {
            if self.modifiers.contains(modifier.meaning) {
                f.write_str(modifier.on_screen)?;
            }
        }
        match NAMES.iter().find(|name| name.meaning == self.code) {
            Some(name) => f.write_str(name.on_screen),
            None => self.code.fmt(f),
        }
    }
}

/// A key, with the action that it is bound to.
#[derive(Clone, Copy, Debug)]
pub struct Press {
    pub key: Key,
    pub action: Option<Action>,
}

/// What a key means in a popup.
#[derive(Clone, Copy, Debug)]
pub enum Typed {
    Edit(InputRequest),
    /// By this many rows.
    Move(isize),
    Accept,
    Cancel,
}

impl Press {
    /// Where text is typed. No binding holds there.
    pub fn in_field(self) -> Option<Typed> {
        let has_control = self.key.modifiers.contains(KeyModifiers::CONTROL);
        match (self.key.code, has_control) {
            (KeyCode::Esc, _) => Some(Typed::Cancel),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => Some(Typed::Accept),
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true) => Some(Typed::Move(1)),
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true) => Some(Typed::Move(-1)),
            (KeyCode::PageDown, _) => Some(Typed::Move(POPUP_PAGE)),
            (KeyCode::PageUp, _) => Some(Typed::Move(-POPUP_PAGE)),
            _ => edit_request(self.key.code, has_control).map(Typed::Edit),
        }
    }

    /// On a page to read. The keys that move in the code scroll it, and those that open a page close it.
    pub fn on_page(self) -> Option<Typed> {
        match self.action {
            Some(Action::Down) => Some(Typed::Move(1)),
            Some(Action::Up) => Some(Typed::Move(-1)),
            Some(Action::PageDown | Action::HalfDown) => Some(Typed::Move(POPUP_PAGE)),
            Some(Action::PageUp | Action::HalfUp) => Some(Typed::Move(-POPUP_PAGE)),
            Some(Action::Top) => Some(Typed::Move(isize::MIN)),
            Some(Action::Bottom) => Some(Typed::Move(isize::MAX)),
            Some(Action::Quit | Action::Help | Action::FileCheck | Action::Messages | Action::Command) => {
                Some(Typed::Cancel)
            }
            _ => self.in_field(),
        }
    }
}

/// The keys of readline.
fn edit_request(code: KeyCode, has_control: bool) -> Option<InputRequest> {
    let request = match (code, has_control) {
        (KeyCode::Char(c), false) => InputRequest::InsertChar(c),
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => InputRequest::DeletePrevChar,
        (KeyCode::Delete, _) | (KeyCode::Char('d'), true) => InputRequest::DeleteNextChar,
        (KeyCode::Left, true) => InputRequest::GoToPrevWord,
        (KeyCode::Right, true) => InputRequest::GoToNextWord,
        (KeyCode::Left, _) | (KeyCode::Char('b'), true) => InputRequest::GoToPrevChar,
        (KeyCode::Right, _) | (KeyCode::Char('f'), true) => InputRequest::GoToNextChar,
        (KeyCode::Home, _) | (KeyCode::Char('a'), true) => InputRequest::GoToStart,
        (KeyCode::End, _) | (KeyCode::Char('e'), true) => InputRequest::GoToEnd,
        (KeyCode::Char('w'), true) => InputRequest::DeletePrevWord,
        (KeyCode::Char('u'), true) => InputRequest::DeleteLine,
        (KeyCode::Char('k'), true) => InputRequest::DeleteTillEnd,
        _ => return None,
    };
    Some(request)
}
