//! Which file the loader would give for a DLL's name, told without running its code.

use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
};

use object::{
    LittleEndian, ReadCache, ReadRef,
    pe::{
        IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, IMAGE_DIRECTORY_ENTRY_EXPORT,
        IMAGE_DIRECTORY_ENTRY_IMPORT, ImageDelayloadDescriptor, ImageDosHeader,
        ImageImportDescriptor, ImageNtHeaders64,
    },
    read::pe::ImageNtHeaders,
};

use super::paths;
use crate::os::Trace;

/// pynvml asks for two absolute paths.
pub const SERVES_PYTHON: bool = false;

/// The folder of the DLL that needs another, where ZLUDA's users often put HIP.
#[derive(Default)]
pub struct RunPaths(Option<PathBuf>);

/// The current folder is left out: a file there is no sign of what is installed.
fn shared_folders() -> impl Iterator<Item = PathBuf> {
    let listed = paths::loader_list(paths::LIBRARY_PATH);
    paths::system32().into_iter().chain(listed).filter(|folder| folder.is_absolute())
}

pub fn folders(_name: &str) -> impl Iterator<Item = PathBuf> {
    let program = env::current_exe().ok();
    program.and_then(|file| Some(file.parent()?.to_owned())).into_iter().chain(shared_folders())
}

pub fn find(name: &str, run_paths: &RunPaths) -> Option<PathBuf> {
    let folders = run_paths.0.clone().into_iter().chain(shared_folders());
    folders.map(|folder| folder.join(name)).find(|file| file.is_file())
}

pub fn linked_names(file: File, origin: &Path) -> Option<(Vec<u8>, RunPaths)> {
    let Links { exports, needed, delayed } = Links::of(file)?;
    let names = [vec![exports], needed, delayed].concat().join(&0);
    Some((names, RunPaths(Some(origin.to_owned()))))
}

struct Links {
    /// The export table, which holds the exports' names as C strings.
    exports: Vec<u8>,
    /// The DLLs that are loaded with this one, and those that are loaded at first need.
    needed: Vec<Vec<u8>>,
    delayed: Vec<Vec<u8>>,
}

impl Links {
    /// `object`'s own readers of these tables take in whole sections, and ZLUDA's hold a compiler.
    fn of(file: File) -> Option<Self> {
        const LIMIT: u32 = 1 << 20;
        let data = &ReadCache::new(file);
        let mut offset = ImageDosHeader::parse(data).ok()?.nt_headers_offset().into();
        let (headers, directories) = ImageNtHeaders64::parse(data, &mut offset).ok()?;
        let sections = headers.sections(data, offset).ok()?;
        let read = |address: u32, most: u32| {
            let (start, left) = sections.pe_file_range_at(address)?;
            data.read_bytes_at(start.into(), most.min(left).into()).ok()
        };
        let table = |entry| {
            let (address, size) = directories.get(entry)?.address_range();
            read(address, size.min(LIMIT))
        };
        let name = |address| {
            let name = read(address, 256)?.split(|&byte| byte == 0).next()?;
            Some(name.to_ascii_lowercase())
        };
        let needed = rows::<ImageImportDescriptor>(table(IMAGE_DIRECTORY_ENTRY_IMPORT));
        let delayed = rows::<ImageDelayloadDescriptor>(table(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT));
        // Each table ends with a row of zeros, whose name is in no section.
        Some(Self {
            exports: table(IMAGE_DIRECTORY_ENTRY_EXPORT).unwrap_or_default().to_vec(),
            needed: needed.iter().map_while(|row| name(row.name.get(LittleEndian))).collect(),
            delayed: (delayed.iter())
                .map_while(|row| name(row.dll_name_rva.get(LittleEndian)))
                .collect(),
        })
    }
}

fn rows<T: object::Pod>(table: Option<&[u8]>) -> &[T] {
    let table = table.unwrap_or_default();
    table.read_slice_at(0, table.len() / size_of::<T>()).unwrap_or_default()
}

/// For a program that has no such DLL in its own folder. Only the DLL's own needs are looked for.
pub fn trace(name: &str) -> Trace {
    let Some(library) = find(name, &RunPaths::default()) else { return Trace::default() };
    let beside = RunPaths(library.parent().map(Path::to_owned));
    let links = File::open(&library).ok().and_then(Links::of);
    let mut missing = Vec::new();
    for name in links.map(|links| links.needed).unwrap_or_default() {
        let name = String::from_utf8_lossy(&name).into_owned();
        // These names are no files: the loader maps them to Windows's own DLLs.
        let is_api_set = name.starts_with("api-ms-") || name.starts_with("ext-ms-");
        if !is_api_set && find(&name, &beside).is_none() {
            missing.push(name);
        }
    }
    Trace { files: vec![library.clone()], library: Some(library), missing }
}
