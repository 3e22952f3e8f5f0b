use crate::analysis::analysed;

/// The label and depth at each `S_NOP`.
fn marks(body: &str) -> Vec<String> {
    let stage = analysed(body);
    let (function, exec) = (&*stage.function, stage.exec().unwrap());
    let marks = function.instr_indices().filter(|&at| function.text(at).starts_with("S_NOP")).map(|at| exec.before(at));
    marks.map(|mark| format!("{} /{}", exec.label(&stage, mark), exec.depth(mark))).collect()
}

#[test]
fn both_arms_have_one_depth() {
    let body = "bb.0:\n%0:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0\n%1:sreg_64 = SI_IF %0, %bb.2\nbb.1:\nS_NOP 0\n\
                bb.2:\n%2:sreg_64 = SI_ELSE %1, %bb.4\nbb.3:\nS_NOP 0\nbb.4:\nSI_END_CF %2\nS_NOP 0";
    assert_eq!(marks(body), ["entry & %0 /1", "entry & ~%0 /1", "entry /0"]);
}

#[test]
fn one_restore_may_close_two_regions() {
    let narrow = |mask: &str| {
        format!(
            "$vcc_lo = V_CMP_EQ_U32_e64 0, $vgpr0\n{mask} = S_AND_SAVEEXEC_B32 $vcc_lo, implicit-def $exec\nS_NOP 0\n"
        )
    };
    let body = format!("bb.0:\n{}{}$exec_lo = S_OR_B32 $exec_lo, $sgpr4\nS_NOP 0", narrow("$sgpr4"), narrow("$sgpr5"));
    assert_eq!(marks(&body), ["entry & vcc_lo /1", "entry & vcc_lo & vcc_lo /2", "entry /0"]);
}

#[test]
fn a_waterfall_loop_is_one_level() {
    let body = "bb.0:\n%0:sreg_64 = S_MOV_B64 $exec\nbb.1:\n%1:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0\n\
                %2:sreg_64 = S_AND_SAVEEXEC_B64 %1, implicit-def $exec\nS_NOP 0\n$exec = S_XOR_B64_term $exec, %2\n\
                SI_WATERFALL_LOOP %bb.1\nbb.2:\nS_NOP 0\n$exec = S_MOV_B64 %0\nS_NOP 0";
    assert_eq!(marks(body), ["entry & loop1 & same /1", "none /1", "entry /0"]);
}

#[test]
fn modes_and_constants_are_named() {
    let body = "bb.0:\n%0:sreg_64 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec\nS_NOP 0\n$exec = S_MOV_B64 7\nS_NOP 0\n\
                $exec = S_MOV_B64 %0\nS_NOP 0\n$exec = S_WQM_B64 $exec\nS_NOP 0\n$exec = S_AND_B64 $exec, %0\nS_NOP 0\n\
                SI_DEMOTE_I1 %5:sreg_64, 0, implicit-def $exec\nS_NOP 0";
    assert_eq!(marks(body), ["all /0", "0x7 /0", "entry /0", "wqm /0", "entry /0", "entry & live /0"]);
}

#[test]
fn a_mask_comes_back_from_a_spill_slot() {
    let body = "bb.0:\n%0:sreg_64 = COPY $exec\nSI_SPILL_S64_SAVE %0, %stack.0\nV_CMPX_EQ_U32_nosdst_e64 0, $vgpr0, implicit-def $exec\nS_NOP 0\n\
                %1:sreg_64 = SI_SPILL_S64_RESTORE %stack.0\n$exec = S_OR_B64 $exec, %1\nS_NOP 0";
    assert_eq!(marks(body), ["entry & cmpx /1", "entry /0"]);
}

#[test]
fn an_unknown_opcode_makes_the_mask_unknown_until_it_is_set() {
    let body = "bb.0:\n%0:sreg_64 = COPY $exec\nVENDOR_OP implicit-def $exec\nS_NOP 0\n$exec = S_MOV_B64 %0\nS_NOP 0";
    assert_eq!(marks(body), ["? /0", "entry /0"]);
}

#[test]
fn only_whole_quads_are_called_wqm() {
    let body = "bb.0:\n$exec = S_WQM_B64 $exec\n%0:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0\n%1:sreg_64 = SI_IF %0, %bb.2\n\
                bb.1:\nS_NOP 0\nbb.2:\nSI_END_CF %1\nS_NOP 0\n$exec = S_ANDN2_B64 $exec, %0\nS_NOP 0";
    assert_eq!(marks(body), ["wqm & %0 /1", "wqm /0", "wqm & live /0"]);
}
