//! Shows a function's instructions to its target.

use rustc_hash::{FxHashMap, FxHashSet};

use super::symbols;
use crate::mir::{
    Extent, Function, Instr, InstrFlags, InstrIdx, Literal, MemoryFlags, Operand, OperandKind, Pointer, Referent,
    RegFlags, RegOperand, Tables,
};
use crate::target::meaning::{Access, Arg, Code, Form, RegArg, Site, extent, stable_hash};
use crate::target::{Bank, Effects, GenericType, Name, Op, Reg, RegPart, SubregIndex};

/// Nothing says how wide a physical register is that its target does not model.
const UNMODELLED_BITS: u32 = 128;
const MOST_BITS: u32 = 1 << 14;

pub struct Sites<'a> {
    function: &'a Function,
    banks_are_open: bool,
    is_in_kernel: bool,
    types: FxHashMap<Reg, GenericType>,
    /// The registers that have a class, and not only a bank.
    classed: FxHashSet<Reg>,
    /// Those with a mask's class that are no mask yet.
    unmerged: FxHashSet<Reg>,
    /// The registers without a bank that hold one value for the wave, since they steer control flow.
    saved_masks: FxHashSet<Reg>,
    tables: Tables,
    /// On a CPU, the virtual registers that only ever get an `IMPLICIT_DEF`.
    blanks: FxHashSet<Reg>,
}

impl<'a> Sites<'a> {
    pub fn new(function: &'a Function, banks_are_open: bool, is_in_kernel: bool) -> Self {
        let mut sites = Self {
            function,
            banks_are_open,
            is_in_kernel,
            types: FxHashMap::default(),
            classed: FxHashSet::default(),
            unmerged: FxHashSet::default(),
            saved_masks: FxHashSet::default(),
            tables: function.body.tables(),
            blanks: FxHashSet::default(),
        };
        for at in function.instr_indices() {
            for operand in function.instr(at).regs() {
                let Some(generic_type) = operand.generic_type else { continue };
                sites.types.insert(operand.reg, generic_type);
                // %1:sreg_32(s1) against %1:sgpr(s1)
                let class = function.text(at)[operand.name.range().end..].split('(').next().unwrap_or_default();
                if class.trim_start_matches(":_").contains('_') {
                    sites.classed.insert(operand.reg);
                }
            }
        }
        if function.has_uneven_lanes() {
            sites.blanks = blanks_of(function);
        } else if !sites.types.is_empty() {
            // Until a pass makes it merge masks, a generic PHI picks a truth value for each thread.
            let phis = function.instrs().filter(|instr| instr.op == Op::Phi && instr.opcode.is_generic());
            for result in phis.filter_map(Instr::result) {
                if sites.is_one_bit(result.reg) && sites.classed.remove(&result.reg) {
                    sites.unmerged.insert(result.reg);
                }
            }
            sites.saved_masks = function.generic_masks();
        }
        sites
    }

    /// `None` for a subregister or a class that is not modelled.
    pub fn register(&self, operand: &RegOperand, code: &mut Code) -> Option<RegArg> {
        let mut arg = match operand.extent {
            _ if self.function.has_uneven_lanes() => self.cpu_register(operand, code)?,
            Extent::Physical(part) => code.physical(*part),
            Extent::UnknownIndex => return None,
            Extent::Whole if !operand.reg.is_virtual() => code.stretch(operand.reg, 0, UNMODELLED_BITS, false),
            Extent::Whole => self.whole(operand.reg, code),
            Extent::Index(index) => {
                let (offset, bits) = extent(index.lanes)?;
                code.stretch(operand.reg, offset, bits, self.is_vector(operand.reg))
            }
        };
        arg.is_undefined = (operand.has(RegFlags::UNDEF) || self.blanks.contains(&operand.reg)) && !operand.is_def();
        Some(arg)
    }

    fn cpu_register(&self, operand: &RegOperand, code: &mut Code) -> Option<RegArg> {
        let reg = operand.reg;
        if let Some(part) = operand.physical() {
            let name = Name::new(&part.short_name());
            let is_reserved = self.function.is_reserved(reg);
            return Some(RegArg { name, is_reserved, ..code.physical(part) });
        }
        if !reg.is_virtual() {
            return Some(code.stretch(reg, 0, UNMODELLED_BITS, false));
        }
        if self.types.contains_key(&reg) && !operand.has_index() {
            return self.typed(reg, code);
        }
        if self.function.has_unknown_index(operand) {
            return None;
        }
        let lanes = self.function.part(operand)?.lanes();
        code.virtual_register(reg, self.function.class(reg), lanes)
    }

    fn typed(&self, reg: Reg, code: &mut Code) -> Option<RegArg> {
        let &GenericType { elements, number, is_pointer } = self.types.get(&reg)?;
        let element_bits = if is_pointer { self.pointer_bits(number, code) } else { number.into() };
        let elements = u32::from(elements).max(1);
        let bits = (elements * element_bits).clamp(1, MOST_BITS);
        let register = code.stretch(reg, 0, bits, self.is_vector(reg));
        let address_space = if is_pointer { Some(number) } else { None };
        Some(RegArg { elements, address_space, ..register })
    }

    fn pointer_bits(&self, address_space: u16, code: &Code) -> u32 {
        let semantics = self.function.target.architecture.semantics;
        if semantics.cpu().is_some() { code.word.into() } else { semantics.pointer_bits(address_space) }
    }

    /// What an index selects in the register that an instruction builds, or takes a part of.
    fn subregister(&self, instr: &Instr, index: SubregIndex, code: &mut Code) -> Option<Arg> {
        if !self.function.has_uneven_lanes() {
            return extent(index.lanes).map(|(offset, bits)| Arg::Subreg { offset, bits });
        }
        let operand = if instr.op == Op::ExtractSubreg { instr.source_regs().next()? } else { instr.result()? };
        let whole = self.function.part(operand)?;
        let part = self.function.select(whole, index)?;
        if part.lanes().is_empty() {
            return None;
        }
        let mut register = |part: RegPart| {
            if part.reg.is_virtual() {
                code.virtual_register(part.reg, self.function.class(part.reg), part.lanes())
            } else {
                Some(code.physical(part))
            }
        };
        let (whole, part) = (register(whole)?, register(part)?);
        let first = whole.cells.windows(part.cells.len().max(1)).position(|cells| *cells == part.cells[..])?;
        Some(Arg::Subreg { offset: 32 * first as u32 + u32::from(part.shift), bits: part.bits })
    }

    fn is_vector(&self, reg: Reg) -> bool {
        match self.function.bank(reg) {
            Some(bank) => !bank.is_scalar() || self.unmerged.contains(&reg),
            None => !self.saved_masks.contains(&reg) && !self.function.has_uneven_lanes(),
        }
    }

    fn is_one_bit(&self, reg: Reg) -> bool {
        self.types.get(&reg) == Some(&GenericType { elements: 1, number: 1, is_pointer: false })
    }

    fn whole(&self, reg: Reg, code: &mut Code) -> RegArg {
        let bank = self.function.bank(reg);
        let is_vector = self.is_vector(reg);
        let is_one_bit = self.is_one_bit(reg);
        if bank == Some(Bank::ThreadMask) || is_one_bit && bank.is_none() || self.unmerged.contains(&reg) {
            return RegArg { form: Form::Truth, ..code.stretch(reg, 0, 1, is_vector) };
        }
        let class_bits = 16 * u32::from(self.function.whole(reg).lanes().half_count());
        if is_one_bit && !is_vector && self.classed.contains(&reg) && class_bits == u32::from(code.threads()) {
            return RegArg { form: Form::Mask, bits: 1, ..code.stretch(reg, 0, class_bits, false) };
        }
        self.typed(reg, code).unwrap_or_else(|| code.stretch(reg, 0, class_bits, is_vector))
    }

    fn argument(&self, at: InstrIdx, operand: &Operand, code: &mut Code) -> Option<Arg> {
        let text = operand.span.of(self.function.text(at));
        Some(match &operand.kind {
            OperandKind::Reg(reg) => match self.fixed_value(at, reg) {
                Some(value) => Arg::Imm(value as i64),
                None => {
                    let mut register = self.register(reg, code)?;
                    register.is_undefined &= !self.is_partly_read(at, reg);
                    Arg::Reg(register)
                }
            },
            OperandKind::Imm(value) | OperandKind::Literal(Literal::Integer { value, .. }) => Arg::Imm(*value),
            OperandKind::Literal(Literal::Float { encoding, .. }) => Arg::Imm(*encoding as i64),
            OperandKind::Block(number) => Arg::Block(*number),
            OperandKind::Slot(slot) => Arg::Slot(*slot),
            OperandKind::SubregIndex(index) => {
                self.subregister(self.function.instr(at), *index, code).unwrap_or(Arg::Text(Name::new(text)))
            }
            OperandKind::Literal(Literal::Predicate { name, .. }) => Arg::Predicate(*name),
            OperandKind::Literal(Literal::Symbol(symbol)) => match symbol.referent {
                Referent::Constant(_) | Referent::JumpTable(_) if !self.function.has_uneven_lanes() => {
                    Arg::Text(Name::new(text))
                }
                referent => Arg::Symbol {
                    name: symbols::name_of(referent, &self.tables),
                    offset: symbol.offset,
                    flags: symbol.target_flags,
                    is_external: !text.contains(['@', '%']),
                },
            },
            _ => Arg::Text(Name::new(text)),
        })
    }

    /// `$x0 = ORRXrr $xzr, undef $x1, implicit $w1` moves all of a register for the sake of a part.
    fn is_partly_read(&self, at: InstrIdx, operand: &RegOperand) -> bool {
        let Some(part) = operand.physical().filter(|part| part.has_uneven_lanes()) else { return false };
        self.function.instr(at).reads().filter_map(RegOperand::physical).any(|read| read.overlaps(part))
    }

    fn fixed_value(&self, at: InstrIdx, reg: &RegOperand) -> Option<u64> {
        if reg.reg.is_virtual() || reg.reg.is_unit() && !self.function.is_constant(reg.reg) {
            return None;
        }
        let name = reg.name.of(self.function.text(at)).trim_start_matches('$');
        self.function.target.architecture.semantics.fixed_register(name)
    }

    pub fn site(&self, at: InstrIdx, code: &mut Code) -> Option<Site<'a>> {
        let instr = self.function.instr(at);
        let mut site = Site {
            target: self.function.target,
            opcode: instr.opcode,
            op: instr.op,
            intrinsic: "",
            results: Vec::new(),
            sources: Vec::new(),
            implicit_reads: Vec::new(),
            implicit_writes: Vec::new(),
            access: access(instr, self.function.text(at), &|space| self.pointer_bits(space, code)),
            promises: instr.flags & InstrFlags::PROMISES,
            clobbers: instr.clobbers(),
            banks_are_open: self.banks_are_open,
            is_in_kernel: self.is_in_kernel,
        };
        for operand in &instr.operands {
            match &operand.kind {
                OperandKind::Reg(reg) if reg.is_implicit() => {
                    // `$mode` and its like, which the target does not model, play no part.
                    if reg.reg.is_virtual() || reg.reg.is_unit() && !self.function.is_constant(reg.reg) {
                        let list = if reg.is_def() { &mut site.implicit_writes } else { &mut site.implicit_reads };
                        list.push(self.register(reg, code)?);
                    }
                }
                OperandKind::Reg(reg) if reg.is_def() => site.results.push(self.argument(at, operand, code)?),
                OperandKind::Literal(Literal::Intrinsic(name)) if instr.opcode.has(Effects::CALLS_INTRINSIC) => {
                    site.intrinsic = name.text();
                }
                OperandKind::Literal(Literal::DebugNote | Literal::Attachment) | OperandKind::RegMask(_) => {}
                _ => site.sources.push(self.argument(at, operand, code)?),
            }
        }
        Some(site)
    }
}

fn blanks_of(function: &Function) -> FxHashSet<Reg> {
    let defined_by = |is_blank: bool| {
        let instrs = function.instrs().filter(move |instr| (instr.op == Op::ImplicitDef) == is_blank);
        instrs.flat_map(Instr::defs).map(|def| def.reg).filter(|reg| reg.is_virtual())
    };
    let mut blanks: FxHashSet<Reg> = defined_by(true).collect();
    if !blanks.is_empty() {
        for reg in defined_by(false) {
            blanks.remove(&reg);
        }
    }
    blanks
}

fn access(instr: &Instr, line: &str, pointer_bits: &dyn Fn(u16) -> u32) -> Option<Access> {
    let first = instr.memory_operands.first()?;
    let all = &instr.memory_operands;
    let any_has = |flags: MemoryFlags| all.iter().any(|memory| memory.flags.intersects(flags));
    let text = instr.memory_span.of(line);
    let pointer = text.split_once("%ir.").and_then(|(_, name)| name.split([' ', ',', ')']).next());
    Some(Access {
        address_space: first.address_space,
        bits: first.value_type.map(|own| {
            let element = if own.is_pointer { pointer_bits(own.number) } else { u32::from(own.number) };
            (u32::from(own.elements) * element).clamp(1, MOST_BITS)
        }),
        loads: any_has(MemoryFlags::LOAD),
        stores: any_has(MemoryFlags::STORE),
        is_volatile: any_has(MemoryFlags::VOLATILE),
        is_invariant: any_has(MemoryFlags::INVARIANT) || text.contains("-noclobber\""),
        has_range: text.contains("!range"),
        is_nowhere: all.iter().any(|memory| memory.pointer == Pointer::Poison),
        pointer: pointer.map_or(0, |name| stable_hash(name) as u32),
    })
}
