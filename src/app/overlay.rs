//! What can lie over the code: a list to pick from, a question, or a page to read. At most one does.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use tui_input::{Input, InputRequest};

use super::{App, Effect, Pane};
use crate::model::Place;
use crate::trace::Form;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Good,
    Note,
    Warning,
    Error,
    Pin(usize),
    Code(Form),
}

#[derive(Clone, Debug, Default)]
pub struct Text(pub Vec<(Tone, String)>);

impl Text {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.0.push((tone, text.into()));
        self
    }
}

/// What picking an item does.
#[derive(Clone, Debug)]
pub enum Choice {
    Function(String),
    Stage(usize),
    Run(usize),
    GoOn,
    /// A line of any function and stage.
    Place(String, Place),
    /// A line of the scene in view.
    Line(Pane, usize),
}

pub struct Item {
    pub text: Text,
    /// What typing is matched against, if not all of the text.
    pub name: Option<String>,
    /// Shown in full below the list, for the selected item.
    pub note: String,
    pub choice: Choice,
}

impl Item {
    pub fn new(text: Text, choice: Choice) -> Self {
        Self { text, name: None, note: String::new(), choice }
    }
}

pub struct Picker {
    pub title: String,
    /// Column heads.
    pub heads: Vec<Text>,
    pub items: Vec<Item>,
    pub filter: Input,
    /// Positions in `items`, the best match first.
    pub shown: Vec<usize>,
    /// A position in `shown`.
    pub selected: usize,
}

impl Picker {
    fn refilter(&mut self) {
        let pattern = Pattern::new(self.filter.value(), CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let (mut matcher, mut buffer) = (Matcher::default(), Vec::new());
        let mut rank = |item: &Item| {
            let name = item.name.clone().unwrap_or_else(|| item.text.0.iter().map(|part| part.1.as_str()).collect());
            let score = pattern.score(Utf32Str::new(&name, &mut buffer), &mut matcher)?;
            Some((!name.split(' ').any(|word| word == self.filter.value()), u32::MAX - score))
        };
        let mut ranked: Vec<_> =
            self.items.iter().enumerate().filter_map(|(at, item)| Some((rank(item)?, at))).collect();
        ranked.sort_unstable();
        (self.shown, self.selected) = (ranked.into_iter().map(|(_, at)| at).collect(), 0);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Search,
    Refs,
    Pin,
    Export,
    Flags,
}

impl Question {
    pub fn label(self) -> &'static str {
        ["/", "defs and uses of: ", "pin: ", "write the test to: ", "llc "][self as usize]
    }
}

pub enum Overlay {
    Picker(Picker),
    /// With whether its text is only a suggestion, which typing replaces.
    Prompt(Question, Input, bool),
    Page {
        title: &'static str,
        lines: Vec<Text>,
        scroll: usize,
    },
    Command,
    FileCheck {
        scroll: usize,
    },
    Help {
        scroll: usize,
    },
}

impl Overlay {
    pub fn takes_text(&self) -> bool {
        matches!(self, Self::Picker(_) | Self::Prompt(..))
    }
}

/// A key in an overlay.
#[derive(Clone, Copy, Debug)]
pub enum Typed {
    Edit(InputRequest),
    Move(isize),
    Accept,
    Cancel,
}

impl App {
    pub(super) fn pick(&mut self, title: impl Into<String>, items: Vec<Item>, selected: usize) {
        self.pick_under(title, Vec::new(), items, selected);
    }

    pub(super) fn pick_under(&mut self, title: impl Into<String>, heads: Vec<Text>, items: Vec<Item>, selected: usize) {
        let shown = (0..items.len()).collect();
        self.overlay = Some(Overlay::Picker(Picker {
            title: title.into(),
            heads,
            items,
            filter: Input::default(),
            shown,
            selected,
        }));
    }

    pub(super) fn ask(&mut self, question: Question, start: impl Into<String>) {
        self.overlay = Some(Overlay::Prompt(question, Input::new(start.into()), question != Question::Flags));
    }

    pub fn typed(&mut self, typed: Typed) {
        let Some(mut overlay) = self.overlay.take() else { return };
        match (&mut overlay, typed) {
            (_, Typed::Cancel) => return,
            (Overlay::Picker(picker), Typed::Accept) if !picker.shown.is_empty() => {
                return self.choose(picker.items[picker.shown[picker.selected]].choice.clone());
            }
            (Overlay::Picker(picker), Typed::Move(rows)) => {
                picker.selected = picker.selected.saturating_add_signed(rows).min(picker.shown.len().saturating_sub(1))
            }
            (Overlay::Picker(picker), Typed::Edit(request)) => {
                _ = picker.filter.handle(request).filter(|change| change.value).inspect(|_| picker.refilter())
            }
            (Overlay::Prompt(_, input, is_suggestion), Typed::Edit(request)) => {
                if std::mem::take(is_suggestion) && matches!(request, InputRequest::InsertChar(_)) {
                    input.reset();
                }
                input.handle(request);
            }
            (Overlay::Prompt(question, input, _), Typed::Accept) => {
                return self.answered(*question, input.value().trim());
            }
            (Overlay::Command, Typed::Edit(InputRequest::InsertChar('y'))) => {
                self.effects.push(Effect::Copy(self.loaded.info.commands.join("\n")));
                return self.say(Tone::Good, "copied the command");
            }
            (Overlay::Command, Typed::Edit(InputRequest::InsertChar('e'))) => return self.ask_flags(),
            (
                Overlay::Page { scroll, .. } | Overlay::FileCheck { scroll } | Overlay::Help { scroll },
                Typed::Move(rows),
            ) => *scroll = scroll.saturating_add_signed(rows),
            (
                Overlay::Page { .. } | Overlay::FileCheck { .. } | Overlay::Help { .. } | Overlay::Command,
                Typed::Accept,
            ) => return,
            _ => {}
        }
        self.overlay = Some(overlay);
    }

    fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Function(name) => self.go_to_function(&name),
            Choice::Stage(stage) => {
                self.stage = stage.min(self.timeline().map_or(0, |timeline| timeline.stages.len() - 1))
            }
            Choice::Run(position) => {
                self.rerun(|request| (request.run, request.args_replace_run_line) = (Some(position + 1), false))
            }
            Choice::GoOn => self.go_on(),
            Choice::Place(function, place) => self.jump(&function, place),
            Choice::Line(pane, line) => self.leap(pane, line),
        }
        self.refresh();
    }

    fn answered(&mut self, question: Question, text: &str) {
        match question {
            Question::Search => self.start_search(text),
            Question::Flags => self.set_flags(text),
            _ if text.is_empty() => {}
            Question::Refs => self.list_refs(text),
            Question::Pin => self.pin_named(text),
            Question::Export => self.export(text),
        }
    }
}
