//! Which operands an AMDGPU instruction writes, told from its mnemonic.

use super::{Amdgpu, contains_any, starts_with_any};
use crate::target::{Assembly, OperandRoles};

const WITHOUT_RESULT: [&str; 11] = [
    "_store",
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
];
const LOCAL_WITH_RESULT: [&str; 8] = ["read", "load", "rtn", "permute", "swizzle", "append", "consume", "ordered"];
const WITH_TWO_RESULTS: [&str; 7] = ["_co_", "v_addc", "v_subb", "v_div_scale", "v_mad_u64", "v_mad_i64", "v_swap"];
const ACCUMULATING: [&str; 10] = [
    "mac_",
    "v_writelane",
    "s_addk",
    "s_mulk",
    "s_cmov",
    "s_bitset",
    "v_swap",
    "buffer_atomic",
    "image_atomic",
    "_d16",
];

fn has_no_result(mnemonic: &str, operands: &[&str]) -> bool {
    // global_atomic_add v0, v[1:2], v3, off glc
    let returns_old_value = operands.last().is_some_and(|last| contains_any(last, &["glc", "sc0", "RETURN"]));
    contains_any(mnemonic, &WITHOUT_RESULT) && !mnemonic.contains("_rtn")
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
    has_carry || mnemonic.starts_with("v_") && contains_any(mnemonic, &WITH_TWO_RESULTS)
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
        Some(OperandRoles { results, accumulates: contains_any(mnemonic, &ACCUMULATING) })
    }

    fn writes_exec(&self, mnemonic: &str) -> bool {
        contains_any(mnemonic, &["saveexec", "wrexec", "v_cmpx"])
    }
}
