//! A vendor's library, which is started when it is first needed, and again after a failure.

use std::time::{Duration, Instant};

use crate::{
    backend::wddm::not_supported_for_now,
    gpu::{Error, Result},
    util::{ForkLocal, time},
};

/// How long a failed start is not repeated, if the library was busy and otherwise. One takes up
/// to 60 ms.
const PAUSE_IF_BUSY: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_secs(10);

/// The lock is held while the library is called, so it is only ever taken with `lock_or_give_up`.
pub struct Started<T>(ForkLocal<Option<Attempt<T>>>);

struct Attempt<T> {
    time: Instant,
    library: Result<T>,
}

impl<T> Started<T> {
    pub const fn new() -> Self {
        Self(ForkLocal::new())
    }

    /// Runs `work` on the library. If that gives [`Error::Lost`], the driver has restarted under the
    /// library, which is then started afresh. D3DKMT tells whether a GPU has gone for good.
    pub fn with<R>(
        &self,
        start: fn() -> Result<T>,
        work: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let mut last = self.0.lock_or_give_up().ok_or(Error::Unavailable)?;
        last.take_if(|last| match last.library {
            Ok(_) => false,
            Err(Error::Unavailable) => time::since(last.time) > PAUSE_IF_BUSY,
            Err(_) => time::since(last.time) > PAUSE,
        });
        let attempt = last.get_or_insert_with(|| Attempt { library: start(), time: time::now() });
        let result = match &mut attempt.library {
            Ok(library) => work(library),
            Err(Error::Unavailable) => return Err(Error::Unavailable),
            Err(_) => return Err(not_supported_for_now()),
        };
        if matches!(result, Err(Error::Lost)) {
            *attempt = Attempt { library: Err(Error::Unavailable), time: time::now() };
            return Err(Error::Unavailable);
        }
        result
    }

    /// Lets go of the library, if it is running and `is_unused`.
    pub fn end_if(&self, is_unused: impl FnOnce(&mut T) -> bool) {
        if let Some(mut last) = self.0.lock_or_give_up() {
            last.take_if(|last| last.library.as_mut().is_ok_and(is_unused));
        }
    }

    /// Lets go of the library, or forgets that it failed.
    pub fn reset(&self) {
        if let Some(mut last) = self.0.lock_or_give_up() {
            *last = None;
        }
    }
}
