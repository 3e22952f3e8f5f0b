//! Watch mode keeps the user's place, and keeps watching, whatever happens to the files.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use crate::harness::*;
use crate::support::MIRDBG;
use crate::support::pty::Pty;
use crate::terminal::ended;

const WIDE: (u16, u16) = (180, 44);
const MISSING: &str = "is not in this run";

fn three_functions() -> String {
    let mut text = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s\n".to_owned();
    for (name, number) in [("one", 111), ("two", 222), ("three", 333)] {
        text += &format!("define i32 @{name}(ptr addrspace(1) %p) {{\n  %a = load i32, ptr addrspace(1) %p\n");
        text += &format!("  %b = add i32 %a, {number}\n  ret i32 %b\n}}\n");
    }
    text
}

fn log_of_three_functions() -> String {
    llc(&["-print-after=si-insert-waitcnts,finalize-isel"], &three_functions()).err
}

#[track_caller]
fn is_back_at<'a>(pty: &'a mut Pty, function: &str, pass: &str) -> &'a mut Pty {
    let is_back = |screen: &str| screen.contains(function) && screen.contains(pass) && !screen.contains(MISSING);
    pty.until(&format!("{function} at {pass}"), is_back).settle().sees(function).sees(pass)
}

#[test]
fn the_view_returns_after_a_crash_and_a_rename() {
    let folder = Folder::new();
    let text = three_functions();
    let mut pty = Pty::open(WIDE, &[&folder.write("a.ll", &text), "-f", "three", "-p", "si-insert-waitcnts"]);
    pty.sees("after si-insert-waitcnts").settle();
    // Instruction selection has no pattern for another target's intrinsic.
    let crashing = text.replace("add i32 %a, 333", "call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %a)");
    folder.write("a.ll", crashing + "declare i32 @llvm.x86.bmi.pdep.32(i32, i32)\n");
    pty.sees(&format!("si-insert-waitcnts {MISSING}"));
    folder.write("a.ll", &text);
    is_back_at(&mut pty, "@three 3/3", "after si-insert-waitcnts");

    folder.write("a.ll", text.replace("@three", "@other"));
    pty.sees(&format!("@three {MISSING}")).sees("@other 3/3").sees("after si-insert-waitcnts").settle();
    folder.write("a.ll", text.replace("@three", "@other").replace("@one", "@three"));
    is_back_at(&mut pty, "@three 1/3", "after si-insert-waitcnts");
}

#[test]
fn the_view_returns_once_the_flags_run_its_pass_again() {
    let folder = Folder::new();
    let text = three_functions();
    let mut pty = Pty::open(WIDE, &[&folder.write("a.ll", &text), "-f", "two", "-p", "si-fold-operands"]);
    pty.sees("after si-fold-operands").settle();
    folder.write("a.ll", text.replace("< %s", "-O0 < %s"));
    pty.sees(&format!("si-fold-operands {MISSING}")).sees("@two 2/3").settle();
    folder.write("a.ll", &text);
    is_back_at(&mut pty, "@two 2/3", "after si-fold-operands");
}

#[test]
fn a_log_that_is_written_anew_keeps_the_place() {
    let folder = Folder::new();
    let log = log_of_three_functions();
    let (start, rest) = log.split_at(log.find("function two").unwrap());
    let file = folder.write("a.log", &log);
    let mut pty = Pty::open(WIDE, &[&file, "-f", "three", "-p", "si-insert-waitcnts"]);
    pty.sees("@three 3/3").settle();
    let mut growing = File::create(&file).unwrap();
    let (banner, first_function) = start.split_at(start.find('\n').unwrap() + 1);
    growing.write_all(banner.as_bytes()).unwrap();
    pty.sees("stale").sees("defines no function");
    growing.write_all(first_function.as_bytes()).unwrap();
    pty.sees(&format!("@three {MISSING}"));
    growing.write_all(rest.as_bytes()).unwrap();
    is_back_at(&mut pty, "@three 3/3", "after si-insert-waitcnts");
}

#[test]
fn a_function_is_waited_for_only_in_a_log_that_may_grow() {
    let folder = Folder::new();
    let log = log_of_three_functions();
    let (start, rest) = log.split_at(log.find("function two").unwrap());
    let file = folder.write("a.log", start);
    let mut growing = File::options().append(true).open(&file).unwrap();
    let mut pty = Pty::open(WIDE, &[&file, "-f", "three", "-p", "si-insert-waitcnts"]);
    pty.sees(&format!("@three {MISSING}")).settle();
    growing.write_all(rest.as_bytes()).unwrap();
    is_back_at(&mut pty, "@three 3/3", "after si-insert-waitcnts");

    assert_eq!(ended(&mut Pty::open(WIDE, &[&file, "-f", "four", "--no-watch"])).exit_code(), 2);
    growing.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    assert_eq!(ended(&mut Pty::open(WIDE, &[&file, "-f", "four"])).exit_code(), 2);
}

#[test]
fn a_current_folder_that_is_made_anew_is_entered_again() {
    let folder = Folder::new();
    let make = |number: &str| {
        fs::create_dir(folder.path("work")).unwrap();
        folder.write("work/a.mir", read(SPILL).replace("1234", number));
    };
    make("1234");
    let mut pty = Pty::spawn(WIDE, "sh", &["-c", &format!("cd {}; exec {MIRDBG} a.mir", folder.path("work"))], &[]);
    pty.sees("S_MOV_B32 1234").settle();
    fs::remove_dir_all(folder.path("work")).unwrap();
    pty.sees("stale");
    make("1111");
    pty.sees("S_MOV_B32 1111").settle();
    fs::rename(folder.path("work"), folder.path("old")).unwrap();
    pty.settle();
    folder.write("old/a.mir", read(SPILL).replace("1234", "2222"));
    pty.sees("S_MOV_B32 2222").settle();
    make("3333");
    pty.sees("S_MOV_B32 3333");
}

#[test]
fn an_llc_that_is_open_for_writing_is_run_once_it_is_closed() {
    let folder = Folder::new();
    let llc = folder.wrapper("");
    let mut pty = Pty::open(WIDE, &[SPILL, "--llc", &llc]);
    pty.sees("1 error").settle();
    let mut linker = File::options().append(true).open(&llc).unwrap();
    linker.write_all(b"# linked anew\n").unwrap();
    pty.sees("stale");
    drop(linker);
    pty.until("a fresh view", |screen| !screen.contains("stale")).settle();
}

#[test]
fn a_cancelled_run_asks_no_other_llc_and_the_trace_starts_no_reload() {
    let folder = Folder::new();
    let file = folder.write("a.mir", read(SPILL));
    let trace = folder.path("trace");
    let args = [&file, "--llc", &folder.wrapper("sleep 0.5"), "--watch", &folder.path("")];
    let mut pty = Pty::spawn(WIDE, MIRDBG, &args, &[("MIRDBG_LOG", &trace)]);
    pty.sees("1 error").settle();
    for number in 5000..=5010 {
        folder.write("a.mir", read(SPILL).replace("1234", &number.to_string()));
        std::thread::sleep(Duration::from_millis(100));
    }
    pty.sees("S_MOV_B32 5010").settle();
    assert!(read(&trace).contains("cancelled=true"));
    assert_eq!(read(&trace).matches("--version gave").count(), 1);
}

#[test]
fn compare_outlives_a_broken_save_during_its_other_run() {
    let (folder, other) = (Folder::new(), Folder::new());
    let file = folder.write("a.mir", read(SPILL));
    let slow = other.wrapper(&format!("[ -e {} ] || sleep 600", other.path("go")));
    let mut pty = Pty::open(WIDE, &["compare", &file, "--other-llc", &slow]);
    pty.settle();
    folder.write("a.mir", "");
    pty.sees("stale").sees("the other run: ");
    other.write("go", "");
    folder.write("a.mir", read(SPILL).replace("1234", "1111"));
    pty.until("a fresh view", |screen| !screen.contains("stale")).settle().sees("no difference");
}

#[test]
fn a_broken_save_has_no_verdict_to_wait_for() {
    let folder = Folder::new();
    let text = read("samples/reg-sequence.mir");
    let mut pty = Pty::open(WIDE, &[&folder.write("a.mir", &text)]);
    pty.sees("FileCheck ✓").settle();
    folder.write("a.mir", text.replace("REG_SEQUENCE", "NO_SUCH_OPCODE"));
    pty.sees("stale").sees("FileCheck not run");
    folder.write("a.mir", &text);
    pty.sees("FileCheck ✓");
}
