//! Threads of ours in someone else's process. Windows has neither signals nor cancellation.
//!
//! No thread starts or ends while another is in a `DllMain`. A host that calls us from one, as a
//! plug-in's static objects do, would hang if we waited for that without a limit.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use windows_sys::Win32::{
    Foundation::{GetLastError, SetLastError},
    System::Threading::WaitForSingleObject,
};

use crate::os::Descriptors;

const PATIENCE: Duration = Duration::from_secs(2);

pub fn may_start() -> io::Result<bool> {
    Ok(true)
}

pub struct Thread {
    handle: OwnedHandle,
}

impl Thread {
    /// Hosts do not close handles that they did not open, so every thread has the host's.
    ///
    /// # Safety
    /// As on Linux.
    pub unsafe fn spawn(_: Descriptors, work: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        // With no room in the channel, a message is sent only if it is also received.
        let (started, has_started) = mpsc::sync_channel(0);
        let builder = thread::Builder::new().name("omnivml".into());
        let handle = OwnedHandle::from(builder.spawn(move || {
            if started.send(()).is_ok() {
                work();
            }
        })?);
        has_started.recv_timeout(PATIENCE).map_err(|_| io::ErrorKind::TimedOut)?;
        Ok(Self { handle })
    }

    /// It does no harm to give up, as the thread's code is never unloaded.
    pub fn join(self) {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.handle.as_raw_handle(), PATIENCE.as_millis() as u32) };
    }
}

/// A process ends when its `main` does, whatever threads it has.
pub fn has_main_ended() -> bool {
    false
}

pub fn have_the_others_ended() -> bool {
    false
}

/// Windows has ended all other threads before it tells a DLL of the exit.
pub fn at_exit(_handler: extern "C" fn()) {}

pub fn exit_as_last_thread() -> ! {
    std::process::exit(0)
}

/// It leaves `GetLastError` as it was. The first call pins the DLL, so that `DllMain` need not.
pub fn as_guest<T>(action: impl FnOnce() -> T) -> T {
    static IS_PINNED: AtomicBool = AtomicBool::new(false);
    // SAFETY: the call takes no argument.
    let before = unsafe { GetLastError() };
    if !IS_PINNED.load(Relaxed) {
        super::loader::pin();
        IS_PINNED.store(true, Relaxed);
    }
    let result = action();
    // SAFETY: the call takes no pointer.
    unsafe { SetLastError(before) };
    result
}
