//! What our two programs do to their own process, and a library must never do to its host.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::AsRawHandle,
    process::{self, Child, Command},
    ptr,
};

use windows_sys::Win32::System::{
    Console::SetConsoleCtrlHandler,
    JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
        JobObjectExtendedLimitInformation, SetInformationJobObject,
    },
};

/// Nothing needs to run so early here.
#[doc(hidden)]
#[macro_export]
macro_rules! run_before_main {
    ($function:path) => {};
}

/// Windows has no signals to pass on.
pub extern "C" fn note_signals() {}

/// No process can become another here, so this one waits for the command and ends with its status.
pub fn exec(command: &mut Command) -> io::Error {
    /// The console sends Ctrl+C to the command too, which decides what it means.
    extern "system" fn ignore(_event: u32) -> i32 {
        1
    }
    let mut child = match spawn_tied(command) {
        Ok(child) => child,
        Err(error) => return error,
    };
    // SAFETY: the handler touches no state.
    unsafe { SetConsoleCtrlHandler(Some(ignore), 1) };
    match child.wait() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Starts a child that is killed when we end. What the child itself starts is left alone.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    let child = command.spawn()?;
    end_with_us(&child);
    Ok(child)
}

fn end_with_us(child: &Child) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the pointer and size describe `limits`. The job's handle stays open until we end.
    unsafe {
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        if SetInformationJobObject(job, kind, (&raw const limits).cast(), size) != 0 {
            AssignProcessToJobObject(job, child.as_raw_handle());
        }
    }
}

pub fn succeed_on_interrupt() {
    extern "system" fn leave(_event: u32) -> i32 {
        process::exit(0)
    }
    // SAFETY: the handler has a thread of its own, and touches no state.
    unsafe { SetConsoleCtrlHandler(Some(leave), 1) };
}
