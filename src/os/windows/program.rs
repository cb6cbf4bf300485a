//! What our two programs do to their own process, and a library must never do to its host.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::AsRawHandle,
    process::{self, Child, Command},
    ptr,
};

use windows_sys::Win32::{
    Foundation::HANDLE,
    System::{
        Console::SetConsoleCtrlHandler,
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
            JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation,
            QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
        },
        Threading::GetCurrentProcess,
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
    // It is of use even if it cannot be tied.
    let _ = put_in_job(child.as_raw_handle(), JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
    Ok(child)
}

/// Puts a process into a new job, whose processes are killed when we end.
fn put_in_job(process: HANDLE, flags: u32) -> io::Result<HANDLE> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | flags;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the pointer and size describe `limits`. The job's handle stays open until we end.
    unsafe {
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        if SetInformationJobObject(job, kind, (&raw const limits).cast(), size) == 0
            || AssignProcessToJobObject(job, process) == 0
        {
            return Err(io::Error::last_os_error());
        }
        Ok(job)
    }
}

pub struct Family(HANDLE);

impl Family {
    /// This process joins the job first, so that no descendant is ever outside it.
    pub fn start(command: &mut Command) -> io::Result<(Self, Child)> {
        // SAFETY: the call takes nothing.
        let job = put_in_job(unsafe { GetCurrentProcess() }, 0)?;
        Ok((Self(job), command.spawn()?))
    }

    pub fn members(&self) -> Vec<u32> {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            pids: [usize; 1024],
        }
        let mut list = List { assigned: 0, listed: 0, pids: [0; 1024] };
        let (kind, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
        // SAFETY: the handle is open, and the pointer and size describe `list`.
        unsafe {
            QueryInformationJobObject(self.0, kind, (&raw mut list).cast(), size, ptr::null_mut())
        };
        let pids = list.pids.iter().take(list.listed as usize).map(|&pid| pid as u32);
        pids.filter(|&pid| pid != process::id()).collect()
    }

    /// Windows has no way to ask any program to end.
    pub fn end(self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0, 1) };
    }
}

pub fn succeed_on_interrupt() {
    extern "system" fn leave(_event: u32) -> i32 {
        process::exit(0)
    }
    // SAFETY: the handler has a thread of its own, and touches no state.
    unsafe { SetConsoleCtrlHandler(Some(leave), 1) };
}
