//! Times that stand still for as long as a process or a folder does. Each takes one system call.
#![allow(unsafe_code)]

use std::{
    fs, mem,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, SystemTime},
};

/// Whether a folder is in the kernel's own `/proc`, and not in a copy.
pub fn is_procfs(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|about| about.f_type == rustix::fs::PROC_SUPER_MAGIC)
}

/// How long all threads of a process have run, to the nanosecond. Anyone may ask. A thread that is
/// running now adds its share at the next tick (`posix-cpu-timers.c`).
pub fn cpu_time(pid: u32) -> Option<Duration> {
    const CPUCLOCK_SCHED: libc::clockid_t = 2;
    if !(1..1 << 28).contains(&pid) {
        return None;
    }
    // `clock_getcpuclockid` gives the same number, but makes a system call to check it.
    let clock = !(pid as libc::clockid_t) << 3 | CPUCLOCK_SCHED;
    // SAFETY: the struct is all integers, and the pointer is to it.
    let (result, time) = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        (libc::clock_gettime(clock, &raw mut time), time)
    };
    if result == 0 { Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32)) } else { None }
}

/// When a folder last gained or lost an entry. `None` if the next change might leave that time as
/// it is.
pub fn folder_time(path: &Path) -> Option<Duration> {
    let folder = fs::metadata(path).ok()?;
    // The kernel's own folders, which a link or a network mount may lead to, keep no such time.
    // They are known by having no write bit.
    if folder.permissions().readonly() {
        return None;
    }
    let changed = Duration::new(folder.ctime().try_into().ok()?, folder.ctime_nsec() as u32);
    // File times move once a tick, and on some file systems once in two seconds.
    let step = Duration::from_millis(if folder.ctime_nsec() == 0 { 2000 } else { 20 });
    // This is the file system's clock, so it is not the library's.
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    if now > changed + step { Some(changed) } else { None }
}
