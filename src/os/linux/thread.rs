//! Threads of ours in someone else's process, and the host's threads while they are in our code.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_void},
    fs, io, mem,
    os::unix::fs::MetadataExt,
    ptr,
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use super::{affinity, descriptors, file, process};
use crate::os::Descriptors;

// SAFETY: a signal set is an array of integers.
const NO_SIGNALS: libc::sigset_t = unsafe { mem::zeroed() };
const LEAST_STACK: usize = 1 << 20;

type Work = Box<dyn FnOnce() + Send>;

/// Whether the calling thread can start one without the risk of being killed for it.
///
/// A seccomp filter cannot be asked what it allows. A container's answers with an error, and is
/// known by the first process having it too. A program's or a service's own often kills.
pub fn may_start() -> io::Result<bool> {
    let own = fs::read("/proc/thread-self/status")?;
    if process::status_number(&own, "Seccomp").unwrap_or(0) == 0 {
        return Ok(true);
    }
    let filters = |status: &[u8]| process::status_number(status, "Seccomp_filters");
    let containers = match std::process::id() {
        1 => Some(1),
        _ => filters(&fs::read("/proc/1/status")?),
    };
    Ok(containers.is_some() && filters(&own) == containers)
}

/// A thread that takes none of the host's signals. Dropping it lets it end by itself.
///
/// `std::thread` will not do: it takes the loader's lock as it starts, and a host that calls us from
/// a constructor holds that.
pub struct Thread(usize);

impl Thread {
    /// Runs `work`, which must not unwind. The error is `Unsupported` if the kernel will not give a
    /// thread its own descriptors.
    ///
    /// # Safety
    /// With [`Descriptors::Own`], no open file may pass between `work` and another thread.
    pub unsafe fn spawn(
        descriptors: Descriptors,
        work: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let start = Arc::new((Barrier::new(2), AtomicBool::new(false)));
        let shared = start.clone();
        let thread = Self::create(Box::new(move || {
            // SAFETY: the name is a C string of under 16 bytes.
            unsafe { libc::prctl(libc::PR_SET_NAME, c"omnivml".as_ptr()) };
            let is_ready = descriptors == Descriptors::Hosts
                // SAFETY: by the caller's promise.
                || unsafe { descriptors::leave_the_hosts() }.is_ok();
            leave_the_makers_cpu();
            shared.1.store(is_ready, Relaxed);
            shared.0.wait();
            if is_ready {
                work();
            }
        }))?;
        start.0.wait();
        if start.1.load(Relaxed) { Ok(thread) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    fn create(work: Work) -> io::Result<Self> {
        extern "C" fn start(work: *mut c_void) -> *mut c_void {
            // SAFETY: only `pthread_create` below is given this function, with a box that it owns.
            let work = unsafe { Box::from_raw(work.cast::<Work>()) };
            work();
            // SAFETY: the call takes no argument.
            ptr::without_provenance_mut(unsafe { libc::syscall(libc::SYS_gettid) } as usize)
        }
        let work = Box::into_raw(Box::new(work));
        let (mut all, mut before, mut stack) = (NO_SIGNALS, NO_SIGNALS, 0);
        // SAFETY: every pointer is to a local, which the C library sets up before it is used. The
        // box is taken back only if no thread has it.
        unsafe {
            let (mut attributes, mut handle) = (mem::zeroed(), mem::zeroed());
            libc::pthread_attr_init(&raw mut attributes);
            // The usual size has room for the host's thread-locals, which glibc takes out of it.
            libc::pthread_attr_getstacksize(&raw const attributes, &raw mut stack);
            libc::pthread_attr_setstacksize(&raw mut attributes, stack.max(LEAST_STACK));
            // A new thread starts with its maker's mask.
            libc::sigfillset(&raw mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
            let status =
                libc::pthread_create(&raw mut handle, &raw const attributes, start, work.cast());
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
            libc::pthread_attr_destroy(&raw mut attributes);
            if status != 0 {
                drop(Box::from_raw(work));
                return Err(io::Error::from_raw_os_error(status));
            }
            Ok(Self(handle as usize))
        }
    }

    /// Waits for the thread to end. It must not be the calling thread.
    pub fn join(self) {
        let mut id = ptr::null_mut();
        // SAFETY: the thread has been neither joined nor detached, and is forgotten here.
        unsafe { libc::pthread_join(self.0 as libc::pthread_t, &raw mut id) };
        mem::forget(self);
        // The kernel counts it for a moment longer, and until then `unshare` would fail.
        for _ in 0..1000 {
            // SAFETY: signal 0 only tests whether the thread exists.
            if unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), id.addr(), 0) } != 0 {
                break;
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_detach(self.0 as libc::pthread_t) };
    }
}

/// A thread inherits its maker's policy and CPUs. Beside a maker that spins in real time it would
/// never run, and it must not disturb one that was given a CPU to itself.
fn leave_the_makers_cpu() {
    // SAFETY: the struct is all integers, and the pointer is to it.
    let was_real_time = unsafe {
        let policy = libc::sched_getscheduler(0);
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_OTHER, &mem::zeroed());
        matches!(policy, libc::SCHED_FIFO | libc::SCHED_RR)
    };
    let Ok(makers) = affinity::affinity_of(0) else { return };
    if was_real_time || makers.len() == 1 {
        // The first process has the CPUs that are not set aside, unless that is the maker itself.
        let mut others = affinity::affinity_of(1).unwrap_or_default();
        if others == makers {
            others = (0..affinity::MOST_CPUS).collect();
        }
        others.retain(|cpu| !makers.contains(cpu));
        // It fails if the process may use no other.
        let _ = affinity::set_thread_affinity(&others);
    }
}

/// Whether the host's main thread has ended. It opens no file.
pub fn has_main_ended() -> bool {
    // The link is the main thread's. It is also missing if the host has left `/proc` behind.
    fs::read_link("/proc/self/exe").is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        && fs::metadata("/proc/self/task").is_ok()
}

/// Once the main thread has ended: whether all the host's others have too. Those that the kernel
/// makes for io_uring or a virtual machine do not count, as they keep no process alive.
pub fn have_the_others_ended() -> bool {
    const PF_IO_WORKER: u32 = 0x10;
    const PF_USER_WORKER: u32 = 0x4000;
    let is_not_the_hosts = |id: &str| {
        let Ok(stat) = fs::read(format!("/proc/self/task/{id}/stat")) else { return false };
        let text = String::from_utf8_lossy(&stat);
        text.contains(" (omnivml) ")
            // That is the main thread, which stays in the list.
            || text.contains(") Z ")
            || process::kernel_flags(&stat).unwrap_or(0) & (PF_IO_WORKER | PF_USER_WORKER) != 0
    };
    let Ok(threads) = file::list("/proc/self/task".as_ref()) else { return false };
    // A listing can miss a thread that starts meanwhile. A folder has two links, and one for each in it.
    fs::metadata("/proc/self/task").is_ok_and(|folder| folder.nlink() == 2 + threads.len() as u64)
        && threads.iter().all(|(id, _)| is_not_the_hosts(&id.to_string_lossy()))
}

/// Has `handler` called at exit, before the destructors of the libraries that are loaded by now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: our code is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Ends the process as the C library does when its last thread ends.
pub fn exit_as_last_thread() -> ! {
    let none = NO_SIGNALS;
    // SAFETY: the pointer is to a local. The host's exit handlers may need its signals.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const none, ptr::null_mut()) };
    std::process::exit(0)
}

/// Runs `action`, which must not unwind, on a thread of the host's and leaves `errno` as it was.
///
/// The thread cannot be cancelled meanwhile. btop cancels one that it thinks is stuck, and the
/// forced unwinding would abort in a read of ours.
pub fn as_guest<T>(action: impl FnOnce() -> T) -> T {
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
    }
    let mut state = 0;
    // SAFETY: the pointers are to this thread's `errno` and to a local.
    let (errno, before) = unsafe {
        let errno = libc::__errno_location();
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &raw mut state);
        (errno, *errno)
    };
    let result = action();
    // SAFETY: as above.
    unsafe {
        pthread_setcancelstate(state, &raw mut state);
        *errno = before;
    }
    result
}
