//! The back ends. Each finds its own GPUs and reads them. None uses another: what several need is in
//! `amd`, `pci_card` or `support`, and only [`ALL`] puts one over another.

pub mod amd;
pub mod amdgpu;
pub mod cndev;
pub mod declared;
pub mod intel;
pub mod nvidia;
mod pci_card;
pub mod radeon;
pub mod rocm_smi;
pub mod support;
pub mod tegra;
pub mod wddm;

use std::{
    hash::{DefaultHasher, Hash},
    path::PathBuf,
    str::FromStr,
    sync::Arc,
};

// The models that the `gpus` setting can name.
pub use declared::catalogue as all_models;
pub use declared::{Model, parse as parse_models};

use crate::{
    gpu::{Error, Gpu, PciAddress, Result, Uuid},
    machine::{Dir, Machine, pci::PciDevice, procfs::NodeTest},
};

/// The GPUs that a back end found.
pub type Found = Vec<Box<dyn Gpu>>;

/// What a back end needs to know of the settings and the process.
pub struct Request<'a> {
    pub declared: &'a [Model],
    /// NVIDIA's library, if it was started. The `system` layer does that, since it is slow and
    /// wakes GPUs that may not be listed.
    pub nvidia: Option<&'a Arc<nvidia::Session>>,
    /// Whether the process's CUDA is ZLUDA.
    pub is_zluda: bool,
    /// The HIP library that this ZLUDA would load.
    pub zludas_hip: Option<PathBuf>,
}

/// Where a back end gets its answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Files under the root, which a capture can hold.
    Files,
    /// A vendor's library. `capture`, `cdi` and `run` leave it alone: starting one wakes its GPUs.
    Library,
    /// NVIDIA's own NVML, which the pass-through starts after all the others.
    PassThrough,
    /// The `gpus` setting. When that is set, this back end stands in for all others.
    Setting,
}

pub struct Backend {
    /// Its name in `OMNIVML_BACKENDS`.
    pub name: &'static str,
    /// Whether it is used when that setting is absent.
    pub by_default: bool,
    pub source: Source,
    /// Finds the GPUs. A machine without any, or without the vendor's library, is no error;
    /// a fault that may be hiding one is.
    pub discover: fn(&Machine, &Request) -> Result<Found>,
    /// Feeds the hasher what changes when `discover` might find something else under this root.
    /// DRM's nodes are always fed. It runs at each init, so it must cost next to nothing.
    pub fingerprint: fn(&Dir, &mut DefaultHasher),
    /// Stops what it has left running between readings. The next reading starts that again.
    pub release: fn(),
    /// Knows its device nodes outside `/dev/dri`, for the scan of processes and for captures.
    pub is_node: NodeTest,
    /// Reads the vendor's own spelling of a UUID: what follows `GPU-`, in lower case.
    pub parse_uuid: fn(&str) -> Option<Uuid>,
    pub support: support::Support,
}

impl Backend {
    /// A back end that reads files, is used by default and needs nothing more.
    const fn new(name: &'static str, discover: fn(&Machine, &Request) -> Result<Found>) -> Self {
        Self {
            name,
            by_default: true,
            source: Source::Files,
            discover,
            fingerprint: |_, _| {},
            release: || {},
            is_node: |_| false,
            parse_uuid: |_| None,
            support: support::Support::NONE,
        }
    }
}

/// The back ends that both find a Jetson's GPU. Only the pass-through needs their names.
pub const NVIDIA: &str = "nvidia";
pub const TEGRA: &str = "tegra";

/// Every back end. Where two find a GPU at the same address, the first one in use keeps it.
pub const ALL: &[Backend] = &[
    amdgpu::BACKEND,
    Backend {
        by_default: false,
        source: Source::Library,
        ..Backend::new("rocm-smi", |machine, request| {
            rocm_smi::read_through(machine, amdgpu::discover(machine, request)?)
        })
    },
    Backend::new("radeon", radeon::discover),
    Backend::new("intel", intel::discover),
    Backend {
        is_node: tegra::is_node,
        support: tegra::SUPPORT,
        ..Backend::new(TEGRA, tegra::discover)
    },
    wddm::BACKEND,
    Backend {
        source: Source::PassThrough,
        fingerprint: |root, hasher| root.has(nvidia::driver::CONTROL_NODE).hash(hasher),
        ..Backend::new(NVIDIA, nvidia::discover)
    },
    Backend {
        source: Source::Library,
        fingerprint: |root, hasher| root.has("dev/cambricon_ctl").hash(hasher),
        ..Backend::new("cndev", cndev::discover)
    },
    Backend {
        by_default: false,
        source: Source::Setting,
        ..Backend::new("declared", declared::discover)
    },
];

impl FromStr for Uuid {
    type Err = Error;

    /// Takes NVML's spelling or a vendor's, such as ROCr's `GPU-` and 16 hex digits, in any case,
    /// with or without the prefix and the hyphens.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        let digits = text.strip_prefix("gpu-").unwrap_or(&text).replace('-', "");
        let by_vendor = || ALL.iter().find_map(|backend| (backend.parse_uuid)(&digits));
        Self::from_hex(&digits).or_else(by_vendor).ok_or(Error::InvalidArgument)
    }
}

/// The PCI vendors of the adapters that Windows has, where only it can tell.
fn vendors_on_windows(root: &Dir) -> Option<Vec<u16>> {
    wddm::vendors(root)
}

/// The sysfs folder of a GPU that a vendor's library found.
fn sysfs_at(root: &Dir, address: PciAddress) -> Result<PciDevice> {
    let devices = root.join("sys/bus/pci/devices");
    let folder = devices.path().join(devices.link(&address.to_string())?).canonicalize()?;
    PciDevice::at(&folder).ok_or(Error::NotSupported)
}

/// Whether a path is one of any back end's device nodes outside `/dev/dri`.
pub fn is_node(path: &str) -> bool {
    path.starts_with("/dev/") && ALL.iter().any(|backend| (backend.is_node)(path))
}

pub fn named(name: &str) -> Option<&'static Backend> {
    ALL.iter().find(|backend| backend.name == name)
}
