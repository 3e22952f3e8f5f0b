//! Follows the test file through the commands of its RUN lines, without running any.
//!
//! ```text
//! split-file %s %t              %t holds the parts of the test file
//! sed s/a/b/ %t/a.ll > %t.ll    %t.ll is sed's output for the part a.ll
//! python x.py > %t.ll           %t.ll cannot be made, since that needs python
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Recipe;
use crate::llc::args::{Args, Flag};
use crate::llc::call::{Call, Expect};
use crate::llc::script::{LlvmCall, LlvmOutput, Place, Step, Tool, with_folders};
use crate::llc::shell::{Command, EXPANDS_AS_BASH, Sink};
use crate::llc::{Program, SplitFile, guard, lit};

/// Bounds the work that one input can ask for, since each `cat %t %t` doubles it.
const MOST_COMMANDS: usize = 64;

/// What a file or a pipe holds, or else why it cannot be made, as a phrase that follows "the RUN line ".
pub type Content = Result<Traced, String>;

#[derive(Clone)]
pub struct Traced {
    pub recipe: Arc<Recipe>,
    /// What was dropped from the commands that make it.
    pub notices: Vec<String>,
    commands: usize,
}

impl Traced {
    fn made_from(inputs: &[Traced], recipe: Recipe) -> Content {
        let commands = 1 + inputs.iter().map(|input| input.commands).sum::<usize>();
        if commands > MOST_COMMANDS {
            return Err(format!("needs more than {MOST_COMMANDS} commands to make llc's input"));
        }
        let notices = inputs.iter().flat_map(|input| input.notices.clone()).collect();
        Ok(Self { recipe: Arc::new(recipe), notices, commands })
    }

    fn through(self, command: impl FnOnce(Arc<Recipe>) -> Recipe) -> Content {
        let recipe = command(self.recipe.clone());
        Self::made_from(&[self], recipe)
    }

    fn joined(inputs: &[Traced]) -> Content {
        match inputs {
            [only] => Ok(only.clone()),
            _ => Self::made_from(inputs, Recipe::Joined(inputs.iter().map(|input| input.recipe.clone()).collect())),
        }
    }
}

enum Entry {
    File(Content),
    /// A folder with the parts of this input.
    Parts(SplitFile, Traced),
    Removed,
}

#[derive(Default)]
pub struct Flow {
    place: Place<'static>,
    /// Each with the time of its writing, since a later change of a folder outdates the files in it.
    entries: FxHashMap<String, (usize, Entry)>,
    time: usize,
}

impl Flow {
    /// Notes what a command writes, and gives what it sends down the pipe. With a `doubt`, none of that is known.
    pub fn follow(&mut self, command: &Command, pipe: Option<Content>, doubt: Option<&str>) -> Content {
        let mut notices = Vec::new();
        let step = match (doubt, guarded(command, &mut notices)) {
            (Some(reason), _) => Step::not_run(command, reason.into(), &self.place),
            (None, Err(reason)) => Step::not_run(command, reason, &self.place),
            (None, Ok(safe)) => Step::of(&safe, &self.place),
        };
        let program = Call::of(command).program;
        let mut output = self.output_of(&step, program, pipe);
        if let Ok(traced) = &mut output {
            traced.notices.extend(notices);
        }

        let mut sink = step.stdout.clone();
        // All that is not the result, such as a report.
        let mut other_output = Err(format!("reads a file or stream of `{program}` that is not its result"));
        match &step.tool {
            Tool::NotRun(reason) => other_output = Err(reason.clone()),
            Tool::Llvm(LlvmCall { output: LlvmOutput::File(file), .. }) => sink = Sink::File(file.clone()),
            Tool::Llvm(LlvmCall { output: LlvmOutput::BesideInput, .. }) => sink = Sink::Terminal,
            _ => {}
        }
        if let Sink::EndOfFile(file) = &sink
            && let Some(start) = self.written(file)
        {
            output = start.and_then(|start| Traced::joined(&[start, output?]));
        }
        self.note_effects(&step, &output, &other_output);
        if matches!(program, "cd" | "pushd" | "popd") {
            self.place.folder = if let Tool::EnterFolder(folder) = &step.tool { Some(folder.clone()) } else { None };
        }
        if let Some(file) = sink.file() {
            self.set(file, Entry::File(output.clone()));
        }
        if sink == Sink::Pipe { output } else { other_output }
    }

    fn note_effects(&mut self, step: &Step, output: &Content, other_output: &Content) {
        for file in &step.writes {
            match (&step.tool, output) {
                (Tool::MakeFolder { .. } | Tool::EnterFolder(_), _) => {}
                // Such as the profile of `-basic-block-sections=%t/profile`, which the next RUN line may read too.
                (Tool::Llvm(_), _) if step.reads.contains(file) => {}
                (Tool::Remove { .. }, _) => self.set(file, Entry::Removed),
                (Tool::SplitFile { call, folder }, Ok(input)) if folder == file => {
                    self.set(file, Entry::Parts(*call, input.clone()));
                }
                (Tool::SplitFile { .. }, Err(_)) => self.set(file, Entry::File(output.clone())),
                _ => self.set(file, Entry::File(other_output.clone())),
            }
        }
    }

    /// The result of a step. For split-file, what it splits.
    fn output_of(&self, step: &Step, program: &str, pipe: Option<Content>) -> Content {
        let input = |operand: Option<&String>| match operand.or(step.stdin.as_ref()) {
            Some(file) => self.read(file),
            None => pipe.unwrap_or_else(|| Err(format!("gives `{program}` no input"))),
        };
        match &step.tool {
            Tool::NotRun(reason) => Err(reason.clone()),
            Tool::Sed(sed) => input(None)?.through(|input| Recipe::Sed { sed: sed.clone(), input }),
            Tool::Cat(files) if !files.is_empty() => {
                Traced::joined(&files.iter().map(|file| self.read(file)).collect::<Result<Vec<_>, _>>()?)
            }
            Tool::Cat(_) | Tool::SplitFile { .. } => input(None),
            Tool::Llvm(call) if call.expect != Expect::Success => {
                Err(format!("reads what a failing `{program}` wrote"))
            }
            Tool::Llvm(call) => input(call.input.as_ref())?.through(|input| Recipe::Output {
                program: call.program,
                args: call.args.clone(),
                input,
            }),
            _ => Err(format!("reads what `{program}` prints")),
        }
    }

    fn set(&mut self, file: &str, entry: Entry) {
        self.time += 1;
        self.entries.insert(file.into(), (self.time, entry));
    }

    pub fn read(&self, file: &str) -> Content {
        if file == "%s" {
            return Ok(Traced { recipe: Arc::new(Recipe::TestFile), notices: Vec::new(), commands: 0 });
        }
        self.written(file).unwrap_or_else(|| Err(format!("reads `{file}`, not this file")))
    }

    /// `None` if no command has written the file.
    pub fn written(&self, file: &str) -> Option<Content> {
        let file = self.place.resolve(file);
        let known = with_folders(&file).filter_map(|path| self.entries.get_key_value(path));
        let (path, (_time, entry)) = known.max_by_key(|(_, (time, _))| *time)?;
        match (entry, file[path.len()..].strip_prefix('/')) {
            (Entry::File(content), None) | (Entry::File(content @ Err(_)), Some(_)) => Some(content.clone()),
            (Entry::Parts(split_file, input), Some(name)) => {
                Some(input.clone().through(|input| Recipe::Part { split_file: *split_file, name: name.into(), input }))
            }
            _ => None,
        }
    }
}

/// The command with only those flags that the guard lets through, as llc itself gets them.
fn guarded(command: &Command, notices: &mut Vec<String>) -> Result<Command, String> {
    if command.has_expansion {
        return Err(EXPANDS_AS_BASH.into());
    }
    let call = Call::of(command);
    let mut words = command.words[..command.words.len() - call.args.len()].to_vec();
    let mut written = Args::parse(call.args);
    if lit::is_tool(call.program, "llvm-dis") {
        // Without passes, opt prints the module as llvm-dis does.
        notices.push("ran `opt -S` in place of `llvm-dis`".into());
        words.pop();
        words.push("opt".into());
        written.push("-S");
    } else if Program::named(call.program).is_none() {
        return Ok(command.clone());
    }
    guard::check_passes(&written)?;

    let mut flags = Args::default();
    for word in written.words() {
        match Flag::parse(word) {
            None | Some(Flag { name: "o", .. }) => words.push(word.clone()),
            Some(_) => flags.push(word),
        }
    }
    words.extend_from_slice(guard::llc_flags(&flags, notices).words());
    Ok(Command { words, ..command.clone() })
}
