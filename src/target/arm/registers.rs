//! ARM's registers and classes. A lane has 32 bits, and a Q register is a tuple of two D registers.

use std::sync::LazyLock;

use super::ID;
use crate::target::cpu::{CpuRegisters, Rest, Table, bank, file};
use crate::target::{Bank, FlagKind, RegisterFile};

static FILES: [RegisterFile; 2] = [file("gpr", "GPR", "r", 0), file("spr", "S register", "s", 1)];

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::new(ID);

    let general = table.family(bank(0), &[32], "r{0-12} sp lr pc zr");
    table.tuple_indices(general, "gsub_{0-1}", 1, 1);
    table.class(general, "gpr rgpr tgpr hgpr tcgpr", 1);
    table.tuple_class(general, "gprpair", 1, &[0, 1]);

    // Only the first sixteen have S registers.
    let float = table.family(bank(1), &[32, 32], "d{0-31}");
    for half in 0..2 {
        let names: Vec<String> = (0..16).map(|double| format!("s{}", 2 * double + half)).collect();
        table.view(float, "", half..half + 1, Rest::Kept, &names.join(" "));
    }
    table.groups(float, 2, |number| format!("q{number}"));
    table.count_lanes(float);
    for (names, width) in [("ssub_{0-15}", 1), ("dsub_{0-7}", 2), ("qsub_{0-3}", 4), ("qqsub_{0-1}", 8)] {
        table.tuple_indices(float, names, width, width);
    }
    table.class(float, "spr hpr", 1);
    table.class(float, "dpr", 2);
    table.tuple_class(float, "qpr mqpr dpair", 2, &[0, 1]);
    table.tuple_class(float, "dtriple", 2, &[0, 1, 2]);
    table.tuple_class(float, "qqpr mqqpr dquad", 2, &[0, 1, 2, 3]);
    table.tuple_class(float, "qqqqpr mqqqqpr", 2, &[0, 1, 2, 3, 4, 5, 6, 7]);
    // A spaced tuple has every other register, and every other index. LLVM's spaced quads have only three.
    table.tuple_class(float, "dpairspc", 2, &[0, 2]);
    table.tuple_class(float, "dtriplespc dquadspc", 2, &[0, 2, 4]);

    table.family(Bank::Special, &[32], "cpsr fpscr_nzcv itstate vpr p0");
    const ALWAYS_SET: &str = "apsr apsr_nzcv spsr fpscr fpscr_nzcvqc fpexc fpsid fpcxtns fpcxts ra_auth_code";
    table.family(Bank::Special, &[32], ALWAYS_SET);
    table.alias("fpscr_rm", "fpscr");
    table.reserve(ALWAYS_SET);
    table.reserve("sp pc");
    table.make_constant("zr");
    table.flag("$cpsr", FlagKind::Conditions);
    table.flag("$fpscr_nzcv", FlagKind::Conditions);
    table.flag("$fpscr", FlagKind::Mode(None));
    table
});

pub(super) static REGISTERS: CpuRegisters = CpuRegisters {
    table: &TABLE,
    files: &FILES,
    class_of_bank: |bank, bits| match (bank, bits) {
        ("fprb", ..=32) => Some("spr"),
        ("fprb", ..=64) => Some("dpr"),
        ("fprb", _) => Some("qpr"),
        _ => None,
    },
    name_in_mir: |name| {
        Some(String::from(match name {
            "sb" => "r9",
            "sl" => "r10",
            "fp" => "r11",
            "ip" => "r12",
            "r13" => "sp",
            "r14" => "lr",
            "r15" => "pc",
            // d0[1]
            _ => name.split('[').next()?,
        }))
    },
    routine: "fpscr_rm",
};
