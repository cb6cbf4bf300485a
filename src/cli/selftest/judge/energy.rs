//! Whether energy agrees with power over time.

use super::{Finding, Verdict, unsupported};
use crate::cli::selftest::run::Run;

/// Power may be an average that lags, or a sample of a draw that varies.
const TOLERANCE: f64 = 0.2;
/// Two samples that lie further apart say too little of the power between them.
const LONGEST_GAP: f64 = 1.0;
const LEAST_SECONDS: f64 = 2.0;

pub fn check(run: &Run) -> Finding {
    let counts = Vec::from_iter(run.samples.iter().filter_map(|sample| sample.energy));
    if counts.is_empty() {
        return unsupported();
    }
    if let Some([earlier, later]) = counts.array_windows().find(|[earlier, later]| later < earlier)
    {
        return (Verdict::Fail, format!("it fell from {earlier:.1} J to {later:.1} J"));
    }
    if run.samples.iter().all(|sample| sample.figures.power.is_none()) {
        return (Verdict::Skipped, "there is no power to compare it with".into());
    }
    // The power between two samples is taken to lie between theirs.
    let (mut counted, mut least, mut most, mut seconds) = (0.0, 0.0, 0.0, 0.0);
    for [one, next] in run.samples.array_windows() {
        let length = next.seconds - one.seconds;
        if let (Some(from), Some(to)) = (one.energy, next.energy)
            && let (Some(first), Some(second)) = (one.figures.power, next.figures.power)
            && !(one.asleep || next.asleep || length > LONGEST_GAP)
        {
            counted += to - from;
            least += first.min(second) * length;
            most += first.max(second) * length;
            seconds += length;
        }
    }
    if seconds < LEAST_SECONDS {
        return (Verdict::Inconclusive, "too few samples have both energy and power".into());
    }
    let expected = least * (1.0 - TOLERANCE)..=most * (1.0 + TOLERANCE);
    let verdict = if expected.contains(&counted) { Verdict::Pass } else { Verdict::Fail };
    (
        verdict,
        format!(
            "counted {counted:.0} J in {seconds:.0} s; power over time comes to {:.0} J",
            (least + most) / 2.0
        ),
    )
}
