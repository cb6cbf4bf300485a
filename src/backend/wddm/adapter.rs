//! One GPU, as the graphics kernel knows it.

use std::{sync::Arc, time::Duration};

use once_cell::race::OnceBox;

use super::{
    AMD, INTEL, link, load, processes,
    query::{Info, Luid, Property, Query, Statistic},
    reply::{
        self, AdapterType, Counts, Listed, Node, PerfData, PerfDataCaps, SegmentSizes, nonzero,
    },
    transport::{self, Connection, Host, Transport},
};
use crate::{gpu::*, machine::remember, util::ForkLocal};

/// The domain of the address that is made up for an adapter which tells none.
const NO_DOMAIN: u32 = 0xfffe;
/// Windows does not say how long an idle GPU stays up. This is a guess on the long side.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Adapter {
    pub identity: Identity,
    pub transport: Arc<dyn Transport>,
    pub luid: Luid,
    pub is_integrated: bool,
    has_displays: bool,
    total_memory: Result<u64>,
    pub counts: Result<Counts>,
    nodes: OnceBox<Vec<Node>>,
    caps: OnceBox<PerfDataCaps>,
    /// Whether each query was answered the first time. WSL2 logs every refusal, so none is repeated.
    first_outcomes: ForkLocal<Vec<(Info, bool)>>,
    pub load: load::NodeWindow,
    pub process_load: processes::ProcessWindow,
}

/// For an adapter outside a hybrid system.
fn is_integrated(pci: &PciInfo) -> bool {
    match pci.vendor_id {
        AMD => crate::backend::amd::is_apu_id(pci.device_id),
        _ => pci.address == PciAddress { domain: 0, bus: 0, device: 2, function: 0 },
    }
}

/// The size of the pool that the vendor's runtime allocates from.
fn total_memory(sizes: SegmentSizes, vendor: u16, is_integrated: bool) -> u64 {
    if !is_integrated {
        return sizes.dedicated_video;
    }
    // HIP adds a part of the shared heap (clr's `paldevice.cpp`).
    let shared = match vendor {
        AMD if sizes.shared >> 20 > 1536 => sizes.shared * 3 / 4,
        AMD => sizes.shared / 2,
        _ => sizes.shared,
    };
    sizes.dedicated_video + sizes.dedicated_system + shared
}

fn decidegrees(value: u32) -> Result<Celsius> {
    Celsius::from_millidegrees(i64::from(nonzero(value)?) * 100)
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
        Listed { luid, has_displays }: Listed,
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
        let is_integrated = kind.is_integrated().unwrap_or_else(|| is_integrated(&pci));
        let sizes = lasting(info(Info::SegmentSizes).and_then(|it| reply::segment_sizes(&it)))?;
        let total_memory = sizes.map(|sizes| total_memory(sizes, pci.vendor_id, is_integrated));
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
                driver_model: Some(DriverModel::Wddm),
                instance: Some(luid.0),
                nodes,
                ..Identity::default()
            },
            transport: transport.clone(),
            luid,
            is_integrated,
            has_displays,
            total_memory: total_memory.and_then(nonzero),
            counts: lasting(counts.and_then(|it| reply::counts(&it)))?,
            nodes: OnceBox::new(),
            caps: OnceBox::new(),
            first_outcomes: ForkLocal::new(),
            load: load::NodeWindow::default(),
            process_load: processes::ProcessWindow::default(),
        })
    }

    pub fn address(&self) -> PciAddress {
        self.identity.pci.address
    }

    /// One query on a connection of its own.
    pub fn ask(&self, query: Query) -> Result<Vec<u8>> {
        // These are Windows's own, and to open `/dev/dxg` takes a round trip to the host.
        let is_for_windows = matches!(
            query,
            Query::Device(..) | Query::IsInstalled(_) | Query::PmLog(_) | Query::Sysman(..)
        );
        if is_for_windows && self.transport.host() == Host::Wsl {
            return Err(Error::NotSupported);
        }
        self.transport.connect()?.ask(query)
    }

    fn info(&self, info: Info) -> Result<Vec<u8>> {
        let first = self.first_outcomes.lock().iter().find(|(asked, _)| *asked == info).copied();
        if first == Some((info, false)) {
            return Err(Error::NotSupported);
        }
        let result = self.ask(Query::Info(self.luid, info));
        if first.is_none() && matches!(result, Ok(_) | Err(Error::NotSupported)) {
            self.first_outcomes.lock().push((info, result.is_ok()));
        }
        result
    }

    /// What each node does.
    pub fn nodes(&self) -> Result<Vec<Node>> {
        remember(&self.nodes, || {
            let mut connection = self.transport.connect()?;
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

    fn perf_data(&self) -> Result<PerfData> {
        reply::perf_data(&self.info(Info::PerfData)?)
    }

    fn caps(&self) -> Result<PerfDataCaps> {
        remember(&self.caps, || reply::perf_data_caps(&self.info(Info::PerfDataCaps)?))
    }

    /// A clock and its maximum, in hertz.
    fn clocks(&self, clock: Clock) -> Result<(u64, u64)> {
        let kinds: &[Node] = match clock {
            Clock::Memory => {
                let data = self.perf_data()?;
                return nonzero((data.memory_hertz, data.max_memory_hertz));
            }
            Clock::Graphics => &[Node::Render],
            Clock::Video => &[Node::Decoder, Node::Codec],
        };
        let node = self.nodes()?.iter().position(|node| kinds.contains(node));
        reply::node_clocks(&self.info(Info::NodePerfData(node.ok_or(Error::NotSupported)? as u32))?)
    }

    /// `PD_MostRecentPowerState`: 1 is D0, and 4 is D3. Asking for it wakes nothing.
    fn power_state(&self) -> Result<u32> {
        reply::u32_at(&self.ask(Query::Device(self.address(), 0, Property::POWER_DATA))?, 4)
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
            PcieLink(_) if self.is_integrated => Cost::Absent,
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
        reply::adapters(&list).iter().all(|listed| listed.luid != self.luid)
    }

    fn is_asleep(&self) -> Result<bool> {
        Ok(matches!(self.power_state().optional()?, Some(2..=4)))
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        if self.is_integrated || self.has_displays || self.power_state().is_err() {
            return None;
        }
        Some(IDLE_TIMEOUT)
    }

    fn work_count(&self) -> Option<u64> {
        // The scheduler books every process's time.
        Some(load::sample(self).ok()?.running_times.into_iter().fold(0, u64::wrapping_add))
    }

    fn memory(&self) -> Result<Memory> {
        let (total, counts) = (self.total_memory?, self.counts?);
        let mut connection = self.transport.connect()?;
        let (mut used, mut has_pool) = (0, false);
        for number in 0..counts.segments {
            let query = Query::Statistics(self.luid, Statistic::Segment(number));
            let segment = reply::segment(&connection.ask(query)?)?;
            if self.is_integrated || !segment.is_aperture {
                used += segment.resident;
                has_pool |= segment.limit > 0;
            }
        }
        if has_pool { Ok(Memory::new(total, used)) } else { Err(Error::NotSupported) }
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        load::utilization(self, engine)
    }

    fn temperature(&self, _: Sensor) -> Result<Celsius> {
        decidegrees(self.perf_data()?.decidegrees)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        match threshold {
            Threshold::Slowdown => decidegrees(self.caps()?.throttle_decidegrees),
            Threshold::Shutdown => decidegrees(self.caps()?.damage_decidegrees),
            Threshold::MemorySlowdown | Threshold::HotspotSlowdown => Err(Error::NotSupported),
        }
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        Frequency::from_hertz(self.clocks(clock)?.0)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        nonzero(Frequency::from_hertz(self.clocks(clock)?.1)?)
    }

    /// Windows knows only the main fan.
    fn fan_count(&self) -> Result<u32> {
        Ok((self.caps()?.max_fan_rpm > 0).into())
    }

    fn fan_rpm(&self, _: Fan) -> Result<Rpm> {
        let rpm = self.perf_data()?.fan_rpm;
        if rpm == 0 {
            // It stands still, if there is one.
            nonzero(self.fan_count()?)?;
        }
        Rpm::new(rpm.into())
    }

    fn fan_speed(&self, fan: Fan) -> Result<Percent> {
        let highest = nonzero(self.caps()?.max_fan_rpm)?;
        // Fans run a little over their rating.
        Percent::of(self.fan_rpm(fan)?.get().min(highest).into(), highest.into())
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
