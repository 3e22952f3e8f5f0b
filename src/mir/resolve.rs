//! Gives the names of a line their meaning on one target.

use std::hash::{Hash, Hasher};
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};

use super::line::fingerprint_without_addresses;
use super::literal::Literal;
use super::location::DebugLocation;
use super::syntax::{InstrSyntax, LineSyntax, LiveIn, RegisterName, RegisterSyntax, Span, ValueSyntax};
use super::{Extent, Instr, InstrFlags, Operand, OperandKind, RegOperand, Statement, Traits, grammar, memory_operand};
use crate::target::{Architecture, Copying, Effects, LaneMask, Op, Opcode, Reg, RegClass, RegMask, RegPart};

pub(super) fn statement(text: &str, architecture: &Architecture) -> Statement {
    match grammar::parse(text) {
        LineSyntax::Header(number) => Statement::Header(number),
        LineSyntax::Successors(numbers) => Statement::Successors(numbers.into()),
        LineSyntax::LiveIns(list) => Statement::LiveIns(live_units(&list, architecture)),
        LineSyntax::Instr(syntax) => Statement::Instr(instr(text, syntax, architecture)),
        LineSyntax::BundleEnd => Statement::BundleEnd,
        LineSyntax::Comment => Statement::Comment,
        LineSyntax::NotUnderstood => Statement::Instr(not_understood(text)),
    }
}

fn live_units(list: &[LiveIn], architecture: &Architecture) -> Box<[(Reg, LaneMask)]> {
    let mut units = Vec::new();
    for live_in in list {
        if let Some(register) = architecture.registers.physical(live_in.register) {
            // On a CPU, the bits of LLVM's masks differ from release to release.
            let lanes = match live_in.lane_mask {
                Some(mask) if !architecture.registers.has_uneven_lanes() => LaneMask(mask),
                _ => LaneMask::ALL,
            };
            units.extend(register.scatter(register.lanes().decompose(lanes)).filter(|(_, lanes)| lanes.any()));
        }
    }
    units.into()
}

fn instr(text: &str, syntax: InstrSyntax, architecture: &Architecture) -> Instr {
    let opcode = architecture.opcodes.named(syntax.opcode.of(text));
    let mut operands = Vec::with_capacity(syntax.operands.len());
    let mut location = None;
    for operand in syntax.operands {
        let operand = Operand { span: operand.span, kind: operand_kind(operand.value, architecture) };
        if operand.is_debug_note() && location.is_none() {
            location = DebugLocation::read(operand.span.of(text), syntax.comment).map(Box::new);
        }
        operands.push(operand);
    }
    let (exact_key, shape_key) = keys(text, opcode, &operands);
    let mut instr = Instr {
        opcode,
        op: op_of_intrinsic(opcode, &operands, architecture).unwrap_or(opcode.op),
        traits: Traits::empty(),
        flags: syntax.flags,
        opcode_span: syntax.opcode,
        operands: operands.into(),
        memory_operands: memory_operand::read_all(syntax.memory.of(text)),
        memory_span: syntax.memory,
        location,
        opens_bundle: text.ends_with('{'),
        exact_key,
        shape_key,
    };
    instr.traits = traits(&instr, architecture);
    if architecture.registers.has_uneven_lanes() && (instr.op == Op::Move || opcode.copying.is_some()) {
        instr.op = if is_only_a_move(&instr, architecture) { Op::Move } else { Op::Other };
    }
    instr
}

fn is_only_a_move(instr: &Instr, architecture: &Architecture) -> bool {
    let registers = architecture.registers;
    // $r0 = MOVr $r1, 0 /* CC::eq */, $cpsr
    let is_condition = |reg: &RegOperand| registers.flags().iter().any(|flag| flag.unit == reg.reg);
    if instr.source_regs().skip(1).any(is_condition) {
        return false;
    }
    let first = instr.source(0).and_then(Operand::reg);
    let rest_is_zero = |from: usize| instr.sources().skip(from).all(|source| source.imm() == Some(0));
    match (instr.opcode.copying, first) {
        (None, _) => true,
        (Some(_), None) => false,
        // $q0 = ORRv16i8 $q1, $q1
        (Some(Copying::SourcesAreEqual), Some(first)) => {
            let is_first = |other: &RegOperand| other.reg == first.reg && other.extent == first.extent;
            let second = instr.source(1).and_then(Operand::reg);
            let third = instr.source(2).and_then(Operand::reg);
            second.is_some_and(is_first) && third.is_none_or(is_first)
        }
        // $x11 = ADDI $x10, 0
        (Some(Copying::ImmediatesAreZero), Some(_)) => rest_is_zero(1),
        // $x0 = ORRXrs $xzr, $x1, 0
        (Some(Copying::FirstIsZero), Some(first)) => {
            first.reg.is_unit() && registers.is_constant(first.reg) && rest_is_zero(2)
        }
    }
}

/// A line that is not understood is kept, as an instruction without an opcode.
fn not_understood(text: &str) -> Instr {
    let key = fingerprint_without_addresses(text).short();
    Instr {
        opcode: Opcode::UNPARSED,
        op: Op::Unparsed,
        traits: Traits::empty(),
        flags: InstrFlags::empty(),
        opcode_span: Span::default(),
        operands: Box::default(),
        memory_operands: Box::default(),
        memory_span: Span::default(),
        location: None,
        opens_bundle: text.ends_with('{'),
        exact_key: key,
        shape_key: key,
    }
}

fn operand_kind(value: ValueSyntax, architecture: &Architecture) -> OperandKind {
    const OTHER: OperandKind = OperandKind::Literal(Literal::Other);
    match value {
        ValueSyntax::Register(syntax) => OperandKind::Reg(register(&syntax, architecture)),
        ValueSyntax::Immediate(value) => OperandKind::Imm(value),
        ValueSyntax::Block(number) => OperandKind::Block(number),
        ValueSyntax::Slot(slot) => OperandKind::Slot(slot),
        ValueSyntax::SubregIndex(name) => {
            architecture.registers.subreg_index(name).map_or(OTHER, OperandKind::SubregIndex)
        }
        ValueSyntax::RegMask(mask) => match (architecture.convention.clobbers(&mask), mask) {
            (Some(clobbers), _) => OperandKind::RegMask(Box::new(clobbers)),
            (None, RegMask::Listed { .. }) => OperandKind::RegMask(Box::default()),
            (None, RegMask::Named(_)) => OTHER,
        },
        ValueSyntax::Literal(literal) => OperandKind::Literal(literal),
    }
}

fn register(syntax: &RegisterSyntax, architecture: &Architecture) -> RegOperand {
    let registers = architecture.registers;
    let (reg, extent) = match syntax.name {
        RegisterName::Physical(name) => match registers.physical(name) {
            Some(part) => (part.reg, Extent::Physical(stored_once(part))),
            None => (Reg::unmodelled(name), Extent::Whole),
        },
        RegisterName::Virtual { name, index: None } => (Reg::virtual_named(name), Extent::Whole),
        RegisterName::Virtual { name, index: Some(index) } => {
            (Reg::virtual_named(name), registers.subreg_index(index).map_or(Extent::UnknownIndex, Extent::Index))
        }
    };
    RegOperand {
        reg,
        extent,
        flags: syntax.flags,
        class: registers.class(syntax.class, syntax.generic_type),
        generic_type: syntax.generic_type,
        tied_to: syntax.tied_to,
        name: syntax.name_span,
    }
}

/// A large log has a million operands and a few hundred physical registers, so an operand holds only a pointer.
fn stored_once(part: RegPart) -> &'static RegPart {
    static PARTS: RwLock<FxHashSet<&RegPart>> = RwLock::new(FxHashSet::with_hasher(FxBuildHasher));
    if let Some(known) = PARTS.read().unwrap_or_else(PoisonError::into_inner).get(&part) {
        return known;
    }
    let stored = Box::leak(Box::new(part));
    PARTS.write().unwrap_or_else(PoisonError::into_inner).insert(stored);
    stored
}

/// `%3, %4 = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %2`
fn op_of_intrinsic(opcode: &Opcode, operands: &[Operand], architecture: &Architecture) -> Option<Op> {
    if !opcode.has(Effects::CALLS_INTRINSIC) {
        return None;
    }
    operands.iter().find_map(|operand| match operand.kind {
        OperandKind::Literal(Literal::Intrinsic(name)) => architecture.opcodes.op_of_intrinsic(name.text()),
        _ => None,
    })
}

/// [`Instr::exact_key`] and [`Instr::shape_key`].
fn keys(text: &str, opcode: &Opcode, operands: &[Operand]) -> (u64, u64) {
    let mut exact = FxHasher::default();
    opcode.name.hash(&mut exact);
    let mut shape = exact.clone();
    for operand in operands.iter().filter(|operand| !operand.is_debug_note()) {
        let key = operand.key(text);
        exact.write_u64(key);
        match &operand.kind {
            OperandKind::Reg(reg) if reg.is_implicit() => {}
            OperandKind::Reg(_) | OperandKind::Block(_) | OperandKind::Slot(_) => shape.write_u8(0),
            _ => shape.write_u64(key),
        }
    }
    (exact.finish(), shape.finish())
}

fn traits(instr: &Instr, architecture: &Architecture) -> Traits {
    let mut traits = Traits::empty();
    traits.set(Traits::GENERIC, instr.opcode.is_generic());
    traits.set(Traits::NAMES_SLOT, instr.memory_operands.iter().any(|memory| memory.pointer.slot().is_some()));
    for operand in &instr.operands {
        traits |= match &operand.kind {
            OperandKind::Reg(reg) => traits_of_register(reg, architecture),
            OperandKind::Block(_) if instr.op != Op::Phi => Traits::BRANCHES,
            OperandKind::RegMask(_) => Traits::HAS_REGMASK,
            OperandKind::Slot(_) => Traits::NAMES_SLOT,
            _ => Traits::empty(),
        };
    }
    traits
}

fn traits_of_register(operand: &RegOperand, architecture: &Architecture) -> Traits {
    let mut traits = Traits::empty();
    traits.set(Traits::HAS_CLASSES, operand.class != RegClass::default());
    if let Some(part) = operand.physical() {
        let is_flag = architecture.registers.flags().iter().any(|flag| flag.unit == part.reg);
        traits.set(Traits::WRITES_EXEC, operand.is_def() && part.reg.is_exec());
        traits.set(Traits::READS_FLAG, operand.reads() && is_flag);
        traits.set(Traits::MAY_READ_IMPLIED, !operand.is_def() && architecture.convention.may_imply(part));
    }
    traits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::testing::physical;

    fn instr_on(triple: &str, text: &str) -> Instr {
        match statement(text, Architecture::of_triple(triple)) {
            Statement::Instr(instr) => instr,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_name_means_what_the_target_says() {
        let text = "%1.sub2:vreg_128 = S_MOV_B32 $m0";
        let extents = |instr: &Instr| instr.regs().map(|reg| reg.extent).collect::<Vec<_>>();
        let own = instr_on("amdgcn", text);
        assert_eq!(own.op, Op::Move);
        assert_eq!(
            extents(&own),
            [
                Extent::Index(crate::target::SubregIndex { family: 0, lanes: LaneMask::lane(2) }),
                Extent::Physical(stored_once(physical("m0")))
            ]
        );
        assert_eq!(own.result().unwrap().class.halves, 8);
        let foreign = instr_on("hexagon", text);
        assert_eq!((foreign.op, extents(&foreign)), (Op::Other, vec![Extent::UnknownIndex, Extent::Whole]));
    }

    #[test]
    fn operands_have_names_only_if_they_are_those_expected() {
        let load = instr_on("amdgcn", "%2 = GLOBAL_LOAD_DWORD %1, 16, 0, implicit $exec, debug-location !3; a.c:1:2");
        assert_eq!(load.operand("offset").and_then(Operand::imm), Some(16));
        assert_eq!(load.location.unwrap().positions[0].line, 1);
        assert_eq!(instr_on("amdgcn", "%2 = GLOBAL_LOAD_DWORD %1, 16, 0, 0").operand("offset"), None);
    }

    #[test]
    fn memory_operands_name_slots() {
        let store = instr_on("amdgcn", "STORE $vgpr0, 0 :: (store (s32) into %stack.2 + 8, addrspace 5) {");
        assert_eq!(store.memory_slot(), Some((Reg::slot(2), 2)));
        assert!(store.opens_bundle);
    }

    #[test]
    fn keys_ignore_flags_and_then_registers() {
        let [a, b, c] =
            ["%1:vgpr_32 = COPY killed %0:vgpr_32", "dead %1 = COPY %0", "$vgpr1 = COPY $vgpr0, implicit $exec"]
                .map(|text| instr_on("amdgcn", text));
        assert!(a.exact_key == b.exact_key && a.exact_key != c.exact_key && a.shape_key == c.shape_key);
    }

    #[test]
    fn live_ins_apply_their_masks() {
        let line = statement("liveins: $vgpr0_vgpr1:0x000000000000000C, $sgpr4", Architecture::of_triple("amdgcn"));
        let Statement::LiveIns(units) = line else { panic!("{line:?}") };
        assert_eq!(units.iter().map(|(unit, _)| unit.to_string()).collect::<Vec<_>>(), ["$vgpr1", "$sgpr4"]);
    }
}
