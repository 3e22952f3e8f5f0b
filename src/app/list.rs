//! A list of places to go to. It is plain data, so that another thread can build it.

use super::SceneLine;
use crate::mir::SourcePosition;
use crate::model::Place;
use crate::trace::StageIdx;
use crate::view::Text;

/// What picking an item does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Function(String),
    Stage(StageIdx),
    /// By position among the RUN lines.
    RunLine(usize),
    GoOn,
    /// A line of any function and stage.
    Place {
        function: String,
        place: Place,
    },
    /// A line of the scene in view.
    Line(SceneLine),
    /// Marks its instructions.
    SourceLine(SourcePosition),
    /// The one whose values are shown.
    Thread(usize),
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

    pub fn named(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }
}

pub struct List {
    pub title: String,
    /// The heads of the columns, line by line.
    pub heads: Vec<Text>,
    pub items: Vec<Item>,
    /// The item to start on.
    pub selected: usize,
}

impl List {
    pub fn new(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self { title: title.into(), heads: Vec::new(), items, selected: 0 }
    }

    pub fn starting_on(self, selected: usize) -> Self {
        Self { selected, ..self }
    }

    pub fn under(self, heads: Vec<Text>) -> Self {
        Self { heads, ..self }
    }
}
