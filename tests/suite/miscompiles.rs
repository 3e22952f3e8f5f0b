//! `check` on inputs that the main llc really miscompiles. `make accuracy` tries those of the other versions too.

use crate::harness::*;
use crate::measures::miscompiles::Miscompile;
use crate::support::LLC;

#[test]
fn the_pass_is_named_until_the_bug_is_fixed() {
    let mut tried = 0;
    for case in ["amdgpu", "cpu"].into_iter().flat_map(Miscompile::all_in) {
        if case.version_with_bug() == LLC.major {
            let misses = case.score_with_bug(&LLC).misses;
            assert!(misses.is_empty(), "{}: {misses:?}", case.file);
            tried += 1;
        } else if case.version_with_fix() == Some(LLC.major) {
            let misses = case.score_with_fix(&LLC).misses;
            assert!(misses.is_empty(), "{}: {misses:?}", case.file);
        }
    }
    if tried == 0 {
        not_tested(&format!("tests/miscompiles has no input for llc {}", LLC.major));
    }
}

#[test]
fn a_wrong_address_is_not_blamed_on_the_prologue() {
    if LLC.major != 22 {
        return not_tested("only llc 22 is known to lose this index");
    }
    let finding =
        mirdbg(&["check", "--json", "tests/miscompiles/cpu/far-slot-loses-index.bad.ll"]).ends(1).only_record();
    assert_eq!(finding["text"], "$rcx = MOV64ri 2999999880");
}

#[test]
fn a_wrong_zero_is_blamed_on_the_instruction_that_makes_it() {
    if LLC.major != 22 {
        return not_tested("only llc 22 is known to have these bugs");
    }
    for (file, instruction) in [("amdgpu/or-with-ones-lost", "V_XOR_B32"), ("cpu/tuple-copy-overlap", "$z5 = ORR_ZZZ")]
    {
        let finding = mirdbg(&["check", "--json", &format!("tests/miscompiles/{file}.bad.mir")]).ends(1).only_record();
        assert!(text_field(&finding, "text").contains(instruction), "{finding}");
    }
}

#[test]
fn a_finding_says_when_the_branch_at_fault_is_gone() {
    if LLC.major != 22 {
        return not_tested("only llc 22 is known to drop this branch");
    }
    let file = "tests/miscompiles/amdgpu/vcc-branch-folded.bad.mir";
    let report = mirdbg(&["check", "--rule", "changed-behaviour", file]).out;
    assert!(report.contains("6 after it. The branch that followed this instruction is gone"), "{report}");
    assert!(report.contains("> all   │   $vgpr2 = V_MOV_B32_e32 5"), "{report}");
    assert_eq!(report.matches("thread 0 stores 5").count(), 1, "{report}");
}
