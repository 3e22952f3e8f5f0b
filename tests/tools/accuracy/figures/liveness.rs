//! Live lanes against LiveIntervals, on generated kernels and on the tests of each target.

use serde_json::Value;

use super::split_flags;
use crate::corpus::{Corpus, Test};
use crate::harness::Folder;
use crate::limited;
use crate::measures::{Score, lanes};
use crate::report::{Report, grouped, percent};
use crate::sample::{Omission, Seed, seeds};
use crate::support::kernel;
use crate::targets::Target;

const SEEDS: u64 = 90;
/// In and out of SSA form, and before and after partial defs are made.
const LAST_PASSES: [&str; 5] =
    ["finalize-isel", "phi-node-elimination", "twoaddressinstruction", "register-coalescer", "machine-scheduler"];
/// All are wave64, since llc cannot read back its own MIR for a wave32 branch on `$vcc_lo`.
const PROCESSORS: [&str; 3] = ["gfx803", "gfx900", "gfx90a"];

pub fn measure(corpus: &Corpus, report: &mut Report) {
    let title = "Lane liveness, generated";
    let [generated] = report.measure(title, &seeds(0..SEEDS), score_kernel);
    report.row(title, &generated, "instructions", percent);

    let title = "Lane liveness, AMDGPU `.mir` tests";
    let [amdgpu] = report.measure(title, &corpus.tests(Target::Amdgpu.folder(), ".mir"), score_amdgpu_test);
    report.row(title, &amdgpu, "instructions", percent);

    let mut all_split = Score::default();
    let mut all_whole = Score::default();
    for cpu in Target::CPUS {
        let title = format!("Lane liveness, {} tests", cpu.name());
        let [split, whole] = report.measure(&title, &corpus.tests(cpu.folder(), ""), |test| score_cpu_test(test, cpu));
        cpu_row(report, &title, &split, &whole);
        all_split.add(split);
        all_whole.add(whole);
    }
    cpu_row(report, "Lane liveness, all CPU tests", &all_split, &all_whole);
}

fn cpu_row(report: &mut Report, title: &str, split: &Score, whole: &Score) {
    let mut both = split.clone();
    both.add(whole.clone());
    let cases = format!("registers, {} with parts that live differently", grouped(split.total));
    report.row(title, &both, &cases, percent);
}

fn score_kernel(&Seed(seed): &Seed) -> Result<[Score; 1], Omission> {
    let folder = Folder::new();
    let file = folder.write("a.ll", kernel::module(seed, 3, 20));
    let flags =
        split_flags(&format!("-mtriple=amdgcn-amd-amdhsa -mcpu={}", PROCESSORS[seed as usize % PROCESSORS.len()]));
    let stop = format!("-stop-after={}", LAST_PASSES[seed as usize % LAST_PASSES.len()]);
    let (intervals, stages) = both_answers(&limited::llc(&file, &flags, &[&stop])?.out, &flags)?;
    Ok([lanes::score_instructions(&intervals, &stages)])
}

fn score_amdgpu_test(test: &Test) -> Result<[Score; 1], Omission> {
    let flags = test.target_flags();
    let (intervals, stages) = both_answers(&verified_mir(test, &flags)?, &flags)?;
    Ok([lanes::score_instructions(&intervals, &stages)])
}

fn score_cpu_test(test: &Test, cpu: Target) -> Result<[Score; 2], Omission> {
    let mut flags = test.target_flags();
    flags.push("-enable-subreg-liveness".into());
    let mut mir = verified_mir(test, &flags)?;
    if cpu == Target::Arm {
        mir = lanes::readable_by_llc(&mir);
    }
    let (intervals, stages) = both_answers(&mir, &flags)?;
    let scores = lanes::score_registers(&intervals, &stages, cpu == Target::X86);
    Ok([scores.split, scores.whole])
}

/// A `.mir` test as it is, and a `.ll` test once the coalescer has made partial defs.
fn verified_mir(test: &Test, flags: &[String]) -> Result<String, Omission> {
    let stop = if test.name.ends_with(".mir") { "-run-pass=none" } else { "-stop-after=register-coalescer" };
    Ok(limited::llc(&test.path, flags, &[stop, "-verify-machineinstrs"])?.out)
}

/// What LiveIntervals prints, and mirdbg's records for the same MIR.
fn both_answers(mir: &str, flags: &[String]) -> Result<(String, Vec<Value>), Omission> {
    if has_named_register(mir) {
        return Err(Omission::left_out("LiveIntervals prints its named registers by number"));
    }
    let folder = Folder::new();
    let oracle = limited::llc(&folder.write("input.mir", mir), flags, &["-passes=print<live-intervals>"])?;
    if !oracle.err.contains("\n%") {
        return Err(Omission::left_out("it has no virtual register"));
    }
    // The analysis corrects `dead` and `undef` flags, so mirdbg reads the MIR that the intervals are for.
    let shown = limited::mirdbg(&["show", "--no-llc", &folder.write("analysed.mir", oracle.out)], flags)?;
    Ok((oracle.err, shown.records()))
}

/// As in `%sum:vgpr_32`.
fn has_named_register(mir: &str) -> bool {
    for after_sign in mir.split('%').skip(1) {
        let is_named = after_sign.starts_with(|symbol: char| symbol.is_alphabetic() || symbol == '_');
        let after_name = after_sign.trim_start_matches(|symbol: char| symbol.is_alphanumeric() || symbol == '_');
        if is_named && after_name.starts_with(':') {
            return true;
        }
    }
    false
}
