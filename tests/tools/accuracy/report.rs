//! The figures as Markdown tables, and the misses behind them.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::Path;

use crate::measures::Score;
use crate::sample::{Omission, Sample};
use crate::targets::Target;

const NOT_MEASURED: &str = "not measured";
const LISTED_INPUTS: usize = 10;
const LISTED_CHARACTERS: usize = 200;

pub struct Report {
    heading: String,
    rows: Vec<String>,
    /// Each measure with its cells.
    target_rows: Vec<(&'static str, BTreeMap<Target, String>)>,
    samples: Vec<Sample>,
}

impl Report {
    pub fn new(heading: String) -> Self {
        eprintln!("{heading}");
        Self { heading, rows: Vec::new(), target_rows: Vec::new(), samples: Vec::new() }
    }

    /// Sums the scores of all inputs, and keeps the misses and omissions for printing.
    pub fn measure<Input: Display + Sync, const N: usize>(
        &mut self,
        title: &str,
        inputs: &[Input],
        score: impl Fn(&Input) -> Result<[Score; N], Omission> + Sync,
    ) -> [Score; N] {
        let (sample, sums) = Sample::measure(title, inputs, score);
        self.samples.push(sample);
        sums
    }

    /// `cases` says what the score counts, as in `instructions`.
    pub fn row(&mut self, measure: &str, score: &Score, cases: &str, result: fn(&Score) -> String) {
        self.rows.push(format!("| {measure} | {} {cases} | {} |", grouped(score.total), cell(score, result)));
    }

    pub fn target_cell(&mut self, measure: &'static str, target: Target, text: String) {
        match self.target_rows.iter_mut().find(|(other, _)| *other == measure) {
            Some((_, cells)) => _ = cells.insert(target, text),
            None => self.target_rows.push((measure, BTreeMap::from([(target, text)]))),
        }
    }

    pub fn failure_count(&self) -> usize {
        self.samples.iter().map(|sample| sample.failures.len()).sum()
    }

    pub fn print(&self) {
        println!("{}", self.heading);
        if !self.rows.is_empty() {
            println!("\n| Measure | Sample | Result |\n|---|---|--:|\n{}", self.rows.join("\n"));
        }
        if !self.target_rows.is_empty() {
            self.print_target_table();
        }
        self.print_inputs();
        self.print_misses();

        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("accuracy.txt");
        match std::fs::write(&path, self.details()) {
            Ok(()) => eprintln!("\nEvery miss and every input that was left out is in {}.", path.display()),
            Err(error) => eprintln!("\nwarning: cannot write {}: {error}", path.display()),
        }
    }

    fn print_target_table(&self) {
        println!("\n| Measure | {} |", Target::ALL.map(Target::name).join(" | "));
        println!("|---|{}", "--:|".repeat(Target::ALL.len()));
        for (measure, cells) in &self.target_rows {
            println!("| {measure} | {} |", Target::ALL.map(|target| cells[&target].as_str()).join(" | "));
        }
    }

    fn print_inputs(&self) {
        println!("\n| Sample | Inputs measured | Inputs left out |\n|---|--:|---|");
        for sample in &self.samples {
            let mut total = sample.measured + sample.failures.len();
            let mut reasons = Vec::new();
            for (reason, inputs) in &sample.left_out {
                total += inputs.len();
                reasons.push(format!("{}: {reason}", grouped(inputs.len())));
            }
            if !sample.failures.is_empty() {
                reasons.push(format!("{}: the measuring FAILED", grouped(sample.failures.len())));
            }
            println!(
                "| {} | {} of {} | {} |",
                sample.title,
                grouped(sample.measured),
                grouped(total),
                reasons.join("; ")
            );
        }
    }

    fn print_misses(&self) {
        for sample in &self.samples {
            if sample.misses.is_empty() && sample.failures.is_empty() {
                continue;
            }
            println!("\nMisses in \"{}\":\n", sample.title);
            for failure in &sample.failures {
                println!("- FAILED on {}", shortened(failure));
            }
            for (input, misses) in sample.misses.iter().take(LISTED_INPUTS) {
                match misses.len() {
                    1 => println!("- {input}: {}", shortened(&misses[0])),
                    count => println!("- {input}, the first of {}: {}", grouped(count), shortened(&misses[0])),
                }
            }
            if sample.misses.len() > LISTED_INPUTS {
                println!("- and some in {} more inputs", grouped(sample.misses.len() - LISTED_INPUTS));
            }
        }
    }

    fn details(&self) -> String {
        let mut text = String::new();
        for sample in &self.samples {
            writeln!(text, "# {}", sample.title).unwrap();
            for failure in &sample.failures {
                writeln!(text, "failed: {failure}").unwrap();
            }
            for (input, misses) in &sample.misses {
                for miss in misses {
                    writeln!(text, "missed: {input}: {miss}").unwrap();
                }
            }
            for (reason, inputs) in &sample.left_out {
                for input in inputs {
                    writeln!(text, "left out: {input}: {reason}").unwrap();
                }
            }
        }
        text
    }
}

fn shortened(text: &str) -> String {
    let line = text.trim().replace('\n', " ");
    match line.char_indices().nth(LISTED_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// As in `46,091`.
pub fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// An empty sample must not look like a perfect one.
pub fn cell(score: &Score, result: fn(&Score) -> String) -> String {
    if score.total == 0 { NOT_MEASURED.into() } else { result(score) }
}

/// Rounded down, so that `100%` means all.
pub fn percent(score: &Score) -> String {
    if score.misses.is_empty() {
        return "100%".into();
    }
    if score.right() == 0 {
        return "0%".into();
    }
    let hundredths = 10_000 * score.right() / score.total;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

pub fn right_of_total(score: &Score) -> String {
    format!("{} of {}", grouped(score.right()), grouped(score.total))
}

pub fn miss_count(score: &Score) -> String {
    grouped(score.misses.len())
}
