//! Linux.

pub mod affinity;
pub mod changes;
mod descriptors;
pub mod drivers;
pub mod errno;
pub mod file;
pub mod folder;
pub mod ioctl;
#[cfg_attr(not(target_env = "gnu"), path = "../windows/isolated.rs")]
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
