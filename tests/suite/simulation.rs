//! `mirdbg simulate` against `lli`: every stage of a seeded program must return what its IR returns on this machine.

use serde_json::Value;

use crate::harness::*;
use crate::support::lli;
use crate::support::program::{Dialect, Features, Program};

const STATEMENTS: usize = 16;

/// All that differs from one target to another.
#[derive(Clone, Copy)]
struct Machine {
    triple: &'static str,
    dialect: Dialect,
    features: Features,
    argument_registers: [&'static str; 3],
    result_register: &'static str,
    threads: usize,
    /// Fewer changed stages than this mean that llc stopped early.
    fewest_stages: usize,
}

const WAVE64: Machine = Machine {
    triple: "amdgcn-amd-amdhsa",
    dialect: Dialect::AMDGPU,
    features: Features::ALL,
    argument_registers: ["vgpr0", "vgpr1", "vgpr2"],
    result_register: "$vgpr0",
    threads: 64,
    fewest_stages: 8,
};
const WAVE32: Machine = Machine { threads: 32, ..WAVE64 };

const X86: Machine = Machine {
    triple: "x86_64",
    dialect: Dialect::CPU,
    features: Features { doubles: true, ..Features::PLAIN },
    argument_registers: ["edi", "esi", "edx"],
    result_register: "$eax",
    threads: 1,
    fewest_stages: 6,
};
const AARCH64: Machine = Machine {
    triple: "aarch64",
    features: Features { vectors: false, ..Features::ALL },
    argument_registers: ["w0", "w1", "w2"],
    result_register: "$w0",
    ..X86
};
const RV64: Machine =
    Machine { triple: "riscv64", argument_registers: ["a0", "a1", "a2"], result_register: "$x10", ..AARCH64 };
const RV32: Machine = Machine { triple: "riscv32", features: Features::PLAIN, ..RV64 };

/// The machines and llc's flags take turns with the seeds.
fn compare_with_lli(seeds: std::ops::Range<u64>, rotation: &[(Machine, &str)]) {
    let mut compared_to_the_end = 0;
    for (seed, &(machine, flags)) in seeds.clone().zip(rotation.iter().cycle()) {
        let program = Program { seed, statements: STATEMENTS, features: machine.features };
        compared_to_the_end += usize::from(compare_program(&program, machine, flags));
    }
    assert!(2 * compared_to_the_end > seeds.count(), "llc miscompiles most of the programs");
}

/// False if llc's own fault with scalar PHIs, which has a test below, ends the comparison early.
fn compare_program(program: &Program, machine: Machine, flags: &str) -> bool {
    let threads = program.arguments(machine.threads);
    let expected = Value::from(lli::results(program, &threads));

    let folder = Folder::new();
    let mut args = vec!["simulate".into(), "--json".into(), folder.write("f.ll", program.text(machine.dialect))];
    for (position, register) in machine.argument_registers.iter().enumerate() {
        let values: Vec<String> = threads.iter().map(|arguments| arguments[position].to_string()).collect();
        args.push(format!("--set={register}={}", values.join(",")));
    }
    args.extend(["--".into(), format!("-mtriple={}", machine.triple)]);
    args.extend(flags.split(' ').map(String::from));
    let ran = mirdbg(&args.iter().map(String::as_str).collect::<Vec<_>>());

    let stages = ran.records();
    assert!(
        stages.len() >= machine.fewest_stages,
        "{program:?} with {flags} has {} stages:\n{}",
        stages.len(),
        ran.err
    );
    for stage in &stages {
        let place = format!("{program:?} with {flags}, after {}#{}", text_field(stage, "pass"), stage["occurrence"]);
        if stage["pass"] == "regbankselect" && stage["verdict"] == "differs" {
            let mut show = vec!["show", "-p", "regbankselect"];
            show.extend(args[2..].iter().map(String::as_str));
            mirdbg(&show).ends(0).says(":sgpr(s32) = G_PHI");
            return false;
        }
        assert_eq!(stage["end"], "returned", "{place}: {}", stage["reason"]);
        assert_eq!(low_words(&stage["results"][machine.result_register]), expected, "{place}: {}", stage["reason"]);
        assert_ne!(stage["verdict"], "differs", "{place}: {}", stage["reason"]);
    }
    ran.ends(0);
    true
}

/// A 64-bit register holds the result in its low half. A null stays, and so fails the comparison.
fn low_words(results: &Value) -> Value {
    let Some(results) = results.as_array() else { return Value::Null };
    results.iter().map(|result| result.as_u64().map(|number| number as u32)).collect()
}

#[test]
fn wave64_code_returns_what_lli_returns() {
    let rotation = [
        (WAVE64, "-mcpu=gfx803"),
        (WAVE64, "-mcpu=gfx900"),
        (WAVE64, "-mcpu=gfx90a"),
        (WAVE64, "-mcpu=gfx942"),
        (WAVE64, "-mcpu=gfx1030 -mattr=+wavefrontsize64"),
        (WAVE64, "-mcpu=gfx1100 -mattr=+wavefrontsize64"),
    ];
    compare_with_lli(0..6, &rotation);
}

#[test]
fn wave32_code_returns_what_lli_returns() {
    let rotation = [(WAVE32, "-mcpu=gfx1030"), (WAVE32, "-mcpu=gfx1100"), (WAVE32, "-mcpu=gfx1200")];
    compare_with_lli(6..12, &rotation);
}

#[test]
fn unoptimised_code_returns_what_lli_returns() {
    let rotation = [(WAVE64, "-mcpu=gfx900 -O0"), (WAVE32, "-mcpu=gfx1100 -O0"), (WAVE64, "-mcpu=gfx90a -O0")];
    compare_with_lli(12..15, &rotation);
}

#[test]
fn code_from_global_isel_returns_what_lli_returns() {
    // In llc 19, GlobalISel uses an approximate reciprocal for some divisions by a constant too.
    let features = Features { division: false, ..Features::ALL };
    let rotation = [
        (Machine { features, ..WAVE64 }, "-mcpu=gfx900 -global-isel"),
        (Machine { features, ..WAVE32 }, "-mcpu=gfx1030 -global-isel"),
        (Machine { features, ..WAVE32 }, "-mcpu=gfx1200 -global-isel"),
    ];
    compare_with_lli(15..24, &rotation);
}

#[test]
fn x86_code_returns_what_lli_returns() {
    let rotation =
        [(X86, "-O2"), (X86, "-O0"), (X86, "-mcpu=haswell -relocation-model=pic"), (X86, "-stress-regalloc=4")];
    compare_with_lli(24..32, &rotation);
}

#[test]
fn aarch64_code_returns_what_lli_returns() {
    compare_with_lli(32..41, &[(AARCH64, "-O2"), (AARCH64, "-O0"), (AARCH64, "-global-isel")]);
}

#[test]
fn riscv_code_returns_what_lli_returns() {
    let rotation = [(RV64, "-mattr=+m,+d"), (RV32, "-mattr=+m,+f,+zbb"), (RV64, "-mattr=+m,+d,+zba,+zbb,+zbs -O0")];
    compare_with_lli(41..50, &rotation);
}

/// GlobalISel gives a PHI a scalar register if all its inputs have one, even where the threads come by different paths.
#[test]
fn a_scalar_phi_after_a_divergent_branch_is_found_and_its_command_repeats_it() {
    let source = "define i32 @f(i32 %a) {
entry:
  %odd = trunc i32 %a to i1
  br i1 %odd, label %other, label %join
other:
  br label %join
join:
  %picked = phi i32 [ 3, %entry ], [ 8, %other ]
  ret i32 %picked
}";
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    let flags = ["--", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-global-isel", "-O0"];
    let findings = mirdbg(&[&["check", "--json", &file], &flags[..]].concat()).ends(1).records();
    assert_eq!(findings.len(), 1);
    assert_eq!(
        (text_field(&findings[0], "rule"), text_field(&findings[0], "pass")),
        ("changed-behaviour", "regbankselect")
    );

    let command: Vec<&str> = text_field(&findings[0]["witness"], "command").split(' ').skip(1).collect();
    mirdbg(&command).ends(1).says("is 3 before regbankselect and 8 after it");
}

#[test]
fn results_and_stores_follow_from_the_given_inputs() {
    let source = "define i32 @f(ptr addrspace(1) %p) {
  %old = load i32, ptr addrspace(1) %p
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %p
  ret i32 %old
}";
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    let inputs = ["--set", "v[0:1]=0x1000,0x1004", "--set", "exec=3", "--memory", "0x1000=7,0x20"];
    let flags = ["--", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"];
    let stages = mirdbg(&[&["simulate", "--json", &file], &inputs[..], &flags].concat()).ends(0).records();
    let last = stages.last().unwrap();
    assert_eq!((&stages[0]["verdict"], text_field(last, "verdict")), (&Value::Null, "same"));
    assert_eq!(last["results"]["$vgpr0"].as_array().unwrap()[..3], [7.into(), 32.into(), Value::Null]);
    assert_eq!(
        last["stores"][1],
        serde_json::json!({"memory": "global", "address": 0x1004, "value": 33, "threads": [1]})
    );
    mirdbg(&[&["simulate", "--set", "rax=1", &file], &flags[..]].concat()).ends(2).says("no register `rax`");
}

const KERNEL: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %byte, <2 x float> %pair) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %thread
  %second = extractelement <2 x float> %pair, i32 1
  %whole = fptoui float %second to i32
  %wide = zext i8 %byte to i32
  %sum = add i32 %whole, %wide
  store i32 %sum, ptr addrspace(1) %own
  ret void
}";

#[test]
fn a_kernel_gets_its_arguments_and_each_thread_its_number() {
    let folder = Folder::new();
    let file = folder.write("k.ll", KERNEL);
    let inputs = ["simulate", "--json", &file, "--arg", "0=0x1000", "--arg", "1=200", "--arg", "2=0.5,7.0", "--"];
    for flags in [
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
        "-mtriple=amdgcn -mcpu=gfx1100",
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0",
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel",
    ] {
        let stages = mirdbg(&[&inputs[..], &flags.split(' ').collect::<Vec<_>>()].concat()).ends(0).records();
        let expected = serde_json::json!({"memory": "global", "address": 0x100c, "value": 207, "threads": [3]});
        assert_eq!(stages.last().unwrap()["stores"][3], expected, "{flags}");
    }
}

#[test]
fn an_argument_that_does_not_fit_is_refused() {
    let folder = Folder::new();
    let file = folder.write("k.ll", KERNEL);
    let with = |argument| mirdbg(&["simulate", &file, "--arg", argument, "--", "-mtriple=amdgcn", "-mcpu=gfx900"]);
    with("3=1").ends(2).says("@k has no argument 3: it has 3");
    with("1=256").ends(2).says("argument 1 of @k takes numbers of 8 bits");
    with("2=1,2,3").ends(2).says("has 8 bytes, and the values take 12");
}
