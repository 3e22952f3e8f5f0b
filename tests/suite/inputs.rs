//! Whatever a user may bring: each opens with no flags, or gets a message that names the cause.

use crate::harness::*;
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
    assert_eq!(passes(&[&folder.path("a.mir"), "--", "-run-pass=machine-sink"]), ["input"]);
    let blocked = folder.write("b.mir", dead_code("sed s/a/b/ %s | llc -x mir -run-pass=none"));
    mirdbg(&["passes", &blocked]).says("needs `sed` first").says("input");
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
            .column("form")
            .iter()
            .filter(|form| *form == "ir")
            .count()
    };
    assert!(ir_stages(&[]) < 10 && ir_stages(&["--ir"]) > 40);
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
        mirdbg(&["diff", &file]).says("@add(long, long)  asm");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let folder = Folder::new();
    let shown = |file: &str| mirdbg(&["show", "--json", file]).ends(0).out;
    let utf16 =
        |text: &str| [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (file, extension) in [(SPILL, "mir"), (LOG, "log")] {
        let (text, expected) = (read(file), shown(file));
        let mut forms = vec![
            (format!("crlf.{extension}"), text.replace('\n', "\r\n").into_bytes()),
            (format!("bom é.{}", extension.to_uppercase()), format!("\u{feff}{}", text.trim_end()).into_bytes()),
            ("utf16".into(), utf16(&text)),
            (format!("latin1.{extension}"), [b"# caf\xe9\n", text.as_bytes()].concat()),
            (format!("tabs.{extension}"), text.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").into_bytes()),
        ];
        forms.extend((file == LOG).then(|| {
            (
                "ci.txt".into(),
                text.lines()
                    .flat_map(|line| format!("2025-01-02T03:04:05.678Z \x1b[1m{line}\x1b[0m\n").into_bytes())
                    .collect(),
            )
        }));
        forms.extend((file == LOG).then(|| ("pasted.log".into(), text.replace(' ', "\u{a0}").into_bytes())));
        for (name, bytes) in forms {
            assert!(shown(&folder.write(&name, bytes)) == expected, "{name}");
        }
    }
    assert_eq!(run(MIRDBG, &["show", "--json", "-"], &[], read(SPILL).as_bytes()).out, shown(SPILL));
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new();
    mirdbg(&["show", "no-such.mir"]).ends(2).says("no-such.mir: no such file");
    mirdbg(&["show", "samples"]).ends(2).says("folder");
    mirdbg(&["show", &folder.write("a.mir", " \n")]).ends(2).says("empty");
    mirdbg(&["show", &folder.write("a.mir", b"\x7fELF\0\0\0\x01")]).ends(2).says("binary");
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
    let ran = run(MIRDBG, &["show", SPILL], &[("PATH", &folder.path("")), ("LLC", "")], b"").ends(0).says("entry & %1");
    assert_eq!(ran.err.contains("apt-get install llvm"), !homebrew_has_llc);
}
