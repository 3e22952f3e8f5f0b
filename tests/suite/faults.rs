//! `mirdbg check` on files whose faults are known.
//!
//! A `.good.mir` file in `tests/faults` must get no finding. A `.bad.mir` file lists its errors and warnings in order:
//!
//! ```text
//! # FINDING: SEVERITY RULE at PASS on PART OF THE INSTRUCTION
//! ```

use serde_json::Value;

use crate::harness::*;
use crate::support::{LLC, kernel};

/// The versions of llc that are known to have each bug that a `.bad.mir` file shows.
const VERSIONS_WITH_THE_BUGS: [u32; 2] = [19, 22];

struct Expected<'a> {
    /// `SEVERITY RULE at PASS`
    headline: &'a str,
    /// `None` for a finding that names no instruction.
    instruction: Option<&'a str>,
}

fn expected_findings(file_text: &str) -> Vec<Expected<'_>> {
    let mut expected = Vec::new();
    for line in file_text.lines() {
        let Some(finding) = line.strip_prefix("# FINDING: ") else { continue };
        expected.push(match finding.split_once(" on ") {
            Some((headline, instruction)) => Expected { headline, instruction: Some(instruction) },
            None => Expected { headline: finding, instruction: None },
        });
    }
    expected
}

fn headline(finding: &Value) -> String {
    format!("{} {} at {}", text_field(finding, "severity"), text_field(finding, "rule"), text_field(finding, "pass"))
}

fn check_bad_file(file: &str) {
    let text = read(file);
    let expected = expected_findings(&text);
    assert!(!expected.is_empty(), "{file} has no FINDING line");
    let ran = mirdbg(&["check", "--json", file]);

    let needs_a_bug_of_llc = !expected[0].headline.ends_with(" at input");
    if needs_a_bug_of_llc && !VERSIONS_WITH_THE_BUGS.contains(&LLC.major) && ran.status == 0 && ran.out.is_empty() {
        not_tested(&format!("{file} gets no finding with llc {}, which may not have its bug", LLC.major));
        return;
    }

    let mut findings = ran.records();
    findings.retain(|finding| finding["severity"] != "note");
    let headlines: Vec<String> = findings.iter().map(headline).collect();
    let expected_headlines: Vec<&str> = expected.iter().map(|expected| expected.headline).collect();
    assert_eq!(headlines, expected_headlines, "{file}\n{}", ran.err);
    for (finding, expected) in findings.iter().zip(&expected) {
        if let Some(instruction) = expected.instruction {
            assert!(text_field(finding, "text").contains(instruction), "{file}: {finding}");
        }
    }
    let has_error = findings.iter().any(|finding| finding["severity"] == "error");
    assert_eq!(ran.status, i32::from(has_error), "{file}\n{}", ran.err);
}

fn check_good_file(file: &str) {
    // The total shows that a function was checked, which no JSON at all would not.
    let ran = mirdbg(&["check", "--strict", file]);
    assert_eq!(ran.out, "1 function checked: 0 errors, 0 warnings, 0 notes\n", "{file}\n{}", ran.err);
    assert_eq!(ran.status, 0, "{file}\n{}", ran.err);
}

#[test]
fn each_fault_is_found_by_its_rule_at_the_pass_that_made_it() {
    for file in files_in("tests/faults") {
        if file.ends_with(".good.mir") {
            check_good_file(&file);
        } else {
            check_bad_file(&file);
        }
    }
}

#[test]
fn the_spill_bug_is_one_finding_on_the_spill() {
    let finding = mirdbg(&["check", "--json", SPILL]).ends(1).only_record();
    assert_eq!(headline(&finding), "error inactive-threads at greedy");
    assert_eq!(finding["source"], "mirdbg");
    assert_eq!(finding["file"], SPILL);
    assert_eq!(finding["block"], 2);
    assert!(text_field(&finding, "text").starts_with("SI_SPILL_V32_SAVE"), "{finding}");
}

#[test]
fn a_fault_of_the_input_cites_the_files_own_line_and_register() {
    let folder = Folder::new();
    let body = "undef %40.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec\n%50:vgpr_32 = V_NOT_B32_e32 %40.sub1, implicit $exec";
    let file = folder.write("a.mir", mir("llc -mtriple=amdgcn -run-pass=none %s", body));
    mirdbg(&["check", &file]).ends(1).says("a.mir:8: error:").says("%0 is %40").says("Already in the input");
}

#[test]
fn the_verifiers_verdict_stands_on_its_instruction() {
    let file = "tests/faults/stale-kill.bad.mir";
    let finding = mirdbg(&["check", "--json", "--rule", "llc-verifier", file]).ends(1).only_record();
    assert_eq!(finding["source"], "llc");
    assert_eq!(finding["stage"], 0);
    assert!(text_field(&finding, "text").starts_with("V_CMPX"), "{finding}");
}

#[test]
fn a_crash_stands_at_the_pass_that_was_running() {
    let folder = Folder::new();
    let unselectable = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
declare i32 @llvm.r600.read.tgid.x()
define i32 @f() {
  %a = call i32 @llvm.r600.read.tgid.x()
  ret i32 %a
}
";
    let ran = mirdbg(&["check", "--json", &folder.write("a.ll", unselectable)]).ends(1).says("Cannot select");
    assert_eq!(headline(&ran.only_record()), "error llc-crash at amdgpu-isel");
}

#[test]
fn the_status_follows_the_rules_that_are_on() {
    let warned = "tests/faults/temporal-divergence.bad.mir";
    mirdbg(&["check", warned]).ends(0).says("0 errors, 1 warning,");
    mirdbg(&["check", "--strict", warned]).ends(1);
    mirdbg(&["check", "--no-rule", "inactive-threads", SPILL]).ends(0);
    mirdbg(&["check", "--rule", "inactive-threads", "tests/faults/out-of-registers.bad.mir"]).ends(0);
    mirdbg(&["check", SPILL, "no-such.mir"]).ends(2).says("inactive-threads").says("no-such.mir");
}

#[test]
fn a_folder_is_reported_in_order() {
    let mut files = mirdbg(&["check", "--json", "tests/faults"]).ends(1).column("file");
    files.dedup();
    assert!(files.len() > 10, "{files:?}");
    assert!(files.is_sorted(), "{files:?}");
}

/// At `-O0`, the loop reloads the vector for all threads that are left, and stores it for those with one index.
#[test]
fn a_spilled_waterfall_loop_gets_no_finding() {
    let source = "define <4 x i32> @f(<4 x i32> %vector, i32 %value, i32 %index) {
      %result = insertelement <4 x i32> %vector, i32 %value, i32 %index
      ret <4 x i32> %result
    }";
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    for processor in ["-mcpu=gfx900", "-mcpu=gfx1030"] {
        let flags = ["--", "-mtriple=amdgcn-amd-amdhsa", processor, "-O0"];
        assert!(mirdbg(&[&["show", &file, "-p", "last"], &flags[..]].concat()).ends(0).out.contains("readfirstlane"));
        assert_eq!(mirdbg(&[&["check", "--json", &file], &flags[..]].concat()).ends(0).out, "");
    }
}

#[test]
fn correct_code_gets_no_error() {
    let folder = Folder::new();
    let modes: [&[&str]; 4] = [&["-mcpu=gfx900"], &["-mcpu=gfx1100"], &["-O0"], &["-mcpu=gfx1030", "-global-isel"]];
    for (seed, mode) in (0..8).zip(modes.iter().cycle()) {
        let file = folder.write("k.ll", kernel::module(seed, 3, 16));
        mirdbg(&[&["check", &file, "--"], *mode].concat()).ends(0).says("3 functions checked: 0 errors");
    }
    let straight_line = folder.write("k.ll", kernel::straight_line(1, 200));
    mirdbg(&["check", "--strict", &straight_line]).ends(0).says("1 function checked");
    for sample in files_in("samples") {
        if sample != SPILL && sample != "samples/wrong-fold.mir" {
            let ran = mirdbg(&["check", "--strict", &sample]).ends(0);
            assert!(!ran.out.starts_with("0 functions"), "{sample}");
        }
    }
}
