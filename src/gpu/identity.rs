//! What is fixed about a GPU from the moment it is found.

use std::{fmt, str::FromStr};

use super::{DriverModel, Error, PciAddress, PciInfo, Uuid};

/// A two-part version: a CUDA release or a compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The part before the dot.
    pub major: i32,
    /// The part after the dot.
    pub minor: i32,
}

impl Version {
    /// `major.minor`.
    pub const fn new(major: i32, minor: i32) -> Self {
        Self { major, minor }
    }

    /// From a CUDA version as CUDA and NVML give it: 12080 for 12.8.
    pub(crate) const fn from_cuda(packed: i32) -> Self {
        Self::new(packed / 1000, packed % 1000 / 10)
    }

    /// Reads a compute capability as people write it: `8.6`, `86`, `sm_86`, `sm_90a`, `9`.
    pub fn parse_capability(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace(char::is_whitespace, "");
        let unprefixed = ["sm", "compute"].iter().find_map(|p| text.strip_prefix(p));
        let text = unprefixed.map_or(&*text, |rest| rest.trim_start_matches(['_', '-']));
        let text = ["+ptx", "a", "f"].iter().find_map(|s| text.strip_suffix(s)).unwrap_or(text);
        let version = match text.parse::<Self>().ok()? {
            // No capability is below 2.0, so 10 to 19 can only be a major version.
            Self { major: both @ 20.., .. } if !text.contains('.') => {
                Self::new(both / 10, both % 10)
            }
            version => version,
        };
        if (2..20).contains(&version.major) && version.minor < 10 { Some(version) } else { None }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Takes `major` or `major.minor`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
        let part = |text: &str| text.parse::<u16>().map_err(|_| Error::InvalidArgument);
        Ok(Self::new(part(major)?.into(), part(minor)?.into()))
    }
}

/// The NVIDIA architecture that a compute capability belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Architecture {
    Kepler,
    Maxwell,
    Pascal,
    Volta,
    Turing,
    Ampere,
    Ada,
    Hopper,
    Blackwell,
    Rubin,
    Unknown,
}

impl From<Version> for Architecture {
    fn from(capability: Version) -> Self {
        match (capability.major, capability.minor) {
            (3, _) => Self::Kepler,
            (5, _) => Self::Maxwell,
            (6, _) => Self::Pascal,
            (7, ..5) => Self::Volta,
            (7, _) => Self::Turing,
            (8, ..9) => Self::Ampere,
            (8, _) => Self::Ada,
            (9, _) => Self::Hopper,
            (10, 7) => Self::Rubin,
            (10..=12, _) => Self::Blackwell,
            _ => Self::Unknown,
        }
    }
}

/// NVIDIA's product line. Other vendors' GPUs belong to none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Brand {
    #[default]
    Unknown,
    GeForce,
    Titan,
    Quadro,
    Tesla,
    NvidiaRtx,
    Nvidia,
}

/// Which CUDA can use a GPU. It decides whether the GPU is listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runtime {
    /// None: the GPU is there for monitors only.
    #[default]
    None,
    /// ZLUDA, through HIP.
    Hip(HipDevice),
    /// NVIDIA's own, in the order that the back end found them.
    Cuda,
}

/// What HIP would make of a GPU in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HipDevice {
    /// HIP sorts its GPUs by this, before any variable reorders them.
    pub order: u32,
    /// The index that brings NVML's clients to the right GPU, or why it should have none.
    pub index: Result<usize, &'static str>,
    /// Whether it is one of HIP's devices, with `CUDA_VISIBLE_DEVICES` applied too.
    pub is_visible: bool,
    /// The UUID that HIP reports. Several GPUs may have the same.
    pub uuid: Uuid,
}

/// What a back end knows of a GPU at discovery. The `system` layer fills in what is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub pci: PciInfo,
    pub runtime: Runtime,
    /// Whether it is part of a processor, whose memory and power supply it shares.
    pub is_integrated: bool,
    /// Whether it is a card, and no part of a processor, of a vendor for which there is no CUDA.
    pub is_other_vendors_card: bool,
    /// Why this process may not use the GPU, as in a container that lacks its device node.
    pub out_of_reach: Option<&'static str>,
    /// The hardware's own UUID, if it has one. Partitions may share it.
    pub uuid: Option<Uuid>,
    /// The UUID that it has in a container, if that hides what `uuid` is made of.
    pub uuid_in_containers: Option<Uuid>,
    /// Its own UUID in the spelling that the vendor's visibility variables take.
    pub short_uuid: Option<String>,
    /// The number in the chip's fuses that the UUID is made of.
    pub chip_id: Option<u64>,
    /// Whether a vendor's library says that `pci` is a real address, where there may be no sysfs.
    pub is_on_pci: bool,
    /// The kind of driver that Windows runs it with, in WSL2 too.
    pub driver_model: Option<DriverModel>,
    /// The number by which the back end reaches it, if a restart of its driver changes that.
    pub instance: Option<u64>,
    /// The device nodes that a program opens to use the GPU, from the root: its own, then any that
    /// all of the driver's GPUs share. `cdi` hands them out, and `doctor` tests the rights to them.
    pub nodes: Vec<String>,
    /// Whether CUDA makes this GPU's UUID from a name that we cannot know. It is then CUDA's only GPU.
    pub has_name_based_uuid: bool,
    /// The number of the GPU's device node.
    pub minor: Option<u32>,
    pub capability: Option<Version>,
    pub brand: Brand,
    /// The versions of the NVIDIA software that drives this GPU.
    pub cuda_version: Option<Version>,
    pub driver_version: Option<String>,
    /// Whether a setting names it, and there is no such hardware.
    pub is_declared: bool,
    pub shared_power: Option<SharedPower>,
    /// Why a file that decides its ids or its place in the list could not be read, if that may pass.
    pub fault: Option<Error>,
}

/// A power sensor that measures several GPUs together: the partitions or dies of one package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedPower {
    /// The address of the device that has the sensor.
    pub sensor: PciAddress,
    /// How many GPUs it measures, listed or not.
    pub parts: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capabilities_as_people_type_them() {
        for text in ["8.6", "86", "sm_86", "SM 86", " sm86 ", "compute_86", "8.6+PTX"] {
            assert_eq!(Version::parse_capability(text), Some(Version::new(8, 6)), "{text}");
        }
        for (text, major) in [("9", 9), ("sm_90a", 9), ("12", 12), ("120", 12), ("sm_100f", 10)] {
            assert_eq!(Version::parse_capability(text), Some(Version::new(major, 0)), "{text}");
        }
        for text in ["", "8.", "8,6", "8.60", "86.0", "0", "-8.6", "ampere", "8.6.1", "860"] {
            assert_eq!(Version::parse_capability(text), None, "{text}");
        }
    }
}
