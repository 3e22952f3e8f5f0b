//! The inputs of `tests/miscompiles`, which a released llc really compiles wrongly. Each says so in its comments:
//!
//! ```text
//! # LLC: 19                         the version with the bug
//! # FIXED-IN: 22                    a version without it, or `none`
//! # FIRST-BAD-PASS: machine-sink
//! ```

use serde_json::Value;

use super::Score;
use crate::harness::*;
use crate::support::Llc;

pub struct Miscompile {
    pub file: String,
    text: String,
}

impl Miscompile {
    /// Those for `amdgpu` or for `cpu`.
    pub fn all_in(folder: &str) -> Vec<Self> {
        let files = files_in(&format!("tests/miscompiles/{folder}"));
        files.into_iter().map(|file| Self { text: read(&file), file }).collect()
    }

    fn comment(&self, key: &str) -> Option<&str> {
        let start = format!(" {key}: ");
        self.text.lines().find_map(|line| line.strip_prefix(['#', ';'])?.strip_prefix(&start))
    }

    fn required_comment(&self, key: &str) -> &str {
        let Some(value) = self.comment(key) else { panic!("{} has no {key} line", self.file) };
        value
    }

    pub fn version_with_bug(&self) -> u32 {
        self.required_comment("LLC").parse().unwrap()
    }

    pub fn version_with_fix(&self) -> Option<u32> {
        match self.required_comment("FIXED-IN") {
            "none" => None,
            version => Some(version.parse().unwrap()),
        }
    }

    /// The earliest error or warning must be at the pass that has the bug.
    pub fn score_with_bug(&self, llc: &Llc) -> Score {
        let expected = self.required_comment("FIRST-BAD-PASS");
        let finding = self.earliest_finding(llc);
        let blamed = finding.as_ref().map_or("no pass", |finding| text_field(finding, "pass"));
        let mut score = Score::default();
        score.record(blamed == expected, || format!("the bug is in {expected}, and mirdbg names {blamed}"));
        score
    }

    /// There must be no error or warning.
    pub fn score_with_fix(&self, llc: &Llc) -> Score {
        let finding = self.earliest_finding(llc);
        let mut score = Score::default();
        score.record(finding.is_none(), || format!("false alarm: {}", finding.unwrap()["message"]));
        score
    }

    fn earliest_finding(&self, llc: &Llc) -> Option<Value> {
        let ran = mirdbg(&["check", "--json", "--llc", &llc.path, &self.file]);
        assert_ne!(ran.status, 2, "{}", ran.err);
        let findings = ran.records().into_iter().filter(|finding| finding["severity"] != "note");
        findings.min_by_key(|finding| finding["stage"].as_u64())
    }
}
