//! Works out what each RUN line asks of llc and FileCheck.

mod call;
mod site;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::args::Args;
use super::file_check::CheckCommand;
use super::lit;
use super::shell::{self, Command, Script};
use site::Site;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expect {
    #[default]
    Success,
    /// `not llc`
    Failure,
    /// `not --crash llc`
    Crash,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunLine {
    /// Where it starts, from 1.
    pub line: usize,
    pub text: String,
    /// Guarded, and without the input and `-o`. `%t` and `%S` are left for [`RunLine::resolve`].
    pub args: Args,
    pub expect: Expect,
    /// Why it cannot run, as a phrase that follows "the RUN line ".
    pub blocked: Option<String>,
    /// What was dropped, redirected or assumed.
    pub notices: Vec<String>,
    /// llc reads the test from standard input, and so does not know its name.
    pub piped_in: bool,
    pub check: Option<CheckCommand>,
}

impl RunLine {
    /// The arguments for the test file `source`, with `%t` inside the folder `scratch`.
    pub fn resolve(&self, source: &Path, scratch: &Path) -> Args {
        let mut args = Args::default();
        for word in self.args.words() {
            args.push(lit::substitute(word, source, scratch));
        }
        args
    }
}

/// Every RUN line that calls llc, in order. Of several calls on one line, the first counts.
pub fn run_lines(source: &str) -> Vec<RunLine> {
    let directives = lit::directives(source);
    let scripts: Vec<Script> = directives.iter().map(|directive| shell::parse(&directive.command)).collect();
    // One list for the whole file, since a later RUN line may check a file that an earlier one wrote.
    let pipelines: Vec<&[Command]> = scripts.iter().flat_map(|script| &script.pipelines).map(Vec::as_slice).collect();
    let mut run_lines = Vec::new();
    let mut first_pipeline = 0;
    for (directive, script) in directives.into_iter().zip(&scripts) {
        let own_pipelines = first_pipeline..first_pipeline + script.pipelines.len();
        first_pipeline = own_pipelines.end;
        if let Some(site) = Site::first_among(&pipelines, own_pipelines) {
            run_lines.push(site.run_line(directive, script.fault));
        }
    }
    run_lines
}
