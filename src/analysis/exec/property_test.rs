//! Runs random mask programs on a concrete wave, and checks that no mark claims anything false.

use fastrand::Rng;

use super::Kind;
use crate::analysis::{Analysed, analysed};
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
enum MaskInstr {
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
    instrs: Vec<MaskInstr>,
    /// The branch's condition and target. Control falls through otherwise.
    branch: Option<(&'static str, usize)>,
}

fn random_source(rng: &mut Rng) -> Source {
    if rng.u8(..5) == 0 { Source::Immediate([0, -1, 7][rng.usize(..3)]) } else { Source::Register(rng.usize(..=EXEC)) }
}

fn random_instr(rng: &mut Rng, is_wave64: bool) -> MaskInstr {
    let to = rng.usize(..MASK_REGISTERS);
    let other = rng.usize(..MASK_REGISTERS);
    let any = rng.usize(..=EXEC);
    let op = ["AND", "AND", "OR", "OR", "XOR", "ANDN2", "ORN2"][rng.usize(..7)];
    match rng.u8(..21) {
        0..3 => MaskInstr::Move(any, random_source(rng)),
        3..5 => MaskInstr::Logic(op, any, random_source(rng), random_source(rng)),
        5..7 => MaskInstr::Logic(op, EXEC, Source::Register(EXEC), random_source(rng)),
        7..9 => MaskInstr::SaveExec(op, to, random_source(rng)),
        9..12 => MaskInstr::Compare(any),
        12 => MaskInstr::Load(to),
        13 | 20 => MaskInstr::WholeQuad,
        14 if is_wave64 => MaskInstr::MoveHigh(to, [0, -1, 9][rng.usize(..3)]),
        15 => MaskInstr::If(to, other),
        16 | 17 => MaskInstr::EndCf(to),
        18 => MaskInstr::ThroughLanes(to, other),
        _ => MaskInstr::Move(to, Source::Register(EXEC)),
    }
}

fn random_program(rng: &mut Rng, is_wave64: bool) -> Vec<Block> {
    let count = rng.usize(2..7);
    let mut blocks = Vec::new();
    for _ in 0..count {
        let instrs = (0..rng.usize(1..4)).map(|_| random_instr(rng, is_wave64)).collect();
        let condition = [Some("EXECZ"), Some("EXECNZ"), Some("SCC1"), None][rng.usize(..4)];
        blocks.push(Block { instrs, branch: condition.map(|condition| (condition, rng.usize(1..count))) });
    }
    // This shows the wave size.
    blocks[0].instrs.insert(0, MaskInstr::Compare(0));
    blocks
}

fn lines(instr: MaskInstr, is_wave64: bool) -> Vec<String> {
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
    vec![match instr {
        MaskInstr::Move(to, from) => format!("{} = S_MOV_B{bits} {}", name(to), source(from)),
        MaskInstr::Logic(op, to, a, b) => {
            format!("{} = S_{op}_B{bits} {}, {}, implicit-def $scc", name(to), source(a), source(b))
        }
        MaskInstr::SaveExec(op, to, from) => {
            format!("{} = S_{op}_SAVEEXEC_B{bits} {}, implicit-def $exec, implicit $exec", name(to), source(from))
        }
        MaskInstr::Compare(EXEC) => "V_CMPX_EQ_U32_nosdst_e64 0, $vgpr0, implicit-def $exec, implicit $exec".into(),
        MaskInstr::Compare(to) => format!("{} = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec", name(to)),
        MaskInstr::Load(to) => format!("{} = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0", name(to)),
        MaskInstr::WholeQuad => format!("{0} = S_WQM_B{bits} {0}, implicit-def $scc", name(EXEC)),
        MaskInstr::MoveHigh(to, value) => format!("$sgpr{} = S_MOV_B32 {value}", 2 * to + 5),
        MaskInstr::If(to, condition) => {
            format!("{} = SI_IF {}, implicit-def $exec, implicit $exec", name(to), name(condition))
        }
        MaskInstr::EndCf(mask) => format!("SI_END_CF {}, implicit-def $exec, implicit $exec", name(mask)),
        MaskInstr::ThroughLanes(to, from) => {
            let writes = (0..bits / 32)
                .map(|half| format!("$vgpr9 = V_WRITELANE_B32 $sgpr{}, {half}, $vgpr9", 2 * from + 4 + half));
            return writes
                .chain((0..bits / 32).map(|half| format!("$sgpr{} = V_READLANE_B32 $vgpr9, {half}", 2 * to + 4 + half)))
                .collect();
        }
    }]
}

fn text_of(blocks: &[Block], is_wave64: bool) -> String {
    let mut text = Vec::new();
    for (number, block) in blocks.iter().enumerate() {
        text.push(format!("bb.{number}:"));
        text.extend(block.instrs.iter().flat_map(|&instr| lines(instr, is_wave64)));
        text.push(match block.branch {
            Some((condition, target)) => format!("S_CBRANCH_{condition} %bb.{target}"),
            None => "S_NOP 0".into(),
        });
    }
    text.join("\n")
}

fn whole_quads(mask: u64) -> u64 {
    (0..16).map(|quad| 0xF << (4 * quad)).filter(|quad| mask & quad != 0).sum()
}

struct ConcreteWave {
    registers: [u64; MASK_REGISTERS + 1],
    all: u64,
    entry: u64,
    /// What exec was after it was last made whole quads.
    latest_quads: Option<u64>,
}

impl ConcreteWave {
    fn random(rng: &mut Rng, is_wave64: bool) -> Self {
        let all = if is_wave64 { u64::MAX } else { u32::MAX.into() };
        let mut registers = [(); MASK_REGISTERS + 1].map(|()| rng.u64(..) & all);
        registers[EXEC] = [all, 1, registers[EXEC] | 2][rng.usize(..3)];
        Self { registers, all, entry: registers[EXEC], latest_quads: None }
    }

    fn execute(&mut self, instr: MaskInstr, rng: &mut Rng) {
        let before = self.registers;
        let exec = before[EXEC];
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
        let arbitrary = [0, self.all, rng.u64(..), rng.u64(..)][rng.usize(..4)];
        let mut after = before;
        match instr {
            MaskInstr::Move(to, from) => after[to] = value(from),
            MaskInstr::Logic(op, to, a, b) => after[to] = logic(op, value(a), value(b)),
            MaskInstr::SaveExec(op, to, from) => {
                after[to] = exec;
                after[EXEC] = logic(op, value(from), exec);
            }
            MaskInstr::Compare(to) => after[to] = exec & arbitrary,
            MaskInstr::Load(to) => after[to] = arbitrary,
            MaskInstr::WholeQuad => {
                after[EXEC] = whole_quads(exec);
                self.latest_quads = Some(after[EXEC]);
            }
            MaskInstr::MoveHigh(to, value) => after[to] = before[to] & 0xFFFF_FFFF | u64::from(value as u32) << 32,
            MaskInstr::If(to, condition) => {
                after[to] = exec & !before[condition];
                after[EXEC] = exec & before[condition];
            }
            MaskInstr::EndCf(mask) => after[EXEC] |= before[mask],
            MaskInstr::ThroughLanes(to, from) => after[to] = before[from],
        }
        self.registers = after.map(|register| register & self.all);
    }

    /// Whether the mark is true now. `None` if it claims nothing.
    fn bears_out(&self, kind: Kind, label: &str) -> Option<bool> {
        let exec = self.registers[EXEC];
        Some(match kind {
            Kind::Entry => exec == self.entry,
            Kind::Partial => exec & !self.entry == 0,
            Kind::All => exec == self.all,
            Kind::None => exec == 0,
            Kind::Constant(value) => exec == value,
            Kind::Wqm if label == "wqm" => exec == whole_quads(exec),
            Kind::Wqm => exec & !self.latest_quads.unwrap_or(0) == 0,
            Kind::Other | Kind::Unknown => return None,
        })
    }
}

/// Runs the program once, and adds each mark that claimed something to `claims`.
fn run(
    blocks: &[Block],
    stage: &Analysed,
    is_wave64: bool,
    rng: &mut Rng,
    claims: &mut Vec<Kind>,
) -> Result<(), String> {
    let exec = stage.exec().unwrap();
    let mut wave = ConcreteWave::random(rng, is_wave64);
    let mut check = |wave: &ConcreteWave, at: InstrIdx| {
        let mark = exec.before(at);
        let label = exec.label(stage, mark);
        match wave.bears_out(mark.kind, &label) {
            Some(false) => {
                return Err(format!("{at:?} is marked `{label}`, but runs under {:#x}", wave.registers[EXEC]));
            }
            Some(true) => claims.push(mark.kind),
            None => {}
        }
        Ok(())
    };
    let mut number = 0;
    for _ in 0..20 {
        let Some(block) = blocks.get(number) else { break };
        let mut at = stage.function.block(number.into()).instrs.start;
        for &instr in &block.instrs {
            check(&wave, at)?;
            wave.execute(instr, rng);
            at += lines(instr, is_wave64).len();
        }
        check(&wave, at)?;
        number = match block.branch {
            Some(("SCC1", target)) if rng.bool() => target,
            Some(("EXECZ", target)) if wave.registers[EXEC] == 0 => target,
            Some(("EXECNZ", target)) if wave.registers[EXEC] != 0 => target,
            _ => number + 1,
        };
    }
    Ok(())
}

#[test]
fn no_mark_is_false_on_a_concrete_wave() {
    let mut claims = Vec::new();
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let is_wave64 = seed % 2 == 0;
        let blocks = random_program(&mut rng, is_wave64);
        let text = text_of(&blocks, is_wave64);
        let stage = analysed(&text);
        for _ in 0..12 {
            if let Err(message) = run(&blocks, &stage, is_wave64, &mut rng, &mut claims) {
                panic!("seed {seed}: {message}\n{text}");
            }
        }
    }
    assert!(claims.len() > 200_000, "only {} marks claimed anything", claims.len());
    for name in ["entry", "partial", "all", "none", "constant", "wqm"] {
        let count = claims.iter().filter(|kind| kind.name() == name).count();
        assert!(count > 2000, "only {count} marks were `{name}`");
    }
}
