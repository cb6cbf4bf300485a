//! Intel GPUs, Arc and integrated, on the `i915` and `xe` drivers.

pub(crate) mod clients;
mod clocks;
mod cost;
pub(crate) mod driver;
mod fans;
mod gt;
mod load;
mod memory;
mod model;
pub(crate) mod pmu;
mod query;
mod sensors;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Found, Request, pci_card};
use crate::{
    gpu::*,
    machine::{Machine, drm::Card, hwmon::Hwmon, pci_ids, procfs::Procfs},
    util::ForkLocal,
};

pub(crate) struct Intel {
    identity: Identity,
    driver: &'static driver::Driver,
    model: Option<model::Model>,
    procfs: Arc<Procfs>,
    card: Card,
    hwmon: Hwmon,
    load: load::Windows,
    fans: fans::Fans,
    /// The last answers of the calls that wake the GPU, from which its memory is told in its sleep.
    last_connections: ForkLocal<clients::Connections>,
    last_query: ForkLocal<Option<memory::Query>>,
    last_nodes: ForkLocal<Option<(Instant, Vec<String>)>>,
}

pub fn discover(machine: &Machine, _: &Request) -> Result<Found> {
    let gpu = |card: &Card| -> Option<Box<dyn Gpu>> {
        let driver = driver::ALL.iter().find(|driver| driver.name == card.driver)?;
        let mut identity = card.identity(&machine.dri);
        let model = model::Model::find(identity.pci.device_id);
        identity.is_integrated =
            model.map_or(is_in_processors_slot(card), model::Model::is_integrated);
        identity.is_other_vendors_card = !identity.is_integrated;
        let gpu = Intel {
            model,
            identity,
            driver,
            procfs: machine.procfs.clone(),
            hwmon: Hwmon::new(&card.pci.dir, driver.name),
            card: card.clone(),
            load: Default::default(),
            fans: Default::default(),
            last_connections: Default::default(),
            last_query: Default::default(),
            last_nodes: Default::default(),
        };
        Some(pci_card::beneath(gpu, card, driver.name))
    };
    Ok(machine.cards()?.iter().filter_map(gpu).collect())
}

fn is_in_processors_slot(card: &Card) -> bool {
    (card.pci.address.bus, card.pci.address.device) == (0, 2)
}

impl Intel {
    /// Whether it is an SR-IOV virtual function, which has its card's id but only a share of it.
    fn is_virtual(&self) -> bool {
        let device = &self.card.pci.dir;
        // A guest has no link to the physical function, but xe gives a virtual one no clocks.
        device.has("physfn") || device.has("tile0/gt0") && !device.has("tile0/gt0/freq0")
    }

    /// By the model, else by what the driver says, else by the slot that Intel keeps for it.
    fn is_integrated(&self) -> bool {
        if let Some(model) = self.model {
            return model.is_integrated();
        }
        match memory::last_query(self).and_then(|last| last.memory) {
            Some(memory) => memory.all.total == 0,
            None => is_in_processors_slot(&self.card),
        }
    }
}

impl Gpu for Intel {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        let PciInfo { vendor_id, device_id, .. } = self.identity.pci;
        let product = (self.model.and_then(|model| model.name).map(str::to_owned))
            .or_else(|| pci_ids::product(&self.card.root, vendor_id, device_id))
            .or_else(|| self.model.map(|_| "Graphics".to_owned()))
            .unwrap_or_else(|| format!("GPU 0x{device_id:04x}"));
        format!("Intel {}", product.trim_start_matches("Intel "))
    }

    fn caveats(&self) -> Vec<String> {
        [memory::caveat(self), load::caveat(self)].into_iter().flatten().map(String::from).collect()
    }

    fn sums_processes_for(&self, _: Engine) -> bool {
        // `load` has tried the processes already.
        false
    }

    fn cost(&self, reading: Reading) -> Cost {
        cost::of(self, reading)
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        cost::has(self, reading)
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        let delay = self.card.autosuspend_delay(self.driver.sleep_delay)?;
        // A program that uses the GPU itself must see its own allocations at once.
        if clients::is_open_here(self).ok()? { None } else { Some(delay) }
    }

    fn memory(&self) -> Result<Memory> {
        memory::pool(self)
    }

    fn memory_asleep(&self) -> Result<Memory> {
        memory::pool_asleep(self)
    }

    fn bar1_memory(&self) -> Result<Memory> {
        memory::visible(self)
    }

    fn rated_clock(&self, clock: Clock) -> Result<Frequency> {
        self.max_clock(clock)
    }

    fn processes(&self) -> Result<Vec<Process>> {
        clients::processes(self)
    }

    fn processes_asleep(&self) -> Result<Vec<Process>> {
        clients::processes_asleep(self)
    }

    fn engine_times(&self) -> Result<Vec<EngineTimes>> {
        clients::engine_times(self)
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        load::utilization(self, engine)
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        sensors::temperature(self, sensor)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        sensors::threshold(self, threshold)
    }

    fn power_limit(&self, limit: Limit) -> Result<Power> {
        sensors::power_limit(self, limit)
    }

    fn energy_counter(&self) -> Result<Energy> {
        sensors::energy(self)
    }

    fn energy_range(&self) -> Result<Energy> {
        // The register has 32 bits of 2^-14 J. The driver widens it, but only when someone reads it.
        Ok(Energy::from_microjoules(262_144 * 1_000_000))
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        clocks::actual(self, clock)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        clocks::highest(self, clock)
    }

    fn throttling(&self) -> Result<Throttling> {
        clocks::throttling(self)
    }

    fn fan_speed(&self, fan: Fan) -> Result<Percent> {
        fans::speed(self, fan)
    }

    fn fan_rpm(&self, fan: Fan) -> Result<Rpm> {
        fans::rpm(self, fan)
    }

    fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        sensors::pcie_link(self, link)
    }
}
