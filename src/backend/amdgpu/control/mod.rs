//! The setters. Each notes what it replaces, and a reset puts back only that: see [`note`].

pub(super) mod clocks;
pub(super) mod fan;
pub mod fan_curve;
mod lock;
mod note;
pub mod overdrive;
pub(super) mod power;

use note::{Change, Step};

use super::AmdGpu;
use crate::{
    gpu::{Error, Fallback, Result},
    machine::runtime_pm,
    util::text,
};

/// The performance level: one mode for all clocks, such as `auto`, `high` or `manual`.
pub(super) const LEVEL: &str = "power_dpm_force_performance_level";
/// `auto` lets the card sleep, and `on` does not.
const SLEEP: &str = "power/control";

/// Runs a setter while no other runs on this card.
fn run<T>(gpu: &AmdGpu, setter: impl Fn(&mut Change) -> Result<T>) -> Result<T> {
    let mut change = Change::begin(gpu)?;
    let mut result = setter(&mut change);
    // Recent kernels refuse to read from a sleeping card, and a container may lack the device node
    // that wakes it.
    if matches!(result, Err(Error::Unavailable)) && runtime_pm::is_asleep(gpu.dir()) == Ok(true) {
        result = keep_awake(gpu, &mut change).and_then(|()| setter(&mut change));
    }
    // If either of these fails, the note that was saved last is still true, and serves a later call.
    if !fan::is_held(&change.note) && !power::is_held(&change.note) {
        let _ = let_sleep(gpu, &mut change);
    }
    let _ = change.save();
    result
}

/// Wakes the card. It stays awake until [`run`] finds that no setting of ours needs that.
fn keep_awake(gpu: &AmdGpu, change: &mut Change) -> Result<()> {
    if gpu.dir().text(SLEEP).optional()?.as_deref() != Some("auto") {
        return Ok(());
    }
    change.make(&[Step::new(SLEEP, "auto", "on")], || gpu.dir().write(SLEEP, "on"), || Ok(()))
}

fn let_sleep(gpu: &AmdGpu, change: &mut Change) -> Result<()> {
    if change.note.has(SLEEP) {
        gpu.dir().write(SLEEP, "auto")?;
        change.note.forget(SLEEP);
    }
    Ok(())
}

/// The series of Linux that the driver is from, such as (6, 12). Only AMD's DKMS driver has a
/// version of its own.
fn driver_series(gpu: &AmdGpu) -> Result<Option<(u32, u32)>> {
    let series = |version: &str| {
        let mut numbers = version.split(['.', '-']);
        let mut next = || text::number(numbers.next().unwrap_or_default());
        Ok((next()?, next()?))
    };
    let root = &gpu.platform.root;
    let dkms = root.parse("sys/module/amdgpu/version", series);
    dkms.or_try(|| root.parse("proc/sys/kernel/osrelease", series)).optional()
}

/// For a write of a value that is known to be good. The driver also says EINVAL when the firmware
/// has failed.
fn failed_if_refused(error: Error) -> Error {
    if error == Error::InvalidArgument { Error::Failed } else { error }
}

/// For a write that the driver refuses with EINVAL on chips that have no such setting.
fn unsupported_if_refused(error: Error) -> Error {
    if error == Error::InvalidArgument { Error::NotSupported } else { error }
}
