//! Makes last stages of what llc wrote as its result. That is the truth: module passes print no machine dumps.

use std::sync::Arc;

use super::Recorder;
use super::stages::{OUTLINED_NAME, outlined_calls, outliner};
use crate::mir::{Body, Document, Interner, Line, Properties, SourceFunction};
use crate::trace::{Form, Pass, assembly};

impl Recorder {
    pub(super) fn record_output(&mut self, text: &str) {
        if text.starts_with("---") {
            for written in Document::parse(text, &mut Interner::default()).functions {
                self.record_written_mir(written);
            }
        } else {
            self.record_assembly(text);
        }
    }

    fn record_assembly(&mut self, text: &str) {
        let mut interner = Interner::default();
        let pass = Pass::new("asm", "the assembly that llc wrote");
        for (position, lines) in assembly::functions(text, &self.positions) {
            let timeline = self.timeline(position);
            if timeline.complete || !self.scope.includes(&timeline.name) {
                continue;
            }
            let lines = lines.into_iter().map(|line| interner.line(line)).collect();
            let body = Arc::new(Body::new(lines, Properties::default()));
            self.timeline_mut(position).push(pass.clone(), Form::Asm, body);
        }
    }

    fn record_written_mir(&mut self, written: SourceFunction) {
        if written.body.lines.is_empty() {
            return;
        }
        let Some(position) = self.open_timeline(&written.name) else { return };
        // A file spells operands in other ways than a dump does, so only the opcodes can be compared.
        if let Some(last) = self.timeline(position).stages.last()
            && last.form == Form::Mir
            && opcodes(&last.body).eq(opcodes(&written.body))
        {
            return;
        }
        let pass = if written.name.starts_with(OUTLINED_NAME) || outlined_calls(&written.body) > 0 {
            outliner()
        } else {
            Pass::new("output", "what llc wrote, after passes that print no dump")
        };
        self.timeline_mut(position).push(pass, Form::Mir, written.body);
    }
}

fn opcodes(body: &Body) -> impl Iterator<Item = &str> {
    body.lines[body.code_start()..].iter().filter_map(Line::opcode_name)
}
