//! Functions from text, for tests.

use super::{Document, Function, InstrIdx, Interner};
use crate::target::{Target, Wave};

/// A function from the lines of its body, for AMDGPU with the wave size that the code shows.
pub fn function(body: &str) -> Function {
    let indented: String = body.lines().map(|line| format!("  {line}\n")).collect();
    let text = format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n{indented}");
    let body = Document::parse(&text, &mut Interner::default()).functions.remove(0).body;
    let mut function = Function::new(body, Target::Amdgpu(Wave::W64));
    function.target = Target::Amdgpu(function.evident_wave().unwrap_or(Wave::W64));
    function
}

/// The first instruction whose text holds `needle`.
pub fn find(function: &Function, needle: &str) -> InstrIdx {
    function.instr_indices().find(|&at| function.text(at).contains(needle)).unwrap_or_else(|| panic!("no {needle}"))
}
