//! The operands that say how an instruction works: DPP and SDWA controls, cache policies, and scalar control words.

use crate::target::amdgpu::processors::{generation, has_scope_bits};
use crate::target::decoding::{Decoded, Showing, word_at};
use crate::target::{MemoryAccess, MemoryKind, Opcode, Subtarget};

pub(super) fn decode(opcode: &Opcode, name: &'static str, number: i64, subtarget: Subtarget) -> Decoded {
    let labelled = |word: Option<&str>| word.map(|word| format!("{name}:{word}"));
    let (meaning, default) = match name {
        "clamp" => (word_at("- clamp", number).map(String::from), Some(0)),
        "omod" => (word_at("- mul:2 mul:4 div:2", number).map(String::from), Some(0)),
        "dpp_ctrl" => (dpp_control(number, subtarget), None),
        "row_mask" | "bank_mask" => (Some(format!("{name}:{number:#x}")), Some(15)),
        "bound_ctrl" => (Some(format!("{name}:{}", number & 1)), Some(0)),
        "cbsz" | "abid" | "blgp" => (Some(format!("{name}:{number}")), Some(0)),
        "dst_sel" | "src0_sel" | "src1_sel" => {
            (labelled(word_at("BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1 DWORD", number)), Some(6))
        }
        "dst_unused" => (labelled(word_at("UNUSED_PAD UNUSED_SEXT UNUSED_PRESERVE", number)), Some(0)),
        "waitexp" => (Some(format!("wait_exp:{number}")), None),
        "cpol" if number != 0 => (cache_policy(opcode, number, subtarget), None),
        "tgt" => (export_target(number), None),
        "simm16" => (control_word(opcode.name, number & 0xFFFF), None),
        _ => (None, None),
    };
    let decoded = Decoded::meaning(name, meaning);
    if Some(number) == default { decoded.shown(Showing::LeftOut) } else { decoded }
}

fn dpp_control(control: i64, subtarget: Subtarget) -> Option<String> {
    let amount = control & 15;
    Some(match control {
        0..=0xFF => format!("quad_perm:[{},{},{},{}]", control & 3, control >> 2 & 3, control >> 4 & 3, control >> 6),
        0x101..=0x10F => format!("row_shl:{amount}"),
        0x111..=0x11F => format!("row_shr:{amount}"),
        0x121..=0x12F => format!("row_ror:{amount}"),
        0x130 => "wave_shl:1".into(),
        0x134 => "wave_rol:1".into(),
        0x138 => "wave_shr:1".into(),
        0x13C => "wave_ror:1".into(),
        0x140..=0x143 => word_at("row_mirror row_half_mirror row_bcast:15 row_bcast:31", amount)?.into(),
        0x150..=0x15F if generation(subtarget)? == 9 => format!("row_newbcast:{amount}"),
        0x150..=0x15F => format!("row_share:{amount}"),
        0x160..=0x16F => format!("row_xmask:{amount}"),
        _ => return None,
    })
}

/// The same bits have other names, and other meanings, from one generation to the next.
fn cache_policy(opcode: &Opcode, bits: i64, subtarget: Subtarget) -> Option<String> {
    if !(0..32).contains(&bits) {
        return None;
    }
    let generation = generation(subtarget)?;
    if generation >= 12 {
        return hint_and_scope(opcode, bits & 7, bits >> 3);
    }
    let is_scalar = opcode.memory.is_some_and(|memory| memory.kind == MemoryKind::Scalar);
    let names = match generation {
        _ if has_scope_bits(subtarget) && !is_scalar => "sc0 nt - - sc1",
        // Without scope bits, it encodes none of its operand.
        _ if opcode.name == "BUFFER_WBL2" => return None,
        ..=9 => "glc slc - - scc",
        _ => "glc slc dlc",
    };
    let words: Option<Vec<&str>> = (0..5).filter(|bit| bits >> bit & 1 == 1).map(|bit| word_at(names, bit)).collect();
    Some(words?.join(" "))
}

fn hint_and_scope(opcode: &Opcode, hint: i64, scope: i64) -> Option<String> {
    const SYSTEM: i64 = 3;
    let mut words = Vec::new();
    if hint != 0 {
        let (kind, names) = match opcode.memory?.access {
            MemoryAccess::Atomic => ("ATOMIC", "- RETURN NT NT_RETURN CASCADE_RT - CASCADE_NT"),
            MemoryAccess::Load if scope == SYSTEM => ("LOAD", "- NT HT BYPASS NT_RT RT_NT NT_HT"),
            MemoryAccess::Load => ("LOAD", "- NT HT LU NT_RT RT_NT NT_HT"),
            MemoryAccess::Store if scope == SYSTEM => ("STORE", "- NT HT BYPASS NT_RT RT_NT NT_HT NT_WB"),
            MemoryAccess::Store => ("STORE", "- NT HT WB NT_RT RT_NT NT_HT NT_WB"),
        };
        words.push(format!("th:TH_{kind}_{}", word_at(names, hint)?));
    }
    words.extend(word_at("- SE DEV SYS", scope).map(|name| format!("scope:SCOPE_{name}")));
    Some(words.join(" "))
}

fn export_target(target: i64) -> Option<String> {
    Some(match target {
        0..=7 => format!("mrt{target}"),
        8 => "mrtz".into(),
        9 => "null".into(),
        12..=16 => format!("pos{}", target - 12),
        20 => "prim".into(),
        32..=63 => format!("param{}", target - 32),
        _ => return None,
    })
}

fn control_word(opcode: &str, word: i64) -> Option<String> {
    match opcode {
        "S_DELAY_ALU" => delay(word),
        "S_WAITCNT_DEPCTR" => dependencies(word),
        _ if opcode.starts_with("S_GETREG") || opcode.starts_with("S_SETREG") => {
            // The other registers have been renumbered between generations.
            let register =
                word_at("- HW_REG_MODE HW_REG_STATUS", word & 63).map_or((word & 63).to_string(), String::from);
            Some(format!("hwreg({register}, {}, {})", word >> 6 & 31, (word >> 11) + 1))
        }
        _ => None,
    }
}

fn delay(word: i64) -> Option<String> {
    const CAUSES: &str = "NO_DEP VALU_DEP_1 VALU_DEP_2 VALU_DEP_3 VALU_DEP_4 TRANS32_DEP_1 TRANS32_DEP_2 TRANS32_DEP_3 \
                          FMA_ACCUM_CYCLE_1 SALU_CYCLE_1 SALU_CYCLE_2 SALU_CYCLE_3";
    const SKIPS: &str = "SAME NEXT SKIP_1 SKIP_2 SKIP_3 SKIP_4";
    let fields = [("instid0", CAUSES, word & 15), ("instskip", SKIPS, word >> 4 & 7), ("instid1", CAUSES, word >> 7)];
    let mut parts = Vec::new();
    for (name, words, value) in fields {
        if value != 0 {
            parts.push(format!("{name}({})", word_at(words, value)?));
        }
    }
    if parts.is_empty() { None } else { Some(parts.join(" | ")) }
}

fn dependencies(word: i64) -> Option<String> {
    // Each with its first bit and its mask. A field of all ones asks for nothing.
    const FIELDS: [(&str, u8, i64); 7] = [
        ("hold_cnt", 7, 1),
        ("sa_sdst", 0, 1),
        ("va_vdst", 12, 15),
        ("va_sdst", 9, 7),
        ("va_ssrc", 8, 1),
        ("va_vcc", 1, 1),
        ("vm_vsrc", 2, 7),
    ];
    let mut parts = Vec::new();
    for (name, shift, mask) in FIELDS {
        if word >> shift & mask != mask {
            parts.push(format!("depctr_{name}({})", word >> shift & mask));
        }
    }
    if parts.is_empty() { None } else { Some(parts.join(" ")) }
}
