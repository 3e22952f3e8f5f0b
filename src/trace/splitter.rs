//! Splits the lines of a log into dumps and diagnostics, as they arrive.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::banner::{self, When};
use super::{Diagnostic, DiagnosticKind, Form, Pass, ir};
use crate::mir::{Body, Interner, Line, Properties};
use crate::target::RegRange;

const MIR_START: &str = "# Machine code for function ";
const MIR_END: &str = "# End machine code for function";

#[derive(Clone)]
pub struct Dump {
    pub function: String,
    pub form: Form,
    pub body: Body,
}

pub enum Event {
    Dump(When, Arc<Pass>, Dump),
    Unchanged(Arc<Pass>, String),
    /// The part of a function that a loop pass or region pass printed.
    Excerpt(When, Arc<Pass>, Vec<Line>),
    /// A machine function without a banner, as the verifier prints it.
    Loose(Dump),
    Diagnostic(Diagnostic),
    /// Any other line that is not blank.
    Stray(String),
    /// The dump of this function stops short.
    Cut(String),
}

struct Open {
    function: String,
    form: Form,
    lines: Vec<Line>,
    properties: Properties,
}

#[derive(Default)]
pub struct Splitter {
    /// Whether all lines are llc's, as opposed to a log that other tools wrote to as well.
    from_llc: bool,
    interner: Interner,
    passes: FxHashMap<String, Arc<Pass>>,
    banner: Option<(When, Arc<Pass>)>,
    open: Option<Open>,
    excerpt: Option<Vec<Line>>,
    /// The verifier's `# After PASS`.
    verified_after: Option<String>,
    diagnostic: Option<Diagnostic>,
}

/// Whether the start of a file shows it to be a log of dumps.
pub fn looks_like_log(line: &str) -> bool {
    let is_comment = line.contains("CHECK") || line.contains("RUN:") || line.contains("{{");
    let start = line.trim_start_matches(['#', ';', ' ']);
    !is_comment && (start.starts_with("*** IR Dump ") || line.starts_with(MIR_START))
}

pub(super) fn without_slot_index(line: &str) -> &str {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let indexed = rest.strip_prefix('B').filter(|after| rest.len() < line.len() && after.starts_with(['\t', ' ']));
    indexed.unwrap_or(line).trim_ascii()
}

impl Splitter {
    pub fn new(from_llc: bool) -> Self {
        Self { from_llc, ..Self::default() }
    }

    pub fn line(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        if line.is_empty() {
            return;
        }
        let may_be_heading = self.open.is_none() || matches!(line.as_bytes().first(), Some(b'#' | b'*' | b';'));
        if may_be_heading && line.contains("*** IR ") {
            return self.heading(line, emit);
        }
        if let Some(header) = line.strip_prefix(MIR_START) {
            self.start_afresh(emit);
            let (function, properties) = header.rsplit_once(':').unwrap_or((header, ""));
            let properties =
                Properties { tracks_liveness: properties.contains("TracksLiveness"), ..Properties::default() };
            self.open = Some(Open { function: function.into(), form: Form::Mir, lines: Vec::new(), properties });
            return;
        }
        match &mut self.open {
            Some(Open { form: Form::Mir, .. }) if line.starts_with(MIR_END) => self.close(emit),
            Some(open @ Open { form: Form::Mir, .. }) => {
                let text = without_slot_index(line);
                if let Some(list) = text.strip_prefix("Function Live Ins: ") {
                    let names = list.split([' ', ',']).filter_map(|word| RegRange::amdgpu(word.strip_prefix('$')?));
                    open.properties.defined_on_entry.extend(names.flat_map(RegRange::parts).map(|part| part.0));
                }
                open.lines.extend((!text.is_empty()).then(|| self.interner.line(text)));
            }
            Some(open) => {
                open.lines.push(self.interner.line(line.trim_end()));
                if line.trim_end() == "}" {
                    self.close(emit);
                }
            }
            None => self.between_dumps(line, emit),
        }
    }

    /// Takes the start of a line that may never be ended, if that start is enough to close a dump.
    pub fn unfinished_line(&mut self, start: &str, emit: &mut impl FnMut(Event)) {
        if start.contains(MIR_END) {
            self.close(emit);
        }
    }

    /// What is left over if the log ends here. Half a function would get false marks, so it is only mentioned.
    pub fn loose_ends(&self, emit: &mut impl FnMut(Event)) {
        self.open.iter().for_each(|open| emit(Event::Cut(open.function.clone())));
        self.diagnostic.iter().for_each(|diagnostic| emit(Event::Diagnostic(diagnostic.clone())));
    }

    fn start_afresh(&mut self, emit: &mut impl FnMut(Event)) {
        self.loose_ends(emit);
        (self.open, self.diagnostic) = (None, None);
    }

    fn heading(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        self.start_afresh(emit);
        if let (Some(lines), Some((when, pass))) = (self.excerpt.take(), self.banner.take()) {
            emit(Event::Excerpt(when, pass, lines));
        }
        let Some(banner) = banner::parse(line) else { return };
        let pass =
            self.passes.get(banner.name).filter(|known| known.title == banner.title).cloned().unwrap_or_else(|| {
                let pass = Pass::new(banner.name, banner.title);
                self.passes.insert(banner.name.into(), pass.clone());
                pass
            });
        match banner.function.filter(|_| banner.omitted) {
            Some(function) => emit(Event::Unchanged(pass, function.into())),
            None => self.banner = Some((banner.when, pass)),
        }
        if !banner.rest.is_empty() {
            self.between_dumps(banner.rest, emit);
        }
    }

    fn between_dumps(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        if let Some(function) = self.banner.as_ref().and_then(|_| ir::defined_name(line)) {
            let lines = vec![self.interner.line(line.trim_end())];
            self.open = Some(Open { function, form: Form::Ir, lines, properties: Properties::default() });
        } else if line.trim_end() == "# :" {
            // What `machineinstr-printer` prints.
            self.banner = Some((When::Start, Pass::input()));
        } else if let Some(title) = line.strip_prefix("# After ").or(line.strip_prefix("# Before ").map(|_| "")) {
            (self.banner, self.verified_after) = (None, Some(title.into()).filter(|title: &String| !title.is_empty()));
        } else if let Some(diagnostic) = Diagnostic::starting(line, self.from_llc) {
            self.start_diagnostic(diagnostic, emit);
        } else if let Some(diagnostic) = &mut self.diagnostic {
            diagnostic.add(line);
        } else if self.banner.is_some() && line.starts_with("  ") {
            self.excerpt.get_or_insert_default().push(self.interner.line(line.trim_end()));
        } else if self.banner.is_none() && !line.trim().is_empty() {
            emit(Event::Stray(line.into()));
        }
    }

    fn start_diagnostic(&mut self, mut new: Diagnostic, emit: &mut impl FnMut(Event)) {
        // One failure goes on from the verifier's report to `LLVM ERROR` to the stack dump.
        let goes_on = |old: &Diagnostic| new.kind == DiagnosticKind::Crash && old.kind != DiagnosticKind::Error;
        if !self.diagnostic.as_ref().is_some_and(goes_on) {
            self.start_afresh(emit);
            new.pass_title = self.verified_after.clone().filter(|_| new.kind == DiagnosticKind::Verifier);
            self.diagnostic = Some(new);
        }
    }

    fn close(&mut self, emit: &mut impl FnMut(Event)) {
        let Some(Open { function, form, lines, properties }) = self.open.take() else { return };
        let dump = Dump { function, form, body: Body::new(lines, properties) };
        // A banner covers one machine function, or all the functions of an IR module.
        let banner = if form == Form::Mir { self.banner.take() } else { self.banner.clone() };
        emit(match banner {
            Some((when, pass)) => Event::Dump(when, pass, dump),
            None => Event::Loose(dump),
        });
    }
}
