//! Decides which stretch of llc's pipeline gives a file's stages.

use super::pass_flags::{has_start, has_stop, listed_passes, lists_passes, with_passes};
use super::{InputKind, Request, resume};
use crate::llc::Args;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    /// The passes that the flags choose, and no more.
    AsRequested,
    /// `--full` with `-stop-after=greedy`: the pipeline without that stop.
    PastTheStop,
    /// `--full` with `-run-pass=greedy`: those passes, and then the rest of the pipeline on their result.
    PastListedPasses,
    /// MIR for which nothing says where to start: the pipeline from where its code seems to stand.
    FromWhereItStands,
}

impl Course {
    pub fn choose(request: &Request, args: &Args, kind: InputKind, has_run_line: bool) -> Self {
        if kind == InputKind::Mir && !has_run_line && !lists_passes(args) && !has_start(args) {
            Self::FromWhereItStands
        } else if request.full && lists_passes(args) {
            Self::PastListedPasses
        } else if request.full && has_stop(args) {
            Self::PastTheStop
        } else {
            Self::AsRequested
        }
    }
}

/// Flags that may compile `mir` from where it stands, the likeliest first. A stop that the user set is kept.
pub fn starts_without_run_line(args: &Args, mir: &str) -> Vec<Args> {
    let stops: Vec<&str> = args.words().iter().map(String::as_str).filter(|word| word.starts_with("-stop-")).collect();
    let mut candidates = Vec::new();
    for start in resume::starts(mir) {
        candidates.push(with_passes(args, &[start, &stops].concat()));
    }
    candidates
}

/// Flags that may compile the `result` of the passes that `args` lists, the likeliest first.
pub fn starts_after_listed_passes(args: &Args, result: &str) -> Vec<Args> {
    let inferred = resume::starts(result);
    let mut candidates = Vec::new();
    if let Some(last_pass) = listed_passes(args).last() {
        let mut after_last = with_passes(args, &[&format!("-start-after={last_pass}")]);
        if inferred[0].contains(&"-global-isel") {
            after_last.push("-global-isel");
        }
        candidates.push(after_last);
    }
    for start in inferred {
        candidates.push(with_passes(args, start));
    }
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Input;

    fn course(flags: &str, full: bool, has_run_line: bool) -> Course {
        let request = Request { full, ..Request::new(Input::path("a.mir")) };
        Course::choose(&request, &Args::parse(flags.split_whitespace()), InputKind::Mir, has_run_line)
    }

    #[test]
    fn only_full_goes_past_the_requested_passes() {
        assert_eq!(course("-run-pass=a", false, true), Course::AsRequested);
        assert_eq!(course("-run-pass=a", true, true), Course::PastListedPasses);
        assert_eq!(course("-stop-after=a", true, true), Course::PastTheStop);
        assert_eq!(course("-start-after=a", true, true), Course::AsRequested);
    }

    #[test]
    fn a_start_is_inferred_only_where_nothing_gives_one() {
        assert_eq!(course("-stop-after=a", false, false), Course::FromWhereItStands);
        assert_eq!(course("-start-after=a", false, false), Course::AsRequested);
        assert_eq!(course("", false, true), Course::AsRequested);
    }
}
