//! `make accuracy [LLVM=…] [ONLY=…]`: prints the figures of `docs/accuracy.md`, which explains each.

mod corpus;
mod dumps;
mod figures;
#[expect(dead_code, reason = "some of it serves only the tests")]
#[path = "../../suite/harness.rs"]
mod harness;
mod limited;
#[path = "../../support/measures/mod.rs"]
mod measures;
mod report;
mod sample;
#[expect(dead_code, reason = "some of it serves only the tests")]
#[path = "../../support/mod.rs"]
mod support;
mod targets;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;

use corpus::Corpus;
use figures::{FIGURES, Figure};
use report::Report;
use support::{LLC, OTHER_BUILD};

/// Measures mirdbg against LLVM's own answers. $LLC names the llc, and $MIRDBG another build of mirdbg.
#[derive(Parser)]
struct Options {
    /// llvm/test/CodeGen, or a folder with some of its tests in the same layout
    #[arg(long)]
    llvm: Option<PathBuf>,
    /// The figures to measure, with commas between them
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// `cargo bench` adds this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    match measure(&Options::parse()) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(failures) => {
            eprintln!("error: the measuring failed on {failures} of the inputs, which the figures therefore lack");
            ExitCode::FAILURE
        }
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}

/// Gives the number of inputs on which the measuring failed.
fn measure(options: &Options) -> Result<usize, String> {
    let figures = chosen_figures(&options.only)?;
    let corpus = match &options.llvm {
        Some(folder) => Corpus::open(folder)?,
        None => Corpus::default(),
    };
    choose_build()?;

    let mut report = Report::new(format!("Measured with llc {}. {}", llc_version(), corpus.description()));
    for figure in figures {
        (figure.measure)(&corpus, &mut report);
    }
    report.print();
    Ok(report.failure_count())
}

fn chosen_figures(names: &[String]) -> Result<Vec<&'static Figure>, String> {
    let known: Vec<&str> = FIGURES.iter().map(|figure| figure.name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no figure `{unknown}`. ONLY takes these, with commas: {}", known.join(", ")));
    }
    Ok(FIGURES.iter().filter(|figure| names.is_empty() || names.iter().any(|name| name == figure.name)).collect())
}

fn choose_build() -> Result<(), String> {
    let Some(given) = std::env::var_os("MIRDBG") else { return Ok(()) };
    let cannot_run = |error| format!("MIRDBG is {}, which cannot be run: {error}", given.display());
    // It is started in other folders.
    let path = std::fs::canonicalize(&given).map_err(cannot_run)?;
    Command::new(&path).arg("--version").output().map_err(cannot_run)?;
    eprintln!("Measuring {}, which MIRDBG names.", path.display());
    OTHER_BUILD.set(path.to_string_lossy().into()).unwrap();
    Ok(())
}

fn llc_version() -> String {
    let about = harness::run(&LLC.path, &["--version"], &[], b"").out;
    let (_, rest) = about.split_once("LLVM version ").unwrap();
    rest.lines().next().unwrap().into()
}
