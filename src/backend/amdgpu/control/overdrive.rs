//! `pp_od_clk_voltage`, which moves the two ends between which the graphics clock is free. APUs and
//! Instincts from MI200 on always have it, and Radeons only with overdrive on.
//!
//! Its own reset, `r`, is never used: that also erases the owner's voltages and fan settings.

use super::{super::clock_table, failed_if_refused};
use crate::{
    gpu::{Clock, Error, Frequency, Result},
    machine::Dir,
    util::text,
};

pub const FILE: &str = "pp_od_clk_voltage";

/// A clock's lowest and highest rate.
pub type Ends = (Frequency, Frequency);

pub struct Overdrive {
    pub ends: Ends,
    /// How far the ends can be moved. Instincts do not say.
    pub allowed: Option<Ends>,
    pub memory_top: Option<Frequency>,
}

impl Overdrive {
    /// `None` if there are no two ends that can be moved and moved back.
    pub fn read(dir: &Dir) -> Result<Option<Self>> {
        if !dir.has(FILE) {
            return Ok(None);
        }
        // The file is empty on some chips. One that cannot be read just now is not the lack of one.
        let text = dir.read(FILE, |bytes| text::clean(bytes).unwrap_or_default());
        let text = text.map_err(|error| match Error::from(error) {
            Error::NotSupported => Error::Failed,
            error => error,
        })?;
        Ok(Self::parse(&text).ok().filter(Self::can_be_put_back))
    }

    /// Cards with fixed levels list more than two rows, and RDNA 4 has only an offset.
    pub fn parse(table: &str) -> Result<Self> {
        let section = text::pairs(table, ':')
            .skip_while(|(key, _)| !matches!(*key, "OD_SCLK" | "GFXCLK"))
            .skip(1)
            .take_while(|(key, _)| key.parse::<u32>().is_ok());
        let rows = section.map(|(_, row)| clock_table::rate(row)).collect::<Result<Vec<_>>>()?;
        let [low, high] = rows[..] else { return Err(Error::NotSupported) };
        let range = text::field(table, ':', "SCLK").unwrap_or_default();
        let mut limits = range.split_whitespace().filter_map(|word| clock_table::rate(word).ok());
        Ok(Self {
            ends: (low, high),
            allowed: limits.next().zip(limits.next()),
            memory_top: clock_table::overdrive_top(table, Clock::Memory).ok(),
        })
    }

    fn can_be_put_back(&self) -> bool {
        self.allowed.is_none_or(|(low, high)| low <= self.ends.0 && self.ends.1 <= high)
    }

    /// The range that an APU can run in. It cannot be overclocked, and has no memory of its own.
    pub fn apu_range(&self) -> Option<Ends> {
        if self.memory_top.is_none() { self.allowed } else { None }
    }

    /// A Radeon's ends hold at any performance level. Other chips take theirs only in `manual`, and
    /// lose them when that ends.
    pub fn needs_manual(&self) -> bool {
        self.allowed.is_none() || self.apu_range().is_some()
    }
}

fn send(dir: &Dir, command: &str) -> Result<()> {
    dir.write(FILE, command).map_err(failed_if_refused)
}

pub fn move_ends(dir: &Dir, to: Ends) -> Result<()> {
    let now = Overdrive::read(dir)?.ok_or(Error::Failed)?;
    commit_ends(dir, now.ends, to)
}

fn commit_ends(dir: &Dir, from: Ends, to: Ends) -> Result<()> {
    let mut edits = [(0, to.0), (1, to.1)];
    // A Radeon's driver lets neither end pass the other, even before the commit.
    if to.0 > from.1 {
        edits.reverse();
    }
    for (end, rate) in edits {
        send(dir, &format!("s {end} {}", rate.megahertz()))?;
    }
    send(dir, "c")
}

/// Sets MI300's highest memory clock.
pub fn limit_memory(dir: &Dir, top: Frequency) -> Result<()> {
    let now = Overdrive::read(dir)?.ok_or(Error::Failed)?;
    send(dir, &format!("m 1 {}", top.megahertz()))?;
    // The commit would also take graphics edits that are left from an earlier lock.
    commit_ends(dir, now.ends, now.ends)
}
