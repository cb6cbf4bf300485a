//! A device's hwmon folder: temperatures, power, clocks and fans.

use std::{
    fmt,
    str::FromStr,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

use super::Dir;
use crate::{
    gpu::{Celsius, Error, Fallback, FanPolicy, Percent, Power, Result, Rpm},
    util::text,
};

/// The scale of the `pwmN` files.
pub const FULL_DUTY: u64 = 255;

const UNKNOWN: u32 = u32::MAX;

/// The hwmon folder of one device. Its number changes when the driver is reloaded, so it is looked
/// for again whenever it has gone.
pub struct Hwmon {
    parent: Dir,
    name: &'static str,
    number: AtomicU32,
}

impl Hwmon {
    /// The folder under `device` that is called `name`, else its first.
    pub fn new(device: &Dir, name: &'static str) -> Self {
        Self { parent: device.join("hwmon"), name, number: AtomicU32::new(UNKNOWN) }
    }

    fn locate(&self) -> Result<u32> {
        let numbers = self.parent.numbered("hwmon")?;
        let named = |number: &&u32| self.parent.says(&format!("hwmon{number}/name"), self.name);
        let number = match &numbers[..] {
            [only] => only,
            _ => numbers.iter().find(named).or(numbers.first()).ok_or(Error::NotSupported)?,
        };
        self.number.store(*number, Relaxed);
        Ok(*number)
    }

    /// Calls `action` with the folder's parent and the path of `file` from there.
    fn at<T>(
        &self,
        file: impl fmt::Display,
        action: impl Fn(&Dir, &str) -> Result<T>,
    ) -> Result<T> {
        let attempt = |number: u32| action(&self.parent, &format!("hwmon{number}/{file}"));
        let number = self.number.load(Relaxed);
        if number == UNKNOWN {
            return attempt(self.locate()?);
        }
        match attempt(number) {
            Err(Error::NotSupported) if !self.parent.has(&format!("hwmon{number}")) => {
                attempt(self.locate()?)
            }
            result => result,
        }
    }

    /// Whether the folder has `file`. A failure to find the folder other than its absence is an error.
    pub fn has(&self, file: impl fmt::Display) -> Result<bool> {
        let test =
            |dir: &Dir, path: &str| if dir.has(path) { Ok(()) } else { Err(Error::NotSupported) };
        Ok(self.at(file, test).optional()?.is_some())
    }

    pub fn number<T: FromStr>(&self, file: impl fmt::Display) -> Result<T> {
        self.at(file, |dir, path| dir.parse(path, text::number))
    }

    pub fn change_time(&self, file: &str) -> Option<Duration> {
        self.at(file, |dir, path| dir.change_time(path).ok_or(Error::NotSupported)).ok()
    }

    pub fn text(&self, file: impl fmt::Display) -> Result<String> {
        self.at(file, Dir::text)
    }

    pub fn write(&self, file: impl fmt::Display, value: impl fmt::Display) -> Result<()> {
        self.at(file, |dir, path| dir.write(path, &value))
    }

    /// `tempN_<item>`, such as `input` or `crit`.
    pub fn temperature(&self, channel: u32, item: &str) -> Result<Celsius> {
        Celsius::from_millidegrees(self.number(format_args!("temp{channel}_{item}"))?)
    }

    /// A file in microwatts.
    pub fn power(&self, file: impl fmt::Display) -> Result<Power> {
        Power::from_microwatts(self.number(file)?)
    }

    /// How many fans have a duty cycle or a tachometer. Here and below, fans count from 0.
    pub fn fan_count(&self) -> Result<u32> {
        const MOST: u32 = 8;
        for n in 1..=MOST {
            if !self.has(format_args!("pwm{n}"))? && !self.has(format_args!("fan{n}_input"))? {
                return Ok(n - 1);
            }
        }
        Ok(MOST)
    }

    /// `pwmN`, or with a suffix such as `_min` its neighbour.
    pub fn fan_duty(&self, fan: u32, suffix: &str) -> Result<Percent> {
        Percent::of(self.number(format_args!("pwm{}{suffix}", fan + 1))?, FULL_DUTY)
    }

    /// A fan's revolutions per minute, and its rating if the driver knows that.
    fn rpm_and_rating(&self, fan: u32) -> Result<(Rpm, Option<u32>)> {
        let read = |item| Rpm::new(self.number(format_args!("fan{}_{item}", fan + 1))?);
        let now = read("input")?;
        // No fan is rated as low as this.
        let rating = read("max").ok().map(Rpm::get).filter(|&rating| rating >= 500);
        // A tachometer gives wild figures while its fan starts or stops.
        if rating.is_some_and(|rating| now.get() > rating * 3 / 2) {
            return Err(Error::NotSupported);
        }
        Ok((now, rating))
    }

    pub fn fan_rpm(&self, fan: u32) -> Result<Rpm> {
        Ok(self.rpm_and_rating(fan)?.0)
    }

    /// NVML's fan speed is the intended one, which is the duty cycle. Some cards leave that at 0
    /// while the firmware runs the fan; then the tachometer says more.
    pub fn fan_speed(&self, fan: u32) -> Result<Percent> {
        let duty = self.fan_duty(fan, "").optional()?;
        if let Some(duty) = duty.filter(|&duty| duty > Percent::ZERO) {
            return Ok(duty);
        }
        // On Intel each read of the tachometer spoils the next, so none is made in vain.
        if !self.has(format_args!("fan{}_max", fan + 1))? {
            return duty.ok_or(Error::NotSupported);
        }
        match self.rpm_and_rating(fan).optional()? {
            // A fan may turn a little faster than its rating.
            Some((now, Some(rating))) => Percent::of(now.get().min(rating).into(), rating.into()),
            _ => duty.ok_or(Error::NotSupported),
        }
    }

    pub fn fan_policy(&self, fan: u32) -> Result<FanPolicy> {
        match self.number(format_args!("pwm{}_enable", fan + 1))? {
            1 => Ok(FanPolicy::Manual),
            2 => Ok(FanPolicy::Automatic),
            _ => Err(Error::NotSupported),
        }
    }
}
