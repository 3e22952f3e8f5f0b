//! Whole screens, from a recorded log so that they do not depend on the version of llc.

use crate::support::MIRDBG;
use crate::support::pty::Pty;

const LOG: &str = "tests/data/spill.log";

#[test]
fn at_80x24() {
    let mut pty = Pty::open((80, 24), &[LOG]);
    insta::assert_snapshot!("80x24", pty.sees("✗ %stack.0").settle().text());
    insta::assert_snapshot!("80x24-history", pty.press("H").sees("expanded").settle().text());
}

#[test]
fn at_200x50() {
    let mut pty = Pty::open((200, 50), &[LOG]);
    insta::assert_snapshot!("200x50", pty.sees("✗ %stack.0").settle().text());
    insta::assert_snapshot!("200x50-help", pty.press("?").sees("On this screen").settle().text());
}

#[test]
fn without_colour_or_unicode_every_mark_remains() {
    let mut pty = Pty::spawn((80, 24), MIRDBG, &[LOG], &[("LC_ALL", "C"), ("NO_COLOR", "1")]);
    pty.sees("X %stack.0").sees("* watching").sees("X+ SI_SPILL_V32_SAVE").sees("q quit");
    let raw = String::from_utf8_lossy(&pty.raw);
    assert!(raw.is_ascii() && !raw.contains("38;") && !raw.contains("48;"));
}

#[test]
fn every_theme_paints_the_whole_screen() {
    let mut looks = Vec::new();
    for theme in ["dark", "light", "high-contrast", "colorblind"] {
        let mut pty = Pty::open((80, 24), &[LOG, "--theme", theme]);
        let screen = pty.settle().parser.screen();
        let mut look = Vec::new();
        for row in 0..24 {
            for column in 0..80 {
                let cell = screen.cell(row, column).unwrap();
                assert_ne!(cell.bgcolor(), vt100::Color::Default, "{theme} at {row}, {column}");
                look.push((cell.fgcolor(), cell.bgcolor()));
            }
        }
        assert!(!looks.contains(&look), "{theme} looks like an earlier theme");
        looks.push(look);
    }
}
