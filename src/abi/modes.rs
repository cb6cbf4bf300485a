//! Setters of the modes that other drivers cannot change. Each succeeds if it is given the mode that
//! its getter reports, so a program that restores what it has read runs to its end.

use super::prelude::*;
use omnivml::internal::drivers;

/// `count` is the number of modes in the enum.
fn keep(
    gpu: &Device,
    wanted: c_uint,
    count: c_uint,
    present: impl FnOnce() -> Status<c_uint>,
) -> Status {
    if wanted >= count {
        return Err(INVALID_ARGUMENT);
    }
    // Only NVIDIA's library knows the modes of a GPU that it drives.
    if gpu.nvml_index().is_none() && present()? == wanted { Ok(()) } else { Err(NOT_SUPPORTED) }
}

fn keep_switch(
    gpu: &Device,
    wanted: nvmlEnableState_t,
    present: impl FnOnce() -> Status<nvmlEnableState_t>,
) -> Status {
    keep(gpu, wanted, NVML_FEATURE_ENABLED + 1, present)
}

fn only_on_linux(mode: c_uint) -> Status<c_uint> {
    if drivers::HAS_MODELS { Err(NOT_SUPPORTED) } else { Ok(mode) }
}

fn gpu_at(pci: Ptr<nvmlPciInfo_t>) -> Status<&'static Device> {
    let system = session::system()?;
    system.by_address(pci.pci_address()?).map_err(|_| INVALID_ARGUMENT)
}

/// Only disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetPersistenceMode(
    device: nvmlDevice_t,
    mode: nvmlEnableState_t,
) -> nvmlReturn_t {
    keep_switch(gpu_of(device)?, mode, || only_on_linux(absent::PERSISTENCE_MODE))
}

/// Only the default.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetComputeMode(
    device: nvmlDevice_t,
    mode: nvmlComputeMode_t,
) -> nvmlReturn_t {
    keep(gpu_of(device)?, mode, NVML_COMPUTEMODE_COUNT, || Ok(absent::COMPUTE_MODE))
}

/// Only disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetAccountingMode(
    device: nvmlDevice_t,
    mode: nvmlEnableState_t,
) -> nvmlReturn_t {
    keep_switch(gpu_of(device)?, mode, || Ok(absent::ACCOUNTING_MODE))
}

/// There is nothing to clear, as accounting is disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceClearAccountingPids(device: nvmlDevice_t) -> nvmlReturn_t {
    keep_switch(gpu_of(device)?, NVML_FEATURE_DISABLED, || Ok(absent::ACCOUNTING_MODE))
}

/// Only the mode that the GPU is in.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetEccMode(
    device: nvmlDevice_t,
    mode: nvmlEnableState_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    keep_switch(gpu, mode, || Ok(gpu.ecc_enabled()?.into()))
}

/// Only none.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetVirtualizationMode(
    device: nvmlDevice_t,
    mode: nvmlGpuVirtualizationMode_t,
) -> nvmlReturn_t {
    let count = NVML_GPU_VIRTUALIZATION_MODE_HOST_VSGA + 1;
    keep(gpu_of(device)?, mode, count, || Ok(absent::VIRTUALIZATION_MODE))
}

/// Only WDDM, on Windows and in WSL2.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetDriverModel(
    device: nvmlDevice_t,
    model: nvmlDriverModel_t,
    _flags: c_uint,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    keep(gpu, model, NVML_DRIVER_MCDM + 1, || match gpu.driver_model()? {
        DriverModel::Wddm => Ok(NVML_DRIVER_WDDM),
        _ => Err(NOT_SUPPORTED),
    })
}

/// Disabled: a listed GPU takes work.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceQueryDrainState(
    pci: *mut nvmlPciInfo_t,
    state: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    let (gpu, state) = (gpu_at(pci)?, state.valid()?);
    if gpu.nvml_index().is_some() {
        return Err(NOT_SUPPORTED);
    }
    state.set(only_on_linux(NVML_FEATURE_DISABLED)?)
}

/// Only disabled.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceModifyDrainState(
    pci: *mut nvmlPciInfo_t,
    state: nvmlEnableState_t,
) -> nvmlReturn_t {
    keep_switch(gpu_at(pci)?, state, || only_on_linux(NVML_FEATURE_DISABLED))
}
