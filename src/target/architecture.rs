//! All that is known about one target, and how to tell which target some input is for.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::meaning::Semantics;
use super::opcode::OpcodeTable;
use super::{
    ARCHITECTURES, Assembly, CallingConvention, Counters, Decoding, Demand, Occupancy, Registers, Subtarget, Target,
    Wave, unmodelled,
};

pub struct Architecture {
    /// Its own among the architectures. It keeps their units apart.
    pub(super) id: u8,
    pub name: &'static str,
    /// How its triples and `-march` names start.
    pub(super) triple_prefixes: &'static [&'static str],
    pub registers: &'static dyn Registers,
    pub opcodes: OpcodeTable,
    pub convention: &'static dyn CallingConvention,
    pub semantics: &'static dyn Semantics,
    pub assembly: &'static dyn Assembly,
    pub decoding: &'static dyn Decoding,
    /// `None` on a target whose instructions wait for memory by themselves.
    pub counters: Option<&'static dyn Counters>,
    /// `None` on a target whose vector instructions say their own type.
    pub vector_type: Option<VectorType>,
    /// How many waves run at once. It gives `None` for a processor that is not known.
    pub occupancy: Option<fn(Target, &Demand) -> Option<Occupancy>>,
    pub recognition: &'static dyn Recognition,
    /// The wave sizes, the one to assume first. Empty on a target without an exec mask.
    pub waves: &'static [Wave],
    /// Whether llc may outline the code of a `minsize` function without being asked.
    pub has_outliner: bool,
}

/// A register that must be set before vector instructions run, and that no call preserves.
pub struct VectorType {
    pub register: &'static str,
    /// The key of the register file whose moves need it too, though they may not name it.
    pub moved_file: &'static str,
    pub inserting_passes: &'static [&'static str],
}

/// A name that a line of MIR holds.
#[derive(Clone, Copy, Debug)]
pub enum Sign<'a> {
    Opcode(&'a str),
    PhysicalRegister(&'a str),
    Class(&'a str),
}

/// Fills in what neither flags nor attributes say. Each default recognises nothing.
pub trait Recognition: Sync {
    /// Whether only this target has the name.
    fn claims(&self, _sign: Sign) -> bool {
        false
    }

    /// The triple for a source file that names none, if the file is this target's. `is_claimed` says that
    /// [`Self::claims`] accepts some name in its MIR.
    fn triple_for(
        &self,
        _source: &str,
        _is_mir: bool,
        _is_claimed: bool,
        _subtarget: Subtarget,
    ) -> Option<&'static str> {
        None
    }

    /// llc's flags for a processor that can compile a source file which names none.
    fn processor_flags_for(&self, _source: &str, _evident_wave: Option<&Wave>) -> Vec<&'static str> {
        Vec::new()
    }

    /// The wave size that the processor and features settle.
    fn wave_of(&self, _subtarget: Subtarget) -> Option<&'static Wave> {
        None
    }
}

impl Architecture {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ARCHITECTURES.into_iter()
    }

    /// Stands for every target that has no folder here.
    pub fn other() -> &'static Self {
        &unmodelled::ARCHITECTURE
    }

    /// The one to assume where nothing tells.
    pub fn likeliest() -> &'static Self {
        ARCHITECTURES[0]
    }

    /// For a triple, or the value of `-march`.
    pub fn of_triple(triple: &str) -> &'static Self {
        let matches = |architecture: &&Self| architecture.triple_prefixes.iter().any(|start| triple.starts_with(start));
        Self::all().find(matches).unwrap_or(Self::other())
    }

    /// For a sentence.
    pub fn title(&self) -> &'static str {
        if self == Self::other() { "this target" } else { self.name }
    }

    pub fn claiming(sign: Sign) -> Option<&'static Self> {
        Self::all().find(|architecture| architecture.recognition.claims(sign))
    }
}

impl PartialEq for Architecture {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Architecture {}

impl Hash for Architecture {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl fmt::Debug for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_architecture_has_its_own_id() {
        let all: Vec<_> = Architecture::all().chain([Architecture::other()]).collect();
        let ids: std::collections::BTreeSet<u8> = all.iter().map(|architecture| architecture.id).collect();
        assert_eq!(ids.len(), all.len());
    }

    #[test]
    fn triples_name_their_architecture() {
        let names = ["amdgcn-amd-amdhsa", "x86-64", "i686--", "arm64-apple-ios", "riscv32", "thumbv7m", "r600--"]
            .map(|triple| Architecture::of_triple(triple).name);
        assert_eq!(names, ["AMDGPU", "X86", "X86", "AArch64", "RISC-V", "ARM", "other"]);
    }
}
