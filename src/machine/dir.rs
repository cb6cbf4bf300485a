//! Bounded reads of the files in a folder. All file access goes through here.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File, OpenOptions},
    hash::{Hash, Hasher},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use once_cell::race::OnceBox;

use super::access_log::{self, Access};
use crate::{
    gpu::{Error, Result},
    os::{changes, errno, file, process},
    util::{context, text},
};

/// A sysfs attribute holds at most a page.
const PAGE: usize = 4096;

/// Gives what `read` works out, and whether some file could not be read meanwhile for a reason
/// that may pass. If so the result may rest on a second-best source, and must not be remembered.
pub fn noting_faults<T>(read: impl FnOnce() -> T) -> (T, bool) {
    let (result, met_fault) = context::scoped(|context| &mut context.met_fault, false, read);
    context::with(|context| context.met_fault |= met_fault);
    (result, met_fault)
}

/// A fixed fact, read once. A failure is not remembered, nor is a value that was worked out while
/// some file could not be read for a reason that may pass.
pub fn remember<T: Clone>(cell: &OnceBox<T>, read: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(value) = cell.get() {
        return Ok(value.clone());
    }
    let (value, met_fault) = noting_faults(read);
    let value = value?;
    Ok(if met_fault { value } else { cell.get_or_init(|| Box::new(value)).clone() })
}

fn classify(error: io::Error) -> Error {
    if may_pass(&error) {
        context::with(|context| context.met_fault = true);
    }
    error.into()
}

fn may_pass(error: &io::Error) -> bool {
    errno::is_io_error(error)
        || matches!(
            errno::of_read(error).into(),
            Error::Exhausted | Error::Unavailable | Error::Lost
        )
}

/// For discovery, which must not take a passing fault for the lack of a GPU: `None` if a file is
/// absent or closed to us, and an error if it could not be read just now.
fn if_present<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if errno::is_denied_by_cgroup(&error) || !may_pass(&error) => Ok(None),
        Err(error) if errno::is_io_error(&error) => Err(Error::Unavailable),
        Err(error) => Err(error.into()),
    }
}

/// Runs a call again if one of the host's signals interrupts it, but not for ever.
fn uninterrupted<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..100 {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
    call()
}

/// What a simulated driver gives for a file, if one answers for it.
fn simulated(_path: &Path) -> Option<io::Result<Vec<u8>>> {
    #[cfg(any(test, feature = "simulation"))]
    if let Some(world) = crate::util::world::current() {
        return world.read(_path);
    }
    None
}

fn read_once(path: &Path, buffer: &mut [u8]) -> io::Result<usize> {
    if let Some(content) = simulated(path) {
        return content?.as_slice().read(buffer);
    }
    let mut file = open(path, OpenOptions::new().read(true))?;
    uninterrupted(|| file.read(buffer))
}

fn write_once(path: &Path, bytes: &[u8]) -> io::Result<()> {
    #[cfg(any(test, feature = "simulation"))]
    if let Some(result) = crate::util::world::current().and_then(|world| world.write(path, bytes)) {
        return result;
    }
    open(path, OpenOptions::new().write(true).truncate(true))?.write_all(bytes)
}

fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    access_log::note(path, Access::Opened);
    file::open(path, options)
}

/// A folder, held by path: no descriptor outlives a call, because hosts close them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dir(PathBuf);

impl Dir {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether, as a root, it is the running machine's and not a recording or a mounted tree.
    pub fn is_running_machine(&self) -> bool {
        self.0.parent().is_none()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self(self.0.join(name))
    }

    /// Calls `action` with the path of `name`.
    fn at<T>(&self, name: &str, action: impl FnOnce(&Path) -> T) -> T {
        let path = self.0.join(name.trim_start_matches('/'));
        access_log::note(&path, Access::Tested);
        action(&path)
    }

    /// Opens a file for reading.
    pub fn open(&self, name: &str) -> Result<File> {
        let opened = self.at(name, |path| {
            simulated(path).transpose()?;
            open(path, OpenOptions::new().read(true))
        });
        opened.map_err(classify)
    }

    /// Reads up to a page of a file in one system call.
    pub fn read<T>(&self, name: &str, parse: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let mut buffer = [0; PAGE];
        let length = self.at(name, |path| read_once(path, &mut buffer))?;
        Ok(parse(&buffer[..length]))
    }

    /// As [`read`](Self::read), with the error that a reading gives.
    pub fn bytes<T>(&self, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.read(name, parse).map_err(classify)?
    }

    /// As [`read`](Self::read), for discovery. It is `None` if absent, and an error only if that may pass.
    pub fn read_if_present<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        if_present(self.read(name, parse))
    }

    /// A text attribute, for discovery. It is `None` if absent or garbled, and an error only if
    /// that may pass.
    pub fn parse_if_present<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let parsed = if_present(self.read(name, |bytes| parse(&text::clean(bytes)?)))?;
        Ok(parsed.and_then(Result::ok))
    }

    /// Reads a text attribute. An empty file is no value.
    pub fn parse<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        self.bytes(name, |bytes| parse(&text::clean(bytes)?))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.bytes(name, text::clean)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.parse(name, text::number)
    }

    pub fn hex<T: TryFrom<u64>>(&self, name: &str) -> Result<T> {
        self.parse(name, text::hex)
    }

    /// Whether an attribute holds exactly `word`.
    pub fn says(&self, name: &str, word: &str) -> bool {
        self.parse(name, |text| Ok(text == word)) == Ok(true)
    }

    /// Reads a file that may be longer than a page, and refuses one longer than `limit` bytes.
    pub fn whole(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let file = self.open(name)?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if size > limit {
            return Err(Error::NotSupported);
        }
        let mut bytes = Vec::with_capacity((size as usize).max(PAGE) + 1);
        file.take(limit + 1).read_to_end(&mut bytes).map_err(classify)?;
        if bytes.len() as u64 > limit { Err(Error::NotSupported) } else { Ok(bytes) }
    }

    /// Whether `name` exists. A link counts, wherever it leads.
    pub fn has(&self, name: &str) -> bool {
        self.at(name, |path| fs::symlink_metadata(path).is_ok())
    }

    /// When the file or folder `name` was last changed, if the next change is sure to differ.
    pub fn change_time(&self, name: &str) -> Option<Duration> {
        self.at(name, changes::folder_time)
    }

    /// Tests for read and write access without opening the file, which would wake a GPU.
    pub fn access(&self, name: &str) -> io::Result<()> {
        self.at(name, file::access)
    }

    /// Where a symbolic link points.
    pub fn link(&self, name: &str) -> Result<PathBuf> {
        self.at(name, |path| fs::read_link(path)).map_err(classify)
    }

    /// The last component of where a symbolic link points.
    pub fn link_name(&self, name: &str) -> Result<String> {
        let target = self.link(name)?;
        Ok(target.file_name().and_then(OsStr::to_str).ok_or(Error::NotSupported)?.to_owned())
    }

    /// Where a symbolic link points, for discovery: an error only if that may pass.
    pub fn link_if_present(&self, name: &str) -> Result<Option<PathBuf>> {
        if_present(self.at(name, |path| fs::read_link(path)))
    }

    fn entries(&self) -> io::Result<Vec<(OsString, u64)>> {
        access_log::note(&self.0, Access::Listed);
        uninterrupted(|| file::list(&self.0))
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.entries()?.into_iter().filter_map(|(name, _)| name.into_string().ok()).collect())
    }

    /// The names in this folder, in no order.
    pub fn names(&self) -> Result<Vec<String>> {
        self.list().map_err(classify)
    }

    /// The names, each with a number that changes when the entry is made anew.
    pub fn inodes(&self) -> Result<Vec<(OsString, u64)>> {
        self.entries().map_err(classify)
    }

    /// The names, for discovery: none if the folder is absent, and an error only if that may pass.
    pub fn names_if_present(&self) -> Result<Vec<String>> {
        Ok(if_present(self.list())?.unwrap_or_default())
    }

    /// The numbers that follow `prefix` in this folder's names, ascending.
    pub fn numbered(&self, prefix: &str) -> Result<Vec<u32>> {
        let names = self.names()?;
        let numbers = names.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok());
        let mut numbers: Vec<u32> = numbers.collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Feeds `hasher` what changes when an entry is added, removed or made anew.
    pub fn hash_listing(&self, hasher: &mut impl Hasher) {
        self.entries().unwrap_or_default().hash(hasher);
    }

    /// Writes an attribute in one system call.
    pub fn write(&self, name: &str, value: impl std::fmt::Display) -> Result<()> {
        // Even root cannot write a file to which the driver gave no write bit, as in a cloud guest.
        let is_fixed = |path: &Path| fs::metadata(path).is_ok_and(|it| it.permissions().readonly());
        if process::is_root() && self.at(name, is_fixed) {
            return Err(Error::NotSupported);
        }
        let written = self.at(name, |path| write_once(path, format!("{value}\n").as_bytes()));
        written.map_err(|error| {
            let is_absent =
                matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Unsupported);
            match Error::from(errno::of_write(&error)) {
                // Such as EIO or ETIME from the firmware.
                Error::NotSupported if !is_absent => Error::Failed,
                error => error,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_and_blocking_files_are_no_value() {
        let folder = tempfile::tempdir().unwrap();
        file::symlink("/dev/zero", folder.path().join("endless")).unwrap();
        let mkfifo = std::process::Command::new("mkfifo").arg(folder.path().join("fifo")).status();
        assert!(mkfifo.unwrap().success());
        let dir = Dir::new(folder.path());
        for name in ["endless", "fifo", "absent", "."] {
            assert_eq!(dir.number::<u64>(name), Err(Error::NotSupported), "{name}");
        }
        assert_eq!(dir.whole("endless", 10_000), Err(Error::NotSupported));
    }

    #[test]
    fn a_long_path_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let deep = folder.path().join("a".repeat(250)).join("b".repeat(250));
        fs::create_dir_all(&deep).unwrap();
        fs::write(deep.join("value"), "7\n").unwrap();
        assert_eq!(Dir::new(deep).number("value"), Ok(7));
    }
}
