//! What one command of a RUN line runs.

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
