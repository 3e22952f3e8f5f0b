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
    for (name, _) in BUILT_IN {
        let (least, tinted) = if name == "high-contrast" { (7.0, 4.0) } else { (4.5, 3.0) };
        assert_readable(name, &Theme::load(name, ColorDepth::True).unwrap(), least, tinted);
        assert_readable(name, &Theme::load(name, ColorDepth::Ansi256).unwrap(), 4.0, 2.0);
    }
}

#[test]
fn built_ins_name_every_role() {
    for (name, _) in BUILT_IN {
        let theme = Theme::load(name, ColorDepth::True).unwrap();
        assert_eq!(theme.path(), None);
        for &role in Role::ALL.iter().filter(|&&role| role != Role::Text) {
            assert_ne!(theme.rule(role), StyleModifier::default(), "{name} lacks {}", role.scope());
        }
    }
}

#[test]
fn tints_stay_apart_in_256_colors() {
    for (name, _) in BUILT_IN {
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
    for (name, _) in BUILT_IN {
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
        (load_text(&BUILT_IN[0].1[..900]), "is not a valid .tmTheme file"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("dark, light, high-contrast, colorblind"), "{message}");
    }
}
