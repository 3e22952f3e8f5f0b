//! One command of a RUN line. Either it can run exactly as it is written, or it does not run at all.

use super::place::{Place, folder_of};
use crate::llc::args::{Args, Flag, writes_a_file};
use crate::llc::call::{Call, Expect};
use crate::llc::check_guard::CheckWords;
use crate::llc::guard::{self, is_in_temporary_folder};
use crate::llc::shell::{Command, Sink};
use crate::llc::{Program, Sed, SplitFile, lit};

const NOTHING: &str = "/dev/null";

/// Programs that leave the files which they name as they are. Any other may write them.
const READERS: [&str; 14] = [
    "FileCheck",
    "cat",
    "cmp",
    "diff",
    "egrep",
    "grep",
    "head",
    "tail",
    "wc",
    "llvm-dwarfdump",
    "llvm-nm",
    "llvm-objdump",
    "llvm-readelf",
    "llvm-readobj",
];

/// Unless the tool is [`Tool::NotRun`], each file that it opens is `%s`, `/dev/null`, or `%t` with a harmless suffix
/// or path.
pub struct Step {
    pub tool: Tool,
    /// The file that it reads in place of the pipe.
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
    /// The words that may name a file which it reads.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The `%t` folder in which it runs, after a `cd`.
    pub folder: Option<String>,
}

pub enum Tool {
    Llvm(LlvmCall),
    /// With its flags, and `%s` as the check file.
    FileCheck(Vec<String>),
    SplitFile {
        call: SplitFile,
        folder: String,
    },
    /// Like all that follow, it needs no process.
    Sed(Sed),
    /// With the files that it reads in place of standard input.
    Cat(Vec<String>),
    /// `rm -f` or `rm -rf`
    Remove {
        files: Vec<String>,
        is_recursive: bool,
    },
    /// `mkdir` or `mkdir -p`
    MakeFolder {
        folders: Vec<String>,
        with_parents: bool,
    },
    /// `cd`
    EnterFolder(String),
    /// `true` or `:`
    Succeed,
    /// With the reason, as a phrase that follows "it ".
    NotRun(String),
}

pub struct LlvmCall {
    pub program: Program,
    /// Without the input and `-o`.
    pub args: Args,
    pub expect: Expect,
    /// The 22 of `llc-22`.
    pub version: Option<u32>,
    /// `None` if it reads standard input.
    pub input: Option<String>,
    /// The same as the line spells it, which the program prints in its messages.
    pub input_as_written: Option<String>,
    pub output: LlvmOutput,
}

pub enum LlvmOutput {
    Stdout,
    File(String),
    /// Without `-o`, llc and llvm-as write a file that they name after their input.
    BesideInput,
}

impl Step {
    pub(in crate::llc) fn of(command: &Command, place: &Place) -> Self {
        Self::as_written(command, place).unwrap_or_else(|reason| Self::not_run(command, reason, place))
    }

    pub(in crate::llc) fn not_run(command: &Command, reason: String, place: &Place) -> Self {
        let call = Call::of(command);
        let mut step = Self::with_redirections(command, Tool::NotRun(reason), place);
        let only_reads = READERS.iter().any(|reader| lit::is_tool(call.program, reader));
        let is_llvms = Program::named(call.program).is_some();
        let flags = Args::parse(call.args);
        let mut previous = "";
        for word in if is_llvms { flags.words() } else { call.args } {
            // `--input-file=%t`
            let file = word.find("%t").map_or(word.trim_start_matches("-o="), |start| &word[start..]);
            let file = place.resolve(file);
            let is_output = previous == "-o" || word.starts_with("-o=");
            let is_input = only_reads || (is_llvms && Flag::parse(word).is_none());
            if is_output || (!is_input && file.starts_with("%t")) {
                step.note_written(&file);
            }
            if !is_output {
                step.reads.push(file);
            }
            previous = word;
        }
        step
    }

    fn with_redirections(command: &Command, tool: Tool, place: &Place) -> Self {
        let resolve = |sink: &Sink| match sink {
            Sink::File(file) => Sink::File(place.resolve(file)),
            Sink::EndOfFile(file) => Sink::EndOfFile(place.resolve(file)),
            Sink::Pipe | Sink::Terminal => sink.clone(),
        };
        let mut step = Self {
            tool,
            stdin: None,
            stdout: resolve(&command.stdout),
            stderr: resolve(&command.stderr),
            reads: Vec::from_iter(place.folder.clone()),
            writes: Vec::new(),
            folder: place.folder.clone(),
        };
        if let Some(file) = &command.stdin {
            step.stdin = Some(step.note_read(file, place));
        }
        for sink in [step.stdout.clone(), step.stderr.clone()] {
            if let Some(file) = sink.file() {
                step.note_written(file);
            }
            if let Sink::EndOfFile(file) = sink {
                step.reads.push(file);
            }
        }
        step
    }

    /// Gives the name by which the file is known.
    fn note_read(&mut self, file: &str, place: &Place) -> String {
        let file = place.resolve(file);
        self.reads.push(file.clone());
        file
    }

    fn note_written(&mut self, file: &str) {
        if !matches!(file, "-" | NOTHING) {
            self.writes.push(file.into());
            self.reads.extend(folder_of(file).map(String::from));
        }
    }

    /// A folder keeps what it held, so a command that makes, fills or enters one depends on the one before.
    fn note_folder(&mut self, folder: &str, place: &Place) -> Result<String, String> {
        let folder = self.note_read(folder, place);
        check_writable(&folder)?;
        self.note_written(&folder);
        Ok(folder)
    }

    fn as_written(command: &Command, place: &Place) -> Result<Self, String> {
        let call = Call::of(command);
        let prefix = &command.words[..command.words.len() - call.args.len()];
        if let Some((_program, wrappers)) = prefix.split_last() {
            check_wrappers(wrappers)?;
        }
        let mut step = Self::with_redirections(command, Tool::Succeed, place);
        step.tool = if let Some(program) = Program::named(call.program) {
            step.call_llvm(program, &call, place)?
        } else if call.expect != Expect::Success {
            return Err(needs_program(&format!("not {}", call.program)));
        } else if lit::is_tool(call.program, "FileCheck") {
            step.call_file_check(&call, place)?
        } else if lit::is_tool(call.program, "split-file") {
            let (call, input, folder) = SplitFile::parse(call.args)?;
            step.read_in_place_of_stdin(input, place);
            Tool::SplitFile { call, folder: step.note_folder(folder, place)? }
        } else {
            step.call_builtin(&call, place)?
        };

        for file in step.inputs() {
            check_readable(file)?;
            // A shell would empty it before it is read.
            if file != NOTHING && step.stdout.file() == Some(file) {
                return Err(format!("writes to `{file}` while it reads it"));
            }
        }
        for file in &step.writes {
            check_writable(file)?;
        }
        if [&step.stdout, &step.stderr].iter().any(|sink| sink.file() == Some("-")) {
            return Err("writes a file named `-`, which mirdbg does not allow".into());
        }
        Ok(step)
    }

    /// The files that must be there for it to run.
    pub fn inputs(&self) -> Vec<&String> {
        let mut inputs = Vec::from_iter(&self.stdin);
        match &self.tool {
            Tool::Llvm(call) => inputs.extend(&call.input),
            Tool::Cat(files) => inputs.extend(files),
            _ => {}
        }
        inputs
    }

    fn call_llvm(&mut self, program: Program, call: &Call, place: &Place) -> Result<Tool, String> {
        let mut args = Args::default();
        let mut input_as_written = None;
        let mut output = None;
        for word in Args::parse(call.args).words() {
            match Flag::parse(word) {
                None if input_as_written.is_none() => input_as_written = Some(word.clone()),
                Some(Flag { name: "o", value: Some(file) }) if output.is_none() => output = Some(place.resolve(file)),
                Some(flag) if guard::is_safe_as_written(flag) => {
                    check_substitutions(word)?;
                    self.note_file_of(flag, place)?;
                    args.push(word);
                }
                _ => return Err(format!("gives {program} `{word}`, which mirdbg does not allow")),
            }
        }
        input_as_written.take_if(|input| input == "-");
        let input = input_as_written.as_ref().map(|file| self.note_read(file, place));
        let output = match output.as_deref() {
            Some("-" | "/dev/stdout") => LlvmOutput::Stdout,
            Some(file) => {
                self.note_written(file);
                LlvmOutput::File(file.into())
            }
            None if input.is_some() && program != Program::Opt => LlvmOutput::BesideInput,
            None => LlvmOutput::Stdout,
        };
        let version = call.program.rsplit_once('-').and_then(|(_, version)| version.parse().ok());
        Ok(Tool::Llvm(LlvmCall { program, args, expect: call.expect, version, input, input_as_written, output }))
    }

    fn note_file_of(&mut self, flag: Flag, place: &Place) -> Result<(), String> {
        let Some(value) = flag.value else { return Ok(()) };
        if !is_in_temporary_folder(value) && (value.contains("%t") || value.contains("%T")) {
            return Err(format!("uses `{value}`, which is no plain temporary file"));
        }
        if !writes_a_file(flag.name) {
            self.note_read(value, place);
        }
        // Of a flag such as `-stack-usage-file`, the name does not tell whether it reads or writes.
        if is_in_temporary_folder(value) {
            self.note_written(value);
        }
        Ok(())
    }

    fn call_file_check(&mut self, call: &Call, place: &Place) -> Result<Tool, String> {
        let words = CheckWords::parse(call.args);
        if let Some(word) = words.rejected.first() {
            return Err(format!("gives FileCheck `{word}`, which mirdbg does not know"));
        }
        if words.check_file.as_deref() != Some("%s") {
            return Err("takes its CHECK lines from another file".into());
        }
        let flags: Vec<String> = words.flags.iter().map(|flag| lit::fill_in_names(flag, place.file_name)).collect();
        for flag in &flags {
            check_substitutions(flag)?;
        }
        if let Some(file) = &words.input_file {
            self.read_in_place_of_stdin(file, place);
        }
        Ok(Tool::FileCheck(flags))
    }

    fn call_builtin(&mut self, call: &Call, place: &Place) -> Result<Tool, String> {
        let are_files = |words: &[String]| !words.iter().any(|word| word.starts_with('-'));
        match (call.program, call.args) {
            ("true" | ":", _) => Ok(Tool::Succeed),
            ("sed", args) => {
                let (sed, file) = Sed::parse(args)?;
                self.read_in_place_of_stdin(file.unwrap_or("-"), place);
                Ok(Tool::Sed(sed))
            }
            ("cat", [only]) if only == "-" => Ok(Tool::Cat(Vec::new())),
            ("cat", files) if are_files(files) => {
                Ok(Tool::Cat(files.iter().map(|file| self.note_read(file, place)).collect()))
            }
            ("rm", [flags, files @ ..]) if matches!(flags.as_str(), "-f" | "-rf" | "-fr") => {
                let files: Vec<String> = files.iter().map(|file| place.resolve(file)).collect();
                self.writes.extend_from_slice(&files);
                Ok(Tool::Remove { files, is_recursive: flags != "-f" })
            }
            ("mkdir", [first, rest @ ..]) if are_files(rest) => {
                let with_parents = first == "-p";
                let mut folders = Vec::new();
                for folder in if with_parents { rest } else { call.args } {
                    folders.push(self.note_folder(folder, place)?);
                }
                Ok(Tool::MakeFolder { folders, with_parents })
            }
            ("cd", [folder]) => Ok(Tool::EnterFolder(self.note_folder(folder, place)?)),
            (program, _) => Err(needs_program(program)),
        }
    }

    fn read_in_place_of_stdin(&mut self, file: &str, place: &Place) {
        if file != "-" {
            self.stdin = Some(self.note_read(file, place));
        }
    }
}

/// Why a command is not run.
pub(super) fn needs_program(program: &str) -> String {
    format!("needs `{program}`, which mirdbg does not run")
}

/// The words before the program.
fn check_wrappers(words: &[String]) -> Result<(), String> {
    match words.join(" ").as_str() {
        "" | "not" | "not --crash" => Ok(()),
        other => Err(needs_program(other)),
    }
}

fn check_readable(file: &str) -> Result<(), String> {
    if matches!(file, "%s" | NOTHING) || is_in_temporary_folder(file) {
        return Ok(());
    }
    Err(format!("reads `{file}`, not this file"))
}

fn check_writable(file: &str) -> Result<(), String> {
    if is_in_temporary_folder(file) {
        return Ok(());
    }
    Err(format!("writes `{file}`, which mirdbg does not allow"))
}

fn check_substitutions(word: &str) -> Result<(), String> {
    if lit::has_unknown_substitution(word) {
        return Err(format!("needs lit to fill in `{word}`"));
    }
    Ok(())
}
