//! mirdbg: a terminal pass debugger for LLVM Machine IR. `docs/architecture.md` is the map.

mod analysis;
mod app;
mod check;
mod cli;
mod diff;
mod llc;
mod mir;
mod report;
mod runner;
mod target;
mod text;
mod trace;
mod ui;
mod view;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use cli::Status;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    let status = install_hooks().and_then(|()| cli::run()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return Status::Fine;
        }
        _ = writeln!(io::stderr(), "error: {}", text::printable(&format!("{error:#}")));
        Status::CouldNotRun
    });
    runner::shut_down();
    ExitCode::from(status as u8)
}

/// glibc would keep the freed tables of a large analysis in each thread's arena, which adds a third to the peak.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn return_large_blocks() {
    // SAFETY: this only sets a parameter of the allocator, before any other thread exists.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) };
}

/// A panic in any thread ends the program, with the terminal restored and no llc left running.
fn install_hooks() -> color_eyre::Result<()> {
    let (panic_hook, eyre_hook) = color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .panic_section("This is a bug in mirdbg.")
        .into_hooks();
    eyre_hook.install()?;
    std::panic::set_hook(Box::new(move |info| {
        ui::restore_terminal();
        _ = writeln!(io::stderr(), "{}", panic_hook.panic_report(info));
        runner::shut_down();
        std::process::exit(101);
    }));
    Ok(())
}
