//! AMDGPU's processors and wave sizes, and how to tell them from the code where nothing names them.

use super::registers::{EXEC, REAL_SGPRS, SCC, VCC};
use super::{Amdgpu, contains_any, starts_with_any};
use crate::target::{Bank, Recognition, Registers, Sign, Subtarget, Wave};

pub(super) static WAVES: [Wave; 2] = [
    Wave { mask_units: 2, exec: &EXEC, condition: &VCC, scalar_flag: SCC, scalar_units: REAL_SGPRS },
    Wave { mask_units: 1, exec: &EXEC, condition: &VCC, scalar_flag: SCC, scalar_units: REAL_SGPRS },
];

static WAVE64: &Wave = &WAVES[0];
static WAVE32: &Wave = &WAVES[1];

const SHADER_CONVENTIONS: [&str; 8] =
    ["amdgpu_ps", "amdgpu_vs", "amdgpu_gs", "amdgpu_hs", "amdgpu_cs", "amdgpu_es", "amdgpu_ls", "amdgpu_gfx"];

/// The 9 of `gfx90a`, or the 11 of `gfx1100`.
pub(super) fn generation(subtarget: Subtarget) -> Option<u8> {
    let name = subtarget.processor()?;
    match name {
        "tahiti" | "pitcairn" | "verde" | "oland" | "hainan" => Some(6),
        "kaveri" | "hawaii" | "kabini" | "mullins" | "bonaire" => Some(7),
        "carrizo" | "iceland" | "tonga" | "tongapro" | "fiji" | "polaris10" | "polaris11" | "stoney" => Some(8),
        _ => name.strip_prefix("gfx")?.get(..if name.starts_with("gfx1") { 2 } else { 1 })?.parse().ok(),
    }
}

/// Whether its cache policy has `sc0` and `sc1`, as from gfx940 on.
pub(super) fn has_scope_bits(subtarget: Subtarget) -> bool {
    subtarget.processor().is_some_and(|name| starts_with_any(name, &["gfx94", "gfx95", "gfx9-4"]))
}

impl Recognition for Amdgpu {
    fn claims(&self, sign: Sign) -> bool {
        match sign {
            Sign::Opcode(name) => starts_with_any(name, &["SI_", "S_ENDPGM"]),
            // AArch64 has a class `ccr`, where AMDGPU has `ccr_sgpr_64`.
            Sign::Class(name) => {
                let is_own_form = name.contains('_') || matches!(name, "sgpr" | "vgpr" | "agpr" | "vcc");
                is_own_form && self.class(name, None).bank.is_some()
            }
            // Other targets have an `$m0` too.
            Sign::PhysicalRegister(name) => {
                self.physical(name).is_some_and(|part| part.reg.is_exec() || self.bank_of(part.reg) != Bank::Special)
            }
        }
    }

    fn triple_for(&self, source: &str, _: bool, is_claimed: bool, subtarget: Subtarget) -> Option<&'static str> {
        let has_own_processor = subtarget.processor().is_some_and(|processor| processor.starts_with("gfx"));
        if !is_claimed && !has_own_processor && !contains_any(source, &["amdgpu_", "@llvm.amdgcn."]) {
            return None;
        }
        Some(if contains_any(source, &SHADER_CONVENTIONS) { "amdgcn-amd-amdpal" } else { "amdgcn-amd-amdhsa" })
    }

    fn processor_flags_for(&self, source: &str, evident_wave: Option<&Wave>) -> Vec<&'static str> {
        let is_wave32 = evident_wave == Some(WAVE32) || source.contains("+wavefrontsize32");
        let needs_gfx11 = contains_any(source, &["_t16", "_fake16", "V_DUAL_", "S_DELAY_ALU"]);
        if needs_gfx11 && is_wave32 {
            vec!["-mcpu=gfx1100"]
        } else if needs_gfx11 {
            vec!["-mcpu=gfx1100", "-mattr=+wavefrontsize64"]
        } else if is_wave32 {
            vec!["-mcpu=gfx1030"]
        } else if contains_any(source, &["agpr_32", "$agpr", "_align2"]) {
            vec!["-mcpu=gfx90a"]
        } else {
            vec!["-mcpu=gfx900"]
        }
    }

    fn wave_of(&self, subtarget: Subtarget) -> Option<&'static Wave> {
        for feature in subtarget.enabled_features() {
            match feature {
                "wavefrontsize32" => return Some(WAVE32),
                "wavefrontsize64" => return Some(WAVE64),
                _ => {}
            }
        }
        // `gfx900` and `gfx90a` against `gfx1010` and `gfx11-generic`: from gfx10 on, the number starts with 1.
        Some(if subtarget.processor()?.starts_with("gfx1") { WAVE32 } else { WAVE64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_outranks_the_processor() {
        let threads = |processor, features| Amdgpu.wave_of(Subtarget::new(processor, features)).map(Wave::threads);
        assert_eq!(threads(Some("gfx90a"), ""), Some(64));
        assert_eq!(threads(Some("gfx1100"), "-xnack"), Some(32));
        assert_eq!(threads(Some("gfx1100"), "+wavefrontsize32,+wavefrontsize64"), Some(64));
        assert_eq!(threads(None, "+xnack"), None);
        assert_eq!(threads(Some("gfx1030"), "+WavefrontSize64"), Some(64));
        assert_eq!(threads(Some("gfx1030"), "+wavefrontsize64,-wavefrontsize64"), Some(32));
        assert_eq!(threads(Some("gfx1030"), "-wavefrontsize64,wavefrontsize64"), Some(64));
    }
}
