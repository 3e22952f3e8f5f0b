//! Opening a stranger's file is safe, and limits are kept.

use std::path::Path;

use crate::harness::*;
use crate::support::LLC;

/// A test whose RUN line ends in `rest`.
fn test_with(folder: &Folder, rest: &str) -> String {
    folder.write("a.mir", mir(&format!("llc -mtriple=amdgcn -run-pass=none %s {rest}"), "S_ENDPGM 0"))
}

#[test]
fn a_run_line_writes_no_file() {
    let folder = Folder::new();
    let target = folder.path("written");
    let response_file = folder.write("flags", format!("-pass-remarks-output={target}"));
    for flags in [
        format!("-o {target}"),
        format!("-pass-remarks-output={target}"),
        format!("-stats -info-output-file {target}"),
        format!("-load={target}.so"),
        format!("@{response_file}"),
        format!("-o - > {target}"),
    ] {
        let file = test_with(&folder, &flags);
        mirdbg(&["passes", &file]).ends(0).says("note: RUN line:");
        mirdbg(&["runs", &file]).ends(0);
        assert!(!Path::new(&target).exists(), "{flags}");
    }
}

#[test]
fn a_run_line_starts_no_program() {
    let folder = Folder::new();
    let target = folder.path("written");
    for rest in [
        format!("; touch {target}"),
        format!("$(touch {target})"),
        format!("`touch {target}`"),
        format!("| tee {target}"),
    ] {
        let file = test_with(&folder, &rest);
        assert_eq!(mirdbg(&["passes", "--json", &file]).ends(0).column("pass")[0], "input");
        mirdbg(&["runs", &file]).ends(0).says("RUN 1");
        assert!(!Path::new(&target).exists(), "{rest}");
    }
}

#[test]
fn the_users_own_flags_are_not_guarded() {
    let folder = Folder::new();
    let target = folder.path("written");
    mirdbg(&["passes", SPILL, "--", &format!("-pass-remarks-output={target}")]).ends(0);
    assert!(Path::new(&target).exists());
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    let sets_the_title = "\x1b]0;a-title\x07";
    let run_line = format!("llc -mtriple=amdgcn -run-pass=none -bad{sets_the_title} %s");
    let text = mir(&run_line, &format!("S_NOP {sets_the_title}"));
    let file = folder.write("a.mir", text.replace("name: f", &format!("name: f{sets_the_title}")));
    for command in ["show", "check", "passes", "runs"] {
        // The harmless part shows that the text was printed at all.
        let ran = mirdbg(&[command, &file]).says("a-title");
        assert!(!ran.out.contains(['\x1b', '\x07']), "{command}");
        assert!(!ran.err.contains(['\x1b', '\x07']), "{command}");
    }
}

#[test]
fn a_timeout_keeps_what_llc_printed() {
    let folder = Folder::new();
    let slow = folder.wrapper(&format!("{} \"$@\" >/dev/null; sleep 60", LLC.path));
    mirdbg(&["passes", "--timeout", "3", "--llc", &slow, "samples/reg-sequence.mir"])
        .ends(1)
        .says("si-load-store-opt")
        .says("timeout of 3 s");
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    mirdbg(&["show", &folder.write("long.mir", "x".repeat(17 << 20))]).ends(2).says("limit of 16 MiB");
    let huge = folder.write("huge.mir", read(SPILL).repeat(10));
    std::fs::File::options().write(true).open(&huge).unwrap().set_len(2 << 30).unwrap();
    mirdbg(&["show", &huge]).ends(2).says("limit of 1 GiB");
}

#[test]
fn deep_nesting_is_a_line_that_is_not_understood() {
    let folder = Folder::new();
    // The copy shows that the target is AMDGPU, whose functions are checked.
    let body = format!("$vgpr0 = COPY $vgpr1\nS_NOP {}", "(".repeat(100_000));
    mirdbg(&["check", "--no-llc", &folder.write("deep.mir", mir("", &body))]).ends(0).says("not understood");
}
