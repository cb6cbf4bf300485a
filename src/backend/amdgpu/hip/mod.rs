//! What HIP, and so ZLUDA, would make of the AMD GPUs in this process, told without starting it.

pub mod diagnose;
mod monitors;
mod release;

use std::{
    env,
    hash::{DefaultHasher, Hash},
    path::{Path, PathBuf},
};

use release::{Override, Rejection, Release};

use super::{kfd::Node, names};
use crate::{
    backend::{
        Request,
        amd::{
            uuid,
            visibility::{self, variable},
        },
    },
    gpu::{HipDevice, Identity, Runtime},
    machine::Dir,
    os::{loader, paths},
    util::visible_devices,
};

/// The variables that decide what HIP lists.
const VARIABLES: [&str; 4] =
    [visibility::ROCR, visibility::HIP, visible_devices::VARIABLE, release::OVERRIDE];
const LIBRARY_NAMES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", release::LIBRARY];

pub fn fingerprint(root: &Dir, hasher: &mut DefaultHasher) {
    for name in VARIABLES.iter().chain([&names::TABLE_PATHS]) {
        env::var_os(name).hash(hasher);
    }
    loader::find_loaded(&[release::LIBRARY]).hash(hasher);
    // Repartitioning an Instinct changes KFD's nodes and no device node.
    root.number::<u64>("sys/class/kfd/kfd/topology/generation_id").ok().hash(hasher);
}

/// The HIP that the process has loaded, that its ZLUDA would load, or that is on its library path.
pub fn library(request: &Request) -> Option<PathBuf> {
    if let Some(loaded) = loader::find_loaded(&[release::LIBRARY]) {
        return Some(loaded);
    }
    if request.is_zluda {
        return request.zludas_hip.clone();
    }
    let folders = paths::loader_list(paths::LIBRARY_PATH);
    let mut files = folders.iter().flat_map(|folder| LIBRARY_NAMES.map(|name| folder.join(name)));
    files.find(|file| file.exists())
}

/// Gives each GPU with a KFD node its UUIDs and its place in HIP's list.
pub fn place(mut gpus: Vec<(&mut Identity, &Node)>, library: Option<&Path>, is_zluda: bool) {
    // To ROCr, a GPU that is out of reach does not exist. Those come last, and get no place.
    gpus.sort_by_key(|(identity, node)| (identity.out_of_reach.is_some(), node.number));
    let in_reach = gpus.iter().filter(|(identity, _)| identity.out_of_reach.is_none());
    let nodes: Vec<&Node> = in_reach.map(|(_, node)| *node).collect();
    let mut hip = Hip::new(&nodes, library.and_then(Release::of));
    if !is_zluda && hip.rejects_all() {
        // No program here can be using that HIP, and monitors still want the GPUs.
        hip = Hip::new(&nodes, None);
    }
    let places_in = |list: Vec<usize>| {
        let mut places = vec![None; gpus.len()];
        for (place, gpu) in list.into_iter().enumerate() {
            places[gpu].get_or_insert(place);
        }
        places
    };
    let (in_hip, in_nvml) = (places_in(hip.devices()), places_in(hip.nvml_list()));
    for (gpu, (identity, node)) in gpus.into_iter().enumerate() {
        if node.unique_id.is_some() {
            identity.chip_id = node.unique_id;
            identity.uuid = Some(uuid::of(node.unique_id));
            identity.short_uuid = Some(uuid::rocr_text(node.unique_id));
        }
        identity.runtime = Runtime::Hip(HipDevice {
            order: node.number,
            index: in_nvml[gpu].ok_or_else(|| hip.why_unlisted(gpu)),
            uuid: uuid::of(node.unique_id),
            is_visible: in_hip[gpu].is_some(),
        });
    }
}

/// ROCr and HIP, as they would start. A GPU is its position among the nodes in reach.
struct Hip {
    unique_ids: Vec<Option<u64>>,
    rejections: Vec<Option<Rejection>>,
    takes_uuids: bool,
    /// What `ROCR_VISIBLE_DEVICES` leaves.
    named_to_rocr: Vec<usize>,
    /// What ROCr hands to HIP. HIP's variables count among these.
    agents: Vec<usize>,
    hip_variable: Option<String>,
    cuda_variable: Option<String>,
}

impl Hip {
    /// A release that is not known is taken to be a recent one that accepts every GPU.
    fn new(nodes: &[&Node], release: Option<Release>) -> Self {
        let unique_ids: Vec<_> = nodes.iter().map(|node| node.unique_id).collect();
        let rejections = match release {
            Some(release) => {
                let chip = Override::from_environment();
                nodes.iter().map(|node| release.rejection(node, chip)).collect()
            }
            None => vec![None; nodes.len()],
        };
        let named_to_rocr = match variable(visibility::ROCR) {
            Some(list) => visibility::rocr_filter(&list, &unique_ids),
            None => (0..nodes.len()).collect(),
        };
        let mut agents = named_to_rocr.clone();
        agents.retain(|&gpu| rejections[gpu] != Some(Rejection::ByRocr));
        if rejections.contains(&Some(Rejection::Fatal)) {
            agents.clear();
        }
        Self {
            unique_ids,
            rejections,
            takes_uuids: release.is_none_or(Release::takes_uuids),
            named_to_rocr,
            agents,
            hip_variable: variable(visibility::HIP),
            cuda_variable: variable(visible_devices::VARIABLE),
        }
    }

    fn cannot_start(&self) -> bool {
        self.rejections.contains(&Some(Rejection::Fatal))
    }

    fn rejects_all(&self) -> bool {
        self.cannot_start() || self.rejections.iter().all(Option::is_some)
    }

    /// The agents that one of HIP's lists names.
    fn named_by(&self, list: &str) -> Vec<usize> {
        let unique_ids: Vec<_> = self.agents.iter().map(|&gpu| self.unique_ids[gpu]).collect();
        let chosen = visibility::hip_filter(list, &unique_ids, self.takes_uuids);
        chosen.into_iter().map(|agent| self.agents[agent]).collect()
    }

    fn own_list(&self) -> Option<&str> {
        visibility::hip_list(self.hip_variable.as_ref()?)
    }

    /// HIP's devices, by their index in it. Its own variable overrides CUDA's.
    fn devices(&self) -> Vec<usize> {
        let list = self.own_list().or_else(|| visibility::hip_list(self.cuda_variable.as_ref()?));
        let mut devices = list.map_or_else(|| self.agents.clone(), |list| self.named_by(list));
        devices.retain(|&gpu| self.rejections[gpu].is_none());
        devices
    }

    /// What NVML lists. Its clients apply `CUDA_VISIBLE_DEVICES` to the list themselves, so each of
    /// HIP's devices goes where they will look for it.
    fn nvml_list(&self) -> Vec<usize> {
        let devices = self.devices();
        let Some(cuda_list) = &self.cuda_variable else { return devices };
        let (usable, rejected): (Vec<usize>, Vec<usize>) =
            self.agents.iter().partition(|&&gpu| self.rejections[gpu].is_none());
        if self.own_list().is_none() && rejected.is_empty() {
            return usable;
        }
        visible_devices::arrange(cuda_list, &devices, &usable, &rejected)
    }

    fn why_unlisted(&self, gpu: usize) -> &'static str {
        match self.rejections.get(gpu) {
            None => "it is out of HIP's reach",
            Some(_) if self.cannot_start() => "this release of HIP cannot start here",
            Some(Some(_)) => "this release of HIP does not support it",
            _ if !self.named_to_rocr.contains(&gpu) => visibility::HIDDEN_BY_ROCR,
            _ if self.own_list().is_some() => visibility::HIDDEN_BY_HIP,
            _ => "CUDA_VISIBLE_DEVICES names a GPU that this release of HIP does not support",
        }
    }
}
