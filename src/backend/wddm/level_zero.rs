//! An Intel GPU's sensors, from Level Zero's Sysman. The layouts are `zes_api.h`'s.

use std::{sync::Arc, time::Duration};

use super::{
    adapter::Adapter,
    query::{Query, Sysman, VendorLibrary},
    reply::{self, nonzero},
    transport::{self, Host},
};
use crate::{gpu::*, util::window::Window};

const ZES_TEMP_SENSORS_GPU: u32 = 1;
const ZES_TEMP_SENSORS_MEMORY: u32 = 2;

pub struct LevelZero {
    adapter: Arc<Adapter>,
    memory_load: Window<Traffic, Percent>,
}

/// `zes_mem_bandwidth_t`.
#[derive(Clone)]
struct Traffic {
    bytes: u64,
    most_bytes_a_second: u64,
    microseconds: u64,
}

fn memory_load(before: &Traffic, after: &Traffic, _: Duration) -> Option<Percent> {
    let microseconds = after.microseconds.checked_sub(before.microseconds)?;
    let most = after.most_bytes_a_second.checked_mul(microseconds)? / 1_000_000;
    Percent::of(after.bytes.checked_sub(before.bytes)?.min(most), most).ok()
}

impl LevelZero {
    pub fn new(adapter: Arc<Adapter>) -> Self {
        Self { adapter, memory_load: Window::default() }
    }

    fn read(&self, reading: Sysman) -> Result<Vec<u8>> {
        self.adapter.ask(Query::Sysman(self.adapter.address(), reading))
    }

    fn traffic(&self) -> Result<Traffic> {
        let counters = self.read(Sysman::Bandwidth)?;
        Ok(Traffic {
            bytes: reply::u64_at(&counters, 0)?.wrapping_add(reply::u64_at(&counters, 8)?),
            most_bytes_a_second: nonzero(reply::u64_at(&counters, 16)?)?,
            microseconds: nonzero(reply::u64_at(&counters, 24)?)?,
        })
    }
}

impl Gpu for LevelZero {
    fn identity(&self) -> &Identity {
        self.adapter.identity()
    }

    fn name(&self) -> String {
        self.adapter.name()
    }

    fn cost(&self, reading: Reading) -> Cost {
        use Reading::*;
        match reading {
            Utilization(Engine::Memory)
            | Temperature(_)
            | EnergyCounter
            | PowerLimit(Limit::Current) => Cost::Wakes,
            Memory | MemoryAsleep | Bar1Memory | MemoryBusWidth | Utilization(_) | Threshold(_)
            | Power(_) | PowerLimit(_) | EnergyRange | Clock(_) | MaxClock(_) | RatedClock(_)
            | SupportedClocks(_) | LockChoices(_) | PerformanceState | Throttling | FanCount
            | FanSpeed(_) | FanTarget(_) | FanRpm(_) | FanPolicy(_) | FanRange | PcieLink(_)
            | PcieReplays | PcieThroughput | EccEnabled | EccErrors(_) | RetiredPages
            | Processes | ComputeProcesses | ProcessesAsleep | EngineTimes | Occupancy
            | ProcessUtilization | DisplayAttached | DisplayActive | CoreCount | Peers
            | NumaNode | Cpus | Route | Irq | VbiosVersion | PartNumber | Serial => Cost::Absent,
        }
    }

    fn has(&self, _: Reading) -> Result<bool> {
        Ok(self.adapter.ask(Query::IsInstalled(VendorLibrary::LevelZero)).is_ok())
    }

    fn caveats(&self) -> Vec<String> {
        if self.adapter.transport.host() == Host::Windows && transport::is_left_to_host() {
            return vec![
                "it has no power while ZES_ENABLE_SYSMAN keeps Sysman for the program".into(),
            ];
        }
        Vec::new()
    }

    fn utilization(&self, _: Engine) -> Result<Percent> {
        self.memory_load.rate(|| self.traffic(), memory_load)
    }

    /// Each sensor is the hottest of its kind.
    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        let kind = match sensor {
            Sensor::Gpu | Sensor::Hotspot => ZES_TEMP_SENSORS_GPU,
            Sensor::Memory => ZES_TEMP_SENSORS_MEMORY,
        };
        let degrees = f64::from_bits(reply::u64_at(&self.read(Sysman::Temperature(kind))?, 0)?);
        // An Arc A750's drops to 0 at times.
        Celsius::from_millidegrees(nonzero((degrees * 1000.0) as i64)?)
    }

    fn energy_counter(&self) -> Result<Energy> {
        Ok(Energy::from_microjoules(nonzero(reply::u64_at(&self.read(Sysman::Energy)?, 0)?)?))
    }

    fn power_limit(&self, _: Limit) -> Result<Power> {
        let limit = self.read(Sysman::PowerLimit)?;
        let ([is_enabled], milliwatts) = (reply::bytes_at(&limit, 0)?, reply::u32_at(&limit, 4)?);
        if is_enabled == 0 {
            return Err(Error::NotSupported);
        }
        Power::from_milliwatts(nonzero(milliwatts)?.into())
    }
}
