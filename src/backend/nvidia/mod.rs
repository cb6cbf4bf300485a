//! NVIDIA's GPUs, through NVIDIA's own library. This is what `nvidia-smi`, `doctor` and the Rust
//! API read; the C interface passes calls on to the library as they are.

mod calls;
pub mod driver;
mod library;
pub mod locate;
mod readings;

use std::sync::Arc;

use calls::{Handle, out, text};
pub use library::Library;
pub use library::MOST_ARGUMENTS;

use super::{Found, Request};
use crate::{
    gpu::{Brand, Gpu, Identity, PciAddress, PciInfo, Result, Runtime, Version},
    machine::{Dir, Machine, pci::PciDevice},
    nvml::*,
};

/// The PCI domain of a GPU whose address the library does not give. Its bus is its index.
pub const UNKNOWN_DOMAIN: u32 = 0xffff;

pub fn discover(_: &Machine, request: &Request) -> Result<Found> {
    Ok(request.nvidia.map(Session::gpus).unwrap_or_default())
}

/// One init of the library, undone when the last GPU that it found is dropped.
pub struct Session {
    pub library: &'static Library,
    root: Dir,
    flags: u32,
    /// Each GPU's PCI identity, by the library's index.
    places: Vec<Option<PciInfo>>,
}

impl Session {
    /// `flags` are those of `nvmlInitWithFlags`.
    pub fn start(library: &'static Library, root: &Dir, flags: u32) -> Result<Self> {
        library.init(flags)?;
        let mut session = Self { library, root: root.clone(), flags, places: Vec::new() };
        session.places = session.read_places()?;
        Ok(session)
    }

    /// Inits the library again after a shutdown. If it no longer has the same GPUs, that is undone
    /// and the answer is no.
    pub fn resume(&self, flags: u32) -> bool {
        if (flags ^ self.flags) & NVML_INIT_FLAG_NO_ATTACH != 0 || self.library.init(flags).is_err()
        {
            return false;
        }
        let is_same = self.read_places().as_ref() == Ok(&self.places);
        if !is_same {
            let _ = self.library.shutdown();
        }
        is_same
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// A GPU's handle, unless the caller wants none attached: asking for it would do that.
    fn attached(&self, index: u32) -> Option<Handle> {
        if self.flags & NVML_INIT_FLAG_NO_ATTACH != 0 {
            return None;
        }
        self.library.handle(index).ok()
    }

    fn read_places(&self) -> Result<Vec<Option<PciInfo>>> {
        let count = out(|count| self.library.nvmlDeviceGetCount_v2(count))?;
        Ok((0..count.min(256)).map(|index| self.read_place(index)).collect())
    }

    fn read_place(&self, index: u32) -> Option<PciInfo> {
        let handle = self.attached(index)?;
        let pci = out(|pci| self.library.nvmlDeviceGetPciInfo_v3(handle, pci)).ok()?;
        Some(PciInfo {
            address: PciAddress {
                domain: pci.domain,
                bus: pci.bus.try_into().ok()?,
                device: pci.device.try_into().ok()?,
                function: 0,
            },
            vendor_id: pci.pciDeviceId as u16,
            device_id: (pci.pciDeviceId >> 16) as u16,
            subsystem_vendor_id: pci.pciSubSystemId as u16,
            subsystem_device_id: (pci.pciSubSystemId >> 16) as u16,
            class: 0,
        })
    }

    /// A GPU that does not answer is there too, so that the others keep the library's indices.
    fn gpus(self: &Arc<Self>) -> Found {
        let nvml = self.library;
        let cuda = out(|version| nvml.nvmlSystemGetCudaDriverVersion(version)).ok();
        let driver = text(|text| nvml.nvmlSystemGetDriverVersion(text)).ok();
        let common = Identity {
            runtime: Runtime::Cuda,
            cuda_version: cuda.map(Version::from_cuda),
            driver_version: driver.filter(|text| text.starts_with(|c: char| c.is_ascii_digit())),
            ..Identity::default()
        };
        let gpu = |index| Box::new(Nvidia::new(self, index, common.clone())) as Box<dyn Gpu>;
        (0..self.places.len() as u32).map(gpu).collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.library.shutdown();
    }
}

impl Library {
    /// The handle of the GPU at an index. It is asked for each time, since it need not outlast a
    /// shutdown or a fork.
    pub fn handle(&self, index: u32) -> Result<Handle> {
        out(|handle| self.nvmlDeviceGetHandleByIndex_v2(index, handle))
    }
}

struct Nvidia {
    session: Arc<Session>,
    index: u32,
    identity: Identity,
    /// The GPU's folder in sysfs, which tells where it lies among other vendors' GPUs.
    sysfs: Option<PciDevice>,
    /// JetPack's library for these chips gives zeros, or UNKNOWN, for what it cannot read.
    is_nvgpu: bool,
}

impl Nvidia {
    fn new(session: &Arc<Session>, index: u32, mut identity: Identity) -> Self {
        let nvml = session.library;
        identity.is_on_pci = session.places[index as usize].is_some();
        identity.pci = session.places[index as usize].clone().unwrap_or_else(|| {
            let (domain, bus) = (UNKNOWN_DOMAIN, index as u8);
            PciInfo {
                address: PciAddress { domain, bus, ..Default::default() },
                ..Default::default()
            }
        });
        let sysfs = super::sysfs_at(&session.root, identity.pci.address).ok();
        identity.pci.class = sysfs.as_ref().and_then(|pci| pci.dir.hex("class").ok()).unwrap_or(0);
        let mut is_nvgpu = false;
        if let Some(gpu) = session.attached(index) {
            let uuid = text(|text| nvml.nvmlDeviceGetUUID(gpu, text));
            identity.uuid = uuid.and_then(|text| text.parse()).ok();
            identity.minor = out(|minor| nvml.nvmlDeviceGetMinorNumber(gpu, minor)).ok();
            identity.capability =
                out(|(major, minor)| nvml.nvmlDeviceGetCudaComputeCapability(gpu, major, minor))
                    .map(|(major, minor)| Version::new(major, minor))
                    .ok();
            is_nvgpu = driver::is_nvgpu(&identity)
                || (identity.capability.is_none() && identity.pci.address.domain == UNKNOWN_DOMAIN);
            identity.brand = match out(|brand| nvml.nvmlDeviceGetBrand(gpu, brand)) {
                Ok(NVML_BRAND_QUADRO | NVML_BRAND_QUADRO_RTX) => Brand::Quadro,
                Ok(NVML_BRAND_TESLA) => Brand::Tesla,
                Ok(NVML_BRAND_GEFORCE | NVML_BRAND_GEFORCE_RTX) => Brand::GeForce,
                Ok(NVML_BRAND_TITAN | NVML_BRAND_TITAN_RTX) => Brand::Titan,
                Ok(NVML_BRAND_NVIDIA_RTX) => Brand::NvidiaRtx,
                Ok(NVML_BRAND_UNKNOWN) | Err(_) => Brand::Unknown,
                Ok(_) => Brand::Nvidia,
            };
        }
        identity.is_integrated = is_nvgpu || driver::is_spark(&identity.pci);
        Self { session: session.clone(), index, identity, sysfs, is_nvgpu }
    }
}
