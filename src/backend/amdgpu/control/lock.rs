//! The three ways in which the driver can hold a clock, and what is written for each.

use super::{
    super::{AmdGpu, clock_table},
    LEVEL, failed_if_refused,
    note::Step,
    overdrive::{self, Ends},
    unsupported_if_refused,
};
use crate::gpu::{Clock, Frequency, Result};

pub const MANUAL: &str = "manual";

// The note's keys. Each end has its own, since the owner may move just one.
pub const LOW: &str = "graphics minimum";
pub const HIGH: &str = "graphics maximum";
pub const MEMORY_TOP: &str = "memory maximum";

pub fn levels_key(clock: Clock) -> &'static str {
    if clock == Clock::Graphics { "graphics levels" } else { "memory levels" }
}

/// What one clock is held to.
pub enum Lock {
    /// The graphics clock's ends, where overdrive can move them.
    Ends(Ends),
    /// MI300 takes no levels for its memory, and no minimum.
    MemoryTop(Frequency),
    /// The numbers of some of a clock's levels. The driver does not show which were chosen.
    Levels(Clock, String),
}

impl Lock {
    fn values(&self) -> Vec<(&'static str, String)> {
        let text = |rate: &Frequency| rate.megahertz().to_string();
        match self {
            Self::Ends((low, high)) => vec![(LOW, text(low)), (HIGH, text(high))],
            Self::MemoryTop(top) => vec![(MEMORY_TOP, text(top))],
            Self::Levels(clock, numbers) => vec![(levels_key(*clock), numbers.clone())],
        }
    }

    /// The steps to another lock of the same kind.
    pub fn steps_to(&self, other: &Self) -> Vec<Step> {
        let pairs = self.values().into_iter().zip(other.values());
        pairs.map(|((key, from), (_, to))| Step::new(key, from, to)).collect()
    }

    pub fn write(&self, gpu: &AmdGpu) -> Result<()> {
        match self {
            Self::Ends(ends) => overdrive::move_ends(gpu.dir(), *ends),
            Self::MemoryTop(top) => overdrive::limit_memory(gpu.dir(), *top),
            Self::Levels(clock, numbers) => {
                let written = gpu.dir().write(clock_table::file(*clock), numbers);
                // Most APUs take no levels.
                if gpu.is_apu() {
                    written.map_err(unsupported_if_refused)
                } else {
                    written.map_err(failed_if_refused)
                }
            }
        }
    }

    /// Writes a lock that the driver takes only in manual mode, and leaves the card at `level`.
    pub fn write_in_manual(&self, gpu: &AmdGpu, level: &str) -> Result<()> {
        gpu.dir().write(LEVEL, MANUAL).map_err(failed_if_refused)?;
        let written = self.write(gpu);
        if level == MANUAL {
            return written;
        }
        // Any other level sets all clocks by itself. The lock is still written first, since Linux
        // 6.12 keeps an Instinct's last edits, and the owner's next commit would bring ours back.
        gpu.dir().write(LEVEL, level).map_err(failed_if_refused)
    }
}
