//! A key that is equal for two functions which differ only in the numbers of their blocks and virtual registers.
//!
//! Blocks are numbered anew in the order of their headers, and registers in the order of their first mention.

use rustc_hash::FxHashMap;

use super::words::{block_number, register_and_index, stable_words};
use crate::mir::{Body, Line, LineIdx, is_reserved_name};
use crate::text::{Fingerprint, Fingerprinter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strictness {
    Everything,
    /// Leaves out memory operands, frame objects and block details, whose spelling varies between LLVM versions and
    /// does not survive a trip through a `.mir` file.
    Code,
}

#[derive(Hash)]
enum Token<'a> {
    /// `None` for a block that does not exist.
    Block(Option<usize>),
    Register {
        number: usize,
        index: &'a str,
    },
    Word(&'a str),
    EndOfLine,
}

pub fn canonical_key(body: &Body, is_mir: bool, strictness: Strictness) -> Fingerprint {
    let code_only = strictness == Strictness::Code;
    let first_line = if code_only && is_mir { body.code_start() } else { LineIdx::FIRST };
    let lines = &body.lines[first_line..];
    let mut numbers = CanonicalNumbers::new(&lines.raw);
    let mut fingerprinter = Fingerprinter::default();
    for line in lines {
        let Some(text) = significant_text(line.text(), is_mir, strictness) else { continue };
        // As in `successors: %bb.1(0x40000000)`.
        let skips_probabilities = code_only && text.starts_with("successors:");
        for (_, word) in stable_words(text) {
            if skips_probabilities && word.starts_with("0x") {
                continue;
            }
            let token = if is_mir { numbers.token(word) } else { Token::Word(word) };
            fingerprinter.add(token);
        }
        fingerprinter.add(Token::EndOfLine);
    }
    fingerprinter.finish()
}

/// The part of a line that counts. `None` if the whole line is left out.
fn significant_text(line: &str, is_mir: bool, strictness: Strictness) -> Option<&str> {
    let text = line.trim_start();
    if text.is_empty() || text.starts_with([';', '#']) {
        return None;
    }
    if strictness == Strictness::Everything {
        return Some(text);
    }
    // `.p2align 8`, but not the label `.LBB0_1:`.
    let is_directive = !is_mir && text.starts_with('.') && !text.contains(':');
    if is_directive {
        return None;
    }
    // `bb.1 (%ir-block.4, align 16):`
    if text.starts_with("bb.") {
        return Some(before(before(text, " "), ":"));
    }
    let without_comment = before(text, ";");
    if is_mir {
        // `%1 = LOAD %0, debug-location !7 :: (load (s32))`
        return Some(before(before(without_comment, " :: "), ", debug-location"));
    }
    Some(without_comment)
}

/// All of `text` if it does not hold `marker`.
fn before<'a>(text: &'a str, marker: &str) -> &'a str {
    text.split_once(marker).map_or(text, |(start, _)| start)
}

/// The canonical number for each name of a block or virtual register.
struct CanonicalNumbers<'a> {
    blocks: FxHashMap<&'a str, usize>,
    registers: FxHashMap<&'a str, usize>,
}

impl<'a> CanonicalNumbers<'a> {
    fn new(lines: &'a [Line]) -> Self {
        let blocks = lines.iter().filter_map(header_number).zip(0..).collect();
        Self { blocks, registers: FxHashMap::default() }
    }

    fn token(&mut self, word: &'a str) -> Token<'a> {
        if let Some(number) = block_number(word) {
            return Token::Block(self.blocks.get(number).copied());
        }
        match register_and_index(word) {
            Some((name, index)) if !is_reserved_name(name) => {
                let unused = self.registers.len();
                Token::Register { number: *self.registers.entry(name).or_insert(unused), index }
            }
            _ => Token::Word(word),
        }
    }
}

fn header_number(line: &Line) -> Option<&str> {
    let text = line.text().trim_start();
    if !text.starts_with("bb.") {
        return None;
    }
    let (_, first_word) = stable_words(text).next()?;
    block_number(first_word)
}
