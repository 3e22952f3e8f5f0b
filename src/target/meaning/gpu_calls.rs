//! What a call and a return do on a GPU, where each unit is a register of its own.

use super::idioms::words;
use super::{Arg, CellKey, Code, Doubt, EventKind, Operation, RegArg, Signature, Site, Temp, opaque, stable_hash};
use crate::target::{Name, RegPart};

impl Code {
    /// Lets the outside see these registers, unit by unit. Gives each thread's count of such events.
    pub fn show_registers(
        &mut self,
        event: &str,
        kind: EventKind,
        registers: &[RegArg],
        mut operands: Vec<(Name, Temp)>,
    ) -> Temp {
        for register in registers {
            let arg = Arg::Reg(register.clone());
            for (number, (offset, bits)) in words(register.bits).enumerate() {
                let CellKey::Register(unit, _) = self.cells.keys[register.cells[number]] else { continue };
                let half = if register.shift > 0 { "_hi16" } else { "" };
                let label = Name::new(&format!("{unit}{half}"));
                operands.extend(self.read_at(&arg, offset, bits).map(|word| (label, word)));
            }
        }
        self.push(Operation::Event { name: Name::new(event), kind, operands: operands.into() }, 32)
    }

    /// What a call leaves behind: its results, which follow from `count`, and nothing in the units that it clobbers.
    pub fn return_from_call(&mut self, site: &Site, count: Temp, results: &[RegArg]) {
        for &unit in site.target.registers().units() {
            // No later instruction reads a unit that has no cell. The simulator makes the cells first.
            let is_named = self.cells.find(CellKey::Register(unit, 0)).is_some();
            if is_named && site.clobbers.is_some_and(|clobbers| clobbers.contains(unit)) {
                let register = Arg::Reg(self.physical(RegPart::unit(unit)));
                self.undefine(&register, 0);
            }
        }
        let hash = self.resize(count, 64);
        let hash = self.doubt(hash, Doubt::Opaque(Signature::of_call_results()));
        for result in results {
            opaque::fill_for_bank(self, &Arg::Reg(result.clone()), hash, stable_hash(&result.reg.to_string()));
        }
    }
}
