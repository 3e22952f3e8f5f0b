//! What instructions compute, in a small language that knows no target.
//!
//! A target is shown one instruction as a [`Site`], and spells out its [`Step`]s with a [`Code`]. The simulator runs
//! the steps. An instruction that no one spells out is opaque: its results are a hash of its name and its inputs.

mod accesses;
mod code;
pub(super) mod cpu;
mod generic_float;
mod generic_integer;
mod generic_layout;
mod generic_memory;
mod generic_wide;
mod gpu_calls;
pub mod idioms;
pub(super) mod opaque;
mod site;
pub(super) mod standard;
mod step;

pub use code::{CellIdx, CellKey, Cells, Code, Phase, Spelled};
pub use cpu::JUMP_TABLE_TARGETS;
pub use site::{Access, Arg, Form, RegArg, Site};
pub use standard::extent;
pub use step::{
    Conversion, Doubt, Ending, EventKind, FloatOp, Format, IntOp, Operation, Place, Signature, Space, Step, Temp,
    Widening, stable_hash,
};

use super::{Cpu, Opcode, Reg};

/// How a GPU starts a kernel.
pub struct KernelConvention {
    /// The calling conventions that make a function a kernel.
    pub names: &'static [&'static str],
    /// The register that holds each thread's number.
    pub thread_number: Reg,
    /// Where the first argument lies in the memory that holds them, for a target triple.
    pub first_offset: fn(&str) -> u64,
    /// Whether an instruction with these memory operands loads an argument.
    pub loads_argument: fn(&str) -> bool,
}

/// Where a kernel finds its arguments, unless the user sets the register that points to them.
pub const KERNEL_ARGUMENTS: u64 = 0x7000_0000_0000;

/// What a target says to the simulator. Each default says that the thing is not modelled.
pub trait Semantics: Sync {
    /// Whether the target's control flow is spelled out. Nothing can be run without that.
    fn is_modelled(&self) -> bool {
        false
    }

    /// `None` on a GPU.
    fn cpu(&self) -> Option<&Cpu> {
        None
    }

    /// `None` leaves the instruction to the shared opcodes, and then opaque. What was spelled so far is dropped.
    fn spell(&self, _site: &Site, _code: &mut Code) -> Option<()> {
        None
    }

    /// The value of `$name`, if it is always the same.
    fn fixed_register(&self, _name: &str) -> Option<u64> {
        None
    }

    fn is_stack_pointer(&self, _reg: Reg) -> bool {
        false
    }

    /// Whether every calling convention of the target asks a function to give this unit back as it was.
    fn is_callee_saved(&self, _unit: Reg) -> bool {
        false
    }

    /// Whether a function must leave this unit as it was in the threads that its caller left off.
    fn is_kept_in_inactive_threads(&self, _unit: Reg) -> bool {
        false
    }

    fn pointer_bits(&self, _address_space: u16) -> u32 {
        64
    }

    /// The memory that an address space of LLVM IR stands for.
    fn space(&self, _address_space: u32) -> Space {
        Space::Global
    }

    /// For an opcode that accesses the stack: whether the stack pointer counts the bytes of all threads together.
    fn scales_stack_pointer(&self, _opcode: &Opcode) -> Option<bool> {
        None
    }

    fn kernel_convention(&self) -> Option<KernelConvention> {
        None
    }

    /// Whether this pass may leave a value for each thread in a scalar register.
    fn leaves_banks_open(&self, _pass: &str) -> bool {
        false
    }

    /// Whether this pass moves all such values to vector registers.
    fn settles_banks(&self, _pass: &str) -> bool {
        false
    }
}

/// Spells out the instructions of one family, and gives `None` for any other.
type Spelling = fn(&Site, &mut Code) -> Option<()>;

/// Tries each spelling in turn, and drops what one that gives up has spelled so far.
pub(super) fn spell_by_first(spellings: &[Spelling], site: &Site, code: &mut Code) -> Option<()> {
    for spelling in spellings {
        if spelling(site, code).is_some() {
            return Some(());
        }
        code.discard();
    }
    None
}

/// Spells out one instruction. Its target is asked first, then the shared opcodes. If neither knows it, it is opaque.
pub fn spell(site: &Site, code: &mut Code) -> Spelled {
    let of_target = |site: &Site, code: &mut Code| site.target.architecture.semantics.spell(site, code);
    let spellings = [
        of_target,
        cpu::spell,
        standard::spell,
        generic_integer::spell,
        generic_float::spell,
        generic_layout::spell,
        generic_memory::spell,
        generic_wide::spell,
    ];
    if spell_by_first(&spellings, site, code).is_some() {
        // S_CBRANCH_SCC1 %bb.1, implicit undef $scc: all that follows rests on whatever the flag holds.
        let is_branch = site.sources.iter().any(|source| source.block().is_some());
        if is_branch && site.implicit_reads.iter().any(|flag| flag.is_undefined) {
            let either = code.undefined(1);
            code.skip_unless(either);
        }
        return code.finish();
    }
    match site.target.architecture.semantics.cpu() {
        Some(_) => cpu::Foreign::spell(site, code),
        None => opaque::spell(site, code),
    }
    code.finish()
}

/// A PHI is two copies: one in a predecessor, and one at the start of its block.
pub fn spell_copy(to: &RegArg, from: &Arg, code: &mut Code) -> Spelled {
    standard::copy(code, &Arg::Reg(to.clone()), from);
    code.finish()
}
