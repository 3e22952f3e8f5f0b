//! Takes a wait that a load's first reader needs out of each function's real dump, and asks `missing-wait` for it.

use fastrand::Rng;
use serde_json::Value;

use super::{alarms, describe_finding};
use crate::corpus::{Corpus, Test};
use crate::dumps::{Dump, Instruction, dumps};
use crate::harness::Folder;
use crate::limited;
use crate::measures::Score;
use crate::report::{Report, miss_count, right_of_total};
use crate::sample::Omission;
use crate::targets::Target;

const WAIT_PASS: &str = "si-insert-waitcnts";
const PRINT_FLAG: &str = "-print-after=si-memory-legalizer,si-insert-waitcnts";
const LOADS: [&str; 7] =
    ["GLOBAL_LOAD_", "BUFFER_LOAD_", "FLAT_LOAD_", "SCRATCH_LOAD_", "S_LOAD_", "S_BUFFER_LOAD_", "DS_READ"];

pub fn measure(corpus: &Corpus, report: &mut Report) {
    let tests = corpus.tests(Target::Amdgpu.folder(), ".ll");
    let [reported, silent] = report.measure("Missing waits", &tests, score_test);
    report.row("Missing waits that are reported", &reported, "removed waits", right_of_total);
    report.row("False alarms of a missing wait", &silent, "functions as llc compiled them", miss_count);
}

fn score_test(test: &Test) -> Result<[Score; 2], Omission> {
    let target_flags = test.target_flags();
    // The processor says which counters there are, and a log does not name it.
    if !target_flags.iter().any(|flag| flag.contains("-mcpu=")) {
        return Err(Omission::left_out("the first RUN line names no processor"));
    }
    let mut dumps = dumps(&limited::llc(&test.path, &test.llc_flags()?, &[PRINT_FLAG])?.err);
    if !dumps.iter().any(|dump| dump.pass() == WAIT_PASS) {
        return Err(Omission::left_out("llc does not insert waits"));
    }

    let false_alarms = missing_waits(&dumps, &target_flags)?;
    let mut silent = Score::default();
    let mut removals = Vec::new();
    let mut rng = Rng::with_seed(0);
    for dump in dumps.iter_mut().filter(|dump| dump.pass() == WAIT_PASS) {
        let false_alarm = false_alarms.iter().find(|finding| finding["function"] == dump.function);
        silent.record(false_alarm.is_none(), || describe_finding(false_alarm.unwrap()));
        if false_alarm.is_none()
            && let Some(reader) = remove_needed_wait(dump, &mut rng)
        {
            removals.push((dump.function.clone(), reader));
        }
    }

    let mut reported = Score::default();
    if !removals.is_empty() {
        let findings = missing_waits(&dumps, &target_flags)?;
        for (function, reader) in removals {
            let is_reported = findings.iter().any(|finding| finding["function"] == function);
            reported.record(is_reported, || format!("no finding in {function} without the wait for {reader}"));
        }
    }
    Ok([reported, silent])
}

fn missing_waits(dumps: &[Dump], flags: &[String]) -> Result<Vec<Value>, Omission> {
    let folder = Folder::new();
    let log = folder.write("a.log", dumps.iter().map(Dump::text).collect::<String>());
    Ok(alarms(&limited::mirdbg(&["check", "--rule", "missing-wait", &log], flags)?))
}

/// Picks a load, and removes all waits between it and its first reader. Gives that reader.
fn remove_needed_wait(dump: &mut Dump, rng: &mut Rng) -> Option<String> {
    let mut choices = Vec::new();
    for load in 0..dump.lines.len() {
        let Some(reader) = first_reader(&dump.lines, load) else { continue };
        let waits: Vec<usize> = (load..reader).filter(|&between| is_wait(&dump.lines[between])).collect();
        if !waits.is_empty() {
            choices.push((reader, waits));
        }
    }
    let (reader, waits) = rng.choice(choices)?;
    let reader = dump.lines[reader].trim().to_owned();
    for wait in waits.into_iter().rev() {
        dump.lines.remove(wait);
    }
    Some(reader)
}

/// Of the counters for memory. `S_WAITCNT_DEPCTR` is for hazards.
fn is_wait(line: &str) -> bool {
    line.trim_start().starts_with("S_WAIT") && !line.contains("DEPCTR")
}

/// If the line at `load` is a load, the next line of its block that names its result, provided that it surely reads it.
fn first_reader(lines: &[String], load: usize) -> Option<usize> {
    let instruction = Instruction::parse(&lines[load])?;
    if !LOADS.iter().any(|start| instruction.opcode().starts_with(start)) {
        return None;
    }
    let register = instruction.result()?;
    for (position, line) in lines.iter().enumerate().skip(load + 1) {
        if line.trim() == "}" {
            continue;
        }
        let next = Instruction::parse(line)?;
        let opcode = next.opcode();
        if opcode == "BUNDLE" || !next.words.iter().any(|word| word.trim_end_matches(',') == register) {
            continue;
        }
        // A pseudo-instruction such as `KILL` does not run, and a load may leave its tied source unread.
        let runs = opcode.starts_with("V_") || opcode.starts_with("S_") || opcode.contains("_STORE_");
        let reads = next.sources().iter().any(|&(at, word)| word == register && next.words[at - 1] != "undef");
        return if runs && reads { Some(position) } else { None };
    }
    None
}
