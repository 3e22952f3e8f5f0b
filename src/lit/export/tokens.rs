//! Finds the pieces and names in a line that llc printed, be it IR or YAML.

use std::ops::Range;

use super::cuts::{Cut, Cuts};

/// The pieces between the separators that stand outside quotes and brackets. They are trimmed, and none is empty.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut open_quote = None;
    for (at, symbol) in text.char_indices() {
        if let Some(quote) = open_quote {
            if symbol == quote {
                open_quote = None;
            }
            continue;
        }
        match symbol {
            '"' | '\'' | '`' => open_quote = Some(symbol),
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ if symbol == separator && depth == 0 => {
                pieces.push(text[start..at].trim());
                start = at + symbol.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push(text[start..].trim());
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Each `@global`, `%local`, `!node`, `#group` and `$comdat` outside strings, with its sigil and its quotes.
pub fn names(line: &str) -> Vec<(Range<usize>, &str)> {
    let bytes = line.as_bytes();
    let end_of_string = |quote: usize| line[quote + 1..].find('"').map_or(line.len(), |length| quote + length + 2);
    let mut found = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at += 1;
        match bytes[start] {
            b'"' => at = end_of_string(start),
            b'@' | b'%' | b'!' | b'#' | b'$' => {
                while bytes.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || b"_.-$".contains(&byte)) {
                    at += 1;
                }
                // `@"a b"` and `%ir."a b"`
                if bytes.get(at) == Some(&b'"') {
                    at = end_of_string(at);
                }
                found.push((start..at, &line[start..at]));
            }
            _ => {}
        }
    }
    found
}

/// Replaces each name for which `new_name` has another.
pub fn rename(line: &str, mut new_name: impl FnMut(&str) -> Option<String>) -> String {
    let mut renamed = line.to_owned();
    for (range, name) in names(line).into_iter().rev() {
        if let Some(new) = new_name(name) {
            renamed.replace_range(range, &new);
        }
    }
    renamed
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Where a line of MIR has a virtual register that goes by a number: the `%5` of `%5.sub0`.
pub fn numbered_registers(line: &str) -> Vec<(Range<usize>, &str)> {
    let mut registers = Vec::new();
    for (range, name) in names(line) {
        let register = name.split('.').next().unwrap_or(name);
        if register.strip_prefix('%').is_some_and(is_number) {
            registers.push((range.start..range.start + register.len(), register));
        }
    }
    registers
}

/// The kind of each `, !tbaa !7`, and all of its text.
pub fn attachments(line: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    for (range, name) in names(line) {
        if !name.strip_prefix('!').is_some_and(|kind| kind.starts_with(char::is_alphabetic)) {
            continue;
        }
        let after = &line[range.end..];
        let node_length = if let Some(number) = after.strip_prefix(" !") {
            " !".len() + number.bytes().take_while(u8::is_ascii_digit).count()
        } else if after.starts_with(" <0x") {
            // A node that the module does not hold is printed by its address.
            after.find('>').map_or(after.len(), |last| last + 1)
        } else {
            continue;
        };
        let start = line[..range.start].trim_end_matches([' ', ',']).len();
        found.push((start..range.end + node_length, name));
    }
    found
}

pub fn without_attachments(line: &str, cuts: &Cuts) -> String {
    let mut shortened = line.to_owned();
    let mut end = line.len();
    for (range, kind) in attachments(line).into_iter().rev() {
        if range.end <= end && cuts.contains(&Cut::Attachment(kind.into())) {
            end = range.start;
            shortened.replace_range(range, "");
        }
    }
    shortened
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_brackets_hold_a_piece_together() {
        assert_eq!(split("a { b, c }, \"d,\" 'e,', `f,`", ','), ["a { b, c }", "\"d,\" 'e,'", "`f,`"]);
    }

    #[test]
    fn a_string_holds_no_names() {
        let line = r#"INLINEASM &"mov %1, @x", %2.sub0, @"é b" :: (load from %ir."c d") "open"#;
        let found: Vec<&str> = names(line).into_iter().map(|(_, name)| name).collect();
        assert_eq!(found, ["%2.sub0", "@\"é b\"", "%ir.\"c d\""]);
        assert_eq!(numbered_registers(line), [(25..27, "%2")]);
    }

    #[test]
    fn attachments_go_by_kind() {
        let cuts = Cuts::from([Cut::Attachment("!tbaa".into()), Cut::Attachment("!range".into())]);
        let line = "(load (s8), !tbaa !12, !noalias !3, !range <0x55d0>, addrspace 1)";
        assert_eq!(without_attachments(line, &cuts), "(load (s8), !noalias !3, addrspace 1)");
    }
}
