//! What several commands ask about the machine's GPUs.

use crate::{
    Device, Settings, System,
    backend::{self, Source},
    gpu::{PciInfo, Runtime},
    machine::{Dir, pci::PciDevice},
    util::visible_devices,
};

pub fn source_of(backend: &str) -> Option<Source> {
    Some(backend::named(backend)?.source)
}

/// Settings that find the GPUs which are read from files, whatever is declared or turned off.
pub fn from_files(settings: &Settings) -> Settings {
    let mut plain = Settings::default();
    plain.root =
        crate::os::paths::canonical(&settings.root).unwrap_or_else(|_| settings.root.clone());
    plain.backends.retain(|name| source_of(name) == Some(Source::Files));
    plain
}

/// Every GPU that a back end found, with the reason if it is not listed.
pub fn found(system: &System) -> impl Iterator<Item = (&Device, Option<&'static str>)> {
    let listed = system.devices().iter().map(|gpu| (gpu, None));
    listed.chain(system.unlisted.iter().map(|(gpu, reason)| (gpu, Some(*reason))))
}

/// The GPUs that a client takes for CUDA's, in order, if `CUDA_VISIBLE_DEVICES` is `list`.
pub fn as_clients_see<'a>(system: &'a System, list: Option<&str>) -> Vec<&'a Device> {
    let gpus = system.devices();
    let Some(list) = list else { return gpus.iter().collect() };
    let chosen = |uuids: Vec<String>| visible_devices::apply(list, &uuids);
    let mut indices = chosen(gpus.iter().map(Device::uuid_text).collect());
    if indices.is_empty() {
        // Clients look up such spellings, and NVML knows them.
        let short = |gpu: &Device| gpu.identity().short_uuid.clone().unwrap_or_default();
        indices = chosen(gpus.iter().map(short).collect());
    }
    indices.into_iter().map(|index| &gpus[index]).collect()
}

pub fn is_hip(gpu: &Device) -> bool {
    matches!(gpu.identity().runtime, Runtime::Hip(_))
}

/// The display controllers that no back end found, each with its driver if it has one.
pub fn unclaimed(system: &System) -> Vec<(PciInfo, Option<String>)> {
    let mut devices = displays(&system.machine.root);
    devices.extend(system.machine.cards().unwrap_or_default().iter().map(|card| card.pci.clone()));
    devices
        .retain(|pci| found(system).all(|(gpu, _)| gpu.pci().address.slot() != pci.address.slot()));
    devices.sort_by_key(|pci| pci.address);
    devices.dedup_by_key(|pci| pci.address);
    devices.iter().map(|pci| (pci.info(), pci.dir.link_name("driver").ok())).collect()
}

fn displays(root: &Dir) -> Vec<PciDevice> {
    const DISPLAY_CLASS: u32 = 0x03;
    let bus = root.join("sys/bus/pci/devices");
    let names = bus.names().unwrap_or_default().into_iter();
    let devices = names.filter_map(|name| PciDevice::at(&bus.path().join(name)));
    devices
        .filter(|pci| pci.dir.hex::<u32>("class").is_ok_and(|class| class >> 16 == DISPLAY_CLASS))
        .collect()
}
