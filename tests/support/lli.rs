//! What a seeded program returns on this machine, by LLVM's own `lli`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use super::program::{Arguments, Dialect, Program};
use super::{LLC, on_path};

/// The result for each thread.
pub fn results(program: &Program, threads: &[Arguments]) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("host.ll");
    std::fs::write(&file, program.text(Dialect::CPU) + &main_function(threads)).unwrap();

    // The less LLVM does to the program, the less a bug of its own can be in the expected results too.
    let output = Command::new(find()).arg("-O0").arg(&file).output().unwrap();
    assert!(output.status.success(), "lli fails on {program:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let results: Vec<u32> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(results.len(), threads.len(), "{program:?}");
    results
}

fn main_function(threads: &[Arguments]) -> String {
    let mut text = String::from("@line = private constant [4 x i8] c\"%u\\0A\\00\"\n");
    text += "declare i32 @printf(ptr, ...)\ndefine i32 @main() {\n";
    for (thread, [first, second, uniform]) in threads.iter().enumerate() {
        writeln!(text, "  %result{thread} = call i32 @f(i32 {first}, i32 {second}, i32 {uniform})").unwrap();
        writeln!(text, "  call i32 (ptr, ...) @printf(ptr @line, i32 %result{thread})").unwrap();
    }
    text + "  ret i32 0\n}\n"
}

/// That of the same build as the tests' llc, or else of the same version.
fn find() -> PathBuf {
    let beside = std::fs::canonicalize(&LLC.path).unwrap().with_file_name("lli");
    if beside.is_file() {
        return beside;
    }
    let Some(path) = on_path(&format!("lli-{}", LLC.major)) else {
        panic!("this needs lli {0}; Debian and Ubuntu have it in llvm-{0}-runtime", LLC.major);
    };
    path
}
