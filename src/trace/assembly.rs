//! The assembly that llc writes: where each function stands in it, and which operands an AMDGPU instruction writes.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// The lines of each known function, from its label to its end.
pub fn functions<'a>(text: &'a str, known: &FxHashMap<String, usize>) -> Vec<(usize, Vec<&'a str>)> {
    let (mut found, mut open) = (Vec::<(usize, Vec<&str>)>::new(), false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let label = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once("\":").map(|(name, _)| name),
            None => line.split_once(':').map(|(name, _)| name).filter(|_| !line.starts_with(['\t', ' '])),
        };
        let position = |label: &str| {
            ["", "_", ".L", ".", "l_", "#"].iter().find_map(|prefix| known.get(label.strip_prefix(prefix)?))
        };
        if let Some(&position) =
            label.and_then(|label| position(label).or_else(|| known.get("").filter(|_| label.contains("__unnamed_"))))
        {
            found.push((position, Vec::new()));
            open = true;
        }
        open &= !label.is_some_and(|label| label.contains("Lfunc_end")) && !line.contains("-- End function");
        // AMDGPU puts the kernel descriptor between the code and its end label.
        open &= !(line.trim_start().starts_with(".section") && line.contains(".rodata"));
        if let Some((_, lines)) = found.last_mut().filter(|_| open) {
            lines.push(line.trim_end());
        }
    }
    found
}

/// The block that a label or a `; %bb.3:` comment starts.
pub fn block_number(line: &str) -> Option<u32> {
    let label = line.split_once(':')?.0;
    let number = if label.contains("BB") && !label.contains(' ') {
        label.rsplit_once('_')?.1
    } else {
        label.split_once("%bb.")?.1
    };
    number.parse().ok()
}

pub struct Operand {
    pub range: Range<usize>,
    pub written: bool,
    pub read: bool,
}

/// The operands of an instruction, or of both halves of a `v_dual_…` pair. A label or directive has none.
pub fn operands(line: &str) -> Vec<Operand> {
    let code = line.split(';').next().unwrap_or_default();
    let offset = |part: &str| part.as_ptr() as usize - line.as_ptr() as usize;
    let mut found = Vec::new();
    for instruction in code.split("::").filter(|_| line.starts_with([' ', '\t'])).map(str::trim) {
        let Some((mnemonic, list)) = instruction.split_once([' ', '\t']).filter(|_| !instruction.starts_with('.'))
        else {
            continue;
        };
        let list: Vec<&str> = list.split(',').collect();
        let results = result_count(mnemonic, &list);
        for (position, operand) in list.iter().enumerate() {
            let is_name = |c: char| c.is_ascii_alphanumeric() || "_[]:.".contains(c);
            for name in
                operand.split(|c| !is_name(c)).map(|name| name.trim_start_matches('[')).filter(|name| !name.is_empty())
            {
                let name = if name.contains('[') { name } else { name.trim_end_matches(']') };
                let written = position < results;
                found.push(Operand {
                    range: offset(name)..offset(name) + name.len(),
                    written,
                    read: !written || accumulates(mnemonic),
                });
            }
        }
    }
    found
}

/// Whether the instruction writes exec without naming it.
pub fn writes_exec(line: &str) -> bool {
    line.split_whitespace()
        .next()
        .is_some_and(|mnemonic| ["saveexec", "wrexec", "v_cmpx"].iter().any(|part| mnemonic.contains(part)))
}

fn result_count(mnemonic: &str, operands: &[&str]) -> usize {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    let is_scalar = |at: usize| {
        operands
            .get(at)
            .is_some_and(|operand| ["s", "vcc", "null"].iter().any(|start| operand.trim().starts_with(start)))
    };
    let last = operands.last().copied().unwrap_or_default();
    let returns = ["glc", "sc0", "RETURN"].iter().any(|word| last.contains(word));
    let local_result = has(&["read", "load", "rtn", "permute", "swizzle", "append", "consume", "ordered"]);
    let no_result = has(&[
        "_store",
        "s_cmp",
        "s_bitcmp",
        "branch",
        "s_setpc",
        "s_set_pc",
        "s_setreg",
        "s_set_gpr",
        "s_wait",
        "prefetch",
        "s_sendmsg",
    ]) && !has(&["_rtn"])
        || mnemonic.starts_with("exp")
        || has(&["_atomic"]) && !returns
        || mnemonic.starts_with("ds_") && !local_result
        || mnemonic.starts_with("v_cmpx") && operands.len() == 2;
    // Before gfx9 the plain adds have a carry too, which shows as a fourth operand.
    let plain_add = ["v_add_", "v_sub_", "v_subrev_"].iter().any(|start| mnemonic.starts_with(start))
        && operands.len() == 4
        && is_scalar(1);
    match () {
        () if no_result => 0,
        () if plain_add
            || has(&["_co_", "v_addc", "v_subb", "v_div_scale", "v_mad_u64", "v_mad_i64", "v_swap"])
                && mnemonic.starts_with("v_") =>
        {
            2
        }
        () => 1,
    }
}

fn accumulates(mnemonic: &str) -> bool {
    let stems = [
        "mac_",
        "v_writelane",
        "s_addk",
        "s_mulk",
        "s_cmov",
        "s_bitset",
        "v_swap",
        "buffer_atomic",
        "image_atomic",
        "_d16",
    ];
    stems.iter().any(|stem| mnemonic.contains(stem))
}
