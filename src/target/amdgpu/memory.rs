//! The opcodes that access memory. Each family's name spells out its addressing mode, and so its operands.

use super::vector::value_types;
use super::{contains_any, layout, starts_with_any};
use crate::target::{Layout, Memory, MemoryAccess, MemoryKind, Op, Opcode};

/// `None` for an opcode of another family.
pub(super) fn decode(name: &'static str) -> Option<Opcode> {
    let kind = match name.split('_').next()? {
        "GLOBAL" => MemoryKind::Global,
        "FLAT" => MemoryKind::Flat,
        "SCRATCH" => MemoryKind::Scratch,
        "BUFFER" | "TBUFFER" => MemoryKind::Buffer,
        "DS" => MemoryKind::Local,
        "IMAGE" => MemoryKind::Image,
        "EXP" => MemoryKind::Export,
        "S" if contains_any(name, &["_LOAD_", "_STORE_", "_ATOMIC_"]) => MemoryKind::Scalar,
        _ => return None,
    };
    let access = access(name, kind);
    let layouts = match (kind, access) {
        (MemoryKind::Local, _) => local_layouts(name, access),
        (MemoryKind::Export, _) => vec![layout("tgt src0 src1 src2 src3 vm compr en")],
        (MemoryKind::Image, _) | (_, None) => Vec::new(),
        (MemoryKind::Buffer, Some(access)) => buffer_layouts(name, access),
        (MemoryKind::Scalar, Some(access)) => vec![scalar_layout(name, access)],
        (_, Some(access)) => vec![flat_layout(name, kind, access)],
    };
    let memory = access.map(|access| Memory { kind, access });
    Some(Opcode { memory, bits: bits(name), layouts, ..Opcode::new(name, op(name)) })
}

/// A vector spill or reload becomes an access of whole registers. In a large frame, a VGPR may hold its address.
fn op(name: &str) -> Op {
    let is_whole = starts_with_any(name, &["BUFFER_STORE_DWORD", "BUFFER_LOAD_DWORD"])
        || starts_with_any(name, &["SCRATCH_STORE_DWORD", "SCRATCH_LOAD_DWORD"]);
    let may_address_frame = name.starts_with("SCRATCH_") || name.ends_with("_OFFSET") || name.ends_with("_OFFEN");
    if is_whole && may_address_frame && !name.contains("_LDS") {
        Op::Scratch { store: name.contains("_STORE_") }
    } else {
        Op::Other
    }
}

const LOCAL_ATOMICS: [&str; 18] = [
    "ADD",
    "SUB",
    "RSUB",
    "INC",
    "DEC",
    "MIN",
    "MAX",
    "AND",
    "OR",
    "XOR",
    "MSKOR",
    "CMPST",
    "CMPSTORE",
    "WRXCHG",
    "WRAP",
    "PK",
    "COND",
    "CONDXCHG32",
];

/// `None` for what only shares the family's encoding, as cache controls and permutes do.
fn access(name: &str, kind: MemoryKind) -> Option<MemoryAccess> {
    let operation = name.split('_').nth(1).unwrap_or_default();
    if kind == MemoryKind::Export || name.contains("_STORE") || name.starts_with("DS_WRITE") {
        return Some(MemoryAccess::Store);
    }
    let is_local_atomic = LOCAL_ATOMICS.contains(&operation) || operation.starts_with("WRXCHG");
    if name.contains("_ATOMIC") || kind == MemoryKind::Local && is_local_atomic {
        return Some(MemoryAccess::Atomic);
    }
    if contains_any(name, &["_LOAD", "DS_READ", "IMAGE_SAMPLE", "IMAGE_GATHER"]) {
        return Some(MemoryAccess::Load);
    }
    None
}

/// The width of one access.
fn bits(name: &str) -> Option<u16> {
    for word in name.split('_') {
        match word {
            "BYTE" | "UBYTE" | "SBYTE" => return Some(8),
            "SHORT" | "USHORT" | "SSHORT" => return Some(16),
            "DWORD" => return Some(32),
            "X2" if name.contains("_ATOMIC_") => return Some(64),
            _ => {}
        }
        if let Some(count) = word.strip_prefix("DWORDX") {
            return count.parse::<u16>().ok()?.checked_mul(32);
        }
    }
    match value_types(name).next() {
        // GLOBAL_ATOMIC_PK_ADD_F16 adds two halves.
        Some(value_type) if name.contains("_PK_") => value_type.bits.checked_mul(2),
        Some(value_type) => Some(value_type.bits),
        None if name.contains("_ATOMIC_") && !name.starts_with("IMAGE_") => Some(32),
        None => None,
    }
}

fn has_word(name: &str, word: &str) -> bool {
    name.split('_').any(|own| own == word)
}

/// A 16-bit load keeps the other half of its register, which it takes as a last operand.
fn keeps_other_half(name: &str, access: MemoryAccess) -> bool {
    access == MemoryAccess::Load && has_word(name, "D16") && !has_word(name, "t16") && !has_word(name, "FORMAT")
}

fn flat_layout(name: &str, kind: MemoryKind, access: MemoryAccess) -> Layout {
    let is_load = access == MemoryAccess::Load;
    let is_scratch = kind == MemoryKind::Scratch;
    let has_scalar_address = has_word(name, "SADDR");
    let mut names = layout(if has_word(name, "ADDTID") || is_scratch && (has_scalar_address || has_word(name, "ST")) {
        if has_scalar_address { "vdata saddr" } else { "vdata" }
    } else if is_scratch {
        if has_word(name, "SVS") { "vdata vaddr saddr" } else { "vdata vaddr" }
    } else if has_scalar_address {
        if is_load { "saddr vaddr" } else { "vaddr vdata saddr" }
    } else {
        "vaddr vdata"
    });
    if is_load {
        names.retain(|&operand| operand != "vdata");
    }
    names.extend(["offset", "cpol"]);
    if keeps_other_half(name, access) {
        names.push("vdst_in");
    }
    names
}

fn buffer_layouts(name: &str, access: MemoryAccess) -> Vec<Layout> {
    let mut start = match access {
        MemoryAccess::Atomic if has_word(name, "RTN") => vec!["vdata_in"],
        MemoryAccess::Atomic | MemoryAccess::Store if !has_word(name, "LDS") => vec!["vdata"],
        _ => Vec::new(),
    };
    if ["OFFEN", "IDXEN", "BOTHEN", "ADDR64"].iter().any(|mode| has_word(name, mode)) {
        start.push("vaddr");
    }
    start.extend(["srsrc", "soffset", "offset"]);
    if name.starts_with("TBUFFER_") {
        start.push("format");
    }
    // Up to LLVM 15, `tfe` is an operand and no part of the name.
    let endings: &[&str] = if access == MemoryAccess::Atomic { &["cpol"] } else { &["cpol swz", "cpol tfe swz"] };
    let mut layouts = Vec::new();
    for ending in endings {
        let mut names = [start.clone(), layout(ending)].concat();
        if keeps_other_half(name, access) {
            names.push("vdata_in");
        }
        layouts.push(names);
    }
    layouts
}

fn scalar_layout(name: &str, access: MemoryAccess) -> Layout {
    let mut names = if access == MemoryAccess::Load { vec!["sbase"] } else { vec!["sdata", "sbase"] };
    if has_word(name, "SGPR") {
        names.push("soffset");
    }
    if has_word(name, "IMM") {
        names.push("offset");
    }
    names.push("cpol");
    names
}

fn local_layouts(name: &str, access: Option<MemoryAccess>) -> Vec<Layout> {
    let operation = name.split('_').nth(1).unwrap_or_default();
    let names = match (operation, access) {
        ("PERMUTE" | "BPERMUTE", _) => "addr data0 offset",
        ("SWIZZLE", _) => "addr offset gds",
        ("APPEND" | "CONSUME", _) => "offset gds",
        _ if contains_any(name, &["_ADDTID", "_SRC2", "_GS_REG", "_DIRECT_", "_PARAM_", "_BARRIER"]) => {
            return Vec::new();
        }
        ("READ2" | "READ2ST64", _) => "addr offset0 offset1 gds",
        ("WRITE2" | "WRITE2ST64" | "WRXCHG2" | "WRXCHG2ST64", _) => "addr data0 data1 offset0 offset1 gds",
        ("CMPST" | "CMPSTORE" | "MSKOR" | "WRAP", _) => "addr data0 data1 offset gds",
        (_, Some(access)) if keeps_other_half(name, access) => "addr offset gds vdst_in",
        (_, Some(MemoryAccess::Load)) => "addr offset gds",
        (_, Some(_)) => "addr data0 offset gds",
        (_, None) => return Vec::new(),
    };
    vec![layout(names)]
}
