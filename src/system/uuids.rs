//! The UUID that each GPU reports, and the others that name it.

use std::collections::HashMap;

use super::Settings;
use crate::gpu::{HipDevice, Identity, Runtime, Uuid};

#[derive(Clone, PartialEq)]
pub struct Uuids {
    pub reported: Uuid,
    /// What programs are told in place of NVML's spelling, if the settings ask for that.
    pub short: Option<String>,
    /// The hardware's if no other GPU has it, else the derived one. No variable changes it.
    pub stable: Uuid,
    /// Every UUID that names this GPU and no other, in look-ups and in the config file.
    pub all: Vec<Uuid>,
}

/// How many GPUs have one UUID.
#[derive(Default)]
struct Holders {
    in_hardware: usize,
    /// HIP gives one UUID to all partitions of a chip, and one to all GPUs without a unique id.
    /// These count the GPUs that have it there: those that CUDA sees, and those that are listed.
    in_cuda: usize,
    in_list: usize,
}

/// The UUIDs of each of `gpus`, of which the first `listed` are listed.
pub fn choose(
    gpus: &[&Identity],
    listed: usize,
    settings: &Settings,
    is_zluda: bool,
) -> Vec<Uuids> {
    let mut holders = HashMap::<Uuid, Holders>::new();
    for (index, gpu) in gpus.iter().enumerate() {
        if let Some(uuid) = gpu.uuid {
            holders.entry(uuid).or_default().in_hardware += 1;
        }
        if let Some(device) = hip_device(gpu) {
            let holders = holders.entry(device.uuid).or_default();
            holders.in_cuda += usize::from(device.is_visible);
            holders.in_list += usize::from(index < listed);
        }
    }

    let is_visible = |gpu: &Identity| hip_device(gpu).is_some_and(|device| device.is_visible);
    let visible = gpus.iter().filter(|gpu| is_visible(gpu)).count();

    let of_gpu = |(index, gpu): (usize, &&Identity)| {
        let derived = derived(gpu);
        let own = gpu.uuid.filter(|uuid| holders[uuid].in_hardware == 1);
        let stable = own.unwrap_or(derived);
        let mut uuids = Uuids { reported: stable, short: None, stable, all: vec![stable, derived] };
        uuids.all.extend(gpu.uuid_in_containers);
        if settings.rocm_uuids && own.is_some() {
            uuids.short = gpu.short_uuid.clone();
        }

        let Some(device) = hip_device(gpu) else { return uuids };
        let Holders { in_cuda, in_list, .. } = holders[&device.uuid];
        let is_alone_in_cuda = device.is_visible && in_cuda == 1;
        let is_alone_in_list = index < listed && in_list == 1;
        if is_zluda && is_alone_in_cuda {
            // nvitop finds CUDA's devices by looking for their UUIDs among ours.
            uuids.reported = device.uuid;
        }
        if is_alone_in_cuda || is_alone_in_list && in_cuda == 0 {
            uuids.all.push(device.uuid);
        }
        // The fork of ZLUDA that is used on Windows gives every GPU a UUID of zeros.
        let is_cudas = if visible == 1 { device.is_visible } else { listed == 1 && index == 0 };
        if gpu.driver_model.is_some() && is_cudas {
            uuids.all.push(Uuid([0; 16]));
        }
        uuids
    };
    gpus.iter().enumerate().map(of_gpu).collect()
}

fn hip_device(gpu: &Identity) -> Option<HipDevice> {
    if let Runtime::Hip(device) = gpu.runtime { Some(device) } else { None }
}

/// Users store these, so the seed must never change.
fn derived(gpu: &Identity) -> Uuid {
    let pci = &gpu.pci;
    let (id, subsystem) = (pci.combined_id(), pci.combined_subsystem_id());
    Uuid::derive(&format!("{} {id:08x} {subsystem:08x}", pci.address))
}
