//! The lower-case words before a register.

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
