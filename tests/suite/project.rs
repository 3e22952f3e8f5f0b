//! The project's own rules: layers, and a manual that keeps up.

use crate::harness::*;
use crate::support::in_project;

const LAYERS: [&str; 20] = [
    "text", "target", "mir", "analysis", "diff", "trace", "model", "simulate", "check", "llc", "plan", "load", "lit",
    "review", "watch", "view", "report", "app", "ui", "cli",
];

/// Each file of a layer with its code, less comments and tests.
fn code_of(layer: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(in_project(&format!("src/{layer}"))) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(in_project("src")).unwrap().display().to_string();
        if path.is_dir() || ["tests.rs", "/tests/", "testing.rs", "_test.rs"].iter().any(|test| name.contains(test)) {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        files.push((name, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")));
    }
    assert!(!files.is_empty(), "src/{layer} has no code");
    files
}

#[test]
fn each_layer_uses_only_those_before_it() {
    assert_eq!(files_in("src").len(), LAYERS.len() + 1);
    let owned = [("ui", "ratatui::"), ("ui", "crossterm::"), ("llc", "process::Command"), ("llc", "Command::new")];
    for (rank, layer) in LAYERS.iter().enumerate() {
        for (file, code) in code_of(layer) {
            for later in &LAYERS[rank + 1..] {
                assert!(!code.contains(&format!("crate::{later}")), "{file} uses {later}");
            }
            for (owner, name) in owned {
                assert!(owner == *layer || !code.contains(name), "{file} uses {name}");
            }
        }
    }
}

/// How a line of code tells opcodes or registers apart by their names, if it does.
fn match_on_a_name(line: &str) -> Option<&'static str> {
    const LITERALS: [&str; 18] = [
        "\"S_",
        "\"V_",
        "\"SI_",
        "\"G_",
        "\"DS_",
        "\"BUFFER_",
        "\"GLOBAL_",
        "\"COPY",
        "\"PHI",
        "\"KILL",
        "\"IMPLICIT_DEF",
        "\"INLINEASM",
        "\"_e32",
        "\"_e64",
        "\"$exec",
        "\"$sgpr",
        "\"$vgpr",
        "\"$mode",
    ];
    const NAMES: [&str; 4] = ["opcode.name", "opcode.stem", "opcode_name()", ".opcode("];
    const TESTS: [&str; 7] = ["== \"", "!= \"", "match ", "matches!", ".contains(", "_with(", ".strip_"];
    if let Some(literal) = LITERALS.into_iter().find(|literal| line.contains(literal)) {
        return Some(literal);
    }
    NAMES.into_iter().find(|name| line.contains(name) && TESTS.iter().any(|test| line.contains(test)))
}

#[test]
fn only_the_target_layer_matches_on_names() {
    for layer in LAYERS.into_iter().filter(|&layer| layer != "target") {
        for (file, code) in code_of(layer) {
            for line in code.lines() {
                assert_eq!(match_on_a_name(line), None, "{file}: {line}");
            }
        }
    }
    for line in ["if instr.opcode.name.starts_with(prefix) {", "match subject.opcode(at) {", "name == \"COPY\""] {
        assert!(match_on_a_name(line).is_some(), "{line}");
    }
}

#[test]
fn the_manual_lists_exactly_the_commands_and_flags() {
    let flags = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
        words.filter(|word| word.starts_with("--") && word.ends_with(char::is_alphabetic)).map(String::from).collect()
    };
    let (manual, mut help) = (read("docs/commands.md"), mirdbg(&["--help"]).out);
    let commands = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    let commands: Vec<String> =
        commands.map(|line| line.split_whitespace().next().unwrap().into()).filter(|name| name != "help").collect();
    for command in commands {
        assert!(manual.contains(&format!("`mirdbg {command}")), "docs/commands.md lacks {command}");
        help += &mirdbg(&[&command, "--help"]).out;
    }
    assert_eq!(flags(&manual), flags(&help));
}
