//! Reads the debug information of an IR module, and takes it out of a run.

mod stripping;

use std::ops::Range;

use rustc_hash::FxHashMap;

pub use stripping::stripped;

use super::ir;
use crate::mir::SourcePosition;
use crate::target::Name;
use crate::text::printable;

/// Metadata can form a ring.
const MOST_LINKS: usize = 256;

pub struct File {
    pub name: String,
    pub folder: String,
}

pub fn files(module: &str) -> Vec<File> {
    let mut files = Vec::new();
    for (start, _) in module.match_indices("!DIFile(") {
        let node = module[start..].lines().next().unwrap_or_default();
        if let Some(name) = text_field(node, "filename") {
            files.push(File { name, folder: text_field(node, "directory").unwrap_or_default() });
        }
    }
    files
}

/// Where each numbered node of debug information stands in a module.
#[derive(Debug)]
pub struct Nodes(FxHashMap<u32, Range<usize>>);

impl Nodes {
    pub fn of(module: &str) -> Self {
        let mut nodes = FxHashMap::default();
        let mut start = 0;
        for line in module.split_inclusive('\n') {
            // !12 = !DILocation(line: 7, column: 10, scope: !9)
            if let Some((number, node)) = line.trim_start().strip_prefix('!').and_then(|rest| rest.split_once(" = "))
                && node.contains("!DI")
                && let Ok(number) = number.parse()
            {
                nodes.insert(number, start..start + line.len());
            }
            start += line.len();
        }
        Self(nodes)
    }

    /// For a line of the module itself, such as `ret void, !dbg !12` or `RET debug-location !12`. Its own position comes
    /// first, and then each that it was inlined at.
    pub fn positions(&self, module: &str, line: &str) -> Vec<SourcePosition> {
        let mut positions = Vec::new();
        let Some((_, reference)) = line.rsplit_once("!dbg ").or(line.rsplit_once("debug-location ")) else {
            return positions;
        };
        let mut next = if reference.starts_with("!DI") { Some(reference) } else { self.node(module, reference) };
        while let Some(node) = next
            && let Some(file) = self.file_of(module, node)
            && positions.len() < MOST_LINKS
        {
            positions.push(SourcePosition {
                file,
                line: number_field(node, "line"),
                column: number_field(node, "column"),
            });
            next = field(node, "inlinedAt").and_then(|reference| self.node(module, reference));
        }
        positions
    }

    /// The node that a text starting with `!12` refers to.
    fn node<'a>(&self, module: &'a str, reference: &str) -> Option<&'a str> {
        module.get(self.0.get(&leading_number(reference.strip_prefix('!')?)?)?.clone())
    }

    /// A location has a scope, and that has a file.
    fn file_of<'a>(&self, module: &'a str, mut node: &'a str) -> Option<Name> {
        for _ in 0..MOST_LINKS {
            if node.contains("!DIFile(") {
                return Some(Name::new(&text_field(node, "filename")?));
            }
            node = self.node(module, field(node, "file").or(field(node, "scope"))?)?;
        }
        None
    }
}

/// All that follows `name: ` in a node.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = node.split_once(&format!("({name}: ")).or_else(|| node.split_once(&format!(", {name}: ")))?;
    Some(rest)
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|symbol: char| !symbol.is_ascii_digit()).next()?.parse().ok()
}

/// LLVM leaves out a field that is 0.
fn number_field(node: &str, name: &str) -> u32 {
    field(node, name).and_then(leading_number).unwrap_or(0)
}

fn text_field(node: &str, name: &str) -> Option<String> {
    let quoted = field(node, name)?.strip_prefix('"')?.split('"').next()?;
    Some(printable(&String::from_utf8_lossy(&ir::unescaped(quoted))).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"
!1 = !DIFile(filename: "caf\C3\A9.c", directory: "/src")
!2 = !DIFile(filename: "a.h", directory: "")
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 3, scopeLine: 4)
!4 = distinct !DISubprogram(name: "g", scope: !1, file: !2, line: 1)
!5 = distinct !DILocation(line: 7, column: 10, scope: !3)
!6 = !DILocation(line: 2, scope: !4, inlinedAt: !5)
!7 = !DILocation(line: 1, scope: !7, inlinedAt: !7)
"#;

    #[test]
    fn a_location_leads_through_its_scope_to_its_file() {
        let positions = |line| {
            let found = Nodes::of(MODULE).positions(MODULE, line);
            found.iter().map(SourcePosition::to_string).collect::<Vec<_>>()
        };
        assert_eq!(positions("ret void, !dbg !6, !tbaa !1"), ["a.h:2", "café.c:7:10"]);
        assert_eq!(positions("define void @f() !dbg !3 {"), ["café.c:3"]);
        assert_eq!(positions("RET debug-location !DILocation(line: 9, column: 1, scope: !3)"), ["café.c:9:1"]);
        assert!(positions("ret void, !dbg !7").is_empty());
        assert!(positions("ret void, !dbg !8").is_empty());
        assert_eq!(files(MODULE)[0].folder, "/src");
    }
}
