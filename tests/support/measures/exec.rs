//! The exec marks of every stage, on generated kernels whose nesting is known.

use super::Score;
use crate::harness::*;
use crate::support::kernel;

/// These take turns with the seeds.
const FLAGS: [&[&str]; 6] = [
    &["-mcpu=gfx900"],
    &["-mcpu=gfx1030", "-global-isel"],
    &["-mcpu=gfx1100"],
    &["-mcpu=gfx900", "-global-isel"],
    &["-mcpu=gfx1030"],
    &["-mcpu=gfx1100", "-global-isel"],
];

/// A mark that says less than is known, such as `unknown`, is a miss too.
pub fn score(seed: u64) -> Score {
    let (module, depths) = kernel::marked_module(seed, 3, 14);
    let flags = FLAGS[seed as usize % FLAGS.len()];
    let folder = Folder::new();
    let file = folder.write("a.ll", module);
    let stages = mirdbg(&[&["show", "--json", &file, "--"], flags].concat()).ends(0).records();

    let mut score = Score::default();
    for stage in stages.iter().filter(|stage| stage["form"] == "mir") {
        let instructions = instructions(stage);
        // Until instructions are selected, GlobalISel's branches are intrinsics, and there is no exec to speak of.
        if instructions.iter().any(|instruction| text_field(instruction, "opcode").starts_with("G_")) {
            continue;
        }
        for instruction in instructions {
            let Some(mark) = mark_number(text_field(instruction, "text")) else { continue };
            let depth = depths[mark];
            let kind = if depth == 0 { "entry" } else { "partial" };
            let exec = &instruction["exec"];
            score.record(exec["kind"] == kind && exec["depth"] == depth, || {
                format!("mark {mark} is at depth {depth}, but after {} with {flags:?} it has {exec}", stage["pass"])
            });
        }
    }
    assert!(score.total >= depths.len(), "mirdbg shows only {} of the {} marks", score.total, depths.len());
    score
}

/// Reads `INLINEASM &"; mark 7" …`.
fn mark_number(text: &str) -> Option<usize> {
    let (_, rest) = text.split_once("; mark ")?;
    rest.split('"').next()?.parse().ok()
}
