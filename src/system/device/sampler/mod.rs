//! What is read from a GPU between calls: energy, and histories of readings.
//!
//! Each job starts at the first call that needs it, and reads through the sleep rules like any
//! caller. The jobs of the GPUs on one power sensor share a thread. Where there can be none,
//! readings are taken at each call instead.

mod history;

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use history::History;
pub use history::{Sample, Series};

use super::{Device, Inner};
use crate::{
    gpu::{Draw, Result},
    os::Descriptors,
    util::{ForkLocal, background::Worker, time, window},
};

/// How often a sensor's thread wakes. At this rate eight GPUs take under 1% of a core. It is
/// no round number, so that it does not fall in step with periodic work.
const TICK: Duration = Duration::from_millis(95);
/// How long GPUs on one sensor share a sample of its power.
const SHARED_FOR: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Energy,
    History(Series),
}

/// One GPU's part.
#[derive(Default)]
pub struct Sampler {
    /// From the last shutdown until the next init, no job starts.
    is_shut_down: AtomicBool,
    histories: ForkLocal<HashMap<Series, History>>,
    #[cfg(any(test, feature = "simulation"))]
    steps: std::sync::atomic::AtomicU32,
}

/// One sensor's part, while it has jobs.
pub struct Sampling {
    jobs: Arc<Jobs>,
    /// A simulation has none: the test runs the jobs.
    _worker: Option<Worker>,
}

/// They do not keep a device from being dropped.
type Jobs = ForkLocal<Vec<(Weak<Inner>, Job)>>;

impl Sampling {
    #[allow(unsafe_code)]
    fn start(descriptors: Descriptors) -> Result<Self> {
        let jobs = Arc::<Jobs>::default();
        #[cfg(any(test, feature = "simulation"))]
        if crate::util::world::current().is_some() {
            return Ok(Self { jobs, _worker: None });
        }
        let shared = jobs.clone();
        let run_all = move |tick| {
            let jobs = shared.lock().clone();
            for (device, job) in jobs {
                if let Some(device) = device.upgrade() {
                    Device(device).run(job, tick);
                }
            }
        };
        // SAFETY: a device holds no file between reads, but through a vendor's library, and then
        // the worker has the host's descriptors.
        let worker = unsafe { Worker::every(TICK, descriptors, run_all) }?;
        Ok(Self { jobs, _worker: Some(worker) })
    }
}

impl Device {
    /// The last 120 samples of a reading, about five for each second, oldest first. The first call
    /// starts the sampling, and has one sample to give.
    ///
    /// # Errors
    ///
    /// Those of the reading itself.
    #[doc(alias = "nvmlDeviceGetSamples")]
    pub fn samples(&self, series: Series) -> Result<Vec<Sample>> {
        let (histories, job) = (&self.0.sampler.histories, Job::History(series));
        if !self.has_job(job) {
            if !histories.lock().entry(series).or_default().is_fresh() {
                window::in_background(|| self.take_sample(series))?;
            }
            self.start_job(job);
        }
        Ok(histories.lock().entry(series).or_default().samples())
    }

    fn take_sample(&self, series: Series) -> Result<()> {
        let value = match series {
            Series::Power => self.power_for_sample()?,
            Series::Utilization(engine) => self.utilization(engine)?.busy.get(),
            Series::Clock(clock) => self.clock(clock)?.megahertz(),
        };
        self.0.sampler.histories.lock().entry(series).or_default().add(value);
        Ok(())
    }

    /// GPUs on one sensor have even shares of it, so one read serves them all.
    fn power_for_sample(&self) -> Result<u32> {
        let last = &self.0.meter.last_sample;
        if let Some((taken, milliwatts)) = *last.lock()
            && time::since(taken) < SHARED_FOR
        {
            return Ok(milliwatts);
        }
        let milliwatts = self.power(Draw::Any)?.milliwatts();
        *last.lock() = Some((time::now(), milliwatts));
        Ok(milliwatts)
    }

    fn is(&self, other: &Weak<Inner>) -> bool {
        Arc::as_ptr(&self.0) == other.as_ptr()
    }

    fn is_among(&self, jobs: &Jobs, wanted: Job) -> bool {
        jobs.lock().iter().any(|(device, job)| self.is(device) && *job == wanted)
    }

    pub(crate) fn has_job(&self, job: Job) -> bool {
        self.0.meter.sampling.lock().as_ref().is_some_and(|it| self.is_among(&it.jobs, job))
    }

    /// Says whether the job is being done.
    pub(super) fn start_job(&self, job: Job) -> bool {
        let mut sampling = self.0.meter.sampling.lock();
        if sampling.as_ref().is_some_and(|it| self.is_among(&it.jobs, job)) {
            return true;
        }
        if self.0.sampler.is_shut_down.load(Relaxed) || self.identity().is_declared {
            return false;
        }
        if sampling.is_none() {
            let needs_hosts = self.gpu().uses_hosts_descriptors();
            let descriptors = if needs_hosts { Descriptors::Hosts } else { Descriptors::Own };
            *sampling = Sampling::start(descriptors).ok();
        }
        let Some(sampling) = &*sampling else { return false };
        sampling.jobs.lock().push((Arc::downgrade(&self.0), job));
        true
    }

    /// Ends this GPU's jobs but those that are `kept`, and starts none until it is resumed. The
    /// thread ends with the sensor's last job.
    pub(crate) fn stop_jobs(&self, kept: &[Job]) {
        let mut sampling = self.0.meter.sampling.lock();
        self.0.sampler.is_shut_down.store(true, Relaxed);
        sampling.take_if(|sampling| {
            let mut jobs = sampling.jobs.lock();
            jobs.retain(|(device, job)| !self.is(device) || kept.contains(job));
            jobs.is_empty()
        });
    }

    /// Lets jobs start again, and takes up the sensor's energy if that has been asked for.
    pub(crate) fn resume_jobs(&self) {
        self.0.sampler.is_shut_down.store(false, Relaxed);
        self.follow_energy();
    }

    fn run(&self, job: Job, tick: u64) {
        // A failed reading is a gap; the next tick tries again.
        let _ = window::in_background(|| match job {
            Job::Energy => self.sample_energy(),
            Job::History(series) if tick.is_multiple_of(2) => self.take_sample(series),
            Job::History(_) => Ok(()),
        });
    }

    /// Runs the jobs that fall due in one step of a simulation, which is 50 ms.
    #[cfg(any(test, feature = "simulation"))]
    pub(crate) fn run_sampling_jobs(&self) {
        let step = u64::from(self.0.sampler.steps.fetch_add(1, Relaxed));
        let [before, tick] = [step, step + 1].map(|step| step * 50 / TICK.as_millis() as u64);
        let jobs = self.0.meter.sampling.lock().as_ref().map(|it| it.jobs.lock().clone());
        for (device, job) in jobs.unwrap_or_default() {
            if tick > before && self.is(&device) {
                self.run(job, tick);
            }
        }
    }
}
