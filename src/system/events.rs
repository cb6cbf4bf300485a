//! Sets of GPUs whose faults and resets a caller waits for.

use std::{collections::VecDeque, fmt, time::Duration};

use super::Device;
use crate::{
    gpu::{Error, Fallback, Incident, IncidentQueue, Result},
    util::{ForkLocal, background::Resident, time},
};

/// Something that happened to a GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The GPU.
    pub device: Device,
    /// What happened to it.
    pub incident: Incident,
}

/// GPUs whose faults and resets are recorded until the set is dropped. Only AMD's driver on Linux
/// reports them.
///
/// In a forked child the set is empty, or both processes would take from one queue of the driver's.
///
/// ```
/// use std::time::Duration;
///
/// use omnivml::{EventSet, Settings, System};
///
/// # let settings = Settings::default().with_declared_gpus("t4")?;
/// let system = System::discover(&settings)?;
/// let events = EventSet::new();
/// for gpu in system.devices() {
///     if gpu.reports_incidents() {
///         events.add(gpu)?;
///     }
/// }
/// while let Some(event) = events.wait(Duration::from_millis(100))? {
///     println!("GPU {}: {}", event.device.index(), event.incident);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[doc(alias = "nvmlEventSet_t")]
pub struct EventSet(ForkLocal<State>);

#[derive(Default)]
struct State {
    gpus: Vec<Device>,
    /// A queue for each of `gpus`, once there is one.
    queues: Option<Queues>,
    pending: VecDeque<Event>,
}

type QueueList = Vec<Box<dyn IncidentQueue>>;

enum Queues {
    /// Out of reach of a host that closes all descriptors.
    Resident(Resident<QueueList>),
    /// Among the host's own, where there can be no thread.
    Here(QueueList),
}

impl Queues {
    fn new() -> Result<Self> {
        Ok(match Resident::start(|| Ok(Vec::new())).optional()? {
            Some(resident) => Self::Resident(resident),
            None => Self::Here(Vec::new()),
        })
    }

    fn with<R: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut QueueList) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        match self {
            Self::Resident(resident) => resident.with(work)?,
            Self::Here(queues) => work(queues),
        }
    }
}

impl EventSet {
    /// How long a wait sleeps between looks at the queues.
    #[doc(hidden)]
    pub const POLL_PERIOD: Duration = Duration::from_millis(50);

    /// An empty set.
    #[doc(alias = "nvmlEventSetCreate")]
    pub fn new() -> Self {
        Self::default()
    }

    /// Records the GPU's incidents from now on. Adding it again changes nothing.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] unless the GPU [reports incidents](Device::reports_incidents), and
    /// [`Error::NoPermission`] without the right to open its driver.
    #[doc(alias = "nvmlDeviceRegisterEvents")]
    pub fn add(&self, device: &Device) -> Result<()> {
        if !device.reports_incidents() {
            return Err(Error::NotSupported);
        }
        let mut state = self.0.lock();
        if state.gpus.iter().any(|gpu| gpu.pci().address == device.pci().address) {
            return Ok(());
        }
        let queues = match &mut state.queues {
            Some(queues) => queues,
            none => none.insert(Queues::new()?),
        };
        let watched = device.clone();
        queues.with(move |queues| {
            queues.push(watched.watch_incidents()?);
            Ok(())
        })?;
        state.gpus.push(device.clone());
        Ok(())
    }

    /// The next event, or `None` if there is none within `timeout`. It looks every 50 ms, and with
    /// a timeout of zero only once.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if the time has passed and one of the set's GPUs has gone.
    #[doc(alias = "nvmlEventSetWait")]
    pub fn wait(&self, timeout: Duration) -> Result<Option<Event>> {
        let start = time::now();
        loop {
            if let Some(event) = self.take()? {
                return Ok(Some(event));
            }
            let left = timeout.saturating_sub(time::since(start));
            if left.is_zero() {
                return if self.has_lost_gpu() { Err(Error::Lost) } else { Ok(None) };
            }
            time::sleep(left.min(Self::POLL_PERIOD));
        }
    }

    /// The next event, without waiting.
    #[doc(hidden)]
    pub fn take(&self) -> Result<Option<Event>> {
        let State { gpus, queues, pending } = &mut *self.0.lock();
        // Only an empty backlog is filled, so the driver's limit on a queue is the set's too.
        if pending.is_empty()
            && let Some(queues) = queues
        {
            let arrived: Vec<Vec<Incident>> =
                queues.with(|queues| queues.iter_mut().map(|queue| queue.take()).collect())?;
            for (gpu, incidents) in gpus.iter().zip(arrived) {
                for incident in incidents {
                    pending.push_back(Event { device: gpu.clone(), incident });
                }
            }
        }
        Ok(pending.pop_front())
    }

    /// Whether one of the set's GPUs has gone.
    #[doc(hidden)]
    pub fn has_lost_gpu(&self) -> bool {
        self.gpus().iter().any(|gpu| gpu.memory() == Err(Error::Lost))
    }

    fn gpus(&self) -> Vec<Device> {
        self.0.lock().gpus.clone()
    }
}

impl fmt::Debug for EventSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventSet").field("devices", &self.gpus()).finish_non_exhaustive()
    }
}
