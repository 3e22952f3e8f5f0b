//! Decodes a whole source file.

use color_eyre::eyre::{Result, bail};

use super::limits::{MAX_LINE_BYTES, MAX_SOURCE_BYTES};

/// Reads UTF-8, or the encoding that a BOM names, and makes each line end `\n`. Bytes that do not fit become U+FFFD.
/// Nothing else changes, since llc reads the result.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > MAX_SOURCE_BYTES {
        bail!("the file is over the limit of {} GiB; cut it down with llvm-extract", MAX_SOURCE_BYTES >> 30);
    }
    let mut text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    if is_binary(&text) {
        bail!(
            "the file holds binary data, or UTF-16 without a BOM; \
             give a .mir, .ll or .bc file, or a log of llc's dumps, and save text as UTF-8"
        );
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
fn is_binary(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(8192)];
    let controls = head.bytes().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    head.contains('\0') || (controls > 8 && controls * 25 > head.chars().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str) -> [Vec<u8>; 2] {
        let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        [little_endian, big_endian]
    }

    fn message(bytes: &[u8]) -> String {
        decode(bytes).unwrap_err().to_string()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "# café\n\nname:\tf \x1b[0m\n";
        for line_end in ["\n", "\r\n", "\r\r\n", "\r"] {
            let text = clean.replace('\n', line_end);
            let with_bom = format!("\u{feff}{text}");
            let [little_endian, big_endian] = utf16(&with_bom);
            for bytes in [text.into_bytes(), with_bom.into_bytes(), little_endian, big_endian] {
                assert_eq!(decode(&bytes).unwrap(), clean, "{bytes:?}");
            }
        }
    }

    #[test]
    fn a_latin1_byte_spoils_only_itself() {
        assert_eq!(decode(b"# \xc3\xa9 caf\xe9\nname: f").unwrap(), "# é caf\u{fffd}\nname: f");
    }

    #[test]
    fn refuses_utf16_without_a_bom() {
        for bytes in utf16("name: f\n") {
            assert!(message(&bytes).contains("UTF-16 without a BOM"));
        }
    }

    #[test]
    fn refuses_binary_data_and_endless_lines() {
        assert!(message(b"\x7fELF\x02\x01\x01\0\0\0\0").contains("binary"));
        assert!(message(&(1..=255).collect::<Vec<u8>>()).contains("binary"));
        assert!(message(&[b"a\n".to_vec(), vec![b'x'; MAX_LINE_BYTES + 1]].concat()).contains("line 2"));
    }

    #[test]
    fn knows_bitcode() {
        assert!(is_bitcode(b"BC\xc0\xde5"));
        assert!(is_bitcode(b"\xde\xc0\x17\x0b\0"));
        assert!(!is_bitcode(b"BC"));
    }
}
