//! Asking llc for its version takes as long as a small run, so the answer is kept until llc or its libraries change.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use color_eyre::eyre::Result;

use crate::llc::{self, Llc};
use crate::plan::Request;

static KNOWN: Mutex<Vec<KnownLlc>> = Mutex::new(Vec::new());

struct KnownLlc {
    files: Vec<FileStamp>,
    llc: Llc,
}

#[derive(PartialEq)]
struct FileStamp {
    path: PathBuf,
    modified: Option<SystemTime>,
    size: Option<u64>,
}

impl FileStamp {
    fn of(path: PathBuf) -> Self {
        match path.metadata() {
            Ok(metadata) => Self { path, modified: metadata.modified().ok(), size: Some(metadata.len()) },
            Err(_) => Self { path, modified: None, size: None },
        }
    }
}

/// The llc that the request names, or else the usual one. `None` if none is installed.
pub fn find(request: &Request) -> Result<Option<Llc>> {
    let Some(path) = llc::find(request.llc.as_deref(), request.default_llc.as_deref())? else { return Ok(None) };
    at(&path).map(Some)
}

pub fn at(path: &Path) -> Result<Llc> {
    let mut files = vec![FileStamp::of(path.into())];
    files.extend(llc::shared_libraries(path).into_iter().map(FileStamp::of));

    // Held over the probe, so that loads which start together ask only once.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(entry) = known.iter().find(|entry| entry.files == files) {
        return Ok(entry.llc.clone());
    }
    let llc = probe(path)?;
    known.push(KnownLlc { files, llc: llc.clone() });
    Ok(llc)
}

fn probe(path: &Path) -> Result<Llc> {
    let started = Instant::now();
    let probed = Llc::probe(path);
    match &probed {
        Ok(llc) => tracing::debug!(time = ?started.elapsed(), "{} --version gave {}", path.display(), llc.version),
        Err(error) => tracing::debug!(time = ?started.elapsed(), "{error:#}"),
    }
    probed
}
