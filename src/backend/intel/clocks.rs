//! Clocks and throttling, over all tiles.

use super::{
    Intel,
    gt::{self, Gt},
};
use crate::gpu::{Clock, Error, Fallback, Frequency, Result, Throttle, Throttling};

/// Twice what any Intel GPU reaches. A register of all ones reads as 8,517 MHz or more.
const MOST_MEGAHERTZ: u64 = 6000;
const TOO_HOT: Throttle = Throttle::HARDWARE_THERMAL.with(Throttle::HARDWARE_SLOWDOWN, true);

/// The firmware's reasons for throttling, as NVML's.
const REASONS: [(&str, Throttle); 16] = [
    ("pl1", Throttle::POWER_CAP),
    ("pl2", Throttle::POWER_CAP),
    ("pl4", Throttle::POWER_CAP),
    ("vr_tdc", Throttle::POWER_CAP),
    ("thermal", Throttle::THERMAL),
    ("ratl", Throttle::THERMAL),
    ("prochot", TOO_HOT),
    ("vr_thermalert", TOO_HOT),
    // Crescent Island's.
    ("iccmax", Throttle::POWER_CAP),
    ("psys_pl1", Throttle::POWER_CAP),
    ("psys_pl2", Throttle::POWER_CAP),
    ("psys_crit", Throttle::POWER_CAP),
    ("soc_thermal", Throttle::THERMAL),
    ("soc_avg_thermal", Throttle::THERMAL),
    ("mem_thermal", Throttle::THERMAL),
    ("vr_thermal", TOO_HOT),
];

/// The GTs that run on a clock.
pub fn gts(gpu: &Intel, clock: Clock) -> Result<Vec<Gt>> {
    match clock {
        Clock::Graphics => gt::tiles(gpu),
        Clock::Video => gt::media(gpu),
        Clock::Memory => Ok(Vec::new()),
    }
}

/// The fastest tile's figure. A tile that is powered down reads 0, whatever the others do.
fn fastest(gpu: &Intel, clock: Clock, read: fn(&Intel, &Gt) -> Result<u64>) -> Result<Frequency> {
    let rates = gts(gpu, clock)?.iter().map(|gt| read(gpu, gt)).collect::<Result<Vec<_>>>()?;
    Frequency::from_megahertz(rates.into_iter().max().ok_or(Error::NotSupported)?)
}

fn highest_of(gpu: &Intel, gt: &Gt) -> Result<u64> {
    let highest = gt.number(&gpu.driver.highest_clock)?;
    let lowest = gt.number(&gpu.driver.lowest_clock).ok().filter(|&it| it <= MOST_MEGAHERTZ);
    let possible = lowest.unwrap_or(0).max(1)..=MOST_MEGAHERTZ;
    if possible.contains(&highest) { Ok(highest) } else { Err(Error::NotSupported) }
}

fn actual_of(gpu: &Intel, gt: &Gt) -> Result<u64> {
    let actual = gt.number(&gpu.driver.clock)?;
    if actual == 0 {
        return Ok(0);
    }
    // Some boards' firmware overclocks a little.
    let most = highest_of(gpu, gt).optional()?.map_or(MOST_MEGAHERTZ, |it| it + it / 4);
    if actual <= most { Ok(actual) } else { Err(Error::NotSupported) }
}

pub fn actual(gpu: &Intel, clock: Clock) -> Result<Frequency> {
    fastest(gpu, clock, actual_of)
}

pub fn highest(gpu: &Intel, clock: Clock) -> Result<Frequency> {
    fastest(gpu, clock, highest_of)
}

/// Whether a tile runs faster than it does at rest. That is no measure of load, but there may be some.
fn is_raised(gpu: &Intel, tiles: &[Gt]) -> bool {
    tiles.iter().any(|tile| {
        let resting = gpu.driver.resting_clocks.iter().filter_map(|file| tile.number(file).ok());
        resting.max().is_some_and(|resting| actual_of(gpu, tile).is_ok_and(|now| now > resting))
    })
}

/// The reasons of all tiles together.
pub fn throttling(gpu: &Intel) -> Result<Throttling> {
    let (status, prefix) = gpu.driver.throttle;
    let tiles = gt::tiles(gpu)?;
    if tiles.is_empty() {
        return Err(Error::NotSupported);
    }
    let mut active = Throttle::default();
    // A load of 0 may be only a lower bound. Idleness is not what holds a raised clock down.
    let mut supported = Throttle::default().with(Throttle::IDLE, is_raised(gpu, &tiles));
    for tile in tiles {
        let is_throttled = tile.dir.number::<u32>(status)? != 0;
        for (reason, flag) in REASONS {
            supported = supported.with(flag, true);
            if is_throttled && tile.dir.says(&format!("{prefix}{reason}"), "1") {
                active = active.with(flag, true);
            }
        }
    }
    Ok(Throttling { active, supported })
}
