//! The query-only `libcuda.so.1` of `omnivml run --build`. It tells build tools such as
//! `nvcc -arch=native` which GPUs NVML lists, and refuses everything else.
//!
//! This is a crate of its own, whose manifest is in `packaging`. It is empty on other systems.
//!
//! # Safety
//! Each pointer that a caller passes is null, or valid for what CUDA's driver API does with it.
#![cfg(target_os = "linux")]
#![allow(clippy::missing_safety_doc, reason = "the contract is the same for every export")]

mod errors;
mod nvml;
mod refused;
mod visible;

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    sync::atomic::{AtomicBool, Ordering},
};

use errors::{Error, Result};
use nvml::{Gpu, Nvml};

const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;

static IS_STARTED: AtomicBool = AtomicBool::new(false);

/// By this name omnivml and its Python hook tell this library from a driver, of any release.
#[unsafe(no_mangle)]
pub static omnivml_query_only: u8 = 1;

fn status(call: impl FnOnce() -> Result<()>) -> c_int {
    match call() {
        Ok(()) => 0,
        Err(error) => error as c_int,
    }
}

unsafe fn put<T>(place: *mut T, value: T) -> Result<()> {
    if place.is_null() {
        return Err(Error::InvalidValue);
    }
    // SAFETY: it is not null, so it is writable.
    unsafe { place.write_unaligned(value) };
    Ok(())
}

/// Writes the result of `query` to `place`.
unsafe fn answer<T>(place: *mut T, query: impl FnOnce() -> Result<T>) -> c_int {
    // SAFETY: the caller's pointer is passed on.
    status(|| unsafe { put(place, query()?) })
}

fn started() -> Result<Nvml> {
    if IS_STARTED.load(Ordering::Relaxed) { Nvml::start() } else { Err(Error::NotInitialized) }
}

/// A `CUdevice` is the GPU's ordinal.
fn gpu(device: c_int) -> Result<Gpu> {
    let nvml = started()?;
    let ordinal = usize::try_from(device).map_err(|_| Error::InvalidDevice)?;
    nvml.gpu(visible::indices(nvml)?.nth(ordinal).ok_or(Error::InvalidDevice)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(flags: c_uint) -> c_int {
    status(|| {
        if flags != 0 {
            return Err(Error::InvalidValue);
        }
        visible::indices(Nvml::start()?)?.next().ok_or(Error::NoDevice)?;
        IS_STARTED.store(true, Ordering::Relaxed);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDriverGetVersion(version: *mut c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(version, || Nvml::start()?.cuda_version()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetCount(count: *mut c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(count, || Ok(visible::indices(started()?)?.count() as c_int)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGet(device: *mut c_int, ordinal: c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(device, || gpu(ordinal).map(|_| ordinal)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetAttribute(
    value: *mut c_int,
    attribute: c_int,
    device: c_int,
) -> c_int {
    let query = || {
        let (major, minor) = gpu(device)?.capability()?;
        match attribute {
            COMPUTE_CAPABILITY_MAJOR => Ok(major),
            COMPUTE_CAPABILITY_MINOR => Ok(minor),
            _ => Err(Error::NotSupported),
        }
    };
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(value, query) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceComputeCapability(
    major: *mut c_int,
    minor: *mut c_int,
    device: c_int,
) -> c_int {
    status(|| {
        let capability = gpu(device)?.capability()?;
        // SAFETY: by the crate's pointer contract.
        unsafe {
            put(major, capability.0)?;
            put(minor, capability.1)
        }
    })
}

/// A name that is too long for the buffer is cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, size: c_int, device: c_int) -> c_int {
    status(|| {
        let text = gpu(device)?.name()?;
        if name.is_null() || size <= 0 {
            return Err(Error::InvalidValue);
        }
        let length = text.bytes().len().min(size as usize - 1);
        // SAFETY: the buffer has `size` bytes, by the crate's pointer contract.
        unsafe {
            name.copy_from(text.bytes().as_ptr().cast(), length);
            name.add(length).write(0);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(bytes, || gpu(device)?.total_memory()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(code: c_int, name: *mut *const c_char) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { put_text(name, errors::describe(code).map(|(name, _)| name)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorString(code: c_int, text: *mut *const c_char) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { put_text(text, errors::describe(code).map(|(_, text)| text)) }
}

/// CUDA writes a null pointer for a code that it does not know.
unsafe fn put_text(place: *mut *const c_char, text: Option<&'static CStr>) -> c_int {
    status(|| {
        // SAFETY: the caller's pointer is passed on.
        unsafe { put(place, text.map_or(std::ptr::null(), CStr::as_ptr))? };
        if text.is_some() { Ok(()) } else { Err(Error::InvalidValue) }
    })
}

/// The CUDA runtime cannot start without the driver's private tables, and passes this code on.
/// Frameworks take it in silence, and use the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn cuGetExportTable() -> c_int {
    Error::NoDevice as c_int
}

/// The runtime and Python's bindings get every other function through this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetProcAddress(
    name: *const c_char,
    function: *mut *const c_void,
    cuda_version: c_int,
    _flags: u64,
) -> c_int {
    let query = || {
        if name.is_null() {
            return Err(Error::InvalidValue);
        }
        // SAFETY: by the crate's pointer contract.
        Ok(function_named(unsafe { CStr::from_ptr(name) }, cuda_version))
    };
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(function, query) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetProcAddress_v2(
    name: *const c_char,
    function: *mut *const c_void,
    cuda_version: c_int,
    flags: u64,
    symbol_status: *mut c_int,
) -> c_int {
    const FOUND: c_int = 0;
    // SAFETY: by the crate's pointer contract.
    unsafe {
        // The status is optional.
        let _ = put(symbol_status, FOUND);
        cuGetProcAddress(name, function, cuda_version, flags)
    }
}

/// The form that the function had in a release of CUDA, such as 12000 for 12.0.
fn function_named(name: &CStr, cuda_version: c_int) -> *const c_void {
    match name.to_bytes() {
        b"cuInit" => cuInit as _,
        b"cuDriverGetVersion" => cuDriverGetVersion as _,
        b"cuDeviceGetCount" => cuDeviceGetCount as _,
        b"cuDeviceGet" => cuDeviceGet as _,
        b"cuDeviceGetAttribute" => cuDeviceGetAttribute as _,
        b"cuDeviceComputeCapability" => cuDeviceComputeCapability as _,
        b"cuDeviceGetName" => cuDeviceGetName as _,
        b"cuDeviceTotalMem" if cuda_version >= 3020 => cuDeviceTotalMem_v2 as _,
        b"cuGetErrorName" => cuGetErrorName as _,
        b"cuGetErrorString" => cuGetErrorString as _,
        b"cuGetExportTable" => cuGetExportTable as _,
        b"cuGetProcAddress" if cuda_version >= 12000 => cuGetProcAddress_v2 as _,
        b"cuGetProcAddress" => cuGetProcAddress as _,
        _ => refused::refuse as _,
    }
}
