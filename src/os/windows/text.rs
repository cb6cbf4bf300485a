//! Names, arguments and output as bytes.
#![allow(unsafe_code)]

use std::{ffi::OsString, os::windows::ffi::OsStringExt};

pub const LINE_END: &str = "\r\n";

pub fn from_bytes(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The path that `fill` writes into a buffer. It gives the length, and 0 on failure.
pub(super) fn read_path(fill: impl Fn(&mut [u16]) -> u32) -> Option<OsString> {
    // Nearly every path fits in the first, and every path in the second.
    for size in [512, 1 << 15] {
        let mut buffer = vec![0; size];
        let length = fill(&mut buffer) as usize;
        if (1..size).contains(&length) {
            return Some(OsString::from_wide(&buffer[..length]));
        }
    }
    None
}

/// `text` in the console's code page, in which cmd reads a program's output.
pub fn for_console(text: &str) -> Option<Vec<u8>> {
    use std::ptr;

    use windows_sys::Win32::{
        Globalization::{CP_UTF8, GetOEMCP, WC_NO_BEST_FIT_CHARS, WideCharToMultiByte},
        System::Console::GetConsoleOutputCP,
    };

    // SAFETY: neither call takes an argument.
    let page = unsafe {
        match GetConsoleOutputCP() {
            0 => GetOEMCP(),
            page => page,
        }
    };
    if page == CP_UTF8 || text.is_ascii() {
        return Some(text.into());
    }
    let wide: Vec<u16> = text.encode_utf16().collect();
    let (mut bytes, mut lacks_letter) = (vec![0; 4 * wide.len()], 0);
    // SAFETY: each pointer goes with its length, and the last is to a local.
    let length = unsafe {
        WideCharToMultiByte(
            page,
            WC_NO_BEST_FIT_CHARS,
            wide.as_ptr(),
            wide.len() as i32,
            bytes.as_mut_ptr(),
            bytes.len() as i32,
            ptr::null(),
            &raw mut lacks_letter,
        )
    };
    bytes.truncate(length as usize);
    if length == 0 || lacks_letter != 0 { None } else { Some(bytes) }
}
