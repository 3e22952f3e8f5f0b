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
mod simulate;
mod target;
mod text;
mod trace;
mod ui;
mod view;
mod watch;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, process};

use cli::Status;
use color_eyre::eyre::{Report, Result, bail, eyre};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::layer::SubscriberExt;

// The unit tests have an allocator of their own, which counts bytes.
#[cfg(all(target_os = "linux", not(test)))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let status = run().unwrap_or_else(report_error);
    llc::shut_down();
    ExitCode::from(status as u8)
}

fn run() -> Result<Status> {
    install_hooks()?;
    start_tracing()?;
    cli::run()
}

fn report_error(error: Report) -> Status {
    let _ = writeln!(io::stderr(), "error: {}", text::printable(&format!("{error:#}")));
    Status::CouldNotRun
}

/// A panic in any thread ends the program, with the terminal restored and no llc left running.
fn install_hooks() -> Result<()> {
    // An error is about the user's input, and resolving a backtrace for each would cost 50 MB. Panics keep theirs.
    // SAFETY: no other thread exists yet.
    unsafe { env::set_var("RUST_LIB_BACKTRACE", "0") };
    let (panic_hook, eyre_hook) = color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .panic_section("This is a bug in mirdbg.")
        .into_hooks();
    eyre_hook.install()?;
    std::panic::set_hook(Box::new(move |info| {
        ui::restore_terminal();
        let _ = writeln!(io::stderr(), "{}", panic_hook.panic_report(info));
        llc::shut_down();
        process::exit(101);
    }));
    Ok(())
}

/// Writes a trace to the file that `$MIRDBG_LOG` names. Without that, no event is even formatted.
fn start_tracing() -> Result<()> {
    let path = PathBuf::from(env::var_os("MIRDBG_LOG").unwrap_or_default());
    if path.as_os_str().is_empty() {
        return Ok(());
    }
    let filter = trace_filter(&env::var_os("MIRDBG_LOG_FILTER").unwrap_or_default().to_string_lossy())?;

    let cannot_write = |error| eyre!("MIRDBG_LOG: cannot write {}: {error}", path.display());
    let mut file = File::create(&path).map_err(cannot_write)?;
    // A full disk shows here. Later failures stay silent, since a message would land in the middle of the screen.
    let command: Vec<_> = env::args_os().collect();
    writeln!(file, "mirdbg {}, run as {command:?}", env!("CARGO_PKG_VERSION")).map_err(cannot_write)?;

    let to_file = fmt::layer().with_writer(file).with_timer(fmt::time::uptime()).log_internal_errors(false);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(filter).with(to_file))?;
    Ok(())
}

fn trace_filter(text: &str) -> Result<Targets> {
    const ADVICE: &str = "write a level, or a list such as mirdbg::load=debug,mirdbg::analysis::exec=trace";
    if text.is_empty() {
        return Ok(Targets::new().with_default(Level::DEBUG));
    }
    let filter: Targets = text.parse().map_err(|error| eyre!("MIRDBG_LOG_FILTER: in `{text}`, {error}; {ADVICE}"))?;
    // Any other word parses as a module, and would give an empty trace.
    for (module, _) in &filter {
        if module != "mirdbg" && !module.starts_with("mirdbg::") {
            bail!("MIRDBG_LOG_FILTER: `{module}` is neither a level nor a module of mirdbg; {ADVICE}");
        }
    }
    Ok(filter)
}
