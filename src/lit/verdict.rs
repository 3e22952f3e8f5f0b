//! Judges a RUN line as lit would. Where that cannot be done in full, there is no verdict.

use std::collections::BTreeSet;
use std::time::Instant;

use color_eyre::eyre::{Result, bail};

use super::Outcome;
use super::shell::{Shell, Status};
use crate::llc::{Cancel, Features, Llc, Script, TestFile, Truth};
use crate::load::{NEEDS_LLC_AND_SOURCE, RunInfo};
use crate::plan::{Request, Source};
use crate::text::printable;

pub struct Judge<'a> {
    request: &'a Request,
    info: &'a RunInfo,
    llc: &'a Llc,
    source: &'a Source,
    script: Script,
    /// Why lit would not run the test, or might not.
    skipped: Option<String>,
    is_expected_to_fail: Truth,
}

/// For the RUN line at `position`.
pub fn outcome(request: &Request, info: &RunInfo, position: usize, cancel: &Cancel) -> Outcome {
    match Judge::new(request, info) {
        Ok(judge) => judge.outcome(position, cancel),
        Err(error) => Outcome::NotRun(format!("{error:#}")),
    }
}

impl<'a> Judge<'a> {
    pub fn new(request: &'a Request, info: &'a RunInfo) -> Result<Self> {
        let (Some(llc), Some(source)) = (&info.llc, &info.source) else {
            bail!(NEEDS_LLC_AND_SOURCE);
        };
        let test = TestFile::read(&printable(&source.text));
        let features = Features::of(llc);
        let file_name = request.input.path.file_name().unwrap_or_default().to_string_lossy();
        let script = Script::new(&test, Some(&features), &file_name);
        let mut is_expected_to_fail = Truth::False;
        for condition in &test.xfail {
            let truth = if condition == "*" { Some(Truth::True) } else { features.evaluate(condition) };
            is_expected_to_fail = is_expected_to_fail.max(truth.unwrap_or(Truth::Unknown));
        }
        Ok(Self { request, info, llc, source, script, skipped: why_skipped(&test, &features), is_expected_to_fail })
    }

    /// For the RUN line at `position` among those that call llc.
    pub fn outcome(&self, position: usize, cancel: &Cancel) -> Outcome {
        let _span = tracing::debug_span!("run_line", number = position + 1).entered();
        let started = Instant::now();
        let outcome = match self.try_outcome(position, cancel) {
            Ok(outcome) => outcome,
            Err(error) => Outcome::NotRun(format!("{error:#}")),
        };
        tracing::debug!(time = ?started.elapsed(), "{}", outcome.describe());
        outcome
    }

    /// The numbers of the lines that lit runs too, and that no verdict covers.
    pub fn lines_left_out(&self) -> Vec<usize> {
        let mut covered = BTreeSet::new();
        for position in 0..self.info.run_lines.len() {
            covered.extend(self.script.share_of(self.in_script(position)));
        }
        let covered = self.script.with_sources(&covered);
        let mut numbers = Vec::new();
        for (index, line) in self.script.lines.iter().enumerate() {
            if !covered.contains(&index) && !line.pipelines.is_empty() {
                numbers.push(line.number);
            }
        }
        numbers
    }

    /// Where a line that calls llc stands among all RUN lines.
    fn in_script(&self, position: usize) -> usize {
        self.script.lines.partition_point(|line| line.number < self.info.run_lines[position].line)
    }

    fn try_outcome(&self, position: usize, cancel: &Cancel) -> Result<Outcome> {
        if let Some(reason) = &self.skipped {
            return Ok(Outcome::NotRun(reason.clone()));
        }
        let index = self.in_script(position);
        if !self.script.lines[index].calls_llc {
            return Ok(Outcome::NotRun("with this llc, `%if` leaves it out".into()));
        }
        let outcome = self.run(&self.script.share_of(index), cancel)?;
        let Some(passes) = outcome.passes() else { return Ok(outcome) };
        match self.is_expected_to_fail {
            Truth::False => Ok(outcome),
            Truth::Unknown => Ok(Outcome::NotJudged(format!(
                "llc does not tell whether the test's XFAIL applies ({})",
                outcome.describe()
            ))),
            Truth::True if passes => self.passing_under_xfail(outcome, cancel),
            Truth::True => Ok(Outcome::ExpectedFailure(outcome.describe())),
        }
    }

    /// `XFAIL:` is about the whole test, so one line may pass as long as another fails.
    fn passing_under_xfail(&self, own: Outcome, cancel: &Cancel) -> Result<Outcome> {
        let whole_test = self.run(&(0..self.script.lines.len()).collect(), cancel)?;
        Ok(match whole_test.passes() {
            Some(false) => own,
            Some(true) => Outcome::WrongEnd("the test passes, and its XFAIL expects it to fail".into()),
            None => Outcome::NotJudged("it passes, and XFAIL expects a failure of a line that was not judged".into()),
        })
    }

    /// Runs the `wanted` lines of the script, after those that write what they read.
    fn run(&self, wanted: &BTreeSet<usize>, cancel: &Cancel) -> Result<Outcome> {
        let mut shell = Shell::new(self.request, self.llc, self.source, cancel)?;
        let line_in_use = self.info.run_line.map(|position| self.in_script(position));
        let mut doubt = None;
        for index in self.script.with_sources(wanted) {
            let line = &self.script.lines[index];
            // Flags that the user edited replace only the line that they were made from.
            let status = shell.run_line(line, self.request.args_replace_run_line && line_in_use == Some(index))?;
            match status {
                Status::Passed => {}
                Status::Stopped(reason) => return Ok(Outcome::Stopped(reason)),
                Status::Failed(failure) if wanted.contains(&index) => return Ok(failure),
                Status::Failed(_) => {
                    return Ok(Outcome::NotJudged(format!(
                        "it needs the command in line {}, which fails",
                        line.number
                    )));
                }
                Status::Unknown(reason) => {
                    doubt.get_or_insert(format!("it {reason}"));
                }
            }
        }
        Ok(match doubt {
            None if shell.has_run_file_check() => Outcome::Passed,
            None => Outcome::Ran,
            Some(reason) if shell.has_run_file_check() => Outcome::NotJudged(format!("FileCheck passes, but {reason}")),
            Some(reason) if shell.has_run_llc() => Outcome::NotJudged(reason),
            Some(reason) => Outcome::NotRun(reason),
        })
    }
}

fn why_skipped(test: &TestFile, features: &Features) -> Option<String> {
    if let Some(fault) = &test.fault {
        return Some(format!("lit refuses the test, since {fault}"));
    }
    let xfail = test.xfail.iter().filter(|condition| *condition != "*");
    let mut conditions = test.requires.iter().chain(&test.unsupported).chain(xfail);
    if let Some(malformed) = conditions.find(|condition| features.evaluate(condition).is_none()) {
        return Some(format!("lit refuses the test, since `{malformed}` is no condition"));
    }
    let first_that_is = |conditions: &[String], truth| {
        conditions.iter().find(|condition| features.evaluate(condition) == Some(truth)).cloned()
    };
    if let Some(condition) = first_that_is(&test.requires, Truth::False) {
        let need = if condition == "asserts" { "an llc with assertions".into() } else { format!("`{condition}`") };
        return Some(format!("the test needs {need}, so lit skips it (REQUIRES)"));
    }
    if let Some(condition) = first_that_is(&test.unsupported, Truth::True) {
        return Some(format!("the test does not support `{condition}`, so lit skips it (UNSUPPORTED)"));
    }
    let unknown = first_that_is(&test.requires, Truth::Unknown).or(first_that_is(&test.unsupported, Truth::Unknown))?;
    Some(format!("whether lit runs the test depends on `{unknown}`, which llc does not tell"))
}
