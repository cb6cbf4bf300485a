//! The one per-thread value that a read depends on, besides its arguments.
//!
//! It passes between the top of a call and the file that is read at the bottom. The back ends lie
//! in between, and would otherwise have to hand it on in every method.

use std::{
    cell::RefCell,
    mem::{self, ManuallyDrop},
    path::PathBuf,
    time::Duration,
};

pub struct Context {
    /// Whether no caller has asked for this read: see [`super::window::in_background`].
    pub in_background: bool,
    /// The longest wait that has been put off, while in [`super::waits::together`].
    pub deferred_wait: Option<Duration>,
    /// Whether a file could not be read for a reason that may pass.
    pub met_fault: bool,
    /// The paths that have been looked at, while `doctor` or `capture` records them.
    pub accesses: Option<Vec<(PathBuf, Access)>>,
}

/// What was done with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Tested, or read as a link. Opening it might wake a GPU.
    Tested,
    Opened,
    Listed,
}

thread_local! {
    // It has no destructor, since to register one takes the loader's lock. Outside `scoped` it owns
    // no memory.
    static CONTEXT: RefCell<ManuallyDrop<Context>> = const {
        let plain = Context { in_background: false, deferred_wait: None, met_fault: false, accesses: None };
        RefCell::new(ManuallyDrop::new(plain))
    };
}

/// Lends this thread's context. `action` must not read a file.
pub fn with<T>(action: impl FnOnce(&mut Context) -> T) -> T {
    CONTEXT.with_borrow_mut(|context| action(context))
}

/// Runs `work` with one field set to `value`, and also gives what that field has become. The field
/// then has its earlier value again, even after a panic.
pub fn scoped<F: Default, T>(
    field: fn(&mut Context) -> &mut F,
    value: F,
    work: impl FnOnce() -> T,
) -> (T, F) {
    struct Guard<F>(fn(&mut Context) -> &mut F, F);
    impl<F> Drop for Guard<F> {
        fn drop(&mut self) {
            with(|context| mem::swap(self.0(context), &mut self.1));
        }
    }
    let _guard = Guard(field, with(|context| mem::replace(field(context), value)));
    let result = work();
    (result, with(|context| mem::take(field(context))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_leaves_no_field_set() {
        let panics = || scoped(|context| &mut context.in_background, true, || panic!("in a read"));
        assert!(std::panic::catch_unwind(panics).is_err());
        assert!(!with(|context| context.in_background));
    }
}
