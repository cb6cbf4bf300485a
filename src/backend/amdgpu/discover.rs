//! Joins the PCI devices that amdgpu drives to their KFD nodes.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    AmdGpu, Platform, hip, kfd,
    package::{self, Twin},
};
use crate::{
    backend::{
        Found, Request,
        amdgpu::kfd::{Kfd, Node, Topology},
        pci_card,
    },
    gpu::{Gpu, Identity, PciAddress, PciInfo, Result, SharedPower},
    machine::{
        Machine,
        drm::{self, Card},
        hwmon::Hwmon,
    },
};

/// A GPU that has been found, before it is given what all share.
struct Part<'a> {
    identity: Identity,
    card: &'a Card,
    node: Option<Node>,
    partitions: u32,
    twin: Option<Twin>,
}

pub fn discover(machine: &Machine, request: &Request) -> Result<Found> {
    let cards: Vec<&Card> =
        machine.cards()?.iter().filter(|card| card.driver == "amdgpu").collect();
    if cards.is_empty() {
        return Ok(Vec::new());
    }
    let kfd = Kfd::new(&machine.root);
    let Topology { nodes: all_nodes, hides_nodes, fault: unread } = kfd.topology()?;
    let mut nodes = HashMap::<PciAddress, Vec<Node>>::new();
    for node in all_nodes {
        if let Some(card) = card_of(&node, &cards) {
            nodes.entry(card.pci.address).or_default().push(node);
        }
    }

    let pci_minors = cards.iter().filter_map(|card| card.render_minor).collect();
    let mut found = Vec::new();
    let mut with_shared_ids = HashSet::new();
    for &card in &cards {
        let mut whole = card.identity(&machine.dri);
        let device_id = whole.pci.device_id;
        whole.is_integrated =
            crate::backend::amd::is_apu_id(device_id) || package::is_mi300a(device_id);
        // Nothing tells whose node that was.
        whole.fault = whole.fault.or(unread);
        let nodes = nodes.remove(&card.pci.address).unwrap_or_default();
        let nodes = live_nodes(card, &pci_minors, nodes);
        if nodes.is_empty() {
            let unique_id = card.pci.dir.hex("unique_id").ok().filter(|&id| id != 0);
            let identity =
                Identity { uuid: unique_id.map(|id| super::uuid::of(Some(id))), ..whole };
            found.push(Part { identity, card, node: None, partitions: 1, twin: None });
            continue;
        }
        // In a container, one partition may be the only node that can be read.
        let has_all_nodes = nodes.len() > 1 && !hides_nodes;
        let partitions = if has_all_nodes {
            nodes.len() as u32
        } else {
            package::partition_count(card, device_id, &nodes)
        };
        if partitions > 1 {
            // A missing partition would go unnoticed.
            if let Some(error) = unread {
                return Err(error);
            }
            whole.shared_power = Some(SharedPower { sensor: card.pci.address, parts: partitions });
        }
        if partitions > 1 && !has_all_nodes && have_chips_id(card, &nodes) {
            with_shared_ids.insert(card.pci.address);
        }
        for node in nodes {
            let identity = node_identity(machine, card, &whole, &node);
            found.push(Part { identity, card, node: Some(node), partitions, twin: None });
        }
    }
    pair_dies(&kfd, &mut found);

    let hip_library = hip::library(request);
    let with_nodes =
        found.iter_mut().filter_map(|gpu| Some((&mut gpu.identity, gpu.node.as_ref()?)));
    hip::place(with_nodes.collect(), hip_library.as_deref(), request.is_zluda);
    // The host sees that the id is shared, and derives a UUID. A job with one partition must too.
    for gpu in found.iter_mut().filter(|gpu| with_shared_ids.contains(&gpu.card.pci.address)) {
        gpu.identity.uuid = None;
    }

    let nodes = found.iter().filter_map(|gpu| Some((gpu.node.clone()?, gpu.identity.pci.clone())));
    let platform = Arc::new(Platform {
        root: machine.root.clone(),
        procfs: machine.procfs.clone(),
        kfd,
        kfd_processes: super::kfd_processes::KfdProcesses::new(&machine.root),
        hip_library,
        nodes: nodes.collect(),
    });
    let gpu = |Part { identity, card, node, partitions, twin }: Part| -> Box<dyn Gpu> {
        let gpu = AmdGpu {
            measures_no_load: measures_no_load(card, identity.pci.device_id),
            identity,
            platform: platform.clone(),
            hwmon: Hwmon::new(&card.pci.dir, "amdgpu"),
            card: card.clone(),
            node,
            partitions,
            twin,
            limits: Default::default(),
            has_north_bridge: Default::default(),
            measures_graphics_apart: Default::default(),
            has_busy_times: Default::default(),

            gpu_id: Default::default(),
            pool: Default::default(),
            layout: Default::default(),
            channels: Default::default(),
            power_file: Default::default(),
            power_cap: Default::default(),
            residency: Default::default(),
        };
        pci_card::beneath(gpu, card, "amdgpu")
    };
    Ok(found.into_iter().map(gpu).collect())
}

/// Whether a card's partitions all have its unique id. Recent drivers give each that of its own die.
fn have_chips_id(card: &Card, nodes: &[Node]) -> bool {
    let chips_id = card.pci.dir.hex::<u64>("unique_id").ok().or(nodes[0].unique_id);
    nodes.iter().all(|node| node.unique_id == chips_id)
}

/// Gives each die of an MI250 its half of the package's power sensor.
fn pair_dies(kfd: &Kfd, found: &mut [Part]) {
    let is_die = |gpu: &Part| crate::backend::amd::has_two_dies(gpu.identity.pci.device_id);
    let dies = found.iter().filter(|gpu| is_die(gpu));
    let dies: Vec<_> =
        dies.map(|gpu| (gpu.card, gpu.node.as_ref().map(|node| node.number))).collect();
    for gpu in found.iter_mut().filter(|gpu| is_die(gpu)) {
        let own = gpu.card.pci.address;
        gpu.twin = Twin::find(kfd, gpu.card, &dies);
        // A first die measures both, even where a virtual machine was given only that one.
        let sensor = gpu.twin.as_ref().map_or(own, |twin| twin.address.min(own));
        gpu.identity.shared_power = Some(SharedPower { sensor, parts: 2 });
    }
}

/// A guest sees no `physfn` link, but the device ids of virtual functions are their own.
pub(super) fn is_virtual_function(card: &Card, device_id: u16) -> bool {
    const VIRTUAL: [u16; 13] = [
        0x692f, // FirePro S7150
        0x686c, // MI25 and V340
        0x7362, // V520
        0x73ae, // V620
        0x7461, // V710
        0x7410, // MI200
        0x74b4, 0x74b5, 0x74b6, 0x74b9, 0x74bd, // MI300
        0x75b0, 0x75b3, // MI350
    ];
    VIRTUAL.contains(&device_id) || card.pci.dir.has("physfn")
}

/// A virtual function that shares its GPU with others has no sensors at all, and no hwmon folder.
fn measures_no_load(card: &Card, device_id: u16) -> bool {
    let dir = &card.pci.dir;
    !dir.has("gpu_busy_percent") && (is_virtual_function(card, device_id) || !dir.has("hwmon"))
}

/// A card's nodes, without those left from before it was unplugged. KFD keeps them for as long as a
/// process has the old device open. `nodes` are oldest first, and `pci_minors` are the render nodes
/// of all cards.
fn live_nodes(card: &Card, pci_minors: &HashSet<u32>, nodes: Vec<Node>) -> Vec<Node> {
    let (mut live, mut first) = (Vec::<Node>::new(), None::<Node>);
    for node in nodes {
        let is_at_card = |node: &Node| node.address == Some(card.pci.address);
        let is_on_card = node.address.is_some_and(|at| at.slot() == card.pci.address.slot());
        let minor = node.render_minor;
        if is_on_card && !is_at_card(&node) {
            // A later partition has a render node of its own, which is no PCI device's.
            if minor.is_none_or(|minor| !pci_minors.contains(&minor)) {
                live.retain(|older| older.address != node.address);
                live.push(node);
            }
            continue;
        }
        // A whole GPU or a first partition has the card's render node.
        let has_cards_node = minor.zip(card.render_minor).is_none_or(|(own, cards)| own == cards);
        if has_cards_node && (is_at_card(&node) || !first.as_ref().is_some_and(is_at_card)) {
            first = Some(node);
        }
    }
    live.extend(first);
    live.sort_by_key(|node| node.number);
    live
}

/// `cards` are in PCI order.
fn card_of<'a>(node: &Node, cards: &[&'a Card]) -> Option<&'a Card> {
    let at =
        |address| Some(cards[cards.binary_search_by_key(&address, |card| card.pci.address).ok()?]);
    let by_render_node = || {
        cards
            .iter()
            .copied()
            .find(|card| node.render_minor.is_some() && card.render_minor == node.render_minor)
    };
    node.address
        .and_then(|address| at(address).or_else(|| at(address.slot())))
        .or_else(by_render_node)
}

fn node_identity(machine: &Machine, card: &Card, whole: &Identity, node: &Node) -> Identity {
    let on_card = node.address.filter(|address| address.slot() == card.pci.address.slot());
    let mut identity = Identity {
        pci: PciInfo { address: on_card.unwrap_or(card.pci.address), ..whole.pci.clone() },
        ..whole.clone()
    };
    if let Some(minor) = node.render_minor.filter(|&minor| Some(minor) != card.render_minor) {
        identity.minor = drm::minor_number(minor);
        let own = machine.dri.find(&format!("renderD{minor}"));
        identity.out_of_reach = own.out_of_reach;
        identity.nodes = vec![own.path];
    }
    identity.nodes.push(kfd::DEVICE.into());
    identity
}
