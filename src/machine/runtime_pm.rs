//! Runtime power management, which every device's folder shows in the same way on any bus.

use std::{io::ErrorKind, time::Duration};

use super::Dir;
use crate::gpu::{Error, Result};

/// Whether the device is suspended or on its way into or out of that. Only a missing file means
/// that it never is.
pub fn is_asleep(device: &Dir) -> Result<bool> {
    let is_down = |status: &[u8]| status.starts_with(b"suspend") || status.starts_with(b"resuming");
    match device.read("power/runtime_status", is_down) {
        Ok(is_asleep) => Ok(is_asleep),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => match Error::from(error) {
            Error::NotSupported => Err(Error::Unavailable),
            error => Err(error),
        },
    }
}

pub fn is_waking(device: &Dir) -> bool {
    device.says("power/runtime_status", "resuming")
}

/// Whether nothing holds the device awake, as each unfinished job and each of KFD's processes does.
/// Only a kernel with `CONFIG_PM_ADVANCED_DEBUG` tells.
pub fn is_unused(device: &Dir) -> bool {
    device.says("power/runtime_usage", "0")
}

/// How long after its last use the device suspends, if it may. `default` is the driver's.
pub fn autosuspend_delay(device: &Dir, default: Duration) -> Option<Duration> {
    if !device.says("power/control", "auto") {
        return None;
    }
    match device.number::<i32>("power/autosuspend_delay_ms") {
        // A negative delay means never.
        Ok(milliseconds) => milliseconds.try_into().ok().map(Duration::from_millis),
        Err(_) => Some(default),
    }
}

/// The milliseconds that the device has spent suspended.
pub fn suspended_time(device: &Dir) -> Result<u64> {
    device.number("power/runtime_suspended_time")
}
