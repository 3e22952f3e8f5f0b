//! Lists, prompts and pages, and the way that keys and clicks take to them.

use super::Ui;
use crate::app::Action;
use crate::app::testing::Driver;
use crate::ui::panel::Response;
use crate::ui::panels;
use crate::view::Pane;

#[test]
fn each_action_belongs_to_exactly_one_panel() {
    let mut driver = Driver::opened_at(None);
    let mut panels = panels::all();
    for described in Action::ALL {
        let responses = panels.iter_mut().map(|panel| panel.act(described.action, &mut driver.app));
        assert_eq!(
            responses.filter(|response| !matches!(response, Response::NotMine)).count(),
            1,
            "{}",
            described.name
        );
    }
}

#[test]
fn a_picker_filters_and_goes_to_the_selected_item() {
    let mut ui = Ui::new();
    ui.press("p p r o l o g e p").shows(" 1/1 ").press("enter");
    assert!(!ui.screen.has_popup());
    assert_eq!(ui.driver.shown_pass(), "prologepilog");
    ui.press("p g r e e d y down enter");
    assert_eq!(ui.driver.shown_pass(), "greedy#2");
}

#[test]
fn a_picker_without_a_match_stays_open() {
    let mut ui = Ui::new();
    ui.press("p q q q enter").shows("nothing matches").shows(" 0/0 ").press("esc");
    assert!(!ui.screen.has_popup());
    assert_eq!(ui.driver.shown_pass(), "greedy#3");
}

#[test]
fn a_click_picks_an_item_or_else_closes_the_list() {
    let mut ui = Ui::new();
    ui.press("p p r o l o g e p").click("spill.log");
    assert!(!ui.screen.has_popup());
    assert_eq!(ui.driver.shown_pass(), "greedy#3");
    ui.press("p p r o l o g e p").click("▸   prologepilog");
    assert_eq!(ui.driver.shown_pass(), "prologepilog");
}

#[test]
fn typing_replaces_a_suggestion_unless_it_was_edited() {
    let mut ui = Ui::new();
    assert_eq!(ui.press("X").bottom_line(), "write the test to: ra_spill_above_endcf-greedy-3.mir");
    assert_eq!(ui.press("a q").bottom_line(), "write the test to: aq");
    assert_eq!(ui.press("esc X backspace x").bottom_line(), "write the test to: ra_spill_above_endcf-greedy-3.mix");
}

#[test]
fn an_answer_can_open_a_list() {
    Ui::new().press("r e x e c enter").shows("╭ defs and uses of exec ");
}

#[test]
fn keys_that_are_typed_ahead_act_on_the_code_that_they_were_meant_for() {
    let mut ui = Ui::new();
    // Before this pass, the spill has no physical register to suggest.
    assert!(ui.press("l &").bottom_line().starts_with("pin: v"));
    // The `z` belongs to the list's filter, though the list is not there yet.
    ui.press("esc H z").shows("> z");
    assert!(!ui.driver.app.switches.exact);
}

#[test]
fn an_escape_that_came_with_the_next_key_is_two_keys() {
    let mut ui = Ui::new();
    ui.press("? alt-z");
    assert!(!ui.screen.has_popup());
    assert!(ui.driver.app.switches.exact);
}

#[test]
fn a_page_scrolls_no_further_than_its_end() {
    let mut ui = Ui::new();
    let at_end = ui.press("? G").rows();
    assert_eq!(ui.press("j j").rows(), at_end);
    assert_ne!(ui.press("k").rows(), at_end);
}

#[test]
fn a_click_takes_the_pane_line_and_register() {
    let mut ui = Ui::new();
    let cursor = |ui: &Ui| {
        let viewport = ui.driver.app.viewport();
        (viewport.cursor().pane, viewport.cursor_register().unwrap().name().to_owned())
    };
    assert_eq!(cursor(ui.click_in_code("s32, 0")), (Pane::Right, "$sgpr32".into()));
    assert!(ui.driver.cursor_text().contains("SI_SPILL_V32_RESTORE"));
    assert_eq!(cursor(ui.click_in_code("%0, implicit")), (Pane::Left, "%0".into()));
}

#[test]
fn a_prompt_that_refuses_its_answer_stays_open_with_its_text() {
    let mut ui = Ui::new();
    ui.type_text("r%99\n").shows("no instruction names `%99`");
    assert_eq!(ui.bottom_line(), "defs and uses of: %99");
    ui.press("backspace backspace 6 enter").shows("╭ defs and uses of %6 ").lacks("no instruction names");
    assert_eq!(ui.press("esc").type_text("&%99\n").shows("names the register `%99`").bottom_line(), "pin: %99");
    ui.press("esc").type_text("XCargo.toml\n").shows("--force");
    assert_eq!(ui.bottom_line(), "write the test to: Cargo.toml");
}

#[test]
fn the_page_with_llcs_command_scrolls() {
    let mut ui = Ui::on_sample("samples/indirect-insert.ll", (30, 9));
    let at_top = ui.press("c").shows("╭ llc command").rows();
    assert_ne!(ui.press("j").rows(), at_top);
}

#[test]
fn a_baseline_that_is_not_there_leaves_the_fixed_pane_alone() {
    Ui::new().press("= l D").shows("there is no other run").shows("fixed: after greedy#3");
}

/// Each action is tried at the top of a function, at its end, on a fold, and in IR and assembly.
#[test]
fn a_key_that_does_nothing_says_why() {
    let places = ["p i n p u t enter", "p a s m enter G", "g", "p r e g b a n k s e l e c t enter G", "l g"];
    let mut ui = Ui::on_sample("samples/indirect-insert.ll", (100, 24));
    for place in places {
        for described in Action::ALL {
            // These run llc again, and have tests of their own.
            if matches!(described.action, Action::LoadIr | Action::Verify | Action::Reload) {
                continue;
            }
            ui.reset().press("p i r t r a n s l a t o r enter").press(place);
            ui.driver.app.remark = None;
            let before = ui.buffer();
            ui.press(described.keys.split(' ').next().unwrap());
            assert!(ui.buffer() != before || ui.has_other_effects, "{} after `{place}`", described.name);
        }
    }
    ui.reset().press("ctrl-g").shows("`Ctrl-g` is not bound");
}
