//! What a function has besides its code: frame objects, constants and jump tables.
//!
//! A dump prints them above the first block, and a `.mir` file has a YAML list for each.

use super::Body;
use crate::target::Reg;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FrameObject {
    pub slot: Reg,
    /// In bytes. `None` if it is dead, or its size is only known when the function runs.
    pub size: Option<u64>,
    pub alignment: u64,
    /// From the stack pointer on entry. Most objects get it only from frame lowering.
    pub offset: Option<i64>,
    /// It does not live in memory, as an SGPR that is spilled to a thread of a VGPR does not.
    pub has_own_stack: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tables {
    pub frame: Vec<FrameObject>,
    /// A dump has `1.000000e+00, align=8`, and a `.mir` file `double 1.000000e+00`.
    pub constants: Vec<String>,
    /// The numbers of each table's blocks.
    pub jump_tables: Vec<Vec<u32>>,
}

impl Body {
    pub fn tables(&self) -> Tables {
        let mut tables = self.properties.tables.clone();
        let lines = &self.lines[..self.code_start()];
        let fixed_objects = lines.iter().filter(|line| line.text().starts_with("fi#-")).count();
        for line in lines {
            let Some((label, description)) = line.text().split_once(':') else { continue };
            if let Some(index) = label.strip_prefix("fi#") {
                tables.frame.extend(dumped_object(index, description, fixed_objects));
            } else if label.starts_with("cp#") {
                tables.constants.push(description.trim().into());
            } else if label.starts_with("%jump-table.") {
                tables.jump_tables.push(block_numbers(description));
            }
        }
        tables
    }
}

/// `fi#-1: id=1 size=4, align=16, fixed, at location [SP+8]`
fn dumped_object(index: &str, description: &str, fixed_objects: usize) -> Option<FrameObject> {
    let index: i64 = index.parse().ok()?;
    let slot = match u32::try_from(index) {
        Ok(number) => Reg::slot(number),
        Err(_) => Reg::fixed_slot(u32::try_from(index + fixed_objects as i64).ok()?),
    };
    let field = |key: &str| description.split([' ', ',']).find_map(|word| word.strip_prefix(key));
    let offset = field("[SP").map(|offset| offset.trim_end_matches(']').parse().unwrap_or(0));
    Some(FrameObject {
        slot,
        size: field("size=").and_then(|size| size.parse().ok()),
        alignment: field("align=").and_then(|alignment| alignment.parse().ok()).unwrap_or(1),
        offset,
        has_own_stack: field("id=").is_some(),
    })
}

pub(super) fn block_numbers(text: &str) -> Vec<u32> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    text.split("%bb.").skip(1).filter_map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::{Document, Interner, Properties};

    fn expected() -> Tables {
        let fixed = FrameObject {
            slot: Reg::fixed_slot(0),
            size: Some(4),
            alignment: 16,
            offset: Some(8),
            has_own_stack: false,
        };
        let spill =
            FrameObject { slot: Reg::slot(0), size: Some(8), alignment: 4, offset: Some(0), has_own_stack: true };
        Tables { frame: vec![fixed, spill], constants: vec!["double 1.0".into()], jump_tables: vec![vec![1, 2, 1]] }
    }

    #[test]
    fn a_dump_has_tables() {
        let text = "Frame Objects:\nfi#-1: size=4, align=16, fixed, at location [SP+8]\n\
                    fi#0: id=1 size=8, align=4, at location [SP]\nJump Tables:\n%jump-table.0: %bb.1 %bb.2 %bb.1\n\
                    Constant Pool:\ncp#0: double 1.0\nbb.0:";
        let mut interner = Interner::default();
        let body = Body::new(text.lines().map(|line| interner.line(line)).collect(), Properties::default());
        assert_eq!(body.tables(), expected());
    }

    #[test]
    fn a_file_has_the_same() {
        let text = "---\nname: f\nfixedStack:\n  - { id: 0, offset: 8, size: 4, alignment: 16, stack-id: default }\n\
                    stack:\n  - { id: 0, name: '', type: spill-slot, offset: 0, size: 8,\n      alignment: 4, stack-id: sgpr-spill }\n\
                    constants:\n  - id: 0\n    value: 'double 1.0'\n    alignment: 8\n\
                    jumpTable:\n  kind: inline\n  entries:\n    - id: 0\n      blocks: [ '%bb.1', '%bb.2',\n        '%bb.1' ]\n\
                    body: |\n  bb.0:\n";
        assert_eq!(Document::parse(text, &mut Interner::default()).functions[0].body.tables(), expected());
    }
}
