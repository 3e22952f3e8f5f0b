//! What the IR says about a function, where there is any.

use crate::trace::{Form, Timeline, ir};

/// The function's `define` line. It is empty for a `.mir` file without IR, whose functions have no attributes, and `None`
/// for a log that starts after instruction selection.
pub fn definition(timeline: &Timeline) -> Option<&str> {
    let is_definition = |line: &&str| line.trim_start().starts_with("define");
    let first = timeline.stages.first()?;
    if first.form == Form::Ir {
        return first.body.lines.iter().map(|line| line.text()).find(is_definition);
    }
    let mut lines = timeline.module.iter().flat_map(|module| module.text.lines()).filter(is_definition);
    let own = lines.find(|line| ir::defined_name(line.trim_start()).as_ref() == Some(&timeline.name));
    own.or(timeline.source.as_ref().map(|_| ""))
}
