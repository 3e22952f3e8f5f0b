//! One command of a RUN line. Either it can run exactly as it is written, or it does not run at all.

use crate::llc::args::{Args, Flag, writes_a_file};
use crate::llc::call::{Call, Expect};
use crate::llc::check_guard::CheckWords;
use crate::llc::guard::{self, is_temporary};
use crate::llc::lit;
use crate::llc::shell::{Command, Sink};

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

/// Unless the tool is [`Tool::NotRun`], each file that it opens is `%s`, `/dev/null`, or `%t` with a harmless suffix.
pub struct Step {
    pub tool: Tool,
    /// The file that it reads in place of the pipe.
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
    /// The words that may name a file which it reads.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

pub enum Tool {
    Llc(LlcCall),
    /// With its flags, and `%s` as the check file.
    FileCheck(Vec<String>),
    /// `cat` with one input. Like the next two, it needs no process.
    Cat,
    /// `rm -f`, of the files in [`Step::writes`].
    Remove,
    /// `true` or `:`
    Succeed,
    /// With the reason, as a phrase that follows "it ".
    NotRun(String),
}

pub struct LlcCall {
    /// Without the input and `-o`.
    pub args: Args,
    pub expect: Expect,
    /// The 22 of `llc-22`.
    pub version: Option<u32>,
    /// `None` if it reads standard input.
    pub input: Option<String>,
    pub output: LlcOutput,
}

pub enum LlcOutput {
    Stdout,
    File(String),
    /// Without `-o`, llc writes a file that it names after its input.
    BesideInput,
}

impl Step {
    pub(super) fn of(command: &Command, file_name: &str) -> Self {
        Self::as_written(command, file_name).unwrap_or_else(|reason| Self::not_run(command, reason))
    }

    pub(super) fn not_run(command: &Command, reason: String) -> Self {
        let call = Call::of(command);
        let mut step = Self::with_redirections(command, Tool::NotRun(reason));
        let only_reads = READERS.iter().any(|reader| lit::is_tool(call.program, reader));
        let mut previous = "";
        for word in call.args {
            // `--input-file=%t`
            let file = word.find("%t").map_or(word.as_str(), |start| &word[start..]);
            let is_output = previous == "-o" || word.starts_with("-o=");
            if !is_output {
                step.reads.push(file.into());
            }
            if is_output || (!only_reads && file.starts_with("%t")) {
                step.note_written(file.trim_start_matches("-o="));
            }
            previous = word;
        }
        step
    }

    fn with_redirections(command: &Command, tool: Tool) -> Self {
        let mut step = Self {
            tool,
            stdin: command.stdin.clone(),
            stdout: command.stdout.clone(),
            stderr: command.stderr.clone(),
            reads: Vec::from_iter(command.stdin.clone()),
            writes: Vec::new(),
        };
        for sink in [&command.stdout, &command.stderr] {
            if let Some(file) = sink.file() {
                step.note_written(file);
            }
            if let Sink::EndOfFile(file) = sink {
                step.reads.push(file.clone());
            }
        }
        step
    }

    fn note_written(&mut self, file: &str) {
        if !matches!(file, "-" | NOTHING) {
            self.writes.push(file.into());
        }
    }

    fn as_written(command: &Command, file_name: &str) -> Result<Self, String> {
        let call = Call::of(command);
        let prefix = &command.words[..command.words.len() - call.args.len()];
        if let Some((_program, wrappers)) = prefix.split_last() {
            check_wrappers(wrappers)?;
        }
        let mut step = Self::with_redirections(command, Tool::Succeed);
        if lit::is_llc(call.program) {
            step.call_llc(&call)?;
        } else if call.expect != Expect::Success {
            return Err(not_run(&format!("not {}", call.program)));
        } else if lit::is_tool(call.program, "FileCheck") {
            step.call_file_check(&call, file_name)?;
        } else {
            step.call_builtin(&call)?;
        }

        if let Some(file) = &step.stdin {
            check_readable(file)?;
        }
        if let Some(file) = step.writes.iter().find(|file| !is_temporary(file)) {
            return Err(format!("writes `{file}`, which mirdbg does not allow"));
        }
        if [&step.stdout, &step.stderr].iter().any(|sink| sink.file() == Some("-")) {
            return Err("writes a file named `-`, which mirdbg does not allow".into());
        }
        Ok(step)
    }

    fn call_llc(&mut self, call: &Call) -> Result<(), String> {
        let mut args = Args::default();
        let mut input = None;
        let mut output = None;
        for word in Args::parse(call.args).words() {
            match Flag::parse(word) {
                None if input.is_none() => input = Some(word.clone()),
                Some(Flag { name: "o", value: Some(file) }) if output.is_none() => output = Some(file.to_owned()),
                Some(flag) if guard::is_safe_as_written(flag) => {
                    check_substitutions(word)?;
                    self.note_file_of(flag)?;
                    args.push(word);
                }
                _ => return Err(format!("gives llc `{word}`, which mirdbg does not allow")),
            }
        }
        input.take_if(|input| input == "-");
        if let Some(file) = &input {
            check_readable(file)?;
            self.reads.push(file.clone());
        }
        let output = match output.as_deref() {
            Some("-" | "/dev/stdout") => LlcOutput::Stdout,
            Some(file) => {
                self.note_written(file);
                LlcOutput::File(file.into())
            }
            None if input.is_some() => LlcOutput::BesideInput,
            None => LlcOutput::Stdout,
        };
        let version = call.program.rsplit_once("llc-").and_then(|(_, version)| version.parse().ok());
        self.tool = Tool::Llc(LlcCall { args, expect: call.expect, version, input, output });
        Ok(())
    }

    fn note_file_of(&mut self, flag: Flag) -> Result<(), String> {
        let Some(value) = flag.value else { return Ok(()) };
        if !is_temporary(value) && (value.contains("%t") || value.contains("%T")) {
            return Err(format!("uses `{value}`, which is no plain temporary file"));
        }
        if !writes_a_file(flag.name) {
            self.reads.push(value.into());
        }
        // Of a flag such as `-stack-usage-file`, the name does not tell whether it reads or writes.
        if is_temporary(value) {
            self.note_written(value);
        }
        Ok(())
    }

    fn call_file_check(&mut self, call: &Call, file_name: &str) -> Result<(), String> {
        let words = CheckWords::parse(call.args);
        if let Some(word) = words.rejected.first() {
            return Err(format!("gives FileCheck `{word}`, which mirdbg does not know"));
        }
        if words.check_file.as_deref() != Some("%s") {
            return Err("takes its CHECK lines from another file".into());
        }
        let flags: Vec<String> = words.flags.iter().map(|flag| lit::fill_in_names(flag, file_name)).collect();
        for flag in &flags {
            check_substitutions(flag)?;
        }
        if let Some(file) = &words.input_file {
            self.read_in_place_of_stdin(file);
        }
        self.tool = Tool::FileCheck(flags);
        Ok(())
    }

    fn call_builtin(&mut self, call: &Call) -> Result<(), String> {
        match (call.program, call.args) {
            ("true" | ":", _) => self.tool = Tool::Succeed,
            ("cat", []) => self.tool = Tool::Cat,
            ("cat", [file]) if Flag::parse(file).is_none() => {
                self.read_in_place_of_stdin(file);
                self.tool = Tool::Cat;
            }
            ("rm", [flags, files @ ..]) if matches!(flags.as_str(), "-f" | "-rf" | "-fr") => {
                self.writes.extend_from_slice(files);
                self.tool = Tool::Remove;
            }
            (program, _) => return Err(not_run(program)),
        }
        Ok(())
    }

    fn read_in_place_of_stdin(&mut self, file: &str) {
        if file != "-" {
            self.stdin = Some(file.into());
            self.reads.push(file.into());
        }
    }
}

fn not_run(program: &str) -> String {
    format!("needs `{program}`, which mirdbg does not run")
}

/// The words before the program.
fn check_wrappers(words: &[String]) -> Result<(), String> {
    match words.join(" ").as_str() {
        "" | "not" | "not --crash" => Ok(()),
        other => Err(not_run(other)),
    }
}

fn check_readable(file: &str) -> Result<(), String> {
    if matches!(file, "%s" | NOTHING) || is_temporary(file) {
        return Ok(());
    }
    Err(format!("reads `{file}`, not this file"))
}

fn check_substitutions(word: &str) -> Result<(), String> {
    if lit::has_unknown_substitution(word) {
        return Err(format!("needs lit to fill in `{word}`"));
    }
    Ok(())
}
