//! The subcommands, against the interface.

use serde_json::json;

use crate::harness::*;
use crate::support::MIRDBG;

#[test]
fn passes_lists_every_stage_from_input_to_asm() {
    let records = mirdbg(&["passes", "--json", SPILL]).ends(0).records();
    assert!(records.iter().enumerate().all(|(at, record)| record["format"] == 1
        && record["stage"] == at
        && record["function"] == "ra_spill_above_endcf"));
    assert_eq!(
        [&records[0]["pass"], &records[0]["changed"], &records[records.len() - 1]["form"]],
        [&json!("input"), &json!(true), &json!("asm")]
    );
    let greedy: Vec<_> = records
        .iter()
        .filter(|record| record["pass"] == "greedy")
        .map(|record| record["occurrence"].as_u64().unwrap())
        .collect();
    assert!(greedy.len() > 1 && greedy.iter().copied().eq(1..=greedy.len() as u64));
    mirdbg(&["passes", SPILL]).says("unchanged").says("prologepilog");
}

#[test]
fn show_gives_the_marks_of_an_instruction() {
    let folder = Folder::new();
    let body = "liveins: $vgpr0\nundef %0.sub2:vreg_128 = COPY $vgpr0\n$sgpr4_sgpr5 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec\n\
                $exec = S_MOV_B64 7\nS_NOP 0, implicit %0.sub2\n$exec = S_MOV_B64 $sgpr4_sgpr5\nS_ENDPGM 0";
    let records = mirdbg(&["show", "--json", "--no-llc", &folder.write("a.mir", mir("llc -mtriple=amdgcn %s", body))])
        .ends(0)
        .records();
    let rows = instructions(&records[0]);
    assert_eq!(
        rows.iter().map(|row| row["exec"]["label"].as_str().unwrap()).collect::<Vec<_>>(),
        ["entry", "entry", "all", "0x7", "0x7", "entry"]
    );
    assert_eq!(
        (&rows[2]["live"]["%0"], &rows[2]["live"]["$sgpr5"], &rows[3]["exec"]["value"]),
        (&json!([2]), &json!([0]), &json!(7))
    );
    assert_eq!(rows[2]["pressure"], json!({"sgpr": 2, "vgpr": 1, "agpr": 0}));
}

#[test]
fn spills_of_sgprs_run_under_the_constant_just_written() {
    for run in ["1", "2"] {
        let records =
            mirdbg(&["show", "--json", "--run", run, "-p", "prologepilog", "samples/sgpr-spill.mir"]).ends(0).records();
        let (rows, mut constant, mut spills) = (instructions(&records[0]), None, 0);
        for row in &rows {
            let text = row["text"].as_str().unwrap();
            if text.contains("BUFFER_") {
                assert_eq!(row["exec"]["value"].as_u64(), Some(constant.unwrap()), "{text}");
                spills += 1;
            }
            constant = if text.starts_with("$exec") {
                text.rsplit(' ').find_map(|word| word.trim_end_matches(',').parse().ok())
            } else {
                constant
            };
        }
        assert!(spills >= 8 && rows[rows.len() - 1]["exec"]["kind"] == "entry");
    }
}

#[test]
fn an_instruction_keeps_its_id() {
    let stages = mirdbg(&["show", "--json", SPILL]).records();
    let ids = stages.iter().filter(|stage| stage["form"] == "mir").map(|stage| {
        instructions(stage).iter().find(|row| row["text"].as_str().unwrap().contains("1234")).unwrap()["id"].clone()
    });
    let ids: Vec<_> = ids.collect();
    assert!(ids.len() > 5 && ids.iter().all(|id| *id == ids[0]));
}

#[test]
fn diff_is_what_a_pipe_gets() {
    let diff = mirdbg(&["diff", SPILL]).ends(0).says("│+ SI_SPILL_V32_SAVE");
    assert_eq!(mirdbg(&[SPILL]).out, diff.out);
    assert!(!diff.out.contains('\x1b'));
    mirdbg(&["diff", "--unified", "-p", "prologepilog", SPILL]).says("\n- SI_SPILL_V32_SAVE").says("\n+ BUFFER_STORE");
    mirdbg(&["diff", "--color", "always", SPILL]).says("\x1b[32m");
}

#[test]
fn refs_know_aliases() {
    let folder = Folder::new();
    let body = "$sgpr12_sgpr13 = A $exec_lo\n$sgpr13 = B $sgpr13\n%3.sub1:sgpr_512 = C\nD %3.sub10\nE %3.sub0_sub1\n%4:sreg_64 = REG_SEQUENCE %9, %subreg.sub1\nF %3, $sgpr1";
    let file = folder.write("a.mir", mir("llc -mtriple=amdgcn %s", body));
    let roles = |register: &str| mirdbg(&["refs", register, "--json", "--no-llc", &file]).column("role");
    assert_eq!([roles("s13"), roles("$sgpr13")], [["def", "both"]; 2]);
    assert_eq!(roles("exec"), ["use"]);
    assert_eq!(roles("sub1"), ["def", "use", "def"]);
    assert_eq!(roles("%3.sub1"), ["def", "use", "use"]);
    mirdbg(&["refs", "s130", "--no-llc", &file]).ends(1);
    mirdbg(&["refs", "s[", "--no-llc", &file]).ends(2).says("is no register");
    let in_assembly = mirdbg(&["refs", "s5", "--json", SPILL]).ends(0);
    assert!(
        in_assembly.column("text").iter().all(|text| text.contains("s[4:5]"))
            && in_assembly.column("role") == ["def", "use"]
    );
}

#[test]
fn history_follows_an_instruction_and_its_expansion() {
    let history = mirdbg(&["history", "--json", "samples/nested-branches.mir", "--match", "SI_ELSE"]).ends(0);
    let steps: Vec<_> = history.column("pass").into_iter().zip(history.column("event")).collect();
    assert_eq!(steps[0], ("input".into(), "input".into()));
    assert!(steps.iter().any(|(pass, event)| pass == "si-lower-control-flow" && event != "deleted"), "{steps:?}");
    mirdbg(&["history", SPILL, "--match", "%5:sreg_32 = S_MOV_B32"]).ends(0).says("of the file").says("s_movk_i32");
    mirdbg(&["history", SPILL, "--match", "NO_SUCH"]).ends(1);
}

#[test]
fn compare_names_the_first_pass_that_differs() {
    mirdbg(&["compare", SPILL]).ends(0).says("no difference");
    assert_eq!(
        mirdbg(&["compare", "--json", SPILL, "--other-args", "-stress-regalloc=40"]).ends(1).column("pass").len(),
        1
    );
    assert_eq!(
        mirdbg(&["compare", "--json", SPILL, "--other-args=-enable-post-misched=0"]).ends(1).column("pass"),
        ["postmisched"]
    );
    let folder = Folder::new();
    let renumbered = folder.write("b.mir", read(SPILL).replace("%0", "%77").replace("bb.3", "bb.9"));
    mirdbg(&["compare", SPILL, "--other-file", &renumbered]).ends(0);
    for dumps in ["-print-changed", "-print-after-all"] {
        let sample = "samples/divergent-loop.mir";
        let log = llc(&["-x=mir", "-start-before=machine-sink", dumps], &read(sample)).err;
        for log in [folder.write("whole.log", &log), folder.write("cut.log", &log[..log.len() / 2])] {
            mirdbg(&["compare", sample, "--other-file", &log]).ends(0);
            mirdbg(&["compare", &log, "--other-file", sample]).ends(0);
        }
    }
}

#[test]
fn export_writes_a_test_that_passes_and_overwrites_nothing() {
    let folder = Folder::new();
    let test = folder.path("t.mir");
    let export =
        ["export", "samples/indirect-insert.ll", "-f", "uniform_index", "-p", "instruction-select", "-o", &test];
    mirdbg(&export).ends(0).says("same result");
    mirdbg(&["runs", &test]).ends(0).says("FileCheck passes");
    assert_eq!(mirdbg(&["passes", "--json", "-p", "input", &test]).column("function"), ["uniform_index"]);
    folder.write("t.mir", "mine");
    mirdbg(&export).ends(2).says("--force");
    assert_eq!(std::fs::read_to_string(&test).unwrap(), "mine");
    mirdbg(&[&export[..], &["--force"]].concat()).ends(0);
    mirdbg(&["export", &test, "-p", "instruction-select", "-o", &test, "--force"]).ends(2).says("never writes");
}

#[test]
fn runs_gives_filechecks_verdict() {
    mirdbg(&["runs", "samples/reg-sequence.mir"]).ends(0).says("RUN 1  ✓ FileCheck passes");
    let folder = Folder::new();
    mirdbg(&["runs", &folder.write("a.mir", read("samples/reg-sequence.mir").replace("-2048", "-2047"))])
        .ends(1)
        .says("FileCheck fails at line 10");
}

#[test]
fn unknown_names_list_the_known_ones() {
    mirdbg(&["show", "-f", "nope", SPILL]).ends(2).says("ra_spill_above_endcf");
    mirdbg(&["show", "-p", "greedy#9", SPILL]).ends(2).says("greedy#2");
    mirdbg(&["show", "--run", "2", SPILL]).ends(2).says("no RUN line 2");
    mirdbg(&["check", "--rule", "nope", SPILL]).ends(2).says("inactive-threads");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let script = format!("set -o pipefail; {MIRDBG} show --json samples/indirect-insert.ll | head -c 1");
    assert_eq!(run("bash", &["-c", &script], &[], b"").ends(0).err, "");
}

#[test]
fn config_mistakes_are_reported_by_line() {
    let folder = Folder::new();
    let with = |config: &str| mirdbg(&["check", SPILL, "--config", &folder.write("c.toml", config)]);
    with("[rules]\ninactive-threads = false\n").ends(0);
    with("\n\nthme = 'dark'\n").ends(2).says("line 3").says("thme");
    with("[rules]\nno-such = false\n").ends(2).says("line 2");
    with("[keys]\nquit = 'x'\nhelp = 'ctrl-banana'\n").ends(2).says("line 3").says("is no key");
}

#[test]
fn help_pages_and_the_demo_need_no_checkout() {
    mirdbg(&["--help"]).ends(0).says("Examples:");
    mirdbg(&["--version"]).ends(0).says(env!("CARGO_PKG_VERSION"));
    mirdbg(&["man"]).ends(0).says(".TH mirdbg");
    mirdbg(&["completions", "zsh"]).ends(0).says("--other-llc");
    mirdbg(&["--demo"]).ends(0).says("SI_SPILL_V32_SAVE");
}
