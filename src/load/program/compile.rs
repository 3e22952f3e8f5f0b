//! Runs the compiler up to its optimised IR.

use std::path::{Path, PathBuf};

use color_eyre::eyre::{Result, WrapErr, bail};

use super::{Build, is_users_own};
use crate::llc::{self, Args, Bounds, End, Family, FrontEnd, shell_words, write_temporary};
use crate::plan::{self, Language, Request, Source};
use crate::text::{abridged, decode, printable};

const MOST_MESSAGE_LINES: usize = 40;
const PRELUDE_NAME: &str = "mirdbg-prelude.h";

/// Where the compiler's first error stands.
#[derive(Clone, Debug)]
pub struct CompileError {
    pub file: PathBuf,
    pub line: usize,
    /// All of the compiler's line, with the place.
    pub message: String,
    /// The line of the file.
    pub text: Option<String>,
}

struct Output {
    end: End,
    ir: Vec<u8>,
    messages: String,
}

/// `build` gets the files that were read, and the error if there is one.
pub fn to_ir(request: &Request, front_end: &mut FrontEnd, bounds: Bounds, build: &mut Build) -> Result<Source> {
    let rule_file = bounds.folder.join("files.d");
    let has_prelude = !is_users_own(request) && add_prelude(request, &build.command, front_end, bounds)?;
    let mut output = run(front_end, &rule_file, bounds)?;
    // A file that was written to need no ROCm may declare `threadIdx` itself.
    if has_prelude && !output.end.is_success() && output.messages.contains(PRELUDE_NAME) {
        let mut plainer = front_end.clone();
        plainer.add_words(&["-DMIRDBG_KEYWORDS_ONLY"]);
        let second = run(&plainer, &rule_file, bounds)?;
        if second.end.is_success() {
            *front_end = plainer;
            output = second;
        }
    }

    let rule = std::fs::read(&rule_file).unwrap_or_default();
    let mut files = llc::files_in_rule(&String::from_utf8_lossy(&rule));
    if !output.end.is_success() {
        build.error = output.messages.lines().find_map(error_in);
        files.extend(build.error.iter().flat_map(files_to_mend));
    }
    files.retain(|file| !file.starts_with(bounds.folder));
    build.files = files.into();
    if !output.end.is_success() {
        bail!("{}", failure_message(&output, build, has_prelude));
    }
    let text = decode(&output.ir).wrap_err("cannot read the compiler's IR")?;
    Ok(Source { is_generated: true, ..Source::ir(&text) })
}

/// The command's options for LLVM, less those that print dumps or write files.
pub fn quiet_options(front_end: &FrontEnd) -> Args {
    let mut options =
        plan::without(&plan::without_printing(&front_end.llvm_options), &["filter-print-funcs", "debug-pass"]);
    options.remove_outputs();
    options
}

fn run(front_end: &FrontEnd, rule_file: &Path, bounds: Bounds) -> Result<Output> {
    let job = front_end.ir_job(&quiet_options(front_end), &rule_file.to_string_lossy(), bounds);
    let (finished, messages) = job.run_with_two_streams(bounds.cancel)?;
    let messages = printable(&String::from_utf8_lossy(&messages)).into_owned();
    Ok(Output { end: finished.end, ir: finished.stdout, messages })
}

/// Without ROCm, a kernel lacks its keywords and the numbers of its thread. Says whether it was given those.
fn add_prelude(request: &Request, command: &[String], front_end: &mut FrontEnd, bounds: Bounds) -> Result<bool> {
    let has_flag = |flag: &str| front_end.family == Family::Clang && command.iter().any(|word| word == flag);
    let is_for_amdgpu = front_end.llc_flags.value("mtriple").is_some_and(|triple| triple.starts_with("amdgcn"));
    let prelude = match Language::of(&request.input.path) {
        Some(Language::Hip) if has_flag("-nogpuinc") => include_str!("hip-prelude.h"),
        Some(Language::Cl) if has_flag("-nogpulib") && is_for_amdgpu => include_str!("opencl-prelude.h"),
        _ => return Ok(false),
    };
    let path = bounds.folder.join(PRELUDE_NAME);
    write_temporary(&path, prelude)?;
    front_end.add_words(&["-include", &path.to_string_lossy()]);
    front_end
        .notices
        .push("without ROCm, mirdbg defines the thread's indices, and library functions stay calls".into());
    Ok(true)
}

/// Reads `a.c:7:10: error: …`, `a.c:1:10: fatal error: …` or `a.rs:2:5: error[E0425]: …`.
fn error_in(message: &str) -> Option<CompileError> {
    let (place, _) = message.split_once(": error").or(message.split_once(": fatal error"))?;
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    let line: usize = line.parse().ok()?;
    let bytes = if Path::new(file).is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let text = decode(&bytes).unwrap_or_default();
    let text = text.lines().nth(line.checked_sub(1)?).map(|text| abridged(printable(text.trim()).into_owned()));
    Some(CompileError { file: file.into(), line, message: abridged(message.into()), text })
}

/// A compiler that misses a header lists no files. Making that header would mend the error too.
fn files_to_mend(error: &CompileError) -> Vec<PathBuf> {
    let mut files = vec![error.file.clone()];
    if let Some(start) = error.message.strip_suffix("' file not found")
        && let Some((_, header)) = start.rsplit_once('\'')
    {
        files.push(error.file.with_file_name(header));
    }
    files
}

fn failure_message(output: &Output, build: &Build, has_prelude: bool) -> String {
    let mut message = format!("`{}` {}", shell_words(&build.command), output.end);
    for line in output.messages.lines().take(MOST_MESSAGE_LINES) {
        message += &format!("\n{}", abridged(line.into()));
    }
    if has_prelude && output.messages.contains("'hip/") {
        message += "\nThis file includes a header of ROCm. Install ROCm or set $ROCM_PATH, or take that line out.";
    }
    message
}
