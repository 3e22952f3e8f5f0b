//! Reads and replaces the flags that choose llc's passes.

use crate::llc::Args;

const START_FLAGS: [&str; 2] = ["start-before", "start-after"];
const STOP_FLAGS: [&str; 2] = ["stop-before", "stop-after"];
const LIST_FLAGS: [&str; 2] = ["run-pass", "passes"];
/// These only go with `-passes`.
const PASS_MANAGER_FLAGS: [&str; 2] = ["enable-new-pm", "verify-each"];

pub(super) fn has_start(args: &Args) -> bool {
    START_FLAGS.iter().any(|name| args.has(name))
}

pub fn has_stop(args: &Args) -> bool {
    STOP_FLAGS.iter().any(|name| args.has(name))
}

/// Whether the flags name each pass to run, in place of a stretch of llc's pipeline.
pub fn lists_passes(args: &Args) -> bool {
    LIST_FLAGS.iter().any(|name| args.has(name))
}

pub fn without(args: &Args, names: &[&str]) -> Args {
    let mut args = args.clone();
    for name in names {
        args.remove(name);
    }
    args
}

pub fn without_stop(args: &Args) -> Args {
    without(args, &STOP_FLAGS)
}

/// The flags with `pass_flags` in place of all that choose passes.
pub fn with_passes(args: &Args, pass_flags: &[&str]) -> Args {
    let mut args = without(args, &[START_FLAGS, STOP_FLAGS, LIST_FLAGS, PASS_MANAGER_FLAGS].concat());
    for flag in pass_flags {
        args.push(flag);
    }
    args
}

/// The flags with which llc reads MIR and writes it again.
pub fn only_reading(args: &Args) -> Args {
    with_passes(args, &["-run-pass=none"])
}

/// The flags less those that llc refuses beside `chosen`. It takes a list of passes, or one start and one stop.
pub(super) fn making_way_for(args: &Args, chosen: &Args) -> Args {
    if lists_passes(chosen) {
        return with_passes(args, &[]);
    }
    let mut args = args.clone();
    if has_start(chosen) {
        args = without(&args, &[START_FLAGS, LIST_FLAGS].concat());
    }
    if has_stop(chosen) {
        args = without(&args, &[STOP_FLAGS, LIST_FLAGS].concat());
    }
    args
}

/// The passes that `-run-pass` or `-passes` names, in order.
pub fn listed_passes(args: &Args) -> Vec<String> {
    const WITHOUT_STAGE: [&str; 4] = ["", "none", "verify", "machineverifier"];
    let mut passes = Vec::new();
    for list in LIST_FLAGS.iter().flat_map(|name| args.values(name)) {
        // -passes=function(machine-function(a,b))
        let list = list.replace("machine-function(", "").replace("function(", "").replace(')', "");
        for name in list.split(',') {
            if !WITHOUT_STAGE.contains(&name) {
                passes.push(name.to_owned());
            }
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Args {
        Args::parse(text.split_whitespace())
    }

    #[test]
    fn lists_are_flattened() {
        assert_eq!(listed_passes(&parse("-run-pass=none,a -run-pass b")), ["a", "b"]);
        assert_eq!(listed_passes(&parse("-passes=function(machine-function(a,verify,b))")), ["a", "b"]);
    }

    #[test]
    fn a_choice_of_passes_replaces_only_what_clashes_with_it() {
        let stretch = parse("-O2 -start-after=a -stop-after=b");
        assert_eq!(making_way_for(&stretch, &parse("-stop-before=c")), parse("-O2 -start-after=a"));
        assert_eq!(making_way_for(&stretch, &parse("-run-pass=c")), parse("-O2"));
        assert_eq!(making_way_for(&stretch, &parse("-O0")), stretch);
        assert_eq!(making_way_for(&parse("-O2 -run-pass=a"), &parse("-start-before=c")), parse("-O2"));
    }
}
