//! A Radeon's sensors, from AMD's Display Library (ADL).
//!
//! | Generation | Source | If the driver refuses that |
//! |---|---|---|
//! | Polaris | Overdrive's calls | A snapshot of the log |
//! | Vega | Overdrive's calls | The sampled log, then a snapshot |
//! | Up to RDNA 2 | The sampled log | A snapshot |
//! | From RDNA 3 | The sampled log | A snapshot, for temperatures and the fan only |
//!
//! There is no power limit: ADL and ADLX give it only as a percentage of a default that they hide.
//! AMD's `rocdxg_smi` gives the top of the power sensor's range for it, which may be only a bound.

use std::sync::Arc;

use super::{
    adapter::Adapter,
    generation::{self, Generation},
    query::{Adl, Query, VendorLibrary},
    reply::{self, nonzero},
};
use crate::gpu::*;

/// `ADL_PMLOG_SENSORS`.
const GRAPHICS_CLOCK: u32 = 1;
const MEMORY_CLOCK: u32 = 2;
const EDGE_DEGREES: u32 = 8;
const MEMORY_DEGREES: u32 = 9;
const FAN_RPM: u32 = 14;
const FAN_PERCENT: u32 = 15;
const MEMORY_LOAD: u32 = 20;
const CHIP_WATTS: u32 = 23;
const HOTSPOT_DEGREES: u32 = 27;
const GRAPHICS_DEGREES: u32 = 28;
const GRAPHICS_WATTS: u32 = 30;
const BOARD_WATTS: u32 = 73;

pub struct Radeon(pub Arc<Adapter>);

/// Leaves a reading to the graphics kernel while ADL is busy, so that the caller need not wait.
fn unless_busy<T>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Unavailable) => Err(super::not_supported_for_now()),
        result => result,
    }
}

impl Radeon {
    fn ask(&self, call: Adl) -> Result<Vec<u8>> {
        self.0.ask(Query::Adl(self.0.address(), call))
    }

    fn has_graphics_power(&self) -> bool {
        self.0.identity.is_integrated
            && generation::measures_graphics_apart(self.identity().pci.device_id)
    }

    /// A reading in thousandths of its unit, from this generation's source.
    fn read(&self, reading: Reading) -> Result<u64> {
        let generation = Generation::of(self.identity().pci.device_id);
        let sampled = || reply::sampled_log(&self.ask(Adl::SampledLog)?);
        let snapshot = || reply::log_snapshot(&self.ask(Adl::LogSnapshot)?);
        // From RDNA 3 on, a snapshot's power, clocks and loads jump about under a steady load.
        let jumps =
            matches!(reading, Reading::Power(_) | Reading::Clock(_) | Reading::Utilization(_));
        let from_log = || {
            let log = match generation {
                Generation::Polaris => snapshot(),
                Generation::Rdna3 if jumps => sampled(),
                _ => sampled().or_try(snapshot),
            };
            self.pick(&log?, reading)
        };
        if generation <= Generation::Vega {
            self.overdrive(reading).or_try(from_log)
        } else {
            from_log()
        }
    }

    fn pick(&self, log: &[(u32, u32)], reading: Reading) -> Result<u64> {
        let value = |sensor| match log.iter().find(|(id, _)| *id == sensor) {
            Some(&(_, value)) => Ok(u64::from(value) * 1000),
            None => Err(Error::NotSupported),
        };
        // Drivers also list sensors that a chip lacks, as RDNA 3's chip power, and leave them at 0.
        let present = |sensor| nonzero(value(sensor)?);
        let whole_power = || present(BOARD_WATTS).or_try(|| present(CHIP_WATTS));
        match reading {
            Reading::Clock(Clock::Graphics) => value(GRAPHICS_CLOCK),
            Reading::Clock(Clock::Memory) => value(MEMORY_CLOCK),
            // Some APUs have no edge sensor.
            Reading::Temperature(Sensor::Gpu) => {
                present(EDGE_DEGREES).or_try(|| present(GRAPHICS_DEGREES))
            }
            Reading::Temperature(Sensor::Hotspot) => present(HOTSPOT_DEGREES),
            Reading::Temperature(Sensor::Memory) => present(MEMORY_DEGREES),
            Reading::FanRpm(_) => value(FAN_RPM),
            Reading::FanSpeed(_) => value(FAN_PERCENT),
            Reading::Utilization(Engine::Memory) => value(MEMORY_LOAD),
            Reading::Power(Draw::Any) if self.has_graphics_power() => {
                value(GRAPHICS_WATTS).or_try(whole_power)
            }
            Reading::Power(_) => whole_power(),
            _ => Err(Error::NotSupported),
        }
    }

    fn overdrive(&self, reading: Reading) -> Result<u64> {
        let word = |call, offset| reply::u32_at(&self.ask(call)?, offset).map(u64::from);
        match reading {
            // Clocks are in units of 10 kHz.
            Reading::Clock(Clock::Graphics) => nonzero(word(Adl::Activity, 4)? * 10),
            Reading::Clock(Clock::Memory) => nonzero(word(Adl::Activity, 8)? * 10),
            // Only the edge is in thousandths. A missing sensor says 54000, which `Celsius` refuses.
            Reading::Temperature(Sensor::Gpu) => nonzero(word(Adl::Temperature(1), 0)?),
            Reading::Temperature(Sensor::Memory) => nonzero(word(Adl::Temperature(2), 0)? * 1000),
            Reading::Temperature(Sensor::Hotspot) => nonzero(word(Adl::Temperature(7), 0)? * 1000),
            Reading::FanSpeed(_) => Ok(word(Adl::Fan(1), 8)? * 1000),
            Reading::FanRpm(_) => Ok(word(Adl::Fan(2), 8)? * 1000),
            // It has eight bits after the point.
            Reading::Power(_) => nonzero(word(Adl::Power, 0)? * 1000 / 256),
            _ => Err(Error::NotSupported),
        }
    }

    /// A reading in whole units, which the caller can do without.
    fn read_whole(&self, reading: Reading) -> Result<u64> {
        Ok(unless_busy(self.read(reading))? / 1000)
    }
}

impl Gpu for Radeon {
    fn identity(&self) -> &Identity {
        self.0.identity()
    }

    fn name(&self) -> String {
        self.0.name()
    }

    fn sums_processes_for(&self, engine: Engine) -> bool {
        self.0.sums_processes_for(engine)
    }

    fn cost(&self, reading: Reading) -> Cost {
        let is_offered = match reading {
            Reading::Power(draw) => {
                draw == Draw::Any || draw == Draw::Module && self.0.identity.is_integrated
            }
            Reading::Clock(clock) => clock != Clock::Video,
            // The cores' load is the engines', as in Task Manager.
            Reading::Utilization(engine) => engine == Engine::Memory,
            Reading::Temperature(_) | Reading::FanCount => true,
            Reading::FanRpm(_) | Reading::FanSpeed(_) => true,
            _ => false,
        };
        if is_offered { Cost::Wakes } else { Cost::Absent }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        match reading {
            // A laptop's GPU has no fan of its own, and the kernel knows that.
            Reading::FanCount | Reading::FanRpm(_) | Reading::FanSpeed(_) => Ok(false),
            _ => Ok(self.0.ask(Query::IsInstalled(VendorLibrary::Adl)).is_ok()),
        }
    }

    fn caveats(&self) -> Vec<String> {
        if !self.0.identity.is_integrated {
            return Vec::new();
        }
        match [Draw::Any, Draw::Module].map(|draw| self.power(draw)) {
            [Ok(own), Ok(whole)] if own == whole || !self.has_graphics_power() => {
                vec!["its power includes the CPU's".into()]
            }
            _ => Vec::new(),
        }
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        Percent::new(self.read_whole(Reading::Utilization(engine))?)
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        let read = self.read(Reading::Temperature(sensor));
        let millidegrees = if sensor == Sensor::Gpu { unless_busy(read)? } else { read? };
        Celsius::from_millidegrees(millidegrees as i64)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        Power::from_milliwatts(self.read(Reading::Power(draw))?)
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        Frequency::from_megahertz(self.read_whole(Reading::Clock(clock))?)
    }

    fn fan_count(&self) -> Result<u32> {
        self.fan_rpm(0).map(|_| 1)
    }

    fn fan_rpm(&self, fan: Fan) -> Result<Rpm> {
        Rpm::new(self.read_whole(Reading::FanRpm(fan))?)
    }

    fn fan_speed(&self, fan: Fan) -> Result<Percent> {
        Percent::new(self.read_whole(Reading::FanSpeed(fan))?)
    }
}
