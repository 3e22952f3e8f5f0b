//! Several llcs that print a share of a module each must give what one gives.

use crate::harness::*;
use crate::support::{MIRDBG, kernel};

/// The records of `passes --all`, and how many llcs printed a share.
fn stages(folder: &Folder, text: &str, flags: &[&str]) -> (Ran, usize) {
    let (file, trace) = (folder.write("a.ll", text), folder.path("trace"));
    let args = [&["passes", "--json", "--all", &file, "--"], flags].concat();
    let ran = run(MIRDBG, &args, &[("MIRDBG_LOG", &trace)], b"");
    let trace = std::fs::read_to_string(trace).unwrap();
    (ran, trace.lines().filter(|line| line.contains(" running ") && line.contains("-filter-print-funcs=")).count())
}

#[track_caller]
fn shares_give_what_one_llc_gives(text: &str, flags: &[&str]) -> Ran {
    let folder = Folder::new();
    let (shared, shares) = stages(&folder, text, flags);
    if std::thread::available_parallelism().unwrap().get() == 1 {
        not_tested("a single core gets a single llc");
    } else {
        assert!(shares >= 2, "{}", shared.err);
    }
    // A flag that writes a file keeps it to one llc.
    let output = format!("-info-output-file={}", folder.path("info"));
    let (single, shares) = stages(&folder, text, &[flags, &[&output]].concat());
    assert_eq!(shares, 0);
    assert_eq!((shared.status, &shared.out, &shared.err), (single.status, &single.out, &single.err));
    shared
}

#[test]
fn the_stages_are_the_same_and_in_the_same_order() {
    let module = kernel::module(3, 24, 4);
    assert!(shares_give_what_one_llc_gives(&module, &[]).ends(0).records().len() > 24 * 100);
    shares_give_what_one_llc_gives(&module, &["-global-isel", "-stop-after=legalizer"]).ends(0);
}

#[test]
fn a_crash_stands_at_the_same_place() {
    let crashing = "define void @bad() {\n  \
                    %a = call i32 @llvm.r600.read.tgid.x()\n  call void asm sideeffect \"\", \"v\"(i32 %a)\n  ret void\n}\n\
                    declare i32 @llvm.r600.read.tgid.x()\n";
    let module =
        kernel::module(3, 24, 4).replace("define void @kernel15(", &format!("{crashing}define void @kernel15("));
    shares_give_what_one_llc_gives(&module, &[]).ends(1).says("Cannot select");
}

#[test]
fn a_function_that_a_pass_adds_is_not_lost() {
    let constructor = "@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] \
                       [{ i32, ptr, ptr } { i32 1, ptr @kernel0, ptr null }]\n";
    shares_give_what_one_llc_gives(&(kernel::module(3, 24, 4) + constructor), &[]).ends(0).says("amdgcn.device.init");
}
