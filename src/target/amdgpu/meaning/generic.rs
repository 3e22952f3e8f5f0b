//! AMDGPU's own generic opcodes, and the intrinsics that GlobalISel keeps until instruction selection.

use super::arithmetic::{self, Options};
use super::memory::{atomic_operation, in_buffer};
use super::{floats, lanes};
use crate::target::meaning::standard::copy;
use crate::target::meaning::{
    Arg, Code, Doubt, IntOp, KERNEL_ARGUMENTS, Operation, Signature, Site, Space, Temp, Widening,
};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    if let Some(name) = site.intrinsic.strip_prefix("llvm.amdgcn.") {
        return intrinsic(site, code, name);
    }
    let name = site.opcode.name.strip_prefix("G_AMDGPU_")?;
    if name.contains("BUFFER_") {
        return buffer(site, code, name);
    }
    match name {
        "READANYLANE" => first_thread(site, code),
        "COPY_VCC_SCC" => {
            let truth = code.read(site.source(0)?, 1)?;
            code.write(site.result(0)?, truth);
            Some(())
        }
        "COPY_SCC_VCC" => {
            let truth = code.read(site.source(0)?, 1)?;
            let mask = code.ballot(truth);
            let any = code.is_nonzero(mask);
            let word = code.resize(any, 32);
            code.write(site.result(0)?, word);
            Some(())
        }
        "ATOMIC_CMPXCHG" => {
            let pointer = site.source(0)?;
            let data = site.source(1)?;
            let bits = site.result(0)?.element_bits()?;
            let address = code.read(pointer, 64)?;
            let place = code.place(site, site.target.architecture.semantics.space(site.access?.address_space), address);
            let new = code.read(data, bits)?;
            let expected = code.read_at(data, bits.into(), bits)?;
            let old = code.compare_and_swap(place, expected, new);
            code.write(site.result(0)?, old);
            Some(())
        }
        _ => code.for_each_element(site, |code, inputs, bits| match (name, inputs) {
            ("MAD_U64_U32" | "MAD_I64_I32", &[a, b, c]) => {
                Some(arithmetic::multiply_add(code, [a, b, c], name == "MAD_I64_I32").to_vec())
            }
            _ => Some(vec![single(code, name, inputs, bits)?]),
        }),
    }
}

fn single(code: &mut Code, name: &str, inputs: &[Temp], bits: u8) -> Option<Temp> {
    let float = match (name, inputs) {
        ("FFBH_U32", &[a]) => return Some(code.find_bit(IntOp::LeadingZeros, a, bits)),
        ("FFBL_B32", &[a]) => return Some(code.find_bit(IntOp::TrailingZeros, a, bits)),
        ("SMED3" | "UMED3", &[a, b, c]) => return Some(code.median([a, b, c], name == "SMED3")),
        ("S_MUL_U64_U32" | "S_MUL_I64_I32", &[a, b]) => return Some(code.int(IntOp::Mul, a, b)),
        ("CLAMP", &[a]) => floats::modified_output(code, a, 0, true)?,
        ("RCP_IFLAG", _) => floats::compute(code, "RCP_F32", inputs)?,
        ("FMED3", _) => floats::compute(code, "MED3_F32", inputs)?,
        _ if name.starts_with("CVT_F32_UBYTE") => floats::compute(code, name, inputs)?,
        _ => return None,
    };
    Some(code.inexact(float, name))
}

fn first_thread(site: &Site, code: &mut Code) -> Option<()> {
    for (offset, bits) in crate::target::meaning::idioms::words(site.result(0)?.bits()?) {
        let word = code.read_at(site.source(0)?, offset, bits)?;
        let word = code.first_active(word);
        code.write_at(site.result(0)?, offset, word);
    }
    Some(())
}

fn intrinsic(site: &Site, code: &mut Code, name: &str) -> Option<()> {
    let result = site.result(0)?;
    let vector_operation = match name {
        "readfirstlane" => return first_thread(site, code),
        "wwm" | "strict.wwm" | "wqm" | "strict.wqm" | "softwqm" => {
            if name != "softwqm" {
                code.widen(if name.ends_with("wwm") { Widening::Wave } else { Widening::Quads });
            }
            return copy(code, result, site.source(0)?);
        }
        "workitem.id.x" | "workitem.id.y" | "workitem.id.z" => {
            // Passes know that these are small.
            let number =
                if name.ends_with('x') { code.push(Operation::ThreadNumber, 32) } else { code.constant(0, 32) };
            let signature = Signature::named(site.intrinsic);
            let is_known = site.is_in_kernel && name.ends_with('x');
            let number =
                code.doubt(number, if is_known { Doubt::Inexact(signature) } else { Doubt::Opaque(signature) });
            code.write(result, number);
            return Some(());
        }
        "kernarg.segment.ptr" if site.is_in_kernel => {
            // The user may set the register that a later stage reads in its place.
            let address = code.constant(KERNEL_ARGUMENTS, 64);
            let address = code.inexact(address, site.intrinsic);
            code.write(result, address);
            return Some(());
        }
        "ballot" => {
            let truth = code.read(site.source(0)?, 1)?;
            let mask = code.ballot(truth);
            let mask = code.resize(mask, result.element_bits()?);
            code.write(result, mask);
            return Some(());
        }
        "inverse.ballot" => {
            let truth = code.read_truth(site.source(0)?)?;
            code.write(result, truth);
            return Some(());
        }
        "readlane" if result.bits()? <= 64 => {
            let value = code.read(site.source(0)?, result.bits()? as u8)?;
            let thread = code.read(site.source(1)?, 8)?;
            let thread = code.first_active(thread);
            let value = lanes::of_thread(code, value, thread);
            code.write(result, value);
            return Some(());
        }
        "set.inactive" if result.bits()? <= 64 => {
            let bits = result.bits()? as u8;
            let exec = code.exec()?;
            code.keep_narrow(site.source(0)?);
            let is_active = code.push(Operation::OwnBit(exec), 1);
            let (active, inactive) = (code.read(site.source(0)?, bits)?, code.read(site.source(1)?, bits)?);
            let value = code.select(is_active, active, inactive);
            code.write_all_threads(result, 0, value);
            return Some(());
        }
        "mbcnt.lo" => "MBCNT_LO_U32_B32",
        "mbcnt.hi" => "MBCNT_HI_U32_B32",
        "perm" => "PERM_B32",
        "mul.u24" => "MUL_U32_U24",
        "mul.i24" => "MUL_I32_I24",
        "mulhi.u24" => "MUL_HI_U32_U24",
        "mulhi.i24" => "MUL_HI_I32_I24",
        _ => return None,
    };
    if result.bits()? != 32 {
        return None;
    }
    let mut inputs = Vec::new();
    for source in &site.sources {
        inputs.push(code.read(source, if name.ends_with("24") { 24 } else { 32 })?);
    }
    let value = arithmetic::compute(code, vector_operation, &inputs, Options::default())?;
    code.write(result, value);
    Some(())
}

/// The operands are the data, if any, and then: descriptor, index, offset, scalar offset, immediate, policy, and
/// whether the index counts.
fn buffer(site: &Site, code: &mut Code, name: &str) -> Option<()> {
    if name == "S_BUFFER_LOAD" {
        let offset = code.read(site.source(1)?, 32)?;
        let address = in_buffer(code, site.source(0)?, None, &[offset])?;
        let result = site.result(0)?;
        let place = code.place(site, Space::Constant, address);
        return code.generic_load(result, place, result.bits()?, None);
    }
    let (data, rest) = site.sources.split_at_checked(site.sources.len().checked_sub(7)?)?;
    let [descriptor, index, offset, scalar_offset, immediate, _, Arg::Imm(has_index)] = rest else { return None };
    let index = if *has_index == 0 { None } else { Some(code.read(index, 32)?) };
    let offsets = [code.read(offset, 32)?, code.read(scalar_offset, 32)?, code.read(immediate, 32)?];
    let address = in_buffer(code, descriptor, index, &offsets)?;
    let place = code.place(site, Space::Global, address);
    match (name.strip_prefix("BUFFER_")?, data) {
        ("LOAD", []) => code.generic_load(site.result(0)?, place, site.result(0)?.bits()?, None),
        ("LOAD_UBYTE" | "LOAD_SBYTE", []) => {
            code.generic_load(site.result(0)?, place, 8, Some(name.ends_with("SBYTE")))
        }
        ("LOAD_USHORT" | "LOAD_SSHORT", []) => {
            code.generic_load(site.result(0)?, place, 16, Some(name.ends_with("SSHORT")))
        }
        ("STORE", [value]) => code.generic_store(value, place, value.bits()?),
        ("STORE_BYTE", [value]) => code.generic_store(value, place, 8),
        ("STORE_SHORT", [value]) => code.generic_store(value, place, 16),
        (operation, [value]) if value.elements() == 1 => {
            let operand = code.read(value, value.element_bits()?)?;
            let old = code.atomic(atomic_operation(operation.strip_prefix("ATOMIC_")?)?, place, operand)?;
            code.write(site.result(0)?, old);
            Some(())
        }
        _ => None,
    }
}
