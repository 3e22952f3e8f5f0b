//! Inputs that once made mirdbg panic, cut down.

use super::bounds::within_bounds;
use super::exercise::{Case, exercise};

/// Each must be understood and run, or it would not reach the code that failed.
#[track_caller]
fn assert_each_runs(triple: &str, instructions: &[&str]) {
    for instruction in instructions {
        let document = format!("---\nname: f\nbody: |\n  bb.0:\n    {instruction}\n");
        let case = Case { flags: format!("-mtriple={triple}"), document: document.into(), ..Case::default() };
        let reach = within_bounds(instruction, move || exercise(&case));
        assert!(reach.as_ref().is_ok_and(|reach| reach.parses && reach.runs), "{instruction}: {reach:?}");
    }
}

#[test]
fn an_opcode_may_name_any_width() {
    let moves = [0, 63, 96, 128].map(|bits| format!("$sgpr0 = S_MOV_B{bits} 1065353216"));
    assert_each_runs("amdgcn", &moves.each_ref().map(String::as_str));
}

#[test]
fn an_offset_may_be_the_largest_number() {
    let instructions = [
        "%1:_(s64) = G_EXTRACT %0:_(s128), 4294967295",
        "%2:_(s128) = G_INSERT %0:_(s128), %1:_(s64), 4294967295",
        "$sgpr0 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 9223372036854775807, 0",
    ];
    assert_each_runs("amdgcn", &instructions);
}

#[test]
fn an_access_may_have_no_bits() {
    assert_each_runs("aarch64", &["%1:_(s32) = G_SEXTLOAD %0:_(p0) :: (load (s0))"]);
}

#[test]
fn a_subregister_index_may_select_nothing() {
    assert_each_runs("aarch64", &["$w8 = MOVKWi %subreg.qsub2, 20078, 16"]);
}

#[test]
fn debug_information_is_sought_in_a_long_line() {
    let successors = "%bb.0(0x80000000); %bb.0(100.00%), ".repeat(500);
    let log = format!(
        "# Machine code for function f: NoPHIs\nbb.0:\n  successors: {successors}\n  RET64\n\
         # End machine code for function f.\n"
    );
    let case = Case { flags: "-mtriple=x86_64".into(), log: log.into(), ..Case::default() };
    assert!(within_bounds("a long line", move || exercise(&case)).unwrap().runs);
}
