//! Why the firmware is holding the clocks down.

use std::time::Duration;

use super::{
    AmdGpu,
    metrics::{self, Field, Table},
    sensors,
};
use crate::{
    gpu::{Fallback, Result, Sensor, Throttle, Throttling},
    util::window::Window,
};

// The groups of `indep_throttle_status`, from the kernel's `amdgpu_smu.h`.
const POWER_AND_CURRENT: u64 = 0x00ff_00ff;
const TEMPERATURE: u64 = 0xfff << 32;
const VRHOT_AND_PROCHOT: u64 = 0xf << 44;
/// What holds back only an APU's other parts: the vision processor's current, and the CPU's
/// current, temperature and PROCHOT.
const NOT_THE_GPUS: u64 = 1 << 20 | 1 << 21 | 1 << 33 | 1 << 46;

/// The thermal bits whose sensor we can read too.
const SENSOR_BITS: [(u64, Sensor, Field); 3] = [
    (1 << 34, Sensor::Memory, Field::MemoryTemperature),
    (1 << 35, Sensor::Gpu, Field::Edge),
    (1 << 36, Sensor::Hotspot, Field::Hotspot),
];

/// The counters of time spent throttled, and the reasons that they show.
pub struct Residency(Window<[u64; 3], Throttle>);

impl Default for Residency {
    fn default() -> Self {
        // The counters move once a millisecond while their limit is reached. A limit that was
        // reached longer ago than a monitor's usual period no longer holds.
        Self(Window::new(Duration::from_millis(20), Duration::from_millis(2500)))
    }
}

const fn reasons([power, thermal, hardware]: [bool; 3]) -> Throttle {
    Throttle(0)
        .with(Throttle::POWER_CAP, power)
        .with(Throttle::THERMAL, thermal)
        .with(Throttle::HARDWARE_SLOWDOWN, hardware)
        .with(Throttle::HARDWARE_THERMAL, hardware)
}

pub fn read(gpu: &AmdGpu) -> Result<Throttling> {
    let active =
        metrics::read(gpu.dir(), |table| from_bits(gpu, table)).or_try(|| from_counters(gpu))?;
    Ok(Throttling { active, supported: reasons([true; 3]) })
}

fn from_bits(gpu: &AmdGpu, table: Table) -> Result<Throttle> {
    let mut bits = table.get(Field::ThrottleBits)? & !NOT_THE_GPUS;
    // RDNA 3 sets thermal bits far below their limits; recordings show the hotspot's at 54 °C.
    for (bit, sensor, field) in SENSOR_BITS {
        if bits & bit != 0 && is_cool(gpu, table, sensor, field) {
            bits &= !bit;
        }
    }
    Ok(reasons([POWER_AND_CURRENT, TEMPERATURE, VRHOT_AND_PROCHOT].map(|group| bits & group != 0)))
}

/// Whether a sensor is known to be too far below its limit for the firmware to be holding it there.
fn is_cool(gpu: &AmdGpu, table: Table, sensor: Sensor, field: Field) -> bool {
    const MARGIN: i32 = 5;
    let now = match table.temperature(field) {
        Err(_) if gpu.gfx_target() >= 110_000 => sensors::temperature(gpu, sensor),
        now => now,
    };
    let limit = sensors::temperature_limit(gpu, sensor, "crit").map_or(95, |limit| limit.degrees());
    now.is_ok_and(|now| now.degrees() < limit - MARGIN)
}

/// A reason holds if its counter has moved since the last call.
fn from_counters(gpu: &AmdGpu) -> Result<Throttle> {
    let sample = || {
        metrics::read(gpu.dir(), |table| {
            let other = |field| table.get(field).unwrap_or(0);
            Ok([
                table.get(Field::PowerLimitTime)?,
                other(Field::ThermalLimitTime),
                other(Field::ProchotTime),
            ])
        })
    };
    gpu.residency.0.rate(sample, |before, now, _| {
        Some(reasons([0, 1, 2].map(|index| now[index] > before[index])))
    })
}
