//! Temperatures, power and clocks, from ROCm SMI's terms to ours.

use super::library::{Levels, Library};
use crate::gpu::{
    Celsius, Clock, Draw, Error, Fallback, Frequency, Limit, Power, Result, Sensor, Threshold,
};

/// `rsmi_temperature_type_t`.
const EDGE: u32 = 0;
const JUNCTION: u32 = 1;
const MEMORY: u32 = 2;
/// `rsmi_temperature_metric_t`.
const CURRENT: u32 = 0;
const CRITICAL: u32 = 5;
const EMERGENCY: u32 = 7;

fn metric(library: &Library, index: u32, sensor: Sensor, metric: u32) -> Result<Celsius> {
    let read = |kind| Celsius::from_millidegrees(library.dev_temp_metric_get(index, kind, metric)?);
    match sensor {
        // MI300 has no edge sensor. A GPU that has one must not get the hotspot's limits.
        Sensor::Gpu => {
            read(EDGE).or_try(|| match library.dev_temp_metric_get(index, EDGE, CURRENT) {
                Err(Error::NotSupported) => read(JUNCTION),
                _ => Err(Error::NotSupported),
            })
        }
        Sensor::Hotspot => read(JUNCTION),
        Sensor::Memory => read(MEMORY),
    }
}

pub fn temperature(library: &Library, index: u32, sensor: Sensor) -> Result<Celsius> {
    metric(library, index, sensor, CURRENT)
}

pub fn threshold(library: &Library, index: u32, threshold: Threshold) -> Result<Celsius> {
    match threshold {
        Threshold::Slowdown => metric(library, index, Sensor::Gpu, CRITICAL),
        Threshold::Shutdown => metric(library, index, Sensor::Gpu, EMERGENCY),
        Threshold::MemorySlowdown => metric(library, index, Sensor::Memory, CRITICAL),
        Threshold::HotspotSlowdown => metric(library, index, Sensor::Hotspot, CRITICAL),
    }
}

pub fn power(library: &Library, index: u32, draw: Draw) -> Result<Power> {
    let average = || library.dev_power_ave_get(index, 0);
    let instant = || library.dev_current_socket_power_get(index);
    Power::from_microwatts(match draw {
        Draw::Average => average(),
        Draw::Instant => instant(),
        Draw::Any | Draw::Module => average().or_try(instant),
    }?)
}

pub fn power_limit(library: &Library, index: u32, limit: Limit) -> Result<Power> {
    Power::from_microwatts(match limit {
        Limit::Current => library.dev_power_cap_get(index, 0)?,
        Limit::Default => library.dev_power_cap_default_get(index)?,
        Limit::Min => library.power_cap_range(index)?.0,
        Limit::Max => library.power_cap_range(index)?.1,
    })
}

fn levels(library: &Library, index: u32, clock: Clock) -> Result<Levels> {
    match clock {
        Clock::Graphics => library.levels(index, 0),
        Clock::Memory => library.levels(index, 4),
        Clock::Video => Err(Error::NotSupported),
    }
}

/// The level that the driver marks, which is not always the measured clock.
pub fn clock(library: &Library, index: u32, clock: Clock) -> Result<Frequency> {
    let levels = levels(library, index, clock)?;
    Frequency::from_hertz(*levels.rates.get(levels.current).ok_or(Error::NotSupported)?)
}

pub fn supported_clocks(library: &Library, index: u32, clock: Clock) -> Result<Vec<Frequency>> {
    let Levels { mut rates, current, starts_with_deep_sleep } = levels(library, index, clock)?;
    match rates[..] {
        [_, ..] if starts_with_deep_sleep => {
            rates.remove(0);
        }
        // A clock that is free between two ends is shown as minimum, present, maximum.
        [low, now, high]
            if current == 1 && (clock == Clock::Graphics || !(low..=high).contains(&now)) =>
        {
            rates.remove(1);
        }
        _ => {}
    }
    Frequency::levels(rates.into_iter().map(Frequency::from_hertz).collect::<Result<_>>()?)
}
