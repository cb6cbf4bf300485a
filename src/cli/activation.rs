//! `run` and `env`: the variables that turn the library and `nvidia-smi` on.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    slice,
};

use super::{
    Outcome,
    arguments::Options,
    build::{self, Build},
    exec, fail, hardware, load_settings, locate_tree,
    output::remark,
    shell::{Shell, quoted_path},
    tree, zluda_folder,
};
use crate::{
    Settings, System,
    gpu::Version,
    os::{names::CUDA, paths::LIBRARY_PATH, shell},
    system::{cuda_library::is_query_only, zluda},
};

pub struct Activation(Vec<(&'static str, OsString)>);

impl Activation {
    pub fn new(options: &Options) -> Outcome<Self> {
        let mut settings = load_settings()?;
        let gpus = options.gpus.as_deref().map(build::nvcc::expand).transpose()?;
        if let Some(gpus) = &gpus {
            settings.set("gpus", gpus).map_err(|error| format!("--{error}"))?;
        }
        let zluda = options.zluda.as_deref().map(zluda_folder::checked).transpose()?;
        let tree = locate_tree()?;
        if let Some(folder) = zluda::redirector().filter(|dir| !zluda_folder::is_installed(dir)) {
            remark(format_args!(
                "LD_AUDIT sends programs to ZLUDA's own NVML; run `omnivml zluda install {}`",
                quoted_path(&folder)
            ));
        }

        // Within a build, other GPUs or another CUDA would leave its variables out of date.
        let changes_gpus = gpus.is_some() || zluda.is_some();
        let is_build = options.build || changes_gpus && build::is_inside_build();

        let mut libraries = vec![tree.lib.clone()];
        libraries.extend(zluda);
        let mut library_path = env::var_os(LIBRARY_PATH).unwrap_or_default();
        if is_build {
            // An earlier `--build` may have put this there.
            library_path = without(&library_path, |folder| is_query_only(&folder.join(CUDA)))?;
        }
        let path = env::var_os("PATH").unwrap_or_else(|| shell::DEFAULT_PATH.into());
        let mut variables = vec![(LIBRARY_PATH, prepend(&libraries, &library_path)?)];
        // Windows has one search path, and the library's folder is that of `nvidia-smi`.
        if LIBRARY_PATH != "PATH" {
            variables.push(("PATH", prepend(slice::from_ref(&tree.bin), &path)?));
        }
        // The hook hides from PyTorch the GPUs that CUDA cannot use, and those are a build's targets.
        let hook = if is_build || build::is_inside_build() { None } else { tree.hook() };
        let python_path = env::var_os("PYTHONPATH").unwrap_or_default();
        let others = without(&python_path, tree::is_hook_folder)?;
        if hook.is_some() || others != python_path {
            variables.push(("PYTHONPATH", prepend(hook.as_slice(), &others)?));
        }
        variables.push(("ZLUDA_CC", capability(settings).to_string().into()));
        if let Some(gpus) = gpus {
            variables.push(("OMNIVML_GPUS", gpus.into()));
        }
        if is_build {
            let build = Build::new(&tree, &variables)?;
            libraries.extend(build.cuda_folder);
            variables[0] = (LIBRARY_PATH, prepend(&libraries, &library_path)?);
            variables.extend(build.variables);
        }
        Ok(Self(variables))
    }

    /// The lines that set the variables in a shell.
    pub fn script(&self, shell: Shell) -> Outcome<Vec<u8>> {
        let mut script = Vec::new();
        for (name, value) in &self.0 {
            script.extend(shell.export(name, value).map_err(|error| format!("env: {error}"))?);
        }
        Ok(script)
    }
}

pub fn run(options: &Options, command: &[OsString]) -> ExitCode {
    match Activation::new(options) {
        Ok(activation) => exec(Command::new(&command[0]).args(&command[1..]).envs(activation.0)),
        Err(message) => fail(message, 125),
    }
}

/// The capability that NVML will give for the first GPU that ZLUDA can use.
fn capability(mut settings: Settings) -> Version {
    // Vendors' libraries are slow to start, and ZLUDA runs on none of their GPUs.
    settings.backends = hardware::from_files(&settings).backends;
    let system = System::enumerate(&settings).ok();
    let first = system.as_ref().and_then(|system| {
        hardware::found(system)
            .map(|(gpu, _)| gpu)
            .find(|gpu| !settings.gpus.is_empty() || hardware::is_hip(gpu))
    });
    let address = first.map(|gpu| gpu.pci().address).unwrap_or_default();
    let uuids = first.map_or(&[][..], |gpu| &gpu.uuids().all);
    // ZLUDA would read `86` as 86.0 and ignore `sm_86`, so they are rewritten as they were meant.
    let meant = || Version::parse_capability(&zluda::capability_variable()?.1);
    (settings.override_for(Some(0), address, uuids).capability)
        .or_else(|| first?.identity().capability)
        .or_else(meant)
        .or_else(zluda::capability_from_environment)
        .unwrap_or(zluda::DEFAULT_CAPABILITY)
}

/// `folders`, then the other entries of `list`. No empty entry is added: it means the working folder.
fn prepend(folders: &[PathBuf], list: &OsStr) -> Outcome<OsString> {
    for folder in folders {
        shell::check_search_folder(folder)
            .map_err(|why| format!("{} cannot be on a search path: {why}", folder.display()))?;
    }
    let mut entries = folders.to_vec();
    if !list.is_empty() {
        entries.extend(env::split_paths(list).filter(|entry| !folders.contains(entry)));
    }
    env::join_paths(entries).map_err(|error| error.to_string())
}

fn without(list: &OsStr, is_unwanted: impl Fn(&Path) -> bool) -> Outcome<OsString> {
    let entries = env::split_paths(list).filter(|folder| !is_unwanted(folder));
    env::join_paths(entries).map_err(|error| error.to_string())
}
