//! What the kernel shows in the same way for every PCI card with a DRM driver: its place, its
//! displays, its fans and its sleep. A driver's back end is layered over this.

use std::sync::Arc;

use crate::{
    gpu::*,
    machine::{access_log, drm::Card, hwmon::Hwmon, runtime_pm},
};

struct PciCard {
    identity: Identity,
    card: Card,
    hwmon: Hwmon,
}

/// `gpu`, with the readings that all cards share beneath its own. `hwmon` is the name of its folder.
pub fn beneath(gpu: impl Gpu + 'static, card: &Card, hwmon: &'static str) -> Box<dyn Gpu> {
    let shared = PciCard {
        identity: gpu.identity().clone(),
        card: card.clone(),
        hwmon: Hwmon::new(&card.pci.dir, hwmon),
    };
    Box::new(Layered::new(Arc::new(gpu), Arc::new(shared)))
}

impl Gpu for PciCard {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        format!("GPU {:04x}:{:04x}", self.identity.pci.vendor_id, self.identity.pci.device_id)
    }

    fn cost(&self, reading: Reading) -> Cost {
        use Reading::*;
        match reading {
            Irq | NumaNode | Cpus | Route | DisplayAttached | DisplayActive | FanCount => {
                Cost::Free
            }
            FanSpeed(_) | FanTarget(_) | FanRpm(_) | FanPolicy(_) | FanRange => Cost::Wakes,
            Memory | MemoryAsleep | Bar1Memory | MemoryBusWidth | Utilization(_)
            | Temperature(_) | Threshold(_) | Power(_) | PowerLimit(_) | EnergyCounter
            | EnergyRange | Clock(_) | MaxClock(_) | RatedClock(_) | SupportedClocks(_)
            | LockChoices(_) | PerformanceState | Throttling | PcieLink(_) | PcieReplays
            | PcieThroughput | EccEnabled | EccErrors(_) | RetiredPages | Processes
            | ComputeProcesses | ProcessesAsleep | EngineTimes | Occupancy | ProcessUtilization
            | CoreCount | Peers | VbiosVersion | PartNumber | Serial => Cost::Absent,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        let has_duty = |fan: Fan| self.hwmon.has(format_args!("pwm{}", fan + 1));
        let has_rpm = |fan: Fan, item| self.hwmon.has(format_args!("fan{}_{item}", fan + 1));
        match reading {
            Reading::FanSpeed(fan) => {
                Ok(has_duty(fan)? || has_rpm(fan, "input")? && has_rpm(fan, "max")?)
            }
            Reading::FanTarget(fan) | Reading::FanPolicy(fan) => has_duty(fan),
            Reading::FanRange => has_duty(0),
            Reading::FanRpm(fan) => has_rpm(fan, "input"),
            _ => Ok(true),
        }
    }

    fn is_lost(&self) -> bool {
        self.card.pci.is_lost()
    }

    fn has_fallen_off_the_bus(&self) -> bool {
        let pci = &self.card.pci;
        access_log::unrecorded(|| self.is_asleep() == Ok(false) && pci.has_fallen_off_the_bus())
    }

    fn is_asleep(&self) -> Result<bool> {
        runtime_pm::is_asleep(&self.card.pci.dir)
    }

    fn is_waking(&self) -> bool {
        runtime_pm::is_waking(&self.card.pci.dir)
    }

    fn wake(&self) -> Result<()> {
        // Every DRM driver resumes the GPU when its node is opened.
        self.card.open_render_node().map(drop)
    }

    fn work_count(&self) -> Option<u64> {
        // Each covers what the other misses. Short jobs can fall between two looks at the usage, and
        // a long one raises no interrupt until it ends. In this order none slips between the two.
        if !runtime_pm::is_unused(&self.card.pci.dir) {
            return None;
        }
        self.card.pci.interrupt_count(&self.card.root).ok()
    }

    fn irq(&self) -> Result<u32> {
        self.card.pci.irq()
    }

    fn numa_node(&self) -> Result<u32> {
        self.card.pci.numa_node()
    }

    fn cpus(&self) -> Result<Vec<u32>> {
        self.card.pci.cpus(&self.card.root)
    }

    fn route(&self) -> Result<Vec<String>> {
        Ok(self.card.pci.route())
    }

    fn display_attached(&self) -> Result<bool> {
        self.card.display_attached()
    }

    fn display_active(&self) -> Result<bool> {
        self.card.display_active()
    }

    fn fan_count(&self) -> Result<u32> {
        self.hwmon.fan_count()
    }

    fn fan_speed(&self, fan: Fan) -> Result<Percent> {
        self.hwmon.fan_speed(fan)
    }

    fn fan_target(&self, fan: Fan) -> Result<Percent> {
        self.hwmon.fan_duty(fan, "")
    }

    fn fan_rpm(&self, fan: Fan) -> Result<Rpm> {
        self.hwmon.fan_rpm(fan)
    }

    fn fan_policy(&self, fan: Fan) -> Result<FanPolicy> {
        self.hwmon.fan_policy(fan)
    }

    fn fan_range(&self) -> Result<(Percent, Percent)> {
        Ok((self.hwmon.fan_duty(0, "_min")?, self.hwmon.fan_duty(0, "_max")?))
    }
}
