//! Names and arguments as bytes. `OsStr::as_encoded_bytes` is the way back.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

pub const LINE_END: &str = "\n";

/// The name that `bytes` spell. Here it need not be UTF-8.
pub fn from_bytes(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

/// `text` as a shell reads a program's output, if its encoding has all the letters.
pub fn for_console(text: &str) -> Option<Vec<u8>> {
    Some(text.into())
}
