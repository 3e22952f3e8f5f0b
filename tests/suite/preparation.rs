//! RUN lines that make llc's input with sed, opt, llvm-as or split-file.

use std::fs;
use std::os::unix::fs::symlink;

use crate::harness::*;
use crate::support::pty::Pty;
use crate::support::{LLC, MIRDBG};

/// llc refuses it until `iXLen` is replaced.
const TEMPLATE: &str = "target triple = \"x86_64--\"
; CHECK: imull
define iXLen @f(iXLen %a, iXLen %b) {
  %c = mul iXLen %a, %b
  ret iXLen %c
}
";

/// Only opt finds that it returns 42.
const FOLDABLE: &str = "target triple = \"x86_64--\"
; CHECK: movl $42, %eax
define internal i32 @half() {
  ret i32 21
}
define i32 @f() {
  %a = call i32 @half()
  %b = add i32 %a, %a
  ret i32 %b
}
";

const PARTS: &str = "; CHECK: imull
;--- head.ll
target triple = \"x86_64--\"
;--- sub/a.ll
target triple = \"x86_64--\"
define i32 @f(i32 %a, i32 %b) {
  %c = mul i32 %a, %b
  ret i32 %c
}
;--- b.ll
define i32 @g(i32 %a, i32 %b) {
  %c = mul i32 %a, %b
  ret i32 %c
}
;--- sections
!f
";

/// The verifier refuses its last instruction, which reads a register that nothing defines.
const FAULTY_MIR: &str = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    $vgpr0 = COPY $REGISTER
...
";

fn test_with(folder: &Folder, run_lines: &str, code: &str) -> String {
    let comments: String = run_lines.lines().map(|line| format!("; RUN: {line}\n")).collect();
    folder.write("a.ll", comments + code)
}

fn line_of(file: &str, text: &str) -> usize {
    1 + read(file).lines().position(|line| line.contains(text) && !line.contains("RUN:")).unwrap()
}

/// Both the stages and the verdict must come from the prepared input.
#[track_caller]
fn assert_prepared(run_lines: &str, code: &str, selected: &str) {
    let folder = Folder::new();
    let file = test_with(&folder, run_lines, code);
    let ran = mirdbg(&["show", "-p", "finalize-isel", &file]).ends(0);
    assert!(ran.out.contains(selected), "{run_lines}\n{}\n{}", ran.out, ran.err);
    let verdict = mirdbg(&["runs", "--json", &file]).records().remove(0);
    assert_eq!(verdict["verdict"], "FileCheck passes", "{run_lines}");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1, "{run_lines}");
}

#[test]
fn sed_fills_in_a_template() {
    for run_lines in [
        "sed 's/iXLen/i32/g' %s | llc | FileCheck %s",
        "sed -e s/iXLen/T/g -e \"s,T\\b,i32,g\" < %s | llc - | FileCheck %s",
        "cat %s | sed 's/XLen/3X/g' | sed -E 's/(i3)X/\\12/g;s/none//' | llc | FileCheck %s",
        "sed s/iXLen/i32/g %s > %t.ll\nllc %t.ll -o - | FileCheck %s",
        "rm -rf %t && mkdir -p %t/in && sed s/iXLen/i32/g %s > %t/in/a.ll ; llc < %t/in/a.ll | FileCheck %s",
        "sed s/iXLen/i32/g %s | opt -S | llvm-as | llc | FileCheck %s",
    ] {
        assert_prepared(run_lines, TEMPLATE, "IMUL32rr");
    }
}

#[test]
fn opt_and_llvm_as_run_first() {
    for run_lines in [
        "opt -O2 < %s | llc | FileCheck %s",
        "opt -S -passes='default<O1>' %s -o - | llc | FileCheck %s",
        "opt -O2 %s -o %t.bc; llc %t.bc -o - | FileCheck %s",
        "llvm-as %s -o %t.bc\nopt -O2 %t.bc > %t.2.bc\nllc < %t.2.bc | FileCheck %s",
    ] {
        assert_prepared(run_lines, FOLDABLE, "MOV32ri 42");
    }
}

#[test]
fn split_file_gives_each_line_its_part() {
    for run_lines in [
        "split-file %s %t\nllc %t/sub/a.ll -o - | FileCheck %s",
        "rm -rf %t.dir && split-file --leading-lines %s %t.dir && cd %t.dir\nllc < sub/a.ll | FileCheck %s",
        "split-file %s %t && cd %t\nllc ./sub/a.ll -o a.s\nFileCheck %s < %t/a.s",
        "split-file %s %t\ncat %t/head.ll %t/b.ll | llc | FileCheck %s",
        "split-file %s %t\ncat %t/b.ll >> %t/head.ll\nllc < %t/head.ll | FileCheck %s",
        "split-file %s %t\nllc -basic-block-sections=%t/sections < %t/sub/a.ll | FileCheck %s",
    ] {
        assert_prepared(run_lines, PARTS, "IMUL32rr");
    }

    let folder = Folder::new();
    let file = test_with(&folder, "split-file %s %t\nllc < %t/sub/a.ll\nllc < %t/b.ll\nllc < %t/c.ll", PARTS);
    let functions = |run| mirdbg(&["show", "--json", "--run", run, "-p", "input", &file]).ends(0).column("function");
    assert_eq!(functions("1"), ["f"]);
    assert_eq!(functions("2"), ["g"]);
    mirdbg(&["passes", "--run", "3", &file]).ends(0).says("the part `c.ll`, which the file does not have");
}

#[test]
fn each_version_uses_its_own_programs() {
    let folder = Folder::new();
    // An older llc cannot read the bitcode of a newer opt.
    let file = test_with(&folder, "split-file %s %t\nllvm-as < %t/sub/a.ll | opt -O1 | llc | FileCheck %s", PARTS);
    for llc in all_versions() {
        mirdbg(&["show", "--llc", &llc.path, "-p", "finalize-isel", &file]).ends(0).says("IMUL32rr");
        mirdbg(&["runs", "--llc", &llc.path, &file]).ends(0).says("FileCheck passes");
    }
}

#[test]
fn what_an_earlier_llc_or_llvm_dis_writes_has_stages() {
    let folder = Folder::new();
    let file = test_with(&folder, "opt -O2 %s | llvm-dis > %t\nllc %t -o -", FOLDABLE);
    mirdbg(&["show", "-p", "finalize-isel", &file]).ends(0).says("MOV32ri 42").says("in place of `llvm-dis`");
    mirdbg(&["runs", &file]).ends(0).says("not run: it needs `llvm-dis`");

    let run_lines = "llc -stop-after=finalize-isel %s -o %t.mir\nllc -run-pass=phi-node-elimination %t.mir -o -";
    let file = test_with(&folder, run_lines, FOLDABLE);
    let ran = mirdbg(&["passes", "--json", "--run", "2", "-f", "f", &file]).ends(0);
    assert_eq!(ran.column("pass"), ["input", "phi-node-elimination"]);
}

#[test]
fn ir_passes_and_export_work_on_the_prepared_input() {
    let folder = Folder::new();
    for run_line in ["sed s/iXLen/i32/g %s | llc", "sed s/iXLen/i32/g %s | llvm-as | llc"] {
        let file = test_with(&folder, run_line, TEMPLATE);
        mirdbg(&["show", "--ir", "-p", "input", &file]).ends(0).says("mul i32");
        mirdbg(&["passes", "--ir", "--all", &file]).ends(0).says("codegenprepare");
        let exported = folder.path("t.mir");
        mirdbg(&["export", &file, "-p", "twoaddressinstruction", "--force", "-o", &exported]).ends(0);
        assert!(read(&exported).contains("IMUL32rr"));
    }
}

#[test]
fn bitcode_keeps_the_processor_that_its_functions_name() {
    let folder = Folder::new();
    let code = "define amdgpu_kernel void @k() \"target-cpu\"=\"gfx1010\" {\n  ret void\n}\n";
    let file = test_with(&folder, "llvm-as < %s | llc -mtriple=amdgcn", code);
    Pty::open((180, 44), &[&file]).sees("gfx1010 wave32");
}

#[test]
fn errors_cite_the_line_of_the_users_file() {
    let folder = Folder::new();
    let broken = PARTS.replace("@g(i32 %a, i32 %b) {\n  %c = mul", "@g(i32 %a, i32 %b) {\n  %c = bogus");
    for run_line in [
        "split-file %s %t && llc %t/b.ll",
        "split-file --leading-lines %s %t && sed s/@g/@h/ %t/b.ll | llc",
        "split-file %s %t && cat %t/head.ll %t/b.ll | llc",
        "split-file %s %t && opt %t/b.ll | llc",
    ] {
        let file = test_with(&folder, run_line, &broken);
        let finding = mirdbg(&["check", "--json", &file]).ends(1).only_record();
        assert_eq!(finding["line"], line_of(&file, "bogus"), "{run_line}");
        assert!(text_field(&finding, "message").contains("expected instruction opcode"), "{finding}");
    }
    let file = test_with(&folder, "split-file %s %t && cat %t/b.ll %t/head.ll | llc", &broken);
    assert!(mirdbg(&["check", "--json", &file]).ends(1).only_record()["line"].is_null());
}

#[test]
fn findings_in_mir_cite_the_users_file_or_no_line() {
    let folder = Folder::new();
    let lines_of_findings = |commands: &str| {
        let llc = "llc -x mir -mtriple=amdgcn -run-pass=none";
        let file = folder.write("a.mir", format!("# RUN: {commands} | {llc}\n#--- other\n\n#--- f\n{FAULTY_MIR}"));
        let findings = mirdbg(&["check", "--json", &file]).ends(1).records();
        (findings.iter().map(|finding| finding["line"].as_u64()).max().unwrap(), line_of(&file, "COPY") as u64)
    };
    for commands in ["sed s/REGISTER/vgpr1/ %s", "split-file %s %t && sed s/REGISTER/vgpr1/ %t/f"] {
        let (cited, real) = lines_of_findings(commands);
        assert_eq!(cited, Some(real), "{commands}");
    }
    assert_eq!(lines_of_findings("sed 's/REGISTER/vgpr1/;s/^name: f/\\n&/' %s").0, None);
}

#[test]
fn a_failure_of_opt_is_the_lines_failure() {
    let folder = Folder::new();
    let file = test_with(&folder, "opt -passes=no-such-pass %s | llc", FOLDABLE);
    mirdbg(&["passes", &file]).ends(1).says("opt exited with status 1").says("no-such-pass");
    mirdbg(&["runs", &file]).ends(1).says("fails: opt exited with status 1");
}

#[test]
fn opt_is_stopped_at_the_timeout() {
    let folder = Folder::new();
    fs::rename(folder.wrapper("sleep 600"), folder.path("opt")).unwrap();
    let llc = folder.wrapper("");
    let file = test_with(&folder, "opt %s | llc", FOLDABLE);
    for command in ["passes", "runs"] {
        mirdbg(&[command, "--timeout", "2", "--llc", &llc, &file]).ends(1).says("opt was stopped at the timeout");
    }
}

#[test]
fn a_missing_program_is_named_and_none_of_another_version_is_taken() {
    let folder = Folder::new();
    let llc = folder.wrapper("");
    let elsewhere = Folder::new();
    let other = all_versions().into_iter().find(|other| other.major != LLC.major).unwrap();
    let other_opt = fs::canonicalize(other.path).unwrap().with_file_name("opt");
    symlink(&other_opt, elsewhere.path("opt")).unwrap();
    symlink(&other_opt, elsewhere.path(&format!("opt-{}", LLC.major))).unwrap();

    let file = test_with(&folder, "opt -O2 %s | llc", FOLDABLE);
    let without_opt = |args: &[&str]| run(MIRDBG, args, &[("PATH", &elsewhere.path("")), ("LLC", &llc)], b"");
    without_opt(&["passes", &file]).ends(0).says("needs `opt`, which is not beside").says("flags after `--`");
    without_opt(&["runs", &file]).ends(0).says("not run: it needs `opt`");
    without_opt(&["show", "-f", "f", "-p", "finalize-isel", &file, "--", "-O2"]).ends(0).says("CALL64");
}

#[test]
fn a_line_that_cannot_run_says_how_to_go_on_and_flags_override_it() {
    let folder = Folder::new();
    for (commands, reason) in [
        ("python3 make.py %s | not llc", "needs `python3`"),
        ("sed /half/d %s | llc", "refuses addresses"),
        ("sed \"s/21/$N/\" %s | llc", "only bash expands"),
        ("llc %S/Inputs/other.ll", "not this file"),
        ("llc -mcpu=%host_cpu %s", "needs lit"),
    ] {
        let file = test_with(&folder, &format!("{commands} -mtriple=aarch64\nllc < %s"), FOLDABLE);
        let blocked = mirdbg(&["passes", "--json", "-f", "f", &file]).ends(0).says(reason);
        let blocked = blocked.says("such as `-- -mtriple=aarch64`").says("--run 2");
        assert_eq!(blocked.column("pass"), ["input"]);
        let overridden = mirdbg(&["show", "-f", "f", "-p", "finalize-isel", &file, "--", "-O1"]).ends(0);
        assert!(!overridden.says("ADDWrr").says("on the file itself").err.contains("expects llc to fail"));
    }
}

#[test]
fn the_screen_follows_a_save_and_shows_a_command_that_can_be_run() {
    let folder = Folder::new();
    let run_line = "sed s/iXLen/i32/g %s | llc | FileCheck %s";
    let file = test_with(&folder, run_line, TEMPLATE);
    let mut screen = Pty::open((180, 44), &[&file, "-p", "finalize-isel"]);
    screen.sees("IMUL32rr");
    test_with(&folder, &run_line.replace("i32", "i64"), TEMPLATE);
    screen.sees("IMUL64rr").settle().press("c").sees("| sed -e s/iXLen/i64/g |");
}
