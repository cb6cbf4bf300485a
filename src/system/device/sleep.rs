//! The sleep rules, through which every reading of a back end goes.
//!
//! - A sleeping GPU is not read. Its load, clocks, power and fans are 0, and the rest is as last read.
//! - If something is asked for that was never read, the GPU is woken for it, once.
//! - Each sensor read restarts the driver's autosuspend timer, so a monitor would keep an idle GPU
//!   awake for ever. Such a GPU's readings are therefore served from the cache until the timer has
//!   had time to run out, or something that is free to read shows that work has started.

use std::{
    hash::{DefaultHasher, Hasher},
    time::{Duration, Instant},
};

use crate::{
    gpu::*,
    machine::{
        Dir, noting_faults, power_supply,
        procfs::{Search, limit_search},
    },
    util::{ForkLocal, log::log, time, window},
};

/// How often a GPU that is in use is checked for having become idle.
const IDLE_CHECK: Duration = Duration::from_secs(1);
/// The kernel rounds long timers up to a second, and suspending takes time.
const SUSPEND_MARGIN: Duration = Duration::from_secs(2);
/// How long a GPU is taken to be awake after a read that restarted its autosuspend timer. Timers
/// run for a good part of a second at least, and this covers a monitor's round of sensors.
const STILL_AWAKE: Duration = Duration::from_millis(2);

/// A back end under the sleep rules. It has the same method for each reading.
pub struct SleepRules {
    pub gpu: Box<dyn Gpu>,
    /// The root of the machine, whose battery is spared. `None` if the GPU is never to be woken.
    wake_on: Option<Dir>,
    /// Never held while the GPU is read, so that a slow read holds up no other.
    state: ForkLocal<State>,
}

#[derive(Clone, Default)]
struct State {
    cache: Vec<Entry>,
    /// The readings that met a passing fault since the GPU was found idle. That tells nothing of what it has.
    failed: Vec<Reading>,
    was_woken: bool,
    /// Until when the GPU is known to be present and awake.
    awake_until: Option<Instant>,
    /// Present while the GPU is being left alone to fall asleep.
    idle: Option<Idle>,
    /// When `idle` is next brought up to date.
    next_idle_check: Option<Instant>,
    /// The hash of the signs of work when all processes were last searched for the GPU's clients.
    searched_at: Option<u64>,
}

#[derive(Clone, Copy)]
struct Idle {
    autosuspend_delay: Duration,
    /// The hash of the signs of work when the GPU was found idle.
    activity: u64,
    /// When we last restarted the autosuspend timer.
    last_read: Instant,
}

#[derive(Clone)]
struct Entry {
    reading: Reading,
    /// The last value that it gave. `None` if it has only ever been `NotSupported`.
    value: Option<Value>,
    /// Whether it was read since the GPU was found idle, and so may be served again.
    is_current: bool,
}

macro_rules! readings_under_the_rules {
    ($(
        $(#[$doc:meta])*
        $variant:ident: $name:ident($($argument:ident: $type:ty)?) -> $result:ty $(, asleep $asleep:expr)?;
    )*) => {$(
        // Back ends' figures that only the rules themselves use have no other caller.
        #[allow(dead_code)]
        pub fn $name(&self $(, $argument: $type)?) -> Result<$result> {
            match self.read(Reading::$variant $(($argument))?)? {
                Value::$variant(value) => Ok(value),
                _ => unreachable!("a reading has the value of its own name"),
            }
        }
    )*};
}

impl SleepRules {
    for_all_readings!(readings_under_the_rules);

    pub fn new(gpu: Box<dyn Gpu>, wake_on: Option<Dir>) -> Self {
        Self { gpu, wake_on, state: ForkLocal::new() }
    }

    /// Carries on from the same GPU in an earlier discovery, so that it is not woken again.
    pub fn inherit(&self, earlier: &Self) {
        let earlier = earlier.state.lock().clone();
        let mut state = self.state.lock();
        *state = earlier;
        // While the GPU was gone, its files were missing too.
        state.cache.retain(|entry| entry.value.is_some());
        state.searched_at = None;
        state.end_idle();
    }

    pub fn read(&self, reading: Reading) -> Result<Value> {
        self.read_derived(reading, reading, &|| reading.take(&*self.gpu))
    }

    /// A reading that `derive` works out from the back end's `source`, and so costs what that does.
    pub fn read_derived(
        &self,
        reading: Reading,
        source: Reading,
        derive: &dyn Fn() -> Result<Value>,
    ) -> Result<Value> {
        let result = match self.gpu.cost(source) {
            // A GPU that has just answered is not lost.
            Cost::Absent if self.has_just_answered() => return Err(Error::NotSupported),
            Cost::Absent => Err(Error::NotSupported),
            Cost::Free => derive(),
            Cost::Wakes | Cost::RestartsTimer => self.read_sensor(reading, source, derive),
        };
        match result {
            Err(Error::NotSupported) if self.gpu.is_lost() => {
                self.state.lock().awake_until = None;
                Err(Error::Lost)
            }
            result => result,
        }
    }

    fn has_just_answered(&self) -> bool {
        self.state.lock().awake_until.is_some_and(|until| time::now() < until)
    }

    fn read_sensor(
        &self,
        reading: Reading,
        source: Reading,
        read: &dyn Fn() -> Result<Value>,
    ) -> Result<Value> {
        let is_known_awake = self.has_just_answered();
        let was_idle = self.state.lock().idle.is_some();
        if is_known_awake || !self.gpu.is_asleep()? {
            self.check_idle();
            if let Some(result) = self.state.lock().current(reading) {
                return result;
            }
            // A monitor's period often divides the autosuspend delay, so it looks for work just as
            // the GPU suspends. That is a change too, and a read would wake the GPU again.
            if was_idle && !is_known_awake && self.gpu.is_asleep()? {
                self.state.lock().end_idle();
                return self.read_asleep(reading, source);
            }
            let (result, met_fault) = noting_faults(read);
            // It may have fallen asleep just before the read.
            let may_be_asleep =
                result == Err(Error::Unavailable) || is_known_awake && result.is_err();
            if !may_be_asleep || !self.gpu.is_asleep()? {
                let mut state = self.state.lock();
                state.store(reading, &result, met_fault);
                // A derived figure may come from earlier samples, with no read at all.
                let was_read = result.is_ok() && reading == source;
                if was_read && !is_known_awake && self.gpu.cost(reading) == Cost::RestartsTimer {
                    state.awake_until = Some(time::now() + STILL_AWAKE);
                }
                return result;
            }
        }
        self.state.lock().end_idle();
        self.read_asleep(reading, source)
    }

    fn read_asleep(&self, reading: Reading, source: Reading) -> Result<Value> {
        if let Some(zero) = reading.value_asleep() {
            return if self.has(reading, source)? { Ok(zero) } else { Err(Error::NotSupported) };
        }
        // Processes come and go while a GPU sleeps, so an old list or sum of them is the last resort.
        let fresh = match reading {
            Reading::Memory => self.memory_asleep().map(Value::Memory),
            Reading::Processes => self.processes_asleep().map(Value::Processes),
            _ => Err(Error::NotSupported),
        };
        fresh.or_try(|| {
            if self.state.lock().find(reading).is_none() && self.gpu.has(source)? {
                self.wake_once();
            }
            let last = self.state.lock().find(reading).and_then(|entry| entry.value.clone());
            last.ok_or(Error::NotSupported)
        })
    }

    /// Whether a reading would now be one from before the GPU fell asleep.
    pub fn is_as_last_read(&self, reading: Reading) -> bool {
        let is_known = self.state.lock().find(reading).is_some_and(|entry| entry.value.is_some());
        is_known && self.gpu.is_asleep() == Ok(true)
    }

    /// Whether the GPU would give a reading if it were awake.
    pub fn has(&self, reading: Reading, source: Reading) -> Result<bool> {
        let has_answered = self.state.lock().find(reading).map(|entry| entry.value.is_some());
        match has_answered {
            Some(has_answered) => Ok(has_answered),
            None => Ok(self.gpu.cost(source) != Cost::Absent && self.gpu.has(source)?),
        }
    }

    /// Wakes the GPU and reads all that it will later give as last read, unless that is not allowed.
    fn wake_once(&self) {
        let Some(root) = &self.wake_on else { return };
        if self.state.lock().was_woken || power_supply::is_on_battery(root) {
            return;
        }
        log!(
            Debug,
            "waking {} to read its temperature and limits",
            self.gpu.identity().pci.address
        );
        // A failure is no reason to stop: on many kernels the reads wake the GPU themselves.
        if self.gpu.wake() == Err(Error::Exhausted) {
            return;
        }
        self.refresh_all();
        // The next reading will find the GPU idle, and is to be a cheap one.
        self.activity_of_all();
        // Only now, so that a thread that asks meanwhile reads too and does not go without.
        self.state.lock().was_woken = true;
    }

    /// Reads all that a sleeping GPU gives as last read.
    fn refresh_all(&self) {
        for reading in Reading::all(self.gpu.fan_count().unwrap_or(0)) {
            if self.gpu.cost(reading).wakes() && reading.value_asleep().is_none() {
                let take = || window::in_background(|| reading.take(&*self.gpu));
                let (result, met_fault) = noting_faults(take);
                self.state.lock().store(reading, &result, met_fault);
            }
        }
    }

    /// Runs a setter on a GPU that is awake.
    pub fn change<T>(&self, change: impl FnOnce(&dyn Gpu) -> Result<T>) -> Result<T> {
        // Setters read before they write, and on recent kernels only a write wakes the GPU.
        if self.gpu.is_asleep()? {
            let _ = self.gpu.wake();
        }
        let result = change(&*self.gpu);
        self.state.lock().end_idle();
        if matches!(result, Err(Error::NotSupported)) {
            return Err(if self.gpu.is_lost() { Error::Lost } else { Error::NotSupported });
        }
        // The GPU may be asleep by the next call, which must not get a limit from before the change.
        if result.is_ok() {
            self.refresh_all();
        }
        result
    }

    /// Starts, continues or ends the time for which the GPU is left alone.
    pub fn check_idle(&self) {
        let start = time::now();
        let previous = {
            let mut state = self.state.lock();
            if state.next_idle_check.is_some_and(|next| start < next) {
                return;
            }
            state.next_idle_check = Some(start + IDLE_CHECK);
            state.idle
        };
        let Some(autosuspend_delay) = self.gpu.autosuspend_delay() else {
            return self.state.lock().set_idle(None);
        };
        if let Some(idle) = previous
            && start < idle.last_read + idle.autosuspend_delay + SUSPEND_MARGIN
        {
            if idle.activity != limit_search(Search::Briefly, || self.activity()) {
                return self.state.lock().set_idle(None);
            }
            return self.look_for_work_soon(start);
        }
        // The signs of work may take a scan of `/proc`, so they are never asked of a busy GPU.
        let is_busy = limit_search(Search::Nowhere, || self.is_busy());
        // A load of 0 leaves out new clients, but reading it can show the back end signs of them.
        if is_busy || self.gpu.autosuspend_delay().is_none() {
            return self.state.lock().set_idle(None);
        }
        let last_read = time::now();
        let idle = Idle { autosuspend_delay, activity: self.activity_of_all(), last_read };
        self.state.lock().set_idle(Some(idle));
        self.look_for_work_soon(last_read);
    }

    /// Looks again as soon as that costs no more than 2% of a CPU. The last look began at `start`.
    fn look_for_work_soon(&self, start: Instant) {
        let pause = (time::since(start) * 50).min(IDLE_CHECK / 2);
        self.state.lock().next_idle_check = Some(start + pause);
    }

    fn activity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.gpu.hash_activity(&mut hasher);
        hasher.finish()
    }

    /// The signs of work with every client among them. The machine is searched for new clients only
    /// if some sign has changed since the last search, as opening a GPU wakes it or takes memory.
    fn activity_of_all(&self) -> u64 {
        let searched_at = self.state.lock().searched_at;
        if let Some(last) = searched_at
            && last == limit_search(Search::Nowhere, || self.activity())
        {
            return last;
        }
        let activity = self.activity();
        self.state.lock().searched_at = Some(activity);
        activity
    }

    /// Whether the GPU is asleep or being left alone, and so has no client that has yet to be found.
    pub fn is_unused(&self) -> bool {
        match self.gpu.is_asleep() {
            Ok(false) => {
                self.check_idle();
                self.state.lock().idle.is_some()
            }
            is_asleep => is_asleep == Ok(true),
        }
    }

    fn is_busy(&self) -> bool {
        [Engine::Graphics, Engine::Video].into_iter().any(|engine| {
            match noting_faults(|| window::in_background(|| self.gpu.utilization(engine))) {
                (Ok(busy), _) => busy > Percent::ZERO,
                // A GPU whose load cannot be read just now may well be at work.
                (Err(error), met_fault) => met_fault || error == Error::Unavailable,
            }
        })
    }
}

impl State {
    fn find(&self, reading: Reading) -> Option<&Entry> {
        self.cache.iter().find(|entry| entry.reading == reading)
    }

    /// The result to serve in place of a read, if the GPU is being left alone.
    fn current(&self, reading: Reading) -> Option<Result<Value>> {
        self.idle?;
        if self.failed.contains(&reading) {
            return Some(Err(Error::NotSupported));
        }
        let entry = self.find(reading).filter(|entry| entry.is_current)?;
        Some(entry.value.clone().ok_or(Error::NotSupported))
    }

    fn store(&mut self, reading: Reading, result: &Result<Value>, met_fault: bool) {
        if let Some(idle) = &mut self.idle {
            idle.last_read = time::now();
        }
        // Memory refresh shows as load on some cards, so only an engine's counts as work.
        if let Ok(Value::Utilization(busy)) = result
            && *busy > Percent::ZERO
            && reading != Reading::Utilization(Engine::Memory)
            && self.idle.is_some()
        {
            self.set_idle(None);
        }
        let value = match result {
            Ok(value) => Some(value.clone()),
            Err(Error::NotSupported) if met_fault => {
                // Trying again would keep the GPU awake, for ever if the fault does not pass.
                if self.idle.is_some() {
                    self.failed.push(reading);
                }
                return;
            }
            Err(Error::NotSupported) => None,
            // Any other failure may pass, and says nothing of what the GPU has.
            Err(_) => return,
        };
        let is_current = self.idle.is_some();
        match self.cache.iter_mut().find(|entry| entry.reading == reading) {
            // One garbled read must not take away what a sleeping GPU will be asked for.
            Some(entry) if value.is_none() => entry.is_current = is_current,
            Some(entry) => *entry = Entry { reading, value, is_current },
            None => self.cache.push(Entry { reading, value, is_current }),
        }
    }

    fn set_idle(&mut self, idle: Option<Idle>) {
        self.idle = idle;
        self.failed.clear();
        for entry in &mut self.cache {
            entry.is_current = false;
        }
    }

    /// Makes the next reading of an awake GPU start afresh.
    fn end_idle(&mut self) {
        self.set_idle(None);
        self.next_idle_check = None;
        self.awake_until = None;
    }
}

#[cfg(test)]
mod tests;
