//! Runs small functions of the CPU targets, whose results are known from the manuals.

use std::sync::Arc;

use super::*;
use crate::mir::{Body, Interner, Properties};
use crate::model::Model;
use crate::target::{Architecture, Subtarget, TargetHint};
use crate::trace::{Form, Pass, Timeline};

/// Each stage is a pass's name and its dump.
fn judged(triple: &str, stages: &[(&str, &str)], settings: &[&str]) -> Vec<Judged> {
    let subtarget = Subtarget::default().on_platform(triple);
    let hint = TargetHint { architecture: Some(Architecture::of_triple(triple)), subtarget };
    let mut timeline = Timeline { hint, ..Timeline::default() };
    let mut interner = Interner::default();
    for (pass, dump) in stages {
        let body = Body::new(dump.lines().map(|line| interner.line(line.trim())).collect(), Properties::default());
        timeline.push(Pass::new(pass, ""), Form::Mir, Arc::new(body));
    }
    let registers = settings.iter().map(|text| text.parse().unwrap()).collect();
    Task { model: &Model::default(), timeline: &timeline, given: &Given { registers, ..Given::default() } }.runs()
}

fn assert_results(triple: &str, settings: &[&str], the_return: &str, cases: &[(&str, u64)]) {
    for (code, expected) in cases {
        let dump = format!("bb.0:\n{code}\n{the_return}");
        let summary = judged(triple, &[("a", &dump)], settings).remove(0).summary.unwrap();
        assert_eq!(summary.results.into_values().collect::<Vec<_>>(), [[Some(*expected)]], "{code}");
    }
}

/// The sentence of the witness, or else the name of the verdict.
fn verdict(triple: &str, before: &str, (pass, after): (&str, &str)) -> String {
    match judged(triple, &[("a", before), (pass, after)], &[]).remove(1).verdict.unwrap() {
        Verdict::Differs(witness) => witness.sentence,
        other => other.name().into(),
    }
}

#[test]
fn x86_computes_what_the_manual_says() {
    let settings = ["rax=0x1122334455667788", "rcx=0xf0", "rdx=-2", "xmm0=2.5"];
    let cases = [
        ("$eax = MOV32rr $eax", 0x5566_7788),
        ("$ah = MOV8ri 1", 0x1122_3344_5566_0188),
        ("$eax = XOR32rr undef $eax, undef $eax", 0),
        ("$rax = LEA64r $rcx, 4, $rdx, 3, $noreg", 0xEB),
        ("CMP64rr $rcx, $rdx\n$rax = SBB64rr $rax, $rax", u64::MAX),
        ("CMP64rr $rcx, $rdx\n$rax = CMOV64rr $rax, $rcx, 15", 0xF0),
        ("$al = SAR8ri $al, 9", 0x1122_3344_5566_77FF),
        ("$rax = SHLD64rri8 $rax, $rdx, 8", 0x2233_4455_6677_88FF),
        ("$rax = PEXT64rr $rax, $rcx", 8),
        ("$rax = PDEP64rr $rdx, $rcx", 0xE0),
        ("$ecx = MOV32ri 2056\n$eax = BEXTR32rr $eax, $ecx", 0x77),
        ("$eax = MOV32ri -7\nCDQ\nIDIV32r $ecx\n$eax = MOV32rr $edx", 0xFFFF_FFF9),
        ("PUSH64r $rcx\n$rax = MOVSX64rm8 $rsp, 1, $noreg, 0, $noreg", -16i64 as u64),
        (
            "$xmm1 = MOV64toPQIrr $rax\n$xmm1 = BLENDVPSrr0 $xmm1, $xmm0, implicit $xmm0\n$rax = MOVPQIto64rr $xmm1",
            0x1122_3344_5566_7788,
        ),
        (
            "$xmm1 = MOV64toPQIrr $rax\n$xmm1 = VPBLENDVBrrr $xmm1, $xmm0, $xmm1\n$rax = MOVPQIto64rr $xmm1",
            0x1122_3344_5566_7700,
        ),
        ("$xmm0 = MULSDrr $xmm0, $xmm0\n$rax = CVTTSD2SI64rr $xmm0", 6),
        ("$xmm1 = MOV64toPQIrr $rax\n$xmm1 = PSHUFDri $xmm1, 33\n$rax = MOVPQIto64rr $xmm1", 0x5566_7788_1122_3344),
    ];
    assert_results("x86_64", &settings, "RET64 $rax", &cases);
}

#[test]
fn aarch64_computes_what_the_manual_says() {
    let settings = ["x0=0x1122334455667788", "w1=0xf0", "x2=-2"];
    let cases = [
        ("$w0 = ORRWrs $wzr, $w0, 0", 0x5566_7788),
        ("$x0 = ADDXrx $x1, $w1, 34", 0xB0),
        ("$x0 = ANDXri $x0, 1543", 0x3300_0000_7700),
        ("$x0 = BFMXri $x0, $x1, 56, 7", 0x1122_3344_5566_F088),
        ("$x0 = SBFMXri $x1, 4, 7", u64::MAX),
        ("$xzr = SUBSXrr $x1, $x2\nCCMPXi $x1, 1, 4, 2\n$x0 = CSINCXr $x1, $xzr, 1", 1),
        ("$x0 = SDIVXr $x1, $xzr", 0),
        ("$sp = STPXpre $x1, $x2, $sp, -2\n$sp, $x2, $x0 = LDPXpost $sp, 2", -2i64 as u64),
        ("$d0 = FMOVXDr $x0\n$d0 = CNTv8i8 $d0\n$b0 = ADDVv8i8v $d0\n$x0 = FMOVDXr $d0", 26),
        ("$d0 = FMOVXDr $x2\n$h0 = UADDLVv8i8v $d0\n$x0 = FMOVDXr $d0", 8 * 255 - 1),
        ("$d0 = FMOVDi 4\n$x0 = FCVTZSSXDri $d0, 2", 10),
        ("$q0 = DUPv2i64gpr $x0\n$q0 = INSvi16gpr $q0, 5, $w1\n$x0 = UMOVvi64 $q0, 1", 0x1122_3344_00F0_7788),
        ("$q0 = DUPv2i64gpr $x0\n$s0 = FMOVWSr $w1\n$x0 = UMOVvi64 $q0, 1", 0),
    ];
    assert_results("aarch64", &settings, "RET undef $lr, implicit $x0", &cases);
}

#[test]
fn riscv_computes_what_the_manual_says_at_both_widths() {
    let settings = ["a0=0x1122334485667788", "a1=0xf0"];
    let cases = [
        ("$x10 = ADDIW $x10, 1", 0xFFFF_FFFF_8566_7789),
        ("$x10 = SH2ADD_UW $x10, $x0", 0x2_1599_DE20),
        ("$x10 = DIVU $x11, $x0", u64::MAX),
        ("$x10 = REM $x11, $x0", 0xF0),
        ("$x10 = BREV8 $x11", 0x0F),
        ("$x10 = ORC_B $x11", 0xFF),
        ("$x10 = PseudoVSETVLI $x11, 209", 8),
        ("$x10 = SLTI $x10, 0", 0),
    ];
    assert_results("riscv64", &settings, "PseudoRET implicit $x10", &cases);
    let cases = [("$x10 = SLTI $x10, 0", 1), ("$x10 = SRAI $x10, 28", 0xFFFF_FFF8), ("$x10 = LUI 524288", 0x8000_0000)];
    assert_results("riscv32", &settings, "PseudoRET implicit $x10", &cases);
}

#[test]
fn a_frame_must_give_back_what_the_caller_expects() {
    let call = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
    let before = format!("bb.0:\n{call}\nRET undef $lr");
    let lowered = |save: &str, restore: &str| {
        let after = format!("bb.0:\nliveins: $lr\n{save}\n{call}\n{restore}\nRET undef $lr");
        verdict("aarch64", &before, ("prologepilog", &after))
    };
    let (push, pop) = ("$sp = STRXpre $lr, $sp, -16", "$sp, $lr = LDRXpost $sp, 16");
    assert_eq!(lowered(push, pop), "same");
    assert!(lowered(push, "$lr = LDRXui $sp, 0").contains("no longer gets $sp back"));
    // The callee may overwrite what lies below the stack pointer.
    assert!(lowered("STURXi $lr, $sp, -16", "$lr = LDURXi $sp, -16").contains("no longer gets $lr back"));
}

#[test]
fn a_call_sees_its_arguments_and_the_variables_that_they_point_to() {
    let with = |value: u32, offset: u32| {
        format!(
            "fi#0: size=16, align=8\nbb.0:\n%0:gpr = ADDI $x0, {value}\nSW %0, %stack.0, {offset}\n\
             $x10 = ADDI %stack.0, 0\nPseudoCALL @g, csr_ilp32_lp64, implicit $x10\nPseudoRET"
        )
    };
    let sentence = verdict("riscv64", &with(7, 4), ("b", &with(8, 4)));
    assert!(sentence.contains("byte 4 of the variable that a call gets in $x10 is 7 before b and 8"), "{sentence}");
}

#[test]
fn a_jump_table_and_a_constant_are_read_as_the_code_reads_them() {
    let dump = "%jump-table.0: %bb.1 %bb.2\ncp#0: 1234, align=8\nbb.0:\nsuccessors: %bb.1, %bb.2\n\
                JMP64m $noreg, 8, $rdi, %jump-table.0, $noreg\nbb.1:\n$eax = MOV32ri 1\nRET64 $eax\n\
                bb.2:\n$eax = MOV32rm $rip, 1, $noreg, %const.0, $noreg\nRET64 $eax";
    let result = |index| judged("x86_64", &[("a", dump)], &[index]).remove(0).summary.unwrap().results["$eax"][0];
    assert_eq!([result("rdi=0"), result("rdi=1")], [Some(1), Some(1234)]);
}

#[test]
fn an_opaque_instruction_is_judged_while_a_pass_only_moves_its_operands() {
    let with = |code: &str| format!("bb.0:\nliveins: $xmm0, $xmm1, $xmm2\n{code}\nRET64 $xmm0");
    let before = with("$xmm0 = PMULLDrr $xmm0, $xmm1");
    let folded = "MOVAPSmr $rsp, 1, $noreg, -24, $noreg, $xmm1\n\
                  $xmm0 = PMULLDrm $xmm0, $rsp, 1, $noreg, -24, $noreg :: (load (s128))";
    assert_eq!(verdict("x86_64", &before, ("b", &with(folded))), "same");
    assert!(verdict("x86_64", &before, ("b", &with("$xmm0 = PMULLDrr $xmm0, $xmm2"))).contains("result in $xmm0["));
    assert_eq!(verdict("x86_64", &before, ("b", &with("$xmm0 = PMULLWrr $xmm0, $xmm1"))), "unknown");
}

#[test]
fn only_a_combiner_may_round_differently() {
    let with = |code: &str| format!("bb.0:\nliveins: $s0, $s1, $s2\n{code}\nRET undef $lr, implicit $s0");
    let before = with("$s0 = FMULSrr $s0, $s1\n$s0 = FADDSrr $s0, $s2");
    let [fused, wrong] = ["FMADDSrrr", "FMSUBSrrr"].map(|opcode| with(&format!("$s0 = {opcode} $s0, $s1, $s2")));
    assert_eq!(verdict("aarch64", &before, ("machine-combiner", &fused)), "unknown");
    assert!(verdict("aarch64", &before, ("machine-combiner", &wrong)).contains("result in $s0"));
}

#[test]
fn what_is_not_modelled_is_unknown() {
    let [before, after] = [1, 2].map(|value| format!("bb.0:\n$w0 = MOVZWi {value}, 0\nRET undef $lr, implicit $w0"));
    assert_eq!(verdict("aarch64_be", &before, ("b", &after)), "unknown");
    assert_eq!(verdict("armv7", &before, ("b", &after)), "unknown");
}
