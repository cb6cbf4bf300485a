//! The power limit. NVML has no reset for it: a program puts back the limit that it has read.

use super::{
    super::{AmdGpu, sensors},
    driver_series, failed_if_refused, keep_awake,
    note::{Change, Note, Step},
    run,
};
use crate::gpu::{Error, Fallback, Limit, Power, Result};

const CAP: &str = "power1_cap";
/// In watts. The owner's value here is the card's default limit.
const KEY: &str = "power limit";

pub(super) fn is_held(note: &Note) -> bool {
    note.has(KEY)
}

/// Whether the driver would take a limit of ours for the card's default after a sleep, and work
/// out the lowest and the highest from that. The old limit could then not be set again.
///
/// These kernels send the limit in `smu_resume`, before `smu_late_init` asks for the default, which
/// `navi10_ppt.c` and `sienna_cichlid_ppt.c` read from the firmware.
fn sleep_moves_the_range(gpu: &AmdGpu) -> Result<bool> {
    let is_rdna_1_or_2 = (100_000..110_000).contains(&gpu.gfx_target());
    Ok(is_rdna_1_or_2 && driver_series(gpu)?.is_some_and(|series| series < (6, 19)))
}

pub fn set_limit(gpu: &AmdGpu, limit: Power) -> Result<()> {
    if !gpu.has_power_file(CAP)? {
        return Err(Error::NotSupported);
    }
    if sleep_moves_the_range(gpu)? {
        return run(gpu, |change| set_and_stay_awake(gpu, change, limit));
    }
    // One write needs neither a note nor a lock, unless the card must be woken for it.
    let set = || check(gpu, limit).and_then(|()| write(gpu, limit));
    match set() {
        Err(Error::Unavailable) => run(gpu, |_| set()),
        result => result,
    }
}

fn check(gpu: &AmdGpu, limit: Power) -> Result<()> {
    let min = sensors::power_limit(gpu, Limit::Min).optional()?;
    let max = sensors::power_limit(gpu, Limit::Max).optional()?;
    // The driver cuts the value to whole watts, and 0 means different things to different kernels.
    if limit.milliwatts() < 1000
        || min.is_some_and(|min| limit < min)
        || max.is_some_and(|max| limit > max)
    {
        return Err(Error::InvalidArgument);
    }
    Ok(())
}

fn write(gpu: &AmdGpu, limit: Power) -> Result<()> {
    // An MI250's first die has the limit for both.
    let (_, hwmon) = gpu.power_sensor();
    hwmon.write(CAP, limit.microwatts()).map_err(failed_if_refused)
}

fn set_and_stay_awake(gpu: &AmdGpu, change: &mut Change, limit: Power) -> Result<()> {
    check(gpu, limit)?;
    let watts = |which| match sensors::power_limit(gpu, which) {
        Ok(power) => Ok(power.milliwatts() / 1000),
        Err(Error::NotSupported) => Err(Error::Failed),
        Err(error) => Err(error),
    };
    let (wanted, shown_default) = (limit.milliwatts() / 1000, watts(Limit::Default)?);
    let default = change.note.owners(KEY)?.unwrap_or(shown_default);
    // If the whole machine has slept, the driver's maximum has moved with its default all the same.
    if u64::from(wanted) * u64::from(shown_default)
        > u64::from(watts(Limit::Max)?) * u64::from(default)
    {
        return Err(Error::InvalidArgument);
    }
    if wanted != default {
        keep_awake(gpu, change)?;
    }
    change.make(&[Step::new(KEY, default, wanted)], || write(gpu, limit), || Ok(()))
}
