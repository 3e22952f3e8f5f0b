//! Reads off a file what no RUN line says: its target, and where in the pipeline its functions stand.

use super::input::{InputKind, Source};
use crate::llc::Args;
use crate::mir::{Document, Function, Interner};
use crate::target::{Bank, Op, Target, Wave};
use crate::trace::{Run, ir};

/// Words that only one target's MIR has.
const TARGET_SIGNS: [(&str, &[&str]); 3] = [
    ("x86_64--", &["$rax", "$eax", "$edi", "$rdi", "$eflags", "$xmm0", ":gr32", ":gr64"]),
    ("aarch64--", &["RET_ReallyLR", "$nzcv", "$wzr", "$xzr", ":gpr32", ":gpr64", "$w0"]),
    ("riscv64--", &["PseudoRET", "PseudoCALL", ":gprnox0", "PseudoBR"]),
];

/// The flags that name the target of a file without a RUN line, as far as `args` and the file leave it open.
pub fn assumed_target(args: &Args, source: &Source, run: &Run) -> Vec<String> {
    let text = &*source.text;
    let bodies = run.functions.iter().filter_map(|timeline| timeline.source.as_ref());
    let functions: Vec<Function> =
        bodies.map(|source| Function::new(source.body.clone(), Target::Amdgpu(Wave::W64))).collect();
    let mut assumed = Vec::new();
    let named = args.value("march").or(args.value("mtriple")).or_else(|| ir::triple(text)).map(String::from);
    let looks_amdgpu = functions.iter().any(Function::looks_like_amdgpu)
        || text.contains("amdgpu_")
        || text.contains("@llvm.amdgcn.")
        || args.value("mcpu").is_some_and(|cpu| cpu.starts_with("gfx"));
    let is_shader =
        ["ps", "vs", "gs", "hs", "cs", "es", "ls", "gfx"].iter().any(|kind| text.contains(&format!("amdgpu_{kind}")));
    let other = || {
        TARGET_SIGNS
            .iter()
            .find(|(_, signs)| source.kind == InputKind::Mir && signs.iter().any(|sign| text.contains(sign)))
            .map(|target| target.0)
    };
    let guessed = looks_amdgpu
        .then_some(if is_shader { "amdgcn-amd-amdpal" } else { "amdgcn-amd-amdhsa" })
        .or_else(other)
        .filter(|_| named.is_none() && source.kind != InputKind::Bitcode);
    assumed.extend(guessed.map(|triple| format!("-mtriple={triple}")));
    if named.as_deref().or(guessed).is_some_and(|triple| triple.starts_with("amdgcn"))
        && source.kind != InputKind::Bitcode
        && !args.has("mcpu")
        && !text.contains("\"target-cpu\"")
    {
        let is_wave32 =
            functions.iter().find_map(Function::evident_wave) == Some(Wave::W32) || text.contains("+wavefrontsize32");
        let newer = ["_t16", "_fake16", "V_DUAL_", "S_DELAY_ALU"].iter().any(|sign| text.contains(sign));
        let cpu = if newer {
            "gfx1100"
        } else if is_wave32 {
            "gfx1030"
        } else if text.contains("agpr_32") || text.contains("$agpr") || text.contains("_align2") {
            "gfx90a"
        } else {
            "gfx900"
        };
        assumed.push(format!("-mcpu={cpu}"));
        assumed.extend((newer && !is_wave32).then(|| "-mattr=+wavefrontsize64".into()));
    }
    assumed
}

/// Flags that may start the pipeline where this MIR stands, the likeliest first.
pub fn starts(text: &str) -> Vec<&'static [&'static str]> {
    let functions = Document::parse(text, &mut Interner::default()).functions;
    let functions: Vec<Function> =
        functions.into_iter().map(|function| Function::new(function.body, Target::Amdgpu(Wave::W64))).collect();
    let instrs = || functions.iter().flat_map(|function| function.instr_indices().map(|at| function.instr(at)));
    let value =
        |key: &str| text.lines().find_map(|line| Some(line.trim_start().strip_prefix(key)?.strip_prefix(':')?.trim()));
    let is_set = |key: &str| value(key) == Some("true");
    let is_ssa = |function: &Function| {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut defs =
            function.instr_indices().flat_map(|at| function.instr(at).defs()).filter(|def| def.reg.is_virtual());
        defs.all(|def| !def.has_index && seen.insert(def.reg))
    };
    let has_virtual = instrs().any(|instr| instr.regs().any(|reg| reg.reg.is_virtual()));
    let needs_lowering =
        instrs().any(|instr| matches!(instr.op, Op::Phi | Op::RegSequence | Op::InsertSubreg | Op::If | Op::Loop));
    let has_frame = text.contains("frame-setup")
        || is_set("isCalleeSavedInfoValid")
        || value("stackSize").is_some_and(|size| size != "0");
    if instrs().any(|instr| instr.opcode.is_generic()) {
        let all: [&[&str]; 4] = [
            &["-global-isel", "-start-before=instruction-select"],
            &["-global-isel", "-start-after=legalizer"],
            &["-global-isel", "-start-after=irtranslator"],
            &["-global-isel", "-start-before=legalizer"],
        ];
        all[if is_set("regBankSelected") {
            0
        } else if is_set("legalized") {
            1
        } else {
            2
        }..]
            .to_vec()
    } else if functions.iter().any(has_unfixed_copies) {
        vec![&["-start-after=amdgpu-isel"], &["-start-before=finalize-isel"]]
    } else if has_virtual && functions.iter().all(is_ssa) && value("isSSA") != Some("false") {
        vec![
            &["-start-before=finalize-isel"],
            &["-start-before=phi-node-elimination"],
            &["-start-before=machine-scheduler"],
        ]
    } else if has_virtual && needs_lowering {
        vec![&["-start-before=twoaddressinstruction"], &["-start-before=phi-node-elimination"]]
    } else if has_virtual {
        vec![&["-start-before=machine-scheduler"], &["-start-before=greedy"]]
    } else if has_frame {
        vec![&["-start-after=prologepilog"]]
    } else {
        vec![&["-start-before=si-lower-sgpr-spills"], &["-start-before=prologepilog"], &["-start-after=prologepilog"]]
    }
}

/// Instruction selection leaves copies between the banks that no hardware can do, and the next two passes mend them.
fn has_unfixed_copies(function: &Function) -> bool {
    function.instr_indices().map(|at| function.instr(at)).any(|instr| {
        let Some(result) = instr.result().and_then(|result| function.bank(result.reg)) else { return false };
        let mut sources = instr.regs().filter(|reg| !reg.is_def()).filter_map(|reg| function.bank(reg.reg));
        match (instr.op, result) {
            (_, Bank::ThreadMask) => true,
            (Op::Move | Op::Phi | Op::RegSequence, Bank::Sgpr) => sources.any(Bank::is_vector),
            (Op::Phi | Op::RegSequence, Bank::Vgpr) => sources.any(|bank| bank == Bank::Sgpr),
            _ => false,
        }
    })
}
