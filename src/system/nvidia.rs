//! When NVIDIA's own library is used, and how its GPUs join the others.

use std::sync::Arc;

use super::Settings;
use crate::{
    backend::{
        Backend, Request, TEGRA,
        nvidia::{Library, Session, UNKNOWN_DOMAIN, driver},
    },
    gpu::*,
    machine::{Dir, Machine},
    util::log::log,
};

/// What became of NVIDIA's own library in a discovery.
pub enum Nvidia {
    /// The machine or the process has none, or its GPUs would not be listed.
    Unused,
    /// Its init failed. That is fatal if the process would have used NVIDIA's GPUs: another GPU in
    /// their place would hide a broken driver.
    Failed {
        library: &'static Library,
        error: Error,
        is_fatal: bool,
    },
    Started(Arc<Session>),
}

/// Starts NVIDIA's library if its GPUs will be listed, and puts them first in `found`, where each
/// GPU has its back end's name. `flags` are those of `nvmlInitWithFlags`.
pub(super) fn join(
    backend: &Backend,
    machine: &Machine,
    settings: &Settings,
    request: Request,
    flags: u32,
    found: &mut Vec<(Box<dyn Gpu>, &'static str)>,
) -> Result<Nvidia> {
    let reachable =
        || found.iter().map(|(gpu, _)| gpu.identity()).filter(|gpu| gpu.out_of_reach.is_none());
    let has_hip = reachable().any(|gpu| matches!(gpu.runtime, Runtime::Hip(_)));
    if request.is_zluda && has_hip && !settings.all_devices {
        return Ok(Nvidia::Unused);
    }
    let Some(library) = Library::find(&machine.root) else { return Ok(Nvidia::Unused) };
    let session = match Session::start(library, &machine.root, flags) {
        // Its versions are not those of the other GPUs.
        Ok(session) if session.is_empty() && reachable().next().is_some() => {
            return Ok(Nvidia::Unused);
        }
        Ok(session) => Arc::new(session),
        Err(error) => {
            log!(Warn, "{} cannot start: {error}", library.path.display());
            // On an nvgpu chip, sysfs gives the very GPU that the library would.
            let is_needed =
                !request.is_zluda && !settings.all_devices && !reachable().any(driver::is_nvgpu);
            let is_fatal = is_needed && error != Error::NoDriver;
            return Ok(Nvidia::Failed { library, error, is_fatal });
        }
    };
    let request = Request { nvidia: Some(&session), ..request };
    for (index, gpu) in (backend.discover)(machine, &request)?.into_iter().enumerate() {
        let twin = found[index..]
            .iter()
            .position(|(other, name)| *name == TEGRA && is_same(gpu.identity(), other.identity()));
        match twin {
            Some(twin) => {
                let (sysfs, name) = found.remove(index + twin);
                found.insert(index, (Box::new(jetson(gpu.into(), sysfs.into())), name));
            }
            None => found.insert(index, (gpu, backend.name)),
        }
    }
    Ok(Nvidia::Started(session))
}

impl Nvidia {
    pub fn session(&self) -> Option<&Arc<Session>> {
        if let Self::Started(session) = self { Some(session) } else { None }
    }

    /// Why NVIDIA's library did not start, unless it is only that there is no driver.
    pub fn failure(&self) -> Option<Error> {
        match self {
            Self::Failed { error, .. } if *error != Error::NoDriver => Some(*error),
            _ => None,
        }
    }

    /// Fails if a broken driver must fail the init, whatever other GPUs there are.
    pub(super) fn check(&self) -> Result<()> {
        match self {
            Self::Failed { error, is_fatal: true, .. } => Err(*error),
            _ => Ok(()),
        }
    }
}

/// NVIDIA's library has one init for each of the C interface's.
impl Nvidia {
    /// Whether a discovery would end as this one did. If so, a library that was started is
    /// initialised once more, and the caller owes it a shutdown.
    pub fn resume(&self, flags: u32) -> bool {
        match self {
            Self::Unused => true,
            Self::Failed { library, error, .. } => match library.init(flags) {
                Err(again) => again == *error,
                Ok(()) => {
                    let _ = library.shutdown();
                    false
                }
            },
            Self::Started(session) => session.resume(flags),
        }
    }

    pub fn init_again(&self, flags: u32) -> Result<()> {
        self.session().map_or(Ok(()), |session| session.library.init(flags))
    }

    pub fn shutdown(&self) -> Result<()> {
        self.session().map_or(Ok(()), |session| session.library.shutdown())
    }

    /// The address that is the library's handle for a GPU, if the library reads that GPU.
    pub fn handle(&self, gpu: &super::Device) -> Option<Result<usize>> {
        let handle = self.session()?.library.handle(gpu.nvml_index()?);
        Some(handle.map(|handle| handle.address()))
    }
}

/// Whether the machine is a Jetson or a DGX Spark, of which NVIDIA's `nvidia-smi` tells less than ours.
pub fn has_integrated_gpu(root: &Dir) -> bool {
    let mut only_tegra = Settings::default();
    only_tegra.backends = vec![TEGRA];
    only_tegra.root = root.path().to_owned();
    root.has("etc/nv_tegra_release")
        || driver::has_spark(root)
        || super::System::discover(&only_tegra).is_ok()
}

/// Whether NVIDIA's library and sysfs speak of the same GPU. JetPack 6's library gives no address,
/// and no card has a Jetson's compute capability.
fn is_same(by_library: &Identity, by_sysfs: &Identity) -> bool {
    by_library.pci.address == by_sysfs.pci.address
        || match by_library.capability {
            Some(capability) if by_sysfs.capability == Some(capability) => true,
            capability => capability.is_none() && by_library.pci.address.domain == UNKNOWN_DOMAIN,
        }
}

/// A Jetson's GPU, with the library's identity. Its readings come first from sysfs on an nvgpu chip,
/// where the library's cannot be trusted, and on Thor first from the library.
fn jetson(library: Arc<dyn Gpu>, sysfs: Arc<dyn Gpu>) -> Layered {
    let (first, second) = (library.identity().clone(), sysfs.identity().clone());
    let identity = Identity {
        pci: if first.pci.address.domain == UNKNOWN_DOMAIN { second.pci } else { first.pci },
        uuid: first.uuid.or(second.uuid),
        minor: first.minor.or(second.minor),
        capability: first.capability.or(second.capability),
        cuda_version: first.cuda_version.or(second.cuda_version),
        driver_version: first.driver_version.or(second.driver_version),
        is_on_pci: first.is_on_pci || second.is_on_pci,
        ..first
    };
    if driver::is_nvgpu(&identity) {
        Layered::new(sysfs, library.clone()).with_name_of(library).with_identity(identity)
    } else {
        Layered::new(library, sysfs).with_identity(identity)
    }
}
