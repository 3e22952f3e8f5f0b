//! Runs mirdbg and llc through pipes, on files in a temporary folder.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{LLC, Llc, environment, in_project, measured_build};

pub const SPILL: &str = "samples/spill-above-restore.mir";
pub const GFX900: [&str; 2] = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"];

pub struct Ran {
    /// -1 after a signal.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn only_record(&self) -> Value {
        let mut records = self.records();
        assert_eq!(records.len(), 1, "{}\n{}", self.out, self.err);
        records.remove(0)
    }

    /// One text field of each record.
    pub fn column(&self, field: &str) -> Vec<String> {
        self.records().iter().map(|record| record[field].as_str().unwrap_or("null").into()).collect()
    }

    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in:\n{}\n{}", self.out, self.err);
        self
    }
}

pub fn run(program: &str, args: &[&str], variables: &[(&str, &str)], input: &[u8]) -> Ran {
    let mut command = Command::new(program);
    command.args(args).envs(environment()).envs(variables.iter().copied()).current_dir(in_project(""));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

/// No test expects a panic or a signal, so each run is checked for those.
#[track_caller]
pub fn mirdbg(args: &[&str]) -> Ran {
    let ran = run(measured_build(), args, &[], b"");
    assert!(matches!(ran.status, 0..=2), "mirdbg {args:?} ended with {}:\n{}", ran.status, ran.err);
    ran
}

/// Gives llc `input` on standard input, for gfx900.
#[track_caller]
pub fn llc(args: &[&str], input: &str) -> Ran {
    try_llc(args, input).ends(0)
}

/// As [`llc`], where it may fail.
pub fn try_llc(args: &[&str], input: &str) -> Ran {
    run(&LLC.path, &[&GFX900, args, &["-o", "-"]].concat(), &[], input.as_bytes())
}

/// Gives llc `input` on standard input, with flags that have spaces between them.
#[track_caller]
pub fn llc_with(flags: &str, input: &str) -> Ran {
    run(&LLC.path, &[&flags.split(' ').collect::<Vec<_>>()[..], &["-o", "-"]].concat(), &[], input.as_bytes()).ends(0)
}

/// At least two versions: those that `$MIRDBG_TEST_LLVM` lists, or else that of the other tests and the oldest other.
pub fn all_versions() -> Vec<Llc> {
    let mut versions = Vec::new();
    if let Ok(list) = std::env::var("MIRDBG_TEST_LLVM") {
        for major in list.split_whitespace() {
            let Some(llc) = Llc::named(&format!("llc-{major}")) else { panic!("llc-{major} is not installed") };
            versions.push(llc);
        }
    } else {
        let others = Llc::installed().into_iter().filter(|llc| llc.major != LLC.major && llc.has_file_check());
        versions.extend(others.min_by_key(|llc| llc.major));
        versions.push(LLC.clone());
    }
    assert!(
        versions.iter().any(|llc| llc.major != versions[0].major),
        "this compares two versions of llc, each with FileCheck; `make test` installs a second one"
    );
    versions
}

/// Says that this machine's versions of llc leave a claim untested. Where they were chosen on purpose, that is a failure.
#[track_caller]
pub fn not_tested(reason: &str) {
    assert!(std::env::var_os("MIRDBG_TEST_LLVM").is_none(), "{reason}");
    // The test runner would hide `eprintln!` for a test that passes.
    let _ = writeln!(std::io::stderr(), "NOT TESTED: {reason}");
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(in_project(path)).unwrap()
}

/// Sorted, and never empty, so that a loop over them tests something.
pub fn files_in(folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in in_project(folder).read_dir().unwrap() {
        names.push(format!("{folder}/{}", entry.unwrap().file_name().display()));
    }
    assert!(!names.is_empty(), "{folder} is empty");
    names.sort();
    names
}

/// Those of a record of `show --json`.
pub fn instructions(stage: &Value) -> Vec<&Value> {
    let mut instructions = Vec::new();
    for block in stage["blocks"].as_array().unwrap() {
        instructions.extend(block["instructions"].as_array().unwrap());
    }
    instructions
}

/// A field that must be there, and be text.
#[track_caller]
pub fn text_field<'a>(record: &'a Value, field: &str) -> &'a str {
    let Some(text) = record[field].as_str() else { panic!("no text `{field}` in {record}") };
    text
}

/// The one record of `show --json` for a `.mir` text, read without llc.
#[track_caller]
pub fn show_as_written(text: &str) -> Value {
    let folder = Folder::new();
    mirdbg(&["show", "--json", "--no-llc", &folder.write("a.mir", text)]).ends(0).only_record()
}

/// A `.mir` file with one function, `f`.
pub fn mir(run_line: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!("# RUN: {run_line}\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n")
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_string_lossy().into()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A wrapper around the real llc, with a line of shell to run before each compilation.
    pub fn wrapper(&self, before: &str) -> String {
        let real = &LLC.path;
        let script = format!("#!/bin/sh\n[ \"$1\" = --version ] && exec {real} \"$1\"\n{before}\nexec {real} \"$@\"\n");
        // Renamed into place, so that a mirdbg which watches it never sees it half made.
        let draft = self.write("llc.new", script);
        std::fs::set_permissions(&draft, std::fs::Permissions::from_mode(0o755)).unwrap();
        std::fs::rename(draft, self.path("llc")).unwrap();
        self.path("llc")
    }
}
