//! What our two programs do to their own process, and a library must never do to its host.
#![allow(unsafe_code)]

use std::{
    fs, io,
    os::unix::process::{CommandExt, parent_id},
    process::{self, Child, Command},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_current_process_group, kill_process,
    set_child_subreaper, set_parent_process_death_signal, setsid, wait,
};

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

/// A child and all its descendants, whom this process exists to end.
pub struct Family(());

impl Family {
    /// From here on, neither a terminal nor a signal to the parent's group ends this process.
    pub fn start(command: &mut Command) -> io::Result<(Self, Child)> {
        setsid()?;
        // A daemon then stays among our descendants. A sandbox may refuse it.
        let _ = set_child_subreaper(Some(getpid()));
        let child = spawn_tied(command)?;
        // Only now, as the child would inherit it. `pkill omnivml` must leave us time to clear up.
        for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            // SAFETY: no handler is installed.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok((Self(()), child))
    }

    pub fn members(&self) -> Vec<u32> {
        let own = process::id();
        // The numbers in another PID namespace's `/proc` would name other processes.
        if !fs::read_link("/proc/self").is_ok_and(|link| link.as_os_str() == &*own.to_string()) {
            return Vec::new();
        }
        let with_parent = |folder: fs::DirEntry| {
            let pid: u32 = folder.file_name().to_str()?.parse().ok()?;
            let status = fs::read(folder.path().join("status")).ok()?;
            Some((pid, super::process::status_number(&status, "PPid")?))
        };
        let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut others = Vec::from_iter(folders.filter_map(with_parent));
        let mut found = vec![own];
        while let Some(at) = others.iter().position(|&(_, parent)| found.contains(&(parent as u32)))
        {
            found.push(others.swap_remove(at).0);
        }
        found.split_off(1)
    }

    /// Asks them to end, kills those that have not after a second, and ends this process too.
    pub fn end(self) {
        const STEP: Duration = Duration::from_millis(50);
        // A process that is stuck in a driver, or is another user's, outlasts all the rounds.
        for round in 0..60 {
            while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
            let members = self.members();
            if members.is_empty() {
                break;
            }
            for pid in members.into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
                let _ = match round {
                    0 => kill_process(pid, Signal::TERM),
                    20.. => kill_process(pid, Signal::KILL),
                    _ => Ok(()),
                };
            }
            thread::sleep(STEP);
        }
        // This reaches most of them even where `/proc` does not.
        let _ = kill_current_process_group(Signal::KILL);
    }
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
