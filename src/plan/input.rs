//! Opens what the user named, and tells what it is by its content.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use color_eyre::eyre::{Result, WrapErr, bail, eyre};

use crate::text::limits::MAX_SOURCE_BYTES;
use crate::text::{LogLines, decode, is_bitcode};
use crate::trace::looks_like_log;

#[derive(Clone, Debug)]
pub struct Input {
    /// `-` is standard input.
    pub path: PathBuf,
    /// The content of an embedded sample, or of a pipe, which can be read only once.
    held: Arc<OnceLock<Arc<[u8]>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputKind {
    #[default]
    Mir,
    Ir,
    Bitcode,
    Log,
}

#[derive(Debug)]
pub struct Source {
    pub kind: InputKind,
    /// Empty for bitcode.
    pub text: Arc<str>,
    /// For bitcode.
    pub bytes: Arc<[u8]>,
    /// The file, if llc can read it as it is.
    pub path: Option<PathBuf>,
}

pub enum Opened {
    Source(Source),
    LogFile(File),
    LogStream(Box<dyn Read>),
}

/// Keeps what it reads.
struct Tee<R>(R, Vec<u8>);

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.extend(&buffer[..count]);
        Ok(count)
    }
}

impl Input {
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), held: Arc::default() }
    }

    pub fn memory(name: &str, content: &str) -> Self {
        Self { path: name.into(), held: Arc::new(OnceLock::from(Arc::from(content.as_bytes()))) }
    }

    pub fn name(&self) -> String {
        crate::text::printable(&if self.path == Path::new("-") {
            "standard input".into()
        } else {
            self.path.to_string_lossy()
        })
        .into_owned()
    }

    /// The path, if it names a file that can be read again and edited.
    pub fn file(&self) -> Option<&Path> {
        let is_stream = self.path == Path::new("-") || self.path.metadata().is_ok_and(|metadata| !metadata.is_file());
        (self.held.get().is_none() && !is_stream).then_some(&self.path)
    }

    fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }

    pub fn open(&self) -> Result<Opened> {
        self.try_open().map_err(|error| eyre!("{}: {error:#}", self.name()))
    }

    fn try_open(&self) -> Result<Opened> {
        if let Some(bytes) = self.held.get() {
            return self.source(bytes.clone(), None);
        }
        if self.path == Path::new("-") {
            return self.open_stream(io::stdin());
        }
        let mut file = File::open(&self.path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => eyre!("no such file; check the path"),
            _ => eyre!("cannot open it: {error}"),
        })?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            bail!("this is a folder; name a file in it, or run `mirdbg check` on the folder");
        } else if !metadata.is_file() {
            return self.open_stream(file);
        }
        let is_log = self.is_log(&mut file)?;
        file.rewind()?;
        if is_log {
            return Ok(Opened::LogFile(file));
        } else if metadata.len() > MAX_SOURCE_BYTES {
            bail!("it holds no dumps, and is over the limit of {} GiB for a source file", MAX_SOURCE_BYTES >> 30);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).wrap_err("cannot read it")?;
        self.source(bytes.into(), Some(std::path::absolute(&self.path)?))
    }

    fn open_stream(&self, stream: impl Read + 'static) -> Result<Opened> {
        let mut tee = Tee(stream, Vec::new());
        let is_log = self.is_log(&mut tee)?;
        let Tee(stream, mut bytes) = tee;
        if is_log {
            return Ok(Opened::LogStream(Box::new(Cursor::new(bytes).chain(stream))));
        }
        stream
            .take((MAX_SOURCE_BYTES + 1).saturating_sub(bytes.len() as u64))
            .read_to_end(&mut bytes)
            .wrap_err("cannot read it")?;
        self.source(self.held.get_or_init(|| bytes.into()).clone(), None)
    }

    /// Reads until the answer is clear.
    fn is_log(&self, reader: &mut impl Read) -> Result<bool> {
        let mut head = vec![0; 8192];
        let count = reader.read(&mut head).wrap_err("cannot read it")?;
        head.truncate(count);
        if is_bitcode(&head) {
            return Ok(false);
        }
        // Refuses binary data before gigabytes of it are read.
        decode(&head)?;
        // IR that was cut from a log may still start with one banner.
        let named_as_source = matches!(self.extension().as_str(), "mir" | "ll");
        let (mut lines, mut signs) = (LogLines::new(Cursor::new(head).chain(reader).take(MAX_SOURCE_BYTES)), 0);
        while let Some(line) = lines.next_line()?.filter(|line| !(named_as_source && line.contains("RUN:"))) {
            signs += usize::from(looks_like_log(line));
            if signs > usize::from(named_as_source) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn source(&self, bytes: Arc<[u8]>, path: Option<PathBuf>) -> Result<Opened> {
        if is_bitcode(&bytes) {
            return Ok(Opened::Source(Source { kind: InputKind::Bitcode, text: "".into(), bytes, path }));
        }
        let mut text = decode(&bytes)?;
        // llc refuses a last `...` without its line end.
        text.extend((!text.ends_with('\n')).then_some('\n'));
        let has = |starts: &[&str]| text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
        let kind = match self.extension().as_str() {
            _ if text.trim().is_empty() => bail!("it is empty; give a .mir, .ll or .bc file, or a log of llc's dumps"),
            _ if has(&["--- |"]) || has(&["body:"]) && has(&["name:"]) && !has(&["define "]) => InputKind::Mir,
            "ll" => InputKind::Ir,
            _ if has(&["define ", "declare ", "target triple"]) => InputKind::Ir,
            "mir" if has(&["---", "name:", "#"]) => InputKind::Mir,
            _ => bail!(
                "it holds neither MIR, LLVM IR nor dumps; to get dumps, run llc with -print-after-all and save its standard error"
            ),
        };
        let path = path.filter(|path| *text.as_bytes() == *bytes && path.to_str().is_some());
        Ok(Opened::Source(Source { kind, text: text.into(), bytes: Arc::default(), path }))
    }
}

impl Source {
    pub fn mir(text: &str) -> Self {
        Self { kind: InputKind::Mir, text: text.into(), bytes: Arc::default(), path: None }
    }

    /// A file that llc can read: the user's own if it is fit, else a copy in `folder`.
    pub fn on_disk(&self, folder: &Path) -> Result<PathBuf> {
        if let Some(path) = &self.path {
            return Ok(path.clone());
        }
        let (name, content) = match self.kind {
            InputKind::Bitcode => ("input.bc", &*self.bytes),
            InputKind::Ir => ("input.ll", self.text.as_bytes()),
            _ => ("input.mir", self.text.as_bytes()),
        };
        std::fs::write(folder.join(name), content).wrap_err("cannot write to a temporary folder; check $TMPDIR")?;
        Ok(folder.join(name))
    }

    /// The same with spaces for indenting tabs, which YAML does not allow. `None` if there are none.
    pub fn without_tab_indents(&self) -> Option<Self> {
        let indent = |line: &'_ str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let respaced = |line: &str| line[..indent(line)].replace('\t', "    ") + &line[indent(line)..] + "\n";
        let has_tabs = self.kind == InputKind::Mir && self.text.lines().any(|line| line[..indent(line)].contains('\t'));
        has_tabs.then(|| Self::mir(&self.text.lines().map(respaced).collect::<String>()))
    }
}
