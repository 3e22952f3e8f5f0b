//! The files that the RUN lines of a test read and write.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use color_eyre::eyre::{Result, WrapErr};
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use crate::llc::{NO_ROOM, Paths, Sink, scratch_folder, with_folders, write_temporary};
use crate::plan::{Input, Source};

pub struct Files {
    scratch: TempDir,
    source: PathBuf,
    /// That of the user's file.
    folder: PathBuf,
    /// The files that a command would have written which did not run, each with the reason.
    unknown: FxHashMap<String, String>,
}

impl Files {
    pub fn new(input: &Input, source: &Source) -> Result<Self> {
        let scratch = scratch_folder()?;
        let mut source_path = source.on_disk(scratch.path())?;
        let mut folder = scratch.path().to_owned();
        if let Some(original) = input.file() {
            folder = std::path::absolute(original)?.parent().map_or(folder, PathBuf::from);
            // llc prints the name of its input, so a copy must have the same.
            if source.path.is_none()
                && let Some(name) = original.file_name().and_then(|name| name.to_str())
            {
                let named = scratch.path().join("source").join(name);
                fs::create_dir(scratch.path().join("source")).wrap_err(NO_ROOM)?;
                fs::rename(&source_path, &named).wrap_err(NO_ROOM)?;
                source_path = named;
            }
        }
        Ok(Self { scratch, source: source_path, folder, unknown: FxHashMap::default() })
    }

    pub fn paths(&self) -> Paths<'_> {
        Paths { source: &self.source, folder: &self.folder, scratch: self.scratch.path() }
    }

    /// For a name such as `%t.s`.
    pub fn path_of(&self, file: &str) -> PathBuf {
        self.paths().substitute(file).into()
    }

    /// Why the content of the file is not known.
    pub fn doubt_about(&self, file: &str) -> Option<&String> {
        with_folders(file).find_map(|path| self.unknown.get(path))
    }

    pub fn set_doubt(&mut self, file: &str, reason: Option<&String>) {
        match reason {
            Some(reason) => self.unknown.insert(file.into(), reason.clone()),
            None => self.unknown.remove(file),
        };
    }

    /// As `rm -f` and `rm -rf`, for which a file that is not there is no failure.
    pub fn remove(&mut self, file: &str, is_recursive: bool) -> io::Result<()> {
        self.unknown.retain(|unknown, _| !with_folders(unknown).any(|path| path == file));
        let path = self.path_of(file);
        if is_recursive && path.is_dir() {
            fs::remove_dir_all(path)
        } else if path.exists() {
            fs::remove_file(path)
        } else {
            Ok(())
        }
    }

    /// A copy of the test with the same name, for a program that may write beside its input.
    pub fn copy_of_source(&self) -> Result<PathBuf> {
        let folder = self.scratch.path().join("copy");
        let copy = folder.join(self.source.file_name().unwrap_or_default());
        fs::create_dir_all(folder).and_then(|()| fs::write(&copy, fs::read(&self.source)?)).wrap_err(NO_ROOM)?;
        Ok(copy)
    }

    /// Does nothing unless the sink is a file.
    pub fn write(&self, sink: &Sink, bytes: &[u8]) -> Result<()> {
        let Some(file) = sink.file() else { return Ok(()) };
        let appends = matches!(sink, Sink::EndOfFile(_));
        let opened =
            File::options().create(true).write(true).append(appends).truncate(!appends).open(self.path_of(file));
        opened.and_then(|mut opened| opened.write_all(bytes)).wrap_err_with(|| format!("cannot write `{file}`"))
    }

    /// A file that stands in for a pipe.
    pub fn holding(&self, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.scratch.path().join("pipe");
        write_temporary(&path, bytes)?;
        Ok(path)
    }

    /// Whether a `lit.local.cfg` may switch the test off, as LLVM's do for a target that is not built.
    pub fn may_be_switched_off(&self) -> bool {
        let says_so = |folder: &Path| {
            let config = folder.join("lit.local.cfg");
            config.is_file() && fs::read_to_string(config).is_ok_and(|text| text.contains("unsupported"))
        };
        self.folder.ancestors().any(says_so)
    }
}
