//! Loads, stores and atomics, and exports. Bounds, swizzles and formats of buffers are not modelled.

use super::super::contains_any;
use super::super::processors::generation;
use crate::target::meaning::{Arg, Code, Doubt, EventKind, IntOp, Operation, Place, Signature, Site, Space, Temp};
use crate::target::{MemoryAccess, MemoryKind, Name};

/// Stands in for a buffer's stride, so that different indices never meet.
const BYTES_BETWEEN_RECORDS: u64 = 0x1_0000_0040;

/// The bit of the cache policy that scales the offset by the size of the access, from gfx12.5 on.
const SCALES_OFFSET: i64 = 0x800;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let memory = site.opcode.memory?;
    let name = site.opcode.name;
    if !site.has_layout() || contains_any(name, &["FORMAT", "_LDS", "_TFE", "ADDTID", "_TR", "ASYNC", "BLOCK"]) {
        return None;
    }
    let (space, address) = match memory.kind {
        MemoryKind::Export => return export(site, code),
        MemoryKind::Local => return local(site, code, memory.access),
        MemoryKind::Image => return None,
        MemoryKind::Global => (Space::Global, flat_address(site, code, 64)?),
        MemoryKind::Flat => (Space::Flat, flat_address(site, code, 64)?),
        MemoryKind::Scratch => (Space::Private, flat_address(site, code, 32)?),
        MemoryKind::Buffer if site.access.is_some_and(|access| access.address_space == 5) => {
            (Space::Private, stack_address(site, code)?)
        }
        MemoryKind::Buffer => (Space::Global, buffer_address(site, code)?),
        MemoryKind::Scalar if memory.access == MemoryAccess::Load => (Space::Constant, scalar_address(site, code)?),
        MemoryKind::Scalar => return None,
    };
    let place = Place { all_threads: memory.kind == MemoryKind::Scalar, ..code.place(site, space, address) };
    match memory.access {
        MemoryAccess::Load => load(site, code, place),
        MemoryAccess::Store => store(site, code, site.named("vdata")?, place),
        MemoryAccess::Atomic => {
            let data = site.named("vdata").or(site.named("vdata_in"))?;
            let bits = u8::try_from(site.opcode.bits?).ok().filter(|&bits| bits <= 64)?;
            let operation = name.split_once("_ATOMIC_")?.1;
            let old = if operation.starts_with("CMPSWAP") {
                let new = code.read(data, bits)?;
                let expected = code.read_at(data, bits.into(), bits)?;
                code.compare_and_swap(place, expected, new)
            } else {
                let operand = code.read(data, bits)?;
                code.atomic(atomic_operation(operation)?, place, operand)?
            };
            if let Some(result) = site.result(0) {
                code.write(result, old);
                code.undefine(result, bits.into());
            }
            Some(())
        }
    }
}

/// LLVM IR's name for the operation in `SMIN_X2_RTN` or `MIN_RTN_I32`.
pub(super) fn atomic_operation(name: &str) -> Option<&'static str> {
    let has = |types: &[&str]| name.split('_').any(|word| types.contains(&word));
    let (is_float, is_unsigned) = (has(&["F32", "F64"]), has(&["U32", "U64"]));
    Some(match name.split('_').next()? {
        "SWAP" | "WRXCHG" => "XCHG",
        "ADD" if is_float => "FADD",
        "MIN" if is_float => "FMIN",
        "MAX" if is_float => "FMAX",
        "MIN" if is_unsigned => "UMIN",
        "MAX" if is_unsigned => "UMAX",
        "MIN" | "SMIN" => "MIN",
        "MAX" | "SMAX" => "MAX",
        "INC" => "UINC_WRAP",
        "DEC" => "UDEC_WRAP",
        _ if has(&["CLAMP"]) => return None,
        word => ["ADD", "SUB", "AND", "OR", "XOR", "UMIN", "UMAX", "FADD", "FMIN", "FMAX"]
            .into_iter()
            .find(|&own| own == word)?,
    })
}

fn has_word(site: &Site, words: &[&str]) -> bool {
    site.opcode.name.split('_').any(|word| words.contains(&word))
}

fn load(site: &Site, code: &mut Code, place: Place) -> Option<()> {
    let result = site.result(0)?;
    let bits = u32::from(site.opcode.bits?);
    if bits >= 32 {
        code.load_into(result, 0, place, bits);
        return Some(());
    }
    let value = code.load(place, bits as u8);
    let is_half = has_word(site, &["D16"]) || result.bits() == Some(16);
    let value = code.extend(value, if is_half { 16 } else { 32 }, has_word(site, &["SBYTE", "SSHORT", "I8", "I16"]));
    if let Some(kept) = site.named("vdst_in").or(site.named("vdata_in")) {
        code.copy_bits(result, 0, kept, 0, 32)?;
    }
    code.write_at(result, if has_word(site, &["HI"]) { 16 } else { 0 }, value);
    Some(())
}

fn store(site: &Site, code: &mut Code, data: &Arg, place: Place) -> Option<()> {
    code.store_from(data, if has_word(site, &["HI"]) { 16 } else { 0 }, place, site.opcode.bits?.into())
}

/// The sum of those operands that the instruction has. With a scalar base, the vector part has 32 bits.
fn flat_address(site: &Site, code: &mut Code, bits: u8) -> Option<Temp> {
    if site.setting("cpol") & SCALES_OFFSET != 0 {
        return None;
    }
    let mut address = code.read(site.named("offset")?, bits)?;
    let base = site.named("saddr");
    if let Some(base) = base {
        let base = code.read(base, bits)?;
        address = code.int(IntOp::Add, address, base);
    }
    if let Some(offset) = site.named("vaddr") {
        let offset = code.read(offset, if base.is_some() { 32 } else { bits })?;
        let offset = code.resize(offset, bits);
        address = code.int(IntOp::Add, address, offset);
    }
    Some(address)
}

/// The scalar offset counts the bytes of all threads, and the other parts those of one.
fn stack_address(site: &Site, code: &mut Code) -> Option<Temp> {
    let mut address = code.read(site.named("offset")?, 32)?;
    if let Some(offset) = site.named("vaddr") {
        let offset = code.read(offset, 32)?;
        address = code.int(IntOp::Add, address, offset);
    }
    if matches!(site.named("vaddr"), Some(Arg::Slot(_))) && site.named("soffset")?.reg().is_some() {
        // Frame lowering replaces that register by the one from which it counts the slot.
        return Some(address);
    }
    let of_wave = code.read(site.named("soffset")?, 32)?;
    let of_thread = code.int_with(IntOp::ShiftRight, of_wave, code.threads().ilog2().into());
    Some(code.int(IntOp::Add, address, of_thread))
}

fn buffer_address(site: &Site, code: &mut Code) -> Option<Temp> {
    let mut offsets = vec![code.read(site.named("offset")?, 32)?, code.read(site.named("soffset")?, 32)?];
    let has_index = has_word(site, &["IDXEN", "BOTHEN"]);
    let index = if has_index { Some(code.read(site.named("vaddr")?, 32)?) } else { None };
    if has_word(site, &["OFFEN", "BOTHEN"]) {
        offsets.push(code.read_at(site.named("vaddr")?, if has_index { 32 } else { 0 }, 32)?);
    }
    let address = in_buffer(code, site.named("srsrc")?, index, &offsets)?;
    if !has_word(site, &["ADDR64"]) {
        return Some(address);
    }
    let pointer = code.read(site.named("vaddr")?, 64)?;
    Some(code.int(IntOp::Add, address, pointer))
}

/// The descriptor's first 64 bits count as the base, so that a pointer and a descriptor made from it agree.
pub(super) fn in_buffer(code: &mut Code, descriptor: &Arg, index: Option<Temp>, offsets: &[Temp]) -> Option<Temp> {
    let mut offset = code.constant(0, 32);
    for &part in offsets {
        offset = code.int(IntOp::Add, offset, part);
    }
    // No buffer is so large, and a pass that merges two accesses takes it that the offset does not wrap between them.
    let is_inside = code.int_with(IntOp::UnsignedLess, offset, 0xFFFF_F000);
    let is_outside = code.not(is_inside);
    let offset = code.doubt_if(is_outside, offset, Doubt::BrokenPromise);
    let base = code.read(descriptor, 64)?;
    let offset = code.resize(offset, 64);
    let address = code.int(IntOp::Add, base, offset);
    let Some(index) = index else { return Some(address) };
    let index = code.resize(index, 64);
    let record = code.int_with(IntOp::Mul, index, BYTES_BETWEEN_RECORDS);
    Some(code.int(IntOp::Add, address, record))
}

fn scalar_address(site: &Site, code: &mut Code) -> Option<Temp> {
    if site.setting("cpol") & SCALES_OFFSET != 0 {
        return None;
    }
    // Before gfx8 the immediate counts words. Where no processor is named, that is only likely.
    let generation = generation(site.target.subtarget);
    let unit = if generation.is_none_or(|generation| generation < 8) { 4 } else { 1 };
    let immediate = site.setting("offset").wrapping_mul(unit);
    let mut offsets = Vec::new();
    if let Some(offset) = site.named("soffset") {
        offsets.push(code.read(offset, 32)?);
    }
    let is_buffer = site.opcode.name.starts_with("S_BUFFER");
    if is_buffer {
        offsets.push(code.constant(immediate as u64, 32));
    }
    let address = in_buffer(code, site.named("sbase")?, None, &offsets)?;
    let address = if is_buffer { address } else { code.add_constant(address, immediate) };
    if generation.is_some() || immediate == 0 {
        return Some(address);
    }
    let signature = Signature::named("a scalar load's offset, whose unit depends on a processor that nothing names");
    Some(code.doubt(address, Doubt::Opaque(signature.with(immediate as u64))))
}

fn local(site: &Site, code: &mut Code, access: MemoryAccess) -> Option<()> {
    let operation = site.opcode.name.strip_prefix("DS_")?;
    let bits = u32::from(site.opcode.bits?);
    let space = if site.setting("gds") == 0 { Space::Local } else { Space::Region };
    let address = code.read(site.named("addr")?, 32)?;
    let start = code.place(site, space, address);
    if site.named("offset0").is_some() {
        let stride = bits / 8 * if operation.contains("ST64") { 64 } else { 1 };
        for (position, (offset, data)) in [("offset0", "data0"), ("offset1", "data1")].into_iter().enumerate() {
            let place = code.beyond(start, u32::from(site.setting(offset) as u8) * stride);
            match access {
                MemoryAccess::Load => code.load_into(site.result(0)?, position as u32 * bits, place, bits),
                MemoryAccess::Store => code.store_from(site.named(data)?, 0, place, bits)?,
                MemoryAccess::Atomic => return None,
            }
        }
        return Some(());
    }
    // An offset of 65280 may print as -256.
    let place = code.beyond(start, (site.setting("offset") as u16).into());
    match access {
        MemoryAccess::Load => return load(site, code, place),
        MemoryAccess::Store => return store(site, code, site.named("data0")?, place),
        MemoryAccess::Atomic if bits > 64 => return None,
        MemoryAccess::Atomic => {}
    }
    let first = code.read(site.named("data0")?, bits as u8)?;
    let old = if operation.starts_with("CMPST") && !has_word(site, &["F32", "F64"]) {
        // gfx11 renamed the instruction, and swapped its operands.
        let second = code.read(site.named("data1")?, bits as u8)?;
        let (expected, new) = if operation.starts_with("CMPSTORE") { (second, first) } else { (first, second) };
        code.compare_and_swap(place, expected, new)
    } else {
        code.atomic(atomic_operation(operation)?, place, first)?
    };
    if let Some(result) = site.result(0) {
        code.write(result, old);
    }
    Some(())
}

fn export(site: &Site, code: &mut Code) -> Option<()> {
    let enabled = site.setting("en");
    let is_compressed = site.setting("compr") != 0;
    let mut operands = smallvec::SmallVec::new();
    for (position, name) in ["src0", "src1", "src2", "src3"].into_iter().enumerate() {
        let is_enabled = if is_compressed { enabled >> (2 * position) & 3 != 0 } else { enabled >> position & 1 != 0 };
        if is_enabled {
            operands.push((Name::new(&format!("channel {position}")), code.read(site.named(name)?, 32)?));
        }
    }
    let name = Name::new(&format!("the export to target {}", site.setting("tgt")));
    code.push(Operation::Event { name, kind: EventKind::Plain, operands }, 32);
    Some(())
}
