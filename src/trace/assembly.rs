//! The assembly that llc writes: where each function and block stands in it, and the names on a line.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::target::{Architecture, StatedFigures, Unnamed};

/// What object formats put before a function's name.
const LABEL_PREFIXES: [&str; 6] = ["", "_", ".L", ".", "l_", "#"];

/// The lines of each known function, from its label to its end and then llc's figures for it, with its position in
/// `known`.
pub fn functions<'a>(text: &'a str, known: &FxHashMap<String, usize>) -> Vec<(usize, Vec<&'a str>)> {
    let mut found: Vec<(usize, Vec<&str>)> = Vec::new();
    let mut is_in_function = false;
    let mut awaits_figures = false;
    let mut is_in_figures = false;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if let Some(position) = label(line).and_then(|label| function_of_label(label, known)) {
            found.push((position, Vec::new()));
            is_in_function = true;
            awaits_figures = true;
        }
        if ends_function(line) {
            is_in_function = false;
        }
        // Any further figures are those of a function that is not known.
        if awaits_figures && StatedFigures::start_at(line) {
            awaits_figures = false;
            is_in_figures = true;
        } else if !line.starts_with(';') {
            is_in_figures = false;
        }
        let is_kept = is_in_function || is_in_figures && StatedFigures::include(line);
        if is_kept && let Some((_, lines)) = found.last_mut() {
            lines.push(line.trim_end());
        }
    }
    found
}

/// `name:` or `"a name":`
fn label(line: &str) -> Option<&str> {
    let (name, _) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once("\":")?,
        None if line.starts_with(['\t', ' ']) => return None,
        None => line.split_once(':')?,
    };
    Some(name)
}

fn function_of_label(label: &str, known: &FxHashMap<String, usize>) -> Option<usize> {
    match LABEL_PREFIXES.iter().find_map(|prefix| known.get(label.strip_prefix(prefix)?)) {
        None if label.contains("__unnamed_") => known.get("").copied(),
        position => position.copied(),
    }
}

fn ends_function(line: &str) -> bool {
    // A GPU kernel has its descriptor between its code and its end label.
    let starts_descriptor = line.trim_start().starts_with(".section") && line.contains(".rodata");
    starts_descriptor
        || line.contains("-- End function")
        || label(line).is_some_and(|label| label.contains("Lfunc_end"))
}

/// The block that `.LBB0_3:` or `; %bb.3:` starts.
pub fn block_number(line: &str) -> Option<u32> {
    let (label, _) = line.split_once(':')?;
    let is_symbol = label.contains("BB") && !label.contains(' ');
    let (_, number) = if is_symbol { label.rsplit_once('_')? } else { label.split_once("%bb.")? };
    number.parse().ok()
}

/// A word among an instruction's operands. Where its role is not known, it counts as both.
pub struct OperandName {
    pub range: Range<usize>,
    pub is_written: bool,
    pub is_read: bool,
}

/// Those of an instruction, or of both halves of `v_dual_… :: v_dual_…`. A label or directive has none.
pub fn operand_names(line: &str, architecture: &Architecture) -> Vec<OperandName> {
    let mut found = Vec::new();
    for (mnemonic, operands) in instructions(line, architecture) {
        let roles = architecture.assembly.roles(mnemonic, &operands);
        for (position, operand) in operands.iter().enumerate() {
            let is_result = roles.as_ref().is_none_or(|roles| roles.results.contains(&position));
            let accumulates = roles.as_ref().is_none_or(|roles| roles.accumulates);
            let address = address_start(operand, architecture);
            let mut updates_base = roles.as_ref().is_some_and(|roles| roles.updates_base);
            for name in names_in(operand) {
                let range = range_in(line, name);
                let is_in_address = address.is_some_and(|start| range.start > range_in(line, operand).start + start);
                let (is_written, is_read) = if is_in_address {
                    // ldr x0, [x1, #8]! writes only the first name in its address.
                    (std::mem::take(&mut updates_base), true)
                } else if operand.trim_end().ends_with('!') {
                    // stm r0!, {r1, r2}
                    (true, true)
                } else {
                    (is_result, !is_result || accumulates)
                };
                found.push(OperandName { range, is_written, is_read });
            }
        }
    }
    found
}

/// That of the first instruction on a line. A label, directive or comment has none.
pub fn mnemonic<'a>(line: &'a str, architecture: &Architecture) -> Option<&'a str> {
    instructions(line, architecture).first().map(|&(mnemonic, _)| mnemonic)
}

/// Whether the line opens or closes the text of inline assembly. `None` if it does neither.
pub fn opens_inline_assembly(line: &str) -> Option<bool> {
    match line.trim().trim_start_matches([';', '#', '/', '@', ' ']) {
        "APP" | "ASMSTART" | "InlineAsm Start" => Some(true),
        "NO_APP" | "ASMEND" | "InlineAsm End" => Some(false),
        _ => None,
    }
}

/// Each mnemonic on a line, with the registers that it uses without naming them.
pub fn unnamed_registers(line: &str, architecture: &Architecture) -> Vec<(Range<usize>, Unnamed)> {
    let mut found = Vec::new();
    for (mnemonic, operands) in instructions(line, architecture) {
        found.push((range_in(line, mnemonic), architecture.assembly.unnamed(mnemonic, &operands)));
    }
    found
}

/// Where `piece`, which is a slice of `line`, stands in it.
fn range_in(line: &str, piece: &str) -> Range<usize> {
    let start = piece.as_ptr() as usize - line.as_ptr() as usize;
    start..start + piece.len()
}

/// The mnemonic and the operands of each instruction on a line.
fn instructions<'a>(line: &'a str, architecture: &Architecture) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut found = Vec::new();
    if !line.starts_with([' ', '\t']) {
        return found;
    }
    let comment = architecture.assembly.comment_starts().iter().filter_map(|start| line.find(start)).min();
    for instruction in line[..comment.unwrap_or(line.len())].split("::").map(str::trim) {
        // lock addl $1, (%rdi)
        let instruction = instruction.strip_prefix("lock\t").unwrap_or(instruction).trim_start();
        match instruction.split_once([' ', '\t']) {
            _ if instruction.is_empty() || instruction.starts_with('.') => {}
            // wavefront_size = 6, in a kernel's header
            Some((_, value)) if value.starts_with('=') => {}
            Some((mnemonic, operands)) => found.push((mnemonic, split_operands(operands))),
            None => found.push((instruction, Vec::new())),
        }
    }
    found
}

/// Where the address in `8(%rsp)` or `[x0, #8]` starts. The brackets of `v0.s[1]` hold none.
fn address_start(operand: &str, architecture: &Architecture) -> Option<usize> {
    let start = operand.find(architecture.assembly.address_brackets())?;
    let is_element = operand[start..].starts_with('[') && !operand[..start].trim().is_empty() && !operand.contains(' ');
    if is_element { None } else { Some(start) }
}

/// At the commas outside of brackets: `[v1, v2]`, `{r4, lr}` and `(%rdi,%rsi,4)` are each one.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |symbol: char| {
        depth += i32::from("[({".contains(symbol)) - i32::from("])}".contains(symbol));
        symbol == ',' && depth <= 0
    };
    text.split(is_separator).collect()
}

/// `-|v1|` holds `v1`, and `[v2` holds `v2`, but the brackets of `s[4:5]` are part of its name.
fn names_in(operand: &str) -> Vec<&str> {
    // { z0.d - z3.d }, and %st(1)
    let inner = operand.trim().trim_matches(['{', '}']).trim();
    if operand.contains('{') && inner.contains(" - ") || inner.starts_with("%st(") {
        return vec![inner];
    }
    let words = operand.split(|c: char| !c.is_ascii_alphanumeric() && !"_[]:.".contains(c));
    let words = words.map(|word| word.trim_start_matches('[')).filter(|word| !word.is_empty());
    // The segment of %fs:40 is a register too.
    words.map(|word| if word.contains('[') { word } else { word.split([']', ':']).next().unwrap_or(word) }).collect()
}
