//! A GPU's sensors, and the figures that are derived from them.

mod states;

use super::Device;
use crate::gpu::{
    Celsius, Clock, Cost, Draw, EccErrors, EccScope, Energy, Engine, Error, Fallback, FanPolicy,
    Frequency, Limit, Link, PcieLink, Percent, Power, Reading, Result, Rpm, Sensor, Threshold,
    Throttle, Throttling, Value,
};

impl Device {
    /// A temperature. On a sleeping GPU it is the one last read, which stands for 30 s if it is warm.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] without that sensor, and on a sleeping GPU that has none to give
    /// and [may not be woken](crate::Settings::with_waking).
    #[doc(alias = "nvmlDeviceGetTemperature")]
    pub fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        self.0.readings.temperature(sensor)
    }

    /// A temperature at which the GPU protects itself.
    #[doc(alias = "nvmlDeviceGetTemperatureThreshold")]
    pub fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        self.0.readings.threshold(threshold)
    }

    /// How many degrees the GPU is from slowing down, by the sensor that is nearest to its limit.
    #[doc(alias = "nvmlDeviceGetMarginTemperature")]
    pub fn temperature_margin(&self) -> Result<i32> {
        let margin = |sensor, limit| -> Result<i32> {
            Ok(self.threshold(limit)?.degrees() - self.temperature(sensor)?.degrees())
        };
        // NVIDIA's library gives the memory's rated maximum, which is no limit of slowdown.
        if self.gpu().is_nvml() {
            return margin(Sensor::Gpu, Threshold::Slowdown);
        }
        let main = margin(Sensor::Gpu, Threshold::Slowdown).optional()?;
        let hotspot = margin(Sensor::Hotspot, Threshold::HotspotSlowdown).optional()?;
        let memory = margin(Sensor::Memory, Threshold::MemorySlowdown).optional()?;
        [main, hotspot, memory].into_iter().flatten().min().ok_or(Error::NotSupported)
    }

    /// The power drawn: measured, or derived from the energy counter. It includes the CPU's where
    /// the hardware cannot tell the two apart, which the [caveats](Self::caveats) then say.
    /// GPUs on one sensor each get an even share.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if the GPU cannot measure in that way. [`Draw::Any`] takes whichever
    /// it has.
    #[doc(alias = "nvmlDeviceGetPowerUsage")]
    pub fn power(&self, draw: Draw) -> Result<Power> {
        let has_sensor = self.gpu().cost(Reading::Power(draw)) != Cost::Absent;
        let whole = if has_sensor || matches!(draw, Draw::Instant | Draw::Module) {
            self.0.readings.power(draw)?
        } else {
            self.derive(|| self.power_from_counter(draw))?
        };
        Power::from_microwatts(self.share(whole.microwatts()))
    }

    /// The rise of the energy counter since the last call. The first call waits for a second sample.
    fn power_from_counter(&self, draw: Draw) -> Result<Power> {
        let rise = |before: &Energy, now: &Energy, time: std::time::Duration| {
            let microjoules = now.microjoules().checked_sub(before.microjoules())?;
            Some(Power::from_microwatts((microjoules as f64 / time.as_secs_f64()) as u64))
        };
        let derive = || {
            let power = self.0.power.rate(|| self.gpu().energy_counter(), rise)??;
            if self.can_draw(power) { Ok(Value::Power(power)) } else { Err(Error::NotSupported) }
        };
        match self.0.readings.read_derived(Reading::Power(draw), Reading::EnergyCounter, &derive)? {
            Value::Power(power) => Ok(power),
            _ => Err(Error::NotSupported),
        }
    }

    /// Whether a rise of the counter can be real. A card overshoots its limit, but not several times.
    fn can_draw(&self, power: Power) -> bool {
        // A limit may be set far below what the card draws in a burst.
        const ALWAYS_POSSIBLE_MILLIWATTS: u32 = 300_000;
        if power.milliwatts() <= ALWAYS_POSSIBLE_MILLIWATTS {
            return true;
        }
        let limits = [Limit::Current, Limit::Default].map(|limit| self.gpu().power_limit(limit));
        let highest = limits.into_iter().flatten().max();
        highest.is_none_or(|limit| power.microwatts() <= limit.microwatts() * 4)
    }

    /// This GPU's part of what its power sensor has measured.
    pub(super) fn share(&self, whole: u64) -> u64 {
        let parts = self.identity().shared_power.map_or(1, |shared| shared.parts.max(1));
        whole / u64::from(parts)
    }

    /// A power limit.
    #[doc(alias = "nvmlDeviceGetPowerManagementLimit")]
    pub fn power_limit(&self, limit: Limit) -> Result<Power> {
        self.0.readings.power_limit(limit)
    }

    /// A clock's present rate.
    #[doc(alias = "nvmlDeviceGetClockInfo")]
    pub fn clock(&self, clock: Clock) -> Result<Frequency> {
        self.0.readings.clock(clock)
    }

    /// A clock's highest rate.
    #[doc(alias = "nvmlDeviceGetMaxClockInfo")]
    pub fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        match self.0.readings.max_clock(clock) {
            Err(Error::NotSupported | Error::Unavailable) => self.0.readings.rated_clock(clock),
            measured => measured,
        }
    }

    /// A clock's levels, highest first.
    #[doc(
        alias = "nvmlDeviceGetSupportedGraphicsClocks",
        alias = "nvmlDeviceGetSupportedMemoryClocks"
    )]
    pub fn supported_clocks(&self, clock: Clock) -> Result<Vec<Frequency>> {
        self.0.readings.supported_clocks(clock)
    }

    /// Why clocks are below their maximum.
    #[doc(alias = "nvmlDeviceGetCurrentClocksEventReasons")]
    pub fn throttling(&self) -> Result<Throttling> {
        let readings = &self.0.readings;
        let reported = readings.throttling();
        if self.gpu().is_nvml() {
            return reported;
        }
        // The one reason of a sleeping GPU is known even if it has never been read.
        if self.is_asleep() && readings.has(Reading::Throttling, Reading::Throttling)? {
            let others = reported.map_or(Throttle::default(), |last| last.supported);
            let supported = others.with(Throttle::IDLE, true);
            return Ok(Throttling { active: Throttle::IDLE, supported });
        }
        let reported = reported?;
        if reported.supported.contains(Throttle::IDLE) {
            return Ok(reported);
        }
        let busy = readings.utilization(Engine::Graphics);
        Ok(Throttling {
            active: reported.active.with(Throttle::IDLE, busy == Ok(Percent::ZERO)),
            supported: reported.supported.with(Throttle::IDLE, busy.is_ok()),
        })
    }

    /// Passes on a fan's number if the GPU may have that fan.
    pub(super) fn checked_fan(&self, fan: u32) -> Result<u32> {
        // The first fan's own reading tells whether it is there, which saves counting them.
        if fan == 0 {
            return Ok(fan);
        }
        match self.fan_count()? {
            0 => Err(Error::NotSupported),
            count if fan < count => Ok(fan),
            _ => Err(Error::InvalidArgument),
        }
    }

    /// A fan's speed as a share of its highest.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] unless `fan` is below the [count](Self::fan_count).
    #[doc(alias = "nvmlDeviceGetFanSpeed")]
    pub fn fan_speed(&self, fan: u32) -> Result<Percent> {
        self.0.readings.fan_speed(self.checked_fan(fan)?)
    }

    /// The speed that a fan is being driven at.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] unless `fan` is below the [count](Self::fan_count).
    #[doc(alias = "nvmlDeviceGetTargetFanSpeed")]
    pub fn fan_target(&self, fan: u32) -> Result<Percent> {
        self.0.readings.fan_target(self.checked_fan(fan)?)
    }

    /// A fan's revolutions per minute.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] unless `fan` is below the [count](Self::fan_count).
    #[doc(alias = "nvmlDeviceGetFanSpeedRPM")]
    pub fn fan_rpm(&self, fan: u32) -> Result<Rpm> {
        self.0.readings.fan_rpm(self.checked_fan(fan)?)
    }

    /// Who controls a fan.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] unless `fan` is below the [count](Self::fan_count).
    #[doc(alias = "nvmlDeviceGetFanControlPolicy_v2")]
    pub fn fan_policy(&self, fan: u32) -> Result<FanPolicy> {
        self.0.readings.fan_policy(self.checked_fan(fan)?)
    }

    /// The lowest and highest speed that the fans can be set to.
    #[doc(alias = "nvmlDeviceGetMinMaxFanSpeed")]
    pub fn fan_range(&self) -> Result<(Percent, Percent)> {
        self.0.readings.fan_range()
    }

    /// The PCI Express link between the card and the machine.
    #[doc(
        alias = "nvmlDeviceGetCurrPcieLinkGeneration",
        alias = "nvmlDeviceGetMaxPcieLinkGeneration"
    )]
    pub fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        self.0.readings.pcie_link(link)
    }

    /// How many packets the link has had to send again.
    #[doc(alias = "nvmlDeviceGetPcieReplayCounter")]
    pub fn pcie_replays(&self) -> Result<u64> {
        self.0.readings.pcie_replays()
    }

    /// ECC errors since the driver was loaded.
    #[doc(alias = "nvmlDeviceGetTotalEccErrors", alias = "nvmlDeviceGetMemoryErrorCounter")]
    pub fn ecc_errors(&self, scope: EccScope) -> Result<EccErrors> {
        self.0.readings.ecc_errors(scope)
    }
}
