//! Makes the flags of a RUN line, which is text from a stranger, safe to run.
//!
//! llc has thousands of flags and vendors add more, so they are judged by the shape of their name and value.
//! FileCheck has few, so only known ones pass.

use super::args::{Args, listed, split};

/// Flags that look like paths by name or value, but write nothing.
const HARMLESS: &str = "mtriple mattr mcpu passes run-pass I filter-print-funcs pass-remarks pass-remarks-missed \
    pass-remarks-analysis pass-remarks-filter split-dwarf-file dwarf-directory basic-block-sections fs-profile-file \
    fs-remapping-file sample-profile-file sample-profile-remapping-file prefetch-hints-file rewrite-map-file \
    codegen-data-use-path ir2vec-vocab-path mir2vec-vocab-path ms-secure-hotpatch-functions-file";
/// Parts of a name, of a flag or a pass, that mean a viewer or a graph file.
const GRAPHS: &str = "view viewbfi viewer dot dotcfg graphviz jscop";
/// Last parts of a name whose value is a program.
const PROGRAMS: &str = "exe exec cmd command program tool script assembler linker";
/// Last parts of a name whose value is a path.
const PATHS: &str = "output out outfile file filename dir directory folder path log logfile";
/// Starts of the names that write a file whatever their value.
const WRITERS: &str = "save-stats save-temps time-trace polly-dump polly-export attributor-dump-dep-graph";
const EXTENSIONS: &str = "txt log json yaml yml csv xml html dot out o s ll mir bc so dylib dll sh py";

const CHECK_VALUED: &str = "check-prefix check-prefixes comment-prefixes implicit-check-not D input-file dump-input \
    dump-input-context dump-input-filter";
const CHECK_SWITCHES: &str = "allow-empty allow-unused-prefixes allow-deprecated-dag-overlap enable-var-scope \
    ignore-case match-full-lines strict-whitespace";

enum Action {
    Keep,
    Redirect,
    Drop(&'static str),
}

/// The flags that are safe to give to llc. Adds a notice for each one that was dropped or redirected.
pub(super) fn llc_flags(args: &Args, notices: &mut Vec<String>) -> Args {
    let mut safe = Args::default();
    for word in args.words() {
        let flag = split(word);
        match flag.map_or(Action::Drop("is no flag"), |(name, value)| judge(name, value)) {
            Action::Keep => safe.push(word),
            Action::Redirect => {
                let name = flag.unwrap_or_default().0;
                safe.push(format!("-{name}=%t.{name}"));
                notices.push(format!("sent `{word}` to a temporary folder"));
            }
            Action::Drop(reason) => notices.push(format!("dropped `{word}`, which {reason}")),
        }
    }
    safe
}

/// The first pass that `args` ask for which would write a file or open a viewer.
pub(super) fn unsafe_pass(args: &Args) -> Option<&str> {
    ["run-pass", "passes"].iter().flat_map(|name| args.values(name)).find_map(unsafe_pass_in)
}

fn unsafe_pass_in(pipeline: &str) -> Option<&str> {
    let mut passes = pipeline.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    passes.find(|pass| pass.starts_with("polly-") || pass.split('-').any(|part| listed(GRAPHS, part) || part == "gcov"))
}

fn judge(name: &str, value: Option<&str>) -> Action {
    let text = value.unwrap_or_default();
    let has_part = |parts: &str| name.split(['-', '_']).any(|part| listed(parts, part));
    let last = name.rsplit(['-', '_']).next().unwrap_or_default();
    let is_switch = listed("0 1 true false", text) || value.is_none();
    let is_toggle = is_switch && has_part("enable disable always");

    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c)) || text.contains('\0') {
        Action::Drop("is no flag")
    } else if name == "load" || has_part("plugin plugins dlopen") {
        Action::Drop("loads code")
    } else if name.starts_with("exec-")
        || name.starts_with("polly-show")
        || name.starts_with("print-changed-")
        || (name == "print-changed" && !listed(" quiet", text))
        || (listed(PROGRAMS, last) && !is_switch)
        || name.contains("-channel-base")
    {
        Action::Drop("involves another program")
    } else if (has_part(GRAPHS) && !is_toggle) || (listed("run-pass passes", name) && unsafe_pass_in(text).is_some()) {
        Action::Drop("writes a file or opens a viewer")
    } else if WRITERS.split(' ').any(|start| name.starts_with(start)) || (name.len() <= 3 && name.ends_with('o')) {
        // One-letter flags can be grouped, so `-o` may stand last in a group.
        Action::Drop("writes a file")
    } else if listed(HARMLESS, name) || is_toggle || is_temporary(text) {
        Action::Keep
    } else if listed(PATHS, last) && value.is_none() {
        Action::Drop("would take the next word as a path")
    } else if listed(PATHS, last) || (has_part("write filename") && !is_switch && text.parse::<f64>().is_err()) {
        Action::Redirect
    } else if name.starts_with("amdgpu-module-splitting-print") || looks_like_path(text) {
        Action::Drop("may write a file")
    } else {
        Action::Keep
    }
}

/// `%t` with a suffix that cannot lead out of the temporary folder.
fn is_temporary(value: &str) -> bool {
    value.strip_prefix("%t").is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)))
}

fn looks_like_path(value: &str) -> bool {
    value.contains(['/', '~'])
        || value.starts_with('.')
        || ["%s", "%S", "%p", "%t", "%T"].iter().any(|path| value.contains(path))
        || value.rsplit_once('.').is_some_and(|(_, extension)| listed(EXTENSIONS, extension))
}

/// FileCheck's words, taken apart.
#[derive(Default)]
pub(super) struct CheckWords {
    pub flags: Vec<String>,
    pub check_file: Option<String>,
    pub input_file: Option<String>,
    pub notices: Vec<String>,
}

pub(super) fn file_check_flags(words: &[String]) -> CheckWords {
    let mut check = CheckWords::default();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let definition = word.strip_prefix("-D").filter(|rest| !rest.is_empty()).map(|rest| ("D", Some(rest)));
        let flag = definition
            .or_else(|| split(word))
            .map(|(name, value)| (name, value.or_else(|| listed(CHECK_VALUED, name).then(|| words.next()).flatten())));
        match flag {
            None if check.check_file.is_none() && !word.starts_with(['@', '-']) => check.check_file = Some(word.into()),
            Some(("input-file", path)) => check.input_file = path.map(String::from),
            // These change only how the verdict is printed.
            Some((name, _)) if name.starts_with("dump-input") || listed("v vv color", name) => {}
            Some(("D", Some(definition))) => check.flags.push(format!("-D{definition}")),
            Some((name, Some(value))) if listed(CHECK_VALUED, name) || listed(CHECK_SWITCHES, name) => {
                check.flags.push(format!("-{name}={value}"));
            }
            Some((name, None)) if listed(CHECK_SWITCHES, name) => check.flags.push(format!("-{name}")),
            _ => check.notices.push(format!("dropped `{word}`, which is no known flag of FileCheck")),
        }
    }
    check
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guarded(flags: &str) -> (String, usize) {
        let mut notices = Vec::new();
        (llc_flags(&Args::parse(flags.split(' ')), &mut notices).words().join(" "), notices.len())
    }

    #[test]
    fn drops_what_writes_loads_or_starts() {
        let flags = "-o=x --load=x -load-pass-plugin=x -x86-lvi-load-opt-plugin=%t @flags -- extra \
            -exec-on-ir-change=x -print-changed=cdiff -print-changed=dot-cfg -print-changed-diff-path=x \
            -view-isel-dags -dot-cfg-dir=x -x86-lvi-load-dot -regalloc-evict-interactive-channel-base=x -save-stats \
            -time-trace -polly-dump-after -lto-aix-system-assembler=as -vendor=/etc/x -vendor=%s -vendor=%t/../x \
            -vendor=x.json -info-output-file -run-pass=dot-machine-cfg -passes=function(view-cfg) -a/b-file=x";
        for flag in flags.split(' ') {
            assert_eq!(guarded(flag), (String::new(), 1), "{flag}");
        }
    }

    #[test]
    fn sends_output_to_the_temporary_folder() {
        for name in ["pass-remarks-output", "ir-dump-directory", "orderfile-write-mapping", "vendor-log"] {
            assert_eq!(guarded(&format!("--{name} ../x")), (format!("-{name}=%t.{name}"), 1));
        }
    }

    #[test]
    fn keeps_harmless_flags() {
        let flags = "-O0 -mattr=+dot1-insts -amdgpu-load-store-vectorizer=0 -amdgpu-opt-exec-mask-pre-ra=0 \
            -amdgpu-kernarg-preload-count=2 -vector-library=SVML \
            -filetype=obj -pass-remarks=.* -pass-remarks-output=%t.yaml -disable-sched-critical-path \
            -passes=print<live-intervals> -fs-profile-file=%S/a.afdo -print-changed -amdgpu-dump-hsa-metadata";
        assert_eq!(guarded(flags), (flags.to_owned(), 0));
    }

    #[test]
    fn passes_only_known_flags_to_file_check() {
        let words = "@flags --check-prefix A -DX=1 -D Y=2 %s -vv --input-file %t -load=x -allow-empty";
        let check = file_check_flags(&words.split(' ').map(String::from).collect::<Vec<_>>());
        assert_eq!(check.flags, ["-check-prefix=A", "-DX=1", "-DY=2", "-allow-empty"]);
        assert_eq!((check.check_file.as_deref(), check.input_file.as_deref()), (Some("%s"), Some("%t")));
        assert_eq!(check.notices.len(), 2);
    }
}
