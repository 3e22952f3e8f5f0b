//! Calls, returns and traps on a CPU.

use smallvec::SmallVec;

use crate::target::meaning::idioms::words;
use crate::target::meaning::{
    Arg, CellKey, Code, Doubt, Ending, EventKind, Operation, RegArg, Signature, Site, Temp, stable_hash,
};
use crate::target::{Name, RegPart};

/// Passes move code into these, and they follow no calling convention.
const PIECES_OF_THE_CALLER: [&str; 5] =
    ["OUTLINED_FUNCTION", "__llvm_", "__x86_indirect_thunk", "__x86_return_thunk", "__riscv_save"];

impl Code {
    /// The registers that a call or a return lets the outside see, by their names. A wide one goes word by word.
    fn shown<'a>(&mut self, registers: impl Iterator<Item = &'a RegArg>) -> SmallVec<[(Name, Temp); 2]> {
        let mut operands = SmallVec::new();
        for register in registers {
            if self.is_incidental(register) {
                continue;
            }
            let arg = Arg::Reg(register.clone());
            if register.bits <= 64 {
                operands.extend(self.read(&arg, register.bits as u8).map(|value| (register.name, value)));
                continue;
            }
            for (offset, bits) in words(register.bits) {
                let label = Name::new(&format!("{}[{}]", register.name.text(), offset / 32));
                operands.extend(self.read_at(&arg, offset, bits).map(|word| (label, word)));
            }
        }
        operands
    }

    /// `explicit` are the results that the return has as ordinary operands.
    pub fn leave(&mut self, site: &Site, explicit: &[Arg]) {
        let operands = self.shown(explicit.iter().filter_map(Arg::reg).chain(&site.implicit_reads));
        self.push(Operation::Event { name: Name::new(Site::RETURN), kind: EventKind::Plain, operands }, 32);
        self.end(Ending::Return);
    }

    pub fn trap(&mut self) {
        self.push(
            Operation::Event { name: Name::new("a trap"), kind: EventKind::Barrier, operands: SmallVec::new() },
            32,
        );
        self.end(Ending::Stop);
    }

    /// A call to a symbol, or to the address in a register.
    pub fn call(&mut self, site: &Site, callee: &Arg, kind: EventKind) -> Option<()> {
        if let Arg::Symbol { name, is_external, .. } = callee {
            if PIECES_OF_THE_CALLER.iter().any(|start| name.text().starts_with(start)) {
                self.stuck(&format!("{} holds a part of the function", name.text()));
                return Some(());
            }
            // A pass may turn an operation into a call to the runtime library.
            if *is_external {
                self.rest_on(&format!("a call to {}", name.text()));
            }
        }
        let address = match callee {
            // <mcsymbol memcpy>
            Arg::Text(name) => self.push(Operation::SymbolAddress(*name), 64),
            _ => self.symbol(callee, false).or_else(|| self.read(callee, self.word))?,
        };
        self.call_address(site, address, kind)
    }

    pub fn call_address(&mut self, site: &Site, address: Temp, kind: EventKind) -> Option<()> {
        let mut operands = self.shown(site.implicit_reads.iter());
        operands.push((Name::new("the callee"), self.resize(address, self.word)));
        let count = self.push(Operation::Event { name: Name::new("a call"), kind, operands }, 32);
        if kind == EventKind::TailCall {
            self.end(Ending::Return);
            return Some(());
        }
        self.clobber(site);
        for result in &site.implicit_writes {
            let is_return_address = site.target.convention().return_address().is_some_and(|own| own.reg == result.reg);
            if is_return_address || self.is_incidental(result) {
                continue;
            }
            self.fill_with_result(&Arg::Reg(RegArg { rest: Vec::new(), ..result.clone() }), count)?;
        }
        if let Some(address) = site.target.convention().return_address() {
            let register = Arg::Reg(self.physical(address));
            self.undefine(&register, 0);
        }
        Some(())
    }

    /// No later instruction reads what has no cell. The simulator makes the cells first.
    fn clobber(&mut self, site: &Site) {
        let Some(clobbers) = site.clobbers else { return };
        let registers = site.target.registers();
        for cell in self.cells.of_units.clone() {
            let CellKey::Register(register, number) = self.cells.keys[cell] else { continue };
            let start = 32 * u32::from(number);
            let mut units = RegPart::pieces(registers.register_of(register)).map(|(unit, _)| unit);
            if units.any(|unit| clobbers.contains(unit) && registers.bits_of_unit(unit).contains(&start)) {
                let word = Arg::Reg(self.stretch(register, start, 32, false));
                self.undefine(&word, 0);
            }
        }
    }

    /// A call gives numbers like those of the inputs, so that the branches on them go both ways.
    fn fill_with_result(&mut self, result: &Arg, count: Temp) -> Option<()> {
        let extends_words = self.target.architecture.semantics.cpu()?.extends_words;
        let name = stable_hash(&result.reg()?.reg.to_string());
        for offset in (0..result.bits()?).step_by(64) {
            let salt = self.constant(name.wrapping_add(offset.into()), 64);
            let hash = self.push(Operation::Hash(salt, count), 64);
            let mut value = self.push(Operation::Seeded(hash), 64);
            if extends_words {
                value = self.low_bits(value, 32, true);
            }
            let value = self.doubt(value, Doubt::Opaque(Signature::of_call_results()));
            self.write_at(result, offset, value);
        }
        Some(())
    }
}
