//! The programs of LLVM that a RUN line may call, and where they are.

use std::fmt;
use std::path::PathBuf;

use super::locate::{is_executable, search_path};
use super::probe::version_job;
use super::process::Cancel;
use super::{Llc, lit};

/// A program that reads one module and writes one result. All three take their flags from LLVM's common stock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Llc,
    Opt,
    LlvmAs,
}

impl Program {
    pub(super) fn named(word: &str) -> Option<Self> {
        if lit::is_llc(word) {
            return Some(Self::Llc);
        }
        [Self::Opt, Self::LlvmAs].into_iter().find(|program| lit::is_tool(word, program.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Llc => "llc",
            Self::Opt => "opt",
            Self::LlvmAs => "llvm-as",
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Llc {
    /// The program of this name from the same LLVM. An error is a phrase that follows "the RUN line ".
    pub fn companion(&self, name: &str, cancel: &Cancel) -> Result<PathBuf, String> {
        if let Some(beside) = self.beside(name) {
            return Ok(beside);
        }
        // A wrapper stands alone. But for a build of one's own, the packaged program is of another LLVM.
        if let Some(packaged) = self.numbered_on_path(name)
            && self.has_version_of(packaged.clone(), cancel)
        {
            return Ok(packaged);
        }
        let package = if name == "split-file" { "-tools" } else { "" };
        let (path, major) = (self.path.display(), self.major);
        Err(format!("needs `{name}`, which is not beside {path}; build it, or install llvm-{major}{package}"))
    }

    pub(super) fn beside(&self, name: &str) -> Option<PathBuf> {
        let real = std::fs::canonicalize(&self.path).ok()?;
        let numbered = format!("{name}-{}", self.major);
        let candidates = [
            real.with_file_name(&numbered),
            real.with_file_name(name),
            real.with_file_name(format!("../libexec/llvm/{name}")),
            self.path.with_file_name(&numbered),
        ];
        candidates.into_iter().find(|path| is_executable(path))
    }

    /// Such as `opt-22`.
    pub(super) fn numbered_on_path(&self, name: &str) -> Option<PathBuf> {
        let numbered = format!("{name}-{}", self.major);
        search_path().into_iter().map(|folder| folder.join(&numbered)).find(|path| is_executable(path))
    }

    fn has_version_of(&self, program: PathBuf, cancel: &Cancel) -> bool {
        let Ok(finished) = version_job(program).run_with_one_stream(cancel) else { return false };
        String::from_utf8_lossy(&finished.stdout).split_whitespace().any(|word| word == self.version)
    }
}
