//! The engines' busy counters in the kernel's perf interface, which count every user's work.
//!
//! A counter is a descriptor that must stay open between two samples. A thread whose descriptors the
//! host cannot reach holds them, until nobody asks or the GPU is idle.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Intel, driver::Kind, gt, load::Work};
use crate::{
    gpu::{Busy, Error, Percent, Result},
    machine::Dir,
    os::{self, perf::Counter},
    util::{ForkLocal, background::OpenFiles, log::log, text, time},
};

/// Both drivers' numbers for the classes of engine.
const RENDER: u64 = 0;
const VIDEO: u64 = 2;
const COMPUTE: u64 = 4;
/// More engines of one class than any GT has.
const MOST_INSTANCES: u64 = 16;

/// How long a refusal is remembered.
const RETRY: Duration = Duration::from_secs(10);
/// The shortest time over which the counters can tell that there was no work.
const SHORTEST: Duration = Duration::from_millis(100);

/// When the counters are closed: after so long without a call, or without work.
struct Limits {
    unused: Duration,
    idle: Duration,
}

/// xe's counters keep the GPU awake.
const XE_LIMITS: Limits = Limits { unused: Duration::from_secs(3), idle: SHORTEST };
/// i915's cost an idle GPU nothing, but those of a driver that has been reloaded stand still too.
const I915_LIMITS: Limits =
    Limits { unused: Duration::from_secs(10), idle: Duration::from_secs(10) };

#[derive(Default)]
pub struct Pmu(ForkLocal<State>);

#[derive(Default)]
struct State {
    open: Option<Open>,
    openings: u64,
    /// When we last found that there are no counters for us.
    refused: Option<Instant>,
}

struct Open {
    counters: OpenFiles<(Event, Busy)>,
    /// When the thread ends, unless it is asked again.
    expiry: Instant,
    /// The sample since which no work has been seen.
    baseline: (Instant, Counts),
}

/// One engine's counters, by their `config` numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub class: u64,
    /// Tells the engines apart. An engine has one event for each SR-IOV function.
    engine: u64,
    pub busy: u64,
    /// The counter of all ticks. Without one, ticks are nanoseconds.
    total: Option<u64>,
}

/// What the thread is to open.
#[derive(Clone, Copy)]
struct Wanted {
    pmu: u32,
    cpu: u32,
    /// Each list ends at the first engine that the driver does not have.
    list: usize,
    event: Event,
}

/// All counters at one moment.
#[derive(Clone)]
pub struct Counts {
    /// Counters start from 0 each time that they are opened.
    opening: u64,
    counts: Arc<[(Event, Busy)]>,
}

impl Counts {
    /// The load since an earlier sample. `None` if the GPU has no engine for such work.
    ///
    /// The engines of a class run side by side, so the busiest one stands for all. The render and
    /// compute engines take turns on the same cores, so those two classes add up.
    pub fn since(&self, before: &Self, work: Work) -> Option<Percent> {
        if self.opening != before.opening {
            return None;
        }
        let mut engines = BTreeMap::<(u64, u64), f64>::new();
        for ((event, now), (_, before)) in self.counts.iter().zip(before.counts.iter()) {
            if (event.class == VIDEO) == (work == Work::Video) {
                let whole = now.elapsed?.checked_sub(before.elapsed?)?.max(1);
                // With GuC submission a busy time is partly an estimate, and may step back.
                let share = now.ticks.saturating_sub(before.ticks) as f64 / whole as f64;
                *engines.entry((event.class, event.engine)).or_default() += share;
            }
        }
        let busiest = |class| {
            let of_class = engines.iter().filter(|(engine, _)| engine.0 == class);
            of_class.map(|(_, &share)| share).reduce(f64::max)
        };
        let share =
            [RENDER, COMPUTE, VIDEO].into_iter().filter_map(busiest).reduce(|a, b| a + b)?;
        Percent::new((share.min(1.0) * 100.0).round() as u64).ok()
    }
}

impl Pmu {
    pub fn is_open(&self) -> bool {
        self.0.lock().open.as_ref().is_some_and(|open| time::now() < open.expiry)
    }

    pub fn openings(&self) -> u64 {
        self.0.lock().openings
    }

    /// Whether the GPU has counters that this process may open, as far as can be told without trying.
    pub fn is_permitted(&self, gpu: &Intel) -> bool {
        if self.is_open() {
            return true;
        }
        if self.0.lock().refused.is_some_and(|when| time::since(when) < RETRY) {
            return false;
        }
        let is_permitted = Self::is_entitled(gpu);
        if !is_permitted {
            self.0.lock().refused = Some(time::now());
        }
        is_permitted
    }

    /// Whether this process has the right to counters that the GPU has, whatever else refuses them.
    pub fn is_entitled(gpu: &Intel) -> bool {
        folder(gpu).is_some() && may_open(&gpu.card.root)
    }

    /// Reads the counters, and first opens them if they are closed. On xe that wakes the GPU.
    pub fn sample(&self, gpu: &Intel) -> Result<Counts> {
        let limits = if gpu.driver.everything_wakes { XE_LIMITS } else { I915_LIMITS };
        let mut state = self.0.lock();
        // The thread may have ended: by itself, or at a shutdown.
        if let Some(mut open) = state.open.take()
            && let Ok(sample) = read(&mut open.counters, state.openings)
        {
            if open.is_idle(&sample, &limits) {
                // Dropping would close them too, but only after we have looked at the idle time.
                open.counters.close();
            } else {
                open.expiry = time::now() + limits.unused;
                state.open = Some(open);
            }
            return Ok(sample);
        }

        state.openings += 1;
        match Open::new(gpu, state.openings, &limits) {
            Ok(open) => Ok(state.open.insert(open).baseline.1.clone()),
            Err(error) => {
                log!(Debug, "no perf counters for {}: {error}", gpu.card.pci.address);
                state.refused = Some(time::now());
                Err(error)
            }
        }
    }
}

fn read(counters: &mut OpenFiles<(Event, Busy)>, opening: u64) -> Result<Counts> {
    Ok(Counts { opening, counts: counters.read()?.into() })
}

impl Open {
    fn new(gpu: &Intel, opening: u64, limits: &Limits) -> Result<Self> {
        let mut counters =
            OpenFiles::new(wanted(gpu)?, Counters::open, Counters::read, limits.unused)?;
        let first = read(&mut counters, opening)?;
        Ok(Self { counters, expiry: time::now() + limits.unused, baseline: (time::now(), first) })
    }

    /// Whether there has been no work for so long that the counters are to be closed.
    fn is_idle(&mut self, sample: &Counts, limits: &Limits) -> bool {
        let length = time::since(self.baseline.0);
        let has_worked = |work| sample.since(&self.baseline.1, work) > Some(Percent::ZERO);
        if length >= SHORTEST && (has_worked(Work::Shaders) || has_worked(Work::Video)) {
            self.baseline = (time::now(), sample.clone());
            return false;
        }
        length >= limits.idle
    }
}

struct Counters(Vec<(Event, Counter, Option<Counter>)>);

impl Counters {
    fn open(wanted: &[Wanted]) -> Result<Self> {
        if os::perf::might_be_killed() {
            return Err(Error::NoPermission);
        }
        let mut counters = Vec::new();
        for list in wanted.chunk_by(|one, next| one.list == next.list) {
            for &Wanted { pmu, cpu, event, .. } in list {
                let open = |config| Counter::open(pmu, config, cpu);
                // Any other failure would leave an engine's work uncounted.
                let Some(busy) = open(event.busy)? else { break };
                let total = match event.total {
                    Some(config) => Some(open(config)?.ok_or(Error::NotSupported)?),
                    None => None,
                };
                counters.push((event, busy, total));
            }
        }
        if counters.is_empty() { Err(Error::NotSupported) } else { Ok(Self(counters)) }
    }

    fn read(&self) -> Result<Vec<(Event, Busy)>> {
        let mut counts = Vec::new();
        for (event, busy, total) in &self.0 {
            let busy = busy.read()?;
            let elapsed = match total {
                Some(total) => total.read()?.count,
                None => busy.nanoseconds,
            };
            counts.push((*event, Busy { ticks: busy.count, elapsed: Some(elapsed) }));
        }
        Ok(counts)
    }
}

/// The PMU's folder, if it has engine counters and is this kernel's. In a capture its number
/// would name some other PMU.
fn folder(gpu: &Intel) -> Option<Dir> {
    let all = gpu.card.root.join("sys/bus/event_source/devices");
    let device = gpu.card.pci.dir.path().file_name()?.to_str()?;
    let mut name = format!("{}_{}", gpu.driver.name, device.replace(':', "_"));
    if gpu.driver.kind == Kind::I915 && device == "0000:00:02.0" && !all.has(&name) {
        name = "i915".into();
    }
    let folder = all.join(name);
    let has_engines = match gpu.driver.kind {
        Kind::I915 => folder.has("events"),
        Kind::Xe => folder.has("events/engine-active-ticks"),
    };
    if has_engines && os::perf::is_in_sysfs(folder.path()) { Some(folder) } else { None }
}

fn may_open(root: &Dir) -> bool {
    let status = root.whole("proc/thread-self/status", 1 << 20).unwrap_or_default();
    let paranoia = root.number("proc/sys/kernel/perf_event_paranoid").ok();
    is_allowed(&String::from_utf8_lossy(&status), paranoia)
}

/// Whether a thread with this `/proc` status may count the events of a whole CPU.
pub fn is_allowed(status: &str, paranoia: Option<i32>) -> bool {
    const CAP_SYS_ADMIN: u64 = 1 << 21;
    const CAP_PERFMON: u64 = 1 << 38;
    let Ok(capabilities) = text::field(status, ':', "CapEff").and_then(text::hex::<u64>) else {
        return false;
    };
    capabilities & (CAP_SYS_ADMIN | CAP_PERFMON) != 0 || paranoia.is_some_and(|level| level <= 0)
}

fn wanted(gpu: &Intel) -> Result<Vec<Wanted>> {
    let folder = folder(gpu).ok_or(Error::NotSupported)?;
    let events = match gpu.driver.kind {
        Kind::I915 => i915_events(&folder.join("events"))?,
        Kind::Xe => xe_events(gpu)?,
    };
    // Older kernels take the counters on one CPU only.
    let cpu = folder.parse("cpumask", text::id_list).unwrap_or_default().first().copied();
    let (pmu, cpu) = (folder.number("type")?, cpu.unwrap_or(0));
    let mut wanted = Vec::new();
    for (list, events) in events.into_iter().enumerate() {
        wanted.extend(events.into_iter().map(|event| Wanted { pmu, cpu, list, event }));
    }
    Ok(wanted)
}

/// i915 lists each engine's event, in files such as `ccs2-busy`.
fn i915_events(folder: &Dir) -> Result<Vec<Vec<Event>>> {
    let mut events = Vec::new();
    for name in folder.names()?.iter().filter(|name| name.ends_with("-busy")) {
        if let Some(event) = i915_event(&folder.text(name)?) {
            events.push(vec![event]);
        }
    }
    Ok(events)
}

/// Reads `config=0x4020`: a class, an instance in eight bits, and four bits that are 0 for "busy".
pub fn i915_event(description: &str) -> Option<Event> {
    let config: u64 = text::hex(description.strip_prefix("config=")?).ok()?;
    let class = config >> 12;
    if config & 0xf != 0 || ![RENDER, VIDEO, COMPUTE].contains(&class) {
        return None;
    }
    Some(Event { class, engine: config, busy: config, total: None })
}

/// xe lists no engines, but refuses to count one that it does not have. The bits are those of its
/// `format` folder.
fn xe_events(gpu: &Intel) -> Result<Vec<Vec<Event>>> {
    const ACTIVE_TICKS: u64 = 2;
    const TOTAL_TICKS: u64 = 3;
    // Once there are virtual functions, each one's work is counted apart.
    let virtual_functions = gpu.card.pci.dir.number::<u8>("sriov_numvfs").unwrap_or(0);
    let mut events = Vec::new();
    for gt in gt::all(gpu)? {
        for class in [RENDER, VIDEO, COMPUTE] {
            for function in 0..=u64::from(virtual_functions) {
                let event = |instance: u64| {
                    let engine = u64::from(gt.id) << 60 | class << 20 | instance << 12;
                    let config = engine | function << 44;
                    let (busy, total) = (config | ACTIVE_TICKS, Some(config | TOTAL_TICKS));
                    Event { class, engine, busy, total }
                };
                events.push((0..MOST_INSTANCES).map(event).collect());
            }
        }
    }
    Ok(events)
}
