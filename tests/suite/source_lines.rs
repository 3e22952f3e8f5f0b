//! The source pane and its keys.

use crate::from_source::c_project;
use crate::harness::*;
use crate::support::pty::Pty;
use crate::support::{CLANG, MIRDBG};

const WIDE: (u16, u16) = (180, 44);

#[test]
fn a_spill_leads_to_its_source_line() {
    let mut pty = Pty::open(WIDE, &["samples/spill.hip", "-p", "prologepilog"]);
    pty.settle().press("/_SAVE\r").sees("─ samples/spill.hip:8:").sees("▸    8         window[i] = data[");
}

#[test]
fn a_source_line_marks_its_instructions_at_every_stage() {
    let (folder, file) = c_project();
    let editor = folder.wrapper(&format!("echo \"$@\" > {}; exit", folder.path("place")));
    let mut pty = Pty::spawn(WIDE, MIRDBG, &[&file, "-p", "finalize-isel"], &[("EDITOR", &editor)]);
    pty.settle().press("/1234\r").sees("a.h:2:14, inlined at").sees("▸    2     return x * 1234 / n;");
    pty.press("E").press("?").sees("Passes").press("?");
    assert_eq!(std::fs::read_to_string(folder.path("place")).unwrap(), format!("+2 {}\n", folder.path("a.h")));

    pty.press("+").sees("▸»   2     return x").sees("a.h:2`");
    let marks = |pty: &mut Pty| pty.settle().text().matches('»').count();
    let of_header = marks(&mut pty);
    assert!(of_header > 2, "{}", pty.text());
    pty.press("-").sees("▸    3     return scaled(").press("+").sees("a.c:3`");
    assert!(marks(&mut pty) > of_header);
    pty.press("pasm\r").sees("╭ asm");
    assert!(marks(&mut pty) > 2);
    pty.press("'").sees("line  instructions").press("include\r").sees("no match for");
    pty.press("\"").until("no pane", |screen| !screen.contains("int f(int *p"));
}

#[test]
fn the_pane_opens_for_ir_with_debug_information() {
    let (folder, file) = c_project();
    run(&CLANG, &["-O2", "-g", "-S", "-emit-llvm", &file, "-o", &folder.path("a.ll")], &[], b"").ends(0);
    let mut pty = Pty::open(WIDE, &[&folder.path("a.ll"), "-p", "input"]);
    assert!(!pty.settle().press("/1234\r").sees("a.h:2:14").text().contains("x * 1234"));
    pty.press("\"").sees("return x * 1234 / n;");
    std::fs::remove_file(folder.path("a.h")).unwrap();
    pty.press("\x12").sees("reloaded").settle().press("n-").sees("the file was not found");
}
