//! A call of llc among the commands around it: where its input comes from, and which FileCheck reads its output.

use std::ops::Range;

use super::call::{Call, copied_file, may_write};
use super::{Expect, RunLine};
use crate::llc::args::{Args, Flag};
use crate::llc::check_guard::CheckWords;
use crate::llc::file_check::CheckCommand;
use crate::llc::guard;
use crate::llc::lit::{self, Directive};
use crate::llc::shell::{Command, Sink};

/// How many pipelines apart the writer and the reader of a `%t` file may stand. Keeps the search linear.
const REACH: usize = 64;

pub struct Site<'a> {
    earlier_pipelines: &'a [&'a [Command]],
    /// The commands before llc in its own pipeline.
    upstream: &'a [Command],
    llc: &'a Command,
    downstream: &'a [Command],
    later_pipelines: &'a [&'a [Command]],
}

/// A command that runs after llc.
struct Follower<'a> {
    command: &'a Command,
    /// What its pipe carries, if that may be llc's output unchanged.
    piped_input: Option<Sink>,
}

impl<'a> Site<'a> {
    /// The first call of llc in the `wanted` ones of `pipelines`.
    pub fn first_among(pipelines: &'a [&'a [Command]], wanted: Range<usize>) -> Option<Self> {
        for index in wanted {
            let pipeline = pipelines[index];
            if let Some(position) = pipeline.iter().position(|command| lit::is_llc(Call::of(command).program)) {
                return Some(Self {
                    earlier_pipelines: &pipelines[..index],
                    upstream: &pipeline[..position],
                    llc: &pipeline[position],
                    downstream: &pipeline[position + 1..],
                    later_pipelines: &pipelines[index + 1..],
                });
            }
        }
        None
    }

    pub fn run_line(&self, directive: Directive, syntax_fault: Option<&str>) -> RunLine {
        let Directive { line, text, mut notices, .. } = directive;
        let call = Call::of(self.llc);
        for setting in &call.environment {
            notices.push(format!("dropped the environment setting `{setting}`"));
        }

        let written = Args::parse(call.args);
        let operand = self.input_operand(&written);
        let result = self.result_sink(&written, operand);
        note_unwritten_file(&result, &mut notices);
        note_unwritten_file(&self.llc.stderr, &mut notices);

        let flags = without_input_and_output(&written, operand);
        let args = guard::llc_flags(&flags, &mut notices);
        let blocked = match syntax_fault {
            Some(fault) => Some(fault.to_owned()),
            None => self.missing_input(operand).or_else(|| unusable_flag(&flags, &args)),
        };
        let check = self.check(&result, &mut notices);
        RunLine { line, text, args, expect: call.expect, blocked, notices, piped_in: operand.is_none(), check }
    }

    /// The word that names llc's input file.
    fn input_operand<'w>(&self, written: &'w Args) -> Option<&'w str> {
        let mut words = written.words().iter().map(String::as_str);
        if words.clone().any(|word| word == "%s") {
            return Some("%s");
        }
        let has_stdin = self.llc.stdin.is_some() || !self.upstream.is_empty();
        if has_stdin {
            return None;
        }
        words.find(|word| Flag::parse(word).is_none() && !word.starts_with(['@', '-']))
    }

    /// Where llc's assembly or MIR goes.
    fn result_sink(&self, written: &Args, operand: Option<&str>) -> Sink {
        match written.value("o") {
            Some("-" | "/dev/stdout") => self.llc.stdout.clone(),
            Some(path) => Sink::File(path.to_owned()),
            // llc names the output after the input.
            None if operand.is_some() => Sink::Terminal,
            None => self.llc.stdout.clone(),
        }
    }

    /// Why llc's input is not the test file itself.
    fn missing_input(&self, operand: Option<&str>) -> Option<String> {
        let file = match (operand.or(self.llc.stdin.as_deref()), self.upstream) {
            (Some(file), _) => file,
            (None, []) => return Some("gives llc no input".into()),
            (None, [only]) => match copied_file(only) {
                Some(file) => file,
                None => return Some(needs_first(only)),
            },
            (None, [.., last]) => return Some(needs_first(last)),
        };
        if file == "%s" {
            return None;
        }
        let mut earlier_commands = self.earlier_pipelines.iter().rev().take(REACH).copied().flatten();
        match earlier_commands.find(|command| may_write(command, file)) {
            Some(writer) => Some(needs_first(writer)),
            None => Some(format!("reads `{file}`, not this file")),
        }
    }

    fn followers(&self) -> Vec<Follower<'a>> {
        let mut followers = Vec::new();
        if let Some(command) = self.downstream.first() {
            followers.push(Follower { command, piped_input: Some(Sink::Pipe) });
        }
        for pipeline in self.later_pipelines.iter().take(REACH) {
            for (position, command) in pipeline.iter().enumerate() {
                // `cat %t | FileCheck %s`
                let file = if position == 1 { copied_file(&pipeline[0]) } else { None };
                followers.push(Follower { command, piped_input: file.map(|file| Sink::File(file.to_owned())) });
            }
        }
        followers
    }

    /// The first FileCheck that is fed llc's own output, through the pipe or through a file.
    fn check(&self, result: &Sink, notices: &mut Vec<String>) -> Option<CheckCommand> {
        // Where each of llc's streams is to be had, until something overwrites it.
        let mut result = Some(result);
        let mut messages = Some(&self.llc.stderr);
        for Follower { command, piped_input } in self.followers() {
            let call = Call::of(command);
            if !lit::is_tool(call.program, "FileCheck") {
                result = result.filter(|sink| !overwrites(command, sink));
                messages = messages.filter(|sink| !overwrites(command, sink));
                continue;
            }
            let words = CheckWords::parse(call.args);
            let Some(input) = input_file(command, &words).or(piped_input) else { continue };
            let stdout = result == Some(&input);
            let stderr = messages == Some(&input);
            let is_fed_by_llc = stdout || stderr || input == Sink::Pipe;
            if is_fed_by_llc && call.expect == Expect::Success && words.check_file.as_deref() == Some("%s") {
                notices.extend(words.notices);
                return Some(CheckCommand { args: words.flags, stdout, stderr });
            }
        }
        None
    }
}

fn without_input_and_output(written: &Args, operand: Option<&str>) -> Args {
    let mut flags = Args::default();
    for word in written.words() {
        if Some(word.as_str()) != operand && word != "-" {
            flags.push(word);
        }
    }
    flags.remove("o");
    flags
}

fn note_unwritten_file(sink: &Sink, notices: &mut Vec<String>) {
    if let Sink::File(path) = sink
        && path != "/dev/null"
        && !path.starts_with("%t")
    {
        notices.push(format!("did not write to `{path}`"));
    }
}

/// Why the flags as written cannot run, even though `guarded` is safe.
fn unusable_flag(written: &Args, guarded: &Args) -> Option<String> {
    if let Some(pass) = guard::unsafe_pass(written) {
        return Some(format!("runs `{pass}`, which writes or shows a file"));
    }
    let word = guarded.words().iter().find(|word| lit::has_unknown_substitution(word))?;
    Some(format!("needs lit to fill in `{word}`"))
}

fn needs_first(command: &Command) -> String {
    format!("needs `{}` first", Call::of(command).program)
}

fn overwrites(command: &Command, sink: &Sink) -> bool {
    match sink {
        Sink::File(file) => may_write(command, file),
        Sink::Pipe | Sink::Terminal => false,
    }
}

/// The file that a FileCheck reads in place of its pipe.
fn input_file(file_check: &Command, words: &CheckWords) -> Option<Sink> {
    let file = match &words.input_file {
        Some(file) if file != "-" => file,
        _ => file_check.stdin.as_ref()?,
    };
    Some(Sink::File(file.clone()))
}
