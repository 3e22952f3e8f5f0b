//! What AMDGPU's instructions compute, family by family.

mod arithmetic;
mod control;
mod encodings;
mod floats;
mod generic;
mod lanes;
mod memory;
mod moves;
mod scalar;

use super::registers::{EXEC, M0, SCC, SGPR, VCC, VGPR, numbered, pointer_bits};
use super::{Amdgpu, contains_any};
use crate::target::meaning::{Arg, Code, KernelConvention, Semantics, Site, Space, Temp, spell_by_first};
use crate::target::{MemoryKind, Opcode, Reg, Registers};

impl Semantics for Amdgpu {
    fn is_modelled(&self) -> bool {
        true
    }

    fn spell(&self, site: &Site, code: &mut Code) -> Option<()> {
        let families = [
            control::spell,
            moves::spell,
            generic::spell,
            lanes::spell,
            memory::spell,
            scalar::spell,
            encodings::spell,
        ];
        spell_by_first(&families, site, code)
    }

    fn fixed_register(&self, name: &str) -> Option<u64> {
        match name.trim_end_matches("_lo") {
            "noreg" | "sgpr_null" | "sgpr_null64" => Some(0),
            "src_shared_base" => Some(Space::LOCAL_WINDOW << 32),
            "src_private_base" => Some(Space::PRIVATE_WINDOW << 32),
            _ => None,
        }
    }

    fn is_stack_pointer(&self, reg: Reg) -> bool {
        reg.is_unit() && numbered(reg) == Some((SGPR, 32)) || reg == Reg::unmodelled("sp_reg")
    }

    /// What the C convention and `amdgpu_gfx` have in common, in all releases.
    fn is_callee_saved(&self, unit: Reg) -> bool {
        match numbered(unit) {
            Some((SGPR, number)) => matches!(number, 32 | 33 | 64..=71 | 80..=87 | 96..=105),
            Some((VGPR, number)) => (40..256).contains(&number) && number % 16 >= 8,
            _ => false,
        }
    }

    /// LLVM saves whole-wave VGPRs in all threads of any free AGPR, so it does not promise this for those.
    fn is_kept_in_inactive_threads(&self, unit: Reg) -> bool {
        matches!(numbered(unit), Some((VGPR, _)))
    }

    fn pointer_bits(&self, address_space: u16) -> u32 {
        pointer_bits(address_space)
    }

    fn space(&self, address_space: u32) -> Space {
        match address_space {
            0 => Space::Flat,
            2 => Space::Region,
            3 => Space::Local,
            4 | 6 => Space::Constant,
            5 => Space::Private,
            _ => Space::Global,
        }
    }

    fn scales_stack_pointer(&self, opcode: &Opcode) -> Option<bool> {
        match opcode.memory?.kind {
            MemoryKind::Buffer => Some(true),
            MemoryKind::Scratch => Some(false),
            _ => None,
        }
    }

    fn kernel_convention(&self) -> Option<KernelConvention> {
        Some(KernelConvention {
            names: &["amdgpu_kernel", "spir_kernel"],
            thread_number: self.physical("vgpr0")?.reg,
            // Without one of these systems, nine words about the grid come first.
            first_offset: |triple| if contains_any(triple, &["amdhsa", "amdpal", "mesa3d"]) { 0 } else { 36 },
            // (dereferenceable invariant load (s64) from %ir.out.kernarg.offset, addrspace 4), or with no pointer at -O0
            loads_argument: |memory| {
                let names_no_other = !memory.contains(" from ") || memory.contains(" from constant-pool");
                let is_constant = memory.contains("dereferenceable invariant load") && memory.contains("addrspace 4");
                memory.contains(".kernarg.") || is_constant && names_no_other
            },
        })
    }

    fn leaves_banks_open(&self, pass: &str) -> bool {
        pass == "amdgpu-isel"
    }

    fn settles_banks(&self, pass: &str) -> bool {
        pass == "si-fix-sgpr-copies"
    }
}

/// The special registers, which most instructions use without naming them.
impl Code {
    fn mask_register(&mut self, units: &'static [Reg; 2]) -> Arg {
        self.units(&units[..usize::from(self.threads() / 32)])
    }

    fn exec(&mut self) -> Option<Temp> {
        let exec = self.mask_register(&EXEC);
        self.read(&exec, self.threads())
    }

    fn set_exec(&mut self, mask: Temp) {
        let exec = self.mask_register(&EXEC);
        self.write(&exec, mask);
    }

    fn vcc(&mut self) -> Arg {
        self.mask_register(&VCC)
    }

    fn scc(&mut self) -> Option<Temp> {
        let scc = self.units(&[SCC]);
        self.read(&scc, 1)
    }

    fn set_scc(&mut self, truth: Temp) {
        let scc = self.units(&[SCC]);
        let word = self.resize(truth, 32);
        self.write(&scc, word);
    }

    fn m0(&mut self) -> Arg {
        self.units(&[M0])
    }
}
