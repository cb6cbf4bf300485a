//! What each process had open when it was last read, so that a scan reads only what has changed.
//!
//! Nothing in `/proc` tells that a process has swapped one descriptor for another. But it has to
//! run to do that, so one whose CPU time stands still is not read again. (Of two processes that
//! share a table through `CLONE_FILES`, only the one that ran is.) In a copy of `/proc`, the time
//! of the `fd` folder serves.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{Holder, NodeTest, Scan, drm_name, namespace::Namespace};
use crate::{
    gpu::{Error, Fallback, Result},
    machine::{Dir, drm, noting_faults},
    os::changes,
    util::time,
};

/// How many processes are kept that were asked about by pid and never listed.
const MOST_UNLISTED: usize = 1024;

pub struct Table {
    proc: Dir,
    is_node: NodeTest,
    pub namespace: Namespace,
    /// By folder, as `holders` is.
    processes: BTreeMap<u32, Entry>,
    holders: BTreeMap<u32, (u32, Holder)>,
    /// How many processes the last listing had.
    listed: usize,
}

#[derive(Default)]
struct Entry {
    /// That of its folder, which is another when the pid is used again. `None` until it is listed.
    inode: Option<u64>,
    /// Its pid, and its [`stamp`](Table::stamp) just before it was read. `None` if it is to be read.
    read: Option<(u32, Duration)>,
    /// Until when a question about this very process is answered without a look at it.
    shared_until: Option<Instant>,
}

impl Table {
    pub fn new(proc: &Dir, is_node: NodeTest, namespace: Namespace) -> Self {
        Self {
            proc: proc.clone(),
            is_node,
            namespace,
            processes: BTreeMap::new(),
            holders: BTreeMap::new(),
            listed: 0,
        }
    }

    /// The holders as last read, of the folders that pass the test.
    pub fn scan(&self, is_wanted: impl Fn(u32) -> bool) -> Scan {
        let wanted = self.holders.iter().filter(|(folder, _)| is_wanted(**folder));
        Scan {
            holders: wanted.map(|(_, holder)| holder.clone()).collect(),
            is_nested: self.namespace.depth > 0,
        }
    }

    pub fn update_all(&mut self) -> Result<()> {
        self.list()?;
        let folders: Vec<u32> = self.processes.keys().copied().collect();
        for folder in folders {
            self.update(folder)?;
        }
        Ok(())
    }

    /// Brings a few processes up to date. They are mostly at work, and so have to be read each time;
    /// each reading is therefore shared for a moment.
    pub fn update_these(&mut self, folders: &[u32]) -> Result<()> {
        self.forget_unlisted();
        for &folder in folders {
            let start = time::now();
            if self.processes.entry(folder).or_default().shared_until > Some(start) {
                continue;
            }
            self.update(folder)?;
            self.processes.entry(folder).or_default().shared_until =
                Some(time::shared_until(start));
        }
        Ok(())
    }

    /// Without a listing, nothing else would take out the processes that have ended.
    fn forget_unlisted(&mut self) {
        if self.processes.len() > self.listed + MOST_UNLISTED {
            self.processes.retain(|_, entry| entry.inode.is_some());
            self.holders.retain(|folder, _| self.processes.contains_key(folder));
        }
    }

    /// Adds the processes that have started, unread, and takes out those that have ended.
    fn list(&mut self) -> Result<()> {
        let mut listed = Vec::new();
        for (name, inode) in self.proc.inodes().optional()?.unwrap_or_default() {
            if let Some(folder) = name.to_str().and_then(|name| name.parse::<u32>().ok()) {
                listed.push((folder, inode));
            }
        }
        listed.sort_unstable();
        let is_listed = |folder: u32| listed.binary_search_by_key(&folder, |entry| entry.0).is_ok();
        self.processes.retain(|&folder, _| is_listed(folder));
        self.holders.retain(|&folder, _| is_listed(folder));
        for &(folder, inode) in &listed {
            let entry = self.processes.entry(folder).or_default();
            if entry.inode == Some(inode) {
                continue;
            }
            // Short of memory, the kernel drops inodes and later numbers them anew. That is no
            // reason to read every process: one that has taken over a pid has another CPU time.
            let read = if self.namespace.is_live { entry.read } else { None };
            *entry = Entry { inode: Some(inode), read, shared_until: None };
        }
        self.listed = listed.len();
        Ok(())
    }

    /// A time that stays the same only while a process's descriptors do.
    fn stamp(&self, folder: u32, pid: u32) -> Option<Duration> {
        if self.namespace.is_live {
            changes::cpu_time(pid)
        } else {
            self.proc.change_time(&format!("{folder}/fd"))
        }
    }

    /// Reads a process if it may have changed.
    fn update(&mut self, folder: u32) -> Result<()> {
        let last = self.processes.get(&folder).and_then(|entry| entry.read);
        if last.is_some_and(|(pid, stamp)| self.stamp(folder, pid) == Some(stamp)) {
            return Ok(());
        }
        self.processes.entry(folder).or_default().read = None;
        let Some(pid) = self.namespace.pid(&self.proc, folder) else {
            self.holders.remove(&folder);
            return Ok(());
        };
        // It comes first, so that a change while the process is read shows the next time.
        let stamp = self.stamp(folder, pid);
        let descriptors = self.proc.join(format!("{folder}/fd"));
        let names = match descriptors.names() {
            Ok(names) => names,
            Err(Error::Exhausted) => return Err(Error::Exhausted),
            // It is another user's, or has just exited. Our rights may change, so it is tried again.
            Err(_) => {
                self.holders.remove(&folder);
                return Ok(());
            }
        };
        let (holder, met_fault) = noting_faults(|| self.holder(folder, &descriptors, &names));
        if holder.drm.is_empty() && holder.others.is_empty() {
            self.holders.remove(&folder);
        } else {
            self.holders.insert(folder, (pid, holder));
        }
        if !met_fault {
            self.processes.entry(folder).or_default().read = stamp.map(|stamp| (pid, stamp));
        }
        Ok(())
    }

    /// The GPUs' nodes among a process's descriptors.
    fn holder(&self, folder: u32, descriptors: &Dir, names: &[String]) -> Holder {
        let mut holder = Holder { folder, ..Holder::default() };
        for name in names {
            let (Ok(fd), Ok(target)) = (name.parse(), descriptors.link(name)) else { continue };
            let path = target.to_str().unwrap_or_default();
            if let Some(node) = drm_name(path) {
                holder.drm.push((fd, drm::kernel_name(&descriptors.path().join(name), node)));
            } else if (self.is_node)(path) {
                holder.others.push(path.to_owned());
            }
        }
        holder
    }
}
