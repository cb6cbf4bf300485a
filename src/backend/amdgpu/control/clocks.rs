//! Locking a clock to a range, and putting back what the lock replaced.

use std::io::ErrorKind;

use super::{
    super::{AmdGpu, clock_table},
    LEVEL, driver_series, failed_if_refused,
    lock::{HIGH, LOW, Lock, MANUAL, MEMORY_TOP, levels_key},
    note::{Change, Note, Step},
    overdrive::{Ends, Overdrive},
    run,
};
use crate::gpu::{Clock, ClockRange, Error, Frequency, LockChoices, Result};

/// The note's key for the limits that the card showed when we put it in manual mode.
const LIMITS: &str = "limits before manual";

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

    /// For a setter. The driver has a table only for a clock that has levels, and leaves it empty
    /// when the firmware does not answer.
    fn read_or_fail(gpu: &AmdGpu, clock: Clock) -> Result<Self> {
        match Self::read(gpu, clock) {
            Err(Error::NotSupported) if gpu.dir().has(clock_table::file(clock)) => {
                Err(Error::Failed)
            }
            result => result,
        }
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

    fn numbers(&self) -> String {
        self.0.iter().map(|level| level.0.to_string()).collect::<Vec<_>>().join(" ")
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

/// Whether a card that goes back to `auto` would be slower than before. Up to Linux 6.12 that level
/// holds the graphics clock to its table, which from RDNA 3 on ends well below the boost clock.
fn auto_ends_boost(gpu: &AmdGpu) -> Result<bool> {
    let is_rdna_3_or_later = gpu.gfx_target() >= 110_000 && !gpu.is_apu();
    Ok(is_rdna_3_or_later && driver_series(gpu)?.is_some_and(|series| series < (6, 13)))
}

/// The rate that the owner has for a setting which shows `shown`.
fn owners_rate(note: &Note, key: &str, shown: Frequency) -> Result<Frequency> {
    match note.owners(key)? {
        Some(megahertz) if note.ours(key).contains(&shown.megahertz().to_string()) => {
            Frequency::from_megahertz(megahertz)
        }
        _ => Ok(shown),
    }
}

/// The highest rate of the graphics clock without a lock of ours, given the one that is `shown`.
pub fn unlocked_top(gpu: &AmdGpu, shown: Frequency) -> Result<Frequency> {
    owners_rate(&Note::peek(gpu), HIGH, shown)
}

/// What the driver shows of a card's clocks.
struct Clocks<'a> {
    gpu: &'a AmdGpu,
    level: String,
    overdrive: Option<Overdrive>,
}

impl<'a> Clocks<'a> {
    /// Also takes from the note what the owner, or a reset of the card, has changed since.
    fn read(gpu: &'a AmdGpu, note: &mut Note) -> Result<Self> {
        let level = match gpu.dir().text(LEVEL) {
            Err(Error::NotSupported) if gpu.dir().has(LEVEL) => Err(Error::Failed),
            result => result,
        }?;
        let clocks = Self { gpu, level, overdrive: Overdrive::read(gpu.dir())? };
        if let Some(overdrive) = &clocks.overdrive {
            note.forget_if_retuned(LOW, overdrive.ends.0.megahertz());
            note.forget_if_retuned(HIGH, overdrive.ends.1.megahertz());
        }
        if let Some(top) = clocks.memory_top() {
            note.forget_if_retuned(MEMORY_TOP, top.megahertz());
        }
        if clocks.level != MANUAL {
            let locks = [Clock::Graphics, Clock::Memory].map(|clock| clocks.manual_keys(clock));
            for key in locks.concat().into_iter().chain([LEVEL, LIMITS]) {
                note.forget(key);
            }
        }
        Ok(clocks)
    }

    /// The highest memory clock, on the chips where that is how memory is locked: MI300 and later.
    fn memory_top(&self) -> Option<Frequency> {
        let is_mi300 = self.gpu.is_instinct() && self.gpu.gfx_target() >= 90400;
        if is_mi300 { self.overdrive.as_ref()?.memory_top } else { None }
    }

    /// The note's keys for a lock of `clock`, if that needs manual mode.
    fn manual_keys(&self, clock: Clock) -> Vec<&'static str> {
        match (clock, &self.overdrive) {
            (Clock::Graphics, Some(overdrive)) if overdrive.needs_manual() => vec![LOW, HIGH],
            (Clock::Graphics, Some(_)) => Vec::new(),
            (Clock::Memory, _) if self.memory_top().is_some() => vec![MEMORY_TOP],
            _ => vec![levels_key(clock)],
        }
    }

    fn owners_level(&self, note: &Note) -> Result<String> {
        Ok(note.owners(LEVEL)?.unwrap_or_else(|| self.level.clone()))
    }

    fn owners_ends(&self, note: &Note, overdrive: &Overdrive) -> Result<Ends> {
        let low = owners_rate(note, LOW, overdrive.ends.0)?;
        let high = owners_rate(note, HIGH, overdrive.ends.1)?;
        Ok((low.min(high), high))
    }

    /// Those of the owner's limits that the driver shows, and that would end with manual mode.
    fn owners_limits(&self, note: &Note) -> Result<String> {
        let mut rates = Vec::new();
        if let Some(overdrive) = self.overdrive.as_ref().filter(|it| it.needs_manual()) {
            let (low, high) = self.owners_ends(note, overdrive)?;
            rates.extend([low, high]);
        }
        if let Some(top) = self.memory_top() {
            rates.push(owners_rate(note, MEMORY_TOP, top)?);
        }
        Ok(rates.iter().map(|rate| rate.megahertz().to_string()).collect::<Vec<_>>().join(" "))
    }

    /// What `clock` is held to now, and what its owner had it at.
    fn now_and_owners(&self, note: &Note, clock: Clock) -> Result<(Lock, Lock)> {
        if let (Clock::Graphics, Some(overdrive)) = (clock, &self.overdrive) {
            return Ok((
                Lock::Ends(overdrive.ends),
                Lock::Ends(self.owners_ends(note, overdrive)?),
            ));
        }
        if let (Clock::Memory, Some(top)) = (clock, self.memory_top()) {
            let owners = owners_rate(note, MEMORY_TOP, top)?;
            return Ok((Lock::MemoryTop(top), Lock::MemoryTop(owners)));
        }
        let key = levels_key(clock);
        let owners = match note.owners(key)? {
            Some(numbers) => numbers,
            None => {
                let levels = Levels::read_or_fail(self.gpu, clock)?;
                let top = levels.ends().1;
                match self.owners_level(note)?.as_str() {
                    "high" | "profile_peak" => levels.within((top, top))?.numbers(),
                    _ => levels.numbers(),
                }
            }
        };
        let now = note.ours(key).first().unwrap_or(&owners).clone();
        Ok((Lock::Levels(clock, now), Lock::Levels(clock, owners)))
    }

    /// How far a lock may move the graphics clock's ends: never above the owner's upper one.
    fn bounds(&self, note: &Note, overdrive: &Overdrive) -> Result<Ends> {
        let owners = self.owners_ends(note, overdrive)?;
        let lowest = match overdrive.allowed {
            Some(allowed) => allowed.0,
            // On Linux 6.12 an Instinct's table shows only the present lock.
            None => Levels::read_or_fail(self.gpu, Clock::Graphics)?.ends().0.min(owners.0),
        };
        Ok((lowest, owners.1))
    }

    /// The memory's levels up to the owner's highest.
    fn memory_levels(&self, note: &Note, top: Frequency) -> Result<Levels> {
        let owners = owners_rate(note, MEMORY_TOP, top)?;
        Levels::read_or_fail(self.gpu, Clock::Memory)?.within((Frequency::default(), owners))
    }

    /// The lock that keeps `clock` within `asked`, and the range that it then runs in.
    fn plan(&self, note: &Note, clock: Clock, asked: Ends) -> Result<(Lock, Ends)> {
        let owners_level = self.owners_level(note)?;
        // The other levels are ceilings of the owner's, at rates that the driver does not tell.
        if !matches!(owners_level.as_str(), "auto" | "high" | "profile_peak" | MANUAL) {
            return Err(Error::OwnerHasControl);
        }
        if let (Clock::Graphics, Some(overdrive)) = (clock, &self.overdrive) {
            let bounds = self.bounds(note, overdrive)?;
            let (mut low, mut high) = overlap(asked, bounds)?;
            // Most Instinct drivers refuse equal ends, so those are set a megahertz apart.
            if overdrive.allowed.is_none() && low == high {
                if low > bounds.0 {
                    low = minus_one(low)?;
                } else if high < bounds.1 {
                    high = plus_one(high)?;
                } else {
                    return Err(Error::OwnerHasControl);
                }
            }
            return Ok((Lock::Ends((low, high)), (low, high)));
        }
        if let (Clock::Memory, Some(top)) = (clock, self.memory_top()) {
            let levels = self.memory_levels(note, top)?;
            let (low, high) = levels.within(asked)?.ends();
            if low != levels.ends().0 {
                return Err(Error::InvalidArgument);
            }
            // The driver refuses equal ends, and the firmware runs only at its levels.
            let top = if high == low { plus_one(high)? } else { high };
            return Ok((Lock::MemoryTop(top), (low, high)));
        }

        if clock == Clock::Memory && self.gpu.is_instinct() {
            return Err(Error::NotSupported);
        }
        if owners_level == "auto" && auto_ends_boost(self.gpu)? {
            return Err(Error::NotSupported);
        }
        // The owner may have chosen levels, and we could not put back what we cannot read.
        if owners_level == MANUAL {
            return Err(Error::OwnerHasControl);
        }
        let levels = Levels::read_or_fail(self.gpu, clock)?;
        let chosen = levels.within(asked)?;
        // Such a clock runs at any rate between its two rows. Half of that range cannot be had: its
        // one level in that half would pin it there.
        let is_free_between = clock == Clock::Graphics && levels.0.len() == 2;
        if is_free_between && chosen.ends() != overlap(asked, levels.ends())? {
            return Err(Error::InvalidArgument);
        }
        Ok((Lock::Levels(clock, chosen.numbers()), chosen.ends()))
    }

    /// Goes from one lock to another. `level` is the one to end at, if the lock needs manual mode.
    fn switch(
        &self,
        change: &mut Change,
        from: &Lock,
        to: &Lock,
        level: Option<&str>,
    ) -> Result<()> {
        let mut steps = from.steps_to(to);
        let Some(level) = level else {
            return change.make(&steps, || to.write(self.gpu), || from.write(self.gpu));
        };
        steps.push(Step::new(LEVEL, &self.level, level));
        change.make(
            &steps,
            || to.write_in_manual(self.gpu, level),
            || from.write_in_manual(self.gpu, &self.level),
        )
    }
}

/// A caller who may not change any clock should not be sent to try another range.
fn check_access(gpu: &AmdGpu, clock: Clock) -> Result<()> {
    match gpu.dir().access(LEVEL).map_err(|error| error.kind()) {
        Err(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            Err(Error::NoPermission)
        }
        Err(ErrorKind::NotFound) => Err(Error::NotSupported),
        _ if clock == Clock::Video => Err(Error::NotSupported),
        _ => Ok(()),
    }
}

/// Gives the range that the clock is now held in.
pub fn lock(gpu: &AmdGpu, clock: Clock, range: &ClockRange) -> Result<ClockRange> {
    check_access(gpu, clock)?;
    run(gpu, |change| {
        let clocks = Clocks::read(gpu, &mut change.note)?;
        let (wanted, held) = clocks.plan(&change.note, clock, (*range.start(), *range.end()))?;
        let (now, _) = clocks.now_and_owners(&change.note, clock)?;
        let needs_manual = !clocks.manual_keys(clock).is_empty();
        if needs_manual && clocks.level != MANUAL {
            change.note.remember(LIMITS, clocks.owners_limits(&change.note)?);
        }
        clocks.switch(change, &now, &wanted, needs_manual.then_some(MANUAL))?;
        Ok(held.0..=held.1)
    })
}

pub fn unlock(gpu: &AmdGpu, clock: Clock) -> Result<()> {
    check_access(gpu, clock)?;
    run(gpu, |change| {
        if change.note.is_empty() {
            return Ok(());
        }
        let clocks = Clocks::read(gpu, &mut change.note)?;
        let note = &mut change.note;
        let keys = clocks.manual_keys(clock);
        if keys.is_empty() {
            if !note.has(LOW) && !note.has(HIGH) {
                return Ok(());
            }
            let (now, owners) = clocks.now_and_owners(note, clock)?;
            return clocks.switch(change, &now, &owners, None);
        }

        // All clocks share manual mode. It stays for a lock of the other clock, and is the owner's
        // for good once they have set limits of their own in it.
        if note.owners(LIMITS)? != Some(clocks.owners_limits(note)?) {
            note.forget(LEVEL);
            note.forget(LIMITS);
        }
        let other = if clock == Clock::Graphics { Clock::Memory } else { Clock::Graphics };
        let is_shared = clocks.manual_keys(other).iter().any(|key| note.has(key));
        let level = if is_shared { clocks.level.clone() } else { clocks.owners_level(note)? };
        if keys.iter().any(|key| note.has(key)) {
            let (now, owners) = clocks.now_and_owners(note, clock)?;
            match clocks.switch(change, &now, &owners, Some(&level)) {
                // The lock was killed before it learnt that this chip takes no levels.
                Err(Error::NotSupported) if is_shared => change.note.forget(levels_key(clock)),
                result => result?,
            }
        } else if level != clocks.level {
            // A lock to the whole range has changed only the level.
            let write = |level: &str| gpu.dir().write(LEVEL, level).map_err(failed_if_refused);
            change.make(&[Step::new(LEVEL, MANUAL, &level)], || write(&level), || write(MANUAL))?;
        }
        if level != MANUAL {
            change.note.forget(LIMITS);
        }
        Ok(())
    })
}

/// What [`lock`] would take.
pub fn choices(gpu: &AmdGpu, clock: Clock) -> Result<LockChoices> {
    let levels = Levels::read(gpu, clock)?;
    let overdrive = Overdrive::read(gpu.dir()).ok().flatten();
    // The level makes no difference to this.
    let clocks = Clocks { gpu, level: String::new(), overdrive };
    if let (Clock::Graphics, Some(overdrive)) = (clock, &clocks.overdrive) {
        let (low, high) = clocks.bounds(&Note::peek(gpu), overdrive)?;
        return Ok(LockChoices::Between(low, high));
    }
    if let (Clock::Memory, Some(top)) = (clock, clocks.memory_top()) {
        return Ok(LockChoices::UpTo(clocks.memory_levels(&Note::peek(gpu), top)?.rates()));
    }
    Ok(LockChoices::Levels(levels.rates()))
}
