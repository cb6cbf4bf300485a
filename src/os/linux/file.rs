//! The file calls that `std` has in no portable form.

use std::{
    ffi::OsString,
    fs::{self, File, OpenOptions},
    io,
    os::unix::fs::{DirEntryExt, FileTypeExt, MetadataExt, OpenOptionsExt},
    path::Path,
};

use rustix::fs::Access;

/// Opens a file such that a FIFO or a terminal in its place cannot hang or capture the host.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// The names in a folder, each with a number that changes when the entry is made anew.
pub fn list(path: &Path) -> io::Result<Vec<(OsString, u64)>> {
    fs::read_dir(path)?.map(|entry| entry.map(|entry| (entry.file_name(), entry.ino()))).collect()
}

/// Tests for read and write access without opening the file, which would wake a GPU.
pub fn access(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK)?)
}

/// Numbers that two paths share only if they lead to one file.
pub fn id(path: &Path) -> io::Result<(u64, u64)> {
    let file = fs::metadata(path)?;
    Ok((file.dev(), file.ino()))
}

/// The major and minor number of the character device that the path leads to, if it leads to one.
pub fn device_number(path: &Path) -> Option<(u32, u32)> {
    let node = fs::metadata(path).ok().filter(|node| node.file_type().is_char_device())?;
    Some((libc::major(node.rdev()), libc::minor(node.rdev())))
}

/// Whether the path leads to a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// The group that a user can join to read and write a device node, if it has one.
pub fn node_group(path: &Path) -> io::Result<Option<u32>> {
    let node = fs::metadata(path)?;
    if node.gid() != 0 && node.mode() & 0o060 == 0o060 { Ok(Some(node.gid())) } else { Ok(None) }
}

/// Makes `link` a symbolic link to `target`.
#[cfg(test)]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
