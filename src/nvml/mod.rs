//! The names, values and layouts of NVML's C interface, which programs are compiled against.
//! Our exports (`abi`) and our calls into NVIDIA's library (`backend::nvidia`) both use them.
//!
//! Those that no call here uses are declared too, so that any program written for NVML compiles.
//! A C enum is an integer and constants, because an unknown value in a Rust `enum` is undefined
//! behaviour. A struct's version is its size, plus its number shifted left by 24; cbindgen needs
//! it as a literal. `python_tests/abi/test_header.py` holds all of this to NVIDIA's definitions.
#![allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]

/// cbindgen:ignore
pub mod absent;
mod bus;
mod clocks;
mod confidential;
mod ecc;
mod events;
mod fabric;
mod field_ids;
mod general;
mod mig;
mod power;
mod profiling;
mod thermal;
mod units;
mod usage;
mod vgpu;
mod video;

use std::ffi::*;

#[allow(unused_imports)]
pub use {
    bus::*, clocks::*, confidential::*, ecc::*, events::*, fabric::*, field_ids::*, general::*,
    mig::*, power::*, profiling::*, thermal::*, units::*, usage::*, vgpu::*, video::*,
};
