//! Helpers that know no driver: time, text, threads and logging.

pub mod background;
pub mod context;
pub mod log;
pub mod own_files;
pub mod text;
pub mod time;
pub mod visible_devices;
pub mod waits;
pub mod window;
#[cfg(any(test, feature = "simulation"))]
pub mod world;

pub use crate::os::ForkLocal;
