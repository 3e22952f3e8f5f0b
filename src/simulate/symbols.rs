//! Where a CPU's symbols, constants and jump tables lie, and what the last two hold.
//!
//! All lie in the lowest 2 GB, since code may keep such an address in 32 bits.

use rustc_hash::FxHashMap;

use super::constants::Constant;
use super::word::{Grounds, Word};
use crate::mir::{Function, Literal, OperandKind, Referent, Tables};
use crate::target::Name;
use crate::target::meaning::{Doubt, JUMP_TABLE_TARGETS, Signature, stable_hash};

const FIRST: u64 = 0x4000_0000;
const SPACING: u64 = 1 << 17;
const PLACES: u64 = 1 << 12;
/// A symbol's entry in the global offset table lies this far above it.
const TO_ENTRY: u64 = SPACING * PLACES;

#[derive(Debug)]
enum Content {
    Seeded,
    Constant(Option<Constant>),
    JumpTable,
}

#[derive(Debug, Default)]
pub struct Symbols {
    addresses: FxHashMap<Name, u64>,
    contents: FxHashMap<u64, Content>,
}

/// A constant goes by its text, since passes renumber the pool.
pub fn name_of(referent: Referent, tables: &Tables) -> Name {
    match referent {
        Referent::Global(name) => name,
        Referent::JumpTable(number) => Name::new(&format!("%jump-table.{number}")),
        Referent::Constant(number) => match tables.constants.get(number as usize) {
            Some(text) => Name::new(&format!("the constant {text}")),
            None => Name::new(&format!("%const.{number}")),
        },
    }
}

impl Symbols {
    pub fn add_those_of(&mut self, function: &Function, tables: &Tables) {
        for operand in function.instrs().flat_map(|instr| &instr.operands) {
            let OperandKind::Literal(Literal::Symbol(symbol)) = &operand.kind else { continue };
            let name = name_of(symbol.referent, tables);
            if self.addresses.contains_key(&name) {
                continue;
            }
            let places = (0..PLACES).map(|step| FIRST + stable_hash(name.text()).wrapping_add(step) % PLACES * SPACING);
            let address = places.into_iter().find(|place| !self.contents.contains_key(place)).unwrap_or(FIRST);
            let content = match symbol.referent {
                Referent::Global(_) => Content::Seeded,
                Referent::JumpTable(_) => Content::JumpTable,
                Referent::Constant(number) => {
                    Content::Constant(tables.constants.get(number as usize).and_then(|text| Constant::read(text)))
                }
            };
            self.addresses.insert(name, address);
            self.contents.insert(address, content);
        }
    }

    pub fn address(&self, name: Name) -> Option<u64> {
        self.addresses.get(&name).copied()
    }

    pub fn entry(&self, name: Name) -> Option<u64> {
        Some(self.address(name)? + TO_ENTRY)
    }

    /// The word at an address that is a multiple of 4, unless the seed chooses it.
    pub fn word_at(&self, address: u64, seeded: u32) -> Option<Word> {
        let (start, offset) = (address - address % SPACING, address % SPACING);
        if offset < 8 && self.contents.contains_key(&start.wrapping_sub(TO_ENTRY)) {
            return Some(Word::exact(start - TO_ENTRY).field(8 * offset as u8, 32));
        }
        match self.contents.get(&start)? {
            Content::Seeded => None,
            Content::JumpTable => Some(Word::exact(address + JUMP_TABLE_TARGETS)),
            Content::Constant(Some(constant)) => Some(constant.word_at(offset as usize)),
            Content::Constant(None) => {
                let doubt = Doubt::Opaque(Signature::named("a constant whose type the dump does not give"));
                Some(Word::exact(seeded.into()).resting_on(Grounds::of(doubt)))
            }
        }
    }
}

/// Which entry of the table at `table` a jump goes by. A dump does not give the kind of the entries, so each word of a
/// table holds its own address, and the target shows how the code read it.
pub fn jump_table_entry(table: u64, target: u64) -> Option<usize> {
    // An entry of 8 bytes brings the next word along, and a relative one gets the table's address added.
    let bytes = if target >> 32 == (target & 0xFFFF_FFFF) + 4 { 8 } else { 4 };
    let offsets = [1, 2].map(|count| (target as u32).wrapping_sub((count * table + JUMP_TABLE_TARGETS) as u32));
    offsets.into_iter().find(|&offset| u64::from(offset) < JUMP_TABLE_TARGETS).map(|offset| offset as usize / bytes)
}
