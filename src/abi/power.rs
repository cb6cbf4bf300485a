//! Power in milliwatts, and energy in millijoules.

use super::prelude::*;
use omnivml::internal::power_supply;

fn limit(device: Handle, limit: Limit, output: Ptr<c_uint>) -> Status {
    answer(device, output, |gpu| Ok(gpu.power_limit(limit)?.milliwatts()))
}

fn set_limit(gpu: &Device, milliwatts: c_uint) -> Status {
    Ok(gpu.set_power_limit(
        Power::from_milliwatts(milliwatts.into()).map_err(|_| INVALID_ARGUMENT)?,
    )?)
}

/// The power drawn. On an APU it includes the CPU's.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerUsage(
    device: nvmlDevice_t,
    milliwatts: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, milliwatts, |gpu| Ok(gpu.power(Draw::Any)?.milliwatts()))
}

/// The energy used, which never falls. Without a counter in the hardware it starts from 0 at the
/// first call.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetTotalEnergyConsumption(
    device: nvmlDevice_t,
    millijoules: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, millijoules, |gpu| Ok(gpu.energy()?.millijoules()))
}

/// The power limit in force.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerManagementLimit(
    device: nvmlDevice_t,
    milliwatts: *mut c_uint,
) -> nvmlReturn_t {
    limit(device, Limit::Current, milliwatts)
}

/// As `nvmlDeviceGetPowerManagementLimit`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetEnforcedPowerLimit(
    device: nvmlDevice_t,
    milliwatts: *mut c_uint,
) -> nvmlReturn_t {
    limit(device, Limit::Current, milliwatts)
}

/// The power limit after boot.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerManagementDefaultLimit(
    device: nvmlDevice_t,
    milliwatts: *mut c_uint,
) -> nvmlReturn_t {
    limit(device, Limit::Default, milliwatts)
}

/// The lowest and highest power limit that can be set.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerManagementLimitConstraints(
    device: nvmlDevice_t,
    min: *mut c_uint,
    max: *mut c_uint,
) -> nvmlReturn_t {
    answer_both(device, [min, max], |gpu| {
        let (lowest, highest) = (gpu.power_limit(Limit::Min)?, gpu.power_limit(Limit::Max)?);
        Ok((lowest.milliwatts(), highest.milliwatts()))
    })
}

/// Enabled if the GPU has a power limit. Deprecated if the driver version is 590 or later.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerManagementMode(
    device: nvmlDevice_t,
    mode: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    answer(device, mode, |gpu| {
        session::unless_deprecated()?;
        Ok(gpu.power_limit(Limit::Current).map(|_| NVML_FEATURE_ENABLED)?)
    })
}

/// Sets the power limit, within its constraints.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetPowerManagementLimit(
    device: nvmlDevice_t,
    milliwatts: c_uint,
) -> nvmlReturn_t {
    set_limit(gpu_of(device)?, milliwatts)
}

/// Sets the power limit of the GPU scope, within its constraints.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetPowerManagementLimit_v2(
    device: nvmlDevice_t,
    value: *mut nvmlPowerValue_v2_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let request = versioned(value, nvmlPowerValue_v2)?;
    match request.powerScope().into() {
        NVML_POWER_SCOPE_GPU => set_limit(gpu, request.powerValueMw()),
        NVML_POWER_SCOPE_COUNT.. => Err(INVALID_ARGUMENT),
        _ => Err(NOT_SUPPORTED),
    }
}

/// Whether the machine runs on its battery.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerSource(
    device: nvmlDevice_t,
    source: *mut nvmlPowerSource_t,
) -> nvmlReturn_t {
    answer(device, source, |gpu| {
        // A declared GPU draws from neither.
        if gpu.identity().is_declared {
            return Err(NOT_SUPPORTED);
        }
        let is_on_battery = power_supply::is_on_battery(&session::system()?.machine.root);
        Ok(if is_on_battery { NVML_POWER_SOURCE_BATTERY } else { NVML_POWER_SOURCE_AC })
    })
}
