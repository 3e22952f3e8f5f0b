//! The edits. Each leaves a well-formed instruction, and is a slip that a pass could make.

use crate::dumps::Instruction;

pub struct Edit {
    pub kind: &'static str,
    /// Its position in the dump.
    pub line: usize,
    /// Empty if the instruction is dropped.
    pub text: String,
}

/// Parts of lines that compute nothing, or whose operands are not plain values.
const LEFT_ALONE: [&str; 12] =
    ["IMPLICIT_DEF", "PHI", "BUNDLE", "KILL", "CFI_", "frame-", "undef", "WAIT", "DELAY", "NOP", "CLAUSE", "INTRINSIC"];

/// Parts of opcodes, where one can stand for the other with the same operands.
const COUNTERPARTS: [(&str, &str); 13] = [
    ("S_CBRANCH_SCC0", "S_CBRANCH_SCC1"),
    ("S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ"),
    ("V_CMP_EQ_U", "V_CMP_NE_U"),
    ("V_CMP_LT_", "V_CMP_GE_"),
    ("S_CMP_EQ_U", "S_CMP_LG_U"),
    ("V_XOR_B32", "V_OR_B32"),
    ("G_XOR", "G_OR"),
    ("ADD32rr", "SUB32rr"),
    ("CBZ", "CBNZ"),
    ("TBZ", "TBNZ"),
    ("EORW", "ORRW"),
    ("BEQ", "BNE"),
    ("BLT", "BGE"),
];

/// Smaller numbers are mostly modifiers, condition codes and the like.
const SMALLEST_CONSTANT: u64 = 1000;
/// A register that was written longer ago is seldom still live.
const RECENT_RESULTS: usize = 6;

pub fn possible_edits(lines: &[String]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut results_in_block: Vec<&str> = Vec::new();
    for (line, text) in lines.iter().enumerate().skip_while(|(_, text)| !text.starts_with("bb.")) {
        if text.starts_with("bb.") {
            results_in_block.clear();
        }
        let Some(instruction) = Instruction::parse(text) else { continue };
        if LEFT_ALONE.iter().any(|part| text.contains(part)) {
            continue;
        }
        let by_kind = [
            ("another register", other_register(&instruction, &results_in_block)),
            ("another constant", other_constant(&instruction)),
            ("another lane", other_lane(&instruction)),
            ("another opcode", other_opcode(&instruction)),
            ("operands swapped", swapped_operands(&instruction)),
            ("update dropped", dropped_update(&instruction)),
        ];
        for (kind, text) in by_kind {
            if let Some(text) = text {
                edits.push(Edit { kind, line, text });
            }
        }
        results_in_block.extend(instruction.result());
    }
    edits
}

/// What two registers must share for one to stand in the other's place. `None` for all but plain, untied registers.
fn family(operand: &str) -> Option<&str> {
    if let Some(virtual_register) = operand.strip_prefix('%') {
        let (number, class) = virtual_register.split_once(':')?;
        // The words `%1:gr32(tied-def` and `%1:_(<4` are only the start of an operand.
        let is_whole_operand = class.contains('(') == class.ends_with(')');
        return if is_whole_operand && number.parse::<u32>().is_ok() { Some(class) } else { None };
    }
    match operand.trim_end_matches(|symbol: char| symbol.is_ascii_digit()) {
        bank @ ("$vgpr" | "$sgpr" | "$w" | "$x") => Some(bank),
        "$eax" | "$ebx" | "$ecx" | "$edx" | "$esi" | "$edi" => Some("$e"),
        _ => None,
    }
}

fn other_register(instruction: &Instruction, results_in_block: &[&str]) -> Option<String> {
    // Many copies only bind a value to a class.
    if instruction.opcode() == "COPY" {
        return None;
    }
    let sources = instruction.sources();
    for &(position, source) in &sources {
        let Some(source_family) = family(source) else { continue };
        for &other in results_in_block.iter().rev().take(RECENT_RESULTS) {
            if family(other) == Some(source_family) && sources.iter().all(|&(_, used)| used != other) {
                return Some(instruction.with(&[(position, other)]));
            }
        }
    }
    None
}

fn other_constant(instruction: &Instruction) -> Option<String> {
    for (position, source) in instruction.sources() {
        if let Ok(number) = source.parse::<u64>()
            && number >= SMALLEST_CONSTANT
        {
            return Some(instruction.with(&[(position, &(number ^ 1).to_string())]));
        }
    }
    None
}

fn other_lane(instruction: &Instruction) -> Option<String> {
    for (position, source) in instruction.sources() {
        for (lane, other) in [(".sub0:", ".sub1:"), (".sub1:", ".sub0:")] {
            if source.contains(lane) {
                return Some(instruction.with(&[(position, &source.replace(lane, other))]));
            }
        }
    }
    None
}

fn other_opcode(instruction: &Instruction) -> Option<String> {
    let opcode = instruction.opcode();
    for (one, other) in COUNTERPARTS {
        for (from, to) in [(one, other), (other, one)] {
            if let Some(rest) = opcode.strip_prefix(from) {
                return Some(instruction.with(&[(instruction.opcode_at, &format!("{to}{rest}"))]));
            }
        }
    }
    None
}

/// Those of a subtraction.
fn swapped_operands(instruction: &Instruction) -> Option<String> {
    if !["SUB", "V_SUB", "S_SUB", "G_SUB"].iter().any(|start| instruction.opcode().starts_with(start)) {
        return None;
    }
    let mut registers = instruction.sources();
    registers.retain(|(_, source)| family(source).is_some());
    match registers[..] {
        [(left_at, left), (right_at, right)] if left != right && family(left) == family(right) => {
            Some(instruction.with(&[(left_at, right), (right_at, left)]))
        }
        _ => None,
    }
}

/// The instruction reads its own result's register, so that stays defined without it.
fn dropped_update(instruction: &Instruction) -> Option<String> {
    let result = instruction.result()?;
    let reads_result = instruction.sources().iter().any(|(_, source)| source.trim_end_matches("(tied-def") == result);
    if family(result).is_none() || !reads_result || instruction.opcode() == "COPY" {
        return None;
    }
    Some(String::new())
}
