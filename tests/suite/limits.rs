//! Input that is huge in one way costs time and memory in proportion.

use std::io::Write;
use std::time::{Duration, Instant};

use crate::harness::*;
use crate::support::MIRDBG;
use crate::support::pty::Pty;

/// A log with a dump of `f` for each body.
fn log_of(bodies: [String; 2]) -> String {
    let mut log = String::new();
    for (number, body) in bodies.iter().enumerate() {
        log += &format!("# *** IR Dump After Pass {number} (pass{number}) ***:\n");
        log +=
            &format!("# Machine code for function f: NoPHIs\n\nbb.0:\n{body}\n# End machine code for function f.\n\n");
    }
    log
}

/// A limit on the processor's time holds on a busy machine too.
fn within_cpu_seconds(seconds: u32, command: &str) -> Ran {
    run("sh", &["-c", &format!("ulimit -t {seconds}; exec {MIRDBG} {command}")], &[], b"")
}

#[test]
fn a_flood_of_errors_is_counted_and_hides_no_crash() {
    let folder = Folder::new();
    let flood = "error: <unknown>:0:0: in function f: bad\n".repeat(300_000);
    let long = format!("LLVM ERROR: boom {}\n", "x".repeat(1 << 20));
    let ran = mirdbg(&["check", &folder.write("a.log", read("tests/data/spill.log") + &flood + &long)]).ends(1);
    assert!(ran.out.len() < 1 << 20);
    ran.says("it gave 299000 more").says("boom");
}

#[test]
fn a_huge_file_of_short_lines_is_refused_quickly() {
    let folder = Folder::new();
    let mut file = std::fs::File::create(folder.path("huge.ll")).unwrap();
    let mebibyte = ";\n".repeat(1 << 19);
    for _ in 0..1025 {
        file.write_all(mebibyte.as_bytes()).unwrap();
    }
    within_cpu_seconds(5, &format!("show {}", folder.path("huge.ll"))).ends(2).says("limit of 1 GiB");
}

#[test]
fn a_log_may_start_with_much_other_output() {
    let folder = Folder::new();
    let log = "compiling\r\n".repeat(100_000) + &read("tests/data/spill.log");
    mirdbg(&["passes", &folder.write("a.txt", log)]).ends(0).says("greedy");
}

#[test]
fn a_block_of_identical_lines_is_compared_in_linear_time() {
    let folder = Folder::new();
    let block = "  S_NOP 0\n".repeat(200_000);
    let log = log_of([format!("  S_NOP 1\n{block}  S_NOP 1\n"), format!("  S_SLEEP 2\n{block}  S_SLEEP 2\n")]);
    let ran = within_cpu_seconds(10, &format!("diff --unified --context 0 {}", folder.write("a.log", log))).ends(0);
    assert!(!ran.says("S_SLEEP 2").out.contains("S_NOP 0"));
}

#[test]
fn a_line_of_many_operands_does_not_slow_the_keys() {
    let time_of_keys = |operands: usize| {
        let folder = Folder::new();
        let body =
            |register: &str| format!("  S_NOP 0{}\n  S_ENDPGM 0\n", format!(", implicit {register}").repeat(operands));
        let mut pty = Pty::open((180, 44), &[&folder.write("a.log", log_of([body("$vgpr0"), body("$vgpr1")]))]);
        pty.sees("S_NOP 0, implicit v1").settle();
        let mut fastest = Duration::MAX;
        for _ in 0..5 {
            let started = Instant::now();
            pty.press("?").sees("Passes").press("?").until("no help", |screen| !screen.contains("Passes"));
            fastest = fastest.min(started.elapsed());
        }
        fastest
    };
    // Both fill the screen.
    let (few, many) = (time_of_keys(2_000), time_of_keys(40_000));
    assert!(many < 4 * few, "{many:?} against {few:?}");
}
