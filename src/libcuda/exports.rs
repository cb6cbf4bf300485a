//! The whole driver API. Each name is exported, or a program that was linked against the toolkit's
//! stub would not load, and a linker that follows a library's needs to us would fail.
//!
//! An export is one jump through a table. That leaves the registers and the stack as the caller set
//! them, so it serves functions of every type.

use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::atomic::Ordering,
};

use crate::{
    errors::Error,
    names::{EXPORTS, TARGETS},
};

pub struct Export {
    pub name: &'static str,
    pub function: extern "C" fn(),
    /// The first release of CUDA that has it, if `cuGetProcAddress` takes this name.
    pub since: Option<c_int>,
}

/// Where an export leads that has nowhere else to go. In C's calling convention the caller removes
/// the arguments, and every function returns a `CUresult`.
pub extern "C" fn refuse() -> c_int {
    Error::NotSupported as c_int
}

/// Sends each export to the address that `find` gives for its name.
pub fn connect(find: impl Fn(&str) -> Option<usize>) {
    for (export, target) in EXPORTS.iter().zip(&TARGETS) {
        // A driver that depends on libcuda.so.1 offers our own function for one that it lacks.
        if let Some(address) = find(export.name)
            && address != export.function as usize
        {
            target.store(ptr::with_exposed_provenance_mut::<c_void>(address), Ordering::Relaxed);
        }
    }
}

#[cfg(target_arch = "x86_64")]
macro_rules! jump {
    () => {
        "jmp qword ptr [rip + {table} + {index} * 8]"
    };
}

// The calling convention leaves x16 free for such a jump.
#[cfg(target_arch = "aarch64")]
macro_rules! jump {
    () => {
        "adrp x16, {table} + {index} * 8
         ldr x16, [x16, :lo12:{table} + {index} * 8]
         br x16"
    };
}

/// Defines the functions, their list `EXPORTS`, and the table `TARGETS` in the same order.
macro_rules! exports {
    ($($name:ident $(= $since:literal)?)*) => {
        use std::{ffi::c_void, sync::atomic::AtomicPtr};

        use crate::exports::{Export, refuse};

        pub const EXPORTS: &[Export] = &[$(
            Export { name: stringify!($name), function: $name, since: exports!(@since $($since)?) }
        ),*];

        pub static TARGETS: [AtomicPtr<c_void>; EXPORTS.len()] =
            [const { AtomicPtr::new(refuse as *mut c_void) }; EXPORTS.len()];

        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        enum Index { $($name),* }

        $(
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            pub extern "C" fn $name() {
                std::arch::naked_asm!(jump!(), table = sym TARGETS, index = const Index::$name as usize)
            }
        )*
    };
    (@since) => { None };
    (@since $release:literal) => { Some($release) };
}
