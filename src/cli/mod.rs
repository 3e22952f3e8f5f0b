//! From the command line and the config file to the UI or a report, and to an exit status.

mod args;
mod batch;
mod check;
mod config;

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use clap::{ColorChoice, CommandFactory, Parser};
use color_eyre::eyre::{Result, bail, eyre};

use crate::app::Start;
use crate::check::RuleSet;
use crate::llc::Args;
use crate::plan::{Input, Request};
use crate::report::{Layout, Output};
use crate::review::Reviewer;
use crate::ui;
use crate::view::glyphs;
use args::{Cli, Command, Options, Other};
use batch::Batch;
use config::Config;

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

/// All that the user has set.
struct Settings {
    options: Options,
    llc_args: Args,
    config: Config,
}

pub fn run() -> Result<Status> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let (own, llc_args) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let Cli { command, file, demo, unified, options } = Cli::parse_from(own);
    let llc_args = Args::parse(llc_args.iter().skip(1).map(|word| word.to_string_lossy()));
    let settings = Settings { config: Config::read(options.config.as_deref())?, options, llc_args };
    let is_interactive = io::stdout().is_terminal() && !settings.options.json;
    let command = match (command, file) {
        (Some(_), Some(file)) => bail!("`{}` stands before the command; write the command first", file.display()),
        (Some(Command::Compare { file, other }), _) if is_interactive => {
            let request = settings.request(&file);
            return settings.interact(Some(other_request(&request, &other)?), request);
        }
        (Some(command), _) => command,
        (None, file) => {
            let input = if demo {
                Input::memory("spill-above-restore.mir", DEMO)
            } else {
                Input::path(file.ok_or_else(|| eyre!("name a file to open, or try --demo"))?)
            };
            let request = Request { input, ..settings.request(Path::new("")) };
            if is_interactive {
                return settings.interact(None, request);
            }
            return settings.report(|batch| batch.diff(&request, Layout { unified, context: args::DEFAULT_CONTEXT }));
        }
    };
    settings.report(|batch| match command {
        Command::Passes { file, all } => batch.passes(&settings.request(&file), all),
        Command::Show { file } => batch.show(&settings.request(&file)),
        Command::Diff { file, unified, context } => batch.diff(&settings.request(&file), Layout { unified, context }),
        Command::Check { paths, strict } => check::run(batch, &paths, strict),
        Command::Refs { register, file } => batch.refs(&settings.request(&file), &register),
        Command::History { file, text } => batch.history(&settings.request(&file), &text),
        Command::Compare { file, other } => {
            let request = settings.request(&file);
            batch.compare(&request, &other_request(&request, &other)?)
        }
        Command::Export { file, output, force } => batch.export(&settings.request(&file), &output, force),
        Command::Runs { file } => batch.runs(&settings.request(&file)),
        Command::Completions { shell } => {
            // Written to memory first, since the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mirdbg", &mut script);
            Ok(batch.out.writer.write_all(&script).map(|()| Status::Fine)?)
        }
        Command::Man => {
            Ok(clap_mangen::Man::new(Cli::command()).render(&mut batch.out.writer).map(|()| Status::Fine)?)
        }
    })
}

fn other_request(first: &Request, other: &Other) -> Result<Request> {
    let mut request = first.clone();
    request.llc = other.other_llc.clone().or(request.llc);
    request.run = other.other_run.or(request.run.filter(|_| other.other_file.is_none()));
    request.input = other.other_file.as_ref().map_or(request.input, Input::path);
    for text in &other.other_args {
        request
            .args
            .overlay(&Args::parse(shlex::split(text).ok_or_else(|| eyre!("--other-args has an open quote: {text}"))?));
    }
    Ok(request)
}

impl Settings {
    fn request(&self, file: &Path) -> Request {
        let options = &self.options;
        Request {
            llc: options.llc.clone(),
            default_llc: self.config.llc.clone(),
            no_llc: options.no_llc,
            run: options.run,
            args: self.llc_args.clone(),
            full: options.full,
            ir: options.ir,
            timeout: options.timeout,
            focus: options.function.clone(),
            focus_only: true,
            ..Request::new(Input::path(file))
        }
    }

    fn reviewer(&self) -> Reviewer {
        let chosen = if self.options.rule.is_empty() {
            RuleSet::default().without(&self.config.disabled_rules())
        } else {
            RuleSet::only(&self.options.rule)
        };
        Reviewer::new(chosen.without(&self.options.no_rule))
    }

    fn color(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.options.color {
            ColorChoice::Auto => {
                io::stdout().is_terminal() && !is_set("NO_COLOR") && std::env::var("TERM").as_deref() != Ok("dumb")
            }
            choice => choice == ColorChoice::Always,
        }
    }

    fn interact(&self, other: Option<Request>, request: Request) -> Result<Status> {
        let options = &self.options;
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        return_large_blocks();
        let setup = ui::Setup {
            theme: options.theme.clone().or(self.config.theme.clone()).unwrap_or_else(|| "dark".into()),
            color: self.color(),
            keymap: self.config.keymap(),
            also_watch: options.watch.clone(),
        };
        let start = Start { request, other, pass: options.pass.clone(), watch: !options.no_watch };
        ui::run(start, self.reviewer(), setup).map(|()| Status::Fine)
    }

    fn report(&self, write: impl FnOnce(&mut Batch) -> Result<Status>) -> Result<Status> {
        end_llc_on_signals()?;
        let writer = BufWriter::with_capacity(64 << 10, io::stdout());
        let out = Output {
            writer,
            json: self.options.json,
            color: self.color() && !self.options.json,
            unicode: glyphs::locale_has_unicode(),
        };
        let mut batch = Batch { settings: self, reviewer: self.reviewer(), out };
        let status = write(&mut batch)?;
        batch.out.writer.flush()?;
        // Freeing millions of lines one by one would only delay the exit.
        std::mem::forget(batch.reviewer);
        Ok(status)
    }
}

/// glibc would keep the freed tables of a large analysis in each thread's arena, and the UI has many
/// threads. A subcommand is faster without this.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn return_large_blocks() {
    // SAFETY: this only sets a parameter of the allocator, which takes its own lock for that.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) };
}

/// llc has a process group of its own, so it does not get the terminal's signals.
fn end_llc_on_signals() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            crate::load::shut_down();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
