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
fn commands_before_llc_write_no_file_and_start_no_program() {
    let folder = Folder::new();
    let target = folder.path("written");
    let climb = format!("{}{target}", "../".repeat(20));
    for (commands, comment) in [
        (format!("sed 's/a/a/w {target}' %s | llc"), String::new()),
        (format!("sed 's,.*,touch {target},e' %s | llc"), String::new()),
        ("sed -i s/void/i8/ %s && llc %s".into(), String::new()),
        (format!("sed s/a/a/ %s > {target} && llc < {target}"), String::new()),
        (format!("opt %s -o {target} && llc < {target}"), String::new()),
        (format!("opt %s -o %t/{climb} && llc < %t/{climb}"), String::new()),
        (format!("opt -O1 -pass-remarks-output={target} %s | llc"), String::new()),
        (format!("opt -O1 -debugify-each -debugify-export={target} %s | llc"), String::new()),
        (format!("opt -fSo={target} %s | llc"), String::new()),
        (format!("opt -p dot-cfg -cfg-dot-filename-prefix={target} %s | llc"), String::new()),
        ("llvm-as %s && llc %S/a.bc".into(), String::new()),
        ("split-file %s %t && llc %t/a.ll".into(), format!(";--- {climb}\n;--- a.ll")),
        ("split-file %s %S && llc %S/written".into(), ";--- written".into()),
        (format!("mkdir -p %t/{climb} && llc %s"), String::new()),
        (format!("mkdir %t && cd %t && llc %s -o {climb}"), String::new()),
        ("cd %S && llc %s -o written".into(), String::new()),
        ("rm -rf %S && llc %s".into(), String::new()),
    ] {
        let text = format!("; RUN: {commands}\n{comment}\ndefine void @f() {{\n  ret void\n}}\n");
        let file = folder.write("a.ll", &text);
        mirdbg(&["passes", &file]).ends(0);
        mirdbg(&["runs", &file]).ends(0).says("RUN 1  · not");
        assert_eq!(read(&file), text, "{commands}");
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1, "{commands}");
    }
}

#[test]
fn a_flag_that_writes_beside_the_input_is_dropped() {
    let folder = Folder::new();
    let file = test_with(&folder, "-pbqp-dump-graphs");
    mirdbg(&["passes", &file]).ends(0).says("dropped `-pbqp-dump-graphs`");
    mirdbg(&["runs", &file]).ends(0).says("does not allow");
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
