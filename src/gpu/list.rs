//! The one list of what can be read from a GPU and set on it.
//!
//! The methods of [`Gpu`], those of [`Layered`](super::Layered) and of the sleep rules, and the
//! [`Reading`] enum that `doctor` and `capture` go through are all generated from it.

use super::*;

/// Calls the macro `$generate` with the list of readings.
///
/// An entry is a variant of [`Reading`], the method that takes it, and its result. `asleep` gives
/// its value on a sleeping GPU; without it, that is the value last read.
macro_rules! for_all_readings {
    ($generate:ident) => {
        $generate! {
            /// The pool that CUDA allocates from.
            Memory: memory() -> Memory;
            /// Stands in for `memory` on a sleeping GPU that the real figure would wake.
            MemoryAsleep: memory_asleep() -> Memory;
            /// The part of device memory that the CPU can address.
            Bar1Memory: bar1_memory() -> Memory;
            MemoryBusWidth: memory_bus_width() -> u32;
            Utilization: utilization(engine: Engine) -> Percent, asleep Percent::ZERO;
            Temperature: temperature(sensor: Sensor) -> Celsius;
            Threshold: threshold(threshold: Threshold) -> Celsius;
            /// The whole sensor's figure, even where several GPUs share it.
            Power: power(draw: Draw) -> Power, asleep Power::default();
            PowerLimit: power_limit(limit: Limit) -> Power;
            /// The hardware's counter, where it can be trusted. It may restart from zero.
            EnergyCounter: energy_counter() -> Energy;
            /// How much that counter holds, where a job can exceed it.
            EnergyRange: energy_range() -> Energy;
            Clock: clock(clock: Clock) -> Frequency, asleep Frequency::default();
            MaxClock: max_clock(clock: Clock) -> Frequency;
            /// The maximum clock, where it is known without asking the hardware.
            RatedClock: rated_clock(clock: Clock) -> Frequency;
            /// The clock's levels, highest first.
            SupportedClocks: supported_clocks(clock: Clock) -> Vec<Frequency>;
            /// The ranges that `lock_clock` takes.
            LockChoices: lock_choices(clock: Clock) -> LockChoices;
            /// Only for hardware that has such states of its own.
            PerformanceState: performance_state() -> u32;
            Throttling: throttling() -> Throttling;
            FanCount: fan_count() -> u32;
            FanSpeed: fan_speed(fan: Fan) -> Percent, asleep Percent::ZERO;
            FanTarget: fan_target(fan: Fan) -> Percent, asleep Percent::ZERO;
            FanRpm: fan_rpm(fan: Fan) -> Rpm, asleep Rpm::ZERO;
            /// No driver keeps a fan under manual control through a sleep.
            FanPolicy: fan_policy(fan: Fan) -> FanPolicy, asleep FanPolicy::Automatic;
            FanRange: fan_range() -> (Percent, Percent);
            PcieLink: pcie_link(link: Link) -> PcieLink;
            PcieReplays: pcie_replays() -> u64;
            PcieThroughput: pcie_throughput() -> PcieThroughput, asleep PcieThroughput::default();
            EccEnabled: ecc_enabled() -> bool;
            EccErrors: ecc_errors(scope: EccScope) -> EccErrors;
            RetiredPages: retired_pages() -> Vec<RetiredPage>;
            Processes: processes() -> Vec<Process>;
            /// Those of them that compute, from a driver that finds them more cheaply than all.
            ComputeProcesses: compute_processes() -> Vec<Process>;
            /// Stands in for `processes` on a sleeping GPU that the real list would wake.
            ProcessesAsleep: processes_asleep() -> Vec<Process>;
            EngineTimes: engine_times() -> Vec<EngineTimes>, asleep Vec::new();
            /// The processes whose work has no engine time.
            Occupancy: occupancy() -> Vec<Occupant>, asleep Vec::new();
            /// Only for a driver that works out the shares itself.
            ProcessUtilization: process_utilization() -> Vec<ProcessUtilization>, asleep Vec::new();
            DisplayAttached: display_attached() -> bool;
            DisplayActive: display_active() -> bool;
            CoreCount: core_count() -> u32;
            Peers: peers() -> Vec<Peer>;
            NumaNode: numa_node() -> u32;
            /// The CPUs nearest to the GPU.
            Cpus: cpus() -> Vec<u32>;
            /// The host bridge and the bridges below it that lead to the card, outermost first.
            Route: route() -> Vec<String>;
            Irq: irq() -> u32;
            VbiosVersion: vbios_version() -> String;
            PartNumber: part_number() -> String;
            Serial: serial() -> String;
        }
    };
}
pub(crate) use for_all_readings;

/// Calls the macro `$generate` with the list of setters.
macro_rules! for_all_setters {
    ($generate:ident) => {
        $generate! {
            set_power_limit(limit: Power) -> ();
            set_fan_speed(fan: Fan, speed: Percent) -> ();
            set_fan_policy(fan: Fan, policy: FanPolicy) -> ();
            reset_fan(fan: Fan) -> ();
            // It gives the range that the clock is then held in.
            lock_clock(clock: Clock, range: ClockRange) -> ClockRange;
            unlock_clock(clock: Clock) -> ();
        }
    };
}
pub(crate) use for_all_setters;

pub(crate) type ClockRange = std::ops::RangeInclusive<Frequency>;

/// A fan's number, from 0.
pub(crate) type Fan = u32;

/// What taking a reading costs. It is the same for every GPU that one driver runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cost {
    /// The back end has no such reading.
    Absent,
    /// It can be read at any time.
    Free,
    /// It wakes a sleeping GPU or fails on one, or it restarts the driver's sleep timer.
    Wakes,
    /// As `Wakes`, and it is known to restart that timer: after it the GPU is awake for a while.
    RestartsTimer,
}

impl Cost {
    pub fn wakes(self) -> bool {
        self >= Self::Wakes
    }
}

/// The argument of a reading.
pub(crate) trait Argument: Sized {
    /// Every value that it can have on a GPU with this many fans.
    fn all(fans: u32) -> Vec<Self>;
}

impl Argument for Fan {
    fn all(fans: u32) -> Vec<Self> {
        (0..fans).collect()
    }
}

macro_rules! reading_and_value {
    ($(
        $(#[$doc:meta])*
        $variant:ident: $name:ident($($argument:ident: $type:ty)?) -> $result:ty $(, asleep $asleep:expr)?;
    )*) => {
        /// Names one reading.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Reading {
            $($(#[$doc])* $variant $(($type))?,)*
        }

        /// The result of the [`Reading`] of the same name.
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) enum Value {
            $($variant($result),)*
        }

        impl Reading {
            /// Every reading of a GPU with this many fans.
            pub fn all(fans: u32) -> Vec<Self> {
                let mut all = Vec::new();
                $(
                    $(for $argument in <$type>::all(fans))? {
                        all.push(Self::$variant $(($argument))?);
                    }
                )*
                all
            }

            /// Asks a back end, whatever that costs.
            pub fn take(self, gpu: &dyn Gpu) -> Result<Value> {
                match self {
                    $(Self::$variant $(($argument))? => gpu.$name($($argument)?).map(Value::$variant),)*
                }
            }

            /// Its value on any sleeping GPU that has it. `None` if that is the value last read.
            pub fn value_asleep(self) -> Option<Value> {
                match self {
                    $($(Self::$variant { .. } => Some(Value::$variant($asleep)),)?)*
                    _ => None,
                }
            }
        }
    };
}
for_all_readings!(reading_and_value);
