//! Why a reading or a change failed.

use std::io;

use crate::os::{Failure, errno};

/// Why a reading or a change failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The hardware cannot tell, or what it told cannot be true.
    #[error("not supported")]
    NotSupported,
    /// The driver will not answer now (the GPU is resetting or changing power state) but may later.
    #[error("not available at the moment")]
    Unavailable,
    /// The caller lacks the right.
    #[error("no permission")]
    NoPermission,
    /// The GPU was unplugged or unbound from its driver.
    #[error("the GPU is lost")]
    Lost,
    /// An index or a value is out of range.
    #[error("invalid argument")]
    InvalidArgument,
    /// Nothing matches.
    #[error("not found")]
    NotFound,
    /// The process is out of descriptors, memory or threads.
    #[error("out of resources")]
    Exhausted,
    /// The machine has no GPU that can be listed.
    #[error("no GPU driver is loaded")]
    NoDriver,
    /// The driver or the firmware did not carry out a change that the GPU supports.
    #[error("the driver failed to make the change")]
    Failed,
    /// The GPU's owner has set it in a way that the change would undo for good.
    #[error("another program has set it by hand, in a way that could not be put back")]
    OwnerHasControl,
    /// A change was not made, since the note of what it replaces could not be kept.
    #[error(
        "its note in /run/omnivml is in use, is of another version, or is not root's alone to write"
    )]
    NoNote,
    /// NVIDIA's own library failed with this `nvmlReturn_t`, which no other variant stands for.
    #[error("NVIDIA's library says: {}", super::return_code_text((*.0).into()).to_string_lossy())]
    Nvidia(u16),
}

/// The result of a reading or a change.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<io::Error> for Error {
    /// Classifies a failed read.
    fn from(error: io::Error) -> Self {
        errno::of_read(&error).into()
    }
}

/// Chains the sources of one reading.
pub trait Fallback<T> {
    /// Tries `next` if this source has no such value. Other failures are not hidden.
    fn or_try(self, next: impl FnOnce() -> Result<T>) -> Result<T>;

    /// Gives `None` if this source has no such value.
    fn optional(self) -> Result<Option<T>>;
}

impl<T> Fallback<T> for Result<T> {
    fn or_try(self, next: impl FnOnce() -> Result<T>) -> Result<T> {
        match self {
            Err(Error::NotSupported) => next(),
            other => other,
        }
    }

    fn optional(self) -> Result<Option<T>> {
        match self {
            Err(Error::NotSupported) => Ok(None),
            other => other.map(Some),
        }
    }
}

#[doc(hidden)]
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Busy => Self::Unavailable,
            Failure::Denied => Self::NoPermission,
            Failure::Gone => Self::Lost,
            Failure::Exhausted => Self::Exhausted,
            Failure::BadValue => Self::InvalidArgument,
            Failure::Other => Self::NotSupported,
        }
    }
}
