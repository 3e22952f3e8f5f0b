//! What one command of a RUN line runs, reads and writes.

use std::path::Path;

use super::args::Args;
use super::shell::Command;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expect {
    #[default]
    Success,
    /// `not llc`
    Failure,
    /// `not --crash llc`
    Crash,
}

/// A command without the `not` and `env` in front of it.
#[derive(Default)]
pub(super) struct Call<'a> {
    pub expect: Expect,
    pub environment: Vec<&'a str>,
    pub program: &'a str,
    pub args: &'a [String],
}

impl<'a> Call<'a> {
    pub fn of(command: &'a Command) -> Self {
        let mut call = Call::default();
        let mut words = command.words.iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "not" | "!" if call.expect == Expect::Success => call.expect = Expect::Failure,
                "not" | "!" => call.expect = Expect::Success,
                "--crash" => call.expect = Expect::Crash,
                "env" | "-i" | "time" => {}
                // `env -u NAME` and `timeout SECONDS` take one more word.
                "-u" | "timeout" => {
                    words.next();
                }
                setting if setting.contains('=') => call.environment.push(setting),
                program => return Call { program, args: words.as_slice(), ..call },
            }
        }
        call
    }
}

/// The file that `command` only copies to the next, as `cat %s` does.
pub(super) fn copied_file(command: &Command) -> Option<&str> {
    match command.words.as_slice() {
        [cat] if cat == "cat" => command.stdin.as_deref(),
        [cat, file] if cat == "cat" => Some(file),
        _ => None,
    }
}

/// Whether `command` may write `file`, or the folder that it is in.
pub(super) fn may_write(command: &Command, file: &str) -> bool {
    let covers_file = |path: &str| !path.is_empty() && Path::new(file).starts_with(path);
    for sink in [&command.stdout, &command.stderr] {
        if sink.file().is_some_and(covers_file) {
            return true;
        }
    }
    let call = Call::of(command);
    if Args::parse(call.args).value("o").is_some_and(covers_file) {
        return true;
    }
    let edits_in_place = call.args.iter().any(|word| word == "-i");
    let writes_its_operands = edits_in_place || matches!(call.program, "split-file" | "cp" | "mv" | "tee");
    writes_its_operands && call.args.iter().any(|word| covers_file(word))
}
