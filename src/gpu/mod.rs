//! The vendor-neutral model of a GPU: units, readings and the error.

mod arguments;
mod display;
mod error;
mod identity;
mod layered;
mod list;
mod pci;
mod readings;
mod return_code;
mod units;
mod uuid;

use std::time::Duration;

pub use arguments::*;
#[doc(hidden)]
pub use error::Fallback;
pub use error::{Error, Result};
pub use identity::{Architecture, Brand, Version};
pub(crate) use identity::{HipDevice, Identity, Runtime, SharedPower};
pub(crate) use layered::Layered;
pub(crate) use list::{ClockRange, Cost, Fan, Reading, Value, for_all_readings, for_all_setters};
pub use pci::{PciAddress, PciInfo, PcieLink};
pub use readings::*;
pub use return_code::return_code_text;
pub use units::*;
pub use uuid::Uuid;

macro_rules! unsupported_readings {
    ($(
        $(#[$doc:meta])*
        $variant:ident: $name:ident($($argument:ident: $type:ty)?) -> $result:ty $(, asleep $asleep:expr)?;
    )*) => {$(
        $(#[$doc])*
        #[allow(unused_variables)]
        fn $name(&self $(, $argument: $type)?) -> Result<$result> {
            Err(Error::NotSupported)
        }
    )*};
}

macro_rules! unsupported_setters {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[allow(unused_variables)]
        fn $name(&self $(, $argument: $type)*) -> Result<$result> {
            Err(Error::NotSupported)
        }
    )*};
}

/// One GPU, as a back end reads it.
///
/// It has a method for each reading and setter in `list.rs`, which is `NotSupported` unless the back
/// end knows better. A back end reads only what is asked, keeps no descriptor, and derives nothing:
/// the sleep rules and derived figures belong to [`Device`](crate::Device). A setter does what was
/// asked, or refuses and leaves the GPU as it was.
///
/// Only setters, [`wake`](Self::wake) and readings whose cost [wakes](Cost::wakes) may wake the GPU.
pub(crate) trait Gpu: Send + Sync {
    for_all_readings!(unsupported_readings);
    for_all_setters!(unsupported_setters);

    fn identity(&self) -> &Identity;

    /// The product's name, as the first source that has one gives it.
    fn name(&self) -> String;

    /// What a reading costs. It is asked before each one, so it must read nothing itself.
    /// `tests/costs.rs` fails if a back end has a reading's method and calls it absent.
    fn cost(&self, reading: Reading) -> Cost;

    /// Whether this very GPU has a reading that is not [`Cost::Absent`]. It is asked of a sleeping
    /// GPU, which must not report 0 for a sensor that it lacks.
    fn has(&self, _: Reading) -> Result<bool> {
        Ok(true)
    }

    /// What a user should know to read this GPU's figures rightly.
    fn caveats(&self) -> Vec<String> {
        Vec::new()
    }

    /// Its index in NVIDIA's own library, if the C interface passes calls on to that.
    fn nvml_index(&self) -> Option<u32> {
        None
    }

    /// Whether all its answers are NVIDIA's library's, so that none is derived or overruled.
    fn is_nvml(&self) -> bool {
        false
    }

    /// Whether it is read through a library that keeps descriptors among the host's.
    fn uses_hosts_descriptors(&self) -> bool {
        false
    }

    /// Whether the sum of its processes' shares stands in for an engine's load that it lacks.
    fn sums_processes_for(&self, engine: Engine) -> bool {
        engine.is_codec()
    }

    /// The lowest and highest level of the graphics clock, where asking for the levels is costly.
    /// The derived performance states divide this range.
    fn rated_megahertz(&self) -> Option<(u32, u32)> {
        None
    }

    /// Whether a setting, anyone's, may keep the clocks from following the load. It is asked of a
    /// GPU that is awake.
    fn has_held_clocks(&self) -> bool {
        false
    }

    /// Whether the GPU has gone. It is asked when a reading finds nothing to read.
    fn is_lost(&self) -> bool {
        false
    }

    /// Whether the driver still has a GPU that is no longer there. Unlike `is_lost` it may wake the
    /// GPU, so it is asked only when a sensor of one that is awake has failed.
    fn has_fallen_off_the_bus(&self) -> bool {
        false
    }

    /// Whether the GPU is runtime-suspended, or on its way into or out of that.
    fn is_asleep(&self) -> Result<bool> {
        Ok(false)
    }

    /// Whether it is on its way out, so that it will soon answer.
    fn is_waking(&self) -> bool {
        false
    }

    /// Resumes the GPU, which then stays awake for its autosuspend delay.
    fn wake(&self) -> Result<()> {
        Err(Error::NotSupported)
    }

    /// How long after its last use the GPU suspends. `None` if it will not as things stand: it may
    /// not, or it drives a display.
    fn autosuspend_delay(&self) -> Option<Duration> {
        None
    }

    /// The proof of idleness: a count that moves whenever anyone's work ends, in any container.
    /// `None` while work is under way, and where there is no such count. It must wake nothing.
    fn work_count(&self) -> Option<u64> {
        None
    }
}
