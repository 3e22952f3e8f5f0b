//! A `.tmTheme` file as styles for this terminal.
//!
//! A theme colours code through the usual scopes, and the rest of the screen through `mirdbg.<role>`. A theme made
//! for an editor has none of those, so each role can also be derived from the theme's basic colours.

mod color;
mod role;
#[cfg(test)]
mod tests;

use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use color_eyre::eyre::{Result, bail, eyre};
use ratatui::style::{Color, Modifier, Style};
use rustc_hash::FxHashMap;
use syntect::highlighting::{self as tm, FontStyle, StyleModifier, ThemeSet};
use syntect::parsing::Scope;

pub use color::ColorDepth;
use color::Rgb;
use role::Layer;
pub use role::Role;

/// Each name with its file.
const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../../themes/dark.tmTheme")),
    ("light", include_str!("../../../themes/light.tmTheme")),
    ("high-contrast", include_str!("../../../themes/high-contrast.tmTheme")),
    ("colorblind", include_str!("../../../themes/colorblind.tmTheme")),
];

#[derive(Clone, Debug)]
pub struct Theme {
    id: u64,
    path: Option<PathBuf>,
    file: tm::Theme,
    depth: ColorDepth,
    foreground: Rgb,
    background: Rgb,
    /// For every role.
    styles: FxHashMap<Role, Style>,
}

impl Theme {
    /// Loads a built-in theme by name, or else a `.tmTheme` file by path.
    pub fn load(name_or_path: &str, depth: ColorDepth) -> Result<Theme> {
        let (source, path) = match BUILT_IN.iter().find(|(name, _)| *name == name_or_path) {
            Some((_, source)) => (source.as_bytes().to_vec(), None),
            None => (read(name_or_path)?, Some(PathBuf::from(name_or_path))),
        };
        let file = ThemeSet::load_from_reader(&mut Cursor::new(source)).map_err(|error| {
            eyre!("`{name_or_path}` is not a valid .tmTheme file: {}. {}", root_cause(&error), choices())
        })?;
        Ok(Theme::new(file, path, depth))
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles[&role]
    }

    /// The file to watch for edits. A built-in theme has none.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Differs for each load, so that a cache of styles can tell when it is out of date.
    pub(super) fn id(&self) -> u64 {
        self.id
    }

    /// The style of code in these nested scopes. It has no background, which belongs to the row.
    pub(super) fn code_style(&self, scopes: &[Scope]) -> Style {
        let rule = tm::Highlighter::new(&self.file).style_mod_for_stack(scopes);
        let color = self.solid(rule.foreground).unwrap_or(self.foreground);
        let style = self.ink(color).add_modifier(self.font(rule));
        // Without this, comments and flags would stand out as much as operands where greys cannot be shown.
        let faint = color.named(true).is_none()
            && color.contrast(self.background) < 0.7 * self.foreground.contrast(self.background);
        if faint && !self.has_tints() { style.add_modifier(Modifier::DIM) } else { style }
    }

    fn new(file: tm::Theme, path: Option<PathBuf>, depth: ColorDepth) -> Theme {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        let background = background_of(&file);
        let mut theme = Theme {
            id: LOADS.fetch_add(1, Ordering::Relaxed),
            path,
            file,
            depth,
            foreground: opposite(background),
            background,
            styles: FxHashMap::default(),
        };
        if let Some(foreground) = theme.solid(theme.file.settings.foreground) {
            theme.foreground = foreground;
        }
        let mut taken = vec![background.nearest()];
        for &role in Role::ALL {
            let style = theme.resolve(role, &mut taken);
            theme.styles.insert(role, style);
        }
        theme
    }

    /// `taken` holds the palette entries that the background and earlier overlays use.
    fn resolve(&self, role: Role, taken: &mut Vec<u8>) -> Style {
        let rule = self.rule(role);
        let foreground = self.solid(rule.foreground).unwrap_or_else(|| self.derived_foreground(role));
        let background = self.solid(rule.background).unwrap_or_else(|| self.derived_background(role));
        let style = match role.layer() {
            Layer::Ink => self.ink(foreground),
            Layer::Surface => self.ink(foreground).patch(self.paper(background)),
            Layer::Overlay => self.tint(role, background, taken),
        };
        let emphasis = if self.has_tints() { Modifier::empty() } else { role.emphasis() };
        style.add_modifier(self.font(rule) | emphasis)
    }

    /// The rule that names this role. A selector that merely matches it, such as `- comment`, is meant for code.
    fn rule(&self, role: Role) -> StyleModifier {
        let Ok(scope) = Scope::new(role.scope()) else { return StyleModifier::default() };
        let mut style = StyleModifier::default();
        for rule in &self.file.scopes {
            if rule.scope.selectors.iter().any(|selector| selector.extract_single_scope() == Some(scope)) {
                style = style.apply(rule.style);
            }
        }
        style
    }

    /// Red, yellow, green, cyan, blue and purple, such that they can be read on the background.
    fn accents(&self) -> [Rgb; 6] {
        if self.background.is_dark() {
            [0xF08A8F, 0xE2C680, 0x9BCB8C, 0x78C8CC, 0x86B2F0, 0xC3A2EE].map(Rgb::hex)
        } else {
            [0xB42B36, 0x7D6000, 0x2A7030, 0x0A6C78, 0x245BB8, 0x7444B4].map(Rgb::hex)
        }
    }

    /// From the background at 0 to the foreground at 1.
    fn grey(&self, amount: f32) -> Rgb {
        self.background.mix(self.foreground, amount)
    }

    /// For a role that the theme leaves out.
    fn derived_foreground(&self, role: Role) -> Rgb {
        use Role::*;
        let [red, yellow, green, cyan, blue, purple] = self.accents();
        match role {
            Dim | BarDim | ExecEntry => self.grey(0.72),
            Faded | LaneDead => self.grey(0.52),
            Border => self.grey(0.3),
            Removed | Error | ExecNone | LaneUndefined => red,
            Changed | Warning | ExecPartial | LaneRead | Pin2 => yellow,
            Added | Good | LaneWritten | Pin4 => green,
            Note | ExecWhole | Pressure | Pin1 => cyan,
            BorderFocus | Key | Rail | LaneLive => blue,
            Moved | ExecUnknown | Pin3 => purple,
            _ => self.foreground,
        }
    }

    fn derived_background(&self, role: Role) -> Rgb {
        use Role::*;
        let paper = self.background;
        let [.., blue, _] = self.accents();
        // An editor may pair its selection colour with another text colour; here the code keeps its own.
        let usable =
            |color| self.solid(color).filter(|&color| color != paper && self.foreground.contrast(color) >= 3.0);
        match role {
            Bar | BarDim => self.grey(0.1),
            Popup => self.grey(0.05),
            Cursor => usable(self.file.settings.line_highlight).unwrap_or(self.grey(0.12)),
            CursorOperand => self.grey(0.26),
            Selection => usable(self.file.settings.selection).unwrap_or(paper.mix(blue, 0.25)),
            AddedLine => paper.mix(Rgb::hex(0x20C040), 0.16),
            RemovedLine => paper.mix(Rgb::hex(0xF03040), 0.16),
            ChangedOperand => paper.mix(Rgb::hex(0x10B070), 0.32),
            RemovedOperand => paper.mix(Rgb::hex(0xF03040), 0.32),
            FlagOperand => paper.mix(Rgb::hex(0x9060F0), 0.25),
            Match => paper.mix(Rgb::hex(0xE0B000), 0.32),
            _ => paper,
        }
    }

    /// A terminal has no transparency, so blend with the background. What is all but invisible counts as unset.
    fn solid(&self, color: Option<tm::Color>) -> Option<Rgb> {
        let color = color.filter(|color| color.a > 1)?;
        Some(self.background.mix(Rgb([color.r, color.g, color.b]), f32::from(color.a) / 255.0))
    }

    fn has_tints(&self) -> bool {
        matches!(self.depth, ColorDepth::Ansi256 | ColorDepth::True)
    }

    fn ink(&self, color: Rgb) -> Style {
        let Rgb([r, g, b]) = color;
        match self.depth {
            ColorDepth::True => Style::new().fg(Color::Rgb(r, g, b)),
            ColorDepth::Ansi256 => Style::new().fg(Color::Indexed(color.nearest())),
            // Plain text keeps the terminal's own colour, whatever its hue in the theme.
            ColorDepth::Ansi16 if color == self.foreground => Style::new().fg(Color::Reset),
            ColorDepth::Ansi16 => Style::new().fg(color.named(self.background.is_dark()).unwrap_or(Color::Reset)),
            ColorDepth::None => Style::new(),
        }
    }

    fn paper(&self, color: Rgb) -> Style {
        let Rgb([r, g, b]) = color;
        match self.depth {
            ColorDepth::True => Style::new().bg(Color::Rgb(r, g, b)),
            ColorDepth::Ansi256 => Style::new().bg(Color::Indexed(color.nearest())),
            ColorDepth::Ansi16 => Style::new().bg(Color::Reset),
            ColorDepth::None => Style::new(),
        }
    }

    fn tint(&self, role: Role, color: Rgb, taken: &mut Vec<u8>) -> Style {
        match (self.depth, role) {
            (ColorDepth::True, _) => self.paper(color),
            (ColorDepth::Ansi256, _) => {
                let index = color.nearest_tint(taken);
                taken.push(index);
                Style::new().bg(Color::Indexed(index))
            }
            // Reversed syntax colours would make the row a patchwork of backgrounds.
            (_, Role::Cursor | Role::Selection) => self.ink(self.foreground).remove_modifier(Modifier::DIM),
            // The cursor's row is reversed, so its operand shows as a gap in it.
            (_, Role::CursorOperand) => Style::new().remove_modifier(Modifier::REVERSED | Modifier::DIM),
            (_, Role::RemovedLine) => Style::new(),
            _ => Style::new().remove_modifier(Modifier::DIM),
        }
    }

    fn font(&self, rule: StyleModifier) -> Modifier {
        let font = rule.font_style.unwrap_or_default();
        let mut modifier = Modifier::empty();
        modifier.set(Modifier::BOLD, font.contains(FontStyle::BOLD));
        modifier.set(Modifier::UNDERLINED, font.contains(FontStyle::UNDERLINE));
        // Simple terminals show italics as reverse video, which is the cursor's mark there.
        modifier.set(Modifier::ITALIC, font.contains(FontStyle::ITALIC) && self.has_tints());
        modifier
    }
}

/// A theme that names no background gets the opposite of its foreground, and one with neither is dark.
fn background_of(file: &tm::Theme) -> Rgb {
    match (file.settings.background, file.settings.foreground) {
        (Some(given), _) => Rgb([given.r, given.g, given.b]),
        (None, Some(text)) => opposite(Rgb([text.r, text.g, text.b])),
        (None, None) => opposite(Rgb::hex(0xFFFFFF)),
    }
}

fn opposite(color: Rgb) -> Rgb {
    Rgb::hex(if color.is_dark() { 0xF0F0F0 } else { 0x1C1C1C })
}

fn read(path: &str) -> Result<Vec<u8>> {
    match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("no theme or file is named `{path}`. {}", choices()),
        // Reading a pipe or a device might never end.
        Ok(metadata) if !metadata.is_file() => bail!("the theme `{path}` is not a file. {}", choices()),
        _ => std::fs::read(path).map_err(|error| eyre!("cannot read the theme `{path}`: {error}")),
    }
}

fn choices() -> String {
    format!("Give the path of a .tmTheme file, or one of: {}", BUILT_IN.map(|(name, _)| name).join(", "))
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => error.to_string(),
    }
}
