//! A line as the pairing sees it.

use std::hash::{Hash, Hasher};

use index_vec::IndexVec;
use rustc_hash::FxHasher;

use crate::diff::machine;
use crate::mir::{BlockIdx, Function, Instr, Line, LineIdx, Statement};

pub struct Item<'a> {
    pub text: &'a str,
    pub instr: Option<&'a Instr>,
    /// Equal for lines that differ only in flags, classes and annotations.
    pub exact_key: u64,
    pub shape: Shape,
    /// `None` above the first header.
    pub block: Option<BlockIdx>,
}

/// What is left of a line without its registers, blocks and slots.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Frame objects and the like, above the first block.
    Preamble,
    Header,
    Successors,
    LiveIns,
    BundleEnd,
    Comment,
    /// With [`Instr::shape_key`].
    Instr(u64),
}

pub fn items(function: &Function) -> IndexVec<LineIdx, Item<'_>> {
    let lines = &function.body.lines;
    let code_start = function.body.code_start();
    let mut items = IndexVec::with_capacity(lines.len());
    let mut block = None;
    for (index, line) in lines.iter_enumerated() {
        if index < code_start {
            items.push(Item::without_instr(line, Shape::Preamble, None));
            continue;
        }
        items.push(match function.statement(index) {
            Statement::Instr(instr) => Item {
                text: line.text(),
                instr: Some(instr),
                exact_key: instr.exact_key,
                shape: Shape::Instr(instr.shape_key),
                block,
            },
            Statement::Header(_) => {
                block = function.block_on_line(index);
                Item::without_instr(line, Shape::Header, block)
            }
            Statement::Successors(_) => Item::without_instr(line, Shape::Successors, block),
            Statement::LiveIns(_) => Item::without_instr(line, Shape::LiveIns, block),
            Statement::BundleEnd => Item::without_instr(line, Shape::BundleEnd, block),
            Statement::Comment => Item::without_instr(line, Shape::Comment, block),
        });
    }
    items
}

impl<'a> Item<'a> {
    fn without_instr(line: &'a Line, shape: Shape, block: Option<BlockIdx>) -> Self {
        Self { text: line.text(), instr: None, exact_key: line.key().short(), shape, block }
    }

    /// The exact key, if the line is an instruction.
    pub fn instr_key(&self) -> Option<u64> {
        if self.instr.is_some() { Some(self.exact_key) } else { None }
    }

    /// A key of the shape with its subregister indices, as in `_.sub1 = COPY _.sub0`. `None` if it has no index.
    pub fn indexed_shape(&self) -> Option<u64> {
        let instr = self.instr?;
        if instr.regs().all(|operand| machine::index_key(operand).is_none()) {
            return None;
        }
        let mut hasher = FxHasher::default();
        for operand in instr.regs() {
            machine::index_key(operand).hash(&mut hasher);
        }
        Some(hasher.finish() ^ instr.shape_key)
    }

    /// Whether both have subregister indices, and the same ones in the same shape.
    pub fn has_same_indices(&self, other: &Item) -> bool {
        let own = self.indexed_shape();
        own.is_some() && own == other.indexed_shape()
    }

    pub fn is_copy_like(&self) -> bool {
        self.instr.is_some_and(machine::is_copy_like)
    }
}
