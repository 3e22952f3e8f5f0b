//! Starts the terminal UI.

use color_eyre::eyre::Result;

use super::{Settings, Status, check};
use crate::app::Start;
use crate::plan::Request;
use crate::ui;

/// `other` is a second run to compare with.
pub fn run(settings: &Settings, request: Request, other: Option<Request>) -> Result<Status> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    let options = &settings.options;
    let setup = ui::Setup {
        theme: settings.theme(),
        color: settings.color(),
        keymap: settings.config.keymap(),
        also_watch: options.watch.clone(),
    };
    let reviewer = settings.reviewer();
    // One core is left for the function in view.
    let request = Request { second_opinion: check::reports_verifier(&reviewer), cores: request.cores - 1, ..request };
    let start = Start { request, other, pass: options.pass.clone(), watch: !options.no_watch, given: settings.given() };
    ui::run(start, reviewer, setup)?;
    Ok(Status::Fine)
}

/// glibc would keep the freed tables of a large analysis in each thread's arena, and the UI has many
/// threads. A subcommand is faster without this.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn return_large_blocks() {
    // SAFETY: this only sets a parameter of the allocator, which takes its own lock for that.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) };
}
