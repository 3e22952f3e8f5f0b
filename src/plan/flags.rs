//! Works out llc's flags from the RUN line, the user's flags and the file.

use std::path::Path;

use super::pass_flags::{making_way_for, without};
use super::{Request, Source, resume};
use crate::llc::{Args, Llc, RunLine};
use crate::trace::Run;

/// mirdbg chooses what llc prints.
const PRINTING_FLAGS: [&str; 7] = [
    "print-before",
    "print-after",
    "print-before-all",
    "print-after-all",
    "print-changed",
    "print-module-scope",
    "filter-passes",
];

/// Only a build with assertions takes these.
pub const DEBUG_FLAGS: [&str; 2] = ["debug", "debug-only"];

pub fn without_printing(args: &Args) -> Args {
    without(args, &PRINTING_FLAGS)
}

/// The RUN line's flags with the user's laid over them. The paths stand for the line's `%s` and `%t`.
pub fn requested_flags(request: &Request, line: Option<&RunLine>, source_path: &Path, scratch: &Path) -> Args {
    with_users_flags(request, line.map(|line| line.resolve(source_path, scratch)).unwrap_or_default())
}

pub fn with_users_flags(request: &Request, of_line: Args) -> Args {
    let of_line = if request.args_replace_run_line { Args::default() } else { of_line };
    let mut args = making_way_for(&of_line, &request.args);
    args.overlay(&request.args);
    if request.verify && !args.has("verify-machineinstrs") {
        args.push("-verify-machineinstrs");
    }
    args
}

/// The flags that llc is run with.
pub struct PlannedFlags {
    pub args: Args,
    /// How they differ from those that were requested.
    pub notices: Vec<String>,
}

impl PlannedFlags {
    pub fn new(requested: Args) -> Self {
        Self { args: requested, notices: Vec::new() }
    }

    /// Fills in what a file without a RUN line leaves open. `as_written` holds its functions.
    pub fn assume_target(&mut self, source: &Source, as_written: &Run) {
        let assumed = resume::assumed_target(&self.args, source, as_written);
        if assumed.is_empty() {
            return;
        }
        let listed = assumed.join(" ");
        self.notices.push(format!("there is no RUN line, so assumed {listed}; flags after `--` replace these"));
        for flag in assumed {
            self.args.push(flag);
        }
    }

    /// Drops the flags that would spoil the dumps or the result.
    pub fn fit_for_dumps(&mut self, request: &Request, llc: &Llc) {
        for name in DEBUG_FLAGS {
            if !llc.assertions && self.args.has(name) && !request.args.has(name) {
                self.args.remove(name);
                self.notices.push(format!("dropped -{name}, which a release build of llc refuses"));
            }
        }
        if let Some(file_type) = self.args.value("filetype")
            && file_type != "asm"
        {
            self.notices.push(format!("asked for assembly in place of -filetype={file_type}"));
            self.args = without(&self.args, &["filetype", "split-dwarf-output"]);
        }
        self.args = without_printing(&self.args);
        if !request.args.has("filter-print-funcs") {
            self.args.remove("filter-print-funcs");
        }
    }
}
