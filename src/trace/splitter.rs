//! Splits the lines of a log into dumps and diagnostics, as they arrive.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::banner::{self, Banner, When};
use super::{Diagnostic, DiagnosticKind, Form, Pass, ir};
use crate::mir::{Body, Interner, Line, Properties, claimed_architecture};
use crate::target::{Architecture, Name};

const MIR_START: &str = "# Machine code for function ";
const MIR_END: &str = "# End machine code for function";

#[derive(Clone)]
pub struct Dump {
    pub function: String,
    pub form: Form,
    pub body: Body,
}

pub enum Event {
    /// A whole function, under a banner.
    Dump {
        when: When,
        pass: Arc<Pass>,
        dump: Dump,
    },
    /// A banner that says "omitted because no change".
    Unchanged {
        pass: Arc<Pass>,
        function: String,
    },
    /// The part of a function that a loop pass or region pass printed.
    Excerpt {
        when: When,
        pass: Arc<Pass>,
        lines: Vec<Line>,
    },
    /// A machine function as the verifier prints it.
    DumpWithoutBanner(Dump),
    /// The dump of this function stops short.
    CutDump {
        function: String,
    },
    /// A dump in the form of `-print-changed=diff`, which is not read.
    DiffDump,
    Diagnostic(Diagnostic),
    /// Any other line that is not blank.
    StrayLine(String),
}

/// What the last banner said of the dump that follows it.
#[derive(Clone)]
struct Announcement {
    when: When,
    pass: Arc<Pass>,
}

/// A dump whose last line has not come yet.
struct OpenDump {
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
    passes_by_name: FxHashMap<String, Arc<Pass>>,
    announced: Option<Announcement>,
    /// The last banner has had no dump yet.
    is_awaiting_dump: bool,
    has_seen_dumps: bool,
    /// That of the function which the verifier printed last.
    verified_architecture: Option<&'static Architecture>,
    open_dump: Option<OpenDump>,
    open_excerpt: Option<Vec<Line>>,
    open_diagnostic: Option<Diagnostic>,
    /// The title in the verifier's last `# After TITLE`.
    verified_after: Option<String>,
}

/// Whether the line shows its file to be a log of dumps. A test may quote such a line in a check.
pub fn looks_like_log(line: &str) -> bool {
    let is_check = line.contains("CHECK") || line.contains("RUN:") || line.contains("{{");
    let start = line.trim_start_matches(['#', ';', ' ']);
    !is_check && (start.starts_with("*** IR Dump ") || line.starts_with(MIR_START))
}

/// A line of an IR module that stands outside its functions: `@s = constant [8 x i8] c"error: \00"`.
fn is_module_text(line: &str) -> bool {
    const KEYWORDS: [&str; 6] = ["attributes #", "declare ", "define ", "module asm ", "source_filename ", "target "];
    line.starts_with(['@', '!', '%', '$']) && line.contains(" = ") || KEYWORDS.iter().any(|word| line.starts_with(word))
}

/// `+bb.0:` or `-  S_NOP 0`. A shell that traces its commands writes `+ llc`, and grep writes `--`.
fn is_diff_line(line: &str) -> bool {
    let Some(rest) = line.strip_prefix(['+', '-']) else { return line.starts_with(" # Machine code for function") };
    rest.starts_with("  ") || rest.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '#')
}

/// Turns `16B    S_NOP 0` into `S_NOP 0`.
pub(super) fn without_slot_index(line: &str) -> &str {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < line.len()
        && let Some(rest) = after_digits.strip_prefix('B')
        && rest.starts_with(['\t', ' '])
    {
        return rest.trim_ascii();
    }
    line.trim_ascii()
}

impl Splitter {
    /// For llc's own standard error.
    pub fn for_llc() -> Self {
        Self { from_llc: true, ..Self::default() }
    }

    /// For a saved log, which other tools may have written to as well.
    pub fn for_log() -> Self {
        Self::default()
    }

    /// Whether there was any banner or dump, wanted or not.
    pub fn has_seen_dumps(&self) -> bool {
        self.has_seen_dumps
    }

    pub fn line(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        if line.is_empty() {
            return;
        }
        // Most lines are code inside a dump, and their first byte spares the search.
        let may_be_banner = self.open_dump.is_none() || line.starts_with(['#', '*', ';']);
        if may_be_banner && line.contains("*** IR ") && !is_module_text(line) {
            self.banner_line(line, emit);
        } else if let Some(header) = line.strip_prefix(MIR_START) {
            self.start_afresh(emit);
            self.open_dump = Some(OpenDump::machine_function(header));
        } else if let Some(dump) = &mut self.open_dump {
            let is_last = dump.add_line(line, &mut self.interner);
            if is_last {
                self.close_dump(emit);
            }
        } else {
            self.line_between_dumps(line, emit);
        }
    }

    /// Takes the start of a line that may never be ended, if that start is enough to close a dump.
    pub fn unfinished_line(&mut self, start: &str, emit: &mut impl FnMut(Event)) {
        if start.contains(MIR_END) {
            self.close_dump(emit);
        }
    }

    /// What is left over if the log ends here. Half a function would get false marks, so it is only mentioned.
    pub fn loose_ends(&self, emit: &mut impl FnMut(Event)) {
        if let Some(dump) = &self.open_dump {
            emit(Event::CutDump { function: dump.function.clone() });
        }
        if let Some(diagnostic) = &self.open_diagnostic {
            emit(Event::Diagnostic(diagnostic.clone()));
        }
    }

    fn start_afresh(&mut self, emit: &mut impl FnMut(Event)) {
        self.loose_ends(emit);
        self.open_dump = None;
        self.open_diagnostic = None;
    }

    fn banner_line(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        self.start_afresh(emit);
        self.has_seen_dumps = true;
        self.is_awaiting_dump = false;
        // An excerpt has no last line of its own, so the next banner ends it.
        let excerpt = self.open_excerpt.take();
        if let Some(Announcement { when, pass }) = self.announced.take()
            && let Some(lines) = excerpt
        {
            emit(Event::Excerpt { when, pass, lines });
        }

        let Some(banner) = banner::parse(line) else { return };
        let pass = self.shared_pass(&banner);
        match banner.function {
            // *** IR Dump After Machine Sinking (machine-sink) on f omitted because no change ***
            Some(function) if banner.omitted => emit(Event::Unchanged { pass, function: function.into() }),
            // # *** IR Dump After Machine Sinking (machine-sink) ***:
            _ => {
                self.announced = Some(Announcement { when: banner.when, pass });
                self.is_awaiting_dump = true;
            }
        }
        // *** IR Dump After DummyCGSCCPass (DummyCGSCCPass) ***define void @k(
        if !banner.rest.is_empty() {
            self.line_between_dumps(banner.rest, emit);
        }
    }

    /// Every function has a stage for every pass, so they share one copy of its name.
    fn shared_pass(&mut self, banner: &Banner) -> Arc<Pass> {
        if let Some(known) = self.passes_by_name.get(banner.name)
            && known.title == banner.title
        {
            return known.clone();
        }
        let pass = Pass::new(banner.name, banner.title);
        self.passes_by_name.insert(banner.name.into(), pass.clone());
        pass
    }

    fn line_between_dumps(&mut self, line: &str, emit: &mut impl FnMut(Event)) {
        if self.announced.is_some()
            && let Some(function) = ir::defined_name(line)
        {
            // define void @f() {
            let lines = vec![self.interner.line(line.trim_end())];
            self.open_dump = Some(OpenDump { function, form: Form::Ir, lines, properties: Properties::default() });
        } else if line.trim_end() == "# :" {
            // `machineinstr-printer` prints this in place of a banner.
            self.announced = Some(Announcement { when: When::Start, pass: Pass::input() });
        } else if let Some(title) = line.strip_prefix("# After ") {
            // The verifier's heading: # After Greedy Register Allocator
            self.announced = None;
            self.verified_after = if title.is_empty() { None } else { Some(title.into()) };
        } else if let Some(quoted) = line.strip_prefix("# Broken machine function found after pass \"") {
            // The same with `-verify-each`: # Broken machine function found after pass "MachineCSEPass", …
            self.announced = None;
            self.verified_after = quoted.split('"').next().map(String::from);
        } else if line.starts_with("# Before ") {
            // The verifier's heading, where it blames no pass: # Before machine scheduling.
            self.announced = None;
            self.verified_after = None;
        } else if self.is_awaiting_dump && is_diff_line(line) {
            self.announced = None;
            self.is_awaiting_dump = false;
            emit(Event::DiffDump);
        } else if !self.is_quoted_code(line)
            && let Some(diagnostic) = Diagnostic::starting(line, self.from_llc)
        {
            self.start_diagnostic(diagnostic, emit);
        } else if let Some(diagnostic) = &mut self.open_diagnostic {
            diagnostic.add(line, self.verified_architecture.unwrap_or(Architecture::other()));
        } else if self.announced.is_some() {
            // A loop pass prints blocks without a `define`. Their instructions are indented:
            // ; Loop:
            // loop:
            //   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
            if line.starts_with("  ") {
                self.open_excerpt.get_or_insert_default().push(self.interner.line(line.trim_end()));
            }
        } else if !line.trim().is_empty() {
            emit(Event::StrayLine(line.into()));
        }
    }

    /// A line of the user's program may hold any words, also those of an error.
    fn is_quoted_code(&self, line: &str) -> bool {
        let may_be_instruction = self.announced.is_some() || self.open_diagnostic.is_some();
        is_module_text(line) || line.starts_with("; ") || may_be_instruction && line.starts_with("  ")
    }

    fn start_diagnostic(&mut self, mut diagnostic: Diagnostic, emit: &mut impl FnMut(Event)) {
        self.is_awaiting_dump = false;
        // One failure goes on from the verifier's report to `LLVM ERROR` to the stack dump.
        if diagnostic.kind == DiagnosticKind::Crash
            && let Some(earlier) = &self.open_diagnostic
            && earlier.kind != DiagnosticKind::Error
        {
            return;
        }
        self.start_afresh(emit);
        if diagnostic.kind == DiagnosticKind::Verifier {
            diagnostic.pass_title = self.verified_after.clone();
        }
        self.open_diagnostic = Some(diagnostic);
    }

    fn close_dump(&mut self, emit: &mut impl FnMut(Event)) {
        let Some(OpenDump { function, form, lines, properties }) = self.open_dump.take() else { return };
        let dump = Dump { function, form, body: Body::new(lines, properties) };
        self.has_seen_dumps = true;
        self.is_awaiting_dump = false;
        // A banner covers one machine function, or all the functions of an IR module.
        let announced = if form == Form::Mir { self.announced.take() } else { self.announced.clone() };
        match announced {
            Some(Announcement { when, pass }) => emit(Event::Dump { when, pass, dump }),
            None => {
                self.verified_architecture = claimed_architecture(&dump.body);
                emit(Event::DumpWithoutBanner(dump));
            }
        }
    }
}

impl OpenDump {
    /// From the `f: IsSSA, TracksLiveness` that follows [`MIR_START`]. A name may hold colons too.
    fn machine_function(header: &str) -> Self {
        let (function, listed) = header.rsplit_once(':').unwrap_or((header, ""));
        // Code in SSA form has no spill slots yet.
        let variables = if listed.contains("IsSSA") { Some(0) } else { None };
        let properties = Properties {
            tracks_liveness: listed.contains("TracksLiveness"),
            failed_selection: listed.contains("FailedISel"),
            variables,
            ..Properties::default()
        };
        Self { function: function.into(), form: Form::Mir, lines: Vec::new(), properties }
    }

    /// Says whether the line ends the dump.
    fn add_line(&mut self, line: &str, interner: &mut Interner) -> bool {
        if self.form == Form::Ir {
            let text = line.trim_end();
            self.lines.push(interner.line(text));
            return text == "}";
        }
        if line.starts_with(MIR_END) {
            return true;
        }
        let text = without_slot_index(line);
        if let Some(list) = text.strip_prefix("Function Live Ins: ") {
            self.add_live_ins(list);
        }
        if !text.is_empty() {
            self.lines.push(interner.line(text));
        }
        false
    }

    /// Takes `$vgpr0 in %0, $sgpr4_sgpr5 in %1`.
    fn add_live_ins(&mut self, list: &str) {
        let names = list.split([' ', ',']).filter_map(|word| word.strip_prefix('$'));
        self.properties.defined_on_entry.extend(names.map(Name::new));
    }
}
