//! The host process: its rights, its standard error and its forks.
#![allow(unsafe_code)]

use std::{
    io, mem, ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
};

use crate::machine::{Dir, access_log};

/// Whether the process runs with rights that its caller lacks (setuid, setgid, capabilities).
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes no pointer and cannot fail.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Writes to standard error in one call and with no lock, so that it is safe after `fork`. It
/// raises none of the signals with which a write can end or stop the host.
pub fn write_stderr(text: &str) {
    // SAFETY: the text goes with its length, and every other pointer is to a local. A signal set
    // is an array of integers.
    unsafe {
        let (mut blocked, mut before, mut pending, mut raised) =
            (mem::zeroed(), mem::zeroed(), mem::zeroed(), mem::zeroed());
        for signal in [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGTTOU] {
            libc::sigaddset(&raw mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut before);
        libc::sigpending(&raw mut pending);
        if libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) < 0 {
            let signal = match io::Error::last_os_error().raw_os_error() {
                Some(libc::EPIPE) => Some(libc::SIGPIPE),
                Some(libc::EFBIG) => Some(libc::SIGXFSZ),
                _ => None,
            };
            // One that was pending already is the host's own.
            if let Some(signal) = signal
                && libc::sigismember(&raw const pending, signal) == 0
            {
                let at_once: libc::timespec = mem::zeroed();
                libc::sigaddset(&raw mut raised, signal);
                libc::sigtimedwait(&raw const raised, ptr::null_mut(), &raw const at_once);
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
    }
}

/// How many forks lie between this process and the one that first asked.
pub fn fork_generation() -> usize {
    static GENERATION: AtomicUsize = AtomicUsize::new(0);
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    if !REGISTERED.load(Ordering::Acquire) {
        // Racing threads may each register. That is harmless; waiting for the winner could hang.
        // SAFETY: the handler only adds to an atomic, and its code is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        REGISTERED.store(true, Ordering::Release);
    }
    GENERATION.load(Ordering::Relaxed)
}

/// Whether the process is a forked copy that has not called `exec`. Unlike [`fork_generation`] it
/// knows of a fork that came before our first call.
pub fn is_forked() -> bool {
    static FLAG: once_cell::race::OnceBool = once_cell::race::OnceBool::new();
    fork_generation() > 0 || FLAG.get_or_try_init(|| kernel_says_forked().ok_or(())) == Ok(true)
}

fn kernel_says_forked() -> Option<bool> {
    const PF_FORKNOEXEC: u32 = 0x40;
    let status = access_log::unrecorded(|| Dir::new("/proc/self").text("stat")).ok()?;
    // The flags are the seventh field after the program's name, which may hold any character.
    let flags: u32 = status.rsplit_once(')')?.1.split_whitespace().nth(6)?.parse().ok()?;
    Some(flags & PF_FORKNOEXEC != 0)
}

/// The user whose rights the process has.
pub(super) fn user_id() -> u32 {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn is_root() -> bool {
    user_id() == 0
}

/// A running process's name, on a system that has no `/proc` to read it from.
pub fn name_of(_pid: u32) -> Option<crate::gpu::Result<String>> {
    None
}

/// Whether the running machine is on its battery, on a system that has no sysfs to read that from.
pub fn is_on_battery() -> Option<bool> {
    None
}
