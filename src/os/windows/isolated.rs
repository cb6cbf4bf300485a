//! Link namespaces, which only glibc has.

use std::{ffi::c_void, path::PathBuf};

pub enum Isolated {}

impl Isolated {
    pub fn load(_candidates: &[PathBuf], _mark: &str, _log: fn(&str)) -> Option<Self> {
        None
    }

    pub fn address(&self, _name: &str) -> Option<*const c_void> {
        match *self {}
    }

    pub fn keeps_descriptors(&self) -> bool {
        match *self {}
    }

    pub fn enter(&self) {}
}
