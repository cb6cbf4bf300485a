//! What is read from a GPU between calls: energy, histories of readings, and reads that block.
//!
//! Each job starts at the first call that needs it, and reads through the sleep rules like any
//! caller. Where there can be no thread, readings are taken at each call instead.

mod history;

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use history::History;
pub use history::{Sample, Series};

use super::Device;
use crate::{
    gpu::{Draw, Result},
    util::{
        ForkLocal,
        background::{self, Descriptors, Lane, Task},
        time, window,
    },
};

/// How often the energy meter looks. Any shorter, and eight GPUs take over 0.5% of a core. It
/// is no round number, so that it does not fall in step with periodic work.
const ENERGY_PERIOD: Duration = Duration::from_millis(95);
/// The step of a simulation, and how long GPUs on one sensor share a sample of its power.
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Energy,
    History(Series),
}

#[derive(Default)]
pub struct Sampler {
    forbidden: AtomicBool,
    state: ForkLocal<State>,
}

#[derive(Default)]
struct State {
    /// In a simulation a job has no task: the test runs it.
    jobs: Vec<(Job, Option<Task>)>,
    blocking_read: Option<Task>,
    histories: Vec<(Series, History)>,
    #[cfg(any(test, feature = "simulation"))]
    ticks: u32,
}

impl State {
    fn has(&self, wanted: Job) -> bool {
        self.jobs.iter().any(|(job, _)| *job == wanted)
    }

    fn history(&mut self, series: Series) -> &mut History {
        let index = self.histories.iter().position(|(kept, _)| *kept == series);
        let index = index.unwrap_or_else(|| {
            self.histories.push((series, History::default()));
            self.histories.len() - 1
        });
        &mut self.histories[index].1
    }
}

fn is_simulated() -> bool {
    #[cfg(any(test, feature = "simulation"))]
    if crate::util::world::current().is_some() {
        return true;
    }
    false
}

impl Device {
    /// The last 24 seconds of a reading, oldest first. The first call starts the sampling, and has
    /// one sample to give.
    ///
    /// # Errors
    ///
    /// Those of the reading itself.
    #[doc(alias = "nvmlDeviceGetSamples")]
    pub fn samples(&self, series: Series) -> Result<Vec<Sample>> {
        let (state, job) = (&self.0.sampler.state, Job::History(series));
        if !state.lock().has(job) {
            if !state.lock().history(series).is_fresh() {
                window::in_background(|| self.take_sample(series))?;
            }
            self.start_sampling(job);
        }
        Ok(state.lock().history(series).samples())
    }

    fn take_sample(&self, series: Series) -> Result<()> {
        let value = match series {
            Series::Power => self.power_for_sample()?,
            Series::Utilization(engine) => self.utilization(engine)?.busy.get(),
            Series::Clock(clock) => self.clock(clock)?.megahertz(),
        };
        self.0.sampler.state.lock().history(series).add(value);
        Ok(())
    }

    /// GPUs on one sensor have even shares of it, so one read serves them all.
    fn power_for_sample(&self) -> Result<u32> {
        let last = &self.0.meter.last_sample;
        if let Some((taken, milliwatts)) = *last.lock()
            && time::since(taken) < TICK
        {
            return Ok(milliwatts);
        }
        let milliwatts = self.power(Draw::Any)?.milliwatts();
        *last.lock() = Some((time::now(), milliwatts));
        Ok(milliwatts)
    }

    /// Says whether the job is being done.
    pub(super) fn start_sampling(&self, job: Job) -> bool {
        let mut state = self.0.sampler.state.lock();
        if state.has(job) {
            return true;
        }
        if self.0.sampler.forbidden.load(Relaxed) || self.identity().is_declared {
            return false;
        }
        if is_simulated() {
            state.jobs.push((job, None));
            return true;
        }
        let run = self.in_background(move |device| device.run(job));
        let Ok(task) = Task::every(Self::period(job), self.lane(false), run) else { return false };
        state.jobs.push((job, Some(task)));
        true
    }

    /// Runs a read that blocks, once and soon, where it holds up no caller and no other job. Says
    /// whether it will. It replaces one that has not begun, and a shutdown drops that too.
    pub(super) fn read_in_background(&self, read: fn(&Self)) -> bool {
        let mut state = self.0.sampler.state.lock();
        if self.0.sampler.forbidden.load(Relaxed) || is_simulated() {
            return false;
        }
        state.blocking_read = Task::once(self.lane(true), self.in_background(read)).ok();
        state.blocking_read.is_some()
    }

    /// A task's work, which does not keep the device from being dropped.
    fn in_background<F: Fn(&Self) + Send + Sync>(
        &self,
        work: F,
    ) -> impl Fn() + Send + Sync + use<F> {
        let device = Arc::downgrade(&self.0);
        move || {
            if let Some(device) = device.upgrade() {
                work(&Self(device));
            }
        }
    }

    fn period(job: Job) -> Duration {
        match job {
            // The meter skips the looks that come too soon for it.
            Job::Energy => ENERGY_PERIOD,
            Job::History(_) => history::PERIOD,
        }
    }

    fn lane(&self, is_blocking: bool) -> Lane {
        let identity = self.identity();
        let needs_hosts = self.gpu().uses_hosts_descriptors();
        Lane {
            device: identity.shared_power.map_or(identity.pci.address, |shared| shared.sensor),
            is_blocking,
            descriptors: if needs_hosts { Descriptors::Hosts } else { Descriptors::Own },
        }
    }

    fn run(&self, job: Job) {
        // A failed reading is a gap; the next period tries again.
        let _ = window::in_background(|| match job {
            Job::Energy => self.sample_energy(),
            Job::History(series) => self.take_sample(series),
        });
    }

    /// Runs the jobs that fall due in one tick of a simulation.
    #[cfg(any(test, feature = "simulation"))]
    pub(crate) fn run_sampling_jobs(&self) {
        let (jobs, ticks): (Vec<Job>, u32) = {
            let mut state = self.0.sampler.state.lock();
            state.ticks += 1;
            (state.jobs.iter().map(|(job, _)| *job).collect(), state.ticks)
        };
        for job in jobs {
            if (TICK * ticks).as_millis() % Self::period(job).as_millis() < TICK.as_millis() {
                self.run(job);
            }
        }
    }
}

/// Lets the devices' jobs start on demand, or ends them, waits for their threads and keeps them from
/// starting.
pub fn allow_sampling(devices: &[Device], allowed: bool) {
    if allowed {
        for device in devices {
            device.0.sampler.forbidden.store(false, Relaxed);
        }
        return;
    }
    end_sampling(devices);
    wait_for_threads();
    for device in devices {
        device.0.meter.pause();
    }
}

/// Waits until the threads have gone, if none has work left.
pub fn wait_for_threads() {
    if !is_simulated() {
        background::wait_for_end();
    }
}

/// Ends the devices' jobs and keeps them from starting. Their threads end soon after.
fn end_sampling(devices: &[Device]) {
    for sampler in devices.iter().map(|device| &device.0.sampler) {
        let mut state = sampler.state.lock();
        sampler.forbidden.store(true, Relaxed);
        let tasks = (mem::take(&mut state.jobs), state.blocking_read.take());
        // A task that is running may be waiting for this lock.
        drop(state);
        drop(tasks);
    }
}
