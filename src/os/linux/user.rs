//! Who this program runs as.
#![allow(unsafe_code)]

use std::{
    env,
    ffi::{CStr, OsStr},
    io, iter,
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    ptr,
};

/// The variable by which a user chooses where programs keep their data.
pub const DATA_VARIABLE: &str = "XDG_DATA_HOME";

/// The folders that programs may keep the user's data under, best first. `sudo -E` keeps another
/// user's variables, so the account's own home comes last. It is looked up only if it is needed.
pub fn data_folders() -> impl Iterator<Item = PathBuf> {
    let named = env::var_os(DATA_VARIABLE).map(PathBuf::from);
    let homes = [env::var_os("HOME").map(PathBuf::from)]
        .into_iter()
        .chain(iter::once_with(|| User::current().home()));
    let usual = homes.flatten().map(|home| home.join(".local/share"));
    named.into_iter().chain(usual).filter(|folder| folder.is_absolute())
}

/// A user, by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User(pub u32);

impl User {
    pub const ROOT: Self = Self(0);

    /// The user who owns the files that this process makes.
    pub fn current() -> Self {
        Self(rustix::process::geteuid().as_raw())
    }

    /// The home folder that the account has, whatever `HOME` says.
    fn home(self) -> Option<PathBuf> {
        let (mut account, mut found) = (MaybeUninit::uninit(), ptr::null_mut());
        let mut texts = vec![0; 1 << 16];
        // SAFETY: each pointer is to a local, and the length is that of `texts`. `found` stays null
        // or points to `account`, whose strings are then in `texts`.
        let home = unsafe {
            libc::getpwuid_r(
                self.0,
                account.as_mut_ptr(),
                texts.as_mut_ptr(),
                texts.len(),
                &mut found,
            );
            let home = found.as_ref()?.pw_dir;
            if home.is_null() {
                return None;
            }
            CStr::from_ptr(home)
        };
        Some(OsStr::from_bytes(home.to_bytes()).into())
    }

    /// Makes root's process this user's for good, in `group` alone.
    pub fn switch_to(self, group: u32) -> io::Result<()> {
        // SAFETY: an empty list of groups needs no pointer, and the other calls take none.
        let is_done = unsafe {
            libc::setgroups(0, ptr::null()) == 0
                && libc::setgid(group) == 0
                && libc::setuid(self.0) == 0
        };
        if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}
