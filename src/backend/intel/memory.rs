//! A card's own memory, or on an integrated GPU the system's.

use super::{Intel, clients, clients::Connection};
use crate::{
    backend::intel::query::DeviceMemory,
    gpu::{Error, Memory, Result},
    machine::{procfs::Search, runtime_pm, system_memory::SystemMemory},
};

/// The address window onto device memory.
const MEMORY_BAR: usize = 2;

/// The driver's answer to the memory ioctl.
#[derive(Clone, Copy)]
pub struct Query {
    /// `None` where the node cannot be opened or the GPU is wedged.
    pub memory: Option<DeviceMemory>,
    /// What the processes that we could see held at that moment.
    held: u64,
}

/// Asks the driver, which wakes the GPU.
fn query(gpu: &Intel) -> Result<Option<DeviceMemory>> {
    let memory = match gpu.card.open_render_node().and_then(|node| (gpu.driver.query)(&node)) {
        Err(Error::Exhausted) => return Err(Error::Exhausted),
        answer => answer.ok(),
    };
    let held = on_device(&gpu.last_connections.lock());
    *gpu.last_query.lock() = Some(Query { memory, held });
    Ok(memory)
}

/// The last answer. The driver is asked only if it never has been, and the GPU is awake.
pub fn last_query(gpu: &Intel) -> Option<Query> {
    let is_new = gpu.last_query.lock().is_none();
    if is_new && runtime_pm::is_asleep(&gpu.card.pci.dir) == Ok(false) {
        query(gpu).ok()?;
    }
    *gpu.last_query.lock()
}

/// The most bytes that a process can hold on the device, and in the system's memory. Nothing is woken.
pub fn capacities(gpu: &Intel) -> (u64, u64) {
    // Nothing has a petabyte.
    const UNKNOWN: u64 = 1 << 50;
    let answered = gpu.last_query.lock().and_then(|last| last.memory).map(|it| it.all.total);
    let on_device = answered.filter(|&total| total > 0).or_else(|| gpu.model?.largest_size());
    let in_system = SystemMemory::read(&gpu.card.root).map_or(UNKNOWN, |system| system.total);
    (on_device.unwrap_or(UNKNOWN), in_system)
}

fn on_device(connections: &[Connection]) -> u64 {
    connections.iter().filter_map(|it| it.device_memory).fold(0, u64::saturating_add)
}

fn system_pool(gpu: &Intel, connections: &[Connection]) -> Result<Memory> {
    let used = connections.iter().filter_map(|it| it.system_memory).fold(0, u64::saturating_add);
    Ok(SystemMemory::read(&gpu.card.root)?.whole_pool(Some(used)))
}

/// A card's size, and what is in use of it if the driver tells that.
fn size_and_use(gpu: &Intel, answer: Option<DeviceMemory>) -> Result<(u64, Option<u64>)> {
    // The model's size must not stand in for a card that has gone.
    if gpu.card.pci.is_lost() {
        return Err(Error::Lost);
    }
    match answer.map(|memory| memory.all) {
        // The driver's own buffers are always there, so 0 means that it will not say.
        Some(all) if all.used > 0 => Ok((all.total, Some(all.used))),
        Some(all) if all.total > 0 => Ok((all.total, None)),
        _ if gpu.is_virtual() => Err(Error::NotSupported),
        _ => {
            let bar = || gpu.card.pci.bar_size(MEMORY_BAR).ok();
            Ok((gpu.model.and_then(|model| model.size(bar)).ok_or(Error::NotSupported)?, None))
        }
    }
}

pub fn pool(gpu: &Intel) -> Result<Memory> {
    if gpu.is_integrated() {
        return system_pool(gpu, &clients::read(gpu, Search::Now)?);
    }
    let (total, used) = size_and_use(gpu, query(gpu)?)?;
    match used {
        Some(used) => Ok(Memory::new(total, used)),
        None => Ok(Memory::new(total, on_device(&clients::read(gpu, Search::Now)?))),
    }
}

/// The pool of a sleeping GPU: as last read, less what the processes that have since ended held.
pub fn pool_asleep(gpu: &Intel) -> Result<Memory> {
    let connections = clients::asleep(gpu)?;
    if gpu.is_integrated() {
        return system_pool(gpu, &connections);
    }
    let last = *gpu.last_query.lock();
    let (total, used) = size_and_use(gpu, last.and_then(|last| last.memory))?;
    let held = on_device(&connections);
    let freed = last.map_or(0, |last| last.held.saturating_sub(held));
    Ok(Memory::new(total, used.map_or(held, |used| used.saturating_sub(freed))))
}

/// The part of device memory that the CPU can address.
pub fn visible(gpu: &Intel) -> Result<Memory> {
    let memory = if gpu.is_integrated() { None } else { query(gpu)? };
    match memory {
        Some(DeviceMemory { all, visible }) if all.used > 0 && visible.total > 0 => {
            Ok(Memory::new(visible.total, visible.used))
        }
        _ => Err(Error::NotSupported),
    }
}

/// What to tell the user, if "used" is not the driver's own figure.
pub fn caveat(gpu: &Intel) -> Option<&'static str> {
    if gpu.is_integrated() {
        return Some("memory is the system's, shared with the CPU");
    }
    match last_query(gpu).and_then(|last| last.memory) {
        Some(memory) if memory.all.used > 0 => None,
        Some(_) => Some(
            "used memory counts only the processes that you may see: the driver tells the whole \
             only to root or with CAP_PERFMON",
        ),
        None => Some(
            "total memory is the model's size, and used memory counts only the processes that you \
             may see: the GPU is asleep, or its render node (group render) does not answer",
        ),
    }
}
