//! llc's own verdicts: errors, verifier failures and crashes, gathered from the lines between dumps.

use super::StageIdx;
use super::splitter::without_slot_index;
use crate::target::{Architecture, LaneMask, RegClass};

const MOST_DETAIL_LINES: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiagnosticKind {
    #[default]
    Error,
    Verifier,
    Crash,
    /// mirdbg ended llc, at a limit.
    Stopped,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    pub message: String,
    /// llc's further lines.
    pub detail: Vec<String>,
    pub function: Option<String>,
    /// The title of the pass that was running, or that the verifier ran after.
    pub pass_title: Option<String>,
    pub stage: StageIdx,
    pub block: Option<u32>,
    pub instruction: Option<String>,
    pub operand: Option<String>,
    /// The line of the input file that llc refused.
    pub file_line: Option<usize>,
    /// The RUN line starts with `not`.
    pub expected: bool,
    /// It comes from a run of its own, in which mirdbg asked for the verifier.
    pub is_second_opinion: bool,
}

impl Diagnostic {
    pub fn new(kind: DiagnosticKind, message: &str) -> Self {
        Self { kind, message: message.trim().into(), ..Self::default() }
    }

    /// Reads a line that starts a diagnostic. Outside llc's own output, `a.c:1:2: error:` may be any tool's.
    pub fn starting(line: &str, from_llc: bool) -> Option<Self> {
        // *** Bad machine code: Using an undefined physical register ***
        if let Some((_, message)) = line.split_once("*** Bad machine code: ") {
            return Some(Self::new(DiagnosticKind::Verifier, message.trim_end_matches('*')));
        }
        // LLVM ERROR: Cannot select: …
        // fatal error: error in backend: Cannot select: …
        if let Some((_, message)) = line.split_once("LLVM ERROR: ").or_else(|| line.split_once("error in backend: ")) {
            return Some(Self::new(DiagnosticKind::Crash, message));
        }
        // llc: SplitKit.cpp:10: void f(): Assertion `VNI' failed.
        if (line.contains("Assertion ") && line.contains(" failed")) || line.starts_with("UNREACHABLE executed") {
            return Some(Self::new(DiagnosticKind::Crash, line));
        }
        // A crash by a signal has no message of its own.
        if line.starts_with("PLEASE submit a bug report") || line == "Stack dump:" {
            return Some(Self::new(DiagnosticKind::Crash, ""));
        }
        Self::error(line, from_llc)
    }

    fn error(line: &str, from_llc: bool) -> Option<Self> {
        const SIGNS_OF_A_BACK_END: [&str; 3] = ["in function", "<unknown>:0:0", "ran out of registers"];
        let (before, after) = line.rsplit_once("error: ")?;
        if !before.is_empty() && !before.ends_with(": ") {
            return None;
        }
        // warning: a.ll:1:2: the text `error: ` is …
        if ["warning: ", "remark: ", "note: "].iter().any(|kind| before.contains(kind)) {
            return None;
        }
        let speaker = before.split(": ").next().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
        let is_llcs = speaker.is_empty() || speaker == "llc" || speaker.starts_with("llc-");
        if !from_llc && !is_llcs && !SIGNS_OF_A_BACK_END.iter().any(|sign| line.contains(sign)) {
            return None;
        }
        let (file_line, message) = match split_location(after) {
            // error: a.mir:15:5: unknown name 'X'
            Some((number, message)) => (Some(number), message),
            // llc: a.ll:1:24: error: bad value
            None => (split_location(before).map(|(number, _)| number), after),
        };
        Some(Self {
            // `<unknown>:0:0` is no place.
            file_line: file_line.filter(|&number| number > 0),
            function: function_in_message(message).map(|name| name.trim_start_matches('@').into()),
            ..Self::new(DiagnosticKind::Error, message)
        })
    }

    /// Takes a line that follows the first. `architecture` is that of the function which the verifier printed.
    pub(super) fn add(&mut self, line: &str, architecture: &Architecture) {
        if let Some(item) = line.strip_prefix("- ")
            && let Some((field, value)) = item.split_once(':')
        {
            self.add_verifier_field(field, value.trim(), architecture);
        } else if let Some((_, running)) = line.split_once("Running pass ") {
            self.add_running_pass(running);
        }
        if !is_noise(line) && self.detail.len() < MOST_DETAIL_LINES {
            self.detail.push(with_lane_names(line, architecture));
        }
    }

    fn add_verifier_field(&mut self, field: &str, value: &str, architecture: &Architecture) {
        match field {
            // - function:    f
            "function" => self.function = Some(value.into()),
            // - basic block: %bb.1  (0x55d0c8) [64B;128B)
            "basic block" => self.block = value.split([' ', '.']).nth(1).and_then(|number| number.parse().ok()),
            // - instruction: 80B  S_NOP 0, implicit %2
            "instruction" => self.instruction = Some(without_slot_index(value).into()),
            // - lanemask:    00000000000000F0
            "lanemask" => {
                if let Some(names) = lane_names(value, architecture) {
                    self.message += &format!(" (lanes {names})");
                }
            }
            // - operand 1:   implicit %2
            _ if field.starts_with("operand") => self.operand = Some(value.into()),
            _ => {}
        }
    }

    /// Takes `'Greedy Register Allocator' on function '@f'` from a stack dump.
    fn add_running_pass(&mut self, running: &str) {
        let quoted: Vec<&str> = running.split(['\'', '"']).collect();
        let [_, title, " on function " | " on machine function ", function, ..] = quoted[..] else { return };
        if self.function.is_none() {
            self.function = Some(function.trim_start_matches('@').into());
        }
        // The verifier only reports what the pass before it did.
        if is_verifier(title) {
            return;
        }
        // The new pass manager names the whole list: "machine-function(si-fold-operands,verify)"
        let names_a_list = title.contains("machine-function(");
        if self.kind != DiagnosticKind::Verifier || !names_a_list {
            self.pass_title = Some(title.into());
        }
    }
}

fn function_in_message(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("in function ")?;
    match rest.strip_prefix('\'') {
        // ran out of registers in function 'f g'
        Some(quoted) => Some(quoted.rsplit_once('\'')?.0),
        // in function f void (): unsupported call
        None => rest.split([' ', ':']).next(),
    }
}

/// Whether the line tells nothing about the code that is compiled.
fn is_noise(line: &str) -> bool {
    let is_stack_frame =
        line.trim_start().starts_with(|c: char| c == '#' || c.is_ascii_digit()) && line.contains(" 0x");
    is_stack_frame
        || line.trim().is_empty()
        || line.starts_with("PLEASE submit")
        || line.starts_with("Stack dump")
        || line.contains("Program arguments:")
}

pub(super) fn is_verifier(name: &str) -> bool {
    matches!(
        name,
        "machineverifier"
            | "Verify generated machine code"
            | "MachineVerifierPass"
            | "verify"
            | "VerifierPass"
            | "Module Verifier"
    )
}

/// The line and the rest of `FILE:LINE:COLUMN: REST`.
fn split_location(text: &str) -> Option<(usize, &str)> {
    for (at, separator) in text.match_indices(": ") {
        if let Some(line) = line_of_location(&text[..at]) {
            return Some((line, &text[at + separator.len()..]));
        }
    }
    None
}

fn line_of_location(location: &str) -> Option<usize> {
    let mut parts = location.rsplit(':');
    let _column: u32 = parts.next()?.parse().ok()?;
    parts.next()?.parse().ok()
}

/// Writes `L00000000000000F0 (sub2_sub3)`.
fn with_lane_names(line: &str, architecture: &Architecture) -> String {
    let mut words = Vec::new();
    for word in line.split(' ') {
        words.push(word.to_owned());
        if let Some(digits) = word.strip_prefix('L')
            && digits.len() == 16
            && let Some(names) = lane_names(digits, architecture)
        {
            words.push(format!("({names})"));
        }
    }
    words.join(" ")
}

/// `None` where LLVM numbers the lanes in another way.
fn lane_names(hex_mask: &str, architecture: &Architecture) -> Option<String> {
    let registers = architecture.registers;
    if !registers.are_modelled() || registers.has_uneven_lanes() {
        return None;
    }
    let mask = u64::from_str_radix(hex_mask, 16).ok()?;
    Some(registers.lane_names(RegClass::default(), LaneMask(mask)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_give_their_line_and_function() {
        let read = |line| Diagnostic::starting(line, true).unwrap();
        let at_line =
            |line, message| Diagnostic { file_line: Some(line), ..Diagnostic::new(DiagnosticKind::Error, message) };
        assert_eq!(read("error: a b.mir:15:5: unknown name 'X'"), at_line(15, "unknown name 'X'"));
        assert_eq!(read("llc: error: llc: b.ll:1:24: error: bad value"), at_line(1, "bad value"));
        let unlocated = read("error: <unknown>:0:0: ran out of registers in function 'f g'");
        assert_eq!(unlocated.function.as_deref(), Some("f g"));
        assert_eq!(unlocated.file_line, None);
        assert_eq!(Diagnostic::starting("make: error: something else", false), None);
    }

    #[test]
    fn lane_masks_are_spelled_out() {
        let mut diagnostic = Diagnostic::starting("*** Bad machine code: No live subrange ***", true).unwrap();
        diagnostic.add("- lanemask:    00000000000000F0", Architecture::of_triple("amdgcn"));
        diagnostic.add("- interval:    %2 L000000000000000C [1r,2r:0)", Architecture::of_triple("amdgcn"));
        assert_eq!(diagnostic.message, "No live subrange (lanes sub2_sub3)");
        assert!(diagnostic.detail[1].contains("L000000000000000C (sub1)"));
    }
}
