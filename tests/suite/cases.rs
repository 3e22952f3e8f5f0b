//! Code on which a mark or a finding could easily be false. Each file in `tests/cases` says what is right.

use serde_json::{Value, json};

use crate::harness::*;
use crate::support::LLC;

const GFX900: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=none -o - %s";

fn case(name: &str) -> String {
    format!("tests/cases/{name}")
}

/// `SEVERITY RULE` of each.
fn findings(args: &[&str]) -> Vec<String> {
    let records = mirdbg(&[&["check", "--json"], args].concat()).records();
    records
        .iter()
        .map(|finding| format!("{} {}", text_field(finding, "severity"), text_field(finding, "rule")))
        .collect()
}

/// For a function of one block, as it is written.
fn findings_in(body: &str) -> Vec<String> {
    findings(&["--no-llc", &Folder::new().write("f.mir", mir(GFX900, body))])
}

fn exec_kinds(stage: &Value) -> Vec<&str> {
    instructions(stage).into_iter().map(|instr| text_field(&instr["exec"], "kind")).collect()
}

#[test]
fn correct_code_gets_no_finding() {
    for name in [
        "alloca-name.ll",
        "assert-string.ll",
        "chain-call.ll",
        "demote-true.ll",
        "fake-use.mir",
        "init-exec-from-input.ll",
        "init-whole-wave.ll",
        "pk-mov-copy.mir",
        "scc-copy-lowered.mir",
        "true16-anyext.mir",
        "twoaddr-undef-lane.mir",
        "vopd-mov-half.mir",
        "wave-case.ll",
        "wwm-reserved-kill.ll",
    ] {
        if LLC.major < 22 && mirdbg(&["passes", &case(name)]).status != 0 {
            not_tested(&format!("llc {} does not compile {name}", LLC.major));
            continue;
        }
        assert_eq!(findings(&[&case(name)]), [""; 0], "{name}");
    }
    assert_eq!(findings(&["--no-llc", &case("mir-forms.mir")]), [""; 0]);
}

#[test]
fn faults_are_found() {
    assert_eq!(findings(&["--no-llc", &case("call-gfx-vgpr.mir")]), ["error undefined-lane"]);
    assert_eq!(findings(&["--no-llc", &case("call-striped-sgpr.mir")]), ["error undefined-lane", "note not-checked"]);
    assert_eq!(findings(&[&case("wwm-ds-atomics.mir")]), ["error store-in-whole-wave"; 5]);
    assert_eq!(findings(&[&case("wwm-store-named-stack.mir")]), ["error store-in-whole-wave"]);
    let direct_load = "liveins: $vgpr0_vgpr1
$sgpr6_sgpr7 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec
GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0, implicit $m0, implicit $exec
$exec = S_MOV_B64 $sgpr6_sgpr7
S_ENDPGM 0";
    assert_eq!(findings_in(direct_load), ["error store-in-whole-wave"]);
}

#[test]
fn an_empty_lane_is_a_fault_only_where_something_is_computed_from_it() {
    for (passing, harmless, harmful) in [
        ("%1:vreg_64 = WQM %0, implicit $exec", "%1.sub0", "%1.sub1"),
        ("%1:vreg_64 = V_PK_MOV_B32 12, %0, 8, %0, 0, 0, 0, 0, 0, implicit $exec", "%1.sub1", "%1.sub0"),
        ("%1:vreg_64, %3:sreg_64 = V_MAD_U64_U32_e64 3, 5, %0, 0, implicit $exec", "%1.sub0", "%1.sub1"),
        ("%1:vreg_64 = V_LSHLREV_B64_e64 3, %0, implicit $exec", "%1.sub0", "%1.sub1"),
    ] {
        let reading = |lane: &str| {
            let start = "undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec";
            findings_in(&format!("{start}\n{passing}\n%2:vgpr_32 = V_NOT_B32_e32 {lane}, implicit $exec\nS_ENDPGM 0"))
        };
        assert_eq!(reading(harmless), [""; 0], "{passing}");
        assert_eq!(reading(harmful), ["error undefined-lane"], "{passing}");
    }
}

/// The dump lists only the first 32 registers that a call preserves. A flag makes llc list them all.
#[test]
fn a_call_clobbers_what_each_llc_says_for_each_convention_and_processor() {
    let probes = [
        "sgpr8", "sgpr36", "sgpr40", "sgpr48", "sgpr56", "sgpr64", "sgpr72", "sgpr96", "vgpr2", "vgpr40", "agpr8",
        "agpr40",
    ];
    let folder = Folder::new();
    for llc in all_versions() {
        for (convention, processor) in
            [("ccc", "gfx908"), ("ccc", "gfx90a"), ("amdgpu_gfx", "gfx1030"), ("amdgpu_gfx", "gfx90a")]
        {
            let source = format!(
                "declare {convention} void @g()\ndefine {convention} void @f() {{\ncall {convention} void @g()\nret void\n}}"
            );
            let mask = |count: &str| {
                let (processor, count) = (format!("-mcpu={processor}"), format!("-print-regmask-num-regs={count}"));
                let flags =
                    ["-mtriple=amdgcn-amd-amdpal", &processor, &count, "-print-after=finalize-isel", "-o=/dev/null"];
                let dump = run(&llc.path, &flags, &[], source.as_bytes()).err;
                let (_, list) = dump.split_once("<regmask").unwrap();
                format!("<regmask{}>", list.split_once('>').unwrap().0)
            };
            let (printed, whole) = (mask("32"), mask("-1"));
            for probe in probes {
                let body = format!("liveins: ${probe}\nSI_CALL 0, {printed}\nS_NOP 0, implicit ${probe}\nS_ENDPGM 0");
                let is_clobbered = !findings(&["--no-llc", &folder.write("f.mir", mir(GFX900, &body))]).is_empty();
                let is_preserved = whole.contains(&format!("${probe} "));
                assert_ne!(is_clobbered, is_preserved, "{probe} with llc {}, {convention}, {processor}", llc.major);
            }
        }
    }
}

#[test]
fn a_mask_in_the_vector_bank_is_still_followed() {
    let body = "liveins: $vgpr0
%0:vcc(s1) = G_IMPLICIT_DEF
%1:sgpr(s64) = G_CONSTANT i64 0
bb.1:
%2:vgpr(s64) = G_PHI %1, %bb.0, %3, %bb.1
%3:sreg_64(s64) = G_INTRINSIC intrinsic(@llvm.amdgcn.if.break), %0, %2
SI_LOOP %3, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec
bb.2:
%4:vgpr(s64) = G_PHI %3, %bb.1
G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %4
SI_RETURN";
    assert_eq!(exec_kinds(&show_as_written(&mir(GFX900, body))).last(), Some(&"entry"));
}

#[test]
fn marks_follow_from_carries_slots_barriers_and_loops() {
    let shown = |name: &str| mirdbg(&["show", "--json", "--no-llc", name]).only_record();
    assert!(!exec_kinds(&shown(&case("mad-i64-carry.mir"))).contains(&"unknown"));
    assert_eq!(shown(&case("barrier-other.mir"))["blocks"][0]["successors"], json!([]));
    assert_eq!(instructions(&shown(&case("slot-without-offset.mir")))[1]["slots"]["%stack.0"], json!([0]));
    assert_eq!(instructions(&shown("tests/faults/two-loops-one-header.good.mir"))[2]["exec"]["depth"], 2);
    mirdbg(&["passes", &case("ccr-class.mir")]).says("assumed -mtriple=aarch64");
}

#[test]
fn a_log_of_narrow_code_that_reads_all_of_exec_is_wave32() {
    let source = "define void @f(ptr addrspace(1) %p, i1 %c) {
  br i1 %c, label %a, label %b
a:
  %exec = call i64 @llvm.read_register.i64(metadata !0)
  store i64 %exec, ptr addrspace(1) %p
  br label %b
b:
  ret void
}
declare i64 @llvm.read_register.i64(metadata)
!0 = !{!\"exec\"}";
    let log = llc(&["-mtriple=amdgcn", "-mcpu=gfx1030", "-print-after-all", "-o=/dev/null"], source).err;
    assert_eq!(findings(&[&Folder::new().write("f.log", log)]), [""; 0]);
}

#[test]
fn a_log_that_starts_midway_is_not_blamed_for_lanes_that_were_left_undefined() {
    let source = read(&case("twoaddr-undef-lane.mir"));
    let flags = ["-x=mir", "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=twoaddressinstruction", "-print-after-all"];
    assert_eq!(findings(&[&Folder::new().write("f.log", llc(&flags, &source).err)]), [""; 0]);
}

#[test]
fn operands_in_assembly_have_their_roles() {
    assert_eq!(mirdbg(&["refs", "--json", "v0", &case("asm-buffer-lds.ll")]).column("role"), ["use"]);
    let records = mirdbg(&["refs", "--json", "v1", &case("asm-roles.ll")]).records();
    for mnemonic in ["v_permlanex16_b32 v1", "v_mov_b32_dpp v1"] {
        let line = records.iter().find(|record| text_field(record, "text").starts_with(mnemonic));
        assert_eq!(line.unwrap()["role"], "both", "{mnemonic}");
    }
}
