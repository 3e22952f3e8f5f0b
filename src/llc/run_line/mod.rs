//! Works out what each RUN line asks of llc.

mod site;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::args::Args;
use super::call::Expect;
use super::lit::{self, Paths, TestFile};
use super::script::Script;
use super::shell::{self, Command};
use site::Site;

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
    /// FileCheck is called on this line, or on a later one that reads what this one wrote.
    pub has_file_check: bool,
}

impl RunLine {
    /// The arguments for the test file `source`, with `%t` inside the folder `scratch`.
    pub fn resolve(&self, source: &Path, scratch: &Path) -> Args {
        self.args.resolved(Paths::new(source, scratch))
    }
}

/// Every RUN line that calls llc, in order. Of several calls on one line, the first counts.
pub fn run_lines(source: &str) -> Vec<RunLine> {
    let test = TestFile::read(source);
    let reaches_file_check = Script::new(&test, None, "").reaches_file_check();
    let chosen: Vec<_> = test.directives.iter().map(|run| lit::choose_branches(&run.command, None)).collect();
    let parsed: Vec<_> = chosen.iter().map(|chosen| shell::parse(&chosen.command)).collect();
    // One list for the whole file, since an earlier RUN line may write what llc reads.
    let pipelines: Vec<&[Command]> =
        parsed.iter().flat_map(|line| &line.pipelines).map(|pipeline| pipeline.commands.as_slice()).collect();
    let mut run_lines = Vec::new();
    let mut first_pipeline = 0;
    for (index, directive) in test.directives.iter().enumerate() {
        let own_pipelines = first_pipeline..first_pipeline + parsed[index].pipelines.len();
        first_pipeline = own_pipelines.end;
        let Some(site) = Site::first_among(&pipelines, own_pipelines) else { continue };
        let mut notices = Vec::new();
        for guess in &chosen[index].guesses {
            notices.push(format!("took `%if {}` as {}", guess.condition, guess.holds));
        }
        let run_line = site.run_line(directive, notices, parsed[index].fault);
        run_lines.push(RunLine { has_file_check: reaches_file_check[index], ..run_line });
    }
    run_lines
}
