//! LLVM's tests, which are read in place, and the flags of their RUN lines.
//!
//! The RUN lines are read here and not by mirdbg, whose reading of them is among the things measured.

use std::fmt;
use std::path::Path;

use walkdir::WalkDir;

use crate::report::grouped;
use crate::sample::Omission;
use crate::targets::Target;

#[derive(Default)]
pub struct Corpus {
    /// Sorted by name.
    tests: Vec<Test>,
}

#[derive(Clone)]
pub struct Test {
    /// As in `AMDGPU/wqm.ll`.
    pub name: String,
    /// Absolute.
    pub path: String,
}

impl Corpus {
    pub fn open(given: &Path) -> Result<Self, String> {
        let wrong = |problem: String| format!("LLVM must name llvm/test/CodeGen, but {} {problem}", given.display());
        let root = given.canonicalize().map_err(|error| wrong(format!("cannot be opened: {error}")))?;
        let folders = Target::ALL.map(Target::folder);
        if !folders.iter().any(|folder| root.join(folder).is_dir()) {
            return Err(wrong(format!("has none of the folders {}", folders.join(", "))));
        }
        let mut tests = Vec::new();
        for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| wrong(format!("cannot be read: {error}")))?;
            let name = entry.path().strip_prefix(&root).unwrap().to_string_lossy().into_owned();
            if entry.file_type().is_file() && (name.ends_with(".ll") || name.ends_with(".mir")) {
                tests.push(Test { name, path: entry.path().to_string_lossy().into() });
            }
        }
        if tests.is_empty() {
            return Err(wrong("has no .ll or .mir file".into()));
        }
        Ok(Self { tests })
    }

    /// Those at any depth of `folder` whose names end in `ending`. Either may be empty, and then matches all.
    pub fn tests(&self, folder: &str, ending: &str) -> Vec<Test> {
        let is_wanted = |test: &&Test| Path::new(&test.name).starts_with(folder) && test.name.ends_with(ending);
        self.tests.iter().filter(is_wanted).cloned().collect()
    }

    pub fn description(&self) -> String {
        if self.tests.is_empty() {
            return "No folder of LLVM's tests was given, so the figures that need one are not measured. \
                    `make accuracy LLVM=path/to/llvm/test/CodeGen` measures all."
                .into();
        }
        let ir_count = grouped(self.tests("", ".ll").len());
        let mir_count = grouped(self.tests("", ".mir").len());
        let mut text = format!("The folder of LLVM's tests has {ir_count} `.ll` and {mir_count} `.mir` files.");
        for target in Target::ALL {
            if self.tests(target.folder(), "").is_empty() {
                text += &format!(" It has none in `{}`.", target.folder());
            }
        }
        text
    }
}

impl Test {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.path).unwrap()).into_owned()
    }

    /// The words of the first RUN line, up to its first pipe.
    fn first_command(&self) -> Vec<String> {
        let mut line = String::new();
        for (_, part) in self.text().lines().filter_map(|line| line.split_once("RUN:")) {
            match part.trim_end().strip_suffix('\\') {
                Some(continued) => line += continued,
                None => {
                    line += part;
                    break;
                }
            }
        }
        shlex::split(line.split('|').next().unwrap()).unwrap_or_default()
    }

    /// The flags of the first RUN line, less its input and output, if it is a plain call of llc on this file.
    pub fn llc_flags(&self) -> Result<Vec<String>, Omission> {
        let not_plain = Omission::left_out("the first RUN line is no plain call of llc");
        let mut words = self.first_command().into_iter();
        if words.next().as_deref() != Some("llc") {
            return Err(not_plain);
        }
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            match word.as_str() {
                "<" | "%s" | "<%s" | "-" | "2>&1" | "-o-" | "-o=-" => {}
                "-o" | ">" => _ = words.next(),
                _ if word.starts_with("-o=") => {}
                // Only lit or a shell could tell what this means.
                _ if word.contains(['%', '<', '>', '&', ';']) => return Err(not_plain),
                _ => flags.push(word),
            }
        }
        Ok(flags)
    }

    /// The flags of the first RUN line that choose the processor.
    pub fn target_flags(&self) -> Vec<String> {
        let mut words = self.first_command().into_iter();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let name = word.split('=').next().unwrap().trim_start_matches('-');
            if !["mtriple", "march", "mcpu", "mattr"].contains(&name) {
                continue;
            }
            if word.contains('=') {
                flags.push(word);
            } else {
                flags.push(format!("{word}={}", words.next().unwrap_or_default()));
            }
        }
        flags
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
