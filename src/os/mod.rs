//! The one place that knows which operating system this is. It uses no other module of ours.
//!
//! `linux` and `windows` have the same files, with the same signatures in them. What a system
//! cannot do, it refuses as not supported.
//!
//! `link.rs` beside this file is the build script of the C libraries, and `tests/os_boundary.rs` fails on
//! code anywhere else that is bound to a system.

pub mod child;
mod common;
mod fork;
pub mod wait;
pub use common::*;
pub use fork::ForkLocal;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
