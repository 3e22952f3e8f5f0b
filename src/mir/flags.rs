//! The lower-case words before a register or an opcode.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const UNDEF = 1 << 2;
        const KILLED = 1 << 3;
        const DEAD = 1 << 4;
        const INTERNAL = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const DEBUG = 1 << 7;
        const RENAMABLE = 1 << 8;
    }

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

impl RegFlags {
    pub(super) fn named(word: &str) -> Option<Self> {
        Some(match word {
            "def" => Self::DEF,
            "implicit" => Self::IMPLICIT,
            "implicit-def" => Self::IMPLICIT | Self::DEF,
            "undef" => Self::UNDEF,
            "killed" => Self::KILLED,
            "dead" => Self::DEAD,
            "internal" => Self::INTERNAL,
            "early-clobber" => Self::EARLY_CLOBBER,
            "debug-use" => Self::DEBUG,
            "renamable" => Self::RENAMABLE,
            _ => return None,
        })
    }
}

impl InstrFlags {
    pub(super) fn named(word: &str) -> Self {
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
