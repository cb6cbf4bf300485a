//! The three ways to the graphics kernel: `gdi32.dll`, WSL2's `/dev/dxg`, and a capture.

mod adl;
mod counters;
mod d3dkmt;
mod devices;
mod dxg;
mod gdi32;
mod kernel32;
mod level_zero;
pub mod replay;
mod started;

use std::{sync::Arc, time::Instant};

use super::query::Query;
use crate::{
    gpu::{Error, Result},
    machine::Dir,
    os::library::Library,
    util::{ForkLocal, time},
};

pub use dxg::NODE;
pub use level_zero::is_left_to_host;

/// The system that the replies come from, which need not be the one that we run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Windows,
    Wsl,
}

pub trait Transport: Send + Sync {
    fn host(&self) -> Host;

    /// Starts the queries of one reading.
    fn connect(&self) -> Result<Box<dyn Connection + '_>>;
}

/// It holds the descriptor and the adapters' handles, none of which outlives a call of the library.
pub trait Connection {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>>;

    /// The moment that the last reply describes.
    fn time(&self) -> Instant {
        time::now()
    }
}

/// The transport of the machine under `root`, if it has one.
pub fn open(root: &Dir) -> Result<Option<Arc<dyn Transport>>> {
    if root.is_running_machine() {
        if let Some(gdi32) = gdi32::Gdi32::get() {
            return Ok(Some(Arc::new(gdi32)));
        }
    } else if root.has(replay::FILE) {
        return Ok(Some(Arc::new(replay::Replay::open(root)?)));
    }
    Ok(if root.has(NODE) { Some(Arc::new(dxg::Dxg(root.clone()))) } else { None })
}

/// Stops what runs in the vendors' libraries. They are started again when they are next needed.
pub fn release() {
    adl::release();
    level_zero::release();
}

/// A DLL from System32. It is never unloaded, since its threads and our pointers into it live on.
#[allow(unsafe_code)]
fn system_library(name: &'static str) -> Result<&'static Library> {
    static LOADED: ForkLocal<Vec<(&str, &Library)>> = ForkLocal::new();
    if let Some((_, library)) = LOADED.lock().iter().find(|(loaded, _)| *loaded == name) {
        return Ok(library);
    }
    // SAFETY: only an administrator can put a file there, and these are meant for any process.
    let library = unsafe { Library::open_system(name) }.map_err(|_| Error::NotSupported)?;
    let library = Box::leak(Box::new(library));
    LOADED.lock().push((name, library));
    Ok(library)
}

/// A text as Windows takes it.
fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}
