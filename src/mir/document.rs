//! The functions of a `.mir` file.
//!
//! This reads the few keys that matter line by line, not through a YAML parser: llc accepts files that strict YAML
//! refuses, and a file that llc refuses must still be shown.

use std::borrow::Cow;
use std::sync::Arc;

use index_vec::IndexVec;

use super::grammar::balanced_length;
use super::tables::{FrameObject, block_numbers};
use super::{Body, Interner, LineIdx, Properties};
use crate::target::{Name, Reg};

#[derive(Clone, Debug)]
pub struct SourceFunction {
    pub name: String,
    pub body: Arc<Body>,
    /// For each line of the body, its line in the file, from 1.
    pub line_numbers: IndexVec<LineIdx, usize>,
    /// The line of the file at which its YAML document starts.
    pub first_line: usize,
}

#[derive(Debug, Default)]
pub struct Document {
    pub functions: Vec<SourceFunction>,
}

/// A line of the file, with its number from 1.
type NumberedLine<'a> = (usize, &'a str);

impl Document {
    pub fn parse(text: &str, interner: &mut Interner) -> Self {
        let lines: Vec<NumberedLine> = (1..).zip(text.lines()).collect();
        let mut functions = Vec::new();
        for part in lines.chunk_by(|_, (_, next)| !next.starts_with("---") && !next.starts_with("...")) {
            // `--- |` starts the IR module.
            let (_, opening) = part[0];
            if !opening.trim_start_matches('-').trim_start().starts_with('|') {
                functions.extend(function(part, interner));
            }
        }
        Self { functions }
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    let line = line.trim_start();
    !line.is_empty() && !line.starts_with('#') && !line.starts_with("---")
}

fn function(part: &[NumberedLine], interner: &mut Interner) -> Option<SourceFunction> {
    let (_, first_content) = part.iter().find(|(_, line)| is_content(line) && !line.starts_with("..."))?;
    let top_level = indentation(first_content);
    let mut name = None;
    let mut section = "";
    let mut tables = TableReader::default();
    let mut lines = Vec::new();
    let mut line_numbers = IndexVec::new();
    for &(number, indented) in part.iter().filter(|(_, line)| is_content(line)) {
        let line = indented.trim();
        let is_top_level = indentation(indented) <= top_level && !line.starts_with('-');
        if is_top_level && let Some((key, value)) = line.split_once(':') {
            section = key.trim_end();
            match section {
                "name" => name = Some(scalar(value)),
                "tracksRegLiveness" => tables.properties.tracks_liveness = scalar(value) == "true",
                _ => tables.read(section, value),
            }
        } else if section != "body" {
            tables.read(section, line);
        } else if !line.starts_with(';') {
            for statement in statements(&without_comments(line)) {
                lines.push(interner.line(statement));
                line_numbers.push(number);
            }
        }
    }
    let variables = Some(tables.variables.iter().max().map_or(0, |last| last.saturating_add(1)));
    let properties = Properties { file_syntax: true, variables, ..tables.properties };
    let (first_line, _) = part[0];
    Some(SourceFunction { name: name?, body: Arc::new(Body::new(lines, properties)), line_numbers, first_line })
}

/// Gathers what the sections other than `body` say. An entry of a list may go on over several lines.
#[derive(Default)]
struct TableReader {
    properties: Properties,
    /// The register of the latest `id:` under `registers:`.
    register: Option<Reg>,
    /// The numbers of the stack objects that are no spill slots.
    variables: Vec<u32>,
}

impl TableReader {
    fn read(&mut self, section: &str, line: &str) {
        let tables = &mut self.properties.tables;
        match section {
            // - { id: 0, class: vreg_64 }
            "registers" => {
                for (key, value) in fields(line) {
                    match (key, self.register) {
                        ("id", _) => self.register = Some(Reg::virtual_named(&scalar(value))),
                        ("class", Some(register)) => {
                            self.properties.classes.push((register, Name::new(&scalar(value))))
                        }
                        _ => {}
                    }
                }
            }
            // - { reg: '$sgpr4_sgpr5', virtual-reg: '%0' }
            "liveins" | "machineFunctionInfo" => {
                let names = line.split('$').skip(1).filter_map(|rest| rest.split(['\'', '"', ',', ' ', '}']).next());
                self.properties.defined_on_entry.extend(names.map(Name::new));
            }
            "stack" => {
                read_frame_fields(&mut tables.frame, line, Reg::slot);
                for (key, value) in fields(line) {
                    match (key, scalar(value).parse::<u32>()) {
                        ("id", Ok(id)) => self.variables.push(id),
                        ("type", _) if scalar(value) == "spill-slot" => drop(self.variables.pop()),
                        _ => {}
                    }
                }
            }
            "fixedStack" => read_frame_fields(&mut tables.frame, line, Reg::fixed_slot),
            // value: '<2 x i32> <i32 1, i32 2>'
            "constants" => {
                if let Some((_, value)) = line.split_once("value:") {
                    tables.constants.push(scalar(value));
                }
            }
            // - id: 0
            //   blocks: [ '%bb.1', '%bb.2' ]
            "jumpTable" => {
                if fields(line).any(|(key, _)| key == "id") {
                    tables.jump_tables.push(Vec::new());
                }
                if let Some(table) = tables.jump_tables.last_mut() {
                    table.extend(block_numbers(line));
                }
            }
            _ => {}
        }
    }
}

/// The keys and values of `- { id: 0, class: vreg_64 }`.
fn fields(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = line.split([',', '{', '}']).filter_map(|field| field.split_once(':'));
    pairs.map(|(key, value)| (key.trim_start_matches([' ', '\t', '-']), value.trim()))
}

/// `- { id: 0, offset: 16, size: 8, alignment: 4, stack-id: sgpr-spill }`
fn read_frame_fields(frame: &mut Vec<FrameObject>, line: &str, slot_numbered: fn(u32) -> Reg) {
    for (key, value) in fields(line) {
        if key == "id"
            && let Ok(number) = value.parse()
        {
            let slot = slot_numbered(number);
            frame.push(FrameObject { slot, size: None, alignment: 1, offset: None, has_own_stack: false });
        }
        let Some(object) = frame.last_mut() else { continue };
        match key {
            "size" => object.size = value.parse().ok(),
            "alignment" => object.alignment = value.parse().unwrap_or(1),
            "offset" => object.offset = value.parse().ok(),
            "stack-id" => object.has_own_stack = value != "default",
            _ => {}
        }
    }
}

/// A YAML value, without its quotes or its comment.
fn scalar(value: &str) -> String {
    let value = value.trim();
    if let Some((quoted, _)) = value.strip_prefix('\'').and_then(|rest| rest.rsplit_once('\'')) {
        return quoted.replace("''", "'");
    }
    if let Some((quoted, _)) = value.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) {
        return quoted.replace("\\\"", "\"").replace("\\\\", "\\");
    }
    value.split(" #").next().unwrap_or_default().trim_end().to_owned()
}

/// A comment that explains an operand stays, as llc prints those too: `1 /* sideeffect */,`.
fn without_comments(line: &str) -> Cow<'_, str> {
    let mut is_quoted = false;
    for (at, symbol) in line.char_indices() {
        is_quoted ^= symbol == '"';
        let (before, rest) = line.split_at(at);
        if is_quoted {
            continue;
        }
        if symbol == ';' {
            return before.trim_end().into();
        }
        if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            let before = before.trim_end();
            let after = after.trim_start();
            let follows_number = before.ends_with(|last: char| last.is_ascii_digit());
            if !(follows_number && (after.is_empty() || after.starts_with([',', ';']))) {
                return format!("{before} {}", without_comments(after)).trim().to_owned().into();
            }
        }
    }
    line.into()
}

/// An instruction may stand on the line of a block's header, or of a brace of its bundle.
fn statements(mut line: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    while !line.is_empty() {
        let end = if line.starts_with('}') {
            Some(0)
        } else if line.starts_with("bb.") {
            line.match_indices(':').map(|(at, _)| at).find(|&at| line[..at].matches('"').count().is_multiple_of(2))
        } else if line.contains('{') {
            // Up to the brace, the line must be whole. One in a string, a constant or a type is not the bundle's.
            let ends_line = |&at: &usize| balanced_length(&line.as_bytes()[..=at], false) == Some(at);
            line.match_indices('{').map(|(at, _)| at).find(ends_line)
        } else {
            None
        };
        let (statement, rest) = line.split_at(end.map_or(line.len(), |end| end + 1));
        statements.push(statement);
        line = rest.trim_start();
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_hold_several_statements_and_comments() {
        let body = r#"bb.0."a:b": /* first */ BUNDLE { A /* why */ 1 /* one */, &"{ /* x */" ; {
            } %0 /* it */ = B"#;
        let function =
            Document::parse(&format!("name: f\nbody: |\n  {body}"), &mut Interner::default()).functions.remove(0);
        let lines: Vec<&str> = function.body.lines.iter().map(|line| line.text()).collect();
        assert_eq!(lines, [r#"bb.0."a:b":"#, "BUNDLE {", r#"A 1 /* one */, &"{ /* x */""#, "}", "%0 = B"]);
        assert_eq!(function.line_numbers, [3, 3, 3, 4, 4]);
    }

    #[test]
    fn functions_keep_their_line_numbers() {
        let text = "--- |\n  name: not this\n...\n---\nname: 'a b'\nregisters:\n  - { id: 0, class: vreg_64 }\n\
                    body: |\n  bb.0:\n    ; CHECK: x\n\tS_NOP 0 ; why\n---\nname: g # note\ntracksRegLiveness: true\n";
        let functions = Document::parse(text, &mut Interner::default()).functions;
        assert_eq!(functions.iter().map(|f| f.name.as_str()).collect::<Vec<_>>(), ["a b", "g"]);
        assert_eq!(functions[0].body.lines[1].text(), "S_NOP 0");
        assert_eq!(functions[0].line_numbers, [9, 11]);
        assert_eq!(functions[0].body.properties.classes[0].1.text(), "vreg_64");
        assert!(functions[1].body.properties.tracks_liveness);
    }
}
