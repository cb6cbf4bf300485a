//! Performance states for hardware that has none: even steps of the graphics clock.

use super::Device;
use crate::gpu::{Clock, Cost, Error, Fallback, Reading, Result};

/// The performance state of an idle GeForce.
const IDLE_STATE: u32 = 8;

/// A clock's lowest and highest rate, in megahertz.
type Range = (u32, u32);

/// The state that a rate of the graphics clock is nearest to.
fn state_at(megahertz: u32, (lowest, highest): Range) -> u32 {
    let span = highest.saturating_sub(lowest).max(1);
    ((highest.saturating_sub(megahertz) * IDLE_STATE + span / 2) / span).min(IDLE_STATE)
}

/// The rates for which [`state_at`] gives `state`. A narrow range leaves some states with none.
fn rates_in(state: u32, (lowest, highest): Range) -> Option<Range> {
    let span = highest.checked_sub(lowest)?;
    // How far below the highest rate a state begins.
    let start = |state: u32| (state * span.max(1)).saturating_sub(span / 2).div_ceil(IDLE_STATE);
    let (nearest, farthest) = (start(state), (start(state + 1) - 1).min(span));
    if state > IDLE_STATE || nearest > farthest {
        return None;
    }
    Some((highest - farthest, highest - nearest))
}

impl Device {
    /// The performance state, from 0 (fastest) to 15. Where the hardware has no such states it is
    /// derived: 0 at the highest graphics clock, falling evenly to 8 at the lowest level or below.
    #[doc(alias = "nvmlDeviceGetPerformanceState")]
    pub fn performance_state(&self) -> Result<u32> {
        self.0.readings.performance_state().or_try(|| self.derive(|| self.state_from_clock()))
    }

    fn state_from_clock(&self) -> Result<u32> {
        let now = self.clock(Clock::Graphics)?.megahertz();
        let has_maximum = |reading| self.gpu().cost(reading) != Cost::Absent;
        if !has_maximum(Reading::MaxClock(Clock::Graphics))
            && !has_maximum(Reading::RatedClock(Clock::Graphics))
        {
            return Err(Error::NotSupported);
        }
        // This spares a sleeping GPU from being woken for its levels.
        if now == 0 {
            return Ok(IDLE_STATE);
        }
        Ok(state_at(now, self.clock_range(Clock::Graphics)?))
    }

    fn clock_range(&self, clock: Clock) -> Result<Range> {
        if let (Clock::Graphics, Some(range)) = (clock, self.gpu().rated_megahertz()) {
            return Ok(range);
        }
        let levels = self.supported_clocks(clock).optional()?.unwrap_or_default();
        Ok(match levels[..] {
            [highest, .., lowest] => (lowest.megahertz(), highest.megahertz()),
            // Memory may have a single rate, but cores always slow down.
            [only] if clock == Clock::Memory => (only.megahertz(), only.megahertz()),
            _ => (0, self.max_clock(clock)?.megahertz()),
        })
    }
}

impl Device {
    /// The range that the states divide, if they are derived.
    fn divided_range(&self) -> Result<Range> {
        if self.0.readings.performance_state().optional()?.is_some() {
            return Err(Error::NotSupported);
        }
        self.performance_state()?;
        self.clock_range(Clock::Graphics)
    }

    /// The states that the GPU can be in, fastest first.
    #[doc(hidden)]
    pub fn performance_states(&self) -> Result<Vec<u32>> {
        let range = self.divided_range()?;
        Ok((0..=IDLE_STATE).filter(|&state| rates_in(state, range).is_some()).collect())
    }

    /// The rates that a clock can have in a state. Only the graphics clock is tied to one.
    #[doc(hidden)]
    pub fn state_range(&self, state: u32, clock: Clock) -> Result<Range> {
        let graphics = rates_in(state, self.divided_range()?).ok_or(Error::InvalidArgument)?;
        if clock == Clock::Graphics { Ok(graphics) } else { self.clock_range(clock) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rate_is_in_the_range_of_its_state_and_no_other() {
        for span in (0..40).chain([1200, 2001, 2719]) {
            let range = (500, 500 + span);
            for rate in range.0..=range.1 {
                let holds = |&state: &u32| {
                    rates_in(state, range).is_some_and(|(min, max)| (min..=max).contains(&rate))
                };
                let states: Vec<u32> = (0..16).filter(holds).collect();
                assert_eq!(states, [state_at(rate, range)], "{rate} in {range:?}");
            }
        }
    }
}
