//! Load, temperature, power and clocks. Each has a file of its own; where that is missing, or holds
//! a figure that the card cannot have, the next source stands in.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    AmdGpu, clock_table,
    control::{
        clocks,
        overdrive::{self, Overdrive},
    },
    limits,
    metrics::{self, Field},
};
use crate::{
    gpu::{
        Celsius, Clock, Draw, Engine, Error, Fallback, Frequency, Limit, Percent, Power, Result,
        Sensor, Threshold,
    },
    machine::remember,
};

pub fn utilization(gpu: &AmdGpu, engine: Engine) -> Result<Percent> {
    let of_package = |file, field| {
        let from_file = gpu.dir().number(file).and_then(Percent::new);
        from_file.or_try(|| metrics::read(gpu.dir(), |table| table.busy(field)))
    };
    let graphics = || of_package("gpu_busy_percent", Field::GraphicsBusy);
    let own = |field| gpu.partition_metric(|table| table.busy(field));
    match engine {
        Engine::Graphics if gpu.is_partition() => own(Field::DieBusy).or_try(graphics),
        Engine::Graphics => graphics(),
        Engine::Memory => of_package("mem_busy_percent", Field::MemoryBusy),
        Engine::Video if gpu.is_partition() => own(Field::VideoBusy),
        // From Strix on the firmware gives percent, which the file divides by 100 (`smu_v14_0_0_ppt.c`).
        Engine::Video if matches!(gpu.gfx_target(), 110_500..120_000) => {
            metrics::read(gpu.dir(), |table| table.busy(Field::VideoBusy))
                .or_try(|| of_package("vcn_busy_percent", Field::VideoBusy))
        }
        Engine::Video => of_package("vcn_busy_percent", Field::VideoBusy),
        Engine::Encoder | Engine::Decoder | Engine::Jpeg => Err(Error::NotSupported),
    }
}

/// The hwmon channel of a sensor. MI300 has no edge sensor, so its main one is the hotspot.
fn channel(gpu: &AmdGpu, sensor: Sensor) -> Result<u32> {
    let find = |label: &str, usual: u32| {
        for channel in [usual, 1, 2, 3] {
            let own_label = gpu.hwmon.text(format_args!("temp{channel}_label")).optional()?;
            let matches = match own_label.as_deref() {
                Some(own @ ("edge" | "junction" | "mem")) => own == label,
                _ => channel == usual,
            };
            if matches && gpu.hwmon.has(format_args!("temp{channel}_input"))? {
                return Ok(channel);
            }
        }
        Err(Error::NotSupported)
    };
    remember(&gpu.channels[sensor as usize], || match sensor {
        Sensor::Gpu => find("edge", 1).or_try(|| find("junction", 2)),
        Sensor::Hotspot => find("junction", 2),
        Sensor::Memory => find("mem", 3),
    })
}

pub fn temperature(gpu: &AmdGpu, sensor: Sensor) -> Result<Celsius> {
    let judge = |now: Result<Celsius>| gpu.limits.temperature(gpu, sensor, now?);
    let from_file = channel(gpu, sensor).and_then(|own| gpu.hwmon.temperature(own, "input"));
    judge(from_file).or_try(|| {
        judge(metrics::read(gpu.dir(), |table| match sensor {
            Sensor::Gpu if table.get(Field::Edge).is_ok() => table.temperature(Field::Edge),
            Sensor::Gpu | Sensor::Hotspot => table.temperature(Field::Hotspot),
            Sensor::Memory => table.temperature(Field::MemoryTemperature),
        }))
    })
}

/// A sensor's `crit` or `emergency`.
pub fn temperature_limit(gpu: &AmdGpu, sensor: Sensor, item: &str) -> Result<Celsius> {
    limits::threshold(gpu.hwmon.temperature(channel(gpu, sensor)?, item)?)
}

pub fn threshold(gpu: &AmdGpu, threshold: Threshold) -> Result<Celsius> {
    match threshold {
        Threshold::Slowdown => temperature_limit(gpu, Sensor::Gpu, "crit"),
        Threshold::Shutdown => temperature_limit(gpu, Sensor::Gpu, "emergency"),
        Threshold::MemorySlowdown => temperature_limit(gpu, Sensor::Memory, "crit"),
        Threshold::HotspotSlowdown => temperature_limit(gpu, Sensor::Hotspot, "crit"),
    }
}

pub fn power(gpu: &AmdGpu, draw: Draw) -> Result<Power> {
    match draw {
        Draw::Module if gpu.is_apu() => socket_power(gpu, draw),
        Draw::Module => Err(Error::NotSupported),
        _ if !gpu.measures_graphics_apart()? => socket_power(gpu, draw),
        // The firmware gives only an average.
        Draw::Instant => Err(Error::NotSupported),
        Draw::Any | Draw::Average => gpu.graphics_power(),
    }
}

/// The power of a whole card, or of a whole APU.
fn socket_power(gpu: &AmdGpu, draw: Draw) -> Result<Power> {
    const FILES: [&str; 2] = ["power1_average", "power1_input"];
    let (dir, hwmon) = gpu.power_sensor();
    let judge = |now: Result<Power>| gpu.limits.power(gpu, now?);
    let read = |index: usize| judge(hwmon.power(FILES[index]));
    match draw {
        Draw::Average => read(0),
        Draw::Instant => read(1),
        Draw::Any | Draw::Module => {
            // Start with the file that answered last time, so that a reading opens only one.
            let first = gpu.power_file.load(Relaxed);
            read(first).or_try(|| {
                gpu.power_file.store(usize::from(!hwmon.has(FILES[0])?), Relaxed);
                read(1 - first).or_try(|| judge(metrics::read(dir, |table| table.power())))
            })
        }
    }
}

pub fn power_limit(gpu: &AmdGpu, limit: Limit) -> Result<Power> {
    let (_, hwmon) = gpu.power_sensor();
    gpu.limits.power_limit(limit, |limit| {
        hwmon.power(match limit {
            Limit::Current if gpu.is_rdna_2_card() => return gpu.power_cap.get(hwmon),
            Limit::Current => "power1_cap",
            Limit::Default => "power1_cap_default",
            Limit::Min => "power1_cap_min",
            Limit::Max => "power1_cap_max",
        })
    })
}

/// A file in hertz, which the driver works out in 32 bits from the firmware's megahertz.
fn measured_clock(gpu: &AmdGpu, file: &str) -> Result<Frequency> {
    // What 16 and 32 bits of all ones come to.
    const WRAPPED: [u64; 2] = [1_110_490_560, 4_294_957_296];
    let hertz: u64 = gpu.hwmon.number(file)?;
    if WRAPPED.contains(&hertz) || (1..1_000_000).contains(&hertz) {
        return Err(Error::NotSupported);
    }
    Frequency::from_hertz(hertz)
}

/// hwmon measures the clock; the starred row of the table may be only the level that was asked for.
pub fn clock(gpu: &AmdGpu, clock: Clock) -> Result<Frequency> {
    let judge = |now: Result<Frequency>| gpu.limits.clock(gpu, clock, now?);
    let measured = match clock {
        // hwmon has only the first partition's.
        Clock::Graphics if gpu.is_partition() => {
            judge(gpu.partition_metric(|table| table.die_clock()))
                .or_try(|| measured_clock(gpu, "freq1_input"))
        }
        Clock::Graphics => measured_clock(gpu, "freq1_input"),
        Clock::Memory => measured_clock(gpu, "freq2_input"),
        Clock::Video => Err(Error::NotSupported),
    };
    judge(measured).or_try(|| judge(clock_table::read(gpu.dir(), clock, |table| table.current())))
}

/// The table's top, or overdrive's where that is higher: RDNA 3's table ends at its game clock. A
/// lock does not change it.
pub fn max_clock(gpu: &AmdGpu, clock: Clock) -> Result<Frequency> {
    let top = clock_table::read(gpu.dir(), clock, |table| table.max())?;
    let Ok(text) = gpu.dir().text(overdrive::FILE) else { return Ok(top) };
    let Ok(mut overdrive_top) = clock_table::overdrive_top(&text, clock) else { return Ok(top) };
    if clock == Clock::Graphics {
        // An APU's table follows a lock, and so does an Instinct's on Linux 6.12.
        if let Some((_, highest)) = Overdrive::parse(&text).ok().and_then(|it| it.apu_range()) {
            return Ok(highest);
        }
        if gpu.is_instinct() {
            return Ok(top.max(rated_clock(gpu, clock).unwrap_or(top)));
        }
        overdrive_top = clocks::unlocked_top(gpu, overdrive_top).unwrap_or(overdrive_top);
    }
    // The two files round the same memory clock differently.
    Ok(if overdrive_top.megahertz() > top.megahertz() + 1 { overdrive_top } else { top })
}

/// An APU's table holds a lock's ends, or a placeholder, in place of the graphics clock's own.
pub fn supported_clocks(gpu: &AmdGpu, clock: Clock) -> Result<Vec<Frequency>> {
    if clock == Clock::Graphics && gpu.is_apu() {
        let range =
            gpu.dir().parse(overdrive::FILE, |text| Ok(Overdrive::parse(text)?.apu_range()));
        if let Some((lowest, highest)) = range.optional()?.flatten() {
            return Frequency::levels(vec![lowest, highest]);
        }
    }
    clock_table::read(gpu.dir(), clock, |table| table.supported())
}

/// The highest clock as KFD noted it when the driver was loaded.
pub fn rated_clock(gpu: &AmdGpu, clock: Clock) -> Result<Frequency> {
    // Without power management, as on a shared virtual function, the driver says 100.
    const PLACEHOLDER: u64 = 100;
    let megahertz = match clock {
        Clock::Graphics => gpu.node()?.max_megahertz,
        Clock::Memory => gpu.pool()?.max_megahertz,
        Clock::Video => None,
    };
    match megahertz {
        Some(rate) if rate > PLACEHOLDER && rate <= clock_table::HIGHEST_MEGAHERTZ.into() => {
            Frequency::from_megahertz(rate)
        }
        _ => Err(Error::NotSupported),
    }
}
