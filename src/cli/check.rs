//! `mirdbg check` over many files, on all cores, reported in order.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use color_eyre::eyre::{Result, bail};
use walkdir::WalkDir;

use super::batch::{Batch, select, tell};
use super::{Settings, Status};
use crate::report::{self, Output, Tally};
use crate::review::Work;
use crate::view::counted;

struct Checked {
    report: Vec<u8>,
    notices: Vec<String>,
    tally: Tally,
}

pub fn run(batch: &mut Batch, paths: &[PathBuf], strict: bool) -> Result<Status> {
    let files = files(paths)?;
    let (settings, dress, next) = (batch.settings, batch.out.with(io::sink()), AtomicUsize::new(0));
    let shows_progress = files.len() > 1 && io::stderr().is_terminal();
    let (mut tally, mut unchecked) = (Tally::default(), 0);
    thread::scope(|scope| -> Result<()> {
        let (sender, results) = mpsc::channel();
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(files.len()) {
            let (sender, files, next, dress) = (sender.clone(), &files, &next, &dress);
            let turns =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < files.len());
            scope.spawn(move || {
                turns
                    .map(|at| (at, check_file(settings, dress.with(Vec::new()), &files[at])))
                    .try_for_each(|result| sender.send(result).ok())
            });
        }
        drop(sender);
        let (mut waiting, mut printed) = (BTreeMap::new(), 0);
        for (done, (at, result)) in (1..).zip(results) {
            waiting.insert(at, result);
            progress(shows_progress, "");
            while let Some(result) = waiting.remove(&printed) {
                printed += 1;
                match result {
                    Ok(checked) => {
                        batch.out.writer.write_all(&checked.report)?;
                        batch.out.writer.flush()?;
                        checked.notices.into_iter().for_each(tell);
                        tally += checked.tally;
                    }
                    Err(error) if files.len() == 1 => return Err(error),
                    Err(error) => {
                        tell(format!("error: {error:#}"));
                        unchecked += 1;
                    }
                }
            }
            progress(shows_progress && done < files.len(), &format!("checked {done} of {} files", files.len()));
        }
        Ok(())
    })?;
    if !batch.out.json {
        let skipped = if unchecked > 0 {
            format!("; {} could not be checked", counted(unchecked, "file"))
        } else {
            String::new()
        };
        writeln!(batch.out.writer, "{tally}{skipped}")?;
    }
    Ok(if unchecked > 0 {
        Status::CouldNotRun
    } else {
        Status::found_if(tally.errors > 0 || strict && tally.warnings > 0)
    })
}

fn progress(shown: bool, text: &str) {
    if shown {
        _ = write!(io::stderr(), "\r\x1b[K{text}");
    }
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_input = |path: &Path| {
        path.extension()
            .is_some_and(|extension| ["mir", "ll", "bc"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let count = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            files.extend(Some(entry?.into_path()).filter(|path| is_input(path) && path.is_file()));
        }
        if files.len() == count {
            bail!("the folder {} holds no .mir, .ll or .bc file", path.display());
        }
    }
    Ok(files)
}

fn check_file(settings: &Settings, mut out: Output<Vec<u8>>, path: &Path) -> Result<Checked> {
    let (reviewer, request) = (settings.reviewer(), settings.request(path));
    let name = request.input.name();
    let (loaded, selection) = select(settings, &reviewer, &request, Work { digests: false, faults: true })?;
    let tally = report::check(&mut out, &reviewer, &loaded, &selection, &name)?;
    let mut notices: Vec<String> = loaded.info.notices.iter().map(|notice| format!("{name}: note: {notice}")).collect();
    let first_failure = loaded.run.all_diagnostics().next().filter(|_| loaded.info.failed && tally.errors == 0);
    notices.extend(
        first_failure.map(|diagnostic| {
            format!("{name}: note: llc failed, so not all passes were checked: {}", diagnostic.message)
        }),
    );
    Ok(Checked { report: out.writer, notices, tally })
}
