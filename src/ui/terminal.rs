//! Takes the terminal over, and gives it back.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use color_eyre::eyre::{Result, WrapErr};
use crossterm::style::Print;
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

pub type Terminal = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// Clicks and the wheel only. crossterm's own switch reports every movement, which would wake an idle program.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub fn take() -> Result<Terminal> {
    terminal::enable_raw_mode().wrap_err("cannot read keys, as there is no controlling terminal; use `mirdbg diff`")?;
    TAKEN.store(true, Ordering::SeqCst);
    // Whether to use colour is decided already, and `--color always` outranks NO_COLOR.
    crossterm::style::force_color_output(true);
    execute!(io::stdout(), EnterAlternateScreen, terminal::Clear(terminal::ClearType::All), Print(MOUSE_ON))?;
    Ok(ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?)
}

/// Safe to call at any time, from any thread. After a hangup there is no terminal to fail on.
pub fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(io::stdout(), Print(MOUSE_OFF), LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}
