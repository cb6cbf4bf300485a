//! The library's own threads, and the rules that keep them out of the host's way.
//!
//! A worker starts on demand, takes no signals, and has its own table of descriptors. One more
//! thread, the watcher, sees to it that none outlives the host's. A forked child has none, and
//! starts its own.

mod monitor;
mod open_files;
mod watcher;
mod worker;

pub use open_files::OpenFiles;
pub use watcher::{allow, close_open_files, is_in_worker, stop_all, wait_for_stopped};
pub use worker::Worker;
