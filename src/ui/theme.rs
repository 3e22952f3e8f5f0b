//! A `.tmTheme` file as styles for this terminal.
//!
//! A theme colours code through the usual scopes, and the rest of the screen through `mirdbg.<role>`. A theme made
//! for an editor has none of those, so each role can also be derived from the theme's basic colours.

use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use color_eyre::eyre::{Result, bail, eyre};
use ratatui::style::{Color, Modifier, Style};
use syntect::highlighting::{self as tm, FontStyle, StyleModifier, ThemeSet};
use syntect::parsing::Scope;

pub use super::color::ColorDepth;
use super::color::Rgb;
use super::role::Layer;
pub use super::role::Role;

pub const BUILT_IN: [&str; 4] = ["dark", "light", "high-contrast", "colorblind"];

/// In the order of `BUILT_IN`.
const SOURCES: [&str; 4] = [
    include_str!("../../themes/dark.tmTheme"),
    include_str!("../../themes/light.tmTheme"),
    include_str!("../../themes/high-contrast.tmTheme"),
    include_str!("../../themes/colorblind.tmTheme"),
];

#[derive(Clone, Debug)]
pub struct Theme {
    id: u64,
    path: Option<PathBuf>,
    file: tm::Theme,
    depth: ColorDepth,
    foreground: Rgb,
    background: Rgb,
    /// By `Role as usize`.
    styles: Vec<Style>,
}

impl Theme {
    /// Loads a built-in theme by name, or else a `.tmTheme` file by path.
    pub fn load(name_or_path: &str, depth: ColorDepth) -> Result<Theme> {
        let built_in = BUILT_IN.iter().position(|&name| name == name_or_path);
        let source = match built_in {
            Some(index) => SOURCES[index].into(),
            None => read(name_or_path)?,
        };
        let file = ThemeSet::load_from_reader(&mut Cursor::new(source)).map_err(|error| {
            eyre!("`{name_or_path}` is not a valid .tmTheme file: {}. {}", root_cause(&error), choices())
        })?;
        Ok(Theme::new(file, built_in.is_none().then(|| name_or_path.into()), depth))
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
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
        let opposite = |color: Rgb| Rgb::hex(if color.is_dark() { 0xF0F0F0 } else { 0x1C1C1C });
        let given = |color: Option<tm::Color>| color.map(|color| Rgb([color.r, color.g, color.b]));
        let background = given(file.settings.background)
            .unwrap_or_else(|| opposite(given(file.settings.foreground).unwrap_or(Rgb::hex(0xFFFFFF))));
        let id = LOADS.fetch_add(1, Ordering::Relaxed);
        let mut theme = Theme { id, path, file, depth, foreground: opposite(background), background, styles: vec![] };
        theme.foreground = theme.solid(theme.file.settings.foreground).unwrap_or(theme.foreground);
        let mut taken = vec![background.nearest()];
        theme.styles = Role::ALL.iter().map(|&role| theme.resolve(role, &mut taken)).collect();
        theme
    }

    /// `taken` holds the palette entries that the background and earlier overlays use.
    fn resolve(&self, role: Role, taken: &mut Vec<u8>) -> Style {
        let rule = self.rule(role);
        let (foreground, background) = self.derive(role);
        let foreground = self.solid(rule.foreground).unwrap_or(foreground);
        let background = self.solid(rule.background).unwrap_or(background);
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
        let rules = self.file.scopes.iter();
        rules
            .filter(|item| item.scope.selectors.iter().any(|selector| selector.extract_single_scope() == Some(scope)))
            .fold(StyleModifier::default(), |style, item| style.apply(item.style))
    }

    /// The foreground and background of a role that the theme leaves out.
    fn derive(&self, role: Role) -> (Rgb, Rgb) {
        use Role::*;
        let (fg, bg) = (self.foreground, self.background);
        let [red, yellow, green, cyan, blue, purple] = if bg.is_dark() {
            [0xF08A8F, 0xE2C680, 0x9BCB8C, 0x78C8CC, 0x86B2F0, 0xC3A2EE].map(Rgb::hex)
        } else {
            [0xB42B36, 0x7D6000, 0x2A7030, 0x0A6C78, 0x245BB8, 0x7444B4].map(Rgb::hex)
        };
        let grey = |amount| bg.mix(fg, amount);
        let foreground = match role {
            Dim | BarDim | ExecEntry => grey(0.72),
            Faded | LaneDead => grey(0.52),
            Border => grey(0.3),
            Removed | Error | ExecNone | LaneUndefined => red,
            Changed | Warning | ExecPartial | LaneRead | Pin2 => yellow,
            Added | Good | LaneWritten | Pin4 => green,
            Note | ExecWhole | Pressure | Pin1 => cyan,
            BorderFocus | Key | Rail | LaneLive => blue,
            Moved | ExecUnknown | Pin3 => purple,
            _ => fg,
        };
        // An editor may pair its selection colour with another text colour; here the code keeps its own.
        let usable = |color| self.solid(color).filter(|&color| color != bg && fg.contrast(color) >= 3.0);
        let background = match role {
            Bar | BarDim => grey(0.1),
            Popup => grey(0.05),
            Cursor => usable(self.file.settings.line_highlight).unwrap_or(grey(0.12)),
            CursorOperand => grey(0.26),
            Selection => usable(self.file.settings.selection).unwrap_or(bg.mix(blue, 0.25)),
            AddedLine => bg.mix(Rgb::hex(0x20C040), 0.16),
            RemovedLine => bg.mix(Rgb::hex(0xF03040), 0.16),
            ChangedOperand => bg.mix(Rgb::hex(0x10B070), 0.32),
            RemovedOperand => bg.mix(Rgb::hex(0xF03040), 0.32),
            FlagOperand => bg.mix(Rgb::hex(0x9060F0), 0.25),
            Match => bg.mix(Rgb::hex(0xE0B000), 0.32),
            _ => bg,
        };
        (foreground, background)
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
            ColorDepth::Ansi16 => {
                let named = color.named(self.background.is_dark()).filter(|_| color != self.foreground);
                Style::new().fg(named.unwrap_or(Color::Reset))
            }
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

fn read(path: &str) -> Result<Vec<u8>> {
    match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("no theme or file is named `{path}`. {}", choices()),
        // Reading a pipe or a device might never end.
        Ok(metadata) if !metadata.is_file() => bail!("the theme `{path}` is not a file. {}", choices()),
        _ => std::fs::read(path).map_err(|error| eyre!("cannot read the theme `{path}`: {error}")),
    }
}

fn choices() -> String {
    format!("Give the path of a .tmTheme file, or one of: {}", BUILT_IN.join(", "))
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rgb(color: Option<Color>) -> Rgb {
        match color {
            Some(Color::Rgb(r, g, b)) => Rgb([r, g, b]),
            Some(Color::Indexed(index)) => Rgb::indexed(index),
            other => panic!("{other:?} has no fixed value"),
        }
    }

    fn roles(layer: Layer) -> impl Iterator<Item = Role> {
        Role::ALL.iter().copied().filter(move |role| role.layer() == layer)
    }

    fn code_colors(theme: &Theme) -> Vec<Rgb> {
        let scopes = theme.file.scopes.iter().filter_map(|item| item.scope.selectors[0].extract_single_scope());
        let code = scopes.filter(|scope| !scope.build_string().starts_with("mirdbg."));
        code.map(|scope| rgb(theme.code_style(&[scope]).fg)).collect()
    }

    fn load_text(text: &str) -> Result<Theme> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        Theme::load(&file.path().to_string_lossy(), ColorDepth::True)
    }

    fn editor_theme(settings: &[(&str, &str)]) -> Theme {
        let pairs: String = settings.iter().map(|(k, v)| format!("<key>{k}</key><string>{v}</string>")).collect();
        let settings = format!("<dict><key>settings</key><dict>{pairs}</dict></dict>");
        load_text(&format!("<plist><dict><key>settings</key><array>{settings}</array></dict></plist>")).unwrap()
    }

    /// Text reaches `least` on its own background, and `tinted` under any overlay.
    fn assert_readable(name: &str, theme: &Theme, least: f32, tinted: f32) {
        let check = |what: String, a: Rgb, b: Rgb, least: f32| {
            assert!(a.contrast(b) >= least, "{name} {:?}: {what} has contrast {}", theme.depth, a.contrast(b));
        };
        let (text, background) = (rgb(theme.style(Role::Text).fg), rgb(theme.style(Role::Text).bg));
        for role in roles(Layer::Surface) {
            check(format!("{role:?}"), rgb(theme.style(role).fg), rgb(theme.style(role).bg), least);
        }
        for role in roles(Layer::Ink) {
            let least = match role {
                Role::Border => 1.5,
                Role::Faded | Role::LaneDead => least * 2.0 / 3.0,
                _ => least,
            };
            check(format!("{role:?}"), rgb(theme.style(role).fg), background, least);
        }
        for color in code_colors(theme) {
            check(format!("{color:?}"), color, background, least);
        }
        for role in roles(Layer::Overlay) {
            let tint = rgb(theme.style(role).bg);
            check(format!("text on {role:?}"), text, tint, least);
            for color in code_colors(theme) {
                check(format!("{color:?} on {role:?}"), color, tint, tinted);
            }
        }
    }

    #[test]
    fn built_ins_are_readable() {
        for name in BUILT_IN {
            let (least, tinted) = if name == "high-contrast" { (7.0, 4.0) } else { (4.5, 3.0) };
            assert_readable(name, &Theme::load(name, ColorDepth::True).unwrap(), least, tinted);
            assert_readable(name, &Theme::load(name, ColorDepth::Ansi256).unwrap(), 4.0, 2.0);
        }
    }

    #[test]
    fn built_ins_name_every_role() {
        for name in BUILT_IN {
            let theme = Theme::load(name, ColorDepth::True).unwrap();
            assert_eq!(theme.path(), None);
            for &role in Role::ALL.iter().filter(|&&role| role != Role::Text) {
                assert_ne!(theme.rule(role), StyleModifier::default(), "{name} lacks {}", role.scope());
            }
        }
    }

    #[test]
    fn tints_stay_apart_in_256_colors() {
        for name in BUILT_IN {
            let theme = Theme::load(name, ColorDepth::Ansi256).unwrap();
            let mut seen = vec![theme.style(Role::Text).bg];
            for role in roles(Layer::Overlay) {
                assert!(!seen.contains(&theme.style(role).bg), "{name}: {role:?}");
                assert_eq!(theme.style(role).fg, None);
                seen.push(theme.style(role).bg);
            }
        }
    }

    #[test]
    fn simple_terminals_get_modifiers_in_place_of_tints() {
        for name in BUILT_IN {
            let [ansi, plain] = [ColorDepth::Ansi16, ColorDepth::None].map(|depth| Theme::load(name, depth).unwrap());
            for &role in Role::ALL {
                assert!(matches!(ansi.style(role).bg, None | Some(Color::Reset)));
                assert!(!matches!(ansi.style(role).fg, Some(Color::Rgb(..) | Color::Indexed(_))));
                assert_eq!((plain.style(role).fg, plain.style(role).bg), (None, None));
            }
            for role in roles(Layer::Overlay) {
                assert!(!ansi.style(role).add_modifier.is_empty() && !plain.style(role).add_modifier.is_empty());
            }
            assert_eq!(ansi.style(Role::Text).fg, Some(Color::Reset));
            assert_ne!(ansi.style(Role::Added).fg, ansi.style(Role::Removed).fg);
        }
    }

    #[test]
    fn an_editor_theme_gets_derived_roles() {
        let dark = editor_theme(&[("background", "#202020"), ("foreground", "#E0E0E0"), ("selection", "#4080FF40")]);
        assert!(dark.path().is_some());
        assert_eq!(dark.style(Role::Selection).bg, Some(Color::Rgb(40, 56, 88)));
        assert_readable("dark", &dark, 4.5, 3.0);
        assert_readable("light", &editor_theme(&[("foreground", "#101010"), ("selection", "#000000")]), 4.5, 3.0);
        assert_readable("bare", &editor_theme(&[]), 4.5, 3.0);
    }

    #[test]
    fn errors_name_the_cause_and_the_choices() {
        for (result, cause) in [
            (Theme::load("drak", ColorDepth::True), "no theme or file is named `drak`"),
            (Theme::load(".", ColorDepth::True), "is not a file"),
            (load_text(""), "is not a valid .tmTheme file"),
            (load_text(&SOURCES[0][..900]), "is not a valid .tmTheme file"),
        ] {
            let message = result.unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("dark, light, high-contrast, colorblind"), "{message}");
        }
    }
}
