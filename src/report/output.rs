//! Where a report goes, and whether as text, in colour or as JSON.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;

use crate::check::Severity;
use crate::trace::{StageIdx, Timeline};
use crate::view::glyphs;

/// The `format` field of each record.
const JSON_FORMAT: u32 = 1;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub struct Output<W> {
    pub writer: W,
    pub json: bool,
    pub color: bool,
    pub unicode: bool,
}

/// The fields that every record has, and its own.
#[derive(Serialize)]
struct Record<'a, T> {
    format: u32,
    function: Option<&'a str>,
    stage: usize,
    pass: &'a str,
    occurrence: u32,
    #[serde(flatten)]
    own: T,
}

impl<W: Write> Output<W> {
    /// The same settings for another writer.
    pub fn with<V>(&self, writer: V) -> Output<V> {
        Output { writer, json: self.json, color: self.color, unicode: self.unicode }
    }

    /// A line of JSON about a stage.
    pub(super) fn record(&mut self, timeline: &Timeline, stage: StageIdx, own: impl Serialize) -> io::Result<()> {
        self.write_record(Record {
            format: JSON_FORMAT,
            function: Some(&timeline.name),
            stage: stage.index(),
            pass: &timeline.stages[stage].pass.name,
            occurrence: timeline.stages[stage].occurrence,
            own,
        })
    }

    /// A line of JSON about no one function.
    pub(super) fn record_of_file(&mut self, own: impl Serialize) -> io::Result<()> {
        self.write_record(Record { format: JSON_FORMAT, function: None, stage: 0, pass: "input", occurrence: 1, own })
    }

    fn write_record(&mut self, record: Record<impl Serialize>) -> io::Result<()> {
        serde_json::to_writer(&mut self.writer, &record)?;
        writeln!(self.writer)
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        let text = text.as_ref().trim_end();
        if self.unicode {
            return writeln!(self.writer, "{text}");
        }
        let ascii: String = text.chars().map(glyphs::ascii).collect();
        writeln!(self.writer, "{ascii}")
    }

    pub(super) fn painted_line(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        self.line(self.paint(style, text))
    }

    pub(super) fn paint(&self, style: Style, text: impl Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// Paints some parts of `text`, which are given from left to right.
    pub(super) fn paint_ranges(
        &self,
        style: Style,
        text: &str,
        ranges: impl DoubleEndedIterator<Item = Range<usize>>,
    ) -> String {
        let mut painted = text.to_owned();
        // From the right, so that what is inserted moves no range that is still to come.
        for range in ranges.rev() {
            painted.replace_range(range.clone(), &self.paint(style, &text[range]));
        }
        painted
    }

    /// `@function  pass  remark`
    pub(super) fn heading(&mut self, timeline: &Timeline, stage: StageIdx, remark: impl Display) -> io::Result<()> {
        let place = format!("@{}  {}", timeline.display_name(), timeline.stages[stage].label());
        self.line(format!("{}  {remark}", self.paint(BOLD, place)))
    }
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Note => CYAN.bold(),
        Severity::Warning => YELLOW.bold(),
        Severity::Error => RED.bold(),
    }
}
