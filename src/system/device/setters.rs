//! Changes to a GPU's power limit, fans and clocks.

use std::ops::RangeInclusive;

use super::Device;
use crate::gpu::{
    Clock, Error, FanPolicy, Frequency, Gpu, Limit, LockChoices, Percent, Power, Result,
};

impl Device {
    fn change<T>(&self, setter: impl Fn(&dyn Gpu) -> Result<T>) -> Result<T> {
        match self.0.readings.change(setter) {
            // In C this is NOT_SUPPORTED, which a program would take for the lack of a setting.
            Err(Error::Unavailable) => Err(Error::Failed),
            result => result,
        }
    }

    /// Takes a refused change as made if the GPU is already as it was asked to be. Programs put back
    /// what they have read, which may be fixed, or outside the range that can be set.
    fn or_already(&self, change: Result<()>, is_so: impl FnOnce() -> bool) -> Result<()> {
        let is_refused = matches!(change, Err(Error::NotSupported | Error::InvalidArgument));
        if is_refused && !self.gpu().is_nvml() && is_so() { Ok(()) } else { change }
    }

    /// Sets the power limit. Like every setter it needs root, wakes the GPU, and changes nothing if
    /// it fails.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] unless it lies between the GPU's [lowest and
    /// highest](Self::power_limit), or is the one in force.
    #[doc(alias = "nvmlDeviceSetPowerManagementLimit")]
    pub fn set_power_limit(&self, limit: Power) -> Result<()> {
        let change = self.change(|gpu| gpu.set_power_limit(limit));
        self.or_already(change, || {
            self.power_limit(Limit::Current).is_ok_and(|now| now.milliwatts() == limit.milliwatts())
        })
    }

    /// Takes a fan from the firmware's control and holds it at `speed`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] for a fan that the GPU lacks, or a speed outside its
    /// [range](Self::fan_range).
    #[doc(alias = "nvmlDeviceSetFanSpeed_v2")]
    pub fn set_fan_speed(&self, fan: u32, speed: Percent) -> Result<()> {
        self.checked_fan(fan)?;
        self.change(|gpu| gpu.set_fan_speed(fan, speed))
    }

    /// Sets who controls a fan.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] for a fan that the GPU lacks, and [`Error::OwnerHasControl`] for
    /// one that another program holds at a speed.
    #[doc(alias = "nvmlDeviceSetFanControlPolicy")]
    pub fn set_fan_policy(&self, fan: u32, policy: FanPolicy) -> Result<()> {
        self.checked_fan(fan)?;
        let change = self.change(|gpu| gpu.set_fan_policy(fan, policy));
        self.or_already(change, || self.fan_policy(fan) == Ok(policy))
    }

    /// Puts back what our setters have replaced of a fan's settings. If they have replaced nothing,
    /// nothing is changed.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] for a fan that the GPU lacks.
    #[doc(alias = "nvmlDeviceSetDefaultFanSpeed_v2")]
    pub fn reset_fan(&self, fan: u32) -> Result<()> {
        self.checked_fan(fan)?;
        let change = self.change(|gpu| gpu.reset_fan(fan));
        self.or_already(change, || self.fan_policy(fan) == Ok(FanPolicy::Automatic))
    }

    /// Keeps a clock within `range`, less what lies beyond the GPU's own or above its owner's
    /// ceiling. It gives the range that the clock is then held in.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the range is empty, or the GPU cannot hold it, and
    /// [`Error::OwnerHasControl`] if the lock could not be undone.
    #[doc(alias = "nvmlDeviceSetGpuLockedClocks", alias = "nvmlDeviceSetMemoryLockedClocks")]
    pub fn lock_clock(
        &self,
        clock: Clock,
        range: RangeInclusive<Frequency>,
    ) -> Result<RangeInclusive<Frequency>> {
        if range.is_empty() {
            return Err(Error::InvalidArgument);
        }
        self.change(|gpu| gpu.lock_clock(clock, range.clone()))
    }

    /// The ranges that a clock can be locked to.
    pub(crate) fn lock_choices(&self, clock: Clock) -> Result<LockChoices> {
        self.0.readings.lock_choices(clock)
    }

    /// Wakes the GPU and reads its limits, as a setter does, so that they can be told beforehand.
    pub(crate) fn prepare_change(&self) -> Result<()> {
        self.change(|_| Ok(()))
    }

    /// Puts back what our lock of a clock has replaced. If there is none, nothing is changed.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if that clock cannot be locked.
    #[doc(alias = "nvmlDeviceResetGpuLockedClocks", alias = "nvmlDeviceResetMemoryLockedClocks")]
    pub fn unlock_clock(&self, clock: Clock) -> Result<()> {
        self.change(|gpu| gpu.unlock_clock(clock))
    }
}
