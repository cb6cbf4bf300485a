//! The event sets that C callers hold, by their handles.

use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use super::status::{INVALID_ARGUMENT, Status};
use omnivml::{EventSet, internal::ForkLocal};

/// A handle is a number, not an address. None is used twice, so one that was freed is never
/// mistaken for another, and no small integer is one.
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x4556_0001);
/// A forked child has none of its parent's.
static SETS: ForkLocal<BTreeMap<usize, Arc<EventSet>>> = ForkLocal::new();

pub fn create() -> usize {
    let handle = NEXT_HANDLE.fetch_add(1, Relaxed);
    SETS.lock().insert(handle, Arc::default());
    handle
}

pub fn find(handle: usize) -> Status<Arc<EventSet>> {
    SETS.lock().get(&handle).cloned().ok_or(INVALID_ARGUMENT)
}

pub fn free(handle: usize) -> Status {
    let set = SETS.lock().remove(&handle);
    if set.is_some() { Ok(()) } else { Err(INVALID_ARGUMENT) }
}

pub fn free_all() {
    // The lock is let go before the sets close their queues.
    let sets = mem::take(&mut *SETS.lock());
    drop(sets);
}
