//! Branches, calls, returns and the stack.

use super::flags::holds;
use super::instruction::{Instruction, Operand};
use crate::target::cpu::is_among;
use crate::target::meaning::{Code, EventKind};

const WITHOUT_EFFECT: &str = "NOOP* ENDBR32 ENDBR64 MFENCE LFENCE SFENCE PAUSE PREFETCH* OR32mi8Locked WAIT";

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let site = instruction.site;
    let name = instruction.name();
    match name {
        _ if is_among(name, WITHOUT_EFFECT) => {}
        "JMP_1" | "JMP_4" => {
            let always = code.truth(true);
            code.branch_if(always, site.source(0)?.block()?);
        }
        "JCC_1" | "JCC_4" => {
            let is_taken = holds(code, site.imm(1)?)?;
            code.branch_if(is_taken, site.source(0)?.block()?);
        }
        _ if is_among(name, "JMP32r* JMP64r* JMP32m* JMP64m*") => {
            let target = instruction.read(code, 0, code.word)?;
            code.jump(target);
        }
        _ if is_among(name, "RET RET32 RET64 RETI32 RETI64 RETL RETQ RETIL RETIQ") => code.leave(site, &site.sources),
        "TRAP" => code.trap(),
        _ if is_among(instruction.stem, "CALL CALL32 CALL64") && !name.contains("RVMARKER") => {
            call(instruction, code, EventKind::Call)?;
        }
        _ if is_among(name, "TCRETURN* TAILJMP*") => {
            if name.ends_with("cc") || name.ends_with("_CC") {
                let is_taken = holds(code, instruction.last_imm()?)?;
                code.skip_unless(is_taken);
            }
            call(instruction, code, EventKind::TailCall)?;
        }
        _ => return stack(instruction, code),
    }
    Some(())
}

fn call(instruction: &Instruction, code: &mut Code, kind: EventKind) -> Option<()> {
    match instruction.operands.first()? {
        Operand::Plain(callee) => code.call(instruction.site, callee, kind),
        Operand::Memory(_) => {
            let address = instruction.read(code, 0, code.word)?;
            code.call_address(instruction.site, address, kind)
        }
    }
}

fn stack(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let site = instruction.site;
    let word = code.word;
    let bytes = i64::from(code.word / 8);
    match instruction.stem {
        "PUSH32" | "PUSH64" | "PUSHP64" => {
            let value = instruction.read(code, 0, word)?;
            let top = code.move_stack_pointer(-bytes)?;
            let place = code.stack_memory(top);
            code.store(place, value);
        }
        "POP32" | "POP64" | "POPP64" if site.results.len() == 1 => {
            let top = code.move_stack_pointer(bytes)?;
            let address = code.add_constant(top, -bytes);
            let place = code.stack_memory(address);
            let value = code.load(place, word);
            instruction.write(code, value)?;
        }
        _ => return None,
    }
    Some(())
}
