//! LLVM's verifier, which `check` and the UI run without being asked.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::*;
use crate::support::LLC;
use crate::support::pty::Pty;

const LLC_FOR_GFX900: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";
const ASKED: &str = "mirdbg asked for the verifier";
const WIDE: (u16, u16) = (200, 44);

/// The newest llc that is known to have the bug of [`folded_branch`].
const NEWEST_WITH_THE_BUG: u32 = 22;

/// `si-pre-emit-peephole` deletes this branch and leaves its target among the successors. It looks back only a few
/// instructions, so enough `padding` hides the idiom from it.
fn folded_branch(name: &str, padding: usize) -> String {
    let padding = "    $vgpr9 = V_MOV_B32_e32 0, implicit $exec\n".repeat(padding);
    format!(
        "---
name: {name}
tracksRegLiveness: true
body: |
  bb.0:
    $exec = S_MOV_B64 -1
    $vcc = S_ANDN2_B64 $exec, $exec, implicit-def dead $scc
{padding}    S_CBRANCH_VCCZ %bb.2, implicit killed $vcc
  bb.1:
    S_NOP 1
  bb.2:
    S_ENDPGM 0
...
"
    )
}

fn harmless(name: &str) -> String {
    format!("---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n")
}

fn test_of_peephole(functions: &[String]) -> String {
    format!("# RUN: {LLC_FOR_GFX900} -run-pass=si-pre-emit-peephole -o - %s\n{}", functions.concat())
}

/// gfx900 has no `row_share`. llc selects it all the same, and before the assembly only the verifier objects.
fn module_with_bad_controls(functions: &[(&str, bool)]) -> String {
    let mut module = format!("; RUN: {LLC_FOR_GFX900} -stop-after=prologepilog < %s | FileCheck %s\n; CHECK: _dpp\n");
    module += "declare i32 @llvm.amdgcn.mov.dpp.i32(i32, i32, i32, i32, i1)\n";
    for &(name, is_bad) in functions {
        let control = if is_bad { 0x151 } else { 0x101 };
        module += &format!(
            "define i32 @{name}(i32 %a) {{
  %b = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %a, i32 {control}, i32 15, i32 15, i1 true)
  ret i32 %b
}}
"
        );
    }
    module
}

fn versions_with_the_bug() -> Vec<String> {
    let mut paths = Vec::new();
    for llc in all_versions() {
        if llc.major <= NEWEST_WITH_THE_BUG {
            paths.push(llc.path);
        } else {
            not_tested(&format!("llc {} may no longer break the branch that it folds", llc.major));
        }
    }
    paths
}

/// `FUNCTION PASS#OCCURRENCE` for each finding, which must be the unasked verifier's.
#[track_caller]
fn places(ran: &Ran) -> Vec<String> {
    let place = |finding: &Value| {
        assert_eq!(finding["rule"], "llc-verifier", "{finding}");
        assert!(text_field(finding, "message").contains(ASKED), "{finding}");
        format!("{} {}#{}", text_field(finding, "function"), text_field(finding, "pass"), finding["occurrence"])
    };
    ran.records().iter().map(place).collect()
}

#[test]
fn each_function_that_a_pass_breaks_gets_its_finding() {
    let folder = Folder::new();
    let functions = [harmless("a"), folded_branch("b", 0), harmless("c"), folded_branch("d", 0)];
    let file = folder.write("a.mir", test_of_peephole(&functions));
    for llc in versions_with_the_bug() {
        let ran = mirdbg(&["check", "--json", "--llc", &llc, &file]).ends(1);
        assert_eq!(places(&ran), ["b si-pre-emit-peephole#1", "d si-pre-emit-peephole#1"], "{llc}");
        assert_eq!(ran.err, "", "{llc}");
        let ran = mirdbg(&["check", "--json", "--llc", &llc, "-f", "d", &file]).ends(1);
        assert_eq!(places(&ran), ["d si-pre-emit-peephole#1"], "{llc}");
    }
}

#[test]
fn the_finding_stands_at_the_run_of_the_pass_that_did_it() {
    let folder = Folder::new();
    let file = folder.write("a.mir", test_of_peephole(&[folded_branch("f", 8)]));
    let passes = "si-pre-emit-peephole,dead-mi-elimination,si-pre-emit-peephole,si-pre-emit-peephole";
    for llc in versions_with_the_bug() {
        let ran = mirdbg(&["check", "--json", "--llc", &llc, &file, "--", &format!("-run-pass={passes}")]).ends(1);
        assert_eq!(places(&ran), ["f si-pre-emit-peephole#2"], "{llc}");
    }
    // The new pass manager has this pass from llc 21 on. Its own verifier, at the end, has nothing to add.
    if (21..=NEWEST_WITH_THE_BUG).contains(&LLC.major) {
        let ran = mirdbg(&["check", "--json", &file, "--", &format!("-passes={passes}")]).ends(1);
        let first = &ran.records()[0];
        assert_eq!(first["pass"], "si-pre-emit-peephole", "{first}");
        assert_eq!(first["occurrence"], 2, "{first}");
    }
}

#[test]
fn in_ir_the_finding_is_on_its_instruction_and_later_functions_are_verified() {
    let folder = Folder::new();
    let file = folder.write("a.ll", module_with_bad_controls(&[("a", true), ("b", false), ("c", true)]));
    for llc in all_versions() {
        let ran = mirdbg(&["check", "--json", "--llc", &llc.path, &file]).ends(1);
        assert_eq!(ran.column("function"), ["a", "c"], "{}", llc.path);
        let as_asked = mirdbg(&["check", "--json", "--llc", &llc.path, &file, "--", "-verify-machineinstrs"]).ends(1);
        let as_asked = as_asked.only_record();
        assert!(!text_field(&as_asked, "message").contains(ASKED), "{as_asked}");
        assert_eq!(places(&ran)[0], format!("a {}#1", text_field(&as_asked, "pass")), "{}", llc.path);
        for text in ran.column("text") {
            assert!(text.contains("V_MOV_B32_dpp"), "{}: {text}", llc.path);
        }
    }
}

#[test]
fn past_ten_functions_a_notice_says_where_it_stopped() {
    let folder = Folder::new();
    let names: Vec<String> = (0..12).map(|number| format!("f{number}")).collect();
    let functions: Vec<(&str, bool)> = names.iter().map(|name| (name.as_str(), true)).collect();
    let file = folder.write("a.ll", module_with_bad_controls(&functions));
    mirdbg(&["check", &file]).ends(1).says("10 errors").says("stopped at @f10");
}

#[test]
fn it_runs_only_where_it_is_wanted() {
    let folder = Folder::new();
    let file = folder.write("a.ll", module_with_bad_controls(&[("f", true)]));
    let mark = folder.path("verified");
    let llc = folder.wrapper(&format!("case \"$* \" in *'-verify-machineinstrs '*) touch {mark};; esac"));
    let unwanted: [&[&str]; 7] = [
        &["passes"],
        &["show"],
        &["diff"],
        &["runs"],
        &["check", "--no-rule", "llc-verifier"],
        &["check", "--", "-verify-machineinstrs=0"],
        &["check", "--", "-disable-verify"],
    ];
    for args in unwanted {
        mirdbg(&[&[args[0], &file, "--llc", &llc], &args[1..]].concat()).ends(0);
        assert!(!std::fs::exists(&mark).unwrap(), "{args:?}");
    }
    mirdbg(&["check", &file, "--llc", &llc]).ends(1);
    assert!(std::fs::exists(&mark).unwrap());
}

#[test]
fn input_that_is_invalid_on_purpose_is_no_finding() {
    let folder = Folder::new();
    // llc reads this, and objects to the lane without a def only once a pass has computed live ranges.
    let body = "undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec
%1:vgpr_32 = V_NOT_B32_e32 %0.sub1, implicit $exec
%2:vgpr_32 = COPY %1
S_ENDPGM 0, implicit %2, implicit %0.sub0";
    for pass in ["machine-scheduler", "register-coalescer"] {
        let file = folder.write("a.mir", mir(&format!("{LLC_FOR_GFX900} -run-pass={pass} -o - %s"), body));
        mirdbg(&["check", "--rule", "llc-verifier", &file]).ends(0).says("refuses the input of @f");
    }

    let expects_failure = module_with_bad_controls(&[("f", true)]).replace("RUN: llc", "RUN: not llc");
    mirdbg(&["check", &folder.write("a.ll", expects_failure)]).ends(0);
}

#[test]
fn passes_that_mirdbg_chose_are_not_verified() {
    let folder = Folder::new();
    let without_run_line = folder.write("a.mir", folded_branch("f", 0));
    mirdbg(&["check", "--rule", "llc-verifier", &without_run_line]).ends(0);
    let stops_before = test_of_peephole(&[folded_branch("f", 0)])
        .replace("-run-pass=si-pre-emit-peephole", "-start-after=prologepilog -stop-after=postrapseudos");
    mirdbg(&["check", "--rule", "llc-verifier", "--full", &folder.write("b.mir", stops_before)]).ends(0);
}

#[test]
fn going_on_blames_the_pass_under_test_for_code_that_llc_cannot_read_again() {
    let folder = Folder::new();
    let file = folder.write("a.mir", test_of_peephole(&[folded_branch("f", 0)]));
    for llc in versions_with_the_bug() {
        let checked = mirdbg(&["check", "--json", "--full", "--llc", &llc, &file]).ends(1);
        assert_eq!(places(&checked), ["f si-pre-emit-peephole#1"], "{llc}");
        for ran in [checked, mirdbg(&["passes", "--full", "--llc", &llc, &file])] {
            assert!(!ran.err.contains("not fit"), "{llc}: {}", ran.err);
            ran.says("after si-pre-emit-peephole in @f left code that the verifier refuses");
        }
    }
}

#[test]
fn going_on_suspects_the_pass_under_test_only_if_the_input_gets_through() {
    let folder = Folder::new();
    let run_line = format!("{LLC_FOR_GFX900} -run-pass=prologepilog -o - %s");
    let good = mir(&run_line, "liveins: $sgpr5, $vgpr5\n$sgpr4 = COPY $sgpr5\nS_ENDPGM 0, implicit $sgpr4");
    // No instruction can copy a VGPR to an SGPR, and the verifier does not mind.
    let unfit = folder.write("unfit.mir", good.replace("COPY $sgpr5", "COPY $vgpr5"));
    mirdbg(&["check", "--full", &unfit]).ends(0).says("not fit for the later passes");

    let breaks_the_copy = folder.wrapper(&format!(
        "case \"$*\" in *run-pass=prologepilog*) {} \"$@\" | sed 's/COPY .sgpr5/COPY $vgpr5/'; exit;; esac",
        LLC.path
    ));
    let ran = mirdbg(&["check", "--full", "--llc", &breaks_the_copy, &folder.write("good.mir", good)]).ends(0);
    ran.says("illegal").says("only after prologepilog, which may be the cause");
}

#[test]
fn a_verifier_that_hangs_is_a_notice() {
    let folder = Folder::new();
    let file = folder.write("a.ll", module_with_bad_controls(&[("f", false)]));
    let llc = folder.wrapper("case \"$*\" in *verify-machineinstrs*) exec sleep 600;; esac");
    mirdbg(&["check", "--timeout", "3", "--llc", &llc, &file]).ends(0).says("did not get to the end");
}

#[test]
fn the_ui_opens_at_the_finding_and_keeps_all_stages_and_lits_verdict() {
    let folder = Folder::new();
    let file = folder.write("a.ll", module_with_bad_controls(&[("f", true)]));
    let mut pty = Pty::open(WIDE, &[&file]);
    pty.sees("Invalid dpp_ctrl value").sees(ASKED).sees("1 error").settle().sees("FileCheck ✓");
    assert!(!pty.text().contains("llc failed"), "{}", pty.text());
    pty.press("pprologepilog\r").sees("after prologepilog");
}

fn is_running(process_id: &str) -> bool {
    run("sh", &["-c", &format!("kill -0 {process_id}")], &[], b"").status == 0
}

#[test]
fn the_ui_does_not_wait_for_it_and_a_reload_ends_it() {
    let folder = Folder::new();
    let module = module_with_bad_controls(&[("f", false)]);
    let file = folder.write("a.ll", &module);
    let id_file = folder.path("id");
    let llc = folder.wrapper(&format!(
        "case \"$*\" in *verify-machineinstrs*) echo $$ > {id_file}.new; mv {id_file}.new {id_file}; exec sleep 600;; esac"
    ));
    let mut pty = Pty::open(WIDE, &[&file, "--llc", &llc]);
    pty.sees("verifying…").sees("V_MOV_B32_dpp");

    let deadline = Instant::now() + Duration::from_secs(30);
    while !std::fs::exists(&id_file).unwrap() {
        assert!(Instant::now() < deadline, "the verifier did not start");
        pty.read(Duration::from_millis(20));
    }
    let first_verifier = read(&id_file);
    assert!(is_running(first_verifier.trim()));
    folder.write("a.ll", module.replace("i32 257", "i32 259"));
    pty.sees("row_shl:3");
    while is_running(first_verifier.trim()) {
        assert!(Instant::now() < deadline, "the verifier of the first load is still running");
        pty.read(Duration::from_millis(20));
    }
}
