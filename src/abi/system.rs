//! Versions, and other questions that are about no one GPU.

use super::{passthrough, pointer::c_array, prelude::*};
use omnivml::{Settings, Versions, internal::Zluda};

/// The text for a return code: a static string, never null. It needs no init.
#[unsafe(no_mangle)]
pub extern "C" fn nvmlErrorString(result: nvmlReturn_t) -> *const c_char {
    passthrough::error_text(result).unwrap_or(return_code_text(result).as_ptr())
}

/// The version of the NVIDIA driver that goes with the CUDA version.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(version, length)]
pub unsafe extern "C" fn nvmlSystemGetDriverVersion(
    version: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    version.set_text(&session::system()?.versions().driver)
}

/// CUDA's major version, a dot and the driver version. It needs no init.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(version, length)]
pub unsafe extern "C" fn nvmlSystemGetNVMLVersion(
    version: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    let before_init = |_| {
        Versions::choose(&Settings::load().unwrap_or_default(), None, Zluda::find().as_ref()).nvml()
    };
    version.set_text(&session::system().map_or_else(before_init, |system| system.versions().nvml()))
}

/// The CUDA version, as major * 1000 + minor * 10.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetCudaDriverVersion(version: *mut c_int) -> nvmlReturn_t {
    let cuda = session::system()?.versions().cuda;
    version.set(cuda.major * 1000 + cuda.minor * 10)
}

/// As `nvmlSystemGetCudaDriverVersion`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetCudaDriverVersion_v2(version: *mut c_int) -> nvmlReturn_t {
    let cuda = session::system()?.versions().cuda;
    version.set(cuda.major * 1000 + cuda.minor * 10)
}

/// The driver's branch, such as `r580_00`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlSystemGetDriverBranch(
    info: *mut nvmlSystemDriverBranchInfo_t,
    length: c_uint,
) -> nvmlReturn_t {
    let branch = format!("r{}_00", session::system()?.versions().driver_branch());
    versioned(info, nvmlSystemDriverBranchInfo_v1)?;
    if branch.len() >= length as usize {
        return Err(INSUFFICIENT_SIZE);
    }
    info.set(nvmlSystemDriverBranchInfo_t {
        version: nvmlSystemDriverBranchInfo_v1,
        branch: c_array(&branch),
    })
}

/// A process's name as it was invoked, cut to fit.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(name, length)]
pub unsafe extern "C" fn nvmlSystemGetProcessName(
    pid: c_uint,
    name: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    let system = session::system()?;
    let name = name.valid()?;
    let room = length.checked_sub(1).ok_or(INVALID_ARGUMENT)?;
    let mut text = system.process_name(pid)?;
    while text.len() > room as usize {
        text.pop();
    }
    name.set_text(&text)
}
