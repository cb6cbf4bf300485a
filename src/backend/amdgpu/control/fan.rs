//! Holding the fan at one speed: by its duty cycle, or from RDNA 3 on by a flat fan curve.
//!
//! The card is kept awake meanwhile. On waking, `smu_restore_dpm_user_profile` takes the fan from
//! the firmware again and then forgets both the speed and that it did so, which leaves the fan to
//! nobody. RDNA 3 restores a curve's points, but not the mode in which they count.

use super::{
    super::AmdGpu,
    failed_if_refused,
    fan_curve::{self, Curve},
    keep_awake,
    note::{Change, Note, Step},
    run,
};
use crate::{
    gpu::{Error, FanPolicy, Percent, Result},
    machine::hwmon,
};

const MODE: &str = "pwm1_enable";
const MANUAL: u64 = 1;
const AUTOMATIC: u64 = 2;
const DUTY: &str = "pwm1";

const MODE_KEY: &str = "fan mode";
const DUTY_KEY: &str = "fan duty";
/// What the card showed once our duty was set, if that was near enough to be the setting. Some
/// cards show the fan's measured speed instead, from which a change by the owner cannot be told.
const SHOWN_KEY: &str = "fan duty shown";

pub(super) fn is_held(note: &Note) -> bool {
    note.has(MODE_KEY) || note.has(DUTY_KEY) || fan_curve::is_held(note)
}

fn curve(gpu: &AmdGpu) -> Result<Option<Curve>> {
    gpu.dir().parse_if_present(fan_curve::FILE, Curve::parse)
}

/// The hwmon files. The duty counts only in manual mode.
#[derive(Clone, Copy)]
struct Setting {
    mode: u64,
    duty: u64,
}

impl Setting {
    /// Also takes from the note what the owner has changed since.
    fn read(gpu: &AmdGpu, note: &mut Note) -> Result<Self> {
        let number = |file| match gpu.hwmon.number(file) {
            Err(Error::NotSupported) if gpu.hwmon.has(file)? => Err(Error::Failed),
            result => result,
        };
        let mode = number(MODE)?;
        let duty = if mode == MANUAL { number(DUTY)? } else { 0 };
        let is_other_mode = match note.ours(MODE_KEY) {
            [] => mode != MANUAL,
            ours => !ours.contains(&mode.to_string()),
        };
        if is_other_mode || note.owners(SHOWN_KEY)?.is_some_and(|shown: u64| shown != duty) {
            for key in [MODE_KEY, DUTY_KEY, SHOWN_KEY] {
                note.forget(key);
            }
        }
        Ok(Self { mode, duty })
    }

    fn owners(self, note: &Note) -> Result<Self> {
        let mode = note.owners(MODE_KEY)?.unwrap_or(self.mode);
        Ok(Self { mode, duty: note.owners(DUTY_KEY)?.unwrap_or(self.duty) })
    }

    fn write(self, gpu: &AmdGpu) -> Result<()> {
        gpu.hwmon.write(MODE, self.mode).map_err(failed_if_refused)?;
        if self.mode != MANUAL {
            return Ok(());
        }
        // RDNA 3's firmware takes the write and keeps control.
        if gpu.hwmon.number(MODE) == Ok(AUTOMATIC) {
            return Err(Error::NotSupported);
        }
        gpu.hwmon.write(DUTY, self.duty).map_err(failed_if_refused)?;
        // The driver rounds down to a hundredth, and again for a read, so the owner's fan would get
        // slower each time that it is put back.
        if gpu.hwmon.number(DUTY).is_ok_and(|shown: u64| shown < self.duty) {
            let next = hwmon::FULL_DUTY.min(self.duty + 1);
            gpu.hwmon.write(DUTY, next).map_err(failed_if_refused)?;
        }
        Ok(())
    }

    fn switch(self, to: Self, gpu: &AmdGpu, change: &mut Change) -> Result<()> {
        let steps =
            [Step::new(MODE_KEY, self.mode, to.mode), Step::new(DUTY_KEY, self.duty, to.duty)];
        let shown_before = change.note.owners::<u64>(SHOWN_KEY)?;
        change.note.forget(SHOWN_KEY);
        let result = change.make(&steps, || to.write(gpu), || self.write(gpu));
        let expected = if result.is_ok() { Some(to.duty) } else { shown_before };
        // The driver rounds the duty to a hundredth.
        if let (Some(expected), Ok(shown)) = (expected, gpu.hwmon.number::<u64>(DUTY))
            && shown.abs_diff(expected) <= 3
            && is_held(&change.note)
        {
            change.note.remember(SHOWN_KEY, shown);
        }
        result
    }
}

fn hold(gpu: &AmdGpu, change: &mut Change, speed: Percent) -> Result<()> {
    keep_awake(gpu, change)?;
    if let Some(curve) = curve(gpu)? {
        return fan_curve::hold(gpu.dir(), change, &curve, speed);
    }
    let duty = (u64::from(speed.get()) * hwmon::FULL_DUTY + 50) / 100;
    Setting::read(gpu, &mut change.note)?.switch(Setting { mode: MANUAL, duty }, gpu, change)
}

fn put_back(gpu: &AmdGpu, change: &mut Change) -> Result<()> {
    if !is_held(&change.note) {
        return Ok(());
    }
    if let Some(curve) = curve(gpu)? {
        return fan_curve::reset(gpu.dir(), change, &curve);
    }
    // The driver also says automatic after the whole machine has slept, when the fan is nobody's.
    if gpu.hwmon.number(MODE) == Ok(AUTOMATIC) {
        Setting { mode: AUTOMATIC, duty: 0 }.write(gpu)?;
    }
    let now = Setting::read(gpu, &mut change.note)?;
    if !is_held(&change.note) {
        return Ok(());
    }
    now.switch(now.owners(&change.note)?, gpu, change)
}

pub fn set_speed(gpu: &AmdGpu, speed: Percent) -> Result<()> {
    run(gpu, |change| hold(gpu, change, speed))
}

pub fn reset(gpu: &AmdGpu) -> Result<()> {
    if !gpu.hwmon.has(MODE)? && !gpu.dir().has(fan_curve::FILE) {
        return Err(Error::NotSupported);
    }
    run(gpu, |change| put_back(gpu, change))
}

pub fn set_policy(gpu: &AmdGpu, policy: FanPolicy) -> Result<()> {
    run(gpu, |change| {
        let curve = curve(gpu)?;
        let (is_manual, owner_holds_it) = match &curve {
            Some(curve) => {
                let owners = fan_curve::owners_speed(gpu.dir(), &mut change.note, curve)?;
                (curve.held_speed().is_some(), owners.is_some())
            }
            None => {
                // A copy, since `put_back` must still see that the fan was ours.
                let mut note = change.note.clone();
                let now = Setting::read(gpu, &mut note)?;
                (now.mode == MANUAL, now.owners(&note)?.mode != AUTOMATIC)
            }
        };
        match policy {
            FanPolicy::Automatic if owner_holds_it => Err(Error::OwnerHasControl),
            FanPolicy::Automatic => put_back(gpu, change),
            FanPolicy::Manual if is_manual => Ok(()),
            FanPolicy::Manual => {
                let speed = gpu.hwmon.fan_speed(0)?;
                let speed = curve.map_or(speed, |it| speed.clamp(it.speeds.0, it.speeds.1));
                hold(gpu, change, speed)
            }
        }
    })
}
