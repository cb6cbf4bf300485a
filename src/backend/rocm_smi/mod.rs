//! AMD GPUs read through AMD's own ROCm SMI library, whichever release is installed.
//!
//! ROCm SMI's order, names and partitions are not HIP's, and it knows nothing of sleep. So this back
//! end is layered over the GPUs that were found from the kernel's files.

mod library;
mod locate;
mod memory;
mod sensors;

use std::sync::Arc;

use library::Library;
use once_cell::race::OnceBox;

use super::{
    Found,
    amd::{
        self,
        limits::{self, Limits},
    },
};
use crate::{
    gpu::*,
    machine::{Dir, Machine},
};

struct RocmGpu {
    /// The same GPU as the kernel's files show it.
    kernel: Arc<dyn Gpu>,
    root: Dir,
    /// The address of the PCI device. A partition's sensors are those of its package.
    package: PciAddress,
    region: OnceBox<Option<u32>>,
    /// ROCm SMI passes on whatever the files hold.
    limits: Limits,
}

/// Those of `gpus` that ROCm SMI knows, read through it. There are none if it is not installed.
pub fn read_through(machine: &Machine, gpus: Found) -> Result<Found> {
    let root = &machine.root;
    if gpus.is_empty() {
        return Ok(gpus);
    }
    match library::refresh(root) {
        Ok(()) => {}
        Err(Error::Exhausted) => return Err(Error::Exhausted),
        Err(_) => return Ok(Vec::new()),
    }
    let mut found = Found::new();
    for kernel in gpus {
        let address = kernel.identity().pci.address;
        let is_device = machine.cards()?.iter().any(|card| card.pci.address == address);
        let package = if is_device { address } else { address.slot() };
        if library::with(root, |library| library.index(package)).is_ok() {
            let kernel = Arc::<dyn Gpu>::from(kernel);
            let (root, region, limits) = (root.clone(), OnceBox::new(), Limits::default());
            let rocm = RocmGpu { kernel: kernel.clone(), root, package, region, limits };
            // Whoever chose this back end wants ROCm SMI's answers, its refusals too.
            found.push(Box::new(Layered::new(Arc::new(rocm), kernel).without_fallback()));
        }
    }
    Ok(found)
}

impl RocmGpu {
    /// Calls `read` with the library and its index for this GPU.
    fn ask<T>(&self, read: impl FnOnce(&Library, u32) -> Result<T>) -> Result<T> {
        library::with(&self.root, |library| read(library, library.index(self.package)?))
    }
}

impl Gpu for RocmGpu {
    fn identity(&self) -> &Identity {
        self.kernel.identity()
    }

    fn name(&self) -> String {
        self.kernel.name()
    }

    /// The rest comes from the kernel's files. ROCm SMI sees no graphics process and no PID
    /// namespace, its table of metrics has another layout in each release, and its setters do not
    /// put back what they changed when they fail.
    fn sums_processes_for(&self, engine: Engine) -> bool {
        self.kernel.sums_processes_for(engine)
    }

    fn cost(&self, reading: Reading) -> Cost {
        use Reading::*;
        let identity = self.identity();
        let is_die = amd::has_two_dies(identity.pci.device_id);
        let is_partition = identity.shared_power.is_some() && !is_die;
        match reading {
            // It gives an MI250's second die no power, and a partition its package's load.
            Power(_) | PowerLimit(_) | EnergyCounter if is_die => Cost::Absent,
            Utilization(Engine::Graphics) if is_partition => Cost::Absent,
            Clock(crate::gpu::Clock::Video)
            | MaxClock(crate::gpu::Clock::Video)
            | SupportedClocks(crate::gpu::Clock::Video) => Cost::Absent,
            // It reads the same files.
            Serial
            | VbiosVersion
            | Memory
            | Bar1Memory
            | EccEnabled
            | EccErrors(_)
            | RetiredPages
            | Utilization(Engine::Graphics | Engine::Memory)
            | Temperature(_)
            | Threshold(_)
            | Power(_)
            | PowerLimit(_)
            | EnergyCounter
            | Clock(_)
            | MaxClock(_)
            | SupportedClocks(_)
            | FanSpeed(_)
            | FanTarget(_)
            | FanRpm(_) => self.kernel.cost(reading),
            MemoryAsleep | MemoryBusWidth | Utilization(_) | EnergyRange | RatedClock(_)
            | LockChoices(_) | PerformanceState | Throttling | FanCount | FanPolicy(_)
            | FanRange | PcieLink(_) | PcieReplays | PcieThroughput | Processes
            | ComputeProcesses | ProcessesAsleep | EngineTimes | Occupancy | ProcessUtilization
            | DisplayAttached | DisplayActive | CoreCount | Peers | NumaNode | Cpus | Route
            | Irq | PartNumber => Cost::Absent,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        self.kernel.has(reading)
    }

    fn serial(&self) -> Result<String> {
        self.ask(Library::dev_serial_number_get)
    }

    fn vbios_version(&self) -> Result<String> {
        self.ask(Library::dev_vbios_version_get)
    }

    fn memory(&self) -> Result<Memory> {
        memory::pool(self)
    }

    fn bar1_memory(&self) -> Result<Memory> {
        self.ask(memory::visible)
    }

    fn ecc_enabled(&self) -> Result<bool> {
        self.ask(memory::ecc_enabled)
    }

    fn ecc_errors(&self, scope: EccScope) -> Result<EccErrors> {
        // ROCm SMI leaves out deferred errors, and old releases fail or abort on their line.
        let from_library = || self.ask(|library, index| memory::ecc_errors(library, index, scope));
        if self.kernel.has(Reading::EccErrors(scope))? {
            self.kernel.ecc_errors(scope)
        } else {
            from_library()
        }
    }

    fn retired_pages(&self) -> Result<Vec<RetiredPage>> {
        self.ask(memory::retired_pages)
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        let percent = match engine {
            Engine::Memory => self.ask(Library::dev_memory_busy_percent_get),
            _ => self.ask(Library::dev_busy_percent_get),
        };
        Percent::new(percent?.into())
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        let now = self.ask(|library, index| sensors::temperature(library, index, sensor))?;
        self.limits.temperature(&*self.kernel, sensor, now)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        limits::threshold(self.ask(|library, index| sensors::threshold(library, index, threshold))?)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        // ROCm SMI cannot tell an APU's graphics from its CPU.
        if draw == Draw::Module || self.kernel.has(Reading::Power(Draw::Module))? {
            return self.kernel.power(draw);
        }
        let now = self.ask(|library, index| sensors::power(library, index, draw))?;
        self.limits.power(&*self.kernel, now)
    }

    fn power_limit(&self, limit: Limit) -> Result<Power> {
        self.limits.power_limit(limit, |limit| {
            self.ask(|library, index| sensors::power_limit(library, index, limit))
        })
    }

    fn energy_counter(&self) -> Result<Energy> {
        // ROCm SMI also passes on the counters that cannot be trusted.
        self.kernel.energy_counter()?;
        let (count, unit) = self.ask(Library::energy)?;
        Ok(Energy::from_microjoules((count as f64 * f64::from(unit)) as u64))
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        let now = self.ask(|library, index| sensors::clock(library, index, clock))?;
        self.limits.clock(&*self.kernel, clock, now)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        let top = self.supported_clocks(clock)?.first().copied().ok_or(Error::NotSupported)?;
        // Its table knows nothing of overdrive.
        let levels = self.kernel.supported_clocks(clock).optional()?.unwrap_or_default();
        match self.kernel.max_clock(clock).optional()? {
            Some(overdrive) if !levels.contains(&overdrive) => Ok(overdrive),
            _ => Ok(top),
        }
    }

    fn supported_clocks(&self, clock: Clock) -> Result<Vec<Frequency>> {
        let mut levels =
            self.ask(|library, index| sensors::supported_clocks(library, index, clock))?;
        levels.retain(|&level| self.limits.clock(&*self.kernel, clock, level).is_ok());
        if levels.is_empty() { Err(Error::NotSupported) } else { Ok(levels) }
    }

    fn fan_speed(&self, fan: u32) -> Result<Percent> {
        let duty = self.fan_target(fan)?;
        // Some cards leave the duty at 0 while the firmware runs the fan, and ROCm SMI does not
        // know the rating that would turn its revolutions into a share.
        if duty > Percent::ZERO { Ok(duty) } else { self.kernel.fan_speed(fan) }
    }

    fn fan_target(&self, fan: u32) -> Result<Percent> {
        self.ask(|library, index| {
            let duty = library.dev_fan_speed_get(index, fan)?;
            Percent::of(duty.cast_unsigned(), library.dev_fan_speed_max_get(index, fan)?)
        })
    }

    fn fan_rpm(&self, fan: u32) -> Result<Rpm> {
        // ROCm SMI does not know the rating that the figure is judged by.
        self.kernel.fan_rpm(fan)?;
        Rpm::new(self.ask(|library, index| library.dev_fan_rpms_get(index, fan))?.cast_unsigned())
    }
}
