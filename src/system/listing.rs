//! Which of the GPUs that the back ends find are listed, and in what order. Programs mix NVML with
//! CUDA, so the list is that of the CUDA which the process has.

use std::collections::HashSet;

use super::{
    Settings,
    nvidia::{self, Nvidia},
    uuids::{self, Uuids},
    zluda::Zluda,
};
use crate::{
    backend::{self, Backend, Request, Source},
    gpu::{Gpu, HipDevice, Identity, Result, Runtime},
    machine::Machine,
};

/// Each GPU that was found, with the name of its back end.
pub type Found = Vec<(Box<dyn Gpu>, &'static str)>;

/// A GPU that was found, and what the list makes of it.
pub struct Candidate {
    pub gpu: Box<dyn Gpu>,
    pub backend: &'static str,
    pub uuids: Uuids,
    /// Why it is not listed.
    pub unlisted: Option<&'static str>,
}

/// What the back ends are told of the settings and the process.
pub fn request<'a>(settings: &'a Settings, zluda: Option<&Zluda>) -> Request<'a> {
    Request {
        declared: &settings.gpus,
        nvidia: None,
        is_zluda: zluda.is_some(),
        zludas_hip: zluda.and_then(|zluda| zluda.hip.clone()),
    }
}

/// All GPUs: the listed ones in order, then the others. `flags` are for the init of NVIDIA's library.
pub fn candidates(
    machine: &Machine,
    settings: &Settings,
    zluda: Option<&Zluda>,
    flags: u32,
) -> Result<(Vec<Candidate>, Nvidia)> {
    let is_zluda = zluda.is_some();
    let (found, nvidia) = find(machine, settings, request(settings, zluda), flags)?;
    let identities: Vec<&Identity> = found.iter().map(|(gpu, _)| gpu.identity()).collect();
    let listed = order(&identities, is_zluda, settings.all_devices);
    let is_nvidias = uses_nvidia(&identities, is_zluda);

    let mut indices = vec![usize::MAX; found.len()];
    for (index, &gpu) in listed.iter().enumerate() {
        indices[gpu] = index;
    }
    let mut numbered: Vec<_> = indices.into_iter().zip(found).collect();
    numbered.sort_by_key(|(index, (gpu, _))| (*index, gpu.identity().pci.address));
    let identities: Vec<&Identity> = numbered.iter().map(|(_, (gpu, _))| gpu.identity()).collect();
    let uuids = uuids::choose(&identities, listed.len(), settings, is_zluda);

    let mut candidates = Vec::new();
    for ((_, (gpu, backend)), uuids) in numbered.into_iter().zip(uuids) {
        let is_listed = candidates.len() < listed.len();
        let unlisted =
            if is_listed { None } else { Some(why_unlisted(gpu.identity(), is_nvidias)) };
        candidates.push(Candidate { gpu, backend, uuids, unlisted });
    }
    Ok((candidates, nvidia))
}

/// Declared GPUs stand in place of the machine's, unless the library is turned off.
pub fn backends_in_use(settings: &Settings) -> Vec<&'static Backend> {
    if settings.gpus.is_empty() || settings.backends.is_empty() {
        settings.backends.iter().filter_map(|name| backend::named(name)).collect()
    } else {
        backend::ALL.iter().filter(|backend| backend.source == Source::Setting).collect()
    }
}

fn find(
    machine: &Machine,
    settings: &Settings,
    request: Request,
    flags: u32,
) -> Result<(Found, Nvidia)> {
    let mut taken = HashSet::new();
    let mut found = Found::new();
    let mut pass_through = None;
    for backend in backends_in_use(settings) {
        if backend.source == Source::PassThrough {
            pass_through = Some(backend);
            continue;
        }
        for gpu in (backend.discover)(machine, &request)? {
            if taken.insert(gpu.identity().pci.address) {
                found.push((gpu, backend.name));
            }
        }
    }
    let nvidia = match pass_through {
        Some(backend) => nvidia::join(backend, machine, settings, request, flags, &mut found)?,
        None => Nvidia::Unused,
    };
    Ok((found, nvidia))
}

/// Whether the process's CUDA is NVIDIA's, and has a GPU.
fn uses_nvidia(gpus: &[&Identity], is_zluda: bool) -> bool {
    !is_zluda && gpus.iter().any(|gpu| gpu.out_of_reach.is_none() && gpu.runtime == Runtime::Cuda)
}

/// The positions among `gpus` of those to list, in order.
fn order(gpus: &[&Identity], is_zluda: bool, lists_all: bool) -> Vec<usize> {
    let mut in_reach: Vec<usize> = (0..gpus.len()).collect();
    in_reach.retain(|&gpu| gpus[gpu].out_of_reach.is_none());
    let hip_index = |gpu: usize| match gpus[gpu].runtime {
        Runtime::Hip(device) => Some(device.index),
        _ => None,
    };

    let is_nvidias = uses_nvidia(gpus, is_zluda);
    let mut listed = in_reach.clone();
    if is_nvidias {
        listed.retain(|&gpu| gpus[gpu].runtime == Runtime::Cuda);
    } else {
        listed.retain(|&gpu| matches!(hip_index(gpu), Some(Ok(_))));
        listed.sort_by_key(|&gpu| hip_index(gpu));
    }
    // GPUs that HIP hides are no reason to list others.
    let has_cuda_gpu = is_nvidias || in_reach.iter().any(|&gpu| hip_index(gpu).is_some());
    if !lists_all && has_cuda_gpu {
        // Without any CUDA, no program can take another vendor's card for one of CUDA's.
        let has_cuda = is_nvidias || is_zluda;
        in_reach.retain(|&gpu| !has_cuda && gpus[gpu].is_other_vendors_card);
    }
    let is_listed: HashSet<&usize> = listed.iter().collect();
    in_reach.retain(|gpu| !is_listed.contains(gpu));
    in_reach.sort_by_key(|&gpu| gpus[gpu].pci.address);
    listed.extend(in_reach);
    listed
}

fn why_unlisted(gpu: &Identity, is_nvidias: bool) -> &'static str {
    gpu.out_of_reach.unwrap_or(match gpu.runtime {
        Runtime::None => "no CUDA can use it, and there is a GPU that one can",
        Runtime::Cuda => "the process's CUDA is ZLUDA",
        Runtime::Hip(HipDevice { index: Err(why), .. }) if !is_nvidias => why,
        Runtime::Hip(_) => "the process's CUDA is NVIDIA's",
    })
}
