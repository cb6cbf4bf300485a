//! Waiting for a reading's second sample, alone or together with other readings.

use std::time::Duration;

use super::time;
use crate::{
    gpu::{Error, Result},
    os::thread_word::ThreadWord,
};

/// 0, but while this thread is in [`together`]: then 1 more than the longest wait that has been put
/// off, in microseconds.
static PUT_OFF: ThreadWord = ThreadWord::new();

/// Waits before the next sample. In [`together`] it fails at once with [`Error::Unavailable`]: the
/// caller keeps the samples that it has, and goes on from them when it is called again.
pub fn pause(length: Duration) -> Result<()> {
    match PUT_OFF.get() {
        0 => {
            time::sleep(length);
            Ok(())
        }
        longest => {
            let microseconds = length.as_nanos().div_ceil(1000).max(1) as usize;
            PUT_OFF.set(longest.max(1 + microseconds));
            Err(Error::Unavailable)
        }
    }
}

/// Runs `read`, whose readings all take their first sample at once. If any needs another, it sleeps
/// for the longest of their waits and runs `read` again, so a hundred readings wait as long as one.
pub fn together<T>(mut read: impl FnMut() -> T) -> T {
    /// No reading takes more samples than this, unless its counter keeps restarting.
    const MOST_SAMPLES: usize = 4;
    for _ in 0..MOST_SAMPLES {
        PUT_OFF.set(1);
        let result = read();
        let microseconds = PUT_OFF.get() - 1;
        PUT_OFF.set(0);
        if microseconds == 0 {
            return result;
        }
        time::sleep(Duration::from_micros(microseconds as u64));
    }
    read()
}
