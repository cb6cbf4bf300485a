//! The system's memory, and the one rule for every GPU whose pool lies in it.
//!
//! The figures are the host's, also in a container, because the drivers allocate from the host.

use super::Dir;
use crate::{
    gpu::{Error, Fallback, Memory, Result},
    util::text,
};

/// In bytes.
#[derive(Clone, Copy)]
pub struct SystemMemory {
    pub total: u64,
    /// What a new allocation can have without swapping.
    available: u64,
    /// What holds nothing at all, not even a cache.
    unused: Option<u64>,
}

impl SystemMemory {
    pub fn read(root: &Dir) -> Result<Self> {
        let of_proc = root.parse("proc/meminfo", Self::of_proc).optional()?;
        match (of_proc, Self::of_nodes(root).optional()?) {
            (Some(of_proc), Some(of_nodes)) if of_proc.is_a_container_in(of_nodes) => Ok(of_nodes),
            // The kernel's own estimate of what is available is better than ours.
            (Some(of_proc), _) => Ok(of_proc),
            (None, of_nodes) => of_nodes.ok_or(Error::NotSupported),
        }
    }

    /// A pool of `size` bytes, of which the GPU's programs hold `used`. The rest is free as far as
    /// the system has it to give, and otherwise reserved.
    pub fn pool(self, size: u64, used: u64) -> Memory {
        Memory::new(size, used).limited_to(self.available)
    }

    /// The pool of a GPU that may have all of the system's memory. Where nothing tells what its
    /// programs hold, all that is taken counts as theirs, so that a loaded GPU never looks empty.
    pub fn whole_pool(self, used: Option<u64>) -> Memory {
        let taken = self.total - self.available;
        // A sum over processes counts a shared buffer twice.
        self.pool(self.total, used.unwrap_or(taken).min(taken))
    }

    fn of_proc(meminfo: &str) -> Result<Self> {
        let figure = |key| bytes(text::field(meminfo, ':', key)?);
        let (total, available) = (figure("MemTotal")?, figure("MemAvailable")?);
        Self::new(total, available, figure("MemFree").ok(), figure("GPUReclaim").unwrap_or(0))
    }

    /// The sum of the NUMA nodes' figures, which LXC leaves as the host has them.
    fn of_nodes(root: &Dir) -> Result<Self> {
        let folder = root.join("sys/devices/system/node");
        let (mut total, mut unused, mut caches, mut kept_by_gpus) = (0, 0, 0, 0);
        for node in folder.numbered("node")? {
            folder.parse(&format!("node{node}/meminfo"), |meminfo| {
                let figure = |key| bytes(text::field(meminfo, ':', &format!("Node {node} {key}"))?);
                total += figure("MemTotal")?;
                unused += figure("MemFree")?;
                caches += figure("Active(file)").unwrap_or(0);
                caches += figure("Inactive(file)").unwrap_or(0);
                caches += figure("KReclaimable").or_else(|_| figure("SReclaimable")).unwrap_or(0);
                kept_by_gpus += figure("GPUReclaim").unwrap_or(0);
                Ok(())
            })?;
        }
        Self::new(total, unused + caches, Some(unused), kept_by_gpus)
    }

    /// `kept_by_gpus` are freed pages that the GPU drivers keep for their next allocation. The
    /// kernel leaves them out of what is available.
    fn new(total: u64, available: u64, unused: Option<u64>, kept_by_gpus: u64) -> Result<Self> {
        if total == 0 || available > total {
            return Err(Error::NotSupported);
        }
        // Some kernels miscount them, until they exceed all memory.
        let kept_by_gpus = if kept_by_gpus <= total - available { kept_by_gpus } else { 0 };
        Ok(Self { total, available: available + kept_by_gpus, unused })
    }

    /// Whether these figures are those that LXC makes up: the container's limit as the total, or
    /// without a limit the host's total, less only what the container uses.
    fn is_a_container_in(self, host: Self) -> bool {
        // The two are not read at the same moment.
        let slack = host.total / 64;
        if self.total.abs_diff(host.total) > slack {
            return self.total < host.total;
        }
        self.unused.zip(host.unused).is_some_and(|(own, hosts)| own.abs_diff(hosts) > slack)
    }
}

/// A figure that a driver adds to `/proc/meminfo`, in bytes.
pub fn drivers_figure(root: &Dir, key: &str) -> Result<u64> {
    root.parse("proc/meminfo", |meminfo| bytes(text::field(meminfo, ':', key)?))
}

/// A figure such as `1024 kB`. Nothing has a petabyte, so sums of these cannot overflow.
fn bytes(figure: &str) -> Result<u64> {
    let kibibytes: u64 = text::number(figure.trim_end_matches("kB"))?;
    if kibibytes < 1 << 40 { Ok(kibibytes << 10) } else { Err(Error::NotSupported) }
}
