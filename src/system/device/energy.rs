//! Energy that never falls, from a counter that may wrap or restart, or from power.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use super::{
    Device,
    sampler::{Job, Sampling},
};
use crate::{
    gpu::{Draw, Energy, Error, Fallback, Power, Reading, Result, Value},
    util::{ForkLocal, time},
};

/// The sampler reads power no sooner than this after the last read, whichever GPU made that.
const POWER_PERIOD: Duration = Duration::from_millis(40);
/// How often a counter that can wrap is sampled. It is under the shortest autosuspend delay, so
/// that the end of a job is counted before the GPU sleeps.
const COUNTER_PERIOD: Duration = Duration::from_millis(400);
/// Two readings of power that lie further apart say nothing of the time between them.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// More than any GPU draws. It tells a counter that has wrapped from one that was reset.
const MOST_WATTS: f64 = 2000.0;

/// The energy that one power sensor has measured. GPUs that share the sensor share the meter, and
/// so does the same GPU in a later discovery.
#[derive(Default)]
pub struct Meter {
    /// In microjoules. It is outside the lock so that it does not fall in a forked child.
    total: AtomicU64,
    /// Whether nothing has sampled since `last`, for want of a thread. The two ends are then averaged.
    is_paused: AtomicBool,
    /// Whether `last` is a sleeping GPU's count from before sampling began. Others' work may have
    /// moved the counter since, so the next count only starts the measuring.
    has_old_count: AtomicBool,
    last: ForkLocal<Option<Measurement>>,
    /// The milliwatts that were last read for a history of power, and when.
    pub(super) last_sample: ForkLocal<Option<(Instant, u32)>>,
    pub(super) sampling: ForkLocal<Option<Sampling>>,
}

#[derive(Clone, Copy)]
struct Measurement {
    time: Instant,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    /// In microjoules, with how many the counter holds if it can wrap.
    Counter {
        count: u64,
        range: Option<u64>,
    },
    Power(Power),
}

/// What a counter has counted in `length`, between two of its values.
fn counted(before: u64, now: u64, range: Option<u64>, length: Duration) -> u64 {
    if now >= before {
        return now - before;
    }
    let most = (MOST_WATTS * length.as_secs_f64() * 1e6) as u64;
    let has_just_restarted = now <= most;
    let wrapped = range.and_then(|range| range.checked_sub(before)).map(|rest| rest + now);
    // Given time, a reset looks just like a wrap, and taking it for one would invent energy.
    let had_no_time_to_reset = length < LONGEST_GAP;
    match wrapped {
        Some(wrapped) if (wrapped <= most && had_no_time_to_reset) || !has_just_restarted => {
            wrapped
        }
        // What it counted between the last reading and its reset is not known.
        _ if has_just_restarted => now,
        _ => 0,
    }
}

impl Meter {
    /// Adds a measurement whose read began at `began`.
    fn add(&self, began: Instant, source: Source) {
        let mut last = self.last.lock();
        // Reads overlap, and an older count after a newer one would look like a reset.
        if last.is_some_and(|last| began < last.time) {
            return;
        }
        let time = time::now();
        let was_paused = self.is_paused.swap(false, Relaxed);
        let total = self.total.load(Relaxed);
        let added = match (last.map(|last| (last.source, time - last.time)), source) {
            // NVML counts from the loading of the driver.
            (None, Source::Counter { count, .. }) => count.saturating_sub(total),
            (_, Source::Counter { .. }) if self.has_old_count.load(Relaxed) && !was_paused => 0,
            (
                Some((Source::Counter { count: before, .. }, length)),
                Source::Counter { count, range },
            ) => counted(before, count, range, length),
            (Some((Source::Power(before), length)), Source::Power(now))
                if length <= LONGEST_GAP || was_paused =>
            {
                let mean = (before.microwatts() + now.microwatts()) as f64 / 2.0;
                (mean * length.as_secs_f64()) as u64
            }
            _ => 0,
        };
        self.total.store(total.saturating_add(added), Relaxed);
        *last = Some(Measurement { time, source });
    }

    /// Notes that nothing will sample until the next call.
    fn pause(&self) {
        self.is_paused.store(true, Relaxed);
    }

    /// How often it must be sampled between calls, if at all.
    fn period(&self) -> Option<Duration> {
        match self.last.lock().as_ref()?.source {
            Source::Power(_) => Some(POWER_PERIOD),
            Source::Counter { .. } if self.has_old_count.load(Relaxed) => Some(POWER_PERIOD),
            Source::Counter { range, .. } => range.map(|_| COUNTER_PERIOD),
        }
    }
}

impl Device {
    /// The energy used, which never falls. It is the hardware's counter where there is one to
    /// trust. Otherwise it is power integrated since the first call. That, or a counter that can
    /// wrap, starts a thread. GPUs on one sensor each get an even share.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if the GPU measures neither energy nor power.
    #[doc(alias = "nvmlDeviceGetTotalEnergyConsumption")]
    pub fn energy(&self) -> Result<Energy> {
        self.measure_energy()?;
        self.follow_energy();
        Ok(Energy::from_microjoules(self.share(self.0.meter.total.load(Relaxed))))
    }

    /// Has the meter sampled between calls, if it needs that.
    pub(super) fn follow_energy(&self) {
        if self.0.meter.period().is_some() && !self.start_job(Job::Energy) {
            self.0.meter.pause();
        }
    }

    /// The sampler's job. It reads nothing if another GPU on the same sensor has just done so.
    pub(super) fn sample_energy(&self) -> Result<()> {
        let meter = &self.0.meter;
        let age = meter.last.lock().map(|last| time::since(last.time));
        match age.zip(meter.period()) {
            Some((age, period)) if age < period => Ok(()),
            _ => self.measure_energy(),
        }
    }

    fn measure_energy(&self) -> Result<()> {
        let meter = &self.0.meter;
        let previous = meter.last.lock().map(|last| last.source);
        let began = time::now();
        let was_following = previous.is_some()
            && !meter.is_paused.load(Relaxed)
            && !meter.has_old_count.load(Relaxed);
        let is_old = !was_following && self.0.readings.is_as_last_read(Reading::EnergyCounter);
        // A GPU that is being reset gives other callers its last figures, which are no measurement.
        let read = |reading| match previous {
            Some(_) => self.0.readings.try_read(reading),
            None => self.0.readings.read(reading),
        };
        let counter = || {
            let Value::EnergyCounter(count) = read(Reading::EnergyCounter)? else {
                return Err(Error::NotSupported);
            };
            let count = count.microjoules();
            // xe gives 0 when its firmware does not answer, and then goes on counting.
            if count == 0 && matches!(previous, Some(Source::Counter { count: 1.., .. })) {
                return Err(Error::Unavailable);
            }
            let range = self.gpu().energy_range().optional()?;
            Ok(Source::Counter { count, range: range.map(Energy::microjoules) })
        };
        let power = || match self.derive(|| read(Reading::Power(Draw::Any)))? {
            Value::Power(power) => Ok(Source::Power(power)),
            _ => Err(Error::NotSupported),
        };
        // A meter keeps to its first source, so that no time is counted twice.
        let source = match previous {
            Some(Source::Counter { .. }) => counter(),
            Some(Source::Power(_)) => power(),
            None => counter().or_try(power),
        };
        match source {
            Ok(source) => {
                meter.add(began, source);
                meter.has_old_count.store(is_old, Relaxed);
            }
            // The total so far still holds.
            Err(Error::Unavailable | Error::NotSupported) if previous.is_some() => {}
            // If it comes back, its counter has restarted, whatever it gives as last read.
            Err(Error::Lost) if matches!(previous, Some(Source::Counter { .. })) => {
                meter.has_old_count.store(true, Relaxed);
                return Err(Error::Lost);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::simulation::{self, Stopwatch};

    /// The total in joules after each measurement, which comes some milliseconds after the last.
    fn totals(meter: &Meter, measurements: &[(u64, Source)]) -> Vec<u64> {
        if crate::util::world::current().is_none() {
            simulation::install(Rc::new(Stopwatch::default()));
        }
        let mut totals = Vec::new();
        for &(milliseconds, source) in measurements {
            time::sleep(Duration::from_millis(milliseconds));
            meter.add(time::now(), source);
            totals.push(meter.total.load(Relaxed) / 1_000_000);
        }
        totals
    }

    fn watts(watts: u64) -> Source {
        Source::Power(Power::from_milliwatts(watts * 1000).unwrap())
    }

    fn joules(count: u64, range: Option<u64>) -> Source {
        Source::Counter { count: count * 1_000_000, range: range.map(|range| range * 1_000_000) }
    }

    #[test]
    fn a_hundred_watts_for_ten_seconds_is_a_kilojoule() {
        let totals = totals(&Meter::default(), &[(50, watts(100)); 201]);
        assert_eq!(totals[200], 1000);
    }

    #[test]
    fn unmeasured_time_adds_nothing_except_where_there_is_no_thread() {
        let meter = Meter::default();
        assert_eq!(totals(&meter, &[(0, watts(300)), (3000, watts(300))]), [0, 0]);
        meter.pause();
        assert_eq!(totals(&meter, &[(3000, watts(100)), (3000, watts(100))]), [600, 600]);
    }

    #[test]
    fn a_counter_that_restarts_neither_falls_nor_wraps() {
        let counts = [500, 700, 20, 50].map(|count| (0, joules(count, None)));
        assert_eq!(totals(&Meter::default(), &counts), [500, 700, 700, 730]);
    }

    #[test]
    fn a_wrap_is_told_from_a_reset() {
        let counts = [65_500, 64, 30_000, 40].map(|count| (400, joules(count, Some(65_536))));
        assert_eq!(totals(&Meter::default(), &counts), [65_500, 65_600, 95_536, 95_576]);
        let counts = [500, 40].map(|count| (40_000, joules(count, Some(65_536))));
        assert_eq!(totals(&Meter::default(), &counts), [500, 540]);
    }
}
