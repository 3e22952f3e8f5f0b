//! Runs mirdbg and llc through pipes, on files in a temporary folder.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{LLC, Llc, MIRDBG, environment, in_project};

pub const SPILL: &str = "samples/spill-above-restore.mir";
pub const GFX900: [&str; 2] = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"];

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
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

pub fn mirdbg(args: &[&str]) -> Ran {
    run(MIRDBG, args, &[], b"")
}

/// Gives llc `input` on standard input, for gfx900.
pub fn llc(args: &[&str], input: &str) -> Ran {
    run(&LLC.path, &[&GFX900, args, &["-o", "-"]].concat(), &[], input.as_bytes()).ends(0)
}

/// The versions that `$MIRDBG_TEST_LLVM` lists, all of which must be installed; else the one llc of the other tests.
pub fn all_versions() -> Vec<Llc> {
    let named =
        |major: &str| Llc::named(&format!("llc-{major}")).unwrap_or_else(|| panic!("llc-{major} is not installed"));
    std::env::var("MIRDBG_TEST_LLVM")
        .map_or_else(|_| vec![Llc::named(&LLC.path).unwrap()], |list| list.split_whitespace().map(named).collect())
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(in_project(path)).unwrap()
}

pub fn files_in(folder: &str) -> Vec<String> {
    let mut names: Vec<String> = in_project(folder)
        .read_dir()
        .unwrap()
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
        .collect();
    names.sort();
    names
}

pub fn instructions(stage: &Value) -> Vec<&Value> {
    stage["blocks"].as_array().unwrap().iter().flat_map(|block| block["instructions"].as_array().unwrap()).collect()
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
        use std::os::unix::fs::PermissionsExt;
        let path = self.write(
            "llc.new",
            format!("#!/bin/sh\n[ \"$1\" = --version ] && exec {0} \"$1\"\n{before}\nexec {0} \"$@\"\n", LLC.path),
        );
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        std::fs::rename(path, self.path("llc")).unwrap();
        self.path("llc")
    }
}
