//! Puts faults of known kinds into llc's real output, at seeded places, and counts how many `check` finds.
//!
//! A fault is found only if the rule for its kind gives an error or a warning that stands on the faulty instruction, or
//! names it as playing a part.

mod kinds;

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use serde_json::Value;

use super::Score;
use crate::harness::*;
use crate::support::kernel;
use kinds::{AFTER_ALLOCATION, BEFORE_ALLOCATION, Culprit, Injection, Kind, Site};

pub const SEEDS: Range<u64> = 0..12;
const SITES_PER_SEED: usize = 3;

/// The instructions of a `.mir` text, given its record from `show --json`.
fn sites<'a>(text: &str, stage: &'a Value) -> Vec<Site<'a>> {
    let mut body_lines = text.lines().enumerate().skip_while(|(_, line)| !line.starts_with("body:"));
    let mut sites: Vec<Site> = Vec::new();
    for block in stage["blocks"].as_array().unwrap() {
        for instruction in block["instructions"].as_array().unwrap() {
            let text = text_field(instruction, "text");
            let (line_index, _) = body_lines.find(|(_, line)| line.trim() == text).unwrap();
            let live_after = &instruction["live"];
            sites.push(Site {
                line_index,
                block: block["number"].as_u64().unwrap(),
                text,
                live_before: sites.last().map_or(live_after, |previous| previous.live_after),
                live_after,
                depth: instruction["exec"]["depth"].as_u64().unwrap(),
            });
        }
    }
    sites
}

fn with_injection(text: &str, site: &Site, injection: &Injection) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let replacement = injection.lines.iter().map(|line| format!("    {line}"));
    lines.splice(site.line_index..=site.line_index, replacement);
    lines.join("\n") + "\n"
}

/// The errors and warnings for a `.mir` text.
fn findings(text: &str) -> Vec<Value> {
    let folder = Folder::new();
    let ran = mirdbg(&["check", "--json", "--strict", "--no-llc", &folder.write("a.mir", text)]);
    let mut findings = ran.records();
    findings.retain(|finding| finding["severity"] != "note");
    ran.ends(i32::from(!findings.is_empty()));
    findings
}

fn names_as_related(finding: &Value, block: u64, text: &str) -> bool {
    finding["related"].as_array().unwrap().iter().any(|related| related["block"] == block && related["text"] == text)
}

fn points_at_culprit(finding: &Value, injection: &Injection, site: &Site, all_sites: &[Site]) -> bool {
    match injection.culprit {
        Culprit::Line(offset) => {
            let line_number = site.line_index + offset + 1;
            finding["line"] == line_number || names_as_related(finding, site.block, &injection.lines[offset])
        }
        Culprit::RegionAbove => {
            let above = all_sites.iter().filter(|other| other.line_index < site.line_index);
            // The instruction that opens a region still runs outside it.
            let opening = above.clone().filter(|other| other.depth == 0).map(|other| other.line_index).max().unwrap();
            let mut region = above.filter(|other| other.line_index >= opening);
            region.any(|other| names_as_related(finding, other.block, other.text))
        }
    }
}

fn inject_all(seed: u64, stop_flag: &str, kinds: &[Kind], scores: &mut BTreeMap<&'static str, Score>) {
    let text = llc(&[stop_flag], &kernel::module(seed, 1, 14)).out;
    let false_alarms = findings(&text);
    assert!(false_alarms.is_empty(), "seed {seed}, without a fault: {false_alarms:?}");
    let stage = show_as_written(&text);
    let mut sites = sites(&text, &stage);
    let mut rng = Rng::with_seed(seed);
    for kind in kinds {
        rng.shuffle(&mut sites);
        let score = scores.entry(kind.name).or_default();
        let fitting = sites.iter().filter_map(|site| Some((site, (kind.inject)(site, &mut rng)?)));
        for (site, injection) in fitting.take(SITES_PER_SEED) {
            let findings = findings(&with_injection(&text, site, &injection));
            let is_found =
                |finding: &Value| finding["rule"] == kind.rule && points_at_culprit(finding, &injection, site, &sites);
            score.record(findings.iter().any(is_found), || {
                let rules: Vec<&str> = findings.iter().map(|finding| text_field(finding, "rule")).collect();
                format!("{}, with the findings {rules:?}, in bb.{} at {}", kind.name, site.block, site.text)
            });
        }
    }
}

/// Puts each kind of fault into the kernel of one seed, a few times.
pub fn score_by_kind(seed: u64) -> BTreeMap<&'static str, Score> {
    let mut scores = BTreeMap::new();
    inject_all(seed, "-stop-before=prologepilog", &AFTER_ALLOCATION, &mut scores);
    inject_all(seed, "-stop-before=machine-scheduler", &BEFORE_ALLOCATION, &mut scores);
    scores
}
