//! A Radeon's sensors, from ADL's power management log. The indices are `adl_defines.h`'s.

use std::sync::Arc;

use super::{
    adapter::Adapter,
    query::{Query, VendorLibrary},
    reply::{self, nonzero},
};
use crate::gpu::*;

pub struct Adl(pub Arc<Adapter>);

/// The sensors that give a reading, best first.
fn sensors(reading: Reading) -> &'static [usize] {
    match reading {
        Reading::Clock(Clock::Graphics) => &[1],
        Reading::Clock(Clock::Memory) => &[2],
        // The edge; an APU has only the graphics block's.
        Reading::Temperature(Sensor::Gpu) => &[8, 28],
        Reading::Temperature(Sensor::Hotspot) => &[27],
        Reading::Temperature(Sensor::Memory) => &[9],
        Reading::FanCount | Reading::FanRpm(_) => &[14],
        Reading::FanSpeed(_) => &[15],
        Reading::Utilization(Engine::Graphics) => &[19],
        Reading::Utilization(Engine::Memory) => &[20],
        // The board's, from RDNA 3 on; else the chip's.
        Reading::Power(Draw::Any) => &[73, 23],
        _ => &[],
    }
}

impl Adl {
    /// The log is its size, then a pair of words for each sensor: whether it is there, and its value.
    fn read(&self, reading: Reading) -> Result<u64> {
        let log = self.0.ask(Query::PmLog(self.0.address()))?;
        for sensor in sensors(reading) {
            if reply::u32_at(&log, 4 + 8 * sensor)? != 0 {
                return reply::u32_at(&log, 8 + 8 * sensor).map(u64::from);
            }
        }
        Err(Error::NotSupported)
    }
}

impl Gpu for Adl {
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
        if sensors(reading).is_empty() { Cost::Absent } else { Cost::Wakes }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        match reading {
            // A laptop's GPU has no fan of its own, and the kernel knows that.
            Reading::FanCount | Reading::FanRpm(_) | Reading::FanSpeed(_) => Ok(false),
            _ => Ok(self.0.ask(Query::IsInstalled(VendorLibrary::Adl)).is_ok()),
        }
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        Percent::new(self.read(Reading::Utilization(engine))?)
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        Celsius::from_millidegrees(nonzero(self.read(Reading::Temperature(sensor))?)? as i64 * 1000)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        Power::from_milliwatts(self.read(Reading::Power(draw))? * 1000)
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        Frequency::from_megahertz(self.read(Reading::Clock(clock))?)
    }

    fn fan_count(&self) -> Result<u32> {
        self.read(Reading::FanCount).map(|_| 1)
    }

    fn fan_rpm(&self, fan: Fan) -> Result<Rpm> {
        Rpm::new(self.read(Reading::FanRpm(fan))?)
    }

    fn fan_speed(&self, fan: Fan) -> Result<Percent> {
        Percent::new(self.read(Reading::FanSpeed(fan))?)
    }
}
