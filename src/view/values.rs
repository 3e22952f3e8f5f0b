//! How the values of a run, and the verdicts on passes, are written.

use super::{Text, Tone, glyphs};
use crate::simulate::{Reading, Sample, Verdict, hex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NumberFormat {
    #[default]
    Hex,
    /// With a sign.
    Integer,
    Float,
}

impl NumberFormat {
    pub const ALL: [Self; 3] = [Self::Hex, Self::Integer, Self::Float];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hex => "hex",
            Self::Integer => "integer",
            Self::Float => "float",
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::Hex => Self::Integer,
            Self::Integer => Self::Float,
            Self::Float => Self::Hex,
        }
    }

    fn number(self, bits: u64, width: u8) -> String {
        match (self, Sample::as_float(bits, width)) {
            (Self::Integer, _) if width > 1 => signed(bits, width).to_string(),
            (Self::Float, Some(float)) if width == 64 => format!("{float:?}"),
            (Self::Float, Some(float)) => format!("{:?}", float as f32),
            _ => hex(bits),
        }
    }

    /// A hex digit with an undefined bit is `_`, in any format.
    fn sample(self, sample: Sample, width: u8) -> String {
        match sample {
            Sample::Known(bits) => self.number(bits, width),
            Sample::Unmodelled => "?".into(),
            Sample::Undefined { undefined, .. } if undefined.count_ones() == u32::from(width) => "undef".into(),
            Sample::Undefined { bits, undefined } => {
                let mut text = String::from("0x");
                for shift in (0..width).step_by(4).rev() {
                    let is_defined = (undefined >> shift) & 0xf == 0;
                    if is_defined {
                        text += &format!("{:x}", (bits >> shift) & 0xf);
                    } else {
                        text.push('_');
                    }
                }
                text
            }
        }
    }

    /// An integer keeps its last digits, in which neighbours differ, and a float its first.
    fn sample_within(self, sample: Sample, width: u8, room: usize) -> String {
        let text = self.sample(sample, width);
        if text.len() <= room {
            return text;
        }
        if let (Self::Float, Sample::Known(bits)) = (self, sample)
            && let Some(float) = Sample::as_float(bits, width)
        {
            return format!("{float:.*e}", room.saturating_sub("-1.e-100".len()));
        }
        let start = if text.starts_with("0x") { "0x" } else { &text[..usize::from(text.starts_with('-'))] };
        format!("{start}…{}", &text[text.len() - room.saturating_sub(start.len() + 1)..])
    }
}

fn signed(bits: u64, width: u8) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// As many words of a tuple as have room, from the lowest.
pub fn in_thread(reading: &Reading, thread: usize, format: NumberFormat, room: usize) -> String {
    if !reading.has(thread) {
        return "off".into();
    }
    let count = reading.piece_count();
    let mut text = format.sample_within(reading.sample(0, thread), reading.bits, room - usize::from(count > 1));
    for piece in 1..count {
        let next = format!(", {}", format.sample(reading.sample(piece, thread), reading.bits));
        if text.chars().count() + next.len() + usize::from(piece + 1 < count) > room {
            return text + "…";
        }
        text += &next;
    }
    text
}

/// `7 in all`, or `0x1000 + 4·thread`. `None` if the threads' values follow no such rule.
pub fn across_threads(reading: &Reading, format: NumberFormat, room: usize) -> Option<String> {
    let Some(first) = reading.each_thread().next() else { return Some("nothing, as no thread is on".into()) };
    if reading.is_of_cpu {
        return Some(in_thread(reading, first, format, room));
    }
    let is_like_first = |thread: usize| {
        (0..reading.piece_count()).all(|piece| reading.sample(piece, thread) == reading.sample(piece, first))
    };
    if reading.each_thread().all(is_like_first) {
        let whose = if reading.threads.count_ones() == 1 { format!("thread {first}") } else { "all".into() };
        return Some(format!("{} in {whose}", in_thread(reading, first, format, room)));
    }
    if reading.piece_count() > 1 || format == NumberFormat::Float {
        return None;
    }
    let mut values = Vec::new();
    for thread in reading.each_thread() {
        let Sample::Known(bits) = reading.sample(0, thread) else { return None };
        values.push((thread as i64, bits));
    }
    let (start, stride) = straight_line(&values, reading.bits)?;
    let size = stride.unsigned_abs();
    let factor = match size {
        1 => String::new(),
        2..=1024 => format!("{size}·"),
        _ => format!("{}·", format.number(size, 64)),
    };
    Some(match (start, stride > 0) {
        (0, true) => format!("{factor}thread"),
        (_, true) => format!("{} + {factor}thread", format.number(start, reading.bits)),
        (_, false) => format!("{} - {factor}thread", format.number(start, reading.bits)),
    })
}

/// The value of thread 0, and what each further thread adds. Any two values lie on some line, so it takes three.
fn straight_line(values: &[(i64, u64)], width: u8) -> Option<(u64, i64)> {
    let [(first_thread, first), (second_thread, second), _, ..] = *values else { return None };
    let stride = signed(second.wrapping_sub(first), width).checked_div(second_thread - first_thread)?;
    let value_of =
        |thread: i64| first.wrapping_add_signed(stride.wrapping_mul(thread - first_thread)) & u64::MAX >> (64 - width);
    let is_straight = values.iter().all(|&(thread, value)| value_of(thread) == value);
    if is_straight { Some((value_of(0), stride)) } else { None }
}

/// With its glyph. "Same" is never worded as "correct".
pub fn verdict_in_words(verdict: &Verdict) -> Text {
    let (tone, words) = match verdict {
        Verdict::Same => (Tone::Dim, "It does the same as before on the inputs tried.".into()),
        Verdict::Vacuous => (Tone::Dim, "The function does nothing defined that a run could observe.".into()),
        Verdict::Unknown(reason) => (Tone::Dim, format!("Runs could not judge this pass: {reason}.")),
        Verdict::Differs(witness) => (Tone::Plain, witness.sentence.clone()),
    };
    Text::new(Tone::from(verdict), format!("{} ", glyphs::verdict(verdict))).and(tone, words)
}

impl From<&Verdict> for Tone {
    fn from(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Same | Verdict::Vacuous => Self::Dim,
            Verdict::Unknown(_) => Self::Note,
            Verdict::Differs(_) => Self::Error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_is_too_long_says_that_it_is_cut() {
        let within = |format: NumberFormat, bits: u64| format.sample_within(Sample::Known(bits), 64, 11);
        assert_eq!(within(NumberFormat::Hex, 0x1234_5678_9abc_def0), "0x…9abcdef0");
        assert_eq!(within(NumberFormat::Integer, -1_234_567_890_123i64 as u64), "-…567890123");
        assert_eq!(within(NumberFormat::Float, (-1.0f64 / 3.0).to_bits()), "-3.333e-1");
        assert_eq!(NumberFormat::Integer.sample(Sample::Undefined { bits: 0x12, undefined: 0xFF80 }, 16), "0x___2");
    }

    #[test]
    fn a_line_may_fall_skip_threads_and_wrap() {
        assert_eq!(straight_line(&[(2, 8), (3, 12), (9, 36)], 32), Some((0, 4)));
        assert_eq!(straight_line(&[(0, 1), (1, 0), (2, 0xFFFF_FFFF)], 32), Some((1, -1)));
        assert_eq!(straight_line(&[(0, 1), (2, 2), (4, 3)], 32), None);
        assert_eq!(straight_line(&[(0, 1), (1, 2)], 32), None);
    }
}
