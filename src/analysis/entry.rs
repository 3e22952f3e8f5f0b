//! Which physical units hold a value when the function is entered. MIR lists only some of them.

use super::access::Accesses;
use crate::mir::{Function, RegOperand, Traits};
use crate::target::{Effects, Implied, LaneMask, Reg, RegPart};

pub fn defined_units(function: &Function, accesses: &Accesses) -> Vec<(Reg, LaneMask)> {
    let properties = &function.body.properties;
    let convention = function.target.convention();
    let mut units = function.entry().map(|entry| function.live_ins(entry)).unwrap_or_default();
    // A function that does not track liveness need not list what it is given.
    let is_given_everything = !properties.tracks_liveness && units.is_empty();
    for &unit in accesses.regs.iter().filter(|reg| reg.is_unit()) {
        // The prologue's spills read the return address, which is listed only once those exist.
        let holds_return_address = convention.return_address().is_some_and(|part| part.touches(unit, LaneMask::ALL));
        if is_given_everything
            || function.is_reserved(unit)
            || holds_return_address && is_never_written(function, accesses, unit)
        {
            units.push((unit, LaneMask::lane(0)));
        }
    }
    for name in &properties.defined_on_entry {
        if let Some(register) = function.target.registers().physical(name.text()) {
            units.extend(register.pieces().map(|(unit, _)| (unit, LaneMask::lane(0))));
        }
    }
    units.extend(implied_registers(function, accesses).into_iter().flat_map(RegPart::pieces));
    units
}

/// The registers that the calling convention gives, as far as the way that they are read shows.
fn implied_registers(function: &Function, accesses: &Accesses) -> Vec<RegPart> {
    let convention = function.target.convention();
    let has_calls = function.any_instr_has(Traits::HAS_REGMASK);
    let mut implied = Vec::new();
    for at in function.instrs_with(Traits::MAY_READ_IMPLIED) {
        let instr = function.instr(at);
        let read = instr.regs().filter(|operand| !operand.is_def()).filter_map(RegOperand::physical);
        for register in read.filter(|&register| convention.may_imply(register)) {
            let is_implied = match convention.implies(register, instr.opcode, has_calls) {
                Implied::No => false,
                Implied::IfNeverWritten => {
                    register.pieces().all(|(unit, _)| is_never_written(function, accesses, unit))
                }
                Implied::Yes => true,
            };
            if is_implied {
                implied.push(register);
            }
        }
    }
    implied
}

/// Inline assembly may list any register among its clobbers, a reserved one too.
fn is_never_written(function: &Function, accesses: &Accesses, unit: Reg) -> bool {
    let mut writes = accesses.of_reg(unit).filter(|access| access.write.any());
    writes.all(|write| function.instr(write.at).opcode.has(Effects::INLINE_ASSEMBLY))
}
