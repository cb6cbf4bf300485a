//! The query-only `libcuda.so.1` of `omnivml run --build`. It tells build tools such as
//! `nvcc -arch=native` which GPUs NVML lists, and refuses everything else. On a machine that has a
//! real driver, it passes every call to that instead.
//!
//! This is a crate of its own, whose manifest is in `packaging`. It is empty on other systems.
//!
//! # Safety
//! Each pointer that a caller passes is null, or valid for what CUDA's driver API does with it.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod answers;
mod cmake;
mod driver;
#[macro_use]
mod errors;
#[macro_use]
mod exports;
mod look_up;
mod names;
mod nvml;

use std::panic;

use driver::Driver;

/// By this name omnivml and its Python hook tell this library from a driver, of any release.
#[unsafe(no_mangle)]
pub static omnivml_query_only: u8 = 1;

/// The loader runs this before anything that depends on the library, so the driver is loaded just
/// when it would have been without us.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    // After a panic the exports go on refusing, which is better than to end the host.
    let _ = panic::catch_unwind(|| {
        if let Some(driver) = Driver::find() {
            exports::connect(|name| driver.function(name));
        } else {
            exports::connect(look_up::own_function);
            cmake::answer_probe();
        }
    });
    // SAFETY: it takes no argument. It clears our failed look-ups, which the host might take for its own.
    unsafe { libc::dlerror() };
}
