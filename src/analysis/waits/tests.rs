use std::sync::Arc;

use super::*;
use crate::analysis::Analysed;
use crate::mir::testing::{amdgpu, function};
use crate::target::{Subtarget, TargetHint};

fn on(processor: &str, body: &str) -> Analysed {
    let hint = TargetHint { architecture: Some(amdgpu()), subtarget: Subtarget::new(Some(processor), "") };
    Analysed::new(Arc::new(Function::new(function(body).body, hint)))
}

/// For each wait, the positions of what it waits for.
fn awaited(processor: &str, body: &str) -> Vec<Vec<usize>> {
    let stage = on(processor, body);
    stage.waits().unwrap().all().map(|(_, wait)| wait.awaited.iter().map(|at| at.index()).collect()).collect()
}

fn hazards(processor: &str, body: &str) -> Vec<usize> {
    let stage = on(processor, body);
    stage.waits().unwrap().hazards(&stage.function).iter().map(|hazard| hazard.at.index()).collect()
}

const LOAD_0: &str = "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec";
const LOAD_1: &str = "$vgpr1 = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 4, 0, implicit $exec";
const STORE: &str = "GLOBAL_STORE_DWORD $vgpr8_vgpr9, $vgpr7, 0, 0, implicit $exec";
const READ_0: &str = "$vgpr2 = V_MOV_B32_e32 $vgpr0, implicit $exec";
// As gfx9 encodes them.
const VMCNT_0: &str = "S_WAITCNT 3952";
const VMCNT_1: &str = "S_WAITCNT 3953";
const LGKMCNT_0: &str = "S_WAITCNT 49279";
const LGKMCNT_1: &str = "S_WAITCNT 49535";

#[test]
fn vector_loads_return_in_order() {
    let body = format!("bb.0:\n{LOAD_0}\n{LOAD_1}\n{VMCNT_1}\nS_NOP 0\n{READ_0}\n{VMCNT_0}\n{VMCNT_0}");
    assert_eq!(awaited("gfx900", &body), [vec![0], vec![1], vec![]]);
    assert_eq!(hazards("gfx900", &body), [0; 0]);
    let stage = on("gfx900", &body);
    assert_eq!(stage.waits().unwrap().first_need(&stage.function, InstrIdx::new(2)), Some(InstrIdx::new(4)));
    assert_eq!(stage.waits().unwrap().ends_of(InstrIdx::new(1)), [InstrIdx::new(5)]);
}

#[test]
fn scalar_loads_return_in_any_order() {
    let loads = "$sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0\n$sgpr1 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 4, 0";
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{loads}\n{LGKMCNT_1}\n$sgpr2 = S_MOV_B32 $sgpr0")), [3]);
    assert_eq!(awaited("gfx900", &format!("bb.0:\n{loads}\n{LGKMCNT_1}\n{LGKMCNT_0}")), [vec![], vec![0, 1]]);
}

#[test]
fn stores_have_a_counter_of_their_own_from_gfx10_on() {
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{LOAD_0}\n{STORE}\n{VMCNT_1}\n{READ_0}")), [0; 0]);
    assert_eq!(hazards("gfx1030", &format!("bb.0:\n{LOAD_0}\n{STORE}\nS_WAITCNT 16241\n{READ_0}")), [3]);
    assert_eq!(
        awaited("gfx1200", &format!("bb.0:\n{LOAD_0}\n{STORE}\nS_WAIT_STORECNT 0\nS_WAIT_LOADCNT 0")),
        [[1], [0]]
    );
}

#[test]
fn a_flat_load_counts_twice() {
    let flat = "$vgpr0 = FLAT_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32))";
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{flat}\n{VMCNT_0}\n{READ_0}")), [2]);
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{flat}\n{VMCNT_0}\n{LGKMCNT_0}\n{READ_0}")), [0; 0]);
}

#[test]
fn a_full_counter_stalls() {
    let after = |stores: usize| format!("bb.0:\n{LOAD_0}\n{}{READ_0}", format!("{STORE}\n").repeat(stores));
    assert_eq!(hazards("gfx900", &after(62)), [63]);
    assert_eq!(hazards("gfx900", &after(63)), [0; 0]);
}

#[test]
fn the_path_with_the_fewest_operations_decides() {
    let body =
        format!("bb.0:\n{LOAD_0}\nS_CBRANCH_SCC1 %bb.2, implicit $scc\nbb.1:\n{LOAD_1}\nbb.2:\n{VMCNT_1}\n{READ_0}");
    assert_eq!(hazards("gfx900", &body), [4]);
}

#[test]
fn a_load_is_followed_round_a_loop() {
    let body =
        format!("bb.0:\nS_NOP 0\nbb.1:\n{READ_0}\n{LOAD_0}\nS_CBRANCH_SCC1 %bb.1, implicit $scc\nbb.2:\nS_ENDPGM 0");
    assert_eq!(hazards("gfx900", &body), [1]);
}

#[test]
fn only_a_load_that_returns_later_may_overwrite_a_result() {
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{LOAD_0}\n{LOAD_0}")), [0; 0]);
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{LOAD_0}\n$vgpr0 = V_MOV_B32_e32 0, implicit $exec")), [1]);
}

#[test]
fn a_callee_waits_on_entry_and_before_it_returns() {
    let call = "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, @f, csr_amdgpu, implicit $vgpr0";
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{LOAD_0}\n{call}\n{READ_0}")), [0; 0]);
    let leave = "S_SETPC_B64_return undef $sgpr30_sgpr31, implicit $vgpr0";
    assert_eq!(hazards("gfx900", &format!("bb.0:\nS_WAITCNT 0\n{LOAD_0}\n{leave}")), [2]);
    assert_eq!(hazards("gfx900", &format!("bb.0:\nliveins: $vgpr0\n{READ_0}\n{leave}")), [0]);
}

#[test]
fn nothing_is_said_of_a_processor_that_is_not_known() {
    assert!(on("", &format!("bb.0:\n{LOAD_0}\n{VMCNT_0}")).waits().is_none());
}

#[test]
fn a_flat_load_keeps_the_order_of_vector_loads_once_it_cannot_come_from_lds() {
    let flat = "$vgpr0 = FLAT_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec";
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{flat}\n{LGKMCNT_0}\n{LOAD_0}")), [0; 0]);
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{flat}\n{LOAD_0}")), [1]);
    assert_eq!(hazards("gfx900", &format!("bb.0:\n{flat}\n{LGKMCNT_0}\n{flat}")), [2]);
}
