//! The project's own rules: layers, and a manual that keeps up.

use crate::harness::*;
use crate::support::in_project;

const LAYERS: [&str; 19] = [
    "text", "target", "mir", "analysis", "diff", "trace", "model", "check", "llc", "plan", "load", "lit", "review",
    "watch", "view", "report", "app", "ui", "cli",
];

#[test]
fn each_layer_uses_only_those_before_it() {
    assert_eq!(files_in("src").len(), LAYERS.len() + 1);
    for (rank, layer) in LAYERS.iter().enumerate() {
        for entry in walkdir::WalkDir::new(in_project(&format!("src/{layer}")))
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file() && entry.file_name() != "tests.rs")
        {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let later = LAYERS[rank + 1..].iter().map(|later| format!("crate::{later}"));
            let foreign =
                [("ui", "ratatui::"), ("ui", "crossterm::"), ("llc", "process::Command"), ("llc", "Command::new")]
                    .into_iter()
                    .filter(|(owner, _)| owner != layer);
            for forbidden in later.chain(foreign.map(|(_, name)| name.into())) {
                assert!(!code.contains(&forbidden), "{} uses {forbidden}", entry.path().display());
            }
        }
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
