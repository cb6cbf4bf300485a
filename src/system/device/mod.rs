//! One listed GPU: its identity, and the readings that are passed on as the back end gives them.

mod energy;
mod ids;
mod rates;
mod sampler;
mod sensors;
mod setters;
mod share_out;
mod sleep;

use std::{fmt, sync::Arc, time::Duration};

pub(super) use energy::Meter;
use once_cell::race::OnceBox;
pub(super) use sampler::Job;
pub use sampler::{Sample, Series};

use super::{Settings, listing::Candidate, uuids::Uuids, zluda};
use crate::{
    gpu::{
        Architecture, Brand, DriverModel, Energy, Error, Fallback, Gpu, Identity, Memory, PciInfo,
        PcieThroughput, Peer, Power, Process, Reading, Result, RetiredPage, Runtime, Uuid, Version,
    },
    machine::{Dir, remember},
    util::{text, window::Window},
};

/// The oldest clients give NVML 64 bytes for a name and its terminator.
pub const NAME_LIMIT: usize = 63;

/// A GPU. It is cheap to clone, and may be used from any thread, in a forked child, and after its
/// [`System`](super::System) has been dropped.
///
/// ```
/// use omnivml::{Error, Settings, System, gpu::Sensor};
///
/// let system = System::discover(&Settings::default().with_declared_gpus("t4")?)?;
/// let gpu = &system.devices()[0];
/// assert_eq!(format!("{} {}", gpu.name(), gpu.memory()?.total), "Tesla T4 15.0 GiB");
/// // A declared GPU has no sensors.
/// assert_eq!(gpu.temperature(Sensor::Gpu), Err(Error::NotSupported));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// Any reading or setter can fail in these ways. A method names only what is particular to it.
///
/// | Error | When |
/// |---|---|
/// | [`Error::NotSupported`] | The GPU or its driver has no such figure or control, or gave a figure that cannot be true |
/// | [`Error::Unavailable`] | The driver will not answer now, as during a reset. A later call may succeed |
/// | [`Error::NoPermission`] | The caller lacks the right. Every setter needs root |
/// | [`Error::Lost`] | The GPU was unplugged or unbound from its driver |
/// | [`Error::Exhausted`] | The process has no descriptor to spare |
/// | [`Error::Nvidia`] | NVIDIA's own library reads the GPU, and gave another error |
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    readings: sleep::SleepRules,
    backend: &'static str,
    index: usize,
    uuids: Uuids,
    capability: Version,
    has_set_capability: bool,
    set_name: Option<String>,
    suffix: &'static str,
    name: OnceBox<String>,
    serial: OnceBox<String>,
    part_number: OnceBox<String>,
    vbios_version: OnceBox<String>,
    route: OnceBox<Vec<String>>,
    meter: Arc<Meter>,
    /// For power that is derived from an energy counter.
    power: Window<Energy, Result<Power>>,
    windows: rates::Windows,
    sampler: sampler::Sampler,
}

/// It shows the identity, and takes no reading.
impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("index", &self.index())
            .field("name", &self.name())
            .field("address", &format_args!("{}", self.pci().address))
            .field("uuid", &format_args!("{}", self.uuid()))
            .field("backend", &self.backend())
            .finish_non_exhaustive()
    }
}

/// Declares methods that pass a reading on from the back end.
macro_rules! pass_on {
    ($($(#[$doc:meta])* fn $name:ident() -> $type:ty;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// [Those of any reading](Self#errors).
        pub fn $name(&self) -> Result<$type> {
            self.0.readings.$name()
        }
    )*};
}

impl Device {
    pub(super) fn new(
        candidate: Candidate,
        index: usize,
        settings: &Settings,
        zluda: bool,
        meter: Arc<Meter>,
    ) -> Self {
        let identity = candidate.gpu.identity();
        let is_hip = matches!(identity.runtime, Runtime::Hip(_));
        let listed_as = if candidate.unlisted.is_none() { Some(index) } else { None };
        let set = settings.override_for(listed_as, identity.pci.address, &candidate.uuids.all);
        let capability =
            set.capability.or(identity.capability).or_else(zluda::capability_from_environment);
        let wake_on = if settings.may_wake { Some(Dir::new(&settings.root)) } else { None };
        Self(Arc::new(Inner {
            readings: sleep::SleepRules::new(candidate.gpu, wake_on),
            backend: candidate.backend,
            index,
            uuids: candidate.uuids,
            capability: capability.unwrap_or(zluda::DEFAULT_CAPABILITY),
            has_set_capability: set.capability.is_some(),
            set_name: set.name,
            suffix: if zluda && is_hip { zluda::NAME_SUFFIX } else { "" },
            name: OnceBox::new(),
            serial: OnceBox::new(),
            part_number: OnceBox::new(),
            vbios_version: OnceBox::new(),
            route: OnceBox::new(),
            meter,
            power: Window::default(),
            windows: Default::default(),
            sampler: Default::default(),
        }))
    }

    #[doc(hidden)]
    pub fn identity(&self) -> &Identity {
        self.gpu().identity()
    }

    /// Its index in NVIDIA's own library, if that reads it.
    #[doc(hidden)]
    pub fn nvml_index(&self) -> Option<u32> {
        self.gpu().nvml_index()
    }

    /// Whether a setting gives it another name.
    #[doc(hidden)]
    pub fn has_set_name(&self) -> bool {
        self.0.set_name.is_some()
    }

    /// Whether a setting gives it another compute capability.
    #[doc(hidden)]
    pub fn has_set_capability(&self) -> bool {
        self.0.has_set_capability
    }

    fn gpu(&self) -> &dyn Gpu {
        &*self.0.readings.gpu
    }

    /// Every reading that a back end may have for this GPU. It names at least one fan.
    pub(crate) fn all_readings(&self) -> Vec<Reading> {
        Reading::all(self.fan_count().unwrap_or(0).max(1))
    }

    /// Takes one of them under the sleep rules, for the files that this reads.
    pub(crate) fn touch(&self, reading: Reading) {
        let _ = self.0.readings.read(reading);
    }

    /// Carries on from the same GPU in an earlier discovery, so that it is not woken a second time.
    pub(crate) fn inherit(&self, earlier: &Device) {
        // Another board of the same model may have taken the slot.
        if self.identity().uuid != earlier.identity().uuid {
            return;
        }
        self.0.readings.inherit(&earlier.0.readings);
    }

    /// Whether two discoveries with the same settings have made the same of a GPU.
    pub(crate) fn is_listed_like(&self, other: &Device) -> bool {
        let (own, theirs) = (&self.0, &other.0);
        self.identity() == other.identity()
            && self.nvml_index() == other.nvml_index()
            && own.backend == theirs.backend
            && own.uuids == theirs.uuids
            && own.capability == theirs.capability
            && own.suffix == theirs.suffix
            && self.name() == other.name()
    }

    pub(super) fn meter(&self) -> Arc<Meter> {
        self.0.meter.clone()
    }

    /// Works out a figure that the back end lacks, unless its answers stand as they are.
    fn derive<T>(&self, derive: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.gpu().is_nvml() { Err(Error::NotSupported) } else { derive() }
    }

    /// A fixed text, cut to fit NVML's buffer for it.
    fn fixed_text(
        &self,
        cell: &OnceBox<String>,
        limit: usize,
        read: fn(&sleep::SleepRules) -> Result<String>,
    ) -> Result<String> {
        remember(cell, || {
            let text = text::label(&read(&self.0.readings)?, limit);
            if text.is_empty() { Err(Error::NotSupported) } else { Ok(text) }
        })
    }

    /// The name of the back end that reads this GPU.
    pub fn backend(&self) -> &'static str {
        self.0.backend
    }

    /// The position in the list. An [unlisted](super::System::unlisted) GPU's lies past its end.
    #[doc(alias = "nvmlDeviceGetIndex")]
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The product's name: under 64 bytes, without commas, and ending in ` [ZLUDA]` when CUDA's does.
    #[doc(alias = "nvmlDeviceGetName")]
    pub fn name(&self) -> String {
        let name = remember(&self.0.name, || {
            let name = self.0.set_name.clone().unwrap_or_else(|| self.gpu().name());
            let suffix = self.0.suffix;
            Ok(text::label(name.strip_suffix(suffix).unwrap_or(&name), NAME_LIMIT - suffix.len())
                + suffix)
        });
        name.unwrap_or_default()
    }

    /// CUDA's UUID for this GPU where that is unique, else one derived from its PCI address and ids.
    pub fn uuid(&self) -> Uuid {
        self.0.uuids.reported
    }

    pub(crate) fn uuids(&self) -> &Uuids {
        &self.0.uuids
    }

    /// The UUID as programs are told it: NVML's spelling, or ROCr's if the settings ask for that.
    #[doc(alias = "nvmlDeviceGetUUID")]
    pub fn uuid_text(&self) -> String {
        self.0.uuids.short.clone().unwrap_or_else(|| self.uuid().to_string())
    }

    /// The bus address and ids.
    #[doc(alias = "nvmlDeviceGetPciInfo")]
    pub fn pci(&self) -> &PciInfo {
        &self.identity().pci
    }

    /// The number of the GPU's device node. For DRM that is N of `renderD<128 + N>`.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if it has none, as on Windows.
    #[doc(alias = "nvmlDeviceGetMinorNumber")]
    pub fn minor_number(&self) -> Result<u32> {
        self.identity().minor.ok_or(Error::NotSupported)
    }

    /// The kind of driver that Windows runs the GPU with.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] outside Windows and WSL2.
    #[doc(alias = "nvmlDeviceGetDriverModel")]
    pub fn driver_model(&self) -> Result<DriverModel> {
        self.identity().driver_model.ok_or(Error::NotSupported)
    }

    /// The compute capability that CUDA code should be built for.
    #[doc(alias = "nvmlDeviceGetCudaComputeCapability")]
    pub fn capability(&self) -> Version {
        self.0.capability
    }

    /// The architecture of that capability.
    #[doc(alias = "nvmlDeviceGetArchitecture")]
    pub fn architecture(&self) -> Architecture {
        self.0.capability.into()
    }

    /// NVIDIA's product line.
    #[doc(alias = "nvmlDeviceGetBrand")]
    pub fn brand(&self) -> Brand {
        self.identity().brand
    }

    /// The board's serial number.
    #[doc(alias = "nvmlDeviceGetSerial")]
    pub fn serial(&self) -> Result<String> {
        let serial = self.fixed_text(&self.0.serial, 29, |gpu| gpu.serial())?;
        // A driver that cannot read the board's EEPROM leaves a zero there.
        if serial.chars().all(|digit| digit == '0') { Err(Error::NotSupported) } else { Ok(serial) }
    }

    /// The board's part number.
    #[doc(alias = "nvmlDeviceGetBoardPartNumber")]
    pub fn part_number(&self) -> Result<String> {
        self.fixed_text(&self.0.part_number, 79, |gpu| gpu.part_number())
    }

    /// The version of the video BIOS.
    #[doc(alias = "nvmlDeviceGetVbiosVersion")]
    pub fn vbios_version(&self) -> Result<String> {
        self.fixed_text(&self.0.vbios_version, 31, |gpu| gpu.vbios_version())
    }

    /// The host bridge and the bridges below it that lead to the card, outermost first.
    pub(super) fn route(&self) -> Result<Vec<String>> {
        remember(&self.0.route, || self.0.readings.route())
    }

    /// What a user should know to read this GPU's figures rightly.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.gpu().caveats();
        if let Some(shared) = self.identity().shared_power.filter(|shared| shared.parts > 1) {
            caveats.push(format!(
                "power and energy are derived: an even share of a sensor that {} GPUs have in common",
                shared.parts
            ));
        }
        caveats
    }

    /// Whether the GPU is runtime-suspended.
    pub fn is_asleep(&self) -> bool {
        self.gpu().is_asleep() == Ok(true)
    }

    /// How long after its last use the GPU suspends, if it will.
    pub(crate) fn autosuspend_delay(&self) -> Option<Duration> {
        self.gpu().autosuspend_delay()
    }

    /// Whether a setting may keep the clocks from following the load. Asking may wake the GPU.
    pub(crate) fn has_held_clocks(&self) -> bool {
        self.gpu().has_held_clocks()
    }

    /// Whether an idle GPU can be proven so, which lets it fall asleep under a monitor.
    pub(crate) fn has_proof_of_idleness(&self) -> bool {
        self.gpu().work_count().is_some()
    }

    /// Those of the [`processes`](Self::processes) that compute. On a crowded machine this can be
    /// far quicker than the whole list.
    ///
    /// # Errors
    ///
    /// As for the whole list.
    #[doc(alias = "nvmlDeviceGetComputeRunningProcesses")]
    pub fn compute_processes(&self) -> Result<Vec<Process>> {
        self.0.readings.compute_processes().or_try(|| {
            Ok(self.processes()?.into_iter().filter(|process| process.compute).collect())
        })
    }

    pass_on! {
        /// The pool that CUDA allocates from, read afresh.
        #[doc(alias = "nvmlDeviceGetMemoryInfo")]
        fn memory() -> Memory;
        /// The part of device memory that the CPU can address.
        #[doc(alias = "nvmlDeviceGetBAR1MemoryInfo")]
        fn bar1_memory() -> Memory;
        /// The width of the memory bus in bits.
        #[doc(alias = "nvmlDeviceGetMemoryBusWidth")]
        fn memory_bus_width() -> u32;
        /// The number of shader cores (stream processors).
        #[doc(alias = "nvmlDeviceGetNumGpuCores")]
        fn core_count() -> u32;
        /// The number of fans that can be read.
        #[doc(alias = "nvmlDeviceGetNumFans")]
        fn fan_count() -> u32;
        /// The traffic between the card and the machine. Only NVIDIA's library measures it.
        #[doc(alias = "nvmlDeviceGetPcieThroughput")]
        fn pcie_throughput() -> PcieThroughput;
        /// The interrupt number.
        #[doc(alias = "nvmlDeviceGetIrqNum")]
        fn irq() -> u32;
        /// The nearest NUMA node.
        #[doc(alias = "nvmlDeviceGetMemoryAffinity")]
        fn numa_node() -> u32;
        /// The nearest CPUs.
        fn cpus() -> Vec<u32>;
        /// The GPUs whose memory this one can reach, listed or not.
        fn peers() -> Vec<Peer>;
        /// Whether a display is plugged in.
        #[doc(alias = "nvmlDeviceGetDisplayMode")]
        fn display_attached() -> bool;
        /// Whether a display is being driven.
        #[doc(alias = "nvmlDeviceGetDisplayActive")]
        fn display_active() -> bool;
        /// Whether device memory is protected by ECC.
        #[doc(alias = "nvmlDeviceGetEccMode")]
        fn ecc_enabled() -> bool;
        /// The pages of device memory that errors have taken out of use.
        #[doc(alias = "nvmlDeviceGetRetiredPages")]
        fn retired_pages() -> Vec<RetiredPage>;
        /// The processes that use the GPU, by pid, as far as the caller may see them.
        #[doc(alias = "nvmlDeviceGetGraphicsRunningProcesses")]
        fn processes() -> Vec<Process>;
    }
}
