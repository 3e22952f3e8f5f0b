//! The flags that make llc print what mirdbg reads.

use super::hint::named_architecture;
use super::pass_flags::{has_stop, with_passes, without};
use super::{InputKind, Request, Source};
use crate::llc::{Args, Llc};
use crate::trace::Run;

/// Below this size a whole run is as quick as one for a single function.
const LEAST_BYTES_FOR_FOCUS: usize = 16 << 10;

/// For the stages of the machine passes, of the function `only` or else of all.
pub fn stage_dump_flags(args: &Args, source: &Source, llc: &Llc, only: Option<&str>) -> Args {
    let mut dumping = Args::default();
    // `-print-changed` leaves out the state before the first pass.
    if args.has("run-pass") {
        dumping.push("-run-pass=machineinstr-printer");
    }
    for word in args.words() {
        if word != "-run-pass=none" {
            dumping.push(word);
        }
    }
    // `-print-changed` prints nothing in llc 14. Only it names an analysis that changes the code, as `livedebugvars` does.
    if llc.major < 16 {
        dumping.push("-print-after-all");
    } else {
        dumping.push("-print-changed");
        // It never shows what the outliner did. The dump before the next pass does.
        if may_outline(args, source) {
            dumping.push("-print-before-all");
        } else if source.kind == InputKind::Bitcode {
            // Its attributes cannot be read, and this one dump near the end costs little.
            dumping.push("-print-before=stack-frame-layout");
        }
    }
    if let Some(name) = only {
        dumping.push(format!("-filter-print-funcs={name}"));
    }
    dumping
}

fn may_outline(args: &Args, source: &Source) -> bool {
    if args.words().iter().any(|word| word.contains("outlin")) {
        return true;
    }
    // An attribute stands between spaces. In a comment, a name or a string the word only costs time.
    source.text.split([' ', '\t', '\n', '\r', '{', '}', ')']).any(|word| word == "minsize")
        && named_architecture(args, source.triple()).is_none_or(|target| target.has_outliner)
}

/// For MIR as llc reads it. Only `-run-pass` can print a function before the first pass.
pub fn input_dump_flags(args: &Args) -> Args {
    let mut dumping = with_passes(args, &["-run-pass=machineinstr-printer"]);
    dumping.remove("o");
    dumping.push("-o=/dev/null");
    dumping
}

/// For the stages of the IR passes, which `-print-changed` leaves out.
pub fn ir_dump_flags(args: &Args, llc: &Llc, only: Option<&str>) -> Args {
    let mut dumping = args.clone();
    if !has_stop(args) {
        dumping.push("-stop-after=finalize-isel");
    }
    // Whichever of these runs first shows the input as llc prints it.
    dumping.push("-print-before=objc-arc-contract,pre-isel-intrinsic-lowering");
    dumping.push("-print-after-all");
    if llc.major >= 21 {
        dumping.push("-print-loop-func-scope");
    }
    if let Some(name) = only {
        dumping.push(format!("-filter-print-funcs={name}"));
    }
    dumping
}

/// For the banner of every pass of the whole pipeline.
pub fn pass_name_flags(args: &Args) -> Args {
    let mut dumping = without(&with_passes(args, &[]), &["print-changed", "print-after-all", "filter-print-funcs"]);
    dumping.push("-print-after-all");
    dumping
}

/// The function that is wanted first, if a run that prints only that one can be had and is worth it.
pub fn focus_function(request: &Request, args: &Args, source: &Source, run: &Run) -> Option<String> {
    let timeline = match request.focus.as_deref()? {
        "" => run.functions.first()?,
        name => run.find(name).ok()?,
    };
    let is_worth_it = run.functions.len() > 2 && source.text.len() > LEAST_BYTES_FOR_FOCUS;
    if is_worth_it && can_print_alone(args, &timeline.name) { Some(timeline.name.clone()) } else { None }
}

/// `-filter-print-funcs` takes one list, with commas.
pub fn can_print_alone(args: &Args, function: &str) -> bool {
    !function.is_empty() && !function.contains(',') && !args.has("filter-print-funcs")
}
