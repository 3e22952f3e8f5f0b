//! The IR module at the top of a `.mir` file, as llc prints it, and the cuts that apply to it.

use rustc_hash::FxHashMap;

use super::cuts::{Cut, Cuts};
use super::function::MachineFunction;
use super::signature::{Signature, global_as_declaration};
use super::{stub, tokens};
use crate::trace::ir;

const MODULE_FLAGS: &str = "!llvm.module.flags";
const PROCESSOR: &str = "\"target-cpu\"=";
const FEATURES: &str = "\"target-features\"=";

#[derive(Clone, PartialEq)]
enum Kind {
    Preamble,
    /// A type or a comdat.
    Other,
    Global,
    Declaration,
    /// With the name that its machine function has.
    Definition(String),
    Attributes,
    NamedMetadata,
    Metadata,
}

struct Item {
    kind: Kind,
    /// As other items name it: `@f`, `%struct.S`, `#0` or `!7`.
    name: String,
    lines: Vec<String>,
}

impl Item {
    fn read(kind: Kind, lines: &[&str]) -> Self {
        let is_function = matches!(kind, Kind::Definition(_) | Kind::Declaration);
        let mut names = tokens::names(lines[0]).into_iter().map(|(_, name)| name);
        let name = names.find(|name| !is_function || name.starts_with('@')).unwrap_or_default();
        Self { kind, name: name.into(), lines: lines.iter().map(|&line| line.into()).collect() }
    }

    /// Those of `attributes #0 = { a b }` or of `!name = !{!1, !2}`.
    fn members(&self) -> Vec<&str> {
        let list = self.lines[0].split_once('{').map_or("", |(_, list)| list.strip_suffix('}').unwrap_or(list));
        tokens::split(list, if self.kind == Kind::Attributes { ' ' } else { ',' })
    }
}

#[derive(Default)]
pub struct Module {
    items: Vec<Item>,
    positions: FxHashMap<String, usize>,
}

impl Module {
    /// `lines` are without YAML's indentation.
    pub fn read(lines: &[&str]) -> Self {
        let mut module = Self::default();
        let mut rest = lines;
        while let Some(&line) = rest.first() {
            let mut length = 1;
            if let Some(kind) = kind_of(line) {
                if matches!(kind, Kind::Definition(_)) {
                    length = rest.iter().position(|line| *line == "}").map_or(rest.len(), |last| last + 1);
                }
                let item = Item::read(kind, &rest[..length]);
                module.positions.insert(item.name.clone(), module.items.len());
                module.items.push(item);
            }
            rest = &rest[length..];
        }
        module
    }

    fn item(&self, name: &str) -> Option<&Item> {
        Some(&self.items[*self.positions.get(name)?])
    }

    fn definition(&self, function: &str) -> Option<&Item> {
        self.items.iter().find(|item| matches!(&item.kind, Kind::Definition(name) if name == function))
    }

    fn attributes_of(&self, function: &str) -> Vec<&str> {
        let Some(definition) = self.definition(function) else { return Vec::new() };
        let groups = tokens::names(&definition.lines[0]).into_iter().filter(|(_, name)| name.starts_with('#'));
        groups.filter_map(|(_, group)| self.item(group)).flat_map(Item::members).collect()
    }

    pub fn triple(&self) -> Option<&str> {
        self.items.iter().filter(|item| item.kind == Kind::Preamble).find_map(|item| ir::triple(&item.lines[0]))
    }

    /// The function's `"target-cpu"` and `"target-features"`. Each is empty if there is none.
    pub fn subtarget(&self, function: &str) -> [&str; 2] {
        let attributes = self.attributes_of(function);
        [PROCESSOR, FEATURES].map(|key| {
            attributes.iter().find_map(|attribute| attribute.strip_prefix(key)).unwrap_or_default().trim_matches('"')
        })
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.items.iter().flat_map(|item| &item.lines).map(String::as_str)
    }

    /// One for each attribute and qualifier of the function.
    pub fn function_cuts(&self, function: &str) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for attribute in self.attributes_of(function) {
            if !is_about_subtarget(attribute) {
                cuts.push(Cut::Attribute(attribute.into()));
            }
        }
        if let Some(signature) = self.definition(function).and_then(|item| Signature::read(&item.lines[0])) {
            cuts.extend(signature.qualifier_cuts());
        }
        cuts
    }

    /// One for each module flag, and for each other list of metadata.
    pub fn metadata_cuts(&self) -> Vec<Cut> {
        let mut lists = Vec::new();
        let mut flags = Vec::new();
        for item in &self.items {
            if item.name == MODULE_FLAGS {
                flags.extend(item.members().into_iter().map(|node| Cut::ModuleFlag(node.into())));
            } else if item.kind == Kind::NamedMetadata {
                lists.push(Cut::NamedMetadata(item.name.clone()));
            }
        }
        [lists, flags].concat()
    }

    /// The module for `functions`, which have had their cuts. It has no lines if llc would make up the same.
    pub fn cut(&self, cuts: &Cuts, functions: &[MachineFunction]) -> Vec<String> {
        let mut waiting: Vec<usize> = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            let is_root = match &item.kind {
                Kind::Preamble | Kind::NamedMetadata => true,
                Kind::Definition(name) => !cuts.contains(&Cut::Function(name.clone())),
                _ => false,
            };
            if is_root || !cuts.contains(&Cut::Unused) {
                waiting.push(position);
            }
        }
        for line in functions.iter().flat_map(MachineFunction::lines) {
            // llc knows `intrinsic(@llvm.trap)` without a declaration.
            waiting.extend(self.named_in(&line.replace("intrinsic(@", "")));
        }

        let mut kept: Vec<Option<Vec<String>>> = vec![None; self.items.len()];
        while let Some(position) = waiting.pop() {
            if kept[position].is_none() {
                let lines = self.cut_item(&self.items[position], cuts, functions);
                waiting.extend(lines.iter().flat_map(|line| self.named_in(line)));
                kept[position] = Some(lines);
            }
        }
        self.print(kept)
    }

    /// The positions of the items that a line needs.
    fn named_in(&self, line: &str) -> Vec<usize> {
        let mut needed = Vec::new();
        for (_, name) in tokens::names(line) {
            needed.extend(self.positions.get(name));
            let Some(global) = name.strip_prefix('@') else { continue };
            // A bare `comdat` stands for the one of the same name.
            if line.contains(" comdat") {
                needed.extend(self.positions.get(&format!("${global}")));
            }
            // Unnamed globals are printed by their place, so `@2` stays `@2` only if `@1` is there.
            if let Some(previous) = global.parse::<u32>().ok().and_then(|number| number.checked_sub(1)) {
                needed.extend(self.positions.get(&format!("@{previous}")));
            }
        }
        needed
    }

    fn print(&self, kept: Vec<Option<Vec<String>>>) -> Vec<String> {
        let mut printed = Vec::new();
        let mut previous_kind = None;
        let mut says_anything = false;
        for (item, lines) in self.items.iter().zip(kept) {
            let lines = lines.unwrap_or_default();
            if lines.is_empty() {
                continue;
            }
            says_anything |= lines != [&format!("define void {}() {{", item.name), "  ret void", "}"];
            if previous_kind.is_some_and(|kind| kind != &item.kind) {
                printed.push(String::new());
            }
            previous_kind = Some(&item.kind);
            printed.extend(lines);
        }
        if says_anything { printed } else { Vec::new() }
    }

    fn cut_item(&self, item: &Item, cuts: &Cuts, functions: &[MachineFunction]) -> Vec<String> {
        let line = &item.lines[0];
        let shortened = match &item.kind {
            Kind::Preamble if cuts.contains(&Cut::Preamble) => None,
            Kind::Preamble | Kind::Other | Kind::Metadata => Some(line.clone()),
            Kind::Attributes => cut_attribute_group(item, cuts),
            Kind::NamedMetadata => cut_named_metadata(item, cuts),
            Kind::Global => {
                let declaration = if cuts.contains(&Cut::Initializers) { global_as_declaration(line) } else { None };
                Some(self.cut_line(declaration.as_ref().unwrap_or(line), cuts, true))
            }
            Kind::Declaration => Some(self.cut_declaration(item, line, cuts)),
            Kind::Definition(name) => match Signature::read(line) {
                Some(signature) if cuts.contains(&Cut::Function(name.clone())) => {
                    Some(self.cut_declaration(item, &signature.into_declaration(), cuts))
                }
                Some(signature) => {
                    let function = functions.iter().find(|function| function.name == *name);
                    return self.cut_definition(item, signature, function, cuts);
                }
                None => return item.lines.clone(),
            },
        };
        shortened.into_iter().collect()
    }

    fn cut_declaration(&self, item: &Item, line: &str, cuts: &Cuts) -> String {
        if cuts.contains(&Cut::Prototypes) && !item.name.starts_with("@llvm.") {
            return format!("declare void {}()", item.name);
        }
        self.cut_line(line, cuts, !cuts.contains(&Cut::OtherAttributes))
    }

    fn cut_definition(
        &self,
        item: &Item,
        mut signature: Signature,
        function: Option<&MachineFunction>,
        cuts: &Cuts,
    ) -> Vec<String> {
        signature.cut_qualifiers(cuts);
        let body = item.lines.get(1..item.lines.len() - 1).unwrap_or_default();
        let mut lines = match function {
            Some(function) if cuts.contains(&Cut::IrBody) => stub::stub(signature, body, function, cuts),
            _ => [&[signature.as_definition()], &item.lines[1..]].concat(),
        };
        if cuts.contains(&Cut::Attachment("!dbg".into())) {
            lines.retain(|line| !line.trim_start().starts_with("#dbg_") && !line.contains("call void @llvm.dbg."));
        }
        for (index, line) in lines.iter_mut().enumerate() {
            *line = self.cut_line(line, cuts, index == 0 || !cuts.contains(&Cut::OtherAttributes));
        }
        lines
    }

    /// Takes attachments and attribute groups off a line.
    fn cut_line(&self, line: &str, cuts: &Cuts, keeps_attributes: bool) -> String {
        let mut shortened = line.to_owned();
        for (range, name) in tokens::names(line).into_iter().rev() {
            if let Some(group) = self.item(name)
                && group.kind == Kind::Attributes
                && (!keeps_attributes || cut_attribute_group(group, cuts).is_none())
            {
                shortened.replace_range(line[..range.start].trim_end().len()..range.end, "");
            }
        }
        tokens::without_attachments(&shortened, cuts)
    }
}

/// `None` for a blank line or a comment.
fn kind_of(line: &str) -> Option<Kind> {
    if let Some(name) = ir::defined_name(line) {
        return Some(Kind::Definition(name));
    }
    Some(match line.as_bytes() {
        [] | [b';', ..] => return None,
        [b'%' | b'$', ..] => Kind::Other,
        [b'@', ..] => Kind::Global,
        [b'!', b'0'..=b'9', ..] => Kind::Metadata,
        [b'!', ..] => Kind::NamedMetadata,
        _ if line.starts_with("declare ") => Kind::Declaration,
        _ if line.starts_with("attributes ") => Kind::Attributes,
        _ => Kind::Preamble,
    })
}

fn is_about_subtarget(attribute: &str) -> bool {
    attribute.starts_with(PROCESSOR) || attribute.starts_with(FEATURES)
}

/// `None` if no attribute is left.
fn cut_attribute_group(group: &Item, cuts: &Cuts) -> Option<String> {
    let mut attributes = group.members();
    attributes.retain(|&attribute| !cuts.contains(&Cut::Attribute(attribute.into())));
    if cuts.contains(&Cut::Subtarget) {
        attributes.retain(|attribute| !is_about_subtarget(attribute));
    }
    if attributes.is_empty() {
        None
    } else {
        Some(format!("attributes {} = {{ {} }}", group.name, attributes.join(" ")))
    }
}

fn cut_named_metadata(list: &Item, cuts: &Cuts) -> Option<String> {
    if list.name != MODULE_FLAGS {
        return if cuts.contains(&Cut::NamedMetadata(list.name.clone())) { None } else { Some(list.lines[0].clone()) };
    }
    let mut nodes = list.members();
    nodes.retain(|&node| !cuts.contains(&Cut::ModuleFlag(node.into())));
    if nodes.is_empty() { None } else { Some(format!("{MODULE_FLAGS} = !{{{}}}", nodes.join(", "))) }
}
