//! What follows `::`, which says what memory an instruction accesses.

use super::grammar::balanced_length;
use super::literal;
use crate::target::{GenericType, Reg};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MemoryFlags: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const INVARIANT = 1 << 3;
        const ATOMIC = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    /// `%stack.0` or `%fixed-stack.0`
    Slot(Reg),
    /// `%stack.0.buffer`: a slot that has a name is a variable of the program, and no spill slot.
    Variable(Reg),
    /// The arguments of a call.
    Stack,
    ConstantPool,
    /// `` `ptr poison` `` or `` `ptr undef` ``, as LLVM's tests like to store to.
    Poison,
    Other,
}

/// `(volatile load (s32) from %stack.0 + 8, align 4, addrspace 5)`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryOperand {
    pub flags: MemoryFlags,
    pub value_type: Option<GenericType>,
    pub pointer: Pointer,
    pub offset: i64,
    pub address_space: u32,
}

impl Pointer {
    pub fn slot(self) -> Option<Reg> {
        match self {
            Self::Slot(slot) | Self::Variable(slot) => Some(slot),
            _ => None,
        }
    }

    fn read(text: &str) -> Self {
        match literal::slot(text) {
            Some(slot) if text.matches('.').count() == 1 => Self::Slot(slot),
            Some(slot) => Self::Variable(slot),
            None if text == "stack" => Self::Stack,
            None if text == "constant-pool" => Self::ConstantPool,
            None if text.ends_with(" poison`") || text.ends_with(" undef`") => Self::Poison,
            None => Self::Other,
        }
    }
}

/// The pieces of `text` between the commas that stand outside quotes and brackets.
fn split_at_commas(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches([',', ' ']);
        let length = balanced_length(text.as_bytes(), true)?;
        let (piece, rest) = text.split_at(length);
        text = rest;
        if piece.is_empty() { None } else { Some(piece.trim_end()) }
    })
}

/// Reads `:: (…), (…)`.
pub(super) fn read_all(text: &str) -> Box<[MemoryOperand]> {
    let bracketed = split_at_commas(text.trim_start_matches(':'));
    bracketed.filter_map(|operand| read(operand.strip_prefix('(')?.strip_suffix(')')?)).collect()
}

fn read(text: &str) -> Option<MemoryOperand> {
    let mut fields = split_at_commas(text);
    let first = fields.next()?;
    let (access, place) = [" from ", " into ", " on "]
        .iter()
        .find_map(|preposition| first.split_once(preposition))
        .unwrap_or((first, ""));
    let mut flags = MemoryFlags::empty();
    for word in access.split(' ') {
        flags |= match word {
            "load" => MemoryFlags::LOAD,
            "store" => MemoryFlags::STORE,
            "volatile" => MemoryFlags::VOLATILE,
            "invariant" => MemoryFlags::INVARIANT,
            "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst" => MemoryFlags::ATOMIC,
            _ => MemoryFlags::empty(),
        };
    }
    let value_type = access.rsplit_once(" (").and_then(|(_, name)| literal::generic_type(name.strip_suffix(')')?));
    let (pointer, offset) = literal::with_offset(place);
    let address_space = fields.find_map(|field| field.strip_prefix("addrspace ")?.parse().ok()).unwrap_or(0);
    Some(MemoryOperand { flags, value_type, pointer: Pointer::read(pointer), offset, address_space })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operand_gives_its_access_and_place() {
        let operands = read_all(
            ":: (volatile store (<2 x s32>) into %stack.2 + 8, align 4, addrspace 5), \
             (load store syncscope(\"a, b\") seq_cst (s64) on `ptr poison`), (load (s8) from %stack.1.x)",
        );
        let first = MemoryOperand {
            flags: MemoryFlags::VOLATILE | MemoryFlags::STORE,
            value_type: Some(GenericType { elements: 2, number: 32, is_pointer: false }),
            pointer: Pointer::Slot(Reg::slot(2)),
            offset: 8,
            address_space: 5,
        };
        assert_eq!(operands[0], first);
        assert_eq!(operands[1].flags, MemoryFlags::LOAD | MemoryFlags::STORE | MemoryFlags::ATOMIC);
        assert_eq!([operands[1].pointer, operands[2].pointer], [Pointer::Poison, Pointer::Variable(Reg::slot(1))]);
    }
}
