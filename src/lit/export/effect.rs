//! What the pass does to a test, and whether it still does that to a shorter one.

use color_eyre::eyre::Result;

use super::code;
use super::cuts::{Cut, Cuts};
use super::draft::{Draft, Test};
use super::function::{Field, MachineFunction};
use super::recipes;
use super::simplify::run;
use crate::diff::{Strictness, canonical_key};
use crate::llc::End;
use crate::load::{Captured, Compiler};
use crate::mir::{Body, Interner, Properties};
use crate::text::Fingerprint;

pub enum Output {
    Written { function: MachineFunction, has_warnings: bool },
    Failed(Failure),
}

#[derive(PartialEq)]
pub struct Failure {
    pub end: End,
    /// llc's errors, without their places.
    pub messages: Vec<String>,
    /// They tell one crash from another in the same pass.
    frames: Vec<String>,
}

impl Output {
    pub fn read(captured: &Captured, function: &str) -> Self {
        if captured.succeeded()
            && let Some(draft) = Draft::read(&String::from_utf8_lossy(&captured.stdout), function)
        {
            return Self::Written { function: draft.subject().clone(), has_warnings: !captured.stderr.is_empty() };
        }
        let mut failure = Failure { end: captured.end, messages: Vec::new(), frames: Vec::new() };
        for line in String::from_utf8_lossy(&captured.stderr).lines() {
            failure.messages.extend(error_message(line).map(String::from));
            failure.frames.extend(frame(line).map(String::from));
        }
        Self::Failed(failure)
    }
}

fn error_message(line: &str) -> Option<&str> {
    for start in ["*** Bad machine code: ", "LLVM ERROR: ", "Assertion `", "UNREACHABLE executed"] {
        if let Some(at) = line.find(start) {
            return Some(&line[at..]);
        }
    }
    // error: a.c:3:7: ran out of registers during register allocation
    let (_, placed) = line.split_once("error: ")?;
    placed.rsplit(": ").next()
}

/// The `2f6` of `3  libLLVM.so 0x00007f35e4a412f6`. Only the place within its page is the same from run to run.
fn frame(line: &str) -> Option<&str> {
    if !line.trim_start().starts_with(|first: char| first == '#' || first.is_ascii_digit()) {
        return None;
    }
    let address = line.split_whitespace().find(|word| word.starts_with("0x") && word.len() == 18)?;
    address.get(address.len() - 3..)
}

pub struct Effect {
    pub function: String,
    /// As llc prints it without the pass. `None` if it cannot.
    pub before: Option<MachineFunction>,
    pub after: Output,
}

impl Effect {
    pub fn of(compiler: &Compiler, test: &Test, function: &str) -> Result<Self> {
        let mir = test.print(&[]);
        let before = match Output::read(&run(compiler, &recipes::without_last_pass(&test.flags), &mir)?, function) {
            Output::Written { function, .. } => Some(function),
            Output::Failed(_) => None,
        };
        let after = Output::read(&run(compiler, &test.flags, &mir)?, function);
        Ok(Self { function: function.into(), before, after })
    }

    fn before_and_after(&self) -> Option<(&MachineFunction, &MachineFunction)> {
        match (&self.before, &self.after) {
            (Some(before), Output::Written { function: after, .. }) => Some((before, after)),
            _ => None,
        }
    }

    /// Whether the pass changes any code, as far as that is left after `cuts`.
    fn changes_code(&self, cuts: &Cuts) -> bool {
        let Some((before, after)) = self.before_and_after() else { return false };
        comparable_code(before, cuts).key != comparable_code(after, cuts).key
    }

    /// The fields as the pass leaves them, if they are all that it changes.
    pub fn only_changed_fields(&self) -> Vec<&Field> {
        let Some((before, after)) = self.before_and_after() else { return Vec::new() };
        if self.changes_code(&Cuts::new()) {
            return Vec::new();
        }
        // The table also grows by the registers that a pass makes and drops again.
        let fields = after.fields.iter().filter(|field| field.path != "registers");
        fields.filter(|field| before.field(&field.path) != Some(field)).collect()
    }

    pub fn changes_nothing(&self) -> bool {
        self.before_and_after().is_some() && !self.changes_code(&Cuts::new()) && self.only_changed_fields().is_empty()
    }

    /// Whether the cuts take away all that the pass changes, as that of debug info does for `livedebugvalues`.
    pub fn is_hidden_by(&self, cuts: &Cuts) -> bool {
        if self.changes_code(&Cuts::new()) {
            return !self.changes_code(cuts);
        }
        self.only_changed_fields().iter().any(|field| cuts.contains(&Cut::Field(field.path.clone())))
    }

    /// Whether `output`, which is that of the test with `cuts`, is the same but for those cuts.
    pub fn is_seen_in(&self, output: &Output, cuts: &Cuts) -> bool {
        match (&self.after, output) {
            (Output::Failed(expected), Output::Failed(failure)) => expected == failure,
            (
                Output::Written { function: expected, has_warnings: had_warnings },
                Output::Written { function, has_warnings },
            ) => {
                let has_field = |field: &&Field| function.field(&field.path) == Some(field);
                (*had_warnings || !has_warnings)
                    && code_key(expected, cuts) == code_key(function, cuts)
                    && self.only_changed_fields().iter().all(has_field)
            }
            _ => false,
        }
    }
}

fn comparable_code(function: &MachineFunction, cuts: &Cuts) -> Body {
    let mut interner = Interner::default();
    let mut lines = Vec::new();
    for line in function.cut_code(cuts) {
        if !line.text().is_empty() {
            lines.push(interner.line(&code::comparable(line.text(), cuts)));
        }
    }
    Body::new(lines, Properties { file_syntax: true, ..Properties::default() })
}

/// The numbers of the virtual registers do not count, since they follow from the `registers:` table.
fn code_key(function: &MachineFunction, cuts: &Cuts) -> Fingerprint {
    canonical_key(&comparable_code(function, cuts), true, Strictness::Everything)
}
