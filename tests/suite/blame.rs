//! The right pass gets the blame, and nothing looks clean only because it was not seen.

use crate::harness::*;
use crate::support::LLC;

const KERNEL: &str = "define void @f(ptr addrspace(1) %p, i32 %v) {
  %sum = add i32 %v, 1
  store i32 %sum, ptr addrspace(1) %p
  ret void
}";

fn log_of(source: &str, flags: &[&str]) -> String {
    try_llc(&[&["-mtriple=amdgcn", "-mcpu=gfx900", "-o=/dev/null"], flags].concat(), source).err
}

fn changing_passes(args: &[&str]) -> Vec<String> {
    let stages = mirdbg(&[&["passes", "--json"], args].concat()).records();
    stages.iter().filter(|stage| stage["changed"] == true).map(|stage| text_field(stage, "pass").into()).collect()
}

#[test]
fn an_analysis_gets_its_own_change_also_where_the_outliner_may_run() {
    let passes = changing_passes(&["tests/cases/minsize-blame.ll", "-f", "f"]);
    assert!(passes.contains(&"livedebugvars".into()), "{passes:?}");
}

#[test]
fn the_outliner_gets_its_change() {
    let stores: String = (1..5).map(|value| format!("store volatile i32 {value}, ptr %p\n")).collect();
    let source: String =
        ["a", "b"].map(|name| format!("define void @{name}(ptr %p) minsize {{\n{stores}ret void\n}}\n")).concat();
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    let passes = changing_passes(&[&file, "-f", "a", "--", "-mtriple=aarch64"]);
    assert_eq!(passes[passes.len() - 2..], ["machine-outliner", "asm"]);
}

#[test]
fn a_wrapper_that_loses_the_dumps_is_an_error() {
    for (redirection, cause) in [("exec 2>/dev/null", "printed no dump"), ("exec 2>&1", "dumps to standard output")] {
        let folder = Folder::new();
        for file in ["samples/wrong-fold.mir", "samples/indirect-insert.ll"] {
            mirdbg(&["check", file, "--llc", &folder.wrapper(redirection)]).ends(2).says(cause);
        }
    }
}

#[test]
fn check_says_when_no_rule_applies() {
    let folder = Folder::new();
    let file = folder.write("f.ll", "define void @f() {\nret void\n}");
    mirdbg(&["check", &file, "--", "-mtriple=powerpc64le"]).ends(0).says("no rule of mirdbg's applies to this target");
    assert!(!mirdbg(&["check", &file, "--", "-mtriple=amdgcn"]).ends(0).err.contains("no rule"));
}

#[test]
fn a_log_of_diffs_is_refused_by_name() {
    let folder = Folder::new();
    for form in ["-print-changed=diff", "-print-changed=cdiff", "-print-changed=diff-quiet"] {
        mirdbg(&["check", &folder.write("f.log", log_of(KERNEL, &[form]))]).ends(2).says("-print-changed=diff");
    }
}

#[test]
fn an_error_in_a_log_is_a_finding_and_its_words_in_a_string_are_none() {
    let folder = Folder::new();
    let impossible =
        "define void @f() {\n%x = call i32 asm \"\", \"={v[1:7]}\"()\nstore volatile i32 %x, ptr null\nret void\n}";
    let ran = mirdbg(&["check", "--json", &folder.write("f.log", log_of(impossible, &["-print-changed"]))]).ends(1);
    assert_eq!((ran.column("rule"), ran.column("function")), (vec!["llc-error".into()], vec!["f".into()]));

    let mut source = KERNEL.to_owned();
    for (number, text) in
        ["error: x", "Assertion x failed", "LLVM ERROR: x", "*** Bad machine code: x"].iter().enumerate()
    {
        source += &format!("\n@s{number} = addrspace(4) constant [{} x i8] c\"{text}\"", text.len());
    }
    let log = log_of(&source, &["-print-after-all"]);
    assert!(log.contains("Assertion x failed"));
    assert_eq!(mirdbg(&["check", "--json", &folder.write("f.log", log)]).ends(0).out, "");
}

#[test]
fn a_log_of_the_new_pass_manager_has_the_names_that_llc_takes() {
    if LLC.major < 22 {
        return not_tested("the new pass manager has a whole AMDGPU pipeline only from llc 22 on");
    }
    let flags = ["-mtriple=amdgcn", "-mcpu=gfx900", "-enable-new-pm", "-print-pipeline-passes", "-o=/dev/null"];
    let pipeline = llc(&flags, KERNEL).out;
    let names: Vec<&str> = pipeline.split([',', '(', ')', '<']).collect();
    let folder = Folder::new();
    let log = folder.write("f.log", log_of(KERNEL, &["-enable-new-pm", "-print-changed"]));
    let passes = mirdbg(&["passes", "--json", "--all", &log]).column("pass");
    let machine_passes = &passes[passes.iter().position(|pass| pass == "amdgpu-isel").unwrap()..];
    assert!(machine_passes.len() > 50);
    for pass in machine_passes {
        assert!(names.contains(&pass.as_str()), "llc has no pass `{pass}`");
    }
    assert_eq!(mirdbg(&["show", "--json", &log, "-p", "SIFoldOperandsPass"]).only_record()["pass"], "si-fold-operands");
}

#[test]
fn compare_names_no_pass_if_one_llc_refuses_the_file() {
    let ran = mirdbg(&["compare", "samples/wrong-fold.mir", "--other-args=-no-such-flag"]).ends(1);
    assert_eq!(ran.says("nothing was compared").out, "");
}

#[test]
fn compare_shows_a_line_that_is_only_renumbered_as_context() {
    let folder = Folder::new();
    let with = |name: &str, extra: &str| {
        let chain: String =
            (1..30).map(|n| format!("%{}:vgpr_32 = V_ADD_U32_e32 {n}, %{n}, implicit $exec\n", n + 1)).collect();
        let body = format!("{extra}%1:vgpr_32 = IMPLICIT_DEF\n{chain}S_ENDPGM 0, implicit %30");
        folder.write(name, mir("llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s", &body))
    };
    let ran =
        mirdbg(&["compare", &with("a.mir", ""), "--other-file", &with("b.mir", "%0:sreg_32 = S_MOV_B32 7\n")]).ends(1);
    let changed: Vec<&str> = ran.out.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changed, ["+ %0:sreg_32 = S_MOV_B32 7"]);
}

#[test]
fn refs_says_what_the_file_calls_a_register() {
    let file = "tests/cases/spilled-tuple.mir";
    mirdbg(&["refs", "%0", file]).ends(0).says("llc's %0 is the file's %5");
    mirdbg(&["refs", "%5", file]).ends(1).says("the file's %5 is llc's %0");
}
