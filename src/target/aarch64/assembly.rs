//! Which registers an AArch64 instruction writes and reads, told from its mnemonic.

use super::AArch64;
use crate::target::cpu::is_among;
use crate::target::{Assembly, OperandRoles, Unnamed};

const WITHOUT_RESULT: &str = "st* cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe b b.* bc.* bl blr* br bra* ret* cb* tbz tbnz \
                              prf* msr ptest wrffr dc ic sys tlbi ctermeq ctermne";
/// Their first operand gets the status.
const EXCLUSIVE_STORES: &str = "stxr* stlxr* stxp stlxp";
const WITH_TWO_RESULTS: &str = "ldp ldpsw ldnp ldxp ldaxp casp*";
/// Their second operand gets the old value.
const ATOMICS: &str = "ldadd* ldclr* ldeor* ldset* ldsmax* ldsmin* ldumax* ldumin* swp*";
const ACCUMULATING: &str = "movk bfi bfxil bfm bfc ins bsl bit bif sli sri tbx mla mls fmla* fmls* fnmla fnmls fmad fmsb mad msb \
                            smlal* smlsl* umlal* umlsl* sqdmlal* sqdmlsl* sqrdmla* sqrdmls* ssra usra srsra ursra saba* uaba* \
                            sadalp uadalp sdot udot usdot sudot bfdot bfml* smmla ummla usmmla bfmmla fcmla suqadd usqadd \
                            aese aesd sha1c sha1p sha1m sha1su* sha256* cas* pac* aut* xpac* inc* dec* insr xtn2 sqxtn2 \
                            uqxtn2 sqxtun2 shrn2 rshrn2 sqshrn2 uqshrn2 sqrshrn2 uqrshrn2 addhn2 subhn2 raddhn2 rsubhn2 \
                            fcvtn2 fcvtxn2";
const WRITING_FLAGS: &str = "adds subs ands bics adcs sbcs negs ngcs cmp* cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe ptest \
                             ptrues while* brkas brkbs brkns pfirst pnext eors orrs nots";
const READING_FLAGS: &str = "b.* bc.* csel csinc csinv csneg cset csetm cinc cinv cneg fcsel ccmp ccmn fccmp fccmpe adc adcs \
                             sbc sbcs ngc ngcs";

fn accumulates(mnemonic: &str, operands: &[&str]) -> bool {
    // mov v0.s[1], w8, and ld1 { v0.s }[1], [x0]
    let writes_element = operands.first().is_some_and(|result| result.trim_end().ends_with(']'));
    // orr v0.4s, #1
    let has_no_source = is_among(mnemonic, "orr bic") && operands.get(1).is_some_and(|own| own.trim().starts_with('#'));
    let merges_under_predicate = operands.iter().any(|operand| operand.ends_with("/m"));
    is_among(mnemonic, ACCUMULATING) || writes_element || has_no_source || merges_under_predicate
}

impl Assembly for AArch64 {
    fn comment_starts(&self) -> &'static [&'static str] {
        &["//", ";"]
    }

    fn address_brackets(&self) -> &'static [char] {
        &['[']
    }

    fn roles(&self, mnemonic: &str, operands: &[&str]) -> Option<OperandRoles> {
        // Apple's syntax has the arrangement here: add.4s v0, v0, v1
        let stem = if is_among(mnemonic, "b.* bc.*") { mnemonic } else { mnemonic.split('.').next()? };
        let results = match stem {
            _ if is_among(stem, EXCLUSIVE_STORES) => 0..1,
            _ if is_among(stem, WITHOUT_RESULT) => 0..0,
            _ if is_among(stem, WITH_TWO_RESULTS) => 0..2,
            _ if is_among(stem, ATOMICS) => 1..2,
            _ => 0..1,
        };
        // ldr x0, [x1, #8]! and ldr x0, [x1], #8
        let address = operands.iter().position(|operand| operand.trim_start().starts_with('['));
        let updates_base = address.is_some_and(|at| operands[at].trim_end().ends_with('!') || at + 1 < operands.len());
        Some(OperandRoles { results, accumulates: accumulates(stem, operands), updates_base })
    }

    fn unnamed(&self, mnemonic: &str, operands: &[&str]) -> Unnamed {
        if is_among(mnemonic, "bl blr*") {
            return Unnamed::new("lr", "");
        }
        if mnemonic.starts_with("ret") && operands.is_empty() {
            return Unnamed::new("", "lr");
        }
        let flags_if = |list| if is_among(mnemonic, list) { "nzcv" } else { "" };
        Unnamed::new(flags_if(WRITING_FLAGS), flags_if(READING_FLAGS))
    }
}
