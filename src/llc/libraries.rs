//! Finds the LLVM libraries that a program loads, from its ELF or Mach-O headers.
//!
//! In a shared build, changing a pass relinks a library and leaves llc itself untouched.

use std::collections::HashSet;
use std::env;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Bounds the work on a damaged file.
const MAX_ENTRIES: u64 = 4096;

/// The LLVM shared libraries that `llc` loads, directly or not. None for a script or a half-written file.
pub fn shared_libraries(llc: &Path) -> Vec<PathBuf> {
    let Ok(program) = fs::canonicalize(llc) else { return Vec::new() };
    let variables = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"].into_iter().filter_map(env::var_os);
    let preferred: Vec<PathBuf> = variables.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()).collect();
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let usual = ["/usr/local/lib", &multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib"].map(PathBuf::from);

    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![(program.clone(), Vec::new())];
    while let Some((file, inherited)) = pending.pop() {
        let Some(links) = Links::read(&file) else { continue };
        let expand = |path: &str| {
            let origins =
                [("$ORIGIN", &file), ("${ORIGIN}", &file), ("@loader_path", &file), ("@executable_path", &program)];
            let expanded = origins.iter().find_map(|(token, owner)| {
                Some(owner.parent()?.join(path.strip_prefix(token)?.trim_start_matches('/')))
            });
            expanded.unwrap_or_else(|| path.into())
        };
        let folders: Vec<PathBuf> = links.folders.iter().map(|folder| expand(folder)).chain(inherited).collect();
        for name in links.needed.iter().filter(|name| name.rsplit('/').next().is_some_and(|n| n.contains("LLVM"))) {
            let name = expand(name.strip_prefix("@rpath/").unwrap_or(name));
            let mut candidates = preferred.iter().chain(&folders).chain(&usual).map(|folder| folder.join(&name));
            if let Some(library) = candidates.find(|path| path.is_file())
                && let Ok(real) = fs::canonicalize(&library)
                && seen.insert(real.clone())
            {
                found.push(library);
                pending.push((real, folders.clone()));
            }
        }
    }
    found
}

#[derive(Default)]
struct Links {
    needed: Vec<String>,
    folders: Vec<String>,
}

impl Links {
    fn read(path: &Path) -> Option<Links> {
        let mut image = Image { file: File::open(path).ok()?, big_endian: true };
        match image.number(0, 4)? {
            0x7f45_4c46 => {
                image.big_endian = image.number(5, 1)? == 2;
                image.elf()
            }
            0xcffa_edfe => Image { big_endian: false, ..image }.mach_o(0),
            // The slices of a universal binary load the same libraries, so the first will do.
            0xcafe_babe => image.number(16, 4).and_then(|start| Image { big_endian: false, ..image }.mach_o(start)),
            _ => None,
        }
    }
}

/// Reads single fields, since a debug build of llc runs to gigabytes.
struct Image {
    file: File,
    big_endian: bool,
}

impl Image {
    /// Values too large for any offset or tag are capped, so that sums of them cannot overflow.
    fn number(&self, at: u64, size: u64) -> Option<u64> {
        let bytes = &mut [0; 8][..size as usize];
        self.file.read_exact_at(bytes, at).ok()?;
        if !self.big_endian {
            bytes.reverse();
        }
        Some(bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)).min(1 << 56))
    }

    fn string(&self, at: u64) -> Option<String> {
        let mut bytes = [0; 4096];
        let count = self.file.read_at(&mut bytes, at).ok()?;
        String::from_utf8(bytes[..count].split(|&byte| byte == 0).next()?.to_vec()).ok()
    }

    fn elf(&self) -> Option<Links> {
        const PT_LOAD: u64 = 1;
        const PT_DYNAMIC: u64 = 2;
        const DT_NEEDED: u64 = 1;
        const DT_STRTAB: u64 = 5;
        const DT_RPATH: u64 = 15;
        const DT_RUNPATH: u64 = 29;
        let word = if self.number(4, 1)? == 2 { 8 } else { 4 };
        let table = self.number(24 + word, word)?;
        let (stride, count) = (self.number(30 + 3 * word, 2)?, self.number(32 + 3 * word, 2)?);
        // Each segment's kind, file offset, address and size.
        let segment = |index: u64| {
            let field = |field: u64| self.number(table + index * stride + field * word, word);
            Some((self.number(table + index * stride, 4)?, field(1)?, field(2)?, field(4)?))
        };
        let segments: Vec<_> = (0..count.min(MAX_ENTRIES)).map_while(segment).collect();
        let dynamic = segments.iter().find(|segment| segment.0 == PT_DYNAMIC)?.1;
        let entries: Vec<(u64, u64)> = (0..MAX_ENTRIES)
            .map(|index| dynamic + index * 2 * word)
            .map_while(|at| self.number(at, word).filter(|&tag| tag != 0).zip(self.number(at + word, word)))
            .collect();
        let address = entries.iter().find(|entry| entry.0 == DT_STRTAB)?.1;
        let strings = segments.iter().find_map(|&(kind, offset, start, size)| {
            (kind == PT_LOAD && (start..start + size).contains(&address)).then(|| offset + address - start)
        })?;
        let mut links = Links::default();
        for (tag, value) in entries {
            match tag {
                DT_NEEDED => links.needed.push(self.string(strings + value)?),
                DT_RPATH | DT_RUNPATH => {
                    links.folders.extend(self.string(strings + value)?.split(':').map(String::from))
                }
                _ => {}
            }
        }
        Some(links)
    }

    fn mach_o(&self, start: u64) -> Option<Links> {
        const LC_LOAD_DYLIB: u64 = 0xc;
        const LC_LOAD_WEAK_DYLIB: u64 = 0x8000_0018;
        const LC_RPATH: u64 = 0x8000_001c;
        const LC_REEXPORT_DYLIB: u64 = 0x8000_001f;
        let mut links = Links::default();
        let mut at = start + 32;
        for _ in 0..self.number(start + 16, 4)?.min(MAX_ENTRIES) {
            let name = || self.string(at + self.number(at + 8, 4)?);
            match self.number(at, 4)? {
                LC_LOAD_DYLIB | LC_LOAD_WEAK_DYLIB | LC_REEXPORT_DYLIB => links.needed.push(name()?),
                LC_RPATH => links.folders.push(name()?),
                _ => {}
            }
            at += self.number(at + 4, 4)?;
        }
        Some(links)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::{executable, real_llc};

    fn mach_o(commands: &[(u32, &str)]) -> Vec<u8> {
        let mut bytes = [0xfeed_facf, 0, 0, 0, commands.len() as u32, 0, 0, 0].map(u32::to_le_bytes).concat();
        for &(kind, name) in commands {
            bytes.extend([kind, 13 + name.len() as u32, 12].map(u32::to_le_bytes).concat());
            bytes.extend(name.bytes().chain([0]));
        }
        bytes
    }

    #[test]
    fn finds_the_library_of_the_real_llc() {
        let llc = real_llc().path;
        // An llc that holds LLVM itself is far larger.
        let is_shared = fs::metadata(&llc).unwrap().len() < 5 << 20;
        assert_eq!(!shared_libraries(&llc).is_empty(), is_shared);
    }

    #[test]
    fn follows_rpaths_through_cycles_and_survives_cut_files() {
        let root = tempfile::tempdir().unwrap();
        let program = mach_o(&[(0x8000_001c, "@loader_path/../lib"), (0xc, "@rpath/libLLVMA.dylib"), (0xc, "libz")]);
        let llc = executable(&root.path().join("bin/llc"), &program);
        executable(&root.path().join("lib/libLLVMA.dylib"), mach_o(&[(0xc, "@rpath/libLLVMB.dylib")]));
        executable(&root.path().join("lib/libLLVMB.dylib"), mach_o(&[(0xc, "@rpath/libLLVMA.dylib")]));
        let found = shared_libraries(&llc);
        assert_eq!(found.iter().flat_map(|path| path.file_stem()).collect::<Vec<_>>(), ["libLLVMA", "libLLVMB"]);
        for cut in [&program[..40], &[b"\x7fELF\x02\x01".as_slice(), &[0xff; 99]].concat()] {
            assert!(shared_libraries(&executable(&llc, cut)).is_empty());
        }
    }
}
