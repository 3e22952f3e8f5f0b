//! Removes what terminals and CI systems add to a line of a log.

use super::printable::is_control;

/// Appends `line` without its escape sequences, and with other control characters replaced.
pub(super) fn push_without_escapes(out: &mut String, mut line: &str) {
    while let Some((at, control)) = line.char_indices().find(|&(_, c)| is_control(c)) {
        out.push_str(&line[..at]);
        line = &line[at + control.len_utf8()..];
        match (control == '\x1b').then(|| escape_length(line.as_bytes())).flatten() {
            Some(length) => line = &line[length..],
            None => out.push(char::REPLACEMENT_CHARACTER),
        }
    }
    out.push_str(line);
}

/// The length of the ECMA-48 sequence after an ESC. A cut one has none, so it swallows no text.
fn escape_length(rest: &[u8]) -> Option<usize> {
    let (start, last_middle) = match rest.first()? {
        b'[' => (1, 0x3f),
        b']' | b'_' | b'P' | b'^' | b'X' => {
            let end = memchr::memchr2(0x07, 0x1b, rest)?;
            return if rest[end] == 0x07 { Some(end + 1) } else { (rest.get(end + 1)? == &b'\\').then_some(end + 2) };
        }
        _ => (0, 0x2f),
    };
    let end = start + rest[start..].iter().position(|byte| !(0x20..=last_middle).contains(byte))?;
    (0x30..0x7f).contains(&rest[end]).then_some(end + 1)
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
    let bracketed = line.strip_prefix('[');
    let start = bracketed.unwrap_or(line);
    let dated = after_any(start, &["####-##-##T", "####-##-## ", "####/##/## "]);
    let mut rest = after_any(dated.unwrap_or(start), &["##:##:##"])?;
    if let Some(fraction) = after_any(rest, &[".#", ",#"]) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    rest = after_any(rest, &["Z", "+##:##", "-##:##", "+####", "-####"]).unwrap_or(rest);
    if bracketed.is_some() {
        rest = rest.strip_prefix(']')?;
    } else if dated.is_some() {
        // GitLab goes on with the number and kind of the stream.
        if let Some(text) = after_any(rest, &[" ##O ", " ##E ", " ##O+", " ##E+"]) {
            return Some(text);
        }
        rest = after_any(rest, &[" ##O", " ##E"]).filter(|text| text.is_empty()).unwrap_or(rest);
    }
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix([' ', '\t']) }
}

/// What follows the first of `shapes` that `text` starts with. `#` stands for a digit.
fn after_any<'a>(text: &'a str, shapes: &[&str]) -> Option<&'a str> {
    let fits = |(want, got): (u8, u8)| if want == b'#' { got.is_ascii_digit() } else { want == got };
    shapes.iter().find_map(|shape| shape.bytes().zip(text.bytes()).all(fits).then(|| text.get(shape.len()..))?)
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
