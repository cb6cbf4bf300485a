//! The kind of driver that Windows runs a GPU with.

use super::prelude::*;

fn driver_model(
    device: Handle,
    current: Ptr<nvmlDriverModel_t>,
    pending: Ptr<nvmlDriverModel_t>,
) -> Status {
    let gpu = gpu_of(device)?;
    let outputs = [current.optional()?, pending.optional()?];
    if outputs.iter().all(Option::is_none) {
        return Err(INVALID_ARGUMENT);
    }
    let model = match gpu.driver_model()? {
        DriverModel::Wddm => NVML_DRIVER_WDDM,
        _ => return Err(NOT_SUPPORTED),
    };
    for output in outputs.into_iter().flatten() {
        output.set(model)?;
    }
    Ok(())
}

/// WDDM, on Windows and in WSL2. One of the two outputs may be null.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDriverModel_v2(
    device: nvmlDevice_t,
    current: *mut nvmlDriverModel_t,
    pending: *mut nvmlDriverModel_t,
) -> nvmlReturn_t {
    driver_model(device, current, pending)
}

/// The same as `nvmlDeviceGetDriverModel_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDriverModel(
    device: nvmlDevice_t,
    current: *mut nvmlDriverModel_t,
    pending: *mut nvmlDriverModel_t,
) -> nvmlReturn_t {
    driver_model(device, current, pending)
}
