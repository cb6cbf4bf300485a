//! State that is safe across `fork`.
//!
//! A child has only the thread that forked, so a lock that another thread held stays locked for
//! ever. So `clippy.toml` forbids a plain `Mutex`, `OnceLock` or `LazyLock`.
//!
//! # Lock order
//!
//! A thread takes locks only in this order, and never two of one line.
//!
//! 1. The dynamic loader's, which a host holds when a library's constructor calls us.
//! 2. `abi::session`'s, around the init count.
//! 3. A sensor's jobs, or a back end's state.
//! 4. The list of threads in `util::background`.
//! 5. The rest, which are held only to read or change a value.
//!
//! So while any of ours is held, nothing may call `dlopen`, `dlsym`, `dladdr` or a vendor's library,
//! or first use a thread-local that has a destructor. Where that cannot be helped, all who want the
//! lock use [`ForkLocal::lock_or_give_up`].
#![allow(clippy::disallowed_types)]

use std::{
    sync::{Mutex, MutexGuard, PoisonError, TryLockError},
    thread,
    time::Duration,
};

use once_cell::race::OnceBox;

use super::process;

/// A lock whose content a forked child abandons: there it starts again from `T::default()`.
#[derive(Default)]
pub struct ForkLocal<T>(OnceBox<Generation<T>>);

struct Generation<T> {
    number: usize,
    value: Mutex<T>,
    child: ForkLocal<T>,
}

impl<T> ForkLocal<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }
}

impl<T: Default> ForkLocal<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.mutex().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits five seconds or so. The holder may be waiting for the loader's lock, and the caller
    /// may have that.
    pub fn lock_or_give_up(&self) -> Option<MutexGuard<'_, T>> {
        for _ in 0..5000 {
            match self.mutex().try_lock() {
                Ok(value) => return Some(value),
                Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
            }
        }
        None
    }

    fn mutex(&self) -> &Mutex<T> {
        let number = process::fork_generation();
        let mut cell = self;
        loop {
            let generation = cell.0.get_or_init(|| {
                Box::new(Generation { number, value: Mutex::default(), child: Self::new() })
            });
            if generation.number == number {
                return &generation.value;
            }
            cell = &generation.child;
        }
    }
}

impl<T> Drop for ForkLocal<T> {
    fn drop(&mut self) {
        // A parent's value may be half changed, or own a thread that does not exist here.
        if self.0.get().is_some_and(|first| first.number != process::fork_generation()) {
            std::mem::forget(std::mem::replace(&mut self.0, OnceBox::new()));
        }
    }
}
