//! Starts the workers, and the thread that watches over them.
//!
//! A process ends with its last thread, which runs the exit handlers and flushes the host's files.
//! A worker cannot, as it lacks the host's descriptors. The watcher has them but opens none: it is
//! the last of ours to end, and it ends the process if the host's threads go first.
#![allow(unsafe_code)]

use std::{
    cell::Cell,
    io::{self, ErrorKind},
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use super::{
    monitor::Monitor,
    worker::{State, Worker},
};
use crate::{
    gpu::{Error, Result},
    os::{
        Descriptors,
        thread::{self, Thread},
    },
    util::{
        ForkLocal,
        log::{self, log},
        time,
    },
};

/// How often the watcher looks whether the host's threads have ended.
const WATCH_PERIOD: Duration = Duration::from_millis(500);

static THREADS: ForkLocal<Arc<Monitor<Threads>>> = ForkLocal::new();
static ARE_ALLOWED: AtomicBool = AtomicBool::new(true);
/// Set once the kernel or a sandbox has ruled workers out.
static ARE_REFUSED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Threads {
    watcher: Option<Thread>,
    is_watching: bool,
    workers: Vec<(Thread, Arc<Monitor<State>>)>,
}

fn threads() -> Arc<Monitor<Threads>> {
    THREADS.lock().clone()
}

/// Sets whether threads may start.
pub fn allow(allowed: bool) {
    ARE_ALLOWED.store(allowed, Relaxed);
}

pub fn is_in_worker() -> bool {
    IS_WORKER.get()
}

/// Runs `work` on a new worker.
///
/// # Safety
/// As for [`Thread::spawn`].
pub(super) unsafe fn start(
    descriptors: Descriptors,
    work: impl FnOnce(&Monitor<State>) + Send + 'static,
) -> Result<Worker> {
    if !ARE_ALLOWED.load(Relaxed) || ARE_REFUSED.load(Relaxed) {
        return Err(Error::NotSupported);
    }
    if !thread::may_start()? {
        return Err(refuse("a seccomp filter might kill the process for it"));
    }
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::Unsupported => refuse("the kernel will not give one its own descriptors"),
        _ => Error::Exhausted,
    };
    let (all, state) = (threads(), Arc::new(Monitor::<State>::default()));
    let mut threads = all.lock();
    if !threads.is_watching {
        let all = all.clone();
        let watch = move || despite_panics(|| watch(&all));
        // SAFETY: it has the host's descriptors.
        let watcher = unsafe { Thread::spawn(Descriptors::Hosts, watch) }.map_err(failure)?;
        (threads.watcher, threads.is_watching) = (Some(watcher), true);
    }
    let (shared_all, shared_state) = (all.clone(), state.clone());
    let run = move || {
        IS_WORKER.set(true);
        let _ = panic::catch_unwind(AssertUnwindSafe(|| work(&shared_state)));
        shared_all.update(|_| shared_state.update(|state| state.has_ended = true));
    };
    // SAFETY: by the caller's promise.
    let thread = unsafe { Thread::spawn(descriptors, run) }.map_err(failure)?;
    threads.workers.push((thread, state.clone()));
    Ok(Worker(state))
}

fn refuse(reason: &str) -> Error {
    ARE_REFUSED.store(true, Relaxed);
    log!(Warn, "no thread is used, as {reason}");
    Error::NotSupported
}

/// Runs `work` again whenever it panics.
pub(super) fn despite_panics(mut work: impl FnMut()) {
    while panic::catch_unwind(AssertUnwindSafe(&mut work)).is_err() {
        time::sleep(Duration::from_millis(50));
    }
}

fn watch(all: &Monitor<Threads>) {
    let has_ended = |(_, state): &(Thread, Arc<Monitor<State>>)| state.lock().has_ended;
    let mut is_watching = true;
    while is_watching {
        let has_news = |it: &Threads| it.workers.is_empty() || it.workers.iter().any(has_ended);
        let mut threads = all.wait(WATCH_PERIOD, has_news);
        let ended: Vec<_> = threads.workers.extract_if(.., |worker| has_ended(worker)).collect();
        drop(threads);
        for (worker, _) in ended {
            worker.join();
        }
        log::print_held();
        if thread::has_main_ended() && have_the_others_ended() {
            // The host's exit handlers may shut NVML down, which must not wait for this thread.
            all.update(|threads| threads.watcher = None);
            thread::exit_as_last_thread();
        }
        all.update(|threads| {
            is_watching = !threads.workers.is_empty();
            threads.is_watching = is_watching;
        });
    }
}

/// That takes opening files, so a thread with its own descriptors is asked.
fn have_the_others_ended() -> bool {
    let answer = Arc::new(AtomicBool::new(false));
    let shared = answer.clone();
    let look = move || shared.store(thread::have_the_others_ended(), Relaxed);
    // SAFETY: only a flag passes.
    if let Ok(thread) = unsafe { Thread::spawn(Descriptors::Own, look) } {
        thread.join();
        return answer.load(Relaxed);
    }
    thread::have_the_others_ended()
}

/// Closes all [`OpenFiles`](super::OpenFiles).
pub fn close_open_files() {
    for (_, state) in &threads().lock().workers {
        state.update(|state| state.is_stopped |= state.holds_files);
    }
}

pub fn stop_all() {
    for (_, state) in &threads().lock().workers {
        state.update(|state| state.is_stopped = true);
    }
}

/// Waits until the workers that were stopped have gone, and the watcher too if that leaves none.
pub fn wait_for_stopped() {
    /// One that is stuck in a read for longer ends by itself.
    const PATIENCE: Duration = Duration::from_secs(1);
    let all = threads();
    let mut threads = all.wait(PATIENCE, |threads| {
        let is_any_ending = threads.workers.iter().any(|(_, state)| state.lock().is_stopped);
        let is_watcher_ending = threads.is_watching && threads.workers.is_empty();
        threads.watcher.is_none() || !is_any_ending && !is_watcher_ending
    });
    if !threads.is_watching
        && let Some(watcher) = threads.watcher.take()
    {
        drop(threads);
        watcher.join();
    }
}
