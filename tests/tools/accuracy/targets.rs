//! The targets that mirdbg models.

use std::fmt;

use crate::measures::machines::{self, Setup};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Amdgpu,
    X86,
    Aarch64,
    Riscv,
    Arm,
}

impl Target {
    pub const ALL: [Self; 5] = [Self::Amdgpu, Self::X86, Self::Aarch64, Self::Riscv, Self::Arm];
    pub const CPUS: [Self; 4] = [Self::X86, Self::Aarch64, Self::Riscv, Self::Arm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Riscv => "RISC-V",
            _ => self.folder(),
        }
    }

    /// In `llvm/test/CodeGen`.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Amdgpu => "AMDGPU",
            Self::X86 => "X86",
            Self::Aarch64 => "AArch64",
            Self::Riscv => "RISCV",
            Self::Arm => "ARM",
        }
    }

    /// The first `count` seeds, with which the target's setups take turns. `None` if the simulator lacks the target.
    pub fn programs(self, count: u64) -> Option<Vec<SeededProgram>> {
        let setups = match self {
            Self::Amdgpu => [
                machines::WAVE64_SETUPS,
                machines::WAVE32_SETUPS,
                machines::UNOPTIMISED_SETUPS,
                machines::GLOBAL_ISEL_SETUPS,
            ]
            .concat(),
            Self::X86 => machines::X86_SETUPS.to_vec(),
            Self::Aarch64 => machines::AARCH64_SETUPS.to_vec(),
            Self::Riscv => machines::RISCV_SETUPS.to_vec(),
            Self::Arm => return None,
        };
        let turns = (0..count).zip(setups.into_iter().cycle());
        Some(turns.map(|(seed, setup)| SeededProgram { seed, setup }).collect())
    }
}

pub struct SeededProgram {
    pub seed: u64,
    pub setup: Setup,
}

impl SeededProgram {
    pub fn text(&self) -> String {
        self.setup.machine.program(self.seed).text(self.setup.machine.dialect)
    }
}

impl fmt::Display for SeededProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "seed {} ({})", self.seed, self.setup.llc_flags())
    }
}
