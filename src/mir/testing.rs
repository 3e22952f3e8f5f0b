//! Functions from text, for tests.

use super::{Document, Function, InstrIdx, Interner};
use crate::target::{Architecture, RegPart, Subtarget, Target, TargetHint};

pub fn amdgpu() -> &'static Architecture {
    Architecture::of_triple("amdgcn")
}

pub fn gfx900() -> Target {
    Target { architecture: amdgpu(), subtarget: Subtarget::new(Some("gfx900"), ""), wave: amdgpu().waves.first() }
}

/// A function from the lines of its body, for AMDGPU with the wave size that the code shows.
pub fn function(body: &str) -> Function {
    let indented: String = body.lines().map(|line| format!("  {line}\n")).collect();
    let text = format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n{indented}");
    let body = Document::parse(&text, &mut Interner::default()).functions.remove(0).body;
    Function::new(body, TargetHint { architecture: Some(amdgpu()), ..TargetHint::default() })
}

/// The AMDGPU register written `$name`.
pub fn physical(name: &str) -> RegPart {
    amdgpu().registers.physical(name).unwrap()
}

/// The first instruction whose text holds `needle`.
pub fn find(function: &Function, needle: &str) -> InstrIdx {
    function.instr_indices().find(|&at| function.text(at).contains(needle)).unwrap_or_else(|| panic!("no {needle}"))
}
