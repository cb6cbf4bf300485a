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
        find(system, id.trim()).ok_or_else(|| {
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

fn find<'a>(system: &'a System, id: &str) -> Option<&'a Device> {
    // A serial number can be all digits too, but not so few.
    if id.len() <= 4
        && let Ok(index) = id.parse::<usize>()
    {
        return system.devices().get(index);
    }
    let by_uuid = id.parse().ok().and_then(|uuid| system.by_uuid(uuid).ok());
    by_uuid
        .or_else(|| system.by_address(id.parse().ok()?).ok())
        .or_else(|| by_uuid_prefix(system, id))
        .or_else(|| system.by_serial(id).ok())
}

/// CUDA takes the start of a UUID, so scripts pass on such values of `CUDA_VISIBLE_DEVICES`.
fn by_uuid_prefix<'a>(system: &'a System, id: &str) -> Option<&'a Device> {
    let prefix = id.to_ascii_lowercase();
    let prefix = prefix.strip_prefix("gpu-").filter(|digits| !digits.is_empty())?;
    let has_prefix = |device: &&Device| device.uuid_text()["GPU-".len()..].starts_with(prefix);
    match system.devices().iter().filter(has_prefix).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    }
}
