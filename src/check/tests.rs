use std::sync::Arc;

use super::*;
use crate::mir::testing::function;
use crate::mir::{Body, Interner, Properties};
use crate::model::Model;
use crate::target::{Architecture, TargetHint};
use crate::trace::{Form, Pass, StageIdx, Timeline};

fn timeline(stages: &[&str]) -> Timeline {
    let mut timeline = Timeline::default();
    for (position, body) in stages.iter().enumerate() {
        timeline.push(Pass::new(&format!("pass{position}"), ""), Form::Mir, Arc::clone(&function(body).body));
    }
    timeline
}

/// `rule:severity@stage`, and `-stage` where it goes.
fn describe(finding: &Finding) -> String {
    let gone = finding.gone_at.map(|stage| format!("-{stage:?}")).unwrap_or_default();
    format!("{}:{}@{:?}{gone}", finding.rule.name(), finding.fault.severity.name(), finding.stage)
}

/// For a pipeline with these stages.
fn findings(stages: &[&str]) -> Vec<String> {
    let findings = Checker::new(RuleSet::default()).review(
        &Model::default(),
        &timeline(stages),
        StageIdx::new(stages.len()),
        None,
    );
    findings.iter().map(describe).collect()
}

#[test]
fn a_function_too_large_to_run_unasked_gets_a_note() {
    let body = format!("bb.0:\n{}S_ENDPGM 0", "S_NOP 0\n".repeat(3_000));
    let timeline = Timeline { complete: true, ..timeline(&[&body]) };
    let findings = Checker::new(RuleSet::default()).review(&Model::default(), &timeline, StageIdx::new(1), None);
    assert_eq!(findings.iter().map(describe).collect::<Vec<_>>(), ["not-checked:note@0"]);
}

/// A branch with `$vgpr1` live across it. `above` and `below` stand around the restore.
fn branch(arm: &str, above: &str, below: &str) -> String {
    format!(
        "bb.0:\nliveins: $vgpr0, $vgpr1\n$vcc = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec\n\
         $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec\nS_CBRANCH_EXECZ %bb.2\nbb.1:\n{arm}\n\
         bb.2:\n{above}\n$exec = S_OR_B64 $exec, $sgpr4_sgpr5\n{below}\nSI_RETURN implicit $vgpr1"
    )
}

const SPILL: &str = "SI_SPILL_V32_SAVE $vgpr1, %stack.0, implicit $exec";
const RELOAD: &str = "$vgpr1 = SI_SPILL_V32_RESTORE %stack.0, implicit $exec";

#[test]
fn a_fault_is_reported_once_and_followed_until_it_goes() {
    let (good, bad) = (branch("", "", &format!("{SPILL}\n{RELOAD}")), branch("", SPILL, RELOAD));
    let expanded =
        bad.replace(SPILL, "BUFFER_STORE_DWORD_OFFSET $vgpr1, 0, implicit $exec :: (store (s32) into %stack.0)");
    assert_eq!(
        findings(&[&good, &bad, &bad.replace("vgpr0", "vgpr7"), &expanded, &good]),
        ["inactive-threads:error@1-4"]
    );
}

#[test]
fn a_copy_above_the_restore_loses_threads() {
    let body = branch("", "$vgpr2 = COPY $vgpr1", "$vgpr1 = V_NOT_B32_e32 $vgpr2, implicit $exec");
    assert_eq!(findings(&[&body]), ["inactive-threads:error@0"]);
}

#[test]
fn a_spill_under_a_constant_mask_is_not_for_all() {
    for mask in [0, 3] {
        let body = format!(
            "bb.0:\nliveins: $vgpr1\n$sgpr4_sgpr5 = S_MOV_B64 $exec\n$exec = S_MOV_B64 {mask}\n{SPILL}\n$exec = S_MOV_B64 $sgpr4_sgpr5\n{RELOAD}\nUSE $vgpr1"
        );
        assert_eq!(findings(&[&body]), ["inactive-threads:error@0"], "{mask}");
    }
}

#[test]
fn a_compare_in_a_divergent_loop_is_of_no_use_after_it() {
    let body = "bb.0:\nliveins: $vgpr0\n%0:sreg_64 = S_MOV_B64 0\nbb.1:\n%1:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec\n%0 = SI_IF_BREAK %1, %0\n\
                SI_LOOP %0, %bb.1\nbb.2:\nSI_END_CF %0\n%2:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %1, implicit $exec";
    assert_eq!(findings(&[body]), ["temporal-divergence:warning@0"]);
}

#[test]
fn legal_patterns_stay_silent() {
    let whole_wave = format!("{}\n{}", SPILL.replace("V32", "WWM_V32"), RELOAD.replace("V32", "WWM_V32"));
    let bodies = [
        branch("$vgpr1 = V_MOV_B32_e32 1, implicit $exec", "$sgpr9 = S_MOV_B32 1", "S_NOP 0, implicit $sgpr9"),
        branch("", &whole_wave, ""),
        branch("", "", "").replace("$exec = S_OR_B64 $exec, $sgpr4_sgpr5", "").replace("SI_RETURN", "S_ENDPGM 0,"),
        "bb.0:\nundef %0.sub0:vreg_64 = V_MOV_B32_e32 0\n%1:vreg_64 = COPY %0\nUSE %1.sub0, undef %1.sub1".into(),
        "bb.0:\n%0:vgpr_32 = IMPLICIT_DEF\nUSE %0\nDS_GWS_INIT implicit $m0".into(),
    ];
    for body in &bodies {
        assert_eq!(findings(&[body]), [""; 0], "{body}");
    }
}

#[test]
fn a_lane_that_was_undefined_on_purpose_stays_excused() {
    let built = "bb.0:\n%0:vgpr_32 = V_MOV_B32_e32 0\n%1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, undef %2:vgpr_32, %subreg.sub1\nUSE %1";
    let lowered = "bb.0:\n%0:vgpr_32 = V_MOV_B32_e32 0\nundef %1.sub0:vreg_64 = COPY %0\nUSE %1";
    assert_eq!(findings(&[built, lowered, "bb.0:\n$vgpr0 = V_MOV_B32_e32 0\nUSE $vgpr0_vgpr1"]), [""; 0]);
    assert_eq!(findings(&[lowered]), ["undefined-lane:warning@0"]);
}

/// The fast allocator does not spill an `IMPLICIT_DEF`, and yet reloads it.
#[test]
fn a_blank_that_is_reloaded_from_an_empty_slot_stays_excused() {
    let blank = "bb.0:\n%0:sreg_32 = IMPLICIT_DEF\n%1:vgpr_32 = COPY %0\nUSE %1";
    let reloaded = "bb.0:\n$sgpr4 = SI_SPILL_S32_RESTORE %stack.0\n%1:vgpr_32 = COPY $sgpr4\nUSE %1";
    let allocated = "bb.0:\n$sgpr4 = SI_SPILL_S32_RESTORE %stack.0\n$vgpr1 = COPY $sgpr4\nUSE $vgpr1";
    assert_eq!(findings(&[blank, reloaded, allocated, &format!("{allocated}\nS_NOP 0")]), [""; 0]);
    assert_eq!(findings(&[allocated]), ["undefined-lane:error@0"]);
}

#[test]
fn a_piece_of_a_spill_may_store_a_lane_that_was_killed() {
    let body = |rest: &str| {
        format!(
            "bb.0:\nliveins: $vgpr0\n$vgpr1 = V_NOT_B32_e32 killed $vgpr0\n\
             BUFFER_STORE_DWORD_OFFSET $vgpr0, 0, implicit $exec{rest} :: (store (s32) into %stack.0)"
        )
    };
    assert_eq!(findings(&[&body(", implicit $vgpr0_vgpr1")]), [""; 0]);
    assert_eq!(findings(&[&body("")]), ["stale-kill:error@0"]);
}

#[test]
fn a_return_needs_the_entry_mask() {
    assert_eq!(
        findings(&[&branch("", "", "").replace("$exec = S_OR_B64 $exec, $sgpr4_sgpr5", "")]),
        ["exec-not-restored:error@0"]
    );
}

#[test]
fn a_slot_loses_the_lanes_that_a_partial_value_overwrites() {
    let body = "bb.0:\n%0:vreg_64 = A\nSI_SPILL_V64_SAVE %0, %stack.0\nundef %1.sub0:vreg_64 = B\nSI_SPILL_V64_SAVE %1, %stack.0\n\
                %2:vreg_64 = SI_SPILL_V64_RESTORE %stack.0\nUSE %2.sub1";
    assert_eq!(findings(&[body]), ["undefined-lane:error@0"]);
}

#[test]
fn a_compare_may_go_only_if_scc_stays_the_same() {
    let body = |op: &str| {
        format!(
            "bb.0:\nliveins: $sgpr4\n$sgpr5 = {op} $sgpr4, 3, implicit-def $scc\nS_CMP_LG_U32 $sgpr5, 0, implicit-def $scc\nUSE implicit $scc"
        )
    };
    let dropped =
        |op: &str| findings(&[&body(op), &body(op).replace("S_CMP_LG_U32 $sgpr5, 0, implicit-def $scc\n", "")]);
    assert_eq!(dropped("S_AND_B32"), [""; 0]);
    assert_eq!(dropped("S_SUB_U32"), ["changed-flag-source:warning@1"]);
}

#[test]
fn a_store_may_not_cross_a_restore() {
    let store = "GLOBAL_STORE_DWORD $vgpr0, $vgpr1, implicit $exec";
    assert_eq!(findings(&[&branch("", "", store), &branch("", store, "")]), ["changed-flag-source:warning@1"]);
}

#[test]
fn a_line_that_is_not_understood_is_said() {
    assert_eq!(findings(&["bb.0:\n%0:vgpr_32 = (\nUSE %0:vgpr_32"]), ["not-checked:note@0"]);
}

#[test]
fn a_rule_that_needs_no_exec_does_not_ask_for_it() {
    let timeline = timeline(&[&branch("", SPILL, &format!("{RELOAD}\nUSE $vgpr9"))]);
    let review = |names: &[&str]| {
        let rules: Vec<Rule> = names.iter().map(|name| name.parse().unwrap()).collect();
        let model = Model::default();
        let findings = Checker::new(RuleSet::only(&rules)).review(&model, &timeline, StageIdx::new(1), None);
        let has_exec = model.analysed(&timeline.stages[StageIdx::FIRST]).unwrap().has_computed_exec();
        (findings.iter().map(describe).collect::<Vec<_>>(), has_exec)
    };
    let lane_rules = ["undefined-lane", "undef-flag-missing", "stale-kill", "changed-flag-source"];
    assert_eq!(review(&lane_rules), (vec!["undefined-lane:error@0".to_owned()], false));
    assert_eq!(review(&["inactive-threads"]), (vec!["inactive-threads:error@0".to_owned()], true));
}

#[test]
fn a_mask_that_a_register_read_overwrites_is_lost() {
    let body = branch("$sgpr4 = S_GETREG_B32 1", "", "");
    assert_eq!(findings(&[&body])[0], "bad-exec-restore:error@0");
}

#[test]
fn every_rule_has_a_section_in_the_manual() {
    let manual = std::fs::read_to_string("docs/rules.md").unwrap();
    let sections: Vec<&str> = manual.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(sections, Rule::all().map(Rule::name).collect::<Vec<_>>());
}

#[test]
fn a_spill_below_a_narrowing_may_only_write_back_what_was_reloaded() {
    let waterfall = |above: &str| {
        format!(
            "bb.0:\nliveins: $vgpr0, $vgpr1\n{SPILL}\n$sgpr6_sgpr7 = S_MOV_B64 $exec\nbb.1:\n{RELOAD}\n{above}\n\
             $vcc = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec\n\
             $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec\n\
             $vgpr1 = V_NOT_B32_e32 $vgpr1, implicit $exec\n{SPILL}\n\
             $exec = S_XOR_B64 $exec, $sgpr4_sgpr5\nS_CBRANCH_EXECNZ %bb.1\n\
             bb.2:\n$exec = S_MOV_B64 $sgpr6_sgpr7\nSI_RETURN"
        )
    };
    assert!(findings(&[&waterfall("")]).is_empty());
    assert_eq!(findings(&[&waterfall("$vgpr1 = V_NOT_B32_e32 $vgpr1, implicit $exec")]), ["inactive-threads:error@0"]);
}

/// For RISC-V code that a pass of this name leaves as it is.
fn riscv_findings(pass: &str, code: &str) -> Vec<String> {
    let hint = TargetHint { architecture: Some(Architecture::of_triple("riscv64")), ..TargetHint::default() };
    let mut timeline = Timeline { hint, ..Timeline::default() };
    let mut interner = Interner::default();
    let lines = ["bb.0:"].into_iter().chain(code.lines()).map(|line| interner.line(line)).collect();
    let body = Arc::new(Body::new(lines, Properties { file_syntax: true, ..Properties::default() }));
    for name in ["virtregrewriter", pass] {
        timeline.push(Pass::new(name, ""), Form::Mir, Arc::clone(&body));
    }
    let rules = RuleSet::only(&["missing-vsetvli".parse().unwrap()]);
    Checker::new(rules).review(&Model::default(), &timeline, StageIdx::new(2), None).iter().map(describe).collect()
}

#[test]
fn vector_code_needs_a_vsetvli_on_each_path_from_a_call() {
    const SET: &str = "dead $x0 = PseudoVSETIVLI 1, 192, implicit-def $vl, implicit-def $vtype";
    const CALL: &str = "PseudoCALL @g, csr_ilp32d_lp64d";
    const MOVE: &str = "$v8 = COPY $v24";
    const ADD: &str = "$v8 = PseudoVADD_VV_M1 undef $v8, $v24, $v24, 1, 5, 0, implicit $vl, implicit $vtype";
    for (code, expected) in [
        (format!("{CALL}\n{SET}\n{MOVE}\n{ADD}"), None),
        (format!("{CALL}\n$x10 = COPY $x9\n$v8 = COPY $v8\n%1:vr = COPY $v8"), None),
        (format!("{CALL}\nINLINEASM &\"\", 1, 12, implicit-def early-clobber $vtype\n{MOVE}"), None),
        (MOVE.into(), Some("note")),
        (format!("{SET}\n{CALL}\n{MOVE}\n$v9 = VMV1R_V $v25"), Some("warning")),
        (format!("{SET}\nbb.1:\n{ADD}\n{CALL}\nBNE $x10, $x0, %bb.1\nbb.2:"), Some("error")),
    ] {
        let expected = Vec::from_iter(expected.map(|severity| format!("missing-vsetvli:{severity}@1")));
        assert_eq!(riscv_findings("riscv-insert-vsetvli", &code), expected, "{code}");
        assert!(riscv_findings("machine-cp", &code).is_empty(), "{code}");
    }
}

#[test]
fn a_fault_that_was_one_too_many_is_not_blamed_on_a_later_pass() {
    let code = |other_arm: &str, reads: std::ops::Range<u32>| {
        let reads: String = reads.map(|number| format!("\nUSE %0, {number}")).collect();
        format!("bb.0:\n{other_arm}\nCOND %bb.2\nbb.1:\n%0:vgpr_32 = A\nbb.2:{reads}")
    };
    let blank = "%0:vgpr_32 = IMPLICIT_DEF";
    assert_eq!(findings(&[&code(blank, 0..300), &code("", 0..300), &code("", 250..300)]), [""; 0]);
    let found = findings(&[&code("", 0..300), &code("", 0..300).replace("USE %0, 7\n", "")]);
    assert!(found.len() == 200 && found.iter().all(|finding| finding.contains("warning@0")), "{found:?}");
}

/// Each thread takes one of the arms, and both write the register.
#[test]
fn a_vgpr_that_is_killed_above_the_arms_of_a_loop_may_be_read_in_the_next_round() {
    let head = "bb.0:\nliveins: $vgpr0\nbb.1:\nUSE $vgpr0\n$vgpr0 = A\nUSE killed $vgpr0";
    let arms = "COND %bb.3\nbb.2:\n$vgpr0 = B\nbb.3:\nCOND %bb.5\nbb.4:\n$vgpr0 = C\nbb.5:";
    assert_eq!(findings(&[&format!("{head}\n{arms}\nCOND %bb.1\nbb.6:")]), [""; 0]);
    assert_eq!(findings(&[&format!("{head}\nCOND %bb.1\nbb.2:")]), ["stale-kill:error@0"]);
}

#[test]
fn a_spill_whose_address_is_in_a_vgpr_only_carries_its_value() {
    let access = "$vgpr8, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 0, 0, 0, implicit $exec";
    let body = format!(
        "bb.0:\nliveins: $vgpr8\nBUFFER_STORE_DWORD_OFFEN $vgpr0, {access} :: (store (s32) into %stack.0)\n\
         $vgpr1 = BUFFER_LOAD_DWORD_OFFEN {access} :: (load (s32) from %stack.0)"
    );
    assert_eq!(findings(&[&body]), [""; 0]);
    assert_eq!(findings(&[&format!("{body}\nUSE $vgpr1")]), ["undefined-lane:error@0"]);
}

/// The two blocks that end alike change places, and so do their numbers.
#[test]
fn a_reader_is_not_taken_for_its_like_in_a_block_that_moved() {
    let arm = |number: u32, compare: &str| {
        format!(
            "bb.{number}:\n{compare} $sgpr4, 7, implicit-def $scc\n$sgpr5 = S_CSELECT_B32 1, 0, implicit $scc\nS_BRANCH %bb.5\n"
        )
    };
    let code = |compares: [&str; 4], first: u32| {
        let arms: String = (1..).zip(compares).map(|(number, compare)| arm(number, compare)).collect();
        format!("bb.0:\nliveins: $sgpr4\nCOND %bb.{first}\n{arms}bb.5:")
    };
    let [less, more] = ["S_CMP_LT_U32", "S_CMP_GT_U32"];
    assert_eq!(findings(&[&code([less, less, more, more], 3), &code([more, more, less, less], 2)]), [""; 0]);
}
