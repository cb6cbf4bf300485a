//! What the loader has loaded into this process.
#![allow(unsafe_code)]

use std::{env, path::PathBuf, ptr};

use windows_sys::Win32::{
    Foundation::HMODULE,
    System::{
        LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
            GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, GetModuleFileNameW, GetModuleHandleExW,
        },
        ProcessStatus::K32EnumProcessModules,
        Threading::GetCurrentProcess,
    },
};

use super::{paths, text};

/// Several times what PyTorch with every extension loads.
const MOST_MODULES: usize = 4096;

fn own_address() -> usize {
    (own_address as *const ()).addr()
}

fn module_of(address: usize, flags: u32) -> Option<HMODULE> {
    let (flags, mut module) = (flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, ptr::null_mut());
    // SAFETY: with that flag the address is only compared, and the other pointer is to a local.
    let found =
        unsafe { GetModuleHandleExW(flags, ptr::without_provenance(address), &raw mut module) };
    if found == 0 { None } else { Some(module) }
}

fn file_of(module: HMODULE) -> Option<PathBuf> {
    // SAFETY: the pointer goes with its length. A module that has been unloaded is an error.
    let fill = |path: &mut [u16]| unsafe {
        GetModuleFileNameW(module, path.as_mut_ptr(), path.len() as u32)
    };
    text::read_path(fill).map(PathBuf::from)
}

/// Keeps this code loaded for good: handles, static strings and our threads outlive `FreeLibrary`.
pub(super) fn pin() {
    module_of(own_address(), GET_MODULE_HANDLE_EX_FLAG_PIN);
}

pub fn own_path() -> Option<PathBuf> {
    path_of(own_address())
}

pub fn path_of(address: usize) -> Option<PathBuf> {
    file_of(module_of(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)?)
}

pub fn find_loaded(prefixes: &[&str]) -> Option<PathBuf> {
    all_loaded(prefixes).into_iter().next()
}

/// The prefixes are in lower case.
pub fn all_loaded(prefixes: &[&str]) -> Vec<PathBuf> {
    let (mut modules, mut needed) = (vec![ptr::null_mut(); MOST_MODULES], 0);
    let size = size_of_val(&*modules) as u32;
    // SAFETY: the size is that of `modules`, and the last pointer is to a local.
    unsafe {
        K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), size, &raw mut needed)
    };
    modules.truncate(needed as usize / size_of::<HMODULE>());
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    modules.into_iter().filter_map(file_of).filter(is_wanted).collect()
}

/// Where NVIDIA's installer puts its files, now and before 2019. Only administrators write there.
pub fn driver_folders(_name: &str) -> impl Iterator<Item = PathBuf> {
    let programs = env::var_os("ProgramW6432").map(PathBuf::from).filter(|path| path.is_absolute());
    let older = programs.map(|folder| folder.join(r"NVIDIA Corporation\NVSMI"));
    paths::system32().into_iter().chain(older)
}

pub fn is_audited() -> bool {
    false
}

/// NVIDIA's program loads its library from its own folder, so nothing needs to change.
pub fn steer(
    _command: &mut std::process::Command,
    _name: &str,
    _is_unwanted: fn(&std::path::Path) -> bool,
    _wanted: Option<&std::path::Path>,
) {
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}
