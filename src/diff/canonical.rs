//! A key that is equal for two functions which differ only in the numbers of their blocks and virtual registers.

use rustc_hash::FxHashMap;

use super::words::stable_words;
use crate::mir::Body;
use crate::text::{Fingerprint, Fingerprinter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Everything,
    /// Leaves out memory operands, frame objects and block details, whose spelling varies between LLVM versions and
    /// does not survive a trip through a `.mir` file.
    Code,
}

pub fn canonical_key(body: &Body, is_mir: bool, strictness: Strictness) -> Fingerprint {
    let code_only = strictness == Strictness::Code;
    let lines = body.lines[if code_only && is_mir { body.code_start() } else { 0 }..]
        .iter()
        .map(|line| line.text().trim_start());
    fn block(word: &str) -> Option<&str> {
        word.trim_start_matches('%').strip_prefix("bb.")?.split('.').next()
    }
    let headers = lines
        .clone()
        .filter(|text| is_mir && text.starts_with("bb."))
        .filter_map(|text| block(stable_words(text).next()?.1));
    let blocks: FxHashMap<&str, usize> = headers.zip(0..).collect();
    let (mut registers, mut hasher) = (FxHashMap::<&str, usize>::default(), Fingerprinter::default());
    for text in lines.filter(|text| !text.starts_with([';', '#']) && !text.is_empty()) {
        let text = match text {
            _ if !code_only => text,
            _ if !is_mir && text.starts_with('.') && !text.contains(':') => continue,
            _ if text.starts_with("bb.") => text.split([' ', ':']).next().unwrap_or(text),
            _ if is_mir => text
                .split(" :: ")
                .next()
                .unwrap_or(text)
                .split([';'])
                .next()
                .unwrap_or(text)
                .split(", debug-location")
                .next()
                .unwrap_or(text),
            _ => text.split(';').next().unwrap_or(text),
        };
        let probability = |word: &str| code_only && text.starts_with("successors:") && word.starts_with("0x");
        for (_, word) in stable_words(text).filter(|(_, word)| !probability(word)) {
            let register =
                word.strip_prefix('%').filter(|_| is_mir).map(|name| name.split_once('.').unwrap_or((name, "")));
            match (block(word), register) {
                (Some(number), _) if is_mir => hasher.add((0, blocks.get(number))),
                (_, Some((name, index)))
                    if !matches!(
                        name,
                        "stack" | "fixed-stack" | "const" | "jump-table" | "subreg" | "ir" | "ir-block"
                    ) =>
                {
                    let next = registers.len();
                    hasher.add((1, *registers.entry(name).or_insert(next), index));
                }
                _ => hasher.add(word),
            }
        }
        hasher.add(b'\n');
    }
    hasher.finish()
}
