//! Stands in for what is not modelled. A pass that only moves, renames or spills such an instruction is still judged.

use smallvec::SmallVec;

use super::idioms::words;
use super::{Arg, Code, Doubt, EventKind, IntOp, Operation, RegArg, Signature, Site, Temp, stable_hash};
use crate::target::{MemoryAccess, Name};

/// A function of the inputs, of which only the signature is known.
pub fn function(code: &mut Code, signature: Signature, inputs: &[Temp], bits: u8) -> Temp {
    let mut hash = code.constant(signature.hash, 64);
    for &input in inputs {
        hash = code.push(Operation::Hash(hash, input), 64);
    }
    let hash = code.resize(hash, bits);
    code.doubt(hash, Doubt::Opaque(signature))
}

/// Fills a result with values that follow from `hash` and from `salt`.
pub fn fill(code: &mut Code, result: &Arg, hash: Temp, salt: u64) {
    for (offset, bits) in words(result.bits().unwrap_or(0)) {
        let word = word_of(code, hash, salt.wrapping_add(offset.into()), bits);
        code.write_at(result, offset, word);
    }
}

pub fn word_of(code: &mut Code, hash: Temp, salt: u64, bits: u8) -> Temp {
    let position = code.constant(salt, 64);
    code.push(Operation::Hash(hash, position), bits)
}

/// Each 32 bits of a register, labelled for an event.
pub fn labelled_words(code: &mut Code, label: &str, reg: &RegArg, operands: &mut SmallVec<[(Name, Temp); 2]>) {
    let arg = Arg::Reg(reg.clone());
    for (offset, bits) in words(reg.bits) {
        let label = if reg.bits > 32 { format!("word {} of {label}", offset / 32) } else { label.into() };
        operands.extend(code.read_at(&arg, offset, bits).map(|word| (Name::new(&label), word)));
    }
}

pub(super) fn spell(site: &Site, code: &mut Code) {
    let name = if site.intrinsic.is_empty() { site.opcode.stem } else { site.intrinsic };
    if site.transfers_control() {
        return code.stuck(&format!("{name} is not modelled"));
    }
    let mut written = site.results.iter().filter_map(Arg::reg).chain(&site.implicit_writes);
    if written.any(|reg| reg.reg.is_exec()) {
        return code.stuck(&format!("{name} writes exec, and is not modelled"));
    }

    // A pass may fold a constant into an operand whose width is not known here, so constants go into the signature.
    let mut signature = Signature::named(name);
    let mut operands = SmallVec::new();
    let mut sum = code.constant(0, 64);
    let mut registers_seen = 0;
    for (position, source) in site.sources.iter().enumerate() {
        let Arg::Reg(reg) = source else {
            signature = signature.with(position as u64).with(detail(source));
            continue;
        };
        signature = signature.with(reg.bits.into());
        let first = operands.len();
        labelled_words(code, &format!("operand {position}"), reg, &mut operands);
        // The first two may be commuted.
        let mut hash = code.constant(registers_seen.max(1), 64);
        for &(_, word) in &operands[first..] {
            hash = code.push(Operation::Hash(hash, word), 64);
        }
        sum = code.int(IntOp::Add, sum, hash);
        registers_seen += 1;
    }
    let mut inputs = vec![sum];
    for flag in site.implicit_reads.iter().filter(|reg| is_flag(site, reg)) {
        let arg = Arg::Reg(flag.clone());
        let is_mask = site.target.wave.is_some_and(|wave| flag.reg == wave.condition[0]);
        inputs.extend(if is_mask { code.read_truth(&arg) } else { code.read(&arg, 32) });
    }

    let stores = match site.opcode.memory {
        Some(memory) => memory.access != MemoryAccess::Load,
        None => site.access.is_some_and(|access| access.stores),
    };
    if !stores && site.opcode.name.ends_with("W_SIDE_EFFECTS") {
        code.push(Operation::UnknownEffect(Doubt::Opaque(signature)), 1);
    }
    if stores {
        code.push(Operation::UnknownEffect(Doubt::Opaque(signature)), 1);
        inputs.push(code.push(Operation::Event { name: Name::new(name), kind: EventKind::Plain, operands }, 32));
    }
    let hash = function(code, signature, &inputs, 64);
    for (position, result) in site.results.iter().enumerate() {
        fill_for_bank(code, result, hash, (position as u64) << 32);
    }
    for flag in site.implicit_writes.iter().filter(|reg| is_flag(site, reg)) {
        let bit = code.resize(hash, 1);
        if site.target.wave.is_some_and(|wave| flag.reg == wave.condition[0]) {
            code.write_truth(&Arg::Reg(flag.clone()), bit);
        } else {
            let word = code.resize(bit, 32);
            code.write(&Arg::Reg(flag.clone()), word);
        }
    }
}

/// A scalar register gets one value for the wave.
pub fn fill_for_bank(code: &mut Code, result: &Arg, hash: Temp, salt: u64) {
    let is_scalar = result.reg().is_some_and(|reg| !reg.is_vector);
    let hash = if is_scalar { code.first_active(hash) } else { hash };
    fill(code, result, hash, salt);
}

/// Other implicit operands only keep a wider register alive.
fn is_flag(site: &Site, reg: &RegArg) -> bool {
    site.target.registers().flags().iter().any(|flag| flag.unit == reg.reg)
}

pub(super) fn detail(source: &Arg) -> u64 {
    match source {
        Arg::Imm(value) => *value as u64,
        Arg::Symbol { name, .. } | Arg::Predicate(name) | Arg::Text(name) => stable_hash(name.text()),
        _ => 0,
    }
}
