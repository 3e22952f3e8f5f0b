//! Keeps control characters and endless messages away from the terminal.

use std::borrow::Cow;

use super::limits::MAX_MESSAGE_BYTES;

/// Replaces control characters other than `\n` and `\t`, and bidi overrides, by U+FFFD.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_plain(text.as_bytes()) || !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.replace(is_control, "\u{fffd}"))
}

/// Ends a line that is too long for a message with `…`.
pub fn abridged(line: String) -> String {
    if line.len() <= MAX_MESSAGE_BYTES {
        return line;
    }
    format!("{}…", &line[..line.floor_char_boundary(MAX_MESSAGE_BYTES)])
}

/// Whether `bytes` are all printable ASCII, `\n` or `\t`. Has no early exit, so that it vectorises.
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    let mut all_plain = true;
    for byte in bytes {
        let is_printable = byte.wrapping_sub(b' ') <= b'~' - b' ';
        let is_tab_or_line_end = byte.wrapping_sub(b'\t') <= b'\n' - b'\t';
        all_plain &= is_printable | is_tab_or_line_end;
    }
    all_plain
}

pub(super) fn is_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_only_control_characters() {
        assert_eq!(printable("a\x1b\r\x7f\u{9b}\u{202e}é\t\n"), format!("a{}é\t\n", "\u{fffd}".repeat(5)));
        assert!(matches!(printable("é\t\n"), Cow::Borrowed(_)));
    }
}
