//! `runs` agrees with lit, or says that it did not judge.

use crate::harness::*;
use crate::support::LLC;
use crate::support::pty::Pty;

const PASSES: Option<bool> = Some(true);
const FAILS: Option<bool> = Some(false);
const NO_VERDICT: Option<bool> = None;

const CODE: &str = "target triple = \"x86_64--\"
; CHECK: leal
; BAD: no_such_instruction
; TIME: Pass execution timing report
; TIME-FIRST: Pass execution timing report
; TIME-FIRST: leal
; ERROR: llc: Unknown command line argument
; NAME: .file \"[[NAME]]\"
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
";

/// Comments to put above [`CODE`], and the verdict on each line that calls llc.
const CASES: &[(&str, &[Option<bool>])] = &[
    // Keywords
    ("XRUN: llc < %s | FileCheck %s -check-prefix=BAD", &[FAILS]),
    ("RUN: llc < %s\nTHE END.\nRUN: llc -bad < %s", &[PASSES]),
    ("END. of nothing\nRUN: llc < %s | File\\\nRUN:Check %s", &[PASSES]),
    ("RUN: llc < %s \\", &[NO_VERDICT]),
    ("REDEFINE: %{a} = -O2\nRUN: llc %{a} < %s", &[NO_VERDICT]),
    ("DEFINE: %{a} = BAD\nRUN: llc < %s | FileCheck %s -check-prefix=%{a}", &[FAILS]),
    // Conditions
    ("REQUIRES: x86-registered-target, default_triple && !system-aix\nRUN: llc < %s", &[PASSES]),
    ("REQUIRES: true && \\\nREQUIRES: system-aix\nRUN: llc -bad < %s", &[NO_VERDICT]),
    ("REQUIRES: zlib\nRUN: llc < %s", &[NO_VERDICT]),
    ("REQUIRES: zlib || true\nRUN: llc -bad < %s", &[FAILS]),
    ("REQUIRES: a b\nRUN: llc < %s", &[NO_VERDICT]),
    ("UNSUPPORTED: target={{.*}}-aix{{.*}}\nRUN: llc < %s", &[PASSES]),
    ("RUN: llc -bad < %s\nUNSUPPORTED: system-aix, target={{.+}}", &[NO_VERDICT]),
    ("XFAIL: system-aix\nRUN: llc -bad < %s", &[FAILS]),
    ("XFAIL: zlib\nRUN: llc < %s", &[NO_VERDICT]),
    ("XFAIL: *\nRUN: llc < %s", &[FAILS]),
    ("XFAIL: !system-aix\nRUN: llc < %s\nRUN: llc -bad < %s", &[PASSES, NO_VERDICT]),
    ("XFAIL: *\nRUN: llc < %s\nRUN: grep -q absent /dev/null", &[NO_VERDICT]),
    ("RUN: llc %if !system-aix %{ -bad %} < %s", &[FAILS]),
    ("RUN: %if system-aix %{ llc -bad < %s %}", &[NO_VERDICT]),
    ("RUN: llc %if zlib %{ -bad %} < %s", &[NO_VERDICT]),
    // Lists and pipelines
    ("RUN: llc < %s && llc -bad < %s", &[FAILS]),
    ("RUN: llc -bad < %s ; llc < %s", &[PASSES]),
    ("RUN: llc < %s ; llc -bad < %s", &[FAILS]),
    ("RUN: llc -bad < %s || true", &[PASSES]),
    ("RUN: llc < %s || llc -bad < %s", &[PASSES]),
    ("RUN: llc < %s && false", &[NO_VERDICT]),
    ("RUN: llc < %s | grep leal || llc -bad < %s", &[NO_VERDICT]),
    ("RUN: llc -bad < %s | sort", &[FAILS]),
    ("RUN: llc -bad < %s 2>&1 | FileCheck %s -check-prefix=ERROR", &[FAILS]),
    ("RUN: not llc -bad < %s 2>&1 | FileCheck %s -check-prefix=ERROR", &[PASSES]),
    ("RUN: not llc < %s", &[FAILS]),
    ("RUN: not --crash llc -bad < %s", &[FAILS]),
    ("RUN: llc -stop-after=finalize-isel < %s | llc -x mir -start-after=finalize-isel | FileCheck %s", &[PASSES]),
    ("RUN: llc -stop-after=finalize-isel < %s | llc | FileCheck %s", &[FAILS]),
    ("RUN: cat %s | llc | cat | FileCheck %s", &[PASSES]),
    ("RUN: env A=B llc < %s", &[NO_VERDICT]),
    ("RUN: export A=B\nRUN: llc < %s", &[NO_VERDICT]),
    // Commands that prepare or filter
    ("RUN: sed s/add/xor/ %s | llc | FileCheck %s", &[FAILS]),
    ("RUN: sed /add/d %s | llc | FileCheck %s", &[NO_VERDICT]),
    ("RUN: llc < %s | sed s/leal/no_such_instruction/ | FileCheck %s -check-prefix=BAD", &[PASSES]),
    ("RUN: opt -bad %s | llc", &[FAILS]),
    ("RUN: not opt -bad %s && opt -disable-output %s && llc < %s", &[PASSES]),
    ("RUN: opt %s | llc | FileCheck %s -check-prefix=NAME -DNAME=a.ll", &[PASSES]),
    ("RUN: opt -load-pass-plugin=missing.so %s | llc", &[NO_VERDICT]),
    ("RUN: llvm-as %s && llc < %s", &[PASSES]),
    ("RUN: split-file %s %t && llc < %s", &[FAILS]),
    ("RUN: mkdir -p %t/a && cd %t/a\nRUN: llc %s -o a.s\nRUN: FileCheck %s -check-prefix=BAD < %t/a/a.s", &[FAILS]),
    ("RUN: mkdir %t && llc %s -o %t/a.s\nRUN: rm -rf %t\nRUN: llc < %s && cat %t/a.s", &[PASSES, NO_VERDICT]),
    ("RUN: cd %t\nRUN: llc < %s", &[NO_VERDICT]),
    ("RUN: cd %S\nRUN: llc < %s", &[NO_VERDICT]),
    // Streams
    ("RUN: llc -time-passes < %s 2>&1 | FileCheck %s -check-prefix=TIME-FIRST", &[FAILS]),
    ("RUN: llc -time-passes < %s 2>&1 >/dev/null | FileCheck %s -check-prefix=TIME", &[PASSES]),
    ("RUN: llc -time-passes < %s 2>&1 >/dev/null | FileCheck %s", &[FAILS]),
    ("RUN: llc -time-passes < %s >/dev/null 2>&1 | FileCheck %s -check-prefix=TIME", &[FAILS]),
    ("RUN: llc -time-passes < %s &> %t && FileCheck %s -check-prefixes=CHECK,TIME < %t", &[PASSES]),
    ("RUN: llc %s -o %t | FileCheck %s", &[FAILS]),
    ("RUN: llc %s | FileCheck %s", &[FAILS]),
    ("RUN: llc < %s |& FileCheck %s", &[NO_VERDICT]),
    ("RUN: llc < %s 1>&2", &[NO_VERDICT]),
    ("RUN: llc < %s > %t 2> %t", &[NO_VERDICT]),
    // Files
    ("RUN: llc %s -o %t.a\nRUN: llc %s -o %t.b\nRUN: FileCheck %s -check-prefix=BAD < %t.a", &[FAILS, PASSES]),
    ("RUN: llc %s -o %t.a\nRUN: llc %s -o %t.b\nRUN: diff %t.a %t.b", &[NO_VERDICT, NO_VERDICT]),
    ("RUN: llc %s -o %t\nRUN: grep leal %t\nRUN: FileCheck %s -check-prefix=BAD --input-file %t", &[FAILS]),
    (
        "RUN: llc %s -o %t\nRUN: sed -i s/leal/no_such_instruction/ %t\nRUN: FileCheck %s -check-prefix=BAD < %t",
        &[NO_VERDICT],
    ),
    (
        "RUN: rm -f %t\nRUN: llc < %s >> %t\nRUN: llc -stop-after=finalize-isel < %s >> %t\nRUN: FileCheck %s < %t",
        &[PASSES, PASSES],
    ),
    (
        "RUN: llc -stop-after=finalize-isel %s -o %t.mir\nRUN: llc -start-after=finalize-isel %t.mir -o - | FileCheck %s",
        &[PASSES, PASSES],
    ),
    ("RUN: llc < %s -time-passes -info-output-file=%t\nRUN: FileCheck %s -check-prefix=BAD < %t", &[FAILS]),
    ("RUN: echo '!f' > %t\nRUN: llc < %s -basic-block-sections=%t", &[NO_VERDICT]),
    ("RUN: llc %s -o %t/missing/a.s", &[NO_VERDICT]),
    // Words that were not given as they stand
    ("RUN: llc -load=missing.so < %s", &[NO_VERDICT]),
    ("RUN: llc %s %s", &[NO_VERDICT]),
    ("RUN: llc < %s | FileCheck %s -no-such-flag", &[NO_VERDICT]),
    ("RUN: llc < %s | FileCheck %S/other", &[NO_VERDICT]),
    ("RUN: llc < %s | FileCheck %s -DA=%errc_ENOENT", &[NO_VERDICT]),
    ("RUN: llc < %s | FileCheck %s -implicit-check-not=\"$HOME\"", &[NO_VERDICT]),
    ("RUN: llc < %s | FileCheck %s '-D#N=%(line+1)'", &[PASSES]),
    ("RUN: llc < %s | FileCheck %s -check-prefix=NAME '-DNAME=<stdin>'", &[PASSES]),
];

fn test_with(comments: &str) -> String {
    comments.lines().map(|line| format!("; {line}\n")).collect::<String>() + CODE
}

fn verdicts(ran: &Ran) -> Vec<Option<bool>> {
    ran.records().iter().map(|record| record["passes"].as_bool()).collect()
}

#[track_caller]
fn judged_as(file: &str, expected: &[Option<bool>]) -> Ran {
    let ran = mirdbg(&["runs", "--json", file]);
    assert_eq!(verdicts(&ran), expected, "{}\n{}", read(file), ran.out);
    ran.ends(i32::from(expected.contains(&FAILS)))
}

#[test]
fn each_form_of_a_line_gets_lits_verdict_or_none() {
    let folder = Folder::new();
    for (comments, expected) in CASES {
        judged_as(&folder.write("a.ll", test_with(comments)), expected);
    }
    assert!(!std::fs::exists(folder.path("a.s")).unwrap());
}

#[test]
fn the_verdict_says_why() {
    judged_as("tests/lit/basename.ll", &[PASSES]);
    judged_as("tests/lit/info-output.ll", &[PASSES]);
    judged_as("tests/lit/stderr-order.ll", &[PASSES]);
    judged_as("tests/lit/prefixed-run.ll", &[PASSES, FAILS]);
    judged_as("tests/lit/second-filecheck.ll", &[FAILS]).says("TWO: expected string not found");
    judged_as("tests/lit/unrun-checker.ll", &[NO_VERDICT; 3])
        .says("`grep`")
        .says("`llvm-objdump`")
        .says("`not FileCheck`");
    judged_as("tests/lit/xfail.ll", &[NO_VERDICT]).says("expected failure (XFAIL)");
    if run(&LLC.path, &["--version"], &[], b"").out.contains("with assertions") {
        judged_as("tests/lit/requires-asserts.ll", &[PASSES]);
    } else {
        judged_as("tests/lit/requires-asserts.ll", &[NO_VERDICT]).says("needs an llc with assertions");
    }
}

#[test]
fn a_line_that_no_verdict_covers_is_named() {
    let folder = Folder::new();
    let file = folder.write("a.ll", test_with("RUN: llc %s -o %t\nRUN: FileCheck %s < %t\nRUN: opt %s | FileCheck %s"));
    let ran = judged_as(&file, &[PASSES]).says("a.ll:3: note:");
    assert_eq!(ran.err.lines().count(), 1);
}

#[test]
fn a_copy_of_the_test_keeps_its_name() {
    let folder = Folder::new();
    let text = test_with("RUN: llc %s -o - | FileCheck %s -check-prefix=NAME -DNAME=own.ll");
    judged_as(&folder.write("own.ll", text.replace('\n', "\r\n")), &[PASSES]);
}

#[test]
fn a_folder_may_skip_the_tests_of_a_missing_target() {
    let folder = Folder::new();
    let file = folder.write("a.ll", test_with("RUN: llc -march=vendor < %s"));
    judged_as(&file, &[FAILS]);
    folder.write("lit.local.cfg", "if not \"Vendor\" in config.root.targets:\n    config.unsupported = True\n");
    judged_as(&file, &[NO_VERDICT]).says("a target that this llc lacks");
}

#[test]
fn a_timeout_is_no_verdict_but_a_failure_of_llc() {
    let folder = Folder::new();
    let slow = folder.wrapper("sleep 600");
    let ran = mirdbg(&["runs", "--json", "--timeout", "1", "--llc", &slow, SPILL]).ends(1).says("timeout of 1 s");
    assert_eq!(verdicts(&ran), [NO_VERDICT]);
}

#[test]
fn a_temporary_file_lasts_for_a_respaced_copy_and_for_an_export() {
    let folder = Folder::new();
    let run_line = "llc -mtriple=amdgcn -run-pass=dead-mi-elimination -pass-remarks-output=%t.yaml %s -o -";
    let text = mir(run_line, "%0:sreg_32 = S_MOV_B32 1\nS_ENDPGM 0");
    let tabbed = folder.write("tabs.mir", text.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t"));
    mirdbg(&["passes", &tabbed]).ends(0).says("dead-mi-elimination");
    let plain = folder.write("a.mir", text);
    mirdbg(&["export", &plain, "-p", "dead-mi-elimination", "-o", &folder.path("t.mir")]).ends(0).says("same result");
}

#[test]
fn the_screen_gives_no_tick_to_a_line_that_was_not_judged() {
    Pty::open((180, 44), &["tests/lit/unrun-checker.ll"]).settle().press("C").sees("not judged: it needs `grep`");
    Pty::open((180, 44), &["tests/lit/unrun-checker.ll", "--run", "2"]).sees("FileCheck not judged");
    Pty::open((180, 44), &["tests/lit/xfail.ll"]).sees("FileCheck XFAIL");
}
