//! Running the code in view.

use super::{Ui, log_of};

/// Each thread adds `step` to `%2` until that reaches its `$vgpr0`, and stores the sum.
fn summing(step: u32) -> String {
    format!(
        "bb.0:
  successors: %bb.1
  liveins: $vgpr0, $vgpr2_vgpr3
  %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
  %9:sreg_64 = S_MOV_B64 0
  %8:vgpr_32 = COPY $vgpr0

bb.1:
  successors: %bb.1, %bb.2
  %1:vgpr_32 = PHI %0:vgpr_32, %bb.0, %2:vgpr_32, %bb.1
  %3:sreg_64 = PHI %9:sreg_64, %bb.0, %5:sreg_64, %bb.1
  %2:vgpr_32 = V_ADD_U32_e32 {step}, %1:vgpr_32, implicit $exec
  %4:sreg_64 = V_CMP_GE_U32_e64 %2:vgpr_32, %8:vgpr_32, implicit $exec
  %5:sreg_64 = SI_IF_BREAK %4:sreg_64, %3:sreg_64, implicit-def dead $scc
  SI_LOOP %5:sreg_64, %bb.1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec

bb.2:
  SI_END_CF %5:sreg_64, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
  GLOBAL_STORE_DWORD $vgpr2_vgpr3, %2:vgpr_32, 0, 0, implicit $exec :: (store (s32), addrspace 1)
  %6:vgpr_32 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec :: (load (s32), addrspace 1)
  %7:vgpr_32 = V_SIN_F32_e32 %6:vgpr_32, implicit $mode, implicit $exec
  S_ENDPGM 0"
    )
}

fn on_loop() -> Ui {
    let mut ui = Ui::on(log_of(&[&summing(4), &summing(5)]), (200, 50));
    ui.press("i ctrl-u").type_text("v0=4,8,12,16 v[2:3]=0x1000,0x1004,0x1008,0x100c exec=0xf\n");
    ui
}

#[test]
fn one_key_shows_both_values_of_the_witness() {
    let mut ui = Ui::on_sample("samples/wrong-fold.mir", (200, 50));
    ui.shows("si-fold-operands ✗ ≢").lacks("inputs").press("v").shows("(the witness for si-fold-operands)");
    assert_eq!(ui.row_with("V_ADD_F32").matches('≠').count(), 2);
    ui.press("v").lacks("the witness for");
}

#[test]
fn values_follow_the_thread_and_the_round() {
    let mut ui = on_loop();
    let sums = |ui: &mut Ui| {
        let row = ui.row_with("V_ADD_U32_e32");
        row.split(' ').filter(|word| word.ends_with(['≠', '*'])).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(sums(&mut ui), "4≠ 5≠");
    ui.shows("%2 = 5 in all").shows("≠ before: 4 in all").shows("round 1 of 4").shows("00001111");
    assert_eq!(sums(ui.press("}")), "off* off*");
    assert_eq!(sums(ui.press(") ) ) }")), "0xc≠ 0xf≠");
    assert_eq!(sums(ui.press("x")), "12≠ 15≠");
    ui.shows("round 3 of 4").shows("00001100").press("} }").shows("this is the last time that it runs");
}

#[test]
fn stepping_goes_round_the_loop_and_back() {
    let mut ui = on_loop();
    ui.press("s s s s").shows("round 2 of 4");
    assert!(ui.driver.cursor_text().contains("%3:sreg_64 = PHI"));
    ui.press("S").shows("round 1 of 4");
    assert!(ui.driver.cursor_text().contains("SI_LOOP"));
    ui.press("g s S").shows("the run starts here").press("G s").shows("the run ends here");
}

#[test]
fn a_value_leads_to_what_produced_it_in_that_thread() {
    let mut ui = on_loop();
    ui.press(") ) G k").shows("%7 = ? in all").press("w W");
    assert!(ui.driver.cursor_text().contains("GLOBAL_LOAD"));
    ui.shows("global address 0x1000 + 4·thread").shows("%6 = 5 + 5·thread").press("W");
    assert!(ui.driver.cursor_text().contains("GLOBAL_STORE"));
    // Thread 2 left the loop in its third round.
    ui.press("w W").shows("round 3 of 4");
    assert!(ui.driver.cursor_text().contains("V_ADD_U32"));
    ui.press("w W W").shows("round 2 of 4");
    assert!(ui.driver.cursor_text().contains("V_ADD_U32"));
}

#[test]
fn the_table_has_each_thread_and_picks_one() {
    let mut ui = on_loop();
    ui.press("} T").shows("%2 in each thread");
    assert!(ui.row_with("1.4e-44").contains("1 1 0xa 10 1.4e-44 8 ≠"));
    ui.type_text("3\n").shows(" thread 3 ");
}

#[test]
fn inputs_that_are_typed_count_for_the_verdict_and_bad_ones_are_refused() {
    let returning = |value: u32| {
        format!(
            "bb.0:\n  liveins: $vgpr0\n  $vgpr1 = V_MUL_LO_U32_e64 $vgpr0, $vgpr0, implicit $exec
  $vcc = V_CMP_EQ_U32_e64 1522756, $vgpr1, implicit $exec
  $vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, {value}, $vcc, implicit $exec\n  SI_RETURN implicit $vgpr0"
        )
    };
    let mut ui = Ui::on(log_of(&[&returning(1), &returning(2)]), (200, 50));
    ui.shows("pass1 ≡").press("i ctrl-u").type_text("rax=1\n").shows("no register `rax`").shows("inputs: rax=1");
    ui.press("ctrl-u").type_text("v0=1234\n").shows("pass1 ✗ ≢").shows("inputs v0=1234 seed=0");
    ui.press("i ctrl-u enter").shows("pass1 ≡");
}

#[test]
fn a_pass_that_could_not_be_judged_says_why() {
    let computing = |name: &str| {
        format!("bb.0:\n  liveins: $vgpr0\n  $vgpr0 = {name} $vgpr0, implicit $exec\n  SI_RETURN implicit $vgpr0")
    };
    let mut ui = Ui::on(log_of(&[&computing("V_SIN_F32_e32"), &computing("V_COS_F32_e32")]), (200, 50));
    ui.shows("pass1 ?").shows("Runs could not judge this pass: the pass adds or removes V_COS_F32");
    ui.press("p").shows("? unknown");
}
