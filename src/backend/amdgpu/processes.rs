//! The processes that use a GPU. KFD knows the compute processes, and DRM's fdinfo all the others.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use super::{
    AmdGpu,
    kfd_processes::{KfdList, KfdProcess},
    memory::{self, Layout},
};
use crate::{
    gpu::{
        Busy, Bytes, EngineTimes, Error, Fallback, Occupant, Percent, Process, ProcessUtilization,
        Result, is_compute_work,
    },
    machine::{
        procfs::{self, Client, Scan, Search},
        remember,
    },
    util::time,
};

/// HIP opens every GPU that it can see, and holds about 2 MiB on each without using it.
const IDLE_FOOTPRINT: u64 = 4 << 20;
/// Some compositors and video players work on the compute queues too, but hold less than this.
const COMPUTE_FOOTPRINT: u64 = 256 << 20;

impl AmdGpu {
    pub(super) fn gpu_id(&self) -> Result<u32> {
        remember(&self.gpu_id, || self.platform.kfd.gpu_id(self.node_number()?))
    }

    /// The bytes that each KFD process which has this GPU open holds on it, by the kernel's own pid.
    pub(super) fn kfd_memory(&self) -> Result<BTreeMap<u32, u64>> {
        self.platform.kfd_processes.memory(self.gpu_id()?)
    }

    fn kfd_list(&self) -> Result<KfdList> {
        // HIP cannot use a GPU that has no node.
        if self.node.is_none() {
            return Ok(KfdList { is_whole: true, ..KfdList::default() });
        }
        self.platform.kfd_processes.list(self.gpu_id()?)
    }

    fn device_nodes(&self) -> Result<Vec<String>> {
        match self.node.as_ref().and_then(|node| node.render_minor) {
            Some(minor) if self.is_partition() => Ok(vec![format!("renderD{minor}")]),
            _ => self.card.nodes(),
        }
    }

    fn clients(&self) -> Result<Vec<Client>> {
        // Monitors show their shares beside a list of processes, whose own search has found them.
        let search = if self.measures_no_load { Search::Now } else { Search::Periodically };
        let procfs = &self.platform.procfs;
        Ok(procfs.clients(&*procfs.scan(search)?, &self.device_nodes()?))
    }
}

/// KFD's processes, by our pids. KFD gives the host's, which in a PID namespace match nothing, or
/// the wrong process.
fn kfd_processes(gpu: &AmdGpu, search: Search) -> Result<KfdList> {
    let procfs = &gpu.platform.procfs;
    let by_kernel_pid = || gpu.kfd_list().optional().map(Option::unwrap_or_default);
    if procfs.has_host_pids() {
        let mut list = by_kernel_pid()?;
        // KFD forgets a process a little after it has ended.
        for pid in procfs.ended(&list.users()) {
            list.processes.remove(&pid);
        }
        return Ok(list);
    }
    let scan = procfs.scan(search)?;
    let outer_pids = scan.outer_pids();
    let mut list = KfdList::default();
    if outer_pids.is_empty() {
        return Ok(list);
    }
    for (kernel_pid, process) in by_kernel_pid()?.processes {
        if let Some(&pid) = outer_pids.get(&kernel_pid)
            && scan.holders[&pid].has_open(super::kfd::is_node)
        {
            list.processes.insert(pid, process);
        }
    }
    Ok(list)
}

/// A scan that has every compute process. Where KFD names them all, the rest of the machine need
/// not be searched.
fn compute_scan(gpu: &AmdGpu, kfd: &KfdList) -> Result<Arc<Scan>> {
    let procfs = &gpu.platform.procfs;
    if kfd.is_whole { procfs.scan_of(&kfd.users()).map(Arc::new) } else { procfs.scan(Search::Now) }
}

/// What fdinfo says of a process.
#[derive(Clone, Copy, Default)]
struct DrmUse {
    /// Unknown before Linux 5.14.
    bytes: Option<u64>,
    /// Whether it has drawn or handled video.
    has_drawn: bool,
    /// Its time on the compute queues and on the graphics queue; in the early format, its shares.
    compute_time: u64,
    graphics_time: u64,
}

impl DrmUse {
    /// Whether it computes without KFD, as through Vulkan or Mesa's OpenCL.
    fn computes(&self) -> bool {
        self.bytes >= Some(COMPUTE_FOOTPRINT)
            && is_compute_work(self.compute_time, self.graphics_time)
    }
}

fn drm_processes(gpu: &AmdGpu, scan: &Scan, is_apu: bool) -> Result<BTreeMap<u32, DrmUse>> {
    const GRAPHICS_ENGINES: [&str; 5] = ["gfx", "dec", "enc", "enc_1", "jpeg"];
    let regions: &[&str] = if is_apu { &["vram", "gtt"] } else { &["vram"] };
    let descriptors = gpu.platform.procfs.descriptors(scan, &gpu.device_nodes()?);
    let mut processes = BTreeMap::<u32, DrmUse>::new();
    for (pid, node, info) in &descriptors {
        // Nothing tells logind's copy of a card node from the compositor's, so those are left out.
        if info.is_bare() && node.starts_with("renderD") {
            processes.entry(*pid).or_default();
        }
    }
    for client in procfs::connections(descriptors) {
        let process = processes.entry(client.pid).or_default();
        let held = regions.iter().filter_map(|region| client.info.memory(region));
        process.bytes = Some(held.fold(process.bytes.unwrap_or(0), u64::saturating_add));
        process.has_drawn |= busy_time(&client, &GRAPHICS_ENGINES).ticks > 0
            || GRAPHICS_ENGINES.iter().any(|engine| client.info.early_share(engine) > 0);
        let time =
            |engine| busy_time(&client, &[engine]).ticks.max(client.info.early_share(engine));
        process.compute_time = process.compute_time.saturating_add(time("compute"));
        process.graphics_time = process.graphics_time.saturating_add(time("gfx"));
    }
    Ok(processes)
}

/// What all of KFD's processes hold, which is the only count of a partition's or an MI300A's memory.
pub fn compute_memory(gpu: &AmdGpu, layout: Layout) -> Result<u64> {
    let kfd = gpu.kfd_memory()?;
    let possible = kfd.values().filter(|&&bytes| bytes <= layout.most_held);
    let mut sum = possible.fold(0, |sum, &bytes| u64::saturating_add(sum, bytes));
    if kfd.values().any(|&bytes| bytes > layout.most_held) {
        let list = kfd_processes(gpu, Search::Now)?;
        let drm = drm_processes(gpu, &*compute_scan(gpu, &list)?, layout.is_apu)?;
        for (pid, process) in list.processes {
            let from_fdinfo = drm.get(&pid).and_then(|process| process.bytes).unwrap_or(0);
            if process.bytes > layout.most_held && from_fdinfo <= layout.most_held {
                sum = sum.saturating_add(from_fdinfo);
            }
        }
    }
    Ok(sum)
}

pub fn list(gpu: &AmdGpu) -> Result<Vec<Process>> {
    let scan = gpu.platform.procfs.scan(Search::Now)?;
    merge(gpu, kfd_processes(gpu, Search::Now)?, &scan)
}

/// Whether enough memory is in use, beyond what KFD's processes hold, for a job that KFD does not
/// know. Only a search of all processes finds one, which a crowded server is thus spared.
fn may_compute_without_kfd(gpu: &AmdGpu, kfd: &KfdList) -> bool {
    if gpu.is_partition() {
        // The driver's figure is the whole package's, and Vulkan does not run on it.
        return false;
    }
    let held = kfd.processes.values().fold(0, |sum, process| process.bytes.saturating_add(sum));
    let used: u64 = gpu.dir().number("mem_info_vram_used").unwrap_or(u64::MAX);
    used.saturating_sub(held) >= COMPUTE_FOOTPRINT
        || memory::layout(gpu).is_ok_and(|layout| layout.is_apu)
}

pub fn compute_list(gpu: &AmdGpu) -> Result<Vec<Process>> {
    let kfd = kfd_processes(gpu, Search::Now)?;
    let mut scan = compute_scan(gpu, &kfd)?;
    if may_compute_without_kfd(gpu, &kfd) {
        let mut all = Scan::clone(&*gpu.platform.procfs.scan(Search::Periodically)?);
        all.holders.extend(scan.holders.clone());
        scan = Arc::new(all);
    }
    let mut processes = merge(gpu, kfd, &scan)?;
    processes.retain(|process| process.compute);
    Ok(processes)
}

/// One list from KFD's processes and those of a scan.
fn merge(gpu: &AmdGpu, kfd: KfdList, scan: &Scan) -> Result<Vec<Process>> {
    let layout = memory::layout(gpu).optional()?;
    let is_apu = layout.is_some_and(|layout| layout.is_apu);
    let most_held = layout.map_or(1 << 50, |layout| layout.most_held);
    let used = || layout.and_then(|layout| memory::used(gpu, layout).ok());
    let in_hive = || gpu.is_instinct() || gpu.dir().has("xgmi_hive_info");
    let has_kfd =
        |pid| scan.holders.get(&pid).is_some_and(|holder| holder.has_open(super::kfd::is_node));

    let mut drm = drm_processes(gpu, scan, is_apu)?;
    for (&pid, process) in &mut drm {
        let Some(bytes) = process.bytes else { continue };
        // fdinfo counts all that is mapped for this GPU, and HIP maps the buffers of its XGMI peers.
        if bytes > most_held || has_kfd(pid) && in_hive() {
            let most = used().unwrap_or(most_held);
            process.bytes = if bytes < 1 << 50 { Some(bytes.min(most)) } else { None };
        }
    }

    let mut processes = BTreeMap::new();
    for (&pid, process) in &drm {
        let is_unknown_to_kfd =
            !kfd.processes.contains_key(&pid) && process.bytes > Some(IDLE_FOOTPRINT);
        let compute = has_kfd(pid) && is_unknown_to_kfd && !kfd.is_whole || process.computes();
        let graphics = !has_kfd(pid) || process.has_drawn || is_unknown_to_kfd && kfd.is_whole;
        if compute || graphics {
            processes
                .insert(pid, Process { pid, memory: process.bytes.map(Bytes), compute, graphics });
        }
    }
    for (pid, KfdProcess { bytes, is_user, .. }) in kfd.processes {
        if !is_user {
            continue;
        }
        let graphics = processes.get(&pid).is_some_and(|process| process.graphics);
        let from_fdinfo = drm.get(&pid).and_then(|process| process.bytes);
        // On an APU KFD can subtract buffers that it never added: its count falls short, or wraps.
        let memory = if bytes > most_held {
            from_fdinfo
        } else if graphics || is_apu && !gpu.is_instinct() {
            // HIP's buffers show in fdinfo too, so the two figures are never added.
            from_fdinfo.max(Some(bytes))
        } else {
            Some(bytes)
        };
        processes.insert(pid, Process { pid, memory: memory.map(Bytes), compute: true, graphics });
    }
    Ok(processes.into_values().collect())
}

fn busy_time(client: &Client, engines: &[&str]) -> Busy {
    let times = engines.iter().filter_map(|engine| client.info.counter("drm-engine-", engine));
    Busy { ticks: times.fold(0, u64::saturating_add), elapsed: None }
}

/// fdinfo's names for the engines that encode, and for those that decode. From VCN 4 on (RDNA 3,
/// MI300) one queue takes both jobs, and is counted as `enc`.
fn video_engines(gpu: &AmdGpu) -> (&'static [&'static str], &'static [&'static str]) {
    if !gpu.has_encoder() {
        (&[], &["dec", "enc"])
    } else if gpu.gfx_target() >= 110_000 {
        (&["enc"], &["dec", "enc"])
    } else {
        (&["enc", "enc_1"], &["dec"])
    }
}

pub fn engine_times(gpu: &AmdGpu) -> Result<Vec<EngineTimes>> {
    let clients = gpu.clients()?;
    if clients.iter().any(|client| client.info.is_early_format()) {
        return Err(Error::NotSupported);
    }
    let (encoders, decoders) = video_engines(gpu);
    let times = clients.iter().map(|client| EngineTimes {
        pid: client.pid,
        client: client.id,
        graphics: busy_time(client, &["gfx", "compute"]),
        encoder: busy_time(client, encoders),
        decoder: busy_time(client, decoders),
        jpeg: busy_time(client, &["jpeg"]),
    });
    Ok(times.collect())
}

/// Linux 5.14 to 5.18 work out each connection's shares themselves, and give no busy times.
pub fn early_utilization(gpu: &AmdGpu) -> Result<Vec<ProcessUtilization>> {
    if gpu.has_busy_times.load(Relaxed) {
        return Err(Error::NotSupported);
    }
    let clients = gpu.clients()?;
    if !clients.iter().any(|client| client.info.is_early_format()) {
        gpu.has_busy_times.store(!clients.is_empty(), Relaxed);
        return Err(Error::NotSupported);
    }
    let mut busy = Vec::new();
    for own in clients.chunk_by(|a, b| a.pid == b.pid) {
        let pid = own[0].pid;
        let share = |engines: &[&str]| {
            let shares = own
                .iter()
                .flat_map(|client| engines.iter().map(|engine| client.info.early_share(engine)));
            // Several rings of one engine can be busy at once.
            Percent::new(shares.fold(0, u64::saturating_add).min(100)).unwrap_or_default()
        };
        let shares = [
            share(&["gfx", "compute"]),
            share(&["enc", "enc_1"]),
            share(&["dec"]),
            share(&["jpeg"]),
        ];
        if shares != [Percent::ZERO; 4] {
            busy.push(ProcessUtilization::counted(pid, time::wall_clock(), shares));
        }
    }
    Ok(busy)
}

/// HIP's processes, whose queues bypass the kernel's scheduler. KFD says how many compute units each
/// holds on Vega and Instinct, and from Linux 7.3 on RDNA 3 and 4.
pub fn occupancy(gpu: &AmdGpu) -> Result<Vec<Occupant>> {
    let (units, gpu_id) = (gpu.node()?.compute_units.filter(|&units| units > 0), gpu.gpu_id()?);
    let procfs = &gpu.platform.procfs;
    let mut users = gpu.kfd_list()?.users();
    let mut own_pids = BTreeMap::new();
    if procfs.has_host_pids() {
        let ended = procfs.ended(&users);
        users.retain(|pid| !ended.contains(pid));
        own_pids.extend(users.iter().map(|&pid| (pid, pid)));
    } else if !users.is_empty() {
        let scan = procfs.scan(Search::Periodically)?;
        own_pids = scan.outer_pids();
        // Nothing relates KFD's pids to a container's, unless each side has only one such process.
        if let ([user], true) = (users.as_slice(), own_pids.is_empty())
            && let [pid] = hip_users_in(gpu, &scan)?.as_slice()
        {
            own_pids.insert(*user, *pid);
        }
    }
    let occupant = |user: u32| {
        let held = gpu.platform.kfd_processes.occupied_units(user, gpu_id).ok();
        let cores = held.zip(units).map(|(held, units)| (held as f64 / f64::from(units)).min(1.0));
        Occupant { pid: own_pids.get(&user).copied(), cores }
    };
    Ok(users.into_iter().map(occupant).collect())
}

/// The pids of a scan that use this GPU through KFD, going by their fdinfo.
fn hip_users_in(gpu: &AmdGpu, scan: &Scan) -> Result<Vec<u32>> {
    let is_apu = memory::layout(gpu).is_ok_and(|layout| layout.is_apu);
    let mut drm = drm_processes(gpu, scan, is_apu)?;
    drm.retain(|pid, process| {
        process.bytes > Some(IDLE_FOOTPRINT) && scan.holders[pid].has_open(super::kfd::is_node)
    });
    Ok(drm.into_keys().collect())
}
