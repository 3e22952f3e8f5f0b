//! Reads a log line by line as it arrives.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};
use std::ops::Range;

use color_eyre::eyre::{Result, WrapErr, bail};

use super::decoration::{push_without_escapes, strip_timestamps};
use super::encoding;
use super::limits::{MAX_LINE_BYTES, MAX_LOG_BYTES};
use super::printable::is_plain;

const CHUNK: usize = 256 << 10;

/// The lines of a log, decoded and without line ends, colours, timestamps or control characters.
pub struct LogLines<R> {
    reader: R,
    /// Never UTF-16 once `started`. The bytes not yet returned are `start..end`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    utf16: Option<encoding_rs::Decoder>,
    started: bool,
    finished: bool,
    bytes_left: u64,
    /// The last line ended at a CR, which may turn out to be the start of `\r\n` or `\r\r\n`.
    after_cr: bool,
    /// CRs after that one: blank lines, unless an LF follows.
    extra_crs: usize,
    decoded: String,
    cleaned: String,
}

impl<R: Read> LogLines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            utf16: None,
            started: false,
            finished: false,
            bytes_left: MAX_LOG_BYTES,
            after_cr: false,
            extra_crs: 0,
            decoded: String::new(),
            cleaned: String::new(),
        }
    }

    /// The next line, as soon as its end has arrived.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let Some(range) = self.next_range()? else { return Ok(None) };
        let bytes = &self.buffer[range];
        if is_plain(bytes)
            && let Ok(line) = str::from_utf8(bytes)
        {
            return Ok(Some(strip_timestamps(line)));
        }
        self.decoded.clear();
        self.cleaned.clear();
        // Logs that were joined have a BOM at each seam.
        encoding::push_mixed(&mut self.decoded, bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
        // A log that was pasted from a web page has no-break spaces.
        push_without_escapes(&mut self.cleaned, &self.decoded.replace('\u{a0}', " "));
        Ok(Some(strip_timestamps(&self.cleaned)))
    }

    /// What has arrived of a line whose end has not.
    pub fn unfinished(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.buffer[self.start..self.end])
    }

    fn next_range(&mut self) -> Result<Option<Range<usize>>> {
        self.finish_line_end()?;
        if self.extra_crs > 0 {
            self.extra_crs -= 1;
            return Ok(Some(0..0));
        }
        let mut searched = 0;
        loop {
            let found = memchr::memchr2(b'\n', b'\r', &self.buffer[self.start + searched..self.end]);
            searched = found.map_or(self.end - self.start, |at| searched + at);
            if searched > MAX_LINE_BYTES {
                bail!("a line is over the limit of {} MiB; check that this is a log of llc", MAX_LINE_BYTES >> 20);
            }
            let line = self.start..self.start + searched;
            if found.is_some() {
                self.after_cr = self.buffer[line.end] == b'\r';
                self.start = line.end + 1;
                return Ok(Some(line));
            }
            if self.finished {
                self.start = self.end;
                return Ok((searched > 0).then_some(line));
            }
            self.fill()?;
        }
    }

    fn finish_line_end(&mut self) -> Result<()> {
        while self.after_cr {
            match self.buffer[self.start..self.end].first() {
                None if !self.finished => self.fill()?,
                Some(b'\r') => (self.start, self.extra_crs) = (self.start + 1, self.extra_crs + 1),
                Some(b'\n') => (self.start, self.extra_crs, self.after_cr) = (self.start + 1, 0, false),
                _ => self.after_cr = false,
            }
        }
        Ok(())
    }

    fn fill(&mut self) -> Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let fresh = self.end;
        self.read()?;
        if !self.started {
            // Two bytes tell UTF-16 from UTF-8, but a lone line end must not wait for a second.
            while !self.finished && self.end < 2 && self.buffer[0] != b'\n' {
                self.read()?;
            }
            self.utf16 = encoding::utf16(&self.buffer[..self.end]).map(|utf16| utf16.new_decoder_with_bom_removal());
            self.started = true;
        }
        if let Some(decoder) = &mut self.utf16 {
            // A unit of two bytes gives at most three, and the decoder holds back at most two units.
            self.decoded.clear();
            self.decoded.reserve(2 * (self.end - fresh) + 16);
            let _ = decoder.decode_to_string(&self.buffer[fresh..self.end], &mut self.decoded, self.finished);
            self.end = fresh + self.decoded.len();
            self.buffer.resize(self.buffer.len().max(self.end), 0);
            self.buffer[fresh..self.end].copy_from_slice(self.decoded.as_bytes());
        }
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        self.buffer.resize(self.buffer.len().max(self.end + CHUNK), 0);
        let count = loop {
            match self.reader.read(&mut self.buffer[self.end..self.end + CHUNK]) {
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
        self.finished = count == 0;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::printable;

    /// Gives at most so many bytes at a time, as a pipe may.
    struct Trickle<'a>(&'a [u8], u64);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(self.1).read(buffer)
        }
    }

    fn lines(bytes: &[u8], step: u64) -> Vec<String> {
        let mut log = LogLines::new(Trickle(bytes, step));
        std::iter::from_fn(|| log.next_line().unwrap().map(String::from)).collect()
    }

    #[test]
    fn cleans_lines() {
        let log = b"\xef\xbb\xbf12:34:56 a\r\r\n\x1b[32m[12:34:56]\x1b[0m   caf\xe9\r\rb\0\n\nend";
        assert_eq!(lines(log, 3), ["a", "  café", "", "b\u{fffd}", "", "end"]);
        assert!(lines(b"", 1).is_empty());
    }

    #[test]
    fn returns_a_line_while_the_pipe_is_open() {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut log = LogLines::new(reader);
        for (sent, line) in [("\n", ""), ("a\r", "a"), ("\nb\nc", "b")] {
            writer.write_all(sent.as_bytes()).unwrap();
            assert_eq!(log.next_line().unwrap(), Some(line));
        }
    }

    #[test]
    fn refuses_endless_input() {
        let mut log = LogLines::new(io::repeat(b'x'));
        assert!(log.next_line().unwrap_err().to_string().contains("16 MiB"));
        assert!(log.buffer.len() <= MAX_LINE_BYTES + CHUNK);
        let mut log = LogLines { bytes_left: 10, ..LogLines::new(io::repeat(b'\n')) };
        assert!(log.next_line().unwrap_err().to_string().contains("64 GiB"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_form_gives_the_same_lines(
            body in prop::collection::vec("[a-z %é😀\t]{0,20}", 0..20),
            end in "\n|\r\n|\r\r\n|\r",
            form in 0..3,
            bom in "\u{feff}?",
            step in 1..99u64,
        ) {
            let want = [vec!["# ".repeat(20)], body].concat();
            let text = bom + &want.join(&end) + &end;
            let bytes: Vec<u8> = match form {
                0 => text.into_bytes(),
                1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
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
