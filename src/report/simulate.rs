//! `mirdbg simulate`: each changed stage's verdict, and what its run gave.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::output::{BOLD, DIM, RED, YELLOW};
use super::{Output, Selection};
use crate::simulate::{End, Given, Judged, Summary, Verdict};
use crate::trace::Timeline;

const MOST_LISTED_VALUES: usize = 8;

/// Gives the command that runs a function on these inputs.
pub type Repeat<'a> = dyn Fn(&Timeline, &Given) -> String + 'a;

#[derive(Serialize)]
struct Fields<'a> {
    verdict: Option<&'static str>,
    reason: Option<&'a str>,
    end: &'static str,
    results: BTreeMap<&'static str, &'a [Option<u64>]>,
    stores: Vec<Store>,
}

/// One word, and the threads that left this value in it.
#[derive(Serialize)]
struct Store {
    memory: &'static str,
    address: u64,
    value: Option<u64>,
    threads: Vec<u8>,
}

/// `runs` has those of each selected function. Gives the number of stages that differ.
pub fn simulate(
    out: &mut Output<impl Write>,
    selection: &Selection,
    runs: &[Vec<Judged>],
    repeat: &Repeat,
) -> io::Result<usize> {
    let mut differing = 0;
    for (selected, runs) in selection.functions.iter().zip(runs) {
        let timeline = &*selected.timeline;
        // A pass that changed nothing leaves the run of the stage before it.
        let wanted = selected.named_stage.map(|stage| timeline.last_change(stage));
        let mut listed: Vec<Judged> =
            runs.iter().filter(|run| wanted.is_none_or(|stage| stage == run.stage)).cloned().collect();
        if let (Some(stage), [run]) = (selected.named_stage, listed.as_mut_slice())
            && stage != run.stage
        {
            run.stage = stage;
            run.verdict = Some(Verdict::Same);
        }
        differing += listed.iter().filter(|run| matches!(run.verdict, Some(Verdict::Differs(_)))).count();
        if out.json {
            for run in &listed {
                out.record(timeline, run.stage, fields(run))?;
            }
        } else {
            write_function(out, timeline, &listed, repeat)?;
        }
    }
    Ok(differing)
}

fn reason(verdict: &Verdict) -> Option<&str> {
    match verdict {
        Verdict::Differs(witness) => Some(&witness.sentence),
        Verdict::Unknown(reason) => Some(reason),
        Verdict::Same | Verdict::Vacuous => None,
    }
}

fn fields(run: &Judged) -> Fields<'_> {
    let summary = run.summary.as_ref();
    Fields {
        verdict: run.verdict.as_ref().map(Verdict::name),
        reason: run.verdict.as_ref().and_then(reason),
        end: match summary.map(|summary| summary.end) {
            Some(End::Returned) => "returned",
            Some(End::Budget | End::Endless) => "budget",
            Some(End::Stuck(_)) | None => "stuck",
        },
        results: summary
            .iter()
            .flat_map(|summary| &summary.results)
            .map(|(&name, values)| (name, &values[..]))
            .collect(),
        stores: summary.map(stores).unwrap_or_default(),
    }
}

fn stores(summary: &Summary) -> Vec<Store> {
    let mut threads: BTreeMap<_, Vec<u8>> = BTreeMap::new();
    for (&(space, address, thread), &value) in &summary.stores {
        threads.entry((space, address, value)).or_default().push(thread);
    }
    let words = threads.into_iter();
    words.map(|((space, address, value), threads)| Store { memory: space.name(), address, value, threads }).collect()
}

fn write_function(
    out: &mut Output<impl Write>,
    timeline: &Timeline,
    runs: &[Judged],
    repeat: &Repeat,
) -> io::Result<()> {
    out.painted_line(BOLD, timeline.display_name())?;
    let width = runs.iter().map(|run| timeline.stages[run.stage].label().len()).max().unwrap_or(0);
    for run in runs {
        let verdict = match &run.verdict {
            None => String::new(),
            Some(Verdict::Same) => "same on the inputs tried".into(),
            Some(Verdict::Vacuous) => out.paint(DIM, "nothing to observe").to_string(),
            Some(Verdict::Unknown(reason)) => format!("{}: {reason}", out.paint(YELLOW, "unknown")),
            Some(Verdict::Differs(witness)) => format!("{}: {}", out.paint(RED, "differs"), witness.sentence),
        };
        out.line(format!("  {:width$}  {verdict}", timeline.stages[run.stage].label()).trim_end())?;
        if let Some(Verdict::Differs(witness)) = &run.verdict {
            out.line(format!("  {:width$}  {}", "", out.paint(DIM, repeat(timeline, &witness.input))))?;
        }
    }
    let Some((run, summary)) = runs.last().and_then(|run| Some((run, run.summary.as_ref()?))) else { return Ok(()) };
    let ending = summary.end;
    out.line(format!("  After {}, the run on the first input {ending}.", timeline.stages[run.stage].label()))?;
    for (name, values) in &summary.results {
        out.line(format!("    {name} = {}", across_threads(values)))?;
    }
    let stores = stores(summary);
    for Store { memory, address, value, threads } in stores.iter().take(MOST_LISTED_VALUES) {
        let (place, who) = match threads[..] {
            _ if summary.threads == 1 => ("memory at", String::new()),
            [thread] => (*memory, format!(", by thread {thread}")),
            _ => (*memory, format!(", by {} threads", threads.len())),
        };
        out.line(format!("    {place} {address:#x} = {}{who}", hex(*value)))?;
    }
    if stores.len() > MOST_LISTED_VALUES {
        out.line(format!("    and {} more stores, which --json lists", stores.len() - MOST_LISTED_VALUES))?;
    }
    Ok(())
}

fn hex(value: Option<u64>) -> String {
    value.map_or("?".into(), |value| format!("{value:#x}"))
}

fn across_threads(values: &[Option<u64>]) -> String {
    if let [only] = values {
        return hex(*only);
    }
    if values.iter().all(|value| *value == values[0]) {
        return format!("{} in all", hex(values[0]));
    }
    let listed: Vec<String> = values.iter().take(MOST_LISTED_VALUES).map(|&value| hex(value)).collect();
    format!("{}, ...", listed.join(", "))
}
