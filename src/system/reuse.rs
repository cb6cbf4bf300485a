//! When one discovery serves a later init, and what the next discovery takes over from it. vLLM and
//! Ray init around each query.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    Settings, System,
    device::{Job, Meter},
    zluda::{self, Zluda},
};
use crate::{
    backend,
    gpu::{Identity, Result},
    machine::{Dir, Machine, drm},
    util::background,
};

/// What decides the list, as far as that can be told for a small part of a discovery's cost.
pub struct Conditions {
    settings: Settings,
    /// It changes when a GPU comes or goes.
    hardware: u64,
    /// It changes with the variables, the loaded libraries, and whatever else a back end names.
    details: u64,
}

impl Conditions {
    pub fn now(settings: Settings) -> Self {
        let root = Dir::new(&settings.root);
        let mut hardware = DefaultHasher::new();
        settings.root.hash(&mut hardware);
        drm::fingerprint(&root, &mut hardware);

        let mut details = DefaultHasher::new();
        for name in zluda::VARIABLES {
            std::env::var_os(name).hash(&mut details);
        }
        Zluda::loaded_cuda().hash(&mut details);
        for backend in backend::ALL {
            (backend.fingerprint)(&root, &mut details);
        }
        Self { settings, hardware: hardware.finish(), details: details.finish() }
    }
}

/// A list of GPUs, with the [`Conditions`] under which it was last found.
pub struct Discovery {
    pub system: System,
    pub settings: Settings,
    hardware: u64,
    details: AtomicU64,
}

impl Discovery {
    /// Finds the GPUs, each of which carries on from the `earlier` discovery. `flags` are those of
    /// `nvmlInitWithFlags`.
    pub fn new(conditions: Conditions, flags: u32, earlier: Option<&Self>) -> Result<Self> {
        let Conditions { settings, hardware, details } = conditions;
        let mut system = System::enumerate_with(&settings, flags, earlier.map(|it| &it.system))?;
        if let Some(earlier) = earlier {
            system.inherit(&earlier.system);
        }
        Ok(Self { system, settings, hardware, details: details.into() })
    }

    /// Whether a new discovery would find the same.
    pub fn is_current(&self, now: &Conditions) -> bool {
        self.hardware == now.hardware
            && self.details.load(Relaxed) == now.details
            && self.settings == now.settings
            && self.system.is_whole()
    }

    /// Whether no GPU came or went between the two.
    pub fn has_hardware_of(&self, other: &Self) -> bool {
        self.hardware == other.hardware
    }

    /// Whether another discovery with the same settings has found the same, and both are whole.
    pub fn has_list_of(&self, other: &Self) -> bool {
        let outline = |system: &System| {
            let uses_nvidia = system.nvidia.session().is_some();
            (system.devices.len(), system.unlisted.len(), system.zluda.is_some(), uses_nvidia)
        };
        let (own, theirs) = (&self.system, &other.system);
        let mut pairs = own.all_devices().zip(theirs.all_devices());
        self.settings == other.settings
            && own.is_whole()
            && outline(own) == outline(theirs)
            && own.versions == theirs.versions
            && pairs.all(|(own, theirs)| own.is_listed_like(theirs))
    }

    /// Takes the place of a later discovery that has the same hardware and list.
    pub fn carry_on_from(&self, later: &Self) {
        self.details.store(later.details.load(Relaxed), Relaxed);
        for (own, theirs) in self.system.all_devices().zip(later.system.all_devices()) {
            own.inherit(theirs);
        }
    }
}

impl System {
    /// At the first init after a shutdown. If `earlier` was in use until then, this takes over the
    /// measuring of energy from it.
    #[doc(hidden)]
    pub fn begin_session(&self, earlier: Option<&Self>) {
        if let Some(earlier) = earlier.filter(|earlier| !std::ptr::eq(*earlier, self)) {
            for device in earlier.all_devices() {
                device.stop_jobs(&[]);
            }
        }
        for device in self.all_devices() {
            device.resume_jobs();
        }
    }

    /// At the last shutdown. Only energy is still measured: clients shut down between two readings
    /// of it, and take the difference.
    #[doc(hidden)]
    pub fn end_session(&self) {
        for device in self.all_devices() {
            device.stop_jobs(&[Job::Energy]);
        }
        background::close_open_files();
    }

    /// After the last shutdown, with no lock held: lets go of the vendors' libraries, unless energy
    /// is still measured, and waits for the threads that have ended.
    #[doc(hidden)]
    pub fn release(&self) {
        // A thread that is still reading would start a library again.
        background::wait_for_stopped();
        if !self.all_devices().any(|device| device.has_job(Job::Energy)) {
            crate::backend::ALL.iter().for_each(|backend| (backend.release)());
            background::wait_for_stopped();
        }
    }

    /// Whether the measuring of energy needs NVIDIA's library, as on a Jetson.
    #[doc(hidden)]
    pub fn samples_through_nvidia(&self) -> bool {
        self.all_devices().any(|it| it.nvml_index().is_some() && it.has_job(Job::Energy))
    }

    /// The meter of a GPU that this discovery, or one before it, has found.
    pub(super) fn meter_of(&self, machine: &Machine, gpu: &Identity) -> Option<Arc<Meter>> {
        if self.machine.root != machine.root {
            return None;
        }
        // Another board of the same model may have taken the slot.
        let mut known = self.all_devices().chain(&self.departed);
        Some(known.find(|it| *it.pci() == gpu.pci && it.identity().uuid == gpu.uuid)?.meter())
    }

    /// Lets each GPU that an earlier discovery of this machine also found carry on from there.
    fn inherit(&mut self, earlier: &Self) {
        if self.machine.root != earlier.machine.root {
            return;
        }
        let known = earlier.departed.iter().chain(earlier.all_devices());
        let mut known: HashMap<_, _> = known.map(|it| (it.pci().address, it)).collect();
        for device in self.all_devices() {
            if let Some(same) = known.remove(&device.pci().address)
                && same.pci() == device.pci()
            {
                device.inherit(same);
            }
        }
        self.departed = known.into_values().cloned().collect();
    }
}
