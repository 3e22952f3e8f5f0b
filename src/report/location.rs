//! An instruction's place in the source, as fields of a JSON record.

use serde::Serialize;

use crate::mir::SourcePosition;
use crate::model::Location;

#[derive(Serialize)]
pub struct LocationFields {
    location: Option<Position>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inlined_at: Vec<Position>,
}

#[derive(Serialize)]
struct Position {
    file: &'static str,
    line: u32,
    column: u32,
}

impl LocationFields {
    pub fn of(location: &Location) -> Self {
        let position = |SourcePosition { file, line, column }| Position { file: file.text(), line, column };
        Self { location: location.own().map(position), inlined_at: location.inlined_at().map(position).collect() }
    }
}
