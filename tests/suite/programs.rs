//! The seeded programs themselves. What is compared with them proves little unless they are valid and varied.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::support::program::{Dialect, Features, Program};
use crate::support::{LLC, lli};

#[test]
fn llc_compiles_them_for_each_target_without_a_library() {
    let targets = [
        ("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900", Dialect::AMDGPU, Features::ALL),
        ("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel", Dialect::AMDGPU, Features::ALL),
        ("-mtriple=x86_64", Dialect::CPU, Features::PLAIN),
        ("-mtriple=aarch64", Dialect::CPU, Features::ALL),
        ("-mtriple=riscv64 -mattr=+m,+f", Dialect::CPU, Features::PLAIN),
    ];
    for (seed, &(flags, dialect, features)) in (0..15).zip(targets.iter().cycle()) {
        let program = Program { seed, statements: 30, features };
        let mut args: Vec<&str> = flags.split(' ').collect();
        args.extend(["-verify-machineinstrs", "-stop-after=prologepilog", "-o", "-"]);
        let mir = run(&LLC.path, &args, &[], program.text(dialect).as_bytes()).ends(0).out;
        assert!(mir.contains("hasCalls:        false"), "{program:?} makes a call with {flags}");
    }
}

#[test]
fn each_thread_has_a_result_of_its_own() {
    for seed in 0..6 {
        let program = Program { seed, statements: 30, features: Features::ALL };
        let threads = program.arguments(32);
        let distinct_arguments: BTreeSet<_> = threads.iter().collect();
        let distinct_results: BTreeSet<u32> = lli::results(&program, &threads).into_iter().collect();
        assert_eq!(distinct_results.len(), distinct_arguments.len(), "{program:?}");
    }
}

#[test]
fn together_they_hold_each_kind_of_code() {
    let mut text = String::new();
    for seed in 0..10 {
        text += &Program { seed, statements: 30, features: Features::ALL }.text(Dialect::CPU);
    }
    let kinds =
        ["\nelse", "\nloop", "\nrest", "select", "shufflevector", "fptosi", "fpext", "load volatile", "store i8"];
    for kind in kinds {
        assert!(text.contains(kind), "{kind}");
    }
}
