//! Asks an llc what it is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::eyre::{Result, bail, eyre};

use super::locate::leading_number;
use super::process::{Cancel, Job};
use crate::text::printable;

/// A debug build on a cold disk takes seconds to load.
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_MESSAGE_BYTES: u64 = 4096;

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
        let job = version_job(path.into());
        let (finished, messages) = job
            .run_keeping_stderr(&Cancel::default(), MAX_MESSAGE_BYTES)
            .map_err(|error| eyre!("{error}; {ADVICE}"))?;
        if !finished.end.is_success() {
            let said = match messages.lines().next() {
                Some(line) => format!(" ({})", printable(line)),
                None => String::new(),
            };
            bail!("`{} --version` {}{said}; {ADVICE}", path.display(), finished.end);
        }
        let text = String::from_utf8_lossy(&finished.stdout);
        let Some(llc) = Self::from_version_text(path, &printable(&text)) else {
            bail!("{} is no llc: `--version` lists no LLVM version and targets; {ADVICE}", path.display());
        };
        Ok(llc)
    }

    fn from_version_text(path: &Path, text: &str) -> Option<Llc> {
        // A vendor may put its own name in place of LLVM's.
        let version = word_after(text, "LLVM version ").or_else(|| word_after(text, " version "))?;
        let (_, target_list) = text.split_once("Registered Targets:")?;
        let targets = target_list.lines().filter_map(|line| line.split_once(" - "));
        Some(Llc {
            path: path.into(),
            version: version.into(),
            major: leading_number(version)?,
            assertions: text.contains("with assertions"),
            targets: targets.map(|(name, _description)| name.trim().into()).collect(),
            default_triple: word_after(text, "Default target:").unwrap_or_default().into(),
        })
    }

    /// The FileCheck of the same build, or else of the same version.
    pub fn file_check(&self) -> Option<PathBuf> {
        self.beside("FileCheck").or_else(|| self.numbered_on_path("FileCheck"))
    }
}

pub(super) fn version_job(program: PathBuf) -> Job {
    Job { program, args: vec!["--version".into()], stdin: None, dir: ".".into(), timeout: Some(TIMEOUT) }
}

/// The next word on the line of `label`.
fn word_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(label)?;
    rest.lines().next()?.split_whitespace().next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::{executable, real_llc};

    #[test]
    fn reads_the_real_llc() {
        let llc = real_llc();
        assert!(llc.major >= 14);
        assert!(llc.version.starts_with(&format!("{}.", llc.major)));
        assert!(llc.targets.contains(&"amdgcn".into()));
        assert!(llc.default_triple.contains('-'));
    }

    #[test]
    fn reads_a_development_build() {
        let text =
            "LLVM:\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n\n  Registered Targets:\n    a - A";
        let llc = Llc::from_version_text(Path::new("llc"), text).unwrap();
        assert_eq!(llc.major, 23);
        assert!(llc.assertions);
        assert_eq!(llc.targets, ["a"]);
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
