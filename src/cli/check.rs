//! `mirdbg check` over many files, on all cores, reported in order.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use color_eyre::eyre::{Result, bail};
use walkdir::WalkDir;

use super::batch::Batch;
use super::loading::load_and_select;
use super::parallel::check_in_parallel;
use super::{Settings, Status, tell};
use crate::plan::Request;
use crate::report::{self, Output, Tally};
use crate::review::{Reviewer, Work};
use crate::simulate::Given;
use crate::trace::Timeline;
use crate::view::counted;

/// All that is to be printed about a file, kept until it is that file's turn.
struct CheckedFile {
    report: Vec<u8>,
    notices: Vec<String>,
    tally: Tally,
}

pub fn run(batch: &mut Batch, paths: &[PathBuf], strict: bool) -> Result<Status> {
    let settings = batch.settings;
    let mut files = Vec::new();
    for file in files_in(paths)? {
        files.push(settings.request(Some(file))?);
    }
    if files.is_empty() {
        files.push(settings.request(None)?);
    }
    // The files share the cores.
    let file_count = files.len();
    for request in &mut files {
        request.cores /= file_count;
    }
    let template = batch.out.with(io::sink());
    let mut tally = Tally::default();
    let mut unchecked_files = 0;

    let check = |request: &Request| check_file(settings, template.with(Vec::new()), request);
    check_in_parallel(&files, check, |result| {
        match result {
            Ok(checked) => {
                print(&mut batch.out.writer, &checked)?;
                tally += checked.tally;
            }
            Err(error) if files.len() == 1 => return Err(error),
            Err(error) => {
                tell(format!("error: {error:#}"));
                unchecked_files += 1;
            }
        }
        // With nobody reading, only the status is left to find out.
        let has_failed = tally.errors > 0 || unchecked_files > 0 || (strict && tally.warnings > 0);
        Ok(if has_failed && batch.out.writer.get_ref().is_closed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;

    if !batch.out.json {
        let mut total = tally.to_string();
        if unchecked_files > 0 {
            total += &format!("; {} could not be checked", counted(unchecked_files, "file"));
        }
        writeln!(batch.out.writer, "{total}")?;
    }
    if unchecked_files > 0 {
        return Ok(Status::CouldNotRun);
    }
    Ok(Status::found_if(tally.errors > 0 || (strict && tally.warnings > 0)))
}

fn print(writer: &mut impl Write, checked: &CheckedFile) -> io::Result<()> {
    writer.write_all(&checked.report)?;
    writer.flush()?;
    for notice in &checked.notices {
        tell(notice);
    }
    Ok(())
}

/// The paths, with each folder replaced by the inputs in it.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(inputs_in_folder(path)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn inputs_in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut inputs = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if has_input_extension(&path) && path.is_file() {
            inputs.push(path);
        }
    }
    if inputs.is_empty() {
        bail!("the folder {} holds no .mir, .ll or .bc file", folder.display());
    }
    Ok(inputs)
}

fn has_input_extension(path: &Path) -> bool {
    let Some(extension) = path.extension() else { return false };
    ["mir", "ll", "bc"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether what LLVM's verifier says would be reported, and so is worth a run of its own.
pub fn reports_verifier(reviewer: &Reviewer) -> bool {
    "llc-verifier".parse().is_ok_and(|rule| reviewer.rules().has(rule))
}

fn check_file(settings: &Settings, mut out: Output<Vec<u8>>, request: &Request) -> Result<CheckedFile> {
    // One of its own, so that its cache is freed with the file.
    let reviewer = settings.reviewer();
    let request = Request { second_opinion: reports_verifier(&reviewer), ..request.clone() };
    let name = request.input.name();
    let (loaded, selection) = load_and_select(settings, &reviewer, &request, Work { digests: false, faults: true })?;
    super::simulate::check_given(&reviewer, &selection)?;
    let repeat = |timeline: &Timeline, input: &Given| settings.simulate_command(&request, &timeline.name, input);
    let tally = report::check(&mut out, &reviewer, &loaded, &selection, &name, &repeat)?;

    let mut notices: Vec<String> = loaded.info.notices.iter().map(|notice| format!("{name}: note: {notice}")).collect();
    if let Some(target) = reviewer.target_without_rules(selection.functions.iter().map(|selected| &*selected.timeline))
    {
        notices.push(format!(
            "{name}: note: no rule of mirdbg's applies to {target}, so only what llc reports is checked"
        ));
    }
    // With llc's own rules switched off, a run that failed would look clean.
    if loaded.info.failed
        && tally.errors == 0
        && let Some(failure) = loaded.run.all_diagnostics().next()
    {
        notices.push(format!("{name}: note: llc failed, so not all passes were checked: {}", failure.message));
    }
    Ok(CheckedFile { report: out.writer, notices, tally })
}
