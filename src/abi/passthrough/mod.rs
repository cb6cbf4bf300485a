//! Which calls go to NVIDIA's own library, and which are ours to answer.
//!
//! Callers hold NVIDIA's own handles for NVIDIA's GPUs, so a call is passed on as it is unless it
//! names a GPU of ours, or its row in `routes` says otherwise.

mod event_sets;
mod fields;
mod forward;
mod routes;

use std::ffi::c_char;

use forward::forward;
pub use routes::{Route, Rule};

use super::{
    call::{self, Call},
    session,
    status::{Code, FUNCTION_NOT_FOUND, INVALID_ARGUMENT, NOT_SUPPORTED, Status},
};
pub use omnivml::internal::nvidia::MOST_ARGUMENTS;
use omnivml::{
    Device, Settings, System,
    internal::Dir,
    internal::Zluda,
    internal::{
        NVIDIA,
        nvidia::{Library, driver},
    },
    nvml::*,
};

/// Answers a call. Without NVIDIA's library in use this costs a test or two.
pub fn dispatch(call: &Call, route: &Route) -> Status {
    let system = session::system().ok();
    if system.is_some_and(|system| system.nvidia.session().is_none()) {
        return call.answer();
    }
    if Library::is_calling() {
        // With our exports first in the process, the library's calls to its own arrive here. While
        // it is still being loaded, there is nothing to pass them to.
        let library = Library::loaded().ok_or(Code(NVML_ERROR_UNINITIALIZED))?;
        return forward(call, library);
    }
    match (Library::loaded(), system) {
        (Some(library), Some(system)) => beside_nvidia(call, route, system, library),
        _ if route.needs_no_init => match library_before_init() {
            Some(library) => forward(call, library),
            None => call.answer(),
        },
        _ => call.answer(),
    }
}

/// Whether a call that arrives now comes from NVIDIA's library, which this thread is calling.
pub fn is_calling_back() -> bool {
    Library::is_calling()
}

/// NVIDIA's text for a return code, if its library is loaded. It may be newer than our table.
pub fn error_text(code: nvmlReturn_t) -> Option<*const c_char> {
    // SAFETY: the function takes a return code.
    let text = unsafe { Library::loaded()?.call_raw("nvmlErrorString", &[code as usize]) }?;
    if text == 0 { None } else { Some(std::ptr::with_exposed_provenance(text)) }
}

/// The library, if an init would use it and nothing overrides its versions.
#[cold]
fn library_before_init() -> Option<&'static Library> {
    let settings = Settings::load().ok()?;
    let is_overridden = settings.cuda_version.is_some() || settings.driver_version.is_some();
    let is_wanted = settings.gpus.is_empty() && settings.backends.contains(&NVIDIA);
    if is_overridden || !is_wanted || Zluda::find().is_some() {
        return None;
    }
    Library::find(&Dir::new(&settings.root))
}

#[inline(never)]
fn beside_nvidia(call: &Call, route: &Route, system: &System, library: &Library) -> Status {
    let is_shared = || is_merged(system) || system.devices().iter().any(is_jetson);
    if is_shared()
        && let Some(result) = event_sets::route(call, route.rule, library)
    {
        return result;
    }
    if is_ours(call, route.rule, system) {
        return call.answer();
    }
    let concerns = |test| concerns(call, system, test);
    let result = match route.rule {
        Rule::Fields if concerns(is_jetson) => fields::merge(call, library),
        _ => forward(call, library),
    };
    match result {
        Err(Code(NVML_ERROR_UNKNOWN)) if concerns(is_nvgpu) => answer_or(call, NOT_SUPPORTED),
        Err(code @ (NOT_SUPPORTED | FUNCTION_NOT_FOUND)) if concerns(is_jetson) => {
            answer_or(call, code)
        }
        Err(FUNCTION_NOT_FOUND) => by_older_calls(call, route, library),
        Err(code) if route.rule == Rule::LookUp && is_shared() => call.answer().map_err(|_| code),
        result => result,
    }
}

/// Whether the call names a listed GPU that passes `test`, or names none while there is one.
fn concerns(call: &Call, system: &System, test: fn(&Device) -> bool) -> bool {
    // Finding the GPU takes calls into the library, so it is done last. A MIG device is not found.
    let handle = call::devices(call.arguments()).next();
    system.devices().iter().any(test)
        && handle.is_none_or(|handle| session::device(handle).is_ok_and(test))
}

/// Whether the list is not the library's own.
fn is_merged(system: &System) -> bool {
    system.devices().iter().any(|gpu| gpu.nvml_index() != Some(gpu.index() as u32))
}

/// Whether a GPU is read through both NVIDIA's library and sysfs.
fn is_jetson(gpu: &Device) -> bool {
    gpu.nvml_index().is_some() && gpu.backend() != NVIDIA
}

fn is_nvgpu(gpu: &Device) -> bool {
    is_jetson(gpu) && driver::is_nvgpu(gpu.identity())
}

/// Whether the call is ours without asking the library.
fn is_ours(call: &Call, rule: Rule, system: &System) -> bool {
    let has_device = call::devices(call.arguments()).next().is_some();
    if call::devices(call.arguments()).any(session::is_own) {
        return true;
    }
    let gpu_is = |test| concerns(call, system, test);
    let is_set = |test: fn(&Settings) -> bool| session::settings().is_ok_and(test);
    // The versions follow the CUDA of the first GPU, which may be ZLUDA.
    let has_own_cuda_version = || {
        is_set(|settings| settings.cuda_version.is_some())
            || system.devices().first().is_some_and(|first| first.nvml_index().is_none())
    };
    match rule {
        Rule::LifeCycle => true,
        Rule::Usual | Rule::Fields => has_device && gpu_is(is_nvgpu),
        Rule::Memory => gpu_is(|gpu| is_nvgpu(gpu) || driver::is_spark(gpu.pci())),
        Rule::List => is_merged(system),
        Rule::PlaceInList => is_merged(system) && gpu_is(|_| true),
        Rule::Name => gpu_is(Device::has_set_name),
        Rule::Capability => gpu_is(Device::has_set_capability),
        Rule::CudaVersion => has_own_cuda_version(),
        Rule::DriverVersion => {
            has_own_cuda_version() || is_set(|settings| settings.driver_version.is_some())
        }
        _ => false,
    }
}

/// Our answer to a call that NVIDIA's library failed, or its code if we know no better.
fn answer_or(call: &Call, theirs: Code) -> Status {
    match call.answer() {
        Err(INVALID_ARGUMENT | NOT_SUPPORTED) => Err(theirs),
        result => result,
    }
}

/// Answers a call that is newer than the driver. Clients choose between the versions of a call by
/// which are exported, and we export them all.
fn by_older_calls(call: &Call, route: &Route, library: &Library) -> Status {
    let result = match route.older_name {
        // SAFETY: the table names only functions with the same parameters.
        Some(name) => forward(&unsafe { call.renamed(name) }, library),
        None => Err(FUNCTION_NOT_FOUND),
    };
    match result {
        Err(FUNCTION_NOT_FOUND) if route.is_composed => answer_or(call, FUNCTION_NOT_FOUND),
        result => result,
    }
}
