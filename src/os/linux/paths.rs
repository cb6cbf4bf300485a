//! Where this system keeps settings, data, libraries and programs.

use std::{
    env,
    ffi::OsStr,
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// The variable that lists the folders in which the loader looks first.
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// The paths in one of the loader's variables. Unlike `PATH`, these are also split at `;`.
pub fn loader_list(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    let paths = value.as_bytes().split(|byte| b":;".contains(byte));
    paths.filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into()).collect()
}

/// The folders that programs keep their settings under: the user's, then the machine's.
pub fn config_folders() -> Vec<PathBuf> {
    let own = absolute("XDG_CONFIG_HOME").or_else(|| {
        let home = env::var_os("HOME").filter(|home| !home.is_empty())?;
        Some(Path::new(&home).join(".config"))
    });
    own.into_iter().chain(["/etc".into()]).collect()
}

/// The folder that has `sys`, `proc` and `dev`, for the `root` setting. If that is the running
/// machine, the result has no parent.
pub fn kernel_files(root: &Path) -> &Path {
    root
}

/// An absolute path with no link in it, in the form that other programs take.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// Whether a folder is one that we never install in, even for an administrator.
pub fn is_off_limits(_folder: &Path) -> bool {
    false
}

/// XDG has a relative path in one of its variables ignored.
fn absolute(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The file of the time zone that `TZ` names, if it is a name such as `Europe/Paris`.
pub fn time_zone_file() -> Option<PathBuf> {
    let name = env::var("TZ").ok()?;
    let folder = absolute("TZDIR").unwrap_or_else(|| "/usr/share/zoneinfo".into());
    let file = folder.join(name.trim_start_matches(':'));
    if file.is_file() { Some(file) } else { None }
}
