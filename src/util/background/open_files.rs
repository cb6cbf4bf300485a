//! Descriptors that must stay open, kept where the host cannot close them and no child inherits them.
#![allow(unsafe_code)]

use std::{sync::Arc, time::Duration};

use super::{
    monitor::Monitor,
    watcher,
    worker::{State, Worker},
};
use crate::{
    gpu::{Error, Result},
    os::Descriptors,
};

/// Files that a worker opens, reads values of `V` from, and closes.
pub struct OpenFiles<V> {
    worker: Worker,
    answer: Arc<Monitor<Option<Result<Vec<V>>>>>,
}

impl<V: Copy + Send + 'static> OpenFiles<V> {
    /// Starts the worker, which opens what is `wanted` and closes it once it has gone unread for
    /// `limit`. It fails with `NotSupported` if there may be no such thread.
    pub fn new<W: Copy + Send + 'static, F: 'static>(
        wanted: Vec<W>,
        open: fn(&[W]) -> Result<F>,
        read: fn(&F) -> Result<Vec<V>>,
        limit: Duration,
    ) -> Result<Self> {
        let answer = Arc::new(Monitor::default());
        let shared = answer.clone();
        let serve = move |state: &Monitor<State>| {
            let files = open(&wanted);
            while state.wait(limit, |state| state.is_asked || state.is_stopped).is_asked {
                *shared.lock() = Some(files.as_ref().map_err(|error| *error).and_then(read));
                state.update(|state| state.is_asked = false);
            }
        };
        // SAFETY: only plain functions and `Copy` values pass, and neither can own a file.
        let worker = unsafe { watcher::start(Descriptors::Own, serve) }?;
        worker.0.lock().holds_files = true;
        Ok(Self { worker, answer })
    }

    /// It fails with `Unavailable` if the files have been closed, as they are at the last shutdown.
    pub fn read(&mut self) -> Result<Vec<V>> {
        self.worker.0.update(|state| state.is_asked = true);
        drop(self.worker.0.wait(Duration::MAX, |state| !state.is_asked || state.has_ended));
        self.answer.lock().take().unwrap_or(Err(Error::Unavailable))
    }

    /// Unlike a drop, this waits until they are closed.
    pub fn close(self) {
        self.worker.0.update(|state| state.is_stopped = true);
        drop(self.worker.0.wait(Duration::MAX, |state| state.has_ended));
    }
}
