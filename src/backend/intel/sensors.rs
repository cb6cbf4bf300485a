//! Temperature, energy, limits and link. Only discrete cards have hwmon.

use std::ops::RangeInclusive;

use super::Intel;
use crate::{
    gpu::{
        Celsius, Energy, Error, Fallback, Limit, Link, PcieLink, Power, Result, Sensor, Threshold,
    },
    machine::Dir,
};

const MEMORY_TEMPERATURE: u32 = 3;
/// The degrees at which a chip's limits can lie.
const THRESHOLDS: RangeInclusive<i32> = 50..=150;
/// The limits that a card can have, in milliwatts. The largest, a Max 1550, has 600 W.
const POWER_LIMITS: RangeInclusive<u32> = 1000..=1_500_000;

pub fn temperature(gpu: &Intel, sensor: Sensor) -> Result<Celsius> {
    let channel = match sensor {
        Sensor::Gpu => gpu.driver.temperature,
        Sensor::Memory => MEMORY_TEMPERATURE,
        Sensor::Hotspot => return Err(Error::NotSupported),
    };
    let now = gpu.hwmon.temperature(channel, "input")?;
    let is_possible = match now.degrees() {
        // The register is 0 until the firmware first fills it.
        0 => false,
        degrees if degrees <= *THRESHOLDS.start() => true,
        // A card is off before it gets far beyond its shutdown temperature.
        degrees => match limit(gpu, channel, "emergency").optional()? {
            Some(shutdown) => degrees <= shutdown.degrees() + 10,
            None => degrees <= *THRESHOLDS.end(),
        },
    };
    if is_possible { Ok(now) } else { Err(Error::NotSupported) }
}

fn limit(gpu: &Intel, channel: u32, item: &str) -> Result<Celsius> {
    let limit = gpu.hwmon.temperature(channel, item)?;
    if THRESHOLDS.contains(&limit.degrees()) { Ok(limit) } else { Err(Error::NotSupported) }
}

pub fn threshold(gpu: &Intel, threshold: Threshold) -> Result<Celsius> {
    match threshold {
        Threshold::Slowdown => limit(gpu, gpu.driver.temperature, "crit"),
        Threshold::Shutdown => limit(gpu, gpu.driver.temperature, "emergency"),
        Threshold::MemorySlowdown => limit(gpu, MEMORY_TEMPERATURE, "crit"),
        Threshold::HotspotSlowdown => Err(Error::NotSupported),
    }
}

/// The whole card's energy, else the chip's, else its tiles' together.
pub fn energy(gpu: &Intel) -> Result<Energy> {
    let chip = || gpu.hwmon.number("energy2_input");
    let microjoules = match gpu.hwmon.number("energy1_input").optional()? {
        // Some B580s have a card counter that stays at 0.
        Some(0) => chip().optional()?.unwrap_or(0),
        Some(card) => card,
        None if gpu.hwmon.has("energy1_input")? => return Err(Error::NotSupported),
        None => chip().or_try(|| energy_of_tiles(gpu))?,
    };
    Ok(Energy::from_microjoules(microjoules))
}

pub fn has_energy(gpu: &Intel) -> Result<bool> {
    Ok(gpu.hwmon.has("energy1_input")?
        || gpu.hwmon.has("energy2_input")?
        || !hwmons_of_tiles(gpu)?.is_empty())
}

/// i915 gives each tile that has an energy counter a hwmon folder of its own.
fn hwmons_of_tiles(gpu: &Intel) -> Result<Vec<Dir>> {
    let parent = gpu.card.pci.dir.join("hwmon");
    let mut folders = Vec::new();
    for number in parent.numbered("hwmon").optional()?.unwrap_or_default() {
        let folder = parent.join(format!("hwmon{number}"));
        if folder.text("name").optional()?.is_some_and(|name| name.starts_with("i915_gt")) {
            folders.push(folder);
        }
    }
    Ok(folders)
}

fn energy_of_tiles(gpu: &Intel) -> Result<u64> {
    let read = |folder: &Dir| folder.number("energy1_input");
    let counts = hwmons_of_tiles(gpu)?.iter().map(read).collect::<Result<Vec<u64>>>()?;
    counts.into_iter().reduce(u64::saturating_add).ok_or(Error::NotSupported)
}

/// The sustained limit, else the burst one; the card's before the chip's. 0 means none.
pub fn power_limit(gpu: &Intel, limit: Limit) -> Result<Power> {
    let (files, rating): (&[&str], _) = match limit {
        Limit::Current => (
            &["power1_max", "power2_max", "power1_cap", "power2_cap"],
            power_limit(gpu, Limit::Default).optional()?,
        ),
        Limit::Default => (&["power1_rated_max", "power2_rated_max"], None),
        Limit::Min | Limit::Max => return Err(Error::NotSupported),
    };
    for file in files {
        let Some(power) = gpu.hwmon.power(file).optional()? else { continue };
        // Owners raise the limit above the rating, but the card cannot take several times that.
        let fits_card = rating.is_none_or(|rating| power.microwatts() <= rating.microwatts() * 4);
        if fits_card && POWER_LIMITS.contains(&power.milliwatts()) {
            return Ok(power);
        }
    }
    Err(Error::NotSupported)
}

/// An Arc's GPU always says 2.5 GT/s x1; the true link is that of the card's own bridge, which a
/// virtual machine does not show.
pub fn pcie_link(gpu: &Intel, link: Link) -> Result<PcieLink> {
    let answer = gpu.card.pci.link(link)?;
    let is_inner = (answer.generation, answer.width) == (1, 1) && !gpu.card.pci.has_own_bridge();
    if is_inner { Err(Error::NotSupported) } else { Ok(answer) }
}
