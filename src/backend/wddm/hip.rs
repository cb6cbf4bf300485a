//! What HIP, and so ZLUDA, would make of the Radeons. Its order is taken to be Windows's.
//!
//! On Windows it runs on PAL (clr's `paldevice.cpp`). In WSL2 it runs on ROCr, as on any Linux.

use std::{
    env,
    hash::{DefaultHasher, Hash},
};

use super::transport::Host;
use crate::{
    backend::amd::visibility::{self, HIP, ROCR, variable},
    gpu::{HipDevice, Identity, PciAddress, Runtime, Uuid},
    util::visible_devices::{self, VARIABLE as CUDA},
};

pub fn fingerprint(hasher: &mut DefaultHasher) {
    [ROCR, HIP, CUDA].map(env::var_os).hash(hasher);
}

/// PAL's UUID: the parts of the address, as four little-endian words.
fn uuid(address: PciAddress) -> Uuid {
    let PciAddress { domain, bus, device, function } = address;
    let [bus, device, function] = [bus, device, function].map(u128::from);
    Uuid((u128::from(domain) | bus << 32 | device << 64 | function << 96).to_le_bytes())
}

/// A list as PAL reads it: it hides GPUs but never reorders them, and an invalid entry ends it.
pub fn pal_filter(list: &str, count: usize) -> Vec<usize> {
    let mut named = Vec::new();
    for entry in list.split(',').filter(|entry| !entry.is_empty()) {
        match entry.parse() {
            Ok(index) if index < count && !entry.starts_with('+') => named.push(index),
            _ => break,
        }
    }
    (0..count).filter(|index| named.contains(index)).collect()
}

/// Gives each Radeon its UUID and its place in HIP's list.
pub fn place(gpus: Vec<&mut Identity>, host: Host) {
    let agents = match variable(ROCR) {
        Some(list) if host == Host::Wsl => visibility::rocr_filter(&list, &vec![None; gpus.len()]),
        _ => (0..gpus.len()).collect(),
    };
    let named_by = |value: &Option<String>| {
        let list = visibility::hip_list(value.as_ref()?)?;
        let chosen = match host {
            Host::Windows if list.is_empty() => return None,
            Host::Windows => pal_filter(list, agents.len()),
            Host::Wsl => visibility::hip_filter(list, &vec![None; agents.len()], false),
        };
        Some(chosen.into_iter().map(|agent| agents[agent]).collect::<Vec<_>>())
    };
    let cuda_list = variable(CUDA);
    let by_own_variable = named_by(&variable(HIP));
    let by_either = by_own_variable.clone().or_else(|| named_by(&cuda_list));
    let devices = by_either.unwrap_or_else(|| agents.clone());
    let list = match &cuda_list {
        None => devices.clone(),
        // Clients will hide what HIP hides.
        Some(_) if by_own_variable.is_none() && devices.is_empty() => agents.clone(),
        Some(list) => visible_devices::arrange(list, &devices, &agents, &[]),
    };

    for (gpu, identity) in gpus.into_iter().enumerate() {
        let why = if agents.contains(&gpu) {
            visibility::HIDDEN_BY_HIP
        } else {
            visibility::HIDDEN_BY_ROCR
        };
        let uuid = uuid(identity.pci.address);
        identity.uuid = Some(uuid);
        identity.runtime = Runtime::Hip(HipDevice {
            order: gpu as u32,
            index: list.iter().position(|&listed| listed == gpu).ok_or(why),
            is_visible: devices.contains(&gpu),
            uuid,
        });
    }
}
