//! The new pass manager prints a pass's class, `SIFoldOperandsPass`. Users know it as `-passes=` takes it.

use std::sync::Arc;

use super::Recorder;
use crate::mir::{Body, claimed_architecture};
use crate::trace::{Form, Pass};

/// The classes, less `Pass`, whose name is not their own words with hyphens between them.
const IRREGULAR: &str = "
    AMDGPUAnnotateUniformValues=amdgpu-annotate-uniform AMDGPUCodeGenPrepare=amdgpu-codegenprepare
    AMDGPUCtorDtorLowering=amdgpu-lower-ctor-dtor AMDGPUImageIntrinsicOptimizer=amdgpu-image-intrinsic-opt
    AMDGPULateCodeGenPrepare=amdgpu-late-codegenprepare AMDGPUPerfHintAnalysis=amdgpu-perf-hint
    AlwaysInliner=always-inline CallBrPrepare=callbr-prepare CanonicalizeFreezeInLoops=canon-freeze
    CodeGenPrepare=codegenprepare ConstantHoisting=consthoist DeadMachineInstructionElim=dead-mi-elimination
    EarlyMachineLICM=early-machinelicm EarlyTailDuplicate=early-tailduplication EntryExitInstrumenter=ee-instrument
    ExpandMemCmp=expand-memcmp ExpandPostRAPseudos=post-ra-pseudos FEntryInserter=fentry-insert
    FinalizeISel=finalize-isel GCNDPPCombine=gcn-dpp-combine GCNNSAReassign=amdgpu-nsa-reassign
    GCNPreRALongBranchReg=amdgpu-pre-ra-long-branch-reg GCNPreRAOptimizations=amdgpu-pre-ra-optimizations
    GCNRewritePartialRegUses=amdgpu-rewrite-partial-reg-uses LocalStackSlotAllocation=localstackalloc
    LoopStrengthReduce=loop-reduce MachineBlockPlacement=block-placement MachineCopyPropagation=machine-cp
    MachineLICM=machinelicm MachineLateInstrsCleanup=machine-latecleanup
    MachineSanitizerBinaryMetadata=machine-sanmd MachineSinking=machine-sink MergeICmps=mergeicmps
    ObjCARCContract=objc-arc-contract OptimizePHIs=opt-phis PHIElimination=phi-node-elimination
    PartiallyInlineLibCalls=partially-inline-libcalls PeepholeOptimizer=peephole-opt
    PostMachineScheduler=postmisched PostRAHazardRecognizer=post-RA-hazard-rec
    PostRAMachineSinking=postra-machine-sink PostRAScheduler=post-RA-sched
    PreISelIntrinsicLowering=pre-isel-intrinsic-lowering ProcessImplicitDefs=process-imp-defs
    PrologEpilogInserter=prolog-epilog RAGreedy=greedy RegAllocFast=regallocfast
    RegUsageInfoCollector=reg-usage-collector RegUsageInfoPropagation=reg-usage-propagation
    SILoadStoreOptimizer=si-load-store-opt SILowerI1Copies=si-i1-copies
    SIOptimizeVGPRLiveRange=si-opt-vgpr-liverange SIWholeQuadMode=si-wqm Sinking=sink
    StackFrameLayoutAnalysis=stack-frame-layout StraightLineStrengthReduce=slsr TailDuplicate=tailduplication
    UnreachableBlockElim=unreachableblockelim UnreachableMachineBlockElim=unreachable-mbb-elimination
    XRayInstrumentation=xray-instrumentation";

/// The IR passes of llc that are named by their words. Many of the optimiser's are not, and keep their class's name.
const REGULAR_IR: &str = "AtomicExpand DwarfEHPrepare EarlyCSE ExpandIRInsts ExpandReductions ExpandVariadics \
                          FixIrreducible FlattenCFG GCLowering LCSSA LICM LoadStoreVectorizer LoopSimplify LowerInvoke \
                          LowerSwitch NaryReassociate SIAnnotateControlFlow SafeStack ScalarizeMaskedMemIntrin \
                          SeparateConstOffsetFromGEP ShadowStackGCLowering StackProtector UnifyLoopExits";

impl Recorder {
    /// The class stays as the title. `form` and `body` are those of the pass's stage.
    pub(super) fn with_llcs_name(&self, position: usize, pass: Arc<Pass>, form: Form, body: &Body) -> Arc<Pass> {
        // RequireAnalysisPass<llvm::LiveVariablesAnalysis, llvm::MachineFunction, …>
        if pass.name.starts_with("RequireAnalysisPass<") {
            return Pass::new("require", &pass.title);
        }
        let is_class = |class: &&str| pass.name == pass.title && class.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let Some(class) = pass.name.strip_suffix("Pass").filter(is_class) else { return pass };
        let irregular = IRREGULAR.split_whitespace().find_map(|entry| entry.strip_prefix(class)?.strip_prefix('='));
        let name = if let Some(name) = irregular {
            name.to_owned()
        } else if class == "SelectionDAGISel" {
            // Each target registers it under a name of its own.
            let Some(architecture) = self.timeline(position).hint.architecture.or_else(|| claimed_architecture(body))
            else {
                return pass;
            };
            format!("{}-isel", architecture.name.replace('-', "").to_ascii_lowercase())
        } else if form == Form::Mir || class.starts_with("AMDGPU") || REGULAR_IR.split(' ').any(|own| own == class) {
            hyphenated(class)
        } else {
            return pass;
        };
        Pass::new(&name, &pass.title)
    }
}

/// `si-fix-sgpr-copies` for `SIFixSGPRCopies`.
fn hyphenated(class: &str) -> String {
    let letters = class.as_bytes();
    let mut name = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let starts_word = at > 0
            && letter.is_ascii_uppercase()
            && (!letters[at - 1].is_ascii_uppercase() || letters.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if starts_word {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase().into());
    }
    name
}
