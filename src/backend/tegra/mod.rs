//! The GPU of an NVIDIA Jetson, read from sysfs. No part of JetPack's user space is needed.

pub(crate) mod board;
mod discover;
mod fan;
pub(crate) mod nvmap;
mod rail;
mod thermal;

use std::sync::Arc;

pub use discover::discover;
use once_cell::race::OnceBox;

use crate::{
    gpu::*,
    machine::{Dir, pci::PciDevice, procfs::Procfs, remember, runtime_pm},
    util::text,
};

/// The GPU is no DRM device, and has nodes of its own.
pub fn is_node(path: &str) -> bool {
    path.starts_with("/dev/nvgpu/") || path.starts_with("/dev/nvhost-") && path.ends_with("-gpu")
}

pub const SUPPORT: super::support::Support = super::support::Support {
    redact_file: |name, contents, _| nvmap::redact(name, contents),
    ..super::support::Support::NONE
};

struct Tegra {
    identity: Identity,
    name: String,
    most_watts: u32,
    serial: Option<String>,
    root: Dir,
    procfs: Arc<Procfs>,
    device: Dir,
    devfreq: Dir,
    /// Only Thor's GPU is a PCI device.
    pci: Option<PciDevice>,
    zones: OnceBox<thermal::Zones>,
    rail: OnceBox<rail::Rail>,
    fan: OnceBox<fan::Fan>,
}

/// The board's hwmon folders that are called `name`.
fn hwmons(root: &Dir, name: &'static str) -> impl Iterator<Item = Dir> + use<> {
    let class = root.join("sys/class/hwmon");
    let numbers = class.numbered("hwmon").unwrap_or_default().into_iter();
    numbers.map(move |n| class.join(format!("hwmon{n}"))).filter(move |it| it.says("name", name))
}

/// devfreq's list of rates in hertz, highest first. One that no clock can have is left out.
pub fn levels(list: &str) -> Result<Vec<Frequency>> {
    let mut levels = Vec::new();
    for hertz in list.split_whitespace() {
        levels.extend(Frequency::from_hertz(text::number(hertz)?).optional()?);
    }
    Frequency::levels(levels)
}

/// For what only root can read. Clients take "not supported" in their stride, but not a denial.
fn if_permitted<T>(reading: Result<T>) -> Result<T> {
    reading.map_err(|error| if error == Error::NoPermission { Error::NotSupported } else { error })
}

impl Tegra {
    fn zones(&self) -> Result<thermal::Zones> {
        remember(&self.zones, || thermal::Zones::find(&self.root))
    }

    fn rail(&self) -> Result<rail::Rail> {
        remember(&self.rail, || rail::Rail::find(&self.root))
    }

    fn fan(&self) -> Result<fan::Fan> {
        remember(&self.fan, || fan::Fan::find(&self.root))
    }

    /// A clock's devfreq folder. Only Thor has one for memory and video.
    fn devfreq(&self, clock: Clock) -> Dir {
        match clock {
            Clock::Graphics => self.devfreq.clone(),
            Clock::Memory => self.root.join("sys/class/devfreq/bwmgr"),
            Clock::Video => self.root.join("sys/class/devfreq/gpu-nvd-0"),
        }
    }

    /// A rate from devfreq, else for the memory from the clock controller's debugfs folder.
    fn rate(&self, clock: Clock, devfreq_file: &str, debugfs_file: &str) -> Result<Frequency> {
        let hertz = self.devfreq(clock).number(devfreq_file).or_try(|| match clock {
            Clock::Memory => {
                let emc = self.root.join("sys/kernel/debug/bpmp/debug/clk/emc");
                if_permitted(emc.number(debugfs_file))
            }
            _ => Err(Error::NotSupported),
        });
        Frequency::from_hertz(hertz?)
    }
}

impl Gpu for Tegra {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = vec!["memory is the system's, shared with the CPU".to_owned()];
        if let Ok(rail) = self.rail() {
            caveats.extend(rail.caveat());
        }
        if self.pci.is_none() {
            caveats.push("the GPU is on no PCI bus, so its address is a placeholder".to_owned());
        }
        caveats
    }

    fn cost(&self, reading: Reading) -> Cost {
        match reading {
            // Reading `load` restarts the timer. The clock's file wakes nothing, but keeps its last
            // rate while the GPU has no power.
            Reading::Utilization(Engine::Graphics) | Reading::Clock(Clock::Graphics) => Cost::Wakes,
            Reading::EngineTimes => Cost::Absent,
            // The thermal zones, the rail monitor, the fan and the memory are other devices.
            _ => Cost::Free,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        Ok(match reading {
            Reading::Utilization(_) => self.device.has("load"),
            Reading::Clock(_) => self.devfreq.has("cur_freq"),
            _ => true,
        })
    }

    fn is_asleep(&self) -> Result<bool> {
        runtime_pm::is_asleep(&self.device)
    }

    fn serial(&self) -> Result<String> {
        self.serial.clone().ok_or(Error::NotSupported)
    }

    fn memory(&self) -> Result<Memory> {
        nvmap::memory(&self.root)
    }

    fn processes(&self) -> Result<Vec<Process>> {
        nvmap::processes(&self.root, &self.procfs)
    }

    fn cpus(&self) -> Result<Vec<u32>> {
        self.root.parse("sys/devices/system/cpu/online", text::id_list)
    }

    fn route(&self) -> Result<Vec<String>> {
        self.pci.as_ref().map(PciDevice::route).ok_or(Error::NotSupported)
    }

    fn fan_count(&self) -> Result<u32> {
        Ok(self.fan().optional()?.is_some().into())
    }

    fn rated_clock(&self, clock: Clock) -> Result<Frequency> {
        // `max_freq` is only as far as the present power mode goes.
        let highest = self
            .supported_clocks(clock)
            .and_then(|levels| levels.first().copied().ok_or(Error::NotSupported));
        highest.or_try(|| self.rate(clock, "max_freq", "max_rate"))
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        match engine {
            Engine::Graphics => Percent::of(self.device.number("load")?, 1000),
            _ => Err(Error::NotSupported),
        }
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        self.zones()?.temperature(sensor)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        self.zones()?.threshold(threshold)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        match draw {
            Draw::Any | Draw::Instant => if_permitted(self.rail()?.power(self.most_watts)),
            Draw::Average | Draw::Module => Err(Error::NotSupported),
        }
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        let now = self.rate(clock, "cur_freq", "rate")?;
        // The clock's own levels judge it. `max_freq` cannot, as the rate follows it with a delay.
        let levels = self.supported_clocks(clock).unwrap_or_default();
        match levels.first().map(|highest| highest.megahertz()) {
            Some(highest) if now.megahertz() > highest + highest / 4 => Err(Error::NotSupported),
            _ => Ok(now),
        }
    }

    fn supported_clocks(&self, clock: Clock) -> Result<Vec<Frequency>> {
        self.devfreq(clock).parse("available_frequencies", levels)
    }

    fn fan_speed(&self, _: u32) -> Result<Percent> {
        self.fan()?.duty()
    }

    fn fan_target(&self, _: u32) -> Result<Percent> {
        self.fan()?.duty()
    }

    fn fan_rpm(&self, _: u32) -> Result<Rpm> {
        self.fan()?.rpm()
    }
}
