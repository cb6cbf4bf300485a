//! The processes that use a GPU. The size of a record depends on the entry point.

use super::prelude::*;

fn processes(gpu: &Device, mode: nvmlProcessMode_t) -> Status<Vec<Process>> {
    let wanted: fn(&Process) -> bool = match mode {
        NVML_PROCESS_MODE_COMPUTE => return Ok(gpu.compute_processes()?),
        NVML_PROCESS_MODE_GRAPHICS => |process| process.graphics,
        NVML_PROCESS_MODE_MPS => return Ok(Vec::new()),
        NVML_PROCESS_MODE_ALL => |_| true,
        _ => return Err(INVALID_ARGUMENT),
    };
    Ok(gpu.processes()?.into_iter().filter(wanted).collect())
}

fn list<T>(
    device: Handle,
    mode: nvmlProcessMode_t,
    records: List<T>,
    record: fn(&Process) -> T,
) -> Status {
    let gpu = gpu_of(device)?;
    records.valid()?.set(processes(gpu, mode)?.iter().map(record).collect())
}

fn used_memory(process: &Process) -> u64 {
    process.memory.map_or(NVML_VALUE_NOT_AVAILABLE as u64, |bytes| bytes.0)
}

fn short(process: &Process) -> nvmlProcessInfo_v1_t {
    nvmlProcessInfo_v1_t { pid: process.pid, usedGpuMemory: used_memory(process) }
}

fn long(process: &Process) -> nvmlProcessInfo_v2_t {
    nvmlProcessInfo_v2_t {
        pid: process.pid,
        usedGpuMemory: used_memory(process),
        gpuInstanceId: NVML_GPU_INSTANCE_ID_ANY,
        computeInstanceId: NVML_COMPUTE_INSTANCE_ID_ANY,
    }
}

fn detailed(process: &Process) -> nvmlProcessDetail_v1_t {
    let nvmlProcessInfo_v2_t { pid, usedGpuMemory, gpuInstanceId, computeInstanceId } =
        long(process);
    nvmlProcessDetail_v1_t {
        pid,
        usedGpuMemory,
        gpuInstanceId,
        computeInstanceId,
        usedGpuCcProtectedMemory: 0,
    }
}

/// Writes the processes that were busy after `last_seen`. A size probe always gets INSUFFICIENT_SIZE,
/// as pynvml and nvtop need, and a capacity that leaves room for more to get busy meanwhile.
fn set_busy<T>(
    gpu: &Device,
    last_seen: c_ulonglong,
    records: List<T>,
    record: fn(nvmlProcessUtilizationInfo_v1_t) -> T,
) -> Status {
    const SPARE: usize = 16;
    let records = records.valid()?;
    let mut busy = gpu.process_utilization()?;
    busy.retain(|process| microseconds(process.time) > last_seen);
    if !records.has_array() || records.room() == 0 {
        records.set_count(busy.len() + SPARE)?;
        return Err(INSUFFICIENT_SIZE);
    }
    if busy.is_empty() {
        records.check_array()?;
        return Err(NOT_FOUND);
    }
    let info = |process: ProcessUtilization| nvmlProcessUtilizationInfo_v1_t {
        timeStamp: microseconds(process.time),
        pid: process.pid,
        smUtil: process.graphics.get(),
        memUtil: 0,
        encUtil: process.encoder.get(),
        decUtil: process.decoder.get(),
        jpgUtil: process.jpeg.get(),
        ofaUtil: 0,
    };
    records.set(busy.into_iter().map(info).map(record).collect())
}

/// The processes that run compute work, in 24-byte records. A compositor is never among them.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetComputeRunningProcesses_v3(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_COMPUTE, records, long)
}

/// As `nvmlDeviceGetComputeRunningProcesses_v3`.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetComputeRunningProcesses_v2(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_COMPUTE, records, long)
}

/// The processes that run compute work, in 16-byte records.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetComputeRunningProcesses(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v1_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_COMPUTE, records, short)
}

/// The processes that draw or handle video, in 24-byte records.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetGraphicsRunningProcesses_v3(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_GRAPHICS, records, long)
}

/// As `nvmlDeviceGetGraphicsRunningProcesses_v3`.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetGraphicsRunningProcesses_v2(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_GRAPHICS, records, long)
}

/// The processes that draw or handle video, in 16-byte records.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetGraphicsRunningProcesses(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v1_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_GRAPHICS, records, short)
}

/// An empty list: there is no multi-process service.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetMPSComputeRunningProcesses_v3(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_MPS, records, long)
}

/// As `nvmlDeviceGetMPSComputeRunningProcesses_v3`.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetMPSComputeRunningProcesses_v2(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v2_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_MPS, records, long)
}

/// An empty list: there is no multi-process service.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(records, count)]
pub unsafe extern "C" fn nvmlDeviceGetMPSComputeRunningProcesses(
    device: nvmlDevice_t,
    count: *mut c_uint,
    records: *mut nvmlProcessInfo_v1_t,
) -> nvmlReturn_t {
    list(device, NVML_PROCESS_MODE_MPS, records, short)
}

/// The processes of one kind or of all, in 32-byte records.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetRunningProcessDetailList(
    device: nvmlDevice_t,
    list: *mut nvmlProcessDetailList_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let request = versioned(list, nvmlProcessDetailList_v1)?;
    let records = processes(gpu, request.mode())?.iter().map(detailed).collect();
    request.into_list().set(records)
}

/// Each busy process's share of the engines since the last call. `memUtil` is not measured, and is
/// 0.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(samples, count)]
pub unsafe extern "C" fn nvmlDeviceGetProcessUtilization(
    device: nvmlDevice_t,
    samples: *mut nvmlProcessUtilizationSample_t,
    count: *mut c_uint,
    lastSeen: c_ulonglong,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    set_busy(gpu, lastSeen, samples, |info| nvmlProcessUtilizationSample_t {
        pid: info.pid,
        timeStamp: info.timeStamp,
        smUtil: info.smUtil,
        memUtil: info.memUtil,
        encUtil: info.encUtil,
        decUtil: info.decUtil,
    })
}

/// As `nvmlDeviceGetProcessUtilization`, with the JPEG decoder too.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetProcessesUtilizationInfo(
    device: nvmlDevice_t,
    info: *mut nvmlProcessesUtilizationInfo_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let request = versioned(info, nvmlProcessesUtilizationInfo_v1)?;
    set_busy(gpu, request.lastSeenTimeStamp(), request.into_list(), |record| record)
}
