//! RISC-V's registers and classes.

use std::sync::LazyLock;

use super::ID;
use crate::target::cpu::{CpuRegisters, Rest, Table, bank, expand, file};
use crate::target::{Bank, FlagKind, RegisterFile};

static FILES: [RegisterFile; 3] =
    [file("gpr", "GPR", "x", 0), file("fpr", "FPR", "f", 1), file("vr", "vector register", "v", 2)];

const GENERAL_ABI_NAMES: &str = "zero ra sp gp tp t{0-2} s0 s1 a{0-7} s{2-11} t{3-6}";
const FLOAT_ABI_NAMES: &str = "ft{0-7} fs0 fs1 fa{0-7} fs{2-11} ft{8-11}";

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::new(ID);

    // Zfinx keeps floats in these, and LLVM has one unit for each whatever the width.
    let general = table.family(bank(0), &[64], "x{0-31}");
    table.view(general, "", 0..1, Rest::Kept, "x{0-31}_w");
    table.view(general, "", 0..1, Rest::Kept, "x{0-31}_h");
    table.tuple_indices(general, "sub_gpr_even sub_gpr_odd", 1, 1);
    table.class(general, "gpr sr07 sp", 1);
    table.tuple_class(general, "gprpair gprpf64", 1, &[0, 1]);

    // A narrow float fills the rest of its register with ones.
    let float = table.family(bank(1), &[16, 16, 32, 64], "f{0-31}_q");
    for (index, width, names) in [("sub_16", 1, "f{0-31}_h"), ("sub_32", 2, "f{0-31}_f"), ("sub_64", 3, "f{0-31}_d")] {
        table.view(float, index, 0..width, Rest::Cleared, names);
    }
    for (width, class) in (1..).zip(["fpr16", "fpr32", "fpr64", "fpr128"]) {
        table.class(float, class, width);
    }

    let vector = table.family(bank(2), &[0], "v{0-31}");
    const GROUP: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
    table.class(vector, "vr vm zzz_v", 1);
    for size in [1, 2, 4, 8] {
        table.tuple_indices(vector, &format!("sub_vrm{size}_{{0-{}}}", 8 / size - 1), size, size);
        if size > 1 {
            table.groups(vector, size.into(), |number| format!("v{}m{size}", number * usize::from(size)));
            table.tuple_class(vector, &format!("vrm{size}"), 1, &GROUP[..size.into()]);
        }
        for segments in 2..=8 / size {
            table.tuple_class(vector, &format!("vrn{segments}m{size}"), 1, &GROUP[..usize::from(segments * size)]);
        }
    }

    const ALWAYS_SET: &str = "vl vtype vxrm vxsat vlenb frm fflags ssp dummy_reg_pair_with_x0";
    table.family(Bank::Special, &[64], ALWAYS_SET);
    table.alias("fcsr", "fflags frm");
    table.alias("x0_pair", "x0 dummy_reg_pair_with_x0");
    table.reserve(ALWAYS_SET);
    table.reserve("x2 x3 x4");
    table.make_constant("x0_pair vlenb");
    table.flag("$vl", FlagKind::Mode(Some("vsetvli")));
    table.flag("$vtype", FlagKind::Mode(Some("vsetvli")));
    table.flag("$frm", FlagKind::Mode(None));
    table.flag("$vxrm", FlagKind::Mode(None));
    table
});

/// `a0`, `fp`, `fa0`, `f10` or `v0.t`.
fn name_in_mir(name: &str) -> Option<String> {
    static ABI_NAMES: LazyLock<[Vec<String>; 2]> = LazyLock::new(|| [GENERAL_ABI_NAMES, FLOAT_ABI_NAMES].map(expand));
    let [general, float] = &*ABI_NAMES;
    let name = if name == "fp" { "s0" } else { name.trim_end_matches(".t") };
    if let Some(number) = general.iter().position(|own| own == name) {
        return Some(format!("x{number}"));
    }
    match float.iter().position(|own| own == name).or_else(|| name.strip_prefix('f')?.parse().ok()) {
        Some(number) => Some(format!("f{number}_d")),
        None => Some(name.into()),
    }
}

pub(super) static REGISTERS: CpuRegisters = CpuRegisters {
    table: &TABLE,
    files: &FILES,
    class_of_bank: |bank, bits| match (bank, bits) {
        ("fprb", ..=16) => Some("fpr16"),
        ("fprb", ..=32) => Some("fpr32"),
        ("fprb", _) => Some("fpr64"),
        _ => None,
    },
    name_in_mir,
    routine: "",
};
