//! Asks an llc what it is.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::eyre::{Result, bail, eyre};

use super::locate::{is_executable, search_path};
use super::process::{Cancel, End, Job};
use crate::text::printable;

/// A debug build on a cold disk takes seconds to load.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq)]
pub struct Llc {
    pub path: PathBuf,
    /// Such as "22.1.8".
    pub version: String,
    pub major: u32,
    /// Only a build with assertions takes `-debug-only`.
    pub assertions: bool,
    /// As `-march` takes them.
    pub targets: Vec<String>,
    pub default_triple: String,
}

impl Llc {
    pub fn probe(path: &Path) -> Result<Llc> {
        const ADVICE: &str = "if it is being built, let that finish, or name another llc with --llc";
        let args = vec!["--version".into()];
        let job = Job { program: path.into(), args, stdin: None, dir: ".".into(), timeout: Some(TIMEOUT) };
        let mut messages = Vec::new();
        let finished = job.run(&Cancel::default(), |stderr| _ = stderr.take(4096).read_to_end(&mut messages));
        let finished = finished.map_err(|error| eyre!("{error}; {ADVICE}"))?;
        if finished.end != End::Exited(0) {
            let messages = String::from_utf8_lossy(&messages);
            let said = messages.lines().next().map(|line| format!(" ({})", printable(line))).unwrap_or_default();
            bail!("`{} --version` {}{said}; {ADVICE}", path.display(), finished.end);
        }
        Self::from_version_text(path, &printable(&String::from_utf8_lossy(&finished.stdout))).ok_or_else(|| {
            eyre!("{} is no llc: `--version` lists no LLVM version and targets; {ADVICE}", path.display())
        })
    }

    fn from_version_text(path: &Path, text: &str) -> Option<Llc> {
        let word_after = |label: &str| text.split_once(label)?.1.lines().next()?.split_whitespace().next();
        let version = word_after("LLVM version ").or_else(|| word_after(" version "))?;
        let targets = text.split_once("Registered Targets:")?.1.lines().filter_map(|line| line.split_once(" - "));
        Some(Llc {
            path: path.into(),
            version: version.into(),
            major: version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?,
            assertions: text.contains("with assertions"),
            targets: targets.map(|(name, _)| name.trim().into()).collect(),
            default_triple: word_after("Default target:").unwrap_or_default().into(),
        })
    }

    /// The FileCheck of the same build, or else of the same version.
    pub fn file_check(&self) -> Option<PathBuf> {
        let real = std::fs::canonicalize(&self.path).ok()?;
        let numbered = format!("FileCheck-{}", self.major);
        let beside = [
            real.with_file_name(&numbered),
            real.with_file_name("FileCheck"),
            real.with_file_name("../libexec/llvm/FileCheck"),
            self.path.with_file_name(&numbered),
        ];
        let on_path = search_path().into_iter().map(|folder| folder.join(&numbered));
        beside.into_iter().chain(on_path).find(|path| is_executable(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::{executable, real_llc};

    #[test]
    fn reads_the_real_llc() {
        let llc = real_llc();
        assert!(llc.major >= 14 && llc.version.starts_with(&format!("{}.", llc.major)));
        assert!(llc.targets.contains(&"amdgcn".into()) && llc.default_triple.contains('-'));
    }

    #[test]
    fn reads_a_development_build() {
        let text =
            "LLVM:\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n\n  Registered Targets:\n    a - A";
        let llc = Llc::from_version_text(Path::new("llc"), text).unwrap();
        assert_eq!((llc.major, llc.assertions, llc.targets), (23, true, vec!["a".into()]));
    }

    #[test]
    fn refuses_what_is_no_llc() {
        let dir = tempfile::tempdir().unwrap();
        for content in [&b"\x7fELF\x02\x01\x01\0\0"[..], b"", b"#!/bin/sh\necho cat version 9"] {
            let error = Llc::probe(&executable(&dir.path().join("llc"), content)).unwrap_err();
            assert!(error.to_string().contains("--llc"), "{error}");
        }
    }
}
