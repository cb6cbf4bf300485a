//! Windows. Each item's contract is written at its twin in `linux`.

pub mod affinity;
pub mod changes;
pub mod drivers;
pub mod errno;
pub mod file;
pub mod folder;
pub mod ioctl;
pub mod isolated;
pub mod library;
pub mod loader;
pub mod names;
pub mod paths;
pub mod perf;
pub mod process;
pub mod program;
pub mod search;
pub mod shell;
pub mod text;
pub mod thread;
pub mod user;

use std::io;

/// The failure of everything that Windows does not have.
fn not_supported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "not supported on this system")
}
