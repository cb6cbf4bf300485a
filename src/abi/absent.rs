//! Features that the GPU lacks, but whose calls succeed on a GeForce. Frameworks insist on some.

use super::prelude::*;
use omnivml::internal::drivers;

fn none_in_system<T>(output: Ptr<T>, value: T) -> Status {
    session::system()?;
    output.set(value)
}

fn no_such_index() -> Status {
    session::system()?;
    Err(INVALID_ARGUMENT)
}

fn no_applications_clock(device: Handle, kind: nvmlClockType_t, output: Ptr<c_uint>) -> Status {
    answer(device, output, |_| match kind {
        NVML_CLOCK_COUNT.. => Err(INVALID_ARGUMENT),
        _ => {
            session::unless_deprecated()?;
            Err(NOT_SUPPORTED)
        }
    })
}

fn no_licences(device: Handle, features: Ptr<nvmlGridLicensableFeatures_t>) -> Status {
    gpu_of(device)?;
    // Each version's struct has another size, but all begin with "is supported" and the count.
    features.set_prefix::<[c_uint; 2]>([0, 0])
}

fn empty_list<T>(device: Handle, list: List<T>) -> Status {
    gpu_of(device)?;
    list.valid()?.set_count(0)
}

fn no_accounts<T>(device: Handle, stats: Ptr<T>) -> Status {
    answer(device, stats, |_| Err(NOT_FOUND))
}

/// 0: there is no MIG. An AMD partition is listed as a GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMaxMigDeviceCount(
    device: nvmlDevice_t,
    count: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, count, |_| Ok(0))
}

/// 0: there is no MIG.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceIsMigDeviceHandle(
    device: nvmlDevice_t,
    isMig: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, isMig, |_| Ok(0))
}

/// None.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetVirtualizationMode(
    device: nvmlDevice_t,
    mode: *mut nvmlGpuVirtualizationMode_t,
) -> nvmlReturn_t {
    answer(device, mode, |_| Ok(absent::VIRTUALIZATION_MODE))
}

/// Disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPersistenceMode(
    device: nvmlDevice_t,
    mode: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    answer(device, mode, |_| {
        if drivers::HAS_MODELS { Err(NOT_SUPPORTED) } else { Ok(absent::PERSISTENCE_MODE) }
    })
}

/// The default: any number of processes may use the GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetComputeMode(
    device: nvmlDevice_t,
    mode: *mut nvmlComputeMode_t,
) -> nvmlReturn_t {
    answer(device, mode, |_| Ok(absent::COMPUTE_MODE))
}

/// Disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetAccountingMode(
    device: nvmlDevice_t,
    mode: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    answer(device, mode, |_| Ok(absent::ACCOUNTING_MODE))
}

/// 4000, as on a GeForce whose accounting is disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetAccountingBufferSize(
    device: nvmlDevice_t,
    size: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, size, |_| Ok(absent::ACCOUNTING_BUFFER_SIZE))
}

/// NOT_SUPPORTED, or DEPRECATED if the driver version is 590 or later.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetApplicationsClock(
    device: nvmlDevice_t,
    kind: nvmlClockType_t,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    no_applications_clock(device, kind, megahertz)
}

/// As `nvmlDeviceGetApplicationsClock`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDefaultApplicationsClock(
    device: nvmlDevice_t,
    kind: nvmlClockType_t,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    no_applications_clock(device, kind, megahertz)
}

/// None.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCapabilities(
    device: nvmlDevice_t,
    capabilities: *mut nvmlDeviceCapabilities_t,
) -> nvmlReturn_t {
    answer(device, capabilities, |_| {
        let version = nvmlDeviceCapabilities_v1;
        versioned(capabilities, version)?;
        Ok(nvmlDeviceCapabilities_t { version, capMask: absent::CAPABILITIES })
    })
}

/// The GPU has no performance monitor of NVIDIA's kind.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlGpmQueryDeviceSupport(
    device: nvmlDevice_t,
    support: *mut nvmlGpmSupport_t,
) -> nvmlReturn_t {
    answer(device, support, |_| {
        let version = NVML_GPM_SUPPORT_VERSION;
        versioned(support, version)?;
        Ok(nvmlGpmSupport_t { version, isSupportedDevice: 0 })
    })
}

/// Success, with a state that says there is no fabric.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGpuFabricInfo(
    device: nvmlDevice_t,
    info: *mut nvmlGpuFabricInfo_t,
) -> nvmlReturn_t {
    answer(device, info, |_| Ok(Default::default()))
}

/// Success, with a state that says there is no fabric. PyTorch asserts on any other result.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGpuFabricInfoV(
    device: nvmlDevice_t,
    info: *mut nvmlGpuFabricInfoV_t,
) -> nvmlReturn_t {
    gpu_of(device)?;
    if versioned(info, nvmlGpuFabricInfo_v2).is_ok() {
        let version = nvmlGpuFabricInfo_v2;
        return info.set_prefix(nvmlGpuFabricInfo_v2_t { version, ..Default::default() });
    }
    let version = nvmlGpuFabricInfo_v3;
    versioned(info, version)?;
    info.set(nvmlGpuFabricInfoV_t { version, ..Default::default() })
}

/// Success, with a state that says there is no fabric.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGpuFabricInfo_v4(
    device: nvmlDevice_t,
    info: *mut nvmlGpuFabricInfo_v4_t,
) -> nvmlReturn_t {
    answer(device, info, |_| Ok(Default::default()))
}

/// Success, with a state that says there is no fabric.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGpuFabricInfo_v5(
    device: nvmlDevice_t,
    info: *mut nvmlGpuFabricInfo_v5_t,
) -> nvmlReturn_t {
    answer(device, info, |_| Ok(Default::default()))
}

/// Zeros: no memory is protected.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetConfComputeProtectedMemoryUsage(
    device: nvmlDevice_t,
    memory: *mut nvmlMemory_t,
) -> nvmlReturn_t {
    answer(device, memory, |_| Ok(absent::PROTECTED_MEMORY))
}

/// All of the memory is unprotected.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetConfComputeMemSizeInfo(
    device: nvmlDevice_t,
    sizes: *mut nvmlConfComputeMemSizeInfo_t,
) -> nvmlReturn_t {
    answer(device, sizes, |gpu| {
        Ok(nvmlConfComputeMemSizeInfo_t {
            protectedMemSizeKib: absent::PROTECTED_MEMORY.total >> 10,
            unprotectedMemSizeKib: gpu.memory()?.total.0 >> 10,
        })
    })
}

/// None.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetConfComputeCapabilities(
    capabilities: *mut nvmlConfComputeSystemCaps_t,
) -> nvmlReturn_t {
    none_in_system(capabilities, Default::default())
}

/// Confidential computing is off.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetConfComputeState(
    state: *mut nvmlConfComputeSystemState_t,
) -> nvmlReturn_t {
    none_in_system(state, Default::default())
}

/// Confidential computing is off.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetConfComputeSettings(
    settings: *mut nvmlSystemConfComputeSettings_t,
) -> nvmlReturn_t {
    session::system()?;
    let version = nvmlSystemConfComputeSettings_v1;
    versioned(settings, version)?;
    settings.set(nvmlSystemConfComputeSettings_t { version, ..Default::default() })
}

/// 0: there are no S-class units.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlUnitGetCount(count: *mut c_uint) -> nvmlReturn_t {
    none_in_system(count, 0)
}

/// Every index is invalid.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlUnitGetHandleByIndex(
    _index: c_uint,
    _unit: *mut nvmlUnit_t,
) -> nvmlReturn_t {
    no_such_index()
}

/// An empty list: there are no host interface cards.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetHicVersion(
    count: *mut c_uint,
    _entries: *mut nvmlHwbcEntry_t,
) -> nvmlReturn_t {
    none_in_system(count, 0)
}

/// 0: the driver excludes no GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlGetExcludedDeviceCount(count: *mut c_uint) -> nvmlReturn_t {
    none_in_system(count, 0)
}

/// As `nvmlGetExcludedDeviceCount`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlGetBlacklistDeviceCount(count: *mut c_uint) -> nvmlReturn_t {
    none_in_system(count, 0)
}

/// Every index is invalid.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlGetExcludedDeviceInfoByIndex(
    _index: c_uint,
    _info: *mut nvmlExcludedDeviceInfo_t,
) -> nvmlReturn_t {
    no_such_index()
}

/// As `nvmlGetExcludedDeviceInfoByIndex`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlGetBlacklistDeviceInfoByIndex(
    _index: c_uint,
    _info: *mut nvmlExcludedDeviceInfo_t,
) -> nvmlReturn_t {
    no_such_index()
}

/// None: neither HMM nor ATS. Windows has no such modes.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetAddressingMode(
    device: nvmlDevice_t,
    mode: *mut nvmlDeviceAddressingMode_t,
) -> nvmlReturn_t {
    answer(device, mode, |_| {
        let version = nvmlDeviceAddressingMode_v1;
        versioned(mode, version)?;
        if drivers::HAS_MODELS {
            return Err(NOT_SUPPORTED);
        }
        Ok(nvmlDeviceAddressingMode_t { version, value: absent::ADDRESSING_MODE })
    })
}

/// No licensing, and no features.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGridLicensableFeatures_v4(
    device: nvmlDevice_t,
    features: *mut nvmlGridLicensableFeatures_t,
) -> nvmlReturn_t {
    no_licences(device, features)
}

/// As `nvmlDeviceGetGridLicensableFeatures_v4`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGridLicensableFeatures_v3(
    device: nvmlDevice_t,
    features: *mut nvmlGridLicensableFeatures_t,
) -> nvmlReturn_t {
    no_licences(device, features)
}

/// As `nvmlDeviceGetGridLicensableFeatures_v4`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGridLicensableFeatures_v2(
    device: nvmlDevice_t,
    features: *mut nvmlGridLicensableFeatures_t,
) -> nvmlReturn_t {
    no_licences(device, features)
}

/// As `nvmlDeviceGetGridLicensableFeatures_v4`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGridLicensableFeatures(
    device: nvmlDevice_t,
    features: *mut nvmlGridLicensableFeatures_t,
) -> nvmlReturn_t {
    no_licences(device, features)
}

/// An empty list: accounting is disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(pids, count)]
pub unsafe extern "C" fn nvmlDeviceGetAccountingPids(
    device: nvmlDevice_t,
    count: *mut c_uint,
    pids: *mut c_uint,
) -> nvmlReturn_t {
    empty_list(device, pids)
}

/// NOT_FOUND for every process.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetAccountingStats(
    device: nvmlDevice_t,
    _pid: c_uint,
    stats: *mut nvmlAccountingStats_t,
) -> nvmlReturn_t {
    no_accounts(device, stats)
}

/// As `nvmlDeviceGetAccountingStats`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetAccountingStats_v2(
    device: nvmlDevice_t,
    stats: *mut nvmlAccountingStats_v2_t,
) -> nvmlReturn_t {
    no_accounts(device, stats)
}

/// Zeros: there is no frame buffer capture.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetFBCStats(
    device: nvmlDevice_t,
    stats: *mut nvmlFBCStats_t,
) -> nvmlReturn_t {
    answer(device, stats, |_| Ok(absent::CAPTURE_STATS))
}

/// An empty list: there is no frame buffer capture.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(sessions, count)]
pub unsafe extern "C" fn nvmlDeviceGetFBCSessions(
    device: nvmlDevice_t,
    count: *mut c_uint,
    sessions: *mut nvmlFBCSessionInfo_t,
) -> nvmlReturn_t {
    empty_list(device, sessions)
}

/// As `nvmlSystemGetConfComputeSettings`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetConfComputeSettings_v2(
    settings: *mut nvmlSystemConfComputeSettings_v2_t,
) -> nvmlReturn_t {
    session::system()?;
    let version = nvmlSystemConfComputeSettings_v2;
    versioned(settings, version)?;
    settings.set(nvmlSystemConfComputeSettings_v2_t { version, ..Default::default() })
}
