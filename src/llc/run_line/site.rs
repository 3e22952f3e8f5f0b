//! A call of llc among the commands around it: where its input comes from, and where its output goes.

use std::ops::Range;

use super::RunLine;
use crate::llc::args::{Args, Flag};
use crate::llc::call::{Call, copied_file, may_write};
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
                });
            }
        }
        None
    }

    pub fn run_line(&self, directive: &Directive, mut notices: Vec<String>, syntax_fault: Option<&str>) -> RunLine {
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
        let text = directive.text.clone();
        RunLine { line: directive.line, text, args, expect: call.expect, blocked, notices, has_file_check: false }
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
    if let Some(path) = sink.file()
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
