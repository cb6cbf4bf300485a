//! Utilisation, and histories of readings.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::prelude::*;
use omnivml::Series;
use omnivml::internal::time;

fn engine(device: Handle, engine: Engine, percent: Ptr<c_uint>, period: Ptr<c_uint>) -> Status {
    answer_both(device, [percent, period], |gpu| {
        let load = gpu.utilization(engine)?;
        Ok((load.busy.get(), load.period.as_micros().try_into().unwrap_or(c_uint::MAX)))
    })
}

/// How busy the shader cores and the memory bus are, in percent. The struct cannot say "unknown",
/// so `memory` is 0 on a GPU that measures only the first.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetUtilizationRates(
    device: nvmlDevice_t,
    utilization: *mut nvmlUtilization_t,
) -> nvmlReturn_t {
    answer(device, utilization, |gpu| {
        let cores = gpu.utilization(Engine::Graphics)?.busy.get();
        Ok(nvmlUtilization_t {
            gpu: cores,
            memory: gpu.utilization(Engine::Memory).map_or(0, |load| load.busy.get()),
        })
    })
}

/// How busy the video encoder is. The period is 0 where the firmware does not tell its own.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetEncoderUtilization(
    device: nvmlDevice_t,
    percent: *mut c_uint,
    periodUs: *mut c_uint,
) -> nvmlReturn_t {
    engine(device, Engine::Encoder, percent, periodUs)
}

/// How busy the video decoder is.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDecoderUtilization(
    device: nvmlDevice_t,
    percent: *mut c_uint,
    periodUs: *mut c_uint,
) -> nvmlReturn_t {
    engine(device, Engine::Decoder, percent, periodUs)
}

/// How busy the JPEG decoder is.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetJpgUtilization(
    device: nvmlDevice_t,
    percent: *mut c_uint,
    periodUs: *mut c_uint,
) -> nvmlReturn_t {
    engine(device, Engine::Jpeg, percent, periodUs)
}

/// The samples after `lastSeen`, oldest first; the newest if not all fit. A null array asks for the
/// count. The first call starts the sampling.
#[apply(entry)]
#[unsafe(no_mangle)]
#[list(samples, count)]
pub unsafe extern "C" fn nvmlDeviceGetSamples(
    device: nvmlDevice_t,
    kind: nvmlSamplingType_t,
    lastSeen: c_ulonglong,
    valueType: *mut nvmlValueType_t,
    count: *mut c_uint,
    samples: *mut nvmlSample_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let (valueType, samples) = (valueType.valid()?, samples.valid()?);
    if samples.has_array() && (samples.room() == 0 || samples.check_array().is_err()) {
        return Err(INVALID_ARGUMENT);
    }
    let mut history = gpu.samples(match kind {
        NVML_TOTAL_POWER_SAMPLES => Series::Power,
        NVML_GPU_UTILIZATION_SAMPLES => Series::Utilization(Engine::Graphics),
        NVML_MEMORY_UTILIZATION_SAMPLES => Series::Utilization(Engine::Memory),
        NVML_ENC_UTILIZATION_SAMPLES => Series::Utilization(Engine::Encoder),
        NVML_DEC_UTILIZATION_SAMPLES => Series::Utilization(Engine::Decoder),
        NVML_JPG_UTILIZATION_SAMPLES => Series::Utilization(Engine::Jpeg),
        NVML_PROCESSOR_CLK_SAMPLES => Series::Clock(Clock::Graphics),
        NVML_MEMORY_CLK_SAMPLES => Series::Clock(Clock::Memory),
        NVML_MODULE_POWER_SAMPLES | NVML_OFA_UTILIZATION_SAMPLES => return Err(NOT_SUPPORTED),
        _ => return Err(INVALID_ARGUMENT),
    })?;
    if !is_from_before_a_clock_change(lastSeen) {
        history.retain(|sample| microseconds(sample.time) > lastSeen);
    }
    if history.is_empty() {
        return Err(NOT_FOUND);
    }
    valueType.set(NVML_VALUE_TYPE_UNSIGNED_INT)?;
    if !samples.has_array() {
        return samples.set_count(history.len());
    }
    history.drain(..history.len().saturating_sub(samples.room()));
    let record = |sample: omnivml::Sample| {
        let mut sampleValue = nvmlValue_t { ullVal: 0 };
        sampleValue.uiVal = sample.value;
        nvmlSample_t { timeStamp: microseconds(sample.time), sampleValue }
    };
    samples.set(history.into_iter().map(record).collect())
}

/// Whether a time that is yet to come has been before, because the clock was put back since. A
/// caller that waited for later samples would get none for as long.
fn is_from_before_a_clock_change(timestamp: u64) -> bool {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    let now = microseconds(time::wall_clock());
    let latest = LATEST.fetch_max(now, Relaxed);
    now < timestamp && timestamp <= latest
}
