//! Our own functions by name. The runtime and Python's bindings get theirs from `cuGetProcAddress`.
#![allow(non_snake_case, reason = "each has the name of the export that leads to it")]

use std::ffi::{CStr, c_char, c_int, c_void};

use crate::{
    answers::{self, put, status},
    errors::{Error, Result},
    exports::refuse,
    names::EXPORTS,
    nvml,
};

// The values of `CUdriverProcAddressQueryResult`.
const FOUND: c_int = 0;
const NO_SUCH_NAME: c_int = 1;
const VERSION_TOO_OLD: c_int = 2;

/// The address of the function behind an export, if that is one that we answer.
pub fn own_function(export: &str) -> Option<usize> {
    let function: *const c_void = match export {
        "cuInit" => answers::cuInit as _,
        "cuDriverGetVersion" => answers::cuDriverGetVersion as _,
        "cuDeviceGetCount" => answers::cuDeviceGetCount as _,
        "cuDeviceGet" => answers::cuDeviceGet as _,
        "cuDeviceGetAttribute" => answers::cuDeviceGetAttribute as _,
        "cuDeviceComputeCapability" => answers::cuDeviceComputeCapability as _,
        "cuDeviceGetName" => answers::cuDeviceGetName as _,
        "cuDeviceTotalMem_v2" => answers::cuDeviceTotalMem_v2 as _,
        "cuGetErrorName" => answers::cuGetErrorName as _,
        "cuGetErrorString" => answers::cuGetErrorString as _,
        "cuGetExportTable" => answers::cuGetExportTable as _,
        "cuGetProcAddress" => cuGetProcAddress as _,
        "cuGetProcAddress_v2" => cuGetProcAddress_v2 as _,
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// The form that a function had in a release of CUDA, or 0; and why.
fn by_base_name(name: &[u8], release: c_int) -> (usize, c_int) {
    let Some(export) = EXPORTS.iter().find(|export| export.name.as_bytes() == name) else {
        return (0, NO_SUCH_NAME);
    };
    let name = match (export.name, export.since) {
        (_, None) => return (0, NO_SUCH_NAME),
        (_, Some(since)) if release < since => return (0, VERSION_TOO_OLD),
        ("cuDeviceTotalMem", _) if release >= 3020 => "cuDeviceTotalMem_v2",
        ("cuGetProcAddress", _) if release >= 12000 => "cuGetProcAddress_v2",
        (name, _) => name,
    };
    (own_function(name).unwrap_or((refuse as *const c_void).expose_provenance()), FOUND)
}

/// Writes the function's address or null, and gives the reason.
unsafe fn look_up(name: *const c_char, function: *mut usize, release: c_int) -> Result<c_int> {
    if name.is_null() {
        return Err(Error::InvalidValue);
    }
    // SAFETY: the caller's pointers are passed on.
    unsafe {
        let (address, reason) = by_base_name(CStr::from_ptr(name).to_bytes(), release);
        put(function, address)?;
        Ok(reason)
    }
}

/// In CUDA 11, a name that is not found is an error.
unsafe extern "C" fn cuGetProcAddress(
    name: *const c_char,
    function: *mut usize,
    release: c_int,
    _flags: u64,
) -> c_int {
    status(|| {
        // SAFETY: by the crate's pointer contract.
        let reason = unsafe { look_up(name, function, release) }?;
        if reason == FOUND { Ok(()) } else { Err(Error::NotFound) }
    })
}

/// Since CUDA 12 it is a success, and a release that is newer than the driver is the error.
unsafe extern "C" fn cuGetProcAddress_v2(
    name: *const c_char,
    function: *mut usize,
    release: c_int,
    _flags: u64,
    reason: *mut c_int,
) -> c_int {
    status(|| {
        if nvml::cuda_version().is_ok_and(|own| release > own) {
            return Err(Error::InvalidValue);
        }
        // SAFETY: by the crate's pointer contract.
        unsafe {
            let found = look_up(name, function, release)?;
            // The caller need not ask for it.
            let _ = put(reason, found);
        }
        Ok(())
    })
}
