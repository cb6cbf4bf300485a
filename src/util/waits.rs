//! Waiting for a reading's second sample, alone or together with other readings.

use std::time::Duration;

use super::{context, time};
use crate::gpu::{Error, Result};

/// Waits before the next sample. In [`together`] it fails at once with [`Error::Unavailable`]: the
/// caller keeps the samples that it has, and goes on from them when it is called again.
pub fn pause(length: Duration) -> Result<()> {
    let Some(longest) = context::with(|context| context.deferred_wait) else {
        time::sleep(length);
        return Ok(());
    };
    // A wait of zero would look like none.
    let longest = longest.max(length).max(Duration::from_micros(1));
    context::with(|context| context.deferred_wait = Some(longest));
    Err(Error::Unavailable)
}

/// Runs `read`, whose readings all take their first sample at once. If any needs another, it sleeps
/// for the longest of their waits and runs `read` again, so a hundred readings wait as long as one.
pub fn together<T>(mut read: impl FnMut() -> T) -> T {
    /// No reading takes more samples than this, unless its counter keeps restarting.
    const MOST_SAMPLES: usize = 4;
    for _ in 0..MOST_SAMPLES {
        let (result, wait) =
            context::scoped(|context| &mut context.deferred_wait, Some(Duration::ZERO), &mut read);
        match wait {
            Some(wait) if !wait.is_zero() => time::sleep(wait),
            _ => return result,
        }
    }
    read()
}
