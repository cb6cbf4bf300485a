//! Which NVML other programs would load. The loader is asked, as only it knows all its rules.

use std::path::Path;

use serde::Serialize;

use crate::system::zluda::Zluda;
use crate::{
    os::{names, paths, search},
    util::own_files,
};

#[derive(Serialize)]
pub struct Library {
    pub path: String,
    pub provider: Provider,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Omnivml,
    Zluda,
    Other,
}

impl Library {
    pub fn is_ours(&self) -> bool {
        self.provider == Provider::Omnivml
    }
}

fn is_named(path: &Path, starts: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    starts.iter().any(|start| name.starts_with(start))
}

/// The library that answers to NVML's name. Ours may be preloaded under any name.
pub fn nvml() -> Option<Library> {
    search::trace(names::NVML).files.into_iter().find_map(|path| {
        let provider = if own_files::is_own(&path) {
            Provider::Omnivml
        } else if !is_named(&path, names::NVML_NAMES) && !is_named(&path, &[names::ZLUDA_NVML]) {
            return None;
        } else if Zluda::in_folder(paths::canonical(&path).ok()?.parent()?).is_some() {
            Provider::Zluda
        } else {
            Provider::Other
        };
        Some(Library { path: path.display().to_string(), provider })
    })
}
