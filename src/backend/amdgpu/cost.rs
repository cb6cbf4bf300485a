//! Which of amdgpu's readings a GPU has, and which of them wake it (`amdgpu_pm.c`).

use super::{AmdGpu, clock_table, control::fan_curve, pcie};
use crate::gpu::{self, Cost, Draw, Engine, Reading, Result};

pub fn of(gpu: &AmdGpu, reading: Reading) -> Cost {
    use Reading::*;
    match reading {
        // The driver answers these from its own records.
        Memory | Bar1Memory | MemoryBusWidth | CoreCount | RatedClock(_) | EnergyRange | Peers
        | EccEnabled | RetiredPages | Processes | ComputeProcesses | EngineTimes
        | ProcessUtilization | VbiosVersion | PartNumber | Serial => Cost::Free,
        // KFD asks the hardware only about a process that is holding it awake anyway.
        Occupancy => Cost::Free,

        // The driver holds the GPU awake while it asks the firmware for these. The few kernels that
        // do not restart the timer afterwards also refuse to read a sleeping GPU.
        Utilization(Engine::Graphics | Engine::Memory | Engine::Video)
        | Temperature(_)
        | Power(_)
        | Clock(_) => Cost::RestartsTimer,
        Threshold(_) | PowerLimit(_) | MaxClock(_) | SupportedClocks(_) | Throttling
        | PcieLink(_) | PcieReplays | EccErrors(_) => Cost::Wakes,
        // The first three are those of the fan curve, where there is one.
        FanTarget(_) | FanPolicy(_) | FanRange | LockChoices(_) => Cost::Wakes,
        // On Radeons the counter is 32 bits wide or not kept at all.
        EnergyCounter if gpu.is_instinct() => Cost::Wakes,

        Utilization(_) | EnergyCounter | PerformanceState | PcieThroughput | MemoryAsleep
        | ProcessesAsleep => Cost::Absent,
        // These are the same for every PCI card, and come from the layer beneath.
        FanCount | FanSpeed(_) | FanRpm(_) | DisplayAttached | DisplayActive | NumaNode | Cpus
        | Route | Irq => Cost::Absent,
    }
}

/// The driver hides the files of the sensors that a GPU lacks.
pub fn has(gpu: &AmdGpu, reading: Reading) -> Result<bool> {
    let has_metrics = || gpu.dir().has("gpu_metrics");
    let has_average = || gpu.has_power_file("power1_average");
    let has_instant = || gpu.has_power_file("power1_input");
    Ok(match reading {
        Reading::Utilization(Engine::Graphics) => {
            gpu.dir().has("gpu_busy_percent") || has_metrics()
        }
        Reading::Utilization(Engine::Memory) => gpu.dir().has("mem_busy_percent") || has_metrics(),
        Reading::Utilization(_) => gpu.dir().has("vcn_busy_percent") || has_metrics(),
        Reading::Power(Draw::Average) => has_average()?,
        Reading::Power(Draw::Instant) => has_instant()?,
        Reading::Power(Draw::Module) => gpu.is_apu() && (has_average()? || has_instant()?),
        Reading::Power(Draw::Any) => has_average()? || has_instant()? || has_metrics(),
        Reading::Clock(gpu::Clock::Graphics) if gpu.hwmon.has("freq1_input")? => true,
        Reading::Clock(gpu::Clock::Memory) if gpu.hwmon.has("freq2_input")? => true,
        Reading::Clock(clock) | Reading::MaxClock(clock) | Reading::SupportedClocks(clock) => {
            gpu.dir().has(clock_table::file(clock))
        }
        Reading::PowerLimit(_) => gpu.hwmon.has("power1_cap")?,
        Reading::Throttling | Reading::EnergyCounter => has_metrics(),
        Reading::PcieReplays => {
            pcie::counts_replays(gpu) && (gpu.dir().has("pcie_replay_count") || has_metrics())
        }
        Reading::EccErrors(_) => gpu.dir().has("ras"),
        Reading::FanTarget(_) | Reading::FanPolicy(_) | Reading::FanRange => {
            gpu.dir().has(fan_curve::FILE)
        }
        _ => true,
    })
}
