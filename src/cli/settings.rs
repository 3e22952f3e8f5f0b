//! All that the user has set. A flag wins over the config file.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ColorChoice;
use color_eyre::eyre::{Result, bail};
use rustix::fs::FileType;

use super::args::{Options, Other};
use super::config::Config;
use crate::check::RuleSet;
use crate::llc::{Args, Family};
use crate::plan::{CompileCommand, Input, Request};
use crate::review::Reviewer;
use crate::simulate::Given;

pub struct Settings {
    pub options: Options,
    /// Those after `--`.
    pub last_words: Vec<String>,
    pub config: Config,
}

impl Settings {
    /// For the file, or without one for the compile command after `--`, or else for standard input.
    pub fn request(&self, file: Option<PathBuf>) -> Result<Request> {
        let has_command = self.last_words.first().is_some_and(|word| !word.starts_with('-'));
        let input = match file {
            Some(file) if has_command && Family::of(&self.last_words).is_some() => {
                bail!("give either `{}` or a compile command after `--`, which names its own file", file.display())
            }
            Some(file) => Input::path(file),
            None if has_command => {
                Input::compiled_by(CompileCommand { words: self.last_words.clone(), runs_back_end: true })
            }
            None if has_piped_input() => Input::path("-"),
            None => bail!("name a file to open, give a compile command after `--`, or try --demo"),
        };
        Ok(self.request_for(input))
    }

    pub fn request_for(&self, input: Input) -> Request {
        let options = &self.options;
        Request {
            llc: options.llc.clone(),
            default_llc: self.config.llc.clone(),
            no_llc: options.no_llc,
            run: options.run,
            args: if input.command.is_some() { Args::default() } else { Args::parse(&self.last_words) },
            compile_commands: self.config.compile_commands(),
            llvm_checkout: self.config.llvm_checkout.clone(),
            full: options.full,
            ir: options.ir,
            timeout: options.timeout,
            focus: options.function.clone(),
            focus_only: true,
            ..Request::new(input)
        }
    }

    pub fn reviewer(&self) -> Reviewer {
        let chosen = if self.options.rule.is_empty() {
            RuleSet::default().without(&self.config.disabled_rules())
        } else {
            RuleSet::only(&self.options.rule)
        };
        Reviewer::new(chosen.without(&self.options.no_rule)).with_inputs(self.given())
    }

    pub fn given(&self) -> Given {
        let Options { set, arg, memory, seed, .. } = &self.options;
        Given { registers: set.clone(), arguments: arg.clone(), memory: memory.clone(), seed: *seed }
    }

    pub fn theme(&self) -> String {
        let chosen = self.options.theme.as_deref().or(self.config.theme.as_deref());
        chosen.unwrap_or("dark").to_owned()
    }

    pub fn color(&self) -> bool {
        match self.options.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
                let is_dumb = env::var_os("TERM").is_some_and(|value| value == "dumb");
                io::stdout().is_terminal() && !is_refused && !is_dumb
            }
        }
    }
}

/// A terminal or `/dev/null` is there whether or not the user meant to give any input.
pub fn has_piped_input() -> bool {
    rustix::fs::fstat(io::stdin()).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) != FileType::CharacterDevice)
}

/// The two runs of a comparison. The second is the first, but for what `other` says.
pub fn compared_requests(mut first: Request, other: &Other) -> Result<[Request; 2]> {
    first.ignores_debug_info = other.ignore_debug_info;
    let mut request = first.clone();
    if let Some(llc) = &other.other_llc {
        if first.input.command.is_some() && other.other_file.is_none() {
            bail!("a compile command has a back end of its own; give its source file to compare two llcs");
        }
        request.llc = Some(llc.clone());
    }
    if let Some(file) = &other.other_file {
        request.input = Input::path(file);
        // The number of a RUN line means nothing in another file.
        request.run = None;
    }
    if let Some(run) = other.other_run {
        request.run = Some(run);
    }
    for text in &other.other_args {
        let Some(words) = shlex::split(text) else {
            bail!("--other-args has an open quote: {text}");
        };
        match &mut request.input.command {
            Some(command) => command.words.extend(words),
            None => request.args.overlay(&Args::parse(words)),
        }
    }
    Ok([first, request])
}
