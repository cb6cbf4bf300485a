//! A setter has done what was asked, or has refused and changed nothing.

use drivers::{Board, Controls, Megahertz, Model};
use omnivml::{
    Device, Result,
    gpu::{Clock, Frequency, Percent, Power},
};

use crate::{Check, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// In percent of the default.
    PowerLimit(u32),
    FanSpeed(u32),
    AutomaticFan,
    /// The ends are in either order.
    Lock(Clock, End, End),
    Unlock(Clock),
}

/// One end of a range of clocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// One of the clock's levels, modulo their number.
    Level(usize),
    /// In megahertz.
    At(u32),
}

fn levels(board: &Board, clock: Clock) -> &'static [u32] {
    if clock == Clock::Graphics { board.graphics } else { board.memory_clocks }
}

pub fn range(board: &Board, clock: Clock, ends: [End; 2]) -> Megahertz {
    let levels = levels(board, clock);
    let [a, b] = ends.map(|end| match end {
        End::Level(index) => levels[index % levels.len()],
        End::At(megahertz) => megahertz,
    });
    Megahertz { min: a.min(b), max: a.max(b) }
}

fn watts(board: &Board, percent: u32) -> u32 {
    board.power_limits.map_or(100, |[_, default, _]| default) * percent / 100
}

pub fn limits_of(controls: &mut Controls, clock: Clock) -> &mut Megahertz {
    if clock == Clock::Graphics { &mut controls.graphics } else { &mut controls.memory }
}

/// Whether a clock keeps to `asked`, and still has all of that range that it can run in.
fn holds(board: &Board, clock: Clock, asked: Megahertz, held: Megahertz) -> bool {
    let levels = levels(board, clock);
    let all = Megahertz::spanning(levels);
    // Some drivers refuse equal ends, which a megahertz between them gets round.
    let is_within = held.min + 1 >= asked.min && held.max <= asked.max + 1;
    let is_covered = |megahertz: u32| {
        !(asked.min..=asked.max).contains(&megahertz)
            || (held.min <= megahertz + 1 && megahertz <= held.max + 1)
    };
    let mut speeds = levels.to_vec();
    if clock == Clock::Graphics && board.is_fine_grained {
        speeds.extend([asked.min, asked.max].map(|end| end.clamp(all.min, all.max)));
    }
    is_within && speeds.into_iter().all(is_covered)
}

impl Change {
    pub const RESETS: [Self; 4] = [
        Self::Unlock(Clock::Graphics),
        Self::Unlock(Clock::Memory),
        Self::AutomaticFan,
        Self::PowerLimit(100),
    ];

    pub fn make(self, device: &Device, board: &Board) -> Result<()> {
        match self {
            Self::PowerLimit(percent) => device
                .set_power_limit(Power::from_milliwatts(u64::from(watts(board, percent)) * 1000)?),
            Self::FanSpeed(percent) => device.set_fan_speed(0, Percent::new(percent.into())?),
            Self::AutomaticFan => device.reset_fan(0),
            Self::Lock(clock, a, b) => {
                let Megahertz { min, max } = range(board, clock, [a, b]);
                let frequency = |megahertz: u32| Frequency::from_megahertz(megahertz.into());
                device.lock_clock(clock, frequency(min)?..=frequency(max)?).map(drop)
            }
            Self::Unlock(clock) => device.unlock_clock(clock),
        }
    }

    /// Whether the driver offers a way to do it, so that a healthy card may not refuse.
    pub fn is_possible(self, board: &Board) -> bool {
        use Model::*;
        match self {
            _ if !board.model.is_amdgpu() => false,
            Self::PowerLimit(percent) => board
                .power_limits
                .is_some_and(|[min, _, max]| (min..=max).contains(&watts(board, percent))),
            Self::FanSpeed(percent) if board.model == Rx7900Xtx => percent >= 15,
            Self::FanSpeed(_) | Self::AutomaticFan => board.has_fan,
            Self::Unlock(clock) => {
                clock == Clock::Graphics
                    || matches!(board.model, Rx6600 | Rx6900Xt | Rx7900Xtx | Mi300X)
            }
            Self::Lock(clock, a, b) => {
                let (asked, levels) = (range(board, clock, [a, b]), levels(board, clock));
                let all = Megahertz::spanning(levels);
                let is_on_levels = levels.contains(&asked.min) && levels.contains(&asked.max);
                match (clock, board.model) {
                    (_, Rx6600) | (Clock::Graphics, Mi100) | (Clock::Memory, Rx6900Xt) => {
                        is_on_levels
                    }
                    (Clock::Graphics, _) => all.min <= asked.min && asked.max <= all.max,
                    // Only its maximum can be set.
                    (_, Mi300X) => is_on_levels && asked.min == all.min && asked.max > all.min,
                    _ => false,
                }
            }
        }
    }

    pub fn check(
        self,
        board: &Board,
        result: Result<()>,
        [before, mut after]: [Controls; 2],
        is_healthy: bool,
        was_reset: bool,
    ) -> Check {
        if let Err(error) = result {
            // A reset of the card drops chosen levels unseen. To undo a change then brings them back.
            if let Self::Lock(clock, ..) | Self::Unlock(clock) = self
                && was_reset
            {
                *limits_of(&mut after, clock) = *limits_of(&mut { before }, clock);
            }
            ensure!(
                after == before,
                "setters: {self:?} gave {error:?}, but made {after:?} of {before:?}"
            );
            ensure!(!is_healthy || !self.is_possible(board), "setters: {self:?} gave {error:?}");
            return Ok(());
        }
        let mut expected = before;
        match self {
            Self::PowerLimit(percent) => expected.power_limit = Some(watts(board, percent)),
            Self::AutomaticFan => expected.fan = None,
            Self::FanSpeed(percent) => {
                let is_near = |duty: u32| (duty * 100).abs_diff(percent * 255) <= 100;
                ensure!(
                    after.fan.is_some_and(is_near),
                    "setters: {self:?} set {:?} of 255",
                    after.fan
                );
                expected.fan = after.fan;
            }
            Self::Lock(clock, a, b) => {
                let (asked, held) = (range(board, clock, [a, b]), *limits_of(&mut after, clock));
                ensure!(
                    holds(board, clock, asked, held),
                    "setters: a lock of {clock:?} to {asked:?} holds {held:?}"
                );
                *limits_of(&mut expected, clock) = held;
                expected.is_forced = after.is_forced;
            }
            Self::Unlock(clock) => {
                *limits_of(&mut expected, clock) = Megahertz::spanning(levels(board, clock));
                expected.is_forced = after.is_forced;
            }
        }
        ensure!(after == expected, "setters: {self:?} made {after:?} of {before:?}");
        Ok(())
    }
}
