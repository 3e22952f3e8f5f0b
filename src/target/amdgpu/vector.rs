//! The vector ALU: every `V_` opcode. Its operands follow from its encoding, its types and how many sources it has.

use super::{contains_any, layout, starts_with_any};
use crate::target::{Effects, Layout, Op, Opcode};

/// A word of a name such as `F32`, `U24` or `BF16`.
#[derive(Clone, Copy)]
pub(super) struct ValueType {
    pub bits: u16,
    pub is_float: bool,
}

/// The types in a name. With two, the first is the result's.
pub(super) fn value_types(name: &str) -> impl Iterator<Item = ValueType> {
    name.split('_').filter_map(|word| {
        let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
        let is_float = match letters {
            "F" | "BF" | "FP" => true,
            "B" | "I" | "U" => false,
            _ => return None,
        };
        Some(ValueType { bits: digits.parse().ok()?, is_float })
    })
}

pub(super) fn decode(name: &'static str) -> Opcode {
    let effects = if name.starts_with("V_READFIRSTLANE") { Effects::READS_FIRST_THREAD } else { Effects::empty() };
    let bits = value_types(name).next().map(|value_type| value_type.bits);
    Opcode { effects, bits, layouts: layouts(name), ..Opcode::new(name, op(name)) }
}

fn op(name: &str) -> Op {
    const WITH_MASK_RESULT: [&str; 9] = [
        "V_CMP",
        "V_ADD_CO_",
        "V_SUB_CO_",
        "V_SUBREV_CO_",
        "V_ADDC_",
        "V_SUBB",
        "V_DIV_SCALE_",
        "V_MAD_U64_",
        "V_MAD_I64_",
    ];
    match name {
        "V_MOV_B32_e32" | "V_MOV_B32_e64" | "V_MOV_B64_e32" | "V_MOV_B64_e64" | "V_MOV_B64_PSEUDO" => Op::Move,
        "V_ACCVGPR_READ_B32_e64" | "V_ACCVGPR_WRITE_B32_e64" | "V_ACCVGPR_MOV_B32" => Op::Move,
        "V_WRITELANE_B32" => Op::WriteLane,
        "V_READLANE_B32" => Op::ReadLane,
        "V_ADD_U64_PSEUDO" | "V_SUB_U64_PSEUDO" => Op::KeepsExec,
        _ if starts_with_any(name, &WITH_MASK_RESULT) => Op::ThreadTest,
        _ if name.starts_with("V_DUAL_MOV_B32_e32_X_MOV_B32_e32") => Op::DualMove,
        _ => Op::Other,
    }
}

const SOURCES: [&str; 3] = ["src0", "src1", "src2"];
const MODIFIERS: [&str; 3] = ["src0_modifiers", "src1_modifiers", "src2_modifiers"];
const DPP_CONTROLS: [&str; 4] = ["dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl"];

/// What a name says about the operands.
struct Shape<'a> {
    name: &'a str,
    /// The word after `V_`, or after `V_PK_`.
    operation: &'a str,
    sources: usize,
    reads_float: bool,
    writes_float: bool,
}

fn layouts(name: &str) -> Vec<Layout> {
    if let Some(names) = irregular_layout(name) {
        return vec![layout(names)];
    }
    let Some(shape) = Shape::of(name) else { return Vec::new() };
    if name.ends_with("_sdwa") {
        shape.sdwa()
    } else if name.ends_with("_dpp") {
        shape.dpp()
    } else if name.ends_with("_e64") {
        shape.long_forms()
    } else if shape.is_packed() {
        shape.packed()
    } else {
        vec![shape.sources_with_modifiers(0, shape.sources - usize::from(shape.reads_mask()))]
    }
}

fn irregular_layout(name: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| starts_with_any(name, prefixes);
    Some(if name == "V_WRITELANE_B32" {
        "src0 src1 vdst_in"
    } else if name == "V_MOV_B64_DPP_PSEUDO" {
        "old src0 dpp_ctrl row_mask bank_mask bound_ctrl"
    } else if name == "V_SET_INACTIVE_B32" {
        "src0_modifiers src0 src1_modifiers src1 src2"
    } else if name == "V_BITOP3_B32_e64" {
        "src0 src1 src2 bitop3"
    } else if name == "V_PERMLANE16_B32_e64" || name == "V_PERMLANEX16_B32_e64" {
        "src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 vdst_in op_sel"
    } else if name == "V_PERMLANE16_VAR_B32_e64" || name == "V_PERMLANEX16_VAR_B32_e64" {
        "src0_modifiers src0 src1_modifiers src1 vdst_in op_sel"
    } else if starts(&["V_FMAAK", "V_MADAK"]) {
        "src0 src1 imm"
    } else if starts(&["V_FMAMK", "V_MADMK"]) {
        "src0 imm src1"
    } else if starts(&["V_MOVRELD_B32_e", "V_MOVRELSD_B32_e"]) && !name.ends_with("_dpp") {
        "vdst src0"
    } else if starts(&["V_INDIRECT_REG_WRITE_MOVREL"]) {
        "vsrc val subreg"
    } else if starts(&["V_INDIRECT_REG_WRITE_GPR_IDX"]) {
        "vsrc val idx subreg"
    } else if starts(&["V_INDIRECT_REG_READ_GPR_IDX"]) {
        "vsrc idx subreg"
    } else {
        return None;
    })
}

/// `None` for an operation whose operands are not known.
fn source_count(operation: &str, name: &str) -> Option<usize> {
    Some(match operation {
        "CVT" if contains_any(name, &["FP8", "BF8", "_SR_", "_SCALE", "PKACCUM", "BF16"]) => return None,
        "CVT" if name.starts_with("V_CVT_PK_U8") => 3,
        "CVT" if name.starts_with("V_CVT_PK") => 2,
        "ADD" | "AND" | "LSHL" if contains_any(name, &["ADD_LSHL", "AND_OR", "LSHL_ADD", "LSHL_OR"]) => 3,
        "ADD" | "ASHR" if contains_any(name, &["ADD_MAX", "ADD_MIN", "ASHR_PK"]) => return None,
        "MOV" if name.starts_with("V_PK_") => 2,
        "MOV" | "NOT" | "BFREV" | "CVT" | "CEIL" | "FLOOR" | "TRUNC" | "RNDNE" | "FRACT" | "RCP" | "RSQ" | "SQRT"
        | "EXP" | "LOG" | "SIN" | "COS" | "FREXP" | "FFBH" | "FFBL" | "READFIRSTLANE" | "ACCVGPR" | "SAT"
        | "MOVRELS" | "PERMLANE64" => 1,
        "ADD" | "SUB" | "SUBREV" | "MUL" | "MIN" | "MAX" | "MINIMUM" | "MAXIMUM" | "AND" | "OR" | "XOR" | "XNOR"
        | "LSHL" | "LSHR" | "ASHR" | "LSHLREV" | "LSHRREV" | "ASHRREV" | "BFM" | "BCNT" | "MBCNT" | "LDEXP" | "CMP"
        | "CMPX" | "PACK" | "READLANE" | "TRIG" | "SWAP" => 2,
        "FMAC" if name.starts_with("V_PK_") => return None,
        "MAD" | "FMA" | "MAC" | "FMAC" | "CNDMASK" | "ADDC" | "SUBB" | "SUBBREV" | "ADD3" | "OR3" | "XOR3" | "XAD"
        | "MIN3" | "MAX3" | "MED3" | "MINIMUM3" | "MAXIMUM3" | "MINMAX" | "MAXMIN" | "MINIMUMMAXIMUM"
        | "MAXIMUMMINIMUM" | "BFE" | "BFI" | "ALIGNBIT" | "ALIGNBYTE" | "PERM" | "LERP" | "SAD" | "MSAD" | "DIV"
        | "CUBEID" | "CUBESC" | "CUBETC" | "CUBEMA" | "MULLIT" => 3,
        _ => return None,
    })
}

impl<'a> Shape<'a> {
    fn of(name: &'a str) -> Option<Self> {
        let operation = name.trim_start_matches("V_").trim_start_matches("PK_").split('_').next()?;
        let result_type = value_types(name).next()?;
        let source_type = value_types(name).last()?;
        Some(Self {
            name,
            operation,
            sources: source_count(operation, name)?,
            reads_float: source_type.is_float && !name.contains("_UBYTE"),
            writes_float: result_type.is_float,
        })
    }

    fn is_compare(&self) -> bool {
        matches!(self.operation, "CMP" | "CMPX")
    }

    fn is_packed(&self) -> bool {
        self.name.starts_with("V_PK_") || self.name.contains("_MIX")
    }

    /// Its last source is a mask, which only the long form names.
    fn reads_mask(&self) -> bool {
        matches!(self.operation, "CNDMASK" | "ADDC" | "SUBB" | "SUBBREV")
    }

    fn accumulates(&self) -> bool {
        matches!(self.operation, "MAC" | "FMAC")
    }

    /// The first `count` sources, of which the first `modified` come after their modifiers.
    fn sources_with_modifiers(&self, modified: usize, count: usize) -> Layout {
        let mut names = Vec::new();
        for position in 0..count {
            if position < modified {
                names.push(MODIFIERS[position]);
            }
            names.push(SOURCES[position]);
        }
        names
    }

    /// The sources followed by each of `endings`.
    fn each_ending(&self, modified: usize, count: usize, endings: &[&'static str]) -> Vec<Layout> {
        let sources = self.sources_with_modifiers(modified, count);
        endings.iter().map(|ending| [sources.clone(), layout(ending)].concat()).collect()
    }

    fn long_forms(&self) -> Vec<Layout> {
        let count = self.sources;
        if self.operation == "CNDMASK" {
            return self.each_ending(2, count, &["", "op_sel"]);
        }
        if self.name.contains("_CLASS_") {
            return [self.each_ending(1, count, &[""]), self.each_ending(2, count, &["", "op_sel"])].concat();
        }
        let has_output_modifier = !self.is_compare() && !contains_any(self.name, &["NORM_I16", "NORM_U16", "V_PACK"]);
        let with_modifiers: &[&str] = match (self.reads_float, self.writes_float) {
            (true, _) if has_output_modifier || count == 1 => &["clamp", "clamp omod", "clamp omod op_sel"],
            (true, _) => &["clamp", "clamp op_sel"],
            (false, true) => &["clamp omod", "clamp omod op_sel"],
            // Only the 16-bit integer forms have modifiers, for the half that they select.
            (false, false) => &["op_sel", "clamp op_sel"],
        };
        let without_modifiers: &[&str] = match (self.reads_float, self.writes_float) {
            (true, _) => &[],
            (false, true) => &["clamp omod"],
            (false, false) if count == 1 => &[""],
            (false, false) => &["", "clamp"],
        };
        [self.each_ending(count, count, with_modifiers), self.each_ending(0, count, without_modifiers)].concat()
    }

    fn packed(&self) -> Vec<Layout> {
        let ending = if contains_any(self.name, &["_MIXLO", "_MIXHI"]) {
            "clamp vdst_in op_sel op_sel_hi"
        } else if self.name.contains("_MIX") {
            "clamp op_sel op_sel_hi"
        } else {
            "clamp op_sel op_sel_hi neg_lo neg_hi"
        };
        self.each_ending(self.sources, self.sources, &[ending])
    }

    fn sdwa(&self) -> Vec<Layout> {
        let count = self.sources - usize::from(self.reads_mask());
        let endings: &[&str] = if self.is_compare() {
            &["src0_sel src1_sel", "clamp src0_sel src1_sel"]
        } else if count == 1 {
            &["clamp dst_sel dst_unused src0_sel", "clamp omod dst_sel dst_unused src0_sel"]
        } else {
            &["clamp dst_sel dst_unused src0_sel src1_sel", "clamp omod dst_sel dst_unused src0_sel src1_sel"]
        };
        self.each_ending(2, count, endings)
    }

    /// Another form, between the value that disabled threads keep and the controls.
    fn dpp(&self) -> Vec<Layout> {
        let count = self.sources - usize::from(self.reads_mask());
        let is_long = self.name.ends_with("_e64_dpp");
        let mut layouts = if is_long && contains_any(self.name, &["16", "_opsel"]) && !self.reads_float {
            // These differ from their long forms, each in its own way.
            return Vec::new();
        } else if is_long {
            self.long_forms()
        } else if self.is_packed() {
            self.packed()
        } else if self.name.contains("_CLASS_") {
            self.each_ending(1, count, &[""])
        } else {
            [self.each_ending(0, count, &[""]), self.each_ending(2, count, &[""])].concat()
        };
        for names in &mut layouts {
            if !self.is_compare() && (is_long || !self.accumulates()) {
                names.insert(0, "old");
            }
            names.extend(DPP_CONTROLS);
        }
        layouts
    }
}
