//! Makes a stub of an IR function: one block that computes only the addresses which the MIR names.
//!
//! ```text
//! define void @f(ptr noalias %a, i64 %i) {
//!   %p = getelementptr float, ptr %a, i64 %i
//!   ret void
//! }
//! ```
//!
//! Alias analysis asks which object an address lies in, and at which constant offset. So allocations, casts and offsets
//! stay, and whatever else they read becomes a parameter, as `%i` has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code;
use super::cuts::{Cut, Cuts};
use super::function::MachineFunction;
use super::signature::Signature;
use super::tokens;

const ADDRESS_INSTRUCTIONS: [&str; 4] = ["alloca", "getelementptr", "bitcast", "addrspacecast"];
const CHOICES: [&str; 2] = ["phi", "select"];
/// The address at the end of a longer chain becomes a parameter.
const LONGEST_CHAIN: usize = 64;

/// The lines of the stub. `body` is without the function's first and last line.
pub fn stub(mut signature: Signature, body: &[String], function: &MachineFunction, cuts: &Cuts) -> Vec<String> {
    let mut builder = StubBuilder {
        has_typed_pointers: signature.parameters.iter().chain(body).any(|text| text.contains("* %")),
        parameters: signature.parameters.iter().filter_map(|parameter| parameter_name(parameter)).collect(),
        instructions: body.iter().filter_map(|line| line.trim().split_once(" = ")).collect(),
        ..StubBuilder::default()
    };
    for (value, address_space) in named_values(function) {
        builder.need(&value, &builder.pointer_type(address_space), 0);
    }
    let StubBuilder { needed, new_parameters, lines, .. } = builder;

    if cuts.contains(&Cut::Signature) {
        signature.result = "void".into();
        signature.parameters.retain(|parameter| parameter_name(parameter).is_some_and(|name| needed.contains(name)));
    }
    if cuts.contains(&Cut::ParameterAttributes) {
        signature.parameters = signature.parameters.iter().map(|parameter| without_attributes(parameter)).collect();
    }
    let end_of_fixed = signature.parameters.iter().take_while(|parameter| *parameter != "...").count();
    signature.parameters.splice(end_of_fixed..end_of_fixed, new_parameters);

    let mut stub = vec![signature.as_definition()];
    stub.extend(lines.iter().map(|line| format!("  {line}")));
    stub.push(if signature.result == "void" { "  ret void" } else { "  unreachable" }.into());
    stub.push("}".into());
    stub.iter().map(|line| tokens::rename(line, |name| name_for_number(name, "%"))).collect()
}

/// Makes `%v7` of `%7`, and `%ir.v7` of `%ir.7`. Before LLVM 19, the numbers of unnamed values may have no gaps.
pub fn name_for_number(name: &str, sigil: &str) -> Option<String> {
    let number = name.strip_prefix(sigil)?;
    if tokens::is_number(number) { Some(format!("{sigil}v{number}")) } else { None }
}

fn parameter_name(parameter: &str) -> Option<&str> {
    tokens::split(parameter, ' ').pop().filter(|last| last.starts_with('%'))
}

/// Makes `ptr addrspace(1) noalias %a` of `ptr addrspace(1) noalias readonly align 4 %a`.
fn without_attributes(parameter: &str) -> String {
    let mut kept = Vec::new();
    for (position, word) in tokens::split(parameter, ' ').into_iter().enumerate() {
        let is_of_type = position == 0 || word.starts_with("addrspace(") || word.starts_with('(');
        if is_of_type || word == "noalias" || word.starts_with('%') {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// The IR values that the MIR names, each with its address space.
fn named_values(function: &MachineFunction) -> Vec<(String, u32)> {
    let mut values = Vec::new();
    // `- { id: 0, name: buffer, size: 64 }` stands for an `alloca`.
    for line in function.field("stack").into_iter().flat_map(|table| &table.lines) {
        if let Some((_, rest)) = line.split_once(" name: ")
            && let Some(name) = tokens::split(rest, ',').first()
        {
            values.push((format!("%{}", name.trim_matches('\'')), 0));
        }
    }
    for line in &function.code {
        let Some((_, memory)) = line.text().split_once(" :: ") else { continue };
        for operand in code::memory_operands(memory.trim_end_matches([' ', '{'])).unwrap_or_default() {
            let details = tokens::split(operand, ',');
            let address_space = details.iter().find_map(|detail| detail.strip_prefix("addrspace ")?.parse().ok());
            for (_, name) in tokens::names(operand) {
                if let Some(value) = name.strip_prefix("%ir.") {
                    values.push((format!("%{value}"), address_space.unwrap_or(0)));
                }
            }
        }
    }
    values
}

#[derive(Default)]
struct StubBuilder<'a> {
    has_typed_pointers: bool,
    parameters: FxHashSet<&'a str>,
    /// Maps `%p` to `getelementptr …`.
    instructions: FxHashMap<&'a str, &'a str>,
    needed: FxHashSet<String>,
    new_parameters: Vec<String>,
    lines: Vec<String>,
}

impl<'a> StubBuilder<'a> {
    fn pointer_type(&self, address_space: u32) -> String {
        let space = if address_space == 0 { String::new() } else { format!(" addrspace({address_space})") };
        if self.has_typed_pointers { format!("i8{space}*") } else { format!("ptr{space}") }
    }

    fn is_local(&self, name: &str) -> bool {
        self.parameters.contains(name) || self.instructions.contains_key(name)
    }

    /// Defines `value`, after all that it is computed from.
    fn need(&mut self, value: &str, value_type: &str, depth: usize) {
        if !self.needed.insert(value.into()) || self.parameters.contains(value) {
            return;
        }
        let instruction = self.instructions.get(value).copied().unwrap_or_default();
        if ADDRESS_INSTRUCTIONS.contains(&opcode(instruction)) && depth < LONGEST_CHAIN {
            for (operand, operand_type) in self.typed_operands(instruction) {
                self.need(operand, &operand_type, depth + 1);
            }
            self.lines.push(format!("{value} = {instruction}"));
        } else if value_type.starts_with("ptr")
            && CHOICES.contains(&opcode(instruction))
            && let Some(object) = self.only_object(value)
        {
            // A pointer that a loop moves along lies somewhere in the object that it starts from.
            if self.is_local(object) {
                self.need(object, value_type, depth + 1);
            }
            let offset = format!("%offset.{}", self.new_parameters.len());
            self.lines.push(format!("{value} = getelementptr i8, {value_type} {object}, i64 {offset}"));
            self.new_parameters.push(format!("i64 {offset}"));
        } else {
            self.new_parameters.push(format!("{value_type} {value}"));
        }
    }

    /// The `%a` and `ptr` of `bitcast ptr %a to ptr`, and so for each operand.
    fn typed_operands(&self, instruction: &'a str) -> Vec<(&'a str, String)> {
        let mut operands = Vec::new();
        for piece in tokens::split(&instruction[opcode(instruction).len()..], ',') {
            let words = tokens::split(piece, ' ');
            if let Some(position) = (1..words.len()).find(|&position| self.is_local(words[position])) {
                operands.push((words[position], words[..position].join(" ")));
            }
        }
        operands
    }

    /// The value that all the choices of a `phi` or `select` lead back to, if there is just one.
    fn only_object(&self, value: &str) -> Option<&'a str> {
        let mut objects = Vec::new();
        let mut seen = FxHashSet::default();
        let mut waiting = vec![*self.instructions.get_key_value(value)?.0];
        while let Some(pointer) = waiting.pop() {
            if !seen.insert(pointer) {
                continue;
            }
            let instruction = self.instructions.get(pointer).copied().unwrap_or_default();
            let pieces = tokens::split(instruction, ',');
            let last_word = |position: usize| tokens::split(pieces.get(position)?, ' ').pop();
            match opcode(instruction) {
                // getelementptr i8, ptr %base, i64 4
                "getelementptr" => waiting.push(last_word(1)?),
                // select i1 %c, ptr %a, ptr %b
                "select" => waiting.extend([last_word(1)?, last_word(2)?]),
                // phi ptr [ %a, %entry ], [ %next, %loop ]
                "phi" => {
                    for incoming in (0..pieces.len()).filter_map(|position| last_word(position)?.strip_prefix('[')) {
                        waiting.push(tokens::split(incoming, ',').first()?);
                    }
                }
                _ => objects.push(pointer),
            }
        }
        match objects[..] {
            [object] => Some(object),
            _ => None,
        }
    }
}

fn opcode(instruction: &str) -> &str {
    instruction.split(' ').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_keeps_the_object_of_each_address() {
        let signature = Signature::read("define i32 @f(i32 %n, ptr noalias %0) {").unwrap();
        let body = [
            "%p = phi ptr [ %0, %entry ], [ %next, %loop ]",
            "%7 = load i64, ptr %p",
            "%next = getelementptr i8, ptr %p, i64 %7",
        ];
        let function = MachineFunction::read("f", &["body: |", "  A :: (load (s8) from %ir.next)"]);
        let expected = [
            "define void @f(ptr noalias %v0, i64 %offset.0, i64 %v7) {",
            "  %p = getelementptr i8, ptr %v0, i64 %offset.0",
            "  %next = getelementptr i8, ptr %p, i64 %v7",
            "  ret void",
            "}",
        ];
        assert_eq!(stub(signature, &body.map(String::from), &function, &Cuts::from([Cut::Signature])), expected);
    }
}
