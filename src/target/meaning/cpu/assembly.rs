//! Inline assembly on a CPU. Its operands come in groups, each behind a label such as `$1:[reguse:GR32]`.

use smallvec::SmallVec;

use crate::target::meaning::{Arg, Code, IntOp, Operation, RegArg, Signature, Site, opaque, stable_hash, standard};

/// A `.mir` file has a number for the label, whose low bits give the kind.
const KIND_OF_REGISTER_INPUTS: i64 = 1;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let (name, has_effects) = standard::describe_assembly(site)?;
    let mut operands = SmallVec::new();
    // An allocator may fold an input into a memory operand, which is then no input here.
    let mut signature = Signature::named(&name);
    for (group, register) in inputs(site) {
        signature = signature.with(group as u64).with(register.bits.into());
        opaque::labelled_words(code, &format!("operand {group}"), register, &mut operands);
    }
    let hash = standard::run_assembly(code, &name, has_effects, signature, operands);
    // A clobber of the frame pointer does not happen, or the function would be lost.
    for register in site.implicit_writes.iter().filter(|own| !own.is_reserved) {
        let salt = stable_hash(&register.reg.to_string());
        opaque::fill(code, &Arg::Reg(register.clone()), hash, salt);
    }
    for (position, result) in site.results.iter().enumerate() {
        opaque::fill(code, result, hash, (position as u64) << 32);
    }
    // `asm goto` goes on, or to one of its labels.
    let labels: Vec<u32> = site.sources.iter().filter_map(Arg::block).collect();
    if !labels.is_empty() {
        let seeded = code.push(Operation::Seeded(hash), 64);
        let random = code.push(Operation::Hash(seeded, hash), 32);
        let count = code.constant(labels.len() as u64 + 1, 32);
        let quotient = code.int(IntOp::UnsignedDiv, random, count);
        let choice = code.remainder(random, count, quotient);
        for (position, block) in labels.into_iter().enumerate() {
            let is_chosen = code.int_with(IntOp::Equal, choice, position as u64);
            code.branch_if(is_chosen, block);
        }
    }
    Some(())
}

/// The registers that it reads, each with the number of its group.
fn inputs<'a>(site: &'a Site) -> Vec<(usize, &'a RegArg)> {
    let mut inputs = Vec::new();
    let mut group = 0;
    let mut is_input = false;
    for source in site.sources.iter().skip(1) {
        match source {
            Arg::Reg(register) if is_input && !register.is_undefined => inputs.push((group, register)),
            Arg::Text(label) if label.text().starts_with('$') => {
                group += 1;
                is_input = label.text().contains(":[reguse");
            }
            Arg::Imm(flags) if *flags > 8 && site.imm(1).is_some() => {
                group += 1;
                is_input = flags & 7 == KIND_OF_REGISTER_INPUTS;
            }
            _ => {}
        }
    }
    inputs
}
