//! Runs FileCheck and reads its verdict.

use std::path::Path;
use std::time::Duration;

use color_eyre::eyre::{Result, bail};

use super::process::{Cancel, End, Job};
use super::{scratch_folder, write_temporary};
use crate::text::printable;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPORT_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    Failed(Mismatch),
}

/// FileCheck's first diagnostic. Lines count from 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mismatch {
    pub message: String,
    pub check_line: Option<usize>,
    /// Where scanning began, or where the excluded or misplaced match is.
    pub input_line: Option<usize>,
    /// The "possible intended match".
    pub near_line: Option<usize>,
}

/// `flags` must be guarded.
pub fn file_check(
    program: &Path,
    flags: &[String],
    check_file: &Path,
    input: &[u8],
    cancel: &Cancel,
) -> Result<Verdict> {
    let dir = scratch_folder()?;
    let stdin = dir.path().join("input");
    write_temporary(&stdin, input)?;
    let check_file = std::path::absolute(check_file)?;
    let check_name = check_file.to_string_lossy();
    let mut args = flags.to_vec();
    args.push("-dump-input=never".into());
    args.push(check_name.to_string());

    let job = Job { program: program.into(), args, stdin: Some(stdin), dir: dir.path().into(), timeout: Some(TIMEOUT) };
    let (finished, report) = job.run_keeping_stderr(cancel, MAX_REPORT_BYTES)?;
    match finished.end {
        End::Exited(0) => Ok(Verdict::Passed),
        // 2 is a bad pattern, an unused prefix or empty input, each of which fails the test too.
        End::Exited(1 | 2) => Ok(Verdict::Failed(first_mismatch(&report, &check_name))),
        end => bail!("{} {end}, so there is no verdict", program.display()),
    }
}

/// Reads the first error, and the notes that stand between it and the next:
///
/// ```text
/// /test.mir:2:8: error: CHECK: expected string not found in input
/// <stdin>:1:6: note: scanning from here
/// <stdin>:3:1: note: possible intended match here
/// ```
fn first_mismatch(report: &str, check_name: &str) -> Mismatch {
    let mut lines = report.lines();
    let Some(mut mismatch) = lines.find_map(|line| parse_error(line, check_name)) else {
        let line = report.lines().next().unwrap_or("FileCheck failed and gave no reason");
        let message = line.split_once("error: ").map_or(line, |(_, message)| message);
        return Mismatch { message: printable(message).into(), ..Mismatch::default() };
    };
    for line in lines {
        if parse_error(line, check_name).is_some() {
            break;
        }
        let Some((number, message)) = parse_diagnostic(line, "<stdin>", "note") else { continue };
        if message == "possible intended match here" {
            mismatch.near_line = Some(number);
        } else if mismatch.input_line.is_none() {
            mismatch.input_line = Some(number);
        }
    }
    mismatch
}

fn parse_error(line: &str, check_name: &str) -> Option<Mismatch> {
    // FileCheck makes up file names for the patterns that its flags give.
    for file in [check_name, "command line", "Global defines"] {
        if let Some((number, message)) = parse_diagnostic(line, file, "error") {
            let check_line = if file == check_name { Some(number) } else { None };
            return Some(Mismatch { message: printable(message).into(), check_line, ..Mismatch::default() });
        }
    }
    None
}

/// The line and message of `FILE:LINE:COLUMN: SEVERITY: MESSAGE`.
fn parse_diagnostic<'a>(line: &'a str, file: &str, severity: &str) -> Option<(usize, &'a str)> {
    let rest = line.strip_prefix(file)?.strip_prefix(':')?;
    let (number, rest) = rest.split_once(':')?;
    let (_column, rest) = rest.split_once(": ")?;
    let message = rest.strip_prefix(severity)?.strip_prefix(": ")?;
    Some((number.parse().ok()?, message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::real_llc;

    fn failure(args: &[&str], checks: &str) -> Option<Mismatch> {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a: é.mir");
        std::fs::write(&file, checks).unwrap();
        let flags: Vec<String> = args.iter().map(|&arg| arg.into()).collect();
        let program = real_llc().file_check().expect("FileCheck is not installed");
        match file_check(&program, &flags, &file, b"first\nsecond\nS_MOV_B32 1\n", &Cancel::default()).unwrap() {
            Verdict::Passed => None,
            Verdict::Failed(mismatch) => Some(mismatch),
        }
    }

    #[test]
    fn passes_on_its_flags() {
        assert_eq!(failure(&["-check-prefix=A", "-DX=second"], "A: [[X]]"), None);
    }

    #[test]
    fn points_at_a_missing_line_and_its_nearest_match() {
        let mismatch = failure(&[], "CHECK: first\nCHECK: S_MOV_B32 2").unwrap();
        assert_eq!(mismatch.check_line, Some(2));
        assert_eq!(mismatch.input_line, Some(1));
        assert_eq!(mismatch.near_line, Some(3));
    }

    #[test]
    fn points_at_an_excluded_line() {
        let by_check = failure(&[], "\n\nCHECK-NOT: second").unwrap();
        assert_eq!(by_check.check_line, Some(3));
        assert_eq!(by_check.input_line, Some(2));
        assert_eq!(by_check.near_line, None);

        let by_flag = failure(&["-implicit-check-not=second"], "CHECK: first").unwrap();
        assert_eq!(by_flag.check_line, None);
        assert_eq!(by_flag.input_line, Some(2));
    }

    #[test]
    fn a_file_without_checks_fails() {
        assert!(failure(&[], "nothing").unwrap().message.starts_with("no check strings"));
    }
}
