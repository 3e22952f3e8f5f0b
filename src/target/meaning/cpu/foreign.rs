//! A CPU's instruction that is not modelled. Its results are a hash of its name, its settings and its inputs.

use smallvec::smallvec;

use crate::target::Name;
use crate::target::meaning::idioms::words;
use crate::target::meaning::{
    Arg, Code, Doubt, EventKind, IntOp, Operation, RegArg, Signature, Site, Temp, opaque, stable_hash,
};

pub struct Foreign {
    signature: Signature,
    /// Of the hashes of all inputs. A pass may commute any two of them.
    sum: Temp,
}

fn overlap(a: &RegArg, b: &RegArg) -> bool {
    a.cells.iter().any(|cell| b.cells.contains(cell))
}

impl Foreign {
    pub fn new(code: &mut Code, name: &str) -> Self {
        Self { signature: Signature::named(name), sum: code.constant(0, 64) }
    }

    pub(in crate::target::meaning) fn spell(site: &Site, code: &mut Code) {
        let name = if site.intrinsic.is_empty() { site.opcode.name } else { site.intrinsic };
        if site.transfers_control() {
            return code.stuck(&format!("{name} is not modelled"));
        }
        let mut foreign = Self::new(code, name);
        for source in &site.sources {
            foreign.add(code, source, u32::MAX);
        }
        let stores = site.access.is_some_and(|access| access.stores);
        let hash = foreign.finish(site, code, stores);
        if stores {
            let operands = smallvec![(Name::default(), hash)];
            code.push(Operation::Event { name: Name::new(name), kind: EventKind::Unordered, operands }, 32);
        }
    }

    /// Of a register, it takes at most `most_bits`.
    pub fn add(&mut self, code: &mut Code, source: &Arg, most_bits: u32) {
        match source {
            // A pass may put `$noreg` in the place of an undefined register.
            Arg::Reg(register) if register.is_undefined => self.signature = self.signature.with(0),
            Arg::Reg(register) => {
                let pieces = words(register.bits.min(most_bits));
                let words: Vec<Temp> = pieces.filter_map(|(offset, bits)| code.read_at(source, offset, bits)).collect();
                self.add_words(code, &words);
            }
            _ => self.signature = self.signature.with(opaque::detail(source)),
        }
    }

    pub fn add_words(&mut self, code: &mut Code, words: &[Temp]) {
        self.signature = self.signature.with(words.iter().map(|word| u64::from(word.bits) << 32).sum());
        let mut hash = code.constant(0, 64);
        for &word in words {
            hash = code.push(Operation::Hash(hash, word), 64);
        }
        self.sum = code.int(IntOp::Add, self.sum, hash);
    }

    /// Takes the implicit inputs, fills all results, and gives the hash.
    pub fn finish(mut self, site: &Site, code: &mut Code, stores_unseen: bool) -> Temp {
        // An implicit operand that overlaps an explicit one only keeps a wider register alive.
        let is_own = |register: &&RegArg| {
            site.results.iter().chain(&site.sources).filter_map(Arg::reg).all(|explicit| !overlap(explicit, register))
        };
        let mut read: Vec<&RegArg> = site.implicit_reads.iter().filter(is_own).collect();
        // It is only listed so that the instruction stays inside its call frame.
        read.retain(|own| !own.is_undefined && !code.is_stack_pointer(own.reg));
        read.sort_by_key(|register| (register.reg, register.bits));
        read.dedup();
        for register in read {
            self.add(code, &Arg::Reg(register.clone()), u32::MAX);
        }
        let hash = opaque::function(code, self.signature, &[self.sum], 64);
        // It may do more than its operands show, which a pass that lowers it brings to light.
        let doubt = if stores_unseen { Doubt::Opaque(self.signature) } else { Doubt::Inexact(self.signature) };
        code.push(Operation::UnknownEffect(doubt), 1);

        let is_result =
            |register: &&RegArg| site.results.iter().filter_map(Arg::reg).all(|own| !overlap(own, register));
        for register in site.implicit_writes.iter().filter(is_result).filter(|own| own.reg.is_unit()) {
            opaque::fill(code, &Arg::Reg(register.clone()), hash, stable_hash(&register.reg.to_string()));
        }
        for (position, result) in site.results.iter().enumerate() {
            opaque::fill(code, result, hash, (position as u64) << 32);
        }
        let mut written = site.results.iter().filter_map(Arg::reg).chain(&site.implicit_writes);
        if written.any(|register| code.is_stack_pointer(register.reg)) {
            code.stuck(&format!("{} moves the stack pointer, and is not modelled", site.opcode.name));
        }
        hash
    }
}
