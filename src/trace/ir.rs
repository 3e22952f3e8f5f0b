//! The little that mirdbg reads of LLVM IR: where functions start and end, and their target attributes.

use rustc_hash::FxHashMap;

use crate::text::printable;

/// The name in a `define` line, as llc prints it in banners: without `@`, quotes or escapes.
pub fn defined_name(line: &str) -> Option<String> {
    let signature = line.strip_prefix("define")?.strip_prefix([' ', '\t'])?;
    let (_, name) = signature.split_once('@')?;
    // define void @"a\22b"() {
    if let Some(quoted) = name.strip_prefix('"') {
        let bytes = unescaped(quoted.split('"').next()?);
        return Some(printable(&String::from_utf8_lossy(&bytes)).into_owned());
    }
    let name = name.split(['(', ' ']).next()?;
    // `@0` is a function without a name.
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    Some(if is_number { String::new() } else { name.into() })
}

/// A backslash and two hex digits stand for a byte.
pub(super) fn unescaped(name: &str) -> Vec<u8> {
    let mut pieces = name.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for mut piece in pieces {
        if let Some((digits, rest)) = piece.split_at_checked(2)
            && let Ok(byte) = u8::from_str_radix(digits, 16)
        {
            bytes.push(byte);
            piece = rest;
        }
        bytes.extend(piece.bytes());
    }
    bytes
}

pub struct Definition<'a> {
    pub name: String,
    /// From 1.
    pub first_line: usize,
    pub lines: Vec<&'a str>,
    attribute_texts: Vec<&'a str>,
}

impl<'a> Definition<'a> {
    /// The `gfx900` of `"target-cpu"="gfx900"`.
    pub fn attribute(&self, key: &str) -> Option<&'a str> {
        let start = format!("\"{key}\"=");
        self.attribute_texts.iter().find_map(|text| quoted_after(text, &start))
    }
}

/// The functions of a `.ll` file, or of the IR module in a `.mir` file.
pub fn definitions(text: &str) -> Vec<Definition<'_>> {
    let groups = attribute_groups(text);
    let mut found = Vec::new();
    let mut numbered_lines = (1..).zip(text.lines());
    while let Some((first_line, head)) = numbered_lines.next() {
        let Some(name) = defined_name(head.trim_start()) else { continue };
        let lines = take_definition(head, numbered_lines.by_ref().map(|(_, line)| line));
        found.push(Definition { name, first_line, attribute_texts: attribute_texts(&lines, &groups), lines });
    }
    found
}

/// Maps `#1` to the rest of `attributes #1 = { nounwind }`.
fn attribute_groups(text: &str) -> FxHashMap<&str, &str> {
    let mut groups = FxHashMap::default();
    for line in text.lines() {
        if let Some(group) = line.trim_start().strip_prefix("attributes ")
            && let Some((number, attributes)) = group.split_once('=')
        {
            groups.insert(number.trim(), attributes);
        }
    }
    groups
}

/// The lines from `head` to the brace that closes the function. Struct types have braces too.
fn take_definition<'a>(head: &'a str, following: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut lines = Vec::new();
    let mut depth = 0;
    for line in std::iter::once(head).chain(following) {
        lines.push(line);
        if memchr::memchr2(b'{', b'}', line.as_bytes()).is_none() {
            continue;
        }
        let code = line.split(';').next().unwrap_or_default().trim();
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        if code == "}" || (depth <= 0 && code.ends_with('}')) {
            break;
        }
    }
    lines
}

/// Where a function's attributes can stand: in the lines of its signature, and then in the groups that those name.
fn attribute_texts<'a>(definition: &[&'a str], groups: &FxHashMap<&str, &'a str>) -> Vec<&'a str> {
    let last_of_signature = definition.iter().position(|line| line.trim_end().ends_with('{')).unwrap_or(0);
    let signature = &definition[..=last_of_signature];
    let mut texts = signature.to_vec();
    for word in signature.iter().flat_map(|line| line.split([' ', ')', '{'])) {
        if let Some(group) = groups.get(word) {
            texts.push(group);
        }
    }
    texts
}

/// The names in `syncscope("agent")`, in the order in which they first appear.
pub fn sync_scopes(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for line in text.lines().filter(|line| line.contains("syncscope(")) {
        let code = line.split([';', '#']).next().unwrap_or_default();
        if let Some(name) = quoted_after(code, "syncscope(")
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    names
}

pub fn triple(text: &str) -> Option<&str> {
    text.lines().find_map(|line| quoted_after(line.trim_start().strip_prefix("target triple")?, "="))
}

fn quoted_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.trim_start().strip_prefix('"')?.split('"').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_have_names_extents_and_attributes() {
        let text = "define void @\"a\\22b\"() #1 { ret void }\ndefine { i32 } @g(\n i32 %x) \"target-cpu\"=\"gfx1010\" {\n  ret { i32 } undef\n}\n\
                    attributes #1 = { \"target-features\"=\"+wavefrontsize64\" }";
        let found: Vec<_> = definitions(text)
            .into_iter()
            .map(|d| (d.name.clone(), d.lines.len(), d.attribute("target-cpu"), d.attribute("target-features")))
            .collect();
        assert_eq!(found, [("a\"b".into(), 1, None, Some("+wavefrontsize64")), ("g".into(), 4, Some("gfx1010"), None)]);
    }
}
