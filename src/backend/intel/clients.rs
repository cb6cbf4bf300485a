//! The processes that use a GPU, from their fdinfo.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{Intel, driver::Keys, memory};
use crate::{
    gpu::{Busy, Bytes, EngineTimes, Process, Result, is_compute_work},
    machine::{
        fdinfo::Fdinfo,
        procfs::{self, Search},
    },
    util::time,
};

/// One connection to the GPU. A figure is `None` where the kernel does not give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Connection {
    pub pid: u32,
    pub id: u64,
    pub device_memory: Option<u64>,
    pub system_memory: Option<u64>,
    pub render: Option<Busy>,
    pub compute: Option<Busy>,
    pub video: Option<Busy>,
}

pub type Connections = Arc<[Connection]>;

impl Connection {
    pub fn parse(keys: &Keys, pid: u32, id: u64, info: &Fdinfo) -> Self {
        let memory = |regions: &[&str]| {
            regions.iter().filter_map(|region| info.memory(region)).reduce(u64::saturating_add)
        };
        // A class's counter is the sum over its engines on all tiles. It is not divided by their
        // number, since NVML's load is the time in which any work runs.
        let engine = |name| {
            let elapsed = match keys.elapsed {
                Some(prefix) => Some(info.counter(prefix, name)?),
                None => None,
            };
            Some(Busy { ticks: info.counter(keys.busy, name)?, elapsed })
        };
        Self {
            pid,
            id,
            device_memory: memory(keys.device_memory),
            system_memory: memory(keys.system_memory),
            render: engine(keys.render),
            compute: engine(keys.compute),
            video: engine(keys.video),
        }
    }

    /// The time on the shader cores, which the render and compute engines share.
    pub fn shaders(&self) -> Option<Busy> {
        let add = |a: Busy, b: Busy| Busy { ticks: a.ticks.saturating_add(b.ticks), ..a };
        self.render.into_iter().chain(self.compute).reduce(add)
    }
}

pub fn has_run(engine: Option<Busy>) -> bool {
    engine.is_some_and(|busy| busy.ticks > 0)
}

/// The GPU's device nodes, and those of its virtual functions, which are not listed beside it.
fn nodes(gpu: &Intel) -> Result<Vec<String>> {
    // One reading can ask four times.
    const SHARED_FOR: Duration = Duration::from_millis(50);
    if let Some((listed, nodes)) = &*gpu.last_nodes.lock()
        && time::since(*listed) < SHARED_FOR
    {
        return Ok(nodes.clone());
    }
    let device = &gpu.card.pci.dir;
    let mut nodes = gpu.card.nodes()?;
    for link in (0..).map(|n| format!("virtfn{n}")).take_while(|link| device.has(link)) {
        // One that a guest has been given has no node here.
        nodes.extend(device.join(link).join("drm").names_if_present()?);
    }
    *gpu.last_nodes.lock() = Some((time::now(), nodes.clone()));
    Ok(nodes)
}

/// The pids that have the GPU open. Finding them wakes nothing.
fn users(gpu: &Intel, search: Search) -> Result<Vec<u32>> {
    Ok(gpu.procfs.users(&*gpu.procfs.scan(search)?, &nodes(gpu)?))
}

/// Whether this very process has the GPU open.
pub fn is_open_here(gpu: &Intel) -> Result<bool> {
    let scan = gpu.procfs.scan_of_self()?;
    Ok(!scan.holders.is_empty() && !gpu.procfs.users(&scan, &nodes(gpu)?).is_empty())
}

/// The connections as they are now. On xe this wakes the GPU.
pub fn read(gpu: &Intel, search: Search) -> Result<Connections> {
    let scan = gpu.procfs.scan(search)?;
    let descriptors = gpu.procfs.descriptors(&scan, &nodes(gpu)?);
    // Before Linux 5.19 i915 writes nothing there, so all that is known is the pid.
    let bare = descriptors.iter().filter(|(_, _, info)| info.is_bare());
    let mut connections: Vec<Connection> =
        bare.map(|&(pid, ..)| Connection { pid, ..Connection::default() }).collect();
    for client in procfs::connections(descriptors) {
        connections.push(Connection::parse(
            &gpu.driver.fdinfo,
            client.pid,
            client.id,
            &client.info,
        ));
    }
    if !connections.is_empty() {
        let (on_device, in_system) = memory::capacities(gpu);
        for it in &mut connections {
            it.device_memory = it.device_memory.filter(|&bytes| bytes <= on_device);
            it.system_memory = it.system_memory.filter(|&bytes| bytes <= in_system);
        }
    }
    let connections = Connections::from(connections);
    *gpu.last_connections.lock() = connections.clone();
    Ok(connections)
}

/// The connections of a sleeping GPU. On xe they are those last read, less the processes that have
/// gone since.
pub fn asleep(gpu: &Intel) -> Result<Connections> {
    if !gpu.driver.everything_wakes {
        return read(gpu, Search::Now);
    }
    let users = users(gpu, Search::Never)?;
    let last = gpu.last_connections.lock().clone();
    Ok(last.iter().copied().filter(|connection| users.contains(&connection.pid)).collect())
}

pub fn processes(gpu: &Intel) -> Result<Vec<Process>> {
    Ok(owners(gpu, &read(gpu, Search::Now)?))
}

pub fn processes_asleep(gpu: &Intel) -> Result<Vec<Process>> {
    let mut processes = owners(gpu, &asleep(gpu)?);
    for pid in users(gpu, Search::Now)? {
        if processes.iter().all(|process| process.pid != pid) {
            processes.push(Process { pid, memory: None, compute: false, graphics: true });
        }
    }
    processes.sort_by_key(|process| process.pid);
    Ok(processes)
}

fn owners(gpu: &Intel, connections: &[Connection]) -> Vec<Process> {
    let is_integrated = gpu.is_integrated();
    let (on_device, in_system) = memory::capacities(gpu);
    let mut by_pid = BTreeMap::<u32, Vec<&Connection>>::new();
    for connection in connections {
        by_pid.entry(connection.pid).or_default().push(connection);
    }
    let process = |(pid, own): (u32, Vec<&Connection>)| {
        let held =
            |it: &&Connection| if is_integrated { it.system_memory } else { it.device_memory };
        let sum = own.iter().map(held).try_fold(0_u64, |sum, it| Some(sum.saturating_add(it?)));
        // A buffer that two connections share is counted in both.
        let most = if is_integrated { in_system } else { on_device };
        let memory = sum.map(|bytes| Bytes(bytes.min(most)));
        let ticks = |engine: fn(&Connection) -> Option<Busy>| {
            own.iter().filter_map(|it| engine(it)).fold(0, |sum, it| it.ticks.saturating_add(sum))
        };
        let compute = is_compute_work(ticks(|it| it.compute), ticks(|it| it.render));
        let has_drawn = own.iter().any(|it| has_run(it.render) || has_run(it.video));
        Process { pid, memory, compute, graphics: has_drawn || !compute }
    };
    by_pid.into_iter().map(process).collect()
}

pub fn engine_times(gpu: &Intel) -> Result<Vec<EngineTimes>> {
    let times = |connection: &Connection| {
        let video = connection.video.unwrap_or_default();
        Some(EngineTimes {
            pid: connection.pid,
            client: connection.id,
            graphics: connection.shaders()?,
            encoder: video,
            decoder: video,
            jpeg: Busy::default(),
        })
    };
    Ok(read(gpu, Search::Periodically)?.iter().filter_map(times).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::driver::ALL, *};

    proptest! {
        #[test]
        fn xe_cycles_count_in_full_however_many_engines_a_class_has(
            (render, compute, all) in any::<(u64, u64, u64)>(),
            capacity in 0..5_u64,
            noise in "[^:]*",
        ) {
            let info = Fdinfo::new(&format!(
                "{noise}\ndrm-cycles-rcs:\t{render}\ndrm-total-cycles-rcs:\t{all}\n\
                 drm-cycles-ccs:\t{compute}\ndrm-total-cycles-ccs:\t{all}\n\
                 drm-engine-capacity-ccs:\t{capacity}\ndrm-cycles-vcs:\t5"
            ));
            let connection = Connection::parse(&ALL[1].fdinfo, 1, 1, &info);
            let ticks = render.saturating_add(compute);
            prop_assert_eq!(connection.shaders(), Some(Busy { ticks, elapsed: Some(all) }));
            // Cycles without their total would be taken for nanoseconds.
            prop_assert_eq!(connection.video, None);
        }
    }
}
