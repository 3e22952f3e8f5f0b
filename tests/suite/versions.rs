//! Each LLVM version prints its dumps in its own way.

use crate::harness::*;

#[test]
fn every_sample_runs_to_assembly_with_known_masks() {
    for llc in all_versions() {
        for sample in files_in("samples") {
            let records = mirdbg(&["show", "--json", "--full", "--llc", &llc.path, &sample]).ends(0).records();
            assert!(records.len() > 3 && records[records.len() - 1]["pass"] == "asm", "llc {} on {sample}", llc.major);
            for row in records.iter().filter(|stage| stage["form"] == "mir").flat_map(instructions) {
                assert!(
                    !row["opcode"].is_null() && row["exec"]["kind"] != "unknown",
                    "llc {} on {sample}: {row}",
                    llc.major
                );
            }
        }
    }
}

#[test]
fn every_version_shows_the_spill_bug_at_greedy() {
    for llc in all_versions() {
        assert_eq!(
            mirdbg(&["check", "--json", "--llc", &llc.path, SPILL]).ends(1).column("pass"),
            ["greedy"],
            "llc {}",
            llc.major
        );
        mirdbg(&["runs", "--llc", &llc.path, "samples/reg-sequence.mir"]).ends(0).says("FileCheck passes");
    }
}

#[test]
fn two_versions_part_at_the_pass_that_changed() {
    let (file, versions) = ("tests/faults/peephole-drops-scc.bad.mir", all_versions());
    let keeps_the_and = |llc: &str| mirdbg(&["show", "-p", "last", "--llc", llc, file]).out.contains("S_AND_B64");
    for (this, other) in versions.iter().zip(versions.iter().rev()) {
        let expected =
            if keeps_the_and(&this.path) == keeps_the_and(&other.path) { &[][..] } else { &["si-pre-emit-peephole"] };
        assert_eq!(
            mirdbg(&["compare", "--json", file, "--llc", &this.path, "--other-llc", &other.path]).column("pass"),
            expected
        );
    }
}

#[test]
fn versions_that_give_the_same_code_do_not_part_at_an_allocator() {
    let versions = all_versions();
    for (this, other) in versions.iter().zip(versions.iter().rev()) {
        let parting = mirdbg(&[
            "compare",
            "--json",
            "samples/divergent-loop.mir",
            "--llc",
            &this.path,
            "--other-llc",
            &other.path,
        ])
        .column("pass");
        assert!(
            parting.iter().all(|pass| !["machine-scheduler", "virtregrewriter", "input"].contains(&pass.as_str())),
            "{parting:?}"
        );
    }
}

#[test]
fn a_refusal_hints_at_an_llc_that_accepts_the_file() {
    let folder = Folder::new();
    let file = folder.write(
        "a.mir",
        mir("llc -mtriple=amdgcn -run-pass=none %s", "S_ENDPGM 0")
            .replace("tracksReg", "hasFakeUses: false\ntracksReg"),
    );
    let versions = all_versions();
    for llc in &versions {
        let ran = mirdbg(&["passes", "--llc", &llc.path, &file]).ends(i32::from(llc.major < 20));
        assert!(
            llc.major >= 20
                || versions.iter().all(|other| other.major < 20)
                || ran.err.contains("accepts this file: try --llc"),
            "{}",
            ran.err
        );
    }
}
