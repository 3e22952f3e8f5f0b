//! Sets packed operands in a folded line as the assembler would: `S_WAITCNT 3952` as `S_WAITCNT vmcnt(0)`.

use super::fold::{Piece, RangeSet};
use crate::mir::{Instr, Operand};
use crate::target::{Showing, Target};

/// An operand that `kept` touches is decoded too, but never left out.
pub(super) fn decoding_edits<'a>(instr: &Instr, text: &str, target: Target, kept: &RangeSet) -> Vec<Piece<'a>> {
    let mut edits = Vec::new();
    if instr.sources().all(|source| source.imm().is_none()) {
        return edits;
    }
    let sources = instr.decoded(text, target);
    // The end of the last source that was not left out with its comma.
    let mut shown_end = None;
    for (position, (operand, decoded)) in sources.iter().enumerate() {
        let span = operand.span.range();
        let next = sources.get(position + 1).map(|(next, _)| *next);
        match (decoded.showing, next, shown_end) {
            (Showing::AsMeaning, _, _) => {
                edits.push(Piece::standing_for(span.start, span.clone(), decoded.meaning.clone()))
            }
            (Showing::Both, _, _) => {
                let both = format!("{} ({})", &text[span.clone()], decoded.meaning);
                edits.push(Piece::standing_for(span.start, span.clone(), both));
            }
            (Showing::Around(before, after), Some(next), _) => {
                edits.extend(around(operand, next, [before, after], kept.touches(&span)));
                continue;
            }
            (Showing::LeftOut, _, _) if kept.touches(&span) => {}
            (Showing::LeftOut, _, Some(end)) => edits.push(Piece::omitting(end..span.end)),
            (Showing::LeftOut, Some(next), None) => {
                edits.push(Piece::omitting(span.start..next.span.range().start));
                continue;
            }
            _ => {}
        }
        shown_end = Some(span.end);
    }
    edits
}

/// `3, killed %5` becomes `killed -|%5|`. A modifier that has changed stays in its place, where its mark is.
fn around<'a>(modifier: &Operand, operand: &Operand, [before, after]: [&'a str; 2], is_marked: bool) -> Vec<Piece<'a>> {
    let (start, span) = (modifier.span.range().start, operand.span.range());
    let name_start = operand.reg().map_or(span.start, |register| register.name.range().start);
    let mut edits = vec![Piece::standing_for(span.end - 1, span.end..span.end, after)];
    if is_marked {
        edits.push(Piece::standing_for(start, start..span.start, before));
    } else {
        edits.push(Piece::omitting(start..span.start));
        edits.push(Piece::standing_for(name_start, name_start..name_start, before));
    }
    edits
}

#[cfg(test)]
mod tests {
    use crate::diff::changed_words;
    use crate::mir::Interner;
    use crate::target::{Architecture, Subtarget, Target};
    use crate::view::{Brevity, symbols};

    fn changed(machine: &str, old: &str, new: &str) -> String {
        let architecture = Architecture::of_triple(if machine.starts_with("gfx") { "amdgcn" } else { machine });
        let subtarget = Subtarget::new(Some(machine), "").with_sync_scopes(&["workgroup", "agent"]);
        let kept: Vec<_> = changed_words(old, new)[1].iter().map(|mark| mark.range.clone()).collect();
        let target = Target { architecture, subtarget, wave: None };
        let symbols = symbols(&Interner::default().line(new), Some(target), Brevity::Folded, &kept);
        assert!(symbols.is_sorted_by_key(|symbol| symbol.offset), "{new}");
        symbols.iter().map(|symbol| symbol.glyph).collect()
    }

    #[test]
    fn packed_operands_read_as_in_assembly() {
        let cases = [
            ("gfx900", "S_WAITCNT 3952", "S_WAITCNT vmcnt(0)"),
            ("gfx1100", "S_WAITCNT 1015", "S_WAITCNT vmcnt(0)"),
            ("gfx1010", "S_WAITCNT 3952", "S_WAITCNT vmcnt(0) lgkmcnt(15)"),
            ("gfx", "S_WAITCNT 3952", "S_WAITCNT 3952"),
            ("gfx1100", "S_DELAY_ALU 145", "S_DELAY_ALU instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)"),
            ("gfx900", "%1 = V_MUL_F32_e32 1008981770, %0, implicit $exec", "%1 = V_MUL_F32_e32 0.01, %0"),
            ("gfx900", "%1 = S_MOV_B32 1008981770", "%1 = S_MOV_B32 1008981770 (0.01)"),
            ("gfx900", "%1 = S_MOV_B32 1008981771", "%1 = S_MOV_B32 1008981771"),
            ("gfx900", "%1 = V_AND_B32_e32 1065353216, %0", "%1 = V_AND_B32_e32 1065353216, %0"),
            (
                "gfx900",
                "%3 = V_FMA_F32_e64 0, %0:vgpr_32, 3, killed %1:vgpr_32, 2, $vgpr2, 1, 0, implicit $exec",
                "%3 = V_FMA_F32_e64 %0, killed -|%1|, |v2|, clamp",
            ),
            ("gfx900", "%3 = V_ADD_F32_e64 1, %0, 0, %1, 0, 0", "%3 = V_ADD_F32_e64 -%0, %1"),
            (
                "gfx900",
                "%2 = V_MOV_B32_dpp %0, %1, 273, 15, 14, 0",
                "%2 = V_MOV_B32_dpp %0, %1, row_shr:1, bank_mask:0xe",
            ),
            ("gfx900", "ATOMIC_FENCE 5, 3", "ATOMIC_FENCE release, agent"),
            ("gfx900", "ATOMIC_FENCE 4, 4", "ATOMIC_FENCE acquire, 4"),
            ("gfx942", "BUFFER_WBL2 17", "BUFFER_WBL2 sc0 sc1"),
            ("x86_64", "JCC_1 %bb.2, 5", "JCC_1 %bb.2, ne"),
            ("aarch64", "$w0 = ANDWri $w1, 7", "$w0 = ANDWri $w1, 0xff"),
            ("riscv64", "$x1 = PseudoVSETVLI $x2, 209", "$x1 = PseudoVSETVLI $x2, e32, m2, ta, ma"),
            ("armv7", "$r0 = MOVsi $r1, 18, 1, $cpsr, $noreg", "$r0 = MOVsi $r1, lsl #2, ne, $cpsr, $noreg"),
        ];
        for (machine, line, expected) in cases {
            assert_eq!(changed(machine, line, line), expected);
        }
    }

    #[test]
    fn a_modifier_that_a_pass_takes_away_still_shows() {
        let (plain, negated) = ("%3 = V_ADD_F32_e64 0, %0, 0, %1, 0, 0", "%3 = V_ADD_F32_e64 0, %0, 1, %1, 0, 0");
        assert_eq!(changed("gfx900", negated, plain), "%3 = V_ADD_F32_e64 %0, 0, %1");
        assert_eq!(changed("gfx900", plain, negated), "%3 = V_ADD_F32_e64 %0, -%1");
    }
}
