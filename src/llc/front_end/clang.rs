//! clang's driver tells with `-###` which processes it would start. The `clang -cc1` among them makes the code.

use std::path::Path;

use color_eyre::eyre::{Result, bail};

use super::{Bounds, Family, FrontEnd};
use crate::llc::Args;

/// These are dropped with the word after them. They name a file to write, or only go with one that does.
const OUTPUTS_WITH_VALUE: [&str; 18] = [
    "-o",
    "-MT",
    "-MQ",
    "-coverage-notes-file",
    "-dependency-dot",
    "-dependency-file",
    "-diagnostic-log-file",
    "-fdiagnostics-format",
    "-header-include-file",
    "-index-store-path",
    "-index-unit-output-path",
    "-module-dependency-dir",
    "-opt-record-file",
    "-opt-record-format",
    "-opt-record-passes",
    "-serialize-diagnostic-file",
    "-split-dwarf-output",
    "-stack-usage-file",
];
/// A word that starts with one of these is dropped.
const OUTPUT_PREFIXES: [&str; 15] = [
    "-MP",
    "-MG",
    "--symbol-graph-dir=",
    "-emit-llvm-uselists",
    "-emit-symbol-graph",
    "-fcolor-diagnostics",
    "-fdiagnostics-add-output",
    "-ffat-lto-objects",
    "-flto",
    "-fmodule-output=",
    "-fthin-link-bitcode=",
    "-ftime-trace",
    "-funified-lto",
    "-save-temps",
    "-stats-file=",
];
/// clang needs these files to be somewhere.
const REDIRECTED: [&str; 2] = ["-coverage-notes-file=", "-fmodules-cache-path="];

const MAKING_CODE: [&str; 2] = ["-emit-obj", "-S"];
const MAKING_IR: [&str; 2] = ["-emit-llvm", "-emit-llvm-bc"];
const ON_DEVICE: [&str; 4] =
    ["-fcuda-is-device", "-fopenmp-is-target-device", "-fopenmp-is-device", "-fsycl-is-device"];

pub(super) fn resolve(driver: &Path, words: &[String], bounds: Bounds) -> Result<FrontEnd> {
    let (jobs, driver_output) = if words.first().is_some_and(|word| word == "-cc1") {
        // The script of a crash report has such a command.
        let job = CompileJob { program: driver.to_string_lossy().into(), words: words.to_vec() };
        (vec![job], bounds.ask(driver, vec!["--version".into()])?.stdout)
    } else {
        planned_jobs(driver, words, bounds)?
    };

    let mut notices = Vec::new();
    let mut job = choose(&jobs, &mut notices)?.clone();
    if job.has_any(&MAKING_IR) {
        notices.push(
            "this command stops at IR, as for link-time optimisation. The stages are those of its own back end on \
             this file alone, and the linker's may differ"
                .into(),
        );
    }
    if let Some(host) = host_job_needed_by(&job, &jobs) {
        job = with_host_ir(job, host, bounds)?;
    }

    let (words, llvm_options) = job.without_outputs(bounds);
    let version = driver_output.split_once(" version ").and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(FrontEnd {
        family: Family::Clang,
        parts: vec![driver.into(), job.program.clone().into()],
        llc_flags: job.llc_flags(),
        program: job.program.into(),
        words,
        llvm_options,
        version: version.unwrap_or_default().into(),
        notices,
    })
}

/// One `clang -cc1`.
#[derive(Clone)]
struct CompileJob {
    program: String,
    words: Vec<String>,
}

/// Gives all that the driver printed too.
fn planned_jobs(driver: &Path, words: &[String], bounds: Bounds) -> Result<(Vec<CompileJob>, String)> {
    let mut asked = vec!["-###".to_owned()];
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-');
        if name == "serialize-diagnostics" {
            // The driver itself writes this file, even in a dry run.
            words.next();
        } else if !name.starts_with("save-temps") && name != "no-integrated-cpp" {
            // Those would split the compilation into several processes.
            asked.push(word.clone());
        }
    }
    let answer = bounds.ask(driver, asked)?;

    let mut errors: Vec<&str> = answer.stderr.lines().filter(|line| !line.starts_with(' ')).collect();
    errors.retain(|line| line.contains("error: "));
    errors.dedup();
    if !errors.is_empty() {
        bail!("{}", errors.join("\n"));
    }
    if !answer.end.is_success() {
        bail!("`{} -###` {}: {}", driver.display(), answer.end, answer.stderr.trim());
    }

    let mut jobs = Vec::new();
    // ` "/usr/bin/clang" "-cc1" "-triple" "x86_64-pc-linux-gnu" …`
    for line in answer.stderr.lines().filter(|line| line.starts_with(" \"")) {
        let words = shlex::split(line).unwrap_or_default();
        if let [program, first, ..] = &words[..]
            && first == "-cc1"
        {
            jobs.push(CompileJob { program: program.clone(), words: words[1..].to_vec() });
        }
    }
    if jobs.is_empty() && !answer.stderr.contains("InstalledDir:") {
        bail!("{} is not clang, and only a compiler that is built on LLVM has Machine IR", driver.display());
    }
    Ok((jobs, answer.stderr))
}

/// The first that makes code, and of an offloading build the first for the device.
fn choose<'a>(jobs: &'a [CompileJob], notices: &mut Vec<String>) -> Result<&'a CompileJob> {
    let mut candidates: Vec<&CompileJob> = Vec::new();
    for job in jobs {
        // A later job goes on from the bitcode of an earlier one.
        let is_continuation = jobs.iter().any(|earlier| earlier.value_of("-o") == Some(job.source()));
        if (job.has_any(&MAKING_CODE) || job.has_any(&MAKING_IR)) && !is_continuation {
            candidates.push(job);
        }
    }
    if candidates.iter().any(|job| job.has_any(&ON_DEVICE)) {
        let all = candidates.len();
        candidates.retain(|job| job.has_any(&ON_DEVICE));
        if candidates.len() < all {
            notices.push("this is the device code; --offload-host-only in the command gives the host's".into());
        }
    }
    let Some((first, others)) = candidates.split_first() else {
        bail!("the command compiles no source file to code; give one such as `clang -O2 -c a.c`");
    };
    if !others.is_empty() {
        let others: Vec<String> = others.iter().map(|job| job.describe()).collect();
        notices.push(format!("this is {}; the command also compiles {}", first.describe(), others.join(", ")));
    }
    Ok(first)
}

/// OpenMP's device code is made with the help of the host's IR.
fn host_job_needed_by<'a>(job: &CompileJob, jobs: &'a [CompileJob]) -> Option<&'a CompileJob> {
    let host_ir = job.value_of("-fopenmp-host-ir-file-path")?;
    jobs.iter().find(|host| host.value_of("-o") == Some(host_ir))
}

/// If the host's job fails, that is the one whose errors the user must see.
fn with_host_ir(mut job: CompileJob, host: &CompileJob, bounds: Bounds) -> Result<CompileJob> {
    let path = bounds.path_of("host.bc");
    let (mut words, _) = host.without_outputs(bounds);
    words.extend(["-emit-llvm-bc".into(), "-o".into(), path.clone()]);
    if !bounds.ask(Path::new(&host.program), words)?.end.is_success() {
        return Ok(host.clone());
    }
    for word in &mut job.words {
        if Some(word.as_str()) == host.value_of("-o") {
            word.clone_from(&path);
        }
    }
    Ok(job)
}

impl CompileJob {
    fn has_any(&self, flags: &[&str]) -> bool {
        self.words.iter().any(|word| flags.contains(&word.as_str()))
    }

    fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    fn value_of(&self, flag: &str) -> Option<&str> {
        self.values_of(flag).last()
    }

    fn source(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    /// `k.hip for gfx90a`
    fn describe(&self) -> String {
        let target = self.value_of("-target-cpu").or(self.value_of("-triple")).unwrap_or_default();
        format!("{} for {target}", self.source())
    }

    /// The words that are left, and the options for LLVM.
    fn without_outputs(&self, bounds: Bounds) -> (Vec<String>, Args) {
        let mut kept = Vec::new();
        let mut llvm_options = Vec::new();
        let mut words = self.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let is_action = MAKING_CODE.contains(&word) || MAKING_IR.contains(&word);
            if word == "-mllvm" {
                llvm_options.extend(words.next());
            } else if OUTPUTS_WITH_VALUE.contains(&word) {
                words.next();
            } else if let Some(flag) = REDIRECTED.iter().find(|flag| word.starts_with(*flag)) {
                kept.push(format!("{flag}{}", bounds.path_of(flag.trim_matches(['-', '=']))));
            } else if !is_action && !OUTPUT_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
                kept.push(word.to_owned());
            }
        }
        (kept, Args::parse(llvm_options))
    }

    /// Most of what clang tells its back end stands in the IR. These are the rest.
    fn llc_flags(&self) -> Args {
        let mut flags = Args::default();
        flags.push(match self.words.iter().rev().find_map(|word| word.strip_prefix("-O")) {
            None | Some("0") => "-O0",
            Some("" | "1" | "g") => "-O1",
            Some("2" | "s" | "z") => "-O2",
            Some(_) => "-O3",
        });
        let renamed = [
            ("-triple", "mtriple"),
            ("-target-cpu", "mcpu"),
            ("-target-abi", "target-abi"),
            ("-mrelocation-model", "relocation-model"),
            ("-mfloat-abi", "float-abi"),
        ];
        for (own, of_llc) in renamed {
            if let Some(value) = self.value_of(own) {
                flags.push(format!("-{of_llc}={value}"));
            }
        }
        // Each function lists all of its features. The module needs only enough of them for its ABI.
        let features: Vec<&str> = self.values_of("-target-feature").filter(|name| name.starts_with('+')).collect();
        if !features.is_empty() {
            flags.push(format!("-mattr={}", features.join(",")));
        }
        for word in &self.words {
            match word.as_str() {
                "-ffp-contract=fast" => flags.push("-fp-contract=fast"),
                "-ffunction-sections" => flags.push("-function-sections"),
                "-fdata-sections" => flags.push("-data-sections"),
                "-femulated-tls" => flags.push("-emulated-tls"),
                "-mcmodel=tiny" | "-mcmodel=kernel" | "-mcmodel=medium" | "-mcmodel=large" => {
                    flags.push(word.replace("mcmodel", "code-model"));
                }
                _ => {}
            }
        }
        flags
    }
}

fn with_words(words: &[String], more: &[&str]) -> Vec<String> {
    words.iter().cloned().chain(more.iter().map(|&word| word.to_owned())).collect()
}

pub(super) fn for_ir(words: &[String], rule_file: &str) -> Vec<String> {
    with_words(words, &["-emit-llvm", "-o", "-", "-dependency-file", rule_file, "-MT", "ir", "-sys-header-deps"])
}

pub(super) fn for_assembly(words: &[String]) -> Vec<String> {
    with_words(words, &["-S", "-o", "-"])
}

/// The driver puts `-x c a.c` after all else that bears on the back end.
pub(super) fn for_empty_source(words: &[String]) -> Vec<String> {
    let end = words.iter().rposition(|word| word == "-x").unwrap_or(words.len());
    with_words(&words[..end], &["-w", "-S", "-o", "-", "-x", "ir", "/dev/null"])
}
