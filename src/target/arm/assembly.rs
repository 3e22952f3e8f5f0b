//! Which registers an ARM or Thumb instruction writes and reads, told from its mnemonic.

use super::Arm;
use crate::target::cpu::is_among;
use crate::target::{Assembly, OperandRoles, Unnamed};

const CONDITIONS: &str = "eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le";
/// These may take an `s`, which makes them write the flags.
const ARITHMETIC: &str = "add adc sub sbc rsb rsc and orr orn eor bic mov mvn lsl lsr asr ror rrx mul mla umull smull umlal \
                          smlal";
/// The others that are often conditional.
const CONDITIONAL: &str = "b bl bx blx cmp cmn tst teq movw movt ldr ldrb ldrh ldrsb ldrsh ldrd str strb strh strd ldm stm pop \
                           push uxtb uxth sxtb sxth vmov vldr vstr vadd vsub vmul vneg vcmp vcmpe vmrs vpop vpush";
const COMPARES: &str = "cmp cmn tst teq";
const WITHOUT_RESULT: &str = "b bl bx blx cbz cbnz cmp cmn tst teq vcmp vcmpe vpt* str* stl stlb stlh stm* push vpush vst* \
                              pld* pli tbb tbh msr vmsr mcr*";
const WITH_TWO_RESULTS: &str = "ldrd ldrexd ldaexd umull smull umlal smlal* umaal vswp vtrn vzip vuzp";
const ACCUMULATING: &str = "movt bfi bfc umlal smlal* umaal vmla* vmls* vnmla vnmls vfma* vfms* vfnma vfnms vbsl vbit vbif \
                            vsli vsri vsra vrsra vaba* vpadal vtbx vswp vtrn vzip vuzp vins vaddva";

struct Mnemonic<'a> {
    stem: &'a str,
    writes_flags: bool,
    is_conditional: bool,
}

/// `addseq.w` is `add`, with `s` and `eq`.
fn take_apart(mnemonic: &str) -> Mnemonic<'_> {
    let whole = mnemonic.split('.').next().unwrap_or_default();
    let with_condition = whole.split_at_checked(whole.len().saturating_sub(2));
    let unconditional = with_condition.filter(|(_, condition)| is_among(condition, CONDITIONS));
    // `movs` is no `mo` with `vs`, and `bls` no `bl` with `s`.
    for (text, is_conditional) in [(Some(whole), false), (unconditional.map(|(rest, _)| rest), true)] {
        let Some(text) = text else { continue };
        if is_among(text, ARITHMETIC) || is_among(text, CONDITIONAL) {
            return Mnemonic { stem: text, writes_flags: is_among(text, COMPARES), is_conditional };
        }
        if let Some(stem) = text.strip_suffix('s').filter(|stem| is_among(stem, ARITHMETIC)) {
            return Mnemonic { stem, writes_flags: true, is_conditional };
        }
    }
    Mnemonic { stem: whole, writes_flags: false, is_conditional: false }
}

impl Assembly for Arm {
    fn comment_starts(&self) -> &'static [&'static str] {
        &["@"]
    }

    fn address_brackets(&self) -> &'static [char] {
        &['[']
    }

    fn roles(&self, mnemonic: &str, operands: &[&str]) -> Option<OperandRoles> {
        let Mnemonic { stem, is_conditional, .. } = take_apart(mnemonic);
        let is_general = |operand: &&str| operand.trim_start().starts_with(['r', 'l']);
        let results = match stem {
            _ if is_among(stem, "strex* stlex*") => 0..1,
            _ if is_among(stem, WITHOUT_RESULT) => 0..0,
            // ldm r0, {r1, r2}
            _ if is_among(stem, "ldm* vldm*") => 1..2,
            _ if is_among(stem, WITH_TWO_RESULTS) => 0..2,
            // vmov r0, r1, d0
            "vmov" if operands.len() > 2 && operands[..2].iter().all(is_general) => 0..2,
            _ => 0..1,
        };
        // Thumb's adds r0, #1
        let has_two_operands = operands.len() == 2 && is_among(stem, ARITHMETIC) && !is_among(stem, "mov mvn rrx");
        let writes_element = operands.first().is_some_and(|result| result.contains('[') && !result.contains("[]"));
        let address = operands.iter().position(|operand| operand.trim_start().starts_with('['));
        Some(OperandRoles {
            results,
            accumulates: is_among(stem, ACCUMULATING) || has_two_operands || writes_element || is_conditional,
            updates_base: address.is_some_and(|at| operands[at].trim_end().ends_with('!') || at + 1 < operands.len()),
        })
    }

    fn unnamed(&self, mnemonic: &str, operands: &[&str]) -> Unnamed {
        let Mnemonic { stem, writes_flags, is_conditional } = take_apart(mnemonic);
        let reads_flags = is_conditional || is_among(stem, "adc sbc rsc rrx vsel* csel cs* cinc cinv cneg");
        let read = if reads_flags { "cpsr" } else { "" };
        match stem {
            "push" | "pop" | "vpush" | "vpop" => Unnamed::new("sp", if is_conditional { "sp cpsr" } else { "sp" }),
            "bl" | "blx" => Unnamed::new("lr", read),
            "vcmp" | "vcmpe" => Unnamed::new("fpscr_nzcv", read),
            "vmrs" if operands.first() == Some(&"APSR_nzcv") => Unnamed::new("cpsr", "fpscr_nzcv"),
            _ => Unnamed::new(if writes_flags { "cpsr" } else { "" }, read),
        }
    }
}
