//! The benchmark's instruments: timing a program, and printing a row of the table.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{LLC, MIRDBG, environment};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

/// What a time is set against.
#[derive(Clone, Copy)]
pub struct Reference {
    pub name: &'static str,
    pub seconds: f64,
}

pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

pub fn median(runs: usize, mut measure: impl FnMut() -> f64) -> f64 {
    percentile((0..runs).map(|_| measure()).collect(), 50)
}

/// A process's own peak, without its children. `None` once it has ended, and where the system does not tell.
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, after_name) = status.split_once("VmHWM:")?;
    let kilobytes: f64 = after_name.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

fn last_peak_megabytes(process: u32) -> f64 {
    let mut peak: f64 = 0.0;
    loop {
        std::thread::sleep(Duration::from_millis(10));
        match peak_megabytes(process) {
            Some(megabytes) => peak = peak.max(megabytes),
            None => return peak,
        }
    }
}

/// `target` is the highest `ratio` that meets it.
pub fn print_row(measure: &str, value: &str, against: &str, ratio: f64, target: f64) {
    let verdict = if ratio <= target { "met" } else { "missed" };
    println!("| {measure} | {value} | {against} | {ratio:.3} | {target} | {verdict} |");
}

pub fn print_time(measure: &str, seconds: f64, reference: Reference, target: f64) {
    let against = format!("{}, {}", reference.name, format_time(reference.seconds));
    print_row(measure, &format_time(seconds), &against, seconds / reference.seconds, target);
}

fn format_time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", 1000.0 * seconds) } else { format!("{seconds:.2} s") }
}

/// Runs programs on files in a temporary folder.
pub struct Bench {
    folder: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_string_lossy().into()
    }

    /// Standard error of the last run.
    fn messages(&self) -> PathBuf {
        self.folder.path().join("messages")
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Cost {
        let mut command = Command::new(program);
        command.args(args).envs(environment()).stdout(Stdio::null()).stderr(File::create(self.messages()).unwrap());
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        let process = child.id();
        let sampler = std::thread::spawn(move || last_peak_megabytes(process));
        assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{program} {args:?} failed");
        Cost { seconds: started.elapsed().as_secs_f64(), megabytes: sampler.join().unwrap() }
    }

    pub fn mirdbg(&self, command: &str, file: &str) -> Cost {
        self.run(MIRDBG, &[command, file])
    }

    /// Runs llc with the flags of the file's first RUN line, as mirdbg would.
    pub fn llc(&self, file: &str, extra_flags: &[&str]) -> Cost {
        let text = std::fs::read_to_string(file).unwrap();
        let mut args = run_line_flags(&text);
        args.extend([file, "-o=/dev/null"]);
        args.extend(extra_flags);
        self.run(&LLC.path, &args)
    }

    /// Saves what `llc -print-changed` prints. Gives the path of the log, and the seconds that llc took.
    pub fn record_log(&self, file: &str) -> (String, f64) {
        let seconds = self.llc(file, &["-print-changed"]).seconds;
        let log = Path::new(file).with_extension("log");
        std::fs::rename(self.messages(), &log).unwrap();
        (log.to_string_lossy().into(), seconds)
    }
}

fn run_line_flags(text: &str) -> Vec<&str> {
    let Some((_, command)) = text.lines().find_map(|line| line.split_once("RUN: llc")) else { return Vec::new() };
    let before_pipe = command.split('|').next().unwrap();
    before_pipe.split_whitespace().filter(|word| word.starts_with('-') && !matches!(*word, "-o" | "-")).collect()
}
