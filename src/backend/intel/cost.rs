//! Which of the two drivers' readings a GPU has, and which of them wake it.

use super::{Intel, clocks, gt, sensors};
use crate::gpu::{self, Cost, Engine, Reading, Result};

pub fn of(gpu: &Intel, reading: Reading) -> Cost {
    use Reading::*;
    let on_xe_wakes = if gpu.driver.everything_wakes { Cost::Wakes } else { Cost::Free };
    match reading {
        Utilization(Engine::Memory | Engine::Jpeg)
        | Clock(gpu::Clock::Memory)
        | MaxClock(gpu::Clock::Memory) => Cost::Absent,
        MemoryAsleep | ProcessesAsleep | EnergyRange => Cost::Free,
        RatedClock(_) if !gpu.driver.everything_wakes => Cost::Free,

        // These come from the clients' fdinfo.
        Processes | EngineTimes => on_xe_wakes,
        Memory if gpu.model.is_some_and(|model| model.is_integrated()) => on_xe_wakes,
        // A card's memory takes an ioctl, and its sensors are registers.
        Memory | Bar1Memory | Utilization(_) | Temperature(_) | Threshold(_) | PowerLimit(_)
        | EnergyCounter | Clock(_) | MaxClock(_) | Throttling | PcieLink(_) | FanSpeed(_)
        | FanRpm(_) => Cost::Wakes,

        MemoryBusWidth | Power(_) | RatedClock(_) | SupportedClocks(_) | LockChoices(_)
        | PerformanceState | FanCount | FanTarget(_) | FanPolicy(_) | FanRange | PcieReplays
        | PcieThroughput | EccEnabled | EccErrors(_) | RetiredPages | ComputeProcesses
        | Occupancy | ProcessUtilization | DisplayAttached | DisplayActive | CoreCount | Peers
        | NumaNode | Cpus | Route | Irq | VbiosVersion | PartNumber | Serial => Cost::Absent,
    }
}

/// Only cards have hwmon, and only recent GPUs a clock for video.
pub fn has(gpu: &Intel, reading: Reading) -> Result<bool> {
    use Reading::*;
    Ok(match reading {
        EnergyCounter => sensors::has_energy(gpu)?,
        Temperature(_) | Threshold(_) | PowerLimit(_) => gpu.hwmon.has("name")?,
        Clock(clock) | MaxClock(clock) => {
            clocks::gts(gpu, clock)?.iter().any(|gt| gt.has(&gpu.driver.clock))
        }
        Throttling => gt::tiles(gpu)?.iter().any(|gt| gt.dir.has(gpu.driver.throttle.0)),
        // The layer beneath says which fans there are.
        FanSpeed(_) | FanRpm(_) => false,
        Bar1Memory => !gpu.is_integrated(),
        _ => true,
    })
}
