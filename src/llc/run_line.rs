//! Works out what each RUN line asks of llc and FileCheck.

use std::path::Path;

use super::args::{Args, listed, split};
use super::file_check::CheckCommand;
use super::guard;
use super::lit::{self, Directive};
use super::shell::{self, Command, Script, Sink};

/// How many pipelines apart the writer and the reader of a `%t` file may stand. Keeps the search linear.
const REACH: usize = 64;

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
    let pipelines: Vec<&[Command]> = scripts.iter().flat_map(|script| &script.pipelines).map(Vec::as_slice).collect();
    let mut found = Vec::new();
    let mut first = 0;
    for (directive, script) in directives.into_iter().zip(&scripts) {
        let own = first..first + script.pipelines.len();
        first = own.end;
        let site = own.into_iter().find_map(|index| {
            let pipeline = pipelines[index];
            let at = pipeline.iter().position(|command| lit::is_llc(Call::of(command).program))?;
            Some(Site {
                earlier: &pipelines[..index],
                upstream: &pipeline[..at],
                llc: &pipeline[at],
                downstream: &pipeline[at + 1..],
                later: &pipelines[index + 1..],
            })
        });
        found.extend(site.map(|site| site.run_line(directive, script.fault)));
    }
    found
}

/// A command without the `not` and `env` in front of it.
#[derive(Default)]
struct Call<'a> {
    expect: Expect,
    environment: Vec<&'a str>,
    program: &'a str,
    args: &'a [String],
}

impl<'a> Call<'a> {
    fn of(command: &'a Command) -> Self {
        let mut call = Call::default();
        let mut words = command.words.iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "not" | "!" if call.expect == Expect::Success => call.expect = Expect::Failure,
                "not" | "!" => call.expect = Expect::Success,
                "--crash" => call.expect = Expect::Crash,
                "env" | "-i" | "time" => {}
                "-u" | "timeout" => _ = words.next(),
                setting if setting.contains('=') => call.environment.push(setting),
                program => return Call { program, args: words.as_slice(), ..call },
            }
        }
        call
    }
}

/// The file that `command` only copies to the next, as `cat %s` does.
fn copied_file(command: &Command) -> Option<&str> {
    match command.words.as_slice() {
        [cat] if cat == "cat" => command.stdin.as_deref(),
        [cat, file] if cat == "cat" => Some(file),
        _ => None,
    }
}

/// Whether `command` may write `file`, or the folder that it is in.
fn writes(command: &Command, file: &str) -> bool {
    let call = Call::of(command);
    let covers = |path: &str| Path::new(file).starts_with(path) && !path.is_empty();
    let in_place = listed("split-file cp mv tee", call.program) || call.args.iter().any(|word| word == "-i");
    [&command.stdout, &command.stderr].iter().any(|sink| matches!(sink, Sink::File(path) if covers(path)))
        || Args::parse(call.args).value("o").is_some_and(covers)
        || (in_place && call.args.iter().any(|word| covers(word)))
}

/// A call of llc, with the commands around it.
struct Site<'a> {
    earlier: &'a [&'a [Command]],
    upstream: &'a [Command],
    llc: &'a Command,
    downstream: &'a [Command],
    later: &'a [&'a [Command]],
}

impl Site<'_> {
    fn run_line(&self, directive: Directive, fault: Option<&str>) -> RunLine {
        let Directive { line, text, mut notices, .. } = directive;
        let call = Call::of(self.llc);
        notices.extend(call.environment.iter().map(|setting| format!("dropped the environment setting `{setting}`")));

        let written = Args::parse(call.args);
        let bare = || written.words().iter().filter(|word| split(word).is_none() && !word.starts_with(['@', '-']));
        let piped_in = self.llc.stdin.is_some() || !self.upstream.is_empty();
        let operand = bare().find(|word| *word == "%s").or_else(|| bare().next().filter(|_| !piped_in));
        let mut flags = Args::default();
        written.words().iter().filter(|&word| Some(word) != operand && word != "-").for_each(|word| flags.push(word));
        flags.remove("o");

        let result = match written.value("o") {
            Some("-" | "/dev/stdout") => self.llc.stdout.clone(),
            Some(path) => Sink::File(path.to_owned()),
            // llc names the output after the input.
            None if operand.is_some() => Sink::Terminal,
            None => self.llc.stdout.clone(),
        };
        for sink in [&result, &self.llc.stderr] {
            if let Sink::File(path) = sink
                && path != "/dev/null"
                && !path.starts_with("%t")
            {
                notices.push(format!("did not write to `{path}`"));
            }
        }

        let args = guard::llc_flags(&flags, &mut notices);
        let unknown = args.words().iter().find(|word| lit::has_unknown_substitution(word));
        let blocked = (fault.map(String::from))
            .or_else(|| self.missing_input(operand.map(String::as_str)))
            .or_else(|| guard::unsafe_pass(&flags).map(|pass| format!("runs `{pass}`, which writes or shows a file")))
            .or_else(|| unknown.map(|word| format!("needs lit to fill in `{word}`")));
        let check = self.check(&result, &mut notices);
        RunLine { line, text, args, expect: call.expect, blocked, notices, piped_in: operand.is_none(), check }
    }

    /// Why llc's input is not the test file itself.
    fn missing_input(&self, operand: Option<&str>) -> Option<String> {
        let needs = |command| format!("needs `{}` first", Call::of(command).program);
        let file = match (operand.or(self.llc.stdin.as_deref()), self.upstream) {
            (Some(file), _) => file,
            (None, []) => return Some("gives llc no input".into()),
            (None, [only]) if copied_file(only).is_some() => copied_file(only)?,
            (None, [.., last]) => return Some(needs(last)),
        };
        (file != "%s").then(|| {
            let mut earlier = self.earlier.iter().rev().take(REACH).flat_map(|pipeline| pipeline.iter());
            earlier
                .find(|command| writes(command, file))
                .map_or_else(|| format!("reads `{file}`, not this file"), needs)
        })
    }

    /// The first FileCheck that is fed llc's own output, through the pipe or through a file.
    fn check(&self, result: &Sink, notices: &mut Vec<String>) -> Option<CheckCommand> {
        let mut live = [Some(result), Some(&self.llc.stderr)];
        let piped = self.downstream.first().map(|command| (command, Some(Sink::Pipe)));
        let later = self.later.iter().take(REACH).flat_map(|pipeline| {
            pipeline.iter().enumerate().map(|(index, command)| {
                (command, copied_file(&pipeline[0]).filter(|_| index == 1).map(|file| Sink::File(file.to_owned())))
            })
        });
        for (command, inherited) in piped.into_iter().chain(later) {
            let call = Call::of(command);
            if !lit::is_tool(call.program, "FileCheck") {
                for sink in &mut live {
                    sink.take_if(|sink| matches!(sink, Sink::File(file) if writes(command, file)));
                }
                continue;
            }
            let words = guard::file_check_flags(call.args);
            let file = words.input_file.filter(|file| file != "-").or_else(|| command.stdin.clone());
            let Some(input) = file.map(Sink::File).or(inherited) else { continue };
            let [stdout, stderr] = live.map(|sink| sink == Some(&input));
            let fed = stdout || stderr || input == Sink::Pipe;
            if fed && call.expect == Expect::Success && words.check_file.as_deref() == Some("%s") {
                notices.extend(words.notices);
                return Some(CheckCommand { args: words.flags, stdout, stderr });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The first call of llc among `commands`, each line of which becomes a RUN line.
    fn first(commands: &str) -> RunLine {
        run_lines(&commands.lines().map(|line| format!("# RUN: {line}\n")).collect::<String>()).remove(0)
    }

    #[test]
    fn every_shape_gives_the_same_flags() {
        for commands in [
            "llc -mcpu=a -run-pass b %s -o - | FileCheck %s",
            "llc < %s --mcpu 'a' \\\n  -run-pass=\"b\" 2>&1|FileCheck %s",
            "cat %s | %llc_dwarf -mcpu=a -run-pass=b - >%t 2> %t.err",
            "rm -f %t && env A=B not llc-22 -mcpu=a %s -run-pass=b; echo || true",
            "%if x %{ llc -mcpu=a %if asserts %{ -stats %} %else %{ -run-pass=b %} %s %}",
            "llc -load x.so -mcpu=a @flags -run-pass=b %s other.ll -o /etc/x",
        ] {
            let run = first(commands);
            assert_eq!((run.args.words().join(" "), run.blocked), ("-mcpu=a -run-pass=b".into(), None), "{commands}");
        }
    }

    #[test]
    fn reads_comments_as_lit_does() {
        let source = "; RUN: opt %s\n// RUN: llc \\\n// RUN: %s\n# NORUN: llc %s\n# DEFINE: %{cpu} = a\n\
            # DEFINE: %{run} = llc -mcpu=%{cpu} %s\n# REDEFINE: %{cpu} = b\n#RUN:%{run}\n# END.\n# RUN: llc %s";
        let runs = run_lines(source);
        assert_eq!(runs.iter().map(|run| (run.line, &*run.text)).collect::<Vec<_>>(), [(2, "llc %s"), (8, "%{run}")]);
        assert_eq!(runs[1].args.value("mcpu"), Some("b"));
    }

    #[test]
    fn knows_what_is_expected_and_how_the_test_is_read() {
        for (commands, expect, piped_in) in [
            ("llc %s -o -", Expect::Success, false),
            ("not llc %s -o /dev/null", Expect::Failure, false),
            ("not --crash llc < %s >/dev/null", Expect::Crash, true),
        ] {
            assert_eq!((first(commands).expect, first(commands).piped_in), (expect, piped_in));
        }
    }

    #[test]
    fn says_why_a_line_cannot_run() {
        for (commands, reason) in [
            ("sed 's/a|b/c/' %s | not llc", "needs `sed` first"),
            ("opt %s -o %t.bc\nllc < %t.bc", "needs `opt` first"),
            ("split-file %s %t\nllc %t/a.ll", "needs `split-file` first"),
            ("llc %S/Inputs/a.ll", "not this file"),
            ("llc -version", "no input"),
            ("llc %s -mcpu='a", "quote"),
            ("llc %s -mcpu=$(id)", "shell"),
            ("llc %s -mtriple=%itanium_abi_triple", "lit"),
            ("llc %s -run-pass=dot-machine-cfg", "dot-machine-cfg"),
        ] {
            assert!(first(commands).blocked.unwrap().contains(reason), "{commands}");
        }
    }

    #[test]
    fn follows_the_streams_to_file_check() {
        for (commands, streams) in [
            ("llc < %s | FileCheck %s", Some((true, false))),
            ("llc %s -o - 2>&1| FileCheck %s", Some((true, true))),
            ("llc < %s |& FileCheck %s", Some((true, true))),
            ("llc < %s 2>&1 >/dev/null | FileCheck %s", Some((false, true))),
            ("llc %s -o /dev/null 2>&1 | FileCheck %s", Some((false, true))),
            ("llc %s -o %t\nFileCheck --input-file=%t %s", Some((true, false))),
            ("llc %s -o - 2>%t.err\nFileCheck %s < %t.err", Some((false, true))),
            ("llc < %s &> %t && cat %t | FileCheck %s", Some((true, true))),
            ("llc %s -o %t\nllc %s -o %t\nFileCheck %s < %t", None),
            ("llc < %s | sort | FileCheck %s", None),
            ("llc < %s | not FileCheck %s", None),
            ("llc < %s | FileCheck %S/other", None),
        ] {
            assert_eq!(first(commands).check.map(|check| (check.stdout, check.stderr)), streams, "{commands}");
        }
    }

    #[test]
    fn resolves_paths_once() {
        let run = first("llc %s -pass-remarks-output=%t.yaml -fs-profile-file=%S/p");
        let args = run.resolve(Path::new("/a %t/f.mir"), Path::new("/scratch"));
        assert_eq!(args.words(), ["-pass-remarks-output=/scratch/tmp.yaml", "-fs-profile-file=/a %t/p"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn mutated_lines_are_neither_lost_nor_unsafe(
            edits in prop::collection::vec((any::<prop::sample::Index>(), "[-|&;<>'\"\\\\%{}()=@ éOI12]{0,2}"), 0..12),
            cut in any::<prop::sample::Index>(),
        ) {
            let tail = "-O2 -load x -passes='a<b>' %if a %{ -o %t %} %else %{ -I x %} < %s 2>&1 | FileCheck -DA=1 %s";
            let mut pieces: Vec<String> = tail.chars().map(String::from).collect();
            for (index, replacement) in edits {
                *index.get_mut(&mut pieces) = replacement;
            }
            for tail in [pieces.concat(), pieces[..cut.index(pieces.len())].concat()] {
                let runs = run_lines(&format!("# RUN: llc %s\n# RUN: not llc {tail}"));
                prop_assert_eq!(runs.len(), 2);
                let args = runs[1].resolve(Path::new("f"), Path::new("t"));
                prop_assert!(!args.has("o") && !args.has("load") && args.words().iter().all(|w| w.starts_with('-')));
            }
        }
    }
}
