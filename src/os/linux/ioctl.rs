//! Requests to a driver's device node.
#![allow(unsafe_code)]

use std::{fs::File, io, os::fd::AsRawFd, ptr};

/// Sends the request that the kernel's headers write as `_IOWR(group, number, T)`.
///
/// # Safety
/// `T` must be that request's argument, and the addresses in it writable for the lengths in it.
pub unsafe fn read_write<T>(
    node: &File,
    group: u8,
    number: u32,
    argument: &mut T,
) -> io::Result<()> {
    let request = libc::_IOWR::<T>(group.into(), number);
    // SAFETY: by the caller's promise.
    match unsafe { libc::ioctl(node.as_raw_fd(), request, ptr::from_mut(argument)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
