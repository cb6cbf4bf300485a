//! What our two programs do to their own process, and a library must never do to its host.
#![allow(unsafe_code)]

use std::{
    io,
    os::unix::process::{CommandExt, parent_id},
    process::{self, Child, Command},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use rustix::process::{Signal, set_parent_process_death_signal};

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);
static SIGCHLD_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Has the loader call an `extern "C" fn()` before Rust's runtime starts.
#[doc(hidden)]
#[macro_export]
macro_rules! run_before_main {
    ($function:path) => {
        #[allow(unsafe_code)]
        #[used]
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = $function;
    };
}

/// Called before `main`, this sets the actions for signals that we need, and lets `exec` pass on
/// those that we were started with.
///
/// Rust ignores SIGPIPE before `main` and restores the default before `exec`. A service that systemd
/// starts has it ignored, and would otherwise die of a closed socket. While SIGCHLD is ignored, as
/// some daemons leave it, the kernel tells no child's exit status.
pub extern "C" fn note_signals() {
    // SAFETY: no handler is installed.
    let (pipe, child) = unsafe {
        (libc::signal(libc::SIGPIPE, libc::SIG_IGN), libc::signal(libc::SIGCHLD, libc::SIG_DFL))
    };
    SIGPIPE_WAS_IGNORED.store(pipe == libc::SIG_IGN, Relaxed);
    SIGCHLD_WAS_IGNORED.store(child == libc::SIG_IGN, Relaxed);
}

/// Becomes `command`. It returns only on failure.
pub fn exec(command: &mut Command) -> io::Error {
    let signals = [(libc::SIGPIPE, &SIGPIPE_WAS_IGNORED), (libc::SIGCHLD, &SIGCHLD_WAS_IGNORED)];
    for (signal, was_ignored) in signals {
        if was_ignored.load(Relaxed) {
            // SAFETY: the closure installs no handler, takes no lock and does not allocate.
            unsafe {
                command.pre_exec(move || {
                    libc::signal(signal, libc::SIG_IGN);
                    Ok(())
                })
            };
        }
    }
    command.exec()
}

/// Starts a child that is killed when the calling thread ends, however it ends.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    let parent = process::id();
    let tie = move || {
        // A sandbox may refuse it, and the child is then still of use.
        let _ = set_parent_process_death_signal(Some(Signal::KILL));
        // The parent may have ended before that.
        if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    };
    // SAFETY: the closure takes no lock and does not allocate.
    unsafe { command.pre_exec(tie) }.spawn()
}

/// Makes Ctrl+C end the program at once, with success.
pub fn succeed_on_interrupt() {
    use std::ffi::c_int;
    extern "C" fn leave(_: c_int) {
        // SAFETY: `_exit` may be called from a signal handler.
        unsafe { libc::_exit(0) }
    }
    // SAFETY: the handler has the type that `signal` expects, and touches no state.
    unsafe { libc::signal(libc::SIGINT, leave as extern "C" fn(c_int) as libc::sighandler_t) };
}
