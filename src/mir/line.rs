//! Lines of text, each stored once and resolved at most once for a target. Few of a log's lines are distinct.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::syntax::LineSyntax;
use super::{Instr, evidence, grammar, resolve};
use crate::target::{Architecture, LaneMask, Reg};
use crate::text::{Fingerprint, Fingerprinter};

/// A line of a machine function's blocks, as one target reads it.
#[derive(Debug)]
pub enum Statement {
    /// `bb.3.name:`, with its number.
    Header(u32),
    Successors(Box<[u32]>),
    LiveIns(Box<[(Reg, LaneMask)]>),
    Instr(Instr),
    BundleEnd,
    Comment,
}

struct Resolved {
    architecture: &'static Architecture,
    statement: Statement,
    /// Nearly every line is only ever read for one target.
    for_another_target: OnceLock<Box<Resolved>>,
}

struct Stored {
    text: Box<str>,
    key: Fingerprint,
    claimant: OnceLock<Option<&'static Architecture>>,
    resolved: OnceLock<Resolved>,
}

#[derive(Clone)]
pub struct Line(Arc<Stored>);

impl Line {
    fn new(text: &str) -> Self {
        let key = fingerprint_without_addresses(text);
        Self(Arc::new(Stored { text: text.into(), key, claimant: OnceLock::new(), resolved: OnceLock::new() }))
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Equal for lines that differ only in heap addresses.
    pub fn key(&self) -> Fingerprint {
        self.0.key
    }

    pub fn statement(&self, architecture: &'static Architecture) -> &Statement {
        let resolve = || Resolved {
            architecture,
            statement: resolve::statement(self.text(), architecture),
            for_another_target: OnceLock::new(),
        };
        let mut resolved = self.0.resolved.get_or_init(resolve);
        while !std::ptr::eq(resolved.architecture, architecture) {
            resolved = resolved.for_another_target.get_or_init(|| Box::new(resolve()));
        }
        &resolved.statement
    }

    pub fn instr(&self, architecture: &'static Architecture) -> Option<&Instr> {
        match self.statement(architecture) {
            Statement::Instr(instr) => Some(instr),
            _ => None,
        }
    }

    /// The name of its opcode, which is empty if the line is not understood. This parses the line anew.
    pub fn opcode_name(&self) -> Option<&str> {
        match grammar::parse(self.text()) {
            LineSyntax::Instr(instr) => Some(instr.opcode.of(self.text())),
            LineSyntax::NotUnderstood => Some(""),
            _ => None,
        }
    }

    pub(super) fn prefetch(&self) {
        prefetch(std::slice::from_ref(&*self.0));
    }

    /// It reads the line itself, so that should have been prefetched a while ago.
    pub(super) fn prefetch_operands(&self) {
        if let Some(Resolved { statement: Statement::Instr(instr), .. }) = self.0.resolved.get() {
            prefetch(&instr.operands);
        }
    }

    /// The one target that has some name of this line.
    pub(super) fn claimant(&self) -> Option<&'static Architecture> {
        *self.0.claimant.get_or_init(|| evidence::claimant_of_line(self.text()))
    }
}

/// Asks the processor to load the start of `items` into its cache. Stable Rust has no way to ask that of others.
#[inline]
fn prefetch<T>(items: &[T]) {
    const CACHE_LINE_BYTES: usize = 64;
    for offset in [0, 1, 2].map(|count| count * CACHE_LINE_BYTES) {
        let address = items.as_ptr().cast::<i8>().wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is only a hint, and faults at no address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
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
        entry.or_insert_with(|| Line::new(text)).get().clone()
    }
}

/// Skips `<0x55d0…>` (unnumbered metadata) and `; 0x55d0…` (`-print-mi-addrs`), which differ from run to run.
pub(super) fn fingerprint_without_addresses(text: &str) -> Fingerprint {
    let mut fingerprinter = Fingerprinter::default();
    let mut taken = 0;
    for at in memchr::memchr_iter(b'x', text.as_bytes()) {
        let before = &text[..at];
        if at >= taken && (before.ends_with("<0") || before.ends_with("; 0")) {
            fingerprinter.add_bytes(&text.as_bytes()[taken..at]);
            let digits = text[at + 1..].bytes().take_while(u8::is_ascii_hexdigit).count();
            taken = at + 1 + digits;
        }
    }
    fingerprinter.add_bytes(&text.as_bytes()[taken..]);
    fingerprinter.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Op;

    #[test]
    fn heap_addresses_are_no_difference() {
        let key = fingerprint_without_addresses;
        assert_eq!(key("DBG_VALUE <0x55aa01>, 0 ; 0x7f01"), key("DBG_VALUE <0x55bb0200>, 0 ; 0x7f02"));
        assert_ne!(key("liveins: $vgpr0:0x3"), key("liveins: $vgpr0:0xC"));
    }

    #[test]
    fn one_line_may_be_read_for_two_targets() {
        let line = Interner::default().line("S_BRANCH %bb.1");
        let op = |triple| line.instr(Architecture::of_triple(triple)).unwrap().op;
        assert_eq!(["amdgcn", "x86_64", "amdgcn"].map(op), [Op::Barrier, Op::Other, Op::Barrier]);
    }
}
