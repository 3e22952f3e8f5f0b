//! What every target says about the operands of an instruction: their names, and what a packed number stands for.

use super::{Opcode, Subtarget};

/// An explicit operand that is no result.
#[derive(Clone, Copy, Debug)]
pub struct Encoded<'a> {
    pub text: &'a str,
    pub number: Option<i64>,
    /// A stack slot counts too, since it stands where a register will.
    pub is_register: bool,
}

/// How an operand stands in a folded line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Showing {
    #[default]
    AsPrinted,
    AsMeaning,
    /// The number, and its meaning in brackets: nothing says that the bits are a float.
    Both,
    /// It has its default, or another operand tells what it says.
    LeftOut,
    /// A modifier, as what stands before and after the next operand: `-|` and `|`.
    Around(&'static str, &'static str),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decoded {
    /// LLVM's name for the operand.
    pub name: Option<&'static str>,
    /// In the assembler's words. Empty if it means no more than it says, or if that is not known.
    pub meaning: String,
    pub showing: Showing,
}

impl Decoded {
    pub(super) fn named(name: &'static str) -> Self {
        Self { name: Some(name), ..Self::default() }
    }

    pub(super) fn meaning(name: &'static str, meaning: Option<impl Into<String>>) -> Self {
        match meaning {
            Some(meaning) => Self { name: Some(name), meaning: meaning.into(), showing: Showing::AsMeaning },
            None => Self::named(name),
        }
    }

    pub(super) fn shown(self, showing: Showing) -> Self {
        Self { showing, ..self }
    }
}

pub trait Decoding: Sync {
    /// Fills in `decoded`, which has an entry for each of `sources`, with the names that the opcode's layout gives.
    fn decode_operands(&self, _opcode: &Opcode, _sources: &[Encoded], _subtarget: Subtarget, _decoded: &mut [Decoded]) {
    }
}

/// The word at a position in a list with spaces between its words. A `-` stands where there is none.
pub(super) fn word_at(words: &'static str, position: i64) -> Option<&'static str> {
    words.split(' ').nth(usize::try_from(position).ok()?).filter(|&word| word != "-")
}

/// The float with these bits, in as few digits as tell it from its neighbours. `None` for bits that are more likely an
/// integer: zero, a denormal number or a NaN.
pub fn float_text(number: i64, bits: u16) -> Option<String> {
    let fits = bits == 64 || matches!(bits, 16 | 32) && (-(1 << (bits - 1))..1 << bits).contains(&number);
    let is_telling = |class| fits && matches!(class, std::num::FpCategory::Normal | std::num::FpCategory::Infinite);
    match bits {
        16 => {
            let half = half::f16::from_bits(number as u16);
            let mut rounded = (0..5).filter_map(|digits| format!("{:.digits$e}", half.to_f32()).parse::<f32>().ok());
            let shortest = rounded.find(|&short| half::f16::from_f32(short) == half)?;
            is_telling(half.classify()).then(|| format!("{shortest:?}"))
        }
        32 => {
            Some(f32::from_bits(number as u32)).filter(|own| is_telling(own.classify())).map(|own| format!("{own:?}"))
        }
        64 => {
            Some(f64::from_bits(number as u64)).filter(|own| is_telling(own.classify())).map(|own| format!("{own:?}"))
        }
        _ => None,
    }
}

/// `ATOMIC_FENCE 5, 2` and `G_FENCE`, which every target has.
pub fn decode_fence(opcode: &Opcode, sources: &[Encoded], subtarget: Subtarget, decoded: &mut [Decoded]) {
    let ("ATOMIC_FENCE" | "G_FENCE", [ordering, scope]) = (opcode.name, sources) else { return };
    let orderings = "- unordered monotonic - acquire release acq_rel seq_cst";
    decoded[0] = Decoded::meaning("ordering", ordering.number.and_then(|number| word_at(orderings, number)));
    decoded[1] = Decoded::meaning("scope", scope.number.and_then(|number| subtarget.sync_scope(number)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_short_and_small_integers_are_none() {
        let cases = [(1008981770, 32), (-1082130432, 32), (0x2E66, 16), (-17408, 16), (0x3FF8 << 48, 64)];
        assert_eq!(
            cases.map(|(number, bits)| float_text(number, bits).unwrap()),
            ["0.01", "-1.0", "0.1", "-1.0", "1.5"]
        );
        for (number, bits) in [(0, 32), (7, 32), (-5, 32), (0x1_3C00, 16), (1008981770, 64), (1, 8)] {
            assert_eq!(float_text(number, bits), None, "{number}");
        }
    }
}
