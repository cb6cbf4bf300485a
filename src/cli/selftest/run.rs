//! What was seen of one GPU while a load came and went. This is all that the judge is given.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Before,
    /// The runtime is on its way from one phase to the next.
    Change,
    /// The runtime has started, and has taken the memory that it needs for itself.
    Ready,
    /// It holds our memory too, and does no work.
    Hold,
    Load,
    After,
}

/// In percent, MHz, watts and MiB. A reading that failed is `None`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Figures {
    pub load: Option<f64>,
    pub clock: Option<f64>,
    pub power: Option<f64>,
    pub memory: Option<f64>,
}

pub fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// In MiB.
    pub memory: Option<f64>,
    pub computes: bool,
}

/// The fields that are not skipped are in the JSON.
#[derive(Clone, Serialize)]
pub struct Sample {
    pub seconds: f64,
    pub phase: Phase,
    pub asleep: bool,
    #[serde(flatten)]
    pub figures: Figures,
    /// In joules.
    pub energy: Option<f64>,
    #[serde(skip)]
    pub processes: Option<Vec<Process>>,
    /// The MiB that are used on the other GPUs, by index.
    #[serde(skip)]
    pub elsewhere: BTreeMap<usize, f64>,
}

/// What decides how a GPU's readings should behave.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Whether it shares a processor's memory and power supply.
    pub is_integrated: bool,
    /// How many other GPUs share its power sensor, as the partitions of one chip do.
    pub siblings: u32,
    /// Whether the readings are those of NVIDIA's library.
    pub is_passed_through: bool,
    pub is_in_pid_namespace: bool,
    /// Whether a setting may keep its clocks from following the load.
    pub has_held_clocks: bool,
    pub max_clock: Option<f64>,
    pub power_limit: Option<f64>,
    /// Present if it was asleep when the test began.
    pub sleeper: Option<Sleeper>,
}

#[derive(Clone, Copy)]
pub struct Sleeper {
    /// The driver's autosuspend delay.
    pub delay: Duration,
    /// Whether the library can tell that it is idle, and so lets it fall asleep under a monitor.
    pub has_proof_of_idleness: bool,
}

impl Sleeper {
    /// How long after the load it must be asleep. The driver wipes the memory that was freed, and
    /// the library proves the GPU idle, before the timer starts.
    pub fn due(self) -> Duration {
        self.delay + Duration::from_secs(14)
    }
}

#[derive(Clone, Default)]
pub struct Run {
    pub gpu: Facts,
    /// The MiB that our own load holds. `None` if the load is the user's job.
    pub held: Option<f64>,
    /// The load's processes.
    pub pids: Vec<u32>,
    pub samples: Vec<Sample>,
    /// The functions that have failed other than as not supported, each with its return code.
    pub errors: BTreeMap<String, u32>,
    /// Whether it fell asleep once nothing read it any more.
    pub slept_unwatched: bool,
}

/// A level must last for this many samples, which is a second, so that no blip decides a check.
pub const WINDOW: usize = 5;

impl Run {
    pub fn during(&self, phase: Phase) -> impl DoubleEndedIterator<Item = &Sample> {
        self.samples.iter().filter(move |sample| sample.phase == phase)
    }

    pub fn values(&self, phase: Phase, value: impl Fn(&Sample) -> Option<f64>) -> Vec<f64> {
        self.during(phase).filter_map(value).collect()
    }

    /// The median of each window within one of these phases.
    pub fn levels(&self, phases: &[Phase], value: impl Fn(&Sample) -> Option<f64>) -> Vec<f64> {
        let mut levels = Vec::new();
        for &phase in phases {
            levels.extend(self.values(phase, &value).windows(WINDOW).filter_map(median));
        }
        levels
    }

    /// The load's entry in a sample's list of processes.
    pub fn own_process(&self, sample: &Sample) -> Option<Process> {
        sample.processes.iter().flatten().find(|process| self.pids.contains(&process.pid)).copied()
    }

    /// Whether someone else has begun to use the GPU.
    pub fn has_newcomer(&self) -> bool {
        let pids = |phase| {
            let lists = self.during(phase).filter_map(|sample| sample.processes.as_ref());
            Vec::from_iter(lists.flatten().map(|process| process.pid))
        };
        let known = [pids(Phase::Before), self.pids.clone()].concat();
        pids(Phase::After).iter().any(|pid| !known.contains(pid))
    }
}

pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}

pub fn lowest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::min)
}

pub fn highest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

/// How far the values lie apart.
pub fn spread(values: &[f64]) -> f64 {
    highest(values).unwrap_or(0.0) - lowest(values).unwrap_or(0.0)
}
