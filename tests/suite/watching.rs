//! Watch mode.

use std::io::Write;
use std::time::Duration;

use crate::harness::*;
use crate::support::pty::Pty;

const WIDE: (u16, u16) = (180, 44);

#[test]
fn every_way_of_saving_reloads_and_keeps_the_place() {
    let folder = Folder::new();
    let text = read(SPILL);
    let file = folder.write("a.mir", &text);
    let mut pty = Pty::open(WIDE, &[&file]);
    pty.settle().press("pprologepilog\r/1234\r").sees("file line 29");
    folder.write("a.mir", text.replace("1234", "1111"));
    pty.sees("S_MOV_B32 1111");
    let longer = text.replace("1234", "2222").replace("  bb.1:\n", "  bb.1:\n    S_NOP 7\n");
    std::fs::rename(folder.write("a.tmp", longer), &file).unwrap();
    pty.sees("S_MOV_B32 2222").sees("file line 30");
    std::fs::remove_file(&file).unwrap();
    pty.sees("stale").sees("no such file");
    folder.write("a.mir", text.replace("1234", "3333"));
    pty.sees("S_MOV_B32 3333").sees("after prologepilog").sees("file line 29").settle();
    assert!(!pty.read(Duration::from_secs(1)), "an idle screen is not redrawn");
    assert!(pty.is_running());
}

#[test]
fn a_broken_save_keeps_the_last_good_view() {
    let folder = Folder::new();
    let text = read(SPILL);
    let mut pty = Pty::open(WIDE, &[&folder.write("a.mir", &text)]);
    pty.sees("1 error").settle();
    folder.write("a.mir", text.replace("S_ENDPGM", "S_ENDPG"));
    pty.sees("stale").sees("unknown machine instruction name").sees("line 35: S_ENDPG 0").sees("SI_SPILL_V32_SAVE");
    folder.write("a.mir", text.replace("    %5:sreg_32 = S_MOV_B32 1234\n", "").replace(", implicit %5", ""));
    pty.sees("1 finding went: inactive-threads at greedy")
        .sees("input ≠")
        .press("D")
        .sees("previous build: after greedy");
    assert!(!pty.text().contains("stale"));
}

#[test]
fn a_rebuilt_compiler_reloads_and_a_new_save_cancels_it() {
    let folder = Folder::new();
    let mut pty = Pty::open(WIDE, &[SPILL, "--llc", &folder.wrapper("")]);
    pty.sees("1 error").settle();
    folder.write("llc", "\x7fELF half linked");
    pty.sees("stale").sees("after greedy#");
    folder.wrapper("sleep 600");
    pty.sees("reloading");
    folder.wrapper("set -- \"$@\" -enable-post-misched=0");
    assert!(!pty.settle().sees("≠").text().contains("stale"));
}

#[test]
fn filecheck_turns_red_and_green_again() {
    let folder = Folder::new();
    let text = read("samples/reg-sequence.mir");
    let mut pty = Pty::open(WIDE, &[&folder.write("a.mir", &text)]);
    pty.sees("FileCheck ✓").settle();
    folder.write("a.mir", text.replace("-2048", "-2047"));
    pty.sees("FileCheck ✗")
        .sees("line 10: # CHECK: GLOBAL_LOAD_DWORD [[BASE]], -2047")
        .press("C")
        .sees("llc's output")
        .sees("-2048");
    folder.write("a.mir", &text);
    pty.sees("FileCheck passes").sees("FileCheck ✓");
}

#[test]
fn a_growing_log_is_read_on() {
    let folder = Folder::new();
    let log = read("tests/data/spill.log");
    let (start, rest) = log.split_at(log.find("SI_SPILL_V32_SAVE").unwrap());
    let file = folder.write("a.log", start);
    let mut pty = Pty::open(WIDE, &[&file]);
    assert!(!pty.settle().sees("stops short").text().contains("1 error"));
    let mut growing = std::fs::File::options().append(true).open(&file).unwrap();
    growing.write_all(format!("{rest}LLVM ERROR: boom\n").as_bytes()).unwrap();
    drop(growing);
    assert!(!pty.sees("prologepilog").sees("2 errors").settle().text().contains("stops short"));
}

#[test]
fn a_theme_file_reloads() {
    let folder = Folder::new();
    let mut pty = Pty::open(WIDE, &[SPILL, "--theme", &folder.write("my.tmTheme", read("themes/dark.tmTheme"))]);
    let background = |pty: &Pty| pty.parser.screen().cell(1, 0).unwrap().bgcolor();
    let dark = background(pty.settle());
    folder.write("my.tmTheme", read("themes/light.tmTheme"));
    while background(&pty) == dark {
        assert!(pty.read(Duration::from_secs(30)));
    }
}

#[test]
fn without_watching_only_the_key_reloads() {
    let folder = Folder::new();
    let mut pty = Pty::open(WIDE, &[&folder.write("a.mir", read(SPILL)), "--no-watch"]);
    pty.sees("1 error").sees("done");
    folder.write("a.mir", read(SPILL).replace("1234", "1111"));
    while pty.read(Duration::from_secs(1)) {}
    assert!(pty.text().contains("S_MOV_B32 1234"), "{}", pty.text());
    pty.press("\x12").sees("1111");
}

#[test]
fn a_finding_that_went_is_told_when_the_verifier_ends_last() {
    let folder = Folder::new();
    let text = read("samples/wrong-fold.mir");
    let file = folder.write("a.mir", &text);
    let slow_verifier = folder.wrapper("case \"$*\" in *verify-machineinstrs*) sleep 2;; esac");
    let mut pty = Pty::open(WIDE, &[&file, "--llc", &slow_verifier]);
    pty.sees("1 error").settle();
    folder.write("a.mir", text.replace("0, %2, 1, %2, 1, 0", "0, %2, 0, %2, 1, 0"));
    pty.sees("1 finding went: changed-behaviour at si-fold-operands");
}
