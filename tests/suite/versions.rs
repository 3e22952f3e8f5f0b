//! Each LLVM version prints its dumps in its own way.

use crate::harness::*;
use crate::support::{LLC, Llc};

/// Each version with each other, both ways round.
fn pairs_of_versions() -> Vec<(Llc, Llc)> {
    let versions = all_versions();
    let mut pairs = Vec::new();
    for this in &versions {
        for other in &versions {
            if this.major != other.major {
                pairs.push((this.clone(), other.clone()));
            }
        }
    }
    pairs
}

fn compare(this: &Llc, other: &Llc, args: &[&str]) -> Ran {
    mirdbg(&[&["compare", "--llc", &this.path, "--other-llc", &other.path], args].concat())
}

#[test]
fn every_sample_runs_to_assembly_with_known_masks() {
    for llc in all_versions() {
        for sample in files_in("samples") {
            // An older llc cannot read the IR that the main one's clang writes.
            let is_source = !sample.ends_with(".mir") && !sample.ends_with(".ll");
            if is_source && llc.major != LLC.major {
                continue;
            }
            let case = format!("llc {} on {sample}", llc.major);
            let stages = mirdbg(&["show", "--json", "--full", "--llc", &llc.path, &sample]).ends(0).records();
            assert_eq!(stages.last().unwrap()["pass"], "asm", "{case}");
            let mir_stages: Vec<_> = stages.iter().filter(|stage| stage["form"] == "mir").collect();
            assert!(mir_stages.len() >= 3, "{case}");
            for stage in mir_stages {
                assert!(!instructions(stage).is_empty(), "{case}");
                for instruction in instructions(stage) {
                    assert!(instruction["opcode"].is_string(), "{case}: {instruction}");
                    assert!(instruction["pressure"].is_object(), "{case}: {instruction}");
                    assert_ne!(instruction["exec"]["kind"], "unknown", "{case}: {instruction}");
                }
            }
        }
    }
}

#[test]
fn every_version_shows_the_spill_bug_at_greedy() {
    for llc in all_versions() {
        let finding = mirdbg(&["check", "--json", "--llc", &llc.path, SPILL]).ends(1).only_record();
        assert_eq!(finding["rule"], "inactive-threads", "llc {}", llc.major);
        assert_eq!(finding["pass"], "greedy", "llc {}", llc.major);
    }
}

#[test]
fn every_version_finds_its_file_check() {
    for llc in all_versions() {
        mirdbg(&["runs", "--llc", &llc.path, "samples/reg-sequence.mir"]).ends(0).says("FileCheck passes");
    }
}

#[test]
fn two_versions_part_at_the_pass_that_changed() {
    let file = "tests/faults/peephole-drops-scc.bad.mir";
    let keeps_the_and =
        |llc: &Llc| mirdbg(&["show", "-p", "last", "--llc", &llc.path, file]).ends(0).out.contains("S_AND_B64");
    let mut partings = 0;
    for (this, other) in pairs_of_versions() {
        if keeps_the_and(&this) == keeps_the_and(&other) {
            compare(&this, &other, &[file]).ends(0).says("no difference");
        } else {
            assert_eq!(compare(&this, &other, &["--json", file]).ends(1).column("pass"), ["si-pre-emit-peephole"]);
            partings += 1;
        }
    }
    if partings == 0 {
        not_tested("no two versions of llc differ in si-pre-emit-peephole, as 14 and any later one do");
    }
}

#[test]
fn two_versions_part_at_a_pass_that_only_one_runs() {
    let args = ["--json", "samples/reg-sequence.mir", "--other-args=-run-pass=si-load-store-opt"];
    for (this, other) in pairs_of_versions() {
        assert_eq!(compare(&this, &other, &args).ends(1).column("pass"), ["dead-mi-elimination"]);
    }
}

/// Their pipelines differ in the names of passes, and in how often the register allocator runs.
#[test]
fn versions_that_give_the_same_code_do_not_part() {
    for (this, other) in pairs_of_versions() {
        compare(&this, &other, &["samples/divergent-loop.mir"]).ends(0).says("no difference");
    }
}

#[test]
fn a_refusal_hints_at_an_llc_that_accepts_the_file() {
    const FIRST_WITH_FAKE_USES: u32 = 20;
    let folder = Folder::new();
    let text = mir("llc -mtriple=amdgcn -run-pass=none %s", "S_ENDPGM 0");
    let file = folder.write("a.mir", text.replace("tracksReg", "hasFakeUses: false\ntracksReg"));
    let (accepting, refusing): (Vec<Llc>, Vec<Llc>) =
        all_versions().into_iter().partition(|llc| llc.major >= FIRST_WITH_FAKE_USES);
    if accepting.is_empty() || refusing.is_empty() {
        not_tested(&format!("the hint needs an llc older than {FIRST_WITH_FAKE_USES}, and one that is not"));
        return;
    }
    for llc in accepting {
        mirdbg(&["passes", "--llc", &llc.path, &file]).ends(0);
    }
    for llc in refusing {
        mirdbg(&["passes", "--llc", &llc.path, &file]).ends(1).says("accepts this file: try --llc");
    }
}
