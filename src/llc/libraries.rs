//! Finds the LLVM libraries that a program loads, where the dynamic loader would look for them.
//!
//! In a shared build, changing a pass relinks a library and leaves llc itself untouched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::links::Links;

/// A program or library whose own libraries are still to be found.
struct Loader {
    file: PathBuf,
    /// The search folders of the files that led to it.
    inherited_folders: Vec<PathBuf>,
}

/// The LLVM shared libraries that `llc` loads, directly or not. None for a script or a half-written file.
pub fn shared_libraries(llc: &Path) -> Vec<PathBuf> {
    let Ok(program) = fs::canonicalize(llc) else { return Vec::new() };
    let first_folders = folders_from_environment();
    let last_folders = system_folders();

    let mut libraries = Vec::new();
    let mut real_paths = HashSet::new();
    let mut pending = vec![Loader { file: program.clone(), inherited_folders: Vec::new() }];
    while let Some(Loader { file, inherited_folders }) = pending.pop() {
        let Some(links) = Links::read(&file) else { continue };
        let mut folders: Vec<PathBuf> = links.folders.iter().map(|folder| expand(folder, &file, &program)).collect();
        folders.extend(inherited_folders);
        for name in links.needed.iter().filter(|name| is_part_of_llvm(name)) {
            let name = expand(name.strip_prefix("@rpath/").unwrap_or(name), &file, &program);
            let all_folders = first_folders.iter().chain(&folders).chain(&last_folders);
            let Some(library) = all_folders.map(|folder| folder.join(&name)).find(|path| path.is_file()) else {
                continue;
            };
            let Ok(real_path) = fs::canonicalize(&library) else { continue };
            if real_paths.insert(real_path.clone()) {
                libraries.push(library);
                pending.push(Loader { file: real_path, inherited_folders: folders.clone() });
            }
        }
    }
    libraries
}

fn is_part_of_llvm(library: &str) -> bool {
    library.rsplit('/').next().is_some_and(|file_name| file_name.contains("LLVM"))
}

fn folders_from_environment() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for variable in ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"] {
        if let Some(list) = env::var_os(variable) {
            folders.extend(env::split_paths(&list));
        }
    }
    folders
}

fn system_folders() -> [PathBuf; 6] {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    ["/usr/local/lib", &multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib"].map(PathBuf::from)
}

/// Fills in the folder that a path such as `$ORIGIN/../lib` starts from. `loader` is the file that holds the path.
fn expand(path: &str, loader: &Path, program: &Path) -> PathBuf {
    let tokens = [("$ORIGIN", loader), ("${ORIGIN}", loader), ("@loader_path", loader), ("@executable_path", program)];
    for (token, file) in tokens {
        if let Some(rest) = path.strip_prefix(token)
            && let Some(folder) = file.parent()
        {
            return folder.join(rest.trim_start_matches('/'));
        }
    }
    path.into()
}

#[cfg(test)]
mod tests {
    use object::macho::{self, LoadCommandType};

    use super::*;
    use crate::llc::testing::{executable, real_llc};

    /// A 64-bit Mach-O file of load commands, each of which holds a path.
    fn mach_o(commands: &[(LoadCommandType, &str)]) -> Vec<u8> {
        const PATH_OFFSET: u32 = 24;
        let mut table = Vec::new();
        for &(kind, path) in commands {
            let size = (PATH_OFFSET + path.len() as u32 + 1).next_multiple_of(8);
            let mut command = [kind.0, size, PATH_OFFSET, 0, 0, 0].map(u32::to_le_bytes).concat();
            command.extend(path.bytes());
            command.resize(size as usize, 0);
            table.extend(command);
        }
        let header = [macho::MH_MAGIC_64, 0, 0, 0, commands.len() as u32, table.len() as u32, 0, 0];
        [header.map(u32::to_le_bytes).concat(), table].concat()
    }

    /// A universal binary with one slice.
    fn universal(slice: &[u8]) -> Vec<u8> {
        const SLICE_OFFSET: u32 = 32;
        let header = [macho::FAT_MAGIC, 1, 0, 0, SLICE_OFFSET, slice.len() as u32, 0, 0];
        [&header.map(u32::to_be_bytes).concat(), slice].concat()
    }

    fn program_on_macos() -> Vec<u8> {
        mach_o(&[
            (macho::LC_RPATH, "@loader_path/../lib"),
            (macho::LC_LOAD_DYLIB, "@rpath/libLLVMA.dylib"),
            (macho::LC_LOAD_DYLIB, "libz"),
        ])
    }

    #[test]
    fn finds_the_library_of_the_real_llc() {
        let llc = real_llc().path;
        // An llc that holds LLVM itself is far larger.
        let is_shared = fs::metadata(&llc).unwrap().len() < 5 << 20;
        assert_eq!(!shared_libraries(&llc).is_empty(), is_shared);
    }

    #[test]
    fn follows_rpaths_through_cycles() {
        let root = tempfile::tempdir().unwrap();
        let in_root = |path: &str| root.path().join(path);
        executable(&in_root("lib/libLLVMA.dylib"), mach_o(&[(macho::LC_LOAD_WEAK_DYLIB, "@rpath/libLLVMB.dylib")]));
        executable(&in_root("lib/libLLVMB.dylib"), mach_o(&[(macho::LC_LOAD_DYLIB, "@rpath/libLLVMA.dylib")]));
        for program in [program_on_macos(), universal(&program_on_macos())] {
            let libraries = shared_libraries(&executable(&in_root("bin/llc"), program));
            let names: Vec<_> = libraries.iter().filter_map(|path| path.file_stem()).collect();
            assert_eq!(names, ["libLLVMA", "libLLVMB"]);
        }
    }

    #[test]
    fn a_damaged_file_loads_nothing() {
        let root = tempfile::tempdir().unwrap();
        let cut_mach_o = program_on_macos()[..40].to_vec();
        let garbled_elf = [b"\x7fELF\x02\x01\x01".as_slice(), &[0xff; 99]].concat();
        for content in [cut_mach_o, garbled_elf, Vec::new()] {
            assert!(shared_libraries(&executable(&root.path().join("llc"), content)).is_empty());
        }
    }
}
