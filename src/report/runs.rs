//! `mirdbg runs`: the RUN lines of a test, each with its verdict.

use std::io::{self, Write};

use super::Output;
use super::output::{DIM, GREEN, RED};
use crate::lit::Outcome;
use crate::llc::RunLine;

pub fn runs(out: &mut Output<impl Write>, lines: &[(usize, &RunLine, Outcome)]) -> io::Result<()> {
    for (number, line, outcome) in lines {
        if out.json {
            let fields = serde_json::json!({ "run": number, "line": line.line, "command": line.text, "passes": outcome.passes(), "verdict": outcome.describe() });
            out.record(None, fields)?;
            continue;
        }
        let style = outcome.passes().map_or(DIM, |passes| if passes { GREEN } else { RED });
        out.line(format!("RUN {number}  {}", out.paint(style, format!("{} {}", outcome.glyph(), outcome.describe()))))?;
        out.line(out.paint(DIM, format!("    {}", line.text)))?;
    }
    Ok(())
}
