//! Findings about the installation and the machine.

use std::{collections::BTreeSet, fs, io::ErrorKind, path::Path};

use super::{
    Finding, Severity,
    probe::{Library, Provider},
    python::Python,
};
use crate::{
    Device, Settings, System,
    backend::{self, Backend},
    cli::{hardware, locate_tree, shell::quoted_path, zluda_folder},
    gpu::Runtime,
    machine::Dir,
    os::{
        file,
        names::{LIBRARY_FOLDER, NVML},
        paths::{self, LIBRARY_PATH},
        shell,
    },
    system::{
        listing,
        zluda::{self, Zluda},
    },
};

/// Whether programs get our library. It is opt-in, so to be merely off is no problem.
pub fn activation(
    library: Option<&Library>,
    python: Option<&Python>,
    zluda: Option<&Zluda>,
) -> Option<Finding> {
    let is_hooked = python.is_some_and(|python| python.hook);
    let who = if is_hooked { "Programs other than Python" } else { "Programs" };
    let turn_on =
        format!("Start the program with `omnivml run -- COMMAND`, or {}.", shell::TURN_ON);
    let provider = library.map(|library| library.provider);
    let zludas = zluda::redirector().or_else(|| {
        let own = library.filter(|library| library.provider == Provider::Zluda)?;
        Some(paths::canonical(Path::new(&own.path)).ok()?.parent()?.to_owned())
    });
    Some(match (provider, zludas) {
        (Some(Provider::Omnivml), _) => return None,
        (_, Some(folder)) => Severity::problem_if(!is_hooked).finding(
            "zluda-nvml",
            format!("{who} look for NVML in ZLUDA's folder, and its own supports few calls."),
            format!("Run `omnivml zluda install {}`.", quoted_path(&folder)),
        ),
        (Some(_), None) => Severity::problem_if(zluda.is_some() && !is_hooked).finding(
            "other-nvml",
            format!("{who} load another NVML, which does not list other vendors' GPUs."),
            turn_on,
        ),
        // This is how the wheel is meant to leave a machine.
        (None, None) if is_hooked => return None,
        (None, None) => {
            Severity::Warning.finding("off", "Programs started here find no NVML.".into(), turn_on)
        }
    })
}

pub fn query_only() -> Finding {
    Severity::Warning.finding(
        "query-only",
        "Programs started here get the CUDA library of `--build`, which runs no code.".into(),
        "Start programs that need a GPU outside `omnivml run --build` and `omnivml env --build`.",
    )
}

pub fn no_gpu(system: &System, settings: &Settings) -> Option<Finding> {
    if !system.devices().is_empty() {
        return None;
    }
    let in_reach =
        system.nearest_unlisted().filter(|(gpu, _)| gpu.identity().out_of_reach.is_none());
    let remedy = if settings.backends.is_empty() {
        "The `backends` setting is `none`, which turns the library off. Remove it.".into()
    } else if let Some((_, why)) = in_reach {
        format!("One is left out because {why}. Correct that, or set OMNIVML_DEVICES=all.")
    } else if !system.unlisted.is_empty() {
        "Give the container the GPUs' device nodes; `omnivml cdi` on the host describes them."
            .into()
    } else {
        "Load the GPU's kernel driver, or declare GPUs for a build with `omnivml run --gpus`."
            .into()
    };
    Some(Severity::Problem.finding("no-gpu", "No GPU is listed.".into(), remedy))
}

/// What the back ends have to say of their GPUs. HIP's are of no concern beside NVIDIA's CUDA.
pub fn of_backends(system: &System, settings: &Settings, zluda: Option<&Zluda>) -> Vec<Finding> {
    let first = system.devices().first().map(|gpu| gpu.identity().runtime);
    let is_left_out = |gpu: &Device| first == Some(Runtime::Cuda) && hardware::is_hip(gpu);
    let gpus = hardware::found(system).map(|(gpu, _)| gpu).filter(|gpu| !is_left_out(gpu));
    let gpus: Vec<_> = gpus.map(Device::identity).collect();
    let request = listing::request(settings, zluda);
    let ask = |backend: &Backend| (backend.support.findings)(&system.machine, &request, &gpus);
    backend::ALL.iter().flat_map(ask).collect()
}

/// After a failed suspend or resume, the kernel refuses every further attempt to wake the card.
pub fn failed_to_wake(system: &System) -> Vec<Finding> {
    let mut findings = Vec::new();
    for card in system.machine.cards().unwrap_or_default().iter() {
        let address = card.pci.address;
        let is_found = hardware::found(system).any(|(gpu, _)| gpu.pci().address == address);
        if is_found && card.pci.dir.says("power/runtime_status", "error") {
            let message = format!("The GPU at {address} has failed to wake or to go to sleep.");
            let remedy = "Reboot. `sudo dmesg` shows its driver's reason.";
            findings.push(Severity::Problem.finding("wake-failed", message, remedy));
        }
    }
    findings
}

/// Readings need no rights, so a GPU is listed even where its nodes are closed to the user.
pub fn permissions(system: &System) -> Option<Finding> {
    let root = &system.machine.root;
    let (mut closed, mut missing) = (Vec::new(), Vec::new());
    // The groups that would open them, and whether any is open to no group.
    let (mut groups, mut lacks_group) = (BTreeSet::new(), false);
    for node in system.devices().iter().flat_map(|gpu| &gpu.identity().nodes) {
        let path = root.path().join(node);
        let shown = path.display().to_string();
        match file::access(&path).map_err(|error| error.kind()) {
            _ if closed.contains(&shown) => continue,
            Ok(()) | Err(ErrorKind::ReadOnlyFilesystem) => continue,
            // A root that holds only `sys` says nothing about device nodes.
            Err(ErrorKind::NotFound) if !root.has("dev") => continue,
            Err(_) => closed.push(shown),
        }
        match file::node_group(&path) {
            Ok(Some(gid)) => _ = groups.insert(group(root, gid)),
            Ok(None) => lacks_group = true,
            Err(_) => missing.push(format!("/{node}")),
        }
    }
    if closed.is_empty() {
        return None;
    }
    let remedy = if lacks_group {
        "Give them to the `render` group with mode 0660, and join that group.".into()
    } else if groups.is_empty() {
        format!("Give the container {} as well.", missing.join(", "))
    } else {
        format!(
            "Run `sudo usermod -aG {} $USER` and log in again. In a container, use `--group-add`.",
            Vec::from_iter(groups).join(",")
        )
    };
    let message = format!("You cannot open {}, so programs cannot use the GPU.", closed.join(", "));
    Some(Severity::Problem.finding("permissions", message, remedy))
}

fn group(root: &Dir, gid: u32) -> String {
    let (table, gid) = (root.whole("etc/group", 16 << 20).unwrap_or_default(), gid.to_string());
    let table = String::from_utf8_lossy(&table);
    let row = table.lines().find(|row| row.split(':').nth(2) == Some(&gid));
    row.and_then(|row| row.split(':').next()).unwrap_or(&gid).to_owned()
}

pub fn zluda_needs(missing: &[String]) -> Option<Finding> {
    let message = format!("ZLUDA cannot be loaded without {}.", missing.join(", "));
    let remedy = format!(
        "Install the ROCm that it was built for, with its `{LIBRARY_FOLDER}` on {LIBRARY_PATH}."
    );
    if missing.is_empty() {
        None
    } else {
        Some(Severity::Problem.finding("zluda-needs", message, remedy))
    }
}

pub fn stale_copy(zluda: &Zluda) -> Option<Finding> {
    if !zluda_folder::is_installed(&zluda.folder) {
        return None;
    }
    let [copy, own] = [&zluda.folder, &locate_tree().ok()?.lib].map(|dir| fs::read(dir.join(NVML)));
    if copy.ok()? == own.ok()? {
        return None;
    }
    Some(Severity::Warning.finding(
        "stale-copy",
        "The library in ZLUDA's folder is from another build of omnivml.".into(),
        format!("Run `omnivml zluda install {}` again.", quoted_path(&zluda.folder)),
    ))
}
