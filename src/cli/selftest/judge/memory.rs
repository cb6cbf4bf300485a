//! Whether the memory that the load holds shows: on its GPU, on no other, and in its process.

use super::{Finding, Verdict, unsupported};
use crate::cli::selftest::run::{Phase, Run, Sample, highest, lowest, spread};

/// In MiB. It is under the 2.4% by which a kB differs from a KiB, but for page tables and rounding.
fn tolerance(held: f64) -> f64 {
    held * 0.02 + 8.0
}

/// A figure just before the allocation, and how far it then rose. The runtime's own memory is in
/// both. Of the samples after it the nearest to `held` counts, since some counters lag.
fn rise(run: &Run, held: f64, value: impl Fn(&Sample) -> Option<f64>) -> Option<(f64, f64)> {
    let ready = *run.values(Phase::Ready, &value).last()?;
    let rises = run.values(Phase::Hold, &value).into_iter().map(|value| value - ready);
    Some((ready, rises.min_by(|one, other| (one - held).abs().total_cmp(&(other - held).abs()))?))
}

/// By how many MiB other programs were seen to move the GPU's used memory.
fn noise(run: &Run) -> f64 {
    // A phase's first sample may have been under way when it began.
    let within =
        |phase| spread(run.values(phase, |it| it.figures.memory).get(1..).unwrap_or_default());
    let of_others = |sample: &Sample| {
        let others =
            sample.processes.as_ref()?.iter().filter(|process| !run.pids.contains(&process.pid));
        Some(others.filter_map(|process| process.memory).sum())
    };
    let others = [Phase::Ready, Phase::Hold].map(|phase| run.values(phase, of_others)).concat();
    let moved = [Phase::Before, Phase::Ready, Phase::Hold].map(within).iter().sum::<f64>();
    // In a container, NVIDIA's library lists our load under another pid.
    if run.gpu.is_passed_through && run.gpu.is_in_pid_namespace {
        moved
    } else {
        moved + spread(&others)
    }
}

pub fn used(run: &Run) -> Finding {
    let used = |sample: &Sample| sample.figures.memory;
    if run.samples.iter().all(|sample| used(sample).is_none()) {
        return unsupported();
    }
    let before = run.values(Phase::Before, used).pop();
    let (Some(before), Some(after)) = (before, lowest(&run.values(Phase::After, used))) else {
        return (Verdict::Fail, "the reading comes and goes".into());
    };
    let Some(held) = run.held else {
        let most = highest(&run.values(Phase::Load, used)).unwrap_or(before);
        let seen = format!("{before:.0} MiB at rest, {most:.0} at work, {after:.0} afterwards");
        return (Verdict::Skipped, format!("{seen}; the job's own amount is not known"));
    };
    let Some((ready, rise)) = rise(run, held, used) else {
        return (Verdict::Fail, "the reading is missing while memory is held".into());
    };
    let seen = format!(
        "rose by {rise:.0} MiB when {held:.0} were taken ({before:.0} at rest, {ready:.0} with the \
         runtime started, {after:.0} afterwards)"
    );
    let error = (rise - held).abs() - tolerance(held);
    let is_back = after < before + held / 2.0;
    if error <= 0.0 && is_back {
        (Verdict::Pass, seen)
    } else if error <= noise(run) && (is_back || run.has_newcomer()) {
        (Verdict::Inconclusive, format!("{seen}; other programs changed it too"))
    } else if run.gpu.is_integrated && rise != 0.0 && rise < 2.0 * held {
        // A driver may keep a pool of pages, which the system counts as taken whether used or not.
        (Verdict::Inconclusive, format!("{seen}; this GPU shares the system's memory"))
    } else {
        (Verdict::Fail, if error <= 0.0 { format!("{seen}; it did not come back") } else { seen })
    }
}

pub fn elsewhere(run: &Run) -> Finding {
    let Some(held) = run.held else {
        return (Verdict::Skipped, "a job may use several GPUs".into());
    };
    let indices =
        run.during(Phase::Ready).next_back().into_iter().flat_map(|it| it.elsewhere.keys());
    let mut findings = Vec::new();
    for index in indices {
        let Some((_, rise)) = rise(run, held, |it| it.elsewhere.get(index).copied()) else {
            continue;
        };
        let seen = format!("GPU {index}'s memory rose by {rise:.0} MiB at that moment");
        findings.push(if (rise - held).abs() <= tolerance(held) {
            (Verdict::Fail, seen)
        } else if rise > held / 4.0 {
            (Verdict::Inconclusive, format!("{seen}; another program may be using it"))
        } else {
            (Verdict::Pass, "no other GPU's memory rose with it".into())
        });
    }
    findings
        .into_iter()
        .max()
        .unwrap_or((Verdict::Skipped, "there is no other GPU to compare".into()))
}

pub fn process(run: &Run) -> Finding {
    if run.samples.iter().all(|sample| sample.processes.is_none()) {
        return unsupported();
    }
    let samples = run.during(Phase::Hold).chain(run.during(Phase::Load));
    let entries = Vec::from_iter(samples.filter_map(|sample| run.own_process(sample)));
    if entries.is_empty() {
        return if run.held.is_none() {
            (
                Verdict::Skipped,
                "none of the job's processes is listed; a server may do its work".into(),
            )
        } else if run.gpu.is_passed_through && run.gpu.is_in_pid_namespace {
            (Verdict::Unsupported, "NVIDIA's library does not know this container's pids".into())
        } else {
            (Verdict::Fail, "the load's process is not listed".into())
        };
    }
    if run.during(Phase::After).next_back().is_some_and(|last| run.own_process(last).is_some()) {
        return (Verdict::Fail, "the process is still listed after its end".into());
    }
    if run.held.is_some() && !entries.iter().any(|entry| entry.computes) {
        return (Verdict::Fail, "the load's process is not listed as one that computes".into());
    }
    let Some(listed) = entries.iter().rev().find_map(|entry| entry.memory) else {
        return (Verdict::Pass, "listed, but the driver does not tell its memory".into());
    };
    let seen = format!("listed with {listed:.0} MiB");
    let Some(held) = run.held else { return (Verdict::Pass, seen) };

    // A list may lag, and then the runtime's own memory is known only from the GPU's.
    let own = run.values(Phase::Ready, |sample| run.own_process(sample)?.memory).pop();
    let used = |phase| run.values(phase, |sample| sample.figures.memory).pop().unwrap_or(0.0);
    let most_own = own.unwrap_or((used(Phase::Ready) - used(Phase::Before)).max(0.0) + 64.0);
    let expected = held + own.unwrap_or(0.0) - tolerance(held)..=held + most_own + tolerance(held);
    if entries.iter().filter_map(|entry| entry.memory).any(|memory| expected.contains(&memory)) {
        (
            Verdict::Pass,
            format!("{seen}, of which {:.0} are the runtime's", (listed - held).max(0.0)),
        )
    } else {
        (Verdict::Fail, format!("{seen}, not {:.0} to {:.0}", expected.start(), expected.end()))
    }
}
