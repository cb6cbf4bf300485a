//! What the code of both systems has in common.

use std::ffi::c_ulong;

/// `ids` as the bit mask that Linux and NVML use for CPUs and NUMA nodes.
pub fn bit_mask(ids: &[u32]) -> Vec<c_ulong> {
    let bits = c_ulong::BITS;
    let mut mask = vec![0; ids.iter().max().map_or(0, |highest| highest / bits + 1) as usize];
    for id in ids {
        mask[(id / bits) as usize] |= 1 << (id % bits);
    }
    mask
}

/// What the loader maps for a program that wants one library.
#[derive(Default)]
pub struct Trace {
    /// The file that answers to the name.
    pub library: Option<std::path::PathBuf>,
    /// That, and every other file that the program would have.
    pub files: Vec<std::path::PathBuf>,
    /// The names that the loader cannot find.
    pub missing: Vec<String>,
}

/// What the system's error number means for a read or a write of a driver's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Busy,
    Denied,
    /// The device has been removed.
    Gone,
    /// The process has no descriptor or memory to spare.
    Exhausted,
    /// The driver refuses the value that was written.
    BadValue,
    Other,
}

/// Whose table of descriptors a thread of ours uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptors {
    /// One that starts empty. The host can close none of the thread's files, nor it the host's.
    Own,
    /// For calls into a vendor's library, which keeps descriptors there.
    Hosts,
}
