//! `mirdbg simulate` against `lli`: every stage of a seeded program must return what its IR returns on this machine.

use serde_json::Value;

use crate::harness::*;
use crate::measures::machines::{self, Setup, low_words};

/// The setups take turns with the seeds.
fn compare_with_lli(seeds: std::ops::Range<u64>, setups: &[Setup]) {
    let mut compared_to_the_end = 0;
    for (seed, setup) in seeds.clone().zip(setups.iter().cycle()) {
        compared_to_the_end += usize::from(compare_program(seed, setup));
    }
    assert!(2 * compared_to_the_end > seeds.count(), "llc miscompiles most of the programs");
}

/// False if llc's own fault with scalar PHIs, which has a test below, ends the comparison early.
fn compare_program(seed: u64, setup: &Setup) -> bool {
    let Setup { machine, flags } = setup;
    let program = machine.program(seed);
    let expected = Value::from(machine.results_of_lli(&program));
    let ran = setup.run(&["simulate", "--json"], &program);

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
            setup.run(&["show", "-p", "regbankselect"], &program).ends(0).says(":sgpr(s32) = G_PHI");
            return false;
        }
        assert_eq!(stage["end"], "returned", "{place}: {}", stage["reason"]);
        assert_eq!(low_words(&stage["results"][machine.result_register]), expected, "{place}: {}", stage["reason"]);
        assert_ne!(stage["verdict"], "differs", "{place}: {}", stage["reason"]);
    }
    ran.ends(0);
    true
}

#[test]
fn wave64_code_returns_what_lli_returns() {
    compare_with_lli(0..6, machines::WAVE64_SETUPS);
}

#[test]
fn wave32_code_returns_what_lli_returns() {
    compare_with_lli(6..12, machines::WAVE32_SETUPS);
}

#[test]
fn unoptimised_code_returns_what_lli_returns() {
    compare_with_lli(12..15, machines::UNOPTIMISED_SETUPS);
}

#[test]
fn code_from_global_isel_returns_what_lli_returns() {
    compare_with_lli(15..24, machines::GLOBAL_ISEL_SETUPS);
}

#[test]
fn x86_code_returns_what_lli_returns() {
    compare_with_lli(24..32, machines::X86_SETUPS);
}

#[test]
fn aarch64_code_returns_what_lli_returns() {
    compare_with_lli(32..41, machines::AARCH64_SETUPS);
}

#[test]
fn riscv_code_returns_what_lli_returns() {
    compare_with_lli(41..50, machines::RISCV_SETUPS);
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

/// Each of these needs something that the combiner knows: a bound on the thread's number, all 128 bits of a pointer, or
/// that a reciprocal keeps the sign.
#[test]
fn what_a_combiner_rightly_knows_is_no_difference() {
    let source = "
define amdgpu_kernel void @narrow(ptr addrspace(1) %out) !reqd_work_group_size !7 {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %thread, 15
  store i32 %low, ptr addrspace(1) %out
  ret void
}
define ptr addrspace(8) @wide(ptr addrspace(8) %resource) {
  ret ptr addrspace(8) %resource
}
define half @negated(half %x) {
  %reciprocal = call half @llvm.amdgcn.rcp.f16(half %x)
  %negated = fneg half %reciprocal
  ret half %negated
}
!7 = !{i32 16, i32 4, i32 1}";
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    let flags = ["--", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-global-isel"];
    assert_eq!(mirdbg(&[&["check", "--json", &file], &flags[..]].concat()).ends(0).out, "");
    let stages =
        mirdbg(&[&["simulate", "--json", &file, "-f", "narrow", "--arg", "0=0x1000"], &flags[..]].concat()).records();
    assert_eq!(stages.last().unwrap()["stores"].as_array().unwrap().len(), 16);
}
