//! Decides whether several llcs are to print a module, and which functions each prints.

use super::dump_flags::can_print_alone;
use super::pass_flags::lists_passes;
use super::{InputKind, Source};
use crate::llc::Args;
use crate::trace::{Run, StageIdx};

/// Each llc compiles everything, so more of them would gain little.
const MOST_SHARES: usize = 8;
/// Fewer lines of input than this for each llc are printed as fast as a further llc starts.
const LEAST_LINES_OF_A_SHARE: usize = 200;
/// Each llc holds the whole module.
const MOST_SOURCE_BYTES: usize = 64 << 20;
/// A system limits the length of one word of a command, and that of the command.
const MOST_BYTES_OF_A_FLAG: usize = 32 << 10;
const MOST_BYTES_OF_NAMES: usize = 256 << 10;

/// The functions that one llc prints.
#[derive(Clone, Debug, Default)]
pub struct Share {
    /// Among the functions of the run.
    pub positions: Vec<usize>,
    pub names: Vec<String>,
    lines: usize,
}

impl Share {
    pub fn flags(&self, args: &Args) -> Args {
        let mut flags = args.clone();
        let mut list = String::new();
        for name in &self.names {
            list += name;
            list.push(',');
            if list.len() > MOST_BYTES_OF_A_FLAG || Some(name) == self.names.last() {
                flags.push(format!("-filter-print-funcs={}", list.trim_end_matches(',')));
                list.clear();
            }
        }
        flags
    }
}

/// Empty if one llc is to print everything. `args` ask for the dumps, and `run` has the functions as they stand.
pub fn shares(args: &Args, source: &Source, run: &Run, cores: usize) -> Vec<Share> {
    let mut pending = Vec::new();
    for (position, timeline) in run.functions.iter().enumerate() {
        if !can_print_alone(args, &timeline.name) {
            return Vec::new();
        }
        if !timeline.complete {
            pending.push((position, timeline.stages.get(StageIdx::FIRST).map_or(0, |stage| stage.body.lines.len())));
        }
    }
    let all_lines: usize = pending.iter().map(|&(_, lines)| lines).sum();
    let longest = pending.iter().map(|&(_, lines)| lines).max().unwrap_or(0);
    // No share can be smaller than the longest function, so more than these would only wait for that one.
    let useful_shares = (all_lines + longest / 2) / longest.max(LEAST_LINES_OF_A_SHARE);
    let count = cores.min(MOST_SHARES).min(useful_shares);
    if count < 2 || !may_share(args, source) {
        return Vec::new();
    }

    // The longest go first, each to the llc that has least to print so far.
    pending.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
    let mut shares = vec![Share::default(); count];
    for (position, lines) in pending {
        let Some(share) = shares.iter_mut().min_by_key(|share| share.lines) else { break };
        share.positions.push(position);
        share.names.push(run.functions[position].name.clone());
        share.lines += lines;
    }
    let is_too_long = |share: &Share| share.names.iter().map(String::len).sum::<usize>() > MOST_BYTES_OF_NAMES;
    if shares.iter().any(is_too_long) { Vec::new() } else { shares }
}

fn may_share(args: &Args, source: &Source) -> bool {
    let mut without_outputs = args.clone();
    without_outputs.remove_outputs();
    let names_a_file = |word: &String| word.contains("-file=") || word.contains('/');
    let writes_files = without_outputs != *args || args.words().iter().any(names_a_file);
    // The outliner's work is told by the order of all functions' dumps, and the assembly's comments count the functions.
    let needs_one_stream = ["print-before-all", "print-before", "enable-new-pm", "asm-verbose"];
    let is_long_run = !lists_passes(args) && source.kind != InputKind::Bitcode;
    is_long_run
        && !writes_files
        && source.text.len() <= MOST_SOURCE_BYTES
        && !needs_one_stream.iter().any(|name| args.has(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::WrittenFile;

    fn names_by_share(lengths: &[usize], flags: &[&str], cores: usize) -> Vec<String> {
        let mut text = String::new();
        for (number, length) in lengths.iter().enumerate() {
            text += &format!("define void @f{number}() {{\n{}}}\n", "  call void @g()\n".repeat(*length));
        }
        let (source, args) = (Source::ir(&text), Args::parse(flags));
        let run = WrittenFile::parse(&source).to_run(&args);
        shares(&args, &source, &run, cores).iter().map(|share| share.names.join(" ")).collect()
    }

    #[test]
    fn shares_are_even_and_worth_a_run() {
        assert_eq!(names_by_share(&[100, 400, 200, 90], &[], 2), ["f1", "f2 f0 f3"]);
        assert_eq!(names_by_share(&[300; 3], &[], 64).len(), 3);
        assert!(names_by_share(&[20; 10], &[], 2).is_empty());
        assert!(names_by_share(&[5000, 300, 300], &[], 2).is_empty());
        assert!(names_by_share(&[300; 3], &[], 1).is_empty());
        assert!(names_by_share(&[300; 3], &["-pass-remarks-output=a.yaml"], 2).is_empty());
    }
}
