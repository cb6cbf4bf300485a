//! Locking a clock to a range: by moving its ends where overdrive can, else by choosing its levels.
//!
//! The driver has one manual mode for all clocks, and does not show which levels were chosen. So a
//! reset frees the other clock too, unless overdrive shows that clock's lock.

use std::{io::ErrorKind, ops::RangeInclusive};

use super::{
    super::{AmdGpu, clock_table},
    overdrive::{Ends, Overdrive},
    unsupported_if_refused,
};
use crate::gpu::{Clock, Error, Frequency, Gpu, LockChoices, Result};

const MODE: &str = "power_dpm_force_performance_level";

/// A clock's levels from lowest to highest, each with the number that selects it. There is at
/// least one.
struct Levels(Vec<(u32, Frequency)>);

impl Levels {
    fn read(gpu: &AmdGpu, clock: Clock) -> Result<Self> {
        let mut levels: Vec<_> =
            clock_table::read(gpu.dir(), clock, |table| Ok(table.levels().collect()))?;
        levels.sort_by_key(|level| level.1);
        if levels.is_empty() { Err(Error::NotSupported) } else { Ok(Self(levels)) }
    }

    fn ends(&self) -> Ends {
        (self.0[0].1, self.0[self.0.len() - 1].1)
    }

    fn rates(&self) -> Vec<Frequency> {
        self.0.iter().map(|level| level.1).collect()
    }

    fn within(&self, (low, high): Ends) -> Result<Self> {
        let levels: Vec<_> =
            self.0.iter().copied().filter(|level| (low..=high).contains(&level.1)).collect();
        if levels.is_empty() { Err(Error::InvalidArgument) } else { Ok(Self(levels)) }
    }

    fn select(&self, gpu: &AmdGpu, clock: Clock) -> Result<()> {
        let numbers: Vec<_> = self.0.iter().map(|level| level.0.to_string()).collect();
        gpu.dir().write(clock_table::file(clock), numbers.join(" ")).map_err(unsupported_if_refused)
    }
}

/// The part of `asked` that lies within `bounds`.
fn overlap(asked: Ends, bounds: Ends) -> Result<Ends> {
    let (low, high) = (asked.0.max(bounds.0), asked.1.min(bounds.1));
    if low <= high { Ok((low, high)) } else { Err(Error::InvalidArgument) }
}

fn plus_one(rate: Frequency) -> Result<Frequency> {
    Frequency::from_megahertz(u64::from(rate.megahertz()) + 1)
}

fn minus_one(rate: Frequency) -> Result<Frequency> {
    Frequency::from_megahertz(rate.megahertz().saturating_sub(1).into())
}

fn is_mi300(gpu: &AmdGpu) -> bool {
    gpu.is_instinct() && gpu.gfx_target() >= 90400
}

/// Runs `change` in manual mode, which the driver needs for any limit on a clock. If it fails,
/// `undo` runs and the mode is put back.
fn in_manual_mode<T>(
    gpu: &AmdGpu,
    change: impl FnOnce() -> Result<T>,
    undo: impl FnOnce() -> Result<()>,
) -> Result<T> {
    let mode = gpu.dir().text(MODE)?;
    gpu.dir().write(MODE, "manual").map_err(unsupported_if_refused)?;
    let result = change();
    if result.is_err() {
        let _ = undo();
        // The firmware that failed the change may fail once more, and nothing else would undo this.
        if gpu.dir().write(MODE, &mode).is_err() {
            let _ = gpu.dir().write(MODE, &mode);
        }
    }
    result
}

/// Gives the range that the clock is now held in.
pub fn lock(
    gpu: &AmdGpu,
    clock: Clock,
    range: &RangeInclusive<Frequency>,
) -> Result<RangeInclusive<Frequency>> {
    // A caller who may not lock any range should not be sent to try another.
    if gpu.dir().access(MODE).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
        return Err(Error::NoPermission);
    }
    let asked = (*range.start(), *range.end());
    let levels = Levels::read(gpu, clock)?;
    let (low, high) = match (clock, Overdrive::read(gpu.dir())?) {
        (Clock::Graphics, Some(overdrive)) => lock_ends(gpu, &overdrive, &levels, asked),
        (Clock::Memory, Some(overdrive)) if is_mi300(gpu) => {
            limit_memory(gpu, &overdrive, &levels, asked)
        }
        _ => lock_levels(gpu, clock, &levels, asked),
    }?;
    Ok(low..=high)
}

/// Whether a table's two rows are the ends of a clock that runs at any rate between them.
fn is_free_between(clock: Clock, levels: &Levels) -> bool {
    clock == Clock::Graphics && levels.0.len() == 2
}

fn lock_levels(gpu: &AmdGpu, clock: Clock, levels: &Levels, asked: Ends) -> Result<Ends> {
    let chosen = levels.within(asked)?;
    // Half of such a clock's range cannot be had: its one level in that half would pin it there.
    if is_free_between(clock, levels) && chosen.ends() != overlap(asked, levels.ends())? {
        return Err(Error::InvalidArgument);
    }
    in_manual_mode(gpu, || chosen.select(gpu, clock), || Ok(()))?;
    Ok(chosen.ends())
}

/// MI300 takes no levels for its memory, and no minimum.
fn limit_memory(gpu: &AmdGpu, overdrive: &Overdrive, levels: &Levels, asked: Ends) -> Result<Ends> {
    let (lowest, highest) = levels.ends();
    let (low, high) = levels.within(asked)?.ends();
    if low != lowest {
        return Err(Error::InvalidArgument);
    }
    // The driver refuses equal ends, and the firmware runs only at its levels.
    let top = if high == low && high < highest { plus_one(high)? } else { high };
    in_manual_mode(
        gpu,
        || overdrive.limit_memory(gpu.dir(), top),
        || overdrive.limit_memory(gpu.dir(), overdrive.memory_top.unwrap_or(highest)),
    )?;
    Ok((low, high))
}

/// The graphics clock's range without a lock or an overclock.
fn usual_ends(gpu: &AmdGpu, levels: &Levels) -> Ends {
    // On some chips the table follows the lock, while KFD's figure is from when the driver loaded.
    let (lowest, highest) = levels.ends();
    (lowest, highest.max(gpu.rated_clock(Clock::Graphics).unwrap_or(highest)))
}

fn is_narrower(ends: Ends, than: Ends) -> bool {
    ends.0 > than.0 || ends.1 < than.1
}

/// The ends to set on a card that says how far they can be moved.
fn ends_within(allowed: Ends, overdrive: &Overdrive, usual: Ends, asked: Ends) -> Result<Ends> {
    let now = overdrive.ends;
    let (mut low, mut high) = overlap(asked, allowed)?;
    // An APU cannot be overclocked, and automatic mode undoes its lock.
    if overdrive.memory_top.is_none() {
        return Ok((low, high));
    }
    // An upper end beyond what is allowed means "no limit", not "overclock as far as possible".
    if asked.1 > allowed.1 {
        high = usual.1.max(now.1).clamp(low, allowed.1);
    }
    // Narrower ends are the only sign by which a later process tells a lock from an overclock.
    let is_a_lock = high != now.1 || is_narrower(now, usual);
    if is_a_lock && !is_narrower((low, high), usual) && usual.0 < high {
        low = plus_one(usual.0)?;
    }
    Ok((low, high))
}

fn lock_ends(gpu: &AmdGpu, overdrive: &Overdrive, levels: &Levels, asked: Ends) -> Result<Ends> {
    let (dir, before) = (gpu.dir(), overdrive.ends);
    let move_to = |ends| overdrive.move_ends(dir, before, ends).map(|()| ends);
    let undo = || overdrive.restore_ends(dir);
    if let Some(allowed) = overdrive.allowed {
        let ends = ends_within(allowed, overdrive, usual_ends(gpu, levels), asked)?;
        return in_manual_mode(gpu, || move_to(ends), undo);
    }

    // Most Instinct drivers refuse equal ends, so those are set a megahertz apart.
    let move_within = |bounds: Ends| {
        let (low, high) = overlap(asked, bounds)?;
        match move_to((low, high)) {
            Err(Error::InvalidArgument) if low == high && low > bounds.0 => {
                move_to((minus_one(low)?, high))
            }
            Err(Error::InvalidArgument) if low == high => move_to((low, plus_one(high)?)),
            result => result,
        }
    };
    if is_mi300(gpu) || !dir.says(MODE, "manual") {
        overlap(asked, levels.ends())?;
        return in_manual_mode(gpu, || move_within(levels.ends()), undo);
    }
    // A locked MI200 shows only its present lock. Its own range shows once that is reset.
    let relock = || match move_to(asked) {
        Err(Error::InvalidArgument) => {
            overdrive.reset_ends(dir)?;
            move_within(Levels::read(gpu, Clock::Graphics)?.ends())
        }
        result => result,
    };
    in_manual_mode(gpu, relock, undo)
}

pub fn unlock(gpu: &AmdGpu, clock: Clock) -> Result<()> {
    let dir = gpu.dir();
    let automatic = || dir.write(MODE, "auto").map_err(unsupported_if_refused);
    // Outside manual mode the ends are the owner's overclock, not a lock.
    if dir.text(MODE)? != "manual" {
        return automatic();
    }
    let Some(overdrive) = Overdrive::read(dir)? else { return automatic() };
    if clock == Clock::Graphics {
        let result = overdrive.reset_ends(dir).and_then(|()| automatic());
        if result.is_err() {
            let _ = overdrive.restore_ends(dir);
        }
        return result;
    }
    if !is_narrower(overdrive.ends, usual_ends(gpu, &Levels::read(gpu, Clock::Graphics)?)) {
        return automatic();
    }
    // The graphics clock is locked. Manual mode must stay, or its reset would not know that.
    let levels = Levels::read(gpu, clock)?;
    if clock == Clock::Memory && is_mi300(gpu) {
        return overdrive.limit_memory(dir, levels.ends().1);
    }
    match levels.select(gpu, clock) {
        // A chip that takes no levels for this clock has none to free.
        Err(Error::NotSupported) => Ok(()),
        result => result,
    }
}

/// What [`lock`] would take.
pub fn choices(gpu: &AmdGpu, clock: Clock) -> Result<LockChoices> {
    let levels = Levels::read(gpu, clock)?;
    Ok(match (clock, Overdrive::read(gpu.dir())?) {
        (Clock::Graphics, Some(overdrive)) => {
            let (low, high) = overdrive.allowed.unwrap_or_else(|| usual_ends(gpu, &levels));
            LockChoices::Between(low, high)
        }
        (Clock::Memory, Some(_)) if is_mi300(gpu) => LockChoices::UpTo(levels.rates()),
        _ => LockChoices::Levels(levels.rates()),
    })
}
