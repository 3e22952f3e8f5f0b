//! Runs random mask programs on a concrete wave, and checks that no mark claims anything false.

use fastrand::Rng;

use super::Kind;
use crate::analysis::analysed;
use crate::mir::InstrIdx;

const MASK_REGISTERS: usize = 4;
/// Stands for exec among the register numbers.
const EXEC: usize = MASK_REGISTERS;

#[derive(Clone, Copy)]
enum Source {
    Register(usize),
    Immediate(i64),
}

#[derive(Clone, Copy)]
enum Step {
    Move(usize, Source),
    Logic(&'static str, usize, Source, Source),
    SaveExec(&'static str, usize, Source),
    Compare(usize),
    Load(usize),
    WholeQuad,
    /// Overwrites the high half of a wave64 mask.
    MoveHigh(usize, i32),
    If(usize, usize),
    EndCf(usize),
    /// A mask goes through two threads of a VGPR into another register.
    ThroughLanes(usize, usize),
}

struct Block {
    steps: Vec<Step>,
    /// The branch's opcode and target. Control falls through otherwise.
    branch: Option<(&'static str, usize)>,
}

fn block(rng: &mut Rng, blocks: usize, is_wave64: bool) -> Block {
    let step = |rng: &mut Rng| {
        let (to, other, any) = (rng.usize(..MASK_REGISTERS), rng.usize(..MASK_REGISTERS), rng.usize(..=EXEC));
        let source = |rng: &mut Rng| {
            if rng.u8(..5) == 0 {
                Source::Immediate([0, -1, 7][rng.usize(..3)])
            } else {
                Source::Register(rng.usize(..=EXEC))
            }
        };
        let op = ["AND", "AND", "OR", "OR", "XOR", "ANDN2", "ORN2"][rng.usize(..7)];
        match rng.u8(..20) {
            0..3 => Step::Move(any, source(rng)),
            3..5 => Step::Logic(op, any, source(rng), source(rng)),
            5..7 => Step::Logic(op, EXEC, Source::Register(EXEC), source(rng)),
            7..9 => Step::SaveExec(op, to, source(rng)),
            9..12 => Step::Compare(any),
            12 => Step::Load(to),
            13 => Step::WholeQuad,
            14 if is_wave64 => Step::MoveHigh(to, [0, -1, 9][rng.usize(..3)]),
            15 => Step::If(to, other),
            16 | 17 => Step::EndCf(to),
            18 => Step::ThroughLanes(to, other),
            _ => Step::Move(to, Source::Register(EXEC)),
        }
    };
    let steps = (0..rng.usize(1..4)).map(|_| step(rng)).collect();
    Block {
        steps,
        branch: rng
            .choice(["EXECZ", "EXECNZ", "SCC1", ""])
            .filter(|name| !name.is_empty())
            .map(|name| (name, rng.usize(1..blocks))),
    }
}

fn lines(step: Step, is_wave64: bool) -> Vec<String> {
    let bits = if is_wave64 { 64 } else { 32 };
    let name = |register: usize| match (register, is_wave64) {
        (EXEC, true) => "$exec".into(),
        (EXEC, false) => "$exec_lo".into(),
        (_, true) => format!("$sgpr{}_sgpr{}", 2 * register + 4, 2 * register + 5),
        (_, false) => format!("$sgpr{}", 2 * register + 4),
    };
    let source = |source| match source {
        Source::Register(register) => name(register),
        Source::Immediate(value) => value.to_string(),
    };
    vec![match step {
        Step::Move(to, from) => format!("{} = S_MOV_B{bits} {}", name(to), source(from)),
        Step::Logic(op, to, a, b) => {
            format!("{} = S_{op}_B{bits} {}, {}, implicit-def $scc", name(to), source(a), source(b))
        }
        Step::SaveExec(op, to, from) => {
            format!("{} = S_{op}_SAVEEXEC_B{bits} {}, implicit-def $exec, implicit $exec", name(to), source(from))
        }
        Step::Compare(EXEC) => "V_CMPX_EQ_U32_nosdst_e64 0, $vgpr0, implicit-def $exec, implicit $exec".into(),
        Step::Compare(to) => format!("{} = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec", name(to)),
        Step::Load(to) => format!("{} = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0", name(to)),
        Step::WholeQuad => format!("{0} = S_WQM_B{bits} {0}, implicit-def $scc", name(EXEC)),
        Step::MoveHigh(to, value) => format!("$sgpr{} = S_MOV_B32 {value}", 2 * to + 5),
        Step::If(to, condition) => {
            format!("{} = SI_IF {}, implicit-def $exec, implicit $exec", name(to), name(condition))
        }
        Step::EndCf(mask) => format!("SI_END_CF {}, implicit-def $exec, implicit $exec", name(mask)),
        Step::ThroughLanes(to, from) => {
            let writes = (0..bits / 32)
                .map(|half| format!("$vgpr9 = V_WRITELANE_B32 $sgpr{}, {half}, $vgpr9", 2 * from + 4 + half));
            return writes
                .chain((0..bits / 32).map(|half| format!("$sgpr{} = V_READLANE_B32 $vgpr9, {half}", 2 * to + 4 + half)))
                .collect();
        }
    }]
}

fn execute(step: Step, registers: &mut [u64; MASK_REGISTERS + 1], all: u64, rng: &mut Rng) {
    let (before, exec) = (*registers, registers[EXEC]);
    let value = |source| match source {
        Source::Register(register) => before[register],
        Source::Immediate(value) => value as u64,
    };
    let logic = |op, a: u64, b: u64| match op {
        "AND" => a & b,
        "OR" => a | b,
        "XOR" => a ^ b,
        "ANDN2" => a & !b,
        _ => a | !b,
    };
    let arbitrary = [0, all, rng.u64(..), rng.u64(..)][rng.usize(..4)];
    match step {
        Step::Move(to, from) => registers[to] = value(from),
        Step::Logic(op, to, a, b) => registers[to] = logic(op, value(a), value(b)),
        Step::SaveExec(op, to, from) => (registers[to], registers[EXEC]) = (exec, logic(op, value(from), exec)),
        Step::Compare(to) => registers[to] = exec & arbitrary,
        Step::Load(to) => registers[to] = arbitrary,
        Step::WholeQuad => {
            registers[EXEC] = (0..16).map(|quad| 0xF << (4 * quad)).filter(|quad| exec & quad != 0).sum()
        }
        Step::MoveHigh(to, value) => registers[to] = before[to] & 0xFFFF_FFFF | u64::from(value as u32) << 32,
        Step::If(to, condition) => {
            (registers[to], registers[EXEC]) = (exec & !before[condition], exec & before[condition])
        }
        Step::EndCf(mask) => registers[EXEC] |= before[mask],
        Step::ThroughLanes(to, from) => registers[to] = before[from],
    }
    registers.iter_mut().for_each(|register| *register &= all);
}

#[test]
fn no_mark_is_false_on_a_concrete_wave() {
    let mut claims = 0;
    for seed in 0..4000 {
        let (mut rng, is_wave64) = (Rng::with_seed(seed), seed % 2 == 0);
        let (count, all) = (rng.usize(2..7), if is_wave64 { u64::MAX } else { u32::MAX.into() });
        let blocks: Vec<Block> = (0..count).map(|_| block(&mut rng, count, is_wave64)).collect();
        // The first line shows the wave size.
        let (mut text, mut starts) = (format!("bb.0:\n{}\n", lines(Step::Compare(0), is_wave64)[0]), Vec::new());
        for (number, block) in blocks.iter().enumerate() {
            text += &if number > 0 { format!("bb.{number}:\n") } else { String::new() };
            starts.push(text.lines().count() - number - 1);
            text.extend(block.steps.iter().flat_map(|&step| lines(step, is_wave64)).map(|line| line + "\n"));
            text +=
                &block.branch.map_or("S_NOP 0\n".into(), |(name, target)| format!("S_CBRANCH_{name} %bb.{target}\n"));
        }
        let stage = analysed(&text);
        for _ in 0..12 {
            let mut registers = [(); MASK_REGISTERS + 1].map(|()| rng.u64(..) & all);
            registers[EXEC] = [all, 1, registers[EXEC] | 2][rng.usize(..3)];
            let (entry, mut number) = (registers[EXEC], 0);
            execute(Step::Compare(0), &mut registers, all, &mut rng);
            for _ in 0..20 {
                let Some(block) = blocks.get(number) else { break };
                let mut at = starts[number];
                for step in block.steps.iter().map(Some).chain([None]) {
                    let (kind, exec) = (stage.exec().unwrap().before(InstrIdx(at as u32)).kind, registers[EXEC]);
                    let holds = match kind {
                        Kind::Entry => exec == entry,
                        Kind::Partial => exec & !entry == 0,
                        Kind::All => exec == all,
                        Kind::None => exec == 0,
                        Kind::Constant(value) => exec == value,
                        Kind::Wqm | Kind::Other | Kind::Unknown => true,
                    };
                    assert!(
                        holds,
                        "seed {seed}: instruction {at} is marked {kind:?}, but runs under {exec:#x} from {entry:#x}\n{text}"
                    );
                    claims += usize::from(!matches!(kind, Kind::Wqm | Kind::Other | Kind::Unknown));
                    at += step.map_or(0, |&step| lines(step, is_wave64).len());
                    step.into_iter().for_each(|&step| execute(step, &mut registers, all, &mut rng));
                }
                let taken = |&(name, _): &(&str, usize)| {
                    if name == "SCC1" { rng.bool() } else { (name == "EXECZ") == (registers[EXEC] == 0) }
                };
                number = block.branch.filter(taken).map_or(number + 1, |(_, target)| target);
            }
        }
    }
    assert!(claims > 200_000, "only {claims} marks claimed anything");
}
