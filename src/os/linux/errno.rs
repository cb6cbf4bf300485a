//! What the kernel's error numbers mean when a driver gives them.

use std::io;

use crate::os::Failure;

/// Classifies a failed read. Drivers say EPERM for "not now"; a true denial is EACCES.
pub fn of_read(error: &io::Error) -> Failure {
    match error.raw_os_error() {
        Some(libc::EBUSY | libc::EPERM | libc::EAGAIN | libc::EINTR) => Failure::Busy,
        Some(libc::EACCES) => Failure::Denied,
        Some(libc::ENODEV) => Failure::Gone,
        Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM) => Failure::Exhausted,
        _ => Failure::Other,
    }
}

/// Classifies a failed write.
pub fn of_write(error: &io::Error) -> Failure {
    match error.raw_os_error() {
        Some(libc::EPERM | libc::EROFS) => Failure::Denied,
        Some(libc::EINVAL | libc::ERANGE) => Failure::BadValue,
        _ => of_read(error),
    }
}

/// Whether the device failed to answer. The same read may work a moment later.
pub fn is_io_error(error: &io::Error) -> bool {
    // amdgpu gives ETIME when its firmware is silent.
    matches!(error.raw_os_error(), Some(libc::EIO | libc::ETIME | libc::ETIMEDOUT))
}

/// Whether a container's device cgroup refused access, as opposed to the file's own mode.
pub fn is_denied_by_cgroup(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EPERM)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_enodev_means_lost() {
        for (errno, expected) in [
            (libc::EINVAL, Failure::Other),
            (libc::EOPNOTSUPP, Failure::Other),
            (libc::EIO, Failure::Other),
            (libc::EBUSY, Failure::Busy),
            (libc::EPERM, Failure::Busy),
            (libc::EACCES, Failure::Denied),
            (libc::ENODEV, Failure::Gone),
            (libc::EMFILE, Failure::Exhausted),
        ] {
            assert_eq!(of_read(&io::Error::from_raw_os_error(errno)), expected);
        }
    }
}
