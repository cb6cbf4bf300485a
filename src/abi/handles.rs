//! Counting GPUs and finding their handles.

use super::{pointer::UuidForm, prelude::*};
use omnivml::System;

fn look_up(output: Ptr<nvmlDevice_t>, find: impl FnOnce(&System) -> Status<&Device>) -> Status {
    let system = session::system()?;
    output.valid()?.set(session::handle(find(system)?)?)
}

/// NVML has no malformed UUIDs, only ones that match nothing.
fn by_uuid<'a>(system: &'a System, text: &str) -> Status<&'a Device> {
    Ok(system.by_uuid(text.parse().map_err(|_| NOT_FOUND)?)?)
}

/// The number of GPUs that this process's CUDA has.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCount_v2(count: *mut c_uint) -> nvmlReturn_t {
    count.set(session::system()?.devices().len() as c_uint)
}

/// As `nvmlDeviceGetCount_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCount(count: *mut c_uint) -> nvmlReturn_t {
    count.set(session::system()?.devices().len() as c_uint)
}

/// The GPU at a place in CUDA's order. A handle stays the same for the life of the process.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByIndex_v2(
    index: c_uint,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| system.devices().get(index as usize).ok_or(INVALID_ARGUMENT))
}

/// As `nvmlDeviceGetHandleByIndex_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByIndex(
    index: c_uint,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| system.devices().get(index as usize).ok_or(INVALID_ARGUMENT))
}

/// The GPU at `domain:bus:device.function`. Domain or function may be left out.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByPciBusId_v2(
    busId: *const c_char,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| Ok(system.by_address(busId.text()?.parse()?)?))
}

/// As `nvmlDeviceGetHandleByPciBusId_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByPciBusId(
    busId: *const c_char,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| Ok(system.by_address(busId.text()?.parse()?)?))
}

/// The GPU with a UUID in NVML's, CUDA's or ROCr's spelling.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByUUID(
    uuid: *const c_char,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| by_uuid(system, &uuid.text()?))
}

/// The GPU with a UUID given as text or as sixteen bytes.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleByUUIDV(
    uuid: *const nvmlUUID_t,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| match uuid.read()? {
        UuidForm::Text(text) => by_uuid(system, &text),
        UuidForm::Bytes(uuid) => Ok(system.by_uuid(uuid)?),
    })
}

/// The GPU with a board serial number. One that partitions share is an invalid argument.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetHandleBySerial(
    serial: *const c_char,
    device: *mut nvmlDevice_t,
) -> nvmlReturn_t {
    look_up(device, |system| Ok(system.by_serial(&serial.text()?)?))
}

/// The GPU's place in the list.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetIndex(
    device: nvmlDevice_t,
    index: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, index, |gpu| Ok(gpu.index() as c_uint))
}
