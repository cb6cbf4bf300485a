//! Work inside an opened folder, which stays the same one whatever is done to its path.
//!
//! Each `name` is one entry of the folder, and no call follows a link that it finds there.

use std::{
    ffi::{OsStr, OsString},
    fs::{File, FileType, OpenOptions, Permissions},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{
        AtFlags, Mode, OFlags, linkat, mkdirat, openat, readlinkat, renameat, symlinkat, unlinkat,
    },
    io::Errno,
};

use super::user::User;

/// Whether any user can make a symbolic link.
pub const HAS_LINKS: bool = true;

/// What a file is, and whose.
pub struct Status {
    pub kind: FileType,
    pub owner: User,
    pub group: u32,
    /// The bits that `chmod` sets.
    pub mode: u32,
}

pub fn status_of(file: &File) -> io::Result<Status> {
    let file = file.metadata()?;
    let (owner, mode) = (User(file.uid()), file.mode() & 0o7777);
    Ok(Status { kind: file.file_type(), owner, group: file.gid(), mode })
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub struct Lock {
    _folder: File,
}

pub struct Folder {
    /// An `O_PATH` descriptor, which needs no right to list the folder.
    handle: File,
    path: PathBuf,
}

impl Folder {
    /// Opens the folder that a path leads to, through any links.
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = libc::O_PATH | libc::O_DIRECTORY;
        let handle = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
        Ok(Self { handle, path: path.to_owned() })
    }

    /// The path by which it was reached.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn status(&self) -> io::Result<Status> {
        status_of(&self.handle)
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        set_mode(&self.as_file()?, mode)
    }

    /// Waits until its entries are on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.as_file()?.sync_all()
    }

    /// Waits for the folder's own lock, which leaves no file in it.
    pub fn lock_itself(&self) -> io::Result<Lock> {
        let folder = self.as_file()?;
        // A file system that has no locks is still safe for one command at a time.
        let _ = folder.lock();
        Ok(Lock { _folder: folder })
    }

    fn as_file(&self) -> io::Result<File> {
        self.open_at(".", OFlags::RDONLY, 0)
    }

    /// What has that name, if anything.
    pub fn entry(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Status>> {
        match self.open_at(name, OFlags::PATH, 0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => status_of(&file?).map(Some),
        }
    }

    pub fn subfolder(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        let handle = self.open_at(&name, OFlags::PATH | OFlags::DIRECTORY, 0)?;
        Ok(Self { handle, path: self.path.join(name.as_ref()) })
    }

    /// Opens a file to read. A FIFO in its place does not hang the call.
    pub fn open_file(&self, name: impl AsRef<OsStr>) -> io::Result<File> {
        self.open_at(name, OFlags::RDONLY | OFlags::NONBLOCK, 0)
    }

    /// Makes a file that was not there, with `mode` less the umask.
    pub fn create_file(&self, name: impl AsRef<OsStr>, mode: u32) -> io::Result<File> {
        self.open_at(name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode)
    }

    /// Waits for the lock on a file, which is made if need be. It lasts until the result is dropped.
    pub fn lock(&self, name: impl AsRef<OsStr>) -> io::Result<File> {
        let file = self.open_at(name, OFlags::RDWR | OFlags::CREATE, 0o600)?;
        file.lock()?;
        Ok(file)
    }

    /// Makes a folder, with `mode` less the umask.
    pub fn create_folder(&self, name: impl AsRef<OsStr>, mode: u32) -> io::Result<()> {
        Ok(mkdirat(&self.handle, name.as_ref(), Mode::from(mode))?)
    }

    pub fn read_link(&self, name: impl AsRef<OsStr>) -> io::Result<PathBuf> {
        let target = readlinkat(&self.handle, name.as_ref(), Vec::new())?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }

    pub fn create_link(&self, name: impl AsRef<OsStr>, target: &Path) -> io::Result<()> {
        Ok(symlinkat(target, &self.handle, name.as_ref())?)
    }

    /// Gives a file, or a link itself, the same name in another folder too.
    pub fn hard_link(&self, name: impl AsRef<OsStr>, to: &Self) -> io::Result<()> {
        Ok(linkat(&self.handle, name.as_ref(), &to.handle, name.as_ref(), AtFlags::empty())?)
    }

    /// Moves an entry in one step, over whatever has the new name.
    pub fn rename(
        &self,
        name: impl AsRef<OsStr>,
        to: &Self,
        new_name: impl AsRef<OsStr>,
    ) -> io::Result<()> {
        Ok(renameat(&self.handle, name.as_ref(), &to.handle, new_name.as_ref())?)
    }

    /// Removes a file or a link, if it is there.
    pub fn remove(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        self.unlink(name, AtFlags::empty())
    }

    /// Removes an empty folder, if it is there.
    pub fn remove_folder(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        self.unlink(name, AtFlags::REMOVEDIR)
    }

    fn unlink(&self, name: impl AsRef<OsStr>, flags: AtFlags) -> io::Result<()> {
        match unlinkat(&self.handle, name.as_ref(), flags) {
            Err(Errno::NOENT) => Ok(()),
            result => Ok(result?),
        }
    }

    fn open_at(&self, name: impl AsRef<OsStr>, flags: OFlags, mode: u32) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(openat(&self.handle, name.as_ref(), flags, Mode::from(mode))?.into())
    }
}
