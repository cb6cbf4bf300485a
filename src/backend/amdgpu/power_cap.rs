//! The power limit in force. It seldom changes, and RDNA 2's driver asks the firmware three times
//! for it (`smu_get_power_limit`), where all the sensors together take one message.

use std::time::{Duration, Instant};

use crate::{
    gpu::{Power, Result},
    machine::{access_log, hwmon::Hwmon},
    util::{ForkLocal, time},
};

const FILE: &str = "power1_cap";
/// A change that leaves no trace on its file, such as a laptop's going on battery, shows this late.
const SHARED_FOR: Duration = Duration::from_secs(5);

/// The last limit, when it was read, and its file's change time then.
#[derive(Default)]
pub struct PowerCap(ForkLocal<Option<(Power, Instant, Duration)>>);

impl PowerCap {
    pub fn get(&self, hwmon: &Hwmon) -> Result<Power> {
        // sysfs moves this time for a writer who truncates, as shells and most programs do.
        let Some(changed) = hwmon.change_time(FILE) else { return hwmon.power(FILE) };
        if let Some((cap, read_at, changed_then)) = *self.0.lock()
            && changed_then == changed
            && time::since(read_at) < SHARED_FOR
            // A capture holds only the files that were opened for it.
            && !access_log::is_recording()
        {
            return Ok(cap);
        }
        let cap = hwmon.power(FILE)?;
        *self.0.lock() = Some((cap, time::now(), changed));
        Ok(cap)
    }
}
