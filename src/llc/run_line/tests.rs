use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The first call of llc among `commands`, each line of which becomes a RUN line.
fn first(commands: &str) -> RunLine {
    let source: String = commands.lines().map(|line| format!("# RUN: {line}\n")).collect();
    run_lines(&source).remove(0)
}

#[test]
fn every_shape_gives_the_same_flags() {
    for commands in [
        "llc -mcpu=a -run-pass b %s -o - | FileCheck %s",
        "llc < %s --mcpu 'a' \\\n  -run-pass=\"b\" 2>&1|FileCheck %s",
        "cat %s | %llc_dwarf -mcpu=a -run-pass=b - >%t 2> %t.err",
        "rm -f %t && env A=B not llc-22 -mcpu=a %s -run-pass=b; echo || true",
        "%if x %{ llc -mcpu=a %if asserts %{ -stats %} %else %{ -run-pass=b %} %s %}",
        "llc -load x.so -mcpu=a @flags -run-pass=b %s other.ll -o /etc/x",
    ] {
        let run = first(commands);
        assert_eq!(run.args.words(), ["-mcpu=a", "-run-pass=b"], "{commands}");
        assert_eq!(run.blocked, None, "{commands}");
    }
}

#[test]
fn reads_comments_as_lit_does() {
    let source = "; RUN: opt %s\n// RUN: llc \\\n// RUN: %s\n# NORUN: llc %s\n# DEFINE: %{cpu} = a\n\
        # DEFINE: %{run} = llc -mcpu=%{cpu} %s\n# REDEFINE: %{cpu} = b\n#RUN:%{run}\n# END.\n# RUN: llc %s";
    let runs = run_lines(source);
    assert_eq!(
        runs.iter().map(|run| (run.line, &*run.text)).collect::<Vec<_>>(),
        [(2, "llc %s"), (4, "llc %s"), (8, "%{run}")]
    );
    assert_eq!(runs[2].args.value("mcpu"), Some("b"));
}

#[test]
fn knows_what_is_expected() {
    assert_eq!(first("llc %s -o -").expect, Expect::Success);
    assert_eq!(first("not llc %s -o /dev/null").expect, Expect::Failure);
    assert_eq!(first("not --crash llc < %s >/dev/null").expect, Expect::Crash);
}

#[test]
fn says_why_a_line_cannot_run() {
    for (commands, reason) in [
        ("sed -n p %s | not llc", "`-n`"),
        ("llvm-link %s -o %t.bc\nopt %t.bc | llc", "needs `llvm-link`"),
        ("split-file %s %t\nrm -rf %t\nllc %t/a.ll", "not this file"),
        ("split-file %s %t\npython3 edit.py %t\nllc %t/a.ll", "needs `python3`"),
        ("split-file %s %t\ncd %t\ncd /\nllc a.ll", "not this file"),
        ("split-file %s %S\nllc %S/a.ll", "not this file"),
        ("opt -p dot-cfg %s | llc", "dot-cfg"),
        ("opt %s 2>&1 >/dev/null | llc", "not its result"),
        ("false || opt %s -o %t\nllc %t", "only if another fails"),
        ("sed s/a/b/ %s > %t\nsed s/b/c/ %t > %t\nllc %t", "while it reads it"),
        ("llc %S/Inputs/a.ll", "not this file"),
        ("llc -version", "no input"),
        ("llc %s -mcpu='a", "quote"),
        ("llc %s -mcpu=$(id)", "shell"),
        ("llc %s -mtriple=%itanium_abi_triple", "lit"),
        ("llc %s -run-pass=dot-machine-cfg", "dot-machine-cfg"),
    ] {
        assert!(first(commands).blocked.unwrap().contains(reason), "{commands}");
    }
}

#[test]
fn a_file_that_doubles_again_and_again_is_not_made() {
    let doubling = "cat %t.a %t.a > %t.b\ncat %t.b %t.b > %t.a\n".repeat(100);
    assert!(first(&format!("cat %s > %t.a\n{doubling}llc %t.a")).blocked.unwrap().contains("more than 64 commands"));
}

#[test]
fn a_line_that_only_reads_a_file_leaves_it_for_the_next() {
    let source = "; RUN: split-file %s %t\n; RUN: env A=B llc %t/a.ll -basic-block-sections=%t/b\n\
        ; RUN: llc %t/a.ll -basic-block-sections=%t/c\n; RUN: llc %t/a.ll -basic-block-sections=%t/c";
    let runs = run_lines(source);
    assert_eq!(runs[1].preparation.as_ref().unwrap().side_files.len(), 1);
    assert_eq!(runs[2].preparation, runs[1].preparation);
}

#[test]
fn follows_the_output_to_file_check() {
    for (commands, has_file_check) in [
        ("llc < %s | FileCheck %s", true),
        ("llc < %s | sort | FileCheck %s", true),
        ("llc %s -o %t\nFileCheck --input-file=%t %s", true),
        ("llc %s -o - 2>%t.err\nsort %t.err > %t\nFileCheck %s < %t", true),
        ("llc %s -o %t\nllc %s -o %t\nFileCheck %s < %t", false),
        ("llc %s -o %t\nopt %s | FileCheck %s", false),
    ] {
        assert_eq!(first(commands).has_file_check, has_file_check, "{commands}");
    }
}

#[test]
fn resolves_paths_once() {
    let run = first("llc %s -pass-remarks-output=%t.yaml -fs-profile-file=%S/p");
    let args = run.resolve(Path::new("/a %t/f.mir"), Path::new("/scratch"));
    assert_eq!(args.words(), ["-pass-remarks-output=/scratch/tmp.yaml", "-fs-profile-file=/a %t/p"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn mutated_lines_are_neither_lost_nor_unsafe(
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[-|&;<>'\"\\\\%{}()=@ éOI12]{0,2}"), 0..12),
        cut in any::<prop::sample::Index>(),
    ) {
        let tail = "-O2 -load x -passes='a<b>' %if a %{ -o %t %} %else %{ -I x %} < %s 2>&1 | FileCheck -DA=1 %s";
        let mut pieces: Vec<String> = tail.chars().map(String::from).collect();
        for (index, replacement) in edits {
            *index.get_mut(&mut pieces) = replacement;
        }
        for tail in [pieces.concat(), pieces[..cut.index(pieces.len())].concat()] {
            let runs = run_lines(&format!("# RUN: llc %s\n# RUN: not llc {tail}"));
            prop_assert_eq!(runs.len(), 2);
            let args = runs[1].resolve(Path::new("f"), Path::new("t"));
            prop_assert!(!args.has("o"));
            prop_assert!(!args.has("load"));
            prop_assert!(args.words().iter().all(|w| w.starts_with('-')));
        }
    }
}
