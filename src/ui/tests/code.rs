//! The code's layout, folds, hidden lines and search.

use super::{Ui, log_of, sample};
use crate::analysis::Cell;
use crate::plan::Request;
use crate::view::glyphs;

const SMALL: (u16, u16) = (80, 24);

/// Sixty moves into `%0` to `%59`, and a load that takes `offset`.
fn long_function(offset: i32) -> String {
    let moves: String = (0..60)
        .map(|number| format!("  %{number}:vgpr_32 = V_MOV_B32_e32 {}, implicit $exec\n", 100 + number))
        .collect();
    let load = format!(
        "%70:vgpr_32 = GLOBAL_LOAD_DWORD %69:vreg_64, {offset}, 0, implicit $exec :: (load (s32), addrspace 1)"
    );
    format!("bb.0:\n  %69:vreg_64 = IMPLICIT_DEF\n{moves}  {load}\n  S_ENDPGM 0")
}

fn with_folded_offset(size: (u16, u16)) -> Ui {
    Ui::on(log_of(&[&long_function(0), &long_function(-2048)]), size)
}

#[test]
fn a_mask_that_is_the_same_on_every_line_is_said_once() {
    let mut ui = with_folded_offset(SMALL);
    assert!(!ui.shows("exec is entry throughout").row_with("-2048").contains("entry"));
    assert!(Ui::new().lacks("throughout").row_with("S_ENDPGM").contains("entry"));
}

#[test]
fn the_second_pane_goes_only_when_a_change_would_not_fit() {
    let with =
        |added: &str| Ui::on(log_of(&["bb.0:\n  S_ENDPGM 0", &format!("bb.0:\n  {added}\n  S_ENDPGM 0")]), (120, 35));
    with("S_NOP 0").shows("╭ before");
    let long = "%2:vreg_512 = V_MFMA_F32_32X32X8F16_vgprcd_e64 undef %0:vreg_64, undef %1:vreg_64, 0, 0, 0, 7";
    let mut ui = with(long);
    assert!(ui.lacks("╭ before").row_with("V_MFMA").contains("0, blgp:7"));
    ui.press("U").shows("╭ before").shows("↳");
}

#[test]
fn the_layout_holds_while_the_cursor_moves() {
    for size in [SMALL, (120, 35), (200, 50)] {
        let mut ui = Ui::on_sample("samples/tuple-1024.mir", size);
        let frame = |ui: &mut Ui| {
            let bottom_border = ui.rows().iter().rposition(|row| row.contains('╯'));
            (bottom_border, format!("{:?}", ui.driver.app.viewport().scene().unwrap().layout))
        };
        let first = frame(&mut ui);
        for _ in 0..25 {
            assert_eq!(frame(ui.press("j w")), first);
        }
    }
}

#[test]
fn a_wide_tuple_keeps_its_lanes_in_a_small_terminal() {
    let copies = |register: u32| {
        let lines: String = (1..32)
            .map(|lane| format!("  %{register}.sub{lane}:sgpr_1024 = COPY %{register}.sub0:sgpr_1024\n"))
            .collect();
        format!(
            "bb.0:\n  undef %{register}.sub0:sgpr_1024 = S_MOV_B32 0\n{lines}  S_ENDPGM 0, implicit %{register}:sgpr_1024"
        )
    };
    let mut ui = Ui::on(log_of(&[&copies(2), &copies(5).replace("B32 0", "B32 1")]), (110, 40));
    assert_eq!(ui.press("Z").row_with("%2.sub20").matches("●│¹⁹█").count(), 2);
    ui.shows("╰ %2 ").shows("╰ %5 ");
    ui.painter.unicode = false;
    ui.shows("*|19#");
    ui.painter.unicode = true;
    ui.resize((240, 40)).shows(&format!("●{}█", glyphs::cell(Cell::Live).to_string().repeat(19)));
}

#[test]
fn a_long_unchanged_run_is_folded_until_a_key_opens_it() {
    let mut ui = with_folded_offset(SMALL);
    ui.shows("⋯ 54 unchanged lines").shows("-2048").press("g").lacks("V_MOV_B32_e32 100");
    ui.press("enter").shows("V_MOV_B32_e32 100").press("z g").shows("V_MOV_B32_e32 100");
    ui.press("G Z g").shows("⋯").press("Z g").shows("V_MOV_B32_e32 100");
    with_folded_offset(SMALL).press("o g").shows("V_MOV_B32_e32 100");
    with_folded_offset((80, 90)).lacks("⋯");
}

#[test]
fn a_step_opens_the_fold_around_the_cursor_and_keeps_its_height() {
    let mut ui = Ui::on(log_of(&[&long_function(0), &long_function(-2048)]), (80, 40));
    ui.press("h").type_text("/V_MOV_B32_e32 130\n");
    let height = |ui: &mut Ui| ui.rows().iter().position(|row| row.contains("V_MOV_B32_e32 130")).unwrap();
    let before = height(&mut ui);
    assert_eq!(height(ui.press("l").shows("after pass1")), before);
}

#[test]
fn a_finding_is_never_folded_away() {
    let without_def = long_function(0).replace("%30:vgpr_32 = V_MOV_B32_e32 130", "S_NOP 0, implicit %68:vgpr_32");
    let with_def = without_def.replace("bb.0:", "bb.0:\n  %68:vgpr_32 = IMPLICIT_DEF");
    let mut ui = Ui::on(log_of(&[&with_def, &without_def]), (100, 50));
    // The cursor's own line is never folded either, so it must be elsewhere.
    ui.press("g h l");
    assert!(!ui.driver.app.session().findings().is_empty());
    ui.shows("⋯").row_with("S_NOP 0, implicit %68");
}

#[test]
fn the_frames_boilerplate_shows_only_in_exact_lines() {
    let frame =
        "Frame Objects:\n  fi#0: size=4, align=4, at location [SP]\nsave/restore points:\nsave points are empty\n";
    let mut ui = Ui::on(log_of(&["bb.0:\n  S_ENDPGM 0", &format!("{frame}bb.0:\n  S_ENDPGM 0")]), SMALL);
    ui.shows("fi#0").lacks("points").press("z").shows("save points are empty");
}

#[test]
fn debug_instructions_are_hidden_and_uncounted_until_a_key_shows_them() {
    let after = "bb.0:\n  S_NOP 0\n  DBG_VALUE 7\n  S_ENDPGM 0";
    let mut ui = Ui::on(log_of(&["bb.0:\n  S_ENDPGM 0", after]), SMALL);
    ui.lacks("DBG_VALUE").shows("▸pass1 +1 ").shows("1 debug hidden");
    ui.type_text("/DBG_\n").shows("# shows 1 hidden debug instruction");
    ui.press("#").shows("DBG_VALUE 7").shows("▸pass1 +2 ");
}

#[test]
fn a_pass_that_only_reorders_live_ins_is_stepped_over() {
    let body = |live_ins: &str, code: &str| format!("bb.0:\n  liveins: {live_ins}\n  {code}");
    let stages =
        [body("$vgpr1, $vgpr0", "S_NOP 0"), body("$vgpr0, $vgpr1", "S_NOP 0"), body("$vgpr1, $vgpr0", "S_NOP 1")];
    let mut ui = Ui::on(log_of(&stages.each_ref().map(String::as_str)), SMALL);
    ui.type_text("ppass0\nl").shows("after pass2 ~1");
    assert_eq!(ui.rows().iter().filter(|row| row.contains("liveins")).count(), 1);
}

#[test]
fn in_one_pane_the_old_place_of_a_move_is_a_note() {
    let moved = "%0:vgpr_32 = V_MOV_B32_e32 77, implicit $exec";
    let stages = [format!("bb.0:\n  {moved}\n  S_NOP 1\n  S_NOP 2"), format!("bb.0:\n  S_NOP 1\n  S_NOP 2\n  {moved}")];
    let mut ui = Ui::on(log_of(&[&stages[0], &stages[1]]), SMALL);
    assert_eq!(ui.row_with("moved down"), "│ (V_MOV_B32_e32 of %0 moved down) │");
    assert!(ui.row_with("77").contains("▸↕"));
    assert!(ui.press("tab").row_with("moved down").contains('▸'));
}

#[test]
fn search_finds_the_text_on_the_screen_and_the_text_of_the_dump() {
    for text in ["GLOBAL_LOAD_DWORD %69, -2048", "%70 = GLOBAL_LOAD", "%69:vreg_64, -2048", "addrspace 1"] {
        let mut ui = with_folded_offset(SMALL);
        ui.press("g").type_text(&format!("/{text}\n")).shows("match 1 of");
        assert!(ui.driver.cursor_text().contains("GLOBAL_LOAD"), "{text}");
    }
    let mut ui = Ui::new();
    ui.type_text("/s6 = S_MOV\n").shows("match 1 of 1").type_text("/s_endpgm\n").shows("match 1 of 1");
    ui.type_text("/S_endpgm\n").shows("no match");
}

#[test]
fn the_inspector_has_the_whole_line_and_its_marks_in_words() {
    let mut ui = with_folded_offset(SMALL);
    ui.shows("%70:vgpr_32 = GLOBAL_LOAD_DWORD %69:vreg_64, -2048, 0,").shows("addrspace 1)");
    let mut ui = Ui::on_sample("samples/nested-branches.mir", SMALL);
    ui.type_text("pinput\n/SI_ELSE\n").shows("○ uses exec as a value").shows("┣ switches to the else arm");
    ui.type_text("%").shows("exec &~%").shows(" was false");
    Ui::on(log_of(&["bb.0:\n  S_NOP 0, implicit $vgpr0", "bb.0:\n  S_NOP 0, implicit killed $vgpr0"]), SMALL)
        .shows("^ only flags changed");
}

#[test]
fn sideways_scrolling_shows_what_had_no_room_and_stops_there() {
    let long = format!("bb.0:\n  S_ENDPGM 0{}, implicit undef $vgpr99", ", implicit undef $vgpr0".repeat(9));
    let mut ui = Ui::on(log_of(&[&long]), SMALL);
    assert!(!ui.press("g").row_with("S_ENDPGM").contains("v99"));
    ui.press(&["."; 20].join(" ")).shows("v99").shows("no line in view goes on");
}

#[test]
fn selected_code_stands_alone_unless_the_ir_is_asked_for() {
    let mut ui = Ui::on_sample("samples/indirect-insert.ll", (200, 50));
    ui.shows("after irtranslator").lacks("define ").press("U").shows("define ");
    // IR has no lanes, and so no name of a register on its border.
    assert!(ui.row_with("╯╰").contains("─╯╰────"));
}

#[test]
fn a_pin_follows_a_spill_that_is_there_already() {
    let mut ui = Ui::on(Request { full: false, ..sample("tests/cases/spilled-tuple.mir") }, (160, 30));
    ui.press("*").shows("● %0 → %0, %1, %stack.0");
    assert!(ui.row_with("S_NOP 1").contains(&"│".repeat(16)));
}
