//! Finds llc without starting any process.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use color_eyre::eyre::{Result, bail, eyre};
use rustix::fs::Access;

use super::libraries::shared_libraries;

pub const HOW_TO_INSTALL: &str = "Install LLVM (`sudo apt-get install llvm` or `brew install llvm`), or name your own build with --llc PATH or $LLC.";

/// The llc to use: the one named by the flag, `$LLC` or the config file, else the best one installed.
pub fn find(flag: Option<&Path>, config: Option<&Path>) -> Result<Option<PathBuf>> {
    let variable = env::var_os("LLC").filter(|value| !value.is_empty()).map(PathBuf::from);
    let named = [(flag, "--llc"), (variable.as_deref(), "$LLC"), (config, "the config file")];
    match named.into_iter().find_map(|(path, origin)| Some((path?, origin))) {
        Some((path, origin)) => named_llc(path, origin, &search_path()).map(Some),
        None => Ok(best_in(&search_path()).or_else(|| homebrew().into_iter().next())),
    }
}

/// The distinct llcs of this machine, newest first.
pub fn installed() -> Vec<PathBuf> {
    let folders = search_path();
    let in_folder = |folder: &PathBuf| numbered(folder).into_iter().map(|llc| llc.1).chain([folder.join("llc")]);
    let mut seen = HashSet::new();
    let mut all: Vec<PathBuf> = folders.iter().flat_map(in_folder).chain(homebrew()).collect();
    all.retain(|path| is_executable(path) && seen.insert(fs::canonicalize(path).ok()));
    all.sort_by_cached_key(|path| Reverse(major_version(path)));
    all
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
    if !path.as_os_str().as_encoded_bytes().contains(&b'/') {
        let found = folders.iter().map(|folder| folder.join(path)).find(|path| is_executable(path));
        return found.ok_or_else(|| eyre!("{origin} names `{shown}`, which is not on PATH. {HOW_TO_INSTALL}"));
    }
    let path = match path.strip_prefix("~").ok().zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => std::path::absolute(path)?,
    };
    if !path.exists() {
        bail!("{origin} names {shown}, which does not exist; build it or correct the path");
    } else if path.is_dir() {
        bail!("{origin} names {shown}, which is a folder; name the llc in it");
    } else if !is_executable(&path) {
        bail!("{origin} names {shown}, which is not executable; let its build finish, or check its permissions");
    }
    Ok(path)
}

fn best_in(folders: &[PathBuf]) -> Option<PathBuf> {
    let newest =
        |folders: &[PathBuf]| folders.iter().flat_map(|folder| numbered(folder)).min_by_key(|llc| Reverse(llc.0));
    let Some(index) = folders.iter().position(|folder| is_executable(&folder.join("llc"))) else {
        return newest(folders).map(|llc| llc.1);
    };
    let plain = folders[index].join("llc");
    let newer = newest(&folders[index..=index]).filter(|llc| major_version(&plain).is_some_and(|own| llc.0 > own));
    Some(newer.map_or(plain, |llc| llc.1))
}

/// Each `llc-NN` in `folder`.
fn numbered(folder: &Path) -> Vec<(u32, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.file_name().to_str()?.strip_prefix("llc-")?.parse().ok()?, entry.path())))
        .filter(|(_, path)| is_executable(path))
        .collect()
}

/// Homebrew keeps LLVM off PATH. Newest first.
fn homebrew() -> Vec<PathBuf> {
    let usual = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"].map(PathBuf::from);
    let prefixes = env::var_os("HOMEBREW_PREFIX").map(PathBuf::from).into_iter().chain(usual);
    let mut found: Vec<PathBuf> = prefixes
        .flat_map(|prefix| fs::read_dir(prefix.join("opt")).into_iter().flatten().flatten())
        .filter(|keg| keg.file_name().to_string_lossy().split('@').next() == Some("llvm"))
        .map(|keg| keg.path().join("bin/llc"))
        .filter(|path| is_executable(path))
        .collect();
    found.sort_by_cached_key(|path| Reverse(major_version(path)));
    found
}

/// The version that shows in the program's real path, or in the name of its library.
fn major_version(llc: &Path) -> Option<u32> {
    let in_path = |path: &Path| {
        let path = path.to_string_lossy();
        ["/llc-", "/libLLVM-", "/libLLVM.so.", "/llvm-", "/llvm@", "/llvm/", "/llvm"]
            .iter()
            .find_map(|marker| path.rsplit_once(marker)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
    };
    let in_library = || shared_libraries(llc).iter().find_map(|library| in_path(library));
    in_path(&fs::canonicalize(llc).ok()?).or_else(|| in_path(llc)).or_else(in_library)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::Llc;
    use crate::llc::testing::executable;

    #[test]
    fn prefers_the_first_llc_unless_a_newer_one_is_beside_it() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for path in ["llvm-14/bin/llc", "usr/llc-9", "usr/llc-19", "other/llc-22", "build/llc"] {
            executable(&at(path), "");
        }
        let best = |folders: [&str; 2]| best_in(&folders.map(at));
        assert_eq!(best(["none", "llvm-14"]), None);
        assert_eq!(best(["usr", "other"]), Some(at("other/llc-22")));
        assert_eq!(best(["usr", "build"]), Some(at("build/llc")));
        std::os::unix::fs::symlink(at("llvm-14/bin/llc"), at("usr/llc")).unwrap();
        assert_eq!(best(["other", "usr"]), Some(at("usr/llc-19")));
        fs::remove_file(at("usr/llc-19")).unwrap();
        assert_eq!(best(["other", "usr"]), Some(at("usr/llc")));
        assert_eq!(named_llc(Path::new("llc-22"), "--llc", &[at("other")]).unwrap(), at("other/llc-22"));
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
    fn lists_the_newest_first() {
        let known = installed().into_iter().filter(|path| major_version(path).is_some());
        let majors: Vec<u32> = known.map(|path| Llc::probe(&path).unwrap().major).collect();
        assert!(majors.is_sorted_by(|a, b| a >= b), "{majors:?}");
    }
}
