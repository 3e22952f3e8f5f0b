//! Turns a clang, hipcc or rustc command into the one process that makes its code, with every output taken away.

mod clang;
mod dependencies;
mod rustc;

use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::eyre::{Result, bail};

pub use dependencies::files_in_rule;

use super::locate::{find_program, leading_number};
use super::{Args, Cancel, End, Job};
use crate::text::printable;

/// These only pass the rest of the command on.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "time"];
const MOST_MESSAGE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Clang,
    Rustc,
}

impl Family {
    /// By the name of the command's program. Asking any other program what it would do might make it do so.
    pub fn of(command: &[String]) -> Option<Self> {
        let name = file_name(without_launchers(command).first()?);
        // `clang++-22`, `hipcc`, `mpicxx`
        let stem = name.trim_end_matches(|symbol: char| symbol.is_ascii_digit() || symbol == '-' || symbol == '.');
        if name.contains("rustc") {
            Some(Self::Rustc)
        } else if name.contains("clang") || ["cc", "++", "cxx", "icx", "icpx"].iter().any(|end| stem.ends_with(end)) {
            Some(Self::Clang)
        } else {
            None
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Rustc => "rustc",
        }
    }
}

fn without_launchers(command: &[String]) -> &[String] {
    let launchers = command.iter().take_while(|word| LAUNCHERS.contains(&file_name(word))).count();
    &command[launchers..]
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Where and for how long a compiler may run.
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    /// The only folder that it writes to.
    pub folder: &'a Path,
    pub timeout: Option<Duration>,
    pub cancel: &'a Cancel,
}

/// What a program printed.
struct Answer {
    end: End,
    stdout: String,
    stderr: String,
}

impl Bounds<'_> {
    /// The paths in a command are relative to the user's folder, so it runs there.
    fn job(&self, program: &Path, args: Vec<String>) -> Job {
        Job { program: program.into(), args, stdin: None, dir: ".".into(), timeout: self.timeout }
    }

    fn ask(&self, program: &Path, args: Vec<String>) -> Result<Answer> {
        let (finished, stderr) = self.job(program, args).run_keeping_stderr(self.cancel, MOST_MESSAGE_BYTES)?;
        let stdout = printable(&String::from_utf8_lossy(&finished.stdout)).into_owned();
        Ok(Answer { end: finished.end, stdout, stderr })
    }

    fn path_of(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into()
    }
}

#[derive(Clone, Debug)]
pub struct FrontEnd {
    pub family: Family,
    pub program: PathBuf,
    /// Its words, less those that say what to write and those for LLVM.
    words: Vec<String>,
    /// Those that `-mllvm` or `-C llvm-args` passed on.
    pub llvm_options: Args,
    /// The flags that set llc up as this compiler sets up its own back end.
    pub llc_flags: Args,
    /// That of the LLVM in it.
    pub version: String,
    /// The programs that make up the compiler.
    pub parts: Vec<PathBuf>,
    /// How this differs from what the command would do.
    pub notices: Vec<String>,
}

impl FrontEnd {
    pub fn resolve(command: &[String], bounds: Bounds) -> Result<Self> {
        let Some((name, words)) = without_launchers(command).split_first() else {
            bail!("the compile command is empty");
        };
        let Some(family) = Family::of(command) else { bail!("{}", no_compiler(name)) };
        let Some(program) = find_program(Path::new(name)) else {
            bail!("cannot find the compiler `{name}`; install it, or give its whole path");
        };
        match family {
            Family::Clang => clang::resolve(&program, words, bounds),
            Family::Rustc => rustc::resolve(&program, words, bounds),
        }
    }

    /// 0 if its version is not known.
    pub fn major(&self) -> u32 {
        leading_number(&self.version).unwrap_or(0)
    }

    /// Adds words of `clang -cc1`.
    pub fn add_words(&mut self, words: &[&str]) {
        self.words.extend(words.iter().map(|&word| word.to_owned()));
    }

    /// Prints the optimised IR, and writes a rule for `make` that names the files which it read to `rule_file`.
    pub fn ir_job(&self, llvm_options: &Args, rule_file: &str, bounds: Bounds) -> Job {
        let words = match self.family {
            Family::Clang => clang::for_ir(&self.words, rule_file),
            Family::Rustc => rustc::emitting(&self.words, &format!("llvm-ir=-,dep-info={rule_file}"), bounds),
        };
        self.job(words, llvm_options, bounds)
    }

    /// Prints the assembly.
    pub fn assembly_job(&self, llvm_options: &Args, bounds: Bounds) -> Job {
        let words = match self.family {
            Family::Clang => clang::for_assembly(&self.words),
            Family::Rustc => rustc::emitting(&self.words, "asm=-", bounds),
        };
        self.job(words, llvm_options, bounds)
    }

    /// The names of the passes of its back end. They are the same for any source, so it compiles an empty one.
    pub fn back_end_passes(&self, llvm_options: &Args, bounds: Bounds) -> Result<Vec<String>> {
        let words = match self.family {
            Family::Clang => clang::for_empty_source(&self.words),
            Family::Rustc => rustc::for_empty_source(&self.words, bounds)?,
        };
        let mut options = llvm_options.clone();
        options.push("-debug-pass=Arguments");
        let answer = bounds.ask(&self.program, self.job(words, &options, bounds).args)?;
        let mut passes = Vec::new();
        // Pass Arguments:  -tti -targetlibinfo -pre-isel-intrinsic-lowering
        for list in answer.stderr.lines().filter_map(|line| line.strip_prefix(Self::START_OF_BACK_END)) {
            passes.extend(list.split_whitespace().map(|flag| flag.trim_start_matches('-').to_owned()));
        }
        passes.sort();
        passes.dedup();
        Ok(passes)
    }

    /// What `-debug-pass=Arguments` prints after the optimiser has run, and before the back end does.
    pub const START_OF_BACK_END: &str = "Pass Arguments:";

    fn job(&self, mut words: Vec<String>, llvm_options: &Args, bounds: Bounds) -> Job {
        for option in llvm_options.words() {
            match self.family {
                Family::Clang => words.extend(["-mllvm".into(), option.clone()]),
                Family::Rustc => words.push(format!("-Cllvm-args={option}")),
            }
        }
        bounds.job(&self.program, words)
    }
}

fn no_compiler(name: &str) -> String {
    let advice = match file_name(name) {
        "cargo" => "`cargo build -v` prints the rustc command to give",
        "make" | "ninja" | "cmake" => {
            "take the command for one file from a verbose build, or from compile_commands.json"
        }
        name if name.starts_with("llc") => "name the file before `--`, and give only llc's flags after it",
        _ => "name the file to open before `--`",
    };
    format!("`{name}` is not clang, hipcc or rustc; {advice}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compiler_is_ever_asked() {
        let family = |command: &str| Family::of(&shlex::split(command).unwrap());
        for command in ["clang -c a.c", "/opt/rocm/bin/hipcc", "ccache clang++-22", "cc", "g++-12", "amdclang"] {
            assert_eq!(family(command), Some(Family::Clang), "{command}");
        }
        assert_eq!(family("sccache /x/rustc a.rs"), Some(Family::Rustc));
        for command in ["rm a.c", "make", "cargo rustc", "llc-22 a.ll", "ccache", "/clang/bin/ld"] {
            assert_eq!(family(command), None, "{command}");
        }
    }
}
