//! What the tests, the measuring tools and the README's picture share.

pub mod kernel;
pub mod lli;
pub mod program;
pub mod pty;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

pub const MIRDBG: &str = env!("CARGO_BIN_EXE_mirdbg");

/// Set by a tool that was told to measure another build. The suite always tests its own.
pub static OTHER_BUILD: OnceLock<String> = OnceLock::new();

pub fn measured_build() -> &'static str {
    OTHER_BUILD.get().map_or(MIRDBG, String::as_str)
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The oldest llc that the tests run on. They need its `print<live-intervals>`.
const OLDEST_MAIN_VERSION: u32 = 19;
/// The oldest llc that mirdbg reads.
const OLDEST_VERSION: u32 = 14;
/// Far beyond any release.
const NEWEST_VERSION: u32 = 39;

#[derive(Clone)]
pub struct Llc {
    pub path: String,
    pub major: u32,
}

impl Llc {
    /// `None` unless it is an llc with the AMDGPU target.
    pub fn named(name: &str) -> Option<Self> {
        let output = Command::new(name).arg("--version").output().ok()?;
        let about = String::from_utf8(output.stdout).ok()?;
        if !about.contains("amdgcn") {
            return None;
        }
        let (_, version) = about.split_once("LLVM version ")?;
        let major = version.split('.').next()?.parse().ok()?;
        let path = on_path(name).unwrap_or_else(|| name.into());
        Some(Self { path: path.to_string_lossy().into(), major })
    }

    /// Those on PATH and Homebrew's.
    pub fn installed() -> Vec<Self> {
        let versions = OLDEST_VERSION..=NEWEST_VERSION;
        let mut names: Vec<String> = versions.clone().map(|major| format!("llc-{major}")).collect();
        names.push("llc".into());
        for homebrew in ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"] {
            names.extend(versions.clone().map(|major| format!("{homebrew}/opt/llvm@{major}/bin/llc")));
            names.push(format!("{homebrew}/opt/llvm/bin/llc"));
        }
        names.iter().filter_map(|name| Self::named(name)).filter(|llc| llc.major >= OLDEST_VERSION).collect()
    }

    pub fn has_file_check(&self) -> bool {
        let Ok(llc) = std::fs::canonicalize(&self.path) else { return false };
        let is_beside =
            ["FileCheck", "../libexec/llvm/FileCheck"].iter().any(|name| llc.with_file_name(name).is_file());
        is_beside || on_path(&format!("FileCheck-{}", self.major)).is_some()
    }
}

fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// `$LLC`, or else the newest that is installed.
pub static LLC: LazyLock<Llc> = LazyLock::new(|| {
    let chosen = match std::env::var("LLC") {
        Ok(name) => Llc::named(&name),
        Err(_) => Llc::installed().into_iter().max_by_key(|llc| llc.major),
    };
    match chosen {
        Some(llc) if llc.major >= OLDEST_MAIN_VERSION => llc,
        _ => panic!("this needs llc {OLDEST_MAIN_VERSION} or later with the AMDGPU target; `make test` installs one"),
    }
});

/// The clang of the same version as [`LLC`].
pub static CLANG: LazyLock<String> = LazyLock::new(|| {
    let beside = std::fs::canonicalize(&LLC.path).unwrap().with_file_name("clang");
    match on_path(&format!("clang-{}", LLC.major)).or(Some(beside)) {
        Some(path) if path.is_file() => path.to_string_lossy().into(),
        _ => panic!("this needs clang {}; `make test` installs it", LLC.major),
    }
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
