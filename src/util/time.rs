//! The library's clock. All of its time comes from here, so that tests can drive it.

use std::{
    thread,
    time::{Duration, Instant, SystemTime},
};

/// The present moment.
pub fn now() -> Instant {
    #[cfg(any(test, feature = "simulation"))]
    if let Some(now) = super::world::now() {
        return now;
    }
    Instant::now()
}

/// The time that has passed since `moment`.
pub fn since(moment: Instant) -> Duration {
    now().saturating_duration_since(moment)
}

/// Until when the result of a search that began at `start` is shared: for ten times as long as it
/// took, so that callers who ask without pause spend a tenth of their time on it.
pub fn shared_until(start: Instant) -> Instant {
    now() + (since(start) * 10).clamp(Duration::from_millis(2), Duration::from_millis(500))
}

/// The date and time of day, which can go back. It is only for the timestamps that callers get.
pub fn wall_clock() -> SystemTime {
    #[cfg(any(test, feature = "simulation"))]
    if let Some(now) = super::world::wall_clock() {
        return now;
    }
    SystemTime::now()
}

pub fn sleep(duration: Duration) {
    #[cfg(any(test, feature = "simulation"))]
    if let Some(world) = super::world::current() {
        return world.sleep(duration);
    }
    thread::sleep(duration);
}
