//! Tells what an input is by its content. Its extension only settles doubts.

use std::io::{Cursor, Read};

use color_eyre::eyre::{Result, WrapErr, bail};

use super::InputKind;
use crate::text::limits::MAX_SOURCE_BYTES;
use crate::text::{LogLines, decode, is_bitcode};
use crate::trace::looks_like_log;

/// Reads until the answer is clear.
pub fn is_log(reader: &mut impl Read, extension: &str) -> Result<bool> {
    let mut head = vec![0; 8192];
    let count = reader.read(&mut head).wrap_err("cannot read it")?;
    head.truncate(count);
    if is_bitcode(&head) {
        return Ok(false);
    }
    // Refuses binary data before gigabytes of it are read.
    decode(&head)?;

    let is_named_as_source = matches!(extension, "mir" | "ll");
    // IR that was cut from a log may still start with one banner.
    let mut signs_needed = if is_named_as_source { 2 } else { 1 };
    let mut lines = LogLines::new(Cursor::new(head).chain(reader).take(MAX_SOURCE_BYTES));
    while lines.read_more()? {
        lines.skip_unless_any(&["RUN:", "Dump", "Machine"]);
        while let Some(line) = lines.next_line()? {
            if is_named_as_source && line.contains("RUN:") {
                return Ok(false);
            }
            if looks_like_log(line) {
                signs_needed -= 1;
            }
            if signs_needed == 0 {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// For text that is no log.
pub fn kind_of_source(text: &str, extension: &str) -> Result<InputKind> {
    if text.trim().is_empty() {
        bail!("it is empty; give a .mir, .ll or .bc file, or a log of llc's dumps");
    }
    let has_line = |starts: &[&str]| text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
    // `--- |` starts the IR module of a .mir file.
    if has_line(&["--- |"]) {
        return Ok(InputKind::Mir);
    }
    // In IR, `body:` and `name:` are labels.
    if has_line(&["body:"]) && has_line(&["name:"]) && !has_line(&["define "]) {
        return Ok(InputKind::Mir);
    }
    if extension == "ll" || has_line(&["define ", "declare ", "target triple"]) {
        return Ok(InputKind::Ir);
    }
    if extension == "mir" && has_line(&["---", "name:", "#"]) {
        return Ok(InputKind::Mir);
    }
    bail!(
        "it holds neither MIR, LLVM IR nor dumps; to get dumps, run llc with -print-after-all and save its standard error"
    )
}
