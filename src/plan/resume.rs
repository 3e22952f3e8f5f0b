//! Reads off a file what no RUN line says: its target, and where in the pipeline its functions stand.

use rustc_hash::FxHashSet;

use super::{InputKind, Source};
use crate::llc::Args;
use crate::mir::{Document, Function, Instr, Interner, Traits, claimed_architecture};
use crate::target::{Architecture, Bank, Op, Subtarget, TargetHint};
use crate::trace::{Run, ir};

/// The flags that name the target of a file without a RUN line, as far as `args` and the file leave it open.
pub fn assumed_target(args: &Args, source: &Source, as_written: &Run) -> Vec<String> {
    let mut assumed = Vec::new();
    if source.kind == InputKind::Bitcode {
        return assumed;
    }
    let text = &*source.text;
    let triple = match args.value("march").or(args.value("mtriple")).or_else(|| ir::triple(text)) {
        Some(named) => named,
        None => {
            let Some(guessed) = guessed_triple(args, source, as_written) else { return assumed };
            assumed.push(format!("-mtriple={guessed}"));
            guessed
        }
    };
    if !args.has("mcpu") && !text.contains("\"target-cpu\"") {
        let architecture = Architecture::of_triple(triple);
        let hint = TargetHint { architecture: Some(architecture), ..TargetHint::default() };
        let mut functions = as_written.functions.iter().filter_map(|timeline| timeline.source.as_ref());
        let wave = functions.find_map(|function| Function::new(function.body.clone(), hint).evident_wave());
        assumed.extend(architecture.recognition.processor_flags_for(text, wave).into_iter().map(String::from));
    }
    assumed
}

fn guessed_triple(args: &Args, source: &Source, as_written: &Run) -> Option<&'static str> {
    let mut functions = as_written.functions.iter().filter_map(|timeline| timeline.source.as_ref());
    let claimant = functions.find_map(|function| claimed_architecture(&function.body));
    let subtarget = Subtarget::new(args.value("mcpu"), "");
    let is_mir = source.kind == InputKind::Mir;
    Architecture::all().find_map(|architecture| {
        architecture.recognition.triple_for(&source.text, is_mir, claimant == Some(architecture), subtarget)
    })
}

type Start = &'static [&'static str];

/// From the latest point of GlobalISel back to the earliest.
const GENERIC_STARTS: [Start; 4] = [
    &["-global-isel", "-start-before=instruction-select"],
    &["-global-isel", "-start-after=legalizer"],
    &["-global-isel", "-start-after=irtranslator"],
    &["-global-isel", "-start-before=legalizer"],
];

/// Flags that may start the pipeline where this MIR stands, the likeliest first.
pub fn starts(text: &str) -> Vec<Start> {
    let written = Document::parse(text, &mut Interner::default()).functions;
    let functions: Vec<Function> =
        written.into_iter().map(|own| Function::new(own.body, TargetHint::default())).collect();
    let instrs = || functions.iter().flat_map(Function::instrs);
    let value =
        |key: &str| text.lines().find_map(|line| Some(line.trim_start().strip_prefix(key)?.strip_prefix(':')?.trim()));
    let is_set = |key: &str| value(key) == Some("true");

    // Within GlobalISel: %2:_(s32) = G_ADD %0, %1
    if functions.iter().any(|function| function.any_instr_has(Traits::GENERIC)) {
        let [_, unselected @ ..] = GENERIC_STARTS;
        let [_, not_legalized @ ..] = unselected;
        return if is_set("regBankSelected") {
            GENERIC_STARTS.to_vec()
        } else if is_set("legalized") {
            unselected.to_vec()
        } else {
            not_legalized.to_vec()
        };
    }
    if functions.iter().any(|function| function.instrs().any(|instr| is_unfixed_copy(function, instr))) {
        return vec![&["-start-after=amdgpu-isel"], &["-start-before=finalize-isel"]];
    }
    // After register allocation: $eax = COPY $edi
    if !instrs().any(|instr| instr.regs().any(|operand| operand.reg.is_virtual())) {
        let has_stack = value("stackSize").is_some_and(|size| size != "0");
        if has_stack || text.contains("frame-setup") || is_set("isCalleeSavedInfoValid") {
            return vec![&["-start-after=prologepilog"]];
        }
        return vec![
            &["-start-before=si-lower-sgpr-spills"],
            &["-start-before=prologepilog"],
            &["-start-after=prologepilog"],
        ];
    }
    if functions.iter().all(is_ssa) && value("isSSA") != Some("false") {
        return vec![
            &["-start-before=finalize-isel"],
            &["-start-before=phi-node-elimination"],
            &["-start-before=machine-scheduler"],
        ];
    }
    // No longer SSA, but not all of its pseudos are lowered: %2 = REG_SEQUENCE %0, %subreg.sub0, …
    if instrs().any(|instr| matches!(instr.op, Op::Phi | Op::RegSequence | Op::InsertSubreg | Op::If | Op::Loop)) {
        return vec![&["-start-before=twoaddressinstruction"], &["-start-before=phi-node-elimination"]];
    }
    vec![&["-start-before=machine-scheduler"], &["-start-before=greedy"]]
}

fn is_ssa(function: &Function) -> bool {
    let mut defined = FxHashSet::default();
    let mut defs = function.instrs().flat_map(Instr::defs).filter(|def| def.reg.is_virtual());
    defs.all(|def| !def.has_index() && defined.insert(def.reg))
}

/// Instruction selection leaves copies between the banks that no hardware can do, and the next two passes mend them.
fn is_unfixed_copy(function: &Function, instr: &Instr) -> bool {
    let Some(result) = instr.result().and_then(|result| function.bank(result.reg)) else { return false };
    let mut sources = instr.regs().filter(|operand| !operand.is_def()).filter_map(|operand| function.bank(operand.reg));
    match (instr.op, result) {
        // %1:vreg_1 = COPY %0
        (_, Bank::ThreadMask) => true,
        // %1:sreg_32 = COPY %0:vgpr_32
        (Op::Move | Op::Phi | Op::RegSequence, Bank::Scalar(_)) => sources.any(Bank::is_vector),
        // %2:vreg_64 = REG_SEQUENCE %0:sreg_32, %subreg.sub0, …
        (Op::Phi | Op::RegSequence, Bank::Vector(_)) => sources.any(Bank::is_scalar),
        _ => false,
    }
}
