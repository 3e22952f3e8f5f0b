//! All that the user has set. A flag wins over the config file.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ColorChoice;
use color_eyre::eyre::{Result, bail};

use super::args::{Options, Other};
use super::config::Config;
use crate::check::RuleSet;
use crate::llc::Args;
use crate::plan::{Input, Request};
use crate::review::Reviewer;
use crate::simulate::Given;

pub struct Settings {
    pub options: Options,
    pub llc_args: Args,
    pub config: Config,
}

impl Settings {
    pub fn request(&self, file: &Path) -> Request {
        self.request_for(Input::path(file))
    }

    pub fn request_for(&self, input: Input) -> Request {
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

/// The second run of a comparison: the first, but for what `other` says.
pub fn other_request(first: &Request, other: &Other) -> Result<Request> {
    let mut request = first.clone();
    if let Some(llc) = &other.other_llc {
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
        request.args.overlay(&Args::parse(words));
    }
    Ok(request)
}
