//! The subcommands that print a report on one file, or on none.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use clap::CommandFactory;
use color_eyre::eyre::{Result, bail};
use rayon::prelude::*;

use super::args::Cli;
use super::loading::{load_and_select, tell_about_run};
use super::stdout::Stdout;
use super::{Settings, Status, tell};
use crate::lit::{self, Replay};
use crate::llc::{self, Cancel};
use crate::load::{self, Loaded};
use crate::model::{Model, Query};
use crate::plan::Request;
use crate::report::{self, JudgedRunLine, Layout, Output, Selection};
use crate::review::{Reviewer, Work};
use crate::trace::{StageIdx, Timeline};
use crate::view::glyphs;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

pub struct Batch<'a> {
    pub settings: &'a Settings,
    pub out: Output<BufWriter<Stdout>>,
    reviewer: Reviewer,
}

impl Batch<'_> {
    pub fn run(settings: &Settings, command: impl FnOnce(&mut Batch) -> Result<Status>) -> Result<Status> {
        llc::on_ending_signal(|signal| {
            llc::shut_down();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        })?;
        let json = settings.options.json;
        let out = Output {
            writer: BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, Stdout::default()),
            json,
            color: settings.color() && !json,
            unicode: glyphs::locale_has_unicode(),
        };
        let mut batch = Batch { settings, out, reviewer: settings.reviewer() };
        let status = command(&mut batch)?;
        batch.out.writer.flush()?;
        skip_freeing(batch.reviewer);
        Ok(status)
    }

    fn load(&self, request: &Request, work: Work) -> Result<(Loaded, Selection)> {
        load_and_select(self.settings, &self.reviewer, request, work)
    }

    /// For a report that has no bearing on the status, and so can end once its reader has seen enough.
    fn print_while_read(
        &mut self,
        report: impl FnOnce(&mut Output<BufWriter<Stdout>>, &Model) -> io::Result<()>,
    ) -> Result<()> {
        self.out.writer.get_mut().fails_once_closed = true;
        let result = report(&mut self.out, &self.reviewer.model);
        self.out.writer.get_mut().fails_once_closed = false;
        match result {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Ends a report. What llc complained of comes last, where it is seen.
    fn finish(&mut self, request: &Request, loaded: Loaded, own_status: Status) -> Result<Status> {
        self.out.writer.flush()?;
        let run_status = tell_about_run(request, &loaded);
        skip_freeing(loaded);
        Ok(own_status.max(run_status))
    }

    pub fn passes(&mut self, request: &Request, with_unchanged: bool) -> Result<Status> {
        let (loaded, selection) = self.load(request, Work { digests: true, faults: false })?;
        self.print_while_read(|out, model| report::passes(out, model, &selection, with_unchanged))?;
        self.finish(request, loaded, Status::Fine)
    }

    pub fn show(&mut self, request: &Request) -> Result<Status> {
        let (loaded, selection) = self.load(request, Work::default())?;
        self.print_while_read(|out, model| report::show(out, model, &selection))?;
        self.finish(request, loaded, Status::Fine)
    }

    pub fn diff(&mut self, request: &Request, layout: Layout) -> Result<Status> {
        let (loaded, selection) = self.load(request, Work::default())?;
        self.print_while_read(|out, model| report::diff(out, model, &selection, layout))?;
        self.finish(request, loaded, Status::Fine)
    }

    pub fn refs(&mut self, request: &Request, register: &str) -> Result<Status> {
        let query = Query::parse(register)?;
        let (loaded, selection) = self.load(request, Work::default())?;
        let count = report::refs(&mut self.out, &self.reviewer.model, &selection, &query)?;
        for note in report::numbering_notes(&self.reviewer.model, &selection, register) {
            tell(format!("note: {note}"));
        }
        if count == 0 {
            tell(format!("no instruction names `{register}` at that stage; -p chooses another"));
        }
        self.finish(request, loaded, Status::found_if(count == 0))
    }

    pub fn history(&mut self, request: &Request, text: &str) -> Result<Status> {
        let (loaded, selection) = self.load(request, Work::default())?;
        let count = report::history(&mut self.out, &self.reviewer.model, &selection, text)?;
        if count == 0 {
            tell(format!("no instruction holds `{text}`"));
        }
        self.finish(request, loaded, Status::found_if(count == 0))
    }

    pub fn compare(&mut self, request: &Request, other_request: &Request) -> Result<Status> {
        let (loaded, selection) = self.load(request, Work::default())?;
        let other = load::load(other_request, |_| {});
        if let Some(error) = &other.error {
            bail!("the other run: {error}");
        }
        if loaded.is_broken() || other.is_broken() {
            let status = tell_about_run(other_request, &other);
            let which = if other.is_broken() { "other" } else { "first" };
            tell(format!("nothing was compared, since the llc of the {which} run failed before its first pass"));
            return self.finish(request, loaded, status);
        }
        let all_functions = request.focus.is_none();
        let count = report::compare(&mut self.out, &self.reviewer.model, &selection, [&loaded, &other], all_functions)?;
        self.out.writer.flush()?;
        let other_status = tell_about_run(other_request, &other);
        self.finish(request, loaded, other_status.max(Status::found_if(count > 0)))
    }

    pub fn export(&mut self, request: &Request, path: &Path, force: bool) -> Result<Status> {
        let Some(pass) = &self.settings.options.pass else {
            bail!("name the pass to export with -p");
        };
        let (loaded, selection) = self.load(request, Work::default())?;
        let Some((timeline, stage)) = stage_to_export(&selection) else {
            tell_about_run(request, &loaded);
            bail!("llc failed before it reached `{pass}`");
        };
        if selection.functions.len() > 1 {
            tell(format!("note: exporting @{}; -f chooses another function", timeline.display_name()));
        }
        let exported = lit::export(request, &loaded, &self.reviewer.model, (timeline, stage), path, force)?;
        report::exported(&mut self.out, timeline, stage, &exported)?;
        Ok(Status::found_if(matches!(exported.replay, Replay::Fails(_))))
    }

    pub fn runs(&mut self, request: &Request) -> Result<Status> {
        let info = load::run_info(request)?;
        if info.run_lines.is_empty() {
            bail!("{} has no RUN line that calls llc", request.input.name());
        }
        let lit = lit::Judge::new(request, &info)?;
        let judge = |position: usize| JudgedRunLine {
            number: position + 1,
            run_line: &info.run_lines[position],
            outcome: lit.outcome(position, &Cancel::default()),
        };
        let is_wanted = |position: &usize| request.run.is_none_or(|number| number == position + 1);
        let judged: Vec<JudgedRunLine> =
            (0..info.run_lines.len()).into_par_iter().filter(is_wanted).map(judge).collect();
        report::runs(&mut self.out, &judged)?;
        self.out.writer.flush()?;
        if request.run.is_none() {
            for line in lit.lines_left_out() {
                tell(format!(
                    "{}:{line}: note: this RUN line has no part in a run of llc, and was not judged",
                    request.input.name()
                ));
            }
        }
        Ok(Status::found_if(judged.iter().any(|line| line.outcome.is_trouble())))
    }

    pub fn completions(&mut self, shell: clap_complete::Shell) -> Result<Status> {
        // Written to memory first, since the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "mirdbg", &mut script);
        self.out.writer.write_all(&script)?;
        Ok(Status::Fine)
    }

    pub fn man(&mut self) -> Result<Status> {
        clap_mangen::Man::new(Cli::command()).render(&mut self.out.writer)?;
        Ok(Status::Fine)
    }
}

/// The named stage of the first function that the pass changed, or else of the first that it ran on.
fn stage_to_export(selection: &Selection) -> Option<(&Timeline, StageIdx)> {
    for selected in &selection.functions {
        let stage = selected.named_stage?;
        if selected.timeline.stages[stage].changed {
            return Some((&selected.timeline, stage));
        }
    }
    let first = selection.functions.first()?;
    Some((&first.timeline, first.named_stage?))
}

/// Freeing millions of lines one by one would only delay the exit.
fn skip_freeing<T>(value: T) {
    std::mem::forget(value);
}
