//! The CUDA and driver versions that programs are told. Installers choose packages by them.

use super::{Settings, zluda::Zluda};
use crate::{
    gpu::{Identity, Version},
    os::drivers,
};

const DEFAULT_CUDA: Version = Version::new(13, 0);

/// The versions of the NVIDIA software that this machine stands in for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Versions {
    /// The newest CUDA that the driver runs.
    #[doc(alias = "nvmlSystemGetCudaDriverVersion")]
    pub cuda: Version,
    /// The driver, such as `580.65.06`.
    #[doc(alias = "nvmlSystemGetDriverVersion")]
    pub driver: String,
}

/// The version of NVIDIA's driver that goes with a CUDA release. Each system has its own numbers.
fn driver_of(cuda: Version) -> &'static str {
    let table = &drivers::NVIDIA_VERSIONS;
    let newest_fit = table.iter().rfind(|&&(major, minor, _)| Version::new(major, minor) <= cuda);
    newest_fit.unwrap_or(&table[0]).2
}

impl Versions {
    /// Settings first, then the software that drives the first GPU, then the ZLUDA release.
    #[doc(hidden)]
    pub fn choose(settings: &Settings, first: Option<&Identity>, zluda: Option<&Zluda>) -> Self {
        let found = || first.and_then(|gpu| gpu.cuda_version).or_else(|| zluda?.cuda_version());
        let cuda = settings.cuda_version.or_else(found).unwrap_or(DEFAULT_CUDA);
        // The GPU's own driver version would contradict a CUDA version that was set.
        let own_driver =
            || if settings.cuda_version.is_none() { first?.driver_version.clone() } else { None };
        let driver = settings
            .driver_version
            .clone()
            .or_else(own_driver)
            .unwrap_or_else(|| driver_of(cuda).to_owned());
        Self { cuda, driver }
    }

    /// The first part of the driver version.
    pub fn driver_branch(&self) -> u32 {
        self.driver.split('.').next().and_then(|branch| branch.parse().ok()).unwrap_or(0)
    }

    /// Whether this driver answers "deprecated" for applications clocks, the display mode and the
    /// power management mode.
    #[doc(hidden)]
    pub fn has_retired_calls(&self) -> bool {
        self.driver_branch() >= 590
    }

    /// NVML's version: CUDA's major version, a dot and the driver's.
    #[doc(alias = "nvmlSystemGetNVMLVersion")]
    pub fn nvml(&self) -> String {
        format!("{}.{}", self.cuda.major, self.driver)
    }
}
