//! Runs llc and mirdbg within limits, since some of LLVM's tests never finish and take a gigabyte in a few seconds.

use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Folder, Ran};
use crate::sample::Omission;
use crate::support::{LLC, environment, measured_build};

pub const LLC_SECONDS: u64 = 15;
/// mirdbg gets only what llc has compiled in time, but has llc print every stage, and then runs them.
pub const MIRDBG_SECONDS: u64 = 300;
const RESIDENT_KILOBYTES: u64 = 4 << 20;
const OUTPUT_BYTES: u64 = 1 << 30;

/// A file that llc does not compile has no known answer, and is left out.
pub fn llc(file: &str, flags: &[String], more_flags: &[&str]) -> Result<Ran, Omission> {
    let mut command = Command::new(&LLC.path);
    command.args(flags).args(more_flags).args([file, "-o", "-"]);
    match run(command, LLC_SECONDS) {
        Ok(ran) if ran.status == 0 => Ok(ran),
        Ok(_) => Err(Omission::left_out("llc or its verifier refuses it")),
        Err(limit) => Err(Omission::LeftOut(format!("llc passes the limit on {limit}"))),
    }
}

/// Runs a subcommand with `--json`. It must end with status 0 or 1.
pub fn mirdbg(args: &[&str], llc_flags: &[String]) -> Result<Ran, Omission> {
    let ran = try_mirdbg(args, llc_flags, MIRDBG_SECONDS).map_err(Omission::Failed)?;
    if ran.status == 2 {
        return Err(Omission::Failed(format!("mirdbg {} refuses it: {}", args[0], ran.err)));
    }
    Ok(ran)
}

/// As [`mirdbg`], where it may refuse its input. Only a crash or a limit is an error.
pub fn try_mirdbg(args: &[&str], llc_flags: &[String], llc_seconds: u64) -> Result<Ran, String> {
    let mut command = Command::new(measured_build());
    command.args(args).args(["--json", "--timeout", &llc_seconds.to_string()]);
    if !llc_flags.is_empty() {
        command.arg("--").args(llc_flags);
    }
    match run(command, MIRDBG_SECONDS) {
        Ok(ran) if matches!(ran.status, 0..=2) && !ran.err.contains("panicked") => Ok(ran),
        Ok(ran) => Err(format!("mirdbg {} crashes: {}", args[0], ran.err)),
        Err(limit) => Err(format!("mirdbg {} passes the limit on {limit}", args[0])),
    }
}

/// The error names the limit that was passed.
fn run(mut command: Command, seconds: u64) -> Result<Ran, &'static str> {
    // llc prints its dumps a few bytes at a time, which costs far more into a pipe than into a file.
    let folder = Folder::new();
    let outputs = [folder.path("out"), folder.path("err")];
    command.envs(environment()).env("LLVM_DISABLE_SYMBOLIZATION", "1").current_dir(folder.path(""));
    command.stdin(Stdio::null()).stdout(File::create(&outputs[0]).unwrap()).stderr(File::create(&outputs[1]).unwrap());

    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            let [out, err] = outputs.map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned());
            return Ok(Ran { status: status.code().unwrap_or(-1), out, err });
        }
        let passed_limit = if started.elapsed().as_secs() >= seconds {
            "time"
        } else if resident_kilobytes(&child).is_some_and(|size| size > RESIDENT_KILOBYTES) {
            "memory"
        } else if outputs.iter().any(|path| std::fs::metadata(path).unwrap().len() > OUTPUT_BYTES) {
            "output"
        } else {
            // Most runs are over in a few hundredths of a second.
            std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_millis(2), Duration::from_millis(100)));
            continue;
        };
        stop(child);
        return Err(passed_limit);
    }
}

/// `None` on a system without `/proc`, where only the limit on time bounds the memory.
fn resident_kilobytes(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let (_, rest) = status.split_once("VmRSS:")?;
    rest.split_whitespace().next()?.parse().ok()
}

/// Asks first, so that mirdbg can stop the llcs that it has started.
fn stop(mut child: Child) {
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    child.kill().unwrap();
    child.wait().unwrap();
}
