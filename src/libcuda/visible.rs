//! `CUDA_VISIBLE_DEVICES`, which CUDA applies and NVML does not.

use std::ffi::{CStr, c_char, c_uint};

use crate::{errors::Result, nvml::Nvml};

/// As many as NVML can list.
const MOST_GPUS: usize = 1024;

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
}

/// NVML's index of each GPU that CUDA has, in CUDA's order. An entry that names no GPU, or one
/// that was named before, ends the list.
pub fn indices(nvml: Nvml) -> Result<impl Iterator<Item = c_uint>> {
    let count = nvml.count()?;
    let mut entries = variable().map(|list| list.split(|&byte| byte == b','));
    let mut is_taken = [false; MOST_GPUS];
    Ok((0..count).map_while(move |ordinal| {
        let Some(entries) = &mut entries else { return Some(ordinal) };
        let index = index_of(entries.next()?.trim_ascii(), nvml, count)?;
        let is_taken = is_taken.get_mut(index as usize)?;
        if *is_taken {
            return None;
        }
        *is_taken = true;
        Some(index)
    }))
}

/// An entry is the start of a UUID, or a number that ends at its first letter that is no digit.
fn index_of(entry: &[u8], nvml: Nvml, count: c_uint) -> Option<c_uint> {
    if entry.starts_with(b"GPU-") {
        let uuid = |index| nvml.gpu(index)?.uuid();
        return (0..count).find(|&index| uuid(index).is_ok_and(|it| it.bytes().starts_with(entry)));
    }
    let digits = entry.split(|byte| !byte.is_ascii_digit()).next()?;
    let index = str::from_utf8(digits).ok()?.parse().ok()?;
    if index < count { Some(index) } else { None }
}

fn variable() -> Option<&'static [u8]> {
    // SAFETY: `getenv` gives null or a C string, which is used only during the caller's query.
    unsafe {
        let value = getenv(c"CUDA_VISIBLE_DEVICES".as_ptr());
        if value.is_null() { None } else { Some(CStr::from_ptr(value).to_bytes()) }
    }
}
