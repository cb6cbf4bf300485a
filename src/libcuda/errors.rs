//! The values of `CUresult` that this library gives.

use std::ffi::{CStr, c_int};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy)]
pub enum Error {
    InvalidValue = 1,
    NotInitialized = 3,
    NoDevice = 100,
    InvalidDevice = 101,
    NotSupported = 801,
}

/// A code's name, and what it means.
pub fn describe(code: c_int) -> Option<(&'static CStr, &'static CStr)> {
    Some(match code {
        0 => (c"CUDA_SUCCESS", c"no error"),
        1 => (c"CUDA_ERROR_INVALID_VALUE", c"invalid argument"),
        3 => (c"CUDA_ERROR_NOT_INITIALIZED", c"cuInit has not succeeded"),
        100 => (c"CUDA_ERROR_NO_DEVICE", c"no CUDA-capable device is detected"),
        101 => (c"CUDA_ERROR_INVALID_DEVICE", c"invalid device ordinal"),
        801 => (
            c"CUDA_ERROR_NOT_SUPPORTED",
            c"there is no CUDA driver: `omnivml run --build` only describes GPUs to a build",
        ),
        _ => return None,
    })
}
