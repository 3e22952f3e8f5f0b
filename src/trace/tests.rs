use fastrand::Rng;

use super::*;
use crate::check::{Checker, RuleSet};
use crate::mir::{Document, Interner};
use crate::model::{Model, Place};

const LOG: &str = include_str!("../../tests/data/spill.log");
const SAMPLE: &str = include_str!("../../samples/spill-above-restore.mir");

fn read(log: &str) -> (Run, Vec<String>) {
    let (mut run, mut splitter) = (Run::default(), Splitter::new(false));
    let mut recorder = Recorder::new(&run, Scope::default());
    let mut emit = |event| recorder.record(&mut run, event);
    log.lines().for_each(|line| splitter.line(line, &mut emit));
    splitter.loose_ends(&mut emit);
    recorder.finish(&mut run);
    (run, recorder.notices)
}

fn dump(banner: &str, code: &str) -> String {
    format!("{banner}\n# Machine code for function f: TracksLiveness\n\n{code}\n\n# End machine code for function f.\n")
}

/// Each stage's label, with `*` if it changed the function.
fn stages(log: &str) -> Vec<String> {
    read(log).0.functions[0]
        .stages
        .iter()
        .map(|stage| format!("{}{}", stage.label(), if stage.changed { "*" } else { "" }))
        .collect()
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
    let (run, notices) = read(&format!("{whole}noise\n{}", &whole[..whole.find("X").unwrap()]));
    assert_eq!((run.functions[0].stages.len(), notices.len()), (1, 1));
}

#[test]
fn a_crash_gets_the_stage_of_its_pass() {
    let log = dump("*** IR Dump After Title (a) on f ***", "bb.0:\n  X")
        + "LLVM ERROR: boom\nStack dump:\n2.\tRunning pass 'Next' on function '@f'\n";
    let diagnostic = read(&log).0.functions[0].diagnostics[0].clone();
    assert_eq!(
        (stages(&log), diagnostic.stage, diagnostic.message.as_str()),
        (vec!["a*".into(), "Next".into()], 1, "boom")
    );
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
    Checker::default().review(&model, timeline, RuleSet::default(), timeline.stages.len());
    for stage in timeline.changed_stages().filter(|&stage| !timeline.stages[stage].body.lines.is_empty()) {
        let place = Place { stage, line: rng.usize(..timeline.stages[stage].body.lines.len()) };
        model.digest(timeline, stage);
        model.history(timeline, place);
        model.follow(timeline, place, rng.usize(..timeline.stages.len()));
        let Some(analysed) = model.analysed(&timeline.stages[stage]) else { continue };
        for (at, range) in analysed
            .function
            .instr_on_line(place.line)
            .iter()
            .flat_map(|&at| analysed.function.instr(at).regs().map(move |reg| (at, reg)))
        {
            analysed
                .function
                .strip_range(range)
                .into_iter()
                .for_each(|range| _ = (analysed.cells(at, range), model.trail(timeline, place, range)));
        }
        let lines = &timeline.stages[stage].body.lines[timeline.stages[stage].body.code_start()..];
        lines.iter().for_each(|line| _ = crate::view::fold(line, true, &[]));
    }
}

#[test]
fn a_mutated_log_loses_no_line_of_a_whole_dump() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let log = mutated(LOG, &mut rng);
        let (run, _) = read(&log);
        run.functions.iter().for_each(|timeline| examine(timeline, &mut rng));
        for body in run
            .functions
            .iter()
            .flat_map(|timeline| &timeline.stages)
            .map(|stage| &stage.body)
            .filter(|body| !body.lines.is_empty())
        {
            let lines: Vec<&str> =
                log.lines().map(splitter::without_slot_index).filter(|line| !line.is_empty()).collect();
            let is_whole = |window: &[&str]| {
                window[0].starts_with("# Machine")
                    && window[1..].iter().copied().take(body.lines.len()).eq(body.lines.iter().map(|line| line.text()))
                    && window[window.len() - 1].starts_with("# End")
            };
            assert!(lines.windows(body.lines.len() + 2).any(is_whole), "seed {seed}");
        }
    }
}

#[test]
fn a_mutated_file_keeps_each_line_of_its_bodies() {
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let text = mutated(SAMPLE, &mut rng);
        for function in Document::parse(&text, &mut Interner::default()).functions {
            let lines: Vec<&str> = text.lines().collect();
            assert!(
                function
                    .body
                    .lines
                    .iter()
                    .zip(&function.line_numbers)
                    .all(|(line, number)| lines[number - 1].contains(line.text())),
                "seed {seed}"
            );
            for pair in function.line_numbers.windows(2) {
                let is_code = |line: &&str| {
                    line.starts_with("    ")
                        && line.trim_start().starts_with(|c: char| c.is_ascii_uppercase() || c == '%')
                };
                assert!(
                    !lines[pair[0]..pair[1] - 1].iter().any(is_code)
                        || lines[pair[0]..pair[1] - 1].iter().any(|line| !line.starts_with(' ')),
                    "seed {seed}"
                );
            }
            let mut timeline = Timeline::default();
            timeline.push(Pass::input(), Form::Mir, function.body);
            examine(&timeline, &mut rng);
        }
    }
}
