//! Whether load, clock and power rose with the work, to a value that is possible, and came back.

use std::ops::RangeInclusive;

use super::{Finding, Verdict, unsupported};
use crate::cli::selftest::run::{Phase, Run, Sample, highest, lowest, median, spread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sensor {
    Load,
    Clock,
    Power,
}

/// A load in percent from which a GPU counts as in use, and one that our work must reach.
const IN_USE: f64 = 10.0;
const BUSY: f64 = 50.0;

impl Sensor {
    fn of(self, sample: &Sample) -> Option<f64> {
        match self {
            Self::Load => sample.figures.load,
            Self::Clock => sample.figures.clock,
            Self::Power => sample.figures.power,
        }
    }

    /// A sleeping GPU's 0 comes from the sleep rules, and tells nothing of the sensor.
    fn of_awake(self, sample: &Sample) -> Option<f64> {
        if sample.asleep { None } else { self.of(sample) }
    }

    pub fn is_absent(self, run: &Run) -> bool {
        run.samples.iter().all(|sample| self.of(sample).is_none())
    }

    /// The lowest level without work. Before it alone would not do: a GPU may have been asleep.
    fn rest(self, run: &Run) -> Option<f64> {
        let mut phases = vec![Phase::Before, Phase::Ready];
        if run.gpu.sleeper.is_some() {
            phases.push(Phase::After);
        }
        lowest(&run.levels(&phases, |sample| self.of_awake(sample)))
            .or_else(|| lowest(&run.levels(&phases, |sample| self.of(sample))))
    }

    fn peak(self, run: &Run) -> Option<f64> {
        highest(&run.levels(&[Phase::Load], |sample| self.of(sample)))
    }

    pub fn has_risen(self, run: &Run) -> bool {
        let (Some(rest), Some(peak)) = (self.rest(run), self.peak(run)) else { return false };
        let least = match self {
            // An older driver gives a partition the load of its whole chip.
            Self::Load => 30.0 / parts(run),
            Self::Clock => (rest * 0.1).max(50.0),
            Self::Power => (rest * 0.15).max(0.5),
        };
        peak >= rest + least
    }

    /// What the level under load can be. Outside that, the unit is wrong.
    fn possible(self, run: &Run) -> RangeInclusive<f64> {
        let is_driven_hard =
            run.held.is_some() && !run.gpu.is_integrated && !run.gpu.has_held_clocks;
        // Some laptops give 0 as their limit.
        match (self, run.gpu.max_clock, run.gpu.power_limit.filter(|&limit| limit > 0.0)) {
            (Self::Load, ..) => 0.0..=100.0,
            // RDNA 4 boosts far past its maximum.
            (Self::Clock, Some(max), _) if is_driven_hard => max * 0.15..=max * 2.0,
            (Self::Clock, ..) => 50.0..=5000.0,
            (Self::Power, _, Some(limit)) if is_driven_hard => {
                limit / parts(run) * 0.02..=limit * 2.0
            }
            (Self::Power, ..) => 0.1..=2000.0,
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Load => format!("{value:.0}%"),
            Self::Clock => format!("{value:.0} MHz"),
            Self::Power => format!("{value:.1} W"),
        }
    }

    pub fn check(self, run: &Run) -> Finding {
        if self.is_absent(run) {
            return unsupported();
        }
        let missing = run.samples.iter().filter(|sample| self.of(sample).is_none()).count();
        let after = lowest(&run.levels(&[Phase::After], |sample| self.of(sample)));
        let levels = (self.rest(run), self.peak(run), after);
        let ((Some(rest), Some(peak), Some(after)), true) =
            (levels, missing <= run.samples.len() / 5)
        else {
            if missing == 0 {
                return (Verdict::Inconclusive, "the job was too short".into());
            }
            return (
                Verdict::Fail,
                format!("missing from {missing} of {} samples", run.samples.len()),
            );
        };
        let seen = format!(
            "{} at rest, {} at work, {} afterwards",
            self.show(rest),
            self.show(peak),
            self.show(after)
        );
        let (verdict, why) = if peak > *self.possible(run).end() {
            (Verdict::Fail, "that is more than this GPU can have")
        } else if peak < *self.possible(run).start() && run.held.is_some() {
            (Verdict::Fail, "that is too little for this GPU at work")
        } else if !self.has_risen(run) {
            self.why_no_rise(run, peak)
        } else if after > (rest + peak) / 2.0 {
            self.why_not_back(run)
        } else {
            return (Verdict::Pass, seen);
        };
        (verdict, format!("{seen}; {why}"))
    }

    fn why_no_rise(self, run: &Run, peak: f64) -> (Verdict, &'static str) {
        let is_ours = run.held.is_some();
        if self == Self::Load && is_ours && peak < BUSY / parts(run) {
            if run.gpu.is_passed_through && Self::Power.has_risen(run) {
                return (Verdict::Inconclusive, "NVIDIA's figure may leave out fills and copies");
            }
            return (Verdict::Fail, "it did not rise");
        }
        if was_in_use(run) {
            return (Verdict::Inconclusive, "the GPU was busy already; try again when it is idle");
        }
        if !is_ours && (self == Self::Load || !Self::Load.has_risen(run)) {
            return (Verdict::Inconclusive, "the job may have given the GPU's cores little to do");
        }
        let awake = Vec::from_iter(run.samples.iter().filter_map(|sample| self.of_awake(sample)));
        let has_moved = spread(&awake) > 0.0;
        let shares_power = run.gpu.is_integrated || run.gpu.siblings > 0;
        // Only some drivers tell of a lock. `jetson_clocks` and its like hold a clock well above its lowest.
        let may_be_locked = peak >= run.gpu.max_clock.map_or(300.0, |max| max * 0.3);
        match self {
            Self::Clock | Self::Power
                if run.gpu.has_held_clocks && (self == Self::Clock || has_moved) =>
            {
                (Verdict::Inconclusive, "a setting holds the clocks, as a power manager's may")
            }
            Self::Clock if may_be_locked => {
                (Verdict::Inconclusive, "it may be locked, or have been high already")
            }
            Self::Clock | Self::Power if has_moved && shares_power => {
                (Verdict::Inconclusive, "a small rise, as is usual on an APU or a part of a chip")
            }
            _ if has_moved && !is_ours => {
                (Verdict::Inconclusive, "a small rise; the job may be light")
            }
            _ => (Verdict::Fail, "it did not rise"),
        }
    }

    fn why_not_back(self, run: &Run) -> (Verdict, &'static str) {
        let load = lowest(&run.levels(&[Phase::After], |sample| sample.figures.load));
        let why = if was_in_use(run) || run.has_newcomer() {
            "another program is using the GPU"
        } else if run.held.is_none() && load.is_none_or(|load| load >= IN_USE) {
            "the job's work may go on elsewhere, as in a server"
        } else if self == Self::Clock && run.gpu.has_held_clocks {
            "a setting holds the clocks"
        } else if self != Self::Load && run.gpu.is_passed_through {
            "NVIDIA's driver can keep the clocks up for longer than we wait"
        } else if self == Self::Power && (run.gpu.is_integrated || run.gpu.siblings > 0) {
            "the sensor measures more than this GPU"
        } else {
            return (Verdict::Fail, "it did not come back");
        };
        (Verdict::Inconclusive, why)
    }
}

fn parts(run: &Run) -> f64 {
    f64::from(run.gpu.siblings + 1)
}

/// A GPU that was asleep was not in use, whatever its load says.
pub fn was_in_use(run: &Run) -> bool {
    let load = median(&run.values(Phase::Before, |sample| sample.figures.load));
    run.gpu.sleeper.is_none() && load >= Some(IN_USE)
}
