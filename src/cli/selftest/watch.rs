//! Gathers the client's readings into runs, phase by phase. A phase ends once it has what it needs.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::{
    Subject,
    client::{self, Description, Pool, Round},
    judge::{self, Check, Verdict},
    run::{Phase, Run, Sample, WINDOW, mebibytes},
};
use crate::cli::{Outcome, helper::Helper};

/// How long a helper may take over any one step.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// As long as it takes to hear what a helper has already said.
pub const MOMENT: Duration = Duration::from_millis(10);
const LONGEST_LOAD: Duration = Duration::from_secs(10);
const LONGEST_AFTER: Duration = Duration::from_secs(15);
/// The most that a GPU's long autosuspend delay makes of that.
const LONGEST_SLEEP: Duration = Duration::from_secs(22);

/// A step that fails ends the GPU's test, with the check that says why.
pub type Step<T = ()> = Result<T, Check>;

fn library_failed(why: impl ToString) -> Check {
    Verdict::Fail.of("library", why.to_string())
}

/// Starts a client of `library`, for the GPUs with these indices.
pub fn start_client(library: &Path, indices: &[usize]) -> Outcome<(Helper, Vec<Description>)> {
    let started = Helper::command(client::ARGUMENT).and_then(|mut command| {
        command.arg(library).arg(format!("{indices:?}"));
        Helper::start(command)
    });
    let mut client = started.map_err(|error| format!("cannot start a client: {error}"))?;
    let descriptions: Outcome<_> =
        client.receive(PATIENCE).map_err(|trouble| trouble.to_string())?;
    Ok((client, descriptions?))
}

pub struct Watch<'a, 'b> {
    client: Helper,
    pub subjects: &'a mut [Subject<'b>],
    pub descriptions: Vec<Description>,
    /// Every GPU's memory, as last read.
    pub pools: Vec<Option<Pool>>,
}

impl<'a, 'b> Watch<'a, 'b> {
    /// Starts to read the GPUs, and takes the phase before the load.
    pub fn start(library: &Path, subjects: &'a mut [Subject<'b>]) -> Step<Self> {
        let indices = Vec::from_iter(subjects.iter().map(|subject| subject.gpu.index()));
        let (client, descriptions) = start_client(library, &indices).map_err(library_failed)?;
        for (subject, description) in subjects.iter_mut().zip(&descriptions) {
            subject.run.gpu.max_clock = description.max_clock;
            subject.run.gpu.power_limit = description.power_limit;
        }
        let mut watch = Self { client, subjects, descriptions, pools: Vec::new() };
        watch.take(Phase::Before, 2 * WINDOW)?;
        Ok(watch)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.subjects.iter().map(|subject| &subject.run)
    }

    /// Those of the GPUs that the load runs on.
    fn used(&self) -> impl Iterator<Item = &Run> {
        self.runs().filter(|run| judge::is_used(run))
    }

    pub fn take(&mut self, phase: Phase, count: usize) -> Step {
        for _ in 0..count {
            let round = self.client.receive(PATIENCE).map_err(library_failed)?;
            self.add(phase, round);
        }
        Ok(())
    }

    /// Takes the samples that have come while we were doing something else.
    pub fn catch_up(&mut self, phase: Phase) -> Step {
        while let Some(round) = self.client.poll(MOMENT).map_err(library_failed)? {
            self.add(phase, round);
        }
        Ok(())
    }

    fn add(&mut self, phase: Phase, round: Round) {
        for (subject, reading) in self.subjects.iter_mut().zip(round.readings) {
            let others =
                round.pools.iter().enumerate().filter(|(index, _)| *index != subject.gpu.index());
            let used =
                others.filter_map(|(index, pool)| Some((index, mebibytes(pool.as_ref()?.used))));
            subject.run.errors.extend(reading.errors);
            subject.run.samples.push(Sample {
                seconds: round.seconds,
                phase,
                asleep: subject.gpu.is_asleep(),
                figures: reading.figures,
                energy: reading.energy,
                processes: reading.processes,
                elsewhere: used.collect(),
            });
        }
        self.pools = round.pools;
    }

    /// Takes samples until the sensors have risen, which takes an averaged one a while, or until
    /// `goes_on` says that the load has ended.
    pub fn under_load(&mut self, mut goes_on: impl FnMut(&mut Self) -> Step<bool>) -> Step {
        let deadline = Instant::now() + LONGEST_LOAD;
        for taken in 0.. {
            let is_enough = Instant::now() > deadline || self.used().all(judge::has_risen);
            if !goes_on(self)? || taken >= 3 * WINDOW && is_enough {
                break;
            }
            self.take(Phase::Load, 1)?;
        }
        for Subject { gpu, run, .. } in self.subjects.iter_mut() {
            run.gpu.has_held_clocks = !gpu.is_asleep() && gpu.has_held_clocks();
        }
        Ok(())
    }

    /// Takes samples until all is as it was. Then it stops reading, and waits for the GPUs that
    /// have yet to fall asleep.
    pub fn after_load(mut self) -> Step {
        let sleepers = self.used().filter_map(|run| run.gpu.sleeper);
        let limits = sleepers.map(|sleeper| sleeper.due() + Duration::from_secs(2));
        let deadline =
            Instant::now() + limits.fold(LONGEST_AFTER, Duration::max).min(LONGEST_SLEEP);
        self.catch_up(Phase::Change)?;
        self.take(Phase::After, 2 * WINDOW)?;
        while Instant::now() < deadline && !self.used().all(judge::has_settled) {
            self.take(Phase::After, 1)?;
        }
        drop(self.client);
        let left_alone = Instant::now();
        for Subject { gpu, run, .. } in self.subjects {
            let Some(sleeper) = run.gpu.sleeper else { continue };
            if !judge::is_used(run) || judge::slept_watched(run).is_some() {
                continue;
            }
            let limit = sleeper.delay.min(LONGEST_AFTER) + Duration::from_secs(4);
            while !gpu.is_asleep() && left_alone.elapsed() < limit {
                thread::sleep(Duration::from_millis(100));
            }
            run.slept_unwatched = gpu.is_asleep();
        }
        Ok(())
    }
}
