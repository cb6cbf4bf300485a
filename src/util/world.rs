//! Lets a test stand in for the drivers and the clock. It exists only in tests.

use std::{
    cell::RefCell,
    io,
    path::Path,
    rc::Rc,
    time::{Duration, Instant, SystemTime},
};

/// A machine that changes with time. Folders, links and fixed files lie in a real tree.
pub trait World {
    /// The time since the simulation began.
    fn now(&self) -> Duration;

    /// Lets time pass while the library waits.
    fn sleep(&self, duration: Duration);

    /// The content of a file, or `None` for the real file's. Opening a device node counts as a read.
    fn read(&self, _: &Path) -> Option<io::Result<Vec<u8>>> {
        None
    }

    /// The outcome of a write, or `None` to write the real file.
    fn write(&self, _: &Path, _: &[u8]) -> Option<io::Result<()>> {
        None
    }
}

thread_local! {
    static WORLD: RefCell<Option<Rc<dyn World>>> = const { RefCell::new(None) };
    static START: (Instant, SystemTime) = (Instant::now(), SystemTime::now());
}

/// Puts the calling thread in a simulation. The library starts no thread from it.
pub fn install(world: Rc<dyn World>) {
    WORLD.set(Some(world));
}

pub(crate) fn current() -> Option<Rc<dyn World>> {
    WORLD.with_borrow(Clone::clone)
}

pub(crate) fn now() -> Option<Instant> {
    Some(START.with(|start| start.0) + current()?.now())
}

pub(crate) fn wall_clock() -> Option<SystemTime> {
    Some(START.with(|start| start.1) + current()?.now())
}

/// A world that has only a clock, for unit tests.
#[cfg(test)]
#[derive(Default)]
pub(crate) struct Stopwatch(std::cell::Cell<Duration>);

#[cfg(test)]
impl World for Stopwatch {
    fn now(&self) -> Duration {
        self.0.get()
    }

    fn sleep(&self, duration: Duration) {
        self.0.set(self.0.get() + duration);
    }
}
