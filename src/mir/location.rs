//! Where in the source an instruction comes from.

use std::fmt;

use crate::target::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: Name,
    pub line: u32,
    /// 0 if it is not known.
    pub column: u32,
}

impl SourcePosition {
    pub fn is_on_line_of(self, other: Self) -> bool {
        self.file == other.file && self.line == other.line
    }

    /// Without the file's folder.
    pub fn in_short(self) -> String {
        self.to_string().rsplit('/').next().unwrap_or_default().into()
    }

    pub fn without_column(self) -> Self {
        Self { column: 0, ..self }
    }
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.text(), self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugLocation {
    /// The number of its metadata node, if it has one.
    pub node: Option<u32>,
    /// Its own position, then each that it was inlined at. Only a dump prints them.
    pub positions: Vec<SourcePosition>,
}

impl DebugLocation {
    /// From `debug-location !3` and the comment `a.h:1:2 @[ a.c:7:10 ]` that a dump puts at the end of the line.
    pub(super) fn read(operand: &str, comment: &str) -> Option<Self> {
        let node = operand.strip_prefix("debug-location ")?;
        // After those of a DBG_VALUE comes its variable's line.
        let comment = comment.split(" line no:").next().unwrap_or_default();
        let positions = comment.trim_end_matches([' ', ']', '{']).split(" @[ ").map_while(position).collect();
        Some(Self { node: node.trim_start_matches('!').parse().ok(), positions })
    }
}

/// `a.c:7:10`, or `a.c:7`. A file's name may hold colons.
fn position(text: &str) -> Option<SourcePosition> {
    let (before, last) = text.trim().rsplit_once(':')?;
    let last = last.parse().ok()?;
    if let Some((file, line)) = before.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        return Some(SourcePosition { file: Name::new(file), line, column: last });
    }
    Some(SourcePosition { file: Name::new(before), line: last, column: 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_lists_where_it_was_inlined() {
        let location = DebugLocation::read("debug-location !3", " C:/a.h:1:2 @[ a.c:7 ] line no:1").unwrap();
        let positions: Vec<_> = location.positions.iter().map(|at| (at.file.text(), at.line, at.column)).collect();
        assert_eq!((location.node, positions), (Some(3), vec![("C:/a.h", 1, 2), ("a.c", 7, 0)]));
    }
}
