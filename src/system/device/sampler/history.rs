//! The recent values of one reading.

use std::{
    collections::VecDeque,
    time::{Duration, Instant, SystemTime},
};

use crate::{
    gpu::{Clock, Engine},
    util::time,
};

/// Every second tick of the sampler.
const PERIOD: Duration = super::TICK.saturating_mul(2);
const LENGTH: usize = 120;
const SPAN: Duration = PERIOD.saturating_mul(LENGTH as u32);

/// A reading whose recent history is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Series {
    /// Power in milliwatts.
    Power,
    /// An engine's utilisation in percent.
    Utilization(Engine),
    /// A clock in megahertz.
    Clock(Clock),
}

/// One value of a [`Series`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    /// When it was read.
    pub time: SystemTime,
    /// The value, in the unit of its series.
    pub value: u32,
}

/// Oldest first. Each sample also has its time by the clock that never goes back.
#[derive(Default)]
pub struct History(VecDeque<(Instant, Sample)>);

impl History {
    pub fn add(&mut self, value: u32) {
        let (now, date) = self.bring_up_to_date();
        if self.0.len() == LENGTH {
            self.0.pop_front();
        }
        self.0.push_back((now, Sample { time: date, value }));
    }

    pub fn samples(&mut self) -> Vec<Sample> {
        self.bring_up_to_date();
        self.0.iter().map(|&(_, sample)| sample).collect()
    }

    /// Whether the newest sample is less than a period old.
    pub fn is_fresh(&self) -> bool {
        self.0.back().is_some_and(|&(taken, _)| time::since(taken) < PERIOD)
    }

    /// Drops what is too old, and dates the rest anew if the clock has been put back.
    fn bring_up_to_date(&mut self) -> (Instant, SystemTime) {
        let (now, date) = (time::now(), time::wall_clock());
        if self.0.back().is_some_and(|(_, newest)| newest.time > date) {
            for (taken, sample) in &mut self.0 {
                sample.time = date.checked_sub(now - *taken).unwrap_or(date);
            }
        }
        // Only the date counts the time for which the machine was suspended.
        self.0.retain(|&(taken, sample)| {
            now - taken <= SPAN && date.duration_since(sample.time).unwrap_or_default() <= SPAN
        });
        (now, date)
    }
}
