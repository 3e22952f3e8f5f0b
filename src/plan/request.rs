//! What the user asked to see.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use color_eyre::eyre::{Result, bail};

use super::{CompileCommand, Input, Language, without_compiler_flags};
use crate::llc::{Args, RunLine, shell_words};

#[derive(Clone, Debug)]
pub struct Request {
    pub input: Input,
    /// From `--llc`.
    pub llc: Option<PathBuf>,
    /// From the config file.
    pub default_llc: Option<PathBuf>,
    pub no_llc: bool,
    /// From the config file: the words that stand before the name of a source file.
    pub compile_commands: HashMap<Language, Vec<String>>,
    /// From the config file.
    pub llvm_checkout: Option<PathBuf>,
    /// Take all debug information out of the stages.
    pub ignores_debug_info: bool,
    /// The RUN line, from 1, if the user named one.
    pub run: Option<usize>,
    /// The flags after `--`.
    pub args: Args,
    /// Those flags stand alone, in place of the RUN line's.
    pub args_replace_run_line: bool,
    /// Go on to the assembly, past the passes that the flags choose.
    pub full: bool,
    /// Add the stages of the IR passes.
    pub ir: bool,
    /// Add `-verify-machineinstrs`.
    pub verify: bool,
    /// Where the flags leave LLVM's verifier out, run llc once more with it, and add what it says.
    pub second_opinion: bool,
    pub timeout: Option<Duration>,
    /// How many llcs may print a share of the module each.
    pub cores: usize,
    /// The function that is wanted first. An empty name stands for the file's first.
    pub focus: Option<String>,
    /// No other function is wanted.
    pub focus_only: bool,
}

impl Request {
    pub fn new(input: Input) -> Self {
        Self {
            input,
            llc: None,
            default_llc: None,
            no_llc: false,
            compile_commands: HashMap::new(),
            llvm_checkout: None,
            ignores_debug_info: false,
            run: None,
            args: Args::default(),
            args_replace_run_line: false,
            full: false,
            ir: false,
            verify: false,
            second_opinion: false,
            timeout: None,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            focus: None,
            focus_only: false,
        }
    }

    /// Puts a command that the user has edited in place of the one in use.
    pub fn set_compile_command(&mut self, words: Vec<String>) {
        let runs_back_end = self.input.command.as_ref().is_some_and(|command| command.runs_back_end);
        self.input = Input::compiled_by(CompileCommand { words, runs_back_end });
        // These were a part of the command, so the user has kept them or taken them out.
        self.args = without_compiler_flags(&self.args);
    }

    /// The position of the RUN line to use, if the file has any.
    pub fn choose_run_line(&self, run_lines: &[RunLine]) -> Result<Option<usize>> {
        let count = run_lines.len();
        if let Some(wanted) = self.run
            && wanted > count
        {
            bail!("there is no RUN line {wanted}: {} has {count} that call llc", self.input.name());
        }
        if run_lines.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.run.unwrap_or(1) - 1))
    }

    /// Why llc cannot be run for the RUN line at `position`, and how to go on. `None` if it can, or if the user's flags
    /// override the line.
    pub fn why_blocked(&self, run_lines: &[RunLine], position: usize) -> Option<String> {
        if self.args_replace_run_line || !self.args.words().is_empty() {
            return None;
        }
        let line = &run_lines[position];
        let reason = line.blocked.as_ref()?;
        let mut example = shell_words(line.args.words().iter().filter(|word| !word.contains('%')));
        if example.is_empty() {
            example = "-O2".into();
        }
        let input = if line.preparation.is_some() { "all the same" } else { "on the file itself" };
        let number = position + 1;
        let mut message =
            format!("RUN line {number} {reason}. To run llc {input}, give flags after `--`, such as `-- {example}`.");
        if let Some(usable) = run_lines.iter().position(|line| line.blocked.is_none()) {
            message += &format!(" Or try --run {}.", usable + 1);
        }
        Some(message)
    }
}
