//! What the rows of the table share: kinds of value, and readings that take more than a line.

pub(super) use super::{Field, Shape, Shown, csv, group, line, list};
use crate::{
    Result,
    gpu::{Architecture, Brand},
    nvml::*,
    os::drivers,
    smi::{live::Live, value::Kind},
};
pub(super) use crate::{
    gpu::{Bytes, Clock, Draw, EccScope, Engine, Fallback, Limit, Link, Sensor, Threshold},
    nvml::absent,
    smi::value::{Answer, Kind::*, Missing, Value},
};

pub const PERCENT: Kind = Unit("%");
pub const MEGAHERTZ: Kind = Unit("MHz");
pub const MICROSECONDS: Kind = Unit("us");
pub const DEGREES: Kind = ReportUnit(" C");
pub const ENABLED: Kind = Flag("Disabled", "Enabled");
pub const YES: Kind = Flag("No", "Yes");
pub const ACTIVE: Kind = Flag("Not Active", "Active");

pub fn of(result: Result<impl Into<Value>>) -> Answer {
    Ok(result?.into())
}

pub fn is(value: impl Into<Value>) -> Answer {
    Ok(value.into())
}

/// What holds for every GPU but NVIDIA's own, of which we cannot tell.
pub fn fixed(gpu: &Live, value: impl Into<Value>) -> Answer {
    if gpu.nvml_index().is_some() { Err(Missing::UNSUPPORTED) } else { is(value) }
}

pub fn fixed_state(gpu: &Live, state: nvmlEnableState_t) -> Answer {
    fixed(gpu, state == NVML_FEATURE_ENABLED)
}

/// As [`fixed`], for what NVIDIA's driver has only on Linux.
pub fn fixed_on_linux(gpu: &Live, value: impl Into<Value>) -> Answer {
    if drivers::HAS_MODELS { Err(Missing::UNSUPPORTED) } else { fixed(gpu, value) }
}

pub fn persistence_mode(gpu: &Live) -> Answer {
    fixed_on_linux(gpu, absent::PERSISTENCE_MODE == NVML_FEATURE_ENABLED)
}

pub fn addressing_mode(gpu: &Live) -> Answer {
    match absent::ADDRESSING_MODE {
        NVML_DEVICE_ADDRESSING_MODE_NONE => fixed_on_linux(gpu, "None"),
        _ => Err(Missing::UNSUPPORTED),
    }
}

pub fn compute_mode(gpu: &Live) -> Answer {
    match absent::COMPUTE_MODE {
        NVML_COMPUTEMODE_DEFAULT => fixed(gpu, "Default"),
        _ => Err(Missing::UNSUPPORTED),
    }
}

pub fn virtualization_mode(gpu: &Live) -> Answer {
    match absent::VIRTUALIZATION_MODE {
        NVML_GPU_VIRTUALIZATION_MODE_NONE => fixed(gpu, "None"),
        _ => Err(Missing::UNSUPPORTED),
    }
}

pub fn extended_gpu_memory(gpu: &Live) -> Answer {
    let is_enabled = absent::CAPABILITIES & NVML_DEV_CAP_EGM == NVML_DEV_CAP_EGM;
    fixed(gpu, if is_enabled { "enabled" } else { "disabled" })
}

/// Fails where the driver that we stand in for has withdrawn the call.
pub fn current(gpu: &Live) -> Result<(), Missing> {
    if gpu.system.versions().has_retired_calls() { Err(Missing::DEPRECATED) } else { Ok(()) }
}

pub fn withdrawn(gpu: &Live) -> Answer {
    current(gpu).and(Err(Missing::UNSUPPORTED))
}

/// Whether one reason for throttling holds, by its bit in NVML's mask.
pub fn reason(gpu: &Live, bit: u64) -> Answer {
    let throttling = gpu.throttling()?;
    if throttling.supported.0 & bit == 0 {
        return Err(Missing::UNSUPPORTED);
    }
    is(throttling.active.0 & bit != 0)
}

pub fn brand(gpu: &Live) -> Answer {
    is(match gpu.brand() {
        Brand::Unknown => "Unknown",
        Brand::GeForce => "GeForce",
        Brand::Titan => "Titan",
        Brand::Quadro => "Quadro",
        Brand::Tesla => "Tesla",
        Brand::NvidiaRtx => "NVIDIA RTX",
        Brand::Nvidia => "NVIDIA",
    })
}

pub fn architecture(gpu: &Live) -> Answer {
    match gpu.architecture() {
        Architecture::Ada => is("Ada Lovelace"),
        other => is(format!("{other:?}")),
    }
}

/// The nearest CPUs, as `0-23,48-71`.
pub fn cpu_ranges(gpu: &Live) -> Answer {
    let cpus = gpu.affinity()?;
    let runs = cpus.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    is(runs.collect::<Vec<_>>().join(","))
}
