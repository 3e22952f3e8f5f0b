//! What the user asked to see.

use std::path::PathBuf;
use std::time::Duration;

use super::Input;
use crate::llc::Args;

#[derive(Clone, Debug)]
pub struct Request {
    pub input: Input,
    /// From `--llc`.
    pub llc: Option<PathBuf>,
    /// From the config file.
    pub default_llc: Option<PathBuf>,
    pub no_llc: bool,
    /// The RUN line, from 1, if the user named one.
    pub run: Option<usize>,
    /// The flags after `--`.
    pub args: Args,
    /// Those flags stand alone, in place of the RUN line's.
    pub args_replace_run_line: bool,
    pub full: bool,
    pub ir: bool,
    pub verify: bool,
    pub timeout: Option<Duration>,
    /// The function that is wanted first.
    pub focus: Option<String>,
    /// No other function is wanted.
    pub focus_only: bool,
}

impl Request {
    pub fn new(input: Input) -> Self {
        let (llc, default_llc, run, timeout, focus, args) = Default::default();
        let [no_llc, args_replace_run_line, full, ir, verify, focus_only] = [false; 6];
        Self {
            input,
            llc,
            default_llc,
            no_llc,
            run,
            args,
            args_replace_run_line,
            full,
            ir,
            verify,
            timeout,
            focus,
            focus_only,
        }
    }
}
