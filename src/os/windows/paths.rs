//! Where this system keeps settings, data, libraries and programs.
#![allow(unsafe_code)]

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Component, Path, PathBuf, Prefix},
};

use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

use super::text;

pub const LIBRARY_PATH: &str = "PATH";

pub fn loader_list(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The machine has no folder: under ProgramData, any user could make the file for all the others.
pub fn config_folders() -> Vec<PathBuf> {
    env::var_os("APPDATA")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .into_iter()
        .collect()
}

/// Any user can make a `\sys` on a drive, so the running machine's is under a device that is absent.
pub fn kernel_files(root: &Path) -> &Path {
    if root.parent().is_none() { Path::new(r"\\.\omnivml-no-sysfs") } else { root }
}

/// Without the `\\?\` that `std` puts first, which cmd refuses and after which `/` is no separator.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return Ok(path) };
    let start: OsString = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)).into(),
        Prefix::VerbatimUNC(server, share) => {
            OsString::from_iter([r"\\".as_ref(), server, r"\".as_ref(), share])
        }
        _ => return Ok(path),
    };
    let mut plain = PathBuf::from(start);
    plain.extend(parts);
    Ok(plain)
}

pub(super) fn system32() -> Option<PathBuf> {
    // SAFETY: the pointer goes with its length.
    let fill =
        |path: &mut [u16]| unsafe { GetSystemDirectoryW(path.as_mut_ptr(), path.len() as u32) };
    text::read_path(fill).map(PathBuf::from)
}

/// Whether a folder is in Windows's own.
pub fn is_off_limits(folder: &Path) -> bool {
    use super::file::id;
    let Some(windows) = system32().and_then(|path| id(path.parent()?).ok()) else { return false };
    folder.ancestors().any(|above| id(above).ok() == Some(windows))
}

/// Windows keeps no zones in files.
pub fn time_zone_file() -> Option<PathBuf> {
    None
}
