//! A PCI device's folder in sysfs: ids, place and link.

use std::{io::Read, path::Path};

use super::Dir;
use crate::{
    gpu::{Error, Fallback, Link, PciAddress, PciInfo, PcieLink, Result},
    util::text,
};

const INTEL: u16 = 0x8086;
const ATI: u16 = 0x1002;
const AMD: u16 = 0x1022;
/// The bridges on Radeon and Instinct cards that carry the vendor id of AMD's chipsets: the upstream
/// and downstream ports of Vega 10, MI200 and MI300.
const CARD_BRIDGES: [u16; 6] = [0x1470, 0x1471, 0x14c7, 0x14c8, 0x1500, 0x1501];

#[derive(Clone, Debug)]
pub struct PciDevice {
    /// The device's folder under `sys/devices`, whose parents are its bridges.
    pub dir: Dir,
    pub address: PciAddress,
}

impl PciDevice {
    /// The device whose folder is `path`, if that is named as a PCI device is.
    pub fn at(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str().filter(|name| name.matches(':').count() == 2)?;
        Some(Self { address: name.parse().ok()?, dir: Dir::new(path) })
    }

    fn parent(&self) -> Option<Self> {
        Self::at(self.dir.path().parent()?)
    }

    /// An id from its own file, else from its half of a `uevent` line, else 0.
    fn id(&self, file: &str, key: &str, half: usize) -> Result<u16> {
        let own = self.dir.parse_if_present(file, text::hex);
        if let Ok(Some(id)) = own {
            return Ok(id);
        }
        let from_uevent = |text: &str| {
            text::hex(text::field(text, '=', key)?.split(':').nth(half).unwrap_or_default())
        };
        match self.dir.parse_if_present("uevent", from_uevent)? {
            Some(id) => Ok(id),
            None => Ok(own?.unwrap_or(0)),
        }
    }

    fn vendor_id(&self) -> u16 {
        self.id("vendor", "PCI_ID", 0).unwrap_or(0)
    }

    pub fn info(&self) -> PciInfo {
        self.info_and_fault().0
    }

    /// The ids, and why one of them is 0 if that may pass.
    pub fn info_and_fault(&self) -> (PciInfo, Option<Error>) {
        // One file has all five. The kernel's agree, but in a capture that was edited to show
        // another model they may not.
        if let Ok(Some(info)) = self.dir.parse_if_present("uevent", |text| self.parse_uevent(text))
            && self.id("device", "PCI_ID", 1) == Ok(info.device_id)
        {
            return (info, None);
        }
        let mut fault = None;
        let mut id = |file, key, half| {
            self.id(file, key, half).unwrap_or_else(|error| {
                fault = Some(error);
                0
            })
        };
        let info = PciInfo {
            address: self.address,
            vendor_id: id("vendor", "PCI_ID", 0),
            device_id: id("device", "PCI_ID", 1),
            subsystem_vendor_id: id("subsystem_vendor", "PCI_SUBSYS_ID", 0),
            subsystem_device_id: id("subsystem_device", "PCI_SUBSYS_ID", 1),
            class: self.dir.hex("class").unwrap_or(0),
        };
        (info, fault)
    }

    fn parse_uevent(&self, uevent: &str) -> Result<PciInfo> {
        let pair = |key| -> Result<(u16, u16)> {
            let both = text::field(uevent, '=', key)?;
            let (vendor, device) = both.split_once(':').ok_or(Error::NotSupported)?;
            Ok((text::hex(vendor)?, text::hex(device)?))
        };
        let (vendor_id, device_id) = pair("PCI_ID")?;
        let (subsystem_vendor_id, subsystem_device_id) = pair("PCI_SUBSYS_ID")?;
        Ok(PciInfo {
            address: self.address,
            vendor_id,
            device_id,
            subsystem_vendor_id,
            subsystem_device_id,
            class: text::hex(text::field(uevent, '=', "PCI_CLASS")?)?,
        })
    }

    /// The device that sits in the slot. Most cards have a switch of their own in front of the GPU.
    fn in_slot(&self) -> Self {
        let vendor = self.vendor_id();
        // Intel also makes the Thunderbolt and chipset bridges that may lie further out.
        let own_bridges = if vendor == INTEL { 2 } else { usize::MAX };
        let bridges = std::iter::successors(self.parent(), Self::parent).take(own_bridges);
        let is_makers = |bridge: &Self| match bridge.vendor_id() {
            AMD if vendor == ATI => {
                CARD_BRIDGES.contains(&bridge.id("device", "PCI_ID", 1).unwrap_or(0))
            }
            other => other == vendor,
        };
        // A root port, which has no parent, is the machine's whoever made it.
        let on_card = |bridge: &Self| bridge.parent().is_some() && is_makers(bridge);
        bridges.take_while(on_card).last().unwrap_or_else(|| self.clone())
    }

    /// Whether the card has a switch of its own in front of the device.
    pub fn has_own_bridge(&self) -> bool {
        self.in_slot().address != self.address
    }

    /// The size of an address window. Each line of `resource` is a start, an end and flags.
    pub fn bar_size(&self, bar: usize) -> Result<u64> {
        self.dir.parse("resource", |table| {
            let mut row = table.lines().nth(bar).unwrap_or_default().split_whitespace();
            let mut next = || text::hex::<u64>(row.next().unwrap_or_default());
            let (start, end) = (next()?, next()?);
            if end > start { Ok((end - start).saturating_add(1)) } else { Err(Error::NotSupported) }
        })
    }

    /// The host bridge and the bridges that lead from it to the card, outermost first.
    pub fn route(&self) -> Vec<String> {
        let card = self.in_slot();
        let mut route = Vec::new();
        for folder in card.dir.path().ancestors().skip(1) {
            route.extend(folder.file_name().map(|name| name.to_string_lossy().into_owned()));
            if Self::at(folder).is_none() {
                break;
            }
        }
        route.reverse();
        route
    }

    fn own_link(&self, speed: &str, width: &str) -> Result<PcieLink> {
        PcieLink::from_rate(self.dir.parse(speed, megatransfers)?, self.dir.number(width)?)
    }

    /// The link between the card and the machine. Reading it wakes a sleeping card.
    pub fn link(&self, link: Link) -> Result<PcieLink> {
        let mut card = self.in_slot();
        // A recording of an Instinct may lack its bridges' files. Its own then stand for the slot's.
        if card.vendor_id() == AMD && !card.dir.has("max_link_speed") {
            card = self.clone();
        }
        let max = |device: &Self| device.own_link("max_link_speed", "max_link_width");
        let slot_max = || max(&card.parent().ok_or(Error::NotSupported)?);
        match link {
            Link::Current => card.own_link("current_link_speed", "current_link_width"),
            Link::CardMax => max(&card),
            Link::SlotMax => slot_max(),
            Link::Max => {
                let card = max(&card)?;
                Ok(card.limited_by(slot_max().optional()?.unwrap_or(card)))
            }
        }
    }

    pub fn numa_node(&self) -> Result<u32> {
        self.dir.number("numa_node") // -1, for none, does not parse
    }

    pub fn irq(&self) -> Result<u32> {
        self.dir.number("irq")
    }

    /// How many interrupts the device has raised.
    pub fn interrupt_count(&self, root: &Dir) -> Result<u64> {
        // With MSI-X, `irq` names a line that is not in use.
        let vectors = self.dir.join("msi_irqs").numbered("").or_try(|| Ok(vec![self.irq()?]))?;
        if vectors.is_empty() || vectors == [0] {
            return Err(Error::NotSupported);
        }
        let mut sum: u64 = 0;
        for vector in vectors {
            for count in root.text(&format!("sys/kernel/irq/{vector}/per_cpu_count"))?.split(',') {
                sum = sum.wrapping_add(text::number(count)?);
            }
        }
        Ok(sum)
    }

    /// The CPUs nearest to the device. On a machine without NUMA that is all of them.
    pub fn cpus(&self, root: &Dir) -> Result<Vec<u32>> {
        let of_node =
            || format!("sys/devices/system/node/node{}/cpulist", self.numa_node().unwrap_or(0));
        self.dir
            .parse("local_cpulist", text::id_list)
            .or_try(|| root.parse(&of_node(), text::id_list))
            .or_try(|| root.parse("sys/devices/system/cpu/online", text::id_list))
    }

    /// Whether the device was unplugged or unbound from its driver.
    pub fn is_lost(&self) -> bool {
        !self.dir.has("driver")
    }

    /// Whether its configuration space reads as all ones. A virtual function's ids always do, so
    /// this takes the command and status too. The read can wake the device.
    pub fn has_fallen_off_the_bus(&self) -> bool {
        let mut start = [0; 8];
        let is_read = self.dir.open("config").is_ok_and(|mut it| it.read_exact(&mut start).is_ok());
        is_read && start == [0xff; 8]
    }
}

/// A rate such as `16.0 GT/s PCIe` or `2.5GT/s`, in MT/s.
pub fn megatransfers(text: &str) -> Result<u64> {
    let (rate, _) = text.split_once("GT/s").ok_or(Error::NotSupported)?;
    Ok((text::number::<f64>(rate)? * 1000.0).round() as u64)
}
