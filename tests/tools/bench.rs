//! `make bench [FILE=…]`: the release binary against llc, measured in the same run. `docs/performance.md` explains.

mod measure;
#[expect(dead_code, reason = "some of it serves only the tests")]
#[path = "../support/mod.rs"]
mod support;

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use measure::{Bench, Reference, median, peak_megabytes, percentile, print_row, print_time};
use support::pty::Pty;
use support::{LLC, MIRDBG, environment, kernel};

const SCREEN_SIZE: (u16, u16) = (200, 50);
/// About 34,000 instructions at the most, and 90 MB of dumps.
const LARGE_STATEMENTS: usize = 4400;
/// About 200 instructions.
const SMALL_STATEMENTS: usize = 26;
/// For `passes`, against `llc -print-changed`. Several llcs gain only where printing takes most of the time.
const PASSES_TARGET: f64 = 1.2;
const SHARED_PASSES_TARGET: f64 = 0.8;
const PAGE_DOWN: &str = "\x1b[6~";

fn main() {
    let bench = Bench::new();
    // `cargo bench` adds a flag of its own.
    let own_file = std::env::args().skip(1).find(|arg| !arg.starts_with("--"));
    println!("llc {}\n\n| Measure | Median | Against | Ratio | Target | |\n|---|--:|---|--:|--:|---|", LLC.major);
    if let Some(file) = own_file {
        measure_module(&bench, &std::path::absolute(file).unwrap().to_string_lossy(), PASSES_TARGET);
    } else {
        println!("| **76 small functions** |");
        measure_module(&bench, &bench.write("small-module.ll", &kernel::module(1, 76, 4)), PASSES_TARGET);
        println!("| **200 larger functions** |");
        measure_module(&bench, &bench.write("large-module.ll", &kernel::module(3, 200, 12)), SHARED_PASSES_TARGET);
        println!("| **One function** |");
        measure_verdicts(&bench);
        measure_large_function(&bench);
    }
}

fn measure_module(bench: &Bench, file: &str, passes_target: f64) {
    let first_frame =
        median(15, || seconds_to_open(&[file], |screen| screen.contains("define ") || screen.contains("bb.0")));
    let version = median(15, || bench.run(&LLC.path, &["--version"]).seconds);
    print_time("Start to first frame", first_frame, Reference { name: "`llc --version`", seconds: version }, 1.5);
    measure_subcommands(bench, file, passes_target);
    measure_watching(bench, file);
}

fn seconds_to_open(args: &[&str], is_ready: impl Fn(&str) -> bool) -> f64 {
    let started = Instant::now();
    let mut pty = Pty::open(SCREEN_SIZE, args);
    pty.until("what it opens on", is_ready);
    started.elapsed().as_secs_f64()
}

fn measure_subcommands(bench: &Bench, file: &str, passes_target: f64) {
    let mut dumping = Vec::new();
    let mut passes = Vec::new();
    let mut check = Vec::new();
    let mut quick_check = Vec::new();
    // In turns, so that a busy spell of the machine slows them all.
    for _ in 0..5 {
        dumping.push(bench.llc(file, &["-print-changed"]).seconds);
        passes.push(bench.mirdbg("passes", file).seconds);
        check.push(bench.mirdbg("check", file).seconds);
        quick_check.push(bench.run(MIRDBG, &["check", "--no-rule", "changed-behaviour,llc-verifier", file]).seconds);
    }
    let dumping = Reference { name: "`llc -print-changed`", seconds: percentile(dumping, 50) };
    print_time("`passes`", percentile(passes, 50), dumping, passes_target);
    print_time("`check`", percentile(check, 50), dumping, 2.0);
    print_time("`check` without the simulator and the verifier", percentile(quick_check, 50), dumping, 1.0);
}

/// The record of the last pass of the last function.
fn last_stage(file: &str) -> serde_json::Value {
    let output =
        Command::new(MIRDBG).args(["passes", "--json", "-p", "last", file]).envs(environment()).output().unwrap();
    serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last().unwrap()).unwrap()
}

/// Opens the UI on a copy of the file, saves that, and leaves it alone.
fn measure_watching(bench: &Bench, file: &str) {
    let last_stage = last_stage(file);
    let text = std::fs::read_to_string(file).unwrap();
    let extension = file.rsplit('.').next().unwrap();
    let copy = bench.write(&format!("saved.{extension}"), &text);
    let args = [&copy, "-f", last_stage["function"].as_str().unwrap(), "-p", "last"];
    let plain_llc = median(7, || bench.llc(file, &[]).seconds);
    let allowance = Reference { name: "1.5 × plain llc + 50 ms", seconds: 1.5 * plain_llc + 0.05 };

    let selected_pass = format!("▸ {} ", last_stage["pass"].as_str().unwrap());
    let opening = median(7, || seconds_to_open(&args, |screen| screen.contains(&selected_pass)));
    print_time("Start to all passes of the last function", opening, allowance, 1.0);

    let mut pty = Pty::open(SCREEN_SIZE, &args);
    let saving = median(7, || {
        pty.settle();
        let started = Instant::now();
        std::fs::write(&copy, &text).unwrap();
        pty.sees("reloading").until("the new run", |screen| !screen.contains("reloading"));
        started.elapsed().as_secs_f64()
    });
    print_time("Save to the same", saving, allowance, 1.0);

    let bytes_before = pty.settle().raw.len();
    while pty.read(Duration::from_secs(2)) {}
    let drawn = pty.raw.len() - bytes_before;
    print_row("Idle for 2 s", &format!("{drawn} bytes drawn"), "nothing", drawn as f64, 0.0);
}

/// From the passes of a saved function to the end of all that checks them.
fn measure_verdicts(bench: &Bench) {
    let text = kernel::module(7, 1, SMALL_STATEMENTS);
    let file = bench.write("viewed.ll", &text);
    let plain_llc = median(7, || bench.llc(&file, &[]).seconds);
    let mut pty = Pty::open(SCREEN_SIZE, &[&file, "-p", "last"]);
    let mut saves = 0;
    let seconds = median(7, || {
        pty.settle();
        // Every stage differs from those before, so that no result is found in a cache.
        saves += 1;
        std::fs::write(&file, text.replace("; give", &format!("; give {saves}"))).unwrap();
        pty.sees("reloading").until("the new run", |screen| !screen.contains("reloading"));
        let started = Instant::now();
        pty.until("the verdicts", |screen| screen.contains("watching") && screen.contains('≡'));
        started.elapsed().as_secs_f64()
    });
    let allowance = Reference { name: "plain llc + 200 ms", seconds: plain_llc + 0.2 };
    print_time("From there to the verdicts, for 200 instructions", seconds, allowance, 1.0);
}

fn measure_large_function(bench: &Bench) {
    let large = bench.write("large.ll", &kernel::module(7, 1, LARGE_STATEMENTS));
    let tenth = bench.write("tenth.ll", &kernel::module(7, 1, LARGE_STATEMENTS / 10));
    let (large_log, seconds) = bench.record_log(&large);
    let dumping = Reference { name: "llc's dumping", seconds };
    let seconds_to_check = |log: &str| median(3, || bench.mirdbg("check", log).seconds);
    let megabytes = std::fs::metadata(&large_log).unwrap().len() >> 20;
    print_time(&format!("Large: `check` on its log of {megabytes} MB"), seconds_to_check(&large_log), dumping, 1.0);

    let ui_megabytes = measure_large_ui(bench, &large_log, dumping);
    let large_megabytes = bench.mirdbg("check", &large).megabytes;
    let tenth_megabytes = bench.mirdbg("check", &tenth).megabytes;
    let peak = ui_megabytes.max(large_megabytes);
    print_row("Large: peak memory, UI or `check`", &format!("{peak:.0} MB"), "300 MB", peak / 300.0, 1.0);

    // Measured again, right beside what it is set against.
    let (tenth_log, _) = bench.record_log(&tenth);
    let large_seconds = seconds_to_check(&large_log);
    let of_a_tenth = Reference { name: "a tenth of it", seconds: seconds_to_check(&tenth_log) };
    print_time("Large: time of `check` on its log", large_seconds, of_a_tenth, 12.0);
    print_row(
        "Large: memory of `check`",
        &format!("{large_megabytes:.0} MB"),
        &format!("a tenth of it, {tenth_megabytes:.0} MB"),
        large_megabytes / tenth_megabytes,
        12.0,
    );
    measure_extremes(bench, &large_log);
}

/// Steps and scrolls. Gives the peak memory of the UI, in megabytes.
fn measure_large_ui(bench: &Bench, log: &str, dumping: Reference) -> f64 {
    let mut pty = Pty::open(SCREEN_SIZE, &[log, "-p", "amdgpu-isel"]);
    pty.until("the end of the log", |screen| screen.contains("checking") || screen.contains("watching"));
    let stepping = median(25, || seconds_to_step(&mut pty));
    print_time("Large: step to a pass not yet seen", stepping, dumping, 0.015);

    pty.press("pmachine-scheduler\r").settle().press(&PAGE_DOWN.repeat(200)).settle();
    let scrolling = slowest_scrolling(&mut pty);
    let small = bench.write("small.ll", &kernel::module(7, 1, 14));
    let seconds = slowest_scrolling(Pty::open(SCREEN_SIZE, &[&small, "-p", "machine-scheduler"]).settle());
    print_time("Large: key to frame, 99th percentile", scrolling, Reference { name: "100 lines", seconds }, 2.0);
    peak_megabytes(pty.child.process_id().unwrap()).unwrap_or(0.0)
}

fn seconds_to_step(pty: &mut Pty) -> f64 {
    let old_title = right_pane_title(&pty.text()).to_owned();
    let started = Instant::now();
    pty.press("l").until("the next pass", |screen| right_pane_title(screen) != old_title);
    started.elapsed().as_secs_f64()
}

fn right_pane_title(screen: &str) -> &str {
    let top_borders = screen.lines().nth(1).unwrap_or_default();
    top_borders.rsplit('╭').next().unwrap_or_default()
}

/// The 99th percentile of the time from a key to its frame.
fn slowest_scrolling(pty: &mut Pty) -> f64 {
    let mut times = Vec::new();
    for key in ["j", "k"].repeat(6) {
        for _ in 0..80 {
            let started = Instant::now();
            pty.press(key).read(Duration::from_secs(5));
            times.push(started.elapsed().as_secs_f64());
            // The rest of the frame must not pass for the next one.
            while pty.read(Duration::from_millis(4)) {}
        }
    }
    percentile(times, 99)
}

fn measure_extremes(bench: &Bench, large_log: &str) {
    const GIGABYTE: usize = 1 << 30;
    println!("\n| `check` on | Time | `llc -print-changed` | Memory |\n|---|--:|--:|--:|");
    for (name, text) in [
        ("2,000 functions", kernel::module(1, 2000, 3)),
        ("one block of 20,000 instructions", kernel::straight_line(1, 10_000)),
    ] {
        let file = bench.write("extreme.ll", &text);
        let check = bench.mirdbg("check", &file);
        let dumping = bench.llc(&file, &["-print-changed"]);
        println!("| {name} | {:.1} s | {:.1} s | {:.0} MB |", check.seconds, dumping.seconds, check.megabytes);
    }

    let bytes = std::fs::read(large_log).unwrap();
    let huge_log = bench.write("huge.log", "");
    let mut file = File::create(&huge_log).unwrap();
    for _ in 0..GIGABYTE.div_ceil(bytes.len()) {
        file.write_all(&bytes).unwrap();
    }
    let check = bench.mirdbg("check", &huge_log);
    println!("| the large log, repeated to 1 GB | {:.1} s | | {:.0} MB |", check.seconds, check.megabytes);
}
