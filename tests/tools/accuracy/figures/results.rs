//! What each stage of a seeded program returns in the simulator, against what its IR returns in `lli`.

use serde_json::Value;

use super::NOT_SIMULATED;
use crate::corpus::Corpus;
use crate::harness::text_field;
use crate::measures::Score;
use crate::measures::machines::low_words;
use crate::report::{Report, cell, right_of_total};
use crate::sample::Omission;
use crate::targets::{SeededProgram, Target};

const MEASURE: &str = "Stages of generated programs that return what `lli` does";
const AMDGPU_SEEDS: u64 = 45;
const CPU_SEEDS: u64 = 24;

pub fn measure(_: &Corpus, report: &mut Report) {
    for target in Target::ALL {
        let seed_count = if target == Target::Amdgpu { AMDGPU_SEEDS } else { CPU_SEEDS };
        let Some(programs) = target.programs(seed_count) else {
            report.target_cell(MEASURE, target, NOT_SIMULATED.into());
            continue;
        };
        let [score] = report.measure(&format!("Results against `lli`, {}", target.name()), &programs, score_program);
        report.target_cell(MEASURE, target, cell(&score, right_of_total));
    }
}

fn score_program(&SeededProgram { seed, setup }: &SeededProgram) -> Result<[Score; 1], Omission> {
    let program = setup.machine.program(seed);
    let expected = Value::from(setup.machine.results_of_lli(&program));
    let simulated = setup.run(&["simulate", "--json"], &program);
    let stages = simulated.records();
    assert!(stages.len() >= setup.machine.fewest_stages, "only {} stages: {}", stages.len(), simulated.err);

    let mut score = Score::default();
    for stage in &stages {
        let results = low_words(&stage["results"][setup.machine.result_register]);
        score.record(results == expected, || {
            let is_complete = results.as_array().is_some_and(|threads| !threads.contains(&Value::Null));
            let problem = if is_complete { "another result" } else { "no result" };
            format!("{problem} after {}", text_field(stage, "pass"))
        });
    }
    Ok([score])
}
