//! Where a report goes, and in which dress.

use std::fmt::Display;
use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;

use crate::check::Severity;
use crate::trace::Timeline;
use crate::view::glyphs;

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

    pub(super) fn record(&mut self, place: Option<(&Timeline, usize)>, own: impl Serialize) -> io::Result<()> {
        let stage = place.map(|(timeline, stage)| &timeline.stages[stage]);
        let record = Record {
            format: 1,
            function: place.map(|place| place.0.name.as_str()),
            stage: place.map_or(0, |place| place.1),
            pass: stage.map_or("input", |stage| &stage.pass.name),
            occurrence: stage.map_or(1, |stage| stage.occurrence),
            own,
        };
        serde_json::to_writer(&mut self.writer, &record)?;
        writeln!(self.writer)
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        match text.as_ref().trim_end() {
            text if self.unicode => writeln!(self.writer, "{text}"),
            text => writeln!(self.writer, "{}", text.chars().map(glyphs::ascii).collect::<String>()),
        }
    }

    pub(super) fn paint(&self, style: Style, text: impl Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    pub(super) fn heading(&mut self, timeline: &Timeline, stage: usize, rest: impl Display) -> io::Result<()> {
        self.line(format!(
            "{}  {rest}",
            self.paint(BOLD, format!("@{}  {}", timeline.display_name(), timeline.stages[stage].label()))
        ))
    }
}

pub fn severity_style(severity: Severity) -> Style {
    [CYAN, YELLOW, RED][severity as usize].bold()
}
