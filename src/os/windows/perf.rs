//! Counters of Linux's perf interface, which Windows does not have.

use std::{io, path::Path};

pub struct Counter;

pub struct Count {
    pub count: u64,
    pub nanoseconds: u64,
}

impl Counter {
    pub fn open(_pmu: u32, _config: u64, _cpu: u32) -> io::Result<Option<Self>> {
        Err(super::not_supported())
    }

    pub fn read(&self) -> io::Result<Count> {
        Err(super::not_supported())
    }
}

pub fn might_be_killed() -> bool {
    false
}

pub fn is_in_sysfs(_folder: &Path) -> bool {
    false
}
