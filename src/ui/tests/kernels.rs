//! Resources, waits, operands and the marks of the assembly, on real runs.

use super::{Ui, sample};
use crate::app::Start;
use crate::app::testing::start;
use crate::llc::Args;
use crate::plan::Request;

const SPILLING: &str = "samples/spilling-kernel.ll";

fn at_pass(path: &str, pass: &str, size: (u16, u16)) -> Ui {
    Ui::started(Start { request: sample(path), ..start(Some(pass)) }, size)
}

#[test]
fn the_resources_open_on_the_pass_that_spills_and_say_why() {
    let mut ui = Ui::on_sample(SPILLING, (80, 24));
    ui.press("$").shows("4 waves for each SIMD, limited by 64 VGPRs").shows("leave room for 4 waves");
    assert!(ui.row_with("▸ greedy").contains('←'));
    ui.press("enter");
    assert!(ui.driver.shown_pass().starts_with("greedy"));
}

#[test]
fn a_comparison_opens_the_resources_where_one_run_got_worse() {
    let other = Request { args: Args::parse(["-mcpu=gfx1030"]), ..sample(SPILLING) };
    let mut ui = Ui::started(Start { request: sample(SPILLING), other: Some(other), ..start(None) }, (120, 35));
    ui.press("$").shows("is worse in waves from");
    assert!(ui.row_with("←").contains('/'));
}

#[test]
fn one_key_goes_from_a_wait_to_its_load_and_back_in_mir_and_in_assembly() {
    for (pass, wait, load) in [("si-insert-waitcnts", "S_WAITCNT", "S_LOAD_"), ("asm", "s_waitcnt", "s_load_")] {
        let mut ui = at_pass(SPILLING, pass, (120, 35));
        ui.press("Z g").type_text(&format!("/{wait}\n")).shows("W waits for").shows("first needed by");
        ui.press("@");
        if ui.bottom_line().contains("to filter") {
            ui.shows("first need").press("enter");
        }
        assert!(ui.driver.cursor_text().contains(load), "{}", ui.driver.cursor_text());
        ui.shows("m on lgkmcnt, awaited").press("@");
        assert!(ui.driver.cursor_text().contains(wait));
        ui.type_text("/vmcnt(0)\n").shows("m←");
    }
}

#[test]
fn the_inspector_names_each_operand_in_turn() {
    let mut ui = at_pass(SPILLING, "si-insert-waitcnts", (120, 35));
    ui.type_text("/V_FMA_F32\n").press(";").shows("src0_modifiers 0").press("; ;").shows("src1_modifiers 0");
    ui.type_text("/GLOBAL_LOAD\n").click_in_code("vmcnt(").shows("simm16");
}

#[test]
fn the_assembly_has_the_marks_of_its_mir() {
    let mut ui = at_pass("samples/indirect-insert.ll", "asm", (120, 40));
    assert!(ui.row_with("s_and_saveexec").contains('┏'));
    ui.type_text("/v_readfirstlane\n").shows("printed for V_READFIRSTLANE_B32").press("v");
    let row = ui.row_with("v_readfirstlane");
    assert!(row.contains('█') && row.contains("0x"), "{row}");
    ui.press("* u");
    assert!(ui.driver.cursor_text().contains("v_cmp_eq"));
    ui.shows("● s");
}
