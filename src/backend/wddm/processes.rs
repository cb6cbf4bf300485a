//! The processes on a GPU: from performance counters on Windows, and from `/dev/dxg` in WSL2.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{
    adapter::Adapter,
    load,
    query::{Counter, Query, Statistic},
    reply::{self, Node},
    transport::{Connection, Host},
};
use crate::{
    gpu::*,
    util::{time, window::Window},
};

pub type ProcessWindow = Window<ProcessTimes, Vec<ProcessUtilization>>;

#[derive(Clone)]
pub struct ProcessTimes {
    time: Instant,
    /// By pid and node.
    running_times: BTreeMap<(u32, u32), u64>,
}

pub fn list(gpu: &Adapter) -> Result<Vec<Process>> {
    let memories = match gpu.transport.host() {
        Host::Windows => memory_by_counters(gpu)?,
        Host::Wsl => memory_by_threads(gpu)?,
    };
    // Windows can go on counting what a process has freed.
    let most = gpu.memory().optional()?.map_or(u64::MAX, |memory| memory.used.0);
    let process = |(pid, bytes): (u32, Option<u64>)| Process {
        pid,
        memory: bytes.map(|bytes| Bytes(bytes.min(most))),
        // Engines do not tell them apart: a job that waits uses none, and games use compute nodes.
        compute: true,
        graphics: true,
    };
    Ok(memories.into_iter().map(process).collect())
}

/// A process has an instance on every adapter that it has looked at, so only memory makes it a user.
fn memory_by_counters(gpu: &Adapter) -> Result<BTreeMap<u32, Option<u64>>> {
    let mut counters = vec![Counter::DedicatedUsage];
    if gpu.identity.is_integrated {
        counters.push(Counter::SharedUsage);
    }
    let mut sums = BTreeMap::<u32, u64>::new();
    for counter in counters {
        for instance in reply::instances(&gpu.ask(Query::Counter(counter))?, gpu.luid) {
            if let Ok(bytes @ 1..) = reply::size(instance.value) {
                let sum = sums.entry(instance.pid).or_default();
                *sum = sum.saturating_add(bytes);
            }
        }
    }
    Ok(sums.into_iter().map(|(pid, bytes)| (pid, Some(bytes))).collect())
}

fn memory_by_threads(gpu: &Adapter) -> Result<BTreeMap<u32, Option<u64>>> {
    let mut connection = gpu.connect()?;
    let mut memories = BTreeMap::new();
    for (pid, thread) in threads(gpu, &mut *connection)? {
        let mut usage = |is_shared| {
            let query = Query::Statistics(gpu.luid, Statistic::ThreadMemory { thread, is_shared });
            connection.ask(query).and_then(|it| reply::group_usage(&it)).optional()
        };
        let mut bytes = usage(false)?;
        if gpu.identity.is_integrated {
            bytes = bytes.zip(usage(true)?).map(|(dedicated, shared)| dedicated + shared);
        }
        // Any monitor has the adapter open for a moment, and holds nothing.
        if bytes != Some(0) {
            memories.insert(pid, bytes);
        }
    }
    Ok(memories)
}

/// By pid, the thread under which `/dev/dxg` knows each user. One whose thread has ended is left
/// out, since nothing says which process it is.
fn threads(gpu: &Adapter, connection: &mut dyn Connection) -> Result<BTreeMap<u32, u32>> {
    let mut threads = BTreeMap::new();
    for thread in reply::threads(&connection.ask(Query::Threads(gpu.luid))?) {
        if let Some(pid) = connection.ask(Query::ProcessOf(thread)).optional()? {
            threads.insert(reply::u32_at(&pid, 0)?, thread);
        }
    }
    Ok(threads)
}

fn sample(gpu: &Adapter, nodes: &[Node]) -> Result<ProcessTimes> {
    let mut connection = gpu.connect()?;
    let mut running_times = BTreeMap::new();
    match gpu.transport.host() {
        Host::Windows => {
            let rows = connection.ask(Query::Counter(Counter::RunningTime))?;
            for instance in reply::instances(&rows, gpu.luid) {
                if let Some(node) = instance.node {
                    running_times.insert((instance.pid, node), instance.value);
                }
            }
        }
        Host::Wsl => {
            let threads = threads(gpu, &mut *connection)?;
            for (&pid, &thread) in &threads {
                for (node, _) in (0..).zip(nodes).filter(|(_, kind)| load::serves_any(**kind)) {
                    let query = Query::Statistics(gpu.luid, Statistic::ThreadNode { thread, node });
                    // The process may have ended since it was listed.
                    let Some(reply) = connection.ask(query).optional()? else { break };
                    running_times.insert((pid, node), reply::running_time(&reply)?);
                }
            }
            if running_times.is_empty() && !threads.is_empty() {
                return Err(Error::NotSupported);
            }
        }
    }
    Ok(ProcessTimes { time: connection.time(), running_times })
}

/// A process that is in only one of the two samples has no rate yet.
fn shares(nodes: &[Node], before: &ProcessTimes, after: &ProcessTimes) -> Vec<ProcessUtilization> {
    const ENGINES: [Engine; 4] = [Engine::Graphics, Engine::Encoder, Engine::Decoder, Engine::Jpeg];
    let mut by_pid = BTreeMap::<u32, [Percent; 4]>::new();
    for (key @ (pid, node), ticks) in &after.running_times {
        let (Some(earlier), Some(&node)) =
            (before.running_times.get(key), nodes.get(*node as usize))
        else {
            continue;
        };
        let share = load::share(ticks.saturating_sub(*earlier), after.time - before.time);
        for (busiest, engine) in by_pid.entry(*pid).or_default().iter_mut().zip(ENGINES) {
            if load::serves(node, engine) {
                *busiest = share.unwrap_or_default().max(*busiest);
            }
        }
    }
    by_pid.retain(|_, shares| *shares != [Percent::ZERO; 4]);
    let time = time::wall_clock();
    by_pid.into_iter().map(|(pid, shares)| ProcessUtilization::counted(pid, time, shares)).collect()
}

pub fn utilization(gpu: &Adapter) -> Result<Vec<ProcessUtilization>> {
    let nodes = gpu.nodes()?;
    let between = |before: &ProcessTimes, after: &ProcessTimes, _: Duration| {
        Some(shares(&nodes, before, after))
    };
    gpu.process_load.rate(|| sample(gpu, &nodes), between)
}
