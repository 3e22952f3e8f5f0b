//! Works out llc's flags from the RUN line, the user's flags and the file, and what they say about the target.

use std::path::Path;
use std::sync::Arc;

use super::RunInfo;
use crate::llc::{Args, Llc, RunLine};
use crate::mir::{Body, Document, Interner, Properties};
use crate::plan::{InputKind, Source};
use crate::plan::{Request, resume};
use crate::target::Wave;
use crate::text::printable;
use crate::trace::{Form, Hint, Pass, Run, Timeline, ir};

pub const START_FLAGS: [&str; 2] = ["start-before", "start-after"];
pub const STOP_FLAGS: [&str; 2] = ["stop-before", "stop-after"];
pub const LIST_FLAGS: [&str; 2] = ["run-pass", "passes"];

pub fn has_any(args: &Args, names: &[&str]) -> bool {
    names.iter().any(|name| args.has(name))
}

pub fn without(args: &Args, names: &[&str]) -> Args {
    let mut args = args.clone();
    names.iter().for_each(|name| args.remove(name));
    args
}

/// The flags less all that choose passes, with `extra` added.
pub fn with_passes(args: &Args, extra: &[&str]) -> Args {
    let mut args = without(args, &[START_FLAGS, STOP_FLAGS, LIST_FLAGS, ["enable-new-pm", "verify-each"]].concat());
    extra.iter().for_each(|flag| args.push(flag));
    args
}

/// The passes that `-run-pass` or `-passes` names, in order.
pub fn listed_passes(args: &Args) -> Vec<String> {
    let lists = LIST_FLAGS.iter().flat_map(|name| args.values(name));
    let unwrapped = lists.map(|list| list.replace("machine-function(", "").replace("function(", "").replace(')', ""));
    let is_pass = |name: &String| !["", "none", "verify", "machineverifier"].contains(&name.as_str());
    unwrapped.flat_map(|list| list.split(',').map(String::from).collect::<Vec<_>>()).filter(is_pass).collect()
}

/// The RUN line's flags with the user's laid over them.
pub fn flags(request: &Request, line: Option<&RunLine>, source_path: &Path, scratch: &Path) -> Args {
    let line = line.filter(|_| !request.args_replace_run_line);
    let mut args = line.map(|line| line.resolve(source_path, scratch)).unwrap_or_default();
    // llc takes only one way of choosing passes, and one start and one stop.
    for group in [START_FLAGS, STOP_FLAGS, LIST_FLAGS].into_iter().filter(|group| has_any(&request.args, group)) {
        args =
            if group == LIST_FLAGS { with_passes(&args, &[]) } else { without(&args, &[group, LIST_FLAGS].concat()) };
    }
    args.overlay(&request.args);
    if request.verify && !args.has("verify-machineinstrs") {
        args.push("-verify-machineinstrs");
    }
    args
}

/// Fills in what a file without a RUN line leaves open, and drops the flags that would spoil the dumps.
pub fn complete(args: &mut Args, source: &Source, run: &Run, llc: &Llc, request: &Request, info: &mut RunInfo) {
    if info.run_line.is_none() {
        let assumed = resume::assumed_target(args, source, run);
        if !assumed.is_empty() {
            info.notice(format!(
                "there is no RUN line, so assumed {}; flags after `--` replace these",
                assumed.join(" ")
            ));
        }
        for flag in assumed {
            args.push(flag);
        }
    }
    for name in ["debug", "debug-only"]
        .into_iter()
        .filter(|name| !llc.assertions && args.has(name) && !request.args.has(name))
        .collect::<Vec<_>>()
    {
        args.remove(name);
        info.notice(format!("dropped -{name}, which a release build of llc refuses"));
    }
    if args.value("filetype").is_some_and(|kind| kind != "asm") {
        info.notice(format!("asked for assembly in place of -filetype={}", args.value("filetype").unwrap_or_default()));
        *args = without(args, &["filetype", "split-dwarf-output"]);
    }
    let printing = [
        "print-before",
        "print-after",
        "print-before-all",
        "print-after-all",
        "print-changed",
        "print-module-scope",
        "filter-passes",
        "filter-print-funcs",
    ];
    let own = |name: &&str| *name == "filter-print-funcs" && request.args.has(name);
    *args = without(args, &printing.into_iter().filter(|name| !own(name)).collect::<Vec<_>>());
}

fn is_amdgpu(args: &Args, text: &str) -> Option<bool> {
    Some(args.value("march").or(args.value("mtriple")).or_else(|| ir::triple(text))?.starts_with("amdgcn"))
}

/// For a function with these attributes. Where a file does not show them, only an explicit wave size counts.
pub fn hint(args: &Args, source: &Source, attributes: Option<&ir::Definition>) -> Hint {
    let features = [attributes.map_or("", |function| function.features)]
        .into_iter()
        .chain(args.values("mattr"))
        .collect::<Vec<_>>()
        .join(",");
    let cpu = attributes
        .and_then(|function| function.cpu)
        .or(args.value("mcpu"))
        .filter(|_| source.kind != InputKind::Bitcode);
    Hint { amdgpu: is_amdgpu(args, &source.text), wave: Wave::of(cpu, &features) }
}

/// The functions as the file has them, each as one stage.
pub fn as_written(source: &Source, args: &Args) -> Run {
    let (text, mut interner) = (printable(&source.text), Interner::default());
    let definitions = ir::definitions(&text);
    let amdgpu = is_amdgpu(args, &text);
    let no_text = Source { kind: source.kind, ..Source::mir("") };
    let timeline = |name: &str, definition, form, body| {
        let mut timeline = Timeline {
            name: name.into(),
            hint: Hint { amdgpu, ..hint(args, &no_text, definition) },
            ..Timeline::default()
        };
        timeline.push(Pass::new("input", "the function as the file has it"), form, body);
        timeline
    };
    let timelines: Vec<Timeline> = if source.kind == InputKind::Mir {
        let by_name: rustc_hash::FxHashMap<_, _> =
            definitions.iter().map(|definition| (&definition.name, definition)).collect();
        let functions = Document::parse(&text, &mut interner).functions.into_iter().map(Arc::new);
        functions
            .map(|own| Timeline {
                source: Some(own.clone()),
                ..timeline(&own.name, by_name.get(&own.name).copied(), Form::Mir, own.body.clone())
            })
            .collect()
    } else {
        let body = |definition: &ir::Definition, interner: &mut Interner| {
            let code =
                definition.lines.iter().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(';'));
            Arc::new(Body::new(code.map(|line| interner.line(line)).collect(), Properties::default()))
        };
        definitions
            .iter()
            .map(|own| Timeline {
                defined_at: Some(own.first_line),
                ..timeline(&own.name, Some(own), Form::Ir, body(own, &mut interner))
            })
            .collect()
    };
    Run { functions: timelines.into_iter().map(Arc::new).collect(), diagnostics: Vec::new() }
}
