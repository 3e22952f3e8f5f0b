//! The tests that `export` writes.

use crate::harness::*;
use crate::support::LLC;

const X86: [&str; 3] = ["x86_64-unknown-linux-gnu", "x86-64", "+sse2"];
const AARCH64: [&str; 3] = ["aarch64-unknown-linux-gnu", "generic", "+neon"];
const RISCV: [&str; 3] = ["riscv64-unknown-linux-gnu", "generic-rv64", "+64bit,+m,-v,-zbb"];
const ARM: [&str; 3] = ["armv7-unknown-linux-gnueabi", "cortex-a9", "+neon"];
const AMDGPU: [&str; 3] = ["amdgcn-amd-amdhsa", "gfx900", "+wavefrontsize64"];

/// A module as a compiler makes it, for a triple, a processor and its features.
fn compiled_for([triple, processor, features]: [&str; 3]) -> String {
    read("tests/data/line-tables.ll")
        .replace("TRIPLE", triple)
        .replace("PROCESSOR", processor)
        .replace("FEATURES", features)
}

struct Exported {
    text: String,
    message: String,
}

impl Exported {
    #[track_caller]
    fn has(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.text.contains(part), "no `{part}` in:\n{}", self.text);
        }
        self
    }

    #[track_caller]
    fn lacks(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(!self.text.contains(part), "`{part}` in:\n{}", self.text);
        }
        self
    }
}

#[track_caller]
fn export(input: &str, args: &[&str]) -> Exported {
    export_with(&LLC.path, input, args)
}

/// Holds that the test is faithful, that it passes, and that it fails once llc leaves out the pass.
#[track_caller]
fn export_with(llc: &str, input: &str, args: &[&str]) -> Exported {
    let folder = Folder::new();
    let input = folder.write(if input.contains("\nbody:") { "input.mir" } else { "input.ll" }, input);
    let test = folder.path("test.mir");
    let record =
        mirdbg(&[&["export", "--json", "--llc", llc, &input, "-o", &test], args].concat()).ends(0).only_record();
    assert_eq!(record["faithful"], true, "{args:?}: {record}");
    mirdbg(&["runs", "--llc", llc, &test]).ends(0).says("FileCheck passes");

    let text = std::fs::read_to_string(&test).unwrap();
    let message = text_field(&record, "message").to_owned();
    let (run_line, rest) = text.split_once('\n').unwrap();
    let mut words = Vec::new();
    for word in run_line.split(' ') {
        if let Some((earlier_passes, _)) = word.rsplit_once(',')
            && word.starts_with("-run-pass=")
        {
            words.push(earlier_passes.to_owned());
        } else if message.contains("has to start at") {
            words.push(word.replace("-stop-after=", "-stop-before="));
        } else if word.starts_with("-run-pass=") || word.starts_with("-start-before=") {
            words.push("-run-pass=none".into());
        } else if !word.starts_with("-stop-after=") {
            words.push(word.into());
        }
    }
    let without_pass = folder.write("without.mir", format!("{}\n{rest}", words.join(" ")));
    assert_eq!(mirdbg(&["runs", "--json", "--llc", llc, &without_pass]).only_record()["passes"], false, "{text}");
    Exported { text, message }
}

#[test]
fn export_writes_a_test_that_passes_and_overwrites_nothing() {
    let folder = Folder::new();
    let test = folder.path("t.mir");
    let export =
        ["export", "samples/indirect-insert.ll", "-f", "uniform_index", "-p", "instruction-select", "-o", &test];
    mirdbg(&export).ends(0).says("same result");
    mirdbg(&["runs", &test]).ends(0).says("FileCheck passes");
    assert_eq!(mirdbg(&["passes", "--json", "-p", "input", &test]).ends(0).column("function"), ["uniform_index"]);
    folder.write("t.mir", "mine");
    mirdbg(&export).ends(2).says("--force");
    assert_eq!(std::fs::read_to_string(&test).unwrap(), "mine");
    mirdbg(&[&export[..], &["--force"]].concat()).ends(0);
    assert_ne!(std::fs::read_to_string(&test).unwrap(), "mine");
    mirdbg(&["export", &test, "-p", "instruction-select", "-o", &test, "--force"]).ends(2).says("never writes");
}

#[test]
fn a_compilers_module_shrinks_to_the_code_on_every_target() {
    for target @ [triple, processor, _] in [X86, AARCH64, RISCV, ARM, AMDGPU] {
        let module = compiled_for(target);
        let clutter = ["--- |", "debug-location", "%ir", "!tbaa", "registers:", "frameInfo:", "false", "caller"];
        let run_line = format!("# RUN: llc -mtriple={triple} -mcpu={processor} -mattr=+");
        let early = export(&module, &["-f", "dot", "-p", "livevars"])
            .has(&[&run_line, "; CHECK-LABEL: name: dot\n", "; CHECK-NEXT: {{  $}}\n", "[[PHI:%[0-9]+]]", "[[COPY]]"])
            .lacks(&clutter)
            .lacks(&["-zbb"]);
        for check in early.text.lines().filter(|line| line.contains("; CHECK")) {
            assert!(!check.split('%').skip(1).any(|name| name.starts_with(char::is_numeric)), "{check}");
        }
    }
}

#[test]
fn the_rewriter_comes_with_its_allocator() {
    for target in [X86, AARCH64, RISCV, ARM] {
        // Some targets allocate one kind of register after another.
        let module = compiled_for(target);
        let folder = Folder::new();
        let stages = mirdbg(&["passes", "--json", "-f", "dot", &folder.write("a.ll", &module)]).ends(0).column("pass");
        let last = format!("virtregrewriter#{}", stages.iter().filter(|pass| *pass == "virtregrewriter").count());
        let test = export(&module, &["-f", "dot", "-p", &last]).lacks(&["debug-location", "%ir"]);
        assert!(test.message.contains("has to start at greedy"), "{}", test.message);
    }
}

#[test]
fn global_isel_keeps_the_state_of_the_function() {
    export(&compiled_for(AARCH64), &["-f", "dot", "-p", "regbankselect", "--", "-global-isel"])
        .has(&["\nlegalized:", "[[C:%[0-9]+]]:gpr(s32) = G_CONSTANT", "[[LOAD:%[0-9]+]]"])
        .lacks(&["--- |"]);
}

#[test]
fn what_the_code_names_is_only_declared() {
    export(&compiled_for(X86), &["-f", "caller", "-p", "prologepilog"])
        .has(&["@calls = external dso_local global i32", "declare void @dot()\n", "define void @caller() "])
        .lacks(&["load i32", "!llvm", "no-trapping-math"]);
}

#[test]
fn alias_information_stays_where_the_pass_needs_it() {
    let module = "target triple = \"aarch64\"
define void @f(ptr noalias %a, ptr noalias %b, i64 %x) {
  %y = mul i64 %x, %x
  %z = mul i64 %y, %y
  store i64 %z, ptr %a
  %p = getelementptr i64, ptr %b, i64 %x
  %v = load i64, ptr %p
  %w = udiv i64 %v, %x
  %q = getelementptr i64, ptr %a, i64 9
  store i64 %w, ptr %q
  ret void
}";
    export(module, &["-p", "machine-scheduler", "--", "-mcpu=cortex-a55"])
        .has(&["ptr noalias %a", "%p = getelementptr i64, ptr %b, i64 %x", "from %ir.p"])
        .lacks(&["udiv i64", "mul i64"]);
}

#[test]
fn an_attribute_stays_where_the_pass_needs_it() {
    let module = compiled_for(X86).replace("nounwind", "nounwind \"frame-pointer\"=\"all\"");
    export(&module, &["-f", "dot", "-p", "prologepilog"])
        .has(&["attributes #0 = { \"frame-pointer\"=\"all\" }", "define void @dot() #0 {\n    ret void"]);
}

#[test]
fn features_that_the_processor_implies_are_left_out() {
    let features = "+16-bit-insts,+ci-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx10-insts,+s-memrealtime,+dl-insts,\
                    +wavefrontsize64";
    export(&compiled_for(["amdgcn-amd-amdhsa", "gfx1030", features]), &["-f", "dot", "-p", "si-insert-waitcnts"])
        .has(&["-mcpu=gfx1030 -mattr=+wavefrontsize64 -run-pass"]);
}

#[test]
fn a_branch_that_llc_cannot_read_back_in_wave32_is_respelled() {
    let run_line = "llc -mtriple=amdgcn -mcpu=gfx1030 -run-pass=dead-mi-elimination %s -o -";
    let code = "%0:sreg_32 = S_MOV_B32 1\nS_CBRANCH_VCCZ %bb.1, implicit undef $vcc\nbb.1:\nS_ENDPGM 0";
    export(&mir(run_line, code), &["-p", "dead-mi-elimination"]).has(&["implicit undef $vcc\n"]);
}

#[test]
fn debug_instructions_stay_only_for_a_pass_that_changes_nothing_else() {
    let variable = "!13 = !DILocalVariable(name: \"n\", arg: 1, scope: !5, file: !1, line: 1, type: !14)\n\
                    !14 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)\n";
    let record = "  #dbg_value(i32 %0, !13, !DIExpression(), !7)\n  %4 = icmp";
    let module = compiled_for(AARCH64).replace("LineTablesOnly", "FullDebug").replace("  %4 = icmp", record) + variable;
    export(&module, &["-f", "dot", "-p", "livevars"]).lacks(&["DBG_VALUE", "--- |"]);
    export(&module, &["-f", "dot", "-p", "livedebugvalues"]).has(&["CHECK-NEXT:   DBG_VALUE"]);
}

#[test]
fn a_change_outside_the_code_is_checked() {
    let text = mir("llc -mtriple=x86_64 -run-pass=prologepilog %s -o -", "RET64");
    let with_object = text.replace("body:", "stack:\n  - { id: 0, size: 8, alignment: 8 }\nbody:");
    export(&with_object, &["-p", "prologepilog"]).has(&["offset: -16"]);
}

#[test]
fn a_pass_that_changes_nothing_is_said_to() {
    let folder = Folder::new();
    let input = folder.write("a.mir", mir("llc -mtriple=amdgcn -run-pass=dead-mi-elimination %s -o -", "S_ENDPGM 0"));
    mirdbg(&["export", &input, "-p", "dead-mi-elimination", "-o", &folder.path("t.mir")])
        .ends(0)
        .says("changes nothing");
}

#[test]
fn a_pass_that_fails_is_checked_by_its_message() {
    let run_line = "llc -mtriple=amdgcn -mcpu=gfx900 -stress-regalloc=2 -run-pass=greedy %s -o -";
    let code = "%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n%1:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n\
                %2:vgpr_32 = V_MOV_B32_e32 2, implicit $exec\nS_ENDPGM 0, implicit %0, implicit %1, implicit %2";
    export(&mir(run_line, code), &["-p", "greedy"]).has(&[
        "# RUN: not ",
        "2>&1 | FileCheck %s",
        "# CHECK: ran out of registers",
    ]);
}

#[test]
fn a_check_prefix_in_the_code_is_avoided() {
    let code = "%0:sreg_32 = S_MOV_B32 1\nINLINEASM &\"; CHECK: {{a}} %0\", 1\nS_ENDPGM 0";
    export(&mir("llc -mtriple=amdgcn -run-pass=dead-mi-elimination %s -o -", code), &["-p", "dead-mi-elimination"])
        .has(&["-check-prefix=MIRCHECK"]);
}

#[test]
fn every_version_of_llc_gets_a_short_test() {
    for llc in all_versions() {
        for (sample, pass) in [("samples/x86-spill.ll", "prologepilog"), ("samples/arm-quad.ll", "livevars")] {
            export_with(&llc.path, &read(sample), &["-p", pass]).lacks(&["registers:", "false", "%ir"]);
        }
    }
}
