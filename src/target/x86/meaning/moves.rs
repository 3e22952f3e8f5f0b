//! Integer moves, extensions, addresses and selects.

use super::flags::{Flags, holds};
use super::instruction::Instruction;
use crate::target::meaning::idioms::words;
use crate::target::meaning::{Code, IntOp};

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let name = instruction.name();
    let form = instruction.form;
    let value = match name {
        "MOV32r0" | "MOV32r1" | "MOV32r_1" => {
            let undefined = Flags::undefined(code);
            undefined.write(code)?;
            code.constant(if name == "MOV32r_1" { u64::MAX } else { u64::from(name == "MOV32r1") }, 32)
        }
        "MOV32ImmSExti8" | "MOV64ImmSExti8" => instruction.read(code, 0, if name.contains("32") { 32 } else { 64 })?,
        "MOV32ri64" => {
            let low = instruction.read(code, 0, 32)?;
            code.resize(low, 64)
        }
        "MOVPC32r" => code.constant(0, 32),
        "LEA64_32r" | "LEA32r" | "LEA64r" => {
            let bits = if name == "LEA64r" { 64 } else { 32 };
            let address = instruction.operands.first()?.address(code, bits)?;
            code.resize(address, bits)
        }
        "SETB_C32r" | "SETB_C64r" => {
            let carry = Flags::read(code)?.carry;
            Flags { carry, ..Flags::undefined(code) }.write(code)?;
            code.extend(carry, if name == "SETB_C32r" { 32 } else { 64 }, true)
        }
        "SETCCr" | "SETCCm" | "SETZUCCr" | "SETZUCCm" => {
            let truth = holds(code, instruction.last_imm()?)?;
            if name == "SETZUCCr" {
                code.clear_above(instruction.site.result(0)?);
            }
            code.resize(truth, 8)
        }
        "CBW" | "CWDE" | "CDQE" | "CWD" | "CDQ" | "CQO" => return extend_accumulator(name, code),
        _ if name.starts_with("CMOV_") => return select(instruction, code, instruction.site.result(0)?.bits()?),
        _ => match instruction.mnemonic_and_bits()? {
            ("MOV", bits) if form.starts_with(['r', 'm']) && !form.contains(['s', 'c', 'd']) => {
                instruction.read(code, instruction.operands.len().checked_sub(1)?, bits)?
            }
            (mnemonic @ ("MOVZX" | "MOVSX"), bits) => {
                let narrow =
                    instruction.read(code, 0, form.get(2..)?.parse().ok().filter(|own| matches!(own, 8 | 16 | 32))?)?;
                code.extend(narrow, bits, mnemonic == "MOVSX")
            }
            ("CMOV", bits) => return select(instruction, code, bits.into()),
            (mnemonic @ ("XCHG" | "LXADD"), bits) if form != "rr" => {
                let (operand, old) = (instruction.read(code, 0, bits)?, instruction.read(code, 1, bits)?);
                let mut new = operand;
                if mnemonic == "LXADD" {
                    let (sum, flags) = Flags::of_sum(code, IntOp::Add, [old, operand], None);
                    flags.write(code)?;
                    new = sum;
                }
                let place = instruction.operands.get(1)?.place(instruction.site, code)?;
                code.store(place, new);
                old
            }
            ("LCMPXCHG", bits) => return compare_and_exchange(instruction, code, bits),
            _ => return None,
        },
    };
    instruction.write(code, value)
}

/// The name of a part of `$rax`, and of the register that goes with it as the upper half of a product.
pub(super) fn accumulator(bits: u8) -> [&'static str; 2] {
    match bits {
        8 => ["al", "ah"],
        16 => ["ax", "dx"],
        32 => ["eax", "edx"],
        _ => ["rax", "rdx"],
    }
}

fn extend_accumulator(name: &str, code: &mut Code) -> Option<()> {
    let bits = match name {
        "CBW" => 8,
        "CWDE" | "CWD" => 16,
        "CDQE" | "CDQ" => 32,
        _ => 64,
    };
    let [low, high] = accumulator(bits);
    let value = code.read_named(low, bits)?;
    if matches!(name, "CBW" | "CWDE" | "CDQE") {
        let wide = code.extend(value, 2 * bits, true);
        return code.write_named(accumulator(2 * bits)[0], wide);
    }
    let sign = code.int_with(IntOp::SignedShiftRight, value, u64::from(bits) - 1);
    code.write_named(high, sign)
}

/// The second source if the condition holds.
fn select(instruction: &Instruction, code: &mut Code, bits: u32) -> Option<()> {
    let condition = holds(code, instruction.imm(2)?)?;
    for (offset, width) in words(bits) {
        let (no, yes) = (instruction.read_at(code, 0, offset, width)?, instruction.read_at(code, 1, offset, width)?);
        let chosen = code.select(condition, yes, no);
        instruction.write_at(code, offset, chosen)?;
    }
    Some(())
}

fn compare_and_exchange(instruction: &Instruction, code: &mut Code, bits: u8) -> Option<()> {
    let [register, _] = accumulator(bits);
    let expected = code.read_named(register, bits)?;
    let new = instruction.read(code, 1, bits)?;
    let place = instruction.operands.first()?.place(instruction.site, code)?;
    let old = code.compare_and_swap(place, expected, new);
    Flags::of_sum(code, IntOp::Sub, [expected, old], None).1.write(code)?;
    code.write_named(register, old)
}
