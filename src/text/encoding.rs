//! Tells which encoding a file is in.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The kind of UTF-16 that a file which starts with `head` is in, if any.
pub(super) fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] => return Some(UTF_16LE),
        [0xfe, 0xff, ..] => return Some(UTF_16BE),
        _ => {}
    }
    // Our inputs are mostly ASCII, so without a BOM every other byte is zero.
    let units = || head.chunks_exact(2).take(512);
    let mostly_ascii = |high: usize| {
        units().filter(|unit| unit[high] == 0 && matches!(unit[1 - high], 9..=126)).count() * 4 > units().count() * 3
    };
    if mostly_ascii(1) { Some(UTF_16LE) } else { mostly_ascii(0).then_some(UTF_16BE) }
}

/// Appends UTF-8, taking stray bytes as Windows-1252, the superset of Latin-1 that editors write.
pub(super) fn push_mixed(text: &mut String, bytes: &[u8]) {
    if let Ok(valid) = str::from_utf8(bytes) {
        return text.push_str(valid);
    }
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
}
