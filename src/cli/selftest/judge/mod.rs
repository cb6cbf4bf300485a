//! Samples in, verdicts out. Nothing here reads a GPU or a clock.
//!
//! A check fails only if no healthy machine would give such samples. If one could, it is
//! inconclusive, and says what else may be the cause.

mod energy;
mod identity;
mod memory;
mod sensors;
mod sleep;
#[cfg(test)]
mod tests;

use serde::Serialize;

use super::{
    client::in_words,
    run::{Phase, Run},
};
use crate::nvml::NVML_ERROR_NO_PERMISSION;
pub use identity::{Listing, pair};
use sensors::Sensor;
pub use sensors::was_in_use;
pub use sleep::slept_watched;

/// From the one that says least about a whole test to the one that says most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The GPU has no such reading.
    Unsupported,
    /// There was nothing to check.
    Skipped,
    Pass,
    Inconclusive,
    Fail,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    /// The figures that were seen, and what they mean.
    pub detail: String,
}

/// A check without its name.
type Finding = (Verdict, String);

impl Verdict {
    pub fn of(self, name: &'static str, detail: impl Into<String>) -> Check {
        Check { name, verdict: self, detail: detail.into() }
    }

    pub fn overall(verdicts: impl Iterator<Item = Self>) -> Self {
        verdicts.fold(Self::Skipped, Self::max)
    }
}

fn unsupported() -> Finding {
    (Verdict::Unsupported, "the library gives no such reading".into())
}

/// The checks of a run that is whole.
pub fn checks(run: &Run) -> Vec<Check> {
    let mut findings = Vec::from(levels(run));
    let has_reading = findings.iter().any(|(_, (verdict, _))| *verdict >= Verdict::Pass);
    findings.insert(1, ("other-gpus", memory::elsewhere(run)));
    findings.push(("energy", energy::check(run)));
    findings.push(("sleep", sleep::check(run)));
    findings.insert(0, ("library", library(run, has_reading)));
    findings.into_iter().map(|(name, (verdict, detail))| verdict.of(name, detail)).collect()
}

/// The checks of what must rise and come back.
fn levels(run: &Run) -> [(&'static str, Finding); 5] {
    [
        ("memory", memory::used(run)),
        ("process", memory::process(run)),
        ("load", Sensor::Load.check(run)),
        ("clock", Sensor::Clock.check(run)),
        ("power", Sensor::Power.check(run)),
    ]
}

fn library(run: &Run, has_reading: bool) -> Finding {
    let errors = in_words(&run.errors);
    if run.errors.values().any(|&code| code != NVML_ERROR_NO_PERMISSION) {
        if run.gpu.is_passed_through {
            return (Verdict::Inconclusive, format!("in NVIDIA's library, {errors}"));
        }
        return (Verdict::Fail, errors);
    }
    if !has_reading {
        return (
            Verdict::Inconclusive,
            "it has no reading of this GPU that could be checked".into(),
        );
    }
    if errors.is_empty() {
        return (
            Verdict::Pass,
            format!("no call failed in {} rounds of readings", run.samples.len()),
        );
    }
    (Verdict::Pass, format!("some readings need more rights: {errors}"))
}

/// Whether the GPU has begun to work. Clock and power are a last resort: waking raises them too, and
/// so does a terminal that scrolls.
pub fn is_working(run: &Run) -> bool {
    if Sensor::Load.is_absent(run) {
        return Sensor::Clock.has_risen(run) && Sensor::Power.has_risen(run);
    }
    Sensor::Load.has_risen(run)
}

/// Whether the load ran on this GPU. Of the user's job, only the readings can tell.
pub fn is_used(run: &Run) -> bool {
    /// A runtime opens every GPU, and holds a few MiB on those that it does not use.
    const FOOTPRINT: f64 = 64.0;
    let mut entries = run.during(Phase::Load).filter_map(|sample| run.own_process(sample));
    run.held.is_some()
        || is_working(run)
        || entries.any(|entry| entry.memory.is_none_or(|memory| memory > FOOTPRINT))
}

/// Whether there is no more to learn from the load.
pub fn has_risen(run: &Run) -> bool {
    let sensors = [Sensor::Load, Sensor::Clock, Sensor::Power];
    sensors.iter().all(|sensor| sensor.has_risen(run) || sensor.is_absent(run))
}

/// Whether there is no more to learn from the time after it.
pub fn has_settled(run: &Run) -> bool {
    let is_due_to_sleep = run.gpu.sleeper.is_some_and(|sleeper| sleeper.has_proof_of_idleness);
    levels(run).iter().all(|(_, (verdict, _))| *verdict <= Verdict::Pass)
        && (!is_due_to_sleep || slept_watched(run).is_some())
}
