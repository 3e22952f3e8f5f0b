//! One glyph for each mark, so that none depends on colour, and a stand-in for terminals without Unicode.

use crate::analysis::Cell;
use crate::check::Severity;
use crate::diff::{Change, Row};
use crate::simulate::Verdict;

const RAISED_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

pub const WAIT: char = 'W';
/// One that a counter counts.
pub const OPERATION: char = 'm';

pub fn cell(cell: Cell) -> char {
    match cell {
        Cell::Written => '█',
        Cell::WrittenDead => '▒',
        Cell::Read => '●',
        Cell::LastRead => '▼',
        Cell::ReadUndefined => '✗',
        Cell::Live => '│',
        Cell::Dead => '·',
        Cell::Undefined => ' ',
    }
}

pub const CELLS: [(Cell, &str); 8] = [
    (Cell::Written, "written"),
    (Cell::WrittenDead, "written, never read"),
    (Cell::Read, "read"),
    (Cell::LastRead, "last read"),
    (Cell::ReadUndefined, "read, but undefined"),
    (Cell::Live, "live"),
    (Cell::Dead, "dead"),
    (Cell::Undefined, "undefined"),
];

pub fn change(row: &Row) -> char {
    match row.change {
        Change::Added => '+',
        Change::Removed => '-',
        _ if row.moved => '↕',
        Change::Changed => '~',
        Change::Flags => '^',
        Change::Renumbered => '#',
        Change::Kept | Change::Translated => ' ',
    }
}

pub fn severity(severity: Severity) -> char {
    match severity {
        Severity::Error => '✗',
        Severity::Warning => '▲',
        Severity::Note => 'i',
    }
}

pub fn verdict(verdict: &Verdict) -> char {
    match verdict {
        Verdict::Same => '≡',
        Verdict::Differs(_) => '≢',
        Verdict::Unknown(_) => '?',
        Verdict::Vacuous => '∅',
    }
}

/// A count as an exponent.
pub fn raised(count: usize) -> String {
    count.to_string().bytes().map(|digit| RAISED_DIGITS[usize::from(digit - b'0')]).collect()
}

/// A bar for `value` out of `most`. A few registers are never a full bar.
pub fn level(value: u32, most: u32) -> char {
    const LEAST_SCALE: u32 = 14;
    let bars = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇'];
    let tallest = bars.len() as u32 - 1;
    let height = (tallest * value.min(most)).div_ceil(most.max(LEAST_SCALE));
    bars[height as usize]
}

/// Whether the locale promises UTF-8. One that is not set at all, as in a container, gets the benefit of the doubt.
pub fn locale_has_unicode() -> bool {
    for name in ["LC_ALL", "LC_CTYPE", "LANG"] {
        let locale = std::env::var(name).unwrap_or_default();
        if !locale.is_empty() {
            return locale.to_ascii_lowercase().replace('-', "").contains("utf8");
        }
    }
    true
}

pub fn ascii(glyph: char) -> char {
    const STAND_INS: [(&str, char); 19] = [
        ("│┃┆", '|'),
        ("─━", '-'),
        ("╭╮╰╯├┤┬┴┼┣", '+'),
        ("┏", '/'),
        ("┗", '\\'),
        ("█▇▆", '#'),
        ("▅▄▃≡", '='),
        ("▂▁", '_'),
        ("▒", 'd'),
        ("●•◆", '*'),
        ("▼↓", 'v'),
        ("✗", 'X'),
        ("▲≠≢", '!'),
        ("·…∘⋯", '.'),
        ("↕", 'm'),
        ("»", ')'),
        ("▸→›↳", '>'),
        ("←┫≤", '<'),
        ("◇○✓↑∅", 'o'),
    ];
    if glyph.is_ascii() {
        return glyph;
    }
    if let Some((digit, _)) = ('0'..='9').zip(RAISED_DIGITS).find(|&(_, raised)| raised == glyph) {
        return digit;
    }
    for (glyphs, stand_in) in STAND_INS {
        if glyphs.contains(glyph) {
            return stand_in;
        }
    }
    '?'
}
