//! The VGPRs and occupancy of a kernel's last MIR stage, against the comments that llc prints after its assembly.

use std::fmt::Write;

use serde_json::Value;

use super::Score;
use crate::harness::*;

/// What a kernel does nothing but ask for.
#[derive(Debug)]
pub struct Needs {
    pub highest_vgpr: u32,
    pub highest_sgpr: u32,
    pub lds_bytes: u32,
    pub threads: u32,
}

fn module(kernels: &[Needs]) -> String {
    let mut text = String::new();
    for (number, Needs { highest_vgpr, highest_sgpr, lds_bytes, threads }) in kernels.iter().enumerate() {
        let size = format!("\"amdgpu-flat-work-group-size\"=\"{threads},{threads}\"");
        writeln!(text, "@lds{number} = addrspace(3) global [{lds_bytes} x i8] undef").unwrap();
        writeln!(text, "define amdgpu_kernel void @k{number}() {size} {{").unwrap();
        if *lds_bytes > 0 {
            writeln!(text, "store volatile i8 0, ptr addrspace(3) @lds{number}").unwrap();
        }
        writeln!(text, "call void asm sideeffect \"\", \"~{{v{highest_vgpr}}},~{{s{highest_sgpr}}}\"()").unwrap();
        text += "ret void\n}\n";
    }
    text
}

/// The number after each `; NAME: ` of the assembly.
fn stated(assembly: &str, name: &str) -> Vec<u64> {
    let start = format!("; {name}: ");
    assembly.lines().filter_map(|line| line.strip_prefix(&start)?.parse().ok()).collect()
}

/// Those of each function's last MIR stage, given the records of `passes --json`.
pub fn last_resources(stages: &[Value]) -> Vec<&Value> {
    stages.windows(2).filter(|pair| pair[1]["form"] == "asm").map(|pair| &pair[0]["resources"]).collect()
}

pub fn score(processor: &str, kernels: &[Needs]) -> Score {
    let module = module(kernels);
    let flags = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={processor}")];
    let assembly = llc_with(&flags.join(" "), &module).out;
    let vgprs = stated(&assembly, "NumVgprs");
    let waves = stated(&assembly, "Occupancy");

    let folder = Folder::new();
    let file = folder.write("a.ll", &module);
    let stages = mirdbg(&["passes", "--json", &file, "--", flags[0], flags[1]]).ends(0).records();
    let resources = last_resources(&stages);
    assert_eq!([vgprs.len(), waves.len(), resources.len()], [kernels.len(); 3], "kernels on {processor}");

    let mut score = Score::default();
    for (number, needs) in kernels.iter().enumerate() {
        let own = resources[number];
        score.record(own["vgprs"] == vgprs[number] && own["occupancy"] == waves[number], || {
            format!("{needs:?}: llc has {} VGPRs and {} waves, mirdbg {own}", vgprs[number], waves[number])
        });
    }
    score
}
