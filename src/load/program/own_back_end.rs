//! The compiler's own back end, driven with llc's flags.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use color_eyre::eyre::Result;
use tempfile::TempDir;

use super::compile::quiet_options;
use crate::llc::{Args, Bounds, Cancel, FrontEnd, Job, Llc};
use crate::load::loading::Context;
use crate::plan::{self, Source};

#[derive(Debug)]
pub struct OwnBackEnd {
    /// The compiler as if it were an llc, since the flags for dumps depend on its version.
    pub as_llc: Llc,
    /// The IR that this back end is given. It cannot be run on any other.
    pub source: Arc<Source>,
    front_end: FrontEnd,
    passes: Vec<String>,
    timeout: Option<Duration>,
    /// The words of `front_end` name files in it.
    _folder: TempDir,
}

impl OwnBackEnd {
    pub(super) fn new(front_end: FrontEnd, source: Arc<Source>, folder: TempDir, context: &Context) -> Result<Self> {
        let timeout = context.request.timeout;
        let bounds = Bounds { folder: folder.path(), timeout, cancel: context.cancel };
        let passes = front_end.back_end_passes(&quiet_options(&front_end), bounds)?;
        let as_llc = Llc {
            path: front_end.program.clone(),
            version: front_end.version.clone(),
            major: front_end.major(),
            // The user's own options are passed on as they are.
            assertions: true,
            targets: Vec::new(),
            default_triple: String::new(),
        };
        Ok(Self { as_llc, source, front_end, passes, timeout, _folder: folder })
    }

    /// `clang` or `rustc`.
    pub fn name(&self) -> &'static str {
        self.front_end.family.name()
    }

    /// The job as a user would write it.
    pub(in crate::load) fn plain_job(&self, args: &Args, folder: &Path) -> Job {
        self.job_with(&self.options_for(args), folder)
    }

    /// The same, but it spares the optimiser the printing, which would take most of the time.
    pub(in crate::load) fn job(&self, args: &Args, folder: &Path) -> Job {
        let mut options = self.options_for(args);
        options.push("-debug-pass=Arguments");
        if self.passes.is_empty() {
            return self.job_with(&options, folder);
        }
        let passes = self.passes.join(",");
        if options.has("print-changed") {
            // The empty name is that of each pass which has none.
            options.push(format!("-filter-passes=,{passes}"));
        }
        for when in ["print-before", "print-after"] {
            if options.has(&format!("{when}-all")) {
                options.remove(&format!("{when}-all"));
                options.push(format!("-{when}={passes}"));
            }
        }
        self.job_with(&options, folder)
    }

    /// llc's flags, less those that the compiler has words of its own for.
    fn options_for(&self, args: &Args) -> Args {
        let mut options = quiet_options(&self.front_end);
        let mut others = plan::without(args, &["o", "x", "filetype", "relocation-model"]).words().to_vec();
        others.retain(|word| !self.front_end.llc_flags.words().contains(word));
        options.overlay(&Args::parse(others));
        options
    }

    fn job_with(&self, options: &Args, folder: &Path) -> Job {
        self.front_end.assembly_job(options, Bounds { folder, timeout: self.timeout, cancel: &Cancel::default() })
    }

    /// Skips what the front end and the optimiser print. If the back end never starts, their last lines tell why.
    pub(in crate::load) fn messages_of_back_end(messages: impl Read) -> impl Read {
        const MOST_KEPT_LINES: usize = 30;
        const MOST_LINE_BYTES: u64 = 1 << 20;
        let mut reader = BufReader::new(messages);
        let mut last_lines = VecDeque::new();
        loop {
            let mut line = Vec::new();
            if reader.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut line).unwrap_or(0) == 0 {
                break;
            }
            if line.starts_with(FrontEnd::START_OF_BACK_END.as_bytes()) {
                last_lines.clear();
                break;
            }
            if last_lines.len() == MOST_KEPT_LINES {
                last_lines.pop_front();
            }
            last_lines.push_back(line);
        }
        Cursor::new(last_lines.make_contiguous().concat()).chain(reader)
    }
}
