//! The GPUs and the CUDA that the command will see.
//!
//! The list follows the variables that `run` sets, such as ZLUDA's folder and its capability. So it
//! is made in a child process that has them.

use std::{env, ffi::OsString, process::Command, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    Device,
    cli::{Outcome, enumerate, load_settings, output::print},
    gpu::Version,
    os::child,
    system::cuda_library::find_driver,
};

/// The only argument of the child.
pub const ARGUMENT: &str = "--list-targets";
/// NVIDIA's library can take many seconds to start a machine's GPUs.
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
pub struct Targets {
    /// The major and minor number of each listed GPU, in order.
    capabilities: Vec<(i32, i32)>,
    pub is_declared: bool,
    pub cuda_version: String,
    /// The library that can run CUDA code, if there is one.
    pub driver: Option<String>,
}

impl Targets {
    pub fn ask(environment: &[(&str, OsString)]) -> Outcome<Self> {
        let failure = |error| format!("--build: cannot list the GPUs: {error}");
        let mut command = Command::new(env::current_exe().map_err(failure)?);
        command.arg(ARGUMENT).envs(environment.iter().cloned());
        let output = child::transcript_of(command, TIME_LIMIT).map_err(failure)?;
        // The log, and vendors' libraries, may have printed too.
        let answer = output.lines().find_map(|line| serde_json::from_str(line).ok());
        answer.ok_or("--build: cannot list the GPUs: no answer".into())
    }

    pub fn capabilities(&self) -> Vec<Version> {
        self.capabilities.iter().map(|&(major, minor)| Version::new(major, minor)).collect()
    }
}

/// The child's work.
pub fn print_own() -> Outcome {
    let settings = load_settings()?;
    let system = enumerate(&settings)?;
    // A broken NVIDIA driver is not to be taken for a machine without NVIDIA's GPUs.
    if !system.devices().is_empty() {
        system.check_driver().map_err(|error| error.to_string())?;
    }
    let zluda = system.zluda.as_ref().map(|zluda| zluda.folder.clone());
    let capabilities = system.devices().iter().map(Device::capability);
    let targets = Targets {
        capabilities: capabilities.map(|it| (it.major, it.minor)).collect(),
        is_declared: !settings.gpus.is_empty(),
        cuda_version: system.versions().cuda.to_string(),
        driver: zluda.or_else(find_driver).map(|path| path.display().to_string()),
    };
    let json = serde_json::to_string(&targets).map_err(|error| error.to_string())?;
    print(format!("\n{json}\n"))
}
