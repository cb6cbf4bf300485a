//! How GPUs lie relative to each other.

use super::{Device, System};
use crate::{
    gpu::{Error, Fallback, Peer, PeerPath, Result},
    os::affinity,
};

/// What lies between two GPUs on the PCI bus, from nearest to farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topology {
    /// They are on one board.
    Board,
    /// One switch.
    Switch,
    /// Several switches, but no host bridge.
    Switches,
    /// One host bridge.
    HostBridge,
    /// Several host bridges of one NUMA node.
    Node,
    /// The link between NUMA nodes.
    System,
}

/// What one GPU can do with another's memory.
#[derive(Default)]
#[doc(hidden)]
pub struct PeerAccess {
    /// Read and write it, by any path.
    pub memory: bool,
    /// The same without PCI Express.
    pub fabric: bool,
    pub atomics: bool,
}

impl System {
    /// Whether another listed GPU is on the same card as `device`.
    #[doc(alias = "nvmlDeviceGetMultiGpuBoard")]
    pub fn shares_board(&self, device: &Device) -> bool {
        self.devices()
            .iter()
            .any(|other| other.index() != device.index() && device.on_same_board(other))
    }
}

impl Device {
    /// Whether the GPU is on the PCI bus. Otherwise its address is a placeholder.
    #[doc(alias = "nvmlDeviceGetBusType")]
    pub fn is_on_pci(&self) -> bool {
        // WSL2 has no sysfs for the GPU, but a vendor's library knows the address.
        self.identity().is_on_pci || self.route().is_ok()
    }

    /// A number for the board, made of its PCI domain and bus.
    #[doc(alias = "nvmlDeviceGetBoardId")]
    pub fn board_id(&self) -> u32 {
        let address = self.pci().address;
        address.domain << 16 | u32::from(address.bus) << 8
    }

    /// The CPUs to run this GPU's work on: its nearest, or for a GPU that is in no NUMA node and
    /// names none, all that the process may use. Slurm and accelerate stop without an answer.
    #[doc(alias = "nvmlDeviceGetCpuAffinity")]
    pub fn affinity(&self) -> Result<Vec<u32>> {
        self.cpus().or_try(|| match self.numa_node() {
            Ok(_) => Err(Error::NotSupported),
            Err(_) => Ok(affinity::process_affinity()?),
        })
    }

    /// The NUMA node to take this GPU's host memory from. A machine without NUMA has node 0.
    #[doc(hidden)]
    pub fn memory_node(&self) -> Result<u32> {
        self.numa_node().or_try(|| self.affinity().map(|_| 0))
    }

    /// Whether both are partitions or chips of one card.
    #[doc(alias = "nvmlDeviceOnSameBoard")]
    pub fn on_same_board(&self, other: &Device) -> bool {
        // A slot has a bridge to itself, so cards that share their whole route are one card.
        self.pci().address.slot() == other.pci().address.slot()
            || self.route().is_ok_and(|route| route.len() > 1 && Ok(route) == other.route())
    }

    /// What lies between this GPU and `other`.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if the place of either on the PCI bus is unknown.
    #[doc(alias = "nvmlDeviceGetTopologyCommonAncestor")]
    pub fn topology(&self, other: &Device) -> Result<Topology> {
        if self.on_same_board(other) {
            return Ok(Topology::Board);
        }
        let (ours, theirs) = (self.route()?, other.route()?);
        let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        Ok(match shared {
            0 if self.numa_node().ok() == other.numa_node().ok() => Topology::Node,
            0 => Topology::System,
            1 => Topology::HostBridge,
            // All that is left of each route is a downstream port of the same switch.
            _ if ours.len().max(theirs.len()) <= shared + 1 => Topology::Switch,
            _ => Topology::Switches,
        })
    }

    /// How this GPU reaches the memory of `other`, if it can.
    #[doc(alias = "nvmlDeviceGetP2PStatus")]
    pub fn peer(&self, other: &Device) -> Result<Option<Peer>> {
        Ok(self.peers()?.into_iter().find(|peer| peer.pci.address == other.pci().address))
    }

    /// A GPU has every kind of access to itself.
    #[doc(hidden)]
    pub fn peer_access(&self, other: &Device) -> Result<PeerAccess> {
        if self.index() == other.index() {
            return Ok(PeerAccess { memory: true, fabric: true, atomics: true });
        }
        let Some(peer) = self.peer(other).optional()?.flatten() else {
            return Ok(PeerAccess::default());
        };
        Ok(PeerAccess { memory: true, fabric: peer.path != PeerPath::Pcie, atomics: peer.atomics })
    }

    /// The far end of each fabric link (XGMI), in PCI order. They stand in for NVLinks. A chip that
    /// several links lead to is listed once for each.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if it has no such link.
    #[doc(alias = "nvmlDeviceGetNvLinkState")]
    pub fn fabric_links(&self) -> Result<Vec<Peer>> {
        let mut links = self.peers()?;
        links.retain(|peer| peer.path == PeerPath::FabricLink);
        links.sort_by_key(|peer| peer.pci.address);
        links.dedup_by_key(|peer| peer.pci.address.slot());
        let each_link = |peer: Peer| vec![peer.clone(); peer.links as usize];
        let links: Vec<Peer> = links.into_iter().flat_map(each_link).collect();
        if links.is_empty() { Err(Error::NotSupported) } else { Ok(links) }
    }
}
