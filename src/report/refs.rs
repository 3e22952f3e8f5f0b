//! `mirdbg refs`: every def and use of a register.

use std::io::{self, Write};

use serde::Serialize;

use super::output::{DIM, YELLOW};
use super::{Output, Selection};
use crate::model::{Model, Query};

#[derive(Serialize)]
struct Fields<'a> {
    block: Option<u32>,
    text: &'a str,
    role: &'static str,
}

/// Gives how many instructions it found.
pub fn refs(out: &mut Output<impl Write>, model: &Model, selection: &Selection, query: &Query) -> io::Result<usize> {
    let mut count = 0;
    for (timeline, named) in &selection.functions {
        let at = named.unwrap_or(timeline.stages.len() - 1);
        let references = query.references(&timeline.stages[at], model.function(&timeline.stages[at]).as_deref());
        count += references.len();
        if !out.json && !references.is_empty() {
            out.heading(timeline, at, "")?;
        }
        for reference in references {
            let (text, role) = (timeline.stages[at].body.lines[reference.line].text(), reference.hits.role());
            if out.json {
                out.record(Some((timeline, at)), Fields { block: reference.block, text: text.trim(), role })?;
                continue;
            }
            let mut marked = text.to_owned();
            reference
                .hits
                .ranges
                .iter()
                .rev()
                .for_each(|range| marked.replace_range(range.clone(), &out.paint(YELLOW.bold(), &text[range.clone()])));
            let block = reference.block.map(|number| format!("bb.{number}")).unwrap_or_default();
            out.line(format!("  {} {role:4}  {}", out.paint(DIM, format!("{block:6}")), marked.trim()))?;
        }
    }
    Ok(count)
}
