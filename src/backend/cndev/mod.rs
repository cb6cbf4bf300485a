//! Cambricon's MLUs, through the vendor's CNDev library.

mod library;

use std::ops::RangeInclusive;

use library::{Cndev, Handle};

use super::{Found, Request};
use crate::{
    gpu::*,
    machine::{Dir, Machine, pci::PciDevice},
    util::log::log,
};

/// The power caps that a card can have, in watts.
const CAPS: RangeInclusive<i32> = 5..=1500;

pub fn discover(machine: &Machine, _: &Request) -> Result<Found> {
    // The library needs the control node, and looking for it costs far more than this test.
    if !machine.root.has("dev/cambricon_ctl") {
        return Ok(Vec::new());
    }
    let Some(cndev) = Cndev::get() else { return Ok(Vec::new()) };
    let found = cndev.devices().unwrap_or_default().into_iter().filter_map(|handle| {
        let mlu = Mlu::new(cndev, handle, &machine.root);
        mlu.inspect_err(|error| log!(Warn, "MLU {handle} has no PCI address: {error}")).ok()
    });
    Ok(found.map(|mlu| Box::new(mlu) as Box<dyn Gpu>).collect())
}

struct Mlu {
    cndev: &'static Cndev,
    handle: Handle,
    identity: Identity,
    root: Dir,
    sysfs: Option<PciDevice>,
}

/// CNDev's numbers are signed, and negative where it has no reading.
fn unsigned(value: impl TryInto<u64>) -> Result<u64> {
    value.try_into().map_err(|_| Error::NotSupported)
}

/// For the fields that a model without the sensor leaves at 0.
fn nonzero(value: i32) -> Result<i32> {
    if value == 0 { Err(Error::NotSupported) } else { Ok(value) }
}

fn watts(value: i32) -> Result<Power> {
    Power::from_milliwatts(unsigned(nonzero(value)?)? * 1000)
}

impl Mlu {
    fn new(cndev: &'static Cndev, handle: Handle, root: &Dir) -> Result<Self> {
        let pcie = cndev.pcie(handle)?;
        let byte = |value: u32| u8::try_from(value).map_err(|_| Error::NotSupported);
        let address = PciAddress {
            domain: pcie.domain,
            bus: byte(pcie.bus)?,
            device: byte(pcie.device)?,
            function: byte(pcie.function)?,
        };
        let sysfs = super::sysfs_at(root, address).ok();
        let pci = PciInfo {
            address,
            vendor_id: pcie.vendor,
            device_id: pcie.device_id as u16,
            subsystem_vendor_id: pcie.subsystem_vendor,
            subsystem_device_id: pcie.subsystem_id as u16,
            class: sysfs.as_ref().map_or(0, |device| device.info().class),
        };
        let uuid =
            cndev.uuid(handle).ok().and_then(|text| str::from_utf8(&text).ok()?.parse().ok());
        let identity = Identity { pci, uuid, is_other_vendors_card: true, ..Identity::default() };
        Ok(Self { cndev, handle, identity, root: root.clone(), sysfs })
    }

    fn sysfs(&self) -> Result<&PciDevice> {
        self.sysfs.as_ref().ok_or(Error::NotSupported)
    }
}

impl Gpu for Mlu {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        let model = self.cndev.name(self.handle);
        let unknown = || format!("MLU {:04x}", self.identity.pci.device_id);
        format!("Cambricon {}", model.unwrap_or_else(unknown))
    }

    fn uses_hosts_descriptors(&self) -> bool {
        true
    }

    fn cost(&self, _: Reading) -> Cost {
        // An MLU is never suspended.
        Cost::Free
    }

    fn memory(&self) -> Result<Memory> {
        let pool = self.cndev.memory(self.handle)?;
        let bytes =
            |mebibytes| unsigned(mebibytes)?.checked_mul(1 << 20).ok_or(Error::NotSupported);
        let (total, used) = (bytes(pool.total)?, bytes(pool.used)?);
        if total == 0 || used > total {
            return Err(Error::NotSupported);
        }
        let reserved = bytes(pool.reserved).ok().filter(|&reserved| reserved <= total);
        let available = (total - used).saturating_sub(reserved.unwrap_or(0));
        Ok(Memory::new(total, used).limited_to(available))
    }

    fn fan_count(&self) -> Result<u32> {
        Ok(self.fan_speed(0).optional()?.is_some().into())
    }

    fn numa_node(&self) -> Result<u32> {
        self.sysfs()?.numa_node()
    }

    fn cpus(&self) -> Result<Vec<u32>> {
        self.sysfs()?.cpus(&self.root)
    }

    fn route(&self) -> Result<Vec<String>> {
        Ok(self.sysfs()?.route())
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        match engine {
            Engine::Graphics => Percent::new(unsigned(self.cndev.utilization(self.handle)?)?),
            _ => Err(Error::NotSupported),
        }
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        let all = self.cndev.temperatures(self.handle)?;
        // A sensor that the model lacks reads 0 or -100, and no chip survives 150.
        let degrees = |value: i32| match value {
            1..=150 => Celsius::from_millidegrees(i64::from(value) * 1000),
            _ => Err(Error::NotSupported),
        };
        match sensor {
            Sensor::Gpu => degrees(all.chip).or_try(|| degrees(all.board)),
            Sensor::Memory => degrees(all.memory),
            Sensor::Hotspot => Err(Error::NotSupported),
        }
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        match draw {
            Draw::Any => {
                let power = self.cndev.power(self.handle)?;
                // A card overshoots its cap, but not several times.
                let most = if CAPS.contains(&power.cap) { power.cap * 3 } else { *CAPS.end() };
                if power.usage <= most { watts(power.usage) } else { Err(Error::NotSupported) }
            }
            _ => Err(Error::NotSupported),
        }
    }

    fn power_limit(&self, limit: Limit) -> Result<Power> {
        match limit {
            Limit::Current => {
                let cap = self.cndev.power(self.handle)?.cap;
                if CAPS.contains(&cap) { watts(cap) } else { Err(Error::NotSupported) }
            }
            _ => Err(Error::NotSupported),
        }
    }

    fn fan_speed(&self, _: u32) -> Result<Percent> {
        Percent::new(unsigned(nonzero(self.cndev.fan_speed(self.handle)?)?)?)
    }

    fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        self.sysfs()?.link(link)
    }
}
