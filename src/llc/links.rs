//! Reads which libraries an ELF or Mach-O file asks for.

use std::fs::File;
use std::path::Path;

use object::elf::{self, FileHeader32, FileHeader64};
use object::macho::{FatArch32, FatArch64, MachHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::read::macho::{FatArch, LoadCommandVariant, MachHeader, MachOFatFile};
use object::{Endianness, FileKind, ReadCache, ReadRef, StringTable};

/// Reads only the parts that are asked for, since a debug build of llc runs to gigabytes.
type Image = ReadCache<File>;

#[derive(Default)]
pub(super) struct Links {
    pub needed: Vec<String>,
    /// Where the file says to look for them.
    pub folders: Vec<String>,
}

impl Links {
    /// `None` for a script, a static ELF program or a damaged file.
    pub fn read(path: &Path) -> Option<Links> {
        let image = ReadCache::new(File::open(path).ok()?);
        match FileKind::parse(&image).ok()? {
            FileKind::Elf32 => read_elf::<FileHeader32<Endianness>>(&image),
            FileKind::Elf64 => read_elf::<FileHeader64<Endianness>>(&image),
            FileKind::MachO64 => read_mach_o(&image, 0),
            FileKind::MachOFat32 => read_universal::<FatArch32>(&image),
            FileKind::MachOFat64 => read_universal::<FatArch64>(&image),
            _ => None,
        }
    }
}

/// Goes by segments, as the loader does: a stripped file may have no sections.
fn read_elf<Header: FileHeader>(image: &Image) -> Option<Links> {
    let header = Header::parse(image).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, image).ok()?;
    let entries = segments.iter().find_map(|segment| segment.dynamic(endian, image).ok()?)?;
    let entries = entries.iter().take_while(|entry| entry.tag(endian) != elf::DT_NULL);

    let strings_address = entries.clone().find(|entry| entry.tag(endian) == elf::DT_STRTAB)?.val(endian);
    let strings_start = segments.iter().find_map(|segment| file_offset(segment, endian, strings_address))?;
    let strings = StringTable::lazy(image, strings_start, image.len().ok()?);

    let mut links = Links::default();
    for entry in entries {
        match entry.tag(endian) {
            elf::DT_NEEDED => links.needed.push(text(entry.string(endian, strings))?),
            elf::DT_RPATH | elf::DT_RUNPATH => {
                let list = text(entry.string(endian, strings))?;
                links.folders.extend(list.split(':').map(String::from));
            }
            _ => {}
        }
    }
    Some(links)
}

/// Where in the file an address is, if this segment loads it.
fn file_offset<Segment: ProgramHeader>(segment: &Segment, endian: Segment::Endian, address: u64) -> Option<u64> {
    let (start, size) = segment.file_range(endian);
    let distance = address.checked_sub(segment.p_vaddr(endian).into())?;
    if segment.p_type(endian) != elf::PT_LOAD || distance >= size {
        return None;
    }
    start.checked_add(distance)
}

/// The slices of a universal binary load the same libraries, so the first will do.
fn read_universal<Slice: FatArch>(image: &Image) -> Option<Links> {
    let file = MachOFatFile::<Slice>::parse(image).ok()?;
    read_mach_o(image, file.arches().first()?.offset().into())
}

fn read_mach_o(image: &Image, start: u64) -> Option<Links> {
    let header = MachHeader64::<Endianness>::parse(image, start).ok()?;
    let endian = header.endian().ok()?;
    let mut links = Links::default();
    for command in header.load_commands(endian, image, start).ok()? {
        let command = command.ok()?;
        match command.variant().ok()? {
            LoadCommandVariant::Dylib(load) => links.needed.push(text(command.string(endian, load.dylib.name))?),
            LoadCommandVariant::Rpath(rpath) => links.folders.push(text(command.string(endian, rpath.path))?),
            _ => {}
        }
    }
    Some(links)
}

fn text(bytes: object::Result<&[u8]>) -> Option<String> {
    String::from_utf8(bytes.ok()?.to_vec()).ok()
}
