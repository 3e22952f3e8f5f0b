//! Liveness on the CPU targets against LLVM's own: lanes against LiveIntervals, and units against `liveins:`.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use crate::harness::*;
use crate::measures::lanes::{self, readable_by_llc};
use crate::support::program::{Dialect, Features, Program};

struct Cpu {
    flags: &'static str,
    features: Features,
    /// Each class with the indices that it has.
    classes: &'static [(&'static str, &'static str)],
    /// The same name for all that overlap within one register, or `None` for a reserved one.
    register_of: fn(&str) -> Option<String>,
}

const X86: Cpu = Cpu {
    flags: "-mtriple=x86_64 -mcpu=skylake-avx512",
    features: Features::ALL,
    classes: &[
        ("gr64_abcd", "sub_8bit sub_8bit_hi sub_16bit"),
        ("gr32_abcd", "sub_8bit sub_8bit_hi sub_16bit"),
        ("gr16_abcd", "sub_8bit sub_8bit_hi"),
    ],
    register_of: |name| match name {
        "rsp" | "rip" | "ssp" | "mxcsr" => None,
        _ if name.contains("mm") => Some(name[1..].into()),
        _ if name.contains(char::is_numeric) => Some(name.trim_end_matches(['b', 'w', 'd']).into()),
        _ => Some(name.trim_start_matches(['r', 'e']).trim_end_matches(['x', 'l', 'h']).into()),
    },
};

const AARCH64: Cpu = Cpu {
    flags: "-mtriple=aarch64 -mattr=+sme2,+sve2",
    features: Features::ALL,
    classes: &[
        ("ddd", "dsub0 dsub1 dsub2"),
        ("qqqq", "qsub0 qsub1 qsub2 qsub3 qsub0_qsub1 qsub1_qsub2_qsub3"),
        ("zpr2strided", "zsub0 zsub1"),
        ("zpr4", "zsub0 zsub1 zsub2 zsub3 zsub2_zsub3"),
        ("ppr2", "psub0 psub1"),
        ("xseqpairsclass", "sube64 subo64"),
    ],
    register_of: |name| match name {
        "sp" | "fpcr" | "vg" => None,
        "fp" | "lr" => Some(if name == "fp" { "x29" } else { "x30" }.into()),
        _ => Some(format!("{}{}", if name.starts_with(['w', 'x']) { "x" } else { "v" }, &name[1..])),
    },
};

const RISCV: Cpu = Cpu {
    flags: "-mtriple=riscv64 -mattr=+m,+f,+d,+v",
    features: Features::PLAIN,
    classes: &[
        ("vrm4", "sub_vrm1_0 sub_vrm1_1 sub_vrm1_3 sub_vrm2_0 sub_vrm2_1"),
        ("vrm8", "sub_vrm1_5 sub_vrm2_0 sub_vrm2_3 sub_vrm4_0 sub_vrm4_1"),
        ("vrn3m2", "sub_vrm2_0 sub_vrm2_1 sub_vrm2_2 sub_vrm1_4"),
        ("gprpair", "sub_gpr_even sub_gpr_odd"),
    ],
    register_of: |name| match name {
        "x2" | "frm" | "vl" | "vtype" => None,
        _ => name.split('_').next().map(String::from),
    },
};

const ARM: Cpu = Cpu {
    flags: "-mtriple=armv7a-none-eabihf -mattr=+neon,+vfp4",
    features: Features::PLAIN,
    classes: &[
        ("qpr_vfp2", "ssub_0 ssub_1 ssub_3 dsub_0 dsub_1"),
        ("qqqqpr", "dsub_0 dsub_5 dsub_7 qsub_1 qsub_2 qqsub_0"),
        ("dtriplespc", "dsub_0 dsub_2 dsub_4"),
        ("gprpair", "gsub_0 gsub_1"),
    ],
    register_of: |name| match (name, name.strip_prefix('s').map(str::parse::<u32>)) {
        ("sp" | "fpscr" | "fpscr_rm", _) => None,
        (_, Some(Ok(number))) => Some(format!("d{}", number / 2)),
        _ => Some(name.into()),
    },
};

/// Each register gets all its lanes, and then random parts of it are read and written again.
fn partial_accesses(cpu: &Cpu, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut body = String::new();
    for (number, (class, _)) in cpu.classes.iter().enumerate() {
        body += &format!("%{number}:{class} = IMPLICIT_DEF\n");
    }
    for _ in 0..40 {
        let number = rng.usize(..cpu.classes.len());
        let index = rng.choice(cpu.classes[number].1.split(' ').collect::<Vec<_>>()).unwrap();
        body += &if rng.bool() {
            format!("%{number}.{index} = IMPLICIT_DEF\n")
        } else {
            format!("KILL %{number}.{index}\n")
        };
    }
    mir("llc", &body)
}

/// Gives how many registers have parts that live differently.
fn compare_lanes(cpu: &Cpu, input: &str) -> usize {
    let flags = format!("{} -enable-subreg-liveness -x=mir -passes=print<live-intervals>", cpu.flags);
    let oracle = llc_with(&flags, input);
    let scores = lanes::score_registers(&oracle.err, &[show_as_written(&oracle.out)], cpu.flags == X86.flags);
    for score in [&scores.split, &scores.whole] {
        assert!(score.misses.is_empty(), "{:?} with {}:\n{}", score.misses, cpu.flags, oracle.err);
    }
    scores.split.total
}

#[test]
fn lanes_are_those_of_live_intervals() {
    for cpu in [X86, AARCH64, RISCV, ARM] {
        let mut split_count = 0;
        for seed in 0..5 {
            split_count += compare_lanes(&cpu, &partial_accesses(&cpu, seed));
            let program = Program { seed, statements: 12, features: cpu.features }.text(Dialect::CPU);
            let flags = format!("{} -enable-subreg-liveness -stop-after=register-coalescer", cpu.flags);
            split_count += compare_lanes(&cpu, &readable_by_llc(&llc_with(&flags, &program).out));
        }
        assert!(split_count >= 10, "{split_count} with {}", cpu.flags);
    }
}

/// The registers that each block lists, by the block's number.
fn listed_live_ins(cpu: &Cpu, text: &str) -> BTreeMap<u64, BTreeSet<String>> {
    let mut listed = BTreeMap::new();
    for block in text.split("\n  bb.").skip(1) {
        let number = block.split(|symbol: char| !symbol.is_ascii_digit()).next().unwrap().parse().unwrap();
        let list = block.lines().find_map(|line| line.trim().strip_prefix("liveins: $")).unwrap_or_default();
        let names = list.split(", $").filter(|name| !name.is_empty()).flat_map(|name| name.split(':').next());
        listed.insert(number, names.filter_map(cpu.register_of).collect());
    }
    listed
}

fn live_registers(cpu: &Cpu, instruction: &Value) -> BTreeSet<String> {
    instruction["live"].as_object().unwrap().keys().filter_map(|name| (cpu.register_of)(&name[1..])).collect()
}

#[test]
fn what_is_live_after_a_block_is_what_its_successors_list() {
    for cpu in [X86, AARCH64, RISCV, ARM] {
        let mut compared = 0;
        for seed in 0..6 {
            let program = Program { seed, statements: 30, features: cpu.features }.text(Dialect::CPU);
            let allocated = llc_with(&format!("{} -stop-before=stack-slot-coloring", cpu.flags), &program).out;
            let listed = listed_live_ins(&cpu, &allocated);
            for block in show_as_written(&allocated)["blocks"].as_array().unwrap() {
                let Some(last) = block["instructions"].as_array().unwrap().last() else { continue };
                let successors = block["successors"].as_array().unwrap().iter().map(|own| own.as_u64().unwrap());
                let expected: BTreeSet<String> = successors.flat_map(|number| listed[&number].clone()).collect();
                assert_eq!(
                    live_registers(&cpu, last),
                    expected,
                    "bb.{} of seed {seed}, {}",
                    block["number"],
                    cpu.flags
                );
                compared += expected.len();
            }
        }
        assert!(compared > 100, "{compared} with {}", cpu.flags);
    }
}
