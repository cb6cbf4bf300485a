//! What a failed read or write means. Windows's error numbers are not Linux's.

use std::io;

use windows_sys::Win32::Foundation::*;

use crate::os::Failure;

fn number(error: &io::Error) -> u32 {
    error.raw_os_error().unwrap_or(0) as u32
}

pub fn of_read(error: &io::Error) -> Failure {
    match number(error) {
        // A virus scanner holds a new file open for a moment.
        ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION | ERROR_BUSY => Failure::Busy,
        ERROR_ACCESS_DENIED | ERROR_PRIVILEGE_NOT_HELD => Failure::Denied,
        ERROR_DEVICE_REMOVED => Failure::Gone,
        ERROR_TOO_MANY_OPEN_FILES
        | ERROR_NOT_ENOUGH_MEMORY
        | ERROR_OUTOFMEMORY
        | ERROR_NO_SYSTEM_RESOURCES => Failure::Exhausted,
        _ => Failure::Other,
    }
}

pub fn of_write(error: &io::Error) -> Failure {
    match number(error) {
        ERROR_WRITE_PROTECT => Failure::Denied,
        ERROR_INVALID_PARAMETER => Failure::BadValue,
        _ => of_read(error),
    }
}

pub fn is_io_error(error: &io::Error) -> bool {
    matches!(number(error), ERROR_IO_DEVICE | ERROR_SEM_TIMEOUT)
}

pub fn is_denied_by_cgroup(_error: &io::Error) -> bool {
    false
}

/// The outcome of a call that gives zero on failure.
pub(super) fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
