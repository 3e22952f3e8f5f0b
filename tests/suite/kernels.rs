//! Occupancy, waits and the origin of assembly, against what llc itself prints.

use serde_json::Value;

use crate::harness::*;
use crate::measures::occupancy::{self, Needs, last_resources};
use crate::support::kernel;

const SPILLING: &str = "samples/spilling-kernel.ll";

#[test]
fn occupancy_is_that_of_llc() {
    let needs =
        [(0, 3, 0, 64), (25, 3, 0, 256), (84, 3, 0, 128), (130, 3, 0, 64), (3, 95, 0, 256), (3, 3, 18_000, 256)];
    let kernels = needs.map(|(highest_vgpr, highest_sgpr, lds_bytes, threads)| Needs {
        highest_vgpr,
        highest_sgpr,
        lds_bytes,
        threads,
    });
    for processor in ["gfx700", "gfx900", "gfx90a", "gfx1010", "gfx1030", "gfx1100", "gfx1200"] {
        let misses = occupancy::score(processor, &kernels).misses;
        assert!(misses.is_empty(), "{processor}: {misses:#?}");
    }
}

#[test]
fn occupancy_is_null_where_a_callee_may_lower_it() {
    let folder = Folder::new();
    let file =
        folder.write("a.ll", "declare void @g()\ndefine amdgpu_kernel void @f() {\ncall void @g()\nret void\n}\n");
    let stages = mirdbg(&["passes", "--json", &file, "--", GFX900[0], GFX900[1]]).ends(0).records();
    assert!(last_resources(&stages)[0]["vgprs"].is_u64());
    assert!(last_resources(&stages)[0]["occupancy"].is_null());
}

#[test]
fn the_sample_spills_for_the_reason_that_is_given() {
    mirdbg(&["passes", SPILLING])
        .ends(0)
        .says("to 64. It must leave room for 4 waves: without amdgpu-flat-work-group-size");
    let folder = Folder::new();
    let bounded = read(SPILLING).replace("%rows) {", "%rows) \"amdgpu-flat-work-group-size\"=\"256,256\" {");
    let bounded = folder.write("a.ll", bounded);
    assert_eq!(last_resources(&mirdbg(&["passes", "--json", &bounded]).records())[0]["spills"], 0);

    let difference = mirdbg(&["compare", "--json", SPILLING, "--other-file", &bounded]).ends(1).only_record();
    assert_eq!([&difference["worse"]["run"], &difference["worse"]["measure"]], ["other", "waves"]);
    mirdbg(&["compare", SPILLING, "--other-file", &bounded]).ends(1).says("The other run is worse in waves from");
}

#[test]
fn llcs_own_waits_are_enough_and_each_load_is_awaited() {
    let folder = Folder::new();
    let file = folder.write("a.ll", kernel::module(5, 2, 30));
    for processor in ["gfx600", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1200"] {
        let flags = ["--", "-mtriple=amdgcn-amd-amdpal", &format!("-mcpu={processor}")];
        let findings = mirdbg(&[&["check", "--rule", "missing-wait", &file], &flags[..]].concat()).ends(0);
        assert_eq!(findings.out, "2 functions checked: 0 errors, 0 warnings, 0 notes\n", "{processor}");
    }
    let stage = mirdbg(&["show", "--json", "-p", "si-insert-waitcnts", SPILLING]).ends(0).only_record();
    let instrs = instructions(&stage);
    let awaited: Vec<&Value> = instrs.iter().filter_map(|instr| instr["waits_for"].as_array()).flatten().collect();
    let loads: Vec<_> = instrs.iter().filter(|instr| text_field(instr, "opcode").contains("_LOAD_")).collect();
    assert!(loads.len() > 8 && loads.iter().all(|load| awaited.contains(&&load["id"])));
}

#[test]
fn a_pass_that_inserts_no_wait_at_all_is_named() {
    let dump = llc(&["-print-before=si-insert-waitcnts"], &read(SPILLING)).err;
    let after = dump.replacen("Dump Before", "Dump After", 1);
    let before = after.replacen("(si-insert-waitcnts)", "(si-memory-legalizer)", 1);
    let folder = Folder::new();
    let log = folder.write("a.log", before + &after);
    let findings = mirdbg(&["check", "--json", &log, "--", GFX900[0], GFX900[1]]).ends(1).records();
    assert!(findings.iter().all(|own| own["rule"] == "missing-wait" && own["pass"] == "si-insert-waitcnts"));
}

/// The events at `asm` of the lines that start with `mnemonic`, each with the instruction's text in the event before.
fn origins(module: &str, triple: &str, mnemonic: &str) -> Vec<(Value, String)> {
    let folder = Folder::new();
    let file = folder.write("a.ll", module);
    let events = mirdbg(&["history", "--json", "--match", "", "-p", "asm", &file, "--", triple]).ends(0).records();
    let pairs =
        events.windows(2).filter(|pair| pair[1]["pass"] == "asm" && text_field(&pair[1], "text").starts_with(mnemonic));
    pairs.map(|pair| (pair[1].clone(), text_field(&pair[0], "text").to_owned())).collect()
}

#[test]
fn each_line_of_assembly_leads_to_its_instruction() {
    let module = read("tests/data/packed-cpu.ll");
    let expected = [
        ("x86_64", "cmov", "CMOV"),
        ("aarch64", "cmp", "SUBSW"),
        ("riscv64", "ret", "PseudoRET"),
        ("armv7", "push", "STMDB"),
    ];
    for (triple, mnemonic, opcode) in expected {
        let origins = origins(&module, &format!("-mtriple={triple}"), mnemonic);
        assert!(!origins.is_empty(), "{triple}");
        for (event, instr) in origins {
            assert!(
                event["event"] == "emitted" && event["guess"] == false && instr.contains(opcode),
                "{event} {instr}"
            );
        }
    }
}

#[test]
fn all_lines_of_an_expansion_and_of_inline_assembly_have_one_origin() {
    let module = "@t = external thread_local global i32\ndefine i32 @f() {\n\
                  call void asm sideeffect \"nop\\0A\\09nop\", \"\"()\n%v = load i32, ptr @t\nret i32 %v\n}\n";
    let nops = origins(module, "-mtriple=aarch64-linux", "nop");
    assert_eq!(nops.len(), 2);
    assert!(
        nops.iter()
            .all(|(event, instr)| instr.contains("INLINEASM") && event["expansion"].as_array().unwrap().len() == 2)
    );

    let with_descriptor = format!("; RUN: llc -relocation-model=pic %s\n{module}");
    for mnemonic in ["adrp", "blr"] {
        let origins = origins(&with_descriptor, "-mtriple=aarch64-linux", mnemonic);
        assert!(origins[0].1.contains("TLSDESC_CALLSEQ"), "{origins:?}");
    }
}

#[test]
fn a_kernels_header_in_the_assembly_is_no_code() {
    let module = "; RUN: llc -mcpu=gfx900 %s\ndefine amdgpu_kernel void @f() {\nret void\n}\n";
    let header = origins(module, "-mtriple=amdgcn-mesa-mesa3d", "wavefront_size");
    assert!(!header.is_empty() && header.iter().all(|(event, _)| event["event"] == "made"));
    assert!(origins(module, "-mtriple=amdgcn-mesa-mesa3d", "s_endpgm")[0].1.contains("S_ENDPGM"));
}
