//! The pseudos that all targets share: copies, subregisters and inline assembly.

use smallvec::SmallVec;

use super::{Arg, Code, EventKind, Form, Operation, RegArg, Signature, Site, Temp, opaque, stable_hash};
use crate::target::{LaneMask, Name, Op};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    match site.opcode.name {
        "COPY" | "PRED_COPY" | "G_FREEZE" | "G_BITCAST" | "G_CONSTANT_FOLD_BARRIER" => {
            copy(code, site.result(0)?, site.source(0)?)
        }
        "IMPLICIT_DEF" | "G_IMPLICIT_DEF" | "INIT_UNDEF" => {
            let result = site.result(0)?;
            if result.reg()?.reg.is_virtual() {
                code.undefine(&Arg::Reg(RegArg { rest: Vec::new(), ..result.reg()?.clone() }), 0);
                return Some(());
            }
            // It makes no code, so a physical register keeps its bits.
            let old = RegArg { is_undefined: true, rest: Vec::new(), ..result.reg()?.clone() };
            let old = Arg::Reg(old);
            copy(code, &old, &old)
        }
        "KILL" => match (site.result(0), site.source(0)) {
            (Some(Arg::Reg(to)), Some(from)) if to.reg.is_virtual() => copy(code, site.result(0)?, from),
            _ => Some(()),
        },
        "REG_SEQUENCE" => {
            let result = site.result(0)?;
            code.undefine(result, 0);
            for pair in site.sources.chunks_exact(2) {
                insert(code, result, &pair[0], &pair[1])?;
            }
            Some(())
        }
        "INSERT_SUBREG" | "SUBREG_TO_REG" => {
            let result = site.result(0)?;
            copy(code, result, site.source(0)?)?;
            insert(code, result, site.source(1)?, site.source(2)?)
        }
        "EXTRACT_SUBREG" => {
            let &Arg::Subreg { offset, bits } = site.source(1)? else { return None };
            code.copy_bits(site.result(0)?, 0, site.source(0)?, offset, bits)
        }
        "INLINEASM" => inline_assembly(site, code),
        "G_BR" => {
            let always = code.truth(true);
            code.branch_if(always, site.source(0)?.block()?);
            Some(())
        }
        "G_BRCOND" => {
            let when = code.read(site.source(0)?, 1)?;
            code.branch_if(when, site.source(1)?.block()?);
            Some(())
        }
        "CFI_INSTRUCTION"
        | "EH_LABEL"
        | "LIFETIME_START"
        | "LIFETIME_END"
        | "FAKE_USE"
        | "MEMBARRIER"
        | "G_FENCE"
        | "PSEUDO_PROBE"
        | "CONVERGENCECTRL_ENTRY"
        | "CONVERGENCECTRL_ANCHOR"
        | "CONVERGENCECTRL_LOOP"
        | "CONVERGENCECTRL_GLUE" => Some(()),
        _ if matches!(site.op, Op::Debug | Op::Bundle) => Some(()),
        _ => None,
    }
}

pub(in crate::target) fn copy(code: &mut Code, to: &Arg, from: &Arg) -> Option<()> {
    let Arg::Reg(result) = to else { return Some(()) };
    let from_form = from.reg().map_or(Form::Number, |reg| reg.form);
    let is_from_truth = from_form == Form::Truth || from.bits() == Some(1) && from_form == Form::Number;
    if is_from_truth && result.bits == 1 || from_form == Form::Mask && result.bits == 1 && result.form != Form::Mask {
        let truth = code.read(from, 1)?;
        code.write(to, truth);
    } else if from_form == Form::Truth && result.is_vector {
        let truth = code.read(from, 1)?;
        let all_or_nothing = code.extend(truth, 32, true);
        code.write(to, all_or_nothing);
    } else if from_form == Form::Truth {
        let truth = code.read(from, 1)?;
        code.write_truth(to, truth);
    } else if result.form == Form::Truth {
        let is_per_thread = from.reg().is_some_and(|reg| reg.is_vector);
        let truth = if is_per_thread { code.read(from, 1)? } else { code.read_truth(from)? };
        code.write(to, truth);
    } else {
        code.copy_bits(to, 0, from, 0, result.stored_bits())?;
        if let Arg::Reg(source) = from {
            code.copy_rest(result, source)?;
        }
    }
    Some(())
}

/// The offset and width in bits of a subregister index without gaps.
pub fn extent(lanes: LaneMask) -> Option<(u32, u32)> {
    let first = lanes.first_lane()?;
    let starts_high = !lanes.halves_of(first).overlaps(LaneMask::LOW_HALF);
    let start = 2 * u32::from(first) + u32::from(starts_high);
    let count = u32::from(lanes.half_count());
    let has_gaps = !LaneMask::first_halves(start + count).contains(lanes);
    if has_gaps { None } else { Some((16 * start, 16 * count)) }
}

fn insert(code: &mut Code, result: &Arg, value: &Arg, index: &Arg) -> Option<()> {
    let &Arg::Subreg { offset, bits } = index else { return None };
    code.copy_bits(result, offset, value, 0, bits)
}

/// What to call some inline assembly, and whether it has side effects.
pub(super) fn describe_assembly(site: &Site) -> Option<(String, bool)> {
    // &"s_nop 0" [sideeffect] [attdialect] in a dump, and &"s_nop 0", 1 /* sideeffect attdialect */ in a file.
    let (text, has_effects) = match site.source(0)? {
        Arg::Text(text) => (text.text().split(" [").next()?, text.text().contains("[sideeffect]")),
        Arg::Symbol { name, .. } => (name.text(), site.source(1)?.imm()? & 1 == 1),
        _ => return None,
    };
    Some((format!("the inline assembly `{}`", text.trim_start_matches('&').trim_matches('"')), has_effects))
}

/// Gives the hash that its results follow from. With side effects, the outside sees its operands, and it is a barrier.
pub(super) fn run_assembly(
    code: &mut Code,
    name: &str,
    has_effects: bool,
    signature: Signature,
    operands: SmallVec<[(Name, Temp); 2]>,
) -> Temp {
    let inputs: Vec<Temp> = if has_effects {
        vec![code.push(Operation::Event { name: Name::new(name), kind: EventKind::Barrier, operands }, 32)]
    } else {
        operands.iter().map(|&(_, word)| word).collect()
    };
    opaque::function(code, signature, &inputs, 64)
}

fn inline_assembly(site: &Site, code: &mut Code) -> Option<()> {
    let (name, has_effects) = describe_assembly(site)?;
    let signature = Signature::named(&name);
    let mut operands = SmallVec::new();
    for (position, reg) in site.sources.iter().filter_map(Arg::reg).enumerate() {
        opaque::labelled_words(code, &format!("input {position}"), reg, &mut operands);
    }
    let hash = run_assembly(code, &name, has_effects, signature, operands);
    for (position, result) in site.results.iter().enumerate() {
        opaque::fill_for_bank(code, result, hash, (position as u64) << 32);
    }
    for written in &site.implicit_writes {
        if !written.reg.is_exec() && !site.target.architecture.semantics.is_stack_pointer(written.reg) {
            opaque::fill_for_bank(code, &Arg::Reg(written.clone()), hash, stable_hash(&written.reg.to_string()));
        }
    }
    Some(())
}
