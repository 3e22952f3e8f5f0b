//! Panels and popups, on a recorded log and without a terminal.

use std::collections::HashMap;

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::input::{Input, TypeAhead};
use super::painter::Painter;
use super::panel::Response;
use super::screen::Screen;
use super::theme::{ColorDepth, Theme};
use super::{Key, Keymap, panels};
use crate::app::testing::Driver;
use crate::app::{Action, Effect};
use crate::view::Pane;

const SIZE: Rect = Rect::new(0, 0, 240, 30);

struct Ui {
    driver: Driver,
    screen: Screen,
    painter: Painter,
    type_ahead: TypeAhead,
}

impl Ui {
    fn new() -> Self {
        let mut painter = Painter::new(Theme::load("dark", ColorDepth::True).unwrap(), Keymap::new(&HashMap::new()));
        painter.unicode = true;
        Self { driver: Driver::opened_at(None), screen: Screen::new(), painter, type_ahead: TypeAhead::default() }
    }

    /// Takes keys by their names, between spaces. They all come at once, as if typed ahead.
    fn press(&mut self, names: &str) -> &mut Self {
        for name in names.split(' ') {
            self.type_ahead.push(Input::new(name.parse::<Key>().unwrap().into()));
        }
        loop {
            while self.type_ahead.deliver_next(&mut self.screen, &mut self.driver.app, &self.painter.keymap).is_some() {
            }
            if !self.driver.app.is_busy() {
                return self;
            }
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.driver.settle();
        for effect in std::mem::take(&mut self.driver.unhandled) {
            if let Effect::Offer(list) = effect {
                self.screen.offer(list);
            }
        }
    }

    fn rows(&mut self) -> Vec<String> {
        let mut buffer = Buffer::empty(SIZE);
        self.screen.lay_out(SIZE, &mut self.driver.app, &self.painter);
        self.screen.draw(&mut buffer, &self.driver.app, &self.painter);
        buffer.content.chunks(SIZE.width.into()).map(|row| row.iter().map(|cell| cell.symbol()).collect()).collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.rows().join("\n");
        assert!(screen.contains(text), "no `{text}` in:\n{screen}");
        self
    }

    fn bottom_line(&mut self) -> String {
        self.rows().pop().unwrap().trim().into()
    }

    /// On the last place where the screen has `text`.
    fn click(&mut self, text: &str) -> &mut Self {
        let rows = self.rows();
        let row = rows.iter().rposition(|row| row.contains(text)).unwrap();
        let column = rows[row][..rows[row].rfind(text).unwrap()].chars().count();
        let kind = MouseEventKind::Down(MouseButton::Left);
        let event = MouseEvent { kind, column: column as u16, row: row as u16, modifiers: KeyModifiers::NONE };
        self.screen.mouse(event, &mut self.driver.app);
        self.settle();
        self
    }
}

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
    assert_eq!(cursor(ui.click("s32, 0")), (Pane::Right, "$sgpr32".into()));
    assert!(ui.driver.cursor_text().contains("SI_SPILL_V32_RESTORE"));
    assert_eq!(cursor(ui.click("%0, implicit")), (Pane::Left, "%0".into()));
}
