//! An NVIDIA GPU's readings.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use super::{
    Library, Nvidia,
    calls::{self, Handle, list, out, text},
    driver,
};
use crate::{
    gpu::*,
    machine::{pci::PciDevice, system_memory::SystemMemory},
    nvml::*,
};

/// The output of one of the library's calls on this GPU, which follows the arguments given.
macro_rules! get {
    ($gpu:ident.$name:ident($($argument:expr),*)) => {
        $gpu.read(|nvml, gpu| out(|value| nvml.$name(gpu, $($argument,)* value)))
    };
}

/// As `get`, for a call with two outputs.
macro_rules! get_both {
    ($gpu:ident.$name:ident()) => {
        $gpu.read(|nvml, gpu| out(|(first, second)| nvml.$name(gpu, first, second)))
    };
}

fn degrees(value: u32) -> Result<Celsius> {
    Celsius::from_millidegrees(i64::from(value) * 1000)
}

fn milliwatts(value: u32) -> Result<Power> {
    Power::from_milliwatts(value.into())
}

fn megahertz(value: u32) -> Result<Frequency> {
    Frequency::from_megahertz(value.into())
}

/// A fan may be driven past its rated speed, which is then its full speed.
fn percent(value: u32) -> Result<Percent> {
    Percent::new(value.min(100).into())
}

fn clock_type(clock: Clock) -> nvmlClockType_t {
    match clock {
        Clock::Graphics => NVML_CLOCK_GRAPHICS,
        Clock::Memory => NVML_CLOCK_MEM,
        Clock::Video => NVML_CLOCK_VIDEO,
    }
}

impl Nvidia {
    fn ask<T>(&self, call: impl FnOnce(&Library, Handle) -> Result<T>) -> Result<T> {
        match call(self.session.library, self.session.library.handle(self.index)?) {
            Err(error) if self.is_nvgpu && error.nvml_code() == NVML_ERROR_UNKNOWN => {
                Err(Error::NotSupported)
            }
            result => result,
        }
    }

    /// As `ask`, for a value.
    fn read<T: Default + PartialEq>(
        &self,
        call: impl FnOnce(&Library, Handle) -> Result<T>,
    ) -> Result<T> {
        match self.ask(call)? {
            zero if self.is_nvgpu && zero == T::default() => Err(Error::NotSupported),
            value => Ok(value),
        }
    }

    fn field(&self, id: u32) -> Result<u32> {
        self.read(|nvml, gpu| calls::field_value(nvml, gpu, id))
    }

    fn own_memory(&self) -> Result<Memory> {
        let mut pool = nvmlMemory_v2_t { version: nvmlMemory_v2, ..Default::default() };
        let newer = self.ask(|nvml, gpu| nvml.nvmlDeviceGetMemoryInfo_v2(gpu, &mut pool));
        let memory = if newer.optional()?.is_some() {
            Memory::new(pool.total, pool.used).limited_to(pool.free)
        } else {
            let pool = get!(self.nvmlDeviceGetMemoryInfo())?;
            Memory::new(pool.total, pool.used)
        };
        if memory.total.0 == 0 { Err(Error::NotSupported) } else { Ok(memory) }
    }

    /// The memory of a GPU that has none of its own. The library still tells what each process holds.
    fn system_memory(&self) -> Result<Memory> {
        let sum = |processes: Vec<Process>| {
            processes.iter().try_fold(0, |sum: u64, it| Some(sum.saturating_add(it.memory?.0)))
        };
        let used = self.processes().ok().and_then(sum);
        Ok(SystemMemory::read(&self.session.root)?.whole_pool(used))
    }

    fn sysfs(&self) -> Result<&PciDevice> {
        self.sysfs.as_ref().ok_or(Error::NotSupported)
    }
}

impl Gpu for Nvidia {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn nvml_index(&self) -> Option<u32> {
        Some(self.index)
    }

    fn is_nvml(&self) -> bool {
        true
    }

    fn uses_hosts_descriptors(&self) -> bool {
        true
    }

    fn cost(&self, reading: Reading) -> Cost {
        match reading {
            // JetPack's library lists pids that do not exist.
            Reading::Processes | Reading::ProcessUtilization if self.is_nvgpu => Cost::Absent,
            // NVIDIA's library looks after the GPU's sleep itself.
            _ => Cost::Free,
        }
    }

    fn caveats(&self) -> Vec<String> {
        if driver::is_spark(&self.identity.pci) {
            vec!["memory is the system's, shared with the CPU".to_owned()]
        } else {
            Vec::new()
        }
    }

    fn name(&self) -> String {
        let name = self.read(|nvml, gpu| text(|text| nvml.nvmlDeviceGetName(gpu, text)));
        name.unwrap_or_else(|_| "NVIDIA GPU".into())
    }

    fn serial(&self) -> Result<String> {
        self.read(|nvml, gpu| text(|text| nvml.nvmlDeviceGetSerial(gpu, text)))
    }

    fn part_number(&self) -> Result<String> {
        self.read(|nvml, gpu| text(|text| nvml.nvmlDeviceGetBoardPartNumber(gpu, text)))
    }

    fn vbios_version(&self) -> Result<String> {
        self.read(|nvml, gpu| text(|text| nvml.nvmlDeviceGetVbiosVersion(gpu, text)))
    }

    fn memory(&self) -> Result<Memory> {
        match self.own_memory() {
            Err(Error::NotSupported) if driver::is_spark(&self.identity.pci) => {
                self.system_memory()
            }
            result => result,
        }
    }

    fn bar1_memory(&self) -> Result<Memory> {
        let bar = get!(self.nvmlDeviceGetBAR1MemoryInfo())?;
        Ok(Memory::new(bar.bar1Total, bar.bar1Used))
    }

    fn memory_bus_width(&self) -> Result<u32> {
        get!(self.nvmlDeviceGetMemoryBusWidth())
    }

    fn core_count(&self) -> Result<u32> {
        get!(self.nvmlDeviceGetNumGpuCores())
    }

    fn fan_count(&self) -> Result<u32> {
        get!(self.nvmlDeviceGetNumFans())
    }

    fn irq(&self) -> Result<u32> {
        get!(self.nvmlDeviceGetIrqNum())
    }

    fn numa_node(&self) -> Result<u32> {
        self.sysfs()?.numa_node()
    }

    fn cpus(&self) -> Result<Vec<u32>> {
        self.sysfs()?.cpus(&self.session.root)
    }

    fn route(&self) -> Result<Vec<String>> {
        Ok(self.sysfs()?.route())
    }

    fn peers(&self) -> Result<Vec<Peer>> {
        let mut peers = Vec::new();
        for (index, pci) in (0..).zip(&self.session.places) {
            let (Some(pci), Ok(other)) = (pci, self.session.library.handle(index)) else {
                continue;
            };
            let works =
                |kind| get!(self.nvmlDeviceGetP2PStatus(other, kind)) == Ok(NVML_P2P_STATUS_OK);
            if index == self.index || !works(NVML_P2P_CAPS_INDEX_READ) {
                continue;
            }
            let path = if works(NVML_P2P_CAPS_INDEX_NVLINK) {
                PeerPath::FabricLink
            } else {
                PeerPath::Pcie
            };
            peers.push(Peer::new(pci.clone(), path, works(NVML_P2P_CAPS_INDEX_ATOMICS)));
        }
        Ok(peers)
    }

    fn display_attached(&self) -> Result<bool> {
        Ok(get!(self.nvmlDeviceGetDisplayMode())? != 0)
    }

    fn display_active(&self) -> Result<bool> {
        Ok(get!(self.nvmlDeviceGetDisplayActive())? != 0)
    }

    fn ecc_enabled(&self) -> Result<bool> {
        Ok(get_both!(self.nvmlDeviceGetEccMode())?.0 != 0)
    }

    fn retired_pages(&self) -> Result<Vec<RetiredPage>> {
        let cause = NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR;
        let pages =
            self.ask(|nvml, gpu| list(|list| nvml.nvmlDeviceGetRetiredPages(gpu, cause, list)))?;
        // The library says that some page is waiting, but not which.
        let pending = get!(self.nvmlDeviceGetRetiredPagesPendingStatus())? != 0;
        Ok(pages.into_iter().map(|address| RetiredPage { address, pending }).collect())
    }

    fn processes(&self) -> Result<Vec<Process>> {
        let compute = self
            .ask(|nvml, gpu| list(|list| nvml.nvmlDeviceGetComputeRunningProcesses(gpu, list)))?;
        let graphics = self
            .ask(|nvml, gpu| list(|list| nvml.nvmlDeviceGetGraphicsRunningProcesses(gpu, list)))
            .optional()?;
        let mut processes = BTreeMap::new();
        for (records, is_compute) in [(compute, true), (graphics.unwrap_or_default(), false)] {
            for nvmlProcessInfo_v1_t { pid, usedGpuMemory: bytes } in records {
                // In WSL2 NVIDIA's driver cannot tell.
                let is_known = bytes != NVML_VALUE_NOT_AVAILABLE as u64;
                let memory = if is_known { Some(Bytes(bytes)) } else { None };
                let new = Process { pid, memory, compute: false, graphics: false };
                let process = processes.entry(pid).or_insert(new);
                process.compute |= is_compute;
                process.graphics |= !is_compute;
            }
        }
        Ok(processes.into_values().collect())
    }

    fn process_utilization(&self) -> Result<Vec<ProcessUtilization>> {
        let recently = crate::util::time::wall_clock() - Duration::from_secs(1);
        let since = recently.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros();
        let samples = self.ask(|nvml, gpu| {
            list(|list| nvml.nvmlDeviceGetProcessUtilization(gpu, list, since as usize))
        });
        let mut samples = match samples {
            Err(Error::NotFound) => Vec::new(),
            other => other?,
        };
        samples.sort_by_key(|sample| (sample.pid, std::cmp::Reverse(sample.timeStamp)));
        samples.dedup_by_key(|sample| sample.pid);
        let share = |sample: nvmlProcessUtilizationSample_t| {
            Ok(ProcessUtilization {
                is_derived: false,
                pid: sample.pid,
                time: SystemTime::UNIX_EPOCH + Duration::from_micros(sample.timeStamp),
                graphics: percent(sample.smUtil)?,
                encoder: percent(sample.encUtil)?,
                decoder: percent(sample.decUtil)?,
                jpeg: Percent::ZERO,
            })
        };
        samples.into_iter().filter(|sample| sample.pid != 0).map(share).collect()
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        let busy = match engine {
            Engine::Graphics => get!(self.nvmlDeviceGetUtilizationRates())?.gpu,
            Engine::Memory => get!(self.nvmlDeviceGetUtilizationRates())?.memory,
            Engine::Encoder => get_both!(self.nvmlDeviceGetEncoderUtilization())?.0,
            Engine::Decoder => get_both!(self.nvmlDeviceGetDecoderUtilization())?.0,
            Engine::Jpeg => get_both!(self.nvmlDeviceGetJpgUtilization())?.0,
            Engine::Video => return Err(Error::NotSupported),
        };
        Percent::new(busy.into())
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        degrees(match sensor {
            Sensor::Gpu => get!(self.nvmlDeviceGetTemperature(NVML_TEMPERATURE_GPU))?,
            Sensor::Memory => self.field(NVML_FI_DEV_MEMORY_TEMP)?,
            Sensor::Hotspot => return Err(Error::NotSupported),
        })
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        let kind = match threshold {
            Threshold::Shutdown => NVML_TEMPERATURE_THRESHOLD_SHUTDOWN,
            Threshold::Slowdown => NVML_TEMPERATURE_THRESHOLD_SLOWDOWN,
            Threshold::MemorySlowdown => NVML_TEMPERATURE_THRESHOLD_MEM_MAX,
            Threshold::HotspotSlowdown => return Err(Error::NotSupported),
        };
        degrees(get!(self.nvmlDeviceGetTemperatureThreshold(kind))?)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        milliwatts(match draw {
            Draw::Any => get!(self.nvmlDeviceGetPowerUsage())?,
            Draw::Average => self.field(NVML_FI_DEV_POWER_AVERAGE)?,
            Draw::Instant => self.field(NVML_FI_DEV_POWER_INSTANT)?,
            Draw::Module => return Err(Error::NotSupported),
        })
    }

    fn power_limit(&self, limit: Limit) -> Result<Power> {
        milliwatts(match limit {
            Limit::Current => get!(self.nvmlDeviceGetPowerManagementLimit())?,
            Limit::Default => get!(self.nvmlDeviceGetPowerManagementDefaultLimit())?,
            Limit::Min => get_both!(self.nvmlDeviceGetPowerManagementLimitConstraints())?.0,
            Limit::Max => get_both!(self.nvmlDeviceGetPowerManagementLimitConstraints())?.1,
        })
    }

    fn energy_counter(&self) -> Result<Energy> {
        let millijoules = get!(self.nvmlDeviceGetTotalEnergyConsumption())?;
        Ok(Energy::from_microjoules(millijoules.saturating_mul(1000)))
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        megahertz(get!(self.nvmlDeviceGetClockInfo(clock_type(clock)))?)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        megahertz(get!(self.nvmlDeviceGetMaxClockInfo(clock_type(clock)))?)
    }

    fn supported_clocks(&self, clock: Clock) -> Result<Vec<Frequency>> {
        let mut levels = self.ask(|nvml, gpu| {
            let memory = list(|list| nvml.nvmlDeviceGetSupportedMemoryClocks(gpu, list))?;
            match (clock, memory.iter().max()) {
                (Clock::Memory, Some(_)) => Ok(memory),
                (Clock::Graphics, Some(&fastest)) => {
                    list(|list| nvml.nvmlDeviceGetSupportedGraphicsClocks(gpu, fastest, list))
                }
                _ => Err(Error::NotSupported),
            }
        })?;
        levels.sort_unstable();
        levels.into_iter().rev().map(megahertz).collect()
    }

    fn performance_state(&self) -> Result<u32> {
        let state = get!(self.nvmlDeviceGetPerformanceState())?;
        if state <= NVML_PSTATE_15 { Ok(state) } else { Err(Error::NotSupported) }
    }

    fn throttling(&self) -> Result<Throttling> {
        Ok(Throttling {
            active: Throttle(get!(self.nvmlDeviceGetCurrentClocksThrottleReasons())?),
            supported: Throttle(get!(self.nvmlDeviceGetSupportedClocksThrottleReasons())?),
        })
    }

    fn fan_speed(&self, fan: u32) -> Result<Percent> {
        percent(match fan {
            0 => get!(self.nvmlDeviceGetFanSpeed())?,
            _ => get!(self.nvmlDeviceGetFanSpeed_v2(fan))?,
        })
    }

    fn fan_target(&self, fan: u32) -> Result<Percent> {
        percent(get!(self.nvmlDeviceGetTargetFanSpeed(fan))?)
    }

    fn fan_rpm(&self, fan: u32) -> Result<Rpm> {
        let mut request = nvmlFanSpeedInfo_t { version: nvmlFanSpeedInfo_v1, fan, speed: 0 };
        let speed = self.read(|nvml, gpu| {
            nvml.nvmlDeviceGetFanSpeedRPM(gpu, &mut request)?;
            Ok(request.speed)
        })?;
        Rpm::new(speed.into())
    }

    fn fan_policy(&self, fan: u32) -> Result<FanPolicy> {
        let is_manual = get!(self.nvmlDeviceGetFanControlPolicy_v2(fan))? == NVML_FAN_POLICY_MANUAL;
        Ok(if is_manual { FanPolicy::Manual } else { FanPolicy::Automatic })
    }

    fn fan_range(&self) -> Result<(Percent, Percent)> {
        let (min, max) = get_both!(self.nvmlDeviceGetMinMaxFanSpeed())?;
        Ok((percent(min)?, percent(max)?))
    }

    fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        let generation = match link {
            Link::Current => get!(self.nvmlDeviceGetCurrPcieLinkGeneration())?,
            Link::Max => get!(self.nvmlDeviceGetMaxPcieLinkGeneration())?,
            Link::CardMax => get!(self.nvmlDeviceGetGpuMaxPcieLinkGeneration())?,
            Link::SlotMax => return self.sysfs()?.link(link),
        };
        let width = match link {
            Link::Current => get!(self.nvmlDeviceGetCurrPcieLinkWidth())?,
            _ => get!(self.nvmlDeviceGetMaxPcieLinkWidth())?,
        };
        Ok(PcieLink { generation, width })
    }

    fn pcie_throughput(&self) -> Result<PcieThroughput> {
        let rate = |counter| -> Result<Bytes> {
            Ok(Bytes(u64::from(get!(self.nvmlDeviceGetPcieThroughput(counter))?) << 10))
        };
        let (received, sent) = (rate(NVML_PCIE_UTIL_RX_BYTES)?, rate(NVML_PCIE_UTIL_TX_BYTES)?);
        Ok(PcieThroughput { received, sent })
    }

    fn pcie_replays(&self) -> Result<u64> {
        Ok(get!(self.nvmlDeviceGetPcieReplayCounter())?.into())
    }

    fn ecc_errors(&self, scope: EccScope) -> Result<EccErrors> {
        let count = |kind| match scope {
            EccScope::Total => get!(self.nvmlDeviceGetTotalEccErrors(kind, NVML_VOLATILE_ECC)),
            EccScope::Dram => get!(self.nvmlDeviceGetMemoryErrorCounter(
                kind,
                NVML_VOLATILE_ECC,
                NVML_MEMORY_LOCATION_DRAM
            )),
            EccScope::Sram => get!(self.nvmlDeviceGetMemoryErrorCounter(
                kind,
                NVML_VOLATILE_ECC,
                NVML_MEMORY_LOCATION_SRAM
            )),
        };
        Ok(EccErrors {
            corrected: count(NVML_MEMORY_ERROR_TYPE_CORRECTED)?,
            uncorrected: count(NVML_MEMORY_ERROR_TYPE_UNCORRECTED)?,
        })
    }

    fn set_power_limit(&self, limit: Power) -> Result<()> {
        self.ask(|nvml, gpu| nvml.nvmlDeviceSetPowerManagementLimit(gpu, limit.milliwatts()))
    }

    fn set_fan_speed(&self, fan: u32, speed: Percent) -> Result<()> {
        self.ask(|nvml, gpu| nvml.nvmlDeviceSetFanSpeed_v2(gpu, fan, speed.get()))
    }

    fn set_fan_policy(&self, fan: u32, policy: FanPolicy) -> Result<()> {
        let policy = match policy {
            FanPolicy::Automatic => NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW,
            FanPolicy::Manual => NVML_FAN_POLICY_MANUAL,
        };
        self.ask(|nvml, gpu| nvml.nvmlDeviceSetFanControlPolicy(gpu, fan, policy))
    }

    fn reset_fan(&self, fan: u32) -> Result<()> {
        self.ask(|nvml, gpu| nvml.nvmlDeviceSetDefaultFanSpeed_v2(gpu, fan))
    }

    fn lock_clock(&self, clock: Clock, range: ClockRange) -> Result<ClockRange> {
        let (min, max) = (range.start().megahertz(), range.end().megahertz());
        self.ask(|nvml, gpu| match clock {
            Clock::Graphics => nvml.nvmlDeviceSetGpuLockedClocks(gpu, min, max),
            Clock::Memory => nvml.nvmlDeviceSetMemoryLockedClocks(gpu, min, max),
            Clock::Video => Err(Error::NotSupported),
        })?;
        Ok(range)
    }

    fn unlock_clock(&self, clock: Clock) -> Result<()> {
        self.ask(|nvml, gpu| match clock {
            Clock::Graphics => nvml.nvmlDeviceResetGpuLockedClocks(gpu),
            Clock::Memory => nvml.nvmlDeviceResetMemoryLockedClocks(gpu),
            Clock::Video => Err(Error::NotSupported),
        })
    }
}
