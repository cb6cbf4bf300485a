//! Requests to a Linux driver's device node, which Windows does not have.
#![allow(unsafe_code, clippy::missing_safety_doc)]

use std::{fs::File, io};

pub unsafe fn read_write<T>(
    _node: &File,
    _group: u8,
    _number: u32,
    _argument: &mut T,
) -> io::Result<()> {
    Err(super::not_supported())
}
