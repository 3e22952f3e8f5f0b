//! Runs FileCheck and reads its verdict.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use color_eyre::eyre::{Result, WrapErr, bail};

use super::lit;
use super::process::{Cancel, End, Job};
use crate::text::printable;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPORT_BYTES: u64 = 4 << 20;

/// The FileCheck of a RUN line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckCommand {
    /// Guarded, and without the check file.
    pub args: Vec<String>,
    /// It is fed llc's result.
    pub stdout: bool,
    /// It is fed llc's messages.
    pub stderr: bool,
}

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

pub fn file_check(
    program: &Path,
    command: &CheckCommand,
    check_file: &Path,
    input: &[u8],
    cancel: &Cancel,
) -> Result<Verdict> {
    const NO_ROOM: &str = "cannot write FileCheck's input to a temporary folder; check $TMPDIR";
    let dir = tempfile::tempdir().wrap_err(NO_ROOM)?;
    let stdin = dir.path().join("input");
    std::fs::write(&stdin, input).wrap_err(NO_ROOM)?;
    let check_file = std::path::absolute(check_file)?;
    let check_name = check_file.to_string_lossy();
    let mut args: Vec<String> =
        command.args.iter().map(|word| lit::substitute(word, &check_file, dir.path())).collect();
    args.extend(["-dump-input=never".into(), check_name.to_string()]);

    let job = Job { program: program.into(), args, stdin: Some(stdin), dir: dir.path().into(), timeout: Some(TIMEOUT) };
    let mut report = Vec::new();
    match job.run(cancel, |stderr| _ = stderr.take(MAX_REPORT_BYTES).read_to_end(&mut report))?.end {
        End::Exited(0) => Ok(Verdict::Passed),
        // 2 is a bad pattern, an unused prefix or empty input, each of which fails the test too.
        End::Exited(1 | 2) => Ok(Verdict::Failed(mismatch(&String::from_utf8_lossy(&report), &check_name))),
        end => bail!("{} {end}, so there is no verdict", program.display()),
    }
}

fn mismatch(report: &str, check_name: &str) -> Mismatch {
    let mut found: Option<Mismatch> = None;
    for line in report.lines() {
        let error = [check_name, "command line", "Global defines"].into_iter().find_map(|file| {
            let (number, message) = diagnostic(line, file, "error")?;
            Some(((file == check_name).then_some(number), message))
        });
        match (&mut found, error, diagnostic(line, "<stdin>", "note")) {
            (Some(_), Some(_), _) => break,
            (None, Some((check_line, message)), _) => {
                found = Some(Mismatch { message: printable(message).into(), check_line, ..Mismatch::default() });
            }
            (Some(found), _, Some((number, "possible intended match here"))) => found.near_line = Some(number),
            (Some(found), _, Some((number, _))) => _ = found.input_line.get_or_insert(number),
            _ => {}
        }
    }
    found.unwrap_or_else(|| {
        let line = report.lines().next().unwrap_or("FileCheck failed and gave no reason");
        let message = line.split_once("error: ").map_or(line, |(_, message)| message);
        Mismatch { message: printable(message).into(), ..Mismatch::default() }
    })
}

/// The line and message of `FILE:LINE:COLUMN: SEVERITY: MESSAGE`.
fn diagnostic<'a>(line: &'a str, file: &str, severity: &str) -> Option<(usize, &'a str)> {
    let (number, rest) = line.strip_prefix(file)?.strip_prefix(':')?.split_once(':')?;
    Some((number.parse().ok()?, rest.split_once(": ")?.1.strip_prefix(severity)?.strip_prefix(": ")?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::real_llc;

    fn failure(args: &[&str], checks: &str) -> Option<Mismatch> {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a: é.mir");
        std::fs::write(&file, checks).unwrap();
        let command = CheckCommand { args: args.iter().map(|&arg| arg.into()).collect(), stdout: true, stderr: false };
        let program = real_llc().file_check().expect("FileCheck is not installed");
        match file_check(&program, &command, &file, b"first\nsecond\nS_MOV_B32 1\n", &Cancel::default()).unwrap() {
            Verdict::Passed => None,
            Verdict::Failed(mismatch) => Some(mismatch),
        }
    }

    #[test]
    fn points_at_the_check_and_the_input() {
        let lines = |args, checks| failure(args, checks).map(|m| (m.check_line, m.input_line, m.near_line));
        assert_eq!(lines(&["-check-prefix=A", "-DX=second"], "A: [[X]]"), None);
        assert_eq!(lines(&[], "CHECK: first\nCHECK: S_MOV_B32 2"), Some((Some(2), Some(1), Some(3))));
        assert_eq!(lines(&[], "\n\nCHECK-NOT: second"), Some((Some(3), Some(2), None)));
        assert_eq!(lines(&["-implicit-check-not=second"], "CHECK: first"), Some((None, Some(2), None)));
    }

    #[test]
    fn a_file_without_checks_fails() {
        assert!(failure(&[], "nothing").unwrap().message.starts_with("no check strings"));
    }
}
