//! KFD's folder of the processes that have `/dev/kfd` open. Its pids are the kernel's own.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use once_cell::race::OnceBox;

use crate::{
    gpu::Result,
    machine::Dir,
    util::{ForkLocal, time},
};

pub struct KfdProcesses {
    dir: Dir,
    /// The folders as last listed, and until when they are shared. Without that, each GPU would
    /// list every other GPU's processes again.
    latest: ForkLocal<Option<(Instant, Arc<[Folder]>)>>,
}

/// The processes that have one GPU open, by pid.
#[derive(Default)]
pub struct KfdList {
    pub processes: BTreeMap<u32, KfdProcess>,
    /// Whether every compute process is among them.
    pub is_whole: bool,
}

impl KfdList {
    /// The pids that have memory or a queue on the GPU.
    pub fn users(&self) -> Vec<u32> {
        self.processes.iter().filter(|(_, process)| process.is_user).map(|(&pid, _)| pid).collect()
    }
}

/// A process that has a GPU open.
#[derive(Clone, Copy)]
pub struct KfdProcess {
    pub bytes: u64,
    /// Whether it has memory or a queue there. HIP opens every GPU that it can see.
    pub is_user: bool,
}

/// What one process's folder has.
struct Folder {
    pid: u32,
    dir: Dir,
    /// The ids of the GPUs that it has open.
    gpus: Vec<u32>,
    /// Recent kernels let a process open further contexts, each with a count of its own.
    contexts: Vec<u32>,
    /// The GPU of each queue.
    queues: OnceBox<Vec<u32>>,
}

impl Folder {
    fn read(processes: &Dir, pid: u32) -> Result<Self> {
        let dir = processes.join(pid.to_string());
        // It may have just ended.
        let names = dir.names_if_present()?;
        let after = |prefix: &str| {
            names.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect()
        };
        let (gpus, contexts) = (after("vram_"), after("context_"));
        Ok(Self { pid, dir, gpus, contexts, queues: OnceBox::new() })
    }

    /// What it holds now on a GPU that it has open.
    fn bytes(&self, gpu_id: u32) -> Result<u64> {
        let mut bytes: u64 = self.dir.number(&format!("vram_{gpu_id}"))?;
        for context in &self.contexts {
            let more = self.dir.number(&format!("context_{context}/vram_{gpu_id}")).unwrap_or(0);
            bytes = bytes.saturating_add(more);
        }
        Ok(bytes)
    }

    fn has_queue(&self, gpu_id: u32) -> bool {
        let read = || {
            let queues = self.dir.join("queues");
            let names = queues.names().unwrap_or_default();
            let gpu = |queue: &String| queues.number(&format!("{queue}/gpuid")).ok();
            Box::new(names.iter().filter_map(gpu).collect::<Vec<u32>>())
        };
        self.queues.get_or_init(read).contains(&gpu_id)
    }
}

impl KfdProcesses {
    pub fn new(root: &Dir) -> Self {
        Self { dir: root.join("sys/class/kfd/kfd/proc"), latest: ForkLocal::new() }
    }

    fn pids(&self) -> Result<Vec<u32>> {
        let names = self.dir.names_if_present()?;
        let mut pids: Vec<u32> = names.iter().filter_map(|name| name.parse().ok()).collect();
        pids.sort_unstable();
        Ok(pids)
    }

    /// The bytes that each process which has the GPU open holds on it, all read afresh.
    pub fn memory(&self, gpu_id: u32) -> Result<BTreeMap<u32, u64>> {
        let mut memory = BTreeMap::new();
        for pid in self.pids()? {
            let folder = Folder::read(&self.dir, pid)?;
            if folder.gpus.contains(&gpu_id)
                && let Ok(bytes) = folder.bytes(gpu_id)
            {
                memory.insert(pid, bytes);
            }
        }
        Ok(memory)
    }

    /// The processes that have the GPU open, by the kernel's pids.
    pub fn list(&self, gpu_id: u32) -> Result<KfdList> {
        let start = time::now();
        let pids = self.pids()?;
        let shared = self.shared(&pids);
        let folders = match &shared {
            Some(folders) => folders.clone(),
            None => pids.iter().map(|&pid| Folder::read(&self.dir, pid)).collect::<Result<_>>()?,
        };
        let mut list = KfdList { processes: BTreeMap::new(), is_whole: true };
        for folder in folders.iter().filter(|folder| folder.gpus.contains(&gpu_id)) {
            let Ok(bytes) = folder.bytes(gpu_id) else {
                list.is_whole = false;
                continue;
            };
            let is_user = bytes > 0 || folder.has_queue(gpu_id);
            list.processes.insert(folder.pid, KfdProcess { bytes, is_user });
        }
        // Only now, so that the time for the queues counts too.
        if shared.is_none() {
            *self.latest.lock() = Some((time::shared_until(start), folders));
        }
        Ok(list)
    }

    /// The folders as last listed, if that was a moment ago and they are those of these pids.
    fn shared(&self, pids: &[u32]) -> Option<Arc<[Folder]>> {
        let (expiry, folders) = self.latest.lock().clone()?;
        let is_same = folders.iter().map(|folder| &folder.pid).eq(pids);
        if is_same && time::now() < expiry { Some(folders) } else { None }
    }

    /// The compute units that a process's waves fill at this instant.
    pub fn occupied_units(&self, pid: u32, gpu_id: u32) -> Result<u64> {
        self.dir.number(&format!("{pid}/stats_{gpu_id}/cu_occupancy"))
    }
}
