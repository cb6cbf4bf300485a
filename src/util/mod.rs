//! Helpers that know neither GPUs nor the operating system.

pub mod background;
pub mod child;
mod fork;
pub mod log;
pub mod own_files;
pub mod sort;
pub mod text;
pub mod time;
pub mod visible_devices;
pub mod waits;
pub mod window;

pub use fork::ForkLocal;
