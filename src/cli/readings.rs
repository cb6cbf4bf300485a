//! How `doctor` names and shows each reading. `capture` takes them too, to learn their files.

use crate::{
    Device, Result,
    gpu::{
        Celsius, Clock, Draw, EccErrors, EccScope, Energy, Engine, FanPolicy, Frequency, Limit,
        Link, Load, Memory, PcieLink, PcieThroughput, Percent, Power, Reading, Rpm, Sensor,
        Threshold,
    },
};

/// Takes a reading, and gives it as text.
pub type Take<'a> = Box<dyn Fn() -> Result<String> + 'a>;

/// Each reading that is shown, under a name that is part of `doctor --json`.
pub fn all(gpu: &Device) -> Vec<(&'static str, Take<'_>)> {
    gpu.all_readings().into_iter().filter_map(|reading| row(gpu, reading)).collect()
}

/// A reading's name and its value as text. The match has no catch-all, so a new reading needs a row.
fn row(gpu: &Device, reading: Reading) -> Option<(&'static str, Take<'_>)> {
    macro_rules! row {
        ($name:expr, $value:expr) => {
            Some(($name, Box::new(move || $value)))
        };
    }
    match reading {
        Reading::Memory => row!("memory", gpu.memory().map(memory)),
        Reading::Bar1Memory => row!("memory.bar1", gpu.bar1_memory().map(memory)),
        Reading::MemoryBusWidth => row!("memory.bus_width", gpu.memory_bus_width().map(bits)),
        Reading::Utilization(engine) => {
            let name = match engine {
                Engine::Graphics => "utilization.gpu",
                Engine::Memory => "utilization.memory",
                Engine::Video => "utilization.video",
                Engine::Encoder => "utilization.encoder",
                Engine::Decoder => "utilization.decoder",
                Engine::Jpeg => "utilization.jpeg",
            };
            row!(name, gpu.utilization(engine).map(load))
        }
        Reading::Temperature(sensor) => {
            let name = match sensor {
                Sensor::Gpu => "temperature.gpu",
                Sensor::Hotspot => "temperature.hotspot",
                Sensor::Memory => "temperature.memory",
            };
            row!(name, gpu.temperature(sensor).map(celsius))
        }
        Reading::Threshold(threshold) => {
            let name = match threshold {
                Threshold::Slowdown => "threshold.slowdown",
                Threshold::Shutdown => "threshold.shutdown",
                Threshold::MemorySlowdown => "threshold.memory",
                Threshold::HotspotSlowdown => "threshold.hotspot",
            };
            row!(name, gpu.threshold(threshold).map(celsius))
        }
        Reading::Power(draw) => {
            let name = match draw {
                Draw::Any => "power.draw",
                Draw::Average => "power.average",
                Draw::Instant => "power.instant",
                Draw::Module => "power.module",
            };
            row!(name, gpu.power(draw).map(watts))
        }
        Reading::PowerLimit(limit) => {
            let name = match limit {
                Limit::Current => "power.limit",
                Limit::Default => "power.default_limit",
                Limit::Min => "power.min_limit",
                Limit::Max => "power.max_limit",
            };
            row!(name, gpu.power_limit(limit).map(watts))
        }
        Reading::EnergyCounter => row!("energy", gpu.energy().map(joules)),
        Reading::Clock(clock) => {
            let name = match clock {
                Clock::Graphics => "clocks.graphics",
                Clock::Memory => "clocks.memory",
                Clock::Video => "clocks.video",
            };
            row!(name, gpu.clock(clock).map(megahertz))
        }
        Reading::MaxClock(clock) => {
            let name = match clock {
                Clock::Graphics => "clocks.max.graphics",
                Clock::Memory => "clocks.max.memory",
                Clock::Video => "clocks.max.video",
            };
            row!(name, gpu.max_clock(clock).map(megahertz))
        }
        Reading::SupportedClocks(clock) => {
            let name = match clock {
                Clock::Graphics => "clocks.levels.graphics",
                Clock::Memory => "clocks.levels.memory",
                Clock::Video => "clocks.levels.video",
            };
            row!(name, gpu.supported_clocks(clock).map(count))
        }
        Reading::PerformanceState => {
            row!("pstate", gpu.performance_state().map(|state| format!("P{state}")))
        }
        Reading::Throttling => {
            row!("throttling", gpu.throttling().map(|it| format!("{:#x}", it.active.0)))
        }
        Reading::FanSpeed(0) => {
            row!("fan.speed", each_fan(gpu, |fan| gpu.fan_speed(fan).map(percent)))
        }
        Reading::FanTarget(0) => {
            row!("fan.target", each_fan(gpu, |fan| gpu.fan_target(fan).map(percent)))
        }
        Reading::FanRpm(0) => row!("fan.rpm", each_fan(gpu, |fan| gpu.fan_rpm(fan).map(rpm))),
        Reading::FanPolicy(0) => {
            row!("fan.policy", each_fan(gpu, |fan| gpu.fan_policy(fan).map(policy)))
        }
        Reading::FanRange => row!("fan.range", gpu.fan_range().map(range)),
        Reading::PcieLink(which) => {
            let name = match which {
                Link::Current => "pcie.link",
                Link::Max => "pcie.max_link",
                Link::CardMax => "pcie.card_max_link",
                Link::SlotMax => "pcie.slot_max_link",
            };
            row!(name, gpu.pcie_link(which).map(link))
        }
        Reading::PcieReplays => row!("pcie.replays", gpu.pcie_replays().map(plain)),
        Reading::PcieThroughput => {
            row!("pcie.throughput", gpu.pcie_throughput().map(traffic))
        }
        Reading::EccEnabled => row!("ecc.enabled", gpu.ecc_enabled().map(plain)),
        Reading::EccErrors(scope) => {
            let name = match scope {
                EccScope::Total => "ecc.errors",
                EccScope::Dram => "ecc.errors.dram",
                EccScope::Sram => "ecc.errors.sram",
            };
            row!(name, gpu.ecc_errors(scope).map(errors))
        }
        Reading::RetiredPages => row!("retired_pages", gpu.retired_pages().map(count)),
        Reading::Processes => row!("processes", gpu.processes().map(count)),
        Reading::ProcessUtilization => row!("processes.busy", gpu.process_utilization().map(count)),
        Reading::DisplayAttached => row!("display.attached", gpu.display_attached().map(plain)),
        Reading::DisplayActive => row!("display.active", gpu.display_active().map(plain)),
        Reading::CoreCount => row!("cores", gpu.core_count().map(plain)),
        Reading::Peers => row!("peers", gpu.peers().map(count)),
        Reading::NumaNode => row!("numa_node", gpu.numa_node().map(plain)),
        Reading::Cpus => row!("cpus", gpu.cpus().map(count)),
        Reading::Irq => row!("irq", gpu.irq().map(plain)),
        Reading::VbiosVersion => row!("vbios_version", gpu.vbios_version()),
        Reading::PartNumber => row!("part_number", gpu.part_number()),
        Reading::Serial => row!("serial", gpu.serial()),
        // The first fan's row shows them all.
        Reading::FanCount
        | Reading::FanSpeed(_)
        | Reading::FanTarget(_)
        | Reading::FanRpm(_)
        | Reading::FanPolicy(_) => None,
        // These only go into other figures.
        Reading::MemoryAsleep
        | Reading::ProcessesAsleep
        | Reading::ComputeProcesses
        | Reading::EnergyRange
        | Reading::RatedClock(_)
        | Reading::EngineTimes
        | Reading::Occupancy
        | Reading::LockChoices(_)
        | Reading::Route => None,
    }
}

fn each_fan(gpu: &Device, read: impl Fn(u32) -> Result<String>) -> Result<String> {
    let fans = 0..gpu.fan_count().unwrap_or(0).max(1);
    Ok(fans.map(read).collect::<Result<Vec<_>>>()?.join(", "))
}

fn plain(value: impl ToString) -> String {
    value.to_string()
}

fn count<T>(items: Vec<T>) -> String {
    plain(items.len())
}

fn memory(pool: Memory) -> String {
    format!("{} of {} MiB", pool.used.0 >> 20, pool.total.0 >> 20)
}

fn percent(share: Percent) -> String {
    format!("{} %", share.get())
}

fn load(load: Load) -> String {
    percent(load.busy)
}

fn celsius(temperature: Celsius) -> String {
    format!("{} C", temperature.degrees())
}

fn watts(power: Power) -> String {
    format!("{:.2} W", f64::from(power.milliwatts()) / 1000.0)
}

fn megahertz(rate: Frequency) -> String {
    format!("{} MHz", rate.megahertz())
}

fn link(link: PcieLink) -> String {
    format!("gen {} x{}", link.generation, link.width)
}

fn errors(errors: EccErrors) -> String {
    format!("{} corrected, {} not", errors.corrected, errors.uncorrected)
}

fn traffic(rates: PcieThroughput) -> String {
    format!("{} KiB/s in, {} out", rates.received.0 >> 10, rates.sent.0 >> 10)
}

fn bits(width: u32) -> String {
    format!("{width} bits")
}

fn joules(energy: Energy) -> String {
    format!("{} J", energy.millijoules() / 1000)
}

fn rpm(speed: Rpm) -> String {
    plain(speed.get())
}

fn policy(policy: FanPolicy) -> String {
    format!("{policy:?}")
}

fn range((low, high): (Percent, Percent)) -> String {
    format!("{} to {}", percent(low), percent(high))
}
