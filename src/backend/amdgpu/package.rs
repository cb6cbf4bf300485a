//! Packages that hold several GPUs: an MI300's partitions, and the two dies of an MI250.

use once_cell::race::OnceBox;

use super::{
    AmdGpu,
    kfd::{Kfd, Node},
    metrics::{self, Field, Table},
};
use crate::{
    gpu::{Error, Fallback, PciAddress, Result},
    machine::{
        Dir,
        drm::{self, Card},
        hwmon::Hwmon,
        remember,
    },
};

/// The partition mode. Only a card that can be partitioned has the file.
pub const MODE_FILE: &str = "current_compute_partition";

/// Into how many partitions a card is split, of which a container may show only those `seen`.
pub fn partition_count(card: &Card, device_id: u16, seen: &[Node]) -> u32 {
    let highest = seen.iter().filter_map(|node| node.address).map(|at| at.function).max();
    let by_mode = match card.pci.dir.text(MODE_FILE).as_deref() {
        Ok("DPX") => 2,
        Ok("TPX") => 3,
        Ok("QPX") => 4,
        Ok("CPX") => die_count(card, device_id),
        _ => return seen.len().max(1) as u32,
    };
    by_mode.max(highest.map_or(0, |index| u32::from(index) + 1))
}

/// The Instinct that has a CPU in its package, and its virtual function.
pub fn is_mi300a(device_id: u16) -> bool {
    matches!(device_id, 0x74a0 | 0x74b4)
}

/// The compute dies of a card that has a partition for each.
fn die_count(card: &Card, device_id: u16) -> u32 {
    let by_driver = metrics::read(&card.pci.dir, |table| {
        Ok(table.get(Field::Partitions).unwrap_or(table.die_count() as u64))
    });
    match (by_driver, device_id) {
        (Ok(count @ 2..=64), _) => count as u32,
        // These are for a driver that gives no table.
        _ if is_mi300a(device_id) => 6,
        (_, 0x74a2 | 0x74a8 | 0x74b6 | 0x74bc | 0x75a8) => 4, // MI308X, MI350P
        _ => 8,
    }
}

/// The other die of an MI250 or MI250X. Only the first die measures power, and it measures both.
pub struct Twin {
    pub address: PciAddress,
    dir: Dir,
    hwmon: Hwmon,
    has_the_sensor: OnceBox<bool>,
}

impl Twin {
    /// Finds the twin of `card` among `dies`, the machine's MI250 dies in PCI order, each with its
    /// KFD node if that can be read.
    pub fn find(kfd: &Kfd, card: &Card, dies: &[(&Card, Option<u32>)]) -> Option<Self> {
        let own = dies.iter().position(|(die, _)| die.pci.address == card.pci.address)?;
        let others = || dies.iter().filter(|(die, _)| die.pci.address != card.pci.address);
        // Four XGMI links join the dies of a package, and at most two join any others.
        let by_links = || {
            let link =
                kfd.links(dies[own].1?).into_iter().find(|link| link.xgmi && link.count == 4)?;
            others().find(|(_, node)| *node == Some(link.to))
        };
        let by_serial = || {
            let serial = card.pci.dir.text("serial_number").ok()?;
            let mut same = others().filter(|(die, _)| die.pci.dir.says("serial_number", &serial));
            let first = same.next()?;
            if same.next().is_none() { Some(first) } else { None }
        };
        let neighbour = || if dies.len().is_multiple_of(2) { dies.get(own ^ 1) } else { None };
        let (twin, _) = by_links().or_else(by_serial).or_else(neighbour)?;
        Some(Self {
            address: twin.pci.address,
            dir: twin.pci.dir.clone(),
            hwmon: Hwmon::new(&twin.pci.dir, "amdgpu"),
            has_the_sensor: OnceBox::new(),
        })
    }
}

impl AmdGpu {
    /// The folders of the device that has the package's power sensor, caps and energy counter.
    pub(super) fn power_sensor(&self) -> (&Dir, &Hwmon) {
        if let Some(twin) = &self.twin {
            // The second die's cap reads 0 on every kernel.
            let has_cap =
                |hwmon: &Hwmon| hwmon.number::<u64>("power1_cap").is_ok_and(|cap| cap > 0);
            let compare = || Ok(!has_cap(&self.hwmon) && has_cap(&twin.hwmon));
            if remember(&twin.has_the_sensor, compare) == Ok(true) {
                return (&twin.dir, &twin.hwmon);
            }
        }
        (self.dir(), &self.hwmon)
    }

    /// Whether this GPU or its twin has a power file. Unlike `power_sensor`, it wakes nothing.
    pub(super) fn has_power_file(&self, file: &str) -> Result<bool> {
        match &self.twin {
            Some(twin) if twin.hwmon.has(file)? => Ok(true),
            _ => self.hwmon.has(file),
        }
    }

    /// One of a partition's own figures: from its own table, else from its share of the package's.
    pub(super) fn partition_metric<T>(&self, take: impl Fn(Table) -> Result<T>) -> Result<T> {
        let node = self.node()?;
        let partition =
            metrics::Partition { index: self.identity.pci.address.function, dies: node.dies };
        let own_table = || {
            let node = format!("renderD{}", node.render_minor.ok_or(Error::NotSupported)?);
            metrics::read_xcp(&drm::device_folder(&self.platform.root, &node)?, &take)
        };
        own_table().or_try(|| metrics::read(self.dir(), |table| take(table.partition(partition))))
    }
}
