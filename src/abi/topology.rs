//! Where GPUs lie relative to CPUs and to each other.

use super::prelude::*;
use omnivml::{Topology, internal::affinity};

fn level(topology: Topology) -> nvmlGpuTopologyLevel_t {
    match topology {
        Topology::Board => NVML_TOPOLOGY_INTERNAL,
        Topology::Switch => NVML_TOPOLOGY_SINGLE,
        Topology::Switches => NVML_TOPOLOGY_MULTIPLE,
        Topology::HostBridge => NVML_TOPOLOGY_HOSTBRIDGE,
        Topology::Node => NVML_TOPOLOGY_NODE,
        Topology::System => NVML_TOPOLOGY_SYSTEM,
    }
}

/// Writes ids as a bit mask. Ids beyond its end are left out.
fn affinity(
    device: Handle,
    scope: nvmlAffinityScope_t,
    mask: Array<c_ulong>,
    ids: fn(&Device) -> Result<Vec<u32>>,
) -> Status {
    let gpu = gpu_of(device)?;
    let mask = mask.valid()?;
    if mask.len() == 0 || scope > NVML_AFFINITY_SCOPE_SOCKET {
        return Err(INVALID_ARGUMENT);
    }
    mask.fill(omnivml::internal::bit_mask(&ids(gpu)?).into_iter().chain(std::iter::repeat(0)))
}

/// The listed GPUs that pass `test`. Unlike other lists, these answer a size probe with success.
fn set_gpus(gpus: List<nvmlDevice_t>, test: impl Fn(&Device) -> bool) -> Status {
    let chosen = session::system()?.devices().iter().filter(|gpu| test(gpu));
    let handles = chosen.map(session::handle).collect::<Status<Vec<_>>>()?;
    if gpus.room() == 0 {
        return gpus.set_count(handles.len());
    }
    gpus.check_array()?;
    gpus.set(handles)
}

fn bind_thread(cpus: &[u32]) -> Status {
    affinity::set_thread_affinity(cpus).map_err(|_| Code(NVML_ERROR_UNKNOWN))
}

/// The CPUs nearest to the GPU, as a bit mask.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(mask, words)]
pub unsafe extern "C" fn nvmlDeviceGetCpuAffinity(
    device: nvmlDevice_t,
    words: c_uint,
    mask: *mut c_ulong,
) -> nvmlReturn_t {
    affinity(device, NVML_AFFINITY_SCOPE_NODE, mask, Device::affinity)
}

/// As `nvmlDeviceGetCpuAffinity`, in either scope.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(mask, words)]
pub unsafe extern "C" fn nvmlDeviceGetCpuAffinityWithinScope(
    device: nvmlDevice_t,
    words: c_uint,
    mask: *mut c_ulong,
    scope: nvmlAffinityScope_t,
) -> nvmlReturn_t {
    affinity(device, scope, mask, Device::affinity)
}

/// The NUMA node nearest to the GPU, as a bit mask. A machine without NUMA has node 0.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(mask, words)]
pub unsafe extern "C" fn nvmlDeviceGetMemoryAffinity(
    device: nvmlDevice_t,
    words: c_uint,
    mask: *mut c_ulong,
    scope: nvmlAffinityScope_t,
) -> nvmlReturn_t {
    affinity(device, scope, mask, |gpu| Ok(vec![gpu.memory_node()?]))
}

/// The NUMA node nearest to the GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetNumaNodeId(
    device: nvmlDevice_t,
    node: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, node, |gpu| Ok(gpu.numa_node()?))
}

/// Binds the calling thread to the CPUs nearest to the GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetCpuAffinity(device: nvmlDevice_t) -> nvmlReturn_t {
    bind_thread(&gpu_of(device)?.affinity()?)
}

/// Lets the calling thread run on any CPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceClearCpuAffinity(device: nvmlDevice_t) -> nvmlReturn_t {
    gpu_of(device)?;
    bind_thread(&Vec::from_iter(0..affinity::MOST_CPUS))
}

/// What lies between two GPUs on the PCI bus.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetTopologyCommonAncestor(
    device: nvmlDevice_t,
    other: nvmlDevice_t,
    ancestor: *mut nvmlGpuTopologyLevel_t,
) -> nvmlReturn_t {
    answer(device, ancestor, |gpu| Ok(level(gpu.topology(gpu_of(other)?)?)))
}

/// The other GPUs that are no farther than a level. A count of 0 asks for the number.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(gpus, count)]
pub unsafe extern "C" fn nvmlDeviceGetTopologyNearestGpus(
    device: nvmlDevice_t,
    farthest: nvmlGpuTopologyLevel_t,
    count: *mut c_uint,
    gpus: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    if farthest > NVML_TOPOLOGY_SYSTEM || !farthest.is_multiple_of(NVML_TOPOLOGY_SINGLE) {
        return Err(INVALID_ARGUMENT);
    }
    set_gpus(gpus, |other| {
        other.index() != gpu.index()
            && gpu.topology(other).is_ok_and(|between| level(between) <= farthest)
    })
}

/// The GPUs that a CPU is near. A count of 0 asks for the number.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(gpus, count)]
pub unsafe extern "C" fn nvmlSystemGetTopologyGpuSet(
    cpu: c_uint,
    count: *mut c_uint,
    gpus: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    set_gpus(gpus, |gpu| gpu.affinity().is_ok_and(|cpus| cpus.contains(&cpu)))
}

/// Whether two GPUs are partitions or chips of one card.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceOnSameBoard(
    device: nvmlDevice_t,
    other: nvmlDevice_t,
    same: *mut c_int,
) -> nvmlReturn_t {
    answer(device, same, |gpu| Ok(gpu.on_same_board(gpu_of(other)?).into()))
}

/// Whether another listed GPU is on the same card.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMultiGpuBoard(
    device: nvmlDevice_t,
    shared: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, shared, |gpu| Ok(session::system()?.shares_board(gpu).into()))
}

/// Whether one GPU can reach another's memory. It succeeds for every pair, as NCCL needs.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetP2PStatus(
    device: nvmlDevice_t,
    other: nvmlDevice_t,
    kind: nvmlGpuP2PCapsIndex_t,
    status: *mut nvmlGpuP2PStatus_t,
) -> nvmlReturn_t {
    answer(device, status, |gpu| {
        let other = gpu_of(other)?;
        let reaches = match kind {
            NVML_P2P_CAPS_INDEX_READ | NVML_P2P_CAPS_INDEX_WRITE | NVML_P2P_CAPS_INDEX_PCI => {
                gpu.peer_access(other)?.memory
            }
            NVML_P2P_CAPS_INDEX_NVLINK => gpu.peer_access(other)?.fabric,
            NVML_P2P_CAPS_INDEX_ATOMICS => gpu.peer_access(other)?.atomics,
            NVML_P2P_CAPS_INDEX_UNKNOWN => return Ok(NVML_P2P_STATUS_UNKNOWN),
            _ => return Err(INVALID_ARGUMENT),
        };
        Ok(if reaches { NVML_P2P_STATUS_OK } else { NVML_P2P_STATUS_NOT_SUPPORTED })
    })
}
