//! Keys, the mouse and signals, with the real llc.

use std::time::{Duration, Instant};

use portable_pty::PtySize;

use crate::harness::*;
use crate::support::MIRDBG;
use crate::support::pty::Pty;

const WIDE: (u16, u16) = (180, 44);

/// The code to the right of the cursor's sign.
fn cursor_row(screen: &str) -> &str {
    // The pass list has its own `▸`, next to the screen's edge.
    let mut beside_list = screen.lines().filter_map(|line| Some(line.split_once("││")?.1));
    beside_list.find_map(|code| Some(code.split_once('▸')?.1)).unwrap_or_default()
}

#[track_caller]
fn cursor_on<'a>(pty: &'a mut Pty, text: &str) -> &'a mut Pty {
    pty.until(&format!("the cursor on {text}"), |screen| cursor_row(screen).contains(text))
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Waits for the end, and gives the exit status once the terminal is as it was.
#[track_caller]
pub fn ended(pty: &mut Pty) -> portable_pty::ExitStatus {
    while pty.read(Duration::from_secs(30)) {}
    eventually("the program ended", || !pty.is_running());
    let screen = pty.parser.screen();
    assert!(!screen.alternate_screen());
    assert!(!screen.hide_cursor());
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    pty.child.wait().unwrap()
}

/// One that has ended but is not yet reaped does not count.
fn is_alive(process_id: &str) -> bool {
    match std::fs::read_to_string(format!("/proc/{process_id}/stat")) {
        Ok(stat) => !stat.contains(") Z "),
        // Not every system has /proc.
        Err(_) => run("sh", &["-c", &format!("kill -0 {process_id}")], &[], b"").status == 0,
    }
}

#[test]
fn opens_on_the_bug_steps_and_quits() {
    let mut pty = Pty::open(WIDE, &[SPILL]);
    pty.sees("after greedy#").sees("✗+ SI_SPILL_V32_SAVE").sees("above the exec restore in bb.2");
    pty.press("l")
        .sees("after virtregrewriter#")
        .press("\x1b[D")
        .sees("after greedy#")
        .press("\x1b[1;2C")
        .sees("no change");
    pty.press("g!").sees("✗+ SI_SPILL_V32_SAVE").press("q");
    assert!(ended(&mut pty).success());
}

#[test]
fn the_cursor_stays_on_its_instruction() {
    let mut pty = Pty::open(WIDE, &["samples/nested-branches.mir", "-p", "input"]);
    cursor_on(pty.settle().press("/SI_ELSE\r"), "SI_ELSE");
    cursor_on(pty.press("psi-lower-control-flow\r").sees("after si-lower-control-flow"), "S_OR_SAVEEXEC");
    cursor_on(pty.press("pinput\r").sees("╭ input"), "SI_ELSE");
    cursor_on(pty.press("%"), "SI_END_CF").press("e").sees("what formed entry &").sees("compares");
    cursor_on(pty.press("\x1b").until("no list", |screen| !screen.contains("what formed")).press("\x7f"), "SI_ELSE");
    pty.press("H").sees("╭ history").sees("expanded").press("\r").press("B").sees("history of bb.");
}

#[test]
fn pickers_choose_function_and_run_line() {
    let mut pty = Pty::open(WIDE, &["samples/indirect-insert.ll"]);
    pty.sees("@divergent_index 1/2").settle().press("funif\r").sees("@uniform_index 2/2");
    pty.press("pasm\r").sees("╭ asm").press("r\x15v8\r").sees("defs and uses of v8");
    let mut pty = Pty::open(WIDE, &["samples/sgpr-spill.mir"]);
    pty.sees("wave64").settle().press("R").sees("✓ 2 ").press("\x1b[B\r").sees("RUN 2/2").sees("wave32").sees("0x7");
}

#[test]
fn a_pinned_lane_is_followed_to_its_physical_register() {
    let mut pty = Pty::open(WIDE, &["samples/tuple-1024.mir", "-p", "input"]);
    let tuple = mirdbg(&["refs", "sub17", "--json", "-p", "input", "samples/tuple-1024.mir"]).column("text").remove(0);
    let tuple = tuple.split([' ', '.']).find(|word| word.starts_with('%')).unwrap();
    pty.settle()
        .press(&format!("&\x15{tuple}.sub17\r"))
        .sees(&format!("● {tuple}.sub17"))
        .press("pprologepilog\r")
        .sees(&format!("● {tuple}.sub17 → s"));
    pty.press("L").sees("lane chart").press("\r^").sees("live at the peak of");
}

#[test]
fn any_stage_can_be_fixed_on_the_left() {
    let mut pty = Pty::open(WIDE, &[SPILL, "-p", "input"]);
    pty.settle()
        .press("=pprologepilog\r")
        .sees("fixed: input")
        .sees("after prologepilog")
        .press("a")
        .sees("│virtregrewriter");
}

#[test]
fn compare_opens_where_the_runs_part() {
    Pty::open(WIDE, &["compare", SPILL, "--other-args=-enable-post-misched=0"])
        .sees("-enable-post-misched=0")
        .sees("this run: after postmisched")
        .sees("postmisched ≠");
}

#[test]
fn the_command_is_shown_copied_and_edited() {
    let mut pty = Pty::open(WIDE, &[SPILL]);
    pty.sees("1 error").settle().press("c").sees("-stress-regalloc=4").press("y").sees("copied");
    assert!(String::from_utf8_lossy(&pty.raw).contains("\x1b]52;c;"));
    pty.press("ce\x15-mtriple=amdgcn -mcpu=gfx90a -run-pass=machine-sink\r")
        .sees("gfx90a wave64")
        .sees("on to assembly");
    // The banner names the flag too, until the next key.
    pty.press("V").sees("rerunning").settle().press("c");
    pty.until("the command", |screen| screen.contains("╭ llc command") && !screen.contains("rerunning"));
    pty.sees("-verify-machineinstrs");
    pty.press("qA").sees("  asm");
}

#[test]
fn a_key_exports_and_a_key_edits() {
    let folder = Folder::new();
    let editor = folder.wrapper(&format!("echo \"$1\" > {}; exit", folder.path("place")));
    let mut pty = Pty::spawn(WIDE, MIRDBG, &[SPILL, "-p", "prologepilog"], &[("EDITOR", &editor)]);
    pty.settle().press(&format!("X\x15{}\r", folder.path("t.mir"))).sees("gives the same result");
    assert!(std::fs::read_to_string(folder.path("t.mir")).unwrap().contains("prologepilog"));
    pty.press("/1234\r").sees("file line 29").press("E").press("?").sees("Passes");
    assert_eq!(std::fs::read_to_string(folder.path("place")).unwrap(), "+29\n");
}

#[test]
fn the_mouse_and_resizing_work() {
    let mut pty = Pty::open(WIDE, &[SPILL]);
    let place = |pty: &mut Pty, text: &str| {
        let screen = pty.settle().text();
        let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        format!("\x1b[<0;{};{}M", line[..line.rfind(text).unwrap()].chars().count() + 1, row + 1)
    };
    let click = place(&mut pty, "prologepilog");
    pty.press(&click).sees("after prologepilog");
    let click = place(&mut pty, "S_CBRANCH_EXECZ");
    cursor_on(pty.press(&click), "S_CBRANCH_EXECZ");
    cursor_on(pty.press("\r"), "bb.2:");
    for (cols, rows, text) in [(20, 5, "is too"), (31, 9, "help"), (80, 24, "╭ after prologepilog")] {
        pty.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        pty.parser.screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        pty.press("z").sees(text);
    }
    assert!(!pty.settle().text().contains("╭ before"));
}

#[test]
fn random_keys_at_random_sizes_never_crash_it() {
    let keys: Vec<char> =
        "lllhhjjjjkk<>pfRAI=D gG][wb\t.,/nN\r\r\r\x7f!FVmdur*&L^%eHBzaPUtC?01soOZ:#MK~v\"+'-".chars().collect();
    let files = [files_in("samples"), files_in("tests/data")].concat();
    assert!(!files.is_empty());
    for (seed, file) in (0..).zip(&files) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut pty = Pty::open((rng.u16(30..200), rng.u16(9..50)), &[file]);
        pty.sees("@");
        for _ in 0..400 {
            pty.press(&keys[rng.usize(..keys.len())].to_string());
            if rng.u8(..3) == 0 {
                pty.press("\x1b\x1b");
            }
            pty.read(Duration::from_millis(3));
        }
        assert!(pty.is_running(), "{file}: {}", pty.text());
        assert!(ended(pty.press("\x03")).success(), "{file}: {}", pty.text());
    }
}

#[test]
fn a_log_on_standard_input_leaves_the_keys_working() {
    let mut pty = Pty::spawn(WIDE, "sh", &["-c", &format!("cat tests/data/spill.log | {MIRDBG} -")], &[]);
    pty.sees("after greedy#3").sees("done").press("l").sees("after virtregrewriter#3").press("q");
    assert!(ended(&mut pty).success());
}

#[test]
fn bad_input_ends_with_its_message() {
    for (args, message) in [
        (&["no-such.mir"][..], "no such file"),
        (&[SPILL, "-p", "nope"], "no pass is named"),
        (&[SPILL, "--theme", "nope"], "nope"),
    ] {
        let mut pty = Pty::open(WIDE, args);
        assert_eq!(ended(&mut pty).exit_code(), 2, "{}", pty.text());
        assert!(pty.text().contains(message), "{}", pty.text());
    }
}

#[test]
fn every_way_out_restores_the_terminal_and_ends_llc() {
    for way in ["q", "\x03", "TERM", "HUP"] {
        let folder = Folder::new();
        let slow = folder.wrapper(&format!("echo $$ > {0}.new; mv {0}.new {0}; exec sleep 600", folder.path("id")));
        let mut pty = Pty::open(WIDE, &[SPILL, "--llc", &slow]);
        // Keys are answered, and the file is shown, while llc runs.
        pty.sees("S_MOV_B32 1234").sees("running llc").press("?").sees("Passes").press("?");
        eventually("llc started", || std::fs::exists(folder.path("id")).unwrap());
        let llc_id = std::fs::read_to_string(folder.path("id")).unwrap();
        assert!(is_alive(llc_id.trim()));

        let is_key = way.len() == 1;
        if is_key {
            pty.press(way);
        } else {
            run("sh", &["-c", &format!("kill -{way} {}", pty.child.process_id().unwrap())], &[], b"").ends(0);
        }
        assert_eq!(ended(&mut pty).success(), is_key, "{way:?}");
        eventually(&format!("llc ended after {way:?}"), || !is_alive(llc_id.trim()));
    }
}

#[test]
fn ctrl_z_suspends() {
    let mut pty = Pty::spawn(WIDE, "bash", &["--norc", "-i"], &[]);
    pty.press(&format!("{MIRDBG} {SPILL}\r")).settle().press("\x1a").sees("Stopped");
    assert!(!pty.parser.screen().alternate_screen());
    pty.press("fg\r").sees("after greedy#").press("l").sees("after virtregrewriter#").press("q");
    pty.until("the shell", |screen| screen.contains("Stopped"));
}
