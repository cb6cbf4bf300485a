//! Which CPUs a thread may run on.
#![allow(unsafe_code)]

use std::io;

use crate::os::bit_mask;

/// The most CPUs that a kernel can be built for.
pub const MOST_CPUS: u32 = 8192;

/// The CPUs that this process's main thread may run on.
pub fn process_affinity() -> io::Result<Vec<u32>> {
    affinity_of(std::process::id())
}

/// The CPUs that a thread may run on. 0 is the calling one. rustix's set holds only 1,024.
pub(super) fn affinity_of(thread: u32) -> io::Result<Vec<u32>> {
    let bits = libc::c_ulong::BITS;
    let mut mask = bit_mask(&[MOST_CPUS - 1]);
    // SAFETY: the size is that of `mask`, and a CPU set is an array of `unsigned long`.
    if unsafe {
        libc::sched_getaffinity(thread as i32, size_of_val(&*mask), mask.as_mut_ptr().cast())
    } != 0
    {
        return Err(io::Error::last_os_error());
    }
    Ok((0..MOST_CPUS).filter(|cpu| mask[(cpu / bits) as usize] >> (cpu % bits) & 1 != 0).collect())
}

/// Binds the calling thread to `cpus`.
pub fn set_thread_affinity(cpus: &[u32]) -> io::Result<()> {
    let mask = bit_mask(cpus);
    // SAFETY: the size is that of `mask`, and a CPU set is an array of `unsigned long`.
    match unsafe { libc::sched_setaffinity(0, size_of_val(&*mask), mask.as_ptr().cast()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
