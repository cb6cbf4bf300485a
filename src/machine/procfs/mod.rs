//! Which processes have a GPU open, from `/proc`.

mod namespace;
mod table;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use namespace::Namespace;
use table::Table;

use super::{Dir, fdinfo::Fdinfo};
use crate::{
    gpu::{Error, Result},
    util::{ForkLocal, text, time},
};

/// The most time between two whole searches under [`Search::Periodically`].
const LONGEST_PAUSE: Duration = Duration::from_millis(1500);

/// When a scan looks for processes that have opened a GPU since the last one. That takes a system
/// call for each process, and more for those that have run. The first scan of all always looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Now,
    /// As often as takes half a percent of a CPU.
    Periodically,
    /// The holders that are already known are enough.
    Never,
}

pub struct Procfs {
    dir: Dir,
    is_node: NodeTest,
    state: ForkLocal<State>,
}

#[derive(Default)]
struct State {
    table: Option<Table>,
    /// The last whole scan, and until when it is shared.
    latest: Option<(Instant, Arc<Scan>)>,
    next_periodic_search: Option<Instant>,
}

/// The processes that had a GPU's device node open at one moment, by pid.
#[derive(Clone, Default)]
pub struct Scan {
    pub holders: BTreeMap<u32, Holder>,
    /// Whether `/proc` belongs to an outer namespace, so that folders are not named by our pids.
    is_nested: bool,
}

#[derive(Clone, Default)]
pub struct Holder {
    /// The process's folder in `/proc`. It differs from the pid if `/proc` is an outer namespace's.
    folder: u32,
    /// The paths of the GPUs' nodes that it has open outside `/dev/dri`.
    others: Vec<String>,
    /// Each descriptor on a node of `/dev/dri`, and the kernel's name for that node.
    drm: Vec<(u32, String)>,
}

/// One connection to a GPU.
pub struct Client {
    pub pid: u32,
    pub id: u64,
    pub info: Fdinfo,
}

/// Whether a path is that of a device node through which a process uses a GPU.
pub type NodeTest = fn(&str) -> bool;

/// The name in `/dev/dri` of the node at `path`, if it is there.
pub fn drm_name(path: &str) -> Option<&str> {
    path.strip_prefix("/dev/dri/")
}

impl Holder {
    /// Whether it has a node outside `/dev/dri` open that passes the test.
    pub fn has_open(&self, is_node: NodeTest) -> bool {
        self.others.iter().any(|path| is_node(path))
    }
}

impl Scan {
    /// Our pid of each holder by the pid that an outer namespace's `/proc` gives it. That is the
    /// kernel's own pid if `/proc` is the host's.
    pub fn outer_pids(&self) -> BTreeMap<u32, u32> {
        if !self.is_nested {
            return BTreeMap::new();
        }
        self.holders.iter().map(|(&pid, holder)| (holder.folder, pid)).collect()
    }
}

impl Procfs {
    /// `is_node` knows the nodes to look for besides those in `/dev/dri`.
    pub fn new(root: &Dir, is_node: NodeTest) -> Self {
        Self { dir: root.join("proc"), is_node, state: ForkLocal::new() }
    }

    /// Whether our pids are the kernel's own, which are the ones that drivers publish.
    pub fn has_host_pids(&self) -> bool {
        namespace::has_host_pids(&self.dir)
    }

    /// Those of a driver's pids that are known to have ended. Where `/proc` hides other users'
    /// processes, one that is missing from it may well be running.
    pub fn ended(&self, pids: &[u32]) -> Vec<u32> {
        let (shown, missing): (Vec<u32>, Vec<u32>) =
            pids.iter().partition(|pid| self.dir.has(&pid.to_string()));
        let is_another_users = |pid: &u32| self.dir.join(format!("{pid}/fd")).names().is_err();
        let shows_others = || self.dir.has("1") || shown.iter().any(is_another_users);
        if missing.is_empty() || !shows_others() || self.is_mounted_to_hide() {
            return Vec::new();
        }
        missing
    }

    fn is_mounted_to_hide(&self) -> bool {
        let mounts = self.dir.whole("self/mounts", 4 << 20).unwrap_or_default();
        let hides = |mount: &str| mount.contains(" /proc proc ") && mount.contains("hidepid=");
        String::from_utf8_lossy(&mounts).lines().any(hides)
    }

    /// A process's name as it was invoked, else the kernel's short name for it.
    pub fn name(&self, pid: u32) -> Result<String> {
        let folder = match Namespace::of(&self.dir).depth {
            0 => pid,
            _ => self.scan(Search::Now)?.holders.get(&pid).ok_or(Error::NotFound)?.folder,
        };
        let process = self.dir.join(folder.to_string());
        let invoked = process.bytes("cmdline", |bytes| {
            let first = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            text::clean(first)
        });
        match invoked.or_else(|_| process.text("comm")) {
            Err(Error::NotSupported) => Err(Error::NotFound),
            result => result,
        }
    }

    /// A recent scan. One is shared for a moment, so that all GPUs' lists come from one scan on a
    /// crowded machine, and are as good as fresh on a quiet one.
    pub fn scan(&self, search: Search) -> Result<Arc<Scan>> {
        let state = &mut *self.state.lock();
        let start = time::now();
        if let (Some((expiry, scan)), Some(table)) = (&state.latest, &state.table) {
            if start < *expiry {
                return Ok(scan.clone());
            }
            let is_due = state.next_periodic_search <= Some(start);
            if search == Search::Never || search == Search::Periodically && !is_due {
                return Ok(Arc::new(table.scan(|_| true)));
            }
        }
        let namespace = Namespace::of(&self.dir);
        // The host may have mounted another `/proc`.
        state.table.take_if(|table| table.namespace != namespace);
        let table =
            state.table.get_or_insert_with(|| Table::new(&self.dir, self.is_node, namespace));
        table.update_all()?;
        let scan = Arc::new(table.scan(|_| true));
        state.latest = Some((time::shared_until(start), scan.clone()));
        let pause = (time::since(start) * 200).min(LONGEST_PAUSE);
        state.next_periodic_search = Some(start + pause);
        Ok(scan)
    }

    /// A scan of only these processes, by the names of their folders.
    pub fn scan_of(&self, folders: &[u32]) -> Result<Scan> {
        let mut state = self.state.lock();
        let table = self.table(&mut state);
        table.update_these(folders)?;
        Ok(table.scan(|folder| folders.contains(&folder)))
    }

    /// A scan of only this process.
    pub fn scan_of_self(&self) -> Result<Scan> {
        let folder = self.table(&mut self.state.lock()).namespace.own_folder;
        self.scan_of(&[folder])
    }

    fn table<'a>(&self, state: &'a mut State) -> &'a mut Table {
        let new = || Table::new(&self.dir, self.is_node, Namespace::of(&self.dir));
        state.table.get_or_insert_with(new)
    }

    /// The pids of a scan that still have one of the named device nodes open. Unlike fdinfo, this
    /// wakes no GPU.
    pub fn users(&self, scan: &Scan, nodes: &[String]) -> Vec<u32> {
        let mut users = Vec::new();
        for (&pid, holder) in &scan.holders {
            let is_open = |fd: u32| {
                let target = self.dir.link(&format!("{}/fd/{fd}", holder.folder));
                target.is_ok_and(|target| target.to_str().and_then(drm_name).is_some())
            };
            if holder.drm.iter().any(|(fd, node)| nodes.contains(node) && is_open(*fd)) {
                users.push(pid);
            }
        }
        users
    }

    /// The pid, node and fdinfo of each descriptor on the named device nodes. Only their fdinfo is
    /// read, because on some drivers that wakes the GPU.
    pub fn descriptors<'a>(&self, scan: &'a Scan, nodes: &[String]) -> Vec<(u32, &'a str, Fdinfo)> {
        let mut descriptors = Vec::new();
        for (&pid, holder) in &scan.holders {
            for (fd, node) in holder.drm.iter().filter(|(_, node)| nodes.contains(node)) {
                let file = format!("{}/fdinfo/{fd}", holder.folder);
                if let Ok(info) = self.dir.parse(&file, |text| Ok(Fdinfo::new(text))) {
                    descriptors.push((pid, node.as_str(), info));
                }
            }
        }
        descriptors
    }

    /// The connections to the named device nodes, each once, by pid.
    pub fn clients(&self, scan: &Scan, nodes: &[String]) -> Vec<Client> {
        connections(self.descriptors(scan, nodes))
    }
}

/// The connections behind descriptors, each once, by pid.
pub fn connections(descriptors: Vec<(u32, &str, Fdinfo)>) -> Vec<Client> {
    let mut clients = BTreeMap::new();
    for (pid, node, info) in descriptors {
        let Some(id) = info.client_id() else { continue };
        // A render node is shared by forking, so its owner is the older process. A card node is
        // opened by logind for a compositor, so its owner is the newer one.
        if node.starts_with("card") || !clients.contains_key(&id) {
            clients.insert(id, Client { pid, id, info });
        }
    }
    let mut clients: Vec<Client> = clients.into_values().collect();
    clients.sort_by_key(|client| (client.pid, client.id));
    clients
}
