//! AArch64's registers and classes.

use std::sync::LazyLock;

use super::ID;
use crate::target::cpu::{CpuRegisters, Rest, Table, bank, file};
use crate::target::{Bank, FlagKind, RegisterFile};

static FILES: [RegisterFile; 3] =
    [file("gpr", "GPR", "x", 0), file("fpr", "vector register", "v", 1), file("ppr", "predicate register", "p", 2)];

const ZA_TILES: u32 = 16;

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::new(ID);

    let general = table.family(bank(0), &[32, 32], "x{0-28} fp lr sp xzr");
    table.view(general, "sub_32", 0..1, Rest::Cleared, "w{0-30} wsp wzr");
    table.alias("wzr_hi", "xzr");
    table.tuple_indices(general, "sube32 subo32", 1, 2);
    table.tuple_indices(general, "sube64 subo64", 2, 2);
    table.tuple_indices(general, "x8sub_{0-7}", 2, 2);
    table.class(general, "gpr32 matrixindexgpr32", 1);
    table.class(general, "gpr64 tcgpr rtcgpr", 2);
    table.tuple_class(general, "wseqpairs", 1, &[0, 1]);
    table.tuple_class(general, "xseqpairs", 2, &[0, 1]);
    table.tuple_class(general, "gpr64x8", 2, &[0, 1, 2, 3, 4, 5, 6, 7]);

    let vector = table.family(bank(1), &[8, 8, 16, 32, 64, 0], "z{0-31}");
    for (index, width, names, class) in [
        ("bsub", 1, "b{0-31}", "fpr8"),
        ("hsub", 2, "h{0-31}", "fpr16"),
        ("ssub", 3, "s{0-31}", "fpr32"),
        ("dsub", 4, "d{0-31}", "fpr64"),
        ("zsub", 5, "q{0-31}", "fpr128"),
    ] {
        table.view(vector, index, 0..width, Rest::Cleared, names);
        table.class(vector, class, width);
    }
    table.class(vector, "zpr", 6);
    // The members of a strided tuple lie apart, and have the same indices as those of any other.
    for (indices, width, classes) in [
        ("dsub{0-3}", 4, ["dd", "ddd", "dddd"]),
        ("qsub{0-3}", 5, ["qq", "qqq", "qqqq"]),
        ("zsub{0-3}", 6, ["zpr2", "zpr3", "zpr4"]),
    ] {
        table.tuple_indices(vector, indices, width, 6);
        for (count, class) in (2..).zip(classes) {
            table.tuple_class(vector, class, width, &[0, 1, 2, 3][..count]);
        }
    }

    let predicate = table.family(bank(2), &[0], "p{0-15}");
    table.view(predicate, "psub", 0..1, Rest::Kept, "pn{0-15}");
    table.set_open_bits(predicate, 32);
    table.tuple_indices(predicate, "psub{0-1}", 1, 1);
    table.class(predicate, "ppr pnr", 1);
    table.tuple_class(predicate, "ppr2", 1, &[0, 1]);

    add_matrix(&mut table);
    table.family(Bank::Special, &[32], "nzcv");
    const ALWAYS_SET: &str = "fpcr fpsr fpmr ffr vg zt0";
    table.family(Bank::Special, &[64], ALWAYS_SET);
    table.reserve(ALWAYS_SET);
    table.reserve("sp za");
    table.make_constant("xzr");
    table.flag("$nzcv", FlagKind::Conditions);
    table.flag("$fpcr", FlagKind::Mode(None));
    table
});

/// Each tile of SME's matrix has every nth of the smallest ones.
fn add_matrix(table: &mut Table) {
    table.family(Bank::Special, &[0], "zaq{0-15}");
    table.alias("za", "zaq{0-15}");
    for (letter, count) in [('b', 1), ('h', 2), ('s', 4), ('d', 8)] {
        for tile in 0..count {
            let members: Vec<String> =
                (tile..ZA_TILES).step_by(count as usize).map(|own| format!("zaq{own}")).collect();
            table.alias(&format!("za{letter}{tile}"), &members.join(" "));
        }
    }
}

/// `x29`, `v0.4s`, `p1/z`, or the range `z0.d - z3.d`.
fn name_in_mir(name: &str) -> Option<String> {
    let plain = |name: &str| name.split(['.', '/', '[']).next().unwrap_or_default().to_owned();
    if let Some((first, last)) = name.split_once(" - ") {
        let number = |name: &str| plain(name).get(1..)?.parse::<u8>().ok();
        let members: Vec<String> = (number(first)?..=number(last)?).map(|own| format!("z{own}")).collect();
        return Some(members.join("_"));
    }
    let register = plain(name);
    Some(match (&register[..], register.strip_prefix('v')) {
        ("x29", _) => "fp".into(),
        ("x30", _) => "lr".into(),
        (_, Some(number)) if number != "g" => format!("q{number}"),
        _ => register,
    })
}

pub(super) static REGISTERS: CpuRegisters = CpuRegisters {
    table: &TABLE,
    files: &FILES,
    class_of_bank: |bank, bits| match (bank, bits) {
        ("gpr", ..=32) => Some("gpr32"),
        ("gpr", _) => Some("gpr64"),
        ("fpr", ..=8) => Some("fpr8"),
        ("fpr", ..=16) => Some("fpr16"),
        ("fpr", ..=32) => Some("fpr32"),
        ("fpr", ..=64) => Some("fpr64"),
        ("fpr", _) => Some("fpr128"),
        _ => None,
    },
    name_in_mir,
    routine: "fpcr",
};
