//! Which key does what.

use std::collections::HashMap;

use super::keys::{Key, Press};
use crate::app::Action;

#[derive(Clone, Debug)]
struct Binding {
    key: Key,
    action: Action,
}

#[derive(Clone, Debug)]
pub struct Keymap(Vec<Binding>);

impl Keymap {
    /// An action that the user binds loses its default keys, and a key that the user binds loses its default action.
    pub fn new(users_keys: &HashMap<Action, Vec<Key>>) -> Self {
        let is_taken = |key: Key| users_keys.values().any(|keys| keys.contains(&key));
        let mut bindings = Vec::new();
        for described in Action::ALL {
            let action = described.action;
            if let Some(keys) = users_keys.get(&action) {
                bindings.extend(keys.iter().map(|&key| Binding { key, action }));
                continue;
            }
            for name in described.keys.split(' ') {
                if let Ok(key) = name.parse()
                    && !is_taken(key)
                {
                    bindings.push(Binding { key, action });
                }
            }
        }
        Self(bindings)
    }

    pub fn action(&self, key: Key) -> Option<Action> {
        self.0.iter().find(|binding| binding.key == key).map(|binding| binding.action)
    }

    pub(super) fn press(&self, key: Key) -> Press {
        Press { key, action: self.action(key) }
    }

    /// As they are shown.
    pub fn keys(&self, action: Action) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |binding| binding.action == action).map(|binding| binding.key.to_string())
    }

    /// Writes each `{action-name}` as its key, or as its name if it has no key.
    pub fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for described in Action::ALL {
            if !text.contains('{') {
                break;
            }
            let key = self.keys(described.action).next().unwrap_or(described.name.into());
            text = text.replace(&format!("{{{}}}", described.name), &key);
        }
        text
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
