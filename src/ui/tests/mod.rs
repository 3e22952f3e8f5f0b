//! The screen and its keys, without a terminal.

mod bearings;
mod changed_operands;
mod code;
mod cpu;
mod kernels;
mod popups;
mod values;

use std::collections::HashMap;

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::input::{Input, TypeAhead, as_typed};
use super::painter::Painter;
use super::screen::Screen;
use super::theme::{ColorDepth, Theme};
use super::{Key, Keymap};
use crate::app::testing::{Driver, start};
use crate::app::{Effect, Left, Start, Switches};
use crate::llc::testing::real_llc;
use crate::plan::{self, Request};

struct Ui {
    driver: Driver,
    screen: Screen,
    painter: Painter,
    type_ahead: TypeAhead,
    area: Rect,
    /// The app has asked for something that only a terminal could do.
    has_other_effects: bool,
}

/// A log of one function, with a pass for each of `bodies` after the first.
fn log_of(bodies: &[&str]) -> Request {
    let mut log = String::new();
    for (position, body) in bodies.iter().enumerate() {
        log += &format!("# *** IR Dump After Pass {position} (pass{position}) ***:\n");
        log += &format!(
            "# Machine code for function f: TracksLiveness\n\n{body}\n\n# End machine code for function f.\n\n"
        );
    }
    log_file(&log)
}

/// The first is `1.log`, the second `2.log`, and so on. They last as long as the test's thread.
fn log_file(text: &str) -> Request {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let folder = FOLDER.with(|folder| folder.path().to_owned());
    let path = folder.join(format!("{}.log", 1 + std::fs::read_dir(&folder).unwrap().count()));
    std::fs::write(&path, text).unwrap();
    Request::new(plan::Input::path(path))
}

/// A sample with all the passes up to assembly.
fn sample(path: &str) -> Request {
    Request { llc: Some(real_llc().path), full: true, ..Request::new(plan::Input::path(path)) }
}

/// Opening.
impl Ui {
    /// On the recorded log.
    fn new() -> Self {
        Self::started(start(None), (240, 30))
    }

    fn on_sample(path: &str, size: (u16, u16)) -> Self {
        Self::on(sample(path), size)
    }

    fn on(request: Request, size: (u16, u16)) -> Self {
        Self::started(Start { request, ..start(None) }, size)
    }

    fn started(start: Start, (width, height): (u16, u16)) -> Self {
        let mut painter = Painter::new(Theme::load("dark", ColorDepth::True).unwrap(), Keymap::new(&HashMap::new()));
        painter.unicode = true;
        let mut ui = Self {
            driver: Driver::new(start),
            screen: Screen::new(),
            painter,
            type_ahead: TypeAhead::default(),
            area: Rect::new(0, 0, width, height),
            has_other_effects: false,
        };
        ui.settle();
        ui
    }

    /// Undoes what keys have switched on or opened.
    fn reset(&mut self) -> &mut Self {
        self.screen = Screen::new();
        self.driver.app.switches = Switches::default();
        self.driver.app.set_left(Left::Previous);
        self.driver.app.move_cursor(|viewport| viewport.set_all_folds_open(false));
        self.press("esc esc , , ,");
        self.has_other_effects = false;
        self
    }
}

/// Acting.
impl Ui {
    /// Takes keys by their names, between spaces. They all come at once, as if typed ahead.
    fn press(&mut self, names: &str) -> &mut Self {
        for name in names.split(' ') {
            for input in as_typed(Input::new(name.parse::<Key>().unwrap().into()), &self.painter.keymap) {
                self.type_ahead.push(input);
            }
        }
        loop {
            while self.type_ahead.deliver_next(&mut self.screen, &mut self.driver.app, &self.painter.keymap).is_some() {
            }
            let was_busy = self.driver.app.is_busy();
            self.settle();
            if !was_busy {
                return self;
            }
        }
    }

    /// A newline is Enter.
    fn type_text(&mut self, text: &str) -> &mut Self {
        let name = |symbol: char| match symbol {
            ' ' => "space".to_owned(),
            '\n' => "enter".to_owned(),
            _ => symbol.to_string(),
        };
        self.press(&text.chars().map(name).collect::<Vec<_>>().join(" "))
    }

    /// Laying out may ask for a scene of another size.
    fn settle(&mut self) {
        loop {
            self.driver.settle();
            for effect in std::mem::take(&mut self.driver.unhandled) {
                match effect {
                    Effect::Offer(list) => self.screen.offer(list),
                    _ => self.has_other_effects = true,
                }
            }
            self.screen.lay_out(self.area, &mut self.driver.app, &self.painter);
            if !self.driver.app.is_busy() {
                return;
            }
        }
    }

    fn resize(&mut self, (width, height): (u16, u16)) -> &mut Self {
        self.area = Rect::new(0, 0, width, height);
        self.settle();
        self
    }

    /// On the last place where the screen has `text`.
    fn click(&mut self, text: &str) -> &mut Self {
        let rows = self.rows();
        self.click_among(&rows, text)
    }

    /// The inspector repeats the cursor's line below the code.
    fn click_in_code(&mut self, text: &str) -> &mut Self {
        let mut rows = self.rows();
        rows.truncate(rows.iter().rposition(|row| row.contains('╯')).unwrap());
        self.click_among(&rows, text)
    }

    fn click_among(&mut self, rows: &[String], text: &str) -> &mut Self {
        let row = rows.iter().rposition(|row| row.contains(text)).unwrap();
        let column = rows[row][..rows[row].rfind(text).unwrap()].chars().count();
        let kind = MouseEventKind::Down(MouseButton::Left);
        let event = MouseEvent { kind, column: column as u16, row: row as u16, modifiers: KeyModifiers::NONE };
        self.screen.mouse(event, &mut self.driver.app);
        self.settle();
        self
    }
}

/// Looking.
impl Ui {
    fn buffer(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(self.area);
        self.screen.lay_out(self.area, &mut self.driver.app, &self.painter);
        self.screen.draw(&mut buffer, &self.driver.app, &self.painter);
        buffer
    }

    fn rows(&mut self) -> Vec<String> {
        let buffer = self.buffer();
        buffer
            .content
            .chunks(self.area.width.into())
            .map(|row| row.iter().map(|cell| cell.symbol()).collect())
            .collect()
    }

    /// The first that holds `text`, with one space for each run of them.
    #[track_caller]
    fn row_with(&mut self, text: &str) -> String {
        let row = self.shows(text).rows().into_iter().find(|row| row.contains(text)).unwrap();
        row.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.rows().join("\n");
        assert!(screen.contains(text), "no `{text}` in:\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.rows().join("\n");
        assert!(!screen.contains(text), "`{text}` is in:\n{screen}");
        self
    }

    fn bottom_line(&mut self) -> String {
        self.rows().pop().unwrap().trim().into()
    }
}
