//! rustc is one process, so its own words are what is run.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use color_eyre::eyre::{Result, WrapErr, bail};

use super::{Bounds, Family, FrontEnd};
use crate::llc::{Args, write_temporary};

/// Long flags that say what to write, or how to word errors.
const OUTPUT_FLAGS: [&str; 7] =
    ["--emit", "--out-dir", "--json", "--error-format", "--color", "--diagnostic-width", "--print"];
/// Those of `-C` and `-Z` that write files.
const OUTPUT_OPTIONS: [&str; 8] = [
    "save-temps",
    "remark-dir",
    "dump-mir",
    "dump-mono-stats",
    "self-profile",
    "llvm-time-trace",
    "metrics-dir",
    "temps-dir",
];
const INCREMENTAL: &str = "-Cincremental";

pub(super) fn resolve(program: &Path, words: &[String], bounds: Bounds) -> Result<FrontEnd> {
    // rustup takes `+nightly` as the first word.
    let toolchain = match words.first() {
        Some(word) if word.starts_with('+') => vec![word.clone()],
        _ => Vec::new(),
    };
    let version_report = bounds.ask(program, [toolchain.clone(), vec!["-vV".into()]].concat())?;
    let Some(version) = version_report.stdout.lines().find_map(|line| line.strip_prefix("LLVM version: ")) else {
        bail!("`{} -vV` names no version of LLVM. {}", program.display(), version_report.stderr.trim());
    };
    let mut parts = vec![program.into()];
    let sysroot = bounds.ask(program, [toolchain, vec!["--print=sysroot".into()]].concat())?;
    if sysroot.end.is_success() {
        parts.push(Path::new(sysroot.stdout.trim()).join("bin/rustc"));
    }

    let mut front_end = FrontEnd {
        family: Family::Rustc,
        program: program.into(),
        words: Vec::new(),
        llvm_options: Args::default(),
        llc_flags: Args::default(),
        version: version.into(),
        parts,
        notices: Vec::new(),
    };
    take_words(&mut front_end, joined_words(words)?);
    Ok(front_end)
}

fn take_words(front_end: &mut FrontEnd, words: Vec<String>) {
    let mut llvm_options = Vec::new();
    let mut level = "-O0";
    let mut has_one_unit = false;
    for word in words {
        let (name, value) = word.split_once('=').unwrap_or((&word, ""));
        let option = name.strip_prefix("-C").or(name.strip_prefix("-Z")).unwrap_or_default().replace('_', "-");
        if name == "-o" || OUTPUT_FLAGS.contains(&name) || OUTPUT_OPTIONS.iter().any(|own| option.starts_with(own)) {
            continue;
        }
        match (option.as_str(), value) {
            ("llvm-args", _) => llvm_options.extend(value.split_whitespace().map(String::from)),
            ("codegen-units", _) => has_one_unit = value == "1",
            // It changes what is inlined, so it stays, with a folder that each run gets anew.
            ("incremental", _) => front_end.words.push(INCREMENTAL.into()),
            _ => {
                if option == "opt-level" {
                    level = level_of_llc(value);
                } else if word == "-O" {
                    level = "-O3";
                }
                front_end.words.push(word);
            }
        }
    }
    if !has_one_unit {
        let notice = "rustc is held to -Ccodegen-units=1, since it would print the dumps of several units all at once";
        front_end.notices.push(notice.into());
    }
    front_end.llvm_options = Args::parse(llvm_options);
    for flag in [level, "-function-sections", "-trap-unreachable"] {
        front_end.llc_flags.push(flag);
    }
    if front_end.major() >= 18 {
        front_end.llc_flags.push("-no-trap-after-noreturn");
    }
}

/// For the value of `-Copt-level`.
fn level_of_llc(opt_level: &str) -> &'static str {
    match opt_level {
        "0" => "-O0",
        "1" => "-O1",
        "2" | "s" | "z" => "-O2",
        _ => "-O3",
    }
}

/// With the lines of each `@file` in its place, and with each flag that is of interest here joined with its value.
fn joined_words(words: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        match word.strip_prefix('@') {
            Some(file) => {
                let text = std::fs::read_to_string(file).wrap_err_with(|| format!("cannot read {word}"))?;
                expanded.extend(text.lines().map(String::from));
            }
            None => expanded.push(word.clone()),
        }
    }
    let mut joined = Vec::new();
    let mut words = expanded.into_iter();
    while let Some(word) = words.next() {
        joined.push(match word.as_str() {
            "-C" | "--codegen" => format!("-C{}", words.next().unwrap_or_default()),
            "-Z" => format!("-Z{}", words.next().unwrap_or_default()),
            flag if matches!(flag, "-o" | "--crate-type") || OUTPUT_FLAGS.contains(&flag) => {
                format!("{flag}={}", words.next().unwrap_or_default())
            }
            flag if flag.starts_with("-o") => format!("-o={}", &flag[2..]),
            flag => flag.replacen("--codegen=", "-C", 1),
        });
    }
    Ok(joined)
}

pub(super) fn emitting(words: &[String], products: &str, bounds: Bounds) -> Vec<String> {
    // With the cache of an earlier run, rustc would skip its back end.
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let folder = bounds.path_of(&format!("rustc-{}", RUNS.fetch_add(1, Ordering::Relaxed)));
    let mut all = Vec::new();
    for word in words {
        all.push(if word == INCREMENTAL { format!("{INCREMENTAL}={folder}/cache") } else { word.clone() });
    }
    all.extend(["-Ccodegen-units=1", "--error-format=short"].map(String::from));
    all.extend([format!("--emit={products}"), format!("--out-dir={folder}")]);
    all
}

pub(super) fn for_empty_source(words: &[String], bounds: Bounds) -> Result<Vec<String>> {
    let path = bounds.path_of("empty.rs");
    write_temporary(&path, "#![no_std]\n")?;
    let mut words = words.to_vec();
    words.retain(|word| !word.ends_with(".rs") && !word.starts_with("--crate-type") && word != "--test");
    words.extend([path, "--crate-type=lib".into()]);
    Ok(emitting(&words, "asm=-", bounds))
}
