//! Works out what each RUN line asks of llc.

mod flow;
mod recipe;
mod site;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::args::Args;
use super::call::{Call, Expect};
use super::lit::{self, Directive, Paths, TestFile};
use super::script::Script;
use super::shell::{self, Joint};
use flow::Flow;
pub use recipe::{Preparation, Recipe, check_joined_size};
use site::Site;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunLine {
    /// Where it starts, from 1.
    pub line: usize,
    pub text: String,
    /// Guarded, and without the input and `-o`. `%t` and `%S` are left for [`RunLine::resolve`].
    pub args: Args,
    pub expect: Expect,
    /// `None` if llc needs nothing but the test file, or if its input cannot be made.
    pub preparation: Option<Preparation>,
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
    // One for the whole file, since an earlier RUN line may write what llc reads.
    let mut flow = Flow::default();
    let mut run_lines = Vec::new();
    for (directive, has_file_check) in test.directives.iter().zip(reaches_file_check) {
        if let Some(run_line) = follow(directive, &mut flow) {
            run_lines.push(RunLine { has_file_check, ..run_line });
        }
    }
    run_lines
}

/// Takes `flow` past all commands of the line. `None` if none of them is llc.
fn follow(directive: &Directive, flow: &mut Flow) -> Option<RunLine> {
    let chosen = lit::choose_branches(&directive.command, None);
    let parsed = shell::parse(&chosen.command);
    let mut run_line = None;
    for pipeline in &parsed.pipelines {
        let mut doubt = parsed.fault;
        if pipeline.joint == Joint::Or {
            doubt = Some("needs a command that runs only if another fails");
        }
        let mut pipe = None;
        for command in &pipeline.commands {
            if run_line.is_none() && lit::is_llc(Call::of(command).program) {
                let mut notices = Vec::new();
                for guess in &chosen.guesses {
                    notices.push(format!("took `%if {}` as {}", guess.condition, guess.holds));
                }
                let site = Site { flow, pipe: pipe.as_ref(), llc: command };
                run_line = Some(site.run_line(directive, notices, parsed.fault));
            }
            pipe = Some(flow.follow(command, pipe, doubt));
        }
    }
    run_line
}
