//! Which operands an AMDGPU instruction writes, told from its mnemonic.

use super::{Amdgpu, contains_any, starts_with_any};
use crate::target::{Assembly, OperandRoles, Unnamed};

const WITHOUT_RESULT: [&str; 19] = [
    "_store",
    "_lds",
    "s_cmp",
    "s_bitcmp",
    "branch",
    "s_setpc",
    "s_set_pc",
    "s_setreg",
    "s_set_gpr",
    "s_wait",
    "prefetch",
    "s_sendmsg",
    "s_barrier",
    "s_wakeup",
    "s_sleep",
    "s_rfe",
    "s_alloc_vgpr",
    "s_atc_probe",
    "s_dcache",
];
const LOCAL_WITH_RESULT: [&str; 8] = ["read", "load", "rtn", "permute", "swizzle", "append", "consume", "ordered"];
const WITH_TWO_RESULTS: [&str; 7] = ["_co_", "v_addc", "v_subb", "v_div_scale", "v_mad_u64", "v_mad_i64", "_swap_b"];
/// They read their result too, or leave some of it as it was.
const ACCUMULATING: [&str; 24] = [
    "mac_",
    "dot2c_",
    "dot2acc_",
    "dot4c_",
    "dot8c_",
    "v_swmmac",
    "v_writelane",
    "s_addk",
    "s_mulk",
    "s_cmov",
    "s_bitset",
    "v_swap",
    "buffer_atomic",
    "image_atomic",
    "s_atomic",
    "_d16",
    "_dpp",
    "v_permlane16",
    "v_permlanex16",
    "v_permlane32",
    "_mixlo",
    "_mixhi",
    "v_interp_p2_f32",
    "v_cvt_pk_fp8",
];

/// Whether a word among the operands is one of these: `lds` in `buffer_load_dword v0, s[0:3], 0 offen lds`.
fn has_modifier(operands: &[&str], modifiers: &[&str]) -> bool {
    operands.last().is_some_and(|last| last.split_whitespace().any(|word| modifiers.contains(&word)))
}

fn accumulates(mnemonic: &str, operands: &[&str]) -> bool {
    // Halves and bytes of small floats go to one part of the result.
    let packs_small_floats = starts_with_any(mnemonic, &["v_cvt_pk_bf8", "v_cvt_sr_fp8", "v_cvt_sr_bf8"]);
    // The compares write a whole mask, and the new interpolation names its addend.
    let overwrites = mnemonic.starts_with("v_cmp") || mnemonic == "v_interp_p2_f32" && operands.len() == 4;
    let is_listed = contains_any(mnemonic, &ACCUMULATING) || packs_small_floats;
    is_listed && !overwrites || has_modifier(operands, &["dst_unused:UNUSED_PRESERVE"])
}

fn has_no_result(mnemonic: &str, operands: &[&str]) -> bool {
    // global_atomic_add v0, v[1:2], v3, off glc
    let returns_old_value = operands.last().is_some_and(|last| contains_any(last, &["glc", "sc0", "RETURN"]));
    contains_any(mnemonic, &WITHOUT_RESULT) && !mnemonic.contains("_rtn")
        || has_modifier(operands, &["lds"])
        || mnemonic.starts_with("exp")
        || mnemonic.contains("_atomic") && !returns_old_value
        || mnemonic.starts_with("ds_") && !contains_any(mnemonic, &LOCAL_WITH_RESULT)
        || mnemonic.starts_with("v_cmpx") && operands.len() == 2
}

fn has_two_results(mnemonic: &str, operands: &[&str]) -> bool {
    // Before gfx9 the plain adds have a carry too: v_add_u32_e32 v0, vcc, v1, v2
    let has_carry = starts_with_any(mnemonic, &["v_add_", "v_sub_", "v_subrev_"])
        && operands.len() == 4
        && starts_with_any(operands[1].trim(), &["s", "vcc", "null"]);
    has_carry
        || mnemonic.starts_with("ds_bvh_stack")
        || mnemonic.starts_with("v_") && contains_any(mnemonic, &WITH_TWO_RESULTS)
}

impl Assembly for Amdgpu {
    fn roles(&self, mnemonic: &str, operands: &[&str]) -> Option<OperandRoles> {
        let results = if has_no_result(mnemonic, operands) {
            0
        } else if has_two_results(mnemonic, operands) {
            2
        } else {
            1
        };
        Some(OperandRoles::first(results, accumulates(mnemonic, operands)))
    }

    fn unnamed(&self, mnemonic: &str, _: &[&str]) -> Unnamed {
        let writes_exec = contains_any(mnemonic, &["saveexec", "wrexec", "v_cmpx"]);
        if writes_exec { Unnamed::new("exec", "exec") } else { Unnamed::default() }
    }
}
