//! One GPU, as the graphics kernel knows it.

use std::{sync::Arc, time::Duration};

use once_cell::race::OnceBox;

use super::{
    AMD, INTEL, link, load, memory, processes,
    query::{Info, Luid, Query, Statistic},
    refusals::{FirstOutcomes, Sparing},
    reply::{self, AdapterType, Counts, Node, PerfDataCaps, SegmentSizes, nonzero},
    sensors, sleep,
    transport::{self, Connection, Host, Transport},
};
use crate::{gpu::*, machine::remember};

/// The domain of the address that is made up for an adapter which tells none.
const NO_DOMAIN: u32 = 0xfffe;

pub struct Adapter {
    pub identity: Identity,
    pub transport: Arc<dyn Transport>,
    pub luid: Luid,
    pub sizes: Result<SegmentSizes>,
    pub counts: Result<Counts>,
    nodes: OnceBox<Vec<Node>>,
    pub caps: OnceBox<PerfDataCaps>,
    pub first_outcomes: FirstOutcomes,
    pub load: load::NodeWindow,
    pub process_load: processes::ProcessWindow,
}

/// For an adapter outside a hybrid system.
fn is_integrated(pci: &PciInfo, sizes: Result<SegmentSizes>) -> bool {
    if pci.vendor_id == AMD {
        return crate::backend::amd::is_apu_id(pci.device_id);
    }
    // Intel's integrated GPUs claim 128 MiB or none as their own, and its smallest card has 4 GiB.
    pci.address == PciAddress { domain: 0, bus: 0, device: 2, function: 0 }
        || sizes.is_ok_and(|sizes| sizes.dedicated_video < 1 << 30 && sizes.shared > 0)
}

/// Keeps the lack of a fixed fact, and passes on a failure that may pass.
fn lasting<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error @ (Error::Unavailable | Error::Exhausted)) => Err(error),
        result => Ok(result),
    }
}

impl Adapter {
    /// `NotSupported` if it is no GPU of AMD's or Intel's. `position` is its place in Windows's list.
    pub fn new(
        transport: &Arc<dyn Transport>,
        connection: &mut dyn Connection,
        luid: Luid,
        position: usize,
    ) -> Result<Self> {
        let mut info = |info| connection.ask(Query::Info(luid, info));
        let mut pci = reply::device_ids(&info(Info::DeviceIds)?)?;
        if ![AMD, INTEL].contains(&pci.vendor_id) {
            return Err(Error::NotSupported);
        }
        let kind = AdapterType(reply::u32_at(&info(Info::Type)?, 0)?);
        if !kind.is_gpu() {
            return Err(Error::NotSupported);
        }
        let address = lasting(info(Info::Address).and_then(|it| reply::address(&it)))?;
        let made_up = PciAddress { domain: NO_DOMAIN, bus: position as u8, device: 0, function: 0 };
        pci.address = address.unwrap_or(made_up);
        let sizes = lasting(info(Info::SegmentSizes).and_then(|it| reply::segment_sizes(&it)))?;
        let is_integrated = kind.is_integrated().unwrap_or_else(|| is_integrated(&pci, sizes));
        let counts = connection.ask(Query::Statistics(luid, Statistic::Adapter));
        let nodes = match transport.host() {
            Host::Windows => Vec::new(),
            Host::Wsl => vec![transport::NODE.into()],
        };
        let is_on_pci = address.is_ok();
        Ok(Self {
            identity: Identity {
                is_other_vendors_card: pci.vendor_id != AMD && !is_integrated,
                pci,
                is_on_pci,
                is_integrated,
                driver_model: Some(DriverModel::Wddm),
                instance: Some(luid.0),
                nodes,
                ..Identity::default()
            },
            transport: transport.clone(),
            luid,
            sizes,
            counts: lasting(counts.and_then(|it| reply::counts(&it)))?,
            nodes: OnceBox::new(),
            caps: OnceBox::new(),
            first_outcomes: FirstOutcomes::new(),
            load: load::NodeWindow::default(),
            process_load: processes::ProcessWindow::default(),
        })
    }

    pub fn address(&self) -> PciAddress {
        self.identity.pci.address
    }

    /// Starts the queries of one reading.
    pub fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Sparing(self, self.transport.connect()?)))
    }

    /// One query on a connection of its own.
    pub fn ask(&self, query: Query) -> Result<Vec<u8>> {
        // These find a GPU by its address, and only on Windows. To open `/dev/dxg` for them would
        // take a round trip to the host.
        let needs_address = matches!(
            query,
            Query::Device(..) | Query::IsInstalled(_) | Query::Adl(..) | Query::Sysman(..)
        );
        if needs_address && (self.transport.host() == Host::Wsl || !self.identity.is_on_pci) {
            return Err(Error::NotSupported);
        }
        // A vendor's library would answer for another board that has taken the address.
        if matches!(query, Query::Adl(..) | Query::Sysman(..)) && self.is_lost() {
            return Err(Error::Lost);
        }
        self.connect()?.ask(query)
    }

    pub fn info(&self, info: Info) -> Result<Vec<u8>> {
        self.ask(Query::Info(self.luid, info))
    }

    /// What each node does.
    pub fn nodes(&self) -> Result<Vec<Node>> {
        remember(&self.nodes, || {
            let mut connection = self.connect()?;
            let mut nodes = Vec::new();
            for number in 0..self.counts?.nodes {
                let metadata = connection.ask(Query::Info(self.luid, Info::NodeMetadata(number)));
                nodes.push(match metadata.and_then(|it| reply::node(&it)).optional()? {
                    // Intel encodes on the engines that it calls decoders.
                    Some(Node::Decoder) if self.identity.pci.vendor_id == INTEL => Node::Codec,
                    Some(node) => node,
                    None => Node::Compute,
                });
            }
            Ok(nodes)
        })
    }
}

impl Gpu for Adapter {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        let name = reply::text_at(&self.info(Info::Registry).unwrap_or_default(), 0, 260);
        if !name.trim().is_empty() {
            return name;
        }
        let vendor = if self.identity.pci.vendor_id == AMD { "AMD" } else { "Intel" };
        format!("{vendor} GPU 0x{:04x}", self.identity.pci.device_id)
    }

    fn sums_processes_for(&self, _: Engine) -> bool {
        // Windows measures every engine that a GPU has.
        false
    }

    fn cost(&self, reading: Reading) -> Cost {
        use Reading::*;
        match reading {
            Utilization(Engine::Memory) => Cost::Absent,
            Memory | Utilization(_) | Processes | ProcessUtilization => Cost::Free,
            Threshold(_) | FanCount => Cost::Free,
            PcieLink(_) if self.identity.is_integrated => Cost::Absent,
            Temperature(Sensor::Gpu) | Clock(_) | MaxClock(_) | FanSpeed(_) | FanRpm(_) => {
                Cost::Wakes
            }
            PcieLink(Link::Current) | VbiosVersion => Cost::Wakes,
            PcieLink(_) => Cost::Free,
            MemoryAsleep | Bar1Memory | MemoryBusWidth | Temperature(_) | Power(_)
            | PowerLimit(_) | EnergyCounter | EnergyRange | RatedClock(_) | SupportedClocks(_)
            | LockChoices(_) | PerformanceState | Throttling | FanTarget(_) | FanPolicy(_)
            | FanRange | PcieReplays | PcieThroughput | EccEnabled | EccErrors(_)
            | RetiredPages | ComputeProcesses | ProcessesAsleep | EngineTimes | Occupancy
            | DisplayAttached | DisplayActive | CoreCount | Peers | NumaNode | Cpus | Route
            | Irq | PartNumber | Serial => Cost::Absent,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        match reading {
            Reading::FanSpeed(_) | Reading::FanRpm(_) => {
                Ok(self.fan_count().optional()? == Some(1))
            }
            // Few drivers tell it, and only asking shows which.
            Reading::Clock(Clock::Video) => Ok(false),
            _ => Ok(true),
        }
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = vec!["Windows and WSL2 are experimental: please send a capture".into()];
        if self.nodes().is_ok_and(|nodes| !nodes.contains(&Node::Render)) {
            caveats.push("its engines have no names, so its load includes copies and video".into());
        }
        if !self.identity.is_on_pci {
            caveats.push("its driver tells no PCI address, so that is a placeholder".into());
        }
        caveats
    }

    fn is_lost(&self) -> bool {
        // This is asked after every reading that the GPU lacks, and the first test is the cheaper.
        if self.counts.is_ok() && self.ask(Query::Statistics(self.luid, Statistic::Adapter)).is_ok()
        {
            return false;
        }
        let Ok(list) = self.ask(Query::Adapters) else { return false };
        !reply::adapters(&list).contains(&self.luid)
    }

    fn is_asleep(&self) -> Result<bool> {
        sleep::is_asleep(self)
    }

    fn wake(&self) -> Result<()> {
        self.ask(Query::Wake(self.luid)).map(drop)
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        sleep::autosuspend_delay(self)
    }

    fn work_count(&self) -> Option<u64> {
        load::work_count(self)
    }

    fn memory(&self) -> Result<Memory> {
        memory::read(self)
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        load::utilization(self, engine)
    }

    fn temperature(&self, _: Sensor) -> Result<Celsius> {
        sensors::temperature(self)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        sensors::threshold(self, threshold)
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        Frequency::from_hertz(sensors::clocks(self, clock)?.0)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        nonzero(Frequency::from_hertz(sensors::clocks(self, clock)?.1)?)
    }

    fn fan_count(&self) -> Result<u32> {
        sensors::fan_count(self)
    }

    fn fan_rpm(&self, _: Fan) -> Result<Rpm> {
        sensors::fan_rpm(self)
    }

    fn fan_speed(&self, _: Fan) -> Result<Percent> {
        sensors::fan_speed(self)
    }

    fn pcie_link(&self, which: Link) -> Result<PcieLink> {
        link::read(self, which)
    }

    fn processes(&self) -> Result<Vec<Process>> {
        processes::list(self)
    }

    fn process_utilization(&self) -> Result<Vec<ProcessUtilization>> {
        processes::utilization(self)
    }

    fn vbios_version(&self) -> Result<String> {
        nonzero(reply::text_at(&self.info(Info::GpuVersion)?, 4, 32))
    }
}
