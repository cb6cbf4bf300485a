//! The options that change a GPU.

use std::ops::RangeInclusive;

use super::{
    failure::Failure,
    fields,
    live::Live,
    source::Source,
    value::{Kind, Missing, Style},
};
use crate::{
    Device, Error, Result,
    gpu::{Clock, Frequency, Limit, LockChoices, Power},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    PowerLimit(Power),
    Lock(Clock, RangeInclusive<Frequency>),
    Unlock(Clock),
    /// One that no GPU of ours has. `action` is such as "Setting compute mode".
    Lacking {
        action: &'static str,
        mode: Option<Mode>,
    },
}

/// A mode that cannot be set, but that a GPU may be in already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub name: &'static str,
    /// The field that has it.
    pub field: &'static str,
    pub wanted: &'static str,
}

/// Changes each GPU in turn, until one fails. As with NVIDIA's program, a GPU that does not support
/// the change is only a warning, unless `is_strict`.
pub fn apply(change: &Change, gpus: &[Live], is_strict: bool) -> Result<String, Failure> {
    let mut text = String::new();
    for device in gpus {
        if let Change::Lacking { mode: Some(mode), .. } = change {
            text += &mode.already(device).unwrap_or_default();
        }
        match change.make(device) {
            Ok(done) => text += &done,
            Err(error) => {
                text += &change.explain(device, error);
                if error != Error::NotSupported || is_strict {
                    text += "Terminating early due to previous errors.\n";
                    return Err(Failure::new(error, text));
                }
                text += "Treating as warning and moving on.\n";
            }
        }
    }
    Ok(text + "All done.\n")
}

fn watts(power: Result<Power>) -> String {
    power.map_or("N/A".into(), |power| Kind::Watts.write(&power.into(), Style::Report))
}

fn describe(choices: &LockChoices) -> String {
    let list = |levels: &[Frequency]| {
        levels.iter().map(|level| level.megahertz().to_string()).collect::<Vec<_>>().join(", ")
    };
    match choices {
        LockChoices::Between(low, high) => {
            format!("lie between {} and {} MHz", low.megahertz(), high.megahertz())
        }
        LockChoices::Levels(levels) => format!("each be one of {} MHz", list(levels)),
        LockChoices::UpTo(levels) => format!("be 0 and one of {} MHz", list(levels)),
    }
}

impl Mode {
    /// NVIDIA's line for a GPU that is as wanted. Torque looks for it.
    fn already(&self, gpu: &dyn Source) -> Option<String> {
        let field = fields::named(self.field)?;
        let now = field.kind.write(&gpu.read(field).ok()?, Style::Report);
        if !now.eq_ignore_ascii_case(self.wanted) {
            return None;
        }
        let state = match field.kind {
            Kind::Flag(..) => now,
            _ => format!("set to {}", self.wanted),
        };
        Some(format!("{} is already {state} for GPU {}.\n", self.name, gpu.fact("pci.bus_id")))
    }
}

impl Change {
    fn make(&self, device: &Device) -> Result<String> {
        let gpu = device.pci().address.bus_id();
        match self {
            Self::PowerLimit(limit) => {
                device.prepare_change()?;
                let before = watts(device.power_limit(Limit::Current));
                device.set_power_limit(*limit)?;
                // The driver may round it.
                let after = watts(device.power_limit(Limit::Current).or(Ok(*limit)));
                Ok(format!("Power limit for GPU {gpu} was set to {after} from {before}.\n"))
            }
            Self::Lock(clock, range) => {
                let range = device.lock_clock(*clock, range.clone())?;
                let (min, max) = (range.start().megahertz(), range.end().megahertz());
                let (name, key) =
                    if *clock == Clock::Memory { ("Memory", "mem") } else { ("GPU", "gpu") };
                let range = format!("({key}ClkMin {min}, {key}ClkMax {max})");
                Ok(format!("{name} clocks set to \"{range}\" for GPU {gpu}\n"))
            }
            Self::Unlock(clock) => device.unlock_clock(*clock).map(|()| String::new()),
            Self::Lacking { .. } => Err(Error::NotSupported),
        }
    }

    fn explain(&self, device: &Device, error: Error) -> String {
        let gpu = device.pci().address.bus_id();
        let subject = match self {
            Self::PowerLimit(_) => "power management limit",
            Self::Lock(Clock::Memory, _) | Self::Unlock(Clock::Memory) => "locked memory clocks",
            Self::Lock(..) | Self::Unlock(_) => "locked GPU clocks",
            Self::Lacking { action, .. } => {
                return format!("{action} is not supported for GPU {gpu}.\n");
            }
        };
        if let (Self::Lock(clock, range), Error::InvalidArgument) = (self, error)
            && let Ok(choices) = device.lock_choices(*clock)
        {
            return format!(
                "Failed to set {subject} for GPU {gpu}: it cannot hold {} to {} MHz. The minimum \
                 and maximum should {}.\n",
                range.start().megahertz(),
                range.end().megahertz(),
                describe(&choices),
            );
        }
        match (self, error) {
            (Self::PowerLimit(limit), Error::InvalidArgument) => format!(
                "Provided power limit {} is not a valid power limit which should be between {} \
                 and {} for GPU {gpu}\n",
                watts(Ok(*limit)),
                watts(device.power_limit(Limit::Min)),
                watts(device.power_limit(Limit::Max)),
            ),
            (Self::PowerLimit(_), Error::NotSupported) => {
                format!("Changing {subject} is not supported for GPU: {gpu}.\n")
            }
            (_, Error::NotSupported) => {
                format!("Setting {subject} is not supported for GPU {gpu}.\n")
            }
            (Self::Lock(..) | Self::Unlock(_), Error::NoPermission) => format!(
                "The current user does not have permission to change clocks for GPU {gpu}.\n"
            ),
            // NVML's words for these codes do not name the cause.
            (_, Error::Failed | Error::NoNote) => {
                format!("Failed to set {subject} for GPU {gpu}: {error}\n")
            }
            (_, Error::OwnerHasControl) => format!(
                "Failed to set {subject} for GPU {gpu}: {error}. Set its performance level to \
                 auto first.\n"
            ),
            _ => format!("Failed to set {subject} for GPU {gpu}: {}\n", Missing::from(error)),
        }
    }
}
