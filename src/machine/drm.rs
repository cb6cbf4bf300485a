//! GPUs as the DRM subsystem shows them: their device nodes and their connectors.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    hash::Hasher,
    path::{Path, is_separator},
    time::Duration,
};

use super::{
    Dir,
    dri::{DeviceNode, Dri, minor_at},
    pci::PciDevice,
    runtime_pm,
};
use crate::gpu::{Error, Fallback, Identity, Result};

/// A PCI device with a DRM driver.
#[derive(Clone, Debug)]
pub struct Card {
    /// The root of the machine that it is in.
    pub root: Dir,
    pub pci: PciDevice,
    pub driver: String,
    /// N of `cardN` and of `renderDN` at discovery. A driver reload may change them.
    pub card_minor: Option<u32>,
    pub render_minor: Option<u32>,
}

/// The PCI devices behind `sys/class/drm`, in PCI order.
pub(super) fn cards(root: &Dir, dri: &Dri) -> Result<Vec<Card>> {
    let class = root.join("sys/class/drm");
    let mut cards = BTreeMap::<_, Card>::new();
    for name in class.names_if_present()? {
        let minor = |prefix| name.strip_prefix(prefix)?.parse().ok();
        let (card_minor, render_minor) = (minor("card"), minor("renderD"));
        if card_minor.is_none() && render_minor.is_none() {
            continue;
        }
        let Some(pci) = device_of(root, &class, &name)? else { continue };
        if let Some(card) = cards.get_mut(&pci.address) {
            card.card_minor = card.card_minor.or(card_minor);
            card.render_minor = card.render_minor.or(render_minor);
            continue;
        }
        let driver = pci.dir.link_if_present("driver")?.unwrap_or_default();
        let driver = driver.file_name().unwrap_or_default().to_string_lossy().into_owned();
        cards.insert(
            pci.address,
            Card { root: root.clone(), pci, driver, card_minor, render_minor },
        );
    }
    let mut cards: Vec<Card> = cards.into_values().collect();
    let mut shares = Vec::new();
    for card in &cards {
        if is_share_of_usable_card(card, &cards, dri)? {
            shares.push(card.pci.address);
        }
    }
    cards.retain(|card| shares.binary_search(&card.pci.address).is_err());
    Ok(cards)
}

/// Whether a card is a virtual function of another that this process can use. It then has no
/// memory or cores that the other does not count too.
fn is_share_of_usable_card(card: &Card, cards: &[Card], dri: &Dri) -> Result<bool> {
    let Some(physical) = card.pci.dir.link_if_present("physfn")? else { return Ok(false) };
    let Some(physical) = PciDevice::at(&physical) else { return Ok(false) };
    let Ok(parent) = cards.binary_search_by_key(&physical.address, |card| card.pci.address) else {
        return Ok(false);
    };
    Ok(cards[parent].own_node(dri).is_none_or(|node| node.out_of_reach.is_none()))
}

/// The folder of the device that owns a node, which for a partition is no PCI device.
pub fn device_folder(root: &Dir, node: &str) -> Result<Dir> {
    let target = root.join("sys/class/drm").link(node)?;
    Ok(root.join("sys/devices").join(below_devices(&target).ok_or(Error::NotSupported)?))
}

/// The device in a node's link, which the kernel writes as `../../devices/<device>/drm/<node>`.
fn below_devices(link: &Path) -> Option<&str> {
    let mut parts = link.to_str()?.splitn(4, is_separator);
    if !parts.by_ref().take(3).eq(["..", "..", "devices"]) {
        return None;
    }
    parts.next()?.rsplitn(3, is_separator).nth(2)
}

fn device_of(root: &Dir, class: &Dir, node: &str) -> Result<Option<PciDevice>> {
    let target = class.link_if_present(node)?.unwrap_or_default();
    if let Some(device) = below_devices(&target) {
        // Most nodes of a machine with partitions are those of platform devices.
        if !device.contains(':') {
            return Ok(None);
        }
        return Ok(PciDevice::at(&root.path().join(format!("sys/devices/{device}"))));
    }
    // Looked at through `Dir` first, so that a capture keeps the link.
    let link = format!("{node}/device");
    if !class.has(&link) {
        return Ok(None);
    }
    Ok(fs::canonicalize(class.path().join(link)).ok().and_then(|path| PciDevice::at(&path)))
}

/// The kernel's name for the node at `path`, which a container may have `called` anything. Where
/// that is no device, as in a recording, it is taken at its word.
pub fn kernel_name(path: &Path, called: &str) -> String {
    let Some(minor) = minor_at(path) else { return called.to_owned() };
    let is_render_node = match minor {
        0..128 => false,
        128..192 => true,
        // Once those ranges are full, both kinds are numbered from here.
        _ => called.starts_with("renderD"),
    };
    if is_render_node { format!("renderD{minor}") } else { format!("card{minor}") }
}

/// Whether a path, under any root, is that of a DRM device node.
pub fn is_node(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("dev/dri"))
}

/// Feeds the hasher what changes when a card or one of its device nodes comes or goes.
pub fn fingerprint(root: &Dir, hasher: &mut impl Hasher) {
    for folder in ["dev/dri", "sys/class/drm"] {
        root.join(folder).hash_listing(hasher);
    }
}

/// A render node's number among render nodes: 0 for `renderD128`.
pub fn minor_number(render_minor: u32) -> Option<u32> {
    render_minor.checked_sub(128)
}

impl Card {
    /// The node through which programs use the card.
    fn own_node(&self, dri: &Dri) -> Option<DeviceNode> {
        let name = match self.render_minor {
            Some(minor) => format!("renderD{minor}"),
            None => format!("card{}", self.card_minor?),
        };
        Some(dri.find(&name))
    }

    /// What any card's identity holds, whoever made it.
    pub fn identity(&self, dri: &Dri) -> Identity {
        let (pci, fault) = self.pci.info_and_fault();
        let node = self.own_node(dri);
        Identity {
            out_of_reach: node.as_ref().and_then(|node| node.out_of_reach),
            nodes: node.into_iter().map(|node| node.path).collect(),
            minor: self.render_minor.map_or(self.card_minor, minor_number),
            pci,
            fault,
            ..Identity::default()
        }
    }

    /// The present names of the card's device nodes, such as `card1` and `renderD128`.
    pub fn nodes(&self) -> Result<Vec<String>> {
        self.pci.dir.join("drm").names()
    }

    /// Opens the render node, which wakes the GPU.
    pub fn open_render_node(&self) -> Result<File> {
        let nodes = self.nodes()?;
        let node = nodes.iter().find(|node| node.starts_with("renderD"));
        let path = node.and_then(|node| Dri::new(&self.root).path(node));
        self.root.open(&path.ok_or(Error::NotSupported)?)
    }

    /// How long after its last use the card suspends. `None` if it may not, or a display keeps it
    /// awake. `default` is the driver's.
    pub fn autosuspend_delay(&self, default: Duration) -> Option<Duration> {
        let delay = runtime_pm::autosuspend_delay(&self.pci.dir, default)?;
        if self.has_display() { None } else { Some(delay) }
    }

    /// Whether any connector passes `test`. Their files are cached by the kernel and wake nothing.
    fn any_connector(&self, test: impl Fn(&Dir) -> bool) -> Result<bool> {
        let drm = self.pci.dir.join("drm");
        let list = |minor: Option<u32>| {
            let card = drm.join(format!("card{}", minor.ok_or(Error::NotSupported)?));
            Ok((card.names()?, card))
        };
        // The card's number changes when the driver is reloaded.
        let (names, card) =
            list(self.card_minor).or_try(|| list(drm.numbered("card")?.first().copied()))?;
        let is_connector =
            |entry: &&String| entry.starts_with("card") && !entry.contains("Writeback");
        Ok(names.iter().filter(is_connector).any(|entry| test(&card.join(entry))))
    }

    pub fn display_attached(&self) -> Result<bool> {
        self.any_connector(|connector| connector.says("status", "connected"))
    }

    pub fn display_active(&self) -> Result<bool> {
        self.any_connector(|connector| {
            let enabled = connector.parse("enabled", |text| Ok(text == "enabled"));
            enabled.unwrap_or_else(|_| connector.says("status", "connected"))
        })
    }

    /// Whether a display may be what keeps the card awake.
    fn has_display(&self) -> bool {
        let in_use = |dir: &Dir| dir.says("status", "connected") || dir.says("enabled", "enabled");
        self.any_connector(in_use) == Ok(true)
    }
}
