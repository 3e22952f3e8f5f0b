//! A call of llc among the commands around it: where its input comes from, and where its output goes.

use std::sync::Arc;

use super::flow::{Content, Flow};
use super::{Preparation, Recipe, RunLine};
use crate::llc::args::{Args, Flag, writes_a_file};
use crate::llc::call::Call;
use crate::llc::guard;
use crate::llc::lit::{self, Directive};
use crate::llc::shell::{Command, Sink};

pub struct Site<'a> {
    /// What the commands before llc have written.
    pub flow: &'a Flow,
    /// What the command before it in its pipeline sends, if there is one.
    pub pipe: Option<&'a Content>,
    pub llc: &'a Command,
}

impl Site<'_> {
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
        let mut run_line = RunLine { line: directive.line, text: directive.text.clone(), ..RunLine::default() };
        run_line.expect = call.expect;
        run_line.blocked = guard::check_passes(&flags).err();
        for word in guard::llc_flags(&flags, &mut notices).words() {
            if lit::has_unknown_substitution(word) {
                run_line.blocked.get_or_insert(format!("needs lit to fill in `{word}`"));
            } else {
                run_line.args.push(word);
            }
        }
        match (syntax_fault, self.preparation(operand, &run_line.args, &mut notices)) {
            (Some(fault), _) => run_line.blocked = Some(fault.into()),
            (None, Err(reason)) => run_line.blocked = Some(reason),
            (None, Ok(preparation)) => run_line.preparation = preparation,
        }
        RunLine { notices, ..run_line }
    }

    /// The word that names llc's input file.
    fn input_operand<'w>(&self, written: &'w Args) -> Option<&'w str> {
        let mut words = written.words().iter().map(String::as_str);
        if words.clone().any(|word| word == "%s") {
            return Some("%s");
        }
        let has_stdin = self.llc.stdin.is_some() || self.pipe.is_some();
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

    /// `None` if llc needs nothing but the test file. An error says why its input cannot be made.
    fn preparation(
        &self,
        operand: Option<&str>,
        args: &Args,
        notices: &mut Vec<String>,
    ) -> Result<Option<Preparation>, String> {
        let input = match (operand.or(self.llc.stdin.as_deref()), self.pipe) {
            (Some(file), _) => self.flow.read(file)?,
            (None, Some(pipe)) => pipe.clone()?,
            (None, None) => return Err("gives llc no input".into()),
        };
        notices.extend(input.notices);
        let side_files = self.side_files(args);
        if *input.recipe == Recipe::TestFile && side_files.is_empty() {
            return Ok(None);
        }
        let is_read_as_mir = args.value("x") == Some("mir") || operand.is_some_and(|file| file.ends_with(".mir"));
        Ok(Some(Preparation { input: input.recipe, is_read_as_mir, side_files }))
    }

    fn side_files(&self, args: &Args) -> Vec<(String, Arc<Recipe>)> {
        let mut files = Vec::new();
        for word in args.words() {
            if let Some(Flag { name, value: Some(file) }) = Flag::parse(word)
                && !writes_a_file(name)
                && guard::is_in_temporary_folder(file)
                && let Some(Ok(content)) = self.flow.written(file)
            {
                files.push((file.into(), content.recipe));
            }
        }
        files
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
