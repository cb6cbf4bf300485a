//! What our two programs do to their own process, and a library must never do to its host.
#![allow(unsafe_code)]

use std::{
    io,
    os::unix::process::CommandExt,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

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

/// Gives the action that SIGPIPE had before.
fn ignore_sigpipe() -> libc::sighandler_t {
    // SAFETY: no handler is installed, and the call is safe between `fork` and `exec`.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) }
}

/// Called before `main`, this lets `exec` pass on the action for SIGPIPE that we were started with.
///
/// Rust ignores that signal before `main` and restores the default before `exec`. A service that
/// systemd starts has it ignored, and would otherwise die of a closed socket.
pub extern "C" fn note_sigpipe() {
    SIGPIPE_WAS_IGNORED.store(ignore_sigpipe() == libc::SIG_IGN, Relaxed);
}

/// Becomes `command`. It returns only on failure.
pub fn exec(command: &mut Command) -> io::Error {
    if SIGPIPE_WAS_IGNORED.load(Relaxed) {
        let ignore_again = || {
            ignore_sigpipe();
            Ok(())
        };
        // SAFETY: the closure takes no lock and does not allocate.
        unsafe { command.pre_exec(ignore_again) };
    }
    command.exec()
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
