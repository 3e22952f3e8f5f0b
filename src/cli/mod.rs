//! From the command line and the config file to the UI or a report, and to an exit status.

mod args;
mod batch;
mod check;
mod config;
mod interactive;
mod loading;
mod parallel;
mod settings;
mod simulate;
mod stdout;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::{CommandFactory, Parser};
use color_eyre::eyre::{Result, bail};

use crate::plan::Input;
use crate::report::Layout;
use args::{Cli, Command};
use batch::Batch;
use config::Config;
use settings::{Settings, compared_requests, has_piped_input};

const DEMO: &str = include_str!("../../samples/spill-above-restore.mir");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    /// llc failed, an error or difference was found, or nothing matched.
    Found = 1,
    CouldNotRun = 2,
}

impl Status {
    fn found_if(found: bool) -> Self {
        if found { Self::Found } else { Self::Fine }
    }
}

pub fn run() -> Result<Status> {
    let (cli, last_words) = parse_command_line();
    let Cli { command, file, demo, unified, options } = cli;
    let config = Config::read(options.config.as_deref())?;
    let settings = Settings { options, last_words, config };
    let is_interactive = io::stdout().is_terminal() && !settings.options.json;

    let Some(command) = command else {
        if std::env::args_os().len() == 1 && !has_piped_input() {
            tell(Cli::command().render_help());
            return Ok(Status::CouldNotRun);
        }
        let request = if demo {
            settings.request_for(Input::memory("spill-above-restore.mir", DEMO))
        } else {
            settings.request(file)?
        };
        if is_interactive {
            return interactive::run(&settings, request, None);
        }
        let layout = Layout { unified, context: args::DEFAULT_CONTEXT };
        return Batch::run(&settings, |batch| batch.diff(&request, layout));
    };
    if let Some(file) = file {
        bail!("`{}` stands before the command; write the command first", file.display());
    }
    if is_interactive && let Command::Compare { file, other } = command {
        let [request, other] = compared_requests(settings.request(file)?, &other)?;
        return interactive::run(&settings, request, Some(other));
    }
    Batch::run(&settings, |batch| run_command(batch, command))
}

/// The words after `--` are llc's or a compiler's, and clap never sees them.
fn parse_command_line() -> (Cli, Vec<String>) {
    let mut words = std::env::args_os();
    let own_words: Vec<OsString> = words.by_ref().take_while(|word| word != "--").collect();
    (Cli::parse_from(own_words), words.map(|word| word.to_string_lossy().into_owned()).collect())
}

fn run_command(batch: &mut Batch, command: Command) -> Result<Status> {
    let settings = batch.settings;
    match command {
        Command::Passes { file, all } => batch.passes(&settings.request(file)?, all),
        Command::Show { file } => batch.show(&settings.request(file)?),
        Command::Diff { file, unified, context } => batch.diff(&settings.request(file)?, Layout { unified, context }),
        Command::Check { paths, strict } => check::run(batch, &paths, strict),
        Command::Simulate { file } => simulate::run(batch, &settings.request(file)?),
        Command::Refs { register, file } => batch.refs(&settings.request(file)?, &register),
        Command::History { file, text } => batch.history(&settings.request(file)?, &text),
        Command::Compare { file, other } => {
            let [request, other] = compared_requests(settings.request(file)?, &other)?;
            batch.compare(&request, &other)
        }
        Command::Export { file, output, force } => batch.export(&settings.request(file)?, &output, force),
        Command::Runs { file } => batch.runs(&settings.request(file)?),
        Command::Completions { shell } => batch.completions(shell),
        Command::Man => batch.man(),
    }
}

/// Writes a line to standard error. That may be closed, which is no reason to stop.
fn tell(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
