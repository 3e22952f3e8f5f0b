//! mirdbg: a terminal pass debugger for LLVM Machine IR. `docs/architecture.md` is the map.

mod analysis;
mod app;
mod check;
mod cli;
mod diff;
mod lit;
mod llc;
mod load;
mod mir;
mod model;
mod plan;
mod report;
mod review;
mod target;
mod text;
mod trace;
mod ui;
mod view;
mod watch;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use cli::Status;

fn main() -> ExitCode {
    let status = install_hooks().and_then(|()| cli::run()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return Status::Fine;
        }
        _ = writeln!(io::stderr(), "error: {}", text::printable(&format!("{error:#}")));
        Status::CouldNotRun
    });
    load::shut_down();
    ExitCode::from(status as u8)
}

/// A panic in any thread ends the program, with the terminal restored and no llc left running.
fn install_hooks() -> color_eyre::Result<()> {
    // An error is about the user's input, and resolving a backtrace for each would cost 50 MB. Panics keep theirs.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("RUST_LIB_BACKTRACE", "0") };
    let (panic_hook, eyre_hook) = color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .panic_section("This is a bug in mirdbg.")
        .into_hooks();
    eyre_hook.install()?;
    std::panic::set_hook(Box::new(move |info| {
        ui::restore_terminal();
        _ = writeln!(io::stderr(), "{}", panic_hook.panic_report(info));
        load::shut_down();
        std::process::exit(101);
    }));
    Ok(())
}
