//! Energy is within 2% of the truth over the time that could be measured, and never falls. A
//! shutdown is no excuse.

use std::time::Duration;

use crate::simulation::TICK;
use drivers::{Hardware, Model};

use crate::{Check, ensure};

/// A sleeping GPU's count is known again only from the first sample after it wakes, so many
/// seconds later.
const FIRST_SAMPLE: f64 = 0.3;

/// What the library could know of a stretch of time.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// It could read the GPU throughout.
    Clear,
    /// It may or may not have been able to.
    Poor,
    /// It was stopped for seconds.
    Stopped,
}

/// The bounds on what one GPU's energy may have risen by since a reading.
pub struct Ledger {
    /// The reading that the bounds count from, and the latest one, in joules.
    start: f64,
    latest: f64,
    least: f64,
    most: f64,
    /// What a counter holds, but could not be read for without keeping its GPU awake.
    unread: f64,
    /// Sampling places a step in power only to within the time between two samples.
    blur: f64,
    /// The GPU's `joules` and `swing`, and the length of the last stretch, when last brought up to date.
    joules: f64,
    swing: f64,
    span: Duration,
}

/// Whether the driver has an energy counter that can be trusted.
fn has_counter(gpu: &Hardware) -> bool {
    matches!(gpu.board.model, Model::Mi100 | Model::Mi210 | Model::Mi300X | Model::ArcB580)
}

/// Whether reading the counter would keep the GPU awake.
fn counter_lags(gpu: &Hardware) -> bool {
    has_counter(gpu) && gpu.board.autosuspend.is_some()
}

/// Whether 32 bits of 2^-16 J have overflowed in the last `joules`. Intel's hold four times as much.
fn has_wrapped(gpu: &Hardware, joules: f64) -> bool {
    (gpu.energy_counter(0) % 65_536) as f64 <= joules
}

impl Ledger {
    /// Starts from a reading. `is_seen_busy`: the library must have noticed that the GPU works.
    pub fn new(reading: f64, gpu: &Hardware, is_clear: bool, is_seen_busy: bool) -> Self {
        // A GPU that is being left to fall asleep gives a count that is a few seconds old.
        let age = if counter_lags(gpu) && !is_seen_busy { 4.0 } else { 0.0 };
        // Under a fault, the sample behind the reading may be a second old.
        let mut doubt = if is_clear { 0.0 } else { 1.0 };
        if counter_lags(gpu) && gpu.is_asleep() {
            doubt += FIRST_SAMPLE;
        }
        Self {
            start: reading,
            latest: reading,
            least: 0.0,
            most: age * gpu.watts().max(f64::from(gpu.board.idle_draw) / 1000.0),
            unread: 0.0,
            blur: doubt * f64::from(gpu.board.peak_draw) / 1000.0,
            joules: gpu.joules,
            swing: gpu.swing,
            span: TICK,
        }
    }

    /// Enters the time since the last call.
    pub fn enter(&mut self, gpu: &Hardware, span: Duration, sight: Sight, is_seen_busy: bool) {
        let (used, swing) = (gpu.joules - self.joules, gpu.swing - self.swing);
        let second = Duration::from_secs(1);
        // A step at the very start of a stretch was last sampled in the stretch before.
        let gap = if sight == Sight::Clear { span.max(self.span).max(TICK) } else { second };
        (self.joules, self.swing) = (gpu.joules, gpu.swing);
        if !span.is_zero() {
            self.span = span.min(second);
        }
        if has_counter(gpu) {
            self.most += used;
            // 64 bits keep the count through any absence. In 32, a wrap can look like a reset.
            let is_wide = matches!(gpu.board.model, Model::Mi210 | Model::Mi300X);
            let is_kept = match sight {
                Sight::Clear => true,
                Sight::Poor => false,
                Sight::Stopped => is_wide || !has_wrapped(gpu, used),
            };
            if is_kept {
                self.unread += used;
            }
            if !counter_lags(gpu) || (is_seen_busy && sight == Sight::Clear) {
                self.least += std::mem::take(&mut self.unread);
            }
            return;
        }
        self.blur += swing * gap.as_secs_f64();
        match sight {
            Sight::Clear => {
                self.least += used;
                self.most += used;
            }
            Sight::Poor => self.most += used,
            Sight::Stopped => {}
        }
        if sight != Sight::Clear {
            // The samples on either side of a gap lie up to a tick away from it.
            self.least -= gpu.watts() * span.min(2 * TICK).as_secs_f64();
        }
    }

    /// A counter that restarts takes with it what had not been read.
    pub fn note_restart(&mut self, gpu: &Hardware) {
        if has_counter(gpu) {
            (self.least, self.unread) = (0.0, 0.0);
        }
    }

    /// Checks a reading. `is_clear`: no fault kept the library from taking it afresh.
    pub fn check(
        &mut self,
        reading: f64,
        gpu: &Hardware,
        is_clear: bool,
        is_seen_busy: bool,
    ) -> Check {
        ensure!(reading >= self.latest, "energy: it fell from {} J to {reading} J", self.latest);
        self.latest = reading;
        let risen = reading - self.start;
        // Counters and readings are rounded, to well under a millijoule.
        let blur = self.blur + 0.001;
        let (least, most) = (self.least * 0.98 - blur, self.most * 1.02 + blur);
        ensure!(
            risen <= most,
            "energy: it rose by {risen:.3} J, and at most {:.3} J were measurable",
            self.most
        );
        if !is_clear {
            return Ok(());
        }
        ensure!(
            risen >= least,
            "energy: it rose by {risen:.3} J, and {:.3} J were measurable",
            self.least
        );
        // Each stretch is judged alone, or a long job would hide the error in a short one.
        if !counter_lags(gpu) || is_seen_busy {
            *self = Self { span: self.span, ..Self::new(reading, gpu, is_clear, is_seen_busy) };
        }
        Ok(())
    }
}
