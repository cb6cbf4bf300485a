//! Event sets. No GPU of ours has events, so a set stays empty, but clients make one and wait on it
//! all the same. docs/amd.md has the reasons.

use std::{ptr, time::Duration};

use super::{event_handles, prelude::*};
use omnivml::{
    internal::wait::{AGAIN, Wait},
    waiting_function,
};

/// What a look at a set gives while time is left. No caller sees it.
/// cbindgen:ignore
pub const KEEP_WAITING: Code = Code(AGAIN);
/// How often a wait looks whether its set has been freed.
/// cbindgen:ignore
const LOOK_PERIOD: Duration = Duration::from_millis(50);

fn check(set: &Ptr<nvmlEventSet_st>) -> Status {
    session::system()?;
    if event_handles::exists(set.address()) { Ok(()) } else { Err(INVALID_ARGUMENT) }
}

/// Registers events of a GPU of ours, in any set.
pub fn register(types: c_ulonglong) -> Status {
    if types == nvmlEventTypeNone { Ok(()) } else { Err(NOT_SUPPORTED) }
}

/// One look at a set, under the guard and by the name of the export that it serves. NVIDIA's own
/// library, given one of its sets, does the whole wait here.
/// cbindgen:ignore
mod look {
    use super::*;

    fn no_event(milliseconds_left: c_uint) -> Status {
        Err(if milliseconds_left > 0 { KEEP_WAITING } else { Code(NVML_ERROR_TIMEOUT) })
    }

    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait(
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeoutms: c_uint,
    ) -> nvmlReturn_t {
        check(&set)?;
        data.valid()?;
        no_event(timeoutms)
    }

    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait_v2(
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeoutms: c_uint,
    ) -> nvmlReturn_t {
        check(&set)?;
        data.valid()?;
        no_event(timeoutms)
    }

    /// NVIDIA's function has no third parameter, and so ignores it.
    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait_v3(
        set: nvmlEventSet_t,
        params: *mut nvmlEventSetWait_v3_t,
        milliseconds_waited: c_uint,
    ) -> nvmlReturn_t {
        check(&set)?;
        no_event(params.timeout()?.saturating_sub(milliseconds_waited))
    }

    fn waited(wait: &Wait) -> c_uint {
        wait.elapsed().as_millis().try_into().unwrap_or(c_uint::MAX)
    }

    fn plan_pause(wait: &mut Wait, timeout: c_uint) {
        let left = Duration::from_millis(timeout.into()).saturating_sub(wait.elapsed());
        wait.set_pause(left.min(LOOK_PERIOD));
    }

    pub unsafe extern "C" fn v1(
        wait: &mut Wait,
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeout: c_uint,
    ) -> nvmlReturn_t {
        plan_pause(wait, timeout);
        // SAFETY: the set and the pointer are the caller's.
        unsafe { nvmlEventSetWait(set, data, timeout.saturating_sub(waited(wait))) }
    }

    pub unsafe extern "C" fn v2(
        wait: &mut Wait,
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeout: c_uint,
    ) -> nvmlReturn_t {
        plan_pause(wait, timeout);
        // SAFETY: the set and the pointer are the caller's.
        unsafe { nvmlEventSetWait_v2(set, data, timeout.saturating_sub(waited(wait))) }
    }

    pub unsafe extern "C" fn v3(
        wait: &mut Wait,
        set: nvmlEventSet_t,
        params: *mut nvmlEventSetWait_v3_t,
    ) -> nvmlReturn_t {
        // SAFETY: the set and the pointer are the caller's.
        let result = unsafe { nvmlEventSetWait_v3(set, params, waited(wait)) };
        if result == AGAIN {
            // SAFETY: the look has just read it.
            plan_pause(wait, unsafe { (*params).timeoutMs });
        }
        result
    }
}

/// The events that can be registered: none, except on NVIDIA's GPUs.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedEventTypes(
    device: nvmlDevice_t,
    eventTypes: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, eventTypes, |_| Ok(nvmlEventTypeNone))
}

/// Records a GPU's events in a set from now on. If any type is unsupported, none is registered.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceRegisterEvents(
    device: nvmlDevice_t,
    eventTypes: c_ulonglong,
    set: nvmlEventSet_t,
) -> nvmlReturn_t {
    gpu_of(device)?;
    check(&set)?;
    register(eventTypes)
}

/// Makes an empty set. The last shutdown frees it, and it is not valid in a forked child.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetCreate(set: *mut nvmlEventSet_t) -> nvmlReturn_t {
    session::system()?;
    set.valid()?.set(ptr::without_provenance_mut(event_handles::create()))
}

/// Frees a set. A wait on it ends with INVALID_ARGUMENT.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetFree(set: nvmlEventSet_t) -> nvmlReturn_t {
    check(&set)?;
    event_handles::free(set.address());
    Ok(())
}

/// Sleeps until the set has an event, or gives TIMEOUT after `timeoutms` milliseconds or a signal.
#[apply(waiting_function)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait_v2(
    set: nvmlEventSet_t,
    data: *mut nvmlEventData_t,
    timeoutms: c_uint,
) -> nvmlReturn_t {
    look::v2;
    NVML_ERROR_TIMEOUT
}

/// As `nvmlEventSetWait_v2`, for the older record that ends before the instance ids.
#[apply(waiting_function)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait(
    set: nvmlEventSet_t,
    data: *mut nvmlEventData_t,
    timeoutms: c_uint,
) -> nvmlReturn_t {
    look::v1;
    NVML_ERROR_TIMEOUT
}

/// As `nvmlEventSetWait_v2`, with the GPU's UUID in place of its handle.
#[apply(waiting_function)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait_v3(
    set: nvmlEventSet_t,
    params: *mut nvmlEventSetWait_v3_t,
) -> nvmlReturn_t {
    look::v3;
    NVML_ERROR_TIMEOUT
}
