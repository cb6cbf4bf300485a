//! The truth about one GPU, whatever its driver says.
//!
//! Assumed, since no driver's source tells it: the draw follows the load and the clock at once, a
//! sleeping card draws nothing, and a power limit outlasts sleep and resets.

use std::{io, time::Duration};

use crate::{Board, Kernel, fail};

/// How long the status is "suspending" before it is "suspended".
const SUSPEND_TIME: Duration = Duration::from_millis(100);
pub const FULL_FAN_RPM: u32 = 3000;

/// The range that a clock is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Megahertz {
    pub min: u32,
    pub max: u32,
}

impl Megahertz {
    pub fn spanning(levels: &[u32]) -> Self {
        Self { min: levels[0], max: levels[levels.len() - 1] }
    }
}

/// Degrees and percent.
pub type FanCurve = [(u32, u32); 5];

/// What the firmware enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controls {
    pub graphics: Megahertz,
    pub memory: Megahertz,
    /// Whether the performance level is other than "auto".
    pub is_forced: bool,
    /// In watts.
    pub power_limit: Option<u32>,
    /// The duty out of 255, if the fan is under manual control.
    pub fan: Option<u32>,
    /// The curve that the fan follows, if it is not the firmware's own.
    pub fan_curve: Option<FanCurve>,
    /// Whether the fan stops when the card is cool.
    pub fan_may_stop: bool,
    /// Overdrive's, in millivolts.
    pub voltage_offset: i32,
}

impl Controls {
    pub fn at_boot(board: &Board) -> Self {
        Self {
            graphics: Megahertz::spanning(board.graphics),
            memory: Megahertz::spanning(board.memory_clocks),
            is_forced: false,
            power_limit: board.power_limits.map(|[_, default, _]| default),
            fan: None,
            fan_curve: None,
            fan_may_stop: true,
            voltage_offset: 0,
        }
    }
}

/// How a job reaches the GPU. On amdgpu, `Compute` is through KFD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Compute,
    Graphics,
}

/// A process that has the GPU open.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub pid: u32,
    pub api: Api,
    /// In percent.
    pub load: u32,
    pub memory: u64,
    /// How long it has kept the GPU busy.
    pub busy: Duration,
}

#[derive(Debug)]
pub struct Hardware {
    pub board: &'static Board,
    pub kernel: Kernel,
    /// Its place in the machine, which gives its address and its minor numbers.
    pub slot: usize,
    /// Tells boards of one model apart.
    pub serial: u64,
    pub is_plugged: bool,
    pub controls: Controls,
    /// A process that only the model has.
    pub job: Option<Job>,
    /// Real processes, whose stand-in for a runtime tells the model what they do.
    pub programs: Vec<Job>,
    /// The most memory that has been in use since one of them started.
    pub most_used: u64,
    pub has_display: bool,
    /// The energy used since the machine started.
    pub joules: f64,
    /// How far the draw has moved since then, up and down, in watts.
    pub swing: f64,
    /// The files whose use woke the GPU, in order.
    pub woken_by: Vec<String>,
    /// Each write that reached the driver: the file's name and the text.
    pub writes: Vec<(String, String)>,

    /// A fault: how long each request to the firmware takes.
    pub latency: Duration,
    /// A fault: the error that the firmware gives to each request.
    pub firmware_error: Option<i32>,
    /// A fault: the error that reading the GPU's KFD node gives.
    pub kfd_error: Option<i32>,
    /// A fault: after so many more writes, one is refused.
    pub writes_until_refusal: Option<u32>,
    pub is_resetting: bool,

    pub(crate) now: Duration,
    /// `joules` when the firmware's energy counter was last 0. Negative if that was before time 0.
    pub(crate) counter_start: f64,
    pub(crate) interrupts: u64,
    pub(crate) idle_time: Duration,
    pub(crate) fan_turns: f64,
    /// Whether `power/control` is "on".
    pub(crate) is_sleep_forbidden: bool,
    pub(crate) suspended_time: Duration,
    /// When the access that is under way will return.
    pub(crate) returns_at: Duration,
    last_busy: Duration,
    asleep_since: Option<Duration>,
    /// When the resume that another program has begun will end.
    resumes_at: Option<Duration>,
    last_draw: f64,
}

impl Hardware {
    pub(crate) fn new(board: &'static Board, kernel: Kernel, slot: usize) -> Self {
        Self {
            board,
            kernel,
            slot,
            serial: 0x5eed_0000_0000_0000 + ((slot as u64) << 16),
            is_plugged: false,
            controls: Controls::at_boot(board),
            job: None,
            programs: Vec::new(),
            most_used: 0,
            has_display: false,
            joules: 0.0,
            swing: 0.0,
            woken_by: Vec::new(),
            writes: Vec::new(),
            latency: Duration::ZERO,
            firmware_error: None,
            kfd_error: None,
            writes_until_refusal: None,
            is_resetting: false,
            now: Duration::ZERO,
            // A machine that has been up for a while: 1 kJ short of a multiple of 2^18 J, so that
            // the 32-bit counters soon wrap.
            counter_start: 1000.0 - 20.0 * 262_144.0,
            interrupts: 0,
            idle_time: Duration::from_secs(1000),
            fan_turns: 0.0,
            is_sleep_forbidden: false,
            suspended_time: Duration::ZERO,
            returns_at: Duration::ZERO,
            last_busy: Duration::ZERO,
            asleep_since: None,
            resumes_at: None,
            last_draw: 0.0,
        }
    }

    /// The PCI address. Two buses above it hold the card's own bridges.
    pub fn address(&self) -> String {
        format!("0000:{:02x}:00.0", self.bus())
    }

    pub(crate) fn bus(&self) -> usize {
        3 + 4 * self.slot
    }

    pub(crate) fn render_minor(&self) -> usize {
        128 + self.slot
    }

    pub fn is_asleep(&self) -> bool {
        self.asleep_since.is_some()
    }

    pub(crate) fn is_suspending(&self) -> bool {
        self.asleep_since.is_some_and(|since| self.now < since + SUSPEND_TIME)
    }

    pub fn is_resuming(&self) -> bool {
        self.resumes_at.is_some()
    }

    pub fn time_asleep(&self) -> Duration {
        self.asleep_since.map_or(Duration::ZERO, |since| self.now.saturating_sub(since))
    }

    /// Whether anything holds a runtime PM reference at the instant that someone looks. A full load
    /// is one long job. A lesser one is short jobs, and every look falls between two of them.
    pub(crate) fn is_held(&self) -> bool {
        // kfd_process.c, kfd_bind_process_to_device: a KFD process holds the GPU until it ends.
        let has_kfd_process =
            self.board.model.is_amdgpu() && self.jobs().any(|job| job.api == Api::Compute);
        // amdgpu_fence.c and xe_sched_job.c: so does each unfinished job. amdgpu_dm.c: and a display.
        has_kfd_process || self.load() == 100 || self.has_display || self.is_sleep_forbidden
    }

    /// Whether nothing but the driver's timer keeps the GPU awake.
    pub fn may_sleep(&self) -> bool {
        self.board.autosuspend.is_some()
            && !self.is_held()
            && self.load() == 0
            && !self.is_resetting
    }

    /// Another program opens the device node, and closes it when the GPU has resumed.
    pub fn open_and_close(&mut self) {
        if !self.is_asleep() {
            self.resume();
        } else if !self.is_resuming() {
            self.resumes_at = Some(self.now + self.board.resume_time);
        }
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.job.iter().chain(&self.programs)
    }

    /// In percent.
    pub fn load(&self) -> u32 {
        self.jobs().map(|job| job.load).sum::<u32>().min(100)
    }

    pub fn graphics_clock(&self) -> u32 {
        let Megahertz { min, max } = self.controls.graphics;
        if self.load() == 0 && min == self.board.graphics[0] {
            return self.board.deep_sleep_clock.unwrap_or(min);
        }
        let wanted = min + (max - min) * self.load() / 100;
        if self.board.is_fine_grained {
            return wanted;
        }
        self.board.graphics.iter().copied().find(|&level| level >= wanted).unwrap_or(max)
    }

    pub fn memory_clock(&self) -> u32 {
        if self.load() > 0 { self.controls.memory.max } else { self.controls.memory.min }
    }

    pub fn milliwatts(&self) -> u32 {
        let board = self.board;
        if !self.is_plugged || self.is_asleep() {
            return board.asleep_draw;
        }
        let top = Megahertz::spanning(board.graphics).max;
        let dynamic = (board.peak_draw - board.idle_draw) / 100 * self.load();
        let wanted = board.idle_draw + dynamic * self.graphics_clock().min(top) / top;
        let limit = self.controls.power_limit.map_or(u32::MAX, |watts| watts * 1000);
        wanted.min(limit).max(board.idle_draw) / board.draw_step * board.draw_step
    }

    pub fn watts(&self) -> f64 {
        f64::from(self.milliwatts()) / 1000.0
    }

    pub fn celsius(&self) -> u32 {
        35 + 40 * self.milliwatts() / self.board.peak_draw
    }

    /// Out of 255.
    pub fn fan_duty(&self) -> u32 {
        self.controls.fan.unwrap_or(51 + self.load())
    }

    pub fn fan_rpm(&self) -> u32 {
        FULL_FAN_RPM * self.fan_duty() / 255
    }

    pub fn memory_used(&self) -> u64 {
        (16 << 20) + self.jobs().map(|job| job.memory).sum::<u64>()
    }

    /// What the firmware has counted, in units of 2^-`shift` J.
    pub fn energy_counter(&self, shift: u32) -> u64 {
        ((self.joules - self.counter_start) * f64::from(1 << shift)) as u64
    }

    /// Resumes the GPU for one of its users, and restarts its timer.
    pub(crate) fn resume(&mut self) {
        (self.asleep_since, self.resumes_at) = (None, None);
        self.last_busy = self.last_busy.max(self.now);
    }

    /// `pm_runtime_get_sync`, and then `pm_runtime_put_autosuspend`, for the use of a file.
    pub(crate) fn wake(&mut self, file: &str) {
        if let Some(end) = self.resumes_at {
            (self.returns_at, self.last_busy) = (end, end);
        } else if self.is_asleep() {
            self.woken_by.push(file.to_owned());
            self.returns_at = self.now + self.board.resume_time;
            self.last_busy = self.returns_at;
        }
        self.resume();
    }

    /// A request to the firmware or the sensor's chip, which may be slow or fail.
    pub(crate) fn ask_firmware(&mut self) -> io::Result<()> {
        self.returns_at = self.returns_at.max(self.now) + self.latency;
        self.firmware_error.map_or(Ok(()), fail)
    }

    /// The same, with the GPU held awake until it returns.
    pub(crate) fn wake_and_ask(&mut self, file: &str) -> io::Result<()> {
        self.wake(file);
        let result = self.ask_firmware();
        self.last_busy = self.returns_at;
        result
    }

    pub(crate) fn advance_to(&mut self, end: Duration) {
        if let Some(resumed) = self.resumes_at.filter(|&moment| moment <= end) {
            self.run_until(resumed);
            self.resume();
        }
        if !self.may_sleep() {
            self.asleep_since = None;
            self.last_busy = self.last_busy.max(end);
        }
        // drivers/base/power/runtime.c, pm_runtime_autosuspend_expiration.
        if let Some(delay) = self.board.autosuspend
            && !self.is_asleep()
            && self.last_busy + delay <= end
        {
            self.run_until(self.last_busy + delay);
            self.asleep_since = Some(self.now);
        }
        self.run_until(end);
    }

    /// Lets time pass in which nothing changes.
    fn run_until(&mut self, end: Duration) {
        let span = end.saturating_sub(self.now);
        let watts = self.watts();
        self.now += span;
        self.swing += (watts - self.last_draw).abs();
        self.last_draw = watts;
        self.joules += watts * span.as_secs_f64();
        if self.is_asleep() {
            self.suspended_time += span;
            return;
        }
        let busy = span * self.load() / 100;
        // amdgpu_fence.c and xe_ring_ops.c: a job raises one when it ends.
        self.interrupts += u64::from(!busy.is_zero() && self.load() < 100);
        self.idle_time += span - busy;
        self.fan_turns += f64::from(self.fan_rpm()) / 60.0 * span.as_secs_f64();
        for job in self.job.iter_mut().chain(&mut self.programs) {
            job.busy += span * job.load / 100;
        }
    }
}
