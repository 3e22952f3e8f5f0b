//! Source files and compile commands, with the real clang and rustc.

use serde_json::{Value, json};

use crate::harness::*;
use crate::support::pty::Pty;
use crate::support::{CLANG, LLC, MIRDBG};

const WIDE: (u16, u16) = (180, 44);
const HEADER: &str = "static inline int scaled(int x, int n) {\n    return x * 1234 / n;\n}\n";
const C: &str = "#include \"a.h\"\nint f(int *p, int n) {\n    return scaled(p[3], n) + p[5];\n}\n";
const RUST: &str = "pub fn third(a: u32, b: u32) -> u32 {\n    (a ^ b) / 3\n}\n";
const HIP: &str = "__attribute__((global)) void k(float *p) {\n    p[__builtin_amdgcn_workitem_id_x()] *= 3;\n}\nint on_host() { return 1; }\n";

pub fn c_project() -> (Folder, String) {
    let folder = Folder::new();
    folder.write("a.h", HEADER);
    let file = folder.write("a.c", C);
    (folder, file)
}

fn names_in(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Runs a line of shell in the folder, in which `mirdbg` and `clang` are those under test.
fn shell(folder: &Folder, line: &str) -> Ran {
    let line = line.replace("mirdbg", MIRDBG).replace("clang", &CLANG);
    run("sh", &["-c", &format!("cd {} && {line}", folder.path(""))], &[], b"")
}

fn instruction_lines(assembly: &str) -> Vec<&str> {
    assembly.lines().filter(|line| line.starts_with('\t') && line[1..].starts_with(char::is_alphabetic)).collect()
}

fn lines_cited(stage: &Value, file: &str) -> Vec<u64> {
    let mut lines = Vec::new();
    for instruction in instructions(stage) {
        let inlined_at = instruction["inlined_at"].as_array().into_iter().flatten();
        for location in inlined_at.chain([&instruction["location"]]) {
            if location["file"].as_str().is_some_and(|name| name.ends_with(file)) {
                lines.push(location["line"].as_u64().unwrap());
            }
        }
    }
    lines
}

#[test]
fn each_language_compiles_with_its_lines() {
    let folder = Folder::new();
    let cpp = "template <int N> static int times(int x) { return x * N; }\nint g(int x) { return times<77>(x); }\n";
    let opencl =
        "kernel void k(global float *p) {\n    p[get_global_id(0)] *= 3;\n    barrier(CLK_LOCAL_MEM_FENCE);\n}\n";
    let own_indices =
        "struct Id { unsigned x; };\n__device__ Id threadIdx;\n__global__ void k(int *p) { p[threadIdx.x] = 1; }\n";
    let launching = "__global__ void __launch_bounds__(64) k(int *p) {\n    p[blockIdx.x * blockDim.x + threadIdx.x] = gridDim.y;\n}\nvoid go(int *p) { k<<<2, 64>>>(p); }\n";
    for (name, text, line, is_gpu) in [
        ("a.cpp", cpp, 2, false),
        ("my file.c", "int f(int a, int b) {\r\n    return a / b;\r\n}", 2, false),
        ("a.cl", opencl, 2, true),
        ("a.hip", HIP, 2, true),
        ("own.hip", own_indices, 3, true),
        ("launch.hip", launching, 2, true),
        ("a.b.rs", RUST, 2, false),
    ] {
        let shown = mirdbg(&["show", "--json", "-p", "prologepilog", &folder.write(name, text)]).ends(0);
        let stage = shown.says("compiled with: ").records().remove(0);
        assert!(lines_cited(&stage, name).contains(&line), "{name}: {stage}");
        assert_eq!(instructions(&stage)[0]["exec"].is_object(), is_gpu, "{name}");
        assert!(!stage.to_string().contains("SI_CALL"), "{name}");
    }
    assert_eq!(names_in(&folder).len(), 7);
}

#[test]
fn a_location_names_the_line_and_where_it_was_inlined() {
    let (folder, _) = c_project();
    let stage = shell(&folder, "mirdbg show --json -p finalize-isel a.c").ends(0).only_record();
    let all = instructions(&stage);
    let product = all.iter().find(|instruction| text_field(instruction, "text").contains("1234")).unwrap();
    assert_eq!(product["location"], json!({"file": "./a.h", "line": 2, "column": 14}));
    assert_eq!(product["inlined_at"], json!([{"file": "a.c", "line": 3, "column": 12}]));
    assert!(all.iter().any(|instruction| instruction["location"].is_null()));

    shell(&folder, "clang -O2 -g -S -mllvm -stop-after=finalize-isel a.c -o a.mir").ends(0);
    let written = shell(&folder, "mirdbg show --json --no-llc a.mir").ends(0).only_record();
    assert!(instructions(&written).iter().any(|instruction| instruction["location"] == product["location"]));
}

#[test]
fn flags_and_the_config_reach_the_compiler() {
    let (folder, file) = c_project();
    mirdbg(&["passes", &file, "--", "-mtriple=aarch64-linux-gnu", "-O1"]).ends(0).says("aarch64-isel").says(" -O1 -c");
    let hip = folder.write("k.hip", HIP);
    mirdbg(&["show", "-p", "asm", &hip, "--", "-mcpu=gfx1100"]).ends(0).says("global_load_b32");
    mirdbg(&["passes", &hip, "--", "-global-isel"]).ends(0).says("irtranslator");
    let config = folder.write("config.toml", format!("[compile]\nc = \"{} -O0 --target=riscv64\"\n", *CLANG));
    mirdbg(&["passes", "--config", &config, &file]).ends(0).says("regallocfast").says("riscv");
    let wrong = folder.write("wrong.toml", "[compile]\ngo = \"go\"\n");
    mirdbg(&["passes", "--config", &wrong, &file]).ends(2).says("line 2").says("`hip`");
}

#[test]
fn llc_is_the_back_end_of_a_file() {
    let (folder, file) = c_project();
    let llc = folder.wrapper(&format!("set -- \"$@\" -global-isel -global-isel-abort=0; touch {}", folder.path("ran")));
    mirdbg(&["passes", "--llc", &llc, &file]).ends(0).says("irtranslator");
    assert!(std::fs::exists(folder.path("ran")).unwrap());
}

#[test]
fn a_command_gives_its_own_code_and_writes_nothing() {
    let (folder, _) = c_project();
    folder.write("a.o", "the user's");
    let flags = "-O2 -g -fno-pic -mllvm -enable-misched=0";
    let writing = "-MD -MF a.d -MJ a.json -save-temps -ftime-trace -fstack-usage -fsave-optimization-record \
                   -gsplit-dwarf --serialize-diagnostics a.dia -mllvm -print-after-all -c a.c -o a.o";
    let shown = shell(&folder, &format!("mirdbg show --json -p asm -- clang {flags} {writing}")).ends(0).only_record();
    let own = shell(&folder, &format!("clang {flags} -S a.c -o -")).ends(0).out;
    assert!(instruction_lines(&own).len() > 3);
    assert_eq!(instruction_lines(text_field(&shown, "text")), instruction_lines(&own));
    shell(&folder, "mirdbg check -- clang -O2 --coverage -flto a.c -o a.o").ends(0).says("link-time optimisation");
    assert_eq!(names_in(&folder), ["a.c", "a.h", "a.o"]);
    assert_eq!(std::fs::read_to_string(folder.path("a.o")).unwrap(), "the user's");
}

#[test]
fn a_command_has_the_stages_that_its_own_log_has() {
    let (folder, _) = c_project();
    let machine_passes = |ran: Ran| -> Vec<Value> {
        let changed = ran.records().into_iter().filter(|stage| stage["form"] == "mir" && stage["changed"] == true);
        changed.map(|stage| stage["pass"].clone()).collect()
    };
    let of_command = machine_passes(shell(&folder, "mirdbg passes --json -- clang -O2 -c a.c").ends(0));
    let piped = "clang -O2 -c a.c -o /dev/null -mllvm -print-changed 2>&1 | mirdbg passes --json";
    assert!(of_command.contains(&json!("greedy")) || of_command.contains(&json!("virtregrewriter")));
    assert_eq!(of_command, machine_passes(shell(&folder, piped).ends(0)));
}

#[test]
fn a_rustc_command_writes_nothing() {
    let folder = Folder::new();
    folder.write("a.rs", RUST);
    let command =
        "rustc --crate-type lib -C opt-level=2 -g -C incremental=cache -Csave-temps --emit=dep-info,link a.rs";
    let stage = shell(&folder, &format!("mirdbg show --json -p prologepilog -- {command} -o a.rlib")).ends(0);
    assert!(lines_cited(&stage.says("-Ccodegen-units=1").only_record(), "a.rs").contains(&2));
    shell(&folder, &format!("mirdbg check -- {command} --out-dir out")).ends(0).says("1 function checked: 0 errors");
    assert_eq!(names_in(&folder), ["a.rs"]);
}

#[test]
fn an_offloading_build_opens_on_the_device() {
    let folder = Folder::new();
    folder.write("k.hip", HIP);
    let command = "clang -O2 -nogpuinc -nogpulib --offload-arch=gfx90a --offload-arch=gfx1100 -c k.hip";
    let ran = shell(&folder, &format!("mirdbg passes --json -- {command}")).ends(0).says("also compiles k.hip for gfx");
    assert!(ran.column("function").iter().all(|name| name == "_Z1kPf"));
    assert!(ran.column("pass").contains(&"si-insert-waitcnts".into()));
    folder.write("k.hip", HIP.replace("global", "device"));
    shell(&folder, &format!("mirdbg passes -- {command} --offload-host-only")).ends(0).says("on_host");

    folder.write("o.c", "void f(int *p) {\n#pragma omp target map(p[:1])\n    p[0] = 7;\n}\n");
    let openmp = "clang -O2 -fopenmp -fopenmp-targets=amdgcn-amd-amdhsa -Xopenmp-target -march=gfx90a -nogpulib -c o.c";
    shell(&folder, &format!("mirdbg passes -- {openmp}")).ends(0).says("__omp_offloading").says("amdgpu-isel");
    assert_eq!(names_in(&folder), ["k.hip", "o.c"]);
}

#[test]
fn every_subcommand_takes_every_form() {
    let (folder, _) = c_project();
    shell(&folder, "clang -O2 -S -emit-llvm a.c").ends(0);
    for (number, form) in ["a.c", "-- clang -O2 -c a.c", "< a.ll"].into_iter().enumerate() {
        let mirdbg = |words: &str| shell(&folder, &format!("mirdbg {words} {form}")).ends(0);
        mirdbg("").says("1234");
        mirdbg("passes").says("virtregrewriter");
        mirdbg("passes --ir --all").says("codegenprepare");
        mirdbg("diff -p codegenprepare");
        mirdbg("check").says("1 function checked: 0 errors");
        assert!(mirdbg("simulate --json").column("verdict").contains(&"same".into()));
        mirdbg("history --match 1234").says("virtregrewriter");
        mirdbg("compare").says("no difference");
        mirdbg(&format!("export -p twoaddressinstruction -o t{number}.mir")).says("gives the same result");
        shell(&folder, &format!("mirdbg runs t{number}.mir")).ends(0).says("FileCheck passes");
    }
}

#[test]
fn a_finding_cites_its_source_line() {
    let (folder, _) = c_project();
    // A log in which the rewriter has changed a constant.
    let log = shell(&folder, "clang -O2 -g -c a.c -o /dev/null -mllvm -print-changed").ends(0).err;
    let (before, after) = log.split_at(log.find("After Virtual Register Rewriter").unwrap());
    folder.write("a.log", format!("{before}{}", after.replace("1234", "1235")));
    let finding = shell(&folder, "mirdbg check --json a.log").ends(1).only_record();
    assert_eq!(finding["location"], json!({"file": "./a.h", "line": 2, "column": 14}));
    shell(&folder, "mirdbg check a.log").ends(1).says("from ./a.h:2:14, inlined at a.c:3:12");
}

#[test]
fn what_cannot_be_opened_says_what_to_give() {
    let (folder, _) = c_project();
    shell(&folder, "clang -c a.c && clang -S a.c").ends(0);
    folder.write("bad.c", "int f(void) {\n    return nope;\n}\n");
    folder.write("empty.c", "static int f(void) { return 1; }\n");
    folder.write("rocm.hip", "#include <hip/no_such_header.h>\n");
    for (words, message) in [
        ("a.o", "this is an object file or a program"),
        ("a.s", "this is assembly"),
        ("bad.c", "bad.c:2:12: error: use of undeclared identifier"),
        ("empty.c", "the compiler made no function"),
        ("rocm.hip", "'hip/no_such_header.h' file not found"),
        ("runs a.c", "has no RUN line"),
        ("-- clang -c a.s", "compiles no source file"),
        ("-- clang -c missing.c", "no such file or directory"),
        ("-- rm a.c", "`rm` is not clang, hipcc or rustc"),
        ("-- cargo build", "`cargo build -v`"),
        ("a.c -- clang -c a.c", "give either `a.c` or a compile command"),
        ("passes < /dev/null", "name a file to open"),
        ("< /dev/null", "Usage:"),
    ] {
        shell(&folder, &format!("mirdbg {words}")).ends(2).says(message);
    }
    shell(&folder, "clang -c bad.c 2>&1 | mirdbg").ends(2).says("no dumps, but this error: bad.c:2:12");
    shell(&folder, "clang -c a.c 2>&1 | mirdbg").ends(2).says("-mllvm -print-after-all");
    // A file is still what its content says.
    mirdbg(&["check", &folder.write("mir.c", read(SPILL))]).ends(1).says("inactive-threads");
}

#[test]
fn a_comparison_can_leave_debug_information_out() {
    for target in
        ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib"]
    {
        let (folder, _) = c_project();
        let compare =
            |words: &str| shell(&folder, &format!("mirdbg compare {words} -- clang --target={target} -O2 -c a.c"));
        compare("--other-args=-g").ends(1);
        compare("--other-args=-g --ignore-debug-info").ends(0).says("no difference");
        let ran = compare("'--other-args=-g -mllvm -optimize-regalloc=0' --ignore-debug-info");
        let ran = ran.ends(1);
        assert!(!ran.out.contains("debug-location") && !ran.out.contains("DBG_"), "{}", ran.out);
    }
    mirdbg(&["compare", "samples/matmul.c", "--other-args=-g0", "--ignore-debug-info"]).ends(0);
    mirdbg(&[
        "compare",
        "samples/matmul.c",
        "--other-args=-g -disable-machine-sink -optimize-regalloc=0",
        "--ignore-debug-info",
    ])
    .ends(1)
    .says("the runs part here");
}

#[test]
fn watching_follows_a_header_and_keeps_the_view_through_an_error() {
    for is_command in [false, true] {
        let (folder, file) = c_project();
        let command = [&*CLANG, "-O2", "-g", "-c", &file];
        let args = if is_command { [&["--"][..], &command].concat() } else { vec![&*file] };
        let mut pty = Pty::open(WIDE, &args);
        pty.settle().press("/1234\r").sees("a.h:2:14");
        folder.write("a.h", HEADER.replace("1234", "4321"));
        pty.sees("x * 4321 / n").settle().press("/4321\r").sees("match 1 of");
        folder.write("a.h", HEADER.replace("1234", "nope"));
        pty.sees("stale").sees("undeclared identifier 'nope'").sees("line 2: return x * nope / n;").sees("x * 4321");
        folder.write("a.h", format!("#include \"b.h\"\n{}", HEADER.replace("1234", "FACTOR")));
        pty.sees("'b.h' file not found");
        folder.write("b.h", "#define FACTOR 5678\n");
        pty.until("the new code", |screen| screen.contains("5678") && !screen.contains("stale")).settle();
        assert!(!pty.read(std::time::Duration::from_secs(1)), "a compilation must start no other");
    }
}

#[test]
fn watching_follows_a_rust_module_and_the_compiler() {
    let folder = Folder::new();
    folder.write("part.rs", "pub fn f(a: u32) -> u32 { a ^ nope }\n");
    let mut pty = Pty::open(WIDE, &[&folder.write("lib.rs", "pub mod part;\n")]);
    pty.sees("cannot find value `nope`");
    folder.write("part.rs", "pub fn f(a: u32) -> u32 { a ^ 1234 }\n");
    pty.sees("a ^ 1234");

    let file = folder.write("a.c", "int f(void) { return NUMBER; }\n");
    let set_compiler = |number: u32| {
        let script = folder.wrapper(&format!("exec {} -DNUMBER={number} \"$@\"", *CLANG));
        std::fs::rename(script, folder.path("mycc")).unwrap();
    };
    set_compiler(1111);
    let mut pty = Pty::open(WIDE, &["--", &folder.path("mycc"), "-O2", "-c", &file]);
    pty.sees("1111").sees(&format!("clang {}", LLC.major)).settle();
    set_compiler(2222);
    pty.sees("2222");
}

#[test]
fn the_compile_command_is_shown_and_edited() {
    let (_folder, file) = c_project();
    let mut pty = Pty::open(WIDE, &[&file]);
    pty.sees("compiled with:").settle().press("c").sees("╭ compile command").sees("-O2 -gline-tables-only -c");
    pty.press("e -fno-such-flag\r").sees("unknown argument").sees("stale");
    pty.press("ce").press(&"\x7f".repeat("-fno-such-flag".len())).press("--target=riscv64\r").sees("riscv");
    assert!(!pty.settle().text().contains("stale"));
}
