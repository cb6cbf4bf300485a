//! Each GPU of the machine, with the files behind its name and its readings.

use std::{fs, path::PathBuf};

use serde::Serialize;

use crate::{
    Device, Settings, System,
    backend::Source,
    cli::{hardware, readings},
    gpu::{PciInfo, Runtime},
    machine::{
        access_log::{self, Access},
        pci_ids,
    },
    system::zluda::NAME_SUFFIX,
};

#[derive(Default, Serialize)]
pub struct Gpu {
    /// `None` if it is not listed.
    pub index: Option<usize>,
    pub reason: String,
    pub bus_id: String,
    pub backend: Option<&'static str>,
    pub name: String,
    pub name_source: Option<String>,
    pub uuid: Option<String>,
    pub compute_cap: Option<String>,
    pub asleep: bool,
    pub caveats: Vec<String>,
    pub readings: Vec<ReadingReport>,
}

#[derive(Serialize)]
pub struct ReadingReport {
    pub name: &'static str,
    pub value: Option<String>,
    pub error: Option<String>,
    pub sources: Vec<String>,
}

pub fn describe(system: &System, settings: &Settings) -> Vec<Gpu> {
    let found = hardware::found(system).map(|(gpu, reason)| found(gpu, reason, settings));
    let others = hardware::unclaimed(system).into_iter();
    found.chain(others.map(|(pci, driver)| unclaimed(system, settings, &pci, driver))).collect()
}

fn found(gpu: &Device, unlisted: Option<&str>, settings: &Settings) -> Gpu {
    let index = if unlisted.is_none() { Some(gpu.index()) } else { None };
    let (name, files) = with_sources(|| gpu.name());
    let name_source = match hardware::source_of(gpu.backend()) {
        _ if gpu.has_set_name() => "a setting".into(),
        Some(Source::PassThrough) => "its vendor's library".into(),
        source => file_with(&name, &files).unwrap_or_else(|| match source {
            Some(Source::Library) => "its vendor's library".into(),
            // A name that is made of the PCI id is ours.
            Some(Source::Files)
                if gpu.identity().driver_model.is_some() && !name.contains(" 0x") =>
            {
                "its driver".into()
            }
            _ => "omnivml's built-in tables".into(),
        }),
    };
    let read = |(name, take): (_, readings::Take)| {
        let (value, files) = with_sources(take);
        let sources = files.iter().map(|file| file.display().to_string()).collect();
        ReadingReport {
            name,
            error: value.as_ref().err().map(ToString::to_string),
            value: value.ok(),
            sources,
        }
    };
    Gpu {
        index,
        reason: unlisted.unwrap_or_else(|| why_listed(gpu, settings)).into(),
        bus_id: gpu.pci().address.to_string(),
        backend: Some(gpu.backend()),
        name,
        name_source: Some(name_source),
        uuid: Some(gpu.uuid_text()),
        compute_cap: Some(gpu.capability().to_string()),
        asleep: gpu.is_asleep(),
        caveats: gpu.caveats(),
        readings: match index {
            Some(_) => readings::all(gpu).into_iter().map(read).collect(),
            None => Vec::new(),
        },
    }
}

fn why_listed(gpu: &Device, settings: &Settings) -> &'static str {
    match gpu.identity().runtime {
        _ if !settings.gpus.is_empty() => "it is declared",
        Runtime::Cuda => "NVIDIA's CUDA can use it",
        Runtime::Hip(device) if device.index.is_ok() => "HIP, and so ZLUDA, can use it",
        _ if settings.all_devices => "all GPUs are asked for",
        _ if gpu.identity().is_other_vendors_card => "it is a card, and no CUDA here has a GPU",
        _ => "there is no GPU that a CUDA can use",
    }
}

fn unclaimed(system: &System, settings: &Settings, pci: &PciInfo, driver: Option<String>) -> Gpu {
    let product = pci_ids::product(&system.machine.root, pci.vendor_id, pci.device_id);
    Gpu {
        reason: match driver.as_deref() {
            _ if !settings.gpus.is_empty() => "declared GPUs stand in its place".into(),
            Some(super::nvidia::DRIVER) => super::nvidia::why_unclaimed(system).into(),
            Some(driver) => format!("no back end in use reads its driver, {driver}"),
            None => "no driver is bound to it".into(),
        },
        bus_id: pci.address.to_string(),
        name: product
            .unwrap_or_else(|| format!("PCI device {:04x}:{:04x}", pci.vendor_id, pci.device_id)),
        ..Gpu::default()
    }
}

/// Runs `work`, and gives the files that it opened, less those that only say where to look.
fn with_sources<T>(work: impl FnOnce() -> T) -> (T, Vec<PathBuf>) {
    const ASIDE: [&str; 5] = ["power/runtime_status", "self/status", "vendor", "name", "type"];
    let (result, accesses) = access_log::record(work);
    let mut files = Vec::new();
    for (path, access) in accesses {
        let is_aside = ASIDE.iter().any(|ending| path.ends_with(ending));
        if access == Access::Opened && !is_aside && !files.contains(&path) && path.exists() {
            files.push(path);
        }
    }
    (result, files)
}

/// The last of `files` that has the name in it. Tables leave out the vendor, and ZLUDA's mark.
fn file_with(name: &str, files: &[PathBuf]) -> Option<String> {
    let name = name.trim_end_matches(NAME_SUFFIX);
    let product = name.split_once(' ').map_or(name, |(_vendor, product)| product);
    let has_it = |file: &&PathBuf| {
        file.is_file()
            && fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(product))
    };
    files.iter().rfind(has_it).map(|file| file.display().to_string())
}
