//! `--gpus all`: one GPU of each generation that the compiler knows.

use std::{io::ErrorKind, process::Command, time::Duration};

use super::variables::number;
use crate::{cli::Outcome, gpu::Version, os::child};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// nvcc has had this since CUDA 11.
const OPTION: &str = "--list-gpu-code";

/// A value of `--gpus` with `all`, if that is among its items, written out for `OMNIVML_GPUS`.
pub fn expand(gpus: &str) -> Outcome<String> {
    let is_all = |item: &str| item.trim().eq_ignore_ascii_case("all");
    if !gpus.split(',').any(is_all) {
        return Ok(gpus.into());
    }
    let all = generations().map_err(|why| format!("--gpus all: {why}"))?;
    let items: Vec<_> =
        gpus.split(',').map(|item| if is_all(item) { &all } else { item }).collect();
    Ok(items.join(","))
}

/// Code for a generation's oldest GPU runs on its others too.
fn generations() -> Outcome<String> {
    let mut command = Command::new("nvcc");
    command.arg(OPTION);
    let output = match child::transcript_of(command, TIME_LIMIT) {
        Ok(output) => output,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err("there is no nvcc on PATH to ask; add the CUDA toolkit's bin folder, or \
                        name the GPUs, as in --gpus t4,a100,h100"
                .into());
        }
        Err(error) => return Err(format!("`nvcc {OPTION}` failed: {error}")),
    };
    let targets = output.lines().map(str::trim).filter(|line| line.starts_with("sm_"));
    let mut capabilities: Vec<_> = targets.filter_map(Version::parse_capability).collect();
    capabilities.sort();
    capabilities.dedup_by_key(|capability| capability.major);
    if capabilities.is_empty() {
        return Err(format!("`nvcc {OPTION}` names no target"));
    }
    let names: Vec<_> = capabilities.into_iter().map(|it| format!("sm_{}", number(it))).collect();
    Ok(names.join(","))
}
