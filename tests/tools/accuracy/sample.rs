//! Scores each input of a sample, on all cores, and accounts for the inputs that give no score.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{IsTerminal, Write};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use crate::measures::Score;

/// Why an input gives no score.
pub enum Omission {
    /// There is no known answer to compare mirdbg's with.
    LeftOut(String),
    /// mirdbg or this tool broke down.
    Failed(String),
}

impl Omission {
    pub fn left_out(reason: &str) -> Self {
        Self::LeftOut(reason.into())
    }
}

pub struct Seed(pub u64);

pub fn seeds(range: Range<u64>) -> Vec<Seed> {
    range.map(Seed).collect()
}

impl Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "seed {}", self.0)
    }
}

/// What became of a sample's inputs. All lists are in the order of those.
#[derive(Default)]
pub struct Sample {
    pub title: String,
    pub measured: usize,
    /// The inputs' names, by reason.
    pub left_out: BTreeMap<String, Vec<String>>,
    pub failures: Vec<String>,
    /// Each input that has misses, with those.
    pub misses: Vec<(String, Vec<String>)>,
}

impl Sample {
    /// Also gives the sums of the inputs' scores.
    pub fn measure<Input: Display + Sync, const N: usize>(
        title: &str,
        inputs: &[Input],
        score: impl Fn(&Input) -> Result<[Score; N], Omission> + Sync,
    ) -> (Self, [Score; N]) {
        let progress = Progress { title, total: inputs.len(), done: AtomicUsize::new(0), started: Instant::now() };
        let score_one = |input| {
            let outcome = without_panic(|| score(input));
            progress.advance();
            outcome
        };
        // Some inputs take a thousand times as long as others, so they are handed out singly.
        let outcomes: Vec<_> = inputs.par_iter().with_max_len(1).map(score_one).collect();

        let mut sample = Self { title: title.into(), ..Self::default() };
        let mut sums: [Score; N] = std::array::from_fn(|_| Score::default());
        for (input, outcome) in inputs.iter().zip(outcomes) {
            match outcome {
                Ok(scores) => {
                    sample.measured += 1;
                    let misses: Vec<String> = scores.iter().flat_map(|score| score.misses.clone()).collect();
                    if !misses.is_empty() {
                        sample.misses.push((input.to_string(), misses));
                    }
                    for (sum, score) in sums.iter_mut().zip(scores) {
                        sum.add(score);
                    }
                }
                Err(Omission::LeftOut(reason)) => sample.left_out.entry(reason).or_default().push(input.to_string()),
                Err(Omission::Failed(message)) => sample.failures.push(format!("{input}: {message}")),
            }
        }
        (sample, sums)
    }
}

/// The code that is shared with the suite asserts. One odd input must not cost the figures of a long run.
fn without_panic<T>(work: impl FnOnce() -> Result<T, Omission>) -> Result<T, Omission> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome,
        Err(panic) => match panic.downcast::<String>() {
            Ok(message) => Err(Omission::Failed(*message)),
            Err(_) => Err(Omission::Failed("a panic, whose message is on standard error".into())),
        },
    }
}

struct Progress<'a> {
    title: &'a str,
    total: usize,
    done: AtomicUsize,
    started: Instant,
}

impl Progress<'_> {
    /// A terminal gets one line that counts up, and a log a line for every hundred inputs.
    fn advance(&self) {
        let mut stderr = std::io::stderr().lock();
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        let line = format!("{}: {done} of {}, {} s", self.title, self.total, self.started.elapsed().as_secs());
        if done < self.total && stderr.is_terminal() {
            let _ = write!(stderr, "{line}\r");
        } else if done == self.total || done.is_multiple_of(100) {
            let _ = writeln!(stderr, "{line}");
        }
    }
}
