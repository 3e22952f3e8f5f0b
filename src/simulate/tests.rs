//! Runs small functions whose results are known from the instruction set's manual.

use std::sync::Arc;

use super::*;
use crate::mir::testing::{amdgpu, function};
use crate::model::Model;
use crate::target::{Subtarget, TargetHint};
use crate::trace::{Form, Pass, StageIdx, Timeline};

/// Each stage is some code between `$vgpr0` to `$vgpr3`, `$sgpr4` and `$sgpr5` on entry, and a return of `$vgpr0`.
fn timeline(stages: &[&str]) -> Timeline {
    let hint = TargetHint { architecture: Some(amdgpu()), subtarget: Subtarget::new(Some("gfx900"), "") };
    let mut timeline = Timeline { hint, ..Timeline::default() };
    for (position, code) in stages.iter().enumerate() {
        let body = format!(
            "bb.0:\nliveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3, $sgpr4, $sgpr5\n{code}\nSI_RETURN implicit $vgpr0"
        );
        timeline.push(Pass::new(&format!("pass{position}"), ""), Form::Mir, Arc::clone(&function(&body).body));
    }
    timeline
}

fn judged(stages: &[&str], settings: &[&str]) -> Vec<Judged> {
    let timeline = timeline(stages);
    let registers = settings.iter().map(|text| text.parse().unwrap()).collect();
    Task { model: &Model::default(), timeline: &timeline, given: &Given { registers, ..Given::default() } }.runs()
}

fn results(code: &str, settings: &[&str]) -> Vec<Option<u64>> {
    judged(&[code], settings).remove(0).summary.unwrap().results["$vgpr0"].clone()
}

fn verdict(before: &str, after: &str) -> Verdict {
    judged(&[before, after], &[]).remove(1).verdict.unwrap()
}

#[test]
fn instructions_compute_what_the_manual_says() {
    let settings = ["v1=0x11223344", "v2=0xfffffff0", "v3=-1.5", "s4=0x80000000", "s5=0x40004"];
    for (code, expected) in [
        ("V_SUBREV_U32_e32 4, $vgpr1", 0x1122_3340),
        ("V_ADD_U32_e64 $vgpr2, $vgpr1, 1", 0xFFFF_FFFF),
        ("V_MUL_I32_I24_e32 3, $vgpr2", 0xFFFF_FFD0),
        ("V_MUL_HI_U32_e64 $vgpr2, 16", 15),
        ("V_BFE_I32_e64 $vgpr2, 2, 4", 0xFFFF_FFFC),
        ("V_ALIGNBIT_B32_e64 $vgpr1, $vgpr2, 8", 0x44FF_FFFF),
        ("V_PERM_B32_e64 $vgpr1, $vgpr2, 202114823", 0x0000_1111),
        ("V_LSHLREV_B32_e32 36, $vgpr1", 0x1223_3440),
        ("V_FFBH_U32_e32 0", 0xFFFF_FFFF),
        ("V_MOV_B32_sdwa 0, $vgpr1, 0, 2, 0, 1", 0x0033_0000),
        ("V_PK_ADD_U16 4, $vgpr1, 8, $vgpr1, 0, 0, 0, 0, 0", 0x4466_4466),
        ("V_ADD_U16_e32 $vgpr1, $vgpr2", 0x3334),
        ("V_MUL_F32_e64 2, $vgpr3, 1, $vgpr3, 0, 1", 4.5f32.to_bits().into()),
        ("V_ADD_F32_e64 0, $vgpr3, 0, $vgpr3, 1, 0", 0),
        ("V_CVT_I32_F32_e32 $vgpr3", 0xFFFF_FFFF),
        ("V_CVT_U32_F32_e32 $vgpr3", 0),
        ("V_CVT_F16_F32_e32 $vgpr3", 0xBE00),
        ("S_ASHR_I32 $sgpr4, $sgpr5", 0xF800_0000),
        ("S_BFE_U32 $vgpr1, $sgpr5", 4),
    ] {
        assert_eq!(results(&format!("$vgpr0 = {code}"), &settings)[5], Some(expected), "{code}");
    }
}

#[test]
fn dpp_reads_another_thread_or_keeps_the_old_value() {
    let shifted = |bound_ctrl| format!("$vgpr0 = V_MOV_B32_dpp $vgpr2, $vgpr1, 273, 15, 15, {bound_ctrl}");
    let settings = ["v1=10,11,12,13", "v2=99", "exec=0xd"];
    assert_eq!(results(&shifted(0), &settings)[..4], [Some(99), None, Some(99), Some(12)]);
    assert_eq!(results(&shifted(1), &settings)[..4], [Some(0), None, Some(0), Some(12)]);
}

#[test]
fn a_phi_gives_each_thread_the_value_of_its_own_path() {
    let code = "%0:sreg_64 = V_CMP_EQ_U32_e64 1, $vgpr1
        %1:vgpr_32 = V_MOV_B32_e32 5
        %2:sreg_64 = SI_IF %0, %bb.2
        bb.1:
        %3:vgpr_32 = V_MOV_B32_e32 6
        bb.2:
        %4:vgpr_32 = PHI %1, %bb.0, %3, %bb.1
        SI_END_CF %2
        $vgpr0 = COPY %4";
    assert_eq!(results(code, &["v1=0,1"])[..2], [Some(5), Some(6)]);
}

#[test]
fn what_is_undefined_or_opaque_has_no_value() {
    assert_eq!(results("$vgpr0 = V_SIN_F32_e32 $vgpr1", &["v1=1"])[0], None);
    assert_eq!(results("$vgpr0 = V_OR_B32_e32 1, $vgpr9", &["v1=1"])[0], None);
    assert_eq!(results("$vgpr0 = V_AND_B32_e32 0, $vgpr9", &["v1=1"])[0], Some(0));
}

#[test]
fn an_undefined_value_may_become_anything_but_not_the_reverse() {
    let (undefined, seven) = ("%0:vgpr_32 = IMPLICIT_DEF\n$vgpr0 = COPY %0", "$vgpr0 = V_MOV_B32_e32 7");
    assert!(matches!(verdict(undefined, seven), Verdict::Vacuous));
    assert!(matches!(verdict(seven, undefined), Verdict::Differs(_)));
    let later = judged(&[undefined, seven, "$vgpr0 = V_MOV_B32_e32 8"], &[]).remove(2);
    assert!(matches!(later.verdict, Some(Verdict::Vacuous)));
}

#[test]
fn an_opaque_instruction_is_judged_unless_the_pass_rewrites_it() {
    let sine = "$vgpr0 = V_SIN_F32_e32 $vgpr1";
    assert!(matches!(verdict(sine, "$vgpr0 = V_SIN_F32_e64 0, $vgpr1, 0, 0"), Verdict::Same));
    assert!(matches!(verdict(sine, "$vgpr0 = V_SIN_F32_e32 $vgpr2"), Verdict::Differs(_)));
    let Verdict::Unknown(reason) = verdict(sine, "$vgpr0 = V_COS_F32_e32 $vgpr1") else { panic!("not unknown") };
    assert!(reason.contains("V_COS_F32") || reason.contains("V_SIN_F32"), "{reason}");
}

#[test]
fn a_volatile_store_counts_though_a_later_one_hides_it() {
    let stores = |first: &str, kind: &str| {
        let store = |data| format!("GLOBAL_STORE_DWORD $vgpr0_vgpr1, {data}, 0, 0 :: ({kind} (s32), addrspace 1)");
        format!("{}\n{}", store(first), store("$vgpr3"))
    };
    assert!(matches!(verdict(&stores("$vgpr2", "store"), &stores("$vgpr1", "store")), Verdict::Same));
    let volatile = verdict(&stores("$vgpr2", "volatile store"), &stores("$vgpr1", "volatile store"));
    assert!(matches!(volatile, Verdict::Differs(_)));
}

#[test]
fn the_witness_is_small_and_names_the_first_wrong_instruction() {
    let with_shift = |amount| {
        format!(
            "$vgpr2 = V_NOT_B32_e32 $vgpr2\n$vgpr1 = V_LSHLREV_B32_e32 {amount}, $vgpr1\n$vgpr0 = V_MUL_LO_U32_e64 $vgpr1, 3"
        )
    };
    let Verdict::Differs(witness) = verdict(&with_shift(4), &with_shift(5)) else { panic!("no difference") };
    assert_eq!(witness.sentence, "With v1 = 1, thread 0's result in $vgpr0 is 0x30 before pass1 and 0x60 after it.");
    assert_eq!(witness.blame.at.map(|at| at.index()), Some(1));
    assert!(witness.input.to_string().starts_with("exec=1 ") && witness.is_certain);
}

/// The later stage's instruction at which the difference begins, once `old` is replaced by `new`.
fn blamed(code: &str, old: &str, new: &str) -> String {
    let edited = code.replace(old, new);
    let Verdict::Differs(witness) = verdict(code, &edited) else { panic!("no difference") };
    let mut instructions = edited.lines().filter(|line| !line.starts_with("bb."));
    instructions.nth(witness.blame.at.unwrap().index()).unwrap().into()
}

#[test]
fn a_wrong_value_that_the_function_has_elsewhere_is_traced_to_its_source() {
    let code = "$vgpr2 = V_MOV_B32_e32 1\n$vgpr3 = V_AND_B32_e32 0, $vgpr2\n$vgpr3 = V_MUL_LO_U32_e64 $vgpr3, $vgpr2\n\
                $vgpr0 = V_ADD_U32_e32 77, $vgpr3";
    assert_eq!(blamed(code, "V_AND_B32_e32 0", "V_AND_B32_e32 1"), "$vgpr3 = V_AND_B32_e32 1, $vgpr2");
    assert_eq!(blamed(code, "V_AND", "V_OR"), "$vgpr3 = V_OR_B32_e32 0, $vgpr2");
    // The value goes to another register, and its reader gets an older one.
    assert_eq!(blamed(code, "$vgpr3 = V_AND", "$vgpr1 = V_AND"), "$vgpr1 = V_AND_B32_e32 0, $vgpr2");
}

#[test]
fn a_wrong_way_is_traced_to_the_branch_or_its_condition() {
    let code = "S_CMP_LT_U32 $sgpr4, $sgpr5\nS_CBRANCH_SCC1 %bb.2\nbb.1:\n$vgpr1 = V_ADD_U32_e32 77, $vgpr1\n\
                bb.2:\n$vgpr0 = V_MUL_LO_U32_e64 $vgpr1, 3";
    assert_eq!(blamed(code, "SCC1", "SCC0"), "S_CBRANCH_SCC0 %bb.2");
    assert_eq!(blamed(code, "$sgpr4, $sgpr5", "$sgpr5, $sgpr4"), "S_CMP_LT_U32 $sgpr5, $sgpr4");
}

#[test]
fn a_thread_that_is_wrongly_on_or_off_is_traced_to_its_mask() {
    let code = "$vcc = V_CMP_LT_U32_e64 $vgpr2, $vgpr3\n$sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc\n\
                $vgpr1 = V_ADD_U32_e32 77, $vgpr1\n$exec = S_OR_B64 $exec, $sgpr6_sgpr7\n$vgpr0 = V_MUL_LO_U32_e64 $vgpr1, 3";
    assert_eq!(blamed(code, "$vgpr2, $vgpr3", "$vgpr3, $vgpr2"), "$vcc = V_CMP_LT_U32_e64 $vgpr3, $vgpr2");
}

#[test]
fn a_loop_that_no_longer_ends_is_certain_only_if_its_state_repeats() {
    let counting = |step| {
        format!(
            "$sgpr6 = S_MOV_B32 0\nbb.1:\n$sgpr6 = S_ADD_U32 $sgpr6, {step}\nS_CMP_LG_U32 $sgpr6, 3\nS_CBRANCH_SCC1 %bb.1\nbb.2:"
        )
    };
    for (step, is_certain) in [(0, true), (2, false)] {
        let Verdict::Differs(witness) = verdict(&counting(1), &counting(step)) else { panic!("no difference") };
        assert_eq!(witness.is_certain, is_certain);
    }
}

#[test]
fn a_bad_setting_says_what_is_wrong() {
    let error = |text: &str| match text.parse::<Given>() {
        Ok(given) => given.check(&Model::default(), &[&timeline(&[""])]).unwrap_err(),
        Err(message) => message,
    };
    assert!(error("v0").contains("as in v0=1,2,3"));
    assert!(error("v0=1,x").contains("`x` is no number"));
    assert!(error("rax=1").contains("no register `rax`"));
    assert!(error("v0=0x100000000").contains("does not fit the 32 bits"));
    assert!(error("arg0=1").contains("only for a function that IR shows to be a kernel"));
    assert!(error("argx=1").contains("`x` is no number of an argument"));
    assert!(error("0x10=@/no/such/file").contains("cannot read /no/such/file"));
}

#[test]
fn permutes_move_values_between_threads() {
    let first_four = |code: &str, settings: &[&str]| results(code, settings)[..4].to_vec();
    let settings = ["v1=4,8,8,0", "v2=10,11,12,13", "exec=0xf"];
    assert_eq!(first_four("$vgpr0 = DS_BPERMUTE_B32 $vgpr1, $vgpr2, 0", &settings), [11, 12, 12, 10].map(Some));
    assert_eq!(first_four("$vgpr0 = DS_PERMUTE_B32 $vgpr1, $vgpr2, 0", &settings), [13, 10, 12, 0].map(Some));
    // Octal 0123: thread 0 reads thread 3, and so on.
    assert_eq!(
        first_four("$vgpr0 = V_MOV_B32_dpp8_gfx10 $vgpr1, $vgpr2, 83, 233", &settings),
        [13, 12, 11, 10].map(Some)
    );
    let swapped = results("$vgpr0, $vgpr3 = V_PERMLANE16_SWAP_B32_e32 $vgpr1, $vgpr2", &["v1=1", "v2=2"]);
    assert_eq!([swapped[15], swapped[16], swapped[32]], [1, 2, 1].map(Some));
}

const CALL: &str = "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu";

#[test]
fn a_store_must_stay_on_its_side_of_inline_assembly() {
    let store = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0 :: (store (s32), addrspace 1)";
    let assembly = r#"INLINEASM &"s_nop 0", 1 /* sideeffect attdialect */"#;
    let moved = verdict(&format!("{store}\n{assembly}"), &format!("{assembly}\n{store}"));
    let Verdict::Differs(witness) = moved else { panic!("no difference") };
    assert!(witness.sentence.contains("on the other side of a call or inline assembly, later"), "{witness:?}");
}

#[test]
fn a_callee_sees_its_arguments_on_the_stack() {
    let passing = |offset: u32| {
        format!(
            "BUFFER_STORE_DWORD_OFFSET $vgpr1, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, {offset}, 0, 0 \
             :: (store (s32) into stack, addrspace 5)\n{CALL}"
        )
    };
    let Verdict::Differs(witness) = verdict(&passing(0), &passing(4)) else { panic!("no difference") };
    assert!(witness.sentence.contains("argument to a call at offset 0 on the stack"), "{witness:?}");
}

#[test]
fn a_function_that_never_ends_is_judged_by_what_it_did_so_far() {
    let storing = |data: &str| {
        format!(
            "bb.1:\nGLOBAL_STORE_DWORD $vgpr0_vgpr1, {data}, 0, 0 :: (volatile store (s32), addrspace 1)\nS_BRANCH %bb.1\nbb.2:"
        )
    };
    assert!(matches!(verdict(&storing("$vgpr2"), &format!("S_NOP 0\n{}", storing("$vgpr2"))), Verdict::Same));
    assert!(matches!(verdict(&storing("$vgpr2"), &storing("$vgpr3")), Verdict::Differs(_)));
}

#[test]
fn cancelled_work_leaves_no_verdicts_behind() {
    let timeline = timeline(&["$vgpr0 = V_MOV_B32_e32 7", "$vgpr0 = V_MOV_B32_e32 8"]);
    let task = Task { model: &Model::default(), timeline: &timeline, given: &Given::default() };
    let simulator = Simulator::default();
    assert!(simulator.verdicts(task, StageIdx::new(2), &|| true).is_none());
    assert_eq!(simulator.verdicts(task, StageIdx::new(2), &|| false).unwrap().witnesses().count(), 1);
}

#[test]
fn a_branch_on_an_undef_flag_promises_nothing() {
    let code = |compare: &str, flag: &str| {
        format!("{compare} $sgpr4, $sgpr4\nS_CBRANCH_SCC1 %bb.2, {flag}\nbb.1:\n$vgpr0 = V_MOV_B32_e32 7\nbb.2:")
    };
    let verdict_with = |flag| verdict(&code("S_CMP_EQ_U32", flag), &code("S_CMP_LG_U32", flag));
    assert!(matches!(verdict_with("implicit $scc"), Verdict::Differs(_)));
    assert!(matches!(verdict_with("implicit undef $scc"), Verdict::Unknown(_)));
}
