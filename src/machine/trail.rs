//! Records which paths a piece of work looks at, so that the sources of a reading need no list.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

/// What was done with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Tested, or read as a link. Opening it might wake a GPU.
    Tested,
    Opened,
    Listed,
}

/// Paths in the order that they were looked at, whether or not they exist.
pub type Trail = Vec<(PathBuf, Access)>;

/// Keeps the library, which never records, from touching a thread-local on every read.
static EVER_USED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static SEEN: RefCell<Option<Trail>> = const { RefCell::new(None) };
}

/// Runs `work`, and also gives what this thread did with each path.
pub fn record<T>(work: impl FnOnce() -> T) -> (T, Trail) {
    EVER_USED.store(true, Ordering::Relaxed);
    let outer = SEEN.replace(Some(Vec::new()));
    let result = work();
    let trail = SEEN.replace(outer).unwrap_or_default();
    for (path, access) in &trail {
        note_as(path, *access);
    }
    (result, trail)
}

/// Runs `work` off the record, for files that a reading is checked against but does not come from.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    if !EVER_USED.load(Ordering::Relaxed) {
        return work();
    }
    let outer = SEEN.take();
    let result = work();
    SEEN.set(outer);
    result
}

pub(super) fn note(path: &Path) {
    note_as(path, Access::Tested);
}

pub(super) fn note_as(path: &Path, access: Access) {
    if EVER_USED.load(Ordering::Relaxed) {
        SEEN.with_borrow_mut(|seen| {
            if let Some(seen) = seen {
                seen.push((path.to_owned(), access));
            }
        });
    }
}
