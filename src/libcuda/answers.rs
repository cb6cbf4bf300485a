//! The functions that are answered where there is no driver.
#![allow(non_snake_case, reason = "each has the name of the export that leads to it")]

use std::{
    ffi::{CStr, c_char, c_int, c_uint},
    ptr,
};

use once_cell::race::OnceBox;

use crate::{
    errors::{self, Error, Result},
    nvml::{self, Gpu},
};

const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;

/// As in CUDA, the first `cuInit` that succeeds settles the list.
static GPUS: OnceBox<Vec<Gpu>> = OnceBox::new();

pub fn status(call: impl FnOnce() -> Result<()>) -> c_int {
    match call() {
        Ok(()) => 0,
        Err(error) => error as c_int,
    }
}

pub unsafe fn put<T>(place: *mut T, value: T) -> Result<()> {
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

fn gpus() -> Result<&'static Vec<Gpu>> {
    GPUS.get().ok_or(Error::NotInitialized)
}

/// A `CUdevice` is the GPU's ordinal.
fn gpu(device: c_int) -> Result<&'static Gpu> {
    let gpus = gpus()?;
    usize::try_from(device).ok().and_then(|ordinal| gpus.get(ordinal)).ok_or(Error::InvalidDevice)
}

pub extern "C" fn cuInit(flags: c_uint) -> c_int {
    status(|| {
        if flags != 0 {
            return Err(Error::InvalidValue);
        }
        GPUS.get_or_try_init(|| nvml::visible_gpus().map(Box::new))?;
        Ok(())
    })
}

pub unsafe extern "C" fn cuDriverGetVersion(version: *mut c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(version, nvml::cuda_version) }
}

pub unsafe extern "C" fn cuDeviceGetCount(count: *mut c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(count, || Ok(gpus()?.len() as c_int)) }
}

pub unsafe extern "C" fn cuDeviceGet(device: *mut c_int, ordinal: c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(device, || gpu(ordinal).map(|_| ordinal)) }
}

pub unsafe extern "C" fn cuDeviceGetAttribute(
    value: *mut c_int,
    attribute: c_int,
    device: c_int,
) -> c_int {
    let query = || {
        let gpu = gpu(device)?;
        match attribute {
            COMPUTE_CAPABILITY_MAJOR => Ok(gpu.major),
            COMPUTE_CAPABILITY_MINOR => Ok(gpu.minor),
            _ => Err(Error::NotSupported),
        }
    };
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(value, query) }
}

pub unsafe extern "C" fn cuDeviceComputeCapability(
    major: *mut c_int,
    minor: *mut c_int,
    device: c_int,
) -> c_int {
    status(|| {
        let gpu = gpu(device)?;
        // SAFETY: by the crate's pointer contract.
        unsafe {
            put(major, gpu.major)?;
            put(minor, gpu.minor)
        }
    })
}

/// A name that is too long for the buffer is cut short.
pub unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, size: c_int, device: c_int) -> c_int {
    status(|| {
        let text = &gpu(device)?.name;
        if name.is_null() || size <= 0 {
            return Err(Error::InvalidValue);
        }
        let length = text.len().min(size as usize - 1);
        // SAFETY: the buffer has `size` bytes, by the crate's pointer contract.
        unsafe {
            name.copy_from(text.as_ptr().cast(), length);
            name.add(length).write(0);
        }
        Ok(())
    })
}

pub unsafe extern "C" fn cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { answer(bytes, || gpu(device)?.total_memory) }
}

pub unsafe extern "C" fn cuGetErrorName(code: c_int, name: *mut *const c_char) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { put_text(name, errors::name(code)) }
}

pub unsafe extern "C" fn cuGetErrorString(code: c_int, text: *mut *const c_char) -> c_int {
    // SAFETY: by the crate's pointer contract.
    unsafe { put_text(text, errors::description(code)) }
}

/// CUDA writes a null pointer for a code that it does not know.
unsafe fn put_text(place: *mut *const c_char, text: Option<&'static CStr>) -> c_int {
    status(|| {
        // SAFETY: the caller's pointer is passed on.
        unsafe { put(place, text.map_or(ptr::null(), CStr::as_ptr))? };
        if text.is_some() { Ok(()) } else { Err(Error::InvalidValue) }
    })
}

/// The CUDA runtime cannot start without the driver's private tables, and passes this code on.
/// Frameworks take it in silence, and use the CPU.
pub extern "C" fn cuGetExportTable() -> c_int {
    Error::NoDevice as c_int
}
