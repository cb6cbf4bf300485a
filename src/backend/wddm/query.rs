//! Everything that this back end can ask of a machine. A reply is plain bytes, so a capture can hold it.

use std::fmt;

use crate::gpu::PciAddress;

/// Windows's name for an adapter, until the next boot or driver update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Luid(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// `D3DKMT_ADAPTERINFO` for each adapter.
    Adapters,
    Info(Luid, Info),
    /// A `D3DKMT_QUERYSTATISTICS_RESULT`.
    Statistics(Luid, Statistic),
    /// An empty reply, once the adapter is powered up.
    Wake(Luid),
    /// WSL2: the 32-bit id of the thread that first opened `/dev/dxg`, for each user of the adapter.
    Threads(Luid),
    /// WSL2: the 32-bit pid of a thread's process.
    ProcessOf(u32),
    /// WSL2: the text of the file in which a user gives HIP more PCI ids.
    AddedIds,
    /// Windows: a row of [`COUNTER_ROW`] bytes for each instance of a performance counter.
    Counter(Counter),
    /// Windows: a property of the GPU at this address, or of the bridge so many levels above it.
    Device(PciAddress, u32, Property),
    /// Windows: a `MEMORYSTATUSEX`.
    SystemMemory,
    /// Windows: an empty reply if a vendor's library is there. This does not start it.
    IsInstalled(VendorLibrary),
    /// Windows: a reading of AMD's Display Library.
    Adl(PciAddress, Adl),
    /// Windows: a reading of Level Zero's Sysman.
    Sysman(PciAddress, Sysman),
}

/// A 64-bit raw value, then the instance's name in UTF-8, cut or padded with zeros.
pub const COUNTER_ROW: usize = 128;

/// What `D3DKMTQueryAdapterInfo` is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Info {
    SegmentSizes,
    Address,
    Registry,
    Type,
    NodeMetadata(u32),
    DeviceIds,
    NodePerfData(u32),
    PerfData,
    PerfDataCaps,
    GpuVersion,
}

impl Info {
    /// Its `KMTQUERYADAPTERINFOTYPE`, the size of its structure, and that structure's first word.
    pub fn request(self) -> (u32, usize, u32) {
        match self {
            Self::SegmentSizes => (3, 24, 0),
            Self::Address => (6, 12, 0),
            Self::Registry => (8, 2080, 0),
            Self::Type => (15, 4, 0),
            Self::NodeMetadata(node) => (25, 78, node),
            Self::DeviceIds => (31, 28, 0),
            Self::NodePerfData(node) => (61, 56, node),
            Self::PerfData => (62, 64, 0),
            Self::PerfDataCaps => (63, 40, 0),
            Self::GpuVersion => (64, 132, 0),
        }
    }
}

/// What `D3DKMTQueryStatistics` is asked for. The kernel answers these from its own books.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Adapter,
    Segment(u32),
    Node(u32),
    ThreadNode {
        thread: u32,
        node: u32,
    },
    ThreadMemory {
        thread: u32,
        is_shared: bool,
    },
    /// The system's memory that the adapter holds, in all its segments.
    SharedUsage,
}

impl Statistic {
    /// Its `D3DKMT_QUERYSTATISTICS_TYPE`, the process, and the segment, node or segment group.
    pub fn request(self) -> (u32, u32, u32) {
        match self {
            Self::Adapter => (0, 0, 0),
            Self::Segment(segment) => (3, 0, segment),
            Self::Node(node) => (5, 0, node),
            Self::ThreadNode { thread, node } => (6, thread, node),
            Self::ThreadMemory { thread, is_shared } => (9, thread, is_shared.into()),
            Self::SharedUsage => (17, 0, 1 << 16),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    DedicatedUsage,
    SharedUsage,
    RunningTime,
}

impl Counter {
    pub fn path(self) -> &'static str {
        match self {
            Self::DedicatedUsage => r"\GPU Process Memory(*)\Dedicated Usage",
            Self::SharedUsage => r"\GPU Process Memory(*)\Shared Usage",
            Self::RunningTime => r"\GPU Engine(*)\Running Time",
        }
    }
}

/// A `DEVPROPKEY`: a GUID and a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property(pub u128, pub u32);

impl Property {
    const DEVICE: u128 = 0xa45c254e_df1c_4efd_8020_67d146a850e0;
    const PCI_DEVICE: u128 = 0x3ab22e31_8264_4b4e_9af5_a8d2d8e33e62;

    pub const HARDWARE_IDS: Self = Self(Self::DEVICE, 3);
    pub const BUS_NUMBER: Self = Self(Self::DEVICE, 23);
    pub const ADDRESS: Self = Self(Self::DEVICE, 30);
    pub const POWER_DATA: Self = Self(Self::DEVICE, 32);
    pub const CHILDREN: Self = Self(0x4340a6c5_93fa_4706_972c_7b648008a5a7, 9);
    /// A link's generation and width.
    pub const CURRENT_LINK: [Self; 2] = [Self(Self::PCI_DEVICE, 9), Self(Self::PCI_DEVICE, 10)];
    pub const MAX_LINK: [Self; 2] = [Self(Self::PCI_DEVICE, 11), Self(Self::PCI_DEVICE, 12)];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VendorLibrary {
    Adl,
    LevelZero,
}

impl VendorLibrary {
    pub fn file(self) -> &'static str {
        match self {
            Self::Adl => "atiadlxx.dll",
            Self::LevelZero => "ze_loader.dll",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adl {
    /// `ADLPMLogData`, as far as its values go, from a log that is sampling.
    SampledLog,
    /// `ADLPMLogDataOutput`, from the deprecated call that needs no log.
    LogSnapshot,
    /// `ADLPMLogSensorLimits`. Only a capture asks for it.
    SensorRanges,
    /// Overdrive's `ADLPMActivity`.
    Activity,
    /// Overdrive's `ADLFanSpeedValue`, for this `iSpeedType`.
    Fan(u32),
    /// Overdrive's power, as a word.
    Power,
    /// Overdrive's temperature of this `ADLODNTemperatureType`, as a word.
    Temperature(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sysman {
    /// `zes_power_energy_counter_t`.
    Energy,
    /// `zes_power_sustained_limit_t`.
    PowerLimit,
    /// A `double`, from the sensor of this `zes_temp_sensors_t`.
    Temperature(u32),
    /// `zes_mem_bandwidth_t`.
    Bandwidth,
}

/// A query's name in a capture. Users keep captures, so these names must never change.
impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Adapters => write!(f, "adapters"),
            Self::Info(Luid(luid), info) => {
                let (kind, _, node) = info.request();
                write!(f, "info {luid:x} {kind} {node}")
            }
            Self::Statistics(Luid(luid), statistic) => {
                let (kind, thread, index) = statistic.request();
                write!(f, "statistics {luid:x} {kind} {thread} {index}")
            }
            Self::Wake(Luid(luid)) => write!(f, "wake {luid:x}"),
            Self::Threads(Luid(luid)) => write!(f, "threads {luid:x}"),
            Self::ProcessOf(thread) => write!(f, "process {thread}"),
            Self::AddedIds => write!(f, "added ids"),
            Self::Counter(counter) => write!(f, "counter {}", counter.path()),
            Self::Device(address, level, Property(guid, number)) => {
                write!(f, "device {address} {level} {guid:032x} {number}")
            }
            Self::IsInstalled(library) => write!(f, "installed {}", library.file()),
            Self::SystemMemory => write!(f, "memory"),
            Self::Adl(address, Adl::SampledLog) => write!(f, "pmlog {address} sampled"),
            Self::Adl(address, Adl::LogSnapshot) => write!(f, "pmlog {address}"),
            Self::Adl(address, Adl::SensorRanges) => write!(f, "pmlog {address} ranges"),
            Self::Adl(address, Adl::Activity) => write!(f, "overdrive {address} activity"),
            Self::Adl(address, Adl::Fan(unit)) => write!(f, "overdrive {address} fan {unit}"),
            Self::Adl(address, Adl::Power) => write!(f, "overdrive {address} power"),
            Self::Adl(address, Adl::Temperature(sensor)) => {
                write!(f, "overdrive {address} temperature {sensor}")
            }
            Self::Sysman(address, Sysman::Energy) => write!(f, "sysman {address} energy"),
            Self::Sysman(address, Sysman::PowerLimit) => write!(f, "sysman {address} limit"),
            Self::Sysman(address, Sysman::Temperature(sensor)) => {
                write!(f, "sysman {address} temperature {sensor}")
            }
            Self::Sysman(address, Sysman::Bandwidth) => write!(f, "sysman {address} bandwidth"),
        }
    }
}
