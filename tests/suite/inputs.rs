//! Whatever a user may bring: each opens with no flags, or gets a message that names the cause.

use crate::harness::*;
use crate::support::pty::Pty;
use crate::support::{LLC, MIRDBG, kernel};

const LOG: &str = "tests/data/spill.log";

fn changed(ran: Ran) -> Vec<String> {
    ran.ends(0)
        .records()
        .iter()
        .filter(|record| record["changed"] == true)
        .map(|record| record["pass"].as_str().unwrap().into())
        .collect()
}

fn passes(args: &[&str]) -> Vec<String> {
    changed(mirdbg(&[&["passes", "--json"], args].concat()))
}

fn dead_code(run_line: &str) -> String {
    mir(run_line, "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\nS_ENDPGM 0")
}

#[test]
fn every_shape_of_run_line_runs_its_pass() {
    let folder = Folder::new();
    for line in [
        "llc -mtriple=amdgcn -run-pass dead-mi-elimination %s -o - 2>&1|FileCheck %s",
        "llc -mtriple=amdgcn -x mir -run-pass=none,dead-mi-elimination < %s > %t",
        "llc -mtriple=amdgcn \\\n# RUN:   -passes=dead-mi-elimination -o %t %s",
        "llc -mtriple=amdgcn -start-before=dead-mi-elimination -stop-after=dead-mi-elimination %s",
        "llc -mtriple=amdgcn -run-pass=dead-mi-elimination -debug-only=x -filetype=obj -print-after-all %s",
    ] {
        assert_eq!(passes(&[&folder.write("a.mir", dead_code(line))]), ["input", "dead-mi-elimination"], "{line}");
    }
    let replaced = mirdbg(&["passes", "--json", &folder.path("a.mir"), "--", "-run-pass=machine-sink"]).ends(0);
    assert_eq!(replaced.column("pass").last().unwrap(), "machine-sink");
    assert_eq!(changed(replaced), ["input"]);
    let blocked = folder.write("b.mir", dead_code("sort %s | llc -x mir -run-pass=none"));
    mirdbg(&["passes", &blocked]).says("needs `sort`");
    assert_eq!(passes(&[&blocked]), ["input"]);
}

#[test]
fn an_expected_failure_is_no_error() {
    let folder = Folder::new();
    let failing = |line: &str, file: &str| folder.write("a.mir", read(file).replace("RUN: llc", line));
    mirdbg(&["check", &failing("RUN: not llc", "tests/faults/out-of-registers.bad.mir")])
        .ends(0)
        .says("as the RUN line expects");
    mirdbg(&["passes", &failing("RUN: not --crash llc", "tests/faults/stale-kill.bad.mir")])
        .ends(0)
        .says("as the RUN line expects");
    mirdbg(&["passes", "tests/faults/regseq-undef-lane.bad.mir"])
        .ends(1)
        .says("twoaddressinstruction")
        .says("No live subrange");
}

#[test]
fn mir_without_a_run_line_goes_on_from_where_it_stands() {
    let folder = Folder::new();
    for (flags, next) in [
        ("-stop-after=amdgpu-isel", "phi-node-elimination"),
        ("-stop-after=finalize-isel", "phi-node-elimination"),
        ("-stop-after=machine-scheduler", "virtregrewriter"),
        ("-stop-after=prologepilog", "si-insert-waitcnts"),
    ] {
        let file = folder.write("a.mir", llc(&[flags], &kernel::module(1, 1, 6)).out);
        let all = passes(&[&file]);
        assert!(all.contains(&next.into()) && all.last().unwrap() == "asm", "{flags}: {all:?}");
    }
    let generic = folder.write("a.mir", llc(&["-global-isel", "-stop-after=legalizer"], &kernel::module(1, 1, 6)).out);
    assert!(passes(&[&generic]).contains(&"instruction-select".into()));
    let wave32 = mir(
        "",
        "$sgpr4 = S_OR_SAVEEXEC_B32 -1, implicit-def $exec, implicit-def $scc, implicit $exec\n$exec_lo = S_MOV_B32 $sgpr4\nS_ENDPGM 0",
    );
    mirdbg(&["passes", &folder.write("a.mir", wave32)])
        .ends(0)
        .says("assumed -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030");
}

#[test]
fn full_goes_on_to_assembly_or_says_why_not() {
    assert_eq!(passes(&["--full", "samples/reg-sequence.mir"]).last().unwrap(), "asm");
    mirdbg(&["show", "-p", "asm", "samples/reg-sequence.mir"]).ends(2).says("--full");
    let folder = Folder::new();
    let unfit = folder.write(
        "a.mir",
        read("tests/faults/out-of-registers.bad.mir").replace("-start-before=greedy", "-run-pass=none"),
    );
    mirdbg(&["check", "--full", &unfit]).ends(0).says("not fit for the later passes");
}

#[test]
fn ir_passes_are_loaded_on_demand() {
    let ir_stages = |args: &[&str]| {
        mirdbg(&[&["passes", "--json", "samples/indirect-insert.ll"], args].concat())
            .ends(0)
            .column("form")
            .iter()
            .filter(|form| *form == "ir")
            .count()
    };
    assert!(ir_stages(&[]) < 10);
    assert!(ir_stages(&["--ir"]) > 40);
    let file = Folder::new();
    mirdbg(&["diff", "-p", "structurizecfg", &file.write("a.ll", kernel::module(3, 1, 20))]).ends(0).says("Flow");
}

#[test]
fn bitcode_opens() {
    let (folder, assembler) = (Folder::new(), std::fs::canonicalize(&LLC.path).unwrap().with_file_name("llvm-as"));
    let source = format!("target triple = \"amdgcn-amd-amdhsa\"\n{}", kernel::module(1, 1, 3));
    run(assembler.to_str().unwrap(), &["-o", &folder.path("a.bc")], &[], source.as_bytes()).ends(0);
    assert_eq!(passes(&[&folder.path("a.bc"), "--", "-mcpu=gfx900"])[0], "amdgpu-isel");
}

#[test]
fn every_kind_of_log_gives_the_same_stages() {
    let (folder, source) = (Folder::new(), kernel::module(2, 1, 5));
    let machine_passes = |flags: &[&str]| {
        let log = format!("make: building\n{}\nmake: error: later", llc(flags, &source).err);
        let all = changed(run(MIRDBG, &["passes", "--json", "-"], &[], log.as_bytes()));
        assert_eq!(all, passes(&[&folder.write("log", log)]));
        // Only -print-changed prints a dump for an analysis. The others blame a neighbour.
        all.into_iter()
            .skip_while(|pass| pass != "amdgpu-isel")
            .filter(|pass| !["liveintervals", "slotindexes", "(earlier passes)"].contains(&pass.as_str()))
            .collect::<Vec<_>>()
    };
    let expected = machine_passes(&["-print-changed"]);
    assert!(expected.len() > 10);
    assert_eq!(machine_passes(&["-print-changed=quiet"]), expected);
    for flags in [&["-print-after-all"][..], &["-print-before-all"], &["-print-before-all", "-print-after-all"]] {
        assert_eq!(machine_passes(flags), expected, "{flags:?}");
    }
    mirdbg(&["passes", &folder.write("cut", &read(LOG)[..5000])]).ends(0).says("stops short");
}

#[test]
fn the_outliner_gets_the_blame_for_its_change() {
    let body = "(i32 %a) minsize noredzone nounwind {\n".to_owned()
        + &"store volatile i32 %a, i32* @g\n".repeat(8)
        + "ret void\n}\n";
    let source = format!(
        "; RUN: llc -mtriple=aarch64 -enable-machine-outliner < %s\n@g = global i32 0\ndefine void @a{body}define void @b{body}define void @c{body}"
    );
    assert!(passes(&["-f", "a", &Folder::new().write("a.ll", source)]).contains(&"machine-outliner".into()));
}

#[test]
fn other_targets_have_liveness_and_no_exec() {
    let folder = Folder::new();
    for triple in ["x86_64", "aarch64", "riscv64"] {
        let file = folder.write("a.ll", format!("; RUN: llc -mtriple={triple} < %s\ndefine i64 @_Z3addll(i64 %a, i64 %b) {{\n%c = add i64 %a, %b\nret i64 %c\n}}\n"));
        let stage = mirdbg(&["show", "--json", "-f", "add", "-p", "finalize-isel", &file]).ends(0).records().remove(0);
        let rows = instructions(&stage);
        assert!(
            rows.iter().all(|row| row["exec"].is_null() && !row["opcode"].is_null())
                && rows[1]["live"].as_object().unwrap().len() == 2,
            "{stage}"
        );
        mirdbg(&["diff", &file]).ends(0).says("@add(long, long)  asm");
    }
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let folder = Folder::new();
    let shown = |file: &str| mirdbg(&["show", "--json", file]).ends(0).out;
    for (file, extension) in [(SPILL, "mir"), (LOG, "log")] {
        let text = read(file);
        let expected = shown(file);
        assert!(expected.contains("SI_SPILL_V32_SAVE"));
        let mut forms = vec![
            (format!("crlf.{extension}"), text.replace('\n', "\r\n").into_bytes()),
            (format!("bom é.{}", extension.to_uppercase()), format!("\u{feff}{}", text.trim_end()).into_bytes()),
            ("utf16".into(), utf16(&format!("\u{feff}{text}"))),
            (format!("latin1.{extension}"), [b"# caf\xe9\n", text.as_bytes()].concat()),
            (format!("tabs.{extension}"), text.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").into_bytes()),
        ];
        if file == LOG {
            let in_ci = |line| format!("2025-01-02T03:04:05.678Z \x1b[1m{line}\x1b[0m\n");
            forms.push(("ci.txt".into(), text.lines().map(in_ci).collect::<String>().into_bytes()));
            forms.push(("pasted.log".into(), text.replace(' ', "\u{a0}").into_bytes()));
        }
        for (name, bytes) in forms {
            assert!(shown(&folder.write(&name, &bytes)) == expected, "{name}");
            assert!(run(MIRDBG, &["show", "--json", "-"], &[], &bytes).ends(0).out == expected, "{name}, piped in");
        }
    }
}

#[test]
fn utf16_without_a_bom_is_refused_by_name() {
    let folder = Folder::new();
    for file in [SPILL, LOG] {
        let bytes = utf16(&read(file));
        mirdbg(&["show", &folder.write("a", &bytes)]).ends(2).says("UTF-16 without a BOM");
        run(MIRDBG, &["show", "-"], &[], &bytes).ends(2).says("UTF-16 without a BOM");
    }
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new();
    mirdbg(&["show", "no-such.mir"]).ends(2).says("no-such.mir: no such file");
    mirdbg(&["show", "samples"]).ends(2).says("folder");
    mirdbg(&["show", &folder.write("a.mir", " \n")]).ends(2).says("empty");
    mirdbg(&["show", &folder.write("a.mir", b"\x7fELF\0\0\0\x01")]).ends(2).says("object file");
    mirdbg(&["show", &folder.write("a.mir", b"\x89PNG\0\0\0\x01")]).ends(2).says("binary");
    mirdbg(&["show", "Cargo.toml"]).ends(2).says("neither MIR");
    mirdbg(&["show", "--llc", "no-such-llc", SPILL]).ends(2).says("not on PATH");
    mirdbg(&["show", SPILL, "--", "-mtriple=nonesuch"]).ends(1).says("lacks the target");
    let refused = folder.write("a.mir", read(SPILL).replace("S_ENDPGM", "S_ENDPG"));
    mirdbg(&["show", &refused]).ends(1).says("a.mir:35: error: llc: unknown machine instruction").says("entry & %1");
}

#[test]
fn without_llc_the_file_is_one_stage() {
    let folder = Folder::new();
    let homebrew_has_llc = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"]
        .iter()
        .any(|prefix| std::path::Path::new(prefix).join("opt/llvm/bin/llc").exists());
    let without_llc = |args: &[&str]| run(MIRDBG, args, &[("PATH", &folder.path("")), ("LLC", "")], b"").ends(0);
    without_llc(&["show", SPILL]).says("entry & %1");
    // mirdbg finds Homebrew's llc whatever the PATH is.
    if !homebrew_has_llc {
        assert_eq!(without_llc(&["passes", "--json", SPILL]).says("apt-get install llvm").column("pass"), ["input"]);
    }
}

#[test]
fn a_short_run_that_fails_leaves_no_stages_behind() {
    let folder = Folder::new();
    let source = kernel::module(1, 4, 60);
    assert!(source.len() > 16 << 10, "a small module gets no run for one function");
    let file = folder.write("a.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\n{source}"));
    let name = mirdbg(&["passes", "--json", "--no-llc", &file]).column("function").remove(1);
    let expected = mirdbg(&["passes", "--json", "-f", &name, &file]).ends(0);
    // The run for one function prints all its dumps, and then fails.
    let llc = folder.wrapper(&format!(
        "case \"$*\" in *filter-print-funcs*) {} \"$@\"; touch {}; exit 1;; esac",
        LLC.path,
        folder.path("failed")
    ));
    let ran = mirdbg(&["passes", "--json", "-f", &name, "--llc", &llc, &file]).ends(0);
    assert!(std::fs::exists(folder.path("failed")).unwrap());
    assert_eq!(ran.out, expected.out);
    assert_eq!(ran.err, expected.err);
}

#[test]
fn stages_are_shown_while_llc_still_runs() {
    let folder = Folder::new();
    let llc = folder.wrapper(&format!("case \"$*\" in *print-changed*) {} \"$@\"; sleep 600;; esac", LLC.path));
    Pty::open((180, 44), &[SPILL, "--llc", &llc]).sees("prologepilog");
}

#[test]
fn the_trace_goes_to_its_file_alone() {
    let folder = Folder::new();
    let file = folder.path("trace");
    let untraced = mirdbg(&["passes", SPILL]).ends(0);
    let trace = |filter: &str| {
        let ran = run(MIRDBG, &["passes", SPILL], &[("MIRDBG_LOG", &file), ("MIRDBG_LOG_FILTER", filter)], b"").ends(0);
        assert_eq!(ran.out, untraced.out);
        assert_eq!(ran.err, untraced.err);
        read(&file)
    };
    let all = trace("");
    for event in ["load started", "-print-changed", "llc exited with status 0 time=", "load ended"] {
        assert!(all.contains(event), "no `{event}` in:\n{all}");
    }
    let only_llc = trace("mirdbg::load::compiler=debug");
    assert!(only_llc.contains("llc exited") && !only_llc.contains("load started"), "{only_llc}");
    assert!(!trace("info").contains("llc exited"));
}

#[test]
fn a_trace_that_cannot_be_had_is_an_error() {
    let folder = Folder::new();
    let traced = |file: &str, filter: &str| {
        run(MIRDBG, &["passes", SPILL], &[("MIRDBG_LOG", &folder.path(file)), ("MIRDBG_LOG_FILTER", filter)], b"")
    };
    traced("no/folder", "").ends(2).says("MIRDBG_LOG: cannot write").says("no/folder");
    traced("trace", "mirdbg=loud").ends(2).says("MIRDBG_LOG_FILTER: in `mirdbg=loud`");
    traced("trace", "analysis=trace").ends(2).says("`analysis` is neither a level nor a module");
}

#[test]
fn a_trace_beside_the_input_tells_of_a_reload_and_causes_none() {
    let folder = Folder::new();
    let input = folder.write("a.mir", read(SPILL));
    let trace = folder.path("trace");
    let variables = [("MIRDBG_LOG", trace.as_str()), ("MIRDBG_LOG_FILTER", "trace")];
    let mut pty = Pty::spawn((180, 44), MIRDBG, &[&input], &variables);
    pty.sees("1 error").settle();
    std::fs::rename(folder.write("a.tmp", read(SPILL).replace("1234", "1111")), &input).unwrap();
    pty.sees("1111").settle();
    let trace = read(&trace);
    assert!(trace.contains("files changed"), "{trace}");
    assert_eq!(trace.matches("load started").count(), 2, "{trace}");
    assert!(!String::from_utf8_lossy(&pty.raw).contains("load started"));
}
