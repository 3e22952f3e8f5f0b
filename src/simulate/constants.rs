//! The bytes of an entry of the constant pool.

use super::word::Word;
use crate::mir::{Literal, typed_constant};

/// The widest vector register has this many.
const MOST_BYTES: usize = 64;

/// `None` for a byte that is undefined.
#[derive(Debug, PartialEq, Eq)]
pub struct Constant(Vec<Option<u8>>);

impl Constant {
    /// A dump leaves out the type: `1.000000e+00, align=8`, `<i32 1, i32 poison>, align=8` or `splat (i8 1), align=16`.
    pub fn read(text: &str) -> Option<Self> {
        let (value, alignment) = text.rsplit_once(", align=")?;
        let mut bytes = Vec::new();
        if value == "zeroinitializer" {
            bytes.resize(MOST_BYTES, Some(0));
        } else if let Some(string) = value.strip_prefix("c\"") {
            let string = string.strip_suffix('"')?.replace(r"\\", r"\5C");
            let mut pieces = string.split('\\');
            bytes.extend(pieces.next()?.bytes().map(Some));
            for piece in pieces {
                let (digits, plain) = piece.split_at_checked(2)?;
                bytes.push(Some(u8::from_str_radix(digits, 16).ok()?));
                bytes.extend(plain.bytes().map(Some));
            }
        } else if let Some(element) = value.strip_prefix("splat (") {
            bytes = element_bytes(element.strip_suffix(')')?)?.into_iter().cycle().take(MOST_BYTES).collect();
        } else if let Some(elements) = value.strip_prefix(['<', '[']) {
            for element in elements.strip_suffix(['>', ']'])?.split(", ") {
                bytes.extend(element_bytes(element)?);
            }
        } else {
            // A single number is aligned to its size.
            let is_float = value.contains(['.', 'x']);
            let type_name = match (is_float, alignment) {
                _ if value.starts_with("0xH") => "half",
                (true, "4") => "float",
                (true, "8") => "double",
                (false, "4") => "i32",
                (false, "8") => "i64",
                _ => return None,
            };
            bytes = element_bytes(&format!("{type_name} {value}"))?;
        }
        Some(Self(bytes))
    }

    pub fn word_at(&self, offset: usize) -> Word {
        let mut word = Word::default();
        for position in 0..4 {
            let byte = self.0.get(offset + position).copied().flatten();
            let field = match byte {
                Some(byte) => Word::exact(byte.into()),
                None => Word::undefined(0, 8),
            };
            word = word.with_field(8 * position as u8, 8, field);
        }
        word
    }
}

fn element_bytes(text: &str) -> Option<Vec<Option<u8>>> {
    let (type_name, value) = text.split_once(' ')?;
    let is_defined = !matches!(value, "undef" | "poison");
    let stand_in = if matches!(type_name, "half" | "bfloat") { "0xH0" } else { "0" };
    let (bits, number) = match typed_constant(&format!("{type_name} {}", if is_defined { value } else { stand_in }))? {
        Literal::Integer { bits, value } => (bits, value as u64),
        Literal::Float { bits, encoding } => (bits, encoding),
        _ => return None,
    };
    if !bits.is_multiple_of(8) || bits > 64 {
        return None;
    }
    let count = usize::from(bits / 8);
    if !is_defined {
        return Some(vec![None; count]);
    }
    Some(number.to_le_bytes().into_iter().take(count).map(Some).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alignment_tells_a_float_from_a_double() {
        let word = |text, offset| Constant::read(text).unwrap().word_at(offset).known();
        assert_eq!(word("1.000000e+00, align=4", 0), Some(0x3F80_0000));
        assert_eq!(word("1.000000e+00, align=8", 4), Some(0x3FF0_0000));
        assert_eq!(word("splat (i16 -2), align=16", 12), Some(0xFFFE_FFFE));
        assert_eq!([0, 4].map(|offset| word("<i32 7, i32 poison>, align=8", offset)), [Some(7), None]);
        assert_eq!(word(r#"c"a\01\\b", align=1"#, 0), Some(0x625C_0161));
        assert_eq!(Constant::read("1.000000e+00, align=16"), None);
    }
}
