use super::*;
use crate::llc::testing::real_llc;

/// A wrapper whose child holds the pipes: a run of it returns only once the whole group is dead.
const HANG: &str = "sleep 1000 & echo started; echo started >&2; wait";

fn shell(script: &str) -> Job {
    let args = vec!["-c".into(), script.into()];
    Job { program: "sh".into(), args, stdin: None, dir: "/".into(), timeout: None }
}

fn run(job: &Job) -> (End, String) {
    let finished = job.run(&Cancel::default(), |_| {}).unwrap();
    (finished.end, String::from_utf8(finished.stdout).unwrap())
}

fn run_hang(cancel: &Cancel, once_started: impl FnOnce()) -> End {
    let on_stderr = |stderr: &mut dyn Read| {
        stderr.read_exact(&mut [0; "started".len()]).unwrap();
        once_started();
    };
    shell(HANG).run(cancel, on_stderr).unwrap().end
}

#[test]
fn streams_the_dumps_of_llc() {
    let dir = tempfile::tempdir().unwrap();
    let input = dir.path().join("f.ll");
    std::fs::write(&input, "define void @probe() {\n  ret void\n}\n").unwrap();
    let args = vec!["-print-after-all".into()];
    let job = Job { program: real_llc().path, args, stdin: Some(input), dir: dir.path().into(), timeout: None };
    let (finished, dumps) = job.run_keeping_stderr(&Cancel::default(), u64::MAX).unwrap();
    assert_eq!(finished.end, End::Exited(0));
    assert!(dumps.contains("IR Dump After"));
    assert!(String::from_utf8_lossy(&finished.stdout).contains("probe:"));
}

#[test]
fn reports_how_the_job_ended() {
    // It fills the pipe that nobody reads, and leaves a child behind.
    let script = "head -c 3000000 /dev/zero >&2; echo done; sleep 1000 & exit 3";
    assert_eq!(run(&shell(script)), (End::Exited(3), "done\n".into()));
    let (aborted, _) = run(&shell("kill -ABRT $$"));
    assert_eq!(aborted.to_string(), "crashed with SIGABRT");
    let missing = Job { program: "/no/such/llc".into(), ..shell("") };
    assert!(missing.run(&Cancel::default(), |_| {}).unwrap_err().to_string().contains("/no/such/llc"));
}

#[test]
fn a_crash_costs_no_core_file_and_no_symbols() {
    // The hard limit, since most machines set the soft one to 0 anyway.
    let (_, output) = run(&shell("ulimit -H -c; echo $LLVM_DISABLE_SYMBOLIZATION"));
    assert_eq!(output, "0\n1\n");
}

#[test]
fn a_timeout_kills_the_group_and_keeps_the_output() {
    let timeout = Duration::from_secs(1);
    assert_eq!(run(&Job { timeout: Some(timeout), ..shell(HANG) }), (End::TimedOut(timeout), "started\n".into()));
}

#[test]
fn cancelling_or_a_panic_kills_the_group() {
    let cancel = Cancel::default();
    assert_eq!(run_hang(&cancel, || cancel.cancel()), End::Cancelled);
    assert_eq!(run_hang(&cancel, || unreachable!()), End::Cancelled);
    assert!(std::panic::catch_unwind(|| run_hang(&Cancel::default(), || panic!("in the reader"))).is_err());
}

#[test]
fn kill_all_kills_the_group() {
    // It would kill the jobs of other tests, so this one runs again in a process of its own.
    if std::env::var_os("MIRDBG_TEST_ALONE").is_some() {
        assert_eq!(run_hang(&Cancel::default(), kill_all), End::Cancelled);
        return;
    }
    let mut alone = Command::new(std::env::current_exe().unwrap());
    let output = alone.arg("kill_all_kills_the_group").env("MIRDBG_TEST_ALONE", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
}

#[test]
fn stops_at_the_limits() {
    let end = |memory, script| {
        let limits = Limits { memory, stdout: 1000, stderr: 1000 };
        shell(script).run_within(&limits, Streams::Apart, &Cancel::default(), |_| {}).unwrap().end
    };
    assert!(matches!(end(4096, HANG), End::OutOfMemory(4097..)));
    assert_eq!(end(u64::MAX, "yes"), End::OutputLimit);
    assert_eq!(end(u64::MAX, "yes >&2"), End::OutputLimit);
}
