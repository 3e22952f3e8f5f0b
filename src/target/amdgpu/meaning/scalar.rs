//! The scalar ALU. Whether an instruction writes SCC follows from its opcode, since a printed `implicit-def` can lie.

use super::moves::{relocated, whole_quads};
use super::{arithmetic, floats};
use crate::target::meaning::idioms::{EQUAL, GREATER, LESS};
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.stem.strip_prefix("S_")?;
    if site.opcode.name.ends_with("_term") {
        code.mark_terminator();
    }
    if name.ends_with("_PSEUDO") {
        return pseudo(site, code, name);
    }
    let (operation, type_name) = name.rsplit_once('_')?;
    let bits: u8 = type_name.get(1..)?.parse().ok().filter(|bits| (8..=64).contains(bits))?;
    let is_signed = type_name.starts_with('I');
    if type_name.starts_with('F') || operation.starts_with("CVT") {
        return float(site, code, name, bits);
    }
    if let Some(logic) = operation.strip_suffix("_SAVEEXEC").or(operation.strip_suffix("_WREXEC")) {
        let source = read(code, site.source(0)?, bits)?;
        let exec = code.exec()?;
        let old = code.resize(exec, bits);
        let new = bitwise(code, logic, source, old)?;
        code.write(site.result(0)?, if operation.ends_with("WREXEC") { new } else { old });
        code.set_exec(new);
        test_result(code, new);
        return Some(());
    }
    if site.results.is_empty() {
        let holds = compare(site, code, operation, bits, is_signed)?;
        code.set_scc(holds);
        return Some(());
    }
    let value = match site.sources.len() {
        1 => unary(site, code, operation, bits)?,
        2 => binary(site, code, operation, bits, is_signed)?,
        _ => return None,
    };
    code.write(site.result(0)?, value);
    Some(())
}

fn read(code: &mut Code, arg: &Arg, bits: u8) -> Option<Temp> {
    match arg {
        Arg::Symbol { flags, .. } if flags.text().contains("rel") => {
            let address = relocated(code, arg)?;
            Some(code.extract(address, if flags.text().ends_with("-hi") { 32 } else { 0 }, bits))
        }
        _ => code.read(arg, bits),
    }
}

/// The 16-bit immediate of `S_ADDK_I32` and its like.
fn short(code: &mut Code, arg: &Arg, is_signed: bool) -> Option<Temp> {
    if arg.imm().is_none() {
        return code.read(arg, 32);
    }
    let low = code.read(arg, 16)?;
    Some(code.extend(low, 32, is_signed))
}

fn test_result(code: &mut Code, result: Temp) -> Temp {
    let is_nonzero = code.is_nonzero(result);
    code.set_scc(is_nonzero);
    result
}

fn bitwise(code: &mut Code, operation: &str, a: Temp, b: Temp) -> Option<Temp> {
    let (op, a, b) = match operation {
        "AND" | "NAND" => (IntOp::And, a, b),
        "OR" | "NOR" => (IntOp::Or, a, b),
        "XOR" | "XNOR" => (IntOp::Xor, a, b),
        "ANDN1" => (IntOp::And, code.not(a), b),
        "ANDN2" => (IntOp::And, a, code.not(b)),
        "ORN1" => (IntOp::Or, code.not(a), b),
        "ORN2" => (IntOp::Or, a, code.not(b)),
        _ => return None,
    };
    let result = code.int(op, a, b);
    Some(if matches!(operation, "NAND" | "NOR" | "XNOR") { code.not(result) } else { result })
}

fn compare(site: &Site, code: &mut Code, operation: &str, bits: u8, is_signed: bool) -> Option<Temp> {
    let a = read(code, site.source(0)?, bits)?;
    if let Some(wanted) = operation.strip_prefix("BITCMP") {
        let position = code.read(site.source(1)?, 32)?;
        let shifted = code.shift(IntOp::ShiftRight, a, position);
        let bit = code.resize(shifted, 1);
        return Some(if wanted == "1" { bit } else { code.not(bit) });
    }
    let (b, relation) = match operation.split_once('_')? {
        ("CMP", relation) => (read(code, site.source(1)?, bits)?, relation),
        ("CMPK", relation) => (short(code, site.source(1)?, is_signed)?, relation),
        _ => return None,
    };
    Some(code.compare(relations(relation)?, a, b, is_signed))
}

/// The relations that the condition in a compare's name accepts.
pub(super) fn relations(condition: &str) -> Option<u64> {
    Some(match condition {
        "F" => 0,
        "EQ" => EQUAL,
        "LT" => LESS,
        "LE" => LESS | EQUAL,
        "GT" => GREATER,
        "GE" => GREATER | EQUAL,
        "LG" | "NE" => LESS | GREATER,
        "O" => LESS | GREATER | EQUAL,
        "U" => !relations("O")?,
        "T" | "TRU" => u64::MAX,
        _ => !relations(condition.strip_prefix('N')?)?,
    })
}

fn unary(site: &Site, code: &mut Code, operation: &str, bits: u8) -> Option<Temp> {
    let source = site.source(0)?;
    let a = if operation.ends_with("MOVK") { short(code, source, true)? } else { read(code, source, bits)? };
    let tested = match operation {
        "MOV" | "MOVK" => return Some(a),
        "CMOV" | "CMOVK" => {
            let flag = code.scc()?;
            let old = code.read(site.result(0)?, bits)?;
            return Some(code.select(flag, a, old));
        }
        "BREV" => return Some(code.int(IntOp::Reverse, a, a)),
        "SEXT_I32" => return Some(code.extend(a, 32, true)),
        "FF1_I32" => return Some(code.find_bit(IntOp::TrailingZeros, a, 32)),
        "FLBIT_I32" if !site.opcode.stem.ends_with("I64") => return Some(code.find_bit(IntOp::LeadingZeros, a, 32)),
        "FLBIT_I32" | "FLBIT" => return Some(arithmetic::first_bit_unlike_sign(code, a)),
        "NOT" => code.not(a),
        "ABS" => code.abs(a),
        "WQM" => whole_quads(code, a),
        "BCNT0_I32" | "BCNT1_I32" => {
            let counted = if operation == "BCNT0_I32" { code.not(a) } else { a };
            let count = code.int(IntOp::CountOnes, counted, counted);
            code.resize(count, 32)
        }
        _ => return None,
    };
    Some(test_result(code, tested))
}

fn binary(site: &Site, code: &mut Code, operation: &str, bits: u8, is_signed: bool) -> Option<Temp> {
    let (first, second) = (site.source(0)?, site.source(1)?);
    if let Some(halves) = operation.strip_prefix("PACK_") {
        let offset = |position: usize| if halves.as_bytes().get(position) == Some(&b'H') { 16 } else { 0 };
        let (low, high) = (code.read_at(first, offset(0), 16)?, code.read_at(second, offset(1), 16)?);
        return Some(code.join(low, high));
    }
    let a = read(code, first, bits)?;
    let b = if operation.ends_with('K') { short(code, second, true)? } else { read(code, second, bits)? };
    let tested = match operation {
        "ADD" | "SUB" if bits == 64 => return Some(code.promised(site.promises, sum_op(operation), a, b)),
        "ADD" | "ADDK" | "ADDC" | "SUB" | "SUBB" => {
            let carry = if matches!(operation, "ADDC" | "SUBB") { Some(code.scc()?) } else { None };
            let [result, overflow] = code.add_with_carry(sum_op(operation), [a, b], carry, is_signed);
            code.set_scc(overflow);
            return Some(result);
        }
        "MIN" | "MAX" => {
            let picks_first = if operation == "MIN" { code.less(a, b, is_signed) } else { code.less(b, a, is_signed) };
            code.set_scc(picks_first);
            return Some(code.select(picks_first, a, b));
        }
        "LSHL1_ADD" | "LSHL2_ADD" | "LSHL3_ADD" | "LSHL4_ADD" => {
            let (a, b) = (code.resize(a, 64), code.resize(b, 64));
            let shifted = code.int_with(IntOp::ShiftLeft, a, operation[4..5].parse().ok()?);
            let sum = code.int(IntOp::Add, shifted, b);
            let carry = code.extract(sum, 32, 32);
            test_result(code, carry);
            return Some(code.resize(sum, 32));
        }
        "CSELECT" => {
            let flag = code.scc()?;
            return Some(code.select(flag, a, b));
        }
        "MUL" | "MULK" => return Some(code.int(IntOp::Mul, a, b)),
        "MUL_HI" => return Some(code.int(if is_signed { IntOp::SignedMulHigh } else { IntOp::UnsignedMulHigh }, a, b)),
        "BFM" => return Some(arithmetic::bit_mask(code, a, b)),
        // $sgpr0 = S_BITSET0_B32 31, $sgpr0(tied-def 0)
        "BITSET0" | "BITSET1" => {
            let one = code.constant(1, bits);
            let bit = code.shift(IntOp::ShiftLeft, one, a);
            return Some(if operation == "BITSET1" { code.int(IntOp::Or, b, bit) } else { code.and_not(b, bit) });
        }
        "LSHL" => code.shift(IntOp::ShiftLeft, a, b),
        "LSHR" => code.shift(IntOp::ShiftRight, a, b),
        "ASHR" => code.shift(IntOp::SignedShiftRight, a, b),
        "ABSDIFF" => {
            let difference = code.int(IntOp::Sub, a, b);
            code.abs(difference)
        }
        "BFE" => {
            let offset = code.resize(b, bits.ilog2() as u8);
            let width = code.extract(b, 16, 7);
            code.bit_field(a, offset, width, is_signed)
        }
        "OR" => code.promised(site.promises, IntOp::Or, a, b),
        _ => bitwise(code, operation, a, b)?,
    };
    Some(test_result(code, tested))
}

fn sum_op(operation: &str) -> IntOp {
    if operation.contains("SUB") { IntOp::Sub } else { IntOp::Add }
}

/// These keep a carry in a mask, as the vector ALU does.
fn pseudo(site: &Site, code: &mut Code, name: &str) -> Option<()> {
    let bits = site.result(0)?.element_bits()?;
    let (a, b) = (code.read(site.source(0)?, bits)?, code.read(site.source(1)?, bits)?);
    let value = match name.trim_end_matches("_PSEUDO") {
        "ADD_U64" | "SUB_U64" => code.promised(site.promises, sum_op(name), a, b),
        "MUL_U64_U32" | "MUL_I64_I32" => code.int(IntOp::Mul, a, b),
        "UADDO" | "USUBO" | "ADD_CO" | "SUB_CO" => {
            let mut carry = None;
            if let Some(mask) = site.source(2) {
                carry = Some(if site.banks_are_open {
                    code.read_truth(mask)?
                } else {
                    let mask = code.read(mask, mask.element_bits().unwrap_or(32))?;
                    code.is_nonzero(mask)
                });
            }
            let [result, overflow] = code.add_with_carry(sum_op(name), [a, b], carry, false);
            let mask = code.extend(overflow, code.threads(), true);
            code.write(site.result(1)?, mask);
            result
        }
        _ => return None,
    };
    code.write(site.result(0)?, value);
    Some(())
}

/// The scalar floats of gfx11.5 and later compute what their vector namesakes do.
fn float(site: &Site, code: &mut Code, name: &str, bits: u8) -> Option<()> {
    let mut inputs = Vec::new();
    for source in &site.sources {
        inputs.push(code.read_at(source, if name.starts_with("CVT_HI_") { 16 } else { 0 }, bits)?);
    }
    if let Some(condition) = name.strip_prefix("CMP_") {
        let holds = code.compare_floats(relations(condition.split('_').next()?)?, *inputs.first()?, *inputs.get(1)?)?;
        code.set_scc(holds);
        return Some(());
    }
    let value = floats::compute(code, &name.replace("CVT_HI_", "CVT_"), &inputs)?;
    code.write(site.result(0)?, value);
    code.undefine(site.result(0)?, value.bits.into());
    Some(())
}
