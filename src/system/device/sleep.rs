//! The sleep rules, through which every reading of a back end goes.
//!
//! - A sleeping GPU is not read. Its load, clocks, power and fans are 0, and the rest is as last read.
//! - If something is asked for that was never read, the GPU is woken for it, once. So it is for a
//!   warm temperature that has grown old.
//! - A GPU that is waking or being reset gives what was last read, or is waited for.
//! - Each sensor read restarts the driver's autosuspend timer, so a monitor would keep an idle GPU
//!   awake for ever. While a GPU is proven idle, its readings are therefore served from the cache.

use std::time::{Duration, Instant};

use crate::{
    gpu::*,
    machine::{Dir, access_log, noting_faults, power_supply},
    util::{ForkLocal, log::log, time, waits, window},
};

/// How often a GPU that is in use is checked for having become idle.
const IDLE_CHECK: Duration = Duration::from_secs(1);
/// The kernel rounds long timers up to a second, and suspending takes time.
const SUSPEND_MARGIN: Duration = Duration::from_secs(2);
/// For how long a figure that may have changed stands in for one that cannot be read.
const RECENT: Duration = Duration::from_secs(30);
/// How long a GPU that is waking or being reset is waited for.
const PATIENCE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(20);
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
    woken_at: Option<Instant>,
    /// A GPU that has once outlasted our patience is not waited for again: it may never answer.
    has_waited_in_vain: bool,
    /// Until when the GPU is known to be present and awake.
    awake_until: Option<Instant>,
    /// Present while the GPU is being left alone to fall asleep.
    idle: Option<Idle>,
    /// The GPU's [`work_count`](Gpu::work_count) at the last check.
    work_count: Option<u64>,
    next_idle_check: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Idle {
    autosuspend_delay: Duration,
    /// When we last restarted the autosuspend timer.
    last_read: Instant,
}

impl Idle {
    /// When the cache is given up on a GPU that has not fallen asleep. It outlasts the timer
    /// several times, so that the reads of a few monitors still leave a gap that is long enough.
    fn expiry(self) -> Instant {
        let delay = self.autosuspend_delay;
        self.last_read + (delay * 3).min(RECENT).max(delay) + SUSPEND_MARGIN
    }
}

#[derive(Clone)]
struct Entry {
    reading: Reading,
    /// The last value that it gave. `None` if it has only ever been `NotSupported`.
    value: Option<Value>,
    read_at: Instant,
    /// Whether it was read since the GPU was found idle, and so may be served again.
    is_current: bool,
}

impl Entry {
    /// Whether it is a temperature from which a sleeping GPU must have cooled by now.
    fn has_cooled(&self) -> bool {
        let Some(Value::Temperature(last)) = self.value else { return false };
        // The hotspot and the memory are warmer than the edge even at rest.
        let warm = if self.reading == Reading::Temperature(Sensor::Gpu) { 50 } else { 60 };
        last.degrees() > warm && time::since(self.read_at) > RECENT
    }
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
        state.end_idle();
    }

    pub fn read(&self, reading: Reading) -> Result<Value> {
        self.read_derived(reading, reading, &|| reading.take(&*self.gpu))
    }

    /// As [`read`](Self::read), but a GPU that will not answer just now is [`Error::Unavailable`].
    pub fn try_read(&self, reading: Reading) -> Result<Value> {
        self.attempt(reading, reading, &|| reading.take(&*self.gpu))
    }

    /// A reading that `derive` works out from the back end's `source`, and so costs what that does.
    pub fn read_derived(
        &self,
        reading: Reading,
        source: Reading,
        derive: &dyn Fn() -> Result<Value>,
    ) -> Result<Value> {
        let deadline = time::now() + PATIENCE;
        loop {
            let result = self.attempt(reading, source, derive);
            if result != Err(Error::Unavailable) || !self.gpu.cost(source).wakes() {
                return result;
            }
            let mut state = self.state.lock();
            let recent = state.find(reading).filter(|entry| time::since(entry.read_at) <= RECENT);
            if let Some(last) = recent.and_then(|entry| entry.value.clone()) {
                return Ok(last);
            }
            state.has_waited_in_vain |= time::now() > deadline;
            if state.has_waited_in_vain {
                return result;
            }
            drop(state);
            waits::pause(RETRY_PAUSE)?;
        }
    }

    fn attempt(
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
            access_log::unrecorded(|| self.check_idle());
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
            // A card in a reset, which is `Unavailable`, can read as all ones too.
            if result == Err(Error::NotSupported) && self.gpu.has_fallen_off_the_bus() {
                return Err(Error::Lost);
            }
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
        fresh.or_try(|| self.as_last_read(reading, source))
    }

    fn as_last_read(&self, reading: Reading, source: Reading) -> Result<Value> {
        let (last, woken_at) = {
            let state = self.state.lock();
            (state.find(reading).cloned(), state.woken_at)
        };
        let may_wake = match last {
            Some(last) if !last.has_cooled() => return last.value.ok_or(Error::NotSupported),
            // A wake that brought no new temperature is not repeated at once.
            Some(_) => woken_at.is_none_or(|moment| time::since(moment) > RECENT / 2),
            None if self.gpu.has(source)? => woken_at.is_none(),
            None => return Err(Error::NotSupported),
        };
        // It may also have finished waking since it was found asleep.
        if self.gpu.is_waking() || !self.gpu.is_asleep()? {
            return Err(Error::Unavailable);
        }
        if may_wake {
            self.wake_and_read();
        }
        let state = self.state.lock();
        let last = state.find(reading).filter(|entry| !entry.has_cooled());
        last.and_then(|entry| entry.value.clone()).ok_or(Error::NotSupported)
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
    fn wake_and_read(&self) {
        let Some(root) = &self.wake_on else { return };
        if power_supply::is_on_battery(root) {
            return;
        }
        log!(
            Debug,
            "waking {} to read its temperature and limits",
            self.gpu.identity().pci.address
        );
        // A failure is no reason to stop: on many kernels the reads wake the GPU themselves.
        let woken = self.gpu.wake();
        if woken == Err(Error::Exhausted) {
            return;
        }
        // There is no second wake, so a sensor that is not ready yet is waited for.
        let deadline = time::now() + PATIENCE;
        while !self.refresh_all() && woken.is_ok() && time::now() < deadline {
            time::sleep(RETRY_PAUSE);
        }
        // Only now, so that a thread that asks meanwhile reads too and does not go without.
        self.state.lock().woken_at = Some(time::now());
    }

    /// Reads all that a sleeping GPU gives as last read, and says whether no sensor was busy.
    fn refresh_all(&self) -> bool {
        let mut is_complete = true;
        for reading in Reading::all(self.gpu.fan_count().unwrap_or(0)) {
            if self.gpu.cost(reading).wakes() && reading.value_asleep().is_none() {
                let take = || window::in_background(|| reading.take(&*self.gpu));
                let (result, met_fault) = noting_faults(take);
                self.state.lock().store(reading, &result, met_fault);
                is_complete &= result != Err(Error::Unavailable);
            }
        }
        is_complete
    }

    /// Runs a setter on a GPU that is awake. One that is waking or being reset is waited for.
    pub fn change<T>(&self, change: impl Fn(&dyn Gpu) -> Result<T>) -> Result<T> {
        // Setters read before they write, and on recent kernels only a write wakes the GPU.
        if self.gpu.is_asleep()? {
            let _ = self.gpu.wake();
        }
        let deadline = time::now() + PATIENCE;
        let mut result = change(&*self.gpu);
        while matches!(result, Err(Error::Unavailable)) && time::now() < deadline {
            time::sleep(RETRY_PAUSE);
            result = change(&*self.gpu);
        }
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

    /// Starts, continues or ends the time for which the GPU is left alone. It is idle if no work
    /// is under way, and none has ended since the last check. An idle GPU is checked at each read.
    fn check_idle(&self) {
        let now = time::now();
        let (idle, is_due) = {
            let mut state = self.state.lock();
            let is_due = state.next_idle_check <= Some(now);
            if is_due {
                state.next_idle_check = Some(now + IDLE_CHECK);
            }
            (state.idle, is_due)
        };
        let delay = match idle {
            _ if is_due => self.gpu.autosuspend_delay(),
            Some(idle) => Some(idle.autosuspend_delay),
            None => return,
        };
        let count = delay.and_then(|_| self.gpu.work_count());
        let mut state = self.state.lock();
        match delay {
            Some(autosuspend_delay) if count.is_some() && count == state.work_count => {
                if state.idle.is_none_or(|idle| now >= idle.expiry()) {
                    state.set_idle(Some(Idle { autosuspend_delay, last_read: now }));
                }
            }
            _ => {
                state.set_idle(None);
                state.work_count = count;
                state.next_idle_check = Some(now + IDLE_CHECK);
            }
        }
    }

    /// Whether the GPU is asleep or proven idle.
    pub fn is_unused(&self) -> bool {
        match self.gpu.is_asleep() {
            Ok(false) => {
                access_log::unrecorded(|| self.check_idle());
                self.state.lock().idle.is_some()
            }
            is_asleep => is_asleep == Ok(true),
        }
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
        let (read_at, is_current) = (time::now(), self.idle.is_some());
        match self.cache.iter_mut().find(|entry| entry.reading == reading) {
            // One garbled read must not take away what a sleeping GPU will be asked for.
            Some(entry) if value.is_none() => entry.is_current = is_current,
            Some(entry) => *entry = Entry { reading, value, read_at, is_current },
            None => self.cache.push(Entry { reading, value, read_at, is_current }),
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
        self.work_count = None;
        self.next_idle_check = None;
        self.awake_until = None;
    }
}

#[cfg(test)]
mod tests;
