//! `cdi`: a Container Device Interface spec, with which a container runtime hands out the GPUs.

use std::{fs::File, io::BufReader, path::Path};

use serde_json::{Value, json};

use super::{
    Outcome, enumerate, hardware, load_settings, locate_tree,
    output::{print, save},
    tree::Tree,
};
use crate::{
    System,
    gpu::Runtime,
    os::names::{NVML, NVML_NAMES, SMI},
};

/// The oldest version that lets a device's name start with a digit. Podman 4.3 reads it.
const CDI_VERSION: &str = "0.5.0";
/// The loader of every glibc searches one of these unasked. That needs no hook to run `ldconfig`,
/// and leaves the image's `LD_LIBRARY_PATH` as it is.
const LIBRARY_FOLDERS: [&str; 2] = ["/usr/lib", "/usr/lib64"];

pub fn write(kind: &str, output: Option<&Path>) -> Outcome {
    let system = enumerate(&hardware::from_files(&load_settings()?))?;
    let spec = json!({
        "cdiVersion": CDI_VERSION,
        "kind": kind,
        "devices": devices(&system)?,
        "containerEdits": {"mounts": mounts(&locate_tree()?)?},
    });
    let text = format!("{spec:#}\n");
    match output {
        Some(path) => save(path, text.as_bytes(), "a CDI spec of omnivml's", is_our_spec),
        None => print(&text),
    }
}

/// The kind may be NVIDIA's, and the format has no field for the author. But no other tool mounts
/// the library in each of these folders.
fn is_our_spec(file: File) -> bool {
    let Ok(spec) = serde_json::from_reader::<_, Value>(BufReader::new(file)) else { return false };
    let Some(mounts) = spec["containerEdits"]["mounts"].as_array() else { return false };
    LIBRARY_FOLDERS.iter().all(|folder| {
        mounts.iter().any(|mount| mount["containerPath"] == format!("{folder}/{NVML}"))
    })
}

/// Each GPU by number and by UUID, then `all`. The spec outlives this process's visibility
/// variables, so they play no part: HIP's GPUs come in its order, then the others in the bus's.
fn devices(system: &System) -> Outcome<Vec<Value>> {
    let mut gpus: Vec<_> = hardware::found(system).map(|(gpu, _)| gpu).collect();
    gpus.retain(|gpu| gpu.identity().out_of_reach.is_none() && !gpu.identity().nodes.is_empty());
    gpus.sort_by_key(|gpu| match gpu.identity().runtime {
        Runtime::Hip(device) => (device.order, gpu.pci().address),
        _ => (u32::MAX, gpu.pci().address),
    });
    if gpus.is_empty() {
        return Err("no GPU here has a device node to hand out; `omnivml doctor` says why".into());
    }

    let device = |name: String, nodes: &[&str]| {
        let nodes: Vec<_> = nodes.iter().map(|node| json!({"path": format!("/{node}")})).collect();
        json!({"name": name, "containerEdits": {"deviceNodes": nodes}})
    };
    let (mut devices, mut all) = (Vec::new(), Vec::new());
    for (number, gpu) in gpus.iter().enumerate() {
        // A container does not start if a node is missing, and graphics need only the GPU's own.
        let (own, shared) = gpu.identity().nodes.split_at(1);
        let present = shared.iter().filter(|node| system.machine.root.has(node));
        let nodes: Vec<_> = own.iter().chain(present).map(String::as_str).collect();
        let names = [number.to_string(), gpu.uuids().stable.to_string()];
        devices.extend(names.map(|name| device(name, &nodes)));
        all.extend(nodes);
    }
    all.sort_unstable();
    all.dedup();
    devices.push(device("all".into(), &all));
    Ok(devices)
}

fn mounts(tree: &Tree) -> Outcome<Vec<Value>> {
    let mount = |(host, container): (&Path, String)| {
        let host = host.to_str().ok_or_else(|| format!("{} is not UTF-8", host.display()))?;
        let options = ["bind", "ro", "nosuid", "nodev"];
        Ok(json!({"hostPath": host, "containerPath": container, "options": options}))
    };
    let (library, smi) = (tree.lib.join(NVML), tree.bin.join(SMI));
    let places = LIBRARY_FOLDERS
        .iter()
        .flat_map(|folder| NVML_NAMES.iter().map(move |name| format!("{folder}/{name}")));
    let files = places.map(|place| (&*library, place));
    files.chain([(&*smi, "/usr/bin/nvidia-smi".into())]).map(mount).collect()
}

/// Checks a `--kind` by what both the specification and this version's readers allow.
pub fn parse_kind(kind: &str) -> Outcome<String> {
    let is_name = |name: &str, between: &str| {
        name.len() <= 63
            && name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && name.ends_with(|letter: char| letter.is_ascii_alphanumeric())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || between.contains(letter))
    };
    match kind.split_once('/') {
        Some((vendor, class)) if is_name(vendor, ".-") && is_name(class, "_-") => Ok(kind.into()),
        _ => Err("expected VENDOR/CLASS, such as example.com/gpu".into()),
    }
}
