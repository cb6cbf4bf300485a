//! Findings about Python: its hook, its pynvml and its PyTorch.

use std::{env, fs};

use super::{
    Finding, Severity,
    python::{Answers, Python},
};
use crate::{
    Settings, System,
    cli::{build, hardware},
    gpu::Runtime,
    os::search,
    util::visible_devices,
};

/// Whether the CUDA that a program would load can use every listed GPU. The hook judges alike.
pub fn cuda_has_all(system: &System, settings: &Settings, has_cuda: bool, is_zluda: bool) -> bool {
    let is_declared = !settings.gpus.is_empty();
    system.devices().iter().all(|gpu| {
        if is_zluda {
            is_declared || hardware::is_hip(gpu)
        } else {
            has_cuda && !is_declared && gpu.identity().runtime == Runtime::Cuda
        }
    })
}

/// `is_on` says that the loader finds our library.
pub fn findings(python: &Python, is_on: bool, cuda_has_all: bool) -> Vec<Finding> {
    let findings = [
        steps_aside(python, is_on),
        foreign_pynvml(python),
        torch_count(python, is_on, cuda_has_all),
        native_build(python),
    ];
    findings.into_iter().flatten().collect()
}

fn steps_aside(python: &Python, is_on: bool) -> Option<Finding> {
    let Python { executable, status, .. } = python;
    if is_on && search::SERVES_PYTHON {
        return None;
    }
    if is_on && !python.has_hook {
        let message = format!("pynvml in {executable} does not look for NVML on PATH.");
        let remedy =
            "Start the program with `omnivml run -- COMMAND`, or install omnivml's wheel there.";
        return Some(Severity::Warning.finding("python-off", message, remedy));
    }
    let message = format!("The hook steps aside in {executable}, as {}.", status.reason);
    Some(Severity::Warning.finding("hook-aside", message, status.remedy.as_ref()?))
}

/// Some vendors' packages put a `pynvml` of their own in place of NVIDIA's.
fn foreign_pynvml(python: &Python) -> Option<Finding> {
    let pynvml = python.status.pynvml.as_ref().filter(|pynvml| !pynvml.loads_nvml)?;
    let message =
        format!("`import pynvml` gives {}, which loads no NVML, so not omnivml's.", pynvml.path);
    let remove = match &pynvml.distribution {
        Some(name) => format!("Run `pip uninstall {name}`"),
        None => "Remove that file".into(),
    };
    // Both may have written the same file, which then goes too.
    let remedy = format!("{remove}, then `pip install --force-reinstall nvidia-ml-py`.");
    Some(Severity::Problem.finding("pynvml", message, remedy))
}

/// PyTorch trusts NVML's count, so programs choose CUDA for GPUs that it then cannot open.
fn torch_count(python: &Python, is_on: bool, cuda_has_all: bool) -> Option<Finding> {
    // With these values PyTorch counts no GPU, and does not ask NVML.
    let is_masked = env::var(visible_devices::VARIABLE).is_ok_and(|it| it.is_empty() || it == "-1");
    let is_spared = python.status.spares_torch || is_masked || cuda_has_all;
    // A build is meant to count them.
    if !is_on || !search::SERVES_PYTHON || is_spared || build::is_inside_build() {
        return None;
    }
    let asks_nvml = torch_file(python, "cuda/__init__.py")?.contains("libnvidia-ml.so");
    if !asks_nvml || torch_platform(python)? != "CUDA" {
        return None;
    }
    let message = format!(
        "PyTorch in {} counts GPUs that CUDA cannot use, so accelerate, Lightning and transformers \
         fail where they would have trained on the CPU.",
        python.executable
    );
    let remedy = if python.has_hook {
        "Unset OMNIVML_HOOK."
    } else {
        "Start the program with `omnivml run -- COMMAND`, which hides them from PyTorch."
    };
    Some(Severity::Problem.finding("torch-count", message, remedy))
}

/// Builds for ROCm and XPU take a working NVML as a sign of an NVIDIA GPU.
fn native_build(python: &Python) -> Option<Finding> {
    let platform = torch_platform(python).filter(|platform| *platform != "CUDA")?;
    let vllm = python.status.packages.iter().find(|it| it.name == "vllm" && it.answered);
    let effect = match vllm {
        Some(_) => "vLLM refuses to start, as it is answered",
        None if python.status.answers != Answers::Everyone => return None,
        None => "as every package is answered, some may count a GPU twice or take it for NVIDIA's",
    };
    let remedy = match vllm.and_then(|vllm| vllm.command.as_ref()) {
        Some(command) => format!("Run `{command}`."),
        None => "Give OMNIVML_BACKENDS=none to the programs that need no readings.".into(),
    };
    let message = format!("{} has PyTorch for {platform}: {effect}.", python.executable);
    Some(Severity::problem_if(vllm.is_some()).finding("native-build", message, remedy))
}

fn torch_file(python: &Python, name: &str) -> Option<String> {
    python.path.iter().find_map(|folder| fs::read_to_string(folder.join("torch").join(name)).ok())
}

/// What PyTorch was built for, unless that is the CPU. Importing it would take seconds.
fn torch_platform(python: &Python) -> Option<&'static str> {
    torch_file(python, "version.py")?.lines().find_map(|line| {
        let (declared, value) = line.split_once('=')?;
        match declared.split(':').next()?.trim() {
            _ if value.trim() == "None" => None,
            "cuda" => Some("CUDA"),
            "hip" => Some("ROCm"),
            "xpu" => Some("XPU"),
            "__version__" if value.contains("xpu") => Some("XPU"),
            _ => None,
        }
    })
}
