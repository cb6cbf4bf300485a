//! Clocks in megahertz, performance states and the reasons for throttling.

use super::prelude::*;

pub fn domain(kind: nvmlClockType_t) -> Status<Clock> {
    match kind {
        NVML_CLOCK_GRAPHICS | NVML_CLOCK_SM => Ok(Clock::Graphics),
        NVML_CLOCK_MEM => Ok(Clock::Memory),
        NVML_CLOCK_VIDEO => Ok(Clock::Video),
        _ => Err(INVALID_ARGUMENT),
    }
}

fn levels(gpu: &Device, clock: Clock) -> Status<Vec<c_uint>> {
    Ok(gpu.supported_clocks(clock)?.into_iter().map(Frequency::megahertz).collect())
}

fn lock(device: Handle, clock: Clock, min: c_uint, max: c_uint) -> Status {
    let gpu = gpu_of(device)?;
    let rate = |megahertz: c_uint| {
        Frequency::from_megahertz(megahertz.into()).map_err(|_| INVALID_ARGUMENT)
    };
    Ok(match (min, max) {
        (NVML_CLOCK_LIMIT_ID_UNLIMITED, NVML_CLOCK_LIMIT_ID_UNLIMITED) => gpu.unlock_clock(clock),
        (NVML_CLOCK_LIMIT_ID_TDP, _) | (_, NVML_CLOCK_LIMIT_ID_TDP) => Err(Error::NotSupported),
        _ => gpu.lock_clock(clock, rate(min)?..=rate(max)?).map(drop),
    }?)
}

/// A clock's present rate.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetClockInfo(
    device: nvmlDevice_t,
    kind: nvmlClockType_t,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, megahertz, |gpu| Ok(gpu.clock(domain(kind)?)?.megahertz()))
}

/// A clock's highest rate.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMaxClockInfo(
    device: nvmlDevice_t,
    kind: nvmlClockType_t,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, megahertz, |gpu| Ok(gpu.max_clock(domain(kind)?)?.megahertz()))
}

/// A clock's present rate. The ids of applications clocks and customer boost are not supported.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetClock(
    device: nvmlDevice_t,
    kind: nvmlClockType_t,
    id: nvmlClockId_t,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, megahertz, |gpu| match (domain(kind)?, id) {
        (clock, NVML_CLOCK_ID_CURRENT) => Ok(gpu.clock(clock)?.megahertz()),
        (_, NVML_CLOCK_ID_COUNT..) => Err(INVALID_ARGUMENT),
        _ => Err(NOT_SUPPORTED),
    })
}

/// The memory clock's levels, highest first.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(megahertz, count)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedMemoryClocks(
    device: nvmlDevice_t,
    count: *mut c_uint,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    megahertz.valid()?.set(levels(gpu, Clock::Memory)?)
}

/// The graphics clock's levels, highest first. They are the same at every memory level.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(megahertz, count)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedGraphicsClocks(
    device: nvmlDevice_t,
    memoryMegahertz: c_uint,
    count: *mut c_uint,
    megahertz: *mut c_uint,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let megahertz = megahertz.valid()?;
    if !levels(gpu, Clock::Memory)?.contains(&memoryMegahertz) {
        return Err(NOT_FOUND);
    }
    megahertz.set(levels(gpu, Clock::Graphics)?)
}

/// The performance state: P0 at the highest graphics clock, P8 at the lowest.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPerformanceState(
    device: nvmlDevice_t,
    state: *mut nvmlPstates_t,
) -> nvmlReturn_t {
    answer(device, state, |gpu| Ok(gpu.performance_state()?))
}

/// As `nvmlDeviceGetPerformanceState`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPowerState(
    device: nvmlDevice_t,
    state: *mut nvmlPstates_t,
) -> nvmlReturn_t {
    answer(device, state, |gpu| Ok(gpu.performance_state()?))
}

/// Why clocks are below their maximum.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCurrentClocksEventReasons(
    device: nvmlDevice_t,
    reasons: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, reasons, |gpu| Ok(gpu.throttling()?.active.0))
}

/// As `nvmlDeviceGetCurrentClocksEventReasons`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCurrentClocksThrottleReasons(
    device: nvmlDevice_t,
    reasons: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, reasons, |gpu| Ok(gpu.throttling()?.active.0))
}

/// The reasons that this GPU can report.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedClocksEventReasons(
    device: nvmlDevice_t,
    reasons: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, reasons, |gpu| Ok(gpu.throttling()?.supported.0))
}

/// As `nvmlDeviceGetSupportedClocksEventReasons`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedClocksThrottleReasons(
    device: nvmlDevice_t,
    reasons: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, reasons, |gpu| Ok(gpu.throttling()?.supported.0))
}

/// Keeps the graphics clock within a range.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetGpuLockedClocks(
    device: nvmlDevice_t,
    min: c_uint,
    max: c_uint,
) -> nvmlReturn_t {
    lock(device, Clock::Graphics, min, max)
}

/// Keeps the memory clock within a range.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetMemoryLockedClocks(
    device: nvmlDevice_t,
    min: c_uint,
    max: c_uint,
) -> nvmlReturn_t {
    lock(device, Clock::Memory, min, max)
}

/// Puts back what a lock of the graphics clock has replaced. With no lock, nothing is changed.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceResetGpuLockedClocks(device: nvmlDevice_t) -> nvmlReturn_t {
    Ok(gpu_of(device)?.unlock_clock(Clock::Graphics)?)
}

/// Puts back what a lock of the memory clock has replaced. With no lock, nothing is changed.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceResetMemoryLockedClocks(device: nvmlDevice_t) -> nvmlReturn_t {
    Ok(gpu_of(device)?.unlock_clock(Clock::Memory)?)
}
