//! One file for each figure or family of figures.

mod correct_code;
mod edits;
mod exec;
mod identity;
mod injection;
mod liveness;
mod miscompiles;
mod occupancy;
mod opening;
mod results;
mod waits;

use serde::Deserialize;
use serde_json::Value;

use crate::corpus::Corpus;
use crate::harness::Ran;
use crate::report::Report;

pub struct Figure {
    /// For `ONLY=`.
    pub name: &'static str,
    pub measure: fn(&Corpus, &mut Report),
}

/// In the order of the tables.
pub const FIGURES: [Figure; 12] = [
    Figure { name: "liveness", measure: liveness::measure },
    Figure { name: "exec", measure: exec::measure },
    Figure { name: "identity", measure: identity::measure },
    Figure { name: "opening", measure: opening::measure },
    Figure { name: "occupancy", measure: occupancy::measure },
    Figure { name: "waits", measure: waits::measure },
    Figure { name: "miscompiles", measure: miscompiles::measure },
    Figure { name: "injection", measure: injection::measure },
    Figure { name: "findings", measure: correct_code::measure_findings },
    Figure { name: "judged", measure: correct_code::measure_judged },
    Figure { name: "results", measure: results::measure },
    Figure { name: "edits", measure: edits::measure },
];

/// The cell of a target whose stages mirdbg does not run.
const NOT_SIMULATED: &str = "not simulated";

/// A record of `show --json` without the live lanes, which are most of its size.
#[derive(Deserialize)]
struct Stage {
    function: String,
    pass: String,
    form: String,
    #[serde(default)]
    blocks: Vec<Block>,
}

#[derive(Deserialize)]
struct Block {
    instructions: Vec<ShownInstruction>,
}

#[derive(Deserialize)]
struct ShownInstruction {
    id: u64,
    opcode: Option<String>,
    text: String,
}

impl Stage {
    /// Those of MIR.
    fn all_in(shown: &Ran) -> Vec<Self> {
        let stages = shown.out.lines().map(|line| serde_json::from_str::<Self>(line).unwrap());
        stages.filter(|stage| stage.form == "mir").collect()
    }

    fn instructions(&self) -> Vec<&ShownInstruction> {
        self.blocks.iter().flat_map(|block| &block.instructions).collect()
    }
}

/// The errors and warnings among the records of `check --json`.
fn alarms(checked: &Ran) -> Vec<Value> {
    checked.records().into_iter().filter(|finding| finding["severity"] != "note").collect()
}

fn describe_finding(finding: &Value) -> String {
    let [severity, rule, function, pass, message] =
        ["severity", "rule", "function", "pass", "message"].map(|field| finding[field].as_str().unwrap_or("?"));
    format!("{severity} {rule} in {function} after {pass}: {message}")
}

fn split_flags(flags: &str) -> Vec<String> {
    flags.split(' ').map(String::from).collect()
}
