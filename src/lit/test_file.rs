//! The text of an exported test.

use crate::llc::{Args, End, shell_words};
use crate::load::compile::Plain;
use crate::mir::{Document, Interner};
use crate::trace::ir;

/// MIR that holds `function`, from what llc wrote: with that function alone, then with all. Empty if it is not there.
pub fn reductions(state: &str, function: &str) -> Vec<String> {
    let functions = Document::parse(state, &mut Interner::default()).functions;
    let Some(position) = functions.iter().position(|own| own.name == function) else { return Vec::new() };
    if functions.len() == 1 {
        return vec![state.into()];
    }
    let lines: Vec<&str> = state.lines().collect();
    let end = functions.get(position + 1).map_or(lines.len(), |next| next.first_line - 1);
    let module = lines[..functions[0].first_line - 1].join("\n");
    vec![
        format!(
            "{}{}\n",
            with_others_declared(&module, function),
            lines[functions[position].first_line - 1..end].join("\n")
        ),
        state.into(),
    ]
}

/// The IR module, with declarations in place of all other definitions.
fn with_others_declared(module: &str, function: &str) -> String {
    const LINKAGES: [&str; 7] =
        ["internal", "private", "linkonce", "linkonce_odr", "weak", "weak_odr", "available_externally"];
    let mut lines: Vec<Option<String>> = module.lines().map(|line| Some(line.into())).collect();
    for other in ir::definitions(module).into_iter().filter(|other| other.name != function) {
        let head = other.lines[0].trim_end_matches([' ', '{']);
        let head = [" personality ", " comdat", " section ", " !"]
            .iter()
            .fold(head, |head, extra| head.split(extra).next().unwrap_or(head));
        let words: Vec<&str> = head
            .split(' ')
            .filter(|word| !LINKAGES.contains(word))
            .map(|word| if word == "define" { "declare" } else { word })
            .collect();
        lines[other.first_line - 1..][..other.lines.len()].fill(None);
        let is_called = module.matches(&format!("@{}", other.name)).count() > 1;
        lines[other.first_line - 1] = is_called.then(|| words.join(" "));
    }
    let mut kept: Vec<String> =
        lines.into_iter().flatten().filter(|line| !line.trim_start().starts_with("; Function Attrs")).collect();
    kept.dedup_by(|a, b| a.trim().is_empty() && b.trim().is_empty());
    kept.join("\n") + "\n"
}

fn run_line(prefix: &str, flags: &Args, suffix: &str) -> String {
    format!("# RUN: {prefix}llc {} -o - %s{suffix}\n", shell_words(flags.words()).replace('%', "%%"))
}

pub fn bare(flags: &Args, mir: &str) -> String {
    run_line("", flags, "") + mir
}

/// With CHECK lines for what llc makes of the function now. Where llc fails, the RUN line expects that.
pub fn with_checks(flags: &Args, mir: &str, function: &str, output: &Plain) -> String {
    let result = Document::parse(&String::from_utf8_lossy(&output.stdout), &mut Interner::default());
    let result = result.functions.into_iter().find(|own| own.name == function).filter(|_| output.succeeded());
    let Some(result) = result else {
        return run_line(if matches!(output.end, End::Signalled(_)) { "not --crash " } else { "not " }, flags, "")
            + mir;
    };
    let check = |text: &str| match text.contains("{{") || text.contains("[[") {
        true => format!("# CHECK{{LITERAL}}: {text}\n"),
        false => format!("# CHECK: {text}\n"),
    };
    // Unnumbered metadata is printed by address.
    let checks: String =
        result.body.lines.iter().map(|line| check(line.text().split("<0x").next().unwrap_or_default())).collect();
    let quote = if function.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { "" } else { "{{.?}}" };
    format!("{}\n# CHECK-LABEL: name: {quote}{function}\n{checks}\n{mir}", run_line("", flags, " | FileCheck %s"))
}
