//! The flags that may cut one pass out of a run: to get the state before it, and to run it alone on that state.

use crate::llc::Args;
use crate::load::Invocation;
use crate::plan::{self, InputKind};
use crate::trace::{StageIdx, Timeline};

/// llc counts a pass's instances over its whole pipeline, also those before `-start-before`.
const MOST_EARLIER_INSTANCES: u32 = 4;

pub struct Recipe {
    /// They make llc write the MIR before the pass.
    pub flags_for_state: Args,
    /// Each runs the pass on that MIR. The plainest comes first.
    pub flags_for_test: Vec<Args>,
}

/// The likeliest first.
pub fn for_stage(invocation: &Invocation, timeline: &Timeline, stage: StageIdx) -> Vec<Recipe> {
    let args = &without_temporary_files(&invocation.args);
    let pass = &timeline.stages[stage].pass.name;
    let earlier_runs = timeline.stages[stage].occurrence - 1;
    let mut recipes = Vec::new();
    if plan::lists_passes(args) {
        if let Some(flags_for_state) = listing_up_to(args, pass, earlier_runs) {
            recipes.push(Recipe { flags_for_state, flags_for_test: vec![listing_alone(args, pass)] });
        }
        return recipes;
    }

    let flags_for_test = |instance| vec![listing_alone(args, pass), within_pipeline(args, pass, instance)];
    let is_mir = invocation.source.kind == InputKind::Mir;
    if is_mir && timeline.last_change(stage - 1) == 0 {
        recipes
            .push(Recipe { flags_for_state: plan::only_reading(args), flags_for_test: flags_for_test(earlier_runs) });
    }
    let most_skipped = if is_mir { MOST_EARLIER_INSTANCES } else { 0 };
    for instance in earlier_runs..=earlier_runs + most_skipped {
        let mut flags_for_state = plan::without_stop(args);
        flags_for_state.push(format!("-stop-before={pass},{instance}"));
        recipes.push(Recipe { flags_for_state, flags_for_test: flags_for_test(instance) });
    }
    recipes
}

/// Makes `-run-pass=a,b` of `-run-pass=a,b,PASS,c`.
fn listing_up_to(args: &Args, pass: &str, earlier_runs: u32) -> Option<Args> {
    let listed = plan::listed_passes(args);
    let position = (0..listed.len()).filter(|&position| listed[position] == pass).nth(earlier_runs as usize)?;
    if position == 0 {
        return Some(plan::only_reading(args));
    }
    Some(plan::with_passes(args, &[&list_flag(args, &listed[..position].join(","))]))
}

fn listing_alone(args: &Args, pass: &str) -> Args {
    plan::with_passes(&portable(args), &[&list_flag(args, pass)])
}

/// A pass that the target sets up in its own way, as each `greedy` is, runs alike only in its pipeline.
fn within_pipeline(args: &Args, pass: &str, instance: u32) -> Args {
    let start = format!("-start-before={pass},{instance}");
    let stop = format!("-stop-after={pass},{instance}");
    plan::with_passes(&portable(args), &[&start, &stop])
}

/// Lists passes for the pass manager that `args` use.
fn list_flag(args: &Args, passes: &str) -> String {
    if args.has("passes") { format!("-passes={passes}") } else { format!("-run-pass={passes}") }
}

/// The flags less those that are about this run's files.
fn portable(args: &Args) -> Args {
    plan::without(args, &["x", "o", "filter-print-funcs"])
}

/// The folder that `%t` stood for went with the load.
fn without_temporary_files(args: &Args) -> Args {
    Args::parse(args.words().iter().filter(|word| !word.contains("/mirdbg-")))
}
