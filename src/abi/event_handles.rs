//! The event sets that C callers hold.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use omnivml::internal::ForkLocal;

/// A handle is a number, not an address. None is used twice, so one that was freed is never
/// mistaken for another, and no small integer is one.
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x4556_0001);
/// A forked child has none of its parent's.
static SETS: ForkLocal<BTreeSet<usize>> = ForkLocal::new();

pub fn create() -> usize {
    let handle = NEXT_HANDLE.fetch_add(1, Relaxed);
    SETS.lock().insert(handle);
    handle
}

pub fn exists(handle: usize) -> bool {
    SETS.lock().contains(&handle)
}

pub fn free(handle: usize) {
    SETS.lock().remove(&handle);
}

pub fn free_all() {
    SETS.lock().clear();
}
