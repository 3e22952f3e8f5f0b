//! What llc's flags and the IR module say about the target.

use super::InputKind;
use crate::llc::Args;
use crate::target::{Architecture, Launch, Subtarget, TargetHint};

/// What the module says of a function.
#[derive(Default)]
pub(super) struct TargetAttributes {
    pub cpu: Option<String>,
    pub features: String,
    pub launch: Launch,
}

/// For a function of which no attributes are known. `triple` is the module's own.
pub fn target_hint(args: &Args, kind: InputKind, triple: Option<&str>) -> TargetHint {
    function_hint(args, kind, triple, &TargetAttributes::default())
}

pub(super) fn function_hint(
    args: &Args,
    kind: InputKind,
    triple: Option<&str>,
    attributes: &TargetAttributes,
) -> TargetHint {
    let mut features = vec![attributes.features.as_str()];
    features.extend(args.values("mattr"));
    // Bitcode may hide a processor that overrides `-mcpu`, so there only an explicit wave size counts.
    let cpu = if kind == InputKind::Bitcode { None } else { attributes.cpu.as_deref().or(args.value("mcpu")) };
    let platform = [args.value("march"), args.value("mtriple").or(triple), args.value("target-abi")];
    let platform: Vec<&str> = platform.into_iter().flatten().collect();
    let subtarget = Subtarget::new(cpu, &features.join(",")).on_platform(&platform.join(" "));
    TargetHint { architecture: named_architecture(args, triple), subtarget }
}

/// `None` if nothing names a target.
pub(super) fn named_architecture(args: &Args, triple: Option<&str>) -> Option<&'static Architecture> {
    let named = args.value("march").or(args.value("mtriple")).or(triple)?;
    Some(Architecture::of_triple(named))
}
