//! The flags that may cut one pass out of a run: to get the state before it, and to run it alone on that state.

use crate::llc::{Args, names_scratch_file};
use crate::load::Invocation;
use crate::plan::{self, InputKind};
use crate::trace::{Form, StageIdx, Timeline};

/// llc counts a pass's instances over its whole pipeline, also those before `-start-before`.
const MOST_EARLIER_INSTANCES: u32 = 4;

/// They leave their choice of registers in an analysis, which `virtregrewriter` reads and no `.mir` file holds.
const ALLOCATORS: [&str; 3] = ["greedy", "regallocbasic", "regallocpbqp"];
const REWRITER: &str = "virtregrewriter";
/// How many of the earlier passes that changed the function are tried as the start of a test.
const MOST_EARLIER_STARTS: usize = 2;

pub struct Recipe {
    /// The stage whose pass the test runs first.
    pub start: StageIdx,
    /// They make llc write the MIR before that pass.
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
            recipes.push(Recipe { start: stage, flags_for_state, flags_for_test: vec![listing_alone(args, pass)] });
        }
        return recipes;
    }

    let flags_for_test = |instance| vec![listing_alone(args, pass), within_pipeline(args, pass, instance)];
    let is_mir = invocation.source.kind == InputKind::Mir;
    if is_mir && timeline.last_change(stage - 1) == 0 {
        recipes.push(Recipe {
            start: stage,
            flags_for_state: plan::only_reading(args),
            flags_for_test: flags_for_test(earlier_runs),
        });
    }
    let most_skipped = if is_mir { MOST_EARLIER_INSTANCES } else { 0 };
    for instance in earlier_runs..=earlier_runs + most_skipped {
        let mut flags_for_state = plan::without_stop(args);
        flags_for_state.push(format!("-stop-before={pass},{instance}"));
        recipes.push(Recipe { start: stage, flags_for_state, flags_for_test: flags_for_test(instance) });
    }
    recipes
}

/// For a pass that needs what an earlier one leaves outside the MIR. The nearest start comes first.
pub fn with_earlier_start(invocation: &Invocation, timeline: &Timeline, stage: StageIdx) -> Vec<Recipe> {
    let args = &without_temporary_files(&invocation.args);
    let pass_of = |stage: StageIdx| (timeline.stages[stage].pass.name.as_str(), timeline.stages[stage].occurrence - 1);
    let (pass, earlier_runs) = pass_of(stage);
    let mut recipes = Vec::new();
    for start in earlier_starts(timeline, stage) {
        let (first, earlier_runs_of_first) = pass_of(start);
        if plan::lists_passes(args) {
            if let Some(flags_for_state) = listing_up_to(args, first, earlier_runs_of_first)
                && let Some(from) = listed_position(args, first, earlier_runs_of_first)
                && let Some(to) = listed_position(args, pass, earlier_runs)
                && let Some(passes) = plan::listed_passes(args).get(from..=to)
            {
                recipes.push(Recipe {
                    start,
                    flags_for_state,
                    flags_for_test: vec![listing_alone(args, &passes.join(","))],
                });
            }
            continue;
        }
        let mut flags_for_state = plan::without_stop(args);
        flags_for_state.push(format!("-stop-before={first},{earlier_runs_of_first}"));
        let stretch =
            [format!("-start-before={first},{earlier_runs_of_first}"), format!("-stop-after={pass},{earlier_runs}")];
        let both_alone = listing_alone(args, &format!("{first},{pass}"));
        let flags_for_test = vec![both_alone, plan::with_passes(&portable(args), &[&stretch[0], &stretch[1]])];
        recipes.push(Recipe { start, flags_for_state, flags_for_test });
    }
    recipes
}

fn earlier_starts(timeline: &Timeline, stage: StageIdx) -> Vec<StageIdx> {
    let with_its_allocator = |stage: StageIdx| {
        if timeline.stages[stage].pass.name != REWRITER {
            return stage;
        }
        let allocator = timeline.stages[..stage].rposition(|earlier| ALLOCATORS.contains(&earlier.pass.name.as_str()));
        allocator.unwrap_or(stage)
    };
    let mut start = with_its_allocator(stage);
    let mut starts = if start == stage { Vec::new() } else { vec![start] };
    for _ in 0..MOST_EARLIER_STARTS {
        let changed = timeline.last_change(start - 1);
        if changed == StageIdx::FIRST || timeline.stages[changed - 1].form != Form::Mir {
            break;
        }
        start = with_its_allocator(changed);
        starts.push(start);
    }
    starts
}

/// The flags of a test, for the function as its last pass finds it.
pub fn without_last_pass(flags: &Args) -> Args {
    if let (Some(start), Some(stop)) = (flags.value("start-before"), flags.value("stop-after"))
        && start != stop
    {
        return plan::with_passes(flags, &[&format!("-start-before={start}"), &format!("-stop-before={stop}")]);
    }
    match plan::listed_passes(flags).split_last() {
        Some((_, earlier)) if !earlier.is_empty() => plan::with_passes(flags, &[&list_flag(flags, &earlier.join(","))]),
        _ => plan::only_reading(flags),
    }
}

fn listed_position(args: &Args, pass: &str, earlier_runs: u32) -> Option<usize> {
    let listed = plan::listed_passes(args);
    (0..listed.len()).filter(|&position| listed[position] == pass).nth(earlier_runs as usize)
}

/// Makes `-run-pass=a,b` of `-run-pass=a,b,PASS,c`.
fn listing_up_to(args: &Args, pass: &str, earlier_runs: u32) -> Option<Args> {
    let listed = plan::listed_passes(args);
    let position = listed_position(args, pass, earlier_runs)?;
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
    Args::parse(args.words().iter().filter(|word| !names_scratch_file(word)))
}
