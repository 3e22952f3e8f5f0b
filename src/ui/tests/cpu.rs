//! The keys on a CPU target's registers.

use super::{Ui, log_of};

const VIRTUAL: &str = "bb.0:\n  liveins: $edi\n  %0:gr32 = MOV32ri 7\n  CMP32ri $edi, 1, implicit-def $eflags\n  \
                       %1:gr32 = MOV32ri 8\n  $cl = SETCCr 4, implicit $eflags\n  PUSH32r %0:gr32\n  PUSH32r %1:gr32";
const ALLOCATED: &str = "bb.0:\n  liveins: $edi\n  $eax = MOV32ri 7\n  \
                         MOV32mr %stack.0, 1, $noreg, 0, $noreg, $eax :: (store (s32) into %stack.0)\n  \
                         CMP32ri $edi, 1, implicit-def $eflags\n  $eax = MOV32ri 8\n  $cl = SETCCr 4, implicit $eflags\n  \
                         $edx = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)\n  \
                         PUSH32r $edx\n  PUSH32r $eax";

#[test]
fn a_pin_follows_its_value_through_a_slot_and_not_others_in_its_register() {
    let mut ui = Ui::on(log_of(&[VIRTUAL, ALLOCATED]), (90, 40));
    ui.press("h").type_text("/MOV32ri 7\n").press("* l").shows("● %0 → $eax, $edx, %stack.0");
    // The cursor's own strip must not be that of `$eax`.
    ui.type_text("/SETCCr\n");
    assert!(ui.row_with("$eax = MOV32ri 7").contains("███"));
    assert!(!ui.row_with("$eax = MOV32ri 8").contains('█'));
    assert!(ui.row_with("PUSH32r $edx").contains("▼▼▼"));
}

#[test]
fn one_key_goes_to_the_flags_and_another_stops_on_a_slot() {
    let mut ui = Ui::on(log_of(&[ALLOCATED]), (90, 40));
    ui.type_text("/SETCCr\n").press("~");
    assert!(ui.row_with("CMP32ri").contains('▸'));
    ui.type_text("/MOV32rm\n").press("w").shows(" %stack.0 ─").press("d");
    assert!(ui.row_with("MOV32mr").contains('▸'));
}
