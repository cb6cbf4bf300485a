//! What figures a card can have, judged by its own limits.
//!
//! Firmware gives some figures in the wrong unit, and others as 0 or all ones where it has no
//! sensor. The margins are wide: to refuse a true figure is a fault too.

use std::ops::RangeInclusive;

use once_cell::race::OnceBox;

use crate::{
    gpu::{
        Celsius, Clock, Engine, Error, Frequency, Gpu, Limit, Percent, Power, Result, Sensor,
        Threshold,
    },
    machine::{access_log, remember},
};

const WATT: u32 = 1000;

/// The ranges last worked out for one GPU. Each method asks `card` for the limits that it needs.
#[derive(Default)]
pub struct Limits {
    milliwatts: OnceBox<RangeInclusive<u32>>,
    cap_milliwatts: OnceBox<RangeInclusive<u32>>,
    degrees: [OnceBox<RangeInclusive<i32>>; 3],
    megahertz: [OnceBox<RangeInclusive<u32>>; 3],
}

/// Limits can be raised while we run, so they are read again before a figure is refused.
fn is_within<T: Clone + PartialOrd>(
    known: &OnceBox<RangeInclusive<T>>,
    value: T,
    work_out: impl Fn() -> RangeInclusive<T>,
) -> bool {
    let work_out = || access_log::unrecorded(&work_out);
    remember(known, || Ok(work_out())).is_ok_and(|range| range.contains(&value))
        || work_out().contains(&value)
}

impl Limits {
    pub fn power(&self, card: &dyn Gpu, draw: Power) -> Result<Power> {
        let possible = match draw.microwatts() {
            0 => can_read_no_power(card),
            _ => is_within(&self.milliwatts, draw.milliwatts(), || power_range(card)),
        };
        if possible { Ok(draw) } else { Err(Error::NotSupported) }
    }

    /// Judges one power limit by the card's others. `read` gives each as the driver does.
    pub fn power_limit(
        &self,
        limit: Limit,
        read: impl Fn(Limit) -> Result<Power>,
    ) -> Result<Power> {
        let power = read(limit)?;
        let value = power.milliwatts();
        let other = |limit| read(limit).map_or(0, |cap| cap.milliwatts());
        let possible = match limit {
            // Caps are whole watts. Only the lowest can be 0, which for the others means "none".
            _ if value < WATT => limit == Limit::Min && power.microwatts() == 0,
            // Monitors ask for this one in every round.
            Limit::Current => is_within(&self.cap_milliwatts, value, || cap_range(&other)),
            _ => is_possible_fixed_limit(limit, value, &other),
        };
        if possible { Ok(power) } else { Err(Error::NotSupported) }
    }

    pub fn temperature(&self, card: &dyn Gpu, sensor: Sensor, now: Celsius) -> Result<Celsius> {
        let range = || temperature_range(card, sensor);
        // A sensor that is not fitted reads exactly 0, as the memory's does on some Navi 1x cards.
        if now.exact() != 0.0 && is_within(&self.degrees[sensor as usize], now.degrees(), range) {
            Ok(now)
        } else {
            Err(Error::NotSupported)
        }
    }

    pub fn clock(&self, card: &dyn Gpu, clock: Clock, now: Frequency) -> Result<Frequency> {
        // Reading the table takes the firmware several messages, and the rating mostly settles it.
        let rated = access_log::unrecorded(|| card.rated_clock(clock)).ok();
        let range = || clock_range(clock, card.max_clock(clock).ok().max(rated));
        if rated.is_some() && clock_range(clock, rated).contains(&now.megahertz())
            || is_within(&self.megahertz[clock as usize], now.megahertz(), range)
        {
            Ok(now)
        } else {
            Err(Error::NotSupported)
        }
    }
}

fn power_range(card: &dyn Gpu) -> RangeInclusive<u32> {
    // Desktop Ryzens give watts for milliwatts, so their 230 W at most read as 230 mW.
    const LEAST: u32 = 300;
    let caps = [Limit::Current, Limit::Default, Limit::Max].map(|limit| card.power_limit(limit));
    let caps = || caps.iter().flatten().map(|cap| cap.milliwatts());
    match caps().min().zip(caps().max()) {
        // The most frugal cards idle at a hundredth of their cap, and peaks pass it for a moment.
        Some((lowest, highest)) => LEAST.max(lowest / 500)..=(highest * 2).max(60 * WATT),
        // An APU has no limits to show, and measures its whole socket.
        None if card.threshold(Threshold::Slowdown).is_err() => LEAST..=400 * WATT,
        None => LEAST..=2500 * WATT,
    }
}

/// Cards measure in whole watts, so a small one can read 0 while it idles.
fn can_read_no_power(card: &dyn Gpu) -> bool {
    card.power_limit(Limit::Current).is_ok()
        && *power_range(card).start() < WATT
        && card.utilization(Engine::Graphics) == Ok(Percent::ZERO)
}

fn temperature_range(card: &dyn Gpu, sensor: Sensor) -> RangeInclusive<i32> {
    const COLDEST: i32 = -55;
    let main = &[Threshold::Slowdown, Threshold::Shutdown][..];
    let (thresholds, margin) = match sensor {
        Sensor::Gpu => (main, 10),
        Sensor::Hotspot => (main, 25),
        Sensor::Memory => (&[Threshold::MemorySlowdown][..], 15),
    };
    let limits = thresholds.iter().filter_map(|&threshold| card.threshold(threshold).ok());
    // Above this the card would have turned itself off.
    let limit = limits.map(Celsius::degrees).max().unwrap_or(110);
    COLDEST..=limit.max(95) + margin
}

fn clock_range(clock: Clock, top: Option<Frequency>) -> RangeInclusive<u32> {
    let top = top.map_or(3000, Frequency::megahertz);
    match clock {
        // The tables of RDNA 3 and 4 end at the game clock, which boost passes by up to a half.
        Clock::Graphics => 0..=top * 7 / 4,
        // The memory of a GPU that is awake never stops.
        Clock::Memory => 1..=top * 3 / 2,
        Clock::Video => 0..=top * 3 / 2,
    }
}

/// What the present cap can be. `milliwatts` gives each limit, or 0.
fn cap_range(milliwatts: &dyn Fn(Limit) -> u32) -> RangeInclusive<u32> {
    let (default, max) = (milliwatts(Limit::Default), milliwatts(Limit::Max));
    // Of two figures, nothing says which is wrong.
    if default.min(max) < WATT {
        return WATT..=u32::MAX;
    }
    // On battery a laptop's cap lies below the lowest that can be set.
    WATT..=default.max(max) * 2
}

/// Whether `value` can be the default, the lowest or the highest limit.
fn is_possible_fixed_limit(limit: Limit, value: u32, milliwatts: &dyn Fn(Limit) -> u32) -> bool {
    let all = [Limit::Current, Limit::Default, Limit::Max];
    let mut caps = all.map(|other| if other == limit { value } else { milliwatts(other) });
    caps.sort_unstable();
    // One wrong figure cannot move the middle of three. Of two, nothing says which is wrong.
    let [lowest, usual, highest] = caps;
    if lowest < WATT {
        return true;
    }
    if limit == Limit::Min { value <= highest } else { (usual / 4..=usual * 4).contains(&value) }
}

/// Refuses a temperature limit that no chip has. Drivers give 0 for one that they do not know.
pub fn threshold(limit: Celsius) -> Result<Celsius> {
    if (40..=150).contains(&limit.degrees()) { Ok(limit) } else { Err(Error::NotSupported) }
}
