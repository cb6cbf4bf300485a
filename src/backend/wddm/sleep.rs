//! Whether a card sleeps, and whether it will, from Windows's device tree. Asking wakes nothing.

use std::time::Duration;

use super::{
    adapter::Adapter,
    query::{Property, Query},
    reply,
};
use crate::gpu::{Fallback, Result};

/// Windows does not say how long an idle GPU stays up. This is a guess on the long side.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// `PD_MostRecentPowerState`: 1 is D0, and 4 is D3.
fn power_state(gpu: &Adapter) -> Result<u32> {
    reply::u32_at(&gpu.ask(Query::Device(gpu.address(), 0, Property::POWER_DATA))?, 4)
}

pub fn is_asleep(gpu: &Adapter) -> Result<bool> {
    Ok(matches!(power_state(gpu).optional()?, Some(2..=4)))
}

/// A monitor is a child of the GPU that it is attached to.
fn has_monitor(gpu: &Adapter) -> Result<bool> {
    let children = gpu.ask(Query::Device(gpu.address(), 0, Property::CHILDREN))?;
    Ok(reply::enumerators(&children).iter().any(|it| it.eq_ignore_ascii_case("DISPLAY")))
}

pub fn autosuspend_delay(gpu: &Adapter) -> Option<Duration> {
    let may_sleep =
        !gpu.identity.is_integrated && has_monitor(gpu) == Ok(false) && power_state(gpu).is_ok();
    if may_sleep { Some(IDLE_TIMEOUT) } else { None }
}
