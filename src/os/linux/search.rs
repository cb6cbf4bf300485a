//! Which file the dynamic loader would give for a library's name, told without running its code.

use std::{
    env::consts::ARCH,
    ffi::{CStr, OsStr},
    fs::File,
    io::Read,
    iter,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use memchr::memmem;
use object::{
    Endianness, ReadCache,
    elf::{self, FileHeader64},
    read::elf::{Dyn, FileHeader, SectionHeader},
};

use super::paths;
use crate::os::{Trace, child};

/// Whether pynvml finds a library that is on the search path.
pub const SERVES_PYTHON: bool = true;

/// The folders that a library names for the libraries that it needs.
#[derive(Default)]
pub struct RunPaths {
    /// `DT_RPATH`, which comes before `LD_LIBRARY_PATH`.
    early: Vec<PathBuf>,
    /// `DT_RUNPATH`, which comes after it.
    late: Vec<PathBuf>,
}

impl RunPaths {
    /// Where they alone would have a library of this name.
    pub fn places(self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.early.into_iter().chain(self.late).map(move |folder| folder.join(name))
    }
}

/// Where this process looks for a library, in order, but for the loader's default folders.
pub fn folders(name: &str) -> impl Iterator<Item = PathBuf> {
    let cached = iter::once_with(move || cached_folders(name)).flatten();
    paths::loader_list(paths::LIBRARY_PATH).into_iter().chain(cached)
}

/// The folders in which the loader's cache has a library of this name, in the order that it tries them.
pub(super) fn cached_folders(name: &str) -> Vec<PathBuf> {
    const LIMIT: u64 = 16 << 20;
    const HEADER_SIZE: usize = 48;
    const ENTRY_SIZE: usize = 24;
    let mut bytes = Vec::new();
    if let Ok(file) = File::open("/etc/ld.so.cache") {
        bytes.reserve(file.metadata().map_or(0, |it| it.len().min(LIMIT) as usize));
        let _ = file.take(LIMIT).read_to_end(&mut bytes);
    }
    // Before glibc 2.32, a table in an older format comes first.
    let Some(start) = memmem::find(&bytes, b"glibc-ld.so.cache1.1") else { return Vec::new() };
    let cache = &bytes[start..];
    let number = |at: usize| Some(u32::from_ne_bytes(*cache.get(at..)?.first_chunk()?) as usize);
    // An entry's third number is the offset of its path.
    let path = |index: usize| {
        let offset = number(HEADER_SIZE + index * ENTRY_SIZE + 8)?;
        Some(CStr::from_bytes_until_nul(cache.get(offset..)?).ok()?.to_bytes())
    };
    let (count, ending) = (number(20).unwrap_or(0), format!("/{name}"));
    let folders = (0..count).map_while(path).filter_map(|it| it.strip_suffix(ending.as_bytes()));
    folders.map(|folder| OsStr::from_bytes(folder).into()).collect()
}

/// Every place where a library with these run paths looks for `name`, in order.
pub fn places(name: &str, run_paths: &RunPaths) -> impl Iterator<Item = PathBuf> {
    let defaults = [&format!("/usr/lib/{ARCH}-linux-gnu"), "/usr/lib64", "/usr/lib"];
    (run_paths.early.iter().cloned())
        .chain(paths::loader_list(paths::LIBRARY_PATH))
        .chain(run_paths.late.iter().cloned())
        .chain(iter::once_with(move || cached_folders(name)).flatten())
        .chain(defaults.map(PathBuf::from))
        .map(move |folder| folder.join(name))
}

/// The file that a library with these run paths gets for `name`.
pub fn find(name: &str, run_paths: &RunPaths) -> Option<PathBuf> {
    places(name, run_paths).find(|file| file.exists())
}

/// The names of a library's exports and of the libraries that it needs, among other C strings;
/// and where it looks for those. `origin` is its folder.
pub fn linked_names(file: File, origin: &Path) -> Option<(Vec<u8>, RunPaths)> {
    const LIMIT: u64 = 16 << 20;
    let data = &ReadCache::new(file);
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.section_headers(endian, data).ok()?;
    let symbols = sections.iter().find(|section| section.sh_type(endian) == elf::SHT_DYNSYM)?;
    let strings = sections.get(symbols.sh_link(endian) as usize)?;
    let dynamic = sections.iter().find(|section| section.sh_type(endian) == elf::SHT_DYNAMIC)?;
    if strings.sh_size(endian).max(dynamic.sh_size(endian)) > LIMIT {
        return None;
    }
    let (names, (entries, _)) =
        (strings.data(endian, data).ok()?, dynamic.dynamic(endian, data).ok()??);
    let folders = |tag| {
        let entry = entries.iter().find(|entry| entry.d_tag(endian) == tag)?;
        let list = CStr::from_bytes_until_nul(names.get(entry.d_val(endian) as usize..)?).ok()?;
        let origin = origin.to_str()?;
        let list = list.to_str().ok()?.replace("${ORIGIN}", origin).replace("$ORIGIN", origin);
        Some(list.split(':').map(PathBuf::from).collect())
    };
    let run_paths = match folders(elf::DT_RUNPATH) {
        Some(late) => RunPaths { early: Vec::new(), late },
        None => RunPaths { early: folders(elf::DT_RPATH).unwrap_or_default(), late: Vec::new() },
    };
    Some((names.to_vec(), run_paths))
}

/// Asks the loader as `ldd` does, so that `LD_AUDIT` and all its other rules count.
pub fn trace(name: &str) -> Trace {
    use std::{env, process::Command};

    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    preload.push(format!(" {name}"));
    let listing = env::current_exe().ok().and_then(|program| {
        let variables = [("LD_TRACE_LOADED_OBJECTS", "1".into()), ("LD_PRELOAD", preload)];
        child::output_of(Command::new(program).envs(variables))
    });
    let mut trace = Trace::default();
    for line in listing.unwrap_or_default().lines().map(str::trim) {
        trace.missing.extend(line.strip_suffix(" => not found").map(str::to_owned));
        if let Some((entry, _address)) = line.rsplit_once(" (0x") {
            trace.files.push(entry.split_once(" => ").map_or(entry, |(_, path)| path).into());
        }
    }
    // One that was preloaded under another version's name is not mapped twice.
    let file_name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
    let stem = file_name.split_inclusive(".so").next().unwrap_or_default();
    let is_it = |file: &&PathBuf| {
        file.file_name().is_some_and(|own| own.to_string_lossy().starts_with(stem))
    };
    trace.library = trace.files.iter().find(is_it).cloned();
    trace
}
