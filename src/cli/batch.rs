//! The subcommands that load one file and print a report.

use std::io::{BufWriter, Stdout, Write};
use std::path::Path;

use color_eyre::eyre::{Result, bail, eyre};
use rayon::prelude::*;

use super::{Settings, Status};
use crate::lit::Replay;
use crate::llc::Cancel;
use crate::load::Loaded;
use crate::model::Query;
use crate::plan::{InputKind, Request};
use crate::report::{self, Layout, Output, Selection};
use crate::review::{Reviewer, Work};

pub struct Batch<'a> {
    pub settings: &'a Settings,
    pub reviewer: Reviewer,
    pub out: Output<BufWriter<Stdout>>,
}

/// Standard error may be closed, which is no reason to stop.
pub fn tell(text: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Loads a file, and picks what `-f` and `-p` name.
pub fn select(settings: &Settings, reviewer: &Reviewer, request: &Request, work: Work) -> Result<(Loaded, Selection)> {
    let (function, pass) = (settings.options.function.as_deref(), settings.options.pass.as_deref());
    let loaded = reviewer.load(request, if pass.is_some() && !work.faults { Work::default() } else { work });
    if let Some(error) = &loaded.error {
        bail!("{error}");
    }
    match Selection::new(&loaded, function, pass) {
        // IR passes cost ten times as much to dump, so they are loaded only once a pass is missed.
        Err(_)
            if pass.is_some()
                && !request.ir
                && !request.no_llc
                && matches!(loaded.info.kind, InputKind::Ir | InputKind::Bitcode) =>
        {
            select(settings, reviewer, &Request { ir: true, ..request.clone() }, work)
        }
        selection => Ok((loaded, selection?)),
    }
}

/// Says what was assumed and what llc complained of.
fn tell_about(request: &Request, loaded: &Loaded) -> Status {
    let file = request.input.name();
    for diagnostic in loaded.run.all_diagnostics() {
        let timeline = diagnostic.function.as_ref().and_then(|name| loaded.run.function(name));
        let place = timeline.map(|timeline| {
            format!(" (@{}, at {})", timeline.display_name(), timeline.stages[diagnostic.stage].label())
        });
        let line = diagnostic.file_line.map(|line| format!(":{line}")).unwrap_or_default();
        let kind = if diagnostic.expected { "note: llc fails, as the RUN line expects" } else { "error: llc" };
        tell(format!("{file}{line}: {kind}: {}{}", diagnostic.message, place.unwrap_or_default()));
        diagnostic.detail.iter().filter(|_| !diagnostic.expected).for_each(|line| tell(format!("  {line}")));
    }
    loaded.info.notices.iter().for_each(|notice| tell(format!("{file}: note: {notice}")));
    Status::found_if(loaded.info.failed)
}

impl Batch<'_> {
    /// `write` says whether it found what makes the status 1.
    fn report(
        &mut self,
        request: &Request,
        work: Work,
        write: impl FnOnce(&mut Self, &Loaded, &Selection) -> Result<bool>,
    ) -> Result<Status> {
        let (loaded, selection) = select(self.settings, &self.reviewer, request, work)?;
        let found = write(self, &loaded, &selection)?;
        self.out.writer.flush()?;
        let status = tell_about(request, &loaded).max(Status::found_if(found));
        std::mem::forget((loaded, selection));
        Ok(status)
    }

    pub fn passes(&mut self, request: &Request, all: bool) -> Result<Status> {
        let work = Work { digests: true, faults: false };
        self.report(request, work, |this, _, selection| {
            Ok(report::passes(&mut this.out, &this.reviewer.model, selection, all).map(|()| false)?)
        })
    }

    pub fn show(&mut self, request: &Request) -> Result<Status> {
        self.report(request, Work::default(), |this, _, selection| {
            Ok(report::show(&mut this.out, &this.reviewer.model, selection).map(|()| false)?)
        })
    }

    pub fn diff(&mut self, request: &Request, layout: Layout) -> Result<Status> {
        self.report(request, Work::default(), |this, _, selection| {
            Ok(report::diff(&mut this.out, &this.reviewer.model, selection, layout).map(|()| false)?)
        })
    }

    pub fn refs(&mut self, request: &Request, register: &str) -> Result<Status> {
        let query = Query::parse(register)?;
        self.report(request, Work::default(), |this, _, selection| {
            let is_empty = report::refs(&mut this.out, &this.reviewer.model, selection, &query)? == 0;
            if is_empty {
                tell(format!("no instruction names `{register}` at that stage; -p chooses another"));
            }
            Ok(is_empty)
        })
    }

    pub fn history(&mut self, request: &Request, text: &str) -> Result<Status> {
        self.report(request, Work::default(), |this, _, selection| {
            let is_empty = report::history(&mut this.out, &this.reviewer.model, selection, text)? == 0;
            if is_empty {
                tell(format!("no instruction holds `{text}`"));
            }
            Ok(is_empty)
        })
    }

    pub fn compare(&mut self, request: &Request, other_request: &Request) -> Result<Status> {
        self.report(request, Work::default(), |this, loaded, selection| {
            let other = crate::load::load(other_request, |_| {});
            if let Some(error) = &other.error {
                bail!("the other run: {error}");
            }
            let count = report::compare(
                &mut this.out,
                &this.reviewer.model,
                selection,
                [loaded, &other],
                request.focus.is_none(),
            )?;
            Ok(tell_about(other_request, &other) != Status::Fine || count > 0)
        })
    }

    pub fn export(&mut self, request: &Request, path: &Path, force: bool) -> Result<Status> {
        let pass = self.settings.options.pass.as_ref().ok_or_else(|| eyre!("name the pass to export with -p"))?;
        let (loaded, selection) = select(self.settings, &self.reviewer, request, Work::default())?;
        let places: Vec<_> =
            selection.functions.iter().filter_map(|(timeline, stage)| Some((&**timeline, (*stage)?))).collect();
        let Some(&place) = places.iter().find(|(timeline, stage)| timeline.stages[*stage].changed).or(places.first())
        else {
            tell_about(request, &loaded);
            bail!("llc failed before it reached `{pass}`");
        };
        if places.len() > 1 {
            tell(format!("note: exporting @{}; -f chooses another function", place.0.display_name()));
        }
        let exported = crate::lit::export(request, &loaded, &self.reviewer.model, place, path, force)?;
        report::exported(&mut self.out, place, &exported)?;
        Ok(Status::found_if(matches!(exported.replay, Replay::Fails(_))))
    }

    pub fn runs(&mut self, request: &Request) -> Result<Status> {
        let info = crate::load::run_info(request)?;
        if info.run_lines.is_empty() {
            bail!("{} has no RUN line that calls llc", request.input.name());
        }
        let wanted =
            info.run_lines.par_iter().enumerate().filter(|(at, _)| request.run.is_none_or(|run| run == at + 1));
        let lines: Vec<_> = wanted
            .map(|(at, line)| (at + 1, line, crate::lit::outcome(request, &info, at, &Cancel::default())))
            .collect();
        report::runs(&mut self.out, &lines)?;
        Ok(Status::found_if(lines.iter().any(|line| line.2.passes() == Some(false))))
    }
}
