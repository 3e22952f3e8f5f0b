//! Text whose parts say what they are, for a theme to colour, and the ways in which words are cut short.

use crate::check::Severity;
use crate::trace::Form;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Good,
    Note,
    Warning,
    Error,
    /// With the number of the pin's colour.
    Pin(usize),
    Code(Form),
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Note,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    parts: Vec<(Tone, String)>,
}

impl Text {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.parts.push((tone, text.into()));
        self
    }

    pub fn parts(&self) -> impl Iterator<Item = (Tone, &str)> {
        self.parts.iter().map(|(tone, text)| (*tone, text.as_str()))
    }

    pub fn plain(&self) -> String {
        self.parts().map(|(_, text)| text).collect()
    }

    pub fn char_count(&self) -> usize {
        self.parts().map(|(_, text)| text.chars().count()).sum()
    }
}

/// `1 error`, `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Cuts the middle out of a name that is too long.
pub fn shorten(name: &str, most: usize) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= most {
        return name.into();
    }
    let head: String = chars[..most / 2].iter().collect();
    let tail: String = chars[chars.len() - most.saturating_sub(1) / 2..].iter().collect();
    format!("{head}…{tail}")
}

/// Writes the long runs in a list of lanes as `sub4…sub31`.
pub fn brief_lanes(lane_names: &str) -> String {
    const MOST_SPELT_OUT: usize = 4;
    let mut runs = Vec::new();
    for run in lane_names.split(", ") {
        let names: Vec<&str> = run.split('_').collect();
        if names.len() > MOST_SPELT_OUT && !run.contains(['…', ' ']) {
            runs.push(format!("{}…{}", names[0], names[names.len() - 1]));
        } else {
            runs.push(run.to_owned());
        }
    }
    runs.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends() {
        assert_eq!(shorten("si-lower-control-flow", 21), "si-lower-control-flow");
        assert_eq!(shorten("si-lower-control-flow", 10), "si-lo…flow");
    }
}
