//! The answers that are more than one number.

use std::time::{Duration, SystemTime};

use super::{Bytes, Frequency, PciInfo, Percent};

/// A memory pool. `total` is always `reserved + used + free()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Memory {
    /// The size of the pool.
    pub total: Bytes,
    /// Neither in use by the GPU's clients nor to be had: the driver's, or on a pool in system
    /// memory, what other programs have taken.
    pub reserved: Bytes,
    /// Allocated by the GPU's clients.
    pub used: Bytes,
}

impl Memory {
    /// A pool with nothing reserved.
    pub(crate) fn new(total: u64, used: u64) -> Self {
        Self { total: Bytes(total), reserved: Bytes(0), used: Bytes(used.min(total)) }
    }

    /// The same pool, of which no more than `available` bytes can be had.
    pub(crate) fn limited_to(self, available: u64) -> Self {
        Self { reserved: Bytes(self.reserved.0 + self.free().0.saturating_sub(available)), ..self }
    }

    /// What can still be allocated.
    pub fn free(&self) -> Bytes {
        Bytes(self.total.0.saturating_sub(self.used.0).saturating_sub(self.reserved.0))
    }
}

/// Who controls a fan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FanPolicy {
    /// The firmware, by temperature.
    Automatic,
    /// The user.
    Manual,
}

/// Why clocks are below their maximum: a set of flags with NVML's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Throttle(pub u64);

impl Throttle {
    /// Nothing is running.
    pub const IDLE: Self = Self(0x1);
    /// A limit on power or current.
    pub const POWER_CAP: Self = Self(0x4);
    /// The hardware cut the clocks by itself.
    pub const HARDWARE_SLOWDOWN: Self = Self(0x8);
    /// The firmware is holding a temperature down.
    pub const THERMAL: Self = Self(0x20);
    /// The hardware cut the clocks because something is too hot.
    pub const HARDWARE_THERMAL: Self = Self(0x40);

    /// Whether every flag of `other` is set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// These flags, and `other` if `condition` holds.
    pub(crate) const fn with(self, other: Self, condition: bool) -> Self {
        if condition { Self(self.0 | other.0) } else { self }
    }
}

/// The throttling reasons that a GPU can report, and those that hold now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Throttling {
    /// The reasons that hold now.
    pub active: Throttle,
    /// The reasons that can be reported.
    pub supported: Throttle,
}

/// ECC errors since the driver was loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EccErrors {
    /// Errors that were repaired.
    pub corrected: u64,
    /// Errors that were not.
    pub uncorrected: u64,
}

impl EccErrors {
    pub(crate) fn add(&mut self, more: Self) {
        self.corrected = self.corrected.saturating_add(more.corrected);
        self.uncorrected = self.uncorrected.saturating_add(more.uncorrected);
    }
}

/// A page of device memory taken out of use after an uncorrected error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RetiredPage {
    /// Its address in device memory.
    pub address: u64,
    /// Whether it is still waiting to be taken out of use.
    pub pending: bool,
}

/// The traffic over the PCI Express link between the card and the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PcieThroughput {
    /// Into the GPU, each second.
    pub received: Bytes,
    /// Out of the GPU, each second.
    pub sent: Bytes,
}

/// Another GPU whose memory this one can reach directly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Peer {
    /// The other GPU.
    pub pci: PciInfo,
    /// How the two are joined.
    pub path: PeerPath,
    /// Whether 32-bit and 64-bit atomics work across.
    pub atomics: bool,
    /// How many fabric links join the two side by side, if `path` is [`PeerPath::FabricLink`].
    pub links: u32,
    /// The vendor's number for the generation of those links.
    pub link_generation: Option<u32>,
    /// What each of them carries in each direction, in MB/s.
    pub link_speed: Option<u32>,
}

impl Peer {
    /// A peer with at most one link, of which nothing more is known.
    pub(crate) fn new(pci: PciInfo, path: PeerPath, atomics: bool) -> Self {
        let links = u32::from(path == PeerPath::FabricLink);
        Self { pci, path, atomics, links, link_generation: None, link_speed: None }
    }
}

/// How two GPUs are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PeerPath {
    /// Over PCI Express.
    Pcie,
    /// Over the vendor's own fabric, but by no link of their own: within a chip, or through others.
    Fabric,
    /// By a fabric link from one chip to the other.
    FabricLink,
}

/// A process that uses a GPU.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Process {
    /// Its id, as the caller's `getpid` and `kill` count.
    pub pid: u32,
    /// What it holds of the GPU's memory pool, unless the driver cannot tell.
    pub memory: Option<Bytes>,
    /// Whether it runs compute work.
    pub compute: bool,
    /// Whether it draws or handles video.
    pub graphics: bool,
}

/// How long one of a process's connections to a GPU has kept its engines busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct EngineTimes {
    pub pid: u32,
    /// Tells the connections of one GPU apart.
    pub client: u64,
    pub graphics: Busy,
    pub encoder: Busy,
    pub decoder: Busy,
    pub jpeg: Busy,
}

/// A process whose work bypasses the kernel's scheduler, as HIP's does, and so has no engine time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Occupant {
    /// `None` for one outside our PID namespace.
    pub pid: Option<u32>,
    /// The fraction of the cores that it holds at this instant, if the driver tells.
    pub cores: Option<f64>,
}

/// Whether a process's time on the compute engines makes it a compute process. Drivers put a little
/// of any program's drawing there.
pub(crate) fn is_compute_work(compute_ticks: u64, graphics_ticks: u64) -> bool {
    compute_ticks > graphics_ticks / 10
}

/// A counter of an engine's busy time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Busy {
    pub ticks: u64,
    /// A counter of all ticks, busy or not. Without one, ticks are nanoseconds.
    pub elapsed: Option<u64>,
}

/// A process's share of a GPU's engines between two moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ProcessUtilization {
    /// The process.
    pub pid: u32,
    /// The later of the two moments.
    pub time: SystemTime,
    /// The shader cores.
    pub graphics: Percent,
    /// The video encoder.
    pub encoder: Percent,
    /// The video decoder.
    pub decoder: Percent,
    /// The JPEG decoder.
    pub jpeg: Percent,
    /// Whether `graphics` is a share of the GPU's load, and not the time counted for this process.
    pub is_derived: bool,
}

impl ProcessUtilization {
    /// From the time that was counted for a process on each engine, in the order of the fields.
    pub(crate) fn counted(pid: u32, time: SystemTime, shares: [Percent; 4]) -> Self {
        let [graphics, encoder, decoder, jpeg] = shares;
        Self { pid, time, graphics, encoder, decoder, jpeg, is_derived: false }
    }
}

/// How busy an engine is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Load {
    /// The share of the time that it was busy.
    pub busy: Percent,
    /// The time that was measured, or zero where the firmware does not say.
    pub period: Duration,
}

/// The ranges that a clock can be locked to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LockChoices {
    /// Any range between these two.
    Between(Frequency, Frequency),
    /// From any of these levels to any other, lowest first.
    Levels(Vec<Frequency>),
    /// From the first of these levels up to any of them.
    UpTo(Vec<Frequency>),
}

/// The kind of driver that Windows runs a GPU with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DriverModel {
    /// The display driver model.
    Wddm,
}
