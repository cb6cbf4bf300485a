//! `CUresult`: the values that this library gives, and the names of all.

use std::ffi::{CStr, c_int};

use crate::names::ERROR_NAMES;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy)]
pub enum Error {
    InvalidValue = 1,
    NotInitialized = 3,
    NoDevice = 100,
    InvalidDevice = 101,
    NotFound = 500,
    NotSupported = 801,
}

/// Defines `ERROR_NAMES`: each code, with its name and a terminator.
macro_rules! error_names {
    ($($name:ident = $code:literal)*) => {
        pub const ERROR_NAMES: &[(i32, &str)] = &[$(($code, concat!(stringify!($name), "\0"))),*];
    };
}

pub fn name(code: c_int) -> Option<&'static CStr> {
    let (_, name) = ERROR_NAMES.iter().find(|(known, _)| *known == code)?;
    CStr::from_bytes_with_nul(name.as_bytes()).ok()
}

/// What a code means. One that this library never gives is described by its name.
pub fn description(code: c_int) -> Option<&'static CStr> {
    Some(match code {
        0 => c"no error",
        1 => c"invalid argument",
        3 => c"cuInit has not succeeded",
        100 => c"no CUDA-capable device is detected",
        101 => c"invalid device ordinal",
        500 => c"no function has that name",
        801 => c"there is no CUDA driver: `omnivml run --build` only describes GPUs to a build",
        _ => name(code)?,
    })
}
