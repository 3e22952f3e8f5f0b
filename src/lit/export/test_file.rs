//! The text of an exported test: its RUN line, its checks and its MIR.

use super::checks::{Checks, literal};
use super::draft::Test;
use super::effect::{Effect, Failure, Output};
use crate::llc::{Args, End, shell_words};

fn run_line(before_llc: &str, flags: &Args, after_llc: &str) -> String {
    format!("# RUN: {before_llc}llc {} -o - %s{after_llc}\n", shell_words(flags.words()).replace('%', "%%"))
}

/// With a RUN line and no checks.
pub fn bare(test: &Test) -> String {
    run_line("", &test.flags, "") + &test.print(&[])
}

/// With checks for what llc makes of the function now. Where llc fails, the RUN line expects that.
pub fn with_checks(test: &Test, effect: &Effect) -> String {
    let mir = test.print(&[]);
    // FileCheck would take a `CHECK:` in a string or in inline assembly for one of its lines.
    let mut prefix = String::from("CHECK");
    while mir.contains(&format!("{prefix}:")) || mir.contains(&format!("{prefix}-")) {
        prefix.insert_str(0, "MIR");
    }
    let file_check =
        if prefix == "CHECK" { "FileCheck %s".into() } else { format!("FileCheck -check-prefix={prefix} %s") };

    match &effect.after {
        Output::Written { function, .. } => {
            let checks = Checks {
                prefix: &prefix,
                before: effect.before.as_ref(),
                after: function,
                fields: &effect.only_changed_fields(),
                has_other_functions: test.has_other_functions(),
            };
            format!("{}\n{}", run_line("", &test.flags, &format!(" | {file_check}")), test.print(&checks.lines()))
        }
        Output::Failed(Failure { end, messages, .. }) => {
            let expectation = if matches!(end, End::Signalled(_)) { "not --crash " } else { "not " };
            let Some(message) = messages.first().filter(|message| !message.trim().is_empty()) else {
                return format!("{}\n{mir}", run_line(expectation, &test.flags, ""));
            };
            let run_line = run_line(expectation, &test.flags, &format!(" 2>&1 | {file_check}"));
            format!("{run_line}\n# {prefix}: {}\n\n{mir}", literal(message, false))
        }
    }
}
