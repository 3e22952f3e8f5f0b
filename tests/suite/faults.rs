//! `mirdbg check` on files whose faults are known.

use crate::harness::*;
use crate::support::{LLC, kernel};

#[test]
fn each_fault_is_found_at_the_pass_that_made_it() {
    for file in files_in("tests/faults") {
        let guilty = read(&file).lines().find_map(|line| line.strip_prefix("# FIRST-BAD-PASS: ").map(String::from));
        let records = mirdbg(&["check", "--json", &file]).records();
        let first =
            records.iter().find(|record| record["severity"] != "note").map(|record| record["pass"].as_str().unwrap());
        let expected = file.ends_with(".bad.mir").then(|| guilty.as_deref().unwrap_or("input"));
        // The files describe llc 22. Another version may lack the bug, and must then get no finding at all.
        assert!(first == expected || LLC.major != 22 && guilty.is_some() && first.is_none(), "{file}: {first:?}");
    }
}

#[test]
fn the_spill_bug_is_one_finding_on_the_spill() {
    let records = mirdbg(&["check", "--json", SPILL]).ends(1).records();
    let [finding] = &records[..] else { panic!("{records:?}") };
    assert_eq!(
        ["pass", "rule", "severity", "source"].map(|field| finding[field].as_str().unwrap()),
        ["greedy", "inactive-threads", "error", "mirdbg"]
    );
    assert!(
        finding["block"] == 2
            && finding["text"].as_str().unwrap().starts_with("SI_SPILL_V32_SAVE")
            && finding["file"] == SPILL
    );
}

#[test]
fn a_fault_of_the_input_cites_the_files_own_line_and_register() {
    let folder = Folder::new();
    let body = "undef %40.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec\n%50:vgpr_32 = V_NOT_B32_e32 %40.sub1, implicit $exec";
    let file = folder.write("a.mir", mir("llc -mtriple=amdgcn -run-pass=none %s", body));
    mirdbg(&["check", &file]).ends(1).says("a.mir:8: error:").says("%0 is %40").says("Already in the input");
}

#[test]
fn llcs_verdicts_stand_at_their_pass_and_instruction() {
    let verifier =
        mirdbg(&["check", "--json", "--rule", "llc-verifier", "tests/faults/stale-kill.bad.mir"]).ends(1).records();
    assert!(
        verifier[0]["source"] == "llc"
            && verifier[0]["stage"] == 0
            && verifier[0]["text"].as_str().unwrap().starts_with("V_CMPX")
    );
    assert_eq!(
        mirdbg(&["check", "--json", "tests/faults/out-of-registers.bad.mir"]).ends(1).column("pass")[0],
        "greedy"
    );
    let folder = Folder::new();
    let unselectable = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s\ndeclare i32 @llvm.r600.read.tgid.x()\ndefine i32 @f() {\n%a = call i32 @llvm.r600.read.tgid.x()\nret i32 %a\n}\n";
    let crash = mirdbg(&["check", "--json", &folder.write("a.ll", unselectable)]).ends(1).says("Cannot select");
    assert_eq!([crash.column("rule"), crash.column("pass")], [["llc-crash"], ["amdgpu-isel"]]);
}

#[test]
fn the_status_follows_the_rules_that_are_on() {
    let warned = "tests/faults/temporal-divergence.bad.mir";
    mirdbg(&["check", warned]).ends(0).says("warning");
    mirdbg(&["check", "--strict", warned]).ends(1);
    mirdbg(&["check", "--no-rule", "inactive-threads", SPILL]).ends(0);
    mirdbg(&["check", "--rule", "inactive-threads", "tests/faults/out-of-registers.bad.mir"]).ends(0);
    mirdbg(&["check", SPILL, "no-such.mir"]).ends(2).says("inactive-threads").says("no-such.mir");
    let files = mirdbg(&["check", "--json", "tests/faults"]).ends(1).column("file");
    assert!(files.len() > 15 && files.is_sorted());
}

#[test]
fn correct_code_gets_no_error() {
    let folder = Folder::new();
    let modes: [&[&str]; 4] = [&["-mcpu=gfx900"], &["-mcpu=gfx1100"], &["-O0"], &["-mcpu=gfx1030", "-global-isel"]];
    for (seed, mode) in (0..8).zip(modes.iter().cycle()) {
        let file = folder.write("k.ll", kernel::module(seed, 3, 16));
        mirdbg(&[&["check", &file, "--"], *mode].concat()).ends(0).says("3 functions checked: 0 errors");
    }
    mirdbg(&["check", "--strict", &folder.write("k.ll", kernel::straight_line(1, 200))]).ends(0);
    for sample in files_in("samples").into_iter().filter(|sample| sample != SPILL) {
        mirdbg(&["check", "--strict", &sample]).ends(0);
    }
}
