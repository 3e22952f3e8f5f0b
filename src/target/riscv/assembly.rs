//! Which registers a RISC-V instruction writes and reads, told from its mnemonic.

use super::RiscV;
use crate::target::cpu::is_among;
use crate::target::{Assembly, OperandRoles, Unnamed};

const WITHOUT_RESULT: &str = "sb sh sw sd fsh fsw fsd fsq beq* bne* blt* bge* bgt* ble* j jr ret tail csrw* csrs csrsi csrc csrci \
                              fence* prefetch.* cbo.* vse8* vse16* vse32* vse64* vsm.v vsse* vsoxe* vsuxe* vsoxseg* vsuxseg* \
                              vssseg* vs1r.v vs2r.v vs4r.v vs8r.v cm.push";
/// With one operand, these have no result: `jalr a0`.
const RESULT_IS_OPTIONAL: &str = "jal jalr call fsrm fsrmi fsflags fsflagsi fscsr";
const ACCUMULATING: &str = "vmacc.* vnmsac.* vmadd.* vnmsub.* vwmacc* vfmacc.* vfnmacc.* vfmsac.* vfnmsac.* vfmadd.* \
                            vfnmadd.* vfmsub.* vfnmsub.* vfwmacc* vfwnmacc.* vfwmsac.* vfwnmsac.* vslideup.* amocas.*";
const ROUNDING: &str = "fadd.* fsub.* fmul.* fdiv.* fsqrt.* fmadd.* fmsub.* fnmadd.* fnmsub.* fcvt.*";

impl Assembly for RiscV {
    fn comment_starts(&self) -> &'static [&'static str] {
        &["#"]
    }

    fn address_brackets(&self) -> &'static [char] {
        &['(']
    }

    fn roles(&self, mnemonic: &str, operands: &[&str]) -> Option<OperandRoles> {
        let mnemonic = mnemonic.trim_start_matches("c.");
        let is_arithmetic = mnemonic.starts_with("vsse") && !mnemonic.ends_with(".v");
        let has_no_result = is_among(mnemonic, WITHOUT_RESULT) && !is_arithmetic
            || is_among(mnemonic, RESULT_IS_OPTIONAL) && operands.len() == 1;
        Some(OperandRoles::first(usize::from(!has_no_result), is_among(mnemonic, ACCUMULATING)))
    }

    fn unnamed(&self, mnemonic: &str, operands: &[&str]) -> Unnamed {
        let is = |list| is_among(mnemonic, list);
        let names_rounding = operands.last().is_some_and(|last| is_among(last.trim(), "rne rtz rdn rup rmm"));
        match operands.len() {
            1 if is("call jal jalr") => Unnamed::new("x1", ""),
            _ if is("ret") => Unnamed::new("", "x1"),
            _ if is("vsetvl* vsetivli") => Unnamed::new("vl vtype", ""),
            _ if is("fsrm fsrmi") => Unnamed::new("frm", ""),
            _ if is("frrm") || is(ROUNDING) && !names_rounding => Unnamed::new("", "frm"),
            // These move whole registers.
            _ if is("vl1r* vl2r* vl4r* vl8r* vs1r.v vs2r.v vs4r.v vs8r.v") => Unnamed::default(),
            _ if is("vmv1r.v vmv2r.v vmv4r.v vmv8r.v") => Unnamed::new("", "vtype"),
            _ if is("v*") => Unnamed::new("", "vl vtype"),
            _ => Unnamed::default(),
        }
    }
}
