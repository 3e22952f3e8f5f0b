//! X86's registers and classes.

use std::sync::LazyLock;

use super::ID;
use crate::target::cpu::{CpuRegisters, Rest, Table, bank, file};
use crate::target::{Bank, FlagKind, RegisterFile};

static FILES: [RegisterFile; 5] = [
    file("gpr", "GPR", "g", 0),
    file("xmm", "vector register", "x", 1),
    file("mask", "mask register", "k", 2),
    file("x87", "x87 or MMX register", "f", 3),
    file("tile", "tile register", "t", 4),
];

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::new(ID);

    let general = table.family(bank(0), &[8, 8, 16, 32], "rax rcx rdx rbx rsp rbp rsi rdi r{8-31} rip");
    table.view(general, "sub_8bit", 0..1, Rest::Kept, "al cl dl bl spl bpl sil dil r{8-31}b");
    table.view(general, "sub_8bit_hi", 1..2, Rest::Kept, "ah ch dh bh");
    table.view(general, "sub_16bit", 0..2, Rest::Kept, "ax cx dx bx sp bp si di r{8-31}w ip");
    table.view(general, "sub_32bit", 0..3, Rest::AlwaysCleared, "eax ecx edx ebx esp ebp esi edi r{8-31}d eip");
    for (prefixes, width) in [("gr8", 1), ("gr16", 2), ("gr32 low32_addr", 3), ("gr64", 4)] {
        table.class(general, prefixes, width);
    }

    // SSE keeps the upper lanes, but LLVM never counts on that: it has one unit for all three.
    let vector = table.family(bank(1), &[128, 128, 256], "zmm{0-31}");
    table.view(vector, "sub_xmm", 0..1, Rest::Cleared, "xmm{0-31}");
    table.view(vector, "sub_ymm", 0..2, Rest::Cleared, "ymm{0-31}");
    for (prefixes, width) in [("fr128 vr128", 1), ("vr256", 2), ("vr512", 3)] {
        table.class(vector, prefixes, width);
    }
    for bits in [16, 32, 64] {
        table.narrow_class(vector, &format!("fr{bits}"), bits);
    }

    let mask = table.family(bank(2), &[64], "k{0-7}");
    table.tuple_indices(mask, "sub_mask_{0-1}", 1, 1);
    table.narrow_class(mask, "vk", 16);
    table.narrow_class(mask, "vk32", 32);
    table.class(mask, "vk64", 1);
    table.tuple_class(mask, "vk1pair vk2pair vk4pair vk8pair vk16pair", 1, &[0, 1]);

    let float = table.family(bank(3), &[80], "fp{0-7} mm{0-7}");
    table.class(float, "rfp", 1);
    table.narrow_class(float, "vr64", 64);
    let tile = table.family(bank(4), &[0], "tmm{0-7}");
    table.tuple_indices(tile, "sub_t{0-1}", 1, 1);
    table.class(tile, "tile", 1);
    table.tuple_class(tile, "tilepair", 1, &[0, 1]);

    table.family(Bank::Special, &[32], "eflags");
    table.alias("rflags", "eflags");
    const ALWAYS_SET: &str = "df fpsw fpcw mxcsr tmmcfg ssp cs ds es fs gs ss fs_base gs_base st{0-7}";
    table.family(Bank::Special, &[64], ALWAYS_SET);
    table.reserve(ALWAYS_SET);
    table.reserve("rsp rip");
    table.flag("$eflags", FlagKind::Conditions);
    table.flag("$mxcsr", FlagKind::Mode(None));
    table.flag("$fpcw", FlagKind::Mode(None));
    table
});

pub(super) static REGISTERS: CpuRegisters = CpuRegisters {
    table: &TABLE,
    files: &FILES,
    class_of_bank: |bank, bits| match (bank, bits) {
        ("gpr", ..=8) => Some("gr8"),
        ("gpr", ..=16) => Some("gr16"),
        ("gpr", ..=32) => Some("gr32"),
        ("gpr", _) => Some("gr64"),
        ("vecr", ..=128) => Some("vr128"),
        ("vecr", ..=256) => Some("vr256"),
        ("vecr", _) => Some("vr512"),
        ("psr", _) => Some("rfp"),
        _ => None,
    },
    // %eax, eax or %st(1)
    name_in_mir: |name| match name.strip_prefix('%').unwrap_or(name) {
        "st" => Some("st0".into()),
        name => Some(name.replace(['(', ')'], "")),
    },
    routine: "ssp mxcsr fpsw fpcw",
};
