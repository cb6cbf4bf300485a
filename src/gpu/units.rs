//! Units as types. A constructor refuses a value that no GPU can have: drivers use all ones, -256
//! and the like for "none", and clamping those into range would invent a reading.

use super::{Error, Result};

fn plausible<T>(condition: bool, value: T) -> Result<T> {
    if condition { Ok(value) } else { Err(Error::NotSupported) }
}

/// An amount of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

/// A share from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Percent(u32);

impl Percent {
    /// Nothing in use.
    pub const ZERO: Self = Self(0);

    /// From a whole percentage.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 100.
    pub fn new(percent: u64) -> Result<Self> {
        plausible(percent <= 100, Self(percent as u32))
    }

    /// `part` of `whole`, rounded to the nearest percent.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] if `whole` is zero or less than `part`.
    pub fn of(part: u64, whole: u64) -> Result<Self> {
        plausible(whole > 0 && part <= whole, ())?;
        let (part, whole) = (u128::from(part), u128::from(whole));
        Ok(Self(((part * 100 + whole / 2) / whole) as u32))
    }

    /// The whole percentage.
    pub fn get(self) -> u32 {
        self.0
    }
}

/// A temperature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Celsius(i32);

impl Celsius {
    /// From thousandths of a degree, hwmon's unit.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] below -100 °C and above 200 °C.
    pub fn from_millidegrees(value: i64) -> Result<Self> {
        plausible((-100_000..=200_000).contains(&value), Self(value as i32))
    }

    /// Whole degrees, rounded towards zero.
    pub fn degrees(self) -> i32 {
        self.0 / 1000
    }

    /// Degrees, with their fraction.
    pub fn exact(self) -> f64 {
        f64::from(self.0) / 1000.0
    }
}

/// Electrical power.
///
/// Like every unit it prints with its symbol, and takes a width. A unit that has decimals takes a
/// precision too.
///
/// ```
/// let power = omnivml::gpu::Power::from_milliwatts(150_300)?;
/// assert_eq!(format!("{power} {power:.0} {power:9.2}"), "150.3 W 150 W  150.30 W");
/// # Ok::<(), omnivml::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Power(u32);

impl Power {
    /// From microwatts, hwmon's unit.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 4,000 W.
    pub fn from_microwatts(value: u64) -> Result<Self> {
        // Just under a 32-bit field of all ones, which would read as 4295 W.
        plausible(value <= 4_000_000_000, Self(value as u32))
    }

    /// From milliwatts, NVML's unit.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 4,000 W.
    pub fn from_milliwatts(value: u64) -> Result<Self> {
        Self::from_microwatts(value.saturating_mul(1000))
    }

    /// In microwatts.
    pub fn microwatts(self) -> u64 {
        self.0.into()
    }

    /// In milliwatts, rounded down.
    pub fn milliwatts(self) -> u32 {
        self.0 / 1000
    }

    /// In watts.
    pub fn watts(self) -> f64 {
        f64::from(self.0) / 1e6
    }
}

/// Energy used since some fixed moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Energy(u64);

impl Energy {
    /// From microjoules, hwmon's unit.
    pub fn from_microjoules(value: u64) -> Self {
        Self(value)
    }

    /// In microjoules.
    pub fn microjoules(self) -> u64 {
        self.0
    }

    /// In millijoules, rounded down.
    pub fn millijoules(self) -> u64 {
        self.0 / 1000
    }

    /// In joules.
    pub fn joules(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// What was used after an `earlier` reading, or zero if that is the larger.
    pub fn since(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }
}

/// A clock rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frequency(u32);

impl Frequency {
    /// From megahertz.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 30 GHz.
    pub fn from_megahertz(value: u64) -> Result<Self> {
        plausible(value <= 30_000, Self(value as u32))
    }

    /// From hertz, rounded down to a megahertz.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 30 GHz, and for 32 bits of all ones.
    pub fn from_hertz(value: u64) -> Result<Self> {
        plausible(value != u64::from(u32::MAX), ())?;
        Self::from_megahertz(value / 1_000_000)
    }

    /// The distinct levels among `rates`, highest first. A clock without any is not supported.
    pub(crate) fn levels(mut rates: Vec<Self>) -> Result<Vec<Self>> {
        rates.retain(|rate| rate.0 > 0);
        rates.sort_by_key(|&rate| std::cmp::Reverse(rate));
        rates.dedup();
        plausible(!rates.is_empty(), rates)
    }

    /// In megahertz.
    pub fn megahertz(self) -> u32 {
        self.0
    }
}

/// A fan's revolutions per minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rpm(u32);

impl Rpm {
    /// A fan that stands still.
    pub(crate) const ZERO: Self = Self(0);

    /// From revolutions per minute.
    ///
    /// # Errors
    ///
    /// [`Error::NotSupported`] above 40,000.
    pub fn new(value: u64) -> Result<Self> {
        plausible(value <= 40_000, Self(value as u32))
    }

    /// In revolutions per minute.
    pub fn get(self) -> u32 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_mean_none_are_refused() {
        assert!(Percent::new(655).is_err());
        assert!(Percent::of(256, 255).is_err());
        assert!(Percent::of(0, 0).is_err());
        assert!(Celsius::from_millidegrees(-256_000).is_err());
        assert!(Celsius::from_millidegrees(511_000).is_err());
        assert!(Power::from_microwatts(u32::MAX.into()).is_err());
        assert!(Power::from_milliwatts(u64::MAX).is_err());
        assert!(Frequency::from_hertz(u32::MAX.into()).is_err());
        assert!(Frequency::from_megahertz(65_535).is_err());
        assert!(Rpm::new(65_535).is_err());
    }

    #[test]
    fn shares_round_to_the_nearest_percent() {
        assert_eq!(Percent::of(35, 255).map(Percent::get), Ok(14));
        assert_eq!(Percent::of(u64::MAX, u64::MAX).map(Percent::get), Ok(100));
    }
}
