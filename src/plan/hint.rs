//! What llc's flags and the IR module say about the target.

use super::InputKind;
use crate::llc::Args;
use crate::target::Wave;
use crate::trace::Hint;

/// The `"target-cpu"` and `"target-features"` of a function.
#[derive(Default)]
pub(super) struct TargetAttributes {
    pub cpu: Option<String>,
    pub features: String,
}

/// For a function of which no attributes are known. `triple` is the module's own.
pub fn target_hint(args: &Args, kind: InputKind, triple: Option<&str>) -> Hint {
    function_hint(args, kind, triple, &TargetAttributes::default())
}

pub(super) fn function_hint(args: &Args, kind: InputKind, triple: Option<&str>, attributes: &TargetAttributes) -> Hint {
    let mut features = vec![attributes.features.as_str()];
    features.extend(args.values("mattr"));
    // Bitcode may hide a processor that overrides `-mcpu`, so there only an explicit wave size counts.
    let cpu = if kind == InputKind::Bitcode { None } else { attributes.cpu.as_deref().or(args.value("mcpu")) };
    Hint { amdgpu: is_amdgpu(args, triple), wave: Wave::of(cpu, &features.join(",")) }
}

/// `None` if nothing names a target.
pub(super) fn is_amdgpu(args: &Args, triple: Option<&str>) -> Option<bool> {
    let named = args.value("march").or(args.value("mtriple")).or(triple)?;
    Some(named.starts_with("amdgcn"))
}
