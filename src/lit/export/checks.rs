//! CHECK lines in the form that LLVM's own MIR tests have.
//!
//! ```text
//! CHECK-LABEL: name: f
//! CHECK: bb.0:
//! CHECK-NEXT:   liveins: $edi
//! CHECK-NEXT: {{  $}}
//! CHECK-NEXT:   [[COPY:%[0-9]+]]:gr32 = COPY $edi
//! CHECK-NEXT:   $eax = COPY [[COPY]]
//! ```
//!
//! Such lines are lax: each matches any part of a line, two captures may hold the same register, and the function may
//! go on after the last. Where the function would pass them as it stood before the pass, they are tightened.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{self, CodeLine};
use super::function::{Field, MachineFunction};
use super::tokens;
use crate::mir::Line;
use crate::target::capture_name;

/// FileCheck can refer back to only this many groups of the same line.
const MOST_BACK_REFERENCES: usize = 9;
const ANY_REGISTER: &str = "%[0-9]+";

/// What the checks need in order to refuse the function as it stood before the pass.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Tightening {
    None,
    /// The pass took something off an end of this line.
    WholeLine(usize),
    /// The pass took lines off the end.
    EndOfFunction,
    /// The pass only gave registers other numbers.
    RegisterNumbers,
}

pub struct Checks<'a> {
    pub prefix: &'a str,
    pub before: Option<&'a MachineFunction>,
    pub after: &'a MachineFunction,
    /// Those to check besides the code.
    pub fields: &'a [&'a Field],
    /// The name of another function could start with this one's.
    pub has_other_functions: bool,
}

impl Checks<'_> {
    pub fn lines(&self) -> Vec<String> {
        let prefix = self.prefix;
        let name = self.after.field("name").map_or("", |field| field.lines[0].trim_start_matches("name:").trim());
        let mut label = literal(name, self.has_other_functions);
        if self.has_other_functions {
            label += "{{$}}";
        }
        let mut lines = vec![format!("{prefix}-LABEL: name: {label}")];
        for field in self.fields {
            self.check_field(field, &mut lines);
        }

        let code = self.after.trimmed_code();
        let tightening = self.before.map_or(Tightening::None, |before| tightening(before.trimmed_code(), code));
        let mut captures = Captures::default();
        if tightening != Tightening::RegisterNumbers {
            captures.name_registers(code);
        }
        for (index, line) in code.iter().enumerate() {
            if line.text().is_empty() {
                lines.push(self.check_blank(line));
                continue;
            }
            let is_whole = tightening == Tightening::WholeLine(index);
            let pattern = captures.pattern(line, is_whole, tightening == Tightening::RegisterNumbers);
            let directive = if index == 0 { "" } else { "-NEXT" };
            lines.push(format!("{prefix}{directive}: {}{pattern}", " ".repeat(line.indent.saturating_sub(2))));
        }
        if tightening == Tightening::EndOfFunction {
            lines.extend(self.after.code[code.len()..].iter().map(|line| self.check_blank(line)));
            lines.push(format!("{prefix}-NEXT: {{{{^}}}}..."));
        }
        lines
    }

    fn check_blank(&self, line: &CodeLine) -> String {
        if line.ends_in_space {
            format!("{}-NEXT: {{{{  $}}}}", self.prefix)
        } else {
            format!("{}-EMPTY:", self.prefix)
        }
    }

    fn check_field(&self, field: &Field, lines: &mut Vec<String>) {
        for (index, line) in field.lines.iter().enumerate() {
            let directive = if index == 0 { "" } else { "-NEXT" };
            let words: Vec<&str> = line.split_whitespace().collect();
            lines.push(format!("{}{directive}: {}{{{{ *$}}}}", self.prefix, literal(&words.join(" "), true)));
        }
        // A list that the pass has shortened ends here.
        if let Some(before) = self.before
            && let Some(old) = before.field(&field.path)
            && old.lines.starts_with(&field.lines)
        {
            lines.push(format!("{}-NOT: {{{{^ +- }}}}", self.prefix));
            let mut later = self.after.fields.iter().skip_while(|other| other.path != field.path).skip(1);
            let next_key = later.next().map_or("body", |next| next.lines[0].split(':').next().unwrap_or_default());
            lines.push(format!("{}: {{{{^}}}}{{{{ *}}}}{}", self.prefix, next_key.trim()));
        }
    }
}

/// Matches `before` against the lax checks for `after`, as FileCheck would, and tells what would make it fail them.
fn tightening(before: &[CodeLine], after: &[CodeLine]) -> Tightening {
    if after.len() > before.len() {
        return Tightening::None;
    }
    let mut needed = Tightening::None;
    // What each capture would hold, if FileCheck were given `before`.
    let mut captured: FxHashMap<&str, &str> = FxHashMap::default();
    for (index, (old, new)) in before.iter().zip(after).enumerate() {
        let old = old.text();
        let new = new.text();
        let old_registers = tokens::numbered_registers(old);
        let new_registers = tokens::numbered_registers(new);
        let old_shape = with_registers(old, |_| "%");
        let new_shape = with_registers(new, |_| "%");
        if !old_shape.contains(&new_shape) || (new.is_empty() && !old.is_empty()) {
            return Tightening::None;
        }
        let mut is_only_a_part = old_shape != new_shape;
        if old_registers.len() == new_registers.len() {
            for ((_, old_register), (_, new_register)) in old_registers.into_iter().zip(new_registers) {
                captured.entry(new_register).or_insert(old_register);
            }
            let expected = with_registers(new, |register| captured[register]);
            if !old.contains(&expected) {
                return Tightening::None;
            }
            is_only_a_part = old != expected;
        }
        if is_only_a_part && needed == Tightening::None {
            needed = Tightening::WholeLine(index);
        }
    }
    if needed != Tightening::None {
        needed
    } else if after.len() < before.len() {
        Tightening::EndOfFunction
    } else if captured.iter().any(|(new, old)| new != old) {
        Tightening::RegisterNumbers
    } else {
        Tightening::None
    }
}

fn with_registers<'a>(line: &str, replacement: impl Fn(&str) -> &'a str) -> String {
    let mut replaced = line.to_owned();
    for (range, register) in tokens::numbered_registers(line).into_iter().rev() {
        replaced.replace_range(range, replacement(register));
    }
    replaced
}

#[derive(Default)]
struct Captures {
    /// Maps `%5` to `COPY1`.
    names: FxHashMap<String, String>,
    taken_names: FxHashSet<String>,
    /// How many names each opcode has given.
    counts: FxHashMap<String, usize>,
    /// The registers that an earlier pattern has captured.
    captured: FxHashSet<String>,
}

impl Captures {
    /// After the first instruction that writes it, so a PHI may name a register before that.
    fn name_registers(&mut self, code: &[CodeLine]) {
        for line in code {
            let Some(instr) = code::instr(&line.line) else { continue };
            for def in instr.explicit_defs() {
                for (_, register) in tokens::numbered_registers(def.name.of(line.text())) {
                    self.name(register, &opcode_stem(&line.line));
                }
            }
        }
        for line in code {
            for (_, register) in tokens::numbered_registers(line.text()) {
                self.name(register, "REG");
            }
        }
    }

    fn name(&mut self, register: &str, stem: &str) {
        while !self.names.contains_key(register) {
            let count = self.counts.entry(stem.into()).or_default();
            let name = if *count == 0 { stem.to_owned() } else { format!("{stem}{count}") };
            *count += 1;
            if self.taken_names.insert(name.clone()) {
                self.names.insert(register.into(), name);
            }
        }
    }

    fn pattern(&mut self, line: &CodeLine, is_whole: bool, has_plain_registers: bool) -> String {
        let text = line.text();
        let mut variable_parts = addresses(text);
        variable_parts
            .extend(tokens::numbered_registers(text).into_iter().filter(|(_, name)| self.names.contains_key(*name)));
        variable_parts.sort_by_key(|(range, _)| range.start);

        let mut pattern = String::from(if is_whole { "{{^ +}}" } else { "" });
        let mut groups = usize::from(is_whole);
        let mut out_of_reach = Vec::new();
        let mut copied = 0;
        for (range, part) in variable_parts {
            let between = literal(&text[copied..range.start], true);
            groups += between.matches("{{").count();
            pattern += &between;
            copied = range.end;
            let Some(name) = self.names.get(part) else {
                groups += 1;
                pattern += "{{[0-9a-f]+}}";
                continue;
            };
            if self.captured.insert(part.into()) {
                groups += 1;
                if groups > MOST_BACK_REFERENCES {
                    out_of_reach.push(part);
                }
                pattern += &format!("[[{name}:{ANY_REGISTER}]]");
            } else if out_of_reach.contains(&part) {
                pattern += &format!("{{{{{ANY_REGISTER}}}}}");
            } else {
                pattern += &format!("[[{name}]]");
            }
        }
        // A space that is left over would pass for the blank line after it, and `%1` for the start of `%12`.
        let ends_in_register = has_plain_registers && text.ends_with(|last: char| last.is_ascii_digit());
        let needs_end = is_whole || line.ends_in_space || ends_in_register;
        pattern + &literal(&text[copied..], needs_end) + if needs_end { "{{ *$}}" } else { "" }
    }
}

/// `S_MOV_B32_` for `S_MOV_B32`, so that a count can follow.
fn opcode_stem(line: &Line) -> String {
    let stem = code::instr(line).map_or("", |instr| capture_name(instr.opcode.name));
    if stem.ends_with(|last: char| last.is_ascii_digit()) { format!("{stem}_") } else { stem.into() }
}

/// The digits of each `<0x55d0c8a0>`, which is how llc prints metadata that has no number.
fn addresses(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    for (at, opening) in text.match_indices("<0x") {
        let start = at + opening.len();
        let end = start + text[start..].bytes().take_while(u8::is_ascii_hexdigit).count();
        if end > start && text[end..].starts_with('>') {
            found.push((start..end, &text[start..end]));
        }
    }
    found
}

/// Escapes each bracket that would start a pattern together with the next. `is_followed` says that one comes next.
pub fn literal(text: &str, is_followed: bool) -> String {
    let mut escaped = String::new();
    let mut symbols = text.chars().peekable();
    while let Some(symbol) = symbols.next() {
        let is_doubled = symbols.peek().map_or(is_followed, |&next| next == symbol || next == '[' || next == '{');
        if matches!(symbol, '[' | '{') && is_doubled {
            escaped += &format!("{{{{\\{symbol}}}}}");
        } else {
            escaped.push(symbol);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::real_llc;
    use crate::llc::{Cancel, Verdict, file_check};

    fn printed(code: &str) -> String {
        let body: String = code.split('|').map(|line| format!("    {line}\n")).collect();
        format!("name: f\nbody: |\n  bb.0:\n{body}...\n")
    }

    /// Returns the checks, once FileCheck has passed `after` and refused `before`.
    #[track_caller]
    fn tell_apart(before: &str, after: &str) -> String {
        let texts = [printed(before), printed(after)];
        let [before, after] =
            texts.each_ref().map(|text| MachineFunction::read("f", &text.lines().collect::<Vec<_>>()));
        let checks =
            Checks { prefix: "CHECK", before: Some(&before), after: &after, fields: &[], has_other_functions: false };
        let checks = checks.lines().join("\n");

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("checks");
        std::fs::write(&file, &checks).unwrap();
        let program = real_llc().file_check().expect("FileCheck is not installed");
        let verdicts = texts.map(|text| file_check(&program, &[], &file, text.as_bytes(), &Cancel::default()).unwrap());
        assert_ne!(verdicts[0], Verdict::Passed, "{checks}");
        assert_eq!(verdicts[1], Verdict::Passed, "{checks}");
        checks
    }

    #[test]
    fn registers_are_named_after_what_writes_them() {
        let checks = tell_apart("A", "%4 = PHI %9, %bb.0||%9 = MOV32 %4.sub0|%2 = MOV32 undef %7|%x = G_ADD %2");
        let expected = "CHECK-LABEL: name: f\nCHECK: bb.0:\n\
                        CHECK-NEXT:   [[PHI:%[0-9]+]] = PHI [[MOV32_:%[0-9]+]], %bb.0\n\
                        CHECK-NEXT: {{  $}}\n\
                        CHECK-NEXT:   [[MOV32_]] = MOV32 [[PHI]].sub0\n\
                        CHECK-NEXT:   [[MOV32_1:%[0-9]+]] = MOV32 undef [[REG:%[0-9]+]]\n\
                        CHECK-NEXT:   %x = G_ADD [[MOV32_1]]";
        assert_eq!(checks, expected);
    }

    #[test]
    fn a_change_that_lax_checks_would_miss_is_held() {
        tell_apart("A 1, implicit $x|B", "A 1|B");
        tell_apart("dead %0 = A|B", "%0 = A|B");
        tell_apart("A|B", "A");
        tell_apart("%1 = A|%12 = A|B %12", "%1 = A|%12 = A|B %1");
        tell_apart("%0 = A|B %0|%0 = A|B %0", "%0 = A|B %0|%1 = A|B %1");
    }

    #[test]
    fn text_that_looks_like_a_pattern_is_matched_as_it_is() {
        tell_apart("A", "B &\"{{a}} [[b]] {[[\", [%1], <0x55d0> {|successors: ||}");
        let results: Vec<String> = (0..12).map(|number| format!("%{number}")).collect();
        tell_apart("A", &format!("{} = B %0, %11", results.join(", ")));
    }
}
