//! `mirdbg check`: findings as a compiler would print them, with the code around them.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::ops::AddAssign;

use serde::Serialize;

use super::output::{BOLD, CYAN, DIM, severity_style};
use super::{Output, Selection};
use crate::check::{self, Finding, Severity};
use crate::load::Loaded;
use crate::review::Reviewer;
use crate::trace::Timeline;
use crate::view::ExecGutter;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub functions: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.functions += other.functions;
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.notes += other.notes;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [functions, errors, warnings, notes] =
            [(self.functions, "function"), (self.errors, "error"), (self.warnings, "warning"), (self.notes, "note")]
                .map(|(count, noun)| crate::view::counted(count, noun));
        write!(f, "{functions} checked: {errors}, {warnings}, {notes}")
    }
}

#[derive(Serialize)]
struct Fields<'a> {
    file: &'a str,
    rule: &'static str,
    severity: Severity,
    source: &'static str,
    block: Option<u32>,
    text: Option<String>,
    message: &'a str,
    /// In the file.
    line: Option<usize>,
    related: Vec<Related<'a>>,
    /// The pass after which it no longer shows.
    gone_after: Option<String>,
}

#[derive(Serialize)]
struct Related<'a> {
    block: Option<u32>,
    text: &'a str,
    role: &'static str,
}

struct Reporter<'a> {
    reviewer: &'a Reviewer,
    loaded: &'a Loaded,
    file: &'a str,
}

pub fn check(
    out: &mut Output<impl Write>,
    reviewer: &Reviewer,
    loaded: &Loaded,
    selection: &Selection,
    file: &str,
) -> io::Result<Tally> {
    let mut tally = Tally { functions: selection.functions.len(), ..Tally::default() };
    let unplaced =
        loaded.run.diagnostics.iter().map(check::unplaced).filter(|finding| reviewer.rules().has(finding.fault.rule));
    let placed = selection.functions.iter().flat_map(|(timeline, named)| {
        let wanted =
            reviewer.findings(timeline).into_iter().filter(|finding| named.is_none_or(|stage| stage == finding.stage));
        wanted.map(|finding| (Some(&**timeline), finding))
    });
    for (timeline, finding) in unplaced.map(|finding| (None, finding)).chain(placed) {
        *[&mut tally.notes, &mut tally.warnings, &mut tally.errors][finding.fault.severity as usize] += 1;
        let reporter = Reporter { reviewer, loaded, file };
        if out.json { reporter.json(out, timeline, &finding) } else { reporter.text(out, timeline, &finding) }?;
    }
    Ok(tally)
}

impl Reporter<'_> {
    fn block(&self, timeline: &Timeline, stage: usize, line: usize) -> Option<u32> {
        let function = self.reviewer.model.function(&timeline.stages[stage])?;
        Some(function.block(function.block_on_line(line)?).number)
    }

    fn json(&self, out: &mut Output<impl Write>, timeline: Option<&Timeline>, finding: &Finding) -> io::Result<()> {
        let (fault, stage) = (&finding.fault, finding.stage);
        let related = |&(line, role): &(usize, &'static str)| {
            Some(Related {
                block: self.block(timeline?, stage, line),
                text: timeline?.stages[stage].body.lines[line].text(),
                role,
            })
        };
        let own = fault.line.and_then(|line| related(&(line, "")));
        let fields = Fields {
            file: self.file,
            rule: fault.rule.name(),
            severity: fault.severity,
            source: fault.rule.source(),
            block: own.as_ref().and_then(|own| own.block),
            text: own
                .map(|own| own.text.into())
                .or_else(|| Some(self.loaded.info.file_line(finding.file_line?)?.trim().into())),
            message: &fault.message,
            line: finding.file_line,
            related: fault.related.iter().filter_map(related).collect(),
            gone_after: timeline.zip(finding.gone_at).map(|(timeline, gone)| timeline.stages[gone].label()),
        };
        out.record(timeline.map(|timeline| (timeline, stage)), fields)
    }

    fn text(&self, out: &mut Output<impl Write>, timeline: Option<&Timeline>, finding: &Finding) -> io::Result<()> {
        let fault = &finding.fault;
        let line = finding
            .file_line
            .or_else(|| timeline?.source.as_ref().map(|source| source.first_line).or(timeline?.defined_at));
        let severity = out.paint(severity_style(fault.severity), format!("{}:", fault.severity.name()));
        let place = format!("{}{}:", self.file, line.map(|line| format!(":{line}")).unwrap_or_default());
        out.line(format!(
            "{} {severity} {} [{}]",
            out.paint(BOLD, place),
            out.paint(BOLD, &fault.message),
            fault.rule.name()
        ))?;
        if let Some(timeline) = timeline {
            out.line(format!("  in @{}. {}", timeline.display_name(), finding.course(timeline)))?;
            self.excerpt(out, timeline, finding)?;
        }
        let shown =
            timeline.zip(fault.line).map(|(timeline, line)| timeline.stages[finding.stage].body.lines[line].text());
        let quoted = finding.file_line.and_then(|number| Some((number, self.loaded.info.file_line(number)?)));
        if let Some((number, text)) = quoted
            .filter(|(_, text)| finding.stage == 0 && Some(text.trim()) != shown && fault.rule != check::Rule::LlcError)
        {
            out.line(out.paint(DIM, format!("  line {number} of the file: {}", text.trim())))?;
        }
        finding.detail.iter().try_for_each(|line| out.line(out.paint(DIM, format!("  llc: {line}"))))?;
        out.line("")
    }

    fn excerpt(&self, out: &mut Output<impl Write>, timeline: &Timeline, finding: &Finding) -> io::Result<()> {
        let (fault, stage) = (&finding.fault, &timeline.stages[finding.stage]);
        let Some(analysed) = self.reviewer.model.analysed(stage) else { return Ok(()) };
        let function = &*analysed.function;
        let around = |line: usize| {
            let block = function.block_on_line(line).map(|block| function.block(block).lines.start as usize);
            let near = (line.saturating_sub(1)..=line + 1).filter(move |&near| {
                function.instr_on_line(near).is_some() && function.block_on_line(near) == function.block_on_line(line)
            });
            near.chain(block).chain([line])
        };
        let lines: BTreeSet<usize> = fault.lines().flat_map(around).collect();
        let label = |line: usize| ExecGutter::of(&analysed, line).map(|gutter| gutter.label(32)).unwrap_or_default();
        let width = lines.iter().map(|&line| label(line).len()).max().unwrap_or(0);
        let mut previous = None;
        for line in lines {
            let (text, is_instr) = (stage.body.lines[line].text(), function.instr_on_line(line).is_some());
            if is_instr
                && previous.is_some_and(|previous| {
                    (previous + 1..line).any(|skipped| function.instr_on_line(skipped).is_some())
                })
            {
                out.line(out.paint(DIM, format!("    {:width$} │   …", "")))?;
            }
            previous = Some(line);
            let marker =
                if fault.line == Some(line) { out.paint(severity_style(fault.severity), ">") } else { " ".into() };
            out.line(format!(
                "  {marker} {} │ {}{text}",
                out.paint(CYAN, format!("{:width$}", label(line))),
                if is_instr { "  " } else { "" }
            ))?;
            if let Some(operand) = fault.operand.clone().filter(|_| fault.line == Some(line)) {
                out.line(format!(
                    "    {:width$} │   {}{}",
                    "",
                    " ".repeat(operand.start),
                    out.paint(severity_style(fault.severity), "^".repeat(operand.len()))
                ))?;
            }
            for (_, part) in fault.related.iter().filter(|related| related.0 == line) {
                out.line(format!("    {:width$} │   {}", "", out.paint(DIM, format!("^ {part}"))))?;
            }
        }
        Ok(())
    }
}
