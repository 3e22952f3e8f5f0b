//! Lines of text, each stored once and parsed at most once. Only a few percent of a log's lines are distinct.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Instr, grammar};
use crate::target::{LaneMask, Reg};
use crate::text::{Fingerprint, Fingerprinter};

#[derive(Debug)]
pub enum Syntax {
    /// `bb.3.name:`, with its number.
    Header(u32),
    Successors(Box<[u32]>),
    LiveIns(Box<[(Reg, LaneMask)]>),
    Instr(Instr),
    BundleEnd,
    Comment,
}

struct Stored {
    text: Box<str>,
    key: Fingerprint,
    syntax: OnceLock<Syntax>,
}

#[derive(Clone)]
pub struct Line(Arc<Stored>);

impl Line {
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Equal for lines that differ only in heap addresses.
    pub fn key(&self) -> Fingerprint {
        self.0.key
    }

    /// The line read as part of a machine function's blocks.
    pub fn syntax(&self) -> &Syntax {
        self.0.syntax.get_or_init(|| grammar::parse(self.text()))
    }

    pub fn instr(&self) -> Option<&Instr> {
        match self.syntax() {
            Syntax::Instr(instr) => Some(instr),
            _ => None,
        }
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

#[derive(Default)]
pub struct Interner {
    lines: HashTable<Line>,
}

impl Interner {
    pub fn line(&mut self, text: &str) -> Line {
        let hash = |text: &str| FxBuildHasher.hash_one(text);
        let entry = self.lines.entry(hash(text), |line| line.text() == text, |line| hash(line.text()));
        let new =
            || Line(Arc::new(Stored { text: text.into(), key: hash_without_addresses(text), syntax: OnceLock::new() }));
        entry.or_insert_with(new).get().clone()
    }
}

/// Skips `<0x55d0…>` (unnumbered metadata) and `; 0x55d0…` (`-print-mi-addrs`), which differ from run to run.
pub(super) fn hash_without_addresses(text: &str) -> Fingerprint {
    let mut hasher = Fingerprinter::default();
    let mut from = 0;
    for at in memchr::memchr_iter(b'x', text.as_bytes()) {
        let before = &text[..at];
        if at >= from && (before.ends_with("<0") || before.ends_with("; 0")) {
            hasher.add_bytes(&text.as_bytes()[from..at]);
            from = at + 1 + text[at + 1..].bytes().take_while(u8::is_ascii_hexdigit).count();
        }
    }
    hasher.add_bytes(&text.as_bytes()[from..]);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heap_addresses_are_no_difference() {
        let key = hash_without_addresses;
        assert_eq!(key("DBG_VALUE <0x55aa01>, 0 ; 0x7f01"), key("DBG_VALUE <0x55bb0200>, 0 ; 0x7f02"));
        assert_ne!(key("liveins: $vgpr0:0x3"), key("liveins: $vgpr0:0xC"));
    }
}
