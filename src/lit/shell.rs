//! Runs the commands of RUN lines as lit's shell does, with `pipefail`. Only llc and FileCheck are started.
//!
//! The status of any other command is unknown, and so is all that it would have written. A command that reads such
//! output is not run either. So a status that is known is lit's too.

use std::fs;
use std::path::{Path, PathBuf};

use color_eyre::eyre::Result;
use memchr::memmem;

use super::Outcome;
use super::files::Files;
use crate::llc::{
    self, Args, Cancel, End, Expect, Job, Joint, Llc, LlcCall, LlcOutput, ScriptLine, Sink, Step, Tool, Verdict,
};
use crate::plan::{self, Request, Source};
use crate::text::printable;

/// What llc says when it was built without the target.
const NO_SUCH_TARGET: [&str; 3] =
    ["unable to get target for", "invalid target '", "No available targets are compatible"];

pub enum Status {
    Passed,
    Failed(Outcome),
    /// With the reason, as a phrase that follows "it ".
    Unknown(String),
    /// llc was ended at a limit.
    Stopped(String),
}

/// What a stream carries, or else why that is not known.
type Content = Result<Vec<u8>, String>;

struct Ran {
    status: Status,
    /// With the messages too, if both streams go to one place.
    stdout: Content,
    stderr: Content,
}

impl Ran {
    fn passed(stdout: Vec<u8>) -> Self {
        Self { status: Status::Passed, stdout: Ok(stdout), stderr: Ok(Vec::new()) }
    }

    fn unknown(reason: String) -> Self {
        Self { status: Status::Unknown(reason.clone()), stdout: Err(reason.clone()), stderr: Err(reason) }
    }
}

pub struct Shell<'a> {
    request: &'a Request,
    llc: &'a Llc,
    cancel: &'a Cancel,
    files: Files,
    /// The user's flags, until the first llc of the line has taken them.
    users_flags: Option<Request>,
    has_run_llc: bool,
    has_run_file_check: bool,
}

impl<'a> Shell<'a> {
    pub fn new(request: &'a Request, llc: &'a Llc, source: &Source, cancel: &'a Cancel) -> Result<Self> {
        let files = Files::new(&request.input, source)?;
        Ok(Self { request, llc, cancel, files, users_flags: None, has_run_llc: false, has_run_file_check: false })
    }

    pub fn has_run_llc(&self) -> bool {
        self.has_run_llc
    }

    pub fn has_run_file_check(&self) -> bool {
        self.has_run_file_check
    }

    pub fn run_line(&mut self, line: &ScriptLine, args_replace_run_line: bool) -> Result<Status> {
        self.users_flags = Some(Request { args_replace_run_line, ..self.request.clone() });
        let mut status = Status::Passed;
        for pipeline in &line.pipelines {
            status = match (pipeline.joint, status) {
                (_, stopped @ Status::Stopped(_)) => return Ok(stopped),
                (Joint::And, failed @ Status::Failed(_)) => failed,
                (Joint::Or, Status::Passed) => Status::Passed,
                // A failure here fails the line, whatever the status before it.
                (Joint::And, unknown @ Status::Unknown(_)) => worse_of(unknown, self.run_pipeline(&pipeline.steps)?),
                (Joint::Or, Status::Unknown(reason)) => {
                    for file in pipeline.steps.iter().flat_map(|step| &step.writes) {
                        self.files.set_doubt(file, Some(&reason));
                    }
                    Status::Unknown(reason)
                }
                _ => self.run_pipeline(&pipeline.steps)?,
            };
        }
        Ok(status)
    }

    fn run_pipeline(&mut self, steps: &[Step]) -> Result<Status> {
        let mut status = Status::Passed;
        let mut pipe = Ok(Vec::new());
        for step in steps {
            let ran = self.run_step(step, pipe)?;
            let doubt = if let Status::Unknown(reason) = &ran.status { Some(reason) } else { None };
            for file in &step.writes {
                self.files.set_doubt(file, doubt);
            }
            pipe = Ok(Vec::new());
            let mut streams = vec![(&step.stdout, ran.stdout)];
            if step.stderr != step.stdout {
                streams.push((&step.stderr, ran.stderr));
            }
            for (sink, content) in streams {
                match (sink, content) {
                    (Sink::Pipe, content) => pipe = content,
                    (_, Ok(bytes)) => self.files.write(sink, &bytes)?,
                    (_, Err(reason)) => {
                        if let Some(file) = sink.file().filter(|&file| file != "/dev/null") {
                            self.files.set_doubt(file, Some(&reason));
                        }
                    }
                }
            }
            status = worse_of(status, ran.status);
        }
        Ok(status)
    }

    fn run_step(&mut self, step: &Step, pipe: Content) -> Result<Ran> {
        let input = match self.input_of(step, pipe) {
            Ok(input) => input,
            Err(reason) => return Ok(Ran::unknown(reason)),
        };
        match &step.tool {
            Tool::Llc(call) => self.run_llc(step, call, &input),
            Tool::FileCheck(flags) => self.run_file_check(flags, &input),
            Tool::Cat => Ok(Ran::passed(input)),
            Tool::Remove => {
                for file in &step.writes {
                    // As for `rm -f`, a file that is not there is no failure.
                    let _ = fs::remove_file(self.files.path_of(file));
                }
                Ok(Ran::passed(Vec::new()))
            }
            Tool::Succeed => Ok(Ran::passed(Vec::new())),
            Tool::NotRun(reason) => Ok(Ran::unknown(reason.clone())),
        }
    }

    /// Its standard input, provided that all else which it reads is known too.
    fn input_of(&self, step: &Step, pipe: Content) -> Content {
        if let Tool::NotRun(reason) = &step.tool {
            return Err(reason.clone());
        }
        if let Some(reason) = step.reads.iter().find_map(|file| self.files.doubt_about(file)) {
            return Err(reason.clone());
        }
        let never_written = |file: &str| format!("reads `{file}`, which no command before it has written");
        if let Tool::Llc(LlcCall { input: Some(file), .. }) = &step.tool
            && !self.files.path_of(file).exists()
        {
            return Err(never_written(file));
        }
        match &step.stdin {
            Some(file) => fs::read(self.files.path_of(file)).map_err(|_| never_written(file)),
            None => pipe,
        }
    }

    fn run_llc(&mut self, step: &Step, call: &LlcCall, input: &[u8]) -> Result<Ran> {
        let mut args = call.args.resolved(self.files.paths());
        if let Some(request) = self.users_flags.take() {
            args = plan::with_users_flags(&request, args);
        }
        if !self.llc.assertions && (args.has("debug") || args.has("debug-only")) {
            return Ok(Ran::unknown("needs an llc with assertions".into()));
        }
        if let Some(version) = call.version
            && version != self.llc.major
        {
            return Ok(Ran::unknown(format!("calls llc-{version}; name that with --llc")));
        }

        let job = self.llc_job(call, &args, input)?;
        let (finished, stderr) = if step.stdout == step.stderr {
            (job.run_with_one_stream(self.cancel)?, Vec::new())
        } else {
            job.run_with_two_streams(self.cancel)?
        };
        self.has_run_llc = true;
        let lacks_target =
            |text: &[u8]| NO_SUCH_TARGET.iter().any(|sign| memmem::find(text, sign.as_bytes()).is_some());
        if finished.end == End::Exited(1)
            && (lacks_target(&stderr) || lacks_target(&finished.stdout))
            && self.files.may_be_switched_off()
        {
            return Ok(Ran::unknown("needs a target that this llc lacks, so lit.local.cfg may skip it".into()));
        }
        Ok(Ran { status: status_of_llc(call.expect, finished.end), stdout: Ok(finished.stdout), stderr: Ok(stderr) })
    }

    fn llc_job(&self, call: &LlcCall, args: &Args, input: &[u8]) -> Result<Job> {
        let paths = self.files.paths();
        let mut words = args.words().to_vec();
        if !args.has("o") {
            words.push(match &call.output {
                LlcOutput::Stdout => "-o=-".into(),
                LlcOutput::File(file) => format!("-o={}", paths.substitute(file)),
                LlcOutput::BesideInput => format!("-o={}", paths.scratch.join("output").display()),
            });
        }
        words.extend(call.input.iter().map(|file| paths.substitute(file)));
        // The user's own flags may hold relative paths. A RUN line's may not reach the user's folder.
        let dir = if self.request.args.words().is_empty() { paths.scratch } else { Path::new(".") };
        let stdin = Some(self.files.holding(input)?);
        Ok(Job {
            program: named_llc(&self.llc.path),
            args: words,
            stdin,
            dir: dir.into(),
            timeout: self.request.timeout,
        })
    }

    fn run_file_check(&mut self, flags: &[String], input: &[u8]) -> Result<Ran> {
        let Some(program) = self.llc.file_check() else {
            let major = self.llc.major;
            return Ok(Ran::unknown(format!(
                "needs FileCheck, which this llc lacks; install llvm-{major}-tools, or build it"
            )));
        };
        let paths = self.files.paths();
        let flags: Vec<String> = flags.iter().map(|flag| paths.substitute(flag)).collect();
        let verdict = llc::file_check(&program, &flags, paths.source, input, self.cancel)?;
        self.has_run_file_check = true;
        let status = match verdict {
            Verdict::Passed => Status::Passed,
            Verdict::Failed(mismatch) => {
                Status::Failed(Outcome::Failed(mismatch, printable(&String::from_utf8_lossy(input)).into()))
            }
        };
        // The flags that shape its report were left out.
        Ok(Ran { status, ..Ran::unknown("reads what FileCheck prints".into()) })
    }
}

/// Tests expect `llc: error:`, and through the link `llc-22` it would say `llc-22: error:`.
fn named_llc(path: &Path) -> PathBuf {
    match path.canonicalize() {
        Ok(real) if real.ends_with("llc") && !path.ends_with("llc") => real,
        _ => path.into(),
    }
}

/// Of two that are alike, the first tells the cause.
fn worse_of(first: Status, second: Status) -> Status {
    let rank = |status: &Status| match status {
        Status::Passed => 0,
        Status::Unknown(_) => 1,
        Status::Failed(_) => 2,
        Status::Stopped(_) => 3,
    };
    if rank(&second) > rank(&first) { second } else { first }
}

fn status_of_llc(expect: Expect, end: End) -> Status {
    let failed = |expected: &str| Status::Failed(Outcome::WrongEnd(format!("llc {end}{expected}")));
    match (expect, end) {
        (_, End::TimedOut(_) | End::OutOfMemory(_) | End::OutputLimit | End::Cancelled) => {
            Status::Stopped(format!("llc {end}"))
        }
        (Expect::Success, End::Exited(0))
        | (Expect::Failure, End::Exited(1..))
        | (Expect::Crash, End::Signalled(_)) => Status::Passed,
        (Expect::Success, _) => failed(""),
        (Expect::Failure, _) => failed(", and the line expects an error"),
        (Expect::Crash, _) => failed(", and the line expects a crash"),
    }
}
