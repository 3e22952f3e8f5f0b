//! The lanes that an instruction hands on to its result without computing from them, though it is no plain move.

use smallvec::smallvec;

use super::moves::{Source, Transfer, Transfers};
use crate::mir::{Function, Instr, Operand};
use crate::target::{LaneMask, Passing, RegPart};

/// The bits of a packed source's modifiers that negate it, and the one that selects its upper half.
const NEGATES: i64 = 3;
const TAKES_UPPER_HALF: i64 = 4;

pub struct PassedOn {
    /// They cover all of its results. A later one outranks an earlier one.
    pub transfers: Transfers,
    /// It computes from the other lanes of its explicit operands.
    pub computes_too: bool,
}

pub fn passed_on(function: &Function, instr: &Instr) -> Option<PassedOn> {
    let passing = instr.opcode.passing?;
    let results: Vec<RegPart> = function.parts(instr.explicit_defs()).collect();
    let transfer = |result: usize, from: Option<&Operand>| {
        Some(Transfer { to: *results.get(result)?, from: Source::of(function, from?) })
    };
    let passed: Transfers = match passing {
        // %1 = WQM %0
        Passing::FirstSource => smallvec![transfer(0, instr.operand("src0").or(instr.source(0)))?],
        // $vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0
        Passing::Swap => smallvec![transfer(0, instr.source(0))?, transfer(1, instr.source(1))?],
        Passing::Halves => halves(function, instr, *results.first()?)?,
        // $vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_ADD_F32_e32_gfx11 $vgpr2, $vgpr3, $vgpr4
        Passing::FirstOfTwo => smallvec![transfer(0, instr.source(0))?],
        // $vgpr0, $vgpr1 = V_DUAL_ADD_F32_e32_X_MOV_B32_e32_gfx11 $vgpr2, $vgpr3, $vgpr4
        Passing::SecondOfTwo => smallvec![transfer(1, instr.sources().last())?],
        // %2:vreg_64 = V_LSHLREV_B64_e64 %0, %1
        Passing::UpperHalf => {
            let upper = |part: RegPart| part.select(LaneMask::lane(1));
            let result = results.first().copied().filter(|result| result.lane_count() == 2)?;
            let wide = function
                .parts(instr.source_regs().filter(|source| source.reads()))
                .filter(|part| part.lane_count() == 2);
            smallvec![Transfer { to: upper(result), from: Source::Lanes(upper(wide.last()?)) }]
        }
    };
    let mut transfers: Transfers = results.iter().map(|&to| Transfer { to, from: Source::Opaque }).collect();
    transfers.extend(passed);
    let computes_too = matches!(passing, Passing::FirstOfTwo | Passing::SecondOfTwo | Passing::UpperHalf);
    Some(PassedOn { transfers, computes_too })
}

/// `$vgpr0_vgpr1 = V_PK_MOV_B32 8, $vgpr2_vgpr3, 12, $vgpr2_vgpr3, …`
fn halves(function: &Function, instr: &Instr, result: RegPart) -> Option<Transfers> {
    let mut transfers = Transfers::new();
    for half in 0..2 {
        let modifiers = instr.source(2 * usize::from(half))?.imm().filter(|modifiers| modifiers & NEGATES == 0)?;
        let from = match Source::of(function, instr.source(2 * usize::from(half) + 1)?) {
            Source::Lanes(part) if part.lane_count() == 2 => {
                Source::Lanes(part.select(LaneMask::lane(u8::from(modifiers & TAKES_UPPER_HALF != 0))))
            }
            Source::Undef => Source::Undef,
            _ => Source::Opaque,
        };
        transfers.push(Transfer { to: result.select(LaneMask::lane(half)), from });
    }
    Some(transfers)
}
