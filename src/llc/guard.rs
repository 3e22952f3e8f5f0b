//! Makes the flags of a RUN line, which is text from a stranger, safe to run.
//!
//! llc and opt have thousands of flags and vendors add more, so they are judged by the shape of their name and value.

use super::args::{Args, Flag};

/// Flags that look like paths by name or value, but write nothing.
const HARMLESS: &[&str] = &[
    "mtriple",
    "mattr",
    "mcpu",
    "passes",
    "p",
    "run-pass",
    "I",
    "filter-print-funcs",
    "pass-remarks",
    "pass-remarks-missed",
    "pass-remarks-analysis",
    "pass-remarks-filter",
    "split-dwarf-file",
    "dwarf-directory",
    "basic-block-sections",
    "fs-profile-file",
    "fs-remapping-file",
    "sample-profile-file",
    "sample-profile-remapping-file",
    "prefetch-hints-file",
    "rewrite-map-file",
    "codegen-data-use-path",
    "ir2vec-vocab-path",
    "mir2vec-vocab-path",
    "ms-secure-hotpatch-functions-file",
];
/// Parts of a name, of a flag or a pass, that mean a viewer or a graph file.
const GRAPHS: &[&str] = &["view", "viewbfi", "viewer", "dot", "dotcfg", "graphviz", "jscop"];
/// Last parts of a name whose value is a program.
const PROGRAMS: &[&str] = &["exe", "exec", "cmd", "command", "program", "tool", "script", "assembler", "linker"];
/// Last parts of a name whose value is a path.
const PATHS: &[&str] =
    &["output", "out", "outfile", "file", "filename", "dir", "directory", "folder", "path", "log", "logfile", "export"];
/// Starts of the names that write a file whatever their value.
const WRITERS: &[&str] = &["save-stats", "save-temps", "time-trace", "polly-dump", "polly-export", "insert-gcov"];
/// Parts of a name that say that something is written.
const WRITING: &[&str] = &["dump", "write", "export", "save"];
/// The flags of one letter that take no value.
const LETTERS: [char; 4] = ['f', 'h', 'S', 'W'];
const EXTENSIONS: &[&str] = &[
    "txt", "log", "json", "yaml", "yml", "csv", "xml", "html", "dot", "out", "o", "s", "ll", "mir", "bc", "so",
    "dylib", "dll", "sh", "py",
];

/// Flags that take `-` for standard output. Others would write a file of that name.
const REPORTS: &[&str] = &["info-output-file", "pass-remarks-output", "split-dwarf-output"];

enum Action {
    Keep,
    Redirect,
    Drop(&'static str),
}

/// The flags that are safe to give to llc. Adds a notice for each one that was dropped or redirected.
pub(super) fn llc_flags(args: &Args, notices: &mut Vec<String>) -> Args {
    let mut safe = Args::default();
    for word in args.words() {
        let Some(flag) = Flag::parse(word) else {
            notices.push(format!("dropped `{word}`, which is no flag"));
            continue;
        };
        match judge(flag) {
            Action::Keep => safe.push(word),
            Action::Redirect => {
                safe.push(format!("-{0}=%t.{0}", flag.name));
                notices.push(format!("sent `{word}` to a temporary folder"));
            }
            Action::Drop(reason) => notices.push(format!("dropped `{word}`, which {reason}")),
        }
    }
    safe
}

/// Whether a flag is safe to give to llc as it stands, where llc's streams need not hold its result alone.
pub(super) fn is_safe_as_written(flag: Flag) -> bool {
    match judge(flag) {
        Action::Keep => true,
        Action::Redirect if is_in_temporary_folder(flag.text()) => true,
        Action::Redirect => REPORTS.contains(&flag.name) && matches!(flag.text(), "-" | "/dev/null"),
        Action::Drop(_) => false,
    }
}

/// Refuses flags that ask for a pass which would write a file or open a viewer, since to drop those would drop the other
/// passes too. The error is a phrase that follows "the RUN line ".
pub(super) fn check_passes(args: &Args) -> Result<(), String> {
    match args.words().iter().find_map(|word| Flag::parse(word)?.unsafe_pass()) {
        Some(pass) => Err(format!("runs `{pass}`, which writes or shows a file")),
        None => Ok(()),
    }
}

fn unsafe_pass_in(pipeline: &str) -> Option<&str> {
    let is_unsafe =
        |pass: &str| pass.starts_with("polly-") || pass.split('-').any(|part| GRAPHS.contains(&part) || part == "gcov");
    pipeline.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').find(|pass| is_unsafe(pass))
}

/// The order matters: what is dangerous by its name goes before any value can excuse it.
fn judge(flag: Flag) -> Action {
    if flag.is_malformed() {
        Action::Drop("is no flag")
    } else if flag.loads_code() {
        Action::Drop("loads code")
    } else if flag.involves_a_program() {
        Action::Drop("involves another program")
    } else if flag.draws_a_graph() {
        Action::Drop("writes a file or opens a viewer")
    } else if flag.always_writes() {
        Action::Drop("writes a file")
    } else if HARMLESS.contains(&flag.name) || flag.is_toggle() || is_temporary(flag.text()) {
        Action::Keep
    } else if flag.takes_a_path() && flag.value.is_none() {
        Action::Drop("would take the next word as a path")
    } else if flag.names_an_output() {
        Action::Redirect
    } else if flag.name.starts_with("amdgpu-module-splitting-print") || looks_like_path(flag.text()) {
        Action::Drop("may write a file")
    } else {
        Action::Keep
    }
}

impl<'a> Flag<'a> {
    /// The value, or nothing.
    fn text(self) -> &'a str {
        self.value.unwrap_or_default()
    }

    fn parts(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.name.split(['-', '_'])
    }

    fn has_any_part(self, wanted: &[&str]) -> bool {
        self.parts().any(|part| wanted.contains(&part))
    }

    fn ends_with_any(self, wanted: &[&str]) -> bool {
        self.parts().next_back().is_some_and(|part| wanted.contains(&part))
    }

    fn is_switch(self) -> bool {
        matches!(self.value, None | Some("0" | "1" | "true" | "false"))
    }

    /// As `-disable-sched-critical-path` is, though it ends like a path.
    fn is_toggle(self) -> bool {
        self.is_switch() && self.has_any_part(&["enable", "disable", "always"])
    }

    fn is_malformed(self) -> bool {
        let is_name = self.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
        !is_name || self.text().contains('\0')
    }

    fn loads_code(self) -> bool {
        self.name == "load" || self.has_any_part(&["plugin", "plugins", "dlopen"])
    }

    fn involves_a_program(self) -> bool {
        // The other modes of `-print-changed` run diff or dot.
        let runs_diff = self.name == "print-changed" && !matches!(self.text(), "" | "quiet");
        let names_a_program = self.ends_with_any(PROGRAMS) && !self.is_switch();
        runs_diff
            || names_a_program
            || ["exec-", "polly-show", "print-changed-"].iter().any(|start| self.name.starts_with(start))
            || self.name.contains("-channel-base")
    }

    /// opt has `-p` for `-passes`, and `-passes-ep-…` for passes to put into its own pipelines.
    fn unsafe_pass(self) -> Option<&'a str> {
        let names_passes = matches!(self.name, "run-pass" | "p") || self.name.starts_with("passes");
        if names_passes { unsafe_pass_in(self.text()) } else { None }
    }

    fn draws_a_graph(self) -> bool {
        // `-pbqp-dump-graphs` names its files after the input, so they land beside it.
        let writes_a_graph = self.has_any_part(WRITING) && self.has_any_part(&["graph", "graphs"]);
        writes_a_graph || self.unsafe_pass().is_some() || (self.has_any_part(GRAPHS) && !self.is_toggle())
    }

    fn always_writes(self) -> bool {
        // One-letter flags can be grouped, so `-o` or `-p` may stand last in a group.
        let is_group = self.name.len() > 1 && matches!(self.name.trim_start_matches(LETTERS), "o" | "p");
        let may_be_output = self.name.len() <= 3 && self.name.ends_with('o');
        is_group || may_be_output || WRITERS.iter().any(|start| self.name.starts_with(start))
    }

    fn takes_a_path(self) -> bool {
        self.ends_with_any(PATHS) || self.name.ends_with("-write-summary") || self.name.ends_with("-write-mapping")
    }

    fn names_an_output(self) -> bool {
        let has_textual_value = !self.is_switch() && self.text().parse::<f64>().is_err();
        self.takes_a_path() || (self.has_any_part(&["write", "filename"]) && has_textual_value)
    }
}

/// `%t` with a suffix that cannot lead out of the temporary folder.
pub(super) fn is_temporary(value: &str) -> bool {
    value.strip_prefix("%t").is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)))
}

/// A temporary file, or one such as `%t.dir/a/b.ll` in a temporary folder.
pub(super) fn is_in_temporary_folder(value: &str) -> bool {
    // A folder whose name starts with a dash would let a flag be read as a path through it.
    let is_plain = |name: &str| {
        let has_plain_letters = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
        has_plain_letters && !matches!(name, "" | "." | "..") && !name.starts_with('-')
    };
    match value.split_once('/') {
        Some((folder, rest)) => is_temporary(folder) && rest.split('/').all(is_plain),
        None => is_temporary(value),
    }
}

fn looks_like_path(value: &str) -> bool {
    value.contains(['/', '~'])
        || value.starts_with('.')
        || ["%s", "%S", "%p", "%t", "%T"].iter().any(|path| value.contains(path))
        || value.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flags that are left, and the number of notices.
    fn guarded(flags: &str) -> (String, usize) {
        let mut notices = Vec::new();
        let safe = llc_flags(&Args::parse(flags.split(' ')), &mut notices);
        (safe.words().join(" "), notices.len())
    }

    #[test]
    fn drops_what_writes_loads_or_starts() {
        let flags = "-o=x --load=x -load-pass-plugin=x -x86-lvi-load-opt-plugin=%t @flags -- extra \
            -exec-on-ir-change=x -print-changed=cdiff -print-changed=dot-cfg -print-changed-diff-path=x \
            -view-isel-dags -dot-cfg-dir=x -x86-lvi-load-dot -regalloc-evict-interactive-channel-base=x -save-stats \
            -time-trace -polly-dump-after -lto-aix-system-assembler=as -vendor=/etc/x -vendor=%s -vendor=%t/../x \
            -vendor=x.json -info-output-file -run-pass=dot-machine-cfg -passes=function(view-cfg) -a/b-file=x \
            -pbqp-dump-graphs -attributor-dump-dep-graph -insert-gcov-profiling -passes=insert-gcov-profiling \
            -p=dot-cfg -Sp=dot-cfg -fSfSo=x -passes-ep-peephole=view-cfg -debugify-export -lowertypetests-write-summary";
        for flag in flags.split(' ') {
            assert_eq!(guarded(flag), (String::new(), 1), "{flag}");
        }
    }

    #[test]
    fn sends_output_to_the_temporary_folder() {
        for name in
            ["pass-remarks-output", "ir-dump-directory", "orderfile-write-mapping", "debugify-export", "vendor-log"]
        {
            assert_eq!(guarded(&format!("--{name} ../x")), (format!("-{name}=%t.{name}"), 1));
        }
    }

    #[test]
    fn a_temporary_name_cannot_lead_out_of_its_folder() {
        assert!(is_in_temporary_folder("%t.dir/a/b-1.ll"));
        for name in ["%t/../x", "%t/a/../../x", "%t//x", "%t/%s", "%t/-a/x", "%t/@flags", "%S/x", "/x"] {
            assert!(!is_in_temporary_folder(name), "{name}");
        }
    }

    #[test]
    fn keeps_harmless_flags() {
        let flags = "-O0 -mattr=+dot1-insts -amdgpu-load-store-vectorizer=0 -amdgpu-opt-exec-mask-pre-ra=0 \
            -amdgpu-kernarg-preload-count=2 -vector-library=SVML \
            -filetype=obj -pass-remarks=.* -pass-remarks-output=%t.yaml -disable-sched-critical-path \
            -passes=print<live-intervals> -fs-profile-file=%S/a.afdo -print-changed -amdgpu-dump-hsa-metadata \
            -call-graph-section -S -p=default<O2> -disable-output -module-summary";
        assert_eq!(guarded(flags), (flags.to_owned(), 0));
    }
}
