//! `mirdbg runs`: the RUN lines of a test, each with its verdict.

use std::io::{self, Write};

use serde::Serialize;

use super::Output;
use super::output::{DIM, GREEN, RED};
use crate::lit::Outcome;
use crate::llc::RunLine;

pub struct JudgedRunLine<'a> {
    /// Among those that call llc, from 1.
    pub number: usize,
    pub run_line: &'a RunLine,
    pub outcome: Outcome,
}

#[derive(Serialize)]
struct Fields<'a> {
    command: &'a str,
    line: usize,
    passes: Option<bool>,
    run: usize,
    verdict: String,
}

pub fn runs(out: &mut Output<impl Write>, judged: &[JudgedRunLine]) -> io::Result<()> {
    for JudgedRunLine { number, run_line, outcome } in judged {
        if out.json {
            out.record_of_file(Fields {
                command: &run_line.text,
                line: run_line.line,
                passes: outcome.passes(),
                run: *number,
                verdict: outcome.describe(),
            })?;
            continue;
        }
        let style = match outcome.passes() {
            Some(true) => GREEN,
            Some(false) => RED,
            None => DIM,
        };
        let verdict = out.paint(style, format!("{} {}", outcome.glyph(), outcome.describe()));
        out.line(format!("RUN {number}  {verdict}"))?;
        out.painted_line(DIM, format!("    {}", run_line.text))?;
    }
    Ok(())
}
