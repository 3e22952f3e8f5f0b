//! Bitwise operations as truth tables.

/// A function of two bits: bit `2a + b` of the table is the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitOp(u8);

impl BitOp {
    pub const AND: Self = Self(0b1000);
    pub const OR: Self = Self(0b1110);
    pub const XOR: Self = Self(0b0110);
    /// `!a & b`
    pub const ANDN1: Self = Self(0b0010);
    /// `a & !b`
    pub const ANDN2: Self = Self(0b0100);

    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "AND" => Self::AND,
            "OR" => Self::OR,
            "XOR" => Self::XOR,
            "ANDN1" => Self::ANDN1,
            "ANDN2" => Self::ANDN2,
            "ORN1" => Self(0b1011),
            "ORN2" => Self(0b1101),
            "NAND" => Self(0b0111),
            "NOR" => Self(0b0001),
            "XNOR" => Self(0b1001),
            _ => return None,
        })
    }

    pub fn bit(self, a: bool, b: bool) -> bool {
        self.0 >> (2 * u8::from(a) + u8::from(b)) & 1 == 1
    }

    pub fn word(self, a: u32, b: u32) -> u32 {
        let term = |x: bool, y: bool, bits: u32| if self.bit(x, y) { bits } else { 0 };
        term(false, false, !a & !b) | term(false, true, !a & b) | term(true, false, a & !b) | term(true, true, a & b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truth_tables_match_the_instruction_set() {
        let (a, b) = (0b1100u32, 0b1010u32);
        let word = |name| BitOp::named(name).unwrap().word(a, b);
        assert_eq!(["AND", "OR", "XOR", "ANDN1", "ANDN2"].map(word), [a & b, a | b, a ^ b, !a & b, a & !b]);
        assert_eq!(["ORN1", "ORN2", "NAND", "NOR", "XNOR"].map(word), [!a | b, a | !b, !(a & b), !(a | b), !(a ^ b)]);
    }
}
