//! X86's condition codes, and the five operands of an address.

use super::X86;
use crate::target::cpu::is_among;
use crate::target::decoding::{Decoded, Decoding, Encoded, word_at};
use crate::target::{Opcode, Subtarget};

const ADDRESS: [&str; 5] = ["base", "scale", "index", "disp", "segment"];

impl Decoding for X86 {
    fn decode_operands(&self, opcode: &Opcode, sources: &[Encoded], _: Subtarget, decoded: &mut [Decoded]) {
        if !opcode.is_generic()
            && let Some(start) = sources.windows(ADDRESS.len()).position(is_address)
        {
            for (own, name) in decoded[start..].iter_mut().zip(ADDRESS) {
                *own = Decoded::named(name);
            }
        }
        let (Some(last), Some(number)) = (decoded.last_mut(), sources.last().and_then(|last| last.number)) else {
            return;
        };
        if is_among(opcode.name, "JCC_* SETCC* SETZUCC* CMOV* CFCMOV* CCMP* CTEST* CMPCCXADD*") {
            *last = Decoded::meaning("cond", word_at("o no b ae e ne be a s ns p np l ge le g", number));
        } else if is_among(opcode.name.trim_start_matches('V'), "CMPSS* CMPSD* CMPPS* CMPPD*") {
            *last = Decoded::meaning("cc", word_at("eq lt le unord neq nlt nle ord", number));
        }
    }
}

/// `$rdi, 4, $rsi, 16, $noreg`
fn is_address(operands: &[Encoded]) -> bool {
    let [base, scale, index, displacement, segment] = operands else { return false };
    base.is_register
        && matches!(scale.number, Some(1 | 2 | 4 | 8))
        && index.is_register
        && !displacement.is_register
        && matches!(segment.text, "$noreg" | "_" | "$fs" | "$gs" | "$ss")
}
