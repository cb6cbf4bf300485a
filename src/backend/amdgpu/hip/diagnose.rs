//! What `doctor` says of HIP: GPUs that it turns down, and variables that do not do what was meant.

use std::path::Path;

use super::{
    Hip, LIBRARY_NAMES, library, monitors,
    release::{self, OVERRIDE, Override, Rejection, Release},
    uuid, variable, visibility,
};
use crate::{
    backend::{
        Request,
        amdgpu::kfd::{Kfd, Node},
        support::{Finding, RuntimeApi, Severity},
    },
    gpu::{Identity, Runtime, Uuid},
    machine::Machine,
    os::search,
    util::visible_devices,
};

const HEAP_SIZE: &str = "GPU_MAX_HEAP_SIZE";
/// Where AMD's packages put HIP, without always telling the loader.
const IN_ROCM: &str = "/opt/rocm/lib/libamdhip64.so";

pub const API: RuntimeApi = RuntimeApi {
    name: "HIP",
    libraries: &[
        LIBRARY_NAMES[0],
        LIBRARY_NAMES[1],
        LIBRARY_NAMES[2],
        LIBRARY_NAMES[3],
        IN_ROCM,
        "amdhip64_7.dll",
        "amdhip64_6.dll",
        "amdhip64.dll",
    ],
    wheel_folders: &["torch/lib", "_rocm_sdk_core/lib", "_rocm_sdk_core/bin"],
    prefix: "hip",
    variables: &[visibility::ROCR, visibility::HIP, OVERRIDE, HEAP_SIZE],
    monitors: &[monitors::AMD_SMI, monitors::ROCM_SMI],
};

pub fn findings(machine: &Machine, request: &Request, found: &[&Identity]) -> Vec<Finding> {
    let identity_of = |node: &Node| {
        found.iter().copied().find(|gpu| {
            matches!(gpu.runtime, Runtime::Hip(device) if device.order == node.number)
                && gpu.out_of_reach.is_none()
        })
    };
    let all_nodes = Kfd::new(&machine.root).topology().unwrap_or_default().nodes;
    let (nodes, gpus): (Vec<&Node>, Vec<&Identity>) =
        all_nodes.iter().filter_map(|node| Some((node, identity_of(node)?))).unzip();
    if nodes.is_empty() {
        return Vec::new();
    }
    let release = library(request).and_then(|library| Release::of(&library));
    let hip = Hip::new(&nodes, release);

    let mut findings = Vec::new();
    // Without ZLUDA, the machine's own HIP is what other programs will meet.
    let installed = if request.is_zluda { release } else { release.or_else(installed_release) };
    if Override::from_environment() == Override::Invalid {
        let value = variable(OVERRIDE).unwrap_or_default();
        let message = format!("{OVERRIDE}={value:?} keeps HIP from starting.");
        let remedy = "Unset it, or write three numbers, such as 11.0.0.";
        findings.push(Severity::Problem.finding("unsupported-gpu", message, remedy));
    } else {
        findings.extend(nodes.iter().zip(gpus).filter_map(|it| rejection(it.0, it.1, installed)));
    }
    if !hip.cannot_start() {
        findings.extend(lists_that_end_early(&hip));
        if findings.iter().all(|finding| finding.id != "visibility") {
            findings.extend(disagreement(&hip));
        }
    }
    findings.extend(heap_size());
    findings
}

fn installed_release() -> Option<Release> {
    let in_cache = LIBRARY_NAMES.iter().find_map(|name| search::find(name, &Default::default()));
    Release::of(in_cache.as_deref().unwrap_or(Path::new(IN_ROCM)))
}

fn rejection(node: &Node, gpu: &Identity, release: Option<Release>) -> Option<Finding> {
    const DOORBELL_REMEDY: &str = "Use ROCm 6, or run the program in a container without that \
                                   GPU's render node. ROCR_VISIBLE_DEVICES does not help.";
    let address = gpu.pci.address;
    let Some(release) = release else {
        if !release::has_old_doorbell(node) {
            return None;
        }
        let message = format!(
            "The GPU at {address} is older than Vega. Beside it, HIP 7.0 to 7.2 find no GPU at all."
        );
        return Some(Severity::Warning.finding("unsupported-gpu", message, DOORBELL_REMEDY));
    };
    let (version, chip) = (release.0, Override::from_environment());
    let (message, remedy) = match release.rejection(node, chip)? {
        Rejection::Fatal => (
            format!(
                "HIP {version} finds no GPU at all, as the one at {address} is older than Vega."
            ),
            DOORBELL_REMEDY.into(),
        ),
        _ if matches!(chip, Override::Target(_)) => (
            format!("HIP {version} does not support the GPU at {address} as {OVERRIDE} names it."),
            format!("Unset or correct {OVERRIDE}."),
        ),
        _ => (
            format!(
                "HIP {version} does not support the {} at {address}.",
                node.gfx_name().as_deref().unwrap_or("GPU")
            ),
            format!("Install a ROCm that does, or name a related chip in {OVERRIDE}."),
        ),
    };
    Some(Severity::Warning.finding("unsupported-gpu", message, remedy))
}

/// Variables that name more GPUs than HIP finds in them.
fn lists_that_end_early(hip: &Hip) -> Vec<Finding> {
    let rocr = variable(visibility::ROCR);
    let mut findings = Vec::new();
    for name in [visibility::ROCR, visibility::HIP, visible_devices::VARIABLE] {
        let Some(value) = variable(name) else { continue };
        let (list, count, among) = if name == visibility::ROCR {
            (&*value, hip.named_to_rocr.len(), hip.unique_ids.len())
        } else {
            let Some(list) = visibility::hip_list(&value) else { continue };
            (list, hip.named_by(list).len(), hip.agents.len())
        };
        let entries: Vec<_> = list.split_terminator(',').collect();
        // -1 is a usual way to ask for no GPU.
        if count >= entries.len() || list == "-1" {
            continue;
        }
        let is_long_uuid = |entry: &&str| entry.len() >= 36 && entry.parse::<Uuid>().is_ok();
        let remedy = if !hip.takes_uuids && name != visibility::ROCR && list.contains("GPU-") {
            "HIP takes UUIDs from 6.2 on. Use indices.".into()
        } else if entries.iter().any(is_long_uuid) {
            "HIP does not know UUIDs in NVML's spelling. Use indices, or set OMNIVML_UUID=rocm."
                .into()
        } else if rocr.is_some() && name != visibility::ROCR {
            format!(
                "It counts from 0 among the {among} that ROCR_VISIBLE_DEVICES leaves. Set only one."
            )
        } else {
            format!("Name each GPU once, by an index below {among}, with no spaces.")
        };
        let message = format!("{name}={value:?} names {}, and HIP finds {count}.", entries.len());
        findings.push(Severity::Problem.finding("visibility", message, remedy));
    }
    findings
}

/// Whether no order of NVML's list brings its clients to HIP's devices.
fn disagreement(hip: &Hip) -> Option<Finding> {
    let cuda = hip.cuda_variable.as_ref()?;
    let list = hip.nvml_list();
    let uuids: Vec<_> = list.iter().map(|&gpu| uuid::rocr_text(hip.unique_ids[gpu])).collect();
    let reached = visible_devices::apply(cuda, &uuids).into_iter().map(|index| list[index]);
    if reached.eq(hip.devices()) {
        return None;
    }
    let (message, remedy) = match hip.own_list() {
        Some(own) => (
            format!(
                "HIP follows HIP_VISIBLE_DEVICES={own:?} and NVML's clients \
                 CUDA_VISIBLE_DEVICES={cuda:?}, so they mean different GPUs."
            ),
            "Unset one of the two.",
        ),
        None => (
            format!(
                "HIP and NVML's clients take CUDA_VISIBLE_DEVICES={cuda:?} for different GPUs."
            ),
            "Name only GPUs that HIP supports, by index, with no quotes.",
        ),
    };
    Some(Severity::Problem.finding("visibility", message, remedy))
}

/// The variable shrinks the size that HIP reports, and not the memory, which others share.
fn heap_size() -> Option<Finding> {
    let percent: u32 = variable(HEAP_SIZE)?.trim().parse().unwrap_or(0);
    if percent >= 100 {
        return None;
    }
    let message = format!(
        "With {HEAP_SIZE}, HIP gives {percent}% of each GPU's memory as its size, and NVML all of it."
    );
    Some(Severity::Warning.finding("heap-size", message, format!("Unset {HEAP_SIZE}.")))
}
