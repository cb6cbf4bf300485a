//! Finds the GPU of a Jetson, which up to Orin is a platform device and on Thor a PCI one.

use std::path::{Component, Path};

use super::{
    Tegra,
    board::{self, Chip, THOR_CLOCK},
};
use crate::{
    backend::{Found, Request},
    gpu::{Brand, Error, Identity, PciInfo, Result, Runtime, Uuid},
    machine::{Dir, Machine, pci::PciDevice},
    util::text,
};

const NVIDIA: u16 = 0x10de;
/// The `nvgpu` module's driver is still named after the first GPU that it drove.
const DRIVER: &str = "gk20a";

/// Where a GPU's files are.
struct Place {
    device: Dir,
    /// Its name in `sys/class/devfreq`.
    name: String,
    pci: Option<PciDevice>,
}

pub fn discover(machine: &Machine, _: &Request) -> Result<Found> {
    let root = &machine.root;
    let places = places(root)?;
    if places.is_empty() {
        return Ok(Vec::new());
    }
    // The GPU is listed without a fact that cannot be read just now, but that list is not kept.
    let mut fault = None;
    let compatible = or_note(board::property(root, "compatible"), &mut fault);
    let of_board = compatible.iter().find_map(|entry| Chip::called(entry));
    let Some((chip, place)) = first_with_chip(places, of_board)? else {
        return fault.map_or(Ok(Vec::new()), Err);
    };

    let serial = or_note(board::property(root, "serial-number"), &mut fault).into_iter().next();
    let of_fuses = or_note(board::fuse_id(root), &mut fault);
    let of_fuses = of_fuses.map(|id| Uuid::derive(&format!("tegra fuses {id}")));
    let cuda_version = or_note(board::cuda_version(root), &mut fault);
    let version = root.parse_if_present("sys/module/nvidia/version", |it| Ok(text::label(it, 31)));
    let driver_version = or_note(version, &mut fault);
    // CUDA too gives 0000:00:00.0 for a GPU that is on no bus.
    let placeholder = PciInfo { vendor_id: NVIDIA, ..PciInfo::default() };
    let identity = Identity {
        pci: place.pci.as_ref().map_or(placeholder, PciDevice::info),
        runtime: Runtime::Cuda,
        is_integrated: true,
        // Every board has the same address, so only these tell those of a cluster apart. The serial
        // number comes first, as on some boards only root can read the fuses.
        uuid: serial.as_ref().map(|serial| Uuid::derive(&format!("tegra {serial}"))).or(of_fuses),
        uuid_in_containers: of_fuses,
        // Public logs of JetPack 4 and 5 show such UUIDs. Thor's comes from NVIDIA's usual driver.
        has_name_based_uuid: place.pci.is_none(),
        minor: Some(0),
        capability: Some(chip.capability),
        brand: Brand::Nvidia,
        cuda_version: cuda_version.or(chip.final_cuda),
        driver_version,
        fault,
        ..Identity::default()
    };
    Ok(vec![Box::new(Tegra {
        identity,
        name: chip.product(&compatible),
        most_watts: chip.most_watts,
        serial,
        root: root.clone(),
        procfs: machine.procfs.clone(),
        devfreq: root.join("sys/class/devfreq").join(place.name),
        device: place.device,
        pci: place.pci,
        zones: Default::default(),
        rail: Default::default(),
        fan: Default::default(),
    })])
}

fn or_note<T: Default>(read: Result<T>, fault: &mut Option<Error>) -> T {
    read.unwrap_or_else(|error| {
        *fault = Some(error);
        T::default()
    })
}

/// The devices that may be the GPU. Its devfreq entry can be missing until it has first been used.
fn places(root: &Dir) -> Result<Vec<Place>> {
    let is_gpu = |node: &str| matches!(node, "gpu" | "gpu.0") || Chip::called(node).is_some();
    let mut places = Vec::new();
    let class = root.join("sys/class/devfreq");
    for name in class.names_if_present()? {
        let device = class.join(&name).join("device");
        if name == THOR_CLOCK {
            let pci = pci_ancestor(root, &class.link_if_present(&name)?.unwrap_or_default());
            places.push(Place { device: pci.clone().map_or(device, |pci| pci.dir), name, pci });
            continue;
        }
        let is_named = is_gpu(&name)
            || name.ends_with(".gpu")
            || device.parse_if_present("of_node/name", |node| Ok(is_gpu(node)))? == Some(true);
        // On a mainline kernel the driver is nouveau, with which there is no CUDA.
        if is_named && !device.link_if_present("driver")?.is_some_and(|it| it.ends_with("nouveau"))
        {
            places.push(Place { device, name, pci: None });
        }
    }
    let driver = root.join("sys/bus/platform/drivers").join(DRIVER);
    for name in driver.names_if_present()?.into_iter().filter(|name| name.contains('.')) {
        places.push(Place { device: driver.join(&name), name, pci: None });
    }
    Ok(places)
}

/// The nearest PCI device above the target of a link in `sys/class`.
fn pci_ancestor(root: &Dir, target: &Path) -> Option<PciDevice> {
    let below_sys = target.components().skip_while(|part| *part == Component::ParentDir);
    let target: std::path::PathBuf = below_sys.collect();
    target.ancestors().find_map(|folder| PciDevice::at(&root.path().join("sys").join(folder)))
}

/// The first GPU whose chip is known: by the device tree, else by what its own folder says.
fn first_with_chip(
    places: Vec<Place>,
    of_board: Option<&'static Chip>,
) -> Result<Option<(&'static Chip, Place)>> {
    for place in places {
        if let Some(chip) = of_board {
            return Ok(Some((chip, place)));
        }
        let uevent = place.device.parse_if_present("uevent", |text| Ok(text.to_owned()))?;
        let pairs = text::pairs(uevent.as_deref().unwrap_or_default(), '=');
        let names = pairs.filter(|(key, _)| key.starts_with("OF_COMPATIBLE")).map(|pair| pair.1);
        let chip = names.chain([&*place.name]).find_map(Chip::called);
        if let Some(chip) = chip {
            return Ok(Some((chip, place)));
        }
    }
    Ok(None)
}
