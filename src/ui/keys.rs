//! Keys, their names, and what they are bound to.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::InputRequest;

use crate::app::{Action, Typed};

const NAMES: [(&str, &str, KeyCode); 16] = [
    ("left", "←", KeyCode::Left),
    ("right", "→", KeyCode::Right),
    ("up", "↑", KeyCode::Up),
    ("down", "↓", KeyCode::Down),
    ("pageup", "PgUp", KeyCode::PageUp),
    ("pagedown", "PgDn", KeyCode::PageDown),
    ("home", "Home", KeyCode::Home),
    ("end", "End", KeyCode::End),
    ("enter", "Enter", KeyCode::Enter),
    ("tab", "Tab", KeyCode::Tab),
    ("backtab", "Shift-Tab", KeyCode::BackTab),
    ("esc", "Esc", KeyCode::Esc),
    ("backspace", "Bksp", KeyCode::Backspace),
    ("delete", "Del", KeyCode::Delete),
    ("insert", "Ins", KeyCode::Insert),
    ("space", "Space", KeyCode::Char(' ')),
];
const MODIFIERS: [(&str, &str, KeyModifiers); 3] = [
    ("ctrl-", "Ctrl-", KeyModifiers::CONTROL),
    ("alt-", "Alt-", KeyModifiers::ALT),
    ("shift-", "Shift-", KeyModifiers::SHIFT),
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

    /// An Esc that is quickly followed by a key arrives as that key with Alt.
    pub fn as_escaped(self) -> Option<[Self; 2]> {
        let escape = Self::new(KeyCode::Esc, KeyModifiers::NONE);
        self.modifiers
            .contains(KeyModifiers::ALT)
            .then_some([escape, Self { modifiers: self.modifiers - KeyModifiers::ALT, ..self }])
    }

    /// What it does where text is typed.
    pub fn in_field(self) -> Option<Typed> {
        const PAGE: isize = 10;
        let control = self.modifiers.contains(KeyModifiers::CONTROL);
        Some(match (self.code, control) {
            (KeyCode::Esc, _) => Typed::Cancel,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => Typed::Accept,
            (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true) => Typed::Move(1),
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true) => Typed::Move(-1),
            (KeyCode::PageDown, _) => Typed::Move(PAGE),
            (KeyCode::PageUp, _) => Typed::Move(-PAGE),
            (code, control) => Typed::Edit(match (code, control) {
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
            }),
        })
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
        let (mut rest, mut modifiers) = (text, KeyModifiers::NONE);
        while let Some((prefix, _, modifier)) =
            MODIFIERS.iter().find(|modifier| rest.to_ascii_lowercase().starts_with(modifier.0))
        {
            (rest, modifiers) = (&rest[prefix.len()..], modifiers | *modifier);
        }
        let named = NAMES.iter().find(|name| name.0.eq_ignore_ascii_case(rest)).map(|name| name.2);
        let function =
            || rest.strip_prefix(['f', 'F'])?.parse().ok().filter(|number| (1..=12).contains(number)).map(KeyCode::F);
        let code = named.or_else(|| rest.parse().ok().map(KeyCode::Char)).or_else(function);
        match code.map(|code| Self::new(code, modifiers)) {
            Some(Self::INTERRUPT) => Err("ctrl-c always quits, and cannot be bound".into()),
            Some(key) => Ok(key),
            None => Err(format!(
                "`{text}` is no key; write a character, f1 to f12 or one of {}, after any of ctrl-, alt- and shift-",
                NAMES.map(|name| name.0).join(", ")
            )),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MODIFIERS
            .iter()
            .filter(|modifier| self.modifiers.contains(modifier.2))
            .try_for_each(|modifier| f.write_str(modifier.1))?;
        match NAMES.iter().find(|name| name.2 == self.code) {
            Some(name) => f.write_str(name.1),
            None => self.code.fmt(f),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Keymap(Vec<(Key, Action)>);

impl Keymap {
    /// An action that the user binds loses its default keys, and a key that the user binds loses its default action.
    pub fn new(own: &HashMap<Action, Vec<Key>>) -> Self {
        let mut bindings = Vec::new();
        for described in Action::ALL {
            let is_free = |key: &Key| !own.values().flatten().any(|taken| taken == key);
            let defaults = || described.keys.split(' ').filter_map(|name| name.parse().ok()).filter(is_free).collect();
            bindings.extend(
                own.get(&described.action)
                    .cloned()
                    .unwrap_or_else(defaults)
                    .into_iter()
                    .map(|key| (key, described.action)),
            );
        }
        Self(bindings)
    }

    pub fn action(&self, key: Key) -> Option<Action> {
        self.0.iter().find(|binding| binding.0 == key).map(|binding| binding.1)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |binding| binding.1 == action).map(|binding| binding.0.to_string())
    }

    /// Writes each `{action-name}` as its key.
    pub fn expand(&self, text: &str) -> String {
        let named = Action::ALL.iter().filter(|_| text.contains('{'));
        named.fold(text.into(), |text, described| {
            text.replace(
                &format!("{{{}}}", described.name),
                &self.keys(described.action).next().unwrap_or(described.name.into()),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_key_reaches_its_action_and_is_in_the_manual() {
        let (keymap, manual) = (Keymap::new(&HashMap::new()), std::fs::read_to_string("docs/keys.md").unwrap());
        for described in Action::ALL {
            assert!(
                described.keys.split(' ').all(|name| keymap.action(name.parse().unwrap()) == Some(described.action)),
                "{}",
                described.name
            );
            let keys: Vec<_> = keymap.keys(described.action).map(|key| format!("`{key}`")).collect();
            let row = format!("| {} | {} | `{}` |", keys.join(" "), described.help, described.name);
            assert!(manual.contains(&row), "docs/keys.md lacks: {row}");
        }
        assert_eq!(
            manual.lines().filter(|line| line.starts_with("| `") && line.ends_with("` |")).count(),
            Action::ALL.len()
        );
    }

    #[test]
    fn the_users_keys_displace_the_defaults() {
        let keymap = Keymap::new(&HashMap::from([(Action::Quit, vec!["j".parse().unwrap()])]));
        assert_eq!(
            ["j", "q", "down"].map(|name| keymap.action(name.parse().unwrap())),
            [Some(Action::Quit), None, Some(Action::Down)]
        );
    }
}
