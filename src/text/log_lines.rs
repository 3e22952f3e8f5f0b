//! Reads a log line by line as it arrives.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};
use std::ops::Range;

use color_eyre::eyre::{Result, WrapErr, bail};
use encoding_rs_io::DecodeReaderBytes;

use super::decoration::{push_without_escapes, strip_timestamps};
use super::limits::{MAX_LINE_BYTES, MAX_LOG_BYTES};
use super::printable::is_plain;

const CHUNK_BYTES: usize = 256 << 10;

/// The lines of a log, decoded and without line ends, colours, timestamps or control characters.
///
/// Waiting for input is a step of its own, so that a caller can show what it has before it waits:
///
/// ```text
/// while log.read_more()? {
///     while let Some(line) = log.next_line()? { … }
/// }
/// ```
pub struct LogLines<R> {
    reader: DecodeReaderBytes<R, Vec<u8>>,
    /// The bytes not yet returned are `start..end`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// So many bytes from `start` are known to hold no line end.
    searched: usize,
    is_at_end: bool,
    bytes_left: u64,
    /// The last line ended at a CR, which may turn out to be the start of `\r\n` or `\r\r\n`.
    after_cr: bool,
    /// CRs after that one: blank lines, unless an LF follows.
    extra_crs: usize,
    /// The last line, if it had to be changed.
    cleaned: String,
}

impl<R: Read> LogLines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: DecodeReaderBytes::new(reader),
            buffer: Vec::new(),
            start: 0,
            end: 0,
            searched: 0,
            is_at_end: false,
            bytes_left: MAX_LOG_BYTES,
            after_cr: false,
            extra_crs: 0,
            cleaned: String::new(),
        }
    }

    /// Waits for more of the log, and says whether there may be more lines. It can be called again after an error.
    pub fn read_more(&mut self) -> Result<bool> {
        if self.is_at_end {
            return Ok(false);
        }
        self.make_room();
        let count = loop {
            match self.reader.read(&mut self.buffer[self.end..self.end + CHUNK_BYTES]) {
                Ok(count) => break count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error).wrap_err("cannot read the log"),
            }
        };
        let Some(bytes_left) = self.bytes_left.checked_sub(count as u64) else {
            bail!("the log is over the limit of {} GiB; dump less, with -filter-print-funcs", MAX_LOG_BYTES >> 30);
        };
        self.bytes_left = bytes_left;
        self.end += count;
        self.is_at_end = count == 0;
        Ok(true)
    }

    /// The next of the lines whose end has been read.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let Some(range) = self.next_range()? else { return Ok(None) };
        let bytes = &self.buffer[range];
        if is_plain(bytes)
            && let Ok(line) = str::from_utf8(bytes)
        {
            return Ok(Some(strip_timestamps(line)));
        }
        let line = String::from_utf8_lossy(bytes);
        // Logs that were joined have a BOM at each seam.
        let line = line.strip_prefix('\u{feff}').unwrap_or(&line);
        // A log that was pasted from a web page has no-break spaces.
        let line = line.replace('\u{a0}', " ");
        self.cleaned.clear();
        push_without_escapes(&mut self.cleaned, &line);
        Ok(Some(strip_timestamps(&self.cleaned)))
    }

    /// Drops the whole lines that have been read, unless one holds one of the words. That is far faster than taking
    /// them one by one.
    pub fn skip_unless_any(&mut self, words: &[&str]) {
        let unread = &self.buffer[self.start..self.end];
        let Some(last_end) = memchr::memrchr(b'\n', &unread[self.searched..]) else { return };
        let lines = &unread[..self.searched + last_end + 1];
        if words.iter().all(|word| memchr::memmem::find(lines, word.as_bytes()).is_none()) {
            self.start += lines.len();
            self.searched = 0;
            self.after_cr = false;
            self.extra_crs = 0;
        }
    }

    /// What has arrived of a line whose end has not.
    pub fn unfinished_line(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.buffer[self.start..self.end])
    }

    fn make_room(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
        }
        if self.buffer.len() < self.end + CHUNK_BYTES {
            self.buffer.resize(self.end + CHUNK_BYTES, 0);
        }
    }

    fn next_range(&mut self) -> Result<Option<Range<usize>>> {
        self.skip_rest_of_line_end();
        if self.after_cr {
            return Ok(None);
        }
        if self.extra_crs > 0 {
            self.extra_crs -= 1;
            return Ok(Some(0..0));
        }

        let search_from = self.start + self.searched;
        let line_end = memchr::memchr2(b'\n', b'\r', &self.buffer[search_from..self.end]);
        let line = self.start..line_end.map_or(self.end, |offset| search_from + offset);
        if line.len() > MAX_LINE_BYTES {
            bail!("a line is over the limit of {} MiB; check that this is a log of llc", MAX_LINE_BYTES >> 20);
        }
        if line_end.is_some() {
            self.after_cr = self.buffer[line.end] == b'\r';
            self.start = line.end + 1;
        } else if self.is_at_end && !line.is_empty() {
            self.start = line.end;
        } else {
            self.searched = line.len();
            return Ok(None);
        }
        self.searched = 0;
        Ok(Some(line))
    }

    /// Leaves `after_cr` set if the bytes that decide it have not been read yet.
    fn skip_rest_of_line_end(&mut self) {
        while self.after_cr {
            match self.buffer[self.start..self.end].first() {
                None if !self.is_at_end => return,
                Some(b'\r') => {
                    self.start += 1;
                    self.extra_crs += 1;
                }
                Some(b'\n') => {
                    self.start += 1;
                    self.extra_crs = 0;
                    self.after_cr = false;
                }
                _ => self.after_cr = false,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::printable;

    /// Gives at most `step` bytes at a time, as a pipe may.
    struct Trickle<'a> {
        bytes: &'a [u8],
        step: u64,
    }

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.bytes).take(self.step).read(buffer)
        }
    }

    fn read_to_end(log: &mut LogLines<impl Read>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        while log.read_more()? {
            while let Some(line) = log.next_line()? {
                lines.push(line.to_owned());
            }
        }
        Ok(lines)
    }

    fn lines(bytes: &[u8], step: u64) -> Vec<String> {
        read_to_end(&mut LogLines::new(Trickle { bytes, step })).unwrap()
    }

    #[test]
    fn cleans_lines() {
        let log = b"\xef\xbb\xbf12:34:56 a\r\r\n\x1b[32m[12:34:56]\x1b[0m   caf\xe9\r\rb\0\n\n\xef\xbb\xbfend";
        assert_eq!(lines(log, 3), ["a", "  caf\u{fffd}", "", "b\u{fffd}", "", "end"]);
        assert!(lines(b"", 1).is_empty());
    }

    #[test]
    fn returns_a_line_while_the_pipe_is_open() {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut log = LogLines::new(reader);
        for (sent, line) in [("ab\n", "ab"), ("\n", ""), ("a\r", "a"), ("\nb\nc", "b")] {
            writer.write_all(sent.as_bytes()).unwrap();
            assert!(log.read_more().unwrap());
            assert_eq!(log.next_line().unwrap(), Some(line));
            assert_eq!(log.next_line().unwrap(), None);
        }
        assert_eq!(log.unfinished_line(), "c");
    }

    #[test]
    fn refuses_endless_input() {
        let mut log = LogLines::new(io::repeat(b'x'));
        assert!(read_to_end(&mut log).unwrap_err().to_string().contains("16 MiB"));
        assert!(log.buffer.len() <= MAX_LINE_BYTES + CHUNK_BYTES);
        let mut log = LogLines { bytes_left: 10, ..LogLines::new(io::repeat(b'\n')) };
        assert!(read_to_end(&mut log).unwrap_err().to_string().contains("64 GiB"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_form_gives_the_same_lines(
            body in prop::collection::vec("[a-z %é😀\t]{0,20}", 0..20),
            end in "\n|\r\n|\r\r\n|\r",
            form in 0..4,
            step in 1..99u64,
        ) {
            let want = [vec!["# ".repeat(20)], body].concat();
            let text = want.join(&end) + &end;
            let with_bom = format!("\u{feff}{text}");
            let bytes: Vec<u8> = match form {
                0 => text.into_bytes(),
                1 => with_bom.into_bytes(),
                2 => with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            };
            prop_assert_eq!(lines(&bytes, step), want);
        }

        #[test]
        fn noise_loses_no_line(
            noise in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"\x1b[]1:\n\x07"[..])], 0..400),
            step in 1..99u64,
        ) {
            lines(&noise, step);
            let bytes: Vec<u8> = b"ok\n".iter().chain(&noise).chain(b"\n").copied().filter(|&b| b != b'\r').collect();
            let got = lines(&bytes, step);
            prop_assert_eq!(got.len(), memchr::memchr_iter(b'\n', &bytes).count());
            prop_assert!(got.iter().all(|line| printable(line) == *line));
        }
    }
}
