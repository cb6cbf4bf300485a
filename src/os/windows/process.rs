//! The host process, and what Windows tells it of the machine around it.
#![allow(unsafe_code)]

use std::{
    io::{self, Write},
    os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle},
};

use windows_sys::Win32::Globalization::{CP_UTF8, GetACP};
use windows_sys::Win32::System::{
    Power::{GetSystemPowerStatus, SYSTEM_POWER_STATUS},
    Threading::{
        OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION,
        QueryFullProcessImageNameW,
    },
};

use super::text;

/// Windows has no setuid: a process's environment comes from one with the same rights.
pub fn is_privileged() -> bool {
    false
}

pub fn write_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Windows has no `fork`.
pub fn fork_generation() -> usize {
    0
}

/// The full path of its program, as NVIDIA's library gives here.
pub fn name_of(pid: u32) -> Option<io::Result<String>> {
    // SAFETY: the call takes no pointer, and its handle is new if it is not null.
    let process = unsafe {
        let handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        if handle.is_null() {
            return Some(Err(io::Error::last_os_error()));
        }
        OwnedHandle::from_raw_handle(handle)
    };
    let path = text::read_path(|path| {
        let (process, mut length) = (process.as_raw_handle(), path.len() as u32);
        // SAFETY: the handle is open, and `length` is that of `path`.
        let is_read = unsafe {
            QueryFullProcessImageNameW(
                process,
                PROCESS_NAME_WIN32,
                path.as_mut_ptr(),
                &raw mut length,
            )
        };
        if is_read == 0 { 0 } else { length }
    });
    Some(
        path.map(|path| for_any_reader(&path.to_string_lossy()))
            .ok_or(io::ErrorKind::NotFound.into()),
    )
}

/// NVML's header promises the ANSI code page, and NVIDIA's pynvml decodes UTF-8. Either kind of
/// reader fails on the other's bytes, so a letter that the two spell differently becomes `?`.
fn for_any_reader(path: &str) -> String {
    // SAFETY: the call takes no argument.
    if unsafe { GetACP() } == CP_UTF8 {
        return path.into();
    }
    path.replace(|letter: char| !letter.is_ascii(), "?")
}

pub fn is_on_battery() -> Option<bool> {
    const UNPLUGGED: u8 = 0;
    let mut status = SYSTEM_POWER_STATUS::default();
    // SAFETY: the pointer is to a local.
    let is_read = unsafe { GetSystemPowerStatus(&raw mut status) } != 0;
    Some(is_read && status.ACLineStatus == UNPLUGGED)
}

/// Windows has no user who may write any file.
pub fn is_root() -> bool {
    false
}
