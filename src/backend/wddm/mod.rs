//! AMD's and Intel's GPUs under Windows's display driver model: on Windows, in WSL2, or in a capture
//! of either. Only the transports that reach a live machine have `unsafe` code.

mod adapter;
mod capture;
mod generation;
mod hip;
mod level_zero;
mod link;
mod load;
mod memory;
mod processes;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod query;
mod radeon;
mod refusals;
mod reply;
mod sensors;
mod sleep;
pub mod transport;

use std::{
    hash::{DefaultHasher, Hash},
    sync::Arc,
};

use adapter::Adapter;
use query::{Info, Query};
use transport::Transport;

use super::{Backend, Found, Request};
use crate::{
    gpu::{Error, Fallback, Gpu, Layered, Result},
    machine::{Dir, Machine},
    util::context,
};

const AMD: u16 = 0x1002;
const INTEL: u16 = 0x8086;

pub const BACKEND: Backend = Backend {
    fingerprint,
    release: transport::release,
    support: super::support::Support { record: capture::record, ..super::support::Support::NONE },
    ..Backend::new("wddm", discover)
};

/// A refusal that may pass, so that it is not remembered as something that the GPU lacks.
fn not_supported_for_now() -> Error {
    context::with(|context| context.met_fault = true);
    Error::NotSupported
}

fn discover(machine: &Machine, _: &Request) -> Result<Found> {
    match transport::open(&machine.root)? {
        Some(transport) => gpus(&transport),
        None => Ok(Vec::new()),
    }
}

/// The GPUs that a transport leads to, each under its vendor's library.
fn gpus(transport: &Arc<dyn Transport>) -> Result<Found> {
    let mut found = Found::new();
    for adapter in adapters(transport)? {
        let library = vendor_layer(&adapter);
        let gpu = match adapter.identity().pci.vendor_id {
            // ADL's figures are those of AMD's own overlay.
            AMD => Layered::new(library, adapter),
            // Level Zero's temperature is the hot spot's.
            _ => Layered::new(adapter, library),
        };
        found.push(Box::new(gpu));
    }
    Ok(found)
}

fn vendor_layer(adapter: &Arc<Adapter>) -> Arc<dyn Gpu> {
    match adapter.identity().pci.vendor_id {
        AMD => Arc::new(radeon::Radeon(adapter.clone())),
        _ => Arc::new(level_zero::LevelZero::new(adapter.clone())),
    }
}

/// AMD's and Intel's adapters, in Windows's order.
fn adapters(transport: &Arc<dyn Transport>) -> Result<Vec<Arc<Adapter>>> {
    let mut connection = match transport.connect() {
        Ok(connection) => connection,
        Err(Error::Exhausted) => return Err(Error::Exhausted),
        // A node that is closed to this process leads to no GPU.
        Err(_) => return Ok(Vec::new()),
    };
    let list = connection.ask(Query::Adapters).optional()?.unwrap_or_default();
    let mut adapters: Vec<Adapter> = Vec::new();
    for (position, luid) in reply::adapters(&list).into_iter().enumerate() {
        match Adapter::new(transport, &mut *connection, luid, position) {
            Ok(new) if adapters.iter().all(|known| known.address() != new.address()) => {
                adapters.push(new);
            }
            // A list that lacks a GPU for a moment would shift the indices of the others.
            Err(error @ (Error::Unavailable | Error::Exhausted)) => return Err(error),
            _ => {}
        }
    }
    let identities = adapters.iter_mut().map(|adapter| &mut adapter.identity);
    let radeons = identities.filter(|gpu| gpu.pci.vendor_id == AMD).collect();
    let added = reply::added_ids(&connection.ask(Query::AddedIds).unwrap_or_default());
    hip::place(radeons, transport.host(), &added);
    Ok(adapters.into_iter().map(Arc::new).collect())
}

/// An adapter gets a new LUID when its driver is updated or restarted.
fn fingerprint(root: &Dir, hasher: &mut DefaultHasher) {
    let Ok(Some(transport)) = transport::open(root) else { return };
    let list = transport.connect().and_then(|mut connection| connection.ask(Query::Adapters));
    reply::adapters(&list.unwrap_or_default()).hash(hasher);
    hip::fingerprint(hasher);
}

/// The PCI vendors of all of a machine's adapters. `None` if they cannot be told.
pub fn vendors(root: &Dir) -> Option<Vec<u16>> {
    let transport = transport::open(root).ok()??;
    let mut connection = transport.connect().ok()?;
    let mut vendors = Vec::new();
    for luid in reply::adapters(&connection.ask(Query::Adapters).ok()?) {
        let ids = connection.ask(Query::Info(luid, Info::DeviceIds)).ok()?;
        vendors.push(reply::device_ids(&ids).ok()?.vendor_id);
    }
    Some(vendors)
}
