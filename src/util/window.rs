//! Rates from counters, such as power from energy. A rate needs two samples; callers get one at once.

use std::time::{Duration, Instant};

use super::{ForkLocal, context, time, waits};
use crate::gpu::{Error, Result};

/// Runs reads that no caller has asked for. They get windows of their own, so that a caller's rate
/// still covers the time since its last call.
pub fn in_background<T>(read: impl FnOnce() -> T) -> T {
    context::scoped(|context| &mut context.in_background, true, read).0
}

/// Turns samples `S` of some counters into rates `R`.
pub struct Window<S, R> {
    /// A rate is taken over at least this long, because counters move in steps.
    shortest: Duration,
    /// An average over longer than this no longer says what the GPU does now.
    longest: Duration,
    callers: ForkLocal<Option<Last<S, R>>>,
    background: ForkLocal<Option<Last<S, R>>>,
}

/// The last sample, and the rate that ended with it.
#[derive(Clone)]
struct Last<S, R> {
    time: Instant,
    sample: S,
    /// `None` if the wait for the second sample was put off.
    rate: Option<R>,
}

impl<S, R> Default for Window<S, R> {
    fn default() -> Self {
        Self::new(Duration::from_millis(100), Duration::from_secs(10))
    }
}

impl<S, R> Window<S, R> {
    pub fn new(shortest: Duration, longest: Duration) -> Self {
        Self { shortest, longest, callers: ForkLocal::new(), background: ForkLocal::new() }
    }
}

impl<S: Clone, R: Clone> Window<S, R> {
    /// The rate since the last call. If that was too long ago, or `between` finds that the two
    /// samples do not belong together, it waits for a second sample.
    pub fn rate(
        &self,
        sample: impl Fn() -> Result<S>,
        between: impl Fn(&S, &S, Duration) -> Option<R>,
    ) -> Result<R> {
        self.rate_or_shortcut(sample, between, |_| None)
    }

    /// As [`rate`](Self::rate), but it does not wait if `shortcut` can tell the rate from one
    /// sample, as of a counter that has never moved.
    pub fn rate_or_shortcut(
        &self,
        sample: impl Fn() -> Result<S>,
        between: impl Fn(&S, &S, Duration) -> Option<R>,
        shortcut: impl Fn(&S) -> Option<R>,
    ) -> Result<R> {
        let is_in_background = context::with(|context| context.in_background);
        let state = if is_in_background { &self.background } else { &self.callers };
        // A copy, so that no lock is held while the GPU is read.
        let last = state.lock().clone();
        if let Some(last) = &last
            && time::since(last.time) < self.shortest
        {
            match &last.rate {
                Some(rate) => return Ok(rate.clone()),
                None => waits::pause(self.shortest.saturating_sub(time::since(last.time)))?,
            }
        }

        let first = sample()?;
        let first_time = time::now();
        let known = match last {
            Some(last) if first_time - last.time <= self.longest => {
                between(&last.sample, &first, first_time - last.time)
            }
            _ => shortcut(&first),
        };
        let (time, sample, rate) = match known {
            Some(rate) => (first_time, first, rate),
            None => {
                if let Err(put_off) = waits::pause(self.shortest) {
                    *state.lock() = Some(Last { time: first_time, sample: first, rate: None });
                    return Err(put_off);
                }
                let second = sample()?;
                let time = time::now();
                let rate = between(&first, &second, time - first_time).ok_or(Error::Unavailable)?;
                (time, second, rate)
            }
        };
        *state.lock() = Some(Last { time, sample, rate: Some(rate.clone()) });
        Ok(rate)
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::util::world::{self, Stopwatch};

    /// The rise of a counter that stands at `count`, and the milliseconds that the rise covers.
    fn rise(window: &Window<u64, (u64, u128)>, count: u64) -> (u64, u128) {
        let between = |before: &u64, now: &u64, length: Duration| {
            Some((now.checked_sub(*before)?, length.as_millis()))
        };
        window.rate(|| Ok(count), between).unwrap()
    }

    fn started() -> Window<u64, (u64, u128)> {
        world::install(Rc::new(Stopwatch::default()));
        let window = Window::default();
        assert_eq!(rise(&window, 5), (0, 100));
        window
    }

    #[test]
    fn a_rate_covers_the_time_since_the_last_call_and_is_shared_for_a_moment() {
        let window = started();
        time::sleep(Duration::from_secs(2));
        assert_eq!([rise(&window, 12), rise(&window, 99)], [(7, 2000); 2]);
    }

    #[test]
    fn an_old_sample_or_a_counter_that_restarted_begins_a_new_window() {
        let window = started();
        time::sleep(Duration::from_secs(11));
        assert_eq!(rise(&window, 12), (0, 100));
        time::sleep(Duration::from_secs(1));
        assert_eq!(rise(&window, 1), (0, 100));
    }

    #[test]
    fn windows_that_are_read_together_wait_once_for_the_longest() {
        world::install(Rc::new(Stopwatch::default()));
        let start = time::now();
        let clock = || Ok(time::since(start).as_millis());
        let windows = [20, 100, 100]
            .map(|ms| Window::new(Duration::from_millis(ms), Duration::from_secs(10)));
        let rises = waits::together(|| {
            windows.each_ref().map(|window| window.rate(clock, |before, now, _| Some(now - before)))
        });
        assert_eq!((rises, clock()), ([Ok(100); 3], Ok(100)));
    }

    #[test]
    fn a_read_in_the_background_leaves_the_callers_window_alone() {
        let window = started();
        time::sleep(Duration::from_millis(900));
        in_background(|| rise(&window, 12));
        assert_eq!(rise(&window, 12), (7, 1000));
    }
}
