//! Runs the commands of RUN lines as lit's shell does, with `pipefail`. Only llc, opt, llvm-as, split-file
//! and FileCheck are started.
//!
//! The status of any other command is unknown, and so is all that it would have written. A command that reads such
//! output is not run either. So a status that is known is lit's too.

use std::path::{Path, PathBuf};
use std::{fs, io};

use color_eyre::eyre::Result;
use memchr::memmem;

use super::Outcome;
use super::files::Files;
use crate::llc::{
    self, Args, Cancel, End, Expect, Job, Joint, Llc, LlvmCall, LlvmOutput, Part, Program, ScriptLine, Sink, SplitFile,
    Step, Tool, Verdict, check_joined_size, folder_of,
};
use crate::plan::{self, Request, Source};
use crate::text::printable;

/// What llc and opt say when they were built without the target.
const NO_SUCH_TARGET: [&str; 4] = [
    "unable to get target for",
    "invalid target '",
    "No available targets are compatible",
    "unrecognized architecture",
];

pub enum Status {
    Passed,
    Failed(Outcome),
    /// With the reason, as a phrase that follows "it ".
    Unknown(String),
    /// A program was ended at a limit.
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

    /// For a command that mirdbg does itself.
    fn of(output: Content) -> Self {
        output.map_or_else(Self::unknown, Self::passed)
    }

    /// lit's `%t` outlives a run, so what fails in a new folder need not fail there.
    fn of_file_operation(program: &str, result: io::Result<()>) -> Self {
        match result {
            Ok(()) => Self::passed(Vec::new()),
            Err(error) => Self::unknown(format!("needs a `{program}` that fails in a new folder: {error}")),
        }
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
            Tool::Llvm(call) => self.run_llvm(step, call, &input),
            Tool::FileCheck(flags) => self.run_file_check(flags, &input),
            Tool::SplitFile { call, folder } => self.run_split_file(*call, folder, &input),
            Tool::Sed(sed) => Ok(Ran::of(sed.run(&input, self.files.paths(), self.request.timeout, self.cancel))),
            Tool::Cat(files) if files.is_empty() => Ok(Ran::passed(input)),
            Tool::Cat(files) => Ok(Ran::of(self.join(files))),
            Tool::Remove { files, is_recursive } => Ok(Ran::of_file_operation(
                "rm",
                files.iter().try_for_each(|file| self.files.remove(file, *is_recursive)),
            )),
            Tool::MakeFolder { folders, with_parents } => {
                let make = if *with_parents { fs::create_dir_all } else { fs::create_dir };
                Ok(Ran::of_file_operation(
                    "mkdir",
                    folders.iter().try_for_each(|folder| make(self.files.path_of(folder))),
                ))
            }
            Tool::EnterFolder(folder) => {
                Ok(Ran::of_file_operation("cd", self.files.path_of(folder).read_dir().map(drop)))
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
        if let Some(file) = step.inputs().into_iter().find(|file| !self.files.path_of(file).exists()) {
            return Err(never_written(file));
        }
        let mut folders = Vec::from_iter(step.folder.as_deref());
        if !matches!(step.tool, Tool::MakeFolder { .. } | Tool::SplitFile { .. } | Tool::Remove { .. }) {
            folders.extend(step.writes.iter().filter_map(|file| folder_of(file)));
        }
        if let Some(folder) = folders.into_iter().find(|folder| !self.files.path_of(folder).is_dir()) {
            return Err(format!("needs the folder `{folder}`, which no command before it has made"));
        }
        match &step.stdin {
            Some(file) => fs::read(self.files.path_of(file)).map_err(|_| never_written(file)),
            None => pipe,
        }
    }

    fn join(&self, files: &[String]) -> Content {
        let mut joined = Vec::new();
        for file in files {
            let bytes = fs::read(self.files.path_of(file)).map_err(|error| format!("cannot read `{file}`: {error}"))?;
            joined.extend(bytes);
            check_joined_size(joined.len())?;
        }
        Ok(joined)
    }

    fn run_llvm(&mut self, step: &Step, call: &LlvmCall, input: &[u8]) -> Result<Ran> {
        let program = call.program;
        let mut args = call.args.resolved(self.files.paths());
        if program == Program::Llc
            && let Some(request) = self.users_flags.take()
        {
            args = plan::with_users_flags(&request, args);
        }
        if !self.llc.assertions && plan::DEBUG_FLAGS.iter().any(|name| args.has(name)) {
            return Ok(Ran::unknown("needs an llc with assertions".into()));
        }
        if let Some(version) = call.version
            && version != self.llc.major
        {
            return Ok(Ran::unknown(format!("calls {program}-{version}; name llc-{version} with --llc")));
        }
        let path = match program {
            Program::Llc => self.llc.path.clone(),
            Program::Opt | Program::LlvmAs => match self.llc.companion(program.name(), self.cancel) {
                Ok(path) => path,
                Err(reason) => return Ok(Ran::unknown(reason)),
            },
        };

        let job = self.llvm_job(by_plain_name(&path, program), step, call, &args, input)?;
        let (finished, stderr) = if step.stdout == step.stderr {
            (job.run_with_one_stream(self.cancel)?, Vec::new())
        } else {
            job.run_with_two_streams(self.cancel)?
        };
        self.has_run_llc |= program == Program::Llc;
        let lacks_target =
            |text: &[u8]| NO_SUCH_TARGET.iter().any(|sign| memmem::find(text, sign.as_bytes()).is_some());
        if finished.end == End::Exited(1)
            && (lacks_target(&stderr) || lacks_target(&finished.stdout))
            && self.files.may_be_switched_off()
        {
            return Ok(Ran::unknown("needs a target that this llc lacks, so lit.local.cfg may skip it".into()));
        }
        let status = status_of(program.name(), call.expect, finished.end);
        Ok(Ran { status, stdout: Ok(finished.stdout), stderr: Ok(stderr) })
    }

    fn llvm_job(&self, program: PathBuf, step: &Step, call: &LlvmCall, args: &Args, input: &[u8]) -> Result<Job> {
        let paths = self.files.paths();
        let mut words = args.words().to_vec();
        if !args.has("o") {
            words.push(match &call.output {
                LlvmOutput::Stdout => "-o=-".into(),
                LlvmOutput::File(file) => format!("-o={}", paths.substitute(file)),
                LlvmOutput::BesideInput => format!("-o={}", paths.scratch.join("output").display()),
            });
        }
        // The user's own flags may hold relative paths. A RUN line's may not reach the user's folder.
        let has_users_flags = call.program == Program::Llc && !self.request.args.words().is_empty();
        let (dir, input_file) = match &step.folder {
            _ if has_users_flags => (PathBuf::from("."), &call.input),
            Some(folder) => (self.files.path_of(folder), &call.input_as_written),
            None => (paths.scratch.to_owned(), &call.input),
        };
        match input_file.as_deref() {
            Some("%s") if call.program != Program::Llc => {
                words.push(self.files.copy_of_source()?.to_string_lossy().into());
            }
            Some(file) => words.push(paths.substitute(file)),
            None => {}
        }
        Ok(Job { program, args: words, stdin: Some(self.files.holding(input)?), dir, timeout: self.request.timeout })
    }

    fn run_split_file(&self, call: SplitFile, folder: &str, input: &[u8]) -> Result<Ran> {
        let program = match Part::all_in(input).and_then(|_parts| self.llc.companion("split-file", self.cancel)) {
            Ok(program) => program,
            Err(reason) => return Ok(Ran::unknown(reason)),
        };
        let (input, folder) = (self.files.holding(input)?, self.files.path_of(folder));
        let job = call.job(&program, &input, &folder, self.files.paths().scratch, self.request.timeout);
        let (finished, stderr) = job.run_with_two_streams(self.cancel)?;
        let status = status_of("split-file", Expect::Success, finished.end);
        Ok(Ran { status, stdout: Ok(finished.stdout), stderr: Ok(stderr) })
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
fn by_plain_name(path: &Path, program: Program) -> PathBuf {
    match path.canonicalize() {
        Ok(real) if real.ends_with(program.name()) && !path.ends_with(program.name()) => real,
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

fn status_of(program: &str, expect: Expect, end: End) -> Status {
    let failed = |expected: &str| Status::Failed(Outcome::WrongEnd(format!("{program} {end}{expected}")));
    match (expect, end) {
        (_, End::TimedOut(_) | End::OutOfMemory(_) | End::OutputLimit | End::Cancelled) => {
            Status::Stopped(format!("{program} {end}"))
        }
        (Expect::Success, End::Exited(0))
        | (Expect::Failure, End::Exited(1..))
        | (Expect::Crash, End::Signalled(_)) => Status::Passed,
        (Expect::Success, _) => failed(""),
        (Expect::Failure, _) => failed(", and the line expects an error"),
        (Expect::Crash, _) => failed(", and the line expects a crash"),
    }
}
