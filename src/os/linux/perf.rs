//! Counters of the kernel's perf interface.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_ulong},
    fs::File,
    io::{self, Read},
    os::fd::FromRawFd,
    path::Path,
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

/// The first version of `perf_event_attr`, which every kernel takes.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    pmu: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    rest: [u64; 3],
}

const FORMAT_TOTAL_TIME_ENABLED: u64 = 1;
const FLAG_FD_CLOEXEC: c_ulong = 8;

/// A counter of a device's events, whichever process causes them.
pub struct Counter(File);

/// What a counter has counted since it was opened, and in what time.
pub struct Count {
    pub count: u64,
    pub nanoseconds: u64,
}

impl Counter {
    /// Opens the event `config` of the PMU with that number. `None` if it has no such event.
    pub fn open(pmu: u32, config: u64, cpu: u32) -> io::Result<Option<Self>> {
        let size = size_of::<Attributes>() as u32;
        let read_format = FORMAT_TOTAL_TIME_ENABLED;
        let mut attributes = Attributes { pmu, size, config, read_format, ..Attributes::default() };
        let (any_process, no_group): (c_int, c_int) = (-1, -1);
        // SAFETY: `attributes` has the size that it names, and the other arguments are numbers.
        let fd = unsafe {
            let call = libc::SYS_perf_event_open;
            libc::syscall(call, &raw mut attributes, any_process, cpu, no_group, FLAG_FD_CLOEXEC)
        };
        if fd >= 0 {
            // SAFETY: the descriptor is new, and nothing else owns it.
            return Ok(Some(Self(unsafe { File::from_raw_fd(fd as c_int) })));
        }
        let error = io::Error::last_os_error();
        if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) }
    }

    pub fn read(&self) -> io::Result<Count> {
        let mut fields = [[0; 8]; 2];
        (&self.0).read_exact(fields.as_flattened_mut())?;
        let [count, nanoseconds] = fields.map(u64::from_ne_bytes);
        Ok(Count { count, nanoseconds })
    }
}

/// Whether a seccomp filter might kill the process for [`Counter::open`]. A filter cannot be asked,
/// so a child process tries the call, once. It is for a thread of ours, which blocks all signals,
/// has none of the host's descriptors, and exists only under no filter or a container's.
pub fn might_be_killed() -> bool {
    const UNTRIED: u8 = 0;
    const SURVIVED: u8 = 1;
    const KILLED: u8 = 2;
    static TRIAL: AtomicU8 = AtomicU8::new(UNTRIED);
    // SAFETY: the call takes no pointer.
    if unsafe { libc::prctl(libc::PR_GET_SECCOMP) } == 0 {
        return false;
    }
    if TRIAL.load(Relaxed) == UNTRIED
        && let Some(has_survived) = try_in_a_child()
    {
        TRIAL.store(if has_survived { SURVIVED } else { KILLED }, Relaxed);
    }
    TRIAL.load(Relaxed) != SURVIVED
}

/// Whether a child survives the call. `None` if there can be no child now.
///
/// Unlike `fork`, a bare `clone` runs none of the host's handlers, sends no SIGCHLD, and makes a child
/// that the host's `wait` does not see. It shares no memory, since before Linux 5.16 a filter's kill
/// would end all who do.
fn try_in_a_child() -> Option<bool> {
    const NO_SUCH_PMU: u32 = i32::MAX as u32;
    let none: c_ulong = 0;
    // SAFETY: the child has its own copy of memory, and makes only system calls before it exits.
    unsafe {
        let child = libc::syscall(libc::SYS_clone, none, none, none, none, none) as libc::pid_t;
        if child == 0 {
            // A kill must leave no core dump.
            libc::prctl(libc::PR_SET_DUMPABLE, none);
            let _ = Counter::open(NO_SUCH_PMU, 0, 0);
            libc::_exit(0);
        }
        let mut status = 0;
        if child < 0 || libc::waitpid(child, &raw mut status, libc::__WCLONE) != child {
            return None;
        }
        Some(status == 0)
    }
}

/// Whether a folder is in the running kernel's sysfs, and not in a copy of some machine's.
pub fn is_in_sysfs(folder: &Path) -> bool {
    // The two have different types in each C library.
    rustix::fs::statfs(folder)
        .is_ok_and(|it| i128::from(it.f_type) == i128::from(libc::SYSFS_MAGIC))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs root or CAP_PERFMON"]
    fn the_kernel_takes_our_attributes() {
        const SOFTWARE: u32 = 1;
        const CPU_CLOCK: u64 = 0;
        let counter = Counter::open(SOFTWARE, CPU_CLOCK, 0).unwrap().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        let Count { count, nanoseconds } = counter.read().unwrap();
        assert!(count > 10_000_000 && nanoseconds > 10_000_000, "{count} {nanoseconds}");
        assert!(Counter::open(SOFTWARE, 0xffff, 0).unwrap().is_none());
        assert!(is_in_sysfs("/sys/bus/event_source".as_ref()) && !is_in_sysfs("/proc".as_ref()));
    }
}
