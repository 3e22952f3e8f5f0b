//! Writes a `.mir` test that runs one pass on one function, and replays it.
//!
//! Stopping llc, printing its state and reading that back often changes the result. So each way of doing so is tried
//! and compared with the real run, and the user is told how the best one fared.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::Path;

use color_eyre::eyre::{Result, bail, eyre};

use super::test_file;
use crate::diff::Strictness;
use crate::llc::{Args, Cancel};
use crate::load;
use crate::load::Loaded;
use crate::load::compile::Compiler;
use crate::load::live::Invocation;
use crate::load::plan::{self, LIST_FLAGS, STOP_FLAGS};
use crate::model::Model;
use crate::plan::{Input, Request};
use crate::plan::{InputKind, Source};
use crate::trace::{Form, Timeline};

/// llc counts a pass's instances over its whole pipeline, also those before `-start-before`.
const MOST_EARLIER_INSTANCES: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Replay {
    /// llc does not get through the test. With its message.
    Fails(String),
    /// The function reads back as something else.
    OtherInput,
    OtherResult,
    Same,
}

pub struct Exported {
    pub replay: Replay,
    pub message: String,
}

struct Exporter<'a> {
    request: &'a Request,
    model: &'a Model,
    compiler: Compiler,
    timeline: &'a Timeline,
    stage: usize,
}

pub fn export(
    request: &Request,
    loaded: &Loaded,
    model: &Model,
    (timeline, stage): (&Timeline, usize),
    path: &Path,
    force: bool,
) -> Result<Exported> {
    let label = timeline.stages[stage].label();
    if stage == 0 || timeline.stages[stage - 1..=stage].iter().any(|stage| stage.form != Form::Mir) {
        bail!("`{label}` is no pass from MIR to MIR, so no .mir test can run it; name a machine pass");
    }
    if request
        .input
        .file()
        .and_then(|input| input.canonicalize().ok())
        .is_some_and(|input| path.canonicalize().is_ok_and(|path| path == input))
    {
        bail!("{} is the input, which mirdbg never writes to; choose another name", path.display());
    }
    let taken = || eyre!("{} exists; choose another name, or overwrite it with --force", path.display());
    if !force && path.symlink_metadata().is_ok() {
        return Err(taken());
    }
    let exporter = Exporter {
        request,
        model,
        compiler: load::compiler(request, &loaded.info, &Cancel::default())?,
        timeline,
        stage,
    };
    let Some((replay, text)) = exporter.best(&loaded.info.invocations)? else {
        bail!("llc cannot stop before `{label}`, so there is no state to export");
    };
    let file = OpenOptions::new().write(true).create(true).truncate(true).create_new(!force).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => taken(),
        _ => eyre!("cannot write {}: {error}", path.display()),
    })?;
    let verdict = match &replay {
        Replay::Same => "gives the same result as the real run".into(),
        Replay::OtherResult => "gives a different result: the pass uses state that a .mir file does not hold".into(),
        Replay::OtherInput => "is not faithful: the function does not read back as it stood before the pass".into(),
        Replay::Fails(message) => format!("fails: {message}"),
    };
    Ok(Exported { replay, message: format!("wrote {}; its replay of {label} {verdict}", path.display()) })
}

impl Exporter<'_> {
    fn best(&self, invocations: &[Invocation]) -> Result<Option<(Replay, String)>> {
        let name = &self.timeline.stages[self.stage].pass.name;
        let mut best: Option<(Replay, String)> = None;
        for leg in invocations {
            let compiler = self.compiler.on(leg.source.clone())?;
            for (stop, instance) in self.ways_to_stop(leg) {
                let state = compiler.plain(&stop, false)?;
                let state = String::from_utf8_lossy(&state.stdout);
                let flags = plan::without(&leg.args, &["x", "o", "filter-print-funcs"]);
                let flags = Args::parse(flags.words().iter().filter(|word| !word.contains("/mirdbg-")));
                let listing =
                    if leg.args.has("passes") { format!("-passes={name}") } else { format!("-run-pass={name}") };
                // A pass that the target sets up in its own way, as each `greedy` is, runs alike only in its pipeline.
                let within = instance.map(|n| {
                    plan::with_passes(
                        &flags,
                        &[&format!("-start-before={name},{n}"), &format!("-stop-after={name},{n}")],
                    )
                });
                let ways = [plan::with_passes(&flags, &[&listing])].into_iter().chain(within);
                for (flags, mir) in ways.flat_map(|flags| {
                    test_file::reductions(&state, &self.timeline.name).into_iter().map(move |mir| (flags.clone(), mir))
                }) {
                    let replay = self.replay(&test_file::bare(&flags, &mir));
                    if best.as_ref().is_none_or(|best| replay > best.0) {
                        let output = self.compiler.on(Source::mir(&mir).into())?.plain(&flags, false)?;
                        best =
                            Some((replay.clone(), test_file::with_checks(&flags, &mir, &self.timeline.name, &output)));
                    }
                    if replay == Replay::Same {
                        return Ok(best);
                    }
                }
            }
        }
        Ok(best)
    }

    /// Flags that may make llc write the state before the pass, each with the pass's instance in the pipeline.
    fn ways_to_stop(&self, leg: &Invocation) -> Vec<(Args, Option<u32>)> {
        let stage = &self.timeline.stages[self.stage];
        let (name, earlier) = (&stage.pass.name, stage.occurrence - 1);
        if plan::has_any(&leg.args, &LIST_FLAGS) {
            let listed = plan::listed_passes(&leg.args);
            let position = (0..listed.len()).filter(|&at| listed[at] == *name).nth(earlier as usize);
            let flag = |count: usize| match count {
                0 => "-run-pass=none".into(),
                _ => format!(
                    "-{}={}",
                    if leg.args.has("passes") { "passes" } else { "run-pass" },
                    listed[..count].join(",")
                ),
            };
            return position.map(|count| (plan::with_passes(&leg.args, &[&flag(count)]), None)).into_iter().collect();
        }
        let skipped = if leg.source.kind == InputKind::Mir { MOST_EARLIER_INSTANCES } else { 0 };
        let stop = |instance: u32| {
            let mut args = plan::without(&leg.args, &STOP_FLAGS);
            args.push(format!("-stop-before={name},{instance}"));
            (args, Some(instance))
        };
        let is_first = leg.source.kind == InputKind::Mir && self.timeline.last_change(self.stage - 1) == 0;
        let as_read = is_first.then(|| (plan::with_passes(&leg.args, &["-run-pass=none"]), Some(earlier)));
        as_read.into_iter().chain((earlier..=earlier + skipped).map(stop)).collect()
    }

    fn replay(&self, test: &str) -> Replay {
        let request = Request {
            llc: Some(self.compiler.llc.path.clone()),
            timeout: self.request.timeout,
            ..Request::new(Input::memory("test.mir", test))
        };
        let replayed = crate::load::load(&request, |_| {});
        let diagnostic = replayed.run.all_diagnostics().next().map(|diagnostic| diagnostic.message.clone());
        let real_diagnostic = self
            .timeline
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.stage == self.stage)
            .map(|diagnostic| &diagnostic.message);
        let key =
            |timeline: &Timeline, stage: usize| self.model.canonical_key(&timeline.stages[stage], Strictness::Code);
        match (replayed.run.function(&self.timeline.name).filter(|timeline| timeline.compiled), diagnostic) {
            (_, Some(message)) if Some(&message) != real_diagnostic => Replay::Fails(message),
            (None, _) => Replay::Fails(replayed.error.unwrap_or_else(|| "llc printed nothing".into())),
            (Some(timeline), _) if key(timeline, 0) != key(self.timeline, self.stage - 1) => Replay::OtherInput,
            (Some(timeline), diagnostic)
                if diagnostic.as_ref() == real_diagnostic
                    && key(timeline, timeline.stages.len() - 1) == key(self.timeline, self.stage) =>
            {
                Replay::Same
            }
            _ => Replay::OtherResult,
        }
    }
}
