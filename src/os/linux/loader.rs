//! What the dynamic loader has loaded into this process.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsStr, c_int, c_void},
    fs,
    io::Read,
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use memchr::memmem;

use super::process;
use crate::os::ForkLocal;

/// The path by which the file that holds this code was loaded, links unresolved.
pub fn own_path() -> Option<PathBuf> {
    path_of(own_path as *const c_void as usize)
}

/// The path by which the file that holds `address` was loaded. That file must stay loaded.
pub fn path_of(address: usize) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `info` is writable and valid when zeroed. The loader's name for a file lives as long
    // as the file is loaded.
    let name = unsafe {
        libc::dladdr(address as *const c_void, info.as_mut_ptr());
        CStr::from_ptr(info.assume_init().dli_fname.as_ref()?)
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// The path of the first loaded library whose file name starts with one of `prefixes`.
pub fn find_loaded(prefixes: &[&str]) -> Option<PathBuf> {
    all_loaded(prefixes).into_iter().next()
}

/// The paths of the loaded libraries whose file names start with one of `prefixes`. One may repeat.
pub fn all_loaded(prefixes: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut visit = |path: &[u8]| {
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes())) {
            found.push(Path::new(OsStr::from_bytes(path)).to_owned());
        }
    };
    if !process::is_forked() {
        each_loaded(&mut visit);
    } else {
        // glibc does not release the lock of `dl_iterate_phdr` in a forked child.
        each_mapped(&mut visit);
    }
    found
}

/// Visits the files from which code is mapped. A large program has thousands of mappings, so they
/// are read again only when the amount of code has changed.
fn each_mapped(visit: &mut dyn FnMut(&[u8])) {
    #[derive(Default)]
    struct Mapped {
        code_size: Option<u64>,
        files: Vec<Vec<u8>>,
    }
    static LAST: ForkLocal<Mapped> = ForkLocal::new();

    // The file tells no size, so `fs::read` would take it in eight small reads.
    let mut status = Vec::with_capacity(4096);
    let _ = fs::File::open("/proc/self/status").and_then(|mut file| file.read_to_end(&mut status));
    let code_size = process::status_number(&status, "VmLib");
    let mut last = LAST.lock();
    if code_size.is_none() || code_size != last.code_size {
        let Ok(maps) = fs::read("/proc/self/maps") else { return };
        let files = maps.split(|&byte| byte == b'\n').filter_map(file_of_code).map(Vec::from);
        *last = Mapped { code_size, files: files.collect() };
    }
    for file in &last.files {
        visit(file);
    }
}

/// The path in a line of `maps`, if the line's rights, which are its second word, have an `x`.
fn file_of_code(line: &[u8]) -> Option<&[u8]> {
    if !line.split(|&byte| byte == b' ').nth(1)?.contains(&b'x') {
        return None;
    }
    Some(&line[line.iter().position(|&byte| byte == b'/')?..])
}

/// The folders from which a vendor's library of this name may be loaded, in order.
pub fn driver_folders(name: &str) -> impl Iterator<Item = PathBuf> {
    super::search::folders(name)
}

/// Whether an auditor (`LD_AUDIT`) may send a request for one library to another.
pub fn is_audited() -> bool {
    std::env::var_os("LD_AUDIT").is_some_and(|list| !list.is_empty())
}

/// Changes the loader's variables for `command`, so that its request for the library `name` does
/// not reach a file that `is_unwanted`. `wanted` is preloaded if it would not be found otherwise.
pub fn steer(
    command: &mut std::process::Command,
    name: &str,
    is_unwanted: fn(&Path) -> bool,
    wanted: Option<&Path>,
) {
    let entries = |variable: &str, separators: &[u8]| -> Vec<PathBuf> {
        let list = std::env::var_os(variable).unwrap_or_default();
        if list.is_empty() {
            return Vec::new();
        }
        let entries = list.as_bytes().split(|byte| separators.contains(byte));
        entries.map(|entry| OsStr::from_bytes(entry).into()).collect()
    };
    let mut folders = entries("LD_LIBRARY_PATH", b":;");
    let mut preloads = entries("LD_PRELOAD", b": ");
    let mut auditors = entries("LD_AUDIT", b":");

    // The loader searches for an entry without a slash.
    let resolve = |file: &Path| {
        let mut found = folders.iter().map(|folder| folder.join(file)).filter(|path| path.exists());
        if file.components().count() == 1 { found.next() } else { Some(file.to_owned()) }
    };
    preloads.retain(|file| !resolve(file).is_some_and(|file| is_unwanted(&file)));
    // An auditor such as ZLUDA's gives the library that lies beside it.
    auditors
        .retain(|file| !resolve(file).is_some_and(|file| is_unwanted(&file.with_file_name(name))));
    folders.retain(|folder| !is_unwanted(&folder.join(name)));

    // A library that is already loaded answers to its name before any search or auditor.
    let searched = folders.iter().cloned().chain(super::search::cached_folders(name));
    let found = searched.map(|folder| folder.join(name)).find(|path| path.exists());
    if !auditors.is_empty() || found.is_none_or(|file| is_unwanted(&file)) {
        let can_be_listed = |file: &&Path| !file.to_string_lossy().contains([' ', ':']);
        preloads.extend(wanted.filter(can_be_listed).map(Path::to_owned));
    }

    for (variable, list) in
        [("LD_LIBRARY_PATH", folders), ("LD_PRELOAD", preloads), ("LD_AUDIT", auditors)]
    {
        let list: Vec<&OsStr> = list.iter().map(|entry| entry.as_os_str()).collect();
        if list.is_empty() {
            command.env_remove(variable);
        } else {
            command.env(variable, list.join(OsStr::new(":")));
        }
    }
}

/// Whether a library's bytes hold a text.
pub fn holds(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}

fn each_loaded(mut visit: &mut dyn FnMut(&[u8])) {
    unsafe extern "C" fn step(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the pointer that `each_loaded` gave it.
        unsafe {
            if let Some(name) = (*info).dlpi_name.as_ref() {
                (*visit.cast::<&mut dyn FnMut(&[u8])>())(CStr::from_ptr(name).to_bytes());
            }
        }
        0
    }
    // SAFETY: `visit` outlives the call, and `step` casts it back to the same type.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}
