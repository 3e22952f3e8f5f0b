//! What the user named, and the source that llc is given.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use color_eyre::eyre::Result;

use super::CompileCommand;
use super::program::source_in;
use crate::llc::write_temporary;
use crate::text::printable;
use crate::trace::ir;

#[derive(Clone, Debug)]
pub struct Input {
    /// `-` is standard input.
    pub path: PathBuf,
    /// The content of an embedded sample, or of a pipe, which can be read only once.
    pub(super) held: Arc<OnceLock<Arc<[u8]>>>,
    /// What compiles it, if the user has said.
    pub command: Option<CompileCommand>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputKind {
    #[default]
    Mir,
    Ir,
    Bitcode,
    Log,
}

impl Input {
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), held: Arc::default(), command: None }
    }

    /// Its path is that of the command's source file, or empty if no word looks like one.
    pub fn compiled_by(command: CompileCommand) -> Self {
        let path = source_in(&command.words).unwrap_or_default().to_owned();
        Self { command: Some(command), ..Self::path(path) }
    }

    pub fn memory(name: &str, content: &str) -> Self {
        Self::bytes(name, content.as_bytes())
    }

    pub fn bytes(name: &str, content: &[u8]) -> Self {
        Self { held: Arc::new(OnceLock::from(Arc::from(content))), ..Self::path(name) }
    }

    pub fn name(&self) -> String {
        if self.is_standard_input() {
            return "standard input".into();
        }
        if self.has_no_path() {
            return "the compile command".into();
        }
        printable(&self.path.to_string_lossy()).into_owned()
    }

    /// The path, if it names a file that can be read again and edited.
    pub fn file(&self) -> Option<&Path> {
        let is_stream = self.is_standard_input() || self.path.metadata().is_ok_and(|metadata| !metadata.is_file());
        if is_stream || self.held.get().is_some() || self.has_no_path() { None } else { Some(&self.path) }
    }

    fn has_no_path(&self) -> bool {
        self.command.is_some() && self.path.as_os_str().is_empty()
    }

    pub(super) fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(super) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }
}

/// Something that llc can compile.
#[derive(Debug)]
pub struct Source {
    pub kind: InputKind,
    /// Empty for bitcode.
    pub text: Arc<str>,
    /// For bitcode, and for IR that llc is to read as the bitcode which the text was printed from.
    pub bytes: Arc<[u8]>,
    /// The file, if llc can read it as it is.
    pub path: Option<PathBuf>,
    /// A program made it from the user's file, so its lines are not that file's.
    pub is_generated: bool,
}

impl Source {
    pub fn mir(text: &str) -> Self {
        Self { kind: InputKind::Mir, text: text.into(), bytes: Arc::default(), path: None, is_generated: false }
    }

    pub fn ir(text: &str) -> Self {
        Self { kind: InputKind::Ir, ..Self::mir(text) }
    }

    /// The `target triple` of the IR module.
    pub fn triple(&self) -> Option<&str> {
        ir::triple(&self.text)
    }

    /// A file that llc can read: the user's own if it is fit, else a copy in `folder`.
    pub fn on_disk(&self, folder: &Path) -> Result<PathBuf> {
        if let Some(path) = &self.path {
            return Ok(path.clone());
        }
        let (name, content) = match self.kind {
            InputKind::Bitcode => ("input.bc", &*self.bytes),
            InputKind::Ir if !self.bytes.is_empty() => ("input.bc", &*self.bytes),
            InputKind::Ir => ("input.ll", self.text.as_bytes()),
            InputKind::Mir | InputKind::Log => ("input.mir", self.text.as_bytes()),
        };
        let path = folder.join(name);
        write_temporary(&path, content)?;
        Ok(path)
    }

    /// The same with spaces for indenting tabs, which YAML does not allow. `None` if there are none.
    pub fn without_tab_indents(&self) -> Option<Self> {
        if self.kind != InputKind::Mir || !self.text.lines().any(|line| split_indent(line).0.contains('\t')) {
            return None;
        }
        let mut respaced = String::new();
        for line in self.text.lines() {
            let (indent, rest) = split_indent(line);
            respaced.push_str(&indent.replace('\t', "    "));
            respaced.push_str(rest);
            respaced.push('\n');
        }
        Some(Self::mir(&respaced))
    }
}

fn split_indent(line: &str) -> (&str, &str) {
    let rest = line.trim_start_matches([' ', '\t']);
    line.split_at(line.len() - rest.len())
}
