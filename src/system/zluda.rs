//! Whether this process's CUDA is ZLUDA, and which release, without loading it: that starts HIP.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::cuda_library::is_query_only;
use crate::{
    gpu::Version,
    machine::Dir,
    os::{
        loader,
        names::{CUDA, CUDA_NAMES},
        paths::{self, LIBRARY_PATH, loader_list},
        search,
    },
};

/// The variables that what this module finds depends on.
pub const VARIABLES: [&str; 4] = ["LD_AUDIT", LIBRARY_PATH, "ZLUDA_CC", "ZLUDA_SM"];

/// What ZLUDA wants code built for. Its own defaults, 8.5 and 8.8, are no targets of most nvcc.
pub const DEFAULT_CAPABILITY: Version = Version::new(8, 6);

/// What ZLUDA adds to the name that HIP gives a GPU.
pub const NAME_SUFFIX: &str = " [ZLUDA]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// Also lshqqytiger's fork, which ComfyUI-Zluda and SD.Next use.
    V3,
    V4,
    V5,
    /// File names and exports do not tell v6 from the v7 previews.
    V6OrLater,
    Unknown,
}

impl Release {
    pub fn name(self) -> &'static str {
        match self {
            Self::V3 => "v3",
            Self::V4 => "v4",
            Self::V5 => "v5",
            Self::V6OrLater => "v6 or later",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Zluda {
    pub folder: PathBuf,
    pub release: Release,
    /// The HIP library that it would load.
    pub hip: Option<PathBuf>,
}

impl Zluda {
    /// The paths of the CUDA driver libraries that the process has loaded.
    pub fn loaded_cuda() -> Vec<PathBuf> {
        loader::all_loaded(CUDA_NAMES)
    }

    /// ZLUDA, if the first CUDA library that this process would find is ZLUDA's. The
    /// query-only library gives way to the next one, so it does not count.
    pub fn find() -> Option<Self> {
        let beside = loader::own_path().into_iter().chain(loader_list("LD_AUDIT"));
        let folders = beside
            .filter_map(|file| Some(file.parent()?.to_owned()))
            // A monitor such as nvitop never loads CUDA, so it has to be looked for here too.
            .chain(search::folders(CUDA));
        let mut folders = folders.filter(|folder| !folder.as_os_str().is_empty());
        let loaded = Self::loaded_cuda().into_iter().find(|path| !is_query_only(path));
        Self::identify(&loaded.or_else(|| folders.find_map(|folder| cuda_in(&folder)))?)
    }

    /// The ZLUDA release in `folder`, if it holds one.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        Self::identify(&cuda_in(folder)?)
    }

    /// The ZLUDA release whose CUDA library is `cuda`, if that is ZLUDA's.
    pub fn identify(cuda: &Path) -> Option<Self> {
        let cuda = paths::canonical(cuda).ok()?;
        let (folder, name) = (Dir::new(cuda.parent()?), cuda.file_name()?.to_str()?);
        let file = folder.open(name).ok();
        let (names, run_paths) =
            file.and_then(|file| search::linked_names(file, folder.path())).unwrap_or_default();
        let names_hold =
            |wanted: &str| names.split(|&byte| byte == 0).any(|name| name == wanted.as_bytes());
        let is_hip =
            |name: &&[u8]| name.starts_with(b"libamdhip64.so") || name.starts_with(b"amdhip64");
        let hip = names.split(|&byte| byte == 0).find(is_hip);
        let needs_hip = hip.is_some();
        if !needs_hip && name != "libnvcuda.so" && !folder.has("zluda_redirect.dll") {
            return None;
        }
        let has_redirector = folder.has("zluda_ld") || folder.has("libzluda_ld.so");
        let has_precompiler = folder.has("zluda_precompile") || folder.has("zluda_precompile.exe");
        let needs_hip_7 = names_hold("libamdhip64.so.7") || names_hold("amdhip64_7.dll");
        let release = if has_precompiler || has_redirector && folder.has("libcudnn.so.8") {
            Release::V6OrLater
        } else if names_hold("zluda_get_hip_object") || names_hold("libamdhip64.so.5") {
            Release::V3
        } else if names_hold("libamdhip64.so") || needs_hip_7 {
            Release::V6OrLater
        } else if has_redirector || names_hold("cuCheckpointProcessLock") {
            Release::V5
        } else if needs_hip {
            Release::V4
        } else {
            Release::Unknown
        };
        let hip = hip.and_then(|name| search::find(str::from_utf8(name).ok()?, &run_paths));
        Some(Self { folder: folder.path().to_owned(), release, hip })
    }

    /// What its `cuDriverGetVersion` says.
    pub fn cuda_version(&self) -> Option<Version> {
        match self.release {
            Release::V3 => Some(Version::new(12, 2)),
            Release::V4 => Some(Version::new(12, 4)),
            Release::V5 => Some(Version::new(12, 8)),
            Release::V6OrLater => Some(Version::new(13, 0)),
            Release::Unknown => None,
        }
    }
}

/// The ZLUDA folder to which `LD_AUDIT` sends every load of CUDA and NVML.
pub fn redirector() -> Option<PathBuf> {
    let is_zludas = |path: &PathBuf| path.file_stem().is_some_and(|name| name == "zluda_ld");
    Some(loader_list("LD_AUDIT").into_iter().find(is_zludas)?.parent()?.to_owned())
}

fn cuda_in(folder: &Path) -> Option<PathBuf> {
    let mut paths = CUDA_NAMES.iter().map(|name| folder.join(name));
    paths.find(|path| path.exists() && !is_query_only(path))
}

/// The name and value of the variable that ZLUDA takes its capability from.
pub fn capability_variable() -> Option<(&'static str, String)> {
    ["ZLUDA_CC", "ZLUDA_SM"].into_iter().find_map(|name| Some((name, env::var(name).ok()?)))
}

/// That variable as ZLUDA reads it: untrimmed and unchecked, so `86` is 86.0.
pub fn capability_from_environment() -> Option<Version> {
    let (_, value) = capability_variable()?;
    let mut parts = value.split('.').map(str::parse);
    Some(Version::new(parts.next()?.ok()?, parts.next().unwrap_or(Ok(0)).ok()?))
}
