//! A field's value, and how each kind of value is written in each format.

use std::fmt;

use crate::gpu::{Bytes, Celsius, Error, Frequency, Load, Percent, Power, return_code_text};

/// A value in NVML's unit: bytes, milliwatts, megahertz. A flag is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    Number(i128),
}

/// Why there is no value, as an NVML return code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Missing(pub u32);

pub type Answer = Result<Value, Missing>;

impl Missing {
    pub const UNSUPPORTED: Self = Self(3);
    pub const DEPRECATED: Self = Self(26);
}

impl From<Error> for Missing {
    fn from(error: Error) -> Self {
        Self(error.nvml_code())
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UNSUPPORTED => f.write_str("N/A"),
            Self(code) => f.write_str(&return_code_text(code).to_string_lossy()),
        }
    }
}

macro_rules! numbers {
    ($($type:ty => $number:expr,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::Number($number(value) as i128)
            }
        }
    )*};
}

numbers! {
    bool => i128::from,
    i32 => i128::from,
    u32 => i128::from,
    u64 => i128::from,
    usize => usize::from,
    Bytes => |bytes: Bytes| bytes.0,
    Celsius => Celsius::degrees,
    Frequency => Frequency::megahertz,
    Load => |load: Load| load.busy.get(),
    Percent => Percent::get,
    Power => Power::milliwatts,
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// What a value is, which decides how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Count,
    /// A whole number of this unit.
    Unit(&'static str),
    /// A whole number whose unit is written in reports, but not in CSV.
    ReportUnit(&'static str),
    /// Bytes, written as MiB and rounded up.
    Mebibytes,
    /// Written as `KB/s`, and by the monitors in MiB/s.
    KibibytesPerSecond,
    /// Milliwatts, written as watts with two decimals.
    Watts,
    /// Thousandths of a percent, written with two decimals.
    FinePercent,
    /// Upper-case hex, of at least this many digits.
    Hex(usize),
    /// A performance state.
    State,
    /// The words for 0 and for 1.
    Flag(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Csv,
    CsvWithoutUnits,
    Report,
    Xml,
}

impl Kind {
    /// The unit that a CSV header names.
    pub fn unit(self) -> Option<&'static str> {
        match self {
            Self::Unit(unit) => Some(unit),
            Self::Mebibytes => Some("MiB"),
            Self::KibibytesPerSecond => Some("KB/s"),
            Self::Watts => Some("W"),
            Self::FinePercent => Some("%"),
            _ => None,
        }
    }

    /// The value as the summary table and the monitors have it: no unit, and no decimals.
    pub fn whole(self, value: &Value) -> String {
        match (self, value) {
            (Self::Watts, Value::Number(milliwatts)) => (milliwatts / 1000).to_string(),
            (Self::KibibytesPerSecond, Value::Number(rate)) => (rate / 1024).to_string(),
            (Self::Flag(..), Value::Number(flag)) => flag.to_string(),
            _ => self.write(value, Style::CsvWithoutUnits),
        }
    }

    pub fn write(self, value: &Value, style: Style) -> String {
        let number = match value {
            Value::Text(text) => return printable(text),
            Value::Number(number) => *number,
        };
        let figure = match self {
            Self::Mebibytes => number.unsigned_abs().div_ceil(1 << 20).to_string(),
            Self::Watts | Self::FinePercent => format!("{:.2}", number as f64 / 1000.0),
            Self::Hex(digits) if style == Style::Xml => format!("{number:0digits$X}"),
            Self::Hex(digits) => format!("0x{number:0digits$X}"),
            Self::State => format!("P{number}"),
            Self::Flag(off, on) => if number == 0 { off } else { on }.into(),
            _ => number.to_string(),
        };
        match (self, style, self.unit()) {
            (Self::ReportUnit(unit), Style::Report | Style::Xml, _) => figure + unit,
            (Self::FinePercent, Style::Report | Style::Xml, _) => figure + "%",
            (_, Style::CsvWithoutUnits, _) | (_, _, None) => figure,
            (_, _, Some(unit)) => format!("{figure} {unit}"),
        }
    }
}

/// `text` with `?` for all that a terminal would obey, a reader take for the end of a line, or XML
/// forbid. Any user can give a process such a name.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(u32::from(c), 0x2028..=0x202e | 0x2066..=0x2069 | 0xfffe | 0xffff)
    };
    text.replace(is_unsafe, "?")
}
