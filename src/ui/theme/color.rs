//! Colour arithmetic, and fitting a colour to what the terminal can show.

use ratatui::style::Color;

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorDepth {
    None,
    Ansi16,
    Ansi256,
    True,
}

impl ColorDepth {
    /// What `COLORTERM` and `TERM` promise. `NO_COLOR` is left to the caller, since `--color` overrides it.
    pub fn detect() -> ColorDepth {
        let var = |name| std::env::var(name).unwrap_or_default();
        ColorDepth::promised_by(&var("COLORTERM"), &var("TERM"))
    }

    fn promised_by(colorterm: &str, term: &str) -> ColorDepth {
        // SSH forwards TERM but not COLORTERM, so some terminals are known by name.
        const TRUE_COLOR: [&str; 7] = ["direct", "truecolor", "kitty", "alacritty", "ghostty", "wezterm", "foot"];
        if matches!(term, "dumb" | "vt100" | "vt102" | "vt220") {
            ColorDepth::None
        } else if matches!(colorterm, "truecolor" | "24bit") || TRUE_COLOR.iter().any(|name| term.contains(name)) {
            ColorDepth::True
        } else if term.contains("256") {
            ColorDepth::Ansi256
        } else {
            ColorDepth::Ansi16
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub const fn hex(code: u32) -> Rgb {
        Rgb([(code >> 16) as u8, (code >> 8) as u8, code as u8])
    }

    /// An entry from 16 up of the 256-colour palette. Those below are the user's own, so their values are unknown.
    pub fn indexed(index: u8) -> Rgb {
        if index >= 232 {
            return Rgb([8 + 10 * (index - 232); 3]);
        }
        let cube = index.saturating_sub(16);
        Rgb([cube / 36, cube / 6 % 6, cube % 6].map(|step| if step == 0 { 0 } else { 55 + 40 * step }))
    }

    /// This colour moved towards `other`, all the way at `amount` 1.
    pub fn mix(self, other: Rgb, amount: f32) -> Rgb {
        Rgb(std::array::from_fn(|i| {
            (f32::from(self.0[i]) * (1.0 - amount) + f32::from(other.0[i]) * amount).round() as u8
        }))
    }

    /// The WCAG contrast ratio: 1 for equal colours, 21 for black and white.
    pub fn contrast(self, other: Rgb) -> f32 {
        let own = self.luminance() + 0.05;
        let other = other.luminance() + 0.05;
        own.max(other) / own.min(other)
    }

    pub fn is_dark(self) -> bool {
        self.contrast(Rgb::hex(0xFFFFFF)) > self.contrast(Rgb::hex(0))
    }

    /// The closest entry of the 256-colour palette.
    pub fn nearest(self) -> u8 {
        self.nearest_where(|_| true)
    }

    /// The closest entry that keeps this tint's hue and is not `taken`.
    ///
    /// The closest of all will not do: a faint green and a faint red both round to the grey of the background.
    pub fn nearest_tint(self, taken: &[u8]) -> u8 {
        const FAINTEST_TINT: u8 = 20;
        const SAME_HUE: f32 = 35.0;
        self.nearest_where(|index| {
            let entry = Rgb::indexed(index);
            let turn = (entry.hue() - self.hue()).abs();
            let alike = if self.chroma() < FAINTEST_TINT {
                entry.chroma() == 0
            } else {
                entry.chroma() > 0 && turn.min(360.0 - turn) <= SAME_HUE
            };
            alike && !taken.contains(&index)
        })
    }

    /// The named colour of the same hue, or `None` for a grey.
    pub fn named(self, on_dark: bool) -> Option<Color> {
        const FAINTEST_HUE: u8 = 40;
        if self.chroma() < FAINTEST_HUE {
            return None;
        }
        Some(match self.hue() as u16 {
            20..70 => Color::Yellow,
            70..165 => Color::Green,
            165..200 => Color::Cyan,
            // Many palettes have a plain blue that cannot be read on black.
            200..250 if on_dark => Color::LightBlue,
            200..250 => Color::Blue,
            250..335 => Color::Magenta,
            _ => Color::Red,
        })
    }

    fn nearest_where(self, allowed: impl Fn(u8) -> bool) -> u8 {
        (16..=255).min_by_key(|&index| (!allowed(index), self.distance(Rgb::indexed(index)))).unwrap_or(16)
    }

    fn distance(self, other: Rgb) -> u32 {
        let squared = |channel: usize| u32::from(self.0[channel].abs_diff(other.0[channel])).pow(2);
        // The eye is keenest for green, and least so for blue.
        3 * squared(0) + 4 * squared(1) + 2 * squared(2)
    }

    fn luminance(self) -> f32 {
        let [r, g, b] = self.0.map(|channel| match f32::from(channel) / 255.0 {
            low @ ..=0.04045 => low / 12.92,
            high => ((high + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * r + 0.7152 * g + 0.0722 * b
    }

    fn chroma(self) -> u8 {
        let [r, g, b] = self.0;
        r.max(g).max(b) - r.min(g).min(b)
    }

    /// In degrees: red 0, green 120, blue 240.
    fn hue(self) -> f32 {
        let [r, g, b] = self.0.map(f32::from);
        (3f32.sqrt() * (g - b)).atan2(2.0 * r - g - b).to_degrees().rem_euclid(360.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_follows_the_environment() {
        for (colorterm, term, depth) in [
            ("truecolor", "xterm-256color", ColorDepth::True),
            ("", "xterm-kitty", ColorDepth::True),
            ("", "tmux-256color", ColorDepth::Ansi256),
            ("", "linux", ColorDepth::Ansi16),
            ("", "", ColorDepth::Ansi16),
            ("truecolor", "dumb", ColorDepth::None),
        ] {
            assert_eq!(ColorDepth::promised_by(colorterm, term), depth, "{colorterm:?} {term:?}");
        }
    }

    #[test]
    fn palette_entries_are_their_own_nearest() {
        for index in 16..=255 {
            assert_eq!(Rgb::indexed(index).nearest(), index);
        }
    }

    #[test]
    fn a_faint_tint_keeps_its_hue() {
        let green = Rgb::hex(0x1E3326);
        assert_eq!(Rgb::indexed(green.nearest()).chroma(), 0);
        assert_eq!(Rgb::indexed(green.nearest_tint(&[])), Rgb::hex(0x005F00));
        assert_ne!(green.nearest_tint(&[22]), 22);
    }

    #[test]
    fn contrast_matches_the_standard() {
        assert!((Rgb::hex(0).contrast(Rgb::hex(0xFFFFFF)) - 21.0).abs() < 0.01);
        assert!((Rgb::hex(0x767676).contrast(Rgb::hex(0xFFFFFF)) - 4.54).abs() < 0.01);
    }
}
