//! Decodes a whole source file.

use color_eyre::eyre::{Result, bail};

use super::encoding;
use super::limits::{MAX_LINE_BYTES, MAX_SOURCE_BYTES};

/// Converts to UTF-8 with `\n` line ends. Nothing else changes, since llc reads the result.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > MAX_SOURCE_BYTES {
        bail!("the file is over the limit of {} GiB; cut it down with llvm-extract", MAX_SOURCE_BYTES >> 30);
    }
    let mut text = String::new();
    match encoding::utf16(bytes) {
        Some(utf16) => text = utf16.decode_with_bom_removal(bytes).0.into_owned(),
        None => encoding::push_mixed(&mut text, bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)),
    }
    if is_binary(text.as_bytes()) {
        bail!("the file holds binary data, not text; give a .mir, .ll or .bc file, or a log of llc's dumps");
    }
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if let Some(index) = text.split('\n').position(|line| line.len() > MAX_LINE_BYTES) {
        bail!("line {} is over the limit of {} MiB; shorten or remove it", index + 1, MAX_LINE_BYTES >> 20);
    }
    Ok(text)
}

/// Whether `bytes` start as LLVM bitcode does, raw or in Darwin's wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// A few control characters in a comment don't make a file binary; random bytes hold about 10%.
fn is_binary(text: &[u8]) -> bool {
    let head = &text[..text.len().min(8192)];
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    head.contains(&0) || (controls > 8 && controls * 25 > head.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "# café\n\nname:\tf \x1b[0m\n";
        let mut saved = vec![b"# caf\xe9\n\nname:\tf \x1b[0m\n".to_vec()];
        for text in [clean.into(), format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
            saved.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            saved.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
            saved.push(text.into_bytes());
        }
        for bytes in saved {
            assert_eq!(decode(&bytes).unwrap(), clean, "{bytes:?}");
        }
        assert_eq!(decode(b"\xc3\xa9 \xe9").unwrap(), "é é");
    }

    #[test]
    fn refuses_binary_data_and_endless_lines() {
        let message = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
        assert!(message(b"\x7fELF\x02\x01\x01\0\0\0\0").contains("binary"));
        assert!(message(&(1..=255).collect::<Vec<u8>>()).contains("binary"));
        assert!(message(&[b"a\n".to_vec(), vec![b'x'; MAX_LINE_BYTES + 1]].concat()).contains("line 2"));
    }

    #[test]
    fn knows_bitcode() {
        assert!(is_bitcode(b"BC\xc0\xde5") && is_bitcode(b"\xde\xc0\x17\x0b\0") && !is_bitcode(b"BC"));
    }
}
