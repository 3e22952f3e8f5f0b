//! The subcommands, against the interface.

use serde_json::json;

use crate::harness::*;
use crate::support::MIRDBG;

#[test]
fn passes_lists_every_stage_from_input_to_asm() {
    let records = mirdbg(&["passes", "--json", SPILL]).ends(0).records();
    let mut greedy_runs = 0;
    for (stage, record) in records.iter().enumerate() {
        assert_eq!(record["format"], 1);
        assert_eq!(record["stage"], stage);
        assert_eq!(record["function"], "ra_spill_above_endcf");
        if record["pass"] == "greedy" {
            greedy_runs += 1;
            assert_eq!(record["occurrence"], greedy_runs);
        }
    }
    assert!(greedy_runs > 1);
    assert_eq!(records[0]["pass"], "input");
    assert_eq!(records[0]["changed"], true);
    assert_eq!(records.last().unwrap()["form"], "asm");
    mirdbg(&["passes", SPILL]).ends(0).says("unchanged").says("prologepilog");
}

#[test]
fn show_gives_the_marks_of_an_instruction() {
    let body = "\
        liveins: $vgpr0
        undef %0.sub2:vreg_128 = COPY $vgpr0
        $sgpr4_sgpr5 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec
        $exec = S_MOV_B64 7
        S_NOP 0, implicit %0.sub2
        $exec = S_MOV_B64 $sgpr4_sgpr5
        S_ENDPGM 0";
    let stage = show_as_written(&mir("llc -mtriple=amdgcn %s", body));
    let rows = instructions(&stage);
    let labels: Vec<&str> = rows.iter().map(|row| text_field(&row["exec"], "label")).collect();
    assert_eq!(labels, ["entry", "entry", "all", "0x7", "0x7", "entry"]);
    assert_eq!(rows[2]["live"]["%0"], json!([2]));
    assert_eq!(rows[2]["live"]["$sgpr5"], json!([0]));
    assert_eq!(rows[2]["pressure"], json!({"sgpr": 2, "vgpr": 1, "agpr": 0}));
    assert_eq!(rows[3]["exec"]["value"], 7);
}

#[test]
fn spills_of_sgprs_run_under_the_constant_just_written() {
    for run in ["1", "2"] {
        let args = ["show", "--json", "--run", run, "-p", "prologepilog", "samples/sgpr-spill.mir"];
        let stage = mirdbg(&args).ends(0).records().remove(0);
        let rows = instructions(&stage);
        let mut constant: Option<u64> = None;
        let mut spills = 0;
        for row in &rows {
            let text = text_field(row, "text");
            if text.contains("BUFFER_") {
                assert_eq!(row["exec"]["value"], constant.unwrap(), "{text}");
                spills += 1;
            }
            if text.starts_with("$exec") {
                constant = text.rsplit(' ').find_map(|word| word.trim_end_matches(',').parse().ok());
            }
        }
        assert!(spills >= 8, "{spills}");
        assert_eq!(rows.last().unwrap()["exec"]["kind"], "entry");
    }
}

#[test]
fn an_instruction_keeps_its_id() {
    let stages = mirdbg(&["show", "--json", SPILL]).ends(0).records();
    let mut ids = Vec::new();
    for stage in stages.iter().filter(|stage| stage["form"] == "mir") {
        let rows = instructions(stage);
        let followed = rows.iter().find(|row| text_field(row, "text").contains("1234")).unwrap();
        let id = followed["id"].as_u64().unwrap();
        assert_eq!(rows.iter().filter(|row| row["id"] == id).count(), 1, "after {}", stage["pass"]);
        ids.push(id);
    }
    assert!(ids.len() > 5, "{ids:?}");
    assert!(ids.iter().all(|&id| id == ids[0]), "{ids:?}");
}

#[test]
fn diff_is_what_a_pipe_gets() {
    let diff = mirdbg(&["diff", SPILL]).ends(0).says("│+ SI_SPILL_V32_SAVE");
    assert_eq!(mirdbg(&[SPILL]).ends(0).out, diff.out);
    assert!(!diff.out.contains('\x1b'));
    let unified = mirdbg(&["diff", "--unified", "-p", "prologepilog", SPILL]).ends(0);
    unified.says("\n- SI_SPILL_V32_SAVE").says("\n+ BUFFER_STORE");
    mirdbg(&["diff", "--color", "always", SPILL]).ends(0).says("\x1b[32m");
}

#[test]
fn refs_know_aliases() {
    let folder = Folder::new();
    let body = "\
        $sgpr12_sgpr13 = A $exec_lo
        $sgpr13 = B $sgpr13
        %3.sub1:sgpr_512 = C
        D %3.sub10
        E %3.sub0_sub1
        %4:sreg_64 = REG_SEQUENCE %9, %subreg.sub1
        F %3, $sgpr1";
    let file = folder.write("a.mir", mir("llc -mtriple=amdgcn %s", body));
    let roles = |register: &str| mirdbg(&["refs", register, "--json", "--no-llc", &file]).ends(0).column("role");
    assert_eq!(roles("s13"), ["def", "both"]);
    assert_eq!(roles("$sgpr13"), ["def", "both"]);
    assert_eq!(roles("exec"), ["use"]);
    assert_eq!(roles("sub1"), ["def", "use", "def"]);
    assert_eq!(roles("%3.sub1"), ["def", "use", "use"]);
    mirdbg(&["refs", "s130", "--no-llc", &file]).ends(1).says("no instruction names");
    mirdbg(&["refs", "s[", "--no-llc", &file]).ends(2).says("is no register");
}

#[test]
fn refs_look_inside_the_tuples_of_assembly() {
    let refs = mirdbg(&["refs", "s5", "--json", SPILL]).ends(0);
    assert_eq!(refs.column("role"), ["def", "use"]);
    for text in refs.column("text") {
        assert!(text.contains("s[4:5]"), "{text}");
    }
}

#[test]
fn history_follows_an_instruction_and_its_expansion() {
    let events = mirdbg(&["history", "--json", "samples/nested-branches.mir", "--match", "SI_ELSE"]).ends(0).records();
    assert_eq!(events[0]["pass"], "input");
    assert_eq!(events[0]["event"], "input");
    let lowering = events.iter().find(|event| event["pass"] == "si-lower-control-flow").unwrap();
    assert_eq!(lowering["event"], "expanded");
    assert!(lowering["expansion"].to_string().contains("S_OR_SAVEEXEC_B64"), "{lowering}");

    mirdbg(&["history", SPILL, "--match", "%5:sreg_32 = S_MOV_B32"]).ends(0).says("of the file").says("s_movk_i32");
    mirdbg(&["history", SPILL, "--match", "NO_SUCH"]).ends(1).says("no instruction holds");
}

#[test]
fn compare_names_the_first_pass_that_differs() {
    mirdbg(&["compare", SPILL]).ends(0).says("no difference");
    let parting = |flags: &str| mirdbg(&["compare", "--json", SPILL, "--other-args", flags]).ends(1).column("pass");
    assert_eq!(parting("-stress-regalloc=40"), ["greedy"]);
    assert_eq!(parting("-enable-post-misched=0"), ["postmisched"]);
}

#[test]
fn compare_takes_renumbering_for_no_difference() {
    let folder = Folder::new();
    let renumbered = read(SPILL).replace("%0", "%77").replace("bb.2", "bb.9");
    assert!(renumbered.contains("%77") && renumbered.contains("bb.9"));
    mirdbg(&["compare", SPILL, "--other-file", &folder.write("b.mir", renumbered)]).ends(0).says("no difference");
}

#[test]
fn compare_finds_a_log_equal_to_its_own_run() {
    let folder = Folder::new();
    let sample = "samples/divergent-loop.mir";
    for dump_flag in ["-print-changed", "-print-after-all"] {
        let log = llc(&["-x=mir", "-start-before=machine-sink", dump_flag], &read(sample)).err;
        for log in [folder.write("whole.log", &log), folder.write("cut.log", &log[..log.len() / 2])] {
            mirdbg(&["compare", sample, "--other-file", &log]).ends(0).says("no difference");
            mirdbg(&["compare", &log, "--other-file", sample]).ends(0).says("no difference");
        }
        // A log must not pass for equal to anything at all.
        let tampered = folder.write("tampered.log", log.replace("S_ANDN2_B64", "S_NAND_B64"));
        mirdbg(&["compare", sample, "--other-file", &tampered]).ends(1).says("si-lower-control-flow");
    }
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
    with("[rules]\ninactive-threads = false\n").ends(0).says("1 function checked: 0 errors");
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

#[test]
fn a_unique_part_names_a_function_or_a_pass_and_the_other_runs_are_told() {
    let file = "samples/indirect-insert.ll";
    let ran = mirdbg(&["passes", "--json", "-f", "unif", "-p", "phi-node", file]).ends(0);
    assert_eq!(ran.column("function"), ["uniform_index"]);
    assert_eq!(ran.column("pass"), ["phi-node-elimination"]);
    mirdbg(&["passes", "-f", "index", file]).ends(2).says("several names: divergent_index, uniform_index");
    // This is the whole name of an IR pass, and a part of `machine-sink`.
    assert_eq!(mirdbg(&["passes", "--json", "-f", "unif", "-p", "sink", file]).ends(0).column("pass"), ["sink"]);

    let first = mirdbg(&["passes", "--json", "-p", "greedy", "tests/data/spill.log"]).ends(0);
    assert_eq!(first.only_record()["occurrence"], 1);
    first.says("-p also takes greedy#2 (unchanged), greedy#3");
}
