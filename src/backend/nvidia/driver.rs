//! What can be told of NVIDIA's driver and chips without starting its library.

use crate::{
    backend,
    gpu::{Identity, PciInfo},
    machine::{Dir, pci::PciDevice},
};

/// The node through which the library reaches the driver. A container gains it with its first GPU.
pub const CONTROL_NODE: &str = "dev/nvidiactl";

const VENDOR: u16 = 0x10de;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Absent,
    /// It is not loaded, but NVIDIA's library can load it.
    Installed,
    Loaded,
}

const SIGNS: [(&str, Driver); 6] = [
    (CONTROL_NODE, Driver::Loaded),
    // The library makes the device nodes itself.
    ("sys/module/nvidia", Driver::Loaded),
    ("proc/driver/nvidia/version", Driver::Loaded),
    // Jetsons before Thor.
    ("sys/module/nvgpu", Driver::Loaded),
    ("usr/bin/nvidia-modprobe", Driver::Installed),
    // WSL2 has this node whoever made the GPUs, and this one would not say who.
    ("dev/dxg", Driver::Installed),
];

impl Driver {
    pub fn on(root: &Dir) -> Self {
        if let Some(vendors) = backend::vendors_on_windows(root) {
            return if vendors.contains(&VENDOR) { Self::Loaded } else { Self::Absent };
        }
        SIGNS.iter().find(|(file, _)| root.has(file)).map_or(Self::Absent, |(_, state)| *state)
    }
}

/// Whether a GPU is a Jetson's from before Thor. No card has their compute capabilities.
pub fn is_nvgpu(gpu: &Identity) -> bool {
    let capability = gpu.capability.map(|version| (version.major, version.minor));
    matches!(capability, Some((3, 2) | (5, 3) | (6, 2) | (7, 2) | (8, 7)))
}

/// Whether a GPU is a DGX Spark's (GB10), which has no memory but the system's. NVIDIA's kernel
/// knows it by this range of ids.
pub fn is_spark(pci: &PciInfo) -> bool {
    pci.vendor_id == VENDOR && (0x2e00..=0x2e3f).contains(&pci.device_id)
}

/// Whether the driver has such a GPU.
pub fn has_spark(root: &Dir) -> bool {
    let bound = root.join("sys/bus/pci/drivers/nvidia");
    let names = bound.names().unwrap_or_default();
    let mut devices = names.iter().filter_map(|name| PciDevice::at(&bound.path().join(name)));
    devices.any(|device| is_spark(&device.info()))
}
