use fastrand::Rng;

use super::*;
use crate::check::{Checker, RuleSet};
use crate::mir::{Body, Document, Interner};
use crate::model::{Model, Place};

const LOG: &str = include_str!("../../tests/data/spill.log");
const SAMPLE: &str = include_str!("../../samples/spill-above-restore.mir");

fn read(log: &str) -> Recording {
    let mut splitter = Splitter::for_log();
    let mut recorder = Recorder::new(Run::default(), Scope::default());
    for line in log.lines() {
        splitter.line(line, &mut |event| recorder.record(event));
    }
    splitter.loose_ends(&mut |event| recorder.record(event));
    recorder.finish(None)
}

fn dump(banner: &str, code: &str) -> String {
    format!("{banner}\n# Machine code for function f: TracksLiveness\n\n{code}\n\n# End machine code for function f.\n")
}

/// Each stage's label, with `*` if it changed the function.
fn stages(log: &str) -> Vec<String> {
    let marked = |stage: &Stage| format!("{}{}", stage.label(), if stage.changed { "*" } else { "" });
    read(log).run.functions[0].stages.iter().map(marked).collect()
}

#[test]
fn slot_indexes_and_properties_are_no_change() {
    let after = |name: &str, code: &str| dump(&format!("# *** IR Dump After Title ({name}) ***:"), code);
    let log = [
        after("a", "bb.0:\n  X %0"),
        after("b", "0B\tbb.0:\n16B\t  X %0").replace("TracksLiveness", "NoPHIs"),
        after("a", "bb.0:\n  X killed %0"),
    ];
    assert_eq!(stages(&log.concat()), ["a*", "b", "a#2*"]);
}

#[test]
fn before_dumps_give_the_stage_of_the_pass_before() {
    let before = |name: &str, code: &str| {
        dump(&format!("# *** IR Dump Before Title ({name}) ***:"), &format!("bb.0:\n  {code}"))
    };
    assert_eq!(stages(&[before("a", "X"), before("b", "Y"), before("c", "Y")].concat()), ["input*", "a*", "b"]);
}

#[test]
fn a_cut_dump_is_left_out_and_said() {
    let whole = dump("*** IR Dump After Title (a) on f ***", "bb.0:\n  X");
    let log = format!("{whole}noise\n{}", &whole[..whole.find("X").unwrap()]);
    assert_eq!(stages(&log), ["a*"]);
    assert_eq!(read(&log).notices, ["a dump of `f` stops short, and is left out"]);
    assert_eq!(read(&log).stray_lines, ["noise"]);
}

#[test]
fn a_crash_gets_the_stage_of_its_pass() {
    let log = dump("*** IR Dump After Title (a) on f ***", "bb.0:\n  X")
        + "LLVM ERROR: boom\nStack dump:\n2.\tRunning pass 'Next' on function '@f'\n";
    assert_eq!(stages(&log), ["a*", "Next"]);
    let diagnostic = read(&log).run.functions[0].diagnostics[0].clone();
    assert_eq!(diagnostic.stage, 1);
    assert_eq!(diagnostic.message, "boom");
}

#[test]
fn names_are_demangled() {
    let plain = |name: &str| Timeline { name: name.into(), ..Timeline::default() }.display_name();
    assert_eq!(
        ["_Z3addii", "_ZN4core3fmt5write17h0123456789abcdefE", "i", "main"].map(plain),
        ["add(int, int)", "core::fmt::write", "i", "main"]
    );
}

fn mutated(text: &str, rng: &mut Rng) -> String {
    const PIECES: [&str; 20] = [
        "\n",
        "{",
        "}",
        "(",
        "\"",
        ":",
        "::",
        "%",
        "$",
        ".sub31",
        "é",
        "bb.",
        "99999999999",
        ", ",
        " = ",
        "\\\n",
        "|",
        "'",
        "undef ",
        "*** IR Dump After ",
    ];
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..12) {
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(at + rng.usize(..40));
        match rng.u8(..12) {
            0 => text.truncate(at),
            1..5 => text.replace_range(at..end, ""),
            5..7 => {
                let copy = text[at..end].to_owned();
                text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &copy);
            }
            _ => text.insert_str(at, PIECES[rng.usize(..PIECES.len())]),
        }
    }
    text
}

/// Everything that can be asked of a timeline.
fn examine(timeline: &Timeline, rng: &mut Rng) {
    let model = Model::default();
    Checker::new(RuleSet::default()).review(&model, timeline, timeline.stages.len_idx(), None);
    for stage in timeline.changed_stages() {
        let body = &timeline.stages[stage].body;
        if body.lines.is_empty() {
            continue;
        }
        let place = Place { stage, line: rng.usize(..body.lines.len()).into() };
        model.digest(timeline, stage);
        model.history(timeline, place);
        model.follow(timeline, place, rng.usize(..timeline.stages.len()).into());
        let Some(analysed) = model.analysed(&timeline.stages[stage]) else { continue };
        if let Some(at) = analysed.function.instr_on_line(place.line) {
            for operand in analysed.function.instr(at).regs() {
                let Some(part) = analysed.function.strip_part(operand) else { continue };
                analysed.cells(at, part);
                model.trail(timeline, place, part);
            }
        }
        for line in &body.lines[body.code_start()..] {
            crate::view::folded(line, analysed.function.target);
        }
    }
}

/// Whether `body` is all that stands between the first and the last line of some dump.
fn is_whole_dump(log_lines: &[&str], body: &Body) -> bool {
    log_lines.windows(body.lines.len() + 2).any(|window| {
        let [first, inner @ .., last] = window else { return false };
        first.starts_with("# Machine")
            && last.starts_with("# End")
            && inner.iter().copied().eq(body.lines.iter().map(|line| line.text()))
    })
}

#[test]
fn a_mutated_log_loses_no_line_of_a_whole_dump() {
    const SEEDS: u64 = 400;
    let mut bodies_checked = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let log = mutated(LOG, &mut rng);
        let lines: Vec<&str> = log.lines().map(splitter::without_slot_index).filter(|line| !line.is_empty()).collect();
        for timeline in &read(&log).run.functions {
            examine(timeline, &mut rng);
            for stage in timeline.stages.iter().filter(|stage| !stage.body.lines.is_empty()) {
                assert!(is_whole_dump(&lines, &stage.body), "seed {seed}");
                bodies_checked += 1;
            }
        }
    }
    assert!(bodies_checked > 5 * SEEDS, "only {bodies_checked} dumps were read");
}

/// Whether these lines, which stand between two that were kept, hold an instruction and do not end the body.
fn holds_lost_code(skipped: &[&str]) -> bool {
    let is_code = |line: &&str| {
        line.starts_with("    ") && line.trim_start().starts_with(|c: char| c.is_ascii_uppercase() || c == '%')
    };
    skipped.iter().any(is_code) && skipped.iter().all(|line| line.starts_with(' '))
}

#[test]
fn a_mutated_file_keeps_each_line_of_its_bodies() {
    const SEEDS: u64 = 3000;
    let mut lines_checked = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let text = mutated(SAMPLE, &mut rng);
        let lines: Vec<&str> = text.lines().collect();
        for function in Document::parse(&text, &mut Interner::default()).functions {
            assert_eq!(function.body.lines.len(), function.line_numbers.len(), "seed {seed}");
            for (line, number) in function.body.lines.iter().zip(&function.line_numbers) {
                assert!(lines[number - 1].contains(line.text()), "seed {seed}");
                lines_checked += 1;
            }
            for pair in function.line_numbers.windows(2).filter(|pair| pair[0] != pair[1]) {
                assert!(!holds_lost_code(&lines[pair[0]..pair[1] - 1]), "seed {seed}");
            }
            let mut timeline = Timeline::default();
            timeline.push(Pass::input(), Form::Mir, function.body);
            examine(&timeline, &mut rng);
        }
    }
    assert!(lines_checked > 5 * SEEDS, "only {lines_checked} lines were read");
}
