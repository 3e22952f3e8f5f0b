//! Short ways to spell loads, stores and indexed registers.

use super::idioms::words;
use super::{Arg, Code, Doubt, IntOp, Operation, Place, Site, Space, Temp};

impl Code {
    /// Where an instruction accesses memory, with what its memory operands add.
    pub fn place(&mut self, site: &Site, space: Space, address: Temp) -> Place {
        let access = site.access.unwrap_or_default();
        let is_constant = access.is_invariant && !access.stores && matches!(space, Space::Global | Space::Flat);
        let address = if access.has_range && site.opcode.is_generic() {
            self.doubt(address, Doubt::BrokenPromise)
        } else {
            address
        };
        Place {
            space: if is_constant { Space::Constant } else { space },
            address: if access.is_nowhere { self.spoil(address) } else { address },
            is_volatile: access.is_volatile,
            all_threads: false,
            pointer: access.pointer,
        }
    }

    pub fn beyond(&mut self, place: Place, bytes: u32) -> Place {
        Place { address: self.add_constant(place.address, bytes.into()), ..place }
    }

    /// A whole number of bytes, and at most eight.
    pub fn load(&mut self, place: Place, bits: u8) -> Temp {
        if bits <= 32 {
            return self.push(Operation::Load(place), bits);
        }
        let next = self.beyond(place, 4);
        let (low, high) = (self.load(place, 32), self.load(next, bits - 32));
        self.join(low, high)
    }

    pub fn store(&mut self, place: Place, value: Temp) {
        for (offset, bits) in words(value.bits.into()) {
            let word = self.extract(value, offset as u8, bits);
            let place = self.beyond(place, offset / 8);
            self.push(Operation::Store(place, word), bits);
        }
    }

    /// Loads any whole number of bytes into a register, from `start` on.
    pub fn load_into(&mut self, to: &Arg, start: u32, place: Place, bits: u32) {
        for (offset, width) in words(bits) {
            let place = self.beyond(place, offset / 8);
            let word = self.load(place, width);
            self.write_at(to, start + offset, word);
        }
    }

    pub fn store_from(&mut self, from: &Arg, start: u32, place: Place, bits: u32) -> Option<()> {
        for (offset, width) in words(bits) {
            let word = self.read_at(from, start + offset, width)?;
            let place = self.beyond(place, offset / 8);
            self.store(place, word);
        }
        Some(())
    }

    /// The element that `index` picks among those of `bits` each from `start` on. Beyond the end it is undefined.
    pub fn read_indexed(&mut self, vector: &Arg, start: u32, index: Temp, bits: u8) -> Option<Temp> {
        let mut value = self.undefined(bits);
        for (position, offset) in (start..vector.bits()?).step_by(bits.into()).enumerate() {
            let element = self.read_at(vector, offset, bits)?;
            let is_picked = self.int_with(IntOp::Equal, index, position as u64);
            value = self.select(is_picked, element, value);
        }
        Some(value)
    }

    /// Copies a vector, with `value` in place of the element that [`Self::read_indexed`] would read.
    pub fn write_indexed(&mut self, to: &Arg, vector: &Arg, start: u32, index: Temp, value: Temp) -> Option<()> {
        self.copy_bits(to, 0, vector, 0, start)?;
        let count = vector.bits()?.checked_sub(start)? / u32::from(value.bits);
        let is_inside = self.int_with(IntOp::UnsignedLess, index, count.into());
        let is_outside = self.not(is_inside);
        for position in 0..count {
            let offset = start + position * u32::from(value.bits);
            let old = self.read_at(vector, offset, value.bits)?;
            let is_picked = self.int_with(IntOp::Equal, index, position.into());
            let new = self.select(is_picked, value, old);
            let new = self.spoil_if(is_outside, new);
            self.write_at(to, offset, new);
        }
        Some(())
    }
}
