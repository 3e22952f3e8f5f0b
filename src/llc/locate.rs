//! Finds llc and clang without starting any process.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use color_eyre::eyre::{Result, bail, eyre};
use rustix::fs::Access;

use super::Llc;
use super::libraries::shared_libraries;

pub const HOW_TO_INSTALL: &str = "Install LLVM (`sudo apt-get install llvm` or `brew install llvm`), or name your own build with --llc PATH or $LLC.";

/// The llc to use: the one named by the flag, `$LLC` or the config file, else the best one installed.
pub fn find(flag: Option<&Path>, config: Option<&Path>) -> Result<Option<PathBuf>> {
    let variable = env::var_os("LLC").filter(|value| !value.is_empty()).map(PathBuf::from);
    let folders = search_path();
    for (named, origin) in [(flag, "--llc"), (variable.as_deref(), "$LLC"), (config, "the config file")] {
        if let Some(path) = named {
            return Ok(Some(named_llc(path, origin, &folders)?));
        }
    }
    Ok(best_in(&folders).or_else(|| homebrew().into_iter().next()))
}

/// The distinct llcs of this machine, newest first.
pub fn installed() -> Vec<PathBuf> {
    let mut candidates = Vec::new();
    for folder in search_path() {
        candidates.extend(numbered_in(&folder).into_iter().map(|llc| llc.path));
        candidates.push(folder.join("llc"));
    }
    candidates.extend(homebrew());
    distinct_newest_first(candidates)
}

/// The clang whose IR this llc reads best: that of its own build, else the newest that is no newer, else the newest.
/// It is given by its bare name if that finds it.
pub fn find_clang(llc: Option<&Llc>) -> Option<PathBuf> {
    let mut candidates = Vec::new();
    let homebrew_folders = homebrew().into_iter().filter_map(|llc| Some(llc.parent()?.to_owned()));
    for folder in search_path().into_iter().chain(homebrew_folders).chain(["/opt/rocm/llvm/bin".into()]) {
        candidates.push(folder.join("clang"));
        candidates.extend(numbered_programs(&folder, "clang-").into_iter().map(|clang| clang.path));
    }
    let own_build = llc.and_then(clang_beside);
    candidates.extend(own_build.clone());
    let candidates = distinct_newest_first(candidates);

    let most_major = llc.map_or(u32::MAX, |llc| llc.major);
    let is_own_build = |clang: &&PathBuf| own_build.is_some() && fs::canonicalize(clang).ok() == own_build;
    let is_no_newer = |clang: &&PathBuf| major_version(clang).is_some_and(|major| major <= most_major);
    let best = match candidates.iter().find(is_own_build) {
        Some(own) => own,
        None => candidates.iter().find(is_no_newer).or(candidates.first())?,
    };
    let name = Path::new(best.file_name()?);
    Some(if find_program(name).as_ref() == Some(best) { name.into() } else { best.clone() })
}

/// The real path of the clang in llc's real folder.
fn clang_beside(llc: &Llc) -> Option<PathBuf> {
    let real_llc = fs::canonicalize(&llc.path).ok()?;
    fs::canonicalize(real_llc.with_file_name("clang")).ok()
}

/// A program that is named as a shell would take it.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    if is_bare_name(name) {
        return search_path().into_iter().map(|folder| folder.join(name)).find(|path| is_executable(path));
    }
    let path = absolute_from_home(name).ok()?;
    if is_executable(&path) { Some(path) } else { None }
}

fn is_bare_name(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b'/')
}

/// A path from the config file may start with `~`, which no shell has replaced.
pub fn absolute_from_home(path: &Path) -> std::io::Result<PathBuf> {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(in_home), Some(home)) => Ok(home.join(in_home)),
        _ => std::path::absolute(path),
    }
}

fn distinct_newest_first(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut real_paths = HashSet::new();
    paths.retain(|path| is_executable(path) && real_paths.insert(fs::canonicalize(path).ok()));
    paths.sort_by_cached_key(|path| Reverse(major_version(path)));
    paths
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// Relative entries are left out: they would run an `llc` that came with a stranger's test.
pub(super) fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

fn named_llc(path: &Path, origin: &str, folders: &[PathBuf]) -> Result<PathBuf> {
    let shown = path.display();
    if is_bare_name(path) {
        let found = folders.iter().map(|folder| folder.join(path)).find(|path| is_executable(path));
        return found.ok_or_else(|| eyre!("{origin} names `{shown}`, which is not on PATH. {HOW_TO_INSTALL}"));
    }
    let path = absolute_from_home(path)?;
    if !path.exists() {
        bail!("{origin} names {shown}, which does not exist; build it or correct the path");
    } else if path.is_dir() {
        bail!("{origin} names {shown}, which is a folder; name the llc in it");
    } else if !is_executable(&path) {
        bail!("{origin} names {shown}, which is not executable; let its build finish, or check its permissions");
    }
    Ok(path)
}

/// The first plain `llc`, which may be the user's own build, unless a newer `llc-NN` is beside it.
fn best_in(folders: &[PathBuf]) -> Option<PathBuf> {
    let Some(folder) = folders.iter().find(|folder| is_executable(&folder.join("llc"))) else {
        let all = folders.iter().flat_map(|folder| numbered_in(folder));
        return Some(newest(all)?.path);
    };
    let plain = folder.join("llc");
    if let Some(beside) = newest(numbered_in(folder))
        && let Some(plain_major) = major_version(&plain)
        && beside.major > plain_major
    {
        return Some(beside.path);
    }
    Some(plain)
}

/// An `llc-NN` or a `clang-NN`.
struct NumberedProgram {
    major: u32,
    path: PathBuf,
}

/// Of equals, the first. `max_by_key` would give the last.
fn newest(llcs: impl IntoIterator<Item = NumberedProgram>) -> Option<NumberedProgram> {
    llcs.into_iter().min_by_key(|llc| Reverse(llc.major))
}

fn numbered_in(folder: &Path) -> Vec<NumberedProgram> {
    numbered_programs(folder, "llc-")
}

fn numbered_programs(folder: &Path, prefix: &str) -> Vec<NumberedProgram> {
    let mut found = Vec::new();
    for (name, path) in entries(folder) {
        if let Some(suffix) = name.strip_prefix(prefix)
            && let Ok(major) = suffix.parse()
            && is_executable(&path)
        {
            found.push(NumberedProgram { major, path });
        }
    }
    found
}

/// The name and path of all that can be read in a folder.
fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect()
}

/// Homebrew keeps LLVM off PATH. Newest first.
fn homebrew() -> Vec<PathBuf> {
    let own_prefix = env::var_os("HOMEBREW_PREFIX").map(PathBuf::from);
    let usual_prefixes = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"].map(PathBuf::from);
    let mut found = Vec::new();
    for prefix in own_prefix.into_iter().chain(usual_prefixes) {
        for (name, keg) in entries(&prefix.join("opt")) {
            if name == "llvm" || name.starts_with("llvm@") {
                found.push(keg.join("bin/llc"));
            }
        }
    }
    distinct_newest_first(found)
}

/// The version that shows in the program's real path, or in the name of its library.
fn major_version(llc: &Path) -> Option<u32> {
    let real = fs::canonicalize(llc).ok()?;
    if let Some(major) = version_in_path(&real).or_else(|| version_in_path(llc)) {
        return Some(major);
    }
    shared_libraries(llc).iter().find_map(|library| version_in_path(library))
}

fn version_in_path(path: &Path) -> Option<u32> {
    /// What stands before the version, the surest first.
    const MARKERS: [&str; 8] = ["/llc-", "/clang-", "/libLLVM-", "/libLLVM.so.", "/llvm-", "/llvm@", "/llvm/", "/llvm"];
    let path = path.to_string_lossy();
    MARKERS.iter().find_map(|marker| {
        let (_, after_marker) = path.rsplit_once(marker)?;
        leading_number(after_marker)
    })
}

/// The 22 of `22.1.8`.
pub(super) fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::Llc;
    use crate::llc::testing::executable;

    #[test]
    fn prefers_the_first_llc_unless_a_newer_one_is_beside_it() {
        let root = tempfile::tempdir().unwrap();
        let in_root = |path: &str| root.path().join(path);
        for path in ["llvm-14/bin/llc", "usr/llc-9", "usr/llc-19", "other/llc-22", "build/llc"] {
            executable(&in_root(path), "");
        }
        let best = |folders: [&str; 2]| best_in(&folders.map(in_root));
        assert_eq!(best(["none", "llvm-14"]), None);
        assert_eq!(best(["usr", "other"]), Some(in_root("other/llc-22")));
        assert_eq!(best(["usr", "build"]), Some(in_root("build/llc")));
        std::os::unix::fs::symlink(in_root("llvm-14/bin/llc"), in_root("usr/llc")).unwrap();
        assert_eq!(best(["other", "usr"]), Some(in_root("usr/llc-19")));
        fs::remove_file(in_root("usr/llc-19")).unwrap();
        assert_eq!(best(["other", "usr"]), Some(in_root("usr/llc")));
        assert_eq!(named_llc(Path::new("llc-22"), "--llc", &[in_root("other")]).unwrap(), in_root("other/llc-22"));
    }

    #[test]
    fn says_what_is_wrong_with_a_named_llc() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (path, cause) in [
            (Path::new("no-such-llc"), "not on PATH"),
            (Path::new("/no/such/llc"), "does not exist"),
            (Path::new("/"), "a folder"),
            (file.path(), "not executable"),
        ] {
            assert!(find(Some(path), None).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn lists_each_llc_once_and_the_newest_first() {
        let root = tempfile::tempdir().unwrap();
        let in_root = |path: &str| root.path().join(path);
        for path in ["llc-9", "llc-22", "llvm-14/bin/llc"] {
            executable(&in_root(path), "");
        }
        std::os::unix::fs::symlink(in_root("llc-22"), in_root("llc")).unwrap();
        let candidates = ["llc-9", "missing/llc", "llvm-14/bin/llc", "llc-22", "llc"].map(in_root);
        assert_eq!(distinct_newest_first(candidates.into()), ["llc-22", "llvm-14/bin/llc", "llc-9"].map(in_root));
    }

    #[test]
    fn the_version_in_a_path_is_the_one_that_llc_prints() {
        let mut compared = 0;
        for path in installed() {
            let Some(major) = major_version(&path) else { continue };
            assert_eq!(major, Llc::probe(&path).unwrap().major, "{}", path.display());
            compared += 1;
        }
        assert!(compared > 0, "no packaged llc is installed; `make test` installs one");
    }
}
