//! `make bench [FILE=…]`: the release binary against llc, measured in the same run. `docs/performance.md` explains.

#[expect(dead_code, reason = "only the tests resize the terminal")]
#[path = "../support/mod.rs"]
mod support;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::pty::Pty;
use support::{LLC, MIRDBG, environment, kernel};

const SIZE: (u16, u16) = (200, 50);
/// About 34,000 instructions at the most, and 90 MB of dumps.
const LARGE: usize = 4400;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

fn median(runs: usize, measure: impl FnMut() -> f64) -> f64 {
    percentile(std::iter::repeat_with(measure).take(runs).collect(), 50)
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

/// A process's own peak, without its children. 0 where the system does not tell.
fn peak_megabytes(id: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok()).unwrap_or(0.0)
        / 1024.0
}

/// Runs to the end, with standard error going to `log`.
fn cost(program: &str, args: &[&str], log: &Path) -> Cost {
    let mut command = Command::new(program);
    command.args(args).envs(environment()).stdout(Stdio::null()).stderr(File::create(log).unwrap());
    let (started, mut child) = (Instant::now(), command.spawn().unwrap());
    let id = child.id();
    let sampler = std::thread::spawn(move || {
        let samples = std::iter::repeat_with(|| {
            std::thread::sleep(Duration::from_millis(10));
            peak_megabytes(id)
        });
        samples.take_while(|&megabytes| megabytes > 0.0).fold(0.0, f64::max)
    });
    assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{program} {args:?} failed");
    Cost { seconds: started.elapsed().as_secs_f64(), megabytes: sampler.join().unwrap() }
}

fn row(measure: &str, value: String, against: String, ratio: f64, target: f64) {
    let verdict = if ratio <= target { "met" } else { "MISSED" };
    println!("| {measure} | {value} | {against} | {ratio:.3} | {target} | {verdict} |");
}

fn timed(measure: &str, seconds: f64, (name, reference): (&str, f64), target: f64) {
    let time =
        |seconds: f64| if seconds < 1.0 { format!("{:.1} ms", 1000.0 * seconds) } else { format!("{seconds:.2} s") };
    row(measure, time(seconds), format!("{name}, {}", time(reference)), seconds / reference, target);
}

struct Bench {
    folder: tempfile::TempDir,
}

impl Bench {
    fn write(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_string_lossy().into()
    }

    fn seconds(&self, runs: usize, program: &str, args: &[&str]) -> f64 {
        median(runs, || self.cost(program, args).seconds)
    }

    fn cost(&self, program: &str, args: &[&str]) -> Cost {
        cost(program, args, &self.folder.path().join("messages"))
    }

    /// llc's arguments for a file, as mirdbg takes them from its first RUN line.
    fn llc_args(&self, file: &str) -> Vec<String> {
        let text = std::fs::read_to_string(file).unwrap();
        let line = text
            .lines()
            .find_map(|line| line.split_once("RUN: llc"))
            .map_or("", |(_, line)| line.split('|').next().unwrap());
        let flags = line.split_whitespace().filter(|word| word.starts_with('-') && !matches!(*word, "-o" | "-"));
        flags.chain([file, "-o=/dev/null"]).map(String::from).collect()
    }

    fn llc_seconds(&self, runs: usize, file: &str, extra: &[&str]) -> f64 {
        self.seconds(
            runs,
            &LLC.path,
            &self.llc_args(file).iter().map(String::as_str).chain(extra.iter().copied()).collect::<Vec<_>>(),
        )
    }

    fn module(&self, file: &str) {
        let first_frame = median(15, || {
            let started = Instant::now();
            let mut pty = Pty::open(SIZE, &[file]);
            pty.until("code", |screen| screen.contains("define ") || screen.contains("bb.0"));
            started.elapsed().as_secs_f64()
        });
        timed(
            "Start to first frame",
            first_frame,
            ("`llc --version`", self.seconds(15, &LLC.path, &["--version"])),
            1.5,
        );
        // In turns, so that a busy spell of the machine slows all three.
        let own = |command: &str| self.cost(MIRDBG, &[command, file]).seconds;
        let turns: Vec<[f64; 3]> =
            (0..7).map(|_| [self.llc_seconds(1, file, &["-print-changed"]), own("passes"), own("check")]).collect();
        let [dumping, passes, check] = [0, 1, 2].map(|at| percentile(turns.iter().map(|turn| turn[at]).collect(), 50));
        timed("`passes`", passes, ("`llc -print-changed`", dumping), 1.2);
        timed("`check`", check, ("`llc -print-changed`", dumping), 1.5);

        let records = Command::new(MIRDBG)
            .args(["passes", "--json", "-p", "last", file])
            .envs(environment())
            .output()
            .unwrap()
            .stdout;
        let last: serde_json::Value =
            serde_json::from_str(String::from_utf8_lossy(&records).lines().last().unwrap()).unwrap();
        let text = std::fs::read_to_string(file).unwrap();
        let copy = self.write(&format!("saved.{}", file.rsplit('.').next().unwrap()), &text);
        let args = [&copy, "-f", last["function"].as_str().unwrap(), "-p", "last"];
        let pass = last["pass"].as_str().unwrap();
        let shows_all = |screen: &str| screen.lines().any(|line| line.contains(&format!("▸ {pass} ")));
        let allowance = ("1.5 × plain llc + 50 ms", 1.5 * self.llc_seconds(7, file, &[]) + 0.05);
        let opening = median(7, || {
            let started = Instant::now();
            let mut pty = Pty::open(SIZE, &args);
            pty.until("the last pass", shows_all);
            started.elapsed().as_secs_f64()
        });
        timed("Start to all passes of the last function", opening, allowance, 1.0);
        let mut pty = Pty::open(SIZE, &args);
        let saving = median(7, || {
            pty.settle();
            let started = Instant::now();
            std::fs::write(&copy, &text).unwrap();
            pty.sees("reloading").until("the new run", |screen| !screen.contains("reloading"));
            started.elapsed().as_secs_f64()
        });
        timed("Save to the same", saving, allowance, 1.0);
        let before = pty.settle().raw.len();
        while pty.read(Duration::from_secs(2)) {}
        row(
            "Idle for 2 s",
            format!("{} bytes drawn", pty.raw.len() - before),
            "nothing".into(),
            (pty.raw.len() - before) as f64,
            0.0,
        );
    }

    /// The 99th percentile of the time from a key to its frame.
    fn scrolling(&self, pty: &mut Pty) -> f64 {
        let key_to_frame = |key: &str| {
            let started = Instant::now();
            pty.press(key).read(Duration::from_secs(5));
            let seconds = started.elapsed().as_secs_f64();
            while pty.read(Duration::from_millis(4)) {}
            seconds
        };
        percentile(["j", "k"].iter().flat_map(|key| [*key; 80]).cycle().take(960).map(key_to_frame).collect(), 99)
    }

    fn large(&self) {
        let [large, tenth] = [LARGE, LARGE / 10]
            .map(|statements| self.write(&format!("k{statements}.ll"), &kernel::module(7, 1, statements)));
        let dumping = ("llc's dumping", self.llc_seconds(1, &large, &["-print-changed"]));
        let log = self.folder.path().join("large.log").to_string_lossy().into_owned();
        std::fs::rename(self.folder.path().join("messages"), &log).unwrap();
        timed(
            &format!("Large: `check` on its log of {} MB", std::fs::metadata(&log).unwrap().len() >> 20),
            self.seconds(3, MIRDBG, &["check", &log]),
            dumping,
            1.0,
        );

        let mut pty = Pty::open(SIZE, &[&log, "-p", "amdgpu-isel"]);
        pty.until("the end of the log", |screen| screen.contains("checking") || screen.contains("watching"));
        let title =
            |screen: &str| screen.lines().nth(1).unwrap_or_default().rsplit('╭').next().unwrap_or_default().to_owned();
        let mut step = |keys: &str| {
            let (before, started) = (title(&pty.text()), Instant::now());
            pty.press(keys).until("the next pass", |screen| title(screen) != before);
            started.elapsed().as_secs_f64()
        };
        timed("Large: step to a pass not yet seen", median(25, || step("l")), dumping, 0.015);
        let scrolling =
            self.scrolling(pty.press("pmachine-scheduler\r").settle().press(&"\x1b[6~".repeat(200)).settle());
        let small = self.scrolling(
            Pty::open(SIZE, &[&self.write("small.ll", &kernel::module(7, 1, 14)), "-p", "machine-scheduler"]).settle(),
        );
        timed("Large: key to frame, 99th percentile", scrolling, ("100 lines", small), 2.0);

        let [whole, part] = [&large, &tenth].map(|file| self.cost(MIRDBG, &["check", file]));
        let peak = peak_megabytes(pty.child.process_id().unwrap()).max(whole.megabytes);
        row("Large: peak memory, UI or `check`", format!("{peak:.0} MB"), "200 MB".into(), peak / 200.0, 1.0);
        let own = [&large, &tenth].map(|file| {
            self.llc_seconds(1, file, &["-print-changed"]);
            std::fs::rename(self.folder.path().join("messages"), format!("{file}.log")).unwrap();
            self.seconds(3, MIRDBG, &["check", &format!("{file}.log")])
        });
        timed("Large: time of `check` on its log", own[0], ("a tenth of it", own[1]), 12.0);
        row(
            "Large: memory of `check`",
            format!("{:.0} MB", whole.megabytes),
            format!("a tenth of it, {:.0} MB", part.megabytes),
            whole.megabytes / part.megabytes,
            12.0,
        );
        self.extremes(&log);
    }

    fn extremes(&self, log: &str) {
        println!("\n| `check` on | Time | `llc -print-changed` | Memory |\n|---|--:|--:|--:|");
        for (name, text) in [
            ("2,000 functions", kernel::module(1, 2000, 3)),
            ("one block of 20,000 instructions", kernel::straight_line(1, 10_000)),
        ] {
            let file = self.write("extreme.ll", &text);
            let own = self.cost(MIRDBG, &["check", &file]);
            println!(
                "| {name} | {:.1} s | {:.1} s | {:.0} MB |",
                own.seconds,
                self.llc_seconds(1, &file, &["-print-changed"]),
                own.megabytes
            );
        }
        let (bytes, huge) = (std::fs::read(log).unwrap(), self.write("huge.log", ""));
        let mut file = File::create(&huge).unwrap();
        (0..(1usize << 30).div_ceil(bytes.len())).for_each(|_| file.write_all(&bytes).unwrap());
        let own = self.cost(MIRDBG, &["check", &huge]);
        println!("| the large log, repeated to 1 GB | {:.1} s | | {:.0} MB |", own.seconds, own.megabytes);
    }
}

fn main() {
    let bench = Bench { folder: tempfile::tempdir().unwrap() };
    let file = std::env::args()
        .skip(1)
        .find(|arg| !arg.starts_with("--"))
        .map(|file| std::path::absolute(file).unwrap().to_string_lossy().into_owned());
    println!("llc {}\n\n| Measure | Median | Against | Ratio | Target | |\n|---|--:|---|--:|--:|---|", LLC.major);
    bench.module(&file.clone().unwrap_or_else(|| bench.write("module.ll", &kernel::module(1, 76, 4))));
    if file.is_none() {
        bench.large();
    }
}
