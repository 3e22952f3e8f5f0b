//! Aliases, slots, pressure and the rules on the CPU targets.

use serde_json::{Value, json};

use crate::harness::*;

fn file(folder: &Folder, triple: &str, body: &str) -> String {
    folder.write("f.mir", mir(&format!("llc -mtriple={triple} -run-pass=none -o - %s"), body))
}

fn rules(triple: &str, body: &str) -> Vec<String> {
    mirdbg(&["check", "--json", "--no-llc", &file(&Folder::new(), triple, body)]).column("rule")
}

fn roles(triple: &str, query: &str, body: &str) -> Vec<String> {
    mirdbg(&["refs", "--json", "--no-llc", query, &file(&Folder::new(), triple, body)]).column("role")
}

fn live(triple: &str, body: &str) -> Vec<Value> {
    let stage = mirdbg(&["show", "--json", "--no-llc", &file(&Folder::new(), triple, body)]).only_record();
    instructions(&stage).into_iter().map(|instruction| instruction["live"].clone()).collect()
}

#[test]
fn refs_finds_aliases_and_the_assemblers_names() {
    let x86 = "$rax = MOV64rr $rdi\n$ah = MOV8ri 1\n$ecx = ADD32rr $ecx, $eax\n$cl = MOV8rr $al";
    assert_eq!(roles("x86_64", "$rax", x86), ["def", "def", "use", "use"]);
    assert_eq!(roles("x86_64", "%al", x86), ["def", "use", "use"]);
    let aarch64 = "$q0_q1 = LD1Twov16b $x0\n$s1 = FMOVWSr $w0\n$z31_z0 = IMPLICIT_DEF";
    assert_eq!(roles("aarch64", "v0.4s", aarch64), ["def", "def"]);
    assert_eq!(roles("aarch64", "{ v1.16b, v2.16b }", aarch64), ["def", "def"]);
    assert_eq!(roles("aarch64", "w0", aarch64), ["use", "use"]);
    let riscv = "$x8 = ADDI $x10, 1\n$v8m2 = VL2RE8_V $x8\n$v12 = VMV1R_V $v9";
    assert_eq!(roles("riscv64", "fp", riscv), ["def", "use"]);
    assert_eq!(roles("riscv64", "v9", riscv), ["def", "use"]);
    assert_eq!(roles("armv7", "s3", "$q0 = VORRq $q1, $q1, 14, $noreg\n$d4 = VMOVD $d1, 14, $noreg"), ["def", "use"]);
}

#[test]
fn assembly_has_roles() {
    let source = "define i32 @f(i32 %a, i32 %b) nounwind {\n  %sum = mul i32 %a, %b\n  ret i32 %sum\n}";
    let folder = Folder::new();
    let file = folder.write("f.ll", source);
    for (flags, query, expected) in [
        ("-mtriple=x86_64", "rax", &["def", "both"][..]),
        ("-mtriple=x86_64 -x86-asm-syntax=intel", "rax", &["def", "both"]),
        ("-mtriple=x86_64", "eflags", &["def"]),
        ("-mtriple=aarch64", "x1", &["use"]),
        ("-mtriple=riscv64 -mattr=+m", "x10", &["both"]),
        ("-mtriple=armv7", "r1", &["use"]),
    ] {
        let args = [&["refs", "--json", query, &file, "--"][..], &flags.split(' ').collect::<Vec<_>>()].concat();
        assert_eq!(mirdbg(&args).column("role"), expected, "{query} with {flags}");
    }
}

#[test]
fn a_narrow_write_keeps_the_rest_or_clears_it_as_the_processor_does() {
    let kept = live("x86_64", "$rax = MOV64ri 1\n$al = MOV8ri 2\nRET64 implicit $rax");
    assert_eq!(kept[0], json!({"$rax": [1, 2, 3]}));
    let cleared = live("x86_64", "$rax = MOV64ri 1\n$eax = MOV32ri 2\nRET64 implicit $rax");
    assert_eq!(cleared[..2], [json!({}), json!({"$rax": [0, 1, 2, 3]})]);
    let constant =
        live("aarch64", "$wzr = SUBSWri $wzr, 0, 0, implicit-def $nzcv\n$w0 = CSINCWr $wzr, $wzr, 0, implicit $nzcv");
    assert_eq!(constant[0], json!({"$nzcv": [0]}));
}

#[test]
fn the_rules_about_lanes_and_kills_hold_on_each_target() {
    for (triple, class, [low, high], register) in [
        ("x86_64", "gr16_abcd", ["sub_8bit", "sub_8bit_hi"], "$al"),
        ("aarch64", "qq", ["qsub0", "qsub1"], "$q0"),
        ("riscv64", "vrm2", ["sub_vrm1_0", "sub_vrm1_1"], "$v8"),
        ("armv7", "qpr", ["dsub_0", "dsub_1"], "$d0"),
    ] {
        let with = |flag: &str, uses: &str| {
            rules(triple, &format!("liveins: {register}\n{flag}%0.{low}:{class} = COPY {register}\n{uses}"))
        };
        assert_eq!(with("undef ", &format!("USE %0.{low}")), [""; 0], "{triple}");
        assert_eq!(with("undef ", &format!("USE %0.{high}")), ["undefined-lane"], "{triple}");
        assert_eq!(with("", &format!("USE %0.{low}")), ["undef-flag-missing"], "{triple}");
        assert_eq!(with("undef ", &format!("USE killed {register}\nUSE {register}")), ["stale-kill"], "{triple}");
    }
}

#[test]
fn a_call_preserves_only_the_low_half_of_a_vector_register() {
    let stored = |store: &str| {
        let call = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
        rules("aarch64", &format!("liveins: $q8, $x19\n{call}\n{store}, $x19, 0"))
    };
    assert_eq!(stored("STRDui $d8"), [""; 0]);
    assert_eq!(stored("STRQui $q8"), ["undefined-lane"]);
}

/// The passes that `changed-flag-source` names in a log of two stages, `a` and `b`.
fn changed_flags(triple: &str, properties: &str, stages: [&[&str]; 2]) -> Vec<String> {
    let dump = |pass: &str, lines: &[&str]| {
        let head = format!("# *** IR Dump After P ({pass}) ***:\n# Machine code for function f: {properties}");
        format!("{head}\n\nbb.0:\n  {}\n\n# End machine code for function f.\n\n", lines.join("\n  "))
    };
    let folder = Folder::new();
    let log = folder.write("f.log", dump("a", stages[0]) + &dump("b", stages[1]));
    let triple = format!("-mtriple={triple}");
    mirdbg(&["check", "--json", "--rule", "changed-flag-source", &log, "--", &triple]).column("pass")
}

/// For a pass that puts the second of three lines first.
fn after_swapping(triple: &str, [first, second, reader]: [&str; 3]) -> Vec<String> {
    changed_flags(triple, "NoPHIs, NoVRegs", [&[first, second, reader], &[second, first, reader]])
}

#[test]
fn a_compare_may_go_with_the_repeated_code_that_leads_up_to_it() {
    let after_dropping = |mask: &str| {
        let first = [
            "%0:gr32 = COPY $edi",
            "%9:gr32 = COPY $esi",
            "%1:gr32 = AND32ri %0:gr32, 7, implicit-def dead $eflags",
            "%2:gr32 = ADD32ri %1:gr32, -2, implicit-def dead $eflags",
            "CMP32ri %2:gr32, 3, implicit-def $eflags",
            "%3:gr8 = SETCCr 4, implicit $eflags",
        ];
        let mask = format!("%4:gr32 = AND32ri {mask}, implicit-def dead $eflags");
        let second = [
            &mask,
            "%5:gr32 = ADD32ri %4:gr32, -2, implicit-def dead $eflags",
            "CMP32ri %5:gr32, 3, implicit-def $eflags",
        ];
        let reader = ["%6:gr8 = SETCCr 12, implicit $eflags"];
        changed_flags("x86_64", "IsSSA", [&[&first[..], &second, &reader].concat(), &[&first[..], &reader].concat()])
    };
    assert_eq!(after_dropping("%0:gr32, 7"), [""; 0]);
    assert_eq!(after_dropping("%0:gr32, 15"), ["b"]);
    assert_eq!(after_dropping("%9:gr32, 7"), ["b"]);
}

#[test]
fn compares_of_two_like_values_may_change_places_unless_they_are_loaded() {
    let after_swapping_compares = |value: &str| {
        let values = [format!("%0:gr32 = {value}"), format!("%1:gr32 = {value}")];
        let compares = ["CMP32ri %0:gr32, 3, implicit-def $eflags", "CMP32ri %1:gr32, 3, implicit-def $eflags"];
        let code = |[first, second]: [usize; 2]| {
            [&values[0], &values[1], compares[first], compares[second], "%2:gr8 = SETCCr 4, implicit $eflags"]
        };
        changed_flags("x86_64", "IsSSA", [&code([0, 1]), &code([1, 0])])
    };
    assert_eq!(after_swapping_compares("MOVZX32rr8 $dil"), [""; 0]);
    assert_eq!(after_swapping_compares("MOV32rm $rdi, 1, $noreg, 0, $noreg :: (volatile load (s32))"), ["b"]);
}

#[test]
fn a_reader_that_gets_other_flags_or_another_mode_is_found() {
    let x86 = [
        "CMP32rr $edi, $esi, implicit-def $eflags",
        "TEST32rr $edx, $edx, implicit-def $eflags",
        "$al = SETCCr 4, implicit $eflags",
    ];
    assert_eq!(after_swapping("x86_64", x86), ["b"]);
    let aarch64 = [
        "$w3 = SUBSWri $w0, 1, 0, implicit-def $nzcv",
        "$w4 = ANDSWrr $w1, $w2, implicit-def $nzcv",
        "$w0 = CSINCWr $wzr, $wzr, 0, implicit $nzcv",
    ];
    assert_eq!(after_swapping("aarch64", aarch64), ["b"]);
    let riscv = [
        "WriteFRMImm 2, implicit-def $frm",
        "WriteFRMImm 3, implicit-def $frm",
        "$f10_f = FADD_S $f10_f, $f11_f, 7, implicit $frm",
    ];
    assert_eq!(after_swapping("riscv64", riscv), ["b"]);
    let arm = [
        "CMPrr $r0, $r1, 14, $noreg, implicit-def $cpsr",
        "TSTri $r2, 1, 14, $noreg, implicit-def $cpsr",
        "$r0 = MOVi 1, 0, $cpsr, $noreg",
    ];
    assert_eq!(after_swapping("armv7", arm), ["b"]);
    assert_eq!(after_swapping("x86_64", ["$ecx = MOV32ri 1", x86[0], x86[2]]), [""; 0]);
}

#[test]
fn spills_and_reloads_are_those_that_llc_marks_in_its_assembly() {
    for sample in ["x86-spill", "aarch64-tuple", "arm-quad"].map(|name| format!("samples/{name}.ll")) {
        let assembly = mirdbg(&["show", "-p", "asm", &sample]).out;
        let stages = mirdbg(&["passes", "--json", &sample]).records();
        let last = &stages.iter().rfind(|stage| stage["form"] == "mir").unwrap()["resources"];
        let marked = |word: &str| json!(assembly.lines().filter(|line| line.contains(word)).count());
        assert_eq!([&last["spills"], &last["reloads"]], [&marked(" Spill"), &marked(" Reload")], "{sample}");
    }
}

#[test]
fn pressure_counts_the_registers_of_each_file() {
    let folder = Folder::new();
    let body = "liveins: $x10\n%0:vrm4 = VL4RE8_V $x10\n%1:fpr64 = FLD $x10, 0\nUSE %0.sub_vrm2_1\nUSE %1";
    let stage = mirdbg(&["show", "--json", "--no-llc", &file(&folder, "riscv64", body)]).only_record();
    assert_eq!(instructions(&stage)[0]["pressure"], json!({"gpr": 1, "fpr": 0, "vr": 2}));
    assert_eq!(instructions(&stage)[1]["pressure"], json!({"gpr": 0, "fpr": 1, "vr": 2}));
}
