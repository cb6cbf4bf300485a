//! The rest of the driver API. Each name is exported, or a program that was linked against the
//! toolkit's stub would not load, and a linker that follows a library's needs to us would fail.

use std::ffi::c_int;

use crate::errors::Error;

/// It stands for functions of every type: in C's calling convention the caller removes the
/// arguments, and all of them return a `CUresult`.
pub extern "C" fn refuse() -> c_int {
    Error::NotSupported as c_int
}

macro_rules! refuse {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() -> c_int {
            refuse()
        }
    )*};
}

include!("refused_names.rs");
