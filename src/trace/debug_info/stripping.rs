//! A run as it would read if `-g` changed nothing but the debug information.

use std::sync::{Arc, LazyLock};

use fancy_regex::Regex;
use rustc_hash::FxHashMap;

use crate::mir::{Body, Interner, Line};
use crate::target::{Architecture, Effects, Op};
use crate::text::Fingerprint;
use crate::trace::{Form, Run, Stage, Timeline};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// `, debug-instr-number 1, debug-location !7`, and the comment in which a dump spells that location out.
/// A look-ahead would need the backtracking engine, which gives up on a long line.
static IN_MIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r",? debug-instr-number \d+|,? debug-location (![0-9]+|!DILocation\([^)]*\)|<0x\w+>)|; \S.*:\d+( \])*(?<brace> \{)?$",
    )
});
/// With debug information, all other metadata gets other numbers: `!tbaa !12`.
static METADATA_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"![0-9]+"));
/// Attachments, and the number of a group of attributes. `-g` adds some of both.
static IN_IR: LazyLock<Regex> = LazyLock::new(|| pattern(r",? ![A-Za-z][\w.]* ![0-9]+| #[0-9]+"));
static TEMPORARY_LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"Ltmp[0-9]+"));

pub fn stripped(run: &Run) -> Run {
    let mut stripper = Stripper::default();
    let functions = run.functions.iter().map(|timeline| Arc::new(stripper.timeline(timeline))).collect();
    Run { functions, diagnostics: run.diagnostics.clone() }
}

#[derive(Default)]
struct Stripper {
    interner: Interner,
    /// What each line of MIR becomes. Most stand in many stages.
    mir_lines: FxHashMap<Fingerprint, Option<Line>>,
}

impl Stripper {
    /// It keeps all stages. A pass that only moved debug instructions now changes nothing.
    fn timeline(&mut self, timeline: &Timeline) -> Timeline {
        let mut stripped = Timeline { stages: Default::default(), ..timeline.clone() };
        for stage in &timeline.stages {
            if stage.changed {
                stripped.push(stage.pass.clone(), stage.form, Arc::new(self.body(stage)));
            } else {
                stripped.push_unchanged(stage.pass.clone());
            }
        }
        // A finding is placed by the text of its instruction.
        for diagnostic in &mut stripped.diagnostics {
            diagnostic.instruction = diagnostic.instruction.as_deref().map(mir_text);
        }
        stripped
    }

    fn body(&mut self, stage: &Stage) -> Body {
        let mut lines = Vec::new();
        match stage.form {
            Form::Mir => {
                for line in &stage.body.lines {
                    lines.extend(self.mir_line(line, stage.hint.likely_architecture()));
                }
            }
            Form::Ir => {
                for line in stage.body.lines.iter().filter(|line| !Form::Ir.is_debug_line(line.text())) {
                    lines.push(self.interner.line(&IN_IR.replace_all(line.text(), "")));
                }
            }
            Form::Asm => lines = self.assembly_lines(&stage.body),
        }
        Body::new(lines, stage.body.properties.clone())
    }

    fn mir_line(&mut self, line: &Line, architecture: &'static Architecture) -> Option<Line> {
        let entry = self.mir_lines.entry(line.key()).or_insert_with(|| match line.instr(architecture) {
            Some(instr) if instr.op == Op::Debug || instr.opcode.has(Effects::DESCRIBES_FRAME) => None,
            _ => Some(self.interner.line(&mir_text(line.text()))),
        });
        entry.clone()
    }

    fn assembly_lines(&mut self, body: &Body) -> Vec<Line> {
        const DIRECTIVES: [&str; 4] = [".file", ".cfi_", ".cv_", ".loc"];
        let mut kept = Vec::new();
        for line in &body.lines {
            let text = line.text().trim_start();
            // Line tables put labels such as `.Ltmp3:` all over the code.
            let is_label_for_tables =
                ["Ltmp", "Lfunc_begin"].iter().any(|own| text.trim_start_matches('.').starts_with(own));
            let is_directive = DIRECTIVES.iter().any(|directive| text.starts_with(directive));
            if !is_label_for_tables && !is_directive && !Form::Asm.is_debug_line(text) {
                kept.push(self.interner.line(&TEMPORARY_LABEL.replace_all(line.text(), "Ltmp")));
            }
        }
        kept
    }
}

fn mir_text(text: &str) -> String {
    METADATA_NUMBER.replace_all(&IN_MIR.replace_all(text, "$brace"), "!0").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_instruction_does_is_left() {
        let cases = [
            ("RET 0, debug-location !31; a.c:8:3", "RET 0"),
            ("RET64 debug-location !3; a.h:1:2 @[ my file.c:7 ]", "RET64"),
            (
                "%1 = LOAD %0, debug-instr-number 2, debug-location !7 :: (load (s32), !tbaa !21); a.c:6:16",
                "%1 = LOAD %0 :: (load (s32), !tbaa !0)",
            ),
            ("BUNDLE implicit $exec, debug-location !3; a.c:3:19 {", "BUNDLE implicit $exec {"),
            ("successors: %bb.1(0x80000000); %bb.1(100.00%)", "successors: %bb.1(0x80000000); %bb.1(100.00%)"),
        ];
        for (text, left) in cases {
            assert_eq!(mir_text(text), left);
        }
    }
}
