//! Records which paths a piece of work looks at, so that the sources of a reading need no list.

use std::path::{Path, PathBuf};

use crate::util::context;
pub use crate::util::context::Access;

/// Paths in the order that they were looked at, whether or not they exist.
pub type AccessLog = Vec<(PathBuf, Access)>;

/// Runs `work`, and also gives what this thread did with each path.
pub fn record<T>(work: impl FnOnce() -> T) -> (T, AccessLog) {
    let (result, log) = context::scoped(|context| &mut context.accesses, Some(Vec::new()), work);
    let log = log.unwrap_or_default();
    for (path, access) in &log {
        note(path, *access);
    }
    (result, log)
}

/// Runs `work` off the record, for files that a reading is checked against but does not come from.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    context::scoped(|context| &mut context.accesses, None, work).0
}

/// Whether this thread's work is on the record, and so must open files that it would rather not.
pub fn is_recording() -> bool {
    context::with(|context| context.accesses.is_some())
}

pub(super) fn note(path: &Path, access: Access) {
    context::with(|context| {
        if let Some(log) = &mut context.accesses {
            log.push((path.to_owned(), access));
        }
    });
}
