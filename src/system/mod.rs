//! Which GPUs are listed, in what order and under what identity; settings; derived readings.

#[doc(hidden)]
pub(crate) mod cuda_library;
mod device;
pub(crate) mod listing;
pub(crate) mod nvidia;
#[doc(hidden)]
pub(crate) mod reuse;
pub(crate) mod settings;
mod topology;
mod uuids;
mod versions;
#[doc(hidden)]
pub(crate) mod zluda;

use std::{collections::HashMap, fmt, sync::Arc};

use device::Meter;
pub(crate) use device::NAME_LIMIT;
pub use device::{Device, Sample, Series};
pub use settings::{LogLevel, Settings, SettingsError};
pub use topology::Topology;
pub use versions::Versions;

use crate::{
    backend,
    gpu::{Error, PciAddress, Result, Runtime, Uuid},
    machine::Machine,
    os::process,
    util::log::log,
};
use nvidia::Nvidia;
use zluda::Zluda;

/// The GPUs of a machine at the moment of discovery. The list never changes; readings are live.
///
/// ```
/// use omnivml::{Settings, System};
///
/// let system = System::discover(&Settings::default().with_declared_gpus("t4,a100")?)?;
/// let second = &system.devices()[1];
/// assert_eq!(system.by_uuid(second.uuid())?.index(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct System {
    devices: Vec<Device>,
    /// GPUs that were found but are not listed, each with the reason.
    pub(crate) unlisted: Vec<(Device, &'static str)>,
    pub(crate) zluda: Option<Zluda>,
    #[doc(hidden)]
    pub nvidia: Nvidia,
    #[doc(hidden)]
    pub machine: Machine,
    /// GPUs that only earlier discoveries found. One that comes back carries on from here.
    departed: Vec<Device>,
    versions: Versions,
}

impl System {
    /// Finds the GPUs that this process's CUDA would see, without starting CUDA or waking a GPU.
    /// GPUs that only a visibility variable hides give an empty list.
    ///
    /// # Errors
    ///
    /// [`Error::NoDriver`] where there is no GPU to be had. If NVIDIA's own library fails to start,
    /// its error, unless ZLUDA or [`Settings::with_all_devices`] asks for other GPUs and there is
    /// one. If a GPU's place in the list cannot be read, the reason, such as [`Error::Unavailable`].
    #[doc(alias = "nvmlInit")]
    pub fn discover(settings: &Settings) -> Result<Self> {
        let system = Self::enumerate(settings)?;
        system.check_driver()?;
        Ok(system)
    }

    /// As [`discover`](Self::discover), but a machine without a GPU is no error.
    pub(crate) fn enumerate(settings: &Settings) -> Result<Self> {
        Self::enumerate_with(settings, 0, None)
    }

    /// As [`enumerate`](Self::enumerate), with `nvmlInitWithFlags`'s flags for NVIDIA's library.
    /// A GPU that an `earlier` discovery found keeps its energy meter.
    fn enumerate_with(settings: &Settings, flags: u32, earlier: Option<&Self>) -> Result<Self> {
        /// A GPU that is resetting or being probed refuses reads for a moment.
        const ATTEMPTS: usize = 3;
        settings.apply_to_process();
        let mut result = Self::enumerate_once(settings, flags, earlier);
        for _ in 1..ATTEMPTS {
            if result.as_ref().is_ok_and(Self::is_whole) {
                break;
            }
            result = Self::enumerate_once(settings, flags, earlier);
        }
        let system = result?;
        // The process could open no file, so what it has found is a GPU without its ids or its UUID.
        if system.all_devices().any(|device| device.identity().fault == Some(Error::Exhausted)) {
            return Err(Error::Exhausted);
        }
        // A list that lacks a GPU would shift the indices of the others.
        match system.unlisted.iter().find_map(|(device, _)| device.identity().fault) {
            Some(fault) => Err(fault),
            None => Ok(system),
        }
    }

    /// Whether every file that the list rests on could be read. If not, it must not be used again.
    fn is_whole(&self) -> bool {
        self.all_devices().all(|device| device.identity().fault.is_none())
    }

    pub(crate) fn all_devices(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().chain(self.unlisted.iter().map(|(device, _)| device))
    }

    fn enumerate_once(settings: &Settings, flags: u32, earlier: Option<&Self>) -> Result<Self> {
        let machine = Machine::new(&settings.root, backend::is_node);
        let zluda = Zluda::find();
        let (candidates, nvidia) = listing::candidates(&machine, settings, zluda.as_ref(), flags)?;
        let (mut devices, mut unlisted) = (Vec::new(), Vec::new());
        let mut meters = HashMap::<PciAddress, Arc<Meter>>::new();
        for candidate in candidates {
            let (index, reason) = (devices.len() + unlisted.len(), candidate.unlisted);
            let identity = candidate.gpu.identity();
            let known =
                || earlier.and_then(|it| it.meter_of(&machine, identity)).unwrap_or_default();
            let meter = match identity.shared_power {
                Some(shared) => meters.entry(shared.sensor).or_insert_with(known).clone(),
                None => known(),
            };
            let device = Device::new(candidate, index, settings, zluda.is_some(), meter);
            log!(
                Debug,
                "{} ({}): {}",
                device.pci().address,
                device.backend(),
                reason.unwrap_or("listed")
            );
            match reason {
                None => devices.push(device),
                Some(reason) => unlisted.push((device, reason)),
            }
        }
        let versions =
            Versions::choose(settings, devices.first().map(Device::identity), zluda.as_ref());
        Ok(Self { devices, unlisted, zluda, nvidia, machine, departed: Vec::new(), versions })
    }

    /// Whether there is any GPU within this process's reach, listed or not.
    pub(crate) fn has_driver(&self) -> bool {
        self.nvidia.session().is_some()
            || self.all_devices().any(|device| device.identity().out_of_reach.is_none())
    }

    /// What `nvmlInit` makes of this discovery.
    #[doc(hidden)]
    pub fn check_driver(&self) -> Result<()> {
        self.nvidia.check()?;
        if self.has_driver() {
            Ok(())
        } else {
            Err(self.nvidia.failure().unwrap_or(Error::NoDriver))
        }
    }

    /// The listed GPUs, by index.
    #[doc(alias = "nvmlDeviceGetCount", alias = "nvmlDeviceGetHandleByIndex")]
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The GPUs that were found but are not listed, each with the reason in words. They can be read
    /// like the others, as far as the process has the right.
    pub fn unlisted(&self) -> impl ExactSizeIterator<Item = (&Device, &'static str)> {
        self.unlisted.iter().map(|(device, reason)| (device, *reason))
    }

    /// The unlisted GPU that best explains an empty list: one that the process was given and CUDA
    /// could use, before those of other jobs.
    pub(crate) fn nearest_unlisted(&self) -> Option<(&Device, &'static str)> {
        self.unlisted().min_by_key(|(gpu, _)| {
            (gpu.identity().out_of_reach.is_some(), gpu.identity().runtime == Runtime::None)
        })
    }

    /// The CUDA and driver versions that programs are told.
    pub fn versions(&self) -> &Versions {
        &self.versions
    }

    /// The GPU at a bus address. Function 0 also names a chip's first listed partition, because
    /// PyTorch and NCCL write every address with that function.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if no listed GPU is there.
    #[doc(alias = "nvmlDeviceGetHandleByPciBusId")]
    pub fn by_address(&self, address: PciAddress) -> Result<&Device> {
        let exact = self.devices.iter().find(|device| device.pci().address == address);
        let on_chip = || self.devices.iter().find(|device| device.pci().address.slot() == address);
        exact.or_else(on_chip).ok_or(Error::NotFound)
    }

    /// The GPU with this UUID. The derived one names it too, and so does CUDA's if no other has it.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if no listed GPU has it.
    #[doc(alias = "nvmlDeviceGetHandleByUUID")]
    pub fn by_uuid(&self, uuid: Uuid) -> Result<&Device> {
        let exact = self.devices.iter().find(|device| device.uuid() == uuid);
        let by_alias = || self.devices.iter().find(|device| device.uuids().all.contains(&uuid));
        let by_kind = || {
            let can_have_it =
                |it: &&Device| it.identity().has_name_based_uuid && uuid.is_name_based();
            self.devices.iter().find(can_have_it)
        };
        exact.or_else(by_alias).or_else(by_kind).ok_or(Error::NotFound)
    }

    /// The only GPU with this board serial number.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if no listed GPU has it, and [`Error::InvalidArgument`] if several do.
    #[doc(alias = "nvmlDeviceGetHandleBySerial")]
    pub fn by_serial(&self, serial: &str) -> Result<&Device> {
        let mut matches =
            self.devices.iter().filter(|device| device.serial().is_ok_and(|own| own == serial));
        let device = matches.next().ok_or(Error::NotFound)?;
        if matches.next().is_none() { Ok(device) } else { Err(Error::InvalidArgument) }
    }

    /// A process's name as it was invoked.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is no such process.
    #[doc(alias = "nvmlSystemGetProcessName")]
    pub fn process_name(&self, pid: u32) -> Result<String> {
        if self.machine.root.is_running_machine()
            && let Some(name) = process::name_of(pid)
        {
            return name.map_err(|error| match error.into() {
                Error::NotSupported => Error::NotFound,
                other => other,
            });
        }
        self.machine.procfs.name(pid)
    }
}

impl fmt::Debug for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("System")
            .field("devices", &self.devices)
            .field("unlisted", &self.unlisted)
            .field("versions", &self.versions)
            .finish_non_exhaustive()
    }
}

/// If no [`Device`] that is held elsewhere needs the crate's threads, this waits for them to end.
impl Drop for System {
    fn drop(&mut self) {
        // A device's jobs end with its last clone.
        self.devices.clear();
        self.unlisted.clear();
        self.departed.clear();
        self.release();
    }
}
