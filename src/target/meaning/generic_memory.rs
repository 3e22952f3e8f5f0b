//! GlobalISel's loads, stores, atomics and addresses.

use super::idioms::words;
use super::{Arg, Code, FloatOp, IntOp, Place, Signature, Site, Space, Temp, opaque};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name.strip_prefix("G_")?;
    match name {
        "FRAME_INDEX" | "GLOBAL_VALUE" => {
            let result = site.result(0)?;
            let mut address = code.read(site.source(0)?, result.element_bits()?)?;
            if name == "GLOBAL_VALUE" && address.bits < 64 {
                address = code.inexact(address, "the address of a shared variable, which a later pass chooses");
            }
            code.write(result, address);
        }
        "LOAD" | "ZEXTLOAD" | "SEXTLOAD" => {
            let place = pointed_to(site, code, site.source(0)?)?;
            let extension = if name == "LOAD" { None } else { Some(name == "SEXTLOAD") };
            code.generic_load(site.result(0)?, place, site.access?.bits?, extension)?;
        }
        "STORE" => {
            let place = pointed_to(site, code, site.source(1)?)?;
            code.generic_store(site.source(0)?, place, site.access?.bits?)?;
        }
        "ATOMIC_CMPXCHG" | "ATOMIC_CMPXCHG_WITH_SUCCESS" => {
            let place = pointed_to(site, code, site.source(0)?)?;
            let bits = site.result(0)?.element_bits()?;
            let (expected, new) = (code.read(site.source(1)?, bits)?, code.read(site.source(2)?, bits)?);
            let old = code.compare_and_swap(place, expected, new);
            code.write(site.result(0)?, old);
            if let Some(success) = site.result(1) {
                let is_swapped = code.int(IntOp::Equal, old, expected);
                code.write(success, is_swapped);
            }
        }
        _ => {
            let operation = name.strip_prefix("ATOMICRMW_")?;
            let place = pointed_to(site, code, site.source(0)?)?;
            let operand = code.read(site.source(1)?, site.result(0)?.element_bits()?)?;
            if site.result(0)?.elements() > 1 {
                return None;
            }
            let old = code.atomic(operation, place, operand)?;
            code.write(site.result(0)?, old);
        }
    }
    Some(())
}

fn pointed_to(site: &Site, code: &mut Code, pointer: &Arg) -> Option<Place> {
    let address_space =
        pointer.reg()?.address_space.map(u32::from).or(site.access.map(|access| access.address_space))?;
    let address = code.read(pointer, pointer.element_bits()?)?;
    // A narrow pointer into wide memory gets its upper half from an attribute of the function.
    let space = site.target.architecture.semantics.space(address_space);
    let is_narrow = address.bits < code.word && matches!(space, Space::Global | Space::Constant);
    let address = if is_narrow { code.inexact(address, "a 32-bit pointer to constant memory") } else { address };
    Some(code.place(site, space, address))
}

impl Code {
    /// `extension` says whether the rest of the result gets the sign or zeros. Without it, the rest is undefined.
    pub fn generic_load(&mut self, result: &Arg, place: Place, bits: u32, extension: Option<bool>) -> Option<()> {
        let result_bits = result.bits()?;
        if result_bits > bits && result.elements() > 1 {
            return None;
        }
        if let Some(is_signed) = extension {
            let bytes = self.load(place, u8::try_from(bits.next_multiple_of(8)).ok().filter(|&bits| bits <= 64)?);
            let value = self.resize(bytes, bits as u8);
            let sign = if is_signed { self.sign(value) } else { self.truth(false) };
            for (offset, width) in words(result_bits).filter(|&(offset, _)| offset >= 64) {
                let word = self.extend(sign, width, true);
                self.write_at(result, offset, word);
            }
            let value = self.extend(value, result_bits.min(64) as u8, is_signed);
            self.write(result, value);
        } else if result_bits == 1 {
            let byte = self.load(place, 8);
            let truth = self.resize(byte, 1);
            self.write(result, truth);
        } else {
            self.load_into(result, 0, place, bits.next_multiple_of(8));
            self.undefine(result, bits);
        }
        Some(())
    }

    pub fn generic_store(&mut self, value: &Arg, place: Place, bits: u32) -> Option<()> {
        if value.bits()? > bits && value.elements() > 1 {
            return None;
        }
        let whole = bits / 8 * 8;
        self.store_from(value, 0, place, whole)?;
        if bits > whole {
            let rest = self.read_at(value, whole, (bits - whole) as u8)?;
            let padding = self.undefined(8 - rest.bits);
            let byte = self.join(rest, padding);
            let last = self.beyond(place, whole / 8);
            self.store(last, byte);
        }
        Some(())
    }

    /// Gives the old value.
    pub fn compare_and_swap(&mut self, place: Place, expected: Temp, new: Temp) -> Temp {
        let old = self.load(place, new.bits);
        let is_expected = self.int(IntOp::Equal, old, expected);
        let stored = self.select(is_expected, new, old);
        self.store(Place { is_volatile: true, ..place }, stored);
        self.racing(old)
    }

    /// One of LLVM's `atomicrmw` operations, in capitals. Gives the old value.
    pub fn atomic(&mut self, operation: &str, place: Place, operand: Temp) -> Option<Temp> {
        if !operand.bits.is_multiple_of(8) {
            return None;
        }
        let old = self.load(place, operand.bits);
        let new = match operation {
            "XCHG" => operand,
            "ADD" => self.int(IntOp::Add, old, operand),
            "SUB" => self.int(IntOp::Sub, old, operand),
            "AND" => self.int(IntOp::And, old, operand),
            "OR" => self.int(IntOp::Or, old, operand),
            "XOR" => self.int(IntOp::Xor, old, operand),
            "MIN" | "UMIN" => self.min(old, operand, operation == "MIN"),
            "MAX" | "UMAX" => self.max(old, operand, operation == "MAX"),
            "FADD" => self.float(FloatOp::Add, &[old, operand])?,
            "FMIN" => self.float(FloatOp::Min, &[old, operand])?,
            "FMAX" => self.float(FloatOp::Max, &[old, operand])?,
            "UINC_WRAP" => {
                let next = self.add_constant(old, 1);
                let is_below = self.less(old, operand, false);
                let wraps = self.not(is_below);
                self.constant_if(wraps, 0, next)
            }
            "UDEC_WRAP" => {
                let previous = self.add_constant(old, -1);
                let is_in_range = self.less(previous, operand, false);
                self.select(is_in_range, previous, operand)
            }
            _ => {
                let signature = Signature::named(&format!("the atomic operation {operation}"));
                opaque::function(self, signature, &[old, operand], operand.bits)
            }
        };
        self.store(Place { is_volatile: true, ..place }, new);
        Some(self.racing(old))
    }

    /// Each thread sees only its own stores here. On hardware, what an atomic returns depends on the other threads.
    fn racing(&mut self, old: Temp) -> Temp {
        if self.threads() == 1 {
            return old;
        }
        self.doubt(old, super::Doubt::Opaque(Signature::named("what an atomic returns")))
    }
}
