//! Temperatures, from the chip's thermal zones.

use std::ops::RangeInclusive;

use crate::{
    gpu::{Celsius, Error, Fallback, Result, Sensor, Threshold},
    machine::Dir,
};

/// The zones that we read. Others may be powered off, and are never touched.
#[derive(Clone)]
pub struct Zones {
    gpu: Option<Dir>,
    /// The hottest point of the whole chip.
    junction: Option<Dir>,
}

/// The degrees that a running chip can have, and those at which its limits can lie.
const TEMPERATURES: RangeInclusive<i32> = -60..=150;
const LIMITS: RangeInclusive<i32> = 40..=150;

/// A zone's temperature, if the board could be running at it.
fn temperature(zone: Option<&Dir>) -> Result<Celsius> {
    let zone = zone.ok_or(Error::NotSupported)?;
    let now = Celsius::from_millidegrees(zone.number("temp")?)?;
    // The kernel turns the board off at the critical trip point. Finding that takes many reads.
    let shutdown = if now.degrees() > 90 { highest_trip(zone, "critical").ok() } else { None };
    let is_beyond_shutdown = shutdown.is_some_and(|limit| now.degrees() > limit.degrees() + 10);
    if is_beyond_shutdown || !TEMPERATURES.contains(&now.degrees()) {
        return Err(Error::NotSupported);
    }
    Ok(now)
}

fn highest_trip(zone: &Dir, kind: &str) -> Result<Celsius> {
    let mut trips = Vec::new();
    for name in zone.names()? {
        if let Some(trip) = name.strip_suffix("_type")
            && zone.says(&name, kind)
        {
            let limit = zone.number(&format!("{trip}_temp")).and_then(Celsius::from_millidegrees);
            trips.extend(limit.ok().filter(|limit| LIMITS.contains(&limit.degrees())));
        }
    }
    trips.into_iter().max().ok_or(Error::NotSupported)
}

impl Zones {
    pub fn find(root: &Dir) -> Result<Self> {
        let class = root.join("sys/class/thermal");
        let mut zones = Self { gpu: None, junction: None };
        for number in class.numbered("thermal_zone")? {
            let zone = class.join(format!("thermal_zone{number}"));
            // `GPU-therm` up to JetPack 5, `gpu-thermal` since.
            let kind = zone.text("type").unwrap_or_default().to_ascii_lowercase();
            match kind.split(['-', '_']).next() {
                Some("gpu") => zones.gpu.get_or_insert(zone),
                Some("tj") => zones.junction.get_or_insert(zone),
                _ => continue,
            };
        }
        Ok(zones)
    }

    pub fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        let junction = || temperature(self.junction.as_ref());
        match sensor {
            // The zone of a GPU that is powered down reads -256 degrees, or fails with EAGAIN.
            Sensor::Gpu => match temperature(self.gpu.as_ref()) {
                Err(Error::Unavailable) => junction().or(Err(Error::Unavailable)),
                own => own.or_try(junction),
            },
            Sensor::Hotspot => junction(),
            Sensor::Memory => Err(Error::NotSupported),
        }
    }

    /// The highest trip point of a kind. Lower passive ones only warn that the case is hot.
    pub fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        let kind = match threshold {
            Threshold::Slowdown => "passive",
            Threshold::Shutdown => "critical",
            Threshold::MemorySlowdown | Threshold::HotspotSlowdown => {
                return Err(Error::NotSupported);
            }
        };
        highest_trip(self.gpu.as_ref().ok_or(Error::NotSupported)?, kind)
    }
}
