//! How a GPU runs many threads at once, and the registers that steer them.

use super::{Reg, RegPart};

#[derive(Debug, PartialEq, Eq)]
pub struct Wave {
    /// How many 32-bit units a mask takes.
    pub mask_units: u8,
    /// The low and the high unit of exec. A narrow wave has both, and uses the first.
    pub exec: &'static [Reg; 2],
    /// The same for the mask that a compare writes unless it names another.
    pub condition: &'static [Reg; 2],
    /// The one-bit result of scalar compares, which can never hold a mask.
    pub scalar_flag: Reg,
    /// The ordinary units in which a mask may be saved.
    pub scalar_units: &'static [Reg],
}

impl Wave {
    pub fn threads(&self) -> u32 {
        32 * u32::from(self.mask_units)
    }

    /// The first `units` units of exec.
    pub fn exec_part(&self, units: u8) -> RegPart {
        RegPart::physical(&self.exec[..units.into()])
    }

    /// What an operand really uses: code for a narrow wave may name both units of the condition.
    pub fn used_part(&self, named: RegPart) -> RegPart {
        if named.reg == self.condition[0] {
            RegPart::physical(&self.condition[..self.mask_units.into()])
        } else {
            named
        }
    }

    /// Whether this is the high unit of the condition, in a wave that is too narrow for it.
    pub fn is_unused(&self, unit: Reg) -> bool {
        self.mask_units == 1 && unit == self.condition[1]
    }
}
