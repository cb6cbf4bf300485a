//! A table of descriptors for one thread alone.
//!
//! The calls here do not go by the C library's names. A preloaded library that tracks the host's
//! descriptors would take these numbers for the host's.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_long, c_uint},
    io,
};

use rustix::process::{Resource, getrlimit};

/// Gives the calling thread a table that no other thread has, with none of the host's files in it.
///
/// # Safety
/// The thread must not use or close any descriptor that it did not open after this call.
pub unsafe fn leave_the_hosts() -> io::Result<()> {
    const CLOSE_RANGE_UNSHARE: c_uint = 2;
    // SAFETY: by the caller's promise. Descriptors are closed only once the table is a copy.
    unsafe {
        // Linux 5.9. Containers allow this, where they refuse `unshare`.
        if libc::syscall(libc::SYS_close_range, 0, c_uint::MAX, CLOSE_RANGE_UNSHARE) != 0 {
            if libc::unshare(libc::CLONE_FILES) != 0 {
                return Err(io::Error::last_os_error());
            }
            // One copy is closed first, so that a full table has room for the listing.
            libc::syscall(libc::SYS_close, 0);
            for (name, _) in super::file::list("/proc/thread-self/fd".as_ref())? {
                if let Ok(number) = name.to_string_lossy().parse::<c_int>() {
                    libc::syscall(libc::SYS_close, number);
                }
            }
        }
        libc::syscall(libc::SYS_openat, libc::AT_FDCWD, c"/".as_ptr(), libc::O_PATH);
        let last = first_free_number() - 1;
        while (0..last).contains(&libc::syscall(libc::SYS_dup, 0)) {}
    }
    Ok(())
}

/// The thread's files get the numbers from this one up.
fn first_free_number() -> c_long {
    // Whatever prints to a standard stream must not write into a driver's file.
    if !is_close_replaced() {
        return 3;
    }
    // Darshan and socket_wrapper keep one table for the process, and forget the host's file when we
    // close one with the same number. The host gets the lowest free numbers, so we take high ones.
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    (limit - limit / 8).clamp(3, 8192) as c_long
}

#[cfg(target_env = "gnu")]
fn is_close_replaced() -> bool {
    unsafe extern "C" {
        /// glibc's other name for it.
        fn __close(descriptor: c_int) -> c_int;
    }
    // The compiler would take two names for two functions.
    std::hint::black_box(libc::close as *const ()) != __close as *const ()
}

#[cfg(not(target_env = "gnu"))]
fn is_close_replaced() -> bool {
    true
}
