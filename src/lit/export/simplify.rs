//! Finds the cuts after which llc still does the same with a test.
//!
//! All cuts are tried at once. If llc then does something else, each group is tried, then each half of a group that was
//! refused, and so on. A pass needs little, so this takes a few runs for each part that has to stay.

use std::sync::Arc;
use std::time::{Duration, Instant};

use color_eyre::eyre::Result;
use rustc_hash::FxHashSet;

use super::cuts::{Cut, Cuts};
use super::draft::{Draft, Test};
use super::effect::{Effect, Output};
use super::replay::Replayer;
use super::search::Found;
use super::test_file;
use crate::llc::Args;
use crate::load::{Captured, Compiler};
use crate::plan::{self, Source};
use crate::text::Fingerprint;

const MOST_RUNS: usize = 120;
/// The machine outliner may need any of hundreds of functions, and the other cuts must get their turn.
const MOST_RUNS_FOR_FUNCTIONS: usize = 24;
const LONGEST_SEARCH: Duration = Duration::from_secs(30);

pub fn run(compiler: &Compiler, flags: &Args, mir: &str) -> Result<Captured> {
    compiler.with_source(Arc::new(Source::mir(mir)))?.capture(flags)
}

/// The shortest test that has the effect of the one that was found.
pub fn simplify(compiler: &Compiler, replayer: &Replayer, found: &Found, effect: &Effect) -> Result<Option<Test>> {
    let original = &found.test;
    let mir = original.print(&[]);
    // llc knows best which fields have their default value.
    let mut reading = plan::without(&plan::only_reading(&original.flags), &["simplify-mir"]);
    reading.push("-simplify-mir");
    let reprinted = String::from_utf8_lossy(&run(compiler, &reading, &mir)?.stdout).into_owned();

    // Printing loses some state, so the original may do where the reprint does not.
    for text in [&reprinted, &mir] {
        let Some(draft) = Draft::read(text, &effect.function) else { continue };
        let mut search = Search {
            compiler,
            draft: &draft,
            replayer,
            found,
            effect,
            cuts: found.repairs.clone(),
            accepted: None,
            refused: FxHashSet::default(),
            runs_left: MOST_RUNS,
            deadline: Instant::now() + LONGEST_SEARCH,
        };
        if search.make_cuts()? {
            return Ok(Some(draft.cut(&original.flags, &search.cuts)));
        }
    }
    Ok(None)
}

struct Search<'a> {
    compiler: &'a Compiler,
    draft: &'a Draft,
    replayer: &'a Replayer<'a>,
    found: &'a Found,
    effect: &'a Effect,
    cuts: Cuts,
    /// That of the test with `cuts`, once llc has run on it. Many cuts change nothing, and need no run.
    accepted: Option<Fingerprint>,
    refused: FxHashSet<Fingerprint>,
    runs_left: usize,
    deadline: Instant,
}

impl Search<'_> {
    /// False if the draft does something else even without cuts.
    fn make_cuts(&mut self) -> Result<bool> {
        let functions = self.draft.other_functions();
        let groups = self.draft.possible_cuts();
        if self.try_cuts(&[functions.clone(), groups.concat()].concat())? {
            return Ok(true);
        }
        if !self.try_cuts(&[])? {
            return Ok(false);
        }
        self.runs_left = MOST_RUNS_FOR_FUNCTIONS;
        self.bisect(&functions)?;
        self.runs_left = MOST_RUNS;
        for group in &groups {
            self.bisect(group)?;
        }
        Ok(true)
    }

    fn bisect(&mut self, cuts: &[Cut]) -> Result<()> {
        if self.is_spent() || self.try_cuts(cuts)? || cuts.len() < 2 {
            return Ok(());
        }
        let (first, second) = cuts.split_at(cuts.len() / 2);
        self.bisect(first)?;
        self.bisect(second)
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0 || Instant::now() > self.deadline
    }

    /// Adds the cuts if llc does the same with them.
    fn try_cuts(&mut self, more: &[Cut]) -> Result<bool> {
        let mut cuts = self.cuts.clone();
        cuts.extend(more.iter().cloned());
        let test = self.draft.cut(&self.found.test.flags, &cuts);
        let mir = test.print(&[]);
        let key = Fingerprint::of((&mir, test.flags.words()));
        if self.refused.contains(&key) || self.effect.is_hidden_by(&cuts) {
            return Ok(false);
        }
        if self.accepted != Some(key) {
            self.runs_left = self.runs_left.saturating_sub(1);
            let output = Output::read(&run(self.compiler, &test.flags, &mir)?, &self.effect.function);
            let mut is_same = self.effect.is_seen_in(&output, &cuts);
            // An llc that fails writes no code. Only its dumps show what the pass did.
            if is_same && matches!(output, Output::Failed(_)) {
                is_same = self.replayer.replay(&test_file::bare(&test)) >= self.found.replay;
            }
            tracing::debug!(is_same, ?more, "tried cuts");
            if !is_same {
                self.refused.insert(key);
                return Ok(false);
            }
        }
        self.cuts = cuts;
        self.accepted = Some(key);
        Ok(true)
    }
}
