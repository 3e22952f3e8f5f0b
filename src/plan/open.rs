//! Opens what the user named. A source is read whole, and a log is left to be read as it comes.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use color_eyre::eyre::{Result, WrapErr, bail, eyre};

use super::{Input, InputKind, Language, Source, detect};
use crate::text::limits::MAX_SOURCE_BYTES;
use crate::text::{decode, is_bitcode};

pub enum Opened {
    Source(Source),
    /// A file for clang or rustc, or a compile command.
    Program,
    LogFile(File),
    LogStream(Box<dyn Read>),
}

impl Input {
    pub fn open(&self) -> Result<Opened> {
        let opened = if self.command.is_some() {
            Ok(Opened::Program)
        } else if let Some(bytes) = self.held.get() {
            self.read_source(bytes.clone(), None).map(Opened::Source)
        } else if self.is_standard_input() {
            self.open_stream(io::stdin())
        } else {
            self.open_path()
        };
        opened.map_err(|error| eyre!("{}: {error:#}", self.name()))
    }

    fn open_path(&self) -> Result<Opened> {
        let mut file = match File::open(&self.path) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::NotFound => bail!("no such file; check the path"),
            Err(error) => bail!("cannot open it: {error}"),
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            bail!("this is a folder; name a file in it, or run `mirdbg check` on the folder");
        }
        if !metadata.is_file() {
            return self.open_stream(file);
        }

        let is_log = detect::is_log(&mut file, &self.extension())?;
        file.rewind()?;
        if is_log {
            return Ok(Opened::LogFile(file));
        }
        if metadata.len() > MAX_SOURCE_BYTES {
            bail!("it holds no dumps, and is over the limit of {} GiB for a source file", MAX_SOURCE_BYTES >> 30);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).wrap_err("cannot read it")?;
        if Language::of(&self.path).is_some() && !detect::starts_as_llvm_source(&bytes) {
            return Ok(Opened::Program);
        }
        let source = self.read_source(bytes.into(), Some(std::path::absolute(&self.path)?))?;
        Ok(Opened::Source(source))
    }

    fn open_stream(&self, stream: impl Read + 'static) -> Result<Opened> {
        let mut reader = KeepingReader { stream, bytes: Vec::new() };
        let is_log = detect::is_log(&mut reader, &self.extension())?;
        let KeepingReader { stream, mut bytes } = reader;
        if is_log {
            return Ok(Opened::LogStream(Box::new(Cursor::new(bytes).chain(stream))));
        }
        // One byte more than the limit shows that it was passed.
        let most_to_read = (MAX_SOURCE_BYTES + 1).saturating_sub(bytes.len() as u64);
        stream.take(most_to_read).read_to_end(&mut bytes).wrap_err("cannot read it")?;
        let held = self.held.get_or_init(|| bytes.into());
        Ok(Opened::Source(self.read_source(held.clone(), None)?))
    }

    fn read_source(&self, bytes: Arc<[u8]>, path: Option<PathBuf>) -> Result<Source> {
        if is_bitcode(&bytes) {
            return Ok(Source { kind: InputKind::Bitcode, text: "".into(), bytes, path, is_generated: false });
        }
        let mut text = decode(&bytes)?;
        // llc refuses a last `...` without its line end.
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let kind = detect::kind_of_source(&text, &self.extension())?;
        // llc gets a copy if decoding changed anything, or if the path cannot be one of its words.
        let path = match path {
            Some(path) if *text.as_bytes() == *bytes && path.to_str().is_some() => Some(path),
            _ => None,
        };
        Ok(Source { kind, text: text.into(), bytes: Arc::default(), path, is_generated: false })
    }
}

/// Keeps what it reads, since a stream cannot be rewound.
struct KeepingReader<R> {
    stream: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for KeepingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.bytes.extend(&buffer[..count]);
        Ok(count)
    }
}
