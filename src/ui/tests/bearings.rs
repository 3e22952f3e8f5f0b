//! What tells the user where they are: the pane's top, the outline, the pass list, blame and the help.

use super::{Ui, log_file, log_of, sample};
use crate::app::Start;
use crate::app::testing::start;
use crate::plan::{Input, Request};
use crate::view::glyphs;

/// A uniform loop in a divergent region, with a named block whose number starts another's.
fn nested(extra: &str) -> String {
    format!(
        "bb.0:\n  successors: %bb.12, %bb.3\n  %0:sreg_64 = SI_IF undef %1:sreg_64, %bb.3, implicit-def $exec\n\
         bb.12:\n  successors: %bb.1\n  S_NOP 12\n\
         bb.1.body:\n  successors: %bb.1, %bb.3\n  S_NOP 1\n{extra}  S_CBRANCH_SCC1 %bb.1, implicit undef $scc\n\
         bb.3:\n  SI_END_CF %0:sreg_64, implicit-def $exec\n  S_ENDPGM 0"
    )
}

fn in_nested_blocks(size: (u16, u16)) -> Ui {
    let added = "  %5:vreg_64 = IMPLICIT_DEF\n  S_NOP 0, implicit %5:vreg_64, implicit %6:vgpr_32\n";
    Ui::on(log_of(&[&nested(""), &nested(added)]), size)
}

#[test]
fn the_top_of_the_pane_names_block_loop_and_region_at_any_size() {
    let mut ui = in_nested_blocks((200, 50));
    ui.shows(" region &%1 › loop bb.1 › bb.1.body ╮");
    ui.resize((44, 24)).shows(" &%1 › loop bb.1 › bb.1 ╮").press("G").shows("─ bb.3 ╮");
}

#[test]
fn the_outline_nests_the_blocks_with_their_figures_and_goes_to_one() {
    let mut ui = in_nested_blocks((120, 35));
    let sign = ui.driver.app.session().findings()[0].finding.fault.severity;
    let sign = glyphs::severity(sign);
    ui.press("O").shows("instrs  changes vgpr sgpr  findings");
    assert!(ui.row_with("│ │ bb.1.body").contains(&format!("▸ {sign} │ │ bb.1.body 4 +2 2 2 {sign}1")));
    assert!(ui.row_with("  │ bb.12").contains("│ bb.12 1 0 2"));
    assert!(ui.row_with(&format!("{sign} region")).contains("region &%1 5 +2 2 2"));
    ui.press("down enter");
    assert_eq!(ui.driver.cursor_text(), "bb.3:");
}

#[test]
fn a_block_is_picked_by_number_or_name() {
    let mut ui = in_nested_blocks((80, 24));
    for (typed, header) in [("12", "bb.12:"), ("1", "bb.1.body:"), ("bb.3", "bb.3:"), ("bod", "bb.1.body:")] {
        assert_eq!(ui.type_text(&format!(":{typed}\n")).driver.cursor_text(), header);
    }
}

#[test]
fn the_pass_list_has_one_row_for_each_pass() {
    let mut ui = Ui::on_sample("samples/indirect-insert.ll", (140, 50));
    let changed = ui.driver.app.timeline().unwrap().changed_stages().count();
    let rows = ui.rows();
    let list = rows.iter().filter_map(|row| row.strip_prefix('│')?.split('│').next());
    let filled: Vec<&str> = list.filter(|row| !row.trim().is_empty()).collect();
    assert!((10..=changed).contains(&filled.len()), "{filled:#?}");
    assert!(filled.iter().all(|row| row.chars().nth(2).unwrap().is_alphabetic()), "{filled:#?}");
}

#[test]
fn blame_tells_the_pass_that_made_a_line_from_the_one_that_last_changed_it() {
    let mut ui = Ui::new();
    ui.type_text("pvirtregrewriter#3\nUa");
    assert!(ui.row_with("~ SI_SPILL_V32_SAVE").contains("│virtregrewriter#3 "));
    assert!(ui.press("M").row_with("~ SI_SPILL_V32_SAVE").contains("│greedy#3 "));
}

#[test]
fn the_largest_register_is_the_first_at_the_peak() {
    let body = "bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  %1:vreg_128 = IMPLICIT_DEF\n  %2:vreg_64 = IMPLICIT_DEF\n  \
                S_ENDPGM 0, implicit %0:vgpr_32, implicit %1:vreg_128, implicit %2:vreg_64";
    let rows = Ui::on(log_of(&[body]), (100, 30)).press("^").rows();
    let listed = rows.iter().filter(|row| row.contains("  bb.0   %"));
    let sizes: Vec<&str> = listed.map(|row| row.split("  bb.0").next().unwrap().rsplit(' ').next().unwrap()).collect();
    assert_eq!(sizes, ["4", "2", "1"]);
}

#[test]
fn the_help_opens_with_the_marks_on_the_screen_and_leaves_out_other_targets() {
    let rows = Ui::new().resize((80, 50)).press("?").rows().join("\n");
    let (on_screen, _) = rows.split_once("next pass that").unwrap();
    assert!(on_screen.contains("On this screen") && on_screen.contains("restores exec"), "{rows}");
    assert!(!on_screen.contains("else arm") && !on_screen.contains("↕"), "{rows}");

    let x86 = "bb.0:\n  %0:gr32 = MOV32ri 1\n  $eax = COPY %0:gr32\n  RET 0, $eax";
    Ui::on(log_of(&[x86]), (200, 90)).press("?").shows("lanes: written").lacks("exec").shows("pressure");
    let other = "bb.0:\n  %0:g8rc = LI8 1\n  $x3 = COPY %0:g8rc\n  BLR8 implicit $x3";
    Ui::on(log_of(&[other]), (200, 90)).press("?").lacks("exec").lacks("pressure").lacks("flags that it reads");
}

#[test]
fn a_log_opens_on_a_function_that_reaches_mir() {
    let log = "*** IR Dump After Inliner (inline) ***\ndefine void @inlined() {\n  ret void\n}\n\
               # *** IR Dump After Pass (pass) ***:\n# Machine code for function f: TracksLiveness\n\n\
               bb.0:\n  S_ENDPGM 0\n\n# End machine code for function f.\n";
    Ui::on(log_file(log), (80, 24)).shows("@f 2/2").shows("S_ENDPGM");
}

#[test]
fn the_top_line_names_a_processor_that_only_an_attribute_gives() {
    let module = "target triple = \"amdgcn-amd-amdhsa\"\ndefine void @f() #0 {\n  ret void\n}\n\
                  attributes #0 = { \"target-cpu\"=\"gfx1010\" }\n";
    Ui::on(Request { input: Input::memory("a.ll", module), ..sample("") }, (120, 35)).shows("gfx1010 wave32");
}

#[test]
fn a_comparison_names_its_panes_and_pairs_the_strips_by_place() {
    let body = |first: u32, second: u32, value: u32| {
        format!(
            "bb.0:\n  %{first}:vgpr_32 = V_MOV_B32_e32 {value}, implicit $exec\n  %{second}:vgpr_32 = IMPLICIT_DEF\n  \
             S_ENDPGM 0, implicit %{first}:vgpr_32, implicit %{second}:vgpr_32"
        )
    };
    let other = log_of(&[&body(1, 0, 4)]);
    let own = log_of(&[&body(0, 1, 8)]);
    let mut ui = Ui::started(Start { request: own, other: Some(other), ..start(None) }, (130, 30));
    ui.shows("╭ 1.log: ").shows("╭ 2.log: ").type_text("/S_ENDPGM\n");
    let borders = ui.row_with("╯╰");
    let (left, right) = borders.split_once("╯╰").unwrap();
    assert!(left.contains(" %1 ") && right.contains(" %0 "), "{borders}");
}

#[test]
fn a_failing_check_line_names_its_function_and_a_key_goes_there() {
    let function = |name: &str, checked: u32| {
        format!(
            "# CHECK-LABEL: name: {name}\n# CHECK: S_NOP {checked}\n---\nname: {name}\nbody: |\n  bb.0:\n    S_NOP 1\n...\n"
        )
    };
    let test = format!(
        "# RUN: llc -mtriple=amdgcn -run-pass=none -o - %s | FileCheck %s\n{}{}",
        function("good", 1),
        function("bad", 2)
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mir");
    std::fs::write(&path, test).unwrap();
    let mut ui = Ui::on(Request { full: false, ..sample(path.to_str().unwrap()) }, (120, 35));
    ui.shows("@good 1/2").shows("FileCheck fails in @bad at line 11").press("K").shows("@bad 2/2");
    assert_eq!(ui.driver.cursor_text(), "S_NOP 1");
}
