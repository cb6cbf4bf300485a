//! A copy, in memory, of the paths in an access log and of all that lies on the way to them.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    io::{self, Write},
    iter,
    path::{Path, PathBuf},
};

use tar::{EntryType, Header};

use super::privacy;
use crate::{
    backend::support::Aliases,
    machine::{
        Dir,
        access_log::{Access, AccessLog},
        drm,
    },
};

/// The largest file that a back end reads is `pci.ids`.
const SIZE_LIMIT: u64 = 16 << 20;
/// As many links as the kernel follows in one path.
const LINK_LIMIT: usize = 40;

enum Entry {
    Folder,
    Link(PathBuf),
    /// A device node, or a file that was not opened. It is stored empty, which is no value.
    StandIn,
    File(Vec<u8>),
}

pub struct Snapshot {
    root: PathBuf,
    /// By path from the root. No path leads through a link, so folders sort before their contents.
    entries: BTreeMap<PathBuf, Entry>,
    pub aliases: Aliases,
}

impl Snapshot {
    pub fn new(root: &Path) -> Self {
        let entries = BTreeMap::from([("sys".into(), Entry::Folder)]);
        Self { root: root.to_owned(), entries, aliases: Aliases::default() }
    }

    /// One that holds a single file, and nothing of the machine.
    pub fn of_file(name: &str, bytes: Vec<u8>) -> Self {
        let entries = BTreeMap::from([(name.into(), Entry::File(bytes))]);
        Self { root: PathBuf::new(), entries, aliases: Aliases::default() }
    }

    pub fn insert(&mut self, name: &str, bytes: Vec<u8>) {
        self.entries.insert(name.into(), Entry::File(bytes));
    }

    pub fn add(&mut self, accesses: &AccessLog) {
        for (path, access) in accesses {
            let Ok(path) = path.strip_prefix(&self.root) else { continue };
            if !privacy::is_of_machine(path) {
                continue;
            }
            if let Some((pid, within)) = privacy::of_process(path) {
                self.add_of_process(path, pid, within, *access);
                continue;
            }
            match (self.follow(path), access) {
                (Some(file), Access::Opened) => self.add_contents(file),
                (Some(folder), Access::Listed) if folder != Path::new("proc") => {
                    for name in Dir::new(self.root.join(&folder)).names().unwrap_or_default() {
                        self.add_entry(&folder.join(name));
                    }
                }
                _ => {}
            }
        }
    }

    /// Adds each folder and link on the way to `path`, and gives the place that it leads to.
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let mut ahead: Vec<_> = path.iter().rev().map(OsStr::to_owned).collect();
        let (mut here, mut links) = (PathBuf::new(), 0);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                if !here.pop() {
                    return None;
                }
            } else if name != "." {
                here.push(name);
                if let Entry::Link(target) = self.add_entry(&here)? {
                    ahead.extend(target.iter().rev().map(OsStr::to_owned));
                    here.pop();
                    links += 1;
                    if links > LINK_LIMIT {
                        return None;
                    }
                }
            }
        }
        Some(here)
    }

    /// Adds what is at `path`, without opening it.
    fn add_entry(&mut self, path: &Path) -> Option<&Entry> {
        if privacy::of_process(path).is_some() {
            return None;
        }
        if !self.entries.contains_key(path) {
            self.entries.insert(path.to_owned(), self.entry_at(path)?);
        }
        self.entries.get(path)
    }

    /// Only the kernel's links are kept. Any other may lead into someone's home, so what it leads
    /// to is stored under the link's own name.
    fn entry_at(&self, path: &Path) -> Option<Entry> {
        let mut place = self.root.join(path);
        if place.symlink_metadata().ok()?.is_symlink() {
            if let Some(target) = self.relative_target(path)
                && privacy::is_kernels_link(path, &target)
            {
                return Some(Entry::Link(target));
            }
            place = place.canonicalize().ok()?;
            if !place.starts_with(self.root.canonicalize().ok()?) {
                return None;
            }
        }
        Some(if place.is_dir() { Entry::Folder } else { Entry::StandIn })
    }

    /// An absolute link would lead out of the unpacked archive.
    fn relative_target(&self, link: &Path) -> Option<PathBuf> {
        let target = fs::read_link(self.root.join(link)).ok()?;
        if target.is_relative() {
            return Some(target);
        }
        let up: PathBuf = iter::repeat_n("..", link.iter().count() - 1).collect();
        Some(up.join(target.strip_prefix(&self.root).ok()?))
    }

    fn add_contents(&mut self, path: PathBuf) {
        if matches!(self.entries.get(&path), Some(Entry::StandIn)) && !path.starts_with("dev") {
            let bytes = self.read(&path).unwrap_or_default();
            let bytes = privacy::file(&path, bytes, &mut self.aliases);
            self.entries.insert(path, Entry::File(bytes));
        }
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        if !self.root.join(path).is_file() {
            return None;
        }
        Dir::new(&self.root).whole(path.to_str()?, SIZE_LIMIT).ok()
    }

    /// Every process's descriptors are looked at, and only what concerns a GPU may be kept.
    fn add_of_process(&mut self, path: &Path, pid: &str, within: &Path, access: Access) {
        let whole = self.root.join(path);
        let entry = match access {
            _ if self.entries.contains_key(path) => None,
            Access::Tested if within == Path::new("") && whole.exists() => Some(Entry::Folder),
            Access::Tested => {
                let target = fs::read_link(&whole).ok().filter(privacy::is_public);
                target.map(|target| Entry::Link(with_kernel_name(&target, &whole)))
            }
            Access::Opened => (self.read(path))
                .and_then(|bytes| privacy::process_file(pid, within, &bytes))
                .map(|text| Entry::File(text.into())),
            Access::Listed => None,
        };
        if let Some(entry) = entry {
            let folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
            self.entries.extend(folders.map(|folder| (folder.to_owned(), Entry::Folder)));
            self.entries.insert(path.to_owned(), entry);
        }
    }

    /// Adds it to an archive, within `folder`, and without owners or times.
    pub fn append_to(
        &self,
        archive: &mut tar::Builder<impl Write>,
        folder: &Path,
    ) -> io::Result<()> {
        for (path, entry) in &self.entries {
            let (kind, mode, bytes) = match entry {
                Entry::Folder => (EntryType::Directory, 0o755, &[][..]),
                Entry::Link(_) => (EntryType::Symlink, 0o777, &[][..]),
                Entry::StandIn => (EntryType::Regular, 0o644, &[][..]),
                Entry::File(bytes) => (EntryType::Regular, 0o644, &bytes[..]),
            };
            let mut header = Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_size(bytes.len() as u64);
            header.set_uid(0);
            header.set_gid(0);
            match entry {
                Entry::Link(target) => {
                    archive.append_link(&mut header, folder.join(path), target)?
                }
                Entry::StandIn => {
                    let path = with_kernel_name(path, &self.root.join(path));
                    archive.append_data(&mut header, folder.join(path), bytes)?;
                }
                _ => archive.append_data(&mut header, folder.join(path), bytes)?,
            }
        }
        Ok(())
    }
}

/// An archive keeps no device numbers, so a DRM node goes in under the kernel's name for it, which
/// says the same. `path` is what this machine calls it, and `device` leads to it.
fn with_kernel_name(path: &Path, device: &Path) -> PathBuf {
    match path.file_name().and_then(OsStr::to_str) {
        Some(called) if drm::is_node(path) => path.with_file_name(drm::kernel_name(device, called)),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::file::symlink;

    #[test]
    fn links_stay_within_the_archive_and_loops_end() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("root");
        fs::create_dir_all(root.join("sys/tree")).unwrap();
        fs::write(root.join("sys/tree/model"), "board").unwrap();
        fs::write(folder.path().join("outside"), "secret").unwrap();
        symlink(root.join("sys/tree"), root.join("sys/absolute")).unwrap();
        symlink(folder.path().join("outside"), root.join("sys/away")).unwrap();
        symlink("../../outside", root.join("sys/up")).unwrap();
        symlink("loop", root.join("sys/loop")).unwrap();

        let mut snapshot = Snapshot::new(&root);
        let paths = ["sys/absolute/model", "sys/away", "sys/up", "sys/loop"];
        snapshot.add(&paths.map(|path| (root.join(path), Access::Opened)).to_vec());

        let link = &snapshot.entries[Path::new("sys/absolute")];
        assert!(matches!(link, Entry::Link(target) if target == Path::new("../sys/tree")));
        let files = snapshot.entries.values().filter_map(|entry| match entry {
            Entry::File(bytes) => Some(&bytes[..]),
            _ => None,
        });
        assert_eq!(files.collect::<Vec<_>>(), [b"board"]);
    }
}
