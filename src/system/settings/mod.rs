//! Settings, from the environment and then the config file. `docs/settings.md` describes them.

mod builder;
mod depth;
pub(crate) mod file;
mod keys;
mod remembered;

use std::{env, path::PathBuf};

pub(crate) use keys::KEYS;

pub use crate::util::log::Level as LogLevel;
use crate::{
    backend::{self, Model},
    gpu::{PciAddress, Uuid, Version},
    os::process,
    util::{background, log},
};

/// How GPUs are found and what they are called. The default is what applies when nothing is set.
///
/// ```
/// use omnivml::{Settings, gpu::Version};
///
/// // The user's own settings, and two of the program's on top.
/// let settings = Settings::load()?.with_waking(false).with_capability(Version::new(8, 0))?;
/// # Ok::<(), omnivml::SettingsError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    #[doc(hidden)]
    pub root: PathBuf,
    pub(crate) all_devices: bool,
    /// Names of back ends. None turns the library off.
    #[doc(hidden)]
    pub backends: Vec<&'static str>,
    #[doc(hidden)]
    pub gpus: Vec<Model>,
    #[doc(hidden)]
    pub cuda_version: Option<Version>,
    #[doc(hidden)]
    pub driver_version: Option<String>,
    pub(crate) rocm_uuids: bool,
    /// Whether a sleeping GPU may be woken, once, for what has never been read.
    pub(crate) may_wake: bool,
    may_start_threads: bool,
    pub(crate) log: LogLevel,
    /// The config file that was read.
    pub(crate) file: Option<PathBuf>,
    /// What all GPUs are called, unless an entry of `per_gpu` says otherwise.
    every_gpu: Override,
    per_gpu: Vec<(Selector, Override)>,
}

/// What a GPU is to be called in place of its own identity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Override {
    pub name: Option<String>,
    pub capability: Option<Version>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Selector {
    Index(usize),
    Address(PciAddress),
    Uuid(Uuid),
}

/// A setting that cannot be understood. It prints as one line: the setting, the value, and what is
/// allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct SettingsError {
    text: String,
    /// Whether the fault is not the setting's: the process had no descriptor to read it with.
    #[doc(hidden)]
    pub is_exhaustion: bool,
}

impl SettingsError {
    fn new(text: String) -> Self {
        Self { text, is_exhaustion: false }
    }

    fn value(setting: impl std::fmt::Display, value: &str, problem: &str) -> Self {
        let shown: String = value.chars().take(200).collect();
        Self::new(format!("{setting}={shown:?}: {problem}"))
    }
}

impl Default for Settings {
    fn default() -> Self {
        let defaults = backend::ALL.iter().filter(|backend| backend.by_default);
        Self {
            root: "/".into(),
            all_devices: false,
            backends: defaults.map(|backend| backend.name).collect(),
            gpus: Vec::new(),
            cuda_version: None,
            driver_version: None,
            rocm_uuids: false,
            may_wake: true,
            may_start_threads: true,
            log: LogLevel::Off,
            file: None,
            every_gpu: Override::default(),
            per_gpu: Vec::new(),
        }
    }
}

impl Settings {
    /// Reads the config file and the `OMNIVML_*` variables, and turns tracing on if they ask for
    /// it. A process with more rights than its caller reads only the machine's config file.
    ///
    /// # Errors
    ///
    /// If the config file cannot be read, or a key or a value cannot be understood.
    pub fn load() -> Result<Self, SettingsError> {
        let mut settings = Self::default();
        file::load(&mut settings)?;
        if process::is_privileged() {
            settings.apply_to_process();
            return Ok(settings);
        }
        for key in &KEYS {
            let Some(value) = env::var_os(key.variable) else { continue };
            let refuse = |problem: &str| {
                SettingsError::value(key.variable, &value.to_string_lossy(), problem)
            };
            let text = value.to_str().ok_or_else(|| refuse("expected UTF-8 text"))?;
            key.apply(&mut settings, text).map_err(|problem| refuse(&problem))?;
        }
        settings.apply_to_process();
        Ok(settings)
    }

    /// Puts into effect the settings that hold for the whole process.
    pub(crate) fn apply_to_process(&self) {
        log::set_level(self.log);
        background::allow(self.may_start_threads);
    }

    /// Sets one setting by its key in the config file, such as `root` or `compute_cap`. `log` and
    /// `threads` hold for the whole process, from the next discovery on. An empty value changes
    /// nothing.
    ///
    /// # Errors
    ///
    /// If the key is unknown or the value cannot be understood. The settings then stay as they
    /// were.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingsError> {
        let applied = keys::find(key).and_then(|key| key.apply(self, value));
        applied.map_err(|problem| SettingsError::value(key, value, &problem))
    }

    /// Whether they list or name GPUs otherwise than the vendor's own `backend` would by itself.
    pub(crate) fn change_gpus_of(&self, backend: &'static str) -> bool {
        // No `..`, so that a new setting does not compile until it is placed.
        let Self {
            root,
            all_devices,
            backends,
            gpus,
            cuda_version,
            driver_version,
            every_gpu,
            per_gpu,
            rocm_uuids: _,
            may_wake: _,
            may_start_threads: _,
            log: _,
            file: _,
        } = self;
        // `none` turns omnivml off, and leaves the vendor's own.
        let is_left_out = !backends.is_empty() && !backends.contains(&backend);
        let change_list =
            *root != Self::default().root || *all_devices || is_left_out || !gpus.is_empty();
        let change_names = *every_gpu != Override::default() || !per_gpu.is_empty();
        change_list || change_names || cuda_version.is_some() || driver_version.is_some()
    }

    /// The name and capability that are set for one GPU.
    pub(crate) fn override_for(
        &self,
        index: Option<usize>,
        address: PciAddress,
        uuids: &[Uuid],
    ) -> Override {
        let entries = self.per_gpu.iter().filter(|(selector, _)| match *selector {
            Selector::Index(wanted) => index == Some(wanted),
            Selector::Address(wanted) => address == wanted,
            Selector::Uuid(wanted) => uuids.contains(&wanted),
        });
        entries.fold(self.every_gpu.clone(), |sum, (_, entry)| Override {
            name: entry.name.clone().or(sum.name),
            capability: entry.capability.or(sum.capability),
        })
    }
}
