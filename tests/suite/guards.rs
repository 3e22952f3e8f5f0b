//! Opening a stranger's file is safe, and limits are kept.

use std::path::Path;

use crate::harness::*;

#[test]
fn a_run_line_writes_no_file_and_starts_no_program() {
    let folder = Folder::new();
    let target = folder.path("written");
    for flags in [
        format!("-o {target}"),
        format!("-pass-remarks-output={target}"),
        format!("-stats -info-output-file {target}"),
        format!("-load={target}.so"),
        format!("@{}", folder.write("flags", format!("-pass-remarks-output={target}"))),
        format!("-o - > {target}"),
    ] {
        let file = folder.write("a.mir", mir(&format!("llc -mtriple=amdgcn -run-pass=none %s {flags}"), "S_ENDPGM 0"));
        mirdbg(&["passes", &file]).ends(0).says("note: RUN line:");
        mirdbg(&["runs", &file]).ends(0);
        assert!(!Path::new(&target).exists(), "{flags}");
    }
    for rest in [
        format!("; touch {target}"),
        format!("$(touch {target})"),
        format!("`touch {target}`"),
        format!("| tee {target}"),
    ] {
        let file = folder.write("a.mir", mir(&format!("llc -mtriple=amdgcn -run-pass=none %s {rest}"), "S_ENDPGM 0"));
        mirdbg(&["passes", &file]).says("input");
        mirdbg(&["runs", &file]).says("RUN 1");
        assert!(!Path::new(&target).exists(), "{rest}");
    }
    mirdbg(&["passes", SPILL, "--", &format!("-pass-remarks-output={target}")]).ends(0);
    assert!(Path::new(&target).exists(), "the user's own flags are kept");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    let evil = "\x1b]0;title\x07";
    let file = folder.write(
        "a.mir",
        mir(&format!("llc -mtriple=amdgcn -run-pass=none -bad{evil} %s"), &format!("S_NOP {evil}"))
            .replace("name: f", &format!("name: f{evil}")),
    );
    for command in ["show", "check", "passes", "runs"] {
        let ran = mirdbg(&[command, &file]);
        assert!(!(ran.out + &ran.err).contains(['\x1b', '\x07']), "{command}");
    }
}

#[test]
fn a_timeout_keeps_what_llc_printed() {
    let folder = Folder::new();
    let slow = folder.wrapper(&format!("{} \"$@\" >/dev/null; sleep 60", crate::support::LLC.path));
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
    let nested = mir("", &format!("S_NOP {}", "(".repeat(100_000)));
    mirdbg(&[
        "check",
        "--no-llc",
        &folder.write("deep.mir", nested.replace("S_NOP", "$vgpr0 = COPY $vgpr1\n    S_NOP")),
    ])
    .ends(0)
    .says("not understood");
}
