//! The little that mirdbg reads of LLVM IR: where functions start and end, and their target attributes.

use rustc_hash::FxHashMap;

/// The name in a `define` line, as llc prints it in banners: without `@`, quotes or escapes.
pub fn defined_name(line: &str) -> Option<String> {
    let (_, name) = line.strip_prefix("define").filter(|rest| rest.starts_with([' ', '\t']))?.split_once('@')?;
    let Some(quoted) = name.strip_prefix('"') else {
        let name = name.split(['(', ' ']).next()?;
        // `@0` is a function without a name.
        return Some(if name.bytes().all(|byte| byte.is_ascii_digit()) { "" } else { name }.into());
    };
    let mut pieces = quoted.split('"').next()?.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let escaped = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(escaped.into_iter().chain(piece.bytes().skip(2 * usize::from(escaped.is_some()))));
    }
    Some(crate::text::printable(&String::from_utf8_lossy(&bytes)).into_owned())
}

pub struct Definition<'a> {
    pub name: String,
    /// From 1.
    pub first_line: usize,
    pub lines: Vec<&'a str>,
    pub cpu: Option<&'a str>,
    pub features: &'a str,
}

/// The functions of a `.ll` file, or of the IR module in a `.mir` file.
pub fn definitions(text: &str) -> Vec<Definition<'_>> {
    let groups = text.lines().filter_map(|line| line.trim_start().strip_prefix("attributes ")?.split_once('='));
    let groups: FxHashMap<&str, &str> = groups.map(|(number, attributes)| (number.trim(), attributes)).collect();
    let mut found = Vec::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((first_line, head)) = lines.next() {
        let Some(name) = defined_name(head.trim_start()) else { continue };
        let mut body = vec![head];
        let mut depth = 0;
        let mut closes = |line: &str| {
            let code = line.split(';').next().unwrap_or_default().trim_end();
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            code.trim_start() == "}" || depth <= 0 && code.ends_with('}')
        };
        while body.last().is_some_and(|line| !closes(line)) {
            let Some((_, line)) = lines.next() else { break };
            body.push(line);
        }
        let signature = &body[..=body.iter().position(|line| line.trim_end().ends_with('{')).unwrap_or(0)];
        let named_groups =
            signature.iter().flat_map(|line| line.split([' ', ')', '{'])).filter_map(|word| groups.get(word));
        let attribute =
            |key: &str| signature.iter().chain(named_groups.clone()).find_map(|text| quoted_after(text, key));
        let (cpu, features) = (attribute("\"target-cpu\"="), attribute("\"target-features\"=").unwrap_or_default());
        found.push(Definition { name, first_line, lines: body, cpu, features });
    }
    found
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
        let found: Vec<_> = definitions(text).into_iter().map(|d| (d.name, d.lines.len(), d.cpu, d.features)).collect();
        assert_eq!(found, [("a\"b".into(), 1, None, "+wavefrontsize64"), ("g".into(), 4, Some("gfx1010"), "")]);
    }
}
