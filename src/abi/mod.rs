//! `libnvidia-ml.so.1` and `nvml.dll`: NVML's C functions, a file for each chapter. This is a crate
//! of its own, so that no Rust program gains the exports. Its manifest is in `packaging`.
//!
//! # Pointer contract
//!
//! Every pointer that a caller passes is null, or points to as much memory as its type and the
//! length beside it say, which stays valid during the call. What NVML defines as an input is
//! initialised; the rest need not be, and is never read. Null and misaligned pointers are refused.
//! Handles are never dereferenced, so any value is safe. Outputs are written last, and
//! only on success; the exception is the count of a list that does not fit.
//!
//! # Entry points
//!
//! Each export is a plain function, which cbindgen and grep can see, under `#[apply(entry)]`. In
//! its body pointers have the checked types of `pointer`, and the result is a `Status`.
//! Where NVIDIA's own library is in use, `passthrough` decides whether a body runs at all.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

mod absent;
mod call;
mod clocks;
mod driver_model;
mod ecc;
mod entry;
mod event_handles;
mod events;
mod fans;
mod fields;
mod handles;
mod identity;
mod life_cycle;
mod load;
mod memory;
mod modes;
mod nvlink;
mod passthrough;
mod pcie;
mod performance_states;
mod pointer;
mod power;
mod processes;
mod session;
mod status;
mod system;
mod temperature;
mod topology;
mod unsupported;

/// What every chapter uses.
mod prelude {
    pub use std::ffi::{c_char, c_int, c_uint, c_ulong, c_ulonglong, c_void};

    pub use macro_rules_attribute::apply;

    pub(crate) use super::{
        entry::{answer, answer_both, answer_text, entry, microseconds},
        pointer::{Array, Handle, List, Ptr, versioned},
        session::{self, device as gpu_of},
        status::{Code, INSUFFICIENT_SIZE, INVALID_ARGUMENT, NOT_FOUND, NOT_SUPPORTED, Status},
    };
    pub use omnivml::{Device, gpu::*, nvml::*};
}
