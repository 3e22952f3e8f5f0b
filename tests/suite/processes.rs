//! mirdbg among other processes: a shell's job, an editor, a wrapper's children, and a reader that leaves.

use std::time::{Duration, Instant};

use crate::harness::*;
use crate::support::MIRDBG;
use crate::support::pty::Pty;
use crate::terminal::ended;

const WIDE: (u16, u16) = (180, 44);

#[test]
fn ctrl_z_suspends_the_whole_job() {
    // The `; true` keeps the inner shell alive, as `make` is.
    for job in [format!("sh -c '{MIRDBG} {SPILL}; true'"), format!("(cat {SPILL}; exec >&-; sleep 600) | {MIRDBG} -")] {
        let mut pty = Pty::spawn(WIDE, "bash", &["--norc", "-i"], &[]);
        pty.press(&format!("{job}\r")).settle().press("\x1a").sees("Stopped");
        pty.press("echo $((6000 + 7)); fg\r").sees("after greedy#").press("l").sees("after virtregrewriter#");
        pty.press("q").sees("6007").press("\x03");
    }
}

#[test]
fn ctrl_c_in_the_editor_is_the_editors() {
    let folder = Folder::new();
    let editor = folder.wrapper("echo editing; exec sleep 600");
    let mut pty = Pty::spawn(WIDE, MIRDBG, &[SPILL], &[("EDITOR", &editor)]);
    pty.settle().press("E").sees("editing").press("\x03").sees("SIGINT").press("l").sees("after virtregrewriter#");
    // Afterwards the signal is mirdbg's again.
    run("sh", &["-c", &format!("kill -INT {}", pty.child.process_id().unwrap())], &[], b"").ends(0);
    assert!(!ended(&mut pty).success());
}

#[test]
fn an_editor_that_came_with_an_escape_gets_its_keys() {
    let folder = Folder::new();
    let editor =
        folder.wrapper(&format!("echo editing; sleep 1; read line; echo \"$line\" > {}; exit", folder.path("typed")));
    let mut pty = Pty::spawn(WIDE, MIRDBG, &[SPILL], &[("EDITOR", &editor)]);
    pty.settle().press("\x1bE").sees("editing").press("words\r").sees("after greedy#");
    assert_eq!(read(&folder.path("typed")), "words\n");
}

#[test]
fn escape_and_ctrl_c_in_one_read_quit() {
    let mut pty = Pty::open(WIDE, &[SPILL]);
    assert!(ended(pty.settle().press("\x1b\x03")).success());
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let folder = Folder::new();
    for signal in ["HUP", "INT"] {
        let llc = folder.wrapper(&format!("kill -{signal} $PPID; sleep 0.2"));
        let script = format!("trap '' {signal}; exec {MIRDBG} passes --llc {llc} {SPILL}");
        run("sh", &["-c", &script], &[], b"").ends(0).says("greedy");
    }
    let llc = folder.wrapper("kill -TERM $PPID; sleep 5");
    run(MIRDBG, &["passes", "--llc", &llc, SPILL], &[], b"").ends(-1);
}

#[test]
fn a_process_that_left_the_group_and_holds_the_pipes_is_not_waited_for() {
    // With job control, bash gives each background job a group of its own. Both end once nobody reads them.
    for stray in ["while echo -n ' '; do sleep 2; done", "yes ' ' >&2"] {
        let folder = Folder::new();
        let leave = format!("bash -c \"set -m; {stray} &\"");
        let started = Instant::now();
        let hanging = folder.wrapper(&format!("{leave}; sleep 600"));
        mirdbg(&["passes", "--timeout", "1", "--llc", &hanging, SPILL]).ends(1).says("timeout of 1 s");
        assert!(started.elapsed() < Duration::from_secs(30), "{stray}");
    }
    let folder = Folder::new();
    let finishing = folder.wrapper("bash -c 'set -m; while sleep 5 && echo; do :; done &'");
    mirdbg(&["passes", "--llc", &finishing, SPILL]).ends(0).says("prologepilog");
}

#[test]
fn time_spent_suspended_does_not_count_toward_the_timeout() {
    let folder = Folder::new();
    let llc = folder.wrapper("sleep 0.3; kill -STOP $PPID; sleep 5; kill -CONT $PPID");
    mirdbg(&["passes", "--timeout", "5", "--llc", &llc, "samples/reg-sequence.mir"]).ends(0);
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    let folder = Folder::new();
    let failing = folder.write("a.mir", read("samples/reg-sequence.mir").replace("-2048", "-2047"));
    let refused = folder.write("b.mir", read(SPILL).replace("S_ENDPGM", "S_ENDPG"));
    for (command, status) in [
        (format!("check {SPILL}"), 1),
        (format!("check samples/reg-sequence.mir samples/sgpr-spill.mir {SPILL}"), 1),
        ("check samples/reg-sequence.mir".into(), 0),
        (format!("runs {failing}"), 1),
        (format!("compare {SPILL} --other-args=-enable-post-misched=0"), 1),
        (format!("show {refused}"), 1),
        ("man".into(), 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut mirdbg = std::process::Command::new(MIRDBG);
        let output =
            mirdbg.args(command.split(' ')).envs(crate::support::environment()).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
