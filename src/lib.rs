//! NVML for every GPU.
//!
//! This crate is the safe core behind omnivml's `libnvidia-ml.so.1` and `nvidia-smi`. A [`System`]
//! lists the GPUs that this process's CUDA would see, and each [`Device`] gives their readings.
//!
//! ```
//! use omnivml::{Settings, System};
//!
//! let settings = Settings::load()?;
//! # let settings = settings.with_declared_gpus("h100")?;
//! for device in System::discover(&settings)?.devices() {
//!     println!("{}: {} free", device.name(), device.memory()?.free());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A reading that the hardware cannot give is [`Error::NotSupported`], never a made-up number.
//! [`gpu`] has the units and the arguments of readings. To find what stands for one of NVML's
//! functions, search for its C name.
//!
//! # Features
//!
//! Depend on this crate with `default-features = false`. The features build omnivml's programs, and
//! add nothing to this API.

// A crate that leaves out the programs does not use the parts of the core that only they need.
#![cfg_attr(not(all(feature = "cli", feature = "smi")), allow(dead_code, unused_imports))]

#[doc(hidden)]
mod backend;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod gpu;
#[doc(hidden)]
mod machine;
#[doc(hidden)]
pub mod nvml;
#[doc(hidden)]
mod os;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod properties;
#[cfg(any(test, feature = "simulation"))]
#[doc(hidden)]
pub mod simulation;
#[cfg(feature = "smi")]
#[doc(hidden)]
pub mod smi;
mod system;
#[doc(hidden)]
mod util;

pub use gpu::{Error, Result};
pub use system::{
    Device, LogLevel, Sample, Series, Settings, SettingsError, System, Topology, Versions,
};

/// What the C libraries' crates need beyond the API. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        backend::NVIDIA,
        machine::{Dir, power_supply},
        os::{affinity, bit_mask, drivers, thread, wait},
        system::{
            reuse::{Conditions, Discovery},
            zluda::Zluda,
        },
        util::{ForkLocal, background, log, time},
    };

    pub mod nvidia {
        pub use crate::backend::nvidia::{Library, MOST_ARGUMENTS, driver};
    }

    pub mod libcuda {
        pub use crate::{
            os::{library::Library, loader, names, process::is_privileged, search},
            system::cuda_library::is_driver,
            util::visible_devices,
        };
    }
}

/// Makes the manual's code a doctest.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
