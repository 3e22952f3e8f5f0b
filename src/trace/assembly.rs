//! The assembly that llc writes: where each function and block stands in it, and the names on a line.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::target::Architecture;

/// What object formats put before a function's name.
const LABEL_PREFIXES: [&str; 6] = ["", "_", ".L", ".", "l_", "#"];

/// The lines of each known function, from its label to its end, with its position in `known`.
pub fn functions<'a>(text: &'a str, known: &FxHashMap<String, usize>) -> Vec<(usize, Vec<&'a str>)> {
    let mut found: Vec<(usize, Vec<&str>)> = Vec::new();
    let mut is_in_function = false;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if let Some(position) = label(line).and_then(|label| function_of_label(label, known)) {
            found.push((position, Vec::new()));
            is_in_function = true;
        }
        if ends_function(line) {
            is_in_function = false;
        }
        if is_in_function && let Some((_, lines)) = found.last_mut() {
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
    if !line.starts_with([' ', '\t']) {
        return found;
    }
    let code = line.split(';').next().unwrap_or_default();
    for instruction in code.split("::").map(str::trim).filter(|instruction| !instruction.starts_with('.')) {
        let Some((mnemonic, operands)) = instruction.split_once([' ', '\t']) else { continue };
        let operands = split_operands(operands);
        let roles = architecture.assembly.roles(mnemonic, &operands);
        for (position, operand) in operands.iter().enumerate() {
            let is_written = roles.is_none_or(|roles| position < roles.results);
            let is_read = !is_written || roles.is_none_or(|roles| roles.accumulates);
            for name in names_in(operand) {
                let start = name.as_ptr() as usize - line.as_ptr() as usize;
                found.push(OperandName { range: start..start + name.len(), is_written, is_read });
            }
        }
    }
    found
}

/// At the commas outside of brackets: `[v1, v2]` and `quad_perm:[0,1,2,3]` are each one.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |symbol: char| {
        depth += i32::from(symbol == '[') - i32::from(symbol == ']');
        symbol == ',' && depth <= 0
    };
    text.split(is_separator).collect()
}

/// `-|v1|` holds `v1`, and `[v2` holds `v2`, but the brackets of `s[4:5]` are part of its name.
fn names_in(operand: &str) -> impl Iterator<Item = &str> {
    let words = operand.split(|c: char| !c.is_ascii_alphanumeric() && !"_[]:.".contains(c));
    let words = words.map(|word| word.trim_start_matches('[')).filter(|word| !word.is_empty());
    words.map(|word| if word.contains('[') { word } else { word.trim_end_matches(']') })
}
