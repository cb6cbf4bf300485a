//! The machine's own GPUs as a source.

use std::{
    cell::{Cell, OnceCell},
    ops::Deref,
};

use jiff::civil::DateTime;

use super::{
    fields::Field,
    source::{Access, Connection, LinkRow, ProcessLoad, ProcessRow, Round, Source},
    time,
    value::{Answer, Missing},
};
use crate::{
    Device, Error, Result, System,
    gpu::{Clock, Frequency, Memory, PcieThroughput, Process, Throttling},
};

/// One GPU, for one round of output.
pub struct Live<'a> {
    pub system: &'a System,
    pub time: DateTime,
    device: &'a Device,
    // Several fields come from each of these, and must agree with each other.
    memory: OnceCell<Result<Memory>>,
    throttling: OnceCell<Result<Throttling>>,
    throughput: OnceCell<Result<PcieThroughput>>,
    lost: &'a Cell<bool>,
}

/// `lost` is set if a reading finds that its GPU has gone.
pub fn gpus<'a>(system: &'a System, devices: &[&'a Device], lost: &'a Cell<bool>) -> Vec<Live<'a>> {
    let time = time::now();
    let live = |&device| {
        let (memory, throttling, throughput) = Default::default();
        Live { system, time, device, memory, throttling, throughput, lost }
    };
    devices.iter().map(live).collect()
}

pub fn round<'a>(system: &'a System, devices: &[&'a Device], lost: &'a Cell<bool>) -> Round<'a> {
    let gpus = gpus(system, devices, lost);
    Round {
        time: gpus.first().map_or_else(time::now, |gpu| gpu.time),
        versions: system.versions(),
        count: system.devices().len(),
        gpus: gpus.into_iter().map(|gpu| Box::new(gpu) as _).collect(),
    }
}

impl Deref for Live<'_> {
    type Target = Device;

    fn deref(&self) -> &Device {
        self.device
    }
}

impl Live<'_> {
    pub fn memory(&self) -> Result<Memory> {
        *self.memory.get_or_init(|| self.device.memory())
    }

    pub fn throttling(&self) -> Result<Throttling> {
        *self.throttling.get_or_init(|| self.device.throttling())
    }

    pub fn pcie_throughput(&self) -> Result<PcieThroughput> {
        *self.throughput.get_or_init(|| self.device.pcie_throughput())
    }

    fn named(&self, processes: Result<Vec<Process>>) -> Result<Vec<ProcessRow>, Missing> {
        let rows = self.noting_loss(processes)?.into_iter().map(|process| ProcessRow {
            pid: process.pid,
            compute: process.compute,
            graphics: process.graphics,
            name: self.system.process_name(process.pid).map(Into::into).map_err(Into::into),
            memory: process.memory.map(Into::into).ok_or(Missing::UNSUPPORTED),
        });
        Ok(rows.collect())
    }

    fn noting_loss<T>(&self, result: Result<T, impl Into<Missing>>) -> Result<T, Missing> {
        let result = result.map_err(Into::into);
        if result.as_ref().is_err_and(|why| *why == Error::Lost.into()) {
            self.lost.set(true);
        }
        result
    }
}

impl Source for Live<'_> {
    fn read(&self, field: &Field) -> Answer {
        self.noting_loss(field.reader.ok_or(Missing::UNSUPPORTED)?(self))
    }

    fn processes(&self) -> Result<Vec<ProcessRow>, Missing> {
        self.named(self.device.processes())
    }

    fn compute_processes(&self) -> Result<Vec<ProcessRow>, Missing> {
        self.named(self.device.compute_processes())
    }

    fn process_loads(&self) -> Vec<ProcessLoad> {
        let loads = self.process_utilization().unwrap_or_default().into_iter().map(|load| {
            let [cores, encoder, decoder, jpeg] =
                [load.graphics, load.encoder, load.decoder, load.jpeg].map(|busy| Some(busy.get()));
            ProcessLoad { pid: load.pid, percent: [cores, None, encoder, decoder, jpeg, None] }
        });
        loads.collect()
    }

    fn clock_levels(&self) -> Result<Vec<(u32, Vec<u32>)>, Missing> {
        let levels = |clock| -> Result<Vec<u32>, Missing> {
            let levels = self.noting_loss(self.supported_clocks(clock))?;
            Ok(levels.into_iter().map(Frequency::megahertz).collect())
        };
        let graphics = levels(Clock::Graphics)?;
        Ok(levels(Clock::Memory)?.into_iter().map(|memory| (memory, graphics.clone())).collect())
    }

    fn retired_pages(&self) -> Result<Vec<u64>, Missing> {
        Ok(self.noting_loss(self.device.retired_pages())?.iter().map(|page| page.address).collect())
    }

    fn connections(&self) -> Vec<Connection> {
        let links = self.fabric_links().unwrap_or_default();
        let connection = |(other, by_pci): (&Device, Connection)| {
            let slot = other.pci().address.slot();
            match links.iter().filter(|link| link.pci.address.slot() == slot).count() {
                count if count > 0 && by_pci != Connection::Itself => Connection::Links(count),
                _ => by_pci,
            }
        };
        self.system.devices().iter().zip(self.pci_paths()).map(connection).collect()
    }

    fn pci_paths(&self) -> Vec<Connection> {
        let path = |other: &Device| {
            if other.index() == self.index() {
                return Connection::Itself;
            }
            self.topology(other).map_or(Connection::Unknown, Connection::Pci)
        };
        self.system.devices().iter().map(path).collect()
    }

    fn peer_access(&self, access: Access) -> Vec<Result<bool, Missing>> {
        let has_access = |other| {
            let has = self.noting_loss(self.device.peer_access(other))?;
            Ok(match access {
                Access::Memory => has.memory,
                Access::Fabric => has.fabric,
                Access::Atomics => has.atomics,
            })
        };
        self.system.devices().iter().map(has_access).collect()
    }

    fn cpus(&self) -> Vec<u32> {
        self.affinity().unwrap_or_default()
    }

    fn links(&self) -> Vec<LinkRow> {
        let rows = self.fabric_links().unwrap_or_default().into_iter().map(|link| LinkRow {
            far_end: link.pci.address.bus_id(),
            speed: link.link_speed,
            generation: link.link_generation,
            has_atomics: link.atomics,
        });
        rows.collect()
    }
}
