//! What HIP, and so ZLUDA, would make of the Radeons. Its order is taken to be Windows's.
//!
//! On Windows it runs on PAL (clr's `paldevice.cpp`). In WSL2 it runs on ROCr, over librocdxg.

use std::{
    env,
    hash::{DefaultHasher, Hash},
};

use super::{generation::Generation, transport::Host};
use crate::{
    backend::amd::{
        is_apu_id,
        visibility::{self, HIP, ROCR, variable},
    },
    gpu::{HipDevice, Identity, PciAddress, Runtime, Uuid},
    util::visible_devices::{self, VARIABLE as CUDA},
};

const PASSED_OVER: &str = "jobs run on another GPU, since few builds of HIP have this one";

pub fn fingerprint(hasher: &mut DefaultHasher) {
    [ROCR, HIP, CUDA].map(env::var_os).hash(hasher);
}

/// Whether librocdxg has a PCI id in its table (`utils.cpp`), or is bound to get it, as a newer card's.
fn is_taken_in_wsl(id: u16) -> bool {
    let is_apu = matches!(id, 0x1114 | 0x150e | 0x1586 | 0x1900 | 0x1902);
    is_apu || matches!(id, 0x7448..=0x744c | 0x745e | 0x7470 | 0x747e | 0x7480 | 0x7550..=0x7fff)
}

/// PAL's UUID: the parts of the address, as four little-endian words.
fn uuid(address: PciAddress) -> Uuid {
    let PciAddress { domain, bus, device, function } = address;
    let [bus, device, function] = [bus, device, function].map(u128::from);
    Uuid((u128::from(domain) | bus << 32 | device << 64 | function << 96).to_le_bytes())
}

/// Whether that is the UUID in a variable. PAL spells each part with four decimal digits; older
/// releases take the first letter of each signed byte in decimal.
fn is_pals_text(address: PciAddress, entry: &str) -> bool {
    let PciAddress { domain, bus, device, function } = address;
    let older = uuid(address).0.map(|byte| (byte as i8).to_string()[..1].to_owned()).concat();
    entry == format!("GPU-{domain:04}{bus:04}{device:04}{function:04}")
        || entry == format!("GPU-{older}")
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

/// The same list with indices among `agents` in place of the UUIDs that can be placed.
pub fn without_uuids(list: &str, agents: &[usize], addresses: &[PciAddress]) -> String {
    let index_of = |entry: &str| match addresses.iter().position(|&it| is_pals_text(it, entry)) {
        Some(gpu) => agents.iter().position(|&agent| agent == gpu),
        // ROCr has its UUIDs from the driver, which does not tell us. A lone GPU must be the one.
        None if agents.len() == 1 && entry.trim().starts_with("GPU-") => Some(0),
        None => None,
    };
    let entries = list.split(',').map(|it| index_of(it).map_or(it.into(), |at| at.to_string()));
    entries.collect::<Vec<String>>().join(",")
}

/// What the variables leave of the GPUs that one build of HIP has. All are positions among the Radeons.
struct View {
    built_for: Vec<usize>,
    /// Those that ROCr leaves.
    agents: Vec<usize>,
    /// HIP's own devices.
    devices: Vec<usize>,
    /// The list that brings NVML's clients to them.
    list: Vec<usize>,
}

impl View {
    fn new(built_for: Vec<usize>, addresses: &[PciAddress], host: Host) -> Self {
        let agents = match variable(ROCR) {
            Some(list) if host == Host::Wsl => {
                let list = without_uuids(&list, &built_for, addresses);
                let chosen = visibility::rocr_filter(&list, &vec![None; built_for.len()]);
                chosen.into_iter().map(|index| built_for[index]).collect()
            }
            _ => built_for.clone(),
        };
        let named_by = |value: &Option<String>| {
            let list = without_uuids(visibility::hip_list(value.as_ref()?)?, &agents, addresses);
            let chosen = match host {
                Host::Windows if list.is_empty() => return None,
                Host::Windows => pal_filter(&list, agents.len()),
                Host::Wsl => visibility::hip_filter(&list, &vec![None; agents.len()], false),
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
        Self { built_for, agents, devices, list }
    }

    /// Only some builds have an APU from before RDNA 3, or a card from before RDNA, and their users
    /// hide it with a variable. So the build is taken to be the one in which the variables lead to
    /// the cards that jobs run on.
    fn on_windows(ids: &[u16], addresses: &[PciAddress]) -> Self {
        let all: Vec<usize> = (0..ids.len()).collect();
        let generation = |gpu: usize| Generation::of(ids[gpu]);
        let mut cards = all.clone();
        cards.retain(|&gpu| !is_apu_id(ids[gpu]));
        if cards.iter().any(|&gpu| generation(gpu) > Generation::Vega) {
            cards.retain(|&gpu| generation(gpu) > Generation::Vega);
        }
        let mut fewer = all.clone();
        fewer.retain(|&gpu| {
            cards.is_empty() || cards.contains(&gpu) || generation(gpu) == Generation::Rdna3
        });
        let [with_all, without] =
            [all, fewer].map(|gpus| Self::new(gpus, addresses, Host::Windows));
        let cards = |view: &Self| view.devices.iter().filter(|gpu| cards.contains(gpu)).count();
        let leaves_none = without.devices.is_empty() && !with_all.devices.is_empty();
        if leaves_none || cards(&with_all) > cards(&without) { with_all } else { without }
    }
}

/// Gives each Radeon its UUID and its place in HIP's list. The user has `added` some PCI ids.
pub fn place(gpus: Vec<&mut Identity>, host: Host, added: &[u16]) {
    let ids: Vec<u16> = gpus.iter().map(|gpu| gpu.pci.device_id).collect();
    let addresses: Vec<PciAddress> = gpus.iter().map(|gpu| gpu.pci.address).collect();
    let view = match host {
        Host::Windows => View::on_windows(&ids, &addresses),
        Host::Wsl => {
            let is_taken = |&gpu: &usize| is_taken_in_wsl(ids[gpu]) || added.contains(&ids[gpu]);
            View::new((0..ids.len()).filter(is_taken).collect(), &addresses, host)
        }
    };
    for (gpu, identity) in gpus.into_iter().enumerate() {
        let uuid = uuid(identity.pci.address);
        identity.uuid = Some(uuid);
        // With nothing for HIP, every GPU is listed for monitors.
        if view.built_for.is_empty() {
            continue;
        }
        let why = if view.agents.contains(&gpu) {
            visibility::HIDDEN_BY_HIP
        } else if view.built_for.contains(&gpu) {
            visibility::HIDDEN_BY_ROCR
        } else {
            PASSED_OVER
        };
        identity.runtime = Runtime::Hip(HipDevice {
            order: gpu as u32,
            index: view.list.iter().position(|&listed| listed == gpu).ok_or(why),
            is_visible: view.devices.contains(&gpu),
            uuid,
        });
    }
}
