//! llc's own verdicts: errors, verifier failures and crashes, gathered from the lines between dumps.

use crate::target::LaneMask;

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
    pub stage: usize,
    pub block: Option<u32>,
    pub instruction: Option<String>,
    pub operand: Option<String>,
    /// The line of the input file that llc refused.
    pub file_line: Option<usize>,
    /// The RUN line starts with `not`.
    pub expected: bool,
}

impl Diagnostic {
    /// Reads a line that starts a diagnostic. Outside llc's own output, `error:` may be any tool's.
    pub(super) fn starting(line: &str, from_llc: bool) -> Option<Self> {
        let new = |kind, message: &str| Self { kind, message: message.trim().into(), ..Self::default() };
        if let Some((_, message)) = line.split_once("*** Bad machine code: ") {
            return Some(new(DiagnosticKind::Verifier, message.trim_end_matches('*')));
        }
        if let Some((_, message)) = line.split_once("LLVM ERROR: ").or_else(|| line.split_once("error in backend: ")) {
            return Some(new(DiagnosticKind::Crash, message));
        }
        if line.contains("Assertion ") && line.contains(" failed") || line.starts_with("UNREACHABLE executed") {
            return Some(new(DiagnosticKind::Crash, line));
        }
        if line.starts_with("PLEASE submit a bug report") || line == "Stack dump:" {
            return Some(new(DiagnosticKind::Crash, ""));
        }
        let (before, message) =
            line.rsplit_once("error: ").filter(|(before, _)| before.is_empty() || before.ends_with(": "))?;
        if !from_llc && !["in function", "<unknown>:0:0", "ran out of registers"].iter().any(|sign| line.contains(sign))
        {
            return None;
        }
        let (file_line, message) = match located(message).or_else(|| Some((located(before)?.0, message))) {
            Some((line, message)) => (Some(line).filter(|&line| line > 0), message),
            None => (None, message),
        };
        let function = message.split_once("in function ").and_then(|(_, rest)| match rest.strip_prefix('\'') {
            Some(quoted) => quoted.rsplit_once('\'').map(|(name, _)| name),
            None => rest.split([' ', ':']).next(),
        });
        Some(Self {
            file_line,
            function: function.map(|name| name.trim_start_matches('@').into()),
            ..new(DiagnosticKind::Error, message)
        })
    }

    /// Takes a line that follows the first.
    pub(super) fn add(&mut self, line: &str) {
        if let Some((field, value)) = line.strip_prefix("- ").and_then(|line| line.split_once(':')) {
            let value = value.trim();
            match field {
                "function" => self.function = Some(value.into()),
                "basic block" => self.block = value.split([' ', '.']).nth(1).and_then(|number| number.parse().ok()),
                "instruction" => self.instruction = Some(super::splitter::without_slot_index(value).into()),
                "lanemask" => {
                    let names = u64::from_str_radix(value, 16).map(|mask| LaneMask(mask).names());
                    self.message += &names.map(|names| format!(" (lanes {names})")).unwrap_or_default();
                }
                _ if field.starts_with("operand") => self.operand = Some(value.into()),
                _ => {}
            }
        } else if let Some((_, running)) = line.split_once("Running pass ") {
            let quoted: Vec<&str> = running.split(['\'', '"']).collect();
            if let [_, title, " on function " | " on machine function ", function, ..] = quoted[..] {
                self.function.get_or_insert_with(|| function.trim_start_matches('@').into());
                if !is_verifier(title) {
                    self.pass_title = Some(title.into());
                }
            }
        }
        let is_frame = line.trim_start().starts_with(|c: char| c == '#' || c.is_ascii_digit()) && line.contains(" 0x");
        let is_noise = is_frame
            || ["PLEASE submit", "Stack dump"].iter().any(|start| line.starts_with(start))
            || line.contains("Program arguments:");
        if !line.trim().is_empty() && !is_noise && self.detail.len() < MOST_DETAIL_LINES {
            self.detail.push(with_lane_names(line));
        }
    }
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
fn located(text: &str) -> Option<(usize, &str)> {
    text.match_indices(": ").find_map(|(at, _)| {
        let mut parts = text[..at].rsplit(':');
        parts.next()?.parse::<u32>().ok()?;
        Some((parts.next()?.parse().ok()?, &text[at + 2..]))
    })
}

/// Writes `L00000000000000F0 (sub2_sub3)`.
fn with_lane_names(line: &str) -> String {
    let named = |word: &str| {
        let mask = u64::from_str_radix(word.strip_prefix('L').filter(|digits| digits.len() == 16)?, 16).ok()?;
        Some(format!("{word} ({})", LaneMask(mask).names()))
    };
    line.split(' ').map(|word| named(word).unwrap_or_else(|| word.into())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_give_their_line_and_function() {
        let read = |line| Diagnostic::starting(line, true).map(|c| (c.file_line, c.function, c.message)).unwrap();
        assert_eq!(read("error: a b.mir:15:5: unknown name 'X'"), (Some(15), None, "unknown name 'X'".into()));
        assert_eq!(read("llc: error: llc: b.ll:1:24: error: bad value"), (Some(1), None, "bad value".into()));
        assert_eq!(read("error: <unknown>:0:0: ran out of registers in function 'f g'").1.as_deref(), Some("f g"));
        assert_eq!(Diagnostic::starting("make: error: something else", false), None);
    }

    #[test]
    fn lane_masks_are_spelled_out() {
        let mut diagnostic = Diagnostic::starting("*** Bad machine code: No live subrange ***", true).unwrap();
        ["- lanemask:    00000000000000F0", "- interval:    %2 L000000000000000C [1r,2r:0)"]
            .iter()
            .for_each(|line| diagnostic.add(line));
        assert_eq!(diagnostic.message, "No live subrange (lanes sub2_sub3)");
        assert!(diagnostic.detail[1].contains("L000000000000000C (sub1)"));
    }
}
