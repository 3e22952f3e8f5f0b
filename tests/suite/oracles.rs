//! Liveness and pressure against LLVM's own analyses, on the samples and on generated functions, and exec
//! against the known nesting of those.

use serde_json::Value;

use crate::harness::*;
use crate::measures::{exec, lanes};
use crate::support::{LLC, kernel};

/// Far fewer than the inputs hold. It shows that the oracle's output was understood.
const FEWEST_COMPARED: usize = 1000;

/// Functions before register allocation, one to a file, as llc prints them.
fn inputs() -> Vec<String> {
    let mut inputs = Vec::new();
    for sample in files_in("samples") {
        if sample.ends_with(".mir") {
            inputs.push(llc(&["-x=mir", "-run-pass=none"], &read(&sample)).out);
        }
    }
    let last_passes = ["finalize-isel", "twoaddressinstruction", "register-coalescer", "machine-scheduler"];
    for (seed, pass) in (0..12).zip(last_passes.iter().cycle()) {
        inputs.push(llc(&[&format!("-stop-after={pass}")], &kernel::module(seed, 1, 20)).out);
    }
    inputs
}

#[test]
fn live_lanes_are_those_of_live_intervals() {
    let mut compared = 0;
    for input in inputs() {
        let oracle = llc(&["-x=mir", "-passes=print<live-intervals>"], &input);
        let score = lanes::score_instructions(&oracle.err, &[show_as_written(&oracle.out)]);
        assert!(score.misses.is_empty(), "{:#?}\n{}", score.misses, oracle.err);
        compared += score.total;
    }
    assert!(compared > FEWEST_COMPARED, "{compared}");
}

#[test]
fn exec_marks_are_those_of_the_nesting() {
    for seed in 0..2 {
        let misses = exec::score(seed).misses;
        assert!(misses.is_empty(), "seed {seed}: {misses:#?}");
    }
}

#[derive(Debug, PartialEq)]
struct Pressure {
    sgprs: usize,
    vgprs: usize,
}

impl Pressure {
    /// Reads the two numbers that start a line.
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        Some(Self { sgprs: words.next()?.parse().ok()?, vgprs: words.next()?.parse().ok()? })
    }

    /// mirdbg's figures without the physical registers, which LLVM does not count.
    fn of_virtual_registers(instruction: &Value) -> Self {
        let count = |bank: &str| {
            let all = instruction["pressure"][bank].as_u64().unwrap() as usize;
            let live = instruction["live"].as_object().unwrap();
            all - live.keys().filter(|name| name.starts_with(&format!("${bank}"))).count()
        };
        Self { sgprs: count("sgpr"), vgprs: count("vgpr") }
    }
}

/// Each instruction stands behind two numbers, and the line below it has the pressure afterwards.
fn pressures_after_instructions(report: &str) -> Vec<Pressure> {
    let mut pressures = Vec::new();
    for (line, below) in report.lines().zip(report.lines().skip(1)) {
        if Pressure::parse(line).is_some() && line.split_whitespace().count() > 2 {
            pressures.push(Pressure::parse(below).unwrap());
        }
    }
    pressures
}

#[test]
fn pressure_is_that_of_amdgpu_print_rp() {
    let mut compared = 0;
    for input in inputs().into_iter().filter(|input| !input.contains(" PHI ")) {
        let mut flags = vec!["-x=mir", "-run-pass=amdgpu-print-rp"];
        // In older versions the upward tracker starts a block from what is live into the next one in the layout, and
        // so misses what only another successor needs.
        if LLC.major < 22 {
            flags.push("-amdgpu-print-rp-downward");
        }
        let oracle = try_llc(&flags, &input);
        if LLC.major < 22 && oracle.err.contains("not registered") {
            not_tested(&format!("llc {} has no amdgpu-print-rp to compare pressure with", LLC.major));
            return;
        }
        let oracle = oracle.ends(0);
        let expected = pressures_after_instructions(&oracle.err);
        let stage = show_as_written(&oracle.out);
        assert_eq!(instructions(&stage).len(), expected.len());
        for (instruction, expected) in instructions(&stage).into_iter().zip(expected) {
            assert_eq!(Pressure::of_virtual_registers(instruction), expected, "after {}", instruction["text"]);
            compared += 1;
        }
    }
    assert!(compared > FEWEST_COMPARED, "{compared}");
}
