//! A test in the making: llc's flags, and a `.mir` file that llc printed.

use super::cuts::{Cut, Cuts, REGISTER_TABLE_PARTS};
use super::function::MachineFunction;
use super::module::Module;
use super::{stub, tokens};
use crate::llc::Args;
use crate::mir::{Document, Interner};
use crate::plan;
use crate::target::Subtarget;

/// A compiler lists all that a processor has. A list of up to this length was probably chosen, and stays.
const MOST_CHOSEN_FEATURES: usize = 8;

pub struct Draft {
    module: Module,
    functions: Vec<MachineFunction>,
    /// The position of the function under test.
    subject: usize,
}

/// A draft with its cuts made.
pub struct Test {
    pub flags: Args,
    module: Vec<String>,
    functions: Vec<MachineFunction>,
    subject: String,
}

impl Draft {
    /// `None` if `printed` does not hold the function.
    pub fn read(printed: &str, function: &str) -> Option<Self> {
        let lines: Vec<&str> = printed.lines().collect();
        let mut functions = Vec::new();
        for written in Document::parse(printed, &mut Interner::default()).functions {
            functions.push(MachineFunction::read(&written.name, &lines[written.first_line..]));
        }
        let subject = functions.iter().position(|written| written.name == function)?;
        let after_opening = lines.iter().skip_while(|line| !line.starts_with("--- |")).skip(1);
        let indented = after_opening.take_while(|line| !line.starts_with("..."));
        let module: Vec<&str> = indented.map(|line| line.strip_prefix("  ").unwrap_or(line)).collect();
        Some(Self { module: Module::read(&module), functions, subject })
    }

    pub fn subject(&self) -> &MachineFunction {
        &self.functions[self.subject]
    }

    /// One for each function but that under test.
    pub fn other_functions(&self) -> Vec<Cut> {
        let others = self.functions.iter().filter(|function| function.name != self.subject().name);
        others.map(|function| Cut::Function(function.name.clone())).collect()
    }

    /// Those that leave the code with no need for the IR function's body or for metadata.
    pub fn cuts_of_links_to_ir(&self) -> Vec<Cut> {
        let mut cuts = vec![Cut::DebugInfo, Cut::BlockNames, Cut::StackNames];
        let code = self.functions.iter().flat_map(MachineFunction::lines);
        for (_, kind) in code.chain(self.module.lines()).flat_map(tokens::attachments) {
            let cut = Cut::Attachment(kind.into());
            if kind != "!dbg" && !cuts.contains(&cut) {
                cuts.push(cut);
            }
        }
        cuts.push(Cut::Pointers);
        cuts
    }

    /// All cuts but those of functions, in groups of a kind. Each comes after those that it depends on.
    pub fn possible_cuts(&self) -> Vec<Vec<Cut>> {
        let mut of_code = vec![Cut::Unused, Cut::UnusedRegisters, Cut::Numbering, Cut::BranchWeights];
        of_code.extend(self.cuts_of_links_to_ir());
        let of_module = vec![
            Cut::IrBody,
            Cut::Preamble,
            Cut::Subtarget,
            Cut::DisabledFeatures,
            Cut::OtherAttributes,
            Cut::Initializers,
            Cut::Prototypes,
        ];
        let mut of_signature = self.module.function_cuts(&self.subject().name);
        of_signature.extend([Cut::Signature, Cut::ParameterAttributes]);
        let mut of_metadata = vec![Cut::Attachment("!dbg".into())];
        of_metadata.extend(self.module.metadata_cuts());
        let of_registers = (0..REGISTER_TABLE_PARTS).map(Cut::Registers).collect();
        vec![
            of_code,
            of_module,
            self.feature_cuts(),
            of_signature,
            of_metadata,
            self.subject().field_cuts(),
            of_registers,
        ]
    }

    fn feature_cuts(&self) -> Vec<Cut> {
        let [processor, features] = self.module.subtarget(&self.subject().name);
        let subtarget = Subtarget::new(Some(processor), features);
        if subtarget.enabled_features().count() <= MOST_CHOSEN_FEATURES {
            return Vec::new();
        }
        let implied = subtarget.enabled_features().filter(|feature| subtarget.may_imply(feature));
        implied.map(|feature| Cut::Feature(format!("+{feature}"))).collect()
    }

    pub fn cut(&self, flags: &Args, cuts: &Cuts) -> Test {
        let mut functions = Vec::new();
        for function in &self.functions {
            if !cuts.contains(&Cut::Function(function.name.clone())) {
                functions.push(function.cut(cuts));
            }
        }
        let module = self.module.cut(cuts, &functions);
        if cuts.contains(&Cut::IrBody) {
            let mut interner = Interner::default();
            for line in functions.iter_mut().flat_map(|function| &mut function.code) {
                line.line = interner.line(&tokens::rename(line.text(), |name| stub::name_for_number(name, "%ir.")));
            }
        }
        Test { flags: self.with_target(flags, cuts), module, functions, subject: self.subject().name.clone() }
    }

    /// The flags, led by all that they and the cut parts of the module say about the target.
    fn with_target(&self, flags: &Args, cuts: &Cuts) -> Args {
        let mut triple = flags.value("mtriple").unwrap_or_default();
        if triple.is_empty() && cuts.contains(&Cut::Preamble) {
            triple = self.module.triple().unwrap_or_default();
        }
        let mut processor = flags.value("mcpu").unwrap_or_default();
        let mut features = Vec::new();
        if cuts.contains(&Cut::Subtarget) {
            // A function's processor overrides -mcpu, and -mattr is added to its features.
            let [own_processor, own_features] = self.module.subtarget(&self.subject().name);
            if !own_processor.is_empty() {
                processor = own_processor;
            }
            features.extend(own_features.split_terminator(','));
            features.retain(|&feature| !cuts.contains(&Cut::Feature(feature.into())));
            if cuts.contains(&Cut::DisabledFeatures) {
                features.retain(|feature| !feature.starts_with('-'));
            }
        }
        features.extend(flags.values("mattr").into_iter().flat_map(|list| list.split_terminator(',')));

        let mut with_target = Args::default();
        for (name, value) in [("mtriple", triple), ("mcpu", processor), ("mattr", &last_of_each(&features).join(","))] {
            if !value.is_empty() {
                with_target.push(format!("-{name}={value}"));
            }
        }
        with_target.overlay(&plan::without(flags, &["mtriple", "mcpu", "mattr"]));
        with_target
    }
}

/// llc has added its flags to the attributes that it printed, so a feature may stand twice. The later one counts.
fn last_of_each<'a>(features: &[&'a str]) -> Vec<&'a str> {
    let mut distinct = Vec::new();
    for (position, feature) in features.iter().enumerate() {
        if !features[position + 1..].contains(feature) {
            distinct.push(*feature);
        }
    }
    distinct
}

impl Test {
    pub fn has_other_functions(&self) -> bool {
        self.functions.len() > 1
    }

    /// The `.mir` text, with `checks` as comments in the body of the function under test.
    pub fn print(&self, checks: &[String]) -> String {
        let mut text = String::new();
        if !self.module.is_empty() {
            text += "--- |\n";
            for line in &self.module {
                text += format!("  {line}").trim_end();
                text.push('\n');
            }
            text += "...\n";
        }
        for function in &self.functions {
            text += &function.print(if function.name == self.subject { checks } else { &[] });
        }
        text
    }
}
