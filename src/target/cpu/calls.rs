//! What a call preserves on a CPU target, and which registers a function is given.

use std::sync::LazyLock;

use super::{Table, expand};
use crate::target::{CallingConvention, Clobbers, Implied, Opcode, Reg, RegMask, RegPart, Subtarget};

/// The registers that one calling convention preserves.
pub struct Mask {
    names: &'static str,
    preserved: &'static str,
    /// How many registers LLVM counts in it, with all subregisters and tuples, but for the constant ones that a dump
    /// prints. Releases differ in that. Empty if a dump prints them all.
    sizes: &'static [u32],
}

pub const fn mask(names: &'static str, preserved: &'static str, sizes: &'static [u32]) -> Mask {
    Mask { names, preserved, sizes }
}

pub struct Convention {
    pub table: &'static LazyLock<Table>,
    pub masks: &'static [Mask],
    /// The words in the name of a mask that make no difference to what it preserves.
    pub idle_words: &'static [&'static str],
    /// Reserved registers that no call preserves.
    pub lost_in_calls: &'static str,
    pub callee_saved: &'static str,
    /// Empty where a call puts it on the stack.
    pub return_address: &'static str,
    /// Those that some functions and platforms reserve, as the frame pointer is.
    pub sometimes_reserved: &'static str,
    /// What a landing pad is given.
    pub exception: &'static str,
}

impl Convention {
    fn all_but(&self, preserved: &[Reg]) -> Clobbers {
        let table = &**self.table;
        let lost = table.units_of(self.lost_in_calls);
        let is_kept = |unit: &Reg| preserved.contains(unit) || table.unit(*unit).is_reserved && !lost.contains(unit);
        table.all_units.iter().copied().filter(|unit| !is_kept(unit)).collect()
    }

    fn preserved_by_name(&self, name: &str) -> Option<Vec<Reg>> {
        let mut name = name.to_owned();
        for word in self.idle_words {
            name = name.replace(word, "");
        }
        let mask = self.masks.iter().find(|mask| expand(mask.names).contains(&name))?;
        Some(self.table.units_of(mask.preserved))
    }

    /// A dump prints the first 32 registers and the number of the rest. `None` if no convention fits those, as when the
    /// mask was worked out for its callee.
    fn preserved_by_list(&self, names: &[&str], left_out: u32) -> Option<Vec<Reg>> {
        let table = &**self.table;
        let mut listed = Vec::new();
        let mut size = left_out;
        for &name in names {
            let part = table.parts.get(name);
            listed.extend(part.into_iter().flat_map(|part| part.pieces()).map(|(unit, _)| unit));
            size = size.saturating_add(u32::from(part.is_none_or(|part| !table.unit(part.reg).is_constant)));
        }
        if left_out == 0 {
            return Some(listed);
        }
        let mut preserved = Vec::new();
        for mask in self.masks.iter().filter(|mask| mask.sizes.contains(&size)) {
            let own = table.units_of(mask.preserved);
            if listed.iter().all(|unit| own.contains(unit) || table.unit(*unit).is_reserved) {
                preserved.extend(own);
            }
        }
        if preserved.is_empty() { None } else { Some(preserved) }
    }
}

impl CallingConvention for Convention {
    fn clobbers(&self, mask: &RegMask) -> Option<Clobbers> {
        let preserved = match mask {
            RegMask::Named(name) if !name.starts_with("csr_") => return None,
            RegMask::Named(name) => self.preserved_by_name(name),
            RegMask::Listed { preserved, left_out } => self.preserved_by_list(preserved, left_out.unwrap_or(0)),
        };
        Some(preserved.map(|preserved| self.all_but(&preserved)).unwrap_or_default())
    }

    fn is_reserved(&self, unit: Reg) -> bool {
        self.table.unit(unit).is_reserved
    }

    fn sometimes_reserved(&self) -> Vec<RegPart> {
        expand(self.sometimes_reserved).iter().map(|name| self.table.parts[name]).collect()
    }

    /// `+reserve-x18`
    fn reserved_by(&self, subtarget: Subtarget) -> Vec<RegPart> {
        let names = subtarget.enabled_features().filter_map(|feature| feature.strip_prefix("reserve-"));
        names.filter_map(|name| self.table.parts.get(name).copied()).collect()
    }

    fn callee_saved(&self) -> Vec<Reg> {
        self.table.units_of(self.callee_saved)
    }

    fn exception_units(&self) -> Vec<Reg> {
        self.table.units_of(self.exception)
    }

    fn return_address(&self) -> Option<RegPart> {
        self.table.parts.get(self.return_address).copied()
    }

    fn may_imply(&self, register: RegPart) -> bool {
        self.return_address() == Some(register)
    }

    fn implies(&self, _register: RegPart, _reader: &Opcode, _has_calls: bool) -> Implied {
        Implied::Yes
    }
}
