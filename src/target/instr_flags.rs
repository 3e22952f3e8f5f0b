//! The lower-case words before an opcode, which mean the same on every target.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstrFlags: u32 {
        const FRAME_SETUP = 1;
        const FRAME_DESTROY = 1 << 1;
        const NO_NANS = 1 << 2;
        const NO_INFINITIES = 1 << 3;
        const NO_SIGNED_ZEROS = 1 << 4;
        const ALLOW_RECIPROCAL = 1 << 5;
        const ALLOW_CONTRACTION = 1 << 6;
        const APPROXIMATE = 1 << 7;
        const REASSOCIATE = 1 << 8;
        const NO_UNSIGNED_WRAP = 1 << 9;
        const NO_SIGNED_WRAP = 1 << 10;
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 11;
        const EXACT = 1 << 12;
        const DISJOINT = 1 << 13;
        const NON_NEGATIVE = 1 << 14;
        const SAME_SIGN = 1 << 15;
        const IN_BOUNDS = 1 << 16;
        const NO_FLOAT_EXCEPTIONS = 1 << 17;
        /// Any other, such as `nomerge`, or one that a later release adds.
        const OTHER = 1 << 18;
    }
}

impl InstrFlags {
    /// Those that promise something of an integer operation's inputs. Where that is broken, the result is poison.
    pub const PROMISES: Self = Self::NO_UNSIGNED_WRAP
        .union(Self::NO_SIGNED_WRAP)
        .union(Self::EXACT)
        .union(Self::DISJOINT)
        .union(Self::NON_NEGATIVE)
        .union(Self::SAME_SIGN);

    pub fn named(word: &str) -> Self {
        match word {
            "frame-setup" => Self::FRAME_SETUP,
            "frame-destroy" => Self::FRAME_DESTROY,
            "nnan" => Self::NO_NANS,
            "ninf" => Self::NO_INFINITIES,
            "nsz" => Self::NO_SIGNED_ZEROS,
            "arcp" => Self::ALLOW_RECIPROCAL,
            "contract" => Self::ALLOW_CONTRACTION,
            "afn" => Self::APPROXIMATE,
            "reassoc" => Self::REASSOCIATE,
            "nuw" => Self::NO_UNSIGNED_WRAP,
            "nsw" => Self::NO_SIGNED_WRAP,
            "nusw" => Self::NO_UNSIGNED_SIGNED_WRAP,
            "exact" => Self::EXACT,
            "disjoint" => Self::DISJOINT,
            "nneg" => Self::NON_NEGATIVE,
            "samesign" => Self::SAME_SIGN,
            "inbounds" => Self::IN_BOUNDS,
            "nofpexcept" => Self::NO_FLOAT_EXCEPTIONS,
            _ => Self::OTHER,
        }
    }
}
