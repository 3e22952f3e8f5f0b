//! Liveness and pressure against LLVM's own analyses, on the samples and on generated functions.

use std::collections::BTreeMap;

use crate::harness::*;
use crate::support::{LLC, kernel};

/// Functions before register allocation, one to a file, as llc prints them.
fn inputs() -> Vec<String> {
    let samples = files_in("samples")
        .into_iter()
        .filter(|file| file.ends_with(".mir"))
        .map(|file| llc(&["-x=mir", "-run-pass=none"], &read(&file)).out);
    let stops = ["finalize-isel", "twoaddressinstruction", "register-coalescer", "machine-scheduler"];
    let generated = (0..12).map(|seed| {
        llc(&[&format!("-stop-after={}", stops[seed % stops.len()])], &kernel::module(seed as u64, 1, 20)).out
    });
    samples.chain(generated).collect()
}

/// Whether one of the `[16r,48B:0)` segments in `text` covers the point just after the instruction at `slot`.
fn covers(text: &str, slot: u64) -> bool {
    let point =
        |text: &str| (text[..text.len() - 1].parse::<u64>().unwrap(), "Berd".find(&text[text.len() - 1..]).unwrap());
    let segments = text.split('[').skip(1).map(|segment| segment.split(':').next().unwrap().split_once(',').unwrap());
    segments.map(|(start, end)| point(start)..point(end)).any(|segment| segment.contains(&(slot, 3)))
}

/// The lanes of one interval that are live, or `None` for all of an interval without subranges.
fn live_lanes(interval: &str, slot: u64) -> Option<Vec<u64>> {
    let subranges: Vec<&str> = interval.split(" L").skip(1).collect();
    let mask = subranges
        .iter()
        .filter(|subrange| covers(subrange, slot))
        .fold(0, |mask, subrange| mask | u64::from_str_radix(&subrange[..16], 16).unwrap());
    (!subranges.is_empty() || !covers(interval, slot))
        .then(|| (0..32).filter(|lane| mask >> (2 * lane) & 3 != 0).collect())
}

#[test]
fn live_lanes_are_those_of_live_intervals() {
    let (folder, mut compared) = (Folder::new(), 0);
    for input in inputs() {
        let oracle = llc(&["-x=mir", "-passes=print<live-intervals>"], &input);
        let (intervals, code) = oracle.err.split_once("MACHINEINSTRS").unwrap();
        let intervals: Vec<_> =
            intervals.lines().filter(|line| line.starts_with('%')).map(|line| line.split_once(' ').unwrap()).collect();
        let is_instruction = |(_, text): &(&str, &str)| {
            text.starts_with("  ") && !text.contains("successors:") && !text.contains("liveins:")
        };
        let slots: Vec<Option<u64>> = code
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .filter(is_instruction)
            .map(|(slot, _)| slot.trim_end_matches('B').parse().ok())
            .collect();
        let stage = mirdbg(&["show", "--json", "--no-llc", &folder.write("a.mir", &oracle.out)]).records().remove(0);
        assert_eq!(instructions(&stage).len(), slots.len());
        for (row, slot) in instructions(&stage).into_iter().zip(slots).filter_map(|(row, slot)| Some((row, slot?))) {
            let ours: BTreeMap<String, Vec<u64>> = serde_json::from_value(row["live"].clone()).unwrap();
            for (register, interval) in &intervals {
                let own = ours.get(*register).cloned().unwrap_or_default();
                assert!(
                    live_lanes(interval, slot).map_or(!own.is_empty(), |lanes| lanes == own),
                    "{register} {interval} after {}: {own:?}",
                    row["text"]
                );
            }
            compared += 1;
        }
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn pressure_is_that_of_amdgpu_print_rp() {
    let (folder, mut compared) = (Folder::new(), 0);
    for input in inputs().into_iter().filter(|input| !input.contains(" PHI ")) {
        let oracle = run(
            &LLC.path,
            &[&GFX900[..], &["-x=mir", "-run-pass=amdgpu-print-rp", "-o", "-"]].concat(),
            &[],
            input.as_bytes(),
        );
        if oracle.status != 0 {
            assert!(LLC.major < 22 && oracle.err.contains("not registered"), "{}", oracle.err);
            return eprintln!("llc {} has no amdgpu-print-rp to compare with", LLC.major);
        }
        // Below each instruction stands a line of two numbers: the pressure after it.
        let lines: Vec<Vec<&str>> = oracle.err.lines().map(|line| line.split_whitespace().collect()).collect();
        let numbers =
            |words: &[&str]| Some((words.first()?.parse::<usize>().ok()?, words.get(1)?.parse::<usize>().ok()?));
        let after: Vec<_> = lines
            .windows(2)
            .filter(|pair| pair[0].len() > 2 && numbers(&pair[0]).is_some())
            .map(|pair| numbers(&pair[1]).unwrap())
            .collect();
        let stage = mirdbg(&["show", "--json", "--no-llc", &folder.write("a.mir", &oracle.out)]).records().remove(0);
        assert_eq!(instructions(&stage).len(), after.len());
        for (row, expected) in instructions(&stage).into_iter().zip(after) {
            // LLVM counts virtual registers only.
            let count = |bank: &str| {
                row["pressure"][bank].as_u64().unwrap() as usize
                    - row["live"]
                        .as_object()
                        .unwrap()
                        .keys()
                        .filter(|name| name.starts_with(&format!("${bank}")))
                        .count()
            };
            assert_eq!((count("sgpr"), count("vgpr")), expected, "after {}", row["text"]);
            compared += 1;
        }
    }
    assert!(compared > 1000, "{compared}");
}
