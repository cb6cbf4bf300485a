//! Threads of ours in someone else's process, and the host's threads while they are in our code.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_int, c_uint, c_void},
    fs, io, mem,
    os::unix::fs::MetadataExt,
    ptr,
    time::Duration,
};

// SAFETY: a signal set is an array of integers.
const NO_SIGNALS: libc::sigset_t = unsafe { mem::zeroed() };

const NAME: &CStr = c"omnivml";

type Work = Box<dyn FnMut() + Send>;

/// A thread that takes none of the host's signals. Dropping it lets it end by itself.
///
/// `std::thread` will not do: its threads use `malloc`, and glibc then reserves 64 MB for each. So
/// does the first use of a thread-local, or starting another thread.
pub struct Thread(usize);

impl Thread {
    /// Runs `work`, which must not unwind, with `stack` bytes to use.
    pub fn spawn(stack: usize, work: impl FnMut() + Send + 'static) -> io::Result<Self> {
        extern "C" fn start(work: *mut c_void) -> *mut c_void {
            // SAFETY: only `pthread_create` below is given this function, with a box that it owns.
            let mut work = unsafe { Box::from_raw(work.cast::<Work>()) };
            // SAFETY: the name is a C string of under 16 bytes.
            unsafe { libc::prctl(libc::PR_SET_NAME, NAME.as_ptr()) };
            work();
            // SAFETY: the call takes no argument.
            ptr::without_provenance_mut(unsafe { libc::syscall(libc::SYS_gettid) } as usize)
        }
        let work = Box::into_raw(Box::new(Box::new(work) as Work));
        let (mut all, mut before) = (NO_SIGNALS, NO_SIGNALS);
        // SAFETY: every pointer is to a local, which the C library sets up before it is used. The
        // box is taken back only if no thread has it.
        unsafe {
            let (mut attributes, mut handle) = (mem::zeroed(), mem::zeroed());
            libc::pthread_attr_init(&raw mut attributes);
            libc::pthread_attr_setstacksize(&raw mut attributes, stack + overhead(&attributes));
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

    /// Whether it is the calling thread.
    pub fn is_current(&self) -> bool {
        // SAFETY: the call takes no argument.
        self.0 == unsafe { libc::pthread_self() } as usize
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

/// What glibc takes out of a thread's stack, which includes all of the host's thread-locals.
fn overhead(attributes: &libc::pthread_attr_t) -> usize {
    type MinStack = unsafe extern "C" fn(*const libc::pthread_attr_t) -> usize;
    // SAFETY: the name is a C string, and that is the function's type where it exists.
    unsafe {
        let function = libc::dlsym(libc::RTLD_DEFAULT, c"__pthread_get_minstack".as_ptr());
        match mem::transmute::<*mut c_void, Option<MinStack>>(function) {
            Some(function) => function(attributes),
            None => 0,
        }
    }
}

/// Gives the calling thread an empty table of descriptors that no other thread has. The host can
/// then close none of its files, nor it the host's.
///
/// # Safety
/// The thread must not use or close any descriptor that it did not open after this call.
pub unsafe fn leave_descriptors() -> io::Result<()> {
    const CLOSE_RANGE_UNSHARE: c_uint = 2;
    // SAFETY: by the caller's promise. Descriptors are closed only once the table is a copy.
    unsafe {
        // Linux 5.9. Containers allow this, where they refuse `unshare`.
        if libc::syscall(libc::SYS_close_range, 0, c_uint::MAX, CLOSE_RANGE_UNSHARE) != 0 {
            if libc::unshare(libc::CLONE_FILES) != 0 {
                return Err(io::Error::last_os_error());
            }
            // One copy is closed first, so that a full table has room for the listing.
            libc::close(0);
            for (name, _) in super::file::list("/proc/thread-self/fd".as_ref())? {
                if let Some(number) = name.to_str().and_then(|name| name.parse().ok()) {
                    libc::close(number);
                }
            }
        }
        // Whatever prints to a standard stream here must not write into a driver's file.
        for _ in 0..3 {
            libc::open(c"/".as_ptr(), libc::O_PATH | libc::O_CLOEXEC);
        }
    }
    Ok(())
}

/// Whether all of the host's threads have ended, given how many of ours are sure to be alive. It
/// opens no file.
pub fn only_ours_remain(ours: usize) -> bool {
    // The link is the main thread's. That thread stays in the list when it has ended.
    let main_has_ended =
        fs::read_link("/proc/self/exe").is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    // A folder has two links, and one more for each folder in it.
    let links = 2 + 1 + ours as u64;
    main_has_ended && fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == links)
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

/// Calls `step(state)` and sleeps for the nanoseconds that it gives, until it gives 0 or a signal
/// handler has run. The thread can be cancelled while it sleeps.
///
/// # Safety
/// `step` must take `state`, and give less than a second. A cancellation unwinds the stack with the
/// host's unwinder, which is not ours. So this function and its callers must have nothing to do
/// then: they may hold nothing that is dropped, and call only `extern "C"` functions that are not
/// inlined.
#[inline(never)]
pub unsafe extern "C" fn repeat_until_signal(
    step: unsafe extern "C" fn(*mut c_void) -> u32,
    state: *mut c_void,
) {
    let (mut all, mut before) = (NO_SIGNALS, NO_SIGNALS);
    // SAFETY: by the caller's promise. The other pointers are to locals and to `errno`.
    unsafe {
        let mut nanoseconds = step(state);
        if nanoseconds == 0 {
            return;
        }
        let errno = *libc::__errno_location();
        // Signals are let in only during the sleep, so that none is missed.
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        while nanoseconds != 0 {
            let time = libc::timespec { tv_sec: 0, tv_nsec: nanoseconds as _ };
            if libc::ppoll(const { ptr::null_mut() }, 0, &raw const time, &raw const before) != 0 {
                break;
            }
            nanoseconds = step(state);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, &raw mut all);
        *libc::__errno_location() = errno;
    }
}
