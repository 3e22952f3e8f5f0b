//! The blocks of a machine function, and the cuts that apply to them.

use super::cuts::{Cut, Cuts};
use super::tokens;
use crate::mir::{Instr, Interner, Line};
use crate::target::{Architecture, Op};

/// A line of `body:`, which may be blank.
#[derive(Clone)]
pub struct CodeLine {
    pub indent: usize,
    pub line: Line,
    /// llc prints an empty list as `successors: `.
    pub ends_in_space: bool,
}

impl CodeLine {
    pub fn read(printed: &str, interner: &mut Interner) -> Self {
        Self {
            indent: printed.len() - printed.trim_start().len(),
            line: interner.line(printed.trim()),
            ends_in_space: printed.ends_with(' '),
        }
    }

    pub fn text(&self) -> &str {
        self.line.text()
    }
}

/// No cut depends on the target, so a line is read with LLVM's own opcodes only.
pub fn instr(line: &Line) -> Option<&Instr> {
    line.instr(Architecture::other())
}

/// `None` if the whole line goes.
pub fn cut_line(line: &Line, cuts: &Cuts) -> Option<String> {
    let text = line.text();
    if text.starts_with("bb.") {
        return Some(if cuts.contains(&Cut::BlockNames) { without_block_name(text) } else { text.into() });
    }
    if text.starts_with("successors:") {
        return Some(if cuts.contains(&Cut::BranchWeights) { without_weights(text) } else { text.into() });
    }
    let Some(instr) = instr(line) else { return Some(text.into()) };
    if instr.op == Op::Debug && cuts.contains(&Cut::DebugInfo) {
        return None;
    }

    // From right to left, so that the spans stay true.
    let mut shortened = text.to_owned();
    let memory = instr.memory_span.range();
    if !memory.is_empty() {
        shortened.replace_range(memory.clone(), &cut_memory_operands(&text[memory], cuts));
    }
    for operand in instr.operands.iter().rev() {
        let range = operand.span.range();
        if operand.is_debug_note() && cuts.contains(&Cut::DebugInfo) {
            let start = text[..range.start].trim_end_matches([' ', ',']).len();
            shortened.replace_range(start..range.end, "");
        } else if let Some(register) = operand.reg()
            && register.is_implicit()
            && let Some(whole) = whole_implicit_register(register.name.of(text), cuts)
        {
            shortened.replace_range(register.name.range(), whole);
        }
    }
    Some(if cuts.contains(&Cut::StackNames) { without_stack_names(&shortened) } else { shortened })
}

fn whole_implicit_register<'a>(name: &str, cuts: &'a Cuts) -> Option<&'a str> {
    let (whole, _) = name.rsplit_once('_')?;
    match cuts.get(&Cut::PartOfImplicit(whole.into())) {
        Some(Cut::PartOfImplicit(whole)) => Some(whole),
        _ => None,
    }
}

/// `bb.1.loop (align 16):` or `bb.1 (%ir-block.4, align 16):`
fn without_block_name(header: &str) -> String {
    let number: String = header["bb.".len()..].chars().take_while(char::is_ascii_digit).collect();
    let mut details = Vec::new();
    if let Some(last) = tokens::split(header.trim_end_matches(':'), ' ').last()
        && let Some(list) = last.strip_prefix('(').and_then(|list| list.strip_suffix(')'))
    {
        details = tokens::split(list, ',');
        details.retain(|detail| !detail.starts_with("%ir-block.") && !detail.starts_with("<ir-block"));
    }
    if details.is_empty() { format!("bb.{number}:") } else { format!("bb.{number} ({}):", details.join(", ")) }
}

fn without_weights(successors: &str) -> String {
    let blocks: Vec<&str> = successors.split(", ").map(|entry| entry.split('(').next().unwrap_or(entry)).collect();
    blocks.join(", ")
}

fn without_stack_names(text: &str) -> String {
    let mut pieces = text.split("%stack.");
    let mut shortened = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        let name_length = if rest.starts_with('.') { rest.find([' ', ',', ')', ';']).unwrap_or(rest.len()) } else { 0 };
        shortened += &format!("%stack.{number}{}", &rest[name_length..]);
    }
    shortened
}

/// The text between the outer brackets of each operand in `:: (…), (…)`.
pub fn memory_operands(memory: &str) -> Option<Vec<&str>> {
    let mut operands = Vec::new();
    for operand in tokens::split(memory.trim_start_matches(':'), ',') {
        operands.push(operand.strip_prefix('(')?.strip_suffix(')')?);
    }
    Some(operands)
}

fn cut_memory_operands(memory: &str, cuts: &Cuts) -> String {
    let memory = tokens::without_attachments(memory, cuts);
    if cuts.contains(&Cut::Pointers)
        && let Some(operands) = memory_operands(&memory)
    {
        let operands: Vec<String> = operands.into_iter().map(without_pointer).collect();
        return format!(":: ({})", operands.join("), ("));
    }
    memory
}

/// `load (s32) from %ir.p + 4, basealign 16, addrspace 1`. Places that MIR holds itself stay, such as `%stack.0`.
fn without_pointer(operand: &str) -> String {
    const OUTSIDE_MIR: [&str; 7] = ["%ir.", "@", "`", "<", "unknown-address", "call-entry", "custom"];
    let fields = tokens::split(operand, ',');
    let Some((access, details)) = fields.split_first() else { return operand.into() };
    let words = tokens::split(access, ' ');
    let is_preposition = |word: &&str| matches!(*word, "from" | "into" | "on");
    let Some(preposition) = words.iter().position(is_preposition) else { return operand.into() };
    let place = words.get(preposition + 1).copied().unwrap_or_default();
    if !OUTSIDE_MIR.iter().any(|start| place.starts_with(start)) {
        return operand.into();
    }
    let mut shortened = words[..preposition].join(" ");
    for detail in details {
        // Without the offset, the base is the address itself.
        if !detail.starts_with("basealign ") {
            shortened += &format!(", {detail}");
        }
    }
    shortened
}

/// A line less what the cuts change in it by the way, such as the numbers of metadata nodes.
pub fn comparable(text: &str, cuts: &Cuts) -> String {
    let masked = tokens::rename(text, |name| {
        if name.starts_with("%ir.") {
            Some("%ir.value".into())
        } else if name.strip_prefix('!').is_some_and(tokens::is_number) {
            Some("!node".into())
        } else {
            None
        }
    });
    if !cuts.contains(&Cut::Pointers) {
        return masked;
    }
    // The alignment of a piece of an access follows from that of its base, which has gone with the pointer.
    let Some((operands, memory)) = masked.split_once(" :: ") else { return masked };
    let memory = memory.trim_end_matches([' ', '{']);
    let mut accesses = Vec::new();
    for access in memory_operands(memory).unwrap_or_else(|| vec![memory]) {
        let mut fields = tokens::split(access, ',');
        fields.retain(|field| !field.starts_with("align ") && !field.starts_with("basealign "));
        accesses.push(fields.join(", "));
    }
    // A bundle lists the accesses of its instructions, and those that look alike only once.
    accesses.sort();
    accesses.dedup();
    format!("{operands} :: ({})", accesses.join("), ("))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str, cut: Cut) -> Option<String> {
        cut_line(&Interner::default().line(text), &Cuts::from([cut]))
    }

    #[test]
    fn each_cut_takes_only_its_own_part() {
        let cases = [
            (Cut::DebugInfo, "A debug-instr-number 1, debug-location !4 :: (load (s8))", "A :: (load (s8))"),
            (Cut::DebugInfo, "BUNDLE %1, debug-location !DILocation(line: 0, scope: !2) {", "BUNDLE %1 {"),
            (Cut::BlockNames, "bb.1.for.body (landing-pad):", "bb.1 (landing-pad):"),
            (Cut::BlockNames, "bb.2 (%ir-block.\"a, b\", align 16):", "bb.2 (align 16):"),
            (Cut::BranchWeights, "successors: %bb.1(0x7c000000), %bb.2(0x04000000)", "successors: %bb.1, %bb.2"),
            (
                Cut::StackNames,
                "A %stack.0.a.b :: (load (s8) from %stack.1.c)",
                "A %stack.0 :: (load (s8) from %stack.1)",
            ),
            (
                Cut::Pointers,
                "A :: (load (s32) from %ir.p + 4, basealign 8, addrspace 1), (store (s8) into %stack.0 + 1)",
                "A :: (load (s32), addrspace 1), (store (s8) into %stack.0 + 1)",
            ),
            (Cut::PartOfImplicit("$c".into()), "A $c_lo, implicit killed $c_lo", "A $c_lo, implicit killed $c"),
        ];
        for (part, before, after) in cases {
            assert_eq!(cut(before, part).as_deref(), Some(after));
        }
        assert_eq!(cut("DBG_VALUE %1, $noreg, !3, !DIExpression(), debug-location !4", Cut::DebugInfo), None);
    }
}
