//! Event sets. A GPU's faults and resets arrive as Xid errors.

use std::{
    ffi::c_void,
    ptr,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{event_handles, pointer::c_array, prelude::*};
use omnivml::{EventSet, internal::thread::repeat_until_signal, internal::time};

/// What a look at a set gives if it has no event and time is left. No caller sees it.
/// cbindgen:ignore
pub const KEEP_WAITING: Code = Code(nvmlReturn_t::MAX);

fn set_of(handle: Ptr<nvmlEventSet_st>) -> Status<Arc<EventSet>> {
    session::system()?;
    event_handles::find(handle.address())
}

fn supported_types(gpu: &Device) -> Status<c_ulonglong> {
    Ok(if gpu.reports_incidents() { nvmlEventTypeXidCriticalError } else { nvmlEventTypeNone })
}

fn next_event(handle: Ptr<nvmlEventSet_st>, milliseconds_left: c_uint) -> Status<nvmlEventData_t> {
    let set = set_of(handle)?;
    // A shutdown in another thread ends the set's queues first.
    match set.take().map_err(|error| set_of(handle).err().unwrap_or(error.into()))? {
        Some(event) => Ok(nvmlEventData_t {
            device: session::handle(&event.device)?,
            eventType: nvmlEventTypeXidCriticalError,
            eventData: event.incident.xid().into(),
            gpuInstanceId: NVML_GPU_INSTANCE_ID_ANY,
            computeInstanceId: NVML_COMPUTE_INSTANCE_ID_ANY,
        }),
        None if milliseconds_left > 0 => Err(KEEP_WAITING),
        None if set.has_lost_gpu() => Err(Error::Lost.into()),
        None => Err(Code(NVML_ERROR_TIMEOUT)),
    }
}

/// A wait in progress. It sleeps outside the guard, where the host can signal or cancel the thread.
/// cbindgen:ignore
struct Wait {
    set: nvmlEventSet_t,
    version: WaitVersion,
    start: Option<Instant>,
    result: nvmlReturn_t,
}

/// The other arguments of a wait.
/// cbindgen:ignore
#[derive(Clone, Copy)]
enum WaitVersion {
    V1(*mut nvmlEventData_t, c_uint),
    V2(*mut nvmlEventData_t, c_uint),
    V3(*mut nvmlEventSetWait_v3_t),
}

/// Looks once, and gives the nanoseconds to sleep before the next look, or 0.
/// cbindgen:ignore
#[inline(never)]
unsafe extern "C" fn step(wait: *mut c_void) -> u32 {
    // SAFETY: the exports below pass a `Wait` of their own.
    let wait = unsafe { &mut *wait.cast::<Wait>() };
    let Ok(now) = std::panic::catch_unwind(time::now) else {
        wait.result = NVML_ERROR_UNKNOWN;
        return 0;
    };
    let elapsed = now.saturating_duration_since(*wait.start.get_or_insert(now));
    let waited = c_uint::try_from(elapsed.as_millis()).unwrap_or(c_uint::MAX);
    // SAFETY: the set and the pointer are the caller's.
    let result = unsafe {
        match wait.version {
            WaitVersion::V1(data, timeout) => {
                look::nvmlEventSetWait(wait.set, data, timeout.saturating_sub(waited))
            }
            WaitVersion::V2(data, timeout) => {
                look::nvmlEventSetWait_v2(wait.set, data, timeout.saturating_sub(waited))
            }
            WaitVersion::V3(params) => look::nvmlEventSetWait_v3(wait.set, params, waited),
        }
    };
    if Code(result) == KEEP_WAITING {
        let timeout = match wait.version {
            WaitVersion::V1(_, timeout) | WaitVersion::V2(_, timeout) => timeout,
            // SAFETY: the look has just read it.
            WaitVersion::V3(params) => unsafe { (*params).timeoutMs },
        };
        let left = Duration::from_millis(timeout.into()).saturating_sub(elapsed);
        return left.min(EventSet::POLL_PERIOD).subsec_nanos().max(1);
    }
    wait.result = result;
    0
}

/// One look at a set, under the guard and by the name of the export that it serves. NVIDIA's own
/// library, given one of its sets, does the whole wait here.
/// cbindgen:ignore
mod look {
    use super::*;

    /// NVIDIA's function has no third parameter, and so ignores it.
    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait_v3(
        set: nvmlEventSet_t,
        params: *mut nvmlEventSetWait_v3_t,
        milliseconds_waited: c_uint,
    ) -> nvmlReturn_t {
        session::system()?;
        let timeoutMs = params.timeout()?;
        let event = next_event(set, timeoutMs.saturating_sub(milliseconds_waited))?;
        params.set(nvmlEventSetWait_v3_t {
            timeoutMs,
            dataType: NVML_EVENT_DATA_TYPE_NVML_EVENT,
            uuid: c_array(&gpu_of(Handle::at_address(event.device.addr()))?.uuid_text()),
            eventType: event.eventType,
            eventData: event.eventData,
            gpuInstanceId: event.gpuInstanceId,
            computeInstanceId: event.computeInstanceId,
            // SAFETY: every field is a number, and those of structured events are to be 0.
            ..unsafe { std::mem::zeroed() }
        })
    }

    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait_v2(
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeoutms: c_uint,
    ) -> nvmlReturn_t {
        session::system()?;
        data.valid()?.set(next_event(set, timeoutms)?)
    }

    #[apply(entry)]
    pub unsafe extern "C" fn nvmlEventSetWait(
        set: nvmlEventSet_t,
        data: *mut nvmlEventData_t,
        timeoutms: c_uint,
    ) -> nvmlReturn_t {
        session::system()?;
        data.valid()?;
        let event = next_event(set, timeoutms)?;
        data.set_prefix(OldEventData(event.device, event.eventType, event.eventData))
    }

    #[repr(C)]
    struct OldEventData(nvmlDevice_t, c_ulonglong, c_ulonglong);
}

/// The events that can be registered: Xid errors on an AMD GPU that KFD drives, else none.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedEventTypes(
    device: nvmlDevice_t,
    eventTypes: *mut c_ulonglong,
) -> nvmlReturn_t {
    answer(device, eventTypes, supported_types)
}

/// Records a GPU's events in a set from now on. If any type is unsupported, none is registered.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceRegisterEvents(
    device: nvmlDevice_t,
    eventTypes: c_ulonglong,
    set: nvmlEventSet_t,
) -> nvmlReturn_t {
    let (gpu, set) = (gpu_of(device)?, set_of(set)?);
    match eventTypes {
        nvmlEventTypeNone => Ok(()),
        nvmlEventTypeXidCriticalError => Ok(set.add(gpu)?),
        _ => Err(NOT_SUPPORTED),
    }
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
    session::system()?;
    event_handles::free(set.address())
}

/// Sleeps until the set has an event, or gives TIMEOUT after `timeoutms` milliseconds or a signal. A
/// page fault is Xid 31, and a reset is Xid 43.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait_v2(
    set: nvmlEventSet_t,
    data: *mut nvmlEventData_t,
    timeoutms: c_uint,
) -> nvmlReturn_t {
    let version = WaitVersion::V2(data, timeoutms);
    let mut wait = Wait { set, version, start: None, result: NVML_ERROR_TIMEOUT };
    // SAFETY: `step` takes a `Wait`, which needs no drop, and this function calls nothing else.
    unsafe { repeat_until_signal(step, &raw mut wait as *mut c_void) };
    wait.result
}

/// As `nvmlEventSetWait_v2`, for the older record that ends before the instance ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait(
    set: nvmlEventSet_t,
    data: *mut nvmlEventData_t,
    timeoutms: c_uint,
) -> nvmlReturn_t {
    let version = WaitVersion::V1(data, timeoutms);
    let mut wait = Wait { set, version, start: None, result: NVML_ERROR_TIMEOUT };
    // SAFETY: `step` takes a `Wait`, which needs no drop, and this function calls nothing else.
    unsafe { repeat_until_signal(step, &raw mut wait as *mut c_void) };
    wait.result
}

/// As `nvmlEventSetWait_v2`, with the GPU's UUID in place of its handle. No event is structured.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlEventSetWait_v3(
    set: nvmlEventSet_t,
    params: *mut nvmlEventSetWait_v3_t,
) -> nvmlReturn_t {
    let version = WaitVersion::V3(params);
    let mut wait = Wait { set, version, start: None, result: NVML_ERROR_TIMEOUT };
    // SAFETY: `step` takes a `Wait`, which needs no drop, and this function calls nothing else.
    unsafe { repeat_until_signal(step, &raw mut wait as *mut c_void) };
    wait.result
}
