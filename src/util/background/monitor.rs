//! A value that threads wait on.
#![allow(clippy::disallowed_types, reason = "each is reached only through a ForkLocal")]

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

#[derive(Default)]
pub struct Monitor<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Monitor<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the value, and wakes those who wait.
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    /// Waits until the value `is_ready`, or for `limit`.
    pub fn wait(&self, limit: Duration, is_ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        let result = self.changed.wait_timeout_while(self.lock(), limit, |value| !is_ready(value));
        result.unwrap_or_else(PoisonError::into_inner).0
    }
}
