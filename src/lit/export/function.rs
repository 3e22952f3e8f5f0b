//! One YAML document of a `.mir` file as llc prints it: the fields of a machine function, and its code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{self, CodeLine};
use super::cuts::{Cut, Cuts, REGISTER_TABLE_PARTS};
use super::tokens;
use crate::mir::Interner;

/// These say where in the pipeline the function stands. Only an llc with assertions insists on them.
const STATE_FIELDS: [&str; 5] = ["name", "tracksRegLiveness", "legalized", "regBankSelected", "selected"];
/// Each entry of these is a field of its own.
const GROUPS: [&str; 2] = ["frameInfo", "machineFunctionInfo"];
const DEBUG_FIELDS: [&str; 4] = ["debugInstrRef", "debugValueSubstitutions", "callSites", "entry_values"];
/// Each table with the start of the operands that name its entries.
const TABLES: [(&str, &str); 4] =
    [("stack", "%stack."), ("fixedStack", "%fixed-stack."), ("constants", "%const."), ("jumpTable", "%jump-table.")];

#[derive(Clone, PartialEq)]
pub struct Field {
    /// `frameInfo.hasCalls`, or `stack`.
    pub path: String,
    /// As they were printed, from the key on.
    pub lines: Vec<String>,
}

impl Field {
    /// The entries of a list such as `stack:`, each on one line and without its braces.
    fn entries(&self) -> Vec<String> {
        let mut entries: Vec<String> = Vec::new();
        for line in &self.lines[1..] {
            let line = line.trim();
            if let Some(start) = line.strip_prefix("- {") {
                entries.push(start.into());
            } else if let Some(entry) = entries.last_mut() {
                *entry += &format!(" {line}");
            }
        }
        entries.iter().map(|entry| entry.trim_end_matches('}').trim().to_owned()).collect()
    }

    /// `None` if there are none.
    fn with_entries(&self, entries: &[String]) -> Option<Self> {
        if entries.is_empty() {
            return None;
        }
        let mut lines = vec![self.lines[0].clone()];
        lines.extend(entries.iter().map(|entry| format!("  - {{ {entry} }}")));
        Some(Self { path: self.path.clone(), lines })
    }
}

#[derive(Clone)]
pub struct MachineFunction {
    pub name: String,
    pub fields: Vec<Field>,
    pub code: Vec<CodeLine>,
}

impl MachineFunction {
    /// `lines` are those after `---`.
    pub fn read(name: &str, lines: &[&str]) -> Self {
        let mut interner = Interner::default();
        let mut function = Self { name: name.into(), fields: Vec::new(), code: Vec::new() };
        let mut section = "";
        for &line in lines.iter().take_while(|line| !line.starts_with("...")) {
            let indent = line.len() - line.trim_start().len();
            let key = line.split(':').next().unwrap_or(line).trim();
            if indent == 0 && !line.is_empty() {
                section = key;
                if key != "body" && !GROUPS.contains(&key) {
                    function.fields.push(Field { path: key.into(), lines: vec![line.into()] });
                }
            } else if section == "body" {
                function.code.push(CodeLine::read(line, &mut interner));
            } else if indent == 2 && GROUPS.contains(&section) {
                function.fields.push(Field { path: format!("{section}.{key}"), lines: vec![line.into()] });
            } else if let Some(field) = function.fields.last_mut() {
                field.lines.push(line.into());
            }
        }
        function
    }

    pub fn field(&self, path: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.path == path)
    }

    /// Its code without the blank lines at the end.
    pub fn trimmed_code(&self) -> &[CodeLine] {
        let length = self.code.iter().rposition(|line| !line.text().is_empty()).map_or(0, |last| last + 1);
        &self.code[..length]
    }

    /// Every line but those of `registers:`.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().filter(|field| field.path != "registers");
        fields.flat_map(|field| &field.lines).map(String::as_str).chain(self.code.iter().map(CodeLine::text))
    }

    /// One for each field that llc might do without.
    pub fn field_cuts(&self) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for field in &self.fields {
            let path = field.path.as_str();
            let is_state = STATE_FIELDS.contains(&path) && !field.lines[0].ends_with(" false");
            let names_entry = |operand| self.code.iter().any(|line| line.text().contains(operand));
            let is_table_in_use = TABLES.iter().any(|&(table, operand)| table == path && names_entry(operand));
            if path == "name" || path == "registers" || is_state || is_table_in_use {
                continue;
            }
            cuts.push(Cut::Field(path.into()));
        }
        cuts
    }

    pub fn cut(&self, cuts: &Cuts) -> Self {
        let mut shortened = Self { name: self.name.clone(), fields: Vec::new(), code: self.cut_code(cuts) };
        for field in &self.fields {
            let is_debug_info = DEBUG_FIELDS.contains(&field.path.as_str()) && cuts.contains(&Cut::DebugInfo);
            if is_debug_info || cuts.contains(&Cut::Field(field.path.clone())) {
                continue;
            }
            if field.path == "stack" || field.path == "fixedStack" {
                shortened.fields.extend(cut_stack_objects(field, cuts));
            } else {
                shortened.fields.push(field.clone());
            }
        }
        shortened.cut_register_table(cuts);
        if cuts.contains(&Cut::Numbering) {
            shortened.renumber();
        }
        shortened
    }

    pub fn cut_code(&self, cuts: &Cuts) -> Vec<CodeLine> {
        let mut interner = Interner::default();
        let mut shortened = Vec::new();
        for line in self.trimmed_code() {
            match code::cut_line(&line.line, cuts) {
                Some(text) if text == line.text() => shortened.push(line.clone()),
                Some(text) => shortened.push(CodeLine { line: interner.line(&text), ..line.clone() }),
                None => {}
            }
        }
        shortened
    }

    fn cut_register_table(&mut self, cuts: &Cuts) {
        let Some(position) = self.fields.iter().position(|field| field.path == "registers") else { return };
        let table = self.fields.remove(position);
        let mut entries = table.entries();
        if cuts.contains(&Cut::UnusedRegisters) {
            // An entry may name another register as its `preferred-register`.
            let lines = self.lines().chain(entries.iter().map(String::as_str));
            let used: FxHashSet<String> =
                lines.flat_map(tokens::numbered_registers).map(|(_, register)| register.to_owned()).collect();
            entries.retain(|entry| used.contains(&register_of(entry)));
        }
        let mut kept = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            if !cuts.contains(&Cut::Registers(index * REGISTER_TABLE_PARTS / entries.len())) {
                kept.push(entry.clone());
            }
        }
        if let Some(table) = table.with_entries(&kept) {
            self.fields.insert(position, table);
        }
    }

    /// Numbers the virtual registers in the order in which llc meets them, as it does itself on reading.
    fn renumber(&mut self) {
        let mut numbers = RegisterNumbers::default();
        for field in &mut self.fields {
            if field.path != "registers" {
                field.lines = field.lines.iter().map(|line| numbers.in_line(line)).collect();
                continue;
            }
            let mut entries = Vec::new();
            for entry in field.entries() {
                let number = numbers.of(&register_of(&entry));
                let rest = entry.split_once(',').map_or("", |(_, rest)| rest);
                entries.push(format!("id: {number},{}", numbers.in_line(rest)));
            }
            if let Some(table) = field.with_entries(&entries) {
                *field = table;
            }
        }
        let mut interner = Interner::default();
        for line in &mut self.code {
            line.line = interner.line(&numbers.in_line(line.text()));
        }
    }

    /// `checks` are comments for the top of the body.
    pub fn print(&self, checks: &[String]) -> String {
        let mut text = String::from("---\n");
        let mut open_group = "";
        for field in &self.fields {
            let group = field.path.split_once('.').map_or("", |(group, _)| group);
            if group != open_group && !group.is_empty() {
                text += &format!("{group}:\n");
            }
            open_group = group;
            for line in &field.lines {
                text += &format!("{}\n", line.trim_end());
            }
        }
        text += "body:             |\n";
        for check in checks {
            text += &format!("  ; {check}\n");
        }
        for line in self.trimmed_code() {
            if !line.text().is_empty() {
                text += &" ".repeat(line.indent);
            }
            text += &format!("{}\n", line.text());
        }
        text + "...\n"
    }
}

/// The `%3` of `id: 3, class: gr32`.
fn register_of(entry: &str) -> String {
    format!("%{}", entry.trim_start_matches("id: ").split(',').next().unwrap_or_default())
}

fn cut_stack_objects(table: &Field, cuts: &Cuts) -> Option<Field> {
    let mut entries = Vec::new();
    for entry in table.entries() {
        let mut details = tokens::split(&entry, ',');
        if cuts.contains(&Cut::StackNames) {
            details.retain(|detail| !detail.starts_with("name:"));
        }
        if cuts.contains(&Cut::DebugInfo) {
            details.retain(|detail| !detail.starts_with("debug-info-"));
        }
        entries.push(details.join(", "));
    }
    table.with_entries(&entries)
}

#[derive(Default)]
struct RegisterNumbers(FxHashMap<String, usize>);

impl RegisterNumbers {
    fn of(&mut self, register: &str) -> usize {
        let next = self.0.len();
        *self.0.entry(register.into()).or_insert(next)
    }

    fn in_line(&mut self, line: &str) -> String {
        let mut renumbered = String::new();
        let mut copied = 0;
        for (range, register) in tokens::numbered_registers(line) {
            renumbered += &format!("{}%{}", &line[copied..range.start], self.of(register));
            copied = range.end;
        }
        renumbered + &line[copied..]
    }
}
