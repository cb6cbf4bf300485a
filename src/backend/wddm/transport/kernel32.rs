//! What `kernel32.dll` tells of memory.
#![allow(unsafe_code)]

use super::system_library;
use crate::gpu::{Error, Result};

const MEM_COMMIT: u32 = 0x1000;

/// A `MEMORYSTATUSEX`.
pub fn system_memory() -> Result<Vec<u8>> {
    type Status = unsafe extern "system" fn(*mut [u64; 8]) -> i32;
    let mut status = [0; 8];
    status[0] = size_of_val(&status) as u64;
    // SAFETY: that is the function's type, and the structure begins with its size.
    let is_read = unsafe {
        let read: Option<Status> = system_library("kernel32.dll")?.function("GlobalMemoryStatusEx");
        read.is_some_and(|read| read(&mut status) != 0)
    };
    let bytes = status.into_iter().flat_map(u64::to_le_bytes).collect();
    if is_read { Ok(bytes) } else { Err(Error::NotSupported) }
}

/// Whether there is memory at an address.
pub fn is_mapped(address: usize) -> bool {
    type Query = unsafe extern "system" fn(usize, *mut [u64; 6], usize) -> usize;
    let Ok(library) = system_library("kernel32.dll") else { return false };
    let mut region = [0; 6];
    // SAFETY: that is the function's type, and `region` is a `MEMORY_BASIC_INFORMATION`.
    let is_read = unsafe {
        let query: Option<Query> = library.function("VirtualQuery");
        query.is_some_and(|query| query(address, &mut region, size_of_val(&region)) != 0)
    };
    is_read && region[4] as u32 == MEM_COMMIT
}
