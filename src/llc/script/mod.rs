//! All the RUN lines of a test as commands that are safe to run, and the files through which they depend on each other.

mod place;
mod step;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::call::Call;
use super::lit::{self, Features, TestFile};
use super::shell::{self, Joint};
pub(super) use place::Place;
pub use place::{folder_of, with_folders};
pub use step::{LlvmCall, LlvmOutput, Step, Tool};

/// Commands that change how all later ones run.
const SETTINGS: [&str; 11] =
    ["cd", "pushd", "popd", "export", "unset", "set", "source", ".", "ulimit", "umask", "exit"];

pub struct Script {
    pub lines: Vec<ScriptLine>,
}

pub struct ScriptLine {
    /// Where it starts in the file, from 1.
    pub number: usize,
    pub pipelines: Vec<Pipeline>,
    pub calls_llc: bool,
    calls_file_check: bool,
    /// The positions of the earlier lines that last wrote the files which this one reads.
    sources: BTreeSet<usize>,
}

pub struct Pipeline {
    pub joint: Joint,
    pub steps: Vec<Step>,
}

impl Script {
    /// `features` is `None` while no llc is known. `file_name` is the test's.
    pub fn new(test: &TestFile, features: Option<&Features>, file_name: &str) -> Self {
        let mut lines = Vec::new();
        let mut lasting_doubt = None;
        let mut place = Place { file_name, folder: None };
        for directive in &test.directives {
            let chosen = lit::choose_branches(&directive.command, features);
            let parsed = shell::parse(&chosen.command);
            let mut doubt = parsed.fault.or(parsed.doubt).map(String::from);
            if let Some(guess) = chosen.guesses.first() {
                doubt = Some(format!("depends on `%if {}`, which llc does not tell", guess.condition));
            }

            let mut line = ScriptLine::empty(directive.line);
            for pipeline in &parsed.pipelines {
                let mut steps = Vec::new();
                for command in &pipeline.commands {
                    let program = Call::of(command).program;
                    line.calls_llc |= lit::is_llc(program);
                    line.calls_file_check |= lit::is_tool(program, "FileCheck");
                    let mut step = match doubt.as_ref().or(lasting_doubt.as_ref()) {
                        Some(reason) => Step::not_run(command, reason.clone(), &place),
                        None => Step::of(command, &place),
                    };
                    let runs_unless_the_line_fails = pipeline.commands.len() == 1 && pipeline.joint != Joint::Or;
                    if runs_unless_the_line_fails && let Tool::EnterFolder(folder) = &step.tool {
                        place.folder = Some(folder.clone());
                    } else if SETTINGS.contains(&program) {
                        let reason = step::needs_program(program);
                        step = Step::not_run(command, reason.clone(), &place);
                        lasting_doubt = Some(reason);
                    }
                    steps.push(step);
                }
                line.pipelines.push(Pipeline { joint: pipeline.joint, steps });
            }
            lines.push(line);
        }
        link_by_files(&mut lines);
        Self { lines }
    }

    /// The lines whose verdict is that of the line at `position`: itself, and the later ones that go on with what it
    /// wrote and call no llc of their own.
    pub fn share_of(&self, position: usize) -> BTreeSet<usize> {
        let mut share = BTreeSet::from([position]);
        for (later, line) in self.lines.iter().enumerate().skip(position + 1) {
            if !line.calls_llc && !line.sources.is_disjoint(&share) {
                share.insert(later);
            }
        }
        share
    }

    /// The lines at `positions`, and all that must run before them.
    pub fn with_sources(&self, positions: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut needed = positions.clone();
        for (position, line) in self.lines.iter().enumerate().rev() {
            if needed.contains(&position) {
                needed.extend(&line.sources);
            }
        }
        needed
    }

    /// For each line, whether its share calls FileCheck.
    pub(super) fn reaches_file_check(&self) -> Vec<bool> {
        let mut reaches: Vec<bool> = self.lines.iter().map(|line| line.calls_file_check).collect();
        for (position, line) in self.lines.iter().enumerate().rev() {
            if reaches[position] && !line.calls_llc {
                for &source in &line.sources {
                    reaches[source] = true;
                }
            }
        }
        reaches
    }
}

impl ScriptLine {
    fn empty(number: usize) -> Self {
        Self { number, pipelines: Vec::new(), calls_llc: false, calls_file_check: false, sources: BTreeSet::new() }
    }
}

fn link_by_files(lines: &mut [ScriptLine]) {
    let mut last_writers: FxHashMap<String, usize> = FxHashMap::default();
    for (position, line) in lines.iter_mut().enumerate() {
        for step in line.pipelines.iter().flat_map(|pipeline| &pipeline.steps) {
            for file in step.reads.iter().flat_map(|file| with_folders(file)) {
                if let Some(&writer) = last_writers.get(file)
                    && writer != position
                {
                    line.sources.insert(writer);
                }
            }
            for file in &step.writes {
                last_writers.insert(file.clone(), position);
            }
        }
    }
}
