//! Makes llc's input as the commands before it on the RUN line would.
//!
//! Each line of the text remembers which line of the user's file it is. Blank lines then put it back at that number, so
//! that llc's messages and the findings cite the file. The output of a program has no such lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use color_eyre::eyre::{Report, Result, WrapErr, bail};

use super::{Captured, Compiler, RunInfo, failure};
use crate::llc::{
    Args, Job, NO_ROOM, Part, Paths, Preparation, Program, Recipe, Sed, SplitFile, check_joined_size, scratch_folder,
    shell_words, write_temporary,
};
use crate::plan::{self, Input, InputKind, Opened, Request, Source};
use crate::text::{abridged, printable};
use crate::trace::Diagnostic;

const MOST_LINES_OF_DETAIL: usize = 8;

pub struct Prepared {
    pub source: Arc<Source>,
    /// A shell command that prints it.
    command: String,
}

pub enum Failure {
    /// mirdbg cannot do what the line asks. With the reason, as a phrase that follows "the RUN line ".
    Blocked(String),
    /// A program refused its input, or was stopped.
    Failed(Box<Diagnostic>),
    Error(Report),
}

impl From<Report> for Failure {
    fn from(error: Report) -> Self {
        Self::Error(error)
    }
}

/// `compiler` is for the user's file. The files that llc's flags name are put into its folder.
pub fn prepare(request: &Request, compiler: &Compiler, preparation: &Preparation) -> Result<Prepared, Failure> {
    let test_path = std::path::absolute(&request.input.path).map_err(Report::from)?;
    let runner = RecipeRunner { request, compiler, test_path };
    for (file, recipe) in &preparation.side_files {
        write_file(Path::new(&runner.paths().substitute(file)), &runner.make(recipe)?.bytes)?;
    }
    let made = runner.make(&preparation.input)?;
    let mut source = made.to_source(preparation.is_read_as_mir)?;
    if source.kind == InputKind::Bitcode
        && let Ok(text) = runner.run_program(Program::Opt, &Args::parse(["-S", "-disable-verify"]), &made)
    {
        // mirdbg reads the text. llc still gets the bitcode, whose order of uses can change the code.
        source = Source { kind: InputKind::Ir, text: String::from_utf8_lossy(&text.bytes).into(), ..source };
    }
    Ok(Prepared { source: Arc::new(source), command: made.command })
}

impl Prepared {
    /// The copy that llc read goes with the load, so the commands that are shown get it through a pipe.
    pub fn pipe_into_commands(&self, info: &mut RunInfo) {
        for (command, invocation) in info.commands.iter_mut().zip(&info.invocations) {
            if Arc::ptr_eq(&invocation.source, &self.source)
                && let Some(mut words) = shlex::split(command)
            {
                words.pop();
                if self.source.kind == InputKind::Mir {
                    words.push("-x=mir".into());
                }
                *command = format!("{} | {}", printable(&self.command), shell_words(words));
            }
        }
    }
}

/// What a recipe gives.
struct Made {
    bytes: Vec<u8>,
    /// For each of its lines, the line of the user's file, from 0.
    file_lines: Option<Vec<usize>>,
    /// A shell command that prints it.
    command: String,
}

impl Made {
    fn piped_into(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        format!("{} | {}", self.command, shell_words(words))
    }

    /// The text with each line at its number in the user's file. `None` if the lines are not in that order.
    fn aligned(&self) -> Option<Vec<u8>> {
        let mut aligned = Vec::new();
        let mut next_line = 0;
        for (line, &file_line) in lines(&self.bytes).zip(self.file_lines.as_ref()?) {
            aligned.extend(std::iter::repeat_n(b'\n', file_line.checked_sub(next_line)?));
            aligned.extend(line);
            next_line = file_line + 1;
        }
        Some(aligned)
    }

    fn to_source(&self, is_read_as_mir: bool) -> Result<Source, Failure> {
        let aligned = self.aligned();
        let name = if is_read_as_mir { "input.mir" } else { "input.ll" };
        match open_as_source(name, aligned.as_ref().unwrap_or(&self.bytes)) {
            Ok(source) => Ok(Source { is_generated: aligned.is_none(), ..source }),
            Err(error) => Err(Failure::Blocked(format!("makes an input that llc cannot use ({error})"))),
        }
    }
}

fn open_as_source(name: &str, bytes: &[u8]) -> Result<Source> {
    match Input::bytes(name, bytes).open()? {
        Opened::Source(source) => Ok(source),
        Opened::Program | Opened::LogFile(_) | Opened::LogStream(_) => bail!("it is neither MIR nor IR"),
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).wrap_err(NO_ROOM)?;
    }
    write_temporary(path, bytes)
}

struct RecipeRunner<'a> {
    request: &'a Request,
    compiler: &'a Compiler,
    test_path: PathBuf,
}

impl RecipeRunner<'_> {
    fn paths(&self) -> Paths<'_> {
        Paths::new(&self.test_path, self.compiler.folder())
    }

    fn make(&self, recipe: &Recipe) -> Result<Made, Failure> {
        match recipe {
            Recipe::TestFile => Ok(self.test_file()),
            Recipe::Sed { sed, input } => self.run_sed(sed, self.make(input)?),
            Recipe::Part { split_file, name, input } => self.split_off(*split_file, name, &self.make(input)?),
            Recipe::Joined(inputs) => self.join(inputs),
            Recipe::Output { program, args, input } => self.run_program(*program, args, &self.make(input)?),
        }
    }

    fn test_file(&self) -> Made {
        let bytes = self.compiler.source().text.as_bytes().to_vec();
        let file_lines = Some((0..lines(&bytes).count()).collect());
        Made { bytes, file_lines, command: shell_words(["cat", &self.test_path.to_string_lossy()]) }
    }

    fn run_sed(&self, sed: &Sed, input: Made) -> Result<Made, Failure> {
        let bytes = sed
            .run(&input.bytes, self.paths(), self.request.timeout, self.compiler.cancel())
            .map_err(Failure::Blocked)?;
        let command = input.piped_into(sed.words(self.paths()));
        // `s` removes no line, but a `\n` in it adds one.
        let keeps_lines = lines(&bytes).count() == lines(&input.bytes).count();
        Ok(Made { bytes, file_lines: if keeps_lines { input.file_lines } else { None }, command })
    }

    fn join(&self, inputs: &[Arc<Recipe>]) -> Result<Made, Failure> {
        let mut joined = Made { bytes: Vec::new(), file_lines: Some(Vec::new()), command: "{ ".into() };
        for input in inputs {
            let made = self.make(input)?;
            check_joined_size(joined.bytes.len() + made.bytes.len()).map_err(Failure::Blocked)?;
            joined.bytes.extend(made.bytes);
            joined.command += &format!("{}; ", made.command);
            match (&mut joined.file_lines, made.file_lines) {
                (Some(so_far), Some(more)) => so_far.extend(more),
                _ => joined.file_lines = None,
            }
        }
        joined.command.push('}');
        Ok(joined)
    }

    fn split_off(&self, split_file: SplitFile, name: &str, input: &Made) -> Result<Made, Failure> {
        let parts = Part::all_in(&input.bytes).map_err(Failure::Blocked)?;
        let Some(part) = parts.iter().find(|part| part.name == name) else {
            return Err(Failure::Blocked(format!("reads the part `{name}`, which the file does not have")));
        };
        let program = self.companion("split-file")?;
        let scratch = scratch_folder()?;
        let whole = scratch.path().join("whole");
        let folder = scratch.path().join("parts");
        write_file(&whole, &input.bytes)?;
        let job = split_file.job(&program, &whole, &folder, scratch.path(), self.request.timeout);
        let captured = self.compiler.capture_job(&job)?;
        if !captured.succeeded() {
            return Err(failure_of("split-file", &captured, false));
        }

        let bytes = fs::read(folder.join(name)).wrap_err_with(|| format!("split-file did not write `{name}`"))?;
        let first_line = if split_file.has_leading_lines { 0 } else { part.lines.start };
        let file_lines = input.file_lines.as_ref().and_then(|all| all.get(first_line..part.lines.end)).map(Vec::from);
        let range = format!("{},{}p", part.lines.start + 1, part.lines.end);
        Ok(Made { bytes, file_lines, command: input.piped_into(["sed", "-n", &range]) })
    }

    /// It reads standard input and runs in a folder of its own, so a file that it names after its input lands there.
    fn run_program(&self, program: Program, args: &Args, input: &Made) -> Result<Made, Failure> {
        let llc = self.compiler.llc();
        let path = if program == Program::Llc { llc.path.clone() } else { self.companion(program.name())? };
        let scratch = scratch_folder()?;
        let stdin = scratch.path().join("input");
        let aligned = input.aligned();
        write_file(&stdin, aligned.as_ref().unwrap_or(&input.bytes))?;

        let mut args = args.resolved(Paths { source: &stdin, scratch: scratch.path(), ..self.paths() });
        if !llc.assertions {
            args = plan::without(&args, &plan::DEBUG_FLAGS);
        }
        // llc would have told MIR by the name of the file.
        if program == Program::Llc && !args.has("x") && input.to_source(false)?.kind == InputKind::Mir {
            args.push("-x=mir");
        }
        args.push("-o=-");
        let mut words = vec![path.to_string_lossy().into_owned()];
        words.extend_from_slice(args.words());

        let job = Job {
            program: path,
            args: args.words().to_vec(),
            stdin: Some(stdin),
            dir: scratch.path().into(),
            timeout: self.request.timeout,
        };
        let captured = self.compiler.capture_job(&job)?;
        if !captured.succeeded() {
            return Err(failure_of(program.name(), &captured, aligned.is_some()));
        }
        Ok(Made { bytes: captured.stdout, file_lines: None, command: input.piped_into(words) })
    }

    fn companion(&self, name: &str) -> Result<PathBuf, Failure> {
        self.compiler.llc().companion(name, self.compiler.cancel()).map_err(Failure::Blocked)
    }
}

/// With `cites_the_file`, the program's line numbers are those of the user's file.
fn failure_of(program: &str, captured: &Captured, cites_the_file: bool) -> Failure {
    let stderr = String::from_utf8_lossy(&captured.stderr);
    let mut said: Vec<String> =
        stderr.lines().take(MOST_LINES_OF_DETAIL).map(|line| abridged(printable(line).into_owned())).collect();
    let mut message = format!("the input for llc could not be made, since {program} {}", captured.end);
    let mut file_line = None;
    // opt: <stdin>:7:3: error: expected type
    if let Some(error) = said.iter().find_map(|line| Diagnostic::starting(line, true)) {
        message += &format!(": {}", error.message);
        if cites_the_file {
            file_line = error.file_line;
        }
    } else if !said.is_empty() {
        message += &format!(": {}", said.remove(0));
    }
    let kind = failure::kind_of_failure(captured.end);
    Failure::Failed(Box::new(Diagnostic { file_line, detail: said, ..Diagnostic::new(kind, &message) }))
}
