//! Where a line is, in words: its block, and the loops and regions around it.

use crate::analysis::Analysed;
use crate::mir::{BlockIdx, Function, LineIdx};
use crate::model::{Enclosure, enclosures_on_line};
use crate::trace::{Form, Stage, assembly};

use super::shorten;

/// `bb.3`, or `bb.3.for.body` if it has a name.
pub fn block_name(function: &Function, block: BlockIdx) -> String {
    let header = function.body.lines[function.header_line(block)].text();
    let name = header.split([' ', ':']).next().unwrap_or(header);
    name.to_owned()
}

pub fn enclosure_name(enclosure: &Enclosure) -> String {
    match enclosure {
        Enclosure::Loop { header, is_divergent: true } => format!("divergent loop bb.{header}"),
        Enclosure::Loop { header, is_divergent: false } => format!("loop bb.{header}"),
        Enclosure::Region(term) => format!("region &{term}"),
    }
}

/// The lines of IR or assembly at which blocks start, with their names.
pub fn text_labels(stage: &Stage) -> Vec<(LineIdx, String)> {
    let mut labels = Vec::new();
    for (index, line) in stage.body.lines.iter_enumerated() {
        let text = line.text();
        let label = match stage.form {
            Form::Mir => None,
            Form::Asm => assembly::block_number(text).map(|number| format!("bb.{number}")),
            Form::Ir if text.starts_with([' ', ';']) || text.starts_with("define ") => None,
            Form::Ir => text.split_once(':').map(|(name, _)| format!("%{name}")),
        };
        labels.extend(label.map(|label| (index, label)));
    }
    labels
}

pub struct Bearings {
    pub text: String,
    /// It still names the innermost loop and the innermost region, where there are any.
    pub is_complete: bool,
}

/// `loop bb.1 › region &%2 › bb.3`, in at most `width` columns. The innermost loop and region are the last to go.
pub fn bearings(stage: &Analysed, line: LineIdx, width: usize) -> Bearings {
    let function = &*stage.function;
    let Some(block) = function.block_on_line(line) else {
        return Bearings { text: shorten("frame", width), is_complete: true };
    };
    let mut enclosures = enclosures_on_line(stage, line);
    let fits = |text: &str| text.chars().count() <= width;
    let whole = path(enclosures.iter().map(enclosure_name), &block_name(function, block));
    if fits(&whole) {
        return Bearings { text: whole, is_complete: true };
    }
    let number = format!("bb.{}", function.block(block).number);
    let mut start = "";
    let mut is_complete = true;
    loop {
        let brief = format!("{start}{}", path(enclosures.iter().map(brief_name), &number));
        if fits(&brief) {
            return Bearings { text: brief, is_complete };
        }
        if enclosures.is_empty() {
            return Bearings { text: shorten(&number, width), is_complete: is_complete && fits(&number) };
        }
        let has_inner_one_of_its_kind = |position: usize| {
            let kind = std::mem::discriminant(&enclosures[position]);
            enclosures[position + 1..].iter().any(|inner| std::mem::discriminant(inner) == kind)
        };
        let outer = (0..enclosures.len()).find(|&position| has_inner_one_of_its_kind(position));
        is_complete &= outer.is_some();
        enclosures.remove(outer.unwrap_or(0));
        start = "… ";
    }
}

fn brief_name(enclosure: &Enclosure) -> String {
    match enclosure {
        Enclosure::Loop { header, .. } => format!("loop bb.{header}"),
        Enclosure::Region(term) => format!("&{term}"),
    }
}

fn path(enclosures: impl Iterator<Item = String>, block: &str) -> String {
    let mut path: String = enclosures.map(|name| name + " › ").collect();
    path.push_str(block);
    path
}
