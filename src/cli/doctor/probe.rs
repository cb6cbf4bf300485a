//! What other programs would load. The loader and Python are asked, as only they know all their rules.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde::{Deserialize, Serialize};

use super::hook;
use crate::system::zluda::Zluda;
use crate::{
    os::child::output_of,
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

/// The `python3` on `PATH`.
#[derive(Serialize, Deserialize)]
pub struct Python {
    pub executable: String,
    /// Whether the wheel's start-up hook loads our library in it.
    pub hook: bool,
    #[serde(skip_serializing)]
    pub hook_status: hook::Status,
    #[serde(skip_serializing)]
    pub path: Vec<PathBuf>,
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

pub fn python() -> Option<Python> {
    // The working folder leaves the path first, so that none of its files is imported.
    const SCRIPT: &str = "\
import sys
sys.path = [folder for folder in sys.path if folder]
import ctypes, json
try:
    from omnivml._callers import report
    status = report()
except Exception:
    status = {}
if sys.platform == 'win32':
    hook = bool(status.get('is_loaded'))
else:
    hook = b'/libomnivml.so' in open('/proc/self/maps', 'rb').read()
print(json.dumps(
    {'executable': sys.executable, 'hook': hook, 'hook_status': status, 'path': sys.path}))";
    let output = output_of(Command::new(names::PYTHON).args(["-B", "-c", SCRIPT]))?;
    serde_json::from_str(output.lines().last()?).ok()
}
