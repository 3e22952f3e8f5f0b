//! What the tests, the benchmark and the README's picture share.

pub mod kernel;
pub mod pty;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const MIRDBG: &str = env!("CARGO_BIN_EXE_mirdbg");

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Llc {
    pub path: String,
    pub major: u32,
}

impl Llc {
    pub fn named(name: &str) -> Option<Self> {
        let about = String::from_utf8(Command::new(name).arg("--version").output().ok()?.stdout).ok()?;
        let major = about.split_once("LLVM version ")?.1.split('.').next()?.parse().ok()?;
        let on_path = std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(|path| path.is_file());
        Some(Self { path: on_path.map_or(name.into(), |path| path.to_string_lossy().into()), major })
    }
}

/// `$LLC`, or else the newest that is installed.
pub static LLC: LazyLock<Llc> = LazyLock::new(|| {
    let usual = (19..40)
        .map(|major| format!("llc-{major}"))
        .chain(["llc", "/opt/homebrew/opt/llvm/bin/llc", "/usr/local/opt/llvm/bin/llc"].map(String::from));
    let names: Vec<String> = std::env::var("LLC").map_or_else(|_| usual.collect(), |name| vec![name]);
    let newest = names.iter().filter_map(|name| Llc::named(name)).max_by_key(|llc| llc.major);
    newest.filter(|llc| llc.major >= 19).expect("this needs llc 19 or later; `make test` installs one")
});

/// The same surroundings on every machine.
pub fn environment() -> [(&'static str, &'static str); 7] {
    [
        ("LLC", &LLC.path),
        ("XDG_CONFIG_HOME", "/nonexistent"),
        ("LC_ALL", "C.UTF-8"),
        ("TERM", "xterm-256color"),
        ("COLORTERM", "truecolor"),
        ("NO_COLOR", ""),
        ("VISUAL", ""),
    ]
}
