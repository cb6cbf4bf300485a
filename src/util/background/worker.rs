//! A thread that works until its handle is dropped.
#![allow(unsafe_code)]

use std::{sync::Arc, time::Duration};

use super::{monitor::Monitor, watcher};
use crate::{gpu::Result, os::Descriptors, util::time};

/// It belongs in a `ForkLocal`, since a forked child does not have the thread.
pub struct Worker(pub(super) Arc<Monitor<State>>);

#[derive(Default)]
pub(super) struct State {
    /// Whether it serves [`OpenFiles`](super::OpenFiles), and whether a caller waits for that.
    pub holds_files: bool,
    pub is_asked: bool,
    pub is_stopped: bool,
    pub has_ended: bool,
}

impl Worker {
    /// Calls `job` once in every `period`, with a count of the calls. It fails if there can be no
    /// thread.
    ///
    /// # Safety
    /// With [`Descriptors::Own`], no open file may pass between `job` and another thread.
    pub unsafe fn every(
        period: Duration,
        descriptors: Descriptors,
        job: impl Fn(u64) + Send + 'static,
    ) -> Result<Self> {
        let work = move |state: &Monitor<State>| {
            let (mut count, mut pause) = (0, period);
            watcher::despite_panics(|| {
                while !state.wait(pause, |state| state.is_stopped).is_stopped {
                    let start = time::now();
                    count += 1;
                    job(count);
                    pause = period.saturating_sub(time::since(start));
                }
            });
        };
        // SAFETY: by the caller's promise.
        unsafe { watcher::start(descriptors, work) }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.update(|state| state.is_stopped = true);
    }
}
