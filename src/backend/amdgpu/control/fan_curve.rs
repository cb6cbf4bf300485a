//! The fan curve of RDNA 3 and 4, which is there only with overdrive on. The text and the commands
//! are those of `smu_v13_0_0_ppt.c` and `smu_v14_0_2_ppt.c`.

use std::{fmt, str::FromStr};

use super::{
    failed_if_refused,
    note::{Change, Note, Step},
};
use crate::{
    gpu::{Error, Percent, Result},
    machine::Dir,
    util::text,
};

pub const FILE: &str = "gpu_od/fan_ctrl/fan_curve";
/// Whether the fan stops when the card is cool, whatever the curve says. Linux 6.13 added it.
const ZERO_RPM: &str = "gpu_od/fan_ctrl/fan_zero_rpm_enable";

const POINTS_KEY: &str = "fan curve";
const ZERO_RPM_KEY: &str = "fan may stop";

/// What each point is until someone sets it.
const UNSET: (u32, u32) = (0, 0);

/// Degrees and percent. As text they are such as `40C 35%, 60C 50%`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Points(Vec<(u32, u32)>);

impl Points {
    fn held_speed(&self) -> Option<Percent> {
        let speed = self.0.first()?.1;
        if self.0.contains(&UNSET) || self.0.iter().any(|point| point.1 != speed) {
            return None;
        }
        Percent::new(speed.into()).ok()
    }
}

impl fmt::Display for Points {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = self.0.iter().map(|(degrees, speed)| format!("{degrees}C {speed}%"));
        out.write_str(&points.collect::<Vec<_>>().join(", "))
    }
}

impl FromStr for Points {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',').map(pair).collect::<Result<_>>().map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Curve {
    points: Points,
    /// The lowest and highest that a point may have.
    degrees: (u32, u32),
    pub speeds: (Percent, Percent),
}

/// Two numbers with units, such as `25C 100C` or `40C 35%`.
fn pair(row: &str) -> Result<(u32, u32)> {
    let mut words = row.split_whitespace();
    let mut next = || text::number(words.next().unwrap_or_default().trim_end_matches(['C', '%']));
    Ok((next()?, next()?))
}

impl Curve {
    pub fn read(dir: &Dir) -> Result<Self> {
        dir.parse(FILE, Self::parse)
    }

    pub fn parse(table: &str) -> Result<Self> {
        let mut points = Vec::new();
        for (label, row) in text::pairs(table, ':') {
            if label.parse() == Ok(points.len()) {
                points.push(pair(row)?);
            }
        }
        let degrees = pair(text::field(table, ':', "FAN_CURVE(hotspot temp)")?)?;
        let (lowest, highest) = pair(text::field(table, ':', "FAN_CURVE(fan speed)")?)?;
        // Some boards' tables give a range of 0 to 0.
        if points.len() < 2 || degrees.0 >= degrees.1 || degrees.1 > 200 || lowest >= highest {
            return Err(Error::NotSupported);
        }
        let speeds = (Percent::new(lowest.into())?, Percent::new(highest.into())?);
        Ok(Self { points: Points(points), degrees, speeds })
    }

    /// The fan's speed, if the curve gives the same at every temperature.
    pub fn held_speed(&self) -> Option<Percent> {
        self.points.held_speed()
    }

    /// The points of a curve that gives `speed` at every temperature.
    fn flat(&self, speed: Percent) -> Result<Points> {
        if speed < self.speeds.0 || speed > self.speeds.1 {
            return Err(Error::InvalidArgument);
        }
        let (coolest, hottest) = self.degrees;
        let last = self.points.0.len() as u32 - 1;
        let point = |index| (coolest + (hottest - coolest) * index / last, speed.get());
        Ok(Points((0..=last).map(point).collect()))
    }
}

/// Everything that is changed to hold the fan.
struct Setting {
    points: Points,
    /// `None` if the driver has no such switch.
    may_stop: Option<u8>,
}

impl Setting {
    /// Also takes from the note what the owner has changed since.
    fn read(dir: &Dir, curve: &Curve, note: &mut Note) -> Result<Self> {
        let second_line = |text: &str| text::number(text.lines().nth(1).unwrap_or_default());
        let may_stop = dir.parse_if_present(ZERO_RPM, second_line)?;
        if let Some(may_stop) = may_stop {
            note.forget_if_retuned(ZERO_RPM_KEY, may_stop);
        }
        // Points are written one by one, so a change that was cut short leaves some of each curve.
        let ours = note.ours(POINTS_KEY).iter().map(|points| points.parse());
        let ours = ours.collect::<Result<Vec<Points>>>().map_err(|_| Error::NoNote)?;
        let is_ours = |(index, point): (usize, &(u32, u32))| {
            let was_being_cleared = *point == UNSET && ours.len() > 1;
            was_being_cleared || ours.iter().any(|curve| curve.0.get(index) == Some(point))
        };
        if !curve.points.0.iter().enumerate().all(is_ours) {
            note.forget(POINTS_KEY);
        }
        Ok(Self { points: curve.points.clone(), may_stop })
    }

    fn write(&self, dir: &Dir) -> Result<()> {
        let send = |file, command: &str| dir.write(file, command).map_err(failed_if_refused);
        // The driver refuses zeros as a point. Here `r` clears the curve, and nothing else.
        if self.points.0.contains(&UNSET) {
            send(FILE, "r")?;
        }
        for (index, &(degrees, speed)) in self.points.0.iter().enumerate() {
            if (degrees, speed) != UNSET {
                send(FILE, &format!("{index} {degrees} {speed}"))?;
            }
        }
        if let Some(may_stop) = self.may_stop {
            send(ZERO_RPM, &may_stop.to_string())?;
        }
        send(FILE, "c")
    }

    fn switch(&self, to: &Self, dir: &Dir, change: &mut Change) -> Result<()> {
        let mut steps = vec![Step::new(POINTS_KEY, &self.points, &to.points)];
        if let (Some(from), Some(to)) = (self.may_stop, to.may_stop) {
            steps.push(Step::new(ZERO_RPM_KEY, from, to));
        }
        change.make(&steps, || to.write(dir), || self.write(dir))
    }
}

pub(super) fn is_held(note: &Note) -> bool {
    note.has(POINTS_KEY) || note.has(ZERO_RPM_KEY)
}

/// Replaces `curve`, the card's present one, with a flat one.
pub(super) fn hold(dir: &Dir, change: &mut Change, curve: &Curve, speed: Percent) -> Result<()> {
    let now = Setting::read(dir, curve, &mut change.note)?;
    let flat = Setting { points: curve.flat(speed)?, may_stop: now.may_stop.and(Some(0)) };
    now.switch(&flat, dir, change)
}

/// The speed that the owner's own curve holds the fan at, if it is flat.
pub(super) fn owners_speed(dir: &Dir, note: &mut Note, curve: &Curve) -> Result<Option<Percent>> {
    let now = Setting::read(dir, curve, note)?;
    Ok(note.owners(POINTS_KEY)?.unwrap_or(now.points).held_speed())
}

pub(super) fn reset(dir: &Dir, change: &mut Change, curve: &Curve) -> Result<()> {
    let now = Setting::read(dir, curve, &mut change.note)?;
    if !is_held(&change.note) {
        return Ok(());
    }
    let owners = Setting {
        points: change.note.owners(POINTS_KEY)?.unwrap_or_else(|| now.points.clone()),
        may_stop: change.note.owners(ZERO_RPM_KEY)?.or(now.may_stop),
    };
    now.switch(&owners, dir, change)
}
