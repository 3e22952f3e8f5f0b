//! What the CPU targets have in common. Each of them fills these types with its own data.

mod calls;
mod naming;
mod registers;
mod semantics;
mod signs;
mod table;

pub(super) use calls::{Convention, mask};
pub(super) use registers::CpuRegisters;
pub use semantics::{Cpu, VECTOR_SCALE};
pub(super) use signs::Signs;
pub(super) use table::{Rest, Table};

use super::{Bank, FileIdx, RegisterFile};

pub(super) const fn bank(file: u8) -> Bank {
    Bank::Scalar(FileIdx::from_raw_unchecked(file))
}

pub(super) const fn file(key: &'static str, name: &'static str, letter: &'static str, rank: u8) -> RegisterFile {
    // The general registers come first, and only they are used by every function.
    RegisterFile { key, name, letter, scarcity_rank: rank, is_rare: rank > 0 }
}

/// Spells out a list such as `fp lr x{19-28}`.
pub(super) fn expand(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    for word in list.split_whitespace() {
        match numbered(word) {
            Some((prefix, numbers, suffix)) => names.extend(numbers.map(|number| format!("{prefix}{number}{suffix}"))),
            None => names.push(word.to_owned()),
        }
    }
    names
}

fn numbered(word: &str) -> Option<(&str, std::ops::RangeInclusive<u32>, &str)> {
    let (prefix, rest) = word.split_once('{')?;
    let (numbers, suffix) = rest.split_once('}')?;
    let (first, last) = numbers.split_once('-')?;
    Some((prefix, first.parse().ok()?..=last.parse().ok()?, suffix))
}

/// Whether `name` is one of the words of `list`. A word that ends in `*` stands for all that start with it.
pub(super) fn is_among(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|word| match word.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => word == name,
    })
}

#[cfg(test)]
mod tests;
