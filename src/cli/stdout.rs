//! Standard output, whose reader may leave early, as in `mirdbg check FILE | head -1`.

use std::io::{self, ErrorKind, Write};

/// Drops what nobody reads, so that a command still gets to its exit status.
#[derive(Default)]
pub struct Stdout {
    is_closed: bool,
    /// Makes a write fail instead.
    pub fails_once_closed: bool,
}

impl Stdout {
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn attempt(&mut self, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        if !self.is_closed {
            match write() {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
                result => return result,
            }
        }
        if self.fails_once_closed { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|| io::stdout().write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|| io::stdout().flush())
    }
}
