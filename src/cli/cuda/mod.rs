//! Asks the machine's real CUDA, or a vendor's counterpart of it, which devices it has.
//!
//! Starting a runtime wakes GPUs, and a broken one crashes or hangs, so a child process does it.

pub mod child;
pub mod work;

use std::{
    collections::BTreeMap,
    env::{self, consts::DLL_SUFFIX},
    io,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Outcome,
    helper::{Helper, Trouble},
};
use crate::{
    backend::{self, support::RuntimeApi},
    gpu::PciAddress,
    os::{names, search},
    system::cuda_library,
    util::visible_devices,
};

pub const ORDER: &str = "CUDA_DEVICE_ORDER";

pub const CUDA: RuntimeApi = RuntimeApi {
    name: "CUDA",
    libraries: &[names::CUDA],
    wheel_folders: &[],
    prefix: "cu",
    variables: &[visible_devices::VARIABLE, ORDER],
    monitors: &[],
};

/// The fields of this and of its parts are stored in captures, and in `doctor --json`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    /// `None` if there was no runtime to ask.
    pub api: Option<String>,
    pub library: Option<String>,
    pub status: Status,
    /// What went wrong, and in which call.
    pub error: Option<String>,
    /// The last line that the runtime printed, if something went wrong.
    pub output: Option<String>,
    pub cuda_version: Option<String>,
    /// Those that were set, of the variables that change a runtime's answers.
    pub variables: BTreeMap<String, String>,
    pub devices: Vec<CudaDevice>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Absent,
    Answered,
    Failed,
    Crashed,
    Hung,
}

/// What a runtime does not tell is `None`. ZLUDA v4 and v5 have no bus id.
#[derive(Clone, Serialize, Deserialize)]
pub struct CudaDevice {
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub bus_id: Option<String>,
    pub total: Option<u64>,
    pub compute_cap: Option<String>,
}

impl CudaDevice {
    pub fn address(&self) -> Option<PciAddress> {
        self.bus_id.as_ref()?.parse().ok()
    }

    /// HIP 5 gives every partition function 0.
    pub fn is_at(&self, address: PciAddress) -> bool {
        self.address().is_some_and(|own| own == address || own == address.slot())
    }
}

pub fn vendors_apis() -> impl Iterator<Item = &'static RuntimeApi> {
    backend::ALL.iter().filter_map(|backend| backend.support.runtime.as_ref())
}

fn apis() -> impl Iterator<Item = &'static RuntimeApi> {
    [&CUDA].into_iter().chain(vendors_apis())
}

pub fn variables() -> BTreeMap<String, String> {
    let with_value =
        |name: &&str| Some((name.to_string(), env::var_os(name)?.to_string_lossy().into_owned()));
    apis().flat_map(|api| api.variables).filter_map(with_value).collect()
}

/// The file that a program started here would get for a runtime.
pub fn find(api: &RuntimeApi) -> Option<PathBuf> {
    let names = api.libraries.iter().filter(|name| name.contains(DLL_SUFFIX));
    let mut found = names.filter_map(|name| search::trace(name).library);
    found.find_map(cuda_library::in_effect)
}

/// The answer of the first runtime that a program started here would find.
pub fn ask(limit: Duration) -> Outcome<Answer> {
    for api in apis() {
        let Some(library) = find(api) else { continue };
        let mut helper = command(api, &library)
            .and_then(Helper::start)
            .map_err(|error| format!("cannot start a process to ask {}: {error}", api.name))?;
        let answer = answer_of(&mut helper, limit);
        let (api, library) = (Some(api.name.into()), Some(library.display().to_string()));
        return Ok(Answer { api, library, variables: variables(), ..answer });
    }
    Ok(Answer::default())
}

/// The command for a helper that loads a runtime.
pub fn command(api: &RuntimeApi, library: &Path) -> io::Result<Command> {
    let mut command = Helper::command(child::ARGUMENT)?;
    command.arg(api.prefix).arg(library);
    Ok(command)
}

/// What that helper says first.
pub fn answer_of(helper: &mut Helper, limit: Duration) -> Answer {
    let answer = helper.receive(limit).unwrap_or_else(|trouble| {
        let status = match trouble {
            Trouble::Crashed(..) => Status::Crashed,
            Trouble::Hung(..) => Status::Hung,
        };
        Answer { status, error: Some(trouble.to_string()), ..Answer::default() }
    });
    if answer.status == Status::Answered {
        return answer;
    }
    Answer { output: helper.output.clone(), ..answer }
}
