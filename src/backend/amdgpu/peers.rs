//! The GPUs whose memory this one can reach, and the XGMI links to them.

use std::collections::BTreeMap;

use super::{AmdGpu, metrics};
use crate::{
    gpu::{Peer, PeerPath, Result},
    machine::runtime_pm,
};

/// KFD weighs one XGMI hop as 15, plus 13 at each end that is a partition's.
const ONE_HOP: [u32; 2] = [15, 41];

pub fn list(gpu: &AmdGpu) -> Result<Vec<Peer>> {
    let kfd = &gpu.platform.kfd;
    let links = kfd.links(gpu.node_number()?);
    let trained_speed = if links.iter().any(|link| link.xgmi) { trained_speed(gpu) } else { None };
    let mut peers = Vec::new();
    let numbered = gpu.platform.nodes.iter().map(|(node, pci)| (kfd.number_of(node), pci));
    let numbered: BTreeMap<_, _> = numbered.collect();
    for link in links {
        let Some(&pci) = numbered.get(&Some(link.to)) else { continue };
        let path = if link.xgmi { PeerPath::Fabric } else { PeerPath::Pcie };
        let mut peer = Peer::new(pci.clone(), path, link.atomics);
        let other_chip = pci.address.slot() != gpu.identity.pci.address.slot();
        if link.xgmi && other_chip && ONE_HOP.contains(&link.weight) {
            peer.path = PeerPath::FabricLink;
            peer.links = link.count;
            peer.link_generation = generation(gpu);
            peer.link_speed = trained_speed.or(link.megabytes_per_second);
        }
        peers.push(peer);
    }
    Ok(peers)
}

/// AMD's number for the chip's generation of Infinity Fabric.
fn generation(gpu: &AmdGpu) -> Option<u32> {
    match gpu.gfx_target() {
        90006 | 90008 | 100_300 => Some(2),
        90010 => Some(3),
        90400..100_000 => Some(4),
        _ => None,
    }
}

/// An MI300's links as its firmware reports them. KFD gives a partition's no speed at all, and in
/// Linux 6.12 gives the others that of an MI200.
fn trained_speed(gpu: &AmdGpu) -> Option<u32> {
    // These chips have no runtime suspend. If one gains it, the list must still wake nothing.
    if generation(gpu) != Some(4) || runtime_pm::is_asleep(gpu.dir()) != Ok(false) {
        return None;
    }
    metrics::read(gpu.dir(), |table| table.xgmi_speed()).ok()
}
