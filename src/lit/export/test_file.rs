//! The text of an exported test.

use std::sync::Arc;

use crate::llc::{Args, End, shell_words};
use crate::load::Captured;
use crate::mir::{Body, Document, Interner};
use crate::trace::ir;

/// MIR that holds `function`, from what llc wrote: with that function alone, then with all. Empty if it is not there.
pub fn reductions(state: &str, function: &str) -> Vec<String> {
    let functions = Document::parse(state, &mut Interner::default()).functions;
    let Some(position) = functions.iter().position(|written| written.name == function) else { return Vec::new() };
    if functions.len() == 1 {
        return vec![state.into()];
    }
    let lines: Vec<&str> = state.lines().collect();
    let module = lines[..functions[0].first_line - 1].join("\n");
    let start = functions[position].first_line - 1;
    let end = functions.get(position + 1).map_or(lines.len(), |next| next.first_line - 1);
    let alone = format!("{}{}\n", with_others_declared(&module, function), lines[start..end].join("\n"));
    vec![alone, state.into()]
}

/// The IR module without all other definitions. Those that are called become declarations.
fn with_others_declared(module: &str, function: &str) -> String {
    let mut lines: Vec<Option<String>> = module.lines().map(|line| Some(line.into())).collect();
    for other in ir::definitions(module) {
        if other.name == function {
            continue;
        }
        let start = other.first_line - 1;
        lines[start..start + other.lines.len()].fill(None);
        let is_called = module.matches(&format!("@{}", other.name)).count() > 1;
        if is_called {
            lines[start] = Some(declaration(other.lines[0]));
        }
    }
    let mut kept: Vec<String> = lines.into_iter().flatten().collect();
    kept.retain(|line| !line.trim_start().starts_with("; Function Attrs"));
    kept.dedup_by(|line, previous| line.trim().is_empty() && previous.trim().is_empty());
    kept.join("\n") + "\n"
}

/// Makes `declare void @g() #0` of `define internal void @g() #0 comdat !dbg !3 {`.
fn declaration(define_line: &str) -> String {
    const LINKAGES: [&str; 7] =
        ["internal", "private", "linkonce", "linkonce_odr", "weak", "weak_odr", "available_externally"];
    const ONLY_IN_DEFINITIONS: [&str; 4] = [" personality ", " comdat", " section ", " !"];
    let mut head = define_line.trim_end_matches([' ', '{']);
    for part in ONLY_IN_DEFINITIONS {
        if let Some((before, _)) = head.split_once(part) {
            head = before;
        }
    }
    let mut words = Vec::new();
    for word in head.split(' ') {
        if word == "define" {
            words.push("declare");
        } else if !LINKAGES.contains(&word) {
            words.push(word);
        }
    }
    words.join(" ")
}

fn run_line(prefix: &str, flags: &Args, suffix: &str) -> String {
    format!("# RUN: {prefix}llc {} -o - %s{suffix}\n", shell_words(flags.words()).replace('%', "%%"))
}

/// With a RUN line and no checks.
pub fn bare(flags: &Args, mir: &str) -> String {
    run_line("", flags, "") + mir
}

/// With CHECK lines for what llc makes of the function now. Where llc fails, the RUN line expects that.
pub fn with_checks(flags: &Args, mir: &str, function: &str, output: &Captured) -> String {
    let Some(result) = written_body(output, function) else {
        let expectation = if matches!(output.end, End::Signalled(_)) { "not --crash " } else { "not " };
        return run_line(expectation, flags, "") + mir;
    };
    // YAML may put an unusual name in quotes.
    let is_plain_name = function.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let quote = if is_plain_name { "" } else { "{{.?}}" };
    let checks: String = result.lines.iter().map(|line| check_line(line.text())).collect();
    format!("{}\n# CHECK-LABEL: name: {quote}{function}\n{checks}\n{mir}", run_line("", flags, " | FileCheck %s"))
}

fn written_body(output: &Captured, function: &str) -> Option<Arc<Body>> {
    if !output.succeeded() {
        return None;
    }
    let document = Document::parse(&String::from_utf8_lossy(&output.stdout), &mut Interner::default());
    let written = document.functions.into_iter().find(|written| written.name == function)?;
    Some(written.body)
}

fn check_line(line: &str) -> String {
    // Unnumbered metadata is printed by address: DBG_VALUE %0, $noreg, <0x55d0c8a0>
    let text = line.split("<0x").next().unwrap_or_default();
    if text.contains("{{") || text.contains("[[") {
        format!("# CHECK{{LITERAL}}: {text}\n")
    } else {
        format!("# CHECK: {text}\n")
    }
}
