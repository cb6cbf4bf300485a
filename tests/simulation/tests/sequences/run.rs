//! Plays one sequence, and checks the invariants as it goes.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use crate::simulation::{Simulation, TICK};
use drivers::{Api, Controls, Hardware, Model};
use omnivml::gpu::Uuid;

use crate::{
    Check,
    energy::{Ledger, Sight},
    ensure,
    readings::Query,
    setters::Change,
    steps::{Fault, Sequence, Step},
};

const SECOND: Duration = Duration::from_secs(1);
/// No rate may be a mean over more than this.
const LONGEST_WINDOW: Duration = Duration::from_secs(12);
/// In degrees. A sleeping GPU may give a temperature above this for only so long.
const WARM: f64 = 50.0;
const WARM_STANDS_FOR: Duration = Duration::from_secs(30);

/// What the present process has done with one board.
#[derive(Default)]
struct History {
    asked_at: HashMap<Query, Duration>,
    answered: HashSet<Query>,
    /// When each query was last answered by a GPU that was in use, and so was really read.
    read_at: HashMap<Query, Duration>,
    /// Whether the last temperature that was read may be a warm one.
    may_be_warm: bool,
    ledger: Option<Ledger>,
    wakes: usize,
    has_met_fault: bool,
    /// Whether a fault may have wasted the one wake.
    was_woken_in_vain: bool,
    /// Whether the driver was loaded anew, so that a limit "as last read" may be out of date.
    was_reloaded: bool,
}

/// What is known of one slot.
#[derive(Default)]
struct Slot {
    history: History,
    /// The board's serial number and the UUID that it was first listed with.
    listed_as: Option<(u64, Uuid)>,
    /// Whether its files were made anew since the last init, so that the library may have lost it.
    is_stale: bool,
    /// Whether the last init could not read its KFD node, and so knows less of it.
    lacks_kfd: bool,
    /// From when the library must have noticed the last change.
    noticed_by: Duration,
    /// Until when a fault that has passed may still show, if the GPU is awake and unused.
    recovered_by: Duration,
    /// Since when nothing but a monitor has given it a reason to be awake.
    unused_since: Duration,
    was_reset: bool,
    /// How many of its wakes have been accounted for.
    wakes_seen: usize,
}

struct Run {
    simulation: Simulation,
    slots: Vec<Slot>,
    fault: Option<(usize, Fault)>,
    may_wake: bool,
    is_on_battery: bool,
    /// The time up to which the invariants have been checked.
    checked_to: Duration,
}

/// Gives the machine time that passed.
pub fn run(sequence: &Sequence) -> Result<Duration, String> {
    let simulation = Simulation::new(sequence.kernel, &sequence.models);
    let start = simulation.now();
    let mut run = Run {
        simulation,
        slots: sequence.models.iter().map(|_| Slot::default()).collect(),
        fault: None,
        may_wake: true,
        is_on_battery: false,
        checked_to: start,
    };
    // Whatever happened, in the end every GPU is listed, answers, and can be put back as it was.
    let mut ending = vec![Step::Init, Step::Monitor { rounds: 1, period: 0, inits: false }];
    if sequence.has_setters {
        let reset = |gpu| Step::ResetAll { gpu, order: Change::RESETS.to_vec() };
        ending.extend((0..sequence.models.len()).map(reset));
    }
    for step in [Step::Init].iter().chain(&sequence.steps).chain(&ending) {
        run.step(step).map_err(|broken| format!("{broken}\nat {step:?}"))?;
    }
    Ok(run.simulation.now() - start)
}

fn milliseconds(count: u64) -> Duration {
    Duration::from_millis(count)
}

impl Run {
    fn gpu<T>(&self, slot: usize, look: impl FnOnce(&Hardware) -> T) -> T {
        look(&self.simulation.machine().gpus[slot])
    }

    /// Whether nothing is wrong with a GPU, or with the process.
    fn is_healthy(&self, slot: usize) -> bool {
        let is_hit = match self.fault {
            Some((_, Fault::NoDescriptors(_))) => true,
            Some((faulty, _)) => faulty == slot,
            None => false,
        };
        let is_recovering = self.simulation.now() < self.slots[slot].recovered_by
            && self.gpu(slot, |gpu| gpu.may_sleep() && !gpu.is_asleep());
        !is_hit && !is_recovering && !self.slots[slot].is_stale && !self.slots[slot].lacks_kfd
    }

    fn is_seen_busy(&self, slot: usize) -> bool {
        self.gpu(slot, Hardware::load) > 0 && self.simulation.now() >= self.slots[slot].noticed_by
    }

    fn step(&mut self, step: &Step) -> Check {
        self.play(step)?;
        self.catch_up()?;
        for slot in 0..self.slots.len() {
            if self.slots[slot].history.ledger.is_some() {
                self.ask(slot, Query::Energy)?;
            }
        }
        Ok(())
    }

    fn play(&mut self, step: &Step) -> Check {
        let count = self.slots.len();
        match *step {
            Step::Wait(length) => self.wait(milliseconds(length))?,
            Step::Stop(length) => {
                self.simulation.machine().advance(milliseconds(length));
                self.account(if length >= 2000 { Sight::Stopped } else { Sight::Poor })?;
                // Here the GPUs share one sampler, so a slow one makes the others' gap longer.
                self.simulation.sample();
                self.account(Sight::Poor)?;
            }
            Step::Job { gpu, api, load, length, pause } => {
                self.start_job(gpu % count, api, load);
                self.wait(milliseconds(length))?;
                self.play(&Step::EndJob { gpu })?;
                self.wait(milliseconds(pause))?;
            }
            Step::StartJob { gpu, api, load } => self.start_job(gpu % count, api, load),
            Step::SetLoad { gpu, load } => self.set_load(gpu % count, load),
            Step::EndJob { gpu } => {
                self.simulation.machine().end_job(gpu % count);
                self.note_change(gpu % count, SECOND);
            }
            Step::Display { gpu, is_connected } => {
                let slot = gpu % count;
                if self.gpu(slot, |gpu| gpu.is_plugged && gpu.board.model != Model::OrinNano) {
                    self.simulation.machine().set_display(slot, is_connected);
                    self.note_change(slot, SECOND);
                }
            }
            Step::Waking { gpu } => {
                let slot = gpu % count;
                if self.gpu(slot, |gpu| gpu.is_plugged) {
                    self.simulation.machine().gpus[slot].open_and_close();
                    // The library may spend its own wake on a GPU that it cannot see is waking.
                    self.slots[slot].history.was_woken_in_vain |= !self.is_healthy(slot);
                    self.note_change(slot, Duration::ZERO);
                    Query::ALL.iter().try_for_each(|&query| self.ask(slot, query))?;
                }
            }
            Step::Battery(is_on_battery) => {
                self.is_on_battery = is_on_battery;
                self.simulation.machine().set_on_battery(is_on_battery);
            }
            Step::Ask { gpu, query } => self.ask(gpu % count, query)?,
            Step::Monitor { rounds, period, inits } => self.monitor(rounds, period, inits)?,
            Step::Set { gpu, change, refusal } => self.set(gpu % count, change, refusal)?,
            Step::ResetAll { gpu, ref order } => self.reset_all(gpu % count, order)?,
            Step::Init => self.init()?,
            Step::Shutdown => self.simulation.shutdown(),
            Step::NewProcess { may_wake } => {
                self.simulation.restart();
                self.may_wake = may_wake;
                let wake = if may_wake { "auto" } else { "never" };
                self.simulation.settings.set("wake", wake).unwrap();
                for slot in &mut self.slots {
                    slot.history = History::default();
                }
                self.init()?;
            }
            Step::Fault { gpu, fault, ref during } => {
                self.set_fault(gpu % count, fault, true);
                if matches!(fault, Fault::Reset | Fault::Gone { .. }) {
                    // Loading the firmware anew takes time.
                    self.wait(SECOND)?;
                }
                during.iter().try_for_each(|step| self.step(step))?;
                self.set_fault(gpu % count, fault, false);
            }
        }
        Ok(())
    }

    fn note_change(&mut self, slot: usize, time_to_notice: Duration) {
        let (now, slot) = (self.simulation.now(), &mut self.slots[slot]);
        slot.noticed_by = slot.noticed_by.max(now + time_to_notice);
        slot.unused_since = now;
    }

    fn start_job(&mut self, slot: usize, api: Api, load: u32) {
        if self.gpu(slot, |gpu| gpu.is_plugged && !gpu.is_resetting) {
            self.simulation.machine().start_job(slot, api, load);
            self.note_change(slot, SECOND);
        }
    }

    fn set_load(&mut self, slot: usize, load: u32) {
        if self.gpu(slot, |gpu| gpu.job.is_none()) {
            return;
        }
        self.simulation.machine().set_load(slot, load);
        self.note_change(slot, SECOND);
    }

    fn set_fault(&mut self, slot: usize, fault: Fault, is_on: bool) {
        let mut machine = self.simulation.machine();
        let gpu = &mut machine.gpus[slot];
        match fault {
            Fault::Slow(latency) => gpu.latency = milliseconds(if is_on { latency } else { 0 }),
            Fault::Firmware(errno) => gpu.firmware_error = is_on.then_some(errno),
            Fault::KfdNode => gpu.kfd_error = is_on.then_some(libc::EIO),
            Fault::NoDescriptors(opens) => machine.failing_opens = if is_on { opens } else { 0 },
            Fault::Reset if is_on => {
                machine.start_reset(slot);
                self.slots[slot].was_reset = true;
            }
            Fault::Reset => machine.finish_reset(slot),
            // A Jetson's GPU is part of the chip.
            Fault::Gone { .. } if gpu.board.model == Model::OrinNano => {}
            Fault::Gone { .. } if is_on => machine.unplug(slot),
            Fault::Gone { is_replaced } => {
                // Only amdgpu gives a serial number, and not on an APU.
                if is_replaced && gpu.board.model.is_amdgpu() && gpu.board.model != Model::Phoenix {
                    machine.plug_another(slot);
                    self.slots[slot].history = History::default();
                } else {
                    machine.plug(slot);
                }
                self.slots[slot].is_stale = true;
                self.slots[slot].history.was_reloaded = true;
            }
        }
        drop(machine);
        self.fault = is_on.then_some((slot, fault));
        for slot in 0..self.slots.len() {
            self.note_change(slot, SECOND);
        }
        // A failure is a reading too, and is served for as long as an idle GPU is left alone.
        if let Fault::Firmware(_) = fault
            && let Some(delay) = self.gpu(slot, |gpu| gpu.board.autosuspend)
        {
            self.slots[slot].recovered_by = self.simulation.now() + delay + 3 * SECOND;
        }
    }

    fn wait(&mut self, span: Duration) -> Check {
        let end = self.simulation.now() + span;
        while self.simulation.now() < end {
            let step = TICK.min(end - self.simulation.now());
            self.simulation.machine().advance(step);
            self.catch_up()?;
        }
        Ok(())
    }

    /// Runs the sampler, and accounts for the time since it last ran.
    fn catch_up(&mut self) -> Check {
        self.simulation.sample();
        // Here the sampler shares a thread with the client, so a slow call holds it up.
        let is_late = self.simulation.now() - self.checked_to > SECOND / 2;
        self.account(if is_late { Sight::Poor } else { Sight::Clear })
    }

    fn account(&mut self, sight: Sight) -> Check {
        // This makes the models note a change of load that has yet to last any time.
        self.simulation.machine().advance(Duration::ZERO);
        let now = self.simulation.now();
        let span = now - self.checked_to;
        self.checked_to = now;
        ensure!(!self.simulation.has_opened_kfd(), "host: an unbind would now kill the process");
        for index in 0..self.slots.len() {
            let (is_healthy, is_seen_busy) = (self.is_healthy(index), self.is_seen_busy(index));
            let sight = if is_healthy { sight } else { Sight::Poor };
            let machine = self.simulation.machine();
            let (gpu, slot) = (&machine.gpus[index], &mut self.slots[index]);
            if let Some(ledger) = &mut slot.history.ledger {
                ledger.enter(gpu, span, sight, is_seen_busy);
                if gpu.is_resetting || !gpu.is_plugged {
                    ledger.note_restart(gpu);
                }
            }

            if let [_, ..] = gpu.woken_by[slot.wakes_seen..] {
                let files = &gpu.woken_by[slot.wakes_seen..];
                // A warm temperature is worth a wake of its own.
                let is_for_temperature = slot.history.may_be_warm && slot.history.wakes > 0;
                slot.history.wakes += files.len() - usize::from(is_for_temperature);
                slot.history.may_be_warm &= !is_healthy;
                slot.history.was_woken_in_vain |= !is_healthy;
                slot.wakes_seen = gpu.woken_by.len();
                slot.unused_since = now;
                ensure!(
                    self.may_wake && !self.is_on_battery,
                    "sleep: {files:?} woke GPU {index}, which was not allowed"
                );
                ensure!(slot.history.wakes == 1, "sleep: {files:?} woke GPU {index} a second time");
            }
            slot.history.may_be_warm |= f64::from(gpu.celsius()) > WARM;
            // Nothing proves a Jetson idle, so its load is always read.
            if !gpu.may_sleep() || !is_healthy || gpu.board.model == Model::OrinNano {
                slot.unused_since = now;
            } else if let Some(delay) = gpu.board.autosuspend {
                // Time to see that it is idle, the timer, and as much again.
                let is_overdue = now - slot.unused_since > 2 * delay + 5 * SECOND;
                ensure!(
                    gpu.is_asleep() || !is_overdue,
                    "sleep: GPU {index} is unused, but is kept awake"
                );
            }
        }
        Ok(())
    }

    fn init(&mut self) -> Check {
        self.simulation.shutdown();
        self.catch_up()?;
        let result = self.simulation.init();
        let plugged = self.simulation.machine().gpus.iter().filter(|gpu| gpu.is_plugged).count();
        let listed = match result {
            Err(error) => {
                ensure!(self.fault.is_some(), "listing: init gave {error:?}");
                return Ok(());
            }
            Ok(listed) => listed,
        };
        ensure!(listed == plugged, "listing: {listed} of {plugged} GPUs are listed");
        for index in 0..self.slots.len() {
            let (is_plugged, serial) = self.gpu(index, |gpu| (gpu.is_plugged, gpu.serial));
            let device = self.simulation.device(index);
            ensure!(
                device.is_some() == is_plugged,
                "listing: GPU {index} is wrongly listed or left out"
            );
            let (Some(device), slot) = (device, &mut self.slots[index]) else { continue };
            if let Some((first_serial, first_uuid)) = slot.listed_as {
                let is_same = device.uuid() == first_uuid;
                ensure!(
                    is_same == (serial == first_serial),
                    "listing: GPU {index}'s UUID does not follow its board"
                );
            }
            slot.listed_as = Some((serial, device.uuid()));
            slot.lacks_kfd = self.fault == Some((index, Fault::KfdNode));
            slot.is_stale = false;
        }
        Ok(())
    }

    fn monitor(&mut self, rounds: u32, period: u64, inits: bool) -> Check {
        for _ in 0..rounds {
            if inits {
                self.init()?;
            }
            for slot in 0..self.slots.len() {
                Query::ALL.iter().try_for_each(|&query| self.ask(slot, query))?;
            }
            if inits {
                self.simulation.shutdown();
            }
            self.wait(milliseconds(period))?;
        }
        Ok(())
    }

    fn ask(&mut self, index: usize, query: Query) -> Check {
        let Some(device) = self.simulation.device(index) else { return Ok(()) };
        // Without KFD an Instinct's counter is not known for one, and energy would be sampled.
        let slot = &self.slots[index];
        if query == Query::Energy && slot.lacks_kfd && slot.history.ledger.is_none() {
            return Ok(());
        }
        let asked_at = self.simulation.now();
        let (was_asleep, truth_before) = self.gpu(index, |gpu| (gpu.is_asleep(), query.truth(gpu)));
        let (was_resuming, time_asleep) =
            self.gpu(index, |gpu| (gpu.is_resuming(), gpu.time_asleep()));
        let result = query.ask(&device);
        // The reading is of this moment, and the sampler may let more time pass.
        self.account(if self.simulation.now() - asked_at > SECOND / 2 {
            Sight::Poor
        } else {
            Sight::Clear
        })?;
        let (is_healthy, is_seen_busy) = (self.is_healthy(index), self.is_seen_busy(index));
        let machine = self.simulation.machine();
        let (gpu, slot) = (&machine.gpus[index], &mut self.slots[index]);
        if slot.is_stale && slot.listed_as.is_some_and(|(serial, _)| serial != gpu.serial) {
            // Until the next init this is not the board that the process knows.
            return Ok(());
        }
        let history = &mut slot.history;
        let last_asked = history.asked_at.insert(query, asked_at);
        if last_asked.is_none() {
            slot.unused_since = asked_at;
        }
        let may_wake = self.may_wake && !self.is_on_battery && !history.was_woken_in_vain;
        history.has_met_fault |= !is_healthy;
        match result {
            Err(_)
                if query == Query::Temperature
                    && was_asleep
                    && history.may_be_warm
                    && !may_wake => {}
            Err(error) if is_healthy => {
                ensure!(
                    !history.answered.contains(&query),
                    "readings: GPU {index}'s {query:?} has answered, and now gives {error:?}"
                );
                // A fault may have made the library give up waiting for this GPU.
                let is_waited_for = was_resuming && !history.has_met_fault;
                let is_due =
                    query.exists(gpu) == Some(true) && (may_wake || !was_asleep || is_waited_for);
                ensure!(!is_due, "readings: GPU {index} has {query:?}, but gives {error:?}");
            }
            Err(error) if gpu.is_resetting && !slot.is_stale => {
                let age = history.read_at.get(&query).map(|&moment| asked_at - moment);
                ensure!(
                    age.is_none_or(|age| age > 20 * SECOND),
                    "readings: GPU {index}'s {query:?} gives {error:?} during a reset"
                );
            }
            Err(_) => {}
            Ok(value) => {
                let is_old = time_asleep > WARM_STANDS_FOR && query == Query::Temperature;
                ensure!(
                    !is_old || value <= WARM,
                    "readings: GPU {index} has slept, and is still at {value} degrees"
                );
                if is_healthy && !gpu.may_sleep() && asked_at >= slot.noticed_by {
                    history.read_at.insert(query, asked_at);
                }
                ensure!(
                    query.exists(gpu) != Some(false),
                    "readings: GPU {index} has no {query:?}, but gives {value}"
                );
                history.answered.insert(query);
                if query == Query::Energy {
                    match &mut history.ledger {
                        Some(ledger) => ledger.check(value, gpu, is_healthy, is_seen_busy)?,
                        None => {
                            history.ledger = Some(Ledger::new(value, gpu, is_healthy, is_seen_busy))
                        }
                    }
                }
                // The time that the answer may tell of.
                let mut since = asked_at;
                if query.is_rate(gpu) && !was_asleep {
                    // The last answer from an unused GPU may itself have been an older one.
                    let last_read = if gpu.may_sleep() { None } else { last_asked };
                    since = last_read.unwrap_or_default().max(asked_at - LONGEST_WINDOW);
                }
                let is_as_last_read =
                    query == Query::PowerLimit && was_asleep && history.was_reloaded;
                if is_healthy && since >= slot.noticed_by && !is_as_last_read {
                    // The call itself may have woken the GPU, or lasted until it slept.
                    let truths = [truth_before, query.truth(gpu)];
                    let is_near = |truth: &Option<(f64, f64)>| {
                        truth.is_none_or(|(truth, error)| (value - truth).abs() <= error)
                    };
                    ensure!(
                        truths.iter().any(is_near),
                        "readings: GPU {index}'s {query:?} is {value}, not {:?}",
                        truths[1].unwrap().0
                    );
                }
            }
        }
        drop(machine);
        self.catch_up()
    }

    fn set(&mut self, slot: usize, change: Change, refusal: Option<u32>) -> Check {
        // Nothing can undo a write if the file to undo it with may not open.
        if matches!(self.fault, Some((_, Fault::NoDescriptors(opens))) if opens != u16::MAX) {
            return Ok(());
        }
        let Some(device) = self.simulation.device(slot) else { return Ok(()) };
        let (board, before) = self.gpu(slot, |gpu| (gpu.board, gpu.controls));
        self.simulation.machine().gpus[slot].writes_until_refusal = refusal;
        let result = change.make(&device, board);
        self.simulation.machine().gpus[slot].writes_until_refusal = None;
        // A change may wake the GPU at any time.
        self.slots[slot].wakes_seen = self.gpu(slot, |gpu| gpu.woken_by.len());
        self.note_change(slot, Duration::ZERO);
        let after = self.gpu(slot, |gpu| gpu.controls);
        let is_healthy = self.is_healthy(slot) && refusal.is_none();
        change.check(board, result, [before, after], is_healthy, self.slots[slot].was_reset)?;
        self.catch_up()
    }

    fn reset_all(&mut self, slot: usize, order: &[Change]) -> Check {
        order.iter().try_for_each(|&change| self.set(slot, change, None))?;
        if self.is_healthy(slot) && self.simulation.device(slot).is_some() {
            let (board, left) = self.gpu(slot, |gpu| (gpu.board, gpu.controls));
            ensure!(left == Controls::at_boot(board), "setters: the resets leave {left:?}");
        }
        Ok(())
    }
}
