//! Names that are stored once for the whole process, since a line is parsed once for all functions that hold it.

use std::fmt;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

/// Some short text, such as that of a register, a symbol or a processor. The default is the empty name.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Name(pub(super) u32);

struct Names {
    numbers: FxHashMap<&'static str, u32>,
    texts: Vec<&'static str>,
}

fn names() -> MutexGuard<'static, Names> {
    static NAMES: LazyLock<Mutex<Names>> =
        LazyLock::new(|| Mutex::new(Names { numbers: FxHashMap::from_iter([("", 0)]), texts: vec![""] }));
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Name {
    pub fn new(text: &str) -> Self {
        let mut names = names();
        if let Some(&number) = names.numbers.get(text) {
            return Self(number);
        }
        let text: &'static str = String::from(text).leak();
        let number = names.texts.len() as u32;
        names.texts.push(text);
        names.numbers.insert(text, number);
        Self(number)
    }

    pub fn text(self) -> &'static str {
        names().texts[self.0 as usize]
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}
