//! The host process: its rights, its standard error and its forks.
#![allow(unsafe_code)]

use std::{
    fs, io, mem, ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
};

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
        after_fork(in_child);
        REGISTERED.store(true, Ordering::Release);
    }
    GENERATION.load(Ordering::Relaxed)
}

/// Has `handler`, which must be fit for a forked child, called in each one.
fn after_fork(handler: extern "C" fn()) {
    // SAFETY: our code is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };

    // Under `dlmopen` we have a C library of our own, which does not hear of the host's forks.
    #[cfg(target_env = "gnu")]
    // SAFETY: nothing is loaded, and that is the function's type in the Linux Standard Base.
    unsafe {
        type Handler = Option<extern "C" fn()>;
        type Register = unsafe extern "C" fn(Handler, Handler, Handler, *mut libc::c_void) -> i32;
        let program = libc::dlmopen(libc::LM_ID_BASE, ptr::null(), libc::RTLD_LAZY);
        let register = libc::dlsym(program, c"__register_atfork".as_ptr());
        if let Some(register) = mem::transmute::<*mut libc::c_void, Option<Register>>(register) {
            register(None, None, Some(handler), ptr::null_mut());
        }
    }
}

/// Whether the process is a forked copy that has not called `exec`. Unlike [`fork_generation`] it
/// knows of a fork that came before our first call.
pub fn is_forked() -> bool {
    static FLAG: once_cell::race::OnceBool = once_cell::race::OnceBool::new();
    fork_generation() > 0 || FLAG.get_or_try_init(|| kernel_says_forked().ok_or(())) == Ok(true)
}

fn kernel_says_forked() -> Option<bool> {
    const PF_FORKNOEXEC: u32 = 0x40;
    Some(kernel_flags(&fs::read("/proc/self/stat").ok()?)? & PF_FORKNOEXEC != 0)
}

/// The `PF_` bits in a thread's `stat` file.
pub(super) fn kernel_flags(stat: &[u8]) -> Option<u32> {
    // They are the seventh field after the program's name, which may hold any character.
    String::from_utf8_lossy(stat).rsplit_once(')')?.1.split_whitespace().nth(6)?.parse().ok()
}

/// The number on a line such as `VmLib:  20 kB` in a `status` file of `/proc`.
pub(super) fn status_number(status: &[u8], key: &str) -> Option<u64> {
    let status = String::from_utf8_lossy(status);
    let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    value.split_whitespace().next()?.parse().ok()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// A running process's name, on a system that has no `/proc` to read it from.
pub fn name_of(_pid: u32) -> Option<io::Result<String>> {
    None
}

/// Whether the running machine is on its battery, on a system that has no sysfs to read that from.
pub fn is_on_battery() -> Option<bool> {
    None
}
