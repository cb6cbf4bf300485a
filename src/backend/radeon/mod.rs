//! Radeons up to GCN 2 on the older `radeon` driver, whose sysfs has a few sensors and no more.
//! Reading them restarts no sleep timer.

use super::{Found, Request, pci_card};
use crate::{
    backend::amd::{
        limits::{self, Limits},
        names,
    },
    gpu::*,
    machine::{Machine, drm::Card, hwmon::Hwmon},
};

struct Radeon {
    identity: Identity,
    card: Card,
    hwmon: Hwmon,
    limits: Limits,
}

pub fn discover(machine: &Machine, _: &Request) -> Result<Found> {
    let gpu = |card: &Card| -> Box<dyn Gpu> {
        let mut identity = card.identity(&machine.dri);
        identity.is_integrated = super::amd::is_apu_id(identity.pci.device_id);
        let gpu = Radeon {
            identity,
            hwmon: Hwmon::new(&card.pci.dir, "radeon"),
            card: card.clone(),
            limits: Limits::default(),
        };
        pci_card::beneath(gpu, card, "radeon")
    };
    Ok(machine.cards()?.iter().filter(|card| card.driver == "radeon").map(gpu).collect())
}

impl Gpu for Radeon {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        names::name(&self.card.root, &self.card.pci, &self.identity.pci, None, None)
    }

    fn cost(&self, reading: Reading) -> Cost {
        use Reading::*;
        match reading {
            // The sensors fail while the card sleeps (`radeon_pm.c`).
            Temperature(Sensor::Gpu)
            | Threshold(crate::gpu::Threshold::Slowdown)
            | Clock(crate::gpu::Clock::Graphics)
            | PcieLink(_) => Cost::Wakes,
            Memory | MemoryAsleep | Bar1Memory | MemoryBusWidth | Utilization(_)
            | Temperature(_) | Threshold(_) | Power(_) | PowerLimit(_) | EnergyCounter
            | EnergyRange | Clock(_) | MaxClock(_) | RatedClock(_) | SupportedClocks(_)
            | LockChoices(_) | PerformanceState | Throttling | FanCount | FanSpeed(_)
            | FanTarget(_) | FanRpm(_) | FanPolicy(_) | FanRange | PcieReplays | PcieThroughput
            | EccEnabled | EccErrors(_) | RetiredPages | Processes | ComputeProcesses
            | ProcessesAsleep | EngineTimes | Occupancy | ProcessUtilization | DisplayAttached
            | DisplayActive | CoreCount | Peers | NumaNode | Cpus | Route | Irq | VbiosVersion
            | PartNumber | Serial => Cost::Absent,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        match reading {
            Reading::Temperature(_) => self.hwmon.has("temp1_input"),
            Reading::Clock(_) => self.hwmon.has("freq1_input"),
            _ => Ok(true),
        }
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        self.limits.temperature(self, sensor, self.hwmon.temperature(1, "input")?)
    }

    fn threshold(&self, _: Threshold) -> Result<Celsius> {
        limits::threshold(self.hwmon.temperature(1, "crit")?)
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        match self.hwmon.number("freq1_input")? {
            // The driver gives 0 for a chip whose clock it cannot read.
            0 => Err(Error::NotSupported),
            hertz => self.limits.clock(self, clock, Frequency::from_hertz(hertz)?),
        }
    }

    fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        self.card.pci.link(link)
    }
}
