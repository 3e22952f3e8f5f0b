//! AMDGPU's packed operands, in the words of its assembler.

mod controls;
mod modifiers;

use super::vector::value_types;
use super::{Amdgpu, contains_any, layout, waits};
use crate::target::decoding::{Decoded, Decoding, Encoded, Showing, float_text};
use crate::target::{Layout, Op, Opcode, Subtarget};

impl Decoding for Amdgpu {
    fn decode_operands(&self, opcode: &Opcode, sources: &[Encoded], subtarget: Subtarget, decoded: &mut [Decoded]) {
        if let Some(names) = further_layout(opcode.name).filter(|names| names.len() == sources.len()) {
            for (own, name) in decoded.iter_mut().zip(names) {
                own.name = Some(name);
            }
        }
        for (own, source) in decoded.iter_mut().zip(sources) {
            let Some(number) = source.number else { continue };
            *own = match own.name {
                Some(name @ ("src0" | "src1" | "src2" | "imm")) => constant(opcode, name, number),
                Some("simm16") if waits::is_wait(opcode.name) => {
                    Decoded::meaning("simm16", waits::counts_text(opcode.name, number, subtarget))
                }
                Some(name) => controls::decode(opcode, name, number, subtarget),
                None if opcode.name.starts_with("V_DUAL_") => Decoded { name: None, ..constant(opcode, "", number) },
                None => continue,
            };
        }
        modifiers::decode(opcode, sources, decoded);
    }
}

/// Of the opcodes whose record has none, since no analysis reads their operands.
fn further_layout(name: &str) -> Option<Layout> {
    Some(layout(match name {
        "BUFFER_WBL2" | "BUFFER_INV" | "GLOBAL_INV" | "GLOBAL_WB" | "GLOBAL_WBINV" => "cpol",
        "S_SENDMSG" | "S_SENDMSGHALT" => "simm16",
        _ if name.starts_with("V_MFMA_") => "src0 src1 src2 cbsz abid blgp",
        _ if name.starts_with("V_DOT") => {
            "src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp op_sel op_sel_hi neg_lo neg_hi"
        }
        _ if name.starts_with("V_INTERP_") && name.contains("_inreg") => {
            "src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp waitexp"
        }
        _ => return None,
    }))
}

fn constant(opcode: &Opcode, name: &'static str, number: i64) -> Decoded {
    // A constant that is as short as this was most likely written as a float.
    const MOST_DIGITS_OF_A_ROUND_FLOAT: usize = 7;
    if let Some(bits) = float_bits(opcode.name, name) {
        return Decoded::meaning(name, float_text(number, bits));
    }
    let only_moves = opcode.op == Op::Move || contains_any(opcode.name, &["V_CNDMASK_B32", "S_CSELECT_B32", "V_DUAL_"]);
    let text = float_text(number, opcode.bits.unwrap_or(32));
    match text.filter(|text| only_moves && text.len() <= MOST_DIGITS_OF_A_ROUND_FLOAT && !text.contains('e')) {
        Some(text) => Decoded::meaning(name, Some(text)).shown(Showing::Both),
        None => Decoded::named(name),
    }
}

/// The width of the float that an opcode reads from an operand. `None` if it reads none, or several in one.
fn float_bits(opcode: &str, operand: &str) -> Option<u16> {
    let is_integer = operand != "src0" && contains_any(opcode, &["_LDEXP_", "_CLASS_", "_TRIG_", "_CVT_PK_U8_"]);
    let has_other_format = contains_any(opcode, &["BF16", "FP8", "BF8", "_MIX", "_DOT", "MFMA", "_UBYTE", "V_PK_"]);
    let is_mixed_pair = opcode.starts_with("V_DUAL_") && value_types(opcode).any(|own| !own.is_float || own.bits != 32);
    let source_type = value_types(opcode).last()?;
    if source_type.is_float && !is_integer && !has_other_format && !is_mixed_pair {
        Some(source_type.bits)
    } else {
        None
    }
}
