//! The GPUs that `-i` names.

use super::failure::Failure;
use crate::{Device, System};

/// In index order, and each once.
pub fn devices<'a>(system: &'a System, ids: Option<&str>) -> Result<Vec<&'a Device>, Failure> {
    if system.devices().is_empty() {
        return Err(match system.nearest_unlisted() {
            Some((_, why)) => Failure::no_devices().advise(format!("a GPU is not listed: {why}")),
            None => Failure::no_devices(),
        });
    }
    let named = |id: &str| {
        system.by_id(id.trim()).ok_or_else(|| {
            Failure::no_devices().advise(format!("-i {id:?} names no single GPU; -L lists them"))
        })
    };
    let mut devices: Vec<_> = match ids {
        Some(ids) => ids.split(',').map(named).collect::<Result<_, _>>()?,
        None => system.devices().iter().collect(),
    };
    devices.sort_by_key(|device| device.index());
    devices.dedup_by_key(|device| device.index());
    Ok(devices)
}
