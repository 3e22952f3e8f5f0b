//! The processors and flags for which seeded programs are compiled, and how a program is run on each.

use serde_json::Value;

use crate::harness::*;
use crate::support::lli;
use crate::support::program::{Dialect, Features, Program};

const STATEMENTS: usize = 16;

/// All that differs from one target to another.
#[derive(Clone, Copy)]
pub struct Machine {
    triple: &'static str,
    pub dialect: Dialect,
    features: Features,
    argument_registers: [&'static str; 3],
    pub result_register: &'static str,
    threads: usize,
    /// Fewer changed stages than this mean that llc stopped early.
    pub fewest_stages: usize,
}

const WAVE64: Machine = Machine {
    triple: "amdgcn-amd-amdhsa",
    dialect: Dialect::AMDGPU,
    features: Features::ALL,
    argument_registers: ["vgpr0", "vgpr1", "vgpr2"],
    result_register: "$vgpr0",
    threads: 64,
    fewest_stages: 8,
};
const WAVE32: Machine = Machine { threads: 32, ..WAVE64 };

const X86: Machine = Machine {
    triple: "x86_64",
    dialect: Dialect::CPU,
    features: Features { doubles: true, ..Features::PLAIN },
    argument_registers: ["edi", "esi", "edx"],
    result_register: "$eax",
    threads: 1,
    fewest_stages: 6,
};
const AARCH64: Machine = Machine {
    triple: "aarch64",
    features: Features { vectors: false, ..Features::ALL },
    argument_registers: ["w0", "w1", "w2"],
    result_register: "$w0",
    ..X86
};
const RV64: Machine =
    Machine { triple: "riscv64", argument_registers: ["a0", "a1", "a2"], result_register: "$x10", ..AARCH64 };
const RV32: Machine = Machine { triple: "riscv32", features: Features::PLAIN, ..RV64 };

pub const WAVE64_SETUPS: &[Setup] = &[
    WAVE64.with("-mcpu=gfx803"),
    WAVE64.with("-mcpu=gfx900"),
    WAVE64.with("-mcpu=gfx90a"),
    WAVE64.with("-mcpu=gfx942"),
    WAVE64.with("-mcpu=gfx1030 -mattr=+wavefrontsize64"),
    WAVE64.with("-mcpu=gfx1100 -mattr=+wavefrontsize64"),
];
pub const WAVE32_SETUPS: &[Setup] =
    &[WAVE32.with("-mcpu=gfx1030"), WAVE32.with("-mcpu=gfx1100"), WAVE32.with("-mcpu=gfx1200")];
pub const UNOPTIMISED_SETUPS: &[Setup] =
    &[WAVE64.with("-mcpu=gfx900 -O0"), WAVE32.with("-mcpu=gfx1100 -O0"), WAVE64.with("-mcpu=gfx90a -O0")];
/// In llc 19, GlobalISel uses an approximate reciprocal for some divisions by a constant too.
const NO_DIVISION: Features = Features { division: false, ..Features::ALL };
pub const GLOBAL_ISEL_SETUPS: &[Setup] = &[
    Machine { features: NO_DIVISION, ..WAVE64 }.with("-mcpu=gfx900 -global-isel"),
    Machine { features: NO_DIVISION, ..WAVE32 }.with("-mcpu=gfx1030 -global-isel"),
    Machine { features: NO_DIVISION, ..WAVE32 }.with("-mcpu=gfx1200 -global-isel"),
];
pub const X86_SETUPS: &[Setup] = &[
    X86.with("-O2"),
    X86.with("-O0"),
    X86.with("-mcpu=haswell -relocation-model=pic"),
    X86.with("-stress-regalloc=4"),
];
pub const AARCH64_SETUPS: &[Setup] = &[AARCH64.with("-O2"), AARCH64.with("-O0"), AARCH64.with("-global-isel")];
pub const RISCV_SETUPS: &[Setup] =
    &[RV64.with("-mattr=+m,+d"), RV32.with("-mattr=+m,+f,+zbb"), RV64.with("-mattr=+m,+d,+zba,+zbb,+zbs -O0")];

impl Machine {
    const fn with(self, flags: &'static str) -> Setup {
        Setup { machine: self, flags }
    }

    pub fn program(&self, seed: u64) -> Program {
        Program { seed, statements: STATEMENTS, features: self.features }
    }

    /// What each thread must return.
    pub fn results_of_lli(&self, program: &Program) -> Vec<u32> {
        lli::results(program, &program.arguments(self.threads))
    }
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub machine: Machine,
    /// For llc, with spaces between them.
    pub flags: &'static str,
}

impl Setup {
    pub fn llc_flags(&self) -> String {
        format!("-mtriple={} {}", self.machine.triple, self.flags)
    }

    /// Runs a subcommand of mirdbg on the program, with the arguments that `lli` gets.
    pub fn run(&self, command: &[&str], program: &Program) -> Ran {
        let folder = Folder::new();
        let file = folder.write("f.ll", program.text(self.machine.dialect));
        let threads = program.arguments(self.machine.threads);
        let mut settings = Vec::new();
        for (position, register) in self.machine.argument_registers.iter().enumerate() {
            let values: Vec<String> = threads.iter().map(|arguments| arguments[position].to_string()).collect();
            settings.push(format!("--set={register}={}", values.join(",")));
        }
        let flags = self.llc_flags();
        let mut args = command.to_vec();
        args.extend(settings.iter().map(String::as_str));
        args.extend([&file, "--"]);
        args.extend(flags.split(' '));
        mirdbg(&args)
    }
}

/// A 64-bit register holds the result in its low half. A null stays, and so fails the comparison.
pub fn low_words(results: &Value) -> Value {
    let Some(results) = results.as_array() else { return Value::Null };
    results.iter().map(|result| result.as_u64().map(|number| number as u32)).collect()
}
