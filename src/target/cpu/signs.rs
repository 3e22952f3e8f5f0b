//! Recognises a CPU target by names that no other target of LLVM's has.

use super::is_among;
use crate::target::{Recognition, Sign, Subtarget, Wave};

pub struct Signs {
    pub opcodes: &'static str,
    pub registers: &'static str,
    /// Some other target may have any one of these, so it takes two.
    pub classes: &'static [&'static str],
    /// The triple for a file with this text.
    pub triple: fn(&str) -> &'static str,
    /// llc's flags for the extensions that a file with this text needs.
    pub flags: fn(&str) -> Option<&'static str>,
}

impl Recognition for Signs {
    fn claims(&self, sign: Sign) -> bool {
        match sign {
            Sign::Opcode(name) => is_among(name, self.opcodes),
            Sign::PhysicalRegister(name) => is_among(name, self.registers),
            Sign::Class(_) => false,
        }
    }

    fn triple_for(&self, source: &str, is_mir: bool, is_claimed: bool, _: Subtarget) -> Option<&'static str> {
        let is_named = |class: &&&str| source.split([':', ' ', ',', '\n']).any(|word| word == **class);
        let is_ours = is_claimed || is_mir && self.classes.iter().filter(is_named).count() >= 2;
        if is_ours { Some((self.triple)(source)) } else { None }
    }

    fn processor_flags_for(&self, source: &str, _: Option<&Wave>) -> Vec<&'static str> {
        let is_mir = source.contains("\nbody:");
        if !is_mir || source.contains("\"target-features\"") {
            return Vec::new();
        }
        (self.flags)(source).into_iter().collect()
    }
}
