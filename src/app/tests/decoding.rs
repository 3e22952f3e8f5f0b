//! Each decoded operand must stand in the line of assembly that llc prints for its instruction.

use crate::app::testing::load_to_end;
use crate::llc::Args;
use crate::llc::testing::real_llc;
use crate::model::Model;
use crate::plan::{Input, Request};
use crate::target::{Decoded, Showing};

/// The assembler writes a float as its bits, unless it is one of the few that have a code of their own.
fn spellings(word: &str) -> Vec<String> {
    let mut spellings = vec![word.to_owned(), word.replace('#', "")];
    if let Ok(float) = word.parse::<f64>()
        && word.contains('.')
    {
        spellings.push(format!("{:#x}", (float as f32).to_bits()));
        spellings.push(format!("{:#x}", float.to_bits() >> 32));
    }
    spellings
}

fn is_in(decoded: &Decoded, assembly: &str) -> bool {
    match decoded.showing {
        Showing::Around(before, after) => assembly.contains(before) && assembly.contains(after),
        // ARM's "always" is the condition that is not written.
        _ if decoded.meaning == "al" => true,
        _ => decoded.meaning.split([' ', ',']).all(|word| spellings(word).iter().any(|own| assembly.contains(own))),
    }
}

/// Gives the names of the operands that were compared.
fn compare(file: &str, flags: &str) -> Vec<&'static str> {
    let args = Args::parse(flags.split(' '));
    let loaded = load_to_end(Request { llc: Some(real_llc().path), args, ..Request::new(Input::path(file)) });
    let (timeline, model) = (&loaded.run.functions[0], Model::default());
    let last = timeline.stages.last_idx();
    let function = model.function(&timeline.stages[last - 1]).unwrap();
    let diff = model.step(timeline, last).unwrap();
    let mut names = Vec::new();
    for at in function.instr_indices() {
        let Some(line) = diff.new_of(function.line_of(at)) else { continue };
        let assembly = timeline.stages[last].body.lines[line].text();
        for (_, decoded) in function.instr(at).decoded(function.text(at), function.target) {
            if !matches!(decoded.showing, Showing::AsPrinted | Showing::LeftOut) {
                assert!(
                    is_in(&decoded, assembly),
                    "{flags}: {decoded:?} of {} is not in {assembly}",
                    function.text(at)
                );
                names.extend(decoded.name);
            }
        }
    }
    names
}

#[track_caller]
fn agrees(file: &str, flags: &str, wanted: &str) {
    let names = compare(file, flags);
    for name in wanted.split(' ') {
        assert!(names.contains(&name), "{flags}: no {name} among {names:?}");
    }
}

#[test]
fn amdgpus_operands_are_decoded_as_llc_prints_them() {
    let file = "tests/data/packed-gpu.ll";
    let everywhere = "dpp_ctrl row_mask bank_mask bound_ctrl src0_modifiers src0 clamp cpol";
    let processors = [
        ("gfx803", "simm16 src0_sel"),
        ("gfx900", "simm16 src0_sel op_sel"),
        ("gfx90a", "simm16 neg_lo"),
        ("gfx942", "simm16"),
        ("gfx1030", "simm16 src0_sel op_sel"),
        ("gfx1100", "simm16 op_sel_hi"),
        ("gfx1200", "op_sel neg_hi"),
    ];
    for (processor, more) in processors {
        agrees(file, &format!("-mtriple=amdgcn-amd-amdhsa -mcpu={processor}"), &format!("{everywhere} {more}"));
    }
}

#[test]
fn the_cpus_operands_are_decoded_as_llc_prints_them() {
    let file = "tests/data/packed-cpu.ll";
    agrees(file, "-mtriple=x86_64", "cond");
    agrees(file, "-mtriple=aarch64", "cond imm shift CRm");
    agrees(file, "-mtriple=riscv64 -mattr=+v,+d", "vtypei frm pred succ");
    agrees(file, "-mtriple=armv7", "pred shift");
}
