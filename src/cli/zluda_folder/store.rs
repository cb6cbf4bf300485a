//! Our subfolder in ZLUDA's folder.
//!
//! NVML's names there become links to a copy of our library in the subfolder, which also keeps what
//! they were. Each name changes by one `rename`, and only while both its old and its new file are
//! whole. So the folder works at every moment, and either command can take up whatever a killed
//! one left. On Windows, the name becomes the copy itself.

use std::{io, path::Path};

use serde_json::{Value, json};

use super::belongs_to_another;
use crate::{
    cli::{
        Context, Outcome,
        files::{self, Contents, Draft, Mode},
    },
    os::{
        folder::{Folder, HAS_LINKS},
        names::{NVML, NVML_NAMES, ZLUDA_NVML},
        user::User,
    },
    util::own_files::is_own_content,
};

pub const NAME: &str = "omnivml-nvml";
/// The newest format of the subfolder that this release reads.
const FORMAT: u64 = 1;
const RECORD: &str = "install.json";
const ORIGINALS: &str = "original";
const DRAFT: &str = "draft";

/// Whether one of NVML's names is our link, or on a system without links our library.
pub fn is_replaced(zluda: &Folder, name: &str) -> bool {
    if !HAS_LINKS {
        return holds_ours(zluda, name);
    }
    zluda.read_link(name).is_ok_and(|target| target == Path::new(NAME).join(NVML))
}

pub fn has_our_library(zluda: &Folder) -> bool {
    if !HAS_LINKS {
        return holds_ours(zluda, NVML);
    }
    zluda.subfolder(NAME).is_ok_and(|store| holds_ours(&store, NVML))
}

fn holds_ours(folder: &Folder, name: &str) -> bool {
    matches!(files::read(folder, name), Ok(Some(library)) if is_own_content(&library.bytes))
}

pub struct Store<'a> {
    zluda: &'a Folder,
    folder: Folder,
    originals: Folder,
}

impl<'a> Store<'a> {
    /// Opens the subfolder, and makes what it lacks. A refusal leaves everything as it was.
    pub fn open(zluda: &'a Folder) -> Outcome<Self> {
        let folder = trusted_subfolder(zluda, NAME)?;
        check_record(&folder)?;
        if HAS_LINKS && folder.entry(ORIGINALS).context("open", folder.path())?.is_none() {
            mend_dangling_links(zluda, &folder).context("write to", zluda.path())?;
        }
        let originals = trusted_subfolder(&folder, ORIGINALS)?;
        Ok(Self { zluda, folder, originals })
    }

    pub fn install(&self, library: &[u8]) -> io::Result<()> {
        // Whoever could load ZLUDA's NVML must be able to load ours, so the umask has no say.
        let mode = self.zluda.status()?.mode;
        for own in [&self.folder, &self.originals] {
            if own.status()?.mode != mode {
                own.set_mode(mode)?;
            }
        }
        self.keep_upgrade()?;
        let record = json!({"version": FORMAT, "omnivml": env!("CARGO_PKG_VERSION")});
        self.write(&self.folder, RECORD, format!("{record:#}\n").as_bytes(), 0o644)?;
        if !HAS_LINKS {
            if !is_replaced(self.zluda, NVML) {
                self.keep_original(NVML)?;
            }
            return self.write(self.zluda, NVML, library, 0o755);
        }
        self.write(&self.folder, NVML, library, 0o755)?;
        for name in NVML_NAMES {
            if !is_replaced(self.zluda, name) {
                self.keep_original(name)?;
                self.draft().link(self.zluda, name, &Path::new(NAME).join(NVML))?;
            }
        }
        self.zluda.sync()
    }

    /// Files that someone else has put in the subfolder stay, and so then does the subfolder.
    pub fn uninstall(&self) -> io::Result<()> {
        self.keep_upgrade()?;
        for name in NVML_NAMES {
            if !is_replaced(self.zluda, name) {
                // The name belongs to a ZLUDA that was unpacked since.
                self.originals.remove(name)?;
            } else if self.originals.entry(name)?.is_some() {
                self.originals.rename(name, self.zluda, name)?;
            } else {
                self.zluda.remove(name)?;
            }
        }
        self.zluda.sync()?;
        for name in [NVML, DRAFT, RECORD] {
            self.folder.remove(name)?;
        }
        match self.folder.remove_folder(ORIGINALS).and_then(|()| self.zluda.remove_folder(NAME)) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
            result => result,
        }
    }

    fn draft(&self) -> Draft<'_> {
        Draft { folder: &self.folder, name: DRAFT }
    }

    fn write(&self, to: &Folder, name: &str, bytes: &[u8], mode: u32) -> io::Result<()> {
        if files::read(to, name)?.is_some_and(|present| present.bytes == bytes) {
            return Ok(());
        }
        self.draft().write(to, name, bytes, Mode::Exactly(mode))?;
        to.sync()
    }

    /// A hard link keeps the owner and the times too. Where the kernel refuses one, a copy does.
    fn keep_original(&self, name: &str) -> io::Result<()> {
        self.originals.remove(name)?;
        if self.zluda.hard_link(name, &self.originals).is_err() {
            if let Ok(target) = self.zluda.read_link(name) {
                self.originals.create_link(name, &target)?;
            } else if let Some(file) = files::read(self.zluda, name)? {
                self.keep_copy(name, &file)?;
            }
        }
        self.originals.sync()
    }

    fn keep_copy(&self, name: &str, file: &Contents) -> io::Result<()> {
        let mode = Mode::Exactly(file.status.mode & 0o777);
        self.draft().write(&self.originals, name, &file.bytes, mode)
    }

    /// `cp new/* zluda/` writes through our links, and so puts ZLUDA's newest NVML in place of our
    /// library. That becomes the original of each name that would not lead to it otherwise.
    fn keep_upgrade(&self) -> io::Result<()> {
        let Some(newest) = files::read(&self.folder, NVML)? else { return Ok(()) };
        if is_own_content(&newest.bytes) {
            return Ok(());
        }
        for name in NVML_NAMES {
            if is_replaced(self.zluda, name) && !self.original_leads_to(name, &newest)? {
                self.keep_copy(name, &newest)?;
            }
        }
        self.originals.sync()
    }

    fn original_leads_to(&self, name: &str, newest: &Contents) -> io::Result<bool> {
        let Ok(target) = self.originals.read_link(name) else { return Ok(false) };
        // One of NVML's names may have been a link to the other, which is seen to in its turn.
        if NVML_NAMES.iter().any(|other| target == Path::new(other)) {
            return Ok(true);
        }
        Ok(target == Path::new(ZLUDA_NVML)
            && files::read(self.zluda, ZLUDA_NVML)?.is_some_and(|own| own.bytes == newest.bytes))
    }
}

/// A subfolder that is the caller's, or root's in a folder of root's. It is made if it is absent.
fn trusted_subfolder(parent: &Folder, name: &str) -> Outcome<Folder> {
    let path = parent.path().join(name);
    let folder = match files::open_or_create(parent, name, 0o755) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
            return Err(is_not_ours(&path, "folder"));
        }
        folder => folder.context("write to", parent.path())?,
    };
    let owner = folder.status().context("open", &path)?.owner;
    let parents_owner = parent.status().context("open", parent.path())?.owner;
    if owner == User::current() || owner == User::ROOT && parents_owner == User::ROOT {
        Ok(folder)
    } else {
        Err(belongs_to_another(&path, owner))
    }
}

fn is_not_ours(path: &Path, kind: &str) -> String {
    format!(
        "{} is a link, or not the {kind} that omnivml makes; remove it and try again",
        path.display()
    )
}

fn check_record(store: &Folder) -> Outcome {
    let path = store.path().join(RECORD);
    if store.entry(RECORD).context("read", &path)?.is_none() {
        return Ok(());
    }
    let Some(record) = files::read(store, RECORD).context("read", &path)? else {
        return Err(is_not_ours(&path, "file"));
    };
    let record: Value = serde_json::from_slice(&record.bytes).unwrap_or_default();
    match record["version"].as_u64() {
        Some(FORMAT) => Ok(()),
        Some(version) if version > FORMAT => {
            Err(format!("{} has format {version}, which needs a newer omnivml", path.display()))
        }
        _ => Err(format!("{} is damaged; remove that file and try again", path.display())),
    }
}

/// If the originals were deleted from under our links, the names lead to ZLUDA's own NVML again.
fn mend_dangling_links(zluda: &Folder, store: &Folder) -> io::Result<()> {
    if zluda.entry(ZLUDA_NVML)?.is_none() {
        return Ok(());
    }
    for name in NVML_NAMES {
        if is_replaced(zluda, name) {
            Draft { folder: store, name: DRAFT }.link(zluda, name, Path::new(ZLUDA_NVML))?;
        }
    }
    Ok(())
}
