use proptest::prelude::*;

use super::*;
use crate::mir::Interner;
use crate::mir::LineIdx;
use crate::mir::testing::function;

fn diff(old: &str, new: &str) -> Diff {
    Diff::of_functions(&function(old), &function(new), Numbering::Shared)
}

#[test]
fn each_kind_of_change_is_counted_apart() {
    let old = "bb.0:\n%0 = A\n%1 = B\n%2 = C %0\n%3 = D %1, 4\nE %2\nF";
    let new = "bb.0:\n%1 = B\n%2 = C killed %0\n%3 = D %1, 5\nG\nE %2\n%0 = A";
    assert_eq!(diff(old, new).summary.to_string(), "+1 -1 ~1 ↕1 ^1");
}

#[test]
fn renumbering_is_told_from_replacing() {
    let old = "bb.0:\n%0 = A\n%1 = B\nUSE %0\nS_BRANCH %bb.4\nbb.4:\nLAST %1";
    assert_eq!(diff(old, &old.replace("%0", "%7").replace("bb.4", "bb.1")).summary.to_string(), "#3");
    assert_eq!(diff(old, &old.replace("USE %0", "USE %1")).summary.to_string(), "~1");
}

/// No instruction of the arms is unique, and `FIRST` shows that the blocks have new numbers.
#[test]
fn renumbered_blocks_are_told_apart_by_their_names_their_code_or_their_neighbours() {
    let follows = |old: &str, new: &str, [old_block, new_block]: [u32; 2]| {
        let (old, new) = (function(old), function(new));
        let first_line =
            |function: &Function, number| function.header_line(function.block_numbered(number).unwrap()) + 1;
        let diff = Diff::of_functions(&old, &new, Numbering::Shared);
        assert_eq!(diff.new_of(first_line(&old, old_block)), Some(first_line(&new, new_block)));
    };
    follows("bb.7:\nFIRST\nbb.1.a:\nA\nbb.2.b:\nA", "bb.0:\nFIRST\nbb.1.b:\nA\nbb.2.a:\nA", [1, 2]);
    follows(
        "bb.7:\nFIRST\nbb.1 (%ir-block.3):\nA\nbb.2 (%ir-block.5):\nA",
        "bb.0:\nFIRST\nbb.1 (%ir-block.5, align 16):\nA\nbb.2 (%ir-block.3):\nA",
        [1, 2],
    );
    follows("bb.7:\nFIRST\nbb.1:\nA\nB\nbb.2:\nA\nB\nB", "bb.0:\nFIRST\nbb.1:\nA\nB\nB\nbb.2:\nA\nB", [1, 2]);
    follows(
        "bb.7:\nFIRST\nS_BRANCH %bb.1\nbb.1:\nA\nS_BRANCH %bb.2\nbb.2:\nA\nS_BRANCH %bb.2",
        "bb.0:\nFIRST\nS_BRANCH %bb.2\nbb.1:\nA\nS_BRANCH %bb.1\nbb.2:\nA\nS_BRANCH %bb.1",
        [1, 2],
    );
}

#[test]
fn the_copy_that_survives_is_found_by_its_registers() {
    let old = "bb.0:\n%0:vgpr_32 = A\n%1:vgpr_32 = B\n%2:vgpr_32 = COPY %0\n%3:vgpr_32 = COPY %1\nUSE %2, %3";
    let new = "bb.0:\n$vgpr0 = A\n$vgpr1 = B\n$vgpr5 = COPY $vgpr1\nUSE $vgpr0, $vgpr5";
    let diff = diff(old, new);
    assert_eq!(diff.new_of(LineIdx::new(3)), None);
    assert_eq!(diff.new_of(LineIdx::new(4)), Some(LineIdx::new(3)));
}

#[test]
fn look_alike_copies_keep_their_subregister_index() {
    let old = "bb.0:\n%1.sub1 = COPY %1.sub0\n%1.sub2 = COPY %1.sub0";
    let new = "bb.0:\nundef %6.sub0 = COPY %7.sub0\n%6.sub1 = COPY %6.sub0\n%6.sub2 = COPY %6.sub0";
    let diff = diff(old, new);
    assert_eq!(diff.new_of(LineIdx::new(1)), Some(LineIdx::new(2)));
    assert_eq!(diff.new_of(LineIdx::new(2)), Some(LineIdx::new(3)));
}

#[test]
fn only_the_words_that_differ_are_marked() {
    let old = "%1 = ADD %0, 0, 0";
    let new = "%1 = ADD killed %0, 4, 0";
    let [before, after] = changed_words(old, new);
    assert_eq!(before, [Mark { range: 13..14, is_flag: false }]);
    assert_eq!(
        after.iter().map(|mark| (&new[mark.range.clone()], mark.is_flag)).collect::<Vec<_>>(),
        [("killed", true), ("4", false)]
    );
}

#[test]
fn the_canonical_key_ignores_numbers_only() {
    let key = |text: &str| canonical_key(&function(text).body, true, Strictness::Everything);
    let text = "bb.0:\n%0 = A\n%1 = B %0.sub1\nS_BRANCH %bb.3\nbb.3:\nUSE %1";
    assert_eq!(key(text), key(&text.replace("%1", "%9").replace("bb.3", "bb.1")));
    for (from, to) in [("USE %1", "USE %0"), ("sub1", "sub2"), ("%bb.3", "%bb.0"), ("USE", "USE killed")] {
        assert_ne!(key(text), key(&text.replace(from, to)), "{to}");
    }
}

fn ir_diff(old: &str, new: &str) -> Diff {
    let mut interner = Interner::default();
    let mut body = |text: &str| Body::new(text.lines().map(|line| interner.line(line)).collect(), Default::default());
    Diff::of_ir(&body(old), &body(new))
}

#[test]
fn renumbered_ir_is_no_change_but_another_operand_is() {
    let old = "define i32 @f(i32 %0) #1 {\n  %2 = mul i32 %0, 1\n  %3 = add i32 %0, 4\n  br label %4\n\
               4:    ; preds = %1\n  %5 = call i32 @g(i32 %3) #2, !range !7\n  ret i32 %5\n}";
    let new = "define i32 @f(i32 %0) #0 {\n  %2 = add i32 %0, 4\n  br label %3\n\
               3:    ; preds = %1\n  %4 = call i32 @g(i32 %2) #3, !range !5\n  ret i32 %4\n}";
    assert_eq!(ir_diff(old, new).summary.to_string(), "-1");
    assert_eq!(ir_diff(old, &new.replace("ret i32 %4", "ret i32 %2")).summary.to_string(), "-1 ~1");

    let diff = ir_diff(old, &new.replace("%0, 4", "%0, 8"));
    let [_, after] = diff.changed_words("  %3 = add i32 %0, 4", "  %2 = add i32 %0, 8");
    assert_eq!(after, [Mark { range: 19..20, is_flag: false }]);
}

#[test]
fn only_the_entries_that_a_list_gained_are_marked() {
    let [before, after] = changed_words("liveins: $vgpr1, $vgpr0", "liveins: $vgpr0, $vgpr2, $vgpr1");
    assert_eq!((before, after), (vec![], vec![Mark { range: 17..23, is_flag: false }]));
}

fn bodies() -> impl Strategy<Value = String> {
    // Few numbers, so that many lines are equal or alike.
    let line = prop_oneof![
        1 => r"bb\.[0-3]:",
        1 => r"successors: %bb\.[0-3]",
        1 => r"S_BRANCH %bb\.[0-3]",
        1 => r"\$vgpr[0-3] = COPY %[0-3]",
        1 => r"not \( understood",
        4 => "%[0-3] = OP[A-D] %[0-3]",
    ];
    prop::collection::vec(line, 0..40).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #[test]
    fn an_alignment_holds_every_line_exactly_once(old in bodies(), new in bodies()) {
        let old = function(&old);
        let new = function(&new);
        let all = [
            Diff::of_functions(&old, &new, Numbering::Shared),
            Diff::of_functions(&old, &new, Numbering::Separate),
            Diff::of_ir(&old.body, &new.body),
            Diff::of_texts(&old.body, &new.body),
            Diff::of_translation(&old.body, &new.body, &[]),
        ];
        for rows in all.map(|diff| diff.rows()) {
            prop_assert!(rows.iter().filter_map(|row| row.old).eq(old.body.lines.indices()));
            prop_assert!(rows.iter().filter_map(|row| row.new).eq(new.body.lines.indices()));
        }
    }
}
