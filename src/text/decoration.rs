//! Removes what terminals and CI systems add to a line of a log.

use std::ops::RangeInclusive;

use super::printable::is_control;

/// Appends `line` without its escape sequences, and with other control characters replaced.
pub(super) fn push_without_escapes(out: &mut String, mut line: &str) {
    while let Some((at, control)) = line.char_indices().find(|&(_, c)| is_control(c)) {
        out.push_str(&line[..at]);
        line = &line[at + control.len_utf8()..];
        if control == '\x1b'
            && let Some(length) = escape_length(line.as_bytes())
        {
            line = &line[length..];
        } else {
            out.push(char::REPLACEMENT_CHARACTER);
        }
    }
    out.push_str(line);
}

/// The length of the ECMA-48 sequence after an ESC. A cut one has none, so it swallows no text.
fn escape_length(rest: &[u8]) -> Option<usize> {
    match rest.first()? {
        // ESC [1;31m
        b'[' => Some(1 + length_with_final_byte(&rest[1..], 0x20..=0x3f)?),
        // ESC ]0;title BEL
        b']' | b'_' | b'P' | b'^' | b'X' => length_with_terminator(rest),
        // ESC (B
        _ => length_with_final_byte(rest, 0x20..=0x2f),
    }
}

fn length_with_final_byte(bytes: &[u8], middle_bytes: RangeInclusive<u8>) -> Option<usize> {
    let end = bytes.iter().position(|byte| !middle_bytes.contains(byte))?;
    if (0x30..0x7f).contains(&bytes[end]) { Some(end + 1) } else { None }
}

/// A control string ends with BEL, or with ESC and a backslash.
fn length_with_terminator(bytes: &[u8]) -> Option<usize> {
    let end = memchr::memchr2(0x07, 0x1b, bytes)?;
    match bytes[end..] {
        [0x07, ..] => Some(end + 1),
        [0x1b, b'\\', ..] => Some(end + 2),
        _ => None,
    }
}

/// `line` without leading timestamps. Only one space goes with each, so indentation stays.
pub(super) fn strip_timestamps(mut line: &str) -> &str {
    while matches!(line.as_bytes().first(), Some(b'0'..=b'9' | b'['))
        && let Some(rest) = after_timestamp(line)
    {
        line = rest;
    }
    line
}

fn after_timestamp(line: &str) -> Option<&str> {
    // [2024-01-02T03:04:05.123Z] text
    // [12:34:56] text
    if let Some(inside) = line.strip_prefix('[') {
        let time = after_date(inside).unwrap_or(inside);
        return after_separator(after_time(time)?.strip_prefix(']')?);
    }
    // 12:34:56 text
    let Some(time) = after_date(line) else { return after_separator(after_time(line)?) };
    let rest = after_time(time)?;
    // GitLab goes on with the number and kind of the stream:
    // 2024-01-02T03:04:05.123456Z 01E text
    if let Some(text) = after_any(rest, &[" ##O ", " ##E ", " ##O+", " ##E+"]) {
        return Some(text);
    }
    if after_any(rest, &[" ##O", " ##E"]) == Some("") {
        return Some("");
    }
    // 2024-01-02 03:04:05,123+01:00 text
    after_separator(rest)
}

fn after_date(text: &str) -> Option<&str> {
    after_any(text, &["####-##-##T", "####-##-## ", "####/##/## "])
}

fn after_time(text: &str) -> Option<&str> {
    let mut rest = after_any(text, &["##:##:##"])?;
    if let Some(fraction) = after_any(rest, &[".#", ",#"]) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    Some(after_any(rest, &["Z", "+##:##", "-##:##", "+####", "-####"]).unwrap_or(rest))
}

fn after_separator(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix([' ', '\t']) }
}

/// What follows the first of `shapes` that `text` starts with. `#` stands for a digit.
fn after_any<'a>(text: &'a str, shapes: &[&str]) -> Option<&'a str> {
    let fits = |(want, got): (u8, u8)| if want == b'#' { got.is_ascii_digit() } else { want == got };
    for shape in shapes {
        if text.len() >= shape.len() && shape.bytes().zip(text.bytes()).all(fits) {
            return Some(&text[shape.len()..]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_timestamps_and_keeps_indentation() {
        for stamp in [
            "2024-01-02T03:04:05.1234567Z ",
            "2024-01-02T03:04:05.123456Z 01E ",
            "2024-01-02T03:04:05.123456Z 00O+",
            "[2024-01-02T03:04:05.123Z] ",
            "2024-01-02 03:04:05,123+01:00 ",
            "[12:34:56] ",
            "12:34:56 ",
        ] {
            assert_eq!(strip_timestamps(&format!("{stamp}  S_NOP 0")), "  S_NOP 0");
            assert_eq!(strip_timestamps(stamp.trim_end()), "");
        }
        for line in ["16B\tbb.0:", "12:", "[12:34:56 x", "12:34:567", "1é"] {
            assert_eq!(strip_timestamps(line), line);
        }
    }

    #[test]
    fn strips_whole_escapes_only() {
        let mut out = String::new();
        push_without_escapes(&mut out, "\x1b[1;31ma\x1b(B\x1b]0;title\x07b\x1b]8;;\x1b\\c\x08\x1b]cut");
        assert_eq!(out, "abc\u{fffd}\u{fffd}]cut");
    }
}
