//! The note of what our setters have replaced on one card, from which any process can put it back.
//!
//! It is a text file in `/run/omnivml`. After the line with the format, each line has, between
//! tabs, a setting's key, the owner's value, and the values of ours that the card may have now.
//! The note is saved before the card is written to, with both the old and the new value as ours,
//! so it is true wherever the process is killed.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read, Write},
    str::FromStr,
    time::Duration,
};

use super::{super::AmdGpu, LEVEL};
use crate::{
    gpu::{Error, Fallback, Result},
    os::{file, folder::Folder, user::User},
    util::time,
};

const FORMAT: &str = "omnivml note 1";
const FOLDER: &str = "omnivml";
const LONGEST_NOTE: u64 = 1 << 20;
/// A setter takes a few seconds if it must wake the card. One that is stopped must not hang others.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    owners: String,
    /// One value, or more if a change was cut short. The first is the last that is known to be set.
    ours: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Note(BTreeMap<String, Entry>);

impl Note {
    /// The note as it is now, for a reading. It is empty if it cannot be read or trusted.
    pub fn peek(gpu: &AmdGpu) -> Self {
        let run = gpu.platform.root.path().join("run");
        let read = || {
            let folder = trusted_folder(&Folder::open(&run).ok()?).ok()?;
            Self::load(&folder, &file_name(gpu).ok()?).ok()
        };
        read().unwrap_or_default()
    }

    fn load(folder: &Folder, name: &str) -> io::Result<Self> {
        let mut text = String::new();
        match folder.open_file(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            file => file?.take(LONGEST_NOTE).read_to_string(&mut text)?,
        };
        let mut lines = text.lines();
        if lines.next() != Some(FORMAT) {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut note = Self::default();
        for line in lines {
            let mut fields = line.split('\t').map(str::to_owned);
            let (key, owners) = fields.next().zip(fields.next()).ok_or(ErrorKind::InvalidData)?;
            note.0.insert(key, Entry { owners, ours: fields.collect() });
        }
        Ok(note)
    }

    fn store(&self, folder: &Folder, name: &str) -> io::Result<()> {
        if self.is_empty() {
            return folder.remove(name);
        }
        let mut text = format!("{FORMAT}\n");
        for (key, entry) in &self.0 {
            text += &format!("{key}\t{}", entry.owners);
            for value in &entry.ours {
                text += &format!("\t{value}");
            }
            text += "\n";
        }
        let draft = format!("{name}.new");
        folder.remove(&draft)?;
        folder.create_file(&draft, 0o644)?.write_all(text.as_bytes())?;
        folder.rename(&draft, folder, name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// What a setter of ours replaced, or what [`remember`](Self::remember) was given.
    pub fn owners<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let Some(entry) = self.0.get(key) else { return Ok(None) };
        entry.owners.parse().map(Some).map_err(|_| Error::NoNote)
    }

    pub fn ours(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], |entry| &entry.ours)
    }

    /// Keeps a fact that is no setting.
    pub fn remember(&mut self, key: &str, value: impl Display) {
        self.0.insert(key.into(), Entry { owners: value.to_string(), ours: Vec::new() });
    }

    pub fn forget(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// A value that is none of ours has been set by the owner since, and is no longer ours to undo.
    pub fn forget_if_retuned(&mut self, key: &str, shown: impl Display) {
        if !self.ours(key).contains(&shown.to_string()) {
            self.forget(key);
        }
    }
}

/// `/run/omnivml`, unless another user could have put a note there.
fn trusted_folder(run: &Folder) -> io::Result<Folder> {
    let folder = run.subfolder(FOLDER)?;
    let status = folder.status()?;
    // Only root can make it in the real `/run`. Under another root folder it is the user's own.
    let is_ours = status.owner == User::ROOT || status.owner == User::current();
    if !is_ours || status.mode & 0o022 != 0 {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(folder)
}

/// A card starts afresh at each boot and each time that its driver is bound, which makes its files
/// anew. So the name has both, and an earlier note is never found.
fn file_name(gpu: &AmdGpu) -> Result<String> {
    let boot = gpu.platform.root.text("proc/sys/kernel/random/boot_id").optional()?;
    let boot = boot.unwrap_or_default().replace('/', "");
    let (_, inode) = file::id(&gpu.dir().path().join(LEVEL)).unwrap_or_default();
    Ok(format!("{}_{boot}_{inode}", gpu.card.pci.address))
}

/// A change of one setting.
pub struct Step {
    key: &'static str,
    from: String,
    to: String,
}

impl Step {
    pub fn new(key: &'static str, from: impl Display, to: impl Display) -> Self {
        Self { key, from: from.to_string(), to: to.to_string() }
    }
}

/// The sole right to change a card, among all threads and processes, with the card's note.
pub struct Change {
    pub note: Note,
    saved: Note,
    folder: Folder,
    name: String,
    lock: File,
}

fn unless_there(made: io::Result<()>) -> io::Result<()> {
    match made {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}

fn note_error(error: io::Error) -> Error {
    if error.kind() == ErrorKind::PermissionDenied { Error::NoPermission } else { Error::NoNote }
}

impl Change {
    pub fn begin(gpu: &AmdGpu) -> Result<Self> {
        let (folder, lock) = Self::open(gpu).map_err(note_error)?;
        let start = time::now();
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if time::since(start) < LONGEST_WAIT => {
                    time::sleep(Duration::from_millis(5));
                }
                Err(_) => return Err(Error::NoNote),
            }
        }
        let name = file_name(gpu)?;
        let note = Note::load(&folder, &name).map_err(note_error)?;
        Ok(Self { saved: note.clone(), note, folder, name, lock })
    }

    fn open(gpu: &AmdGpu) -> io::Result<(Folder, File)> {
        let run = gpu.platform.root.path().join("run");
        unless_there(fs::create_dir(&run))?;
        let run = Folder::open(&run)?;
        unless_there(run.create_folder(FOLDER, 0o755))?;
        let folder = trusted_folder(&run)?;
        // Whoever can open a file can lock it, so no other user may.
        let name = format!("{}.lock", gpu.card.pci.address);
        unless_there(folder.create_file(&name, 0o600).map(drop))?;
        let lock = folder.open_file(&name)?;
        Ok((folder, lock))
    }

    pub fn save(&mut self) -> Result<()> {
        if self.note != self.saved {
            self.note.store(&self.folder, &self.name).map_err(note_error)?;
            self.saved = self.note.clone();
        }
        Ok(())
    }

    /// Notes `steps`, and lets `write` make them. If that fails, `undo` puts their old values back.
    /// A reset is a change like any other: a setting that is as its owner had it leaves the note.
    pub fn make(
        &mut self,
        steps: &[Step],
        write: impl FnOnce() -> Result<()>,
        undo: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let before = self.note.clone();
        for Step { key, from, to } in steps {
            let first = || Entry { owners: from.clone(), ours: vec![from.clone()] };
            let entry = self.note.0.entry((*key).into()).or_insert_with(first);
            if !entry.ours.contains(to) {
                entry.ours.push(to.clone());
            }
        }
        if let Err(error) = self.save() {
            self.note = before;
            return Err(error);
        }

        if let Err(error) = write() {
            // The firmware that failed the change may fail once more. If it goes on failing, the
            // note stays as it is, so that a later reset can finish the job.
            let undone = undo().or_else(|_| undo());
            if matches!(undone, Ok(()) | Err(Error::NoPermission | Error::NotSupported)) {
                self.note = before;
            }
            return Err(error);
        }

        for Step { key, to, .. } in steps {
            match self.note.0.get_mut(*key) {
                Some(entry) if entry.owners != *to => entry.ours = vec![to.clone()],
                _ => self.note.forget(key),
            }
        }
        Ok(())
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        // To close it is not enough: a child that the host has forked meanwhile shares the lock.
        let _ = self.lock.unlock();
    }
}
