//! Whether a GPU that was asleep fell asleep again.

use super::{Finding, Verdict};
use crate::cli::selftest::run::{Phase, Run, spread};

/// How many seconds after the load the GPU was seen asleep, while it was still being read.
pub fn slept_watched(run: &Run) -> Option<f64> {
    let start = run.during(Phase::After).next()?.seconds;
    Some(run.during(Phase::After).find(|sample| sample.asleep)?.seconds - start)
}

pub fn check(run: &Run) -> Finding {
    let Some(sleeper) = run.gpu.sleeper else {
        return (Verdict::Skipped, "it was not asleep before".into());
    };
    if let Some(seconds) = slept_watched(run) {
        return (Verdict::Pass, format!("asleep again after {seconds:.0} s, while being read"));
    }
    let watched = spread(&run.values(Phase::After, |sample| Some(sample.seconds)));
    if !run.slept_unwatched {
        (
            Verdict::Inconclusive,
            "it stays awake even when we do not read it, so something else holds it".into(),
        )
    } else if !sleeper.has_proof_of_idleness {
        (
            Verdict::Pass,
            "asleep again once it was not read; here a fast monitor keeps it awake".into(),
        )
    } else if watched < sleeper.due().as_secs_f64() {
        (Verdict::Pass, "asleep again; its timer is too long to try that while it is read".into())
    } else if run.has_newcomer() {
        (Verdict::Inconclusive, "it fell asleep late, but another program has used it".into())
    } else {
        (
            Verdict::Fail,
            format!("our readings kept it awake for {watched:.0} s; it slept once they stopped"),
        )
    }
}
