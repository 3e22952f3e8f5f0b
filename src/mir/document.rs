//! The functions of a `.mir` file.
//!
//! This reads the few keys that matter line by line, not through a YAML parser: llc accepts files that strict YAML
//! refuses, and a file that llc refuses must still be shown.

use std::sync::Arc;

use super::{Body, Interner, Properties};
use crate::target::{Reg, RegClass, RegRange};

#[derive(Clone, Debug)]
pub struct SourceFunction {
    pub name: String,
    pub body: Arc<Body>,
    /// For each line of the body, its line in the file, from 1.
    pub line_numbers: Vec<usize>,
    /// The line of the file at which its YAML document starts.
    pub first_line: usize,
}

#[derive(Debug, Default)]
pub struct Document {
    pub functions: Vec<SourceFunction>,
}

impl Document {
    pub fn parse(text: &str, interner: &mut Interner) -> Self {
        let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
        let parts = lines.chunk_by(|_, (_, next)| !next.starts_with("---") && !next.starts_with("..."));
        let is_ir = |part: &&[(usize, &str)]| part[0].1.trim_start_matches('-').trim_start().starts_with('|');
        Self { functions: parts.filter(|part| !is_ir(part)).filter_map(|part| function(part, interner)).collect() }
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn function(part: &[(usize, &str)], interner: &mut Interner) -> Option<SourceFunction> {
    let is_content = |line: &str| !matches!(line.trim_start().as_bytes(), [] | [b'#', ..] | [b'-', b'-', b'-', ..]);
    let top_level = indentation(part.iter().find(|(_, line)| is_content(line) && !line.starts_with("..."))?.1);
    let (mut name, mut section) = (None, "");
    let mut properties = Properties { file_syntax: true, ..Properties::default() };
    let (mut lines, mut line_numbers) = (Vec::new(), Vec::new());
    let mut declared = None;
    for &(number, raw) in part.iter().filter(|(_, line)| is_content(line)) {
        let line = raw.trim();
        let key = line.split_once(':').filter(|_| indentation(raw) <= top_level && !line.starts_with('-'));
        if let Some((key, value)) = key {
            section = key.trim_end();
            match section {
                "name" => name = Some(scalar(value)),
                "tracksRegLiveness" => properties.tracks_liveness = scalar(value) == "true",
                _ => {}
            }
        }
        match section {
            "body" if key.is_none() && !line.starts_with(';') => {
                lines.push(interner.line(without_comment(line)));
                line_numbers.push(number);
            }
            "registers" => {
                for (key, value) in line.split([',', '{', '}']).filter_map(|field| field.split_once(':')) {
                    match key.trim_start_matches([' ', '\t', '-']) {
                        "id" => declared = Some(Reg::virtual_named(&scalar(value))),
                        "class" => {
                            properties.classes.extend(declared.map(|reg| (reg, RegClass::new(&scalar(value), ""))))
                        }
                        _ => {}
                    }
                }
            }
            "liveins" | "machineFunctionInfo" => {
                let names = line.split('$').skip(1).filter_map(|rest| rest.split(['\'', '"', ',', ' ', '}']).next());
                let units = names.filter_map(RegRange::amdgpu).flat_map(RegRange::parts);
                properties.defined_on_entry.extend(units.map(|(unit, _)| unit));
            }
            _ => {}
        }
    }
    Some(SourceFunction {
        name: name?,
        body: Arc::new(Body::new(lines, properties)),
        line_numbers,
        first_line: part[0].0,
    })
}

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

fn without_comment(line: &str) -> &str {
    let mut quoted = false;
    let comment = line.find(|c| {
        quoted ^= c == '"';
        c == ';' && !quoted
    });
    line[..comment.unwrap_or(line.len())].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_keep_their_line_numbers() {
        let text = "--- |\n  name: not this\n...\n---\nname: 'a b'\nregisters:\n  - { id: 0, class: vreg_64 }\n\
                    body: |\n  bb.0:\n    ; CHECK: x\n\tS_NOP 0 ; why\n---\nname: g # note\ntracksRegLiveness: true\n";
        let functions = Document::parse(text, &mut Interner::default()).functions;
        assert_eq!(functions.iter().map(|f| f.name.as_str()).collect::<Vec<_>>(), ["a b", "g"]);
        assert_eq!(functions[0].body.lines[1].text(), "S_NOP 0");
        assert_eq!(functions[0].line_numbers, [9, 11]);
        assert_eq!(functions[0].body.properties.classes[0].1.halves, 4);
        assert!(functions[1].body.properties.tracks_liveness);
    }
}
