//! Tells what an input is by its content. Its extension only settles doubts.

use std::io::{Cursor, Read};

use color_eyre::eyre::{Result, WrapErr, bail};

use super::InputKind;
use crate::text::limits::MAX_SOURCE_BYTES;
use crate::text::{LogLines, abridged, decode, is_bitcode};
use crate::trace::looks_like_log;

const HOW_TO_GET_DUMPS: &str = "To get dumps, run llc with -print-after-all or clang with -mllvm -print-after-all, \
                                and keep its standard error. Or give the command, as in `mirdbg -- clang -O2 -c a.c`";
const NO_PASS_IS_LEFT: &str = "on which no pass is left to run; give its source file, its IR, or after `--` the command \
                               that compiled it";

/// Reads until the answer is clear.
pub fn is_log(reader: &mut impl Read, extension: &str) -> Result<bool> {
    let mut head = vec![0; 8192];
    let count = reader.read(&mut head).wrap_err("cannot read it")?;
    head.truncate(count);
    if is_bitcode(&head) {
        return Ok(false);
    }
    if is_object_file(&head) {
        bail!("this is an object file or a program, {NO_PASS_IS_LEFT}");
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

/// ELF, Mach-O, an archive, WebAssembly, or a bundle of device code.
fn is_object_file(head: &[u8]) -> bool {
    const MAGIC: [&[u8]; 7] = [
        b"\x7fELF",
        b"\xcf\xfa\xed\xfe",
        b"\xce\xfa\xed\xfe",
        b"\xca\xfe\xba\xbe",
        b"!<arch>\n",
        b"\0asm",
        b"__CLANG_OFFLOAD_BUNDLE__",
    ];
    MAGIC.iter().any(|magic| head.starts_with(magic))
}

/// Whether a file that is named as C or Rust holds MIR or IR all the same. C may quote IR, but does not start with it.
pub fn starts_as_llvm_source(bytes: &[u8]) -> bool {
    const STARTS: [&str; 8] = [";", "---", "# ", "name:", "define ", "declare ", "target ", "source_filename"];
    let Ok(text) = decode(bytes) else { return is_bitcode(bytes) };
    STARTS.iter().any(|start| text.trim_start().starts_with(start)) && kind_of_source(&text, "").is_ok()
}

/// For text that is no log.
pub fn kind_of_source(text: &str, extension: &str) -> Result<InputKind> {
    if text.trim().is_empty() {
        bail!("it is empty; give a .mir, .ll, .bc or source file, or a log of dumps. {HOW_TO_GET_DUMPS}");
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
    let has_directive = |name: &str| text.lines().any(|line| line.trim_start().starts_with(name));
    if matches!(extension, "s" | "asm") || [".text", ".globl", ".section"].into_iter().any(has_directive) {
        bail!("this is assembly, {NO_PASS_IS_LEFT}");
    }
    // A compiler that was piped in may have had nothing to print but its error.
    if let Some(error) = text.lines().find(|line| line.contains("error: ")) {
        bail!("it holds no dumps, but this error: {}", abridged(error.into()));
    }
    bail!("it holds neither MIR, LLVM IR nor dumps. {HOW_TO_GET_DUMPS}")
}
